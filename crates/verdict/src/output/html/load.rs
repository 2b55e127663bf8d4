//! The sheets of the report on what is sent: one for each client.

use std::collections::HashMap;

use tare_ledger::{By, Cost, Which};
use tare_plan::uses::unused;
use tare_stream::{Item, Load, Scope, word};

use super::data::{Column, Entry, Form, Map, Sheet, Whose};
use crate::gate::{Change, Way};
use crate::output::page::{PagePart, Tone, without_empty};
use crate::output::{overview, sections, tables};
use crate::report::{ClientReport, Report};

const BY: [(&str, By); 4] =
    [("plugin", By::Plugin), ("server", By::Server), ("kind", By::Kind), ("scope", By::Scope)];

pub fn text(report: &Report) -> String {
    let mut sheets = Vec::from_iter(report.clients.iter().map(|client| sheet(report, client)));
    if sheets.is_empty() {
        let lead = sections::full(report, usize::MAX);
        sheets.push(Sheet { title: "context-tare".to_owned(), lead, ..blank(report) });
    }
    super::page(&sheets)
}

fn blank(report: &Report) -> Sheet {
    let mut groupings = ["source", "owner"].map(str::to_owned).to_vec();
    groupings.extend(BY.map(|(name, _)| name.to_owned()));
    groupings.sort_by_key(|name| report.by.is_none_or(|by| *name != word(&by)));
    Sheet { groupings, ..Sheet::default() }
}

fn sheet(report: &Report, client: &ClientReport) -> Sheet {
    let mut lead = overview::lead(client);
    if !report.checks.is_empty() {
        let tone = if report.exit() == tare_cli::Exit::Fine { Tone::Good } else { Tone::Bad };
        lead.push(PagePart::Text(tone, sections::tally(report)));
    }
    let mut rest = vec![PagePart::Notes("Checks", sections::check_list(report, |_| true))];
    rest.extend(sections::other_changes(report, 100));
    rest.extend(sections::client(report, client, sections::Extent::BesideAMap));

    let maps = ["Sent with every request", "Loaded if used"];
    let size = |head| Column { head, form: Form::Count, is_size: true };
    let change = |head| Column { head, form: Form::Change, is_size: false };
    let mut columns = Vec::from(["Per request", "Fully loaded", "On use"].map(size));
    columns.push(Column { is_size: false, ..size("Uses") });
    columns.extend(["Change per request", "Change fully loaded", "Change on use"].map(change));
    Sheet {
        title: overview::title(client),
        lead,
        rest: without_empty(rest),
        maps: maps.map(|title| Map { title, form: Form::Count }).into(),
        columns,
        entries: entries(client),
        ..blank(report)
    }
}

fn changes<'a>(client: &'a ClientReport) -> impl Iterator<Item = &'a Change> {
    client.comparison.iter().flat_map(|since| &since.changes)
}

fn entries(client: &ClientReport) -> Vec<Entry> {
    let (ledger, is_unused) = (client.ledger, unused(client.ledger.account));
    let mut by_item: HashMap<_, &Change> =
        changes(client).map(|it| ((it.of.to_string(), it.label()), it)).collect();
    let mut entries = Vec::new();
    for (item, cost) in client.all_costs() {
        if cost.load == Load::Excluded && cost.on_use == 0 {
            continue;
        }
        let change = by_item.remove(&(cost.of.clone(), cost.label()));
        let uses = item.and_then(|item| ledger.account.uses_of(item));
        let on_use = Some(cost.on_use).filter(|size| *size > 0);
        let sizes = [Some(cost.per_request), Some(cost.fully_loaded), on_use, uses];
        let figures = sizes.into_iter().map(|it| it.map(|it| it as f64));
        entries.push(Entry {
            figures: figures.chain(differences(change)).collect(),
            is_unused: item.is_some_and(&is_unused),
            change: change.map(|it| word(&it.change)),
            text: item.and_then(text_of),
            ..entry_of(cost)
        });
    }
    if let Some(overhead) = ledger.overhead.filter(|it| it.value > 0) {
        let size = overhead.value as f64;
        let change = changes(client).find(|it| it.of == "overhead");
        by_item.retain(|(of, _), _| of != "overhead");
        entries.push(Entry {
            sizes: vec![size, 0.0],
            figures: [&[Some(size), Some(size), None, None][..], &differences(change)].concat(),
            is_exact: overhead.range().is_none(),
            ..alone("What the API adds", "The API's")
        });
    }
    let gone = changes(client).filter(|it| matches!(it.change, Way::Removed | Way::Unmeasured));
    for change in gone.filter(|it| by_item.contains_key(&(it.of.to_string(), it.label()))) {
        let mut entry = alone(&change.label(), "Gone");
        // So that its server's change includes it.
        for key in ["source", "server"] {
            entry.groups.extend(change.server.clone().map(|server| (key, server)));
        }
        let figures = [&[None; 4][..], &differences(Some(change))].concat();
        entries.push(Entry { figures, change: Some(word(&change.change)), ..entry });
    }
    entries
}

fn differences(change: Option<&Change>) -> [Option<f64>; 3] {
    let get = |which| Some(change?.get(which)? as f64);
    [get(Which::PerRequest), get(Which::FullyLoaded), get(Which::OnUse).filter(|it| *it != 0.0)]
}

fn entry_of(cost: &Cost) -> Entry {
    let (whose, owner) = match cost.scope {
        _ if cost.of == "builtin" => (Whose::Client, "The client's"),
        Some(Scope::Account) => (Whose::Account, "Your account's"),
        _ => (Whose::Yours, "Yours"),
    };
    let groups = [("source", tables::source_of(cost).0.to_owned()), ("owner", owner.to_owned())];
    Entry {
        name: cost.label(),
        whose,
        groups: groups.into_iter().chain(BY.map(|(key, by)| (key, by.group_of(cost)))).collect(),
        sizes: vec![cost.per_request as f64, tables::loads_later(cost) as f64],
        is_exact: Which::BOTH.iter().all(|which| cost.get(*which).range().is_none()),
        about: (cost.load == Load::Deferred).then(|| "only its name is sent at first".to_owned()),
        ..Entry::default()
    }
}

/// An entry of no size, which is in the same group however items are grouped.
fn alone(name: &str, group: &str) -> Entry {
    let keys = ["source", "owner"].into_iter().chain(BY.map(|(key, _)| key));
    let groups = keys.map(|key| (key, group.to_owned())).collect();
    Entry { name: name.to_owned(), groups, sizes: vec![0.0; 2], is_exact: true, ..Entry::default() }
}

fn text_of(item: &Item) -> Option<String> {
    let texts = ["upfront", "on_use"].into_iter().filter_map(|key| item.text.get(key));
    Some(Vec::from_iter(texts.map(String::as_str)).join("\n\n")).filter(|text| !text.is_empty())
}
