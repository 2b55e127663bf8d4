//! Lays a report out as a comment on a pull request: one line, then what changed and what needs
//! attention, and the rest folded away.

use tare_cli::wording::{counted, grouped};
use tare_stream::Unit;

use super::page::{PagePart, without_empty};
use super::{changes, markdown, sections};
use crate::gate::check::{Outcome, worst};
use crate::ledger::rows::Which;
use crate::ledger::units::is_tokens;
use crate::report::{ClientReport, Report};

/// GitHub takes 65,536 characters. The rest is left for whoever posts the comment.
const MOST_BYTES: usize = 60_000;
const FOLD: [&str; 2] = ["\n<details>\n<summary>The full report</summary>\n\n", "\n</details>\n"];
const CUT: &str = "\nThe rest was left out to fit a comment; run context-tare to see it.\n";

pub fn text(report: &Report, top: usize) -> String {
    let mut head = vec![PagePart::Title(first_line(report))];
    for client in &report.clients {
        let Some(since) = client.comparison.as_ref().filter(|it| !it.changes.is_empty()) else {
            continue;
        };
        head.extend(
            (report.clients.len() > 1)
                .then(|| PagePart::Title(client.ledger.account.title().into())),
        );
        head.push(PagePart::Notes("", changes::notes(since, client.ledger)));
        head.push(PagePart::Table(changes::table(&since.changes, top)));
    }
    head.push(sections::check_notes(report, |result| result != Outcome::Pass));
    let mut rest = vec![sections::check_notes(report, |result| result == Outcome::Pass)];
    rest.extend(sections::clients(report, sections::Extent::BelowChanges(top)));

    let is_gate =
        !report.checks.is_empty() || report.clients.iter().any(|it| it.comparison.is_some());
    let [open, close] = if is_gate { FOLD } else { ["\n", ""] };
    let room = MOST_BYTES - open.len() - close.len();
    let head = fitted(markdown::text(&without_empty(head)), room - CUT.len());
    let rest = fitted(markdown::text(&without_empty(rest)), room - head.len());
    format!("{head}{open}{rest}{close}")
}

/// As many whole lines as fit, with a word on those that do not.
fn fitted(mut text: String, room: usize) -> String {
    if text.len() > room {
        let most = text.floor_char_boundary(room - CUT.len());
        text.truncate(text[..most].rfind('\n').map_or(0, |end| end + 1));
        text += CUT;
    }
    text
}

/// The verdict, and how much each request has changed.
fn first_line(report: &Report) -> String {
    let count = |result| report.checks.iter().filter(|check| check.result == result).count() as u64;
    let verdict = match worst(&report.checks) {
        None => String::new(),
        Some(Outcome::Fail) => format!("Checks: {} failed. ", count(Outcome::Fail)),
        Some(Outcome::Unknown) => {
            format!("Checks: {} could not be judged. ", count(Outcome::Unknown))
        }
        Some(Outcome::Warn) => {
            format!("Checks: passed, with {}. ", counted(count(Outcome::Warn), "warning"))
        }
        Some(Outcome::Pass) => "Checks: passed. ".to_owned(),
    };
    let named = |client: &ClientReport| match report.clients.len() {
        1 => size(client),
        _ => format!("{} {}", client.ledger.account.title(), size(client)),
    };
    let sizes: Vec<String> = report.clients.iter().map(named).collect();
    let sizes = if sizes.is_empty() { "not known".to_owned() } else { sizes.join("; ") };
    format!("{verdict}Sent with every request: {sizes}")
}

fn size(client: &ClientReport) -> String {
    let ledger = client.ledger;
    if ledger.unusable.is_some() {
        return "not known".to_owned();
    }
    let which = ledger.headline();
    let total = match ledger.total(which) {
        total if ledger.is_floor(which) => format!("at least {}", grouped(total.low)),
        total => total.to_string(),
    };
    let unit = if is_tokens(ledger.unit) { "tokens" } else { Unit::name(ledger.unit) };
    let whose = if ledger.is_whole() { "" } else { " of your own" };
    let now = format!("{total} {unit}{whose}");
    let Some(since) = &client.comparison else { return now };
    let [paid, loaded] =
        [since.growth(which).or(since.growth(Which::PerRequest)), since.growth(Which::FullyLoaded)]
            .map(Option::unwrap_or_default);
    let change = match paid == Default::default() {
        true if ledger.is_floor(which) => "no change in what was measured".to_owned(),
        true => "no change".to_owned(),
        false => paid.with_signs(),
    };
    let loaded = (loaded != paid && loaded != Default::default())
        .then(|| format!(" ({} with every tool loaded)", loaded.with_signs()));
    format!("{change}{}, now {now}", loaded.unwrap_or_default())
}
