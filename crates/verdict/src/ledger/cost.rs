//! The `cost` record.

use serde::Serialize;
use tare_stream::{Item, ItemKind, Load, Range, Scope, Unit, word};

use super::amount::Amount;
use super::book::Ledger;
use super::rows::{ALLOWANCE, Row, RowSource, Which, label};
use super::units::converted;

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
    pub scope: Option<Scope>,
    pub plugin: Option<String>,
    pub path: Option<String>,
    pub reason: Option<String>,
}

impl Cost {
    /// The cost of each of the user's rows, then the user's excluded items at nothing.
    pub(crate) fn all(ledger: &Ledger) -> Vec<Self> {
        Self::of_rows(ledger, &ledger.rows, ledger.account.items.iter())
    }

    /// The same for the client's own load.
    pub(crate) fn builtin(ledger: &Ledger) -> Vec<Self> {
        Self::of_rows(ledger, &ledger.builtin, ledger.account.builtin.iter())
    }

    fn of_rows<'a>(
        ledger: &Ledger,
        rows: &[Row],
        items: impl Iterator<Item = &'a Item>,
    ) -> Vec<Self> {
        let unit = ledger.unit;
        // Each row takes what it adds to the rounded running sum, so that rows add up in any unit.
        let mut sums = [0_u64; 2];
        let sent = rows.iter().map(|row| {
            let [per_request, fully_loaded] = [0, 1].map(|at| {
                let (amount, before) = (row.costs.get(Which::BOTH[at]), sums[at]);
                sums[at] = before.saturating_add(amount.value);
                let share = converted(sums[at], unit) - converted(before, unit);
                (share, amount.map(|end| converted(end, unit)).range())
            });
            let cost = match row.source {
                RowSource::Item(item) => Self::of_item(item, unit),
                RowSource::Allowance(allowance, _) => Self {
                    of: ALLOWANCE.to_owned(),
                    server: row.server().map(str::to_owned),
                    reason: allowance.why.clone(),
                    ..Self::of_item(
                        &Item::new(ItemKind::Tool, &ledger.account.id, &allowance.name),
                        unit,
                    )
                },
            };
            Self {
                load: row.load,
                per_request: per_request.0,
                fully_loaded: fully_loaded.0,
                per_request_range: per_request.1,
                fully_loaded_range: fully_loaded.1,
                ..cost
            }
        });
        let excluded = items.filter(|item| item.is_excluded());
        sent.chain(excluded.map(|item| Self::of_item(item, unit))).collect()
    }

    /// The item as it is when excluded.
    pub(crate) fn of_item(item: &Item, unit: Unit) -> Self {
        Self {
            client: item.client.clone(),
            of: word(&item.kind),
            part: item.of.clone(),
            server: item.server.clone(),
            name: item.name.clone(),
            unit,
            load: Load::Excluded,
            per_request: 0,
            fully_loaded: 0,
            per_request_range: None,
            fully_loaded_range: None,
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

    pub(crate) fn get(&self, which: Which) -> Amount {
        match which {
            Which::PerRequest | Which::WholeRequest => {
                Amount::within(self.per_request, self.per_request_range)
            }
            Which::FullyLoaded => Amount::within(self.fully_loaded, self.fully_loaded_range),
        }
    }
}
