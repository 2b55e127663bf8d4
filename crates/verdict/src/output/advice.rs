//! The parts of a page that say what to cut: single edits, and the largest cuts of a plan.

use std::cmp::Reverse;

use tare_cli::wording::{counted, grouped, shell_word};
use tare_ledger::Ledger;
use tare_plan::uses::history;
use tare_plan::{Cut, Topic, ranked, takes_plans};
use tare_stream::History;

use super::page::{Note, PagePart, Tone};
use super::{overview, tables};
use crate::report::Report;

/// Longer settings than this are no use on a screen.
const LONGEST_HOW: usize = 400;

/// One note for each topic, what saves most first. `all` is ranked.
pub fn notes(all: &[Cut]) -> Vec<Note> {
    let mut topics = tables::by_key(all.iter(), |cut| cut.topic);
    let sum = |group: &[&Cut]| group.iter().fold(0, |sum: u64, it| sum.saturating_add(it.saves()));
    topics.sort_by_cached_key(|_, group| Reverse(sum(group)));
    let note = |group: Vec<&Cut>| {
        let first = group[0];
        let (label, what) = match sum(&group) {
            _ if group.len() == 1 => return Note::new(figure(first), Tone::Good, sentence(first)),
            0 => ("0".to_owned(), "For one".to_owned()),
            sum => (format!("≤{}", grouped(sum)), format!("The largest saves {}", figure(first))),
        };
        let names = Vec::from_iter(group.iter().map(|cut| &*cut.name)).join(", ");
        Note::whole(label, Tone::Good, format!("for {names} in all. {what}: {}", sentence(first)))
    };
    topics.into_values().map(note).collect()
}

fn figure(advice: &Cut) -> String {
    let mark = match advice.saves() {
        0 => "",
        _ if advice.at_most || advice.in_all.is_some() && advice.topic != Topic::AgentTools => "≤",
        _ if advice.estimated => "~",
        _ => "",
    };
    format!("{mark}{}", grouped(advice.saves()))
}

fn sentence(advice: &Cut) -> String {
    let loaded = advice.costs.fully_loaded.value;
    let loaded = (loaded > advice.saves()).then(|| format!("({} fully loaded) ", grouped(loaded)));
    let how = match (advice.how(), advice.merge()) {
        (how, Some(merge)) if how.len() > LONGEST_HOW => {
            format!("--plan FILE writes the settings, which go into {}", merge.file)
        }
        (how, _) => how,
    };
    format!("{}{}: {how}", loaded.unwrap_or_default(), advice.message)
}

/// The `most` largest of what a plan would cut or offer, and the command that makes that plan. A
/// cut has all of its names if they fit in `length` characters, or else none, since a part would
/// pass for the whole.
pub fn largest(
    report: &Report,
    ledger: &Ledger,
    [cuts, offers]: &[Vec<Cut>; 2],
    most: usize,
    length: usize,
) -> Vec<PagePart> {
    let (heading, shown) = match (history(ledger.account), ledger.account.requests()) {
        _ if cuts.is_empty() && offers.is_empty() => return Vec::new(),
        (Some(requests), _) if !cuts.is_empty() => {
            // "In 30 days" alone would pass for the last 30.
            let History { days, last, .. } = &requests.history;
            let days = days.iter().map(|days| format!(" in {}", counted(*days, "day")));
            let period =
                String::from_iter(days.chain(last.iter().map(|it| format!(" up to {it}"))));
            (format!("Unused{period}, and safe to cut: {}", saving(cuts, ledger)), cuts.clone())
        }
        (enough, some) => {
            let why =
                if enough.xor(some).is_some() { " (too few sessions yet to tell)" } else { "" };
            (
                format!("The largest cuts, if you do not need them{why}"),
                ranked([&cuts[..], offers].concat()),
            )
        }
    };
    // The last line has all that are left.
    let (shown, rest) = shown.split_at(most.min(shown.len()));
    let note = |cuts: &[Cut]| {
        let at_least = if cuts.iter().all(|cut| cut.at_least) { "≥" } else { "" };
        let size = format!("{at_least}{}", grouped(cuts.iter().map(Cut::saves).sum()));
        let ways = [Cut::by_name, |cut: &Cut| cut.message.clone()];
        let mut texts = ways.into_iter().map(|way| Vec::from_iter(cuts.iter().map(way)).join("; "));
        let text = texts.find(|text| text.chars().count() <= length);
        Note::whole(
            size,
            Tone::Good,
            text.unwrap_or_else(|| match cuts {
                [only] => only.message.clone(),
                _ => counted(cuts.len() as u64, "smaller cut"),
            }),
        )
    };
    let mut notes = Vec::from_iter(shown.chunks(1).chain(rest.chunks(usize::MAX)).map(note));
    notes.push(Note::new("Run", Tone::Strong, plan_command(report, ledger)));
    vec![PagePart::Text(Tone::Strong, heading), PagePart::Notes("", notes)]
}

/// The figure is a sum of items, which a plan then measures.
fn saving(cuts: &[Cut], ledger: &Ledger) -> String {
    let whole = ledger.total(ledger.headline()).value;
    let sum = cuts.iter().map(Cut::saves).sum::<u64>().min(whole);
    format!("about {} ({}%)", grouped(sum), sum * 100 / whole.max(1))
}

/// The command whose plan is for the set-up and the days that this report is about.
fn plan_command(report: &Report, ledger: &Ledger) -> String {
    let account = ledger.account;
    let mut command = "context-tare".to_owned();
    command.extend(account.is_trusted.then_some(" --trust"));
    command.extend(overview::agent(ledger).map(|name| format!(" --agent {}", shell_word(name))));
    command.extend(report.measured_with.iter().map(|flag| format!(" {flag}")));
    if let Some(requests) = history(account) {
        command += " --usage";
        command.extend(requests.history.days_asked.map(|days| format!(" --days {days}")));
    } else if account.requests().is_none() && takes_plans(account) {
        command += " --usage";
    }
    command + " --plan plan.json"
}
