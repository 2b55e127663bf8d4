//! The `cost` record, and the `group` record, which adds costs up.

use std::cmp::Reverse;
use std::str::FromStr;

use indexmap::IndexMap;
use serde::de::value::{Error, StrDeserializer};
use serde::{Deserialize, Serialize};
use tare_stream::amount::Amount;
use tare_stream::{Item, ItemKind, Load, Range, Scope, Trigger, Unit, word};

use crate::{ALLOWANCE, Ledger, Row, RowSource, Which, converted, count, label};

/// What one item costs. A client's add up to its total.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", rename = "cost")]
pub struct Cost {
    pub client: String,
    /// The item's kind, or `allowance`.
    pub of: String,
    /// For `builtin` and `injected`, the item's own `of`, such as `tool` or `hook`.
    pub part: Option<String>,
    pub server: Option<String>,
    pub name: String,
    pub unit: Unit,
    pub load: Load,
    pub per_request: u64,
    pub fully_loaded: u64,
    pub per_request_range: Option<Range>,
    pub fully_loaded_range: Option<Range>,
    /// What it loads later, and what makes it do so.
    pub on_use: u64,
    pub trigger: Option<Trigger>,
    pub scope: Option<Scope>,
    pub plugin: Option<String>,
    pub path: Option<String>,
    pub reason: Option<String>,
}

impl Cost {
    /// The cost of each of the user's rows, then the user's excluded items at nothing.
    pub fn all(ledger: &Ledger) -> Vec<Self> {
        Self::of_rows(ledger, &ledger.rows, &ledger.account.items)
    }

    /// The same for the client's own load.
    pub fn builtin(ledger: &Ledger) -> Vec<Self> {
        Self::of_rows(ledger, &ledger.builtin, &ledger.account.builtin)
    }

    fn of_rows(ledger: &Ledger, rows: &[Row], items: &[Item]) -> Vec<Self> {
        let unit = ledger.unit;
        // Each row takes what it adds to the rounded running sum, so that rows add up in any unit.
        let mut sums = [0_u64; 2];
        let sent = rows.iter().map(|row| {
            let mut cost = match row.source {
                RowSource::Item(item) => Self::of_item(item, unit),
                RowSource::Allowance(allowance, _) => {
                    let item = Item::new(ItemKind::Tool, &ledger.account.id, &allowance.name);
                    let (server, reason) = (row.server().map(str::to_owned), allowance.why.clone());
                    Self { of: ALLOWANCE.to_owned(), server, reason, ..Self::of_item(&item, unit) }
                }
            };
            [cost.per_request, cost.fully_loaded] = [0, 1].map(|at| {
                let before = sums[at];
                sums[at] = before.saturating_add(row.costs.get(Which::BOTH[at]).value);
                converted(sums[at], unit) - converted(before, unit)
            });
            [cost.per_request_range, cost.fully_loaded_range] =
                Which::BOTH.map(|which| ledger.sum([row], which).range());
            Self { load: row.load, ..cost }
        });
        let excluded = items.iter().filter(|item| item.is_excluded());
        sent.chain(excluded.map(|item| Self::of_item(item, unit))).collect()
    }

    /// The item as it is when excluded.
    pub fn of_item(item: &Item, unit: Unit) -> Self {
        Self {
            client: item.client.clone(),
            of: word(&item.kind),
            part: item.of.clone().map(String::from),
            server: item.server.clone(),
            name: item.name.clone(),
            unit,
            load: Load::Excluded,
            per_request: 0,
            fully_loaded: 0,
            per_request_range: None,
            fully_loaded_range: None,
            on_use: count(item, "on_use", unit).map_or(0, |size| converted(size.value, unit)),
            trigger: item.trigger,
            scope: item.scope,
            plugin: item.plugin.clone(),
            path: item.path.clone(),
            reason: item.reason.clone(),
        }
    }

    /// What reports call it.
    pub fn label(&self) -> String {
        label(&self.of, self.part.as_deref(), self.server.as_deref(), &self.name)
    }

