//! The tables that have a line for each client.

use std::cmp::Reverse;

use indexmap::IndexSet;
use tare_cli::wording::{grouped, some_of, with_sign};
use tare_ledger::{Ledger, Which, noun};
use tare_stream::Scope;

use super::overview::{client_name, figure};
use super::page::{PagePart, Table, TableLine, Tone};
use crate::report::ClientReport;

/// A line for each of the clients that the rest of the screen is not about.
pub fn others<'a>(clients: impl Iterator<Item = &'a ClientReport<'a>>, most: usize) -> Table {
    let line = |ClientReport { ledger, comparison, .. }: &ClientReport| {
        let about = match comparison.as_ref().and_then(|since| since.growth(Which::PerRequest)) {
            Some(growth) if growth.value == 0 => "no change".to_owned(),
            Some(growth) => with_sign(growth.value),
            None if ledger.is_whole() => "in all".to_owned(),
            None => "yours only".to_owned(),
        };
        let figures = [figure(ledger, ledger.headline()), String::new()];
        TableLine::new(format!("--client {}", ledger.account.id), about, figures)
    };
    let mut lines = Vec::from_iter(clients.map(line));
    if lines.len() > most {
        let name = format!("{} more: --client all", lines.split_off(most - 1).len());
        lines.push(TableLine { tone: Tone::Faint, ..TableLine::new(name, "", Default::default()) });
    }
    Table { heads: ["Your other clients", "", "", ""], lines }
}

fn line(ledger: &Ledger, figures: [String; 2], bar: (u64, u64)) -> TableLine {
    TableLine { bar: Some(bar), ..TableLine::new(client_name(ledger), noun(ledger.unit), figures) }
}

/// Each client's whole request, and the user's part of it.
pub fn side_by_side(clients: &[ClientReport]) -> Vec<PagePart> {
    let lines = clients.iter().map(|ClientReport { ledger, .. }| {
        let whole = if ledger.is_whole() {
            figure(ledger, Which::WholeRequest)
        } else {
            "not known".into()
        };
        let size = ledger.total(ledger.headline()).value;
        line(ledger, [whole, figure(ledger, Which::PerRequest)], (size, size))
    });
    let table =
        Table { heads: ["Client", "", "Whole request", "You added"], lines: lines.collect() };
    vec![
        PagePart::Title("What each client sends with every request".into()),
        PagePart::Table(table),
    ]
}

/// What the servers that the command line names cost in each client, and their `most` heaviest
/// tools in the `main` one.
pub fn of_given_servers(
    clients: &[ClientReport],
    main: &ClientReport,
    most: usize,
) -> Vec<PagePart> {
    let servers = clients.iter().flat_map(|client| &client.ledger.account.servers);
    let given = servers.filter(|server| server.scope == Some(Scope::Given));
    let names = Vec::from_iter(IndexSet::<_>::from_iter(given.map(|server| server.name.clone())));
    let is_given = |server: Option<&str>| names.iter().any(|name| server == Some(name));
    let lines = clients.iter().map(|ClientReport { ledger, .. }| {
        let costs = ledger.costs(ledger.rows.iter().filter(|row| is_given(row.server())));
        let is_short = ledger.gaps.iter().any(|gap| is_given(gap.server.as_deref()));
        let figures = Which::BOTH.map(|which| match costs.get(which) {
            size if is_short || ledger.unusable.is_some() => format!("≥{}", grouped(size.low)),
            size => size.to_string(),
        });
        line(ledger, figures, (costs.per_request.value, costs.fully_loaded.value))
    });
    let heads = ["Client", "", "Per request", "Fully loaded"];

    let tools = main.costs.iter().take(main.ledger.rows.len());
    let mut tools =
        Vec::from_iter(tools.filter(|it| it.of == "tool" && it.scope == Some(Scope::Given)));
    tools.sort_by_key(|cost| Reverse(cost.fully_loaded));
    let tools = tools.into_iter().take(most).map(|cost| {
        let figures = [String::new(), cost.get(Which::FullyLoaded).to_string()];
        TableLine::new(&cost.name, noun(cost.unit), figures)
    });
    vec![
        PagePart::Title(format!("What {} costs in each client", some_of(&names))),
        PagePart::Table(Table { heads, lines: lines.collect() }),
        PagePart::Table(Table {
            heads: ["Its heaviest tools", "", "", ""],
            lines: tools.collect(),
        }),
    ]
}
