//! Takes from a ledger the figures that a limit is about.

use std::collections::HashMap;

use indexmap::IndexMap;
use tare_stream::amount::{Amount, difference};
use tare_stream::{ItemKind, Status};

use super::{Each, Limit, Measure};
use crate::gate::check::Summand;
use crate::ledger::allowance::Allowance;
use crate::ledger::book::Ledger;
use crate::ledger::gap::{Gap, how_to_allow};
use crate::ledger::rows::{Extent, Row, RowSource, StandsFor, Which};
use crate::ledger::units::{converted, counted_in};

/// One figure that has to stay within a ceiling.
pub struct Figure<'a> {
    /// The item or server, when the limit is on each.
    pub name: Option<String>,
    pub amount: Amount,
    /// The part of `amount` that is allowances for hooks.
    pub for_hooks: u64,
    pub parts: Vec<Summand>,
    pub rows: Vec<&'a Row<'a>>,
}

/// What a limit finds in one client.
pub struct Reading<'a> {
    pub figures: Vec<Figure<'a>>,
    /// Why there may be more than was found, and what would settle it.
    pub gaps: Vec<String>,
    /// Why nothing can be said at all.
    pub unusable: Option<String>,
    /// Whether the limit is about anything that this client has.
    pub matched: bool,
}

/// One item or server that goes into a figure, before any rounding.
struct Addend<'a> {
    server: Option<&'a str>,
    /// As `except` names it.
    name: String,
    amount: Amount,
    row: Option<&'a Row<'a>>,
}

impl Addend<'_> {
    /// An allowance is for a whole server or plugin, and says nothing of any one item.
    fn is_item(&self) -> bool {
        self.row.is_some_and(|row| row.item().is_some())
    }
}

impl Limit {
    /// `own_load` takes the place of the client's own load in the ledger.
    pub fn read<'a>(&self, ledger: &'a Ledger<'a>, own_load: Option<Amount>) -> Reading<'a> {
        let mut gaps = self.gaps(ledger);
        let entries = match self.measure {
            Measure::Served => self.served(ledger, &mut gaps),
            _ => self.sent(ledger, &mut gaps),
        };
        let is_unmeasured_server = |gap: &Gap| gap.server.is_some();
        // An allowance fits any item's name, a misspelt one too.
        let is_match = |entry: &Addend| entry.is_item() || self.item.is_none();
        let matched = self.is_on_a_total()
            || entries.iter().any(is_match)
            || gaps.iter().any(is_unmeasured_server);

        let mut groups: Vec<(Option<String>, Vec<Addend>)> = Vec::new();
        match self.each {
            None => groups.push((None, entries)),
            Some(Each::Item) => {
                let items = entries.into_iter().filter(|entry| entry.is_item());
                groups.extend(items.map(|entry| (Some(entry.name.clone()), vec![entry])));
            }
            Some(Each::Server) => {
                let mut servers: IndexMap<&str, Vec<Addend>> = IndexMap::new();
                for entry in entries {
                    if let Some(server) = entry.server {
                        servers.entry(server).or_default().push(entry);
                    }
                }
                groups.extend(servers.into_iter().map(|(name, all)| (Some(name.to_owned()), all)));
            }
        }
        let convert = |sum| match self.measure {
            Measure::Tools => sum,
            _ => converted(sum, ledger.unit),
        };
        let figure = |(name, entries): (Option<String>, Vec<Addend<'a>>)| {
            let amount = match (self.measure, own_load) {
                (Measure::WholeRequest, Some(own_load)) => ledger.whole_with(own_load),
                (Measure::WholeRequest, None) => ledger.total(Which::WholeRequest),
                _ => entries.iter().map(|entry| entry.amount).sum::<Amount>().map(convert),
            };
            let rows: Vec<&Row> = entries.iter().filter_map(|entry| entry.row).collect();
            let is_for_hook =
                |row: &&Row| matches!(row.source, RowSource::Allowance(_, StandsFor::Hook));
            let for_hooks =
                ledger.sum(rows.iter().copied().filter(is_for_hook), self.which()).value;
            let mut parts: IndexMap<&str, u64> = IndexMap::new();
            for entry in &entries {
                let by_server = entry.server.filter(|_| self.measure == Measure::Tools);
                *parts.entry(by_server.unwrap_or(&entry.name)).or_default() += entry.amount.value;
            }
            let part = |(name, sum): (&str, u64)| Summand {
                name: name.to_owned(),
                value: difference(convert(sum), 0),
            };
            Figure { name, amount, for_hooks, rows, parts: parts.into_iter().map(part).collect() }
        };
        Reading {
            figures: groups.into_iter().map(figure).collect(),
            gaps: gaps.into_iter().map(|gap| gap.sentence()).collect(),
            unusable: ledger.unusable.clone().filter(|_| self.measure != Measure::Served),
            matched,
        }
    }

