//! The notes that close a client's part of the page.

use tare_cli::wording::{ends, grouped};
use tare_stream::{Load, OwnCost, Unit};

use super::page::{Note, Tone};
use crate::report::ClientReport;

/// What the totals leave out, and how they were counted.
pub fn notes(client: &ClientReport) -> Vec<Note> {
    let (total, ledger) = (&client.total, client.ledger);
    let mut notes = Vec::new();
    let mut note = |label: &str, text: String| notes.push(Note::new(label, Tone::Faint, text));
    if !ledger.is_whole() {
        let why = ledger.builtin_gaps.iter().map(|gap| format!(", since {}", gap.sentence()));
        note("Whole request", format!("not known{}", String::from_iter(why)));
        let left_out = "which the figures above leave out";
        if let Some(OwnCost { system_prompt, tools, skills, source }) = &total.own_cost {
            let parts = [("system prompt", system_prompt), ("tools", tools), ("skills", skills)];
            let parts = parts.map(|(name, size)| size.map(|it| format!("{name} {}", grouped(it))));
            let parts = Vec::from_iter(parts.into_iter().flatten()).join(", ");
            note("Client adds", format!("{parts} ({source}), {left_out}"));
        }
        if let Some(size) = total.overhead.map(|it| ends(it.low, it.high)) {
            note("API adds", format!("{size} to any request that has tools, {left_out}"));
        }
    }
    let which = ledger.headline();
    if ledger.rows_in(which).any(|row| row.load == Load::Deferred) {
        let text =
            "Per request counts only the name of a deferred tool, and Fully loaded all of it";
        note("Columns", text.to_owned());
    }
    if ledger.total(which).range().is_some() {
        let why = ledger.uncertainty(ledger.rows_in(which), which).cause();
        note("Ranges", format!("~ marks a figure that is not exact, mostly because {why}"));
    }
    if let (Some(posture), None) = (&ledger.account.posture, &ledger.account.request) {
        if !posture.unseen.is_empty() {
            note("Not counted", format!("what no file shows: {}", posture.unseen.join("; ")));
        }
        let defers = ledger.rows.iter().any(|row| row.load != Load::Upfront);
        if defers && !posture.pays_in_full_if.is_empty() {
            let when = posture.pays_in_full_if.join("; or ");
            note("Deferral", format!("you would pay the fully loaded size after all if {when}"));
        }
    }
    if total.unit == Unit::Claude && !ledger.rows.is_empty() {
        let how = match ledger.is_estimated() {
            true => {
                "estimated, because Claude's vocabulary is missing; get it with context-tare --fetch-vocab"
            }
            false => "made on this machine, with a reconstructed copy of Claude's tokenizer",
        };
        let method = total.method.as_ref().map(|name| format!(" ({name})")).unwrap_or_default();
        note("Counts", format!("{how}{method}"));
    }
    notes
}
