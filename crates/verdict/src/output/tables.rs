//! The tables of what a client sends, each ranked by what is paid with every request.

use std::cmp::Reverse;

use indexmap::IndexMap;
use tare_cli::wording::counted;
use tare_stream::amount::Amount;
use tare_stream::{ItemKind, Load, Scope, word};

use super::page::{Table, TableLine, Tone, clipped};
use crate::ledger::allowance::is_unrun_hook;
use crate::ledger::cost::{self, By, Cost};
use crate::ledger::rows::{Extent, Row, Which};
use crate::ledger::units::noun;
use crate::report::ClientReport;

/// A row of the ledger, and its cost in the report's unit.
type Priced<'a> = (&'a Row<'a>, &'a Cost);

fn table(title: &'static str, lines: Vec<TableLine>) -> Table {
    Table { heads: [title, "", "Per request", "Fully loaded"], lines }
}

fn sums(entries: &[Priced]) -> [Amount; 2] {
    Which::BOTH.map(|which| entries.iter().map(|(_, cost)| cost.get(which)).sum())
}

fn rank(entries: &[Priced]) -> Reverse<[u64; 2]> {
    Reverse(sums(entries).map(|sum| sum.value))
}

/// A line for the sum of some entries.
fn line(name: String, about: String, entries: &[Priced]) -> TableLine {
    let [paid, loaded] = sums(entries);
    let lacks_some = entries.iter().any(|(row, _)| row.extent == Extent::NameOnly);
    let at_least = if lacks_some { "≥" } else { "" };
    TableLine {
        cells: [clipped(name, 200), about, paid.to_string(), format!("{at_least}{loaded}")],
        tone: Tone::Plain,
        bar: Some((paid.value, loaded.value)),
    }
}

/// A heading for some rows, and the noun by which they are counted.
type RowHeading<'a> = (&'a str, &'static str);

/// A line for each of the `most` heaviest groups, and one for the rest.
fn grouped(entries: &[Priced], most: usize) -> Vec<TableLine> {
    let mut groups: IndexMap<RowHeading, Vec<Priced>> = IndexMap::new();
    for entry in entries {
        groups.entry(source_of(entry.1)).or_default().push(*entry);
    }
    groups.sort_by_cached_key(|_, entries| rank(entries));
    let group_line = |(&(name, noun), entries): (&RowHeading, &Vec<Priced>)| {
        let members = entries.iter().filter(|(row, _)| row.server().is_none() || row.is_tool());
        let about = match entries.iter().any(|(row, _)| row.item().is_none()) {
            true => "allowance".to_owned(),
            false => counted(members.count() as u64, noun),
        };
        line(name.to_owned(), about, entries)
    };
    let mut lines: Vec<TableLine> = groups.iter().take(most).map(group_line).collect();
    if groups.len() > most {
        let rest: Vec<Priced> = groups.values().skip(most).flatten().copied().collect();
        let name = format!("{} more", groups.len() - most);
        lines.push(TableLine { bar: None, ..line(name, String::new(), &rest) });
    }
    lines
}

fn with_total(mut lines: Vec<TableLine>, entries: &[Priced], is_floor: bool) -> Vec<TableLine> {
    if lines.len() > 1 {
        let about = if is_floor { "at least" } else { "" };
        let total = line("Total".to_owned(), about.to_owned(), entries);
        lines.push(TableLine { tone: Tone::Strong, bar: None, ..total });
    }
    lines
}

/// The server that something comes from, or else its kind in ordinary words.
pub fn source_of(cost: &Cost) -> RowHeading<'_> {
    match (cost.server.as_deref(), &*cost.of, cost.part.as_deref()) {
        (_, "builtin", Some("tool")) => ("Built-in tools", "tool"),
        (_, "builtin", Some("prompt")) => ("System prompt", "section"),
        (_, "builtin", Some("skill")) => ("Built-in skills", "skill"),
        (_, "builtin", Some("agent")) => ("Built-in agents", "agent"),
        (_, "builtin", Some("frame")) => ("Headings around lists", "heading"),
        (_, "builtin", _) => ("Other text of the client", "item"),
        (Some(server), ..) => (server, "tool"),
        (_, "allowance", _) => (&cost.name, "item"),
        (_, "agent", _) => ("Agents", "agent"),
        (_, "skill", _) => ("Skills", "skill"),
        (_, "memory", _) => ("Instruction files", "file"),
        (_, "tool", _) => ("Tools of no server", "tool"),
        (_, "injected", Some("hook")) => ("Hooks", "hook"),
        _ => ("Other text", "item"),
    }
}

