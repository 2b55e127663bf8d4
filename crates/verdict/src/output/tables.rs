//! The tables of what a client sends, each ranked by what is paid with every request.

use std::cmp::Reverse;
use std::hash::Hash;

use indexmap::{IndexMap, IndexSet};
use tare_cli::wording::{counted, grouped};
use tare_ledger::{By, Cost, Extent, Gap, Group, Row, Which, is_unrun_hook};
use tare_stream::amount::Amount;
use tare_stream::{ItemKind, Load, Scope, word};

use super::page::{Table, TableLine, Tone};
use crate::report::ClientReport;

/// A tool of the client's gets a line of its own from this share of the request on.
const LARGE_TOOL_PERCENT: u64 = 15;

/// A line of a table, before it is written.
#[derive(Clone)]
struct Sum {
    name: String,
    about: String,
    sizes: [Amount; 2],
    /// Whether the second size lacks a tool of which a real request shows only the name.
    lacks_some: bool,
}

impl Sum {
    fn new(name: impl Into<String>, about: impl Into<String>, sizes: [Amount; 2]) -> Self {
        Self { name: name.into(), about: about.into(), sizes, lacks_some: false }
    }

    fn of_row((row, cost): (&Row, &Cost)) -> Self {
        let sum = Self::new(row.label(), "", Which::BOTH.map(|which| cost.get(which)));
        Self { lacks_some: row.extent == Extent::NameOnly, ..sum }
    }

    fn of(name: impl Into<String>, about: impl Into<String>, all: &[Self]) -> Self {
        let sizes = [0, 1].map(|at| all.iter().map(|it| it.sizes[at]).sum());
        Self { lacks_some: all.iter().any(|it| it.lacks_some), ..Self::new(name, about, sizes) }
    }

    fn line(&self) -> TableLine {
        let ([paid, loaded], at_least) = (self.sizes, if self.lacks_some { "≥" } else { "" });
        let figures = [paid.to_string(), format!("{at_least}{loaded}")];
        TableLine {
            bar: Some((paid.value, loaded.value)),
            ..TableLine::new(&self.name, &self.about, figures)
        }
    }
}

fn ranked(all: impl Iterator<Item = Sum>) -> Vec<Sum> {
    let mut all = Vec::from_iter(all);
    all.sort_by_key(|sum| Reverse(sum.sizes.map(|size| size.value)));
    all
}

