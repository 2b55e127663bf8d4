//! The part of a page that gives advice.

use std::cmp::Reverse;

use indexmap::IndexMap;
use tare_cli::wording::grouped;
use tare_plan::uses::{Knowledge, too_little};
use tare_plan::{Cut, Topic, try_command};

use super::page::{Note, Tone};
use crate::ledger::book::Ledger;

/// Longer settings than this are no use on a screen.
const LONGEST_HOW: usize = 400;

/// One note for each topic, what saves most first. `all` is ranked.
pub fn notes(all: &[Cut]) -> Vec<Note> {
    let mut topics: IndexMap<Topic, Vec<&Cut>> = IndexMap::new();
    for advice in all {
        topics.entry(advice.topic).or_default().push(advice);
    }
    let sum = |group: &[&Cut]| group.iter().fold(0, |sum: u64, it| sum.saturating_add(it.saves()));
    topics.sort_by_cached_key(|_, group| Reverse(sum(group)));
    let note = |group: Vec<&Cut>| {
        let (first, others) =
            (group[0], Vec::from_iter(group[1..].iter().map(|it| it.name.clone())));
        let (label, what) = match sum(&group) {
            _ if others.is_empty() => return Note::new(figure(first), Tone::Good, sentence(first)),
            0 => ("0".to_owned(), "For one".to_owned()),
            sum => (format!("≤{}", grouped(sum)), format!("The largest saves {}", figure(first))),
        };
        let names = [vec![first.name.clone()], others].concat().join(", ");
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
    let loaded = (advice.costs.fully_loaded.value > advice.saves())
        .then(|| format!(" ({} fully loaded)", grouped(advice.costs.fully_loaded.value)));
    let how = match (advice.how(), advice.merge()) {
        (how, Some(merge)) if how.len() > LONGEST_HOW => {
            format!("--plan FILE writes the settings, which go into {}", merge.file)
        }
        (how, _) => how,
    };
    format!("{}{}: {how}", advice.message, loaded.unwrap_or_default())
}

/// Where to go on from the advice.
pub fn next_step(ledger: &Ledger) -> Option<Note> {
    let account = ledger.account;
    try_command(account).filter(|_| ledger.is_whole())?;
    let text = match Knowledge::of(account) {
        Knowledge::TooLittle(requests) => too_little(requests),
        _ => "to cut all that you do not use, of the client's own load too, run context-tare \
              --usage --plan plan.json"
            .to_owned(),
    };
    Some(Note::new("Next", Tone::Faint, text))
}
