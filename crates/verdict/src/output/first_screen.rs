//! The table that a user sees first: how much is sent, of what, and what to do, on one screen.

use std::cmp::Reverse;

use indexmap::IndexMap;
use tare_cli::wording::{counted, grouped, shell_word};
use tare_plan::uses::Knowledge;
use tare_plan::{Cut, largest_cuts, try_command};
use tare_stream::{History, Scope, Server, Status, word};

use super::page::{Note, PagePart, Tone, shortlist, without_empty};
use super::terminal::Screen;
use super::{advice, changes, money, overview, parts, plan, sections, tables};
use crate::bill::{Bill, TakenFrom};
use crate::ledger::book::Ledger;
use crate::report::{ClientReport, Report};

const MOST_LINES: usize = 30;

/// How much the screen says.
#[derive(Clone, Copy)]
struct Room {
    /// The most lines of a table.
    rows: usize,
    /// The most entries of a list.
    notes: usize,
    /// The most characters of an entry.
    length: usize,
}

/// The first of these with which the screen fits is taken.
const ROOMS: [Room; 6] = [
    Room { rows: 10, notes: 4, length: 400 },
    Room { rows: 8, notes: 3, length: 400 },
    Room { rows: 7, notes: 3, length: 210 },
    Room { rows: 6, notes: 2, length: 140 },
    Room { rows: 4, notes: 1, length: 140 },
    Room { rows: 2, notes: 1, length: 70 },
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
    let layout = FirstScreen { report, main, compares, cuts: largest_cuts(main.ledger) };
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
        page.extend(client.plan.iter().flat_map(|it| plan::blocks(it, client.ledger)));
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
    /// What a plan would cut from the main client, and what it would only offer.
    cuts: (Vec<Cut>, Vec<Cut>),
}

impl FirstScreen<'_> {
    fn page(&self, room: Room) -> Vec<PagePart> {
        let Self { report, main, .. } = *self;
        let mut page = if self.compares { self.side_by_side(room) } else { self.one_client(room) };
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
            page.push(PagePart::Table(parts::other_clients(others, room.rows * 2)));
        }
        if is_gate {
            page.push(PagePart::Title(sections::tally(report)));
            page.push(PagePart::Notes("", checks));
        } else {
            let more = match self.is_about_a_server() {
                true => "More: --verbose, --inspect TOOL, --max N",
                false => "More: --verbose, --spent, --changes, --format html",
            };
            page.push(PagePart::Text(Tone::Faint, more.to_owned()));
        }
        without_empty(page)
    }

    /// Whether the command line names a server, whose author the user then probably is.
    fn is_about_a_server(&self) -> bool {
        self.main.ledger.account.servers.iter().any(|server| server.scope == Some(Scope::Given))
    }

    fn one_client(&self, room: Room) -> Vec<PagePart> {
        let Self { report, main, .. } = *self;
        let mut page = vec![PagePart::Title(overview::title(main))];
        page.extend(overview::lead(main));
        let mut notes = overview::against_the_bill(main);
        notes.extend(main.comparison.iter().flat_map(|it| changes::notes(it, main.ledger)));
        page.push(PagePart::Notes("", notes));
        let plugins = parts::of_given_plugins(main);
        let table = |table| vec![PagePart::Table(table)];
        page.extend(match (&main.comparison, report.by) {
            (_, Some(by)) => table(tables::groups(main, by, &report.groups(main), room.rows * 2)),
            (Some(_), _) => table(changes::table(changes::of_report(report), room.rows)),
            _ if self.is_about_a_server() && !main.ledger.is_whole() => {
                table(tables::heaviest_added(main, room.rows))
            }
            _ if !plugins.is_empty() => parts::given_plugins(&plugins, room.rows).into(),
            _ => table(parts::switchable(main, room.rows)),
        });
        // The bill of past sessions is in the lead, and any other was asked for with a flag.
        let is_asked = |it: &&Bill| it.turns_from != Some(TakenFrom::Usage) || it.payoff.is_some();
        let bill = main.bill.iter().filter(is_asked).flat_map(money::bill);
        page.push(PagePart::Notes("", bill.collect()));
        page
    }

    fn side_by_side(&self, room: Room) -> Vec<PagePart> {
        let clients = &self.report.clients;
        if !self.is_about_a_server() {
            let title = "What each client sends with every request".to_owned();
            return vec![PagePart::Title(title), PagePart::Table(parts::clients(clients))];
        }
        let (names, table) = parts::server_in_clients(clients);
        let mut page = vec![PagePart::Title(format!("What {names} costs in each client"))];
        page.push(PagePart::Table(table));
        page.push(PagePart::Table(tables::heaviest_given(self.main, room.rows / 2)));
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
        let (ledger, (cuts, offers)) = (self.main.ledger, &self.cuts);
        let is_for_an_author =
            self.is_about_a_server() || !parts::of_given_plugins(self.main).is_empty();
        if is_for_an_author || cuts.is_empty() && offers.is_empty() {
            let notes = advice::notes(&self.main.advice).into_iter().take(room.notes);
            let notes = notes.map(|note| clip(note, room.length)).collect();
            return vec![PagePart::Notes("What would save most (≤ is at most)", notes)];
        }
        if self.compares { Vec::new() } else { largest(self.report, ledger, &self.cuts, room) }
    }
}