pub fn by_key<K: Hash + Eq, T>(
    all: impl Iterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> IndexMap<K, Vec<T>> {
    let mut groups: IndexMap<K, Vec<T>> = IndexMap::new();
    all.for_each(|it| groups.entry(key(&it)).or_default().push(it));
    groups
}

fn table(title: &'static str, lines: Vec<TableLine>) -> Table {
    Table { heads: [title, "", "Per request", "Fully loaded"], lines }
}

/// A line for each of the first `most`, and one for the rest.
fn folded(all: &[Sum], most: usize, about_rest: impl Fn(usize) -> String) -> Vec<TableLine> {
    let mut lines = Vec::from_iter(all.iter().take(most).map(Sum::line));
    if let Some(rest) = all.get(most..).filter(|rest| !rest.is_empty()) {
        let rest = Sum::of(format!("{} more", rest.len()), about_rest(most), rest);
        lines.push(TableLine { bar: None, ..rest.line() });
    }
    lines
}

fn total(all: &[Sum], about: &str) -> TableLine {
    TableLine { tone: Tone::Strong, bar: None, ..Sum::of("Total", about, all).line() }
}

/// The server that something comes from, or else its kind in ordinary words; and the noun by which
/// such things are counted.
pub fn source_of(cost: &Cost) -> (&str, &'static str) {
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

/// A line for each server, and one for each other kind of item; then the servers that were not
/// measured, and the total.
pub fn sources(
    title: &'static str,
    rows: &[Row],
    costs: &[Cost],
    gaps: &[Gap],
    most: usize,
) -> Table {
    let groups = by_key(rows.iter().zip(costs), |(_, cost)| source_of(cost));
    let all = ranked(groups.into_iter().map(|((name, noun), members)| {
        let counts = members.iter().filter(|(row, _)| row.server().is_none() || row.is_tool());
        let about = match members.iter().any(|(row, _)| row.item().is_none()) {
            true => "allowance".to_owned(),
            false => counted(counts.count() as u64, noun),
        };
        Sum::of(name, about, &Vec::from_iter(members.into_iter().map(Sum::of_row)))
    }));
    let mut lines = folded(&all, most, |_| String::new());
    for name in gaps.iter().filter_map(|gap| gap.server.as_ref()).take(most) {
        let line = TableLine::new(name, "unmeasured", ["?".into(), "?".into()]);
        lines.push(TableLine { tone: Tone::Bad, ..line });
    }
    lines.extend(
        (lines.len() > 1).then(|| total(&all, if gaps.is_empty() { "" } else { "at least" })),
    );
    table(title, lines)
}

/// What `--by` asks for, in place of [`sources`].
pub fn groups(client: &ClientReport, by: By, groups: &[Group], most: usize) -> Table {
    let about = |groups: &[Group]| match groups.iter().any(|group| group.floor) {
        true => "at least".to_owned(),
        false => counted(groups.iter().map(|group| group.items).sum(), "item"),
    };
    let all = Vec::from_iter(
        groups.chunks(1).map(|it| Sum::new(&it[0].name, about(it), it[0].amounts())),
    );
    let mut lines = folded(&all, most, |from| about(&groups[from..]));
    let is_floor = client.ledger.is_floor(Which::FullyLoaded);
    lines.push(total(&all, &if is_floor { "at least".to_owned() } else { about(groups) }));
    let title = match by {
        By::Plugin => "Plugin",
        By::Server => "Server",
        By::Kind => "Kind",
        By::Scope => "Scope",
    };
    table(title, lines)
}

/// A line for each of the `most` heaviest items.
pub fn heaviest(title: &'static str, rows: &[Row], costs: &[Cost], most: usize) -> Table {
    let named = |(row, cost): (&Row, &Cost)| {
        let (item, sum) = (row.item()?, Sum::of_row((row, cost)));
        let own_part = cost.part.as_deref().filter(|_| item.kind == ItemKind::Builtin);
        let name = match (&cost.part, &cost.server) {
            _ if own_part.is_some() => cost.name.clone(),
            (None, None) if item.kind != ItemKind::Memory => format!("{} ({})", cost.name, cost.of),
            _ => sum.name,
        };
        let about = match cost.load {
            _ if is_unrun_hook(item) => "not run".to_owned(),
            Load::Upfront => own_part.unwrap_or_default().replace("frame", "heading"),
            Load::Unknown => "undecided".to_owned(),
            load => word(&load),
        };
        sum.sizes.iter().any(|size| size.high > 0).then_some(Sum { name, about, ..sum })
    };
    let all = ranked(rows.iter().zip(costs).filter_map(named));
    table(title, all.iter().take(most).map(Sum::line).collect())
}

/// What loads later: bodies, prompts, rules with paths and the files of subfolders.
pub fn on_use(client: &ClientReport, most: usize) -> Table {
    let mut all = Vec::from_iter(client.costs.iter().filter(|cost| cost.on_use > 0));
    all.sort_by_key(|cost| Reverse(cost.on_use));
    let line = |cost: &Cost| {
        let sizes = [cost.get(Which::PerRequest), Amount::exact(cost.on_use)];
        let line = Sum::new(cost.label(), cost.of.replace("memory", "file"), sizes).line();
        TableLine { bar: Some((cost.per_request, cost.per_request + cost.on_use)), ..line }
    };
    let lines = all.into_iter().take(most).map(line).collect();
    Table { heads: ["Loaded on use", "", "Per request", "On use"], lines }
}

/// What an item adds once it is used: the rest of a deferred tool, or a body or a rule.
pub fn loads_later(cost: &Cost) -> u64 {
    cost.fully_loaded.saturating_sub(cost.per_request).saturating_add(cost.on_use)
}

/// What some items add to every request, and once they are used.
pub fn always_and_later(costs: &[&Cost]) -> [Amount; 2] {
    let later = costs.iter().copied().map(loads_later).map(Amount::exact);
    [costs.iter().map(|cost| cost.get(Which::PerRequest)).sum(), later.sum()]
}

/// Something that a user can switch as a whole.
#[derive(PartialEq, Eq, Hash)]
enum Part<'a> {
    /// One thing, by its name, and what or whose it is.
    One(String, &'static str),
    /// All things of one kind, by their noun, and whose they are.
    All(&'a str, &'static str),
    Account,
}

impl<'a> Part<'a> {
    fn of(cost: &'a Cost, whole: u64, by_plugin: bool) -> Self {
        let is_large =
            cost.per_request.saturating_mul(100) >= whole.saturating_mul(LARGE_TOOL_PERCENT);
        match (&*cost.of, cost.part.as_deref(), &cost.plugin, &cost.server) {
            ("builtin", Some("tool"), ..) if is_large => {
                Self::One(format!("{} tool", cost.name), "the client")
            }
            ("builtin", Some("tool"), ..) => Self::All("built-in tool", "the client"),
            ("builtin", ..) => Self::One("Prompt, skills, agents".to_owned(), "the client"),
            _ if cost.scope == Some(Scope::Account) => Self::Account,
            (_, _, Some(plugin), _) if by_plugin => Self::One(plugin.clone(), "plugin"),
            (.., Some(server)) => Self::One(server.clone(), "server"),
            ("memory", ..) if cost.load == Load::Excluded => Self::All("instruction file", "yours"),
            ("memory", ..) => Self::One(cost.name.clone(), "your file"),
            ("injected", Some("hook"), ..) => Self::All("hook", "yours"),
            (kind @ ("agent" | "skill" | "tool" | "allowance"), ..) => Self::All(kind, "yours"),
            _ => Self::All("other text", "yours"),
        }
    }

    fn sum((part, costs): (Self, Vec<&Cost>)) -> Sum {
        let servers = IndexSet::<_>::from_iter(costs.iter().filter_map(|it| it.server.as_ref()));
        let (name, whose) = match part {
            Self::One(name, whose) => (name, whose),
            Self::All(noun, whose) => (counted(costs.len() as u64, noun), whose),
            _ if servers.is_empty() => (counted(costs.len() as u64, "addition"), "your account"),
            Self::Account => (counted(servers.len() as u64, "connector"), "your account"),
        };
        Sum::new(name, whose, always_and_later(&costs))
    }
}

/// The first screen's table: these items and the API's `overhead` in `most` lines, which add up
/// to them. Unless `by_plugin`, a plugin's items are told apart as the user's own are.
pub fn parts(costs: &[&Cost], overhead: Option<Amount>, by_plugin: bool, most: usize) -> Table {
    let whole = (always_and_later(costs)[0] + overhead.unwrap_or_default()).value;
    let costs = costs.iter().copied().filter(|cost| cost.load != Load::Excluded || cost.on_use > 0);
    let parts = by_key(costs, |cost| Part::of(cost, whole, by_plugin)).into_iter().map(Part::sum);
    let overhead = overhead.map(|size| Sum::new("Overhead", "the API", [size, Amount::default()]));
    let mut all = ranked(parts.chain(overhead).filter(|it| it.sizes.iter().any(|it| it.high > 0)));
    if all.len() > most {
        let rest = all.split_off(most - 1);
        all.push(Sum::of(counted(rest.len() as u64, "smaller part"), "", &rest));
    }
    let line = |Sum { name, about, sizes: [always, later], .. }| {
        let later = if later.value == 0 { String::new() } else { grouped(later.value) };
        let bar = Some((always.value, always.value));
        TableLine { bar, ..TableLine::new(name, about, [always.to_string(), later]) }
    };
    Table { heads: ["", "", "Always", "If used"], lines: all.into_iter().map(line).collect() }
}
