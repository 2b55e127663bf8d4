//! The short tables of the first screen: a request's parts, and clients side by side.

use std::cmp::Reverse;

use indexmap::{IndexMap, IndexSet};
use tare_cli::wording::{counted, grouped, some_of, with_sign};
use tare_stream::amount::Amount;
use tare_stream::{Load, Scope};

use super::overview::client_name;
use super::page::{PagePart, Table, TableLine, Tone, clipped};
use crate::ledger::cost::Cost;
use crate::ledger::rows::Which;
use crate::ledger::units::noun;
use crate::report::ClientReport;

/// A tool of the client's gets a line of its own from this share of the request on.
const LARGE_TOOL_PERCENT: u64 = 15;

/// Something that a user can switch as a whole.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Part<'a> {
    LargeTool(&'a str),
    OwnTools,
    OwnText,
    Account,
    Plugin(&'a str),
    Server(&'a str),
    File(&'a str),
    /// All the user's things of one kind, by their noun.
    Kind(&'a str),
}

impl<'a> Part<'a> {
    fn of(cost: &'a Cost, whole: u64) -> Self {
        let is_large =
            cost.per_request.saturating_mul(100) >= whole.saturating_mul(LARGE_TOOL_PERCENT);
        match (&*cost.of, cost.part.as_deref(), &cost.plugin, &cost.server) {
            ("builtin", Some("tool"), ..) if is_large => Self::LargeTool(&cost.name),
            ("builtin", Some("tool"), ..) => Self::OwnTools,
            ("builtin", ..) => Self::OwnText,
            _ if cost.scope == Some(Scope::Account) => Self::Account,
            (_, _, Some(plugin), _) => Self::Plugin(plugin),
            (.., Some(server)) => Self::Server(server),
            ("memory", ..) if cost.load == Load::Excluded => Self::Kind("instruction file"),
            ("memory", ..) => Self::File(&cost.name),
            ("injected", Some("hook"), ..) => Self::Kind("hook"),
            (kind @ ("agent" | "skill" | "tool" | "allowance"), ..) => Self::Kind(kind),
            _ => Self::Kind("other text"),
        }
    }

    /// Its name, and whose it is.
    fn words(self, costs: &[&Cost]) -> (String, &'static str) {
        let servers = IndexSet::<_>::from_iter(costs.iter().filter_map(|it| it.server.as_ref()));
        let count = costs.len() as u64;
        match self {
            Self::LargeTool(name) => (format!("{name} tool"), "the client"),
            Self::OwnTools => (counted(count, "built-in tool"), "the client"),
            Self::OwnText => ("Prompt, skills, agents".to_owned(), "the client"),
            Self::Account if servers.is_empty() => (counted(count, "addition"), "your account"),
            Self::Account => (counted(servers.len() as u64, "connector"), "your account"),
            Self::Plugin(id) => (id.to_owned(), "plugin"),
            Self::Server(name) => (name.to_owned(), "server"),
            Self::File(name) => (name.to_owned(), "your file"),
            Self::Kind(noun) => (counted(count, noun), "yours"),
        }
    }
}

/// What an item adds once it is used: the rest of a deferred tool, or a body or a rule.
pub fn loads_later(cost: &Cost) -> u64 {
    cost.fully_loaded.saturating_sub(cost.per_request).saturating_add(cost.on_use)
}

/// The items of the plugins that are measured from a folder, as their author would.
pub fn of_given_plugins<'a>(client: &'a ClientReport) -> Vec<&'a Cost> {
    let is_given = |cost: &&Cost| cost.plugin.as_ref().is_some_and(|id| id.ends_with("@inline"));
    client.costs.iter().filter(is_given).collect()
}

/// What those plugins cost, and their heaviest parts.
pub fn given_plugins(costs: &[&Cost], most: usize) -> [PagePart; 2] {
    let ids = IndexSet::<_>::from_iter(costs.iter().flat_map(|cost| &cost.plugin));
    let names = Vec::from_iter(ids.iter().map(|id| id.trim_end_matches("@inline").to_owned()));
    let always: Amount = costs.iter().map(|cost| cost.get(Which::PerRequest)).sum();
    let later = grouped(costs.iter().copied().map(loads_later).sum());
    let text =
        format!("Of that, {always} is from {}, with {later} more if all is used.", some_of(&names));
    let by_part = |cost: &&Cost| Cost {
        plugin: cost.plugin.clone().filter(|_| ids.len() > 1),
        ..(*cost).clone()
    };
    let costs = Vec::from_iter(costs.iter().map(by_part));
    [PagePart::Text(Tone::Strong, text), PagePart::Table(heaviest(costs.iter(), 0, None, most))]
}

/// The heaviest parts of a request in `most` lines, which add up to it.
pub fn switchable(client: &ClientReport, most: usize) -> Table {
    let ledger = client.ledger;
    let whole = ledger.total(ledger.headline()).value;
    heaviest(client.builtin.iter().chain(&client.costs), whole, ledger.overhead, most)
}

fn heaviest<'a>(
    all: impl Iterator<Item = &'a Cost>,
    whole: u64,
    overhead: Option<Amount>,
    most: usize,
) -> Table {
    let mut parts: IndexMap<Part, Vec<&Cost>> = IndexMap::new();
    for cost in all.filter(|cost| cost.load != Load::Excluded || cost.on_use > 0) {
        parts.entry(Part::of(cost, whole)).or_default().push(cost);
    }
    let sized = |(part, costs): (Part, Vec<&Cost>)| {
        let always: Amount = costs.iter().map(|cost| cost.get(Which::PerRequest)).sum();
        (part.words(&costs), always, costs.into_iter().map(loads_later).sum::<u64>())
    };
    let mut all = Vec::from_iter(parts.into_iter().map(sized));
    all.extend(overhead.map(|size| (("Overhead".to_owned(), "the API"), size, 0)));
    all.retain(|(_, always, later)| always.high > 0 || *later > 0);
    all.sort_by_key(|(_, always, later)| Reverse((always.value, *later)));
    if all.len() > most {
        let rest = all.split_off(most - 1);
        let (always, later) = (rest.iter().map(|it| it.1).sum(), rest.iter().map(|it| it.2).sum());
        all.push(((counted(rest.len() as u64, "smaller part"), ""), always, later));
    }
    let line = |((name, whose), always, later): ((String, &str), Amount, u64)| {
        let later = if later == 0 { String::new() } else { grouped(later) };
        let cells = [clipped(name, 200), whose.to_owned(), always.to_string(), later];
        TableLine { cells, tone: Tone::Plain, bar: Some((always.value, always.value)) }
    };
    Table { heads: ["", "", "Always", "If used"], lines: all.into_iter().map(line).collect() }
}

fn total(client: &ClientReport, which: Which) -> String {
    match client.ledger.total(which) {
        _ if client.ledger.unusable.is_some() => "?".to_owned(),
        total if client.ledger.is_floor(which) => format!("≥{}", grouped(total.low)),
        total => total.to_string(),
    }
}

/// A line for each of the clients that the rest of the screen is not about.
pub fn other_clients<'a>(
    clients: impl Iterator<Item = &'a ClientReport<'a>>,
    most: usize,
) -> Table {
    let line = |client: &ClientReport| {
        let which = client.ledger.headline();
        let growth = client.comparison.as_ref().and_then(|since| since.growth(Which::PerRequest));
        let about = match growth {
            Some(growth) => with_sign(growth.value),
            None if client.ledger.is_whole() => "in all".to_owned(),
            None => "yours only".to_owned(),
        };
        let name = format!("--client {}", client.total.client);
        TableLine {
            cells: [name, about, total(client, which), String::new()],
            tone: Tone::Plain,
            bar: None,
        }
    };
    let mut lines = Vec::from_iter(clients.map(line));
    if lines.len() > most {
        let name = format!("{} more", lines.split_off(most - 1).len());
        let cells = [name, String::new(), String::new(), String::new()];
        lines.push(TableLine { cells, tone: Tone::Faint, bar: None });
    }
    Table { heads: ["Your other clients", "", "", ""], lines }
}

