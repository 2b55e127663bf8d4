//! Takes from a ledger the figures that a limit is about.

use std::collections::HashMap;

use indexmap::IndexMap;
use tare_ledger::{
    Allowance, Extent, Gap, Ledger, Row, RowSource, StandsFor, Which, converted, counted_in,
    how_to_allow,
};
use tare_stream::amount::Amount;
use tare_stream::{ItemKind, Status};

use crate::gate::{Each, Limit, Measure, Summand};

/// One figure that has to stay within a ceiling.
pub struct Figure<'a> {
    /// The item or server, when the limit is on each.
    pub name: Option<String>,
    pub amount: Amount,
    pub parts: Vec<Summand>,
    pub rows: Vec<&'a Row<'a>>,
}

/// What a limit finds in one client.
pub struct Reading<'a> {
    pub ledger: &'a Ledger<'a>,
    pub figures: Vec<Figure<'a>>,
    /// Why there may be more than was found, and what would settle it.
    pub gaps: Vec<String>,
    /// Why nothing can be said at all.
    pub unusable: Option<String>,
    /// Whether the limit is about anything that this client has.
    pub matched: bool,
}

/// What a ceiling has to make room for.
#[derive(Clone, Copy, Default)]
pub struct NeededRoom {
    /// The least ceiling that would certainly pass.
    pub size: u64,
    /// The part of that which is allowances for hooks.
    pub for_hooks: u64,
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
        // An allowance fits any item's name, a misspelt one too.
        let matched = self.is_on_a_total()
            || entries.iter().any(|entry| entry.is_item() || self.item.is_none())
            || gaps.iter().any(|gap| gap.server.is_some());

        // Items that share a name are still held one by one.
        let mut groups: IndexMap<(Option<String>, usize), Vec<Addend>> = IndexMap::new();
        groups.extend(self.each.is_none().then(Default::default));
        for (at, entry) in entries.into_iter().enumerate() {
            let key = match (self.each, entry.server) {
                (None, _) => (None, 0),
                (Some(Each::Item), _) if entry.is_item() => (Some(entry.name.clone()), at),
                (Some(Each::Server), Some(server)) => (Some(server.to_owned()), 0),
                _ => continue,
            };
            groups.entry(key).or_default().push(entry);
        }
        let convert = |sum| match self.measure {
            Measure::Tools => sum,
            _ => converted(sum, ledger.unit),
        };
        let figure = |((name, _), entries): (_, Vec<Addend<'a>>)| {
            let amount = match (self.measure, own_load) {
                (Measure::WholeRequest, Some(own_load)) => ledger.whole_with(own_load),
                (Measure::WholeRequest, None) => ledger.total(Which::WholeRequest),
                _ => entries.iter().map(|entry| entry.amount).sum::<Amount>().map(convert),
            };
            let rows = entries.iter().filter_map(|entry| entry.row).collect();
            let mut parts: IndexMap<&str, u64> = IndexMap::new();
            for entry in &entries {
                let by_server = entry.server.filter(|_| self.measure == Measure::Tools);
                *parts.entry(by_server.unwrap_or(&entry.name)).or_default() += entry.amount.value;
            }
            let parts = parts.into_iter().map(|(name, sum)| Summand::new(name, convert(sum)));
            Figure { name, amount, rows, parts: parts.collect() }
        };
        Reading {
            ledger,
            figures: groups.into_iter().map(figure).collect(),
            gaps: gaps.into_iter().map(|gap| gap.sentence()).collect(),
            unusable: ledger.unusable.clone().filter(|_| self.measure != Measure::Served),
            matched,
        }
    }

    /// The need of the largest figure that its own ceiling holds, whatever is missing.
    pub fn needed_room(&self, readings: &[Reading]) -> NeededRoom {
        let all =
            readings.iter().flat_map(|it| it.figures.iter().map(|figure| (it.ledger, figure)));
        let held = all.filter(|(_, figure)| !self.is_excepted(figure));
        let Some((ledger, figure)) = held.max_by_key(|(_, figure)| figure.amount.high) else {
            return NeededRoom::default();
        };
        let is_for_hook = |it: &&Row| matches!(it.source, RowSource::Allowance(_, StandsFor::Hook));
        let for_hooks = ledger.sum(figure.rows.iter().copied().filter(is_for_hook), self.which());
        NeededRoom { size: figure.amount.high, for_hooks: for_hooks.value }
    }

    /// What is missing from the ledger, and could be something that the limit is about.
    fn gaps(&self, ledger: &Ledger) -> Vec<Gap> {
        if self.kind != Some(ItemKind::Builtin) {
            let reaches = |gap: &&Gap| gap.server.as_ref().is_none_or(|it| self.could_be_in(it));
            return ledger.gaps_in(self.which()).filter(reaches).cloned().collect();
        }
        let is_name_only = |row: &Row| row.extent == Extent::NameOnly && self.selects(row);
        let lacks = self.which() == Which::FullyLoaded && ledger.builtin.iter().any(is_name_only);
        let why = "the request has only the names of the client's deferred tools";
        let gap = lacks.then(|| Gap::new(why.to_owned(), "set `measure` to per_request"));
        ledger.builtin_gaps.iter().cloned().chain(gap).collect()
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
                let settle = "repair it, or give its saved list with --stand-in".to_owned();
                gaps.push(Gap { settle: Some(settle), ..Gap::of_server(server) });
            } else if wire.is_none() {
                let why = format!("server {} has no {unit} count as served", server.name);
                let gap = Gap::new(why, "measure it with mcp-capture and tok-count");
                gaps.push(Gap { server: Some(server.name.clone()), ..gap });
            }
            let high = unseen.get(&Some(&server.name)).copied().unwrap_or(0);
            let amount = Amount::exact(*wire.unwrap_or(&0)) + Amount { high, ..Amount::default() };
            let name = server.name.clone();
            entries.push(Addend { server: Some(&server.name), name, amount, row: None });
        }
        entries
    }
}

/// How many tools an allowance stands in for, beyond those that were measured.
fn unseen_tools(ledger: &Ledger, row: &Row, allowance: &Allowance, gaps: &mut Vec<Gap>) -> Amount {
    if allowance.tools.is_none() && allowance.fingerprint.is_none() {
        let why = format!("the allowance for {} has no `tools`", allowance.name);
        let allow = how_to_allow(&allowance.name);
        let gap = Gap::new(why, format!("add that to it in the budget, or {allow}:TOOLS"));
        gaps.push(Gap { server: row.server().map(str::to_owned), ..gap });
    }
    let seen = ledger.rows_for(allowance).filter(|row| row.is_tool()).count() as u64;
    Amount::exact(allowance.tools.map_or(0, |all| all.0.saturating_sub(seen)))
}
