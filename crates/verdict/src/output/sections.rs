//! Lays a report out as a page for people.

use std::cmp::Reverse;

use indexmap::IndexMap;
use tare_cli::wording::some_of;
use tare_ledger::{Gap, Row, Which, describe, is_unrun_hook};
use tare_plan::largest_cuts;
use tare_stream::{Status, word};

use super::page::{Note, PagePart, Table, Tone, shortlist, without_empty};
use super::{advice, changes, money, overview, plan, small_print, tables};
use crate::gate::{Outcome, check};
use crate::report::{ClientReport, Report};

/// How much of a client's part is wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// All of it, with this many entries in each list.
    Full(usize),
    /// The same, below a table of the changes.
    BelowChanges(usize),
    /// What a treemap and its list of items do not show.
    BesideAMap,
}

/// The whole report. The checks stand where the eye falls: last on a terminal.
pub fn full(report: &Report, top: usize) -> Vec<PagePart> {
    [clients(report, Extent::Full(top)), other_changes(report, top), checks(report)].concat()
}

/// The changes that are in no client's part, such as those of a sub-project.
pub fn other_changes(report: &Report, top: usize) -> Vec<PagePart> {
    without_empty(vec![PagePart::Table(changes::table(&report.other_changes, top))])
}

/// The part about each client.
pub fn clients(report: &Report, extent: Extent) -> Vec<PagePart> {
    let mut page = Vec::new();
    for it in &report.clients {
        page.push(PagePart::Title(overview::title(it)));
        page.extend(client(report, it, extent));
    }
    if report.clients.is_empty() {
        let warnings = report.stream.warnings.iter();
        let notes = warnings.map(|warning| Note::new("!", Tone::Caution, &warning.message));
        page.push(PagePart::Title("Nothing to measure: the stream has no client".to_owned()));
        page.push(PagePart::Notes("", notes.collect()));
    }
    without_empty(page)
}

pub fn client(report: &Report, client: &ClientReport, extent: Extent) -> Vec<PagePart> {
    let (top, has_tables) = match extent {
        Extent::Full(top) | Extent::BelowChanges(top) => (top, true),
        Extent::BesideAMap => (100, false),
    };
    let list = |heading, notes| PagePart::Notes(heading, shortlist(notes, top));
    let of_items =
        |tables: Vec<Table>| tables.into_iter().filter(|_| has_tables).map(PagePart::Table);
    let (ledger, mut page) = (client.ledger, plan::blocks(client));

    let since = client.comparison.as_ref().filter(|_| !matches!(extent, Extent::BelowChanges(_)));
    let change = since.map(|since| changes::notes(since, client.ledger)).unwrap_or_default();
    let changed = since.map(|since| PagePart::Table(changes::table(&since.changes, top)));
    let heading = if has_tables { "" } else { "Totals" };
    if client.ledger.is_whole() {
        page.push(PagePart::Notes(heading, [overview::whole(client), change].concat()));
        page.extend(changed);
        // What one user could cut is no concern of a pull request.
        if client.plan.is_none() && !matches!(extent, Extent::BelowChanges(_)) {
            page.extend(advice::largest(report, ledger, &largest_cuts(ledger), top, usize::MAX));
        }
        let (rows, costs) = (&ledger.builtin, &client.builtin);
        let sources =
            tables::sources("What the client adds", rows, costs, &ledger.builtin_gaps, usize::MAX);
        page.extend(of_items(vec![
            sources,
            tables::heaviest("The client's heaviest", rows, costs, top),
        ]));
        page.push(PagePart::Notes("What you added", overview::added(client)));
    } else {
        let notes = overview::added(client).into_iter().chain(change);
        page.push(PagePart::Notes(heading, notes.chain(overview::room(client)).collect()));
        page.extend(changed);
    }
    let most = top.saturating_mul(2);
    let sources = match report.by {
        Some(by) => tables::groups(client, by, &report.groups(client), most),
        None => tables::sources("Source", &ledger.rows, &client.costs, &ledger.gaps, most),
    };
    let heaviest = tables::heaviest("Your heaviest", &ledger.rows, &client.costs, top);
    page.extend(of_items(vec![sources, heaviest, tables::on_use(client, top)]));
    page.push(list("In the request, but not in your files", unpredicted(client)));
    page.push(list("Not measured", unmeasured(client)));
    page.push(list("Not sent", not_sent(client)));
    page.push(list("Warnings", warnings(client)));
    let bill = client.bill.iter().flat_map(money::bill);
    let price = client.sample_bill.iter().flat_map(money::price);
    page.push(PagePart::Notes("Bill", bill.chain(price).collect()));
    page.push(list(
        "Advice, by what it saves per request (≤ is at most)",
        advice::notes(&client.advice),
    ));
    page.push(PagePart::Notes("Notes", small_print::notes(client)));
    page
}