/// Each client's whole request, and the user's part of it.
pub fn clients(clients: &[ClientReport]) -> Table {
    let line = |client: &ClientReport| {
        let ledger = client.ledger;
        let whole = ledger.is_whole().then(|| total(client, Which::WholeRequest));
        let (whole, added) =
            (whole.unwrap_or("not known".to_owned()), total(client, Which::PerRequest));
        let size = ledger.total(ledger.headline()).value;
        let cells = [client_name(ledger), noun(ledger.unit).to_owned(), whole, added];
        TableLine { cells, tone: Tone::Plain, bar: Some((size, size)) }
    };
    Table {
        heads: ["Client", "", "Whole request", "You added"],
        lines: clients.iter().map(line).collect(),
    }
}

/// The names of the servers that the command line gives, and what they cost in each client.
pub fn server_in_clients(clients: &[ClientReport]) -> (String, Table) {
    let mut names = IndexSet::new();
    let mut lines = Vec::new();
    for client in clients {
        let (ledger, servers) = (client.ledger, &client.ledger.account.servers);
        let given = Vec::from_iter(servers.iter().filter(|it| it.scope == Some(Scope::Given)));
        names.extend(given.iter().map(|server| server.name.clone()));
        let is_given = |name: Option<&str>| given.iter().any(|server| name == Some(&server.name));
        let costs = ledger.costs(ledger.rows.iter().filter(|row| is_given(row.server())));
        let is_short = ledger.gaps.iter().any(|gap| is_given(gap.server.as_deref()));
        let [paid, loaded] = Which::BOTH.map(|which| match costs.get(which) {
            size if is_short || ledger.unusable.is_some() => format!("≥{}", grouped(size.low)),
            size => size.to_string(),
        });
        let cells = [client_name(ledger), noun(ledger.unit).to_owned(), paid, loaded];
        let bar = Some((costs.per_request.value, costs.fully_loaded.value));
        lines.push(TableLine { cells, tone: Tone::Plain, bar });
    }
    let heads = ["Client", "", "Per request", "Fully loaded"];
    (some_of(&Vec::from_iter(names)), Table { heads, lines })
}