    /// What is missing from the ledger, and could be something that the limit is about.
    fn gaps(&self, ledger: &Ledger) -> Vec<Gap> {
        if self.kind != Some(ItemKind::Builtin) {
            return ledger.gaps_in(self.which()).filter(|gap| self.reaches(gap)).cloned().collect();
        }
        let is_name_only = |row: &Row| row.extent == Extent::NameOnly && self.selects(row);
        let lacks = self.which() == Which::FullyLoaded && ledger.builtin.iter().any(is_name_only);
        let why = "the request has only the names of the client's deferred tools";
        let gap = lacks.then(|| Gap::new(why.to_owned(), "set `measure` to per_request"));
        ledger.builtin_gaps.iter().cloned().chain(gap).collect()
    }

    /// Whether what is missing could be something that the limit is about.
    fn reaches(&self, gap: &Gap) -> bool {
        gap.server.as_deref().is_none_or(|server| self.could_be_in(server))
    }

    fn could_be_in(&self, server: &str) -> bool {
        self.server.as_ref().is_none_or(|pattern| pattern.matches(server))
            && matches!(self.kind, None | Some(ItemKind::Tool | ItemKind::Instructions))
    }

    fn selects(&self, row: &Row) -> bool {
        let counts_tools = self.measure == Measure::Tools;
        match row.source {
            RowSource::Item(item) => self.names(item) && (!counts_tools || row.is_tool()),
            RowSource::Allowance(allowance, StandsFor::Server) => self.could_be_in(&allowance.name),
            RowSource::Allowance(_, StandsFor::Hook) => {
                matches!(self.kind, None | Some(ItemKind::Injected))
                    && !counts_tools
                    && self.server.is_none()
            }
            RowSource::Allowance(_, StandsFor::Anything) => self.server.is_none(),
        }
    }

    fn sent<'a>(&self, ledger: &'a Ledger, gaps: &mut Vec<Gap>) -> Vec<Addend<'a>> {
        let entry = |row: &'a Row| {
            let amount = match (self.measure, row.allowance()) {
                (Measure::Tools, None) => Amount::exact(1),
                (Measure::Tools, Some(allowance)) => unseen_tools(ledger, row, allowance, gaps),
                _ => row.costs.get(self.which()),
            };
            Addend { server: row.server(), name: row.label(), amount, row: Some(row) }
        };
        let rows: Vec<&Row> = match self.kind {
            Some(ItemKind::Builtin) => ledger.builtin.iter().collect(),
            _ => ledger.rows_in(self.which()).collect(),
        };
        rows.into_iter().filter(|row| self.selects(row)).map(entry).collect()
    }

    fn served<'a>(&self, ledger: &'a Ledger, gaps: &mut Vec<Gap>) -> Vec<Addend<'a>> {
        let unit = counted_in(ledger.unit);
        let mut unseen: HashMap<Option<&String>, u64> = HashMap::new();
        for tool in ledger.account.items.iter().filter(|it| it.kind == ItemKind::Tool) {
            let sum = unseen.entry(tool.server.as_ref()).or_default();
            *sum = sum.saturating_add(unit.most_in(tool.unseen_chars.unwrap_or(0)));
        }
        let mut entries = Vec::new();
        for server in &ledger.account.servers {
            if server.status == Status::Disabled || !self.could_be_in(&server.name) {
                continue;
            }
            let wire = server.tokens.get("wire").and_then(|units| units.get(unit.name()));
            if !server.status.is_known() {
                // An allowance is for what is sent, and a list as served may be far larger.
                gaps.push(Gap {
                    settle: Some("repair it, or give its saved list with --stand-in".to_owned()),
                    ..Gap::of_server(server)
                });
            } else if wire.is_none() {
                let why = format!("server {} has no {unit} count as served", server.name);
                let gap = Gap::new(why, "measure it with mcp-capture and tok-count");
                gaps.push(Gap { server: Some(server.name.clone()), ..gap });
            }
            let most = unseen.get(&Some(&server.name)).copied().unwrap_or(0);
            entries.push(Addend {
                server: Some(&server.name),
                name: server.name.clone(),
                amount: Amount::exact(wire.copied().unwrap_or(0))
                    + Amount { high: most, ..Amount::default() },
                row: None,
            });
        }
        entries
    }
}

/// How many tools an allowance stands in for, beyond those that were measured.
fn unseen_tools(ledger: &Ledger, row: &Row, allowance: &Allowance, gaps: &mut Vec<Gap>) -> Amount {
    if allowance.tools.is_none() && allowance.fingerprint.is_none() {
        let why = format!("the allowance for {} has no `tools`", allowance.name);
        let gap = Gap::new(
            why,
            format!("add that to it in the budget, or {}:TOOLS", how_to_allow(&allowance.name)),
        );
        gaps.push(Gap { server: row.server().map(str::to_owned), ..gap });
    }
    let seen = ledger.rows_for(allowance).filter(|row| row.is_tool()).count() as u64;
    Amount::exact(allowance.tools.map_or(0, |all| all.0.saturating_sub(seen)))
}