/// The same cuts for a page that has room for all, unless it has a plan.
pub fn cuts_in_full(report: &Report, client: &ClientReport) -> Vec<PagePart> {
    let cuts = largest_cuts(client.ledger);
    if client.plan.is_some() || cuts.0.is_empty() && cuts.1.is_empty() {
        return Vec::new();
    }
    largest(report, client.ledger, &cuts, Room { rows: 0, notes: usize::MAX, length: usize::MAX })
}

/// The largest cuts, and the command that makes them.
fn largest(
    report: &Report,
    ledger: &Ledger,
    (cuts, offers): &(Vec<Cut>, Vec<Cut>),
    room: Room,
) -> Vec<PagePart> {
    let (heading, shown) = match Knowledge::of(ledger.account) {
        Knowledge::Enough(requests) if !cuts.is_empty() => {
            let size = saving(cuts, ledger);
            (format!("Unused{}, and safe to cut: {size}", period(&requests.history)), cuts.clone())
        }
        knowledge => {
            let why = match knowledge {
                Knowledge::TooLittle(_) => " (too few sessions yet to tell)",
                _ => "",
            };
            let mut all = [&cuts[..], offers].concat();
            all.sort_by_key(|cut| Reverse(cut.saves()));
            (format!("The largest cuts, if you do not need them{why}"), all)
        }
    };
    // A line on one more cut is no shorter than that cut.
    let most = if shown.len() - 1 <= room.notes { shown.len() } else { room.notes };
    let mut notes = Vec::from_iter(shown.iter().take(most).map(|it| cut_note(it, room)));
    if let Some(rest) = shown.get(most..).filter(|rest| !rest.is_empty()) {
        let size = grouped(rest.iter().map(Cut::saves).sum());
        let text = counted(rest.len() as u64, "smaller cut");
        notes.push(Note::new(size, Tone::Good, text));
    }
    notes.push(Note::new("Run", Tone::Strong, plan_command(report, ledger)));
    vec![PagePart::Text(Tone::Strong, heading), PagePart::Notes("", notes)]
}

/// The days that were read. "In 30 days" would pass for the last 30, so an earlier end is named.
fn period(history: &History) -> String {
    let today = jiff::Timestamp::now().strftime("%F").to_string();
    let last = history.last.as_ref().filter(|last| **last < today);
    let days = history.days.map(|days| format!(" in {}", counted(days, "day")));
    days.into_iter().chain(last.map(|day| format!(" up to {day}"))).collect()
}

