//! One client's costs at one time.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};
use tare_ledger::{ALLOWANCE, Costs, Gap, Ledger, Row, RowSource, Which, label};
use tare_stream::amount::Amount;
use tare_stream::{Load, Mode, Trigger, Unit, word};

/// The `of` of what the API adds.
pub const OVERHEAD: &str = "overhead";

/// How one client was counted, and how it loaded its tools.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename = "counted")]
pub struct Counted {
    pub client: String,
    pub unit: Unit,
    pub method: Option<String>,
    pub mode: Option<Mode>,
    pub crosses: Option<bool>,
    /// Whether the items include the client's own load and what the API adds.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub builtin: bool,
    /// Whether the items come from a real request.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub request: bool,
}

/// What names an item. The order of the fields is the order of the file.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct BaselineKey {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server: Option<String>,
    pub of: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub part: Option<String>,
    pub name: String,
    /// A hook that has changed is another hook, though its range may be the same.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<String>,
    /// Set for the text that the item loads later, which has a line of its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trigger: Option<Trigger>,
}

impl BaselineKey {
    pub fn of(row: &Row) -> Self {
        let bare = Self { server: row.server().map(str::to_owned), ..Self::default() };
        match row.source {
            RowSource::Item(item) => Self {
                of: word(&item.kind),
                part: item.of.clone().map(String::from),
                name: item.name.clone(),
                fingerprint: item.fingerprint.clone(),
                trigger: row.trigger,
                ..bare
            },
            RowSource::Allowance(allowance, _) => {
                Self { of: ALLOWANCE.to_owned(), name: allowance.name.clone(), ..bare }
            }
        }
    }

    /// Whether it goes into a total.
    pub fn counts_in(&self, which: Which) -> bool {
        match self.trigger {
            Some(trigger) => which.takes_in(trigger),
            None if is_own_load(&self.of) => which == Which::WholeRequest,
            None => which != Which::OnUse,
        }
    }

    pub fn label(&self) -> String {
        label(&self.of, self.part.as_deref(), self.server.as_deref(), &self.name)
    }
}

/// Whether an item of this kind is the client's or the API's, and not the user's.
pub fn is_own_load(of: &str) -> bool {
    matches!(of, "builtin" | OVERHEAD)
}

pub struct Snapshot {
    pub counted: Counted,
    pub items: BTreeMap<BaselineKey, (Load, Costs)>,
    /// What could not be measured. A file has only gaps that are `unchanging`.
    pub gaps: Vec<Gap>,
}

impl Snapshot {
    /// With `builtin` it holds the whole request, if the ledger does.
    pub fn of(ledger: &Ledger, builtin: bool) -> Self {
        let overhead = ledger.overhead.filter(|_| builtin);
        let which = if overhead.is_some() { Which::WholeRequest } else { Which::PerRequest };
        let mut items: BTreeMap<BaselineKey, (Load, Costs)> = BTreeMap::new();
        for row in ledger.rows_in(which).chain(&ledger.on_use) {
            // Items that share a name share a line.
            let (load, costs) =
                items.entry(BaselineKey::of(row)).or_insert((row.load, Costs::default()));
            (*load, *costs) = (row.load.max(*load), [*costs, row.costs].into_iter().sum());
        }
        if let Some(size) = overhead.filter(|size| *size != Amount::default()) {
            let (of, name) = (OVERHEAD.into(), "what the API adds".into());
            let key = BaselineKey { of, name, ..BaselineKey::default() };
            items.insert(key, (Load::Upfront, Costs::both(size)));
        }
        let counted = Counted {
            client: ledger.account.id.clone(),
            unit: ledger.unit,
            method: ledger.method(),
            mode: ledger.account.mode(),
            crosses: ledger.crosses(),
            builtin: overhead.is_some(),
            request: ledger.account.request.is_some(),
        };
        let standing = ledger.deferred_gaps.iter().filter(|gap| gap.unchanging.is_some());
        Self { counted, items, gaps: ledger.gaps.iter().chain(standing).cloned().collect() }
    }

    pub fn empty(counted: Counted) -> Self {
        Self { counted, items: BTreeMap::new(), gaps: Vec::new() }
    }

    /// This snapshot with each hook under the name that it has in `later`. A hook's number changes
    /// when another of its name is removed.
    pub fn renamed_as_in(&self, later: &Self) -> Self {
        let new = later.items.keys().filter(|key| !self.items.contains_key(key));
        let mut new: HashMap<&String, &BaselineKey> =
            new.filter_map(|key| Some((key.fingerprint.as_ref()?, key))).collect();
        let items = self.items.iter().map(|(key, item)| {
            let fingerprint = key.fingerprint.as_ref().filter(|_| !later.items.contains_key(key));
            (fingerprint.and_then(|it| new.remove(it)).unwrap_or(key).clone(), *item)
        });
        Self { counted: self.counted.clone(), items: items.collect(), gaps: self.gaps.clone() }
    }

    pub fn sum(&self, which: Which) -> Amount {
        let items = self.items.iter().filter(|(key, _)| key.counts_in(which));
        items.map(|(_, (_, costs))| costs.get(which)).sum()
    }

    pub fn of_server(&self, server: &str) -> impl Iterator<Item = (&BaselineKey, &(Load, Costs))> {
        let first = BaselineKey { server: Some(server.to_owned()), ..BaselineKey::default() };
        self.items.range(&first..).take_while(move |(key, _)| key.server == first.server)
    }
}