/// What only a real request showed. Things from one server share an entry.
fn unpredicted(client: &ClientReport) -> Vec<Note> {
    let unpredicted = |row: &&Row| row.item().is_some_and(|item| item.unpredicted);
    let groups =
        tables::by_key(client.ledger.rows.iter().filter(unpredicted), |row| match row.server() {
            Some(server) => format!("from server {server}"),
            None => row.item().map(describe).unwrap_or_default(),
        });
    let size = |(name, rows)| (client.ledger.sum(rows, Which::PerRequest), name);
    let mut sized = Vec::from_iter(groups.into_iter().map(size));
    sized.sort_by_key(|(size, _)| Reverse(size.value));
    sized.into_iter().map(|(size, name)| Note::new(size.to_string(), Tone::Caution, name)).collect()
}

pub fn unmeasured(client: &ClientReport) -> Vec<Note> {
    let ledger = client.ledger;
    let own = ledger.builtin_gaps.iter().filter(|_| ledger.is_whole());
    let unread = ledger.conversation.iter().flat_map(|it| &it.gap);
    let gaps = ledger.gaps_in(Which::FullyLoaded).chain(own).chain(unread).map(Gap::sentence);
    let doubts = ledger.unusable.iter().cloned().chain(gaps);
    let partial = client.total.partial.then(|| {
        "the input lacks its `begin` and `end` records, so parts may be missing".to_owned()
    });
    doubts.chain(partial).map(|doubt| Note::new("?", Tone::Bad, doubt)).collect()
}

/// What the client drops. Things that share a reason share an entry.
fn not_sent(client: &ClientReport) -> Vec<Note> {
    let account = client.ledger.account;
    let mut reasons: IndexMap<&str, Vec<String>> = IndexMap::new();
    for server in account.servers.iter().filter(|server| server.status == Status::Disabled) {
        let reason = server.reason.as_deref().unwrap_or("it is disabled");
        reasons.entry(reason).or_default().push(format!("server {}", server.name));
    }
    for item in account.items.iter().filter(|item| item.is_excluded() && item.trigger.is_none()) {
        let reason = item.reason.as_deref().unwrap_or("the client drops it");
        reasons.entry(reason).or_default().push(describe(item));
    }
    let note = |(reason, names): (&str, Vec<String>)| {
        Note::new("-", Tone::Faint, format!("{}: {reason}", some_of(&names)))
    };
    reasons.into_iter().map(note).collect()
}

pub fn warnings(client: &ClientReport) -> Vec<Note> {
    let account = client.ledger.account;
    let warnings = account.warnings.iter().filter(|warning| !warning.floor);
    let changing = account.servers.iter().filter(|server| server.status == Status::Dynamic);
    let changing = changing.map(|it| format!("server {} gave two different lists", it.name));
    let messages = warnings.map(|warning| warning.message.clone()).chain(changing);
    messages.map(|message| Note::new("!", Tone::Caution, message)).collect()
}

pub fn checks(report: &Report) -> Vec<PagePart> {
    if report.checks.is_empty() {
        return Vec::new();
    }
    vec![PagePart::Title(tally(report)), check_notes(report, |_| true)]
}

pub fn check_notes(report: &Report, is_wanted: impl Fn(Outcome) -> bool) -> PagePart {
    PagePart::Notes("", check_list(report, is_wanted))
}

/// The checks whose result is wanted, the worst first.
pub fn check_list(report: &Report, is_wanted: impl Fn(Outcome) -> bool) -> Vec<Note> {
    let lines = check::lines(&report.checks, report.clients.len() > 1).into_iter();
    lines.filter(|(result, _)| is_wanted(*result)).map(check_note).collect()
}

/// How many causes there are of each result.
pub fn tally(report: &Report) -> String {
    let lines = check::lines(&report.checks, false);
    let kinds = [
        (Outcome::Fail, "failed"),
        (Outcome::Unknown, "could not be judged"),
        (Outcome::Warn, "warned"),
        (Outcome::Pass, "passed"),
    ];
    let count = |(result, words): (Outcome, &str)| {
        let count = lines.iter().filter(|line| line.0 == result).count();
        (count > 0).then(|| format!("{count} {words}"))
    };
    let counts = Vec::from_iter(kinds.into_iter().filter_map(count)).join(", ");
    let has_unrun = report.stream.accounts.values().flat_map(|it| it.sent()).any(is_unrun_hook);
    format!("Checks: {counts}{}", if has_unrun { ". Hooks were not run" } else { "" })
}

pub fn check_note((result, line): (Outcome, String)) -> Note {
    let tone = match result {
        Outcome::Pass => Tone::Good,
        Outcome::Warn => Tone::Caution,
        Outcome::Unknown | Outcome::Fail => Tone::Bad,
    };
    Note::new(word(&result).to_uppercase(), tone, line)
}
