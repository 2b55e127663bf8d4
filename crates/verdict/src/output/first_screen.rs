//! The table that a user sees first: how much is sent, of what, and what to do, on one screen.

use std::cmp::Reverse;

use indexmap::IndexSet;
use tare_cli::wording::{counted, some_of};
use tare_ledger::Cost;
use tare_plan::{Cut, largest_cuts};
use tare_stream::{Scope, Status, word};

use super::page::{Note, PagePart, Tone, shortlist, without_empty};
use super::terminal::{Screen, shortened};
use super::{advice, changes, clients, money, overview, plan, sections, tables};
use crate::bill::{Bill, TakenFrom};
use crate::report::{ClientReport, Report};

const MOST_LINES: usize = 30;

/// How much the screen says.
#[derive(Clone, Copy)]
struct Room {
    /// The most lines of a table.
    rows: usize,
    /// The most entries of a list.
    notes: usize,
    /// The most characters of an entry. A check and advice get three times as many.
    length: usize,
    /// The most further clients, and the most entries on what was not measured.
    vital: usize,
}

/// The first of these with which the screen fits is taken.
const ROOMS: [Room; 8] = [
    Room { rows: 10, notes: 4, length: 400, vital: 12 },
    Room { rows: 8, notes: 3, length: 400, vital: 12 },
    Room { rows: 7, notes: 3, length: 210, vital: 12 },
    Room { rows: 6, notes: 2, length: 140, vital: 12 },
    Room { rows: 4, notes: 1, length: 140, vital: 12 },
    Room { rows: 3, notes: 1, length: 70, vital: 12 },
    Room { rows: 3, notes: 1, length: 70, vital: 4 },
    Room { rows: 2, notes: 1, length: 50, vital: 2 },
];

/// With `compares`, the clients stand side by side in one table.
pub fn text(report: &Report, screen: &Screen, compares: bool) -> String {
    // The client that the user works with most, as far as is known.
    let requests = |it: &&ClientReport| it.ledger.account.requests().map(|usage| usage.count);
    let Some(main) = report.clients.iter().min_by_key(|it| Reverse(requests(it))) else {
        return screen.draw(&sections::full(report, 1));
    };
    if main.plan.is_some() {
        return screen.draw(&plans(report));
    }
    let mut servers = main.ledger.account.servers.iter();
    let is_about_a_server = servers.any(|server| server.scope == Some(Scope::Given));
    let cuts = largest_cuts(main.ledger);
    let layout = FirstScreen { report, main, compares, is_about_a_server, cuts };
    let mut text = String::new();
    for room in ROOMS {
        text = screen.draw(&layout.page(room));
        if text.lines().count() <= MOST_LINES {
            break;
        }
    }
    text
}

/// A plan names all that it takes away, however long that makes it.
fn plans(report: &Report) -> Vec<PagePart> {
    let mut page = Vec::new();
    for client in &report.clients {
        page.push(PagePart::Title(overview::title(client)));
        page.extend(plan::blocks(client));
        page.push(PagePart::Notes("Not measured", sections::unmeasured(client)));
        page.push(PagePart::Notes("Warnings", shortlist(sections::warnings(client), 3)));
    }
    page.extend(sections::checks(report));
    without_empty(page)
}

struct FirstScreen<'a> {
    report: &'a Report<'a>,
    main: &'a ClientReport<'a>,
    compares: bool,
    /// Whether the command line names a server, whose author the user then probably is.
    is_about_a_server: bool,
    /// What a plan would cut from the main client, and what it would only offer.
    cuts: [Vec<Cut>; 2],
}

