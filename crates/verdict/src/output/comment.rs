//! Lays a report out as a comment on a pull request: one line, then what changed and what needs
//! attention, and the rest folded away.

use indexmap::IndexSet;
use tare_cli::wording::{counted, grouped, shell_word};
use tare_ledger::{Which, is_billed_in, noun};

use super::page::{PagePart, without_empty};
use super::{changes, markdown, sections};
use crate::gate::check::{acceptances, lines, worst};
use crate::gate::{Comparison, Outcome};
use crate::report::{ClientReport, Report};

/// GitHub takes 65,536 characters. The rest is left for whoever posts the comment.
const MOST_BYTES: usize = 60_000;
const FOLD: [&str; 2] = ["\n<details>\n<summary>The full report</summary>\n\n", "\n</details>\n"];
const CUT: &str = "\nThe rest was left out to fit a comment; run context-tare to see it.\n";

pub fn text(report: &Report, top: usize) -> String {
    let mut head = vec![PagePart::Title(first_line(report))];
    // With several clients the first line has each one's figures.
    for client in &report.clients {
        let since = client.comparison.as_ref().filter(|it| !it.changes.is_empty());
        let has_more = |it: &&Comparison| {
            report.clients.len() == 1 || it.changes.iter().any(|it| it.of == "mode")
        };
        head.extend(
            since.filter(has_more).map(|it| PagePart::Notes("", changes::notes(it, client.ledger))),
        );
    }
    head.push(PagePart::Table(changes::table(changes::of_report(report), top)));
    head.push(sections::check_notes(report, |result| result != Outcome::Pass));
    head.extend(accepting_commands(report).map(PagePart::Verbatim));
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

/// The commands that record today's figures in the budgets, for a job that measured as we did.
fn accepting_commands(report: &Report) -> Option<String> {
    let mut clients = report.stream.accounts.values().filter_map(|it| it.client.as_ref());
    let client = clients.find(|client| client.project_only)?;
    let mut words = IndexSet::from(["context-tare", "--project-only", "--trust"].map(String::from));
    words.extend(report.hooks.some_ran.then(|| "--run-hooks".to_owned()));
    words.extend(client.agent.iter().map(|name| format!("--agent {}", shell_word(name))));
    words.extend(report.measured_with.iter().cloned());
    words.extend(report.budget.map(|it| format!("--budget {}", shell_word(&it.to_string_lossy()))));
    let command = |flags: &str| {
        let is_replaced = |word: &&String| {
            ["--project ", "--budget "].iter().any(|it| word.starts_with(it) && flags.contains(it))
        };
        let words = words.iter().filter(|it| !is_replaced(it)).map(String::as_str);
        Vec::from_iter(words.chain([flags])).join(" ")
    };
    let commands = Vec::from_iter(acceptances(&report.checks).into_iter().map(command));
    (!commands.is_empty()).then(|| commands.join("\n"))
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
    let lines = lines(&report.checks, false);
    let count = |result| lines.iter().filter(|line| line.0 == result).count() as u64;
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
    let hooks = if report.hooks.some_did_not { "Hooks were not run. " } else { "" };
    let folders: IndexSet<&str> =
        report.other_changes.iter().filter_map(|it| it.folder.as_deref()).collect();
    let folders = (!folders.is_empty())
        .then(|| format!(". Changed too: {}", Vec::from_iter(folders).join(", ")));
    format!("{verdict}{hooks}Sent with every request: {sizes}{}", folders.unwrap_or_default())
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
    let unit = if is_billed_in(ledger.account, ledger.unit) { "tokens" } else { noun(ledger.unit) };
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
    let later = since.growth(Which::OnUse).filter(|it| *it != Default::default());
    let later = later.map(|it| format!(" ({} on use)", it.with_signs()));
    format!("{change}{}, now {now}", String::from_iter(loaded.into_iter().chain(later)))
}