/// The figure is a sum of items, which a plan then measures.
fn saving(cuts: &[Cut], ledger: &Ledger) -> String {
    let whole = ledger.total(ledger.headline()).value;
    let sum = cuts.iter().map(Cut::saves).sum::<u64>().min(whole);
    let near = if cuts.iter().any(|cut| cut.at_most) { "up to" } else { "about" };
    format!("{near} {} ({}%)", grouped(sum), sum * 100 / whole.max(1))
}

/// It has all of the cut's names or none, since a part would pass for the whole.
fn cut_note(cut: &Cut, room: Room) -> Note {
    let named = format!("{}: {}", cut.message, cut.names.join(", "));
    let is_named = matches!(&cut.names[..], [only] if cut.message.contains(only));
    let has_names =
        cut.topic.as_group().is_some() && !is_named && named.chars().count() <= room.length / 2;
    let text = if has_names { named } else { cut.message.clone() };
    Note::whole(grouped(cut.saves()), Tone::Good, text)
}

/// The command whose plan is for the set-up and the days that this screen is about.
fn plan_command(report: &Report, ledger: &Ledger) -> String {
    let account = ledger.account;
    let mut command = "context-tare".to_owned();
    command.extend(account.is_trusted.then_some(" --trust"));
    command.extend(overview::agent(ledger).map(|name| format!(" --agent {}", shell_word(name))));
    command.extend(report.measured_with.iter().map(|flag| format!(" {flag}")));
    match Knowledge::of(account) {
        Knowledge::Enough(requests) => {
            command += " --usage";
            command.extend(requests.history.days_asked.map(|days| format!(" --days {days}")));
        }
        Knowledge::Nothing if try_command(account).is_some() => command += " --usage",
        Knowledge::Nothing | Knowledge::TooLittle(_) => {}
    }
    command + " --plan plan.json"
}

/// What was not measured. Servers that lack the same thing share an entry, so that each is named
/// however many there are.
fn lower_bounds(client: &ClientReport, checks: &[Note], room: Room) -> Vec<Note> {
    let ledger = client.ledger;
    let mut missing = sections::unmeasured(client);
    missing.retain(|note| !checks.iter().any(|check| check.text.contains(&note.text)));
    let is_crowded = missing.len() > room.notes;
    let mut by_status = IndexMap::<String, Vec<(&Server, String)>>::new();
    for server in &ledger.account.servers {
        if let Some(gap) = ledger.gaps.iter().find(|it| it.server.as_ref() == Some(&server.name)) {
            by_status.entry(word(&server.status)).or_default().push((server, gap.why.clone()));
        }
    }
    let mut notes = Vec::new();
    for (status, all) in by_status.into_iter().filter(|(_, all)| all.len() > 1) {
        let settle = match all[0].0.status {
            Status::Unapproved => "give --trust",
            Status::AuthRequired => "sign in with --login NAME",
            _ if is_crowded => "--verbose says why",
            _ => continue,
        };
        missing.retain(|note| !all.iter().any(|(_, why)| note.text.starts_with(why)));
        let names = Vec::from_iter(all.iter().map(|(server, _)| &*server.name)).join(", ");
        let text = format!("{} servers were not measured ({status}): {names}; {settle}", all.len());
        notes.push(Note::new("?", Tone::Bad, text));
    }
    notes.extend(shortlist(missing.into_iter().map(|it| clip(it, room.length)).collect(), 8));
    notes
}

/// Takes the middle out of a long note, since its end says what to do.
fn clip(mut note: Note, length: usize) -> Note {
    let places = Vec::from_iter(note.text.char_indices().map(|(at, _)| at));
    if places.len() > length {
        let middle = places[length * 3 / 5]..places[places.len() - length * 2 / 5];
        note.text.replace_range(middle, " … ");
    }
    note
}