impl FirstScreen<'_> {
    fn page(&self, room: Room) -> Vec<PagePart> {
        let Self { report, main, .. } = *self;
        let mut page = match (self.compares, self.is_about_a_server) {
            (true, true) => clients::of_given_servers(&report.clients, main, room.rows / 2),
            (true, false) => clients::side_by_side(&report.clients),
            (false, _) => self.one_client(room),
        };
        let is_gate = !report.checks.is_empty();
        if !is_gate && main.comparison.is_none() {
            page.extend(self.what_to_do(room));
        }
        let checks = sections::check_list(report, |_| true).into_iter();
        let checks = checks.map(|note| clip(note, room.length * 3)).collect();
        let checks = shortlist(checks, room.notes + 1);
        page.push(PagePart::Notes("", self.caveats(&checks, room)));
        if !self.compares {
            let others = report.clients.iter().filter(|it| !std::ptr::eq(*it, main));
            page.push(PagePart::Table(clients::others(others, room.vital)));
        }
        if is_gate {
            page.push(PagePart::Title(sections::tally(report)));
            page.push(PagePart::Notes("", checks));
        } else {
            let more = match self.is_about_a_server {
                true => "More: --verbose, --inspect TOOL, --max N",
                false => "More: --verbose, --spent, --changes, --format html",
            };
            page.push(PagePart::Text(Tone::Faint, more.to_owned()));
        }
        without_empty(page)
    }

    /// The items of the plugins that are measured from a folder, as their author would.
    fn of_given_plugins(&self) -> Vec<&Cost> {
        let is_given = |it: &&Cost| it.plugin.as_ref().is_some_and(|id| id.ends_with("@inline"));
        self.main.costs.iter().filter(is_given).collect()
    }

    fn one_client(&self, room: Room) -> Vec<PagePart> {
        let Self { report, main, .. } = *self;
        let mut page = vec![PagePart::Title(overview::title(main))];
        page.extend(overview::lead(main));
        let mut notes = overview::against_the_bill(main);
        notes.extend(main.comparison.iter().flat_map(|it| changes::notes(it, main.ledger)));
        page.push(PagePart::Notes("", notes));
        let (given, rows) = (self.of_given_plugins(), room.rows);
        let table = match (&main.comparison, report.by) {
            (_, Some(by)) => tables::groups(main, by, &report.groups(main), rows * 2),
            (Some(_), _) => changes::table(changes::of_report(report), rows),
            _ if self.is_about_a_server && !main.ledger.is_whole() => {
                tables::heaviest("Your heaviest", &main.ledger.rows, &main.costs, rows)
            }
            _ if !given.is_empty() => {
                let ids = IndexSet::<_>::from_iter(given.iter().flat_map(|cost| &cost.plugin));
                let names =
                    some_of(&Vec::from_iter(ids.iter().map(|id| id.replace("@inline", ""))));
                let [always, later] = tables::always_and_later(&given);
                let least = if main.ledger.gaps.is_empty() { "" } else { "at least " };
                let text = format!(
                    "Of that, {least}{always} is from {names}, with {later} more if all is used."
                );
                page.push(PagePart::Text(Tone::Strong, text));
                tables::parts(&given, None, ids.len() > 1, rows)
            }
            _ => {
                let all = Vec::from_iter(main.builtin.iter().chain(&main.costs));
                tables::parts(&all, main.ledger.overhead, true, rows)
            }
        };
        page.push(PagePart::Table(table));
        // The bill of past sessions is in the lead, and any other was asked for with a flag.
        let is_asked = |it: &&Bill| it.turns_from != Some(TakenFrom::Usage) || it.payoff.is_some();
        let bill = main.bill.iter().filter(is_asked).flat_map(money::bill);
        page.push(PagePart::Notes("", bill.collect()));
        page
    }

    /// All that makes the figure a lower bound and that no check says, then the first warnings.
    fn caveats(&self, checks: &[Note], room: Room) -> Vec<Note> {
        let mut notes = lower_bounds(self.main, checks, room);
        if !self.compares {
            notes.extend(overview::doubts(self.main));
            let mut warnings = sections::warnings(self.main);
            let rest = warnings.split_off(warnings.len().min(room.notes / 2)).len() as u64;
            let noun = if warnings.is_empty() { "warning" } else { "more warning" };
            let rest = (rest > 0).then(|| format!("{}; see --verbose", counted(rest, noun)));
            notes.extend(warnings.into_iter().map(|it| clip(it, room.length)));
            notes.extend(rest.map(|text| Note::new("!", Tone::Caution, text)));
        }
        notes
    }

    fn what_to_do(&self, room: Room) -> Vec<PagePart> {
        let is_for_an_author = self.is_about_a_server || !self.of_given_plugins().is_empty();
        if is_for_an_author || self.cuts.iter().all(Vec::is_empty) {
            let notes = advice::notes(&self.main.advice).into_iter().take(room.notes);
            let notes = notes.map(|note| clip(note, room.length * 3)).collect();
            return vec![PagePart::Notes("What would save most (≤ is at most)", notes)];
        }
        let Room { notes, length, .. } = room;
        let largest =
            || advice::largest(self.report, self.main.ledger, &self.cuts, notes, length / 2);
        if self.compares { Vec::new() } else { largest() }
    }
}

/// What was not measured. Servers that lack the same thing share an entry, so that each is named
/// however many there are.
fn lower_bounds(client: &ClientReport, checks: &[Note], room: Room) -> Vec<Note> {
    let ledger = client.ledger;
    let mut missing = sections::unmeasured(client);
    missing.retain(|note| !checks.iter().any(|check| check.text.contains(&note.text)));
    let is_crowded = missing.len() > room.notes;
    let gap_of = |name: &String| ledger.gaps.iter().find(|gap| gap.server.as_ref() == Some(name));
    let silent = ledger.account.servers.iter().filter_map(|it| Some((it, &gap_of(&it.name)?.why)));
    let by_status = tables::by_key(silent, |(server, _)| word(&server.status));
    let mut notes = Vec::new();
    for (status, all) in by_status.into_iter().filter(|(_, all)| all.len() > 1) {
        let settle = match all[0].0.status {
            Status::Unapproved => "give --trust",
            Status::AuthRequired => "sign in with --login NAME",
            _ if is_crowded => "--verbose says why",
            _ => continue,
        };
        missing.retain(|note| !all.iter().any(|(_, why)| note.text.starts_with(*why)));
        let names = all.iter().map(|(server, _)| shortened(&server.name, room.length / 6));
        let names = Vec::from_iter(names);
        let listed = Some(names.join(", ")).filter(|it| it.chars().count() <= room.length);
        let names = listed.unwrap_or_else(|| some_of(&names));
        let text = format!("{} servers were not measured ({status}): {names}; {settle}", all.len());
        notes.push(Note::new("?", Tone::Bad, text));
    }
    notes.extend(missing.into_iter().map(|note| clip(note, room.length)));
    shortlist(notes, room.vital)
}

/// Takes the middle out of a long note, since its end says what to do.
fn clip(note: Note, length: usize) -> Note {
    Note { text: shortened(&note.text, length), ..note }
}