    pub fn get(&self, which: Which) -> Amount {
        match which {
            Which::PerRequest | Which::WholeRequest => {
                Amount::within(self.per_request, self.per_request_range)
            }
            Which::FullyLoaded => Amount::within(self.fully_loaded, self.fully_loaded_range),
            Which::OnUse | Which::Automatic => {
                let later = self.trigger.filter(|it| which.takes_in(*it)).map(|_| self.on_use);
                let fixed = (which == Which::Automatic).then(|| self.get(Which::PerRequest));
                Amount::exact(later.unwrap_or(0)) + fixed.unwrap_or_default()
            }
        }
    }
}

/// What costs are added up by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum By {
    Plugin,
    Server,
    Kind,
    Scope,
}

impl FromStr for By {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::deserialize(StrDeserializer::new(name))
    }
}

impl By {
    /// The name of the group that a cost is in. The names in brackets are ours.
    pub fn group_of(self, cost: &Cost) -> String {
        self.named(match self {
            Self::Kind => Some(cost.of.clone()),
            _ if cost.of == "builtin" => Some("(the client)".to_owned()),
            Self::Plugin => cost.plugin.clone(),
            Self::Server => cost.server.clone(),
            Self::Scope => cost.scope.as_ref().map(word),
        })
    }

    fn named(self, name: Option<String>) -> String {
        name.unwrap_or_else(|| format!("(no {})", word(&self)))
    }

    /// The groups that lack the tools of a server that was not measured.
    fn incomplete(self, ledger: &Ledger) -> Vec<String> {
        let gaps = ledger.gaps_in(Which::FullyLoaded).filter_map(|gap| gap.server.as_ref());
        let servers =
            gaps.filter_map(|name| ledger.account.servers.iter().find(|it| it.name == *name));
        let names = servers.map(|server| match self {
            Self::Plugin => server.plugin.clone(),
            Self::Server => Some(server.name.clone()),
            Self::Kind => Some("tool".to_owned()),
            Self::Scope => server.scope.as_ref().map(word),
        });
        names.map(|name| self.named(name)).collect()
    }
}

/// What the items of one group cost together.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", rename = "group")]
pub struct Group {
    pub client: String,
    pub by: By,
    pub name: String,
    pub items: u64,
    pub unit: Unit,
    pub per_request: u64,
    pub fully_loaded: u64,
    pub per_request_range: Option<Range>,
    pub fully_loaded_range: Option<Range>,
    /// Whether one of its servers was not measured, so that the figures are lower bounds.
    pub floor: bool,
}

impl Group {
    /// The groups of some of a ledger's costs, the heaviest first.
    pub fn all<'a>(by: By, ledger: &Ledger, costs: impl Iterator<Item = &'a Cost>) -> Vec<Self> {
        let incomplete = by.incomplete(ledger);
        let mut members: IndexMap<String, Vec<&Cost>> =
            incomplete.iter().map(|name| (name.clone(), Vec::new())).collect();
        let floors = members.len();
        for cost in costs.filter(|cost| cost.load != Load::Excluded) {
            members.entry(by.group_of(cost)).or_default().push(cost);
        }
        let group = |(at, (name, costs)): (usize, (String, Vec<&Cost>))| {
            let [paid, loaded] =
                Which::BOTH.map(|which| costs.iter().map(|it| it.get(which)).sum::<Amount>());
            Self {
                client: ledger.account.id.clone(),
                by,
                name,
                items: costs.len() as u64,
                unit: ledger.unit,
                per_request: paid.value,
                fully_loaded: loaded.value,
                per_request_range: paid.range(),
                fully_loaded_range: loaded.range(),
                floor: at < floors,
            }
        };
        let mut groups: Vec<Self> = members.into_iter().enumerate().map(group).collect();
        groups.sort_by_key(|group| Reverse((group.per_request, group.fully_loaded)));
        groups
    }

    /// Its cost per request, and fully loaded.
    pub fn amounts(&self) -> [Amount; 2] {
        [
            Amount::within(self.per_request, self.per_request_range),
            Amount::within(self.fully_loaded, self.fully_loaded_range),
        ]
    }
}
