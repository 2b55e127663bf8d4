//! What the HTML page is given. It has names and counts, and an item's text only if that was kept.

use std::collections::HashMap;

use serde::Serialize;
use tare_stream::text::printable;
use tare_stream::{Item, Load, word};

use crate::gate::baseline::change::{Change, Way};
use crate::ledger::cost::{By, Cost};
use crate::ledger::rows::Which;
use crate::ledger::units::noun;
use crate::output::page::{Note, PagePart, Tone};
use crate::output::{changes, overview, sections, tables};
use crate::report::{ClientReport, Report};

#[derive(Serialize)]
pub struct ReportData {
    by: Option<By>,
    checks: Vec<Sentence>,
    clients: Vec<ClientData>,
}

#[derive(Serialize)]
struct ClientData {
    title: String,
    unit: &'static str,
    notes: Vec<Sentence>,
    has_uses: bool,
    has_baseline: bool,
    entries: Vec<Tile>,
}

#[derive(Serialize)]
struct Sentence {
    label: String,
    text: String,
    is_bad: bool,
}

/// An item, or anything else that has a size.
#[derive(Default, Serialize)]
struct Tile {
    name: String,
    /// The name of its group, for each way of grouping.
    groups: GroupNames,
    load: String,
    per_request: u64,
    fully_loaded: u64,
    is_exact: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    uses: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    change: Option<Difference>,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
}

#[derive(Default, Serialize)]
struct GroupNames {
    source: String,
    plugin: String,
    server: String,
    kind: String,
    scope: String,
}

#[derive(Serialize)]
struct Difference {
    way: Way,
    per_request: Option<i64>,
    fully_loaded: Option<i64>,
}

impl ReportData {
    pub fn of(report: &Report) -> Self {
        let checks = match sections::check_notes(report, |_| true) {
            PagePart::Notes(_, notes) => sentences(notes),
            _ => Vec::new(),
        };
        Self { by: report.by, checks, clients: report.clients.iter().map(ClientData::of).collect() }
    }
}

impl ClientData {
    fn of(client: &ClientReport) -> Self {
        let ledger = client.ledger;
        let mut notes = if ledger.is_whole() { overview::whole(client) } else { Vec::new() };
        notes.extend(client.comparison.iter().flat_map(|since| changes::notes(since, ledger)));
        notes.extend(overview::added(client));
        let unmeasured = sections::unmeasured(client).into_iter();
        notes.extend(unmeasured.map(|note| Note { label: "Not measured".to_owned(), ..note }));
        Self {
            title: plain(&overview::title(client)),
            unit: noun(ledger.unit),
            notes: sentences(notes),
            has_uses: ledger.account.requests().is_some(),
            has_baseline: client.comparison.is_some(),
            entries: entries(client),
        }
    }
}

fn entries(client: &ClientReport) -> Vec<Tile> {
    let ledger = client.ledger;
    let changes = || client.comparison.iter().flat_map(|since| &since.changes);
    let mut by_item: HashMap<_, &Change> =
        changes().map(|it| ((&*it.of, it.label()), it)).collect();
    let rows =
        ledger.rows.iter().zip(&client.costs).chain(ledger.builtin.iter().zip(&client.builtin));
    let mut entries = Vec::new();
    for (row, cost) in rows {
        entries.push(Tile {
            uses: row.item().and_then(|item| ledger.account.uses_of(item)),
            change: by_item.remove(&(&*cost.of, cost.label())).map(Difference::of),
            text: row.item().and_then(text_of),
            ..Tile::of(cost, tables::source_of(row).0)
        });
    }
    if let Some(overhead) = ledger.overhead.filter(|it| it.value > 0) {
        entries.push(Tile {
            load: word(&Load::Upfront),
            per_request: overhead.value,
            fully_loaded: overhead.value,
            is_exact: overhead.range().is_none(),
            ..Tile::alone("What the API adds", "(the API)")
        });
    }
    let gone = changes().filter(|it| matches!(it.change, Way::Removed | Way::Unmeasured));
    entries.extend(gone.filter(|it| by_item.contains_key(&(&*it.of, it.label()))).map(|change| {
        Tile { change: Some(Difference::of(change)), ..Tile::alone(&change.label(), "(gone)") }
    }));
    entries
}

impl Tile {
    fn of(cost: &Cost, source: &str) -> Self {
        let [plugin, server, kind, scope] =
            [By::Plugin, By::Server, By::Kind, By::Scope].map(|by| plain(&by.group_of(cost)));
        Self {
            name: plain(&cost.label()),
            groups: GroupNames { source: plain(source), plugin, server, kind, scope },
            load: word(&cost.load),
            per_request: cost.per_request,
            fully_loaded: cost.fully_loaded,
            is_exact: Which::BOTH.iter().all(|which| cost.get(*which).range().is_none()),
            ..Self::default()
        }
    }

    /// One of no size, which is in the same group however items are grouped.
    fn alone(name: &str, group: &str) -> Self {
        let [source, plugin, server, kind, scope] = [group; 5].map(str::to_owned);
        let groups = GroupNames { source, plugin, server, kind, scope };
        Self { name: plain(name), groups, is_exact: true, ..Self::default() }
    }
}

impl Difference {
    fn of(change: &Change) -> Self {
        let Change { change: way, per_request, fully_loaded, .. } = *change;
        Self { way, per_request, fully_loaded }
    }
}

fn text_of(item: &Item) -> Option<String> {
    let lines = item.text.get("upfront")?.lines().map(plain);
    Some(Vec::from_iter(lines).join("\n"))
}

fn sentences(notes: Vec<Note>) -> Vec<Sentence> {
    let sentence = |Note { label, tone, text }| Sentence {
        label: plain(&label),
        text: plain(&text),
        is_bad: tone == Tone::Bad,
    };
    notes.into_iter().map(sentence).collect()
}

/// A browser, too, obeys the characters that reorder text.
fn plain(text: &str) -> String {
    printable(text).into_owned()
}
