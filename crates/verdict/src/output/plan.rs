//! The part of a page that shows a plan.

use tare_cli::wording::{grouped, shell_word};
use tare_ledger::{Ledger, noun};
use tare_plan::uses::{extent, history, too_little};
use tare_plan::{Cut, Plan};

use super::advice;
use super::money::{dollars, percent};
use super::page::{Note, PagePart, Tone};
use crate::report::ClientReport;

const MADE: &str = "Cuts, with what each adds to the saving";
const OFFERED: &str = "Not cut, since only you know whether you need it";

pub fn blocks(client: &ClientReport) -> Vec<PagePart> {
    let Some(plan) = &client.plan else { return Vec::new() };
    let mut page = vec![PagePart::Notes("", summary(plan, client.ledger))];
    let note = |cut: &Cut, how: String| {
        let size = format!("{}{}", if plan.estimated { "~" } else { "" }, grouped(cut.saves()));
        let takes =
            (!cut.takes.is_empty()).then(|| format!(" It also takes {}.", cut.takes.join(", ")));
        let (what, takes) = (cut.by_name(), takes.unwrap_or_default());
        Note::whole(size, Tone::Good, format!("{what}. {}{takes}{how}", cut.gives_up))
    };
    if let Some(file) = plan.file.as_deref().map(shell_word) {
        let cuts = plan.cuts.iter().map(|cut| note(cut, String::new()));
        let offer = |cut: &Cut| Some(note(cut, format!(" {}", cut.merge()?.on_one_line())));
        let how = format!("Merge a cut's JSON into {file}, then run context-tare --apply {file}");
        let how = plan.choices.first().map(|_| Note::new("How", Tone::Faint, how));
        page.push(PagePart::Notes(MADE, cuts.collect()));
        page.push(PagePart::Notes(
            OFFERED,
            plan.choices.iter().flat_map(offer).chain(how).collect(),
        ));
    } else {
        for (mut heading, cuts) in [(MADE, &plan.cuts), (OFFERED, &plan.choices)] {
            for (cut, merge) in cuts.iter().filter_map(|cut| Some((cut, cut.merge()?))) {
                let note = note(cut, format!(" Merge these lines into {}", merge.file));
                page.push(PagePart::Notes(std::mem::take(&mut heading), vec![note]));
                page.push(PagePart::Verbatim(merge.text()));
            }
        }
    }
    page.push(PagePart::Notes("Edits to make by hand", advice::notes(&plan.by_hand)));
    let warnings = plan.warnings.iter().map(|warning| Note::whole("!", Tone::Caution, warning));
    page.push(PagePart::Notes("Take care", warnings.collect()));
    page
}

fn summary(plan: &Plan, ledger: &Ledger) -> Vec<Note> {
    let about = if plan.estimated { "~" } else { "" };
    let measured =
        if ledger.is_floor(ledger.headline()) { ", besides what was not measured" } else { "" };
    let whose = if ledger.is_whole() { "in" } else { "that you add to" };
    let size =
        format!("{} {} {whose} every request{measured}", grouped(plan.before), noun(ledger.unit));
    let saves = match plan.saves() {
        0 => format!("nothing yet: no cut was made, which leaves {size}"),
        saves => {
            let (share, left) = (saves * 100 / plan.before, grouped(plan.after));
            format!("{about}{} ({share}%) of {size}; {left} are left", grouped(saves))
        }
    };
    let mut notes = vec![Note::new("Saves", Tone::Strong, saves)];
    if let Some(worth) = plan.worth.filter(|worth| worth.share_of_input > 0.0) {
        let mut text =
            format!("about {} of all the input that you sent", percent(worth.share_of_input));
        if let Some(saved) = worth.saves_dollars_per_30_days.filter(|saved| *saved >= 0.005) {
            text += &format!(", or {} in 30 days", dollars(saved));
            text.extend(worth.price_assumed_from.map(|it| format!(" at the price of {it}")));
        }
        notes.push(Note::new("Worth", Tone::Plain, text));
    }
    let harmless = "Only cuts that lose no ability are made";
    let basis = match (history(ledger.account), ledger.account.requests()) {
        (Some(requests), _) => {
            let last = requests.history.last.as_ref().map(|day| format!(", up to {day}"));
            format!("what was not used in {}{}", extent(requests), last.unwrap_or_default())
        }
        (_, Some(requests)) => format!("your files. {harmless}: {}.", too_little(requests)),
        _ if plan.file.is_some() => format!(
            "your files, and no transcripts. {harmless}. To cut what is unused, --usage needs a \
             week of them."
        ),
        _ => format!("your files. {harmless}."),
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
