//! The part of a page that shows a plan.

use tare_cli::wording::{grouped, shell_word};
use tare_plan::uses::{Knowledge, extent, too_little};
use tare_plan::{Cut, Plan, Topic};

use super::advice;
use super::money::dollars;
use super::page::{Note, PagePart, Tone};
use crate::ledger::book::Ledger;
use crate::ledger::rows::Which;
use crate::ledger::units::noun;

pub fn blocks(plan: &Plan, ledger: &Ledger) -> Vec<PagePart> {
    let mut page = vec![PagePart::Notes("", summary(plan, ledger))];
    let about = if plan.estimated { "~" } else { "" };
    let lists = [
        ("Cuts, with what each adds to the saving", &plan.cuts, false),
        ("Not cut, since only you know whether you need it", &plan.choices, true),
    ];
    for (heading, cuts, is_offer) in lists {
        let note = |cut: &Cut, how: String| {
            let text = format!("{}{how}", sentences(cut));
            Note::whole(format!("{about}{}", grouped(cut.saves())), Tone::Good, text)
        };
        if let Some(file) = &plan.file {
            let json =
                |cut: &Cut| Some(format!(" {}", cut.merge().filter(|_| is_offer)?.on_one_line()));
            let mut notes =
                Vec::from_iter(cuts.iter().map(|it| note(it, json(it).unwrap_or_default())));
            if is_offer && !cuts.is_empty() {
                let file = shell_word(file);
                let how =
                    format!("Merge a cut's JSON into {file}, then run context-tare --apply {file}");
                notes.push(Note::new("How", Tone::Faint, how));
            }
            page.push(PagePart::Notes(heading, notes));
            continue;
        }
        for (at, cut) in cuts.iter().enumerate() {
            let Some(merge) = cut.merge() else { continue };
            let how = format!(" Merge these lines into {}", merge.file);
            page.push(PagePart::Notes(if at == 0 { heading } else { "" }, vec![note(cut, how)]));
            page.push(PagePart::Verbatim(merge.text()));
        }
    }
    page.push(PagePart::Notes("Edits to make by hand", advice::notes(&plan.by_hand)));
    let warnings = plan.warnings.iter().map(|warning| Note::whole("!", Tone::Caution, warning));
    page.push(PagePart::Notes("Take care", warnings.collect()));
    page
}

/// What a cut takes from the user, by every name.
fn sentences(cut: &Cut) -> String {
    let mut text = cut.message.clone();
    if cut.topic.as_group().is_some() && (cut.topic != Topic::BuiltinTool || cut.names.len() > 1) {
        text += &format!(": {}", cut.names.join(", "));
    }
    text += &format!(". {}", cut.gives_up);
    if !cut.takes.is_empty() {
        text += &format!(" It also takes {}.", cut.takes.join(", "));
    }
    text
}

fn summary(plan: &Plan, ledger: &Ledger) -> Vec<Note> {
    let about = if plan.estimated { "~" } else { "" };
    let (measure, is_floor) = (ledger.headline(), ledger.is_floor(ledger.headline()));
    let at_least = if is_floor { "at least " } else { "" };
    let whose = if measure == Which::WholeRequest { "in" } else { "that you add to" };
    let before = if is_floor { ledger.total(measure).low } else { plan.before };
    let size = format!("{at_least}{} {} {whose} every request", grouped(before), noun(ledger.unit));
    let saves = match plan.saves() {
        0 => format!("nothing yet: no cut was made, which leaves {size}"),
        saves => {
            let (share, left) = (saves * 100 / plan.before, grouped(before.saturating_sub(saves)));
            format!("{about}{} ({share}%) of {size}; {at_least}{left} are left", grouped(saves))
        }
    };
    let mut notes = vec![Note::new("Saves", Tone::Strong, saves)];
    if let Some(share) = plan.saves_share_of_input.filter(|share| *share > 0.0) {
        let mut text = format!("about {:.1}% of all the input that you sent", share * 100.0);
        if let Some(saved) = plan.saves_dollars_per_30_days.filter(|saved| *saved >= 0.005) {
            text += &format!(", or {} in 30 days", dollars(saved));
            text.extend(plan.price_assumed_from.iter().map(|it| format!(" at the price of {it}")));
        }
        notes.push(Note::new("Worth", Tone::Plain, text));
    }
    let harmless = "Only cuts that lose no ability are made";
    let basis = match Knowledge::of(ledger.account) {
        Knowledge::Enough(requests) => {
            let last = requests.history.last.as_ref().map(|day| format!(", up to {day}"));
            format!("what was not used in {}{}", extent(requests), last.unwrap_or_default())
        }
        Knowledge::TooLittle(requests) => {
            format!("your files. {harmless}: {}.", too_little(requests))
        }
        Knowledge::Nothing if plan.file.is_some() => {
            format!(
                "your files, and no transcripts. {harmless}. To cut what is unused, --usage \
                 needs a week of them."
            )
        }
        Knowledge::Nothing => format!("your files. {harmless}."),
    };
    notes.push(Note::new("Based on", Tone::Plain, basis));
    if let Some((file, command)) = plan.file.as_ref().zip(plan.command()) {
        let file = shell_word(file);
        if plan.cuts.is_empty() {
            notes.push(Note::new("Written", Tone::Plain, format!("{file}, with no cuts")));
            return notes;
        }
        notes.push(Note::new("Try it", Tone::Plain, command));
        notes.push(Note::new("Apply it", Tone::Strong, format!("context-tare --apply {file}")));
        notes.push(Note::new("Spare one", Tone::Plain, "run this again with --keep NAME"));
    }
    notes
}