/// What `--by` asks for, in place of [`sources`].
pub fn groups(client: &ClientReport, by: By, groups: &[cost::Group], most: usize) -> Table {
    let line = |name: &str, groups: &[cost::Group], is_floor: bool| {
        let [paid, loaded] =
            [0, 1].map(|at| groups.iter().map(|it| it.amounts()[at]).sum::<Amount>());
        let items = counted(groups.iter().map(|group| group.items).sum(), "item");
        let is_floor = is_floor || groups.iter().any(|group| group.floor);
        let about = if is_floor { "at least".to_owned() } else { items };
        let cells = [clipped(name.to_owned(), 200), about, paid.to_string(), loaded.to_string()];
        TableLine { cells, tone: Tone::Plain, bar: Some((paid.value, loaded.value)) }
    };
    let (shown, rest) = groups.split_at(most.min(groups.len()));
    let mut lines: Vec<TableLine> =
        shown.chunks(1).map(|one| line(&one[0].name, one, false)).collect();
    if !rest.is_empty() {
        lines.push(TableLine { bar: None, ..line(&format!("{} more", rest.len()), rest, false) });
    }
    let total = line("Total", groups, client.ledger.is_floor(Which::FullyLoaded));
    lines.push(TableLine { tone: Tone::Strong, bar: None, ..total });
    let title = match by {
        By::Plugin => "Plugin",
        By::Server => "Server",
        By::Kind => "Kind",
        By::Scope => "Scope",
    };
    table(title, lines)
}

/// What the user added: a line for each server, and one for each other kind of item.
pub fn sources(client: &ClientReport, most: usize) -> Table {
    let ledger = client.ledger;
    let entries: Vec<Priced> = ledger.rows.iter().zip(&client.costs).collect();
    let mut lines = grouped(&entries, most);
    for name in ledger.gaps.iter().filter_map(|gap| gap.server.clone()).take(most) {
        let cells = [clipped(name, 200), "unmeasured".to_owned(), "?".to_owned(), "?".to_owned()];
        lines.push(TableLine { cells, tone: Tone::Bad, bar: None });
    }
    table("Source", with_total(lines, &entries, !ledger.gaps.is_empty()))
}

/// What the client adds: a line for each kind of part.
pub fn own_parts(client: &ClientReport) -> Table {
    let entries: Vec<Priced> = client.ledger.builtin.iter().zip(&client.builtin).collect();
    let lines = grouped(&entries, usize::MAX);
    let is_floor = !client.ledger.builtin_gaps.is_empty();
    table("What the client adds", with_total(lines, &entries, is_floor))
}

pub fn heaviest_added(client: &ClientReport, most: usize) -> Table {
    table("Your heaviest", heaviest(&client.ledger.rows, &client.costs, most))
}

/// The heaviest tools of the servers that the command line names.
pub fn heaviest_given(client: &ClientReport, most: usize) -> Table {
    let all = client.ledger.rows.iter().zip(&client.costs);
    let mut entries =
        Vec::from_iter(all.filter(|(row, cost)| row.is_tool() && cost.scope == Some(Scope::Given)));
    entries.sort_by_key(|(_, cost)| Reverse(cost.fully_loaded));
    let line = |(_, cost): Priced| {
        let [name, about] = [clipped(cost.name.clone(), 200), noun(cost.unit).to_owned()];
        let cells = [name, about, String::new(), cost.get(Which::FullyLoaded).to_string()];
        TableLine { cells, tone: Tone::Plain, bar: None }
    };
    Table {
        heads: ["Its heaviest tools", "", "", ""],
        lines: entries.into_iter().take(most).map(line).collect(),
    }
}

/// What loads later: bodies, prompts, rules with paths and the files of subfolders.
pub fn on_use(client: &ClientReport, most: usize) -> Table {
    let mut all = Vec::from_iter(client.costs.iter().filter(|cost| cost.on_use > 0));
    all.sort_by_key(|cost| Reverse(cost.on_use));
    let line = |cost: &Cost| {
        let about = if cost.of == "memory" { "file" } else { &cost.of }.to_owned();
        let [paid, later] = [cost.get(Which::PerRequest), Amount::exact(cost.on_use)];
        let cells = [clipped(cost.label(), 200), about, paid.to_string(), later.to_string()];
        TableLine { cells, tone: Tone::Plain, bar: Some((paid.value, paid.value + later.value)) }
    };
    let lines = all.into_iter().take(most).map(line).collect();
    Table { heads: ["Loaded on use", "", "Per request", "On use"], lines }
}

pub fn heaviest_own(client: &ClientReport, most: usize) -> Table {
    table("The client's heaviest", heaviest(&client.ledger.builtin, &client.builtin, most))
}

fn heaviest(rows: &[Row], costs: &[Cost], most: usize) -> Vec<TableLine> {
    let mut entries: Vec<Priced> = rows.iter().zip(costs).collect();
    entries
        .retain(|entry| entry.0.item().is_some() && sums(&[*entry]).iter().any(|it| it.high > 0));
    entries.sort_by_key(|entry| rank(&[*entry]));
    let entry_line = |&(row, cost): &Priced| {
        let own_part = cost.part.as_deref().filter(|_| row.is(ItemKind::Builtin));
        let name = match (&cost.part, &cost.server) {
            _ if own_part.is_some() => cost.name.clone(),
            (None, None) if !row.is(ItemKind::Memory) => format!("{} ({})", cost.name, cost.of),
            _ => row.label(),
        };
        let about = match cost.load {
            _ if row.item().is_some_and(is_unrun_hook) => "not run".to_owned(),
            Load::Upfront if own_part == Some("frame") => "heading".to_owned(),
            Load::Upfront => own_part.unwrap_or_default().to_owned(),
            Load::Unknown => "undecided".to_owned(),
            load => word(&load),
        };
        line(name, about, &[(row, cost)])
    };
    entries.iter().take(most).map(entry_line).collect()
}
