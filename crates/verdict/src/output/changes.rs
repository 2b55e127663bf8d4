//! The parts of a page about what has changed since a baseline.

use std::cmp::Reverse;

use tare_cli::wording::{grouped, with_sign};
use tare_stream::word;

use super::page::{Note, Table, TableLine, Tone, clipped};
use crate::gate::baseline::change::Change;
use crate::gate::baseline::compare::Comparison;
use crate::ledger::book::Ledger;
use crate::ledger::rows::Which;

/// How the totals and the mode compare with the baseline.
pub fn notes(comparison: &Comparison, ledger: &Ledger) -> Vec<Note> {
    let growth = |which| {
        Some(format!(
            "{} {}",
            comparison.growth(which)?.with_signs(),
            match which {
                Which::WholeRequest => "in the whole request",
                Which::PerRequest => "in what you added per request",
                _ => which.words(),
            }
        ))
    };
    let totals = [Which::WholeRequest, Which::PerRequest, Which::FullyLoaded];
    let figures = Vec::from_iter(totals.into_iter().filter_map(growth)).join(", ");
    let text = match (comparison.changes.is_empty(), ledger.is_floor(Which::FullyLoaded)) {
        (_, true) => format!("{figures}, in what was measured"),
        (true, _) => "none".to_owned(),
        _ => figures,
    };
    let flips = comparison.changes.iter().filter(|change| change.of == "mode").map(|flip| {
        let [from, to] = [&flip.from, &flip.to].map(|mode| mode.as_deref().unwrap_or("not known"));
        Note::new("Tool loading", Tone::Caution, format!("has changed from {from} to {to}"))
    });
    let change = Note::new("Change", Tone::Strong, text);
    tried(comparison, ledger).into_iter().chain([change]).chain(flips).collect()
}

/// The size before and after the settings of `--try`.
fn tried(comparison: &Comparison, ledger: &Ledger) -> Option<Note> {
    ledger.account.client.as_ref()?.try_files.first()?;
    let which = [Which::WholeRequest, Which::PerRequest];
    let (which, growth) =
        which.into_iter().find_map(|it| Some((it, comparison.growth(it)?.value)))?;
    let (at_least, after) = match ledger.total(which) {
        total if ledger.is_floor(which) => ("at least ", total.low),
        total => ("", total.value),
    };
    let [before, after] = [after.saturating_add_signed(-growth), after].map(grouped);
    let by = grouped(growth.unsigned_abs());
    let (tone, result) = match growth {
        ..0 => (Tone::Good, format!("save {by}")),
        0 => (Tone::Caution, "save nothing".to_owned()),
        1.. => (Tone::Bad, format!("add {by}")),
    };
    let text = format!(
        "{at_least}{before} before, {after} after: these settings {result} in every request"
    );
    Some(Note::new("Tried", tone, text))
}

pub fn table(changes: &[Change], most: usize) -> Table {
    let mut changes: Vec<&Change> = changes.iter().filter(|change| change.of != "mode").collect();
    let size =
        |it: &Change| Which::BOTH.map(|which| it.get(which).map_or(u64::MAX, i64::unsigned_abs));
    changes.sort_by_key(|change| Reverse(size(change).into_iter().max()));
    let line = |name: String, about: String, changes: &[&Change]| {
        let sums = Which::BOTH.map(|which| {
            changes.iter().try_fold(0_i64, |sum, it| Some(sum.saturating_add(it.get(which)?)))
        });
        let tone = match sums {
            [Some(..=0), Some(..=0)] => Tone::Good,
            [Some(_), Some(_)] => Tone::Caution,
            _ => Tone::Bad,
        };
        let [paid, whole] = sums.map(|sum| sum.map_or("?".to_owned(), with_sign));
        TableLine { cells: [clipped(name, 200), about, paid, whole], tone, bar: None }
    };
    let (shown, rest) = changes.split_at(most.min(changes.len()));
    // The column is narrow, and would lose the name to the longer label.
    let name = |change: &Change| change.label().replacen("(built-in ", "(", 1);
    let mut lines: Vec<TableLine> =
        shown.iter().map(|it| line(name(it), word(&it.change), &[it])).collect();
    if !rest.is_empty() {
        lines.push(line(format!("{} more", rest.len()), String::new(), rest));
    }
    Table { heads: ["Changed", "", "Per request", "Fully loaded"], lines }
}
