//! One line of a ledger: an item or an allowance, and what it costs.

use serde::Serialize;
use tare_cli::wording::counted;
use tare_stream::amount::Amount;
use tare_stream::{Item, ItemKind, Load, Trigger, Unit};

use crate::{ALLOWANCE, Allowance, Gap, count, counted_in, describe, label, label_of};

/// One of the totals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Which {
    /// What the user added, as each request carries it.
    PerRequest,
    /// What the user added, with every tool loaded in full.
    FullyLoaded,
    /// `PerRequest`, the client's own load and what the API adds.
    WholeRequest,
    /// What loads later: a skill's body, an agent's prompt, a rule with paths, a subfolder's file.
    OnUse,
    /// `PerRequest`, and the part of `OnUse` that loads by itself when files are worked on.
    Automatic,
}

impl Which {
    /// The two totals of what the user added.
    pub const BOTH: [Self; 2] = [Self::PerRequest, Self::FullyLoaded];

    pub fn words(self) -> &'static str {
        match self {
            Self::PerRequest => "per request",
            Self::FullyLoaded => "fully loaded",
            Self::WholeRequest => "whole request",
            Self::OnUse => "on use",
            Self::Automatic => "with what loads by itself",
        }
    }

    /// Whether it takes in a text that loads later in this way.
    pub fn takes_in(self, trigger: Trigger) -> bool {
        self == Self::OnUse || (self == Self::Automatic && trigger == Trigger::Touch)
    }
}

/// What something costs in each total.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Costs {
    pub per_request: Amount,
    pub fully_loaded: Amount,
}

impl Costs {
    pub fn both(size: Amount) -> Self {
        Self { per_request: size, fully_loaded: size }
    }

    pub fn get(self, which: Which) -> Amount {
        match which {
            Which::FullyLoaded => self.fully_loaded,
            _ => self.per_request,
        }
    }
}

impl std::iter::Sum for Costs {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |sum, costs| Self {
            per_request: sum.per_request + costs.per_request,
            fully_loaded: sum.fully_loaded + costs.fully_loaded,
        })
    }
}

/// One item, or an allowance.
pub struct Row<'a> {
    pub source: RowSource<'a>,
    /// Never `threshold`: that is settled, if only as `unknown`.
    pub load: Load,
    /// What it costs, in the ledger's unit; under `chars4`, in UTF-16 units yet to be divided.
    pub costs: Costs,
    pub extent: Extent,
    /// Set if the row is for the text that the item loads later. Both `costs` are then that text's.
    pub trigger: Option<Trigger>,
}

/// How much of an item has a count in the ledger's unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    All,
    /// It is deferred in a real request, which shows only its name.
    NameOnly,
    Nothing,
}

#[derive(Clone, Copy)]
pub enum RowSource<'a> {
    Item(&'a Item),
    Allowance(&'a Allowance, StandsFor),
}

/// What kind of thing an allowance stands in for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StandsFor {
    Server,
    Hook,
    /// Something that could bring items of any kind, such as a plugin.
    Anything,
}

impl<'a> Row<'a> {
    /// `crosses` says whether a threshold of deferral is crossed, where that is known.
    /// `is_real` says that the item comes from a real request.
    pub fn of_item(item: &'a Item, unit: Unit, crosses: Option<bool>, is_real: bool) -> Self {
        let load = match (item.load, crosses) {
            (Some(Load::Threshold), Some(true)) => Load::Deferred,
            (Some(Load::Threshold), Some(false)) => Load::Upfront,
            (Some(Load::Threshold) | None, _) => Load::Unknown,
            (Some(load), _) => load,
        };
        let [full, deferred] = ["upfront", "deferred"].map(|key| count(item, key, unit));
        let left = deferred.unwrap_or_default();
        let is_seen = |key| item.tokens.contains_key(key);
        let is_from_request = is_real || item.session_date.is_some();
        let is_name_only =
            is_from_request && !is_seen("upfront") && deferred.is_some() == is_seen("deferred");
        // A deferred tool always leaves a text behind, even if an empty one.
        let lacks_rest = item.kind == ItemKind::Tool && deferred.is_none() && !is_real;
        let (per_request, fully_loaded, extent) = match (full, load) {
            (None, Load::Deferred) if is_name_only => (left, left, Extent::NameOnly),
            (Some(full), Load::Upfront) => (full, full, Extent::All),
            (Some(full), Load::Deferred) if !lacks_rest => (left, full, Extent::All),
            (None, _) | (_, Load::Deferred) => {
                (Amount::default(), Amount::default(), Extent::Nothing)
            }
            (Some(full), _) => (full.or(left), full, Extent::All),
        };
        let costs = Costs { per_request, fully_loaded };
        Self { source: RowSource::Item(item), load, costs, extent, trigger: None }
    }

    /// The row for what an item loads later, if it loads anything.
    pub fn on_use(item: &'a Item, unit: Unit) -> Option<Self> {
        let (trigger, size) = (Some(item.trigger?), count(item, "on_use", unit));
        let extent = if size.is_some() { Extent::All } else { Extent::Nothing };
        let costs = Costs::both(size.unwrap_or_default());
        Some(Self { source: RowSource::Item(item), load: Load::Upfront, costs, extent, trigger })
    }

    pub fn item(&self) -> Option<&'a Item> {
        match self.source {
            RowSource::Item(item) => Some(item),
            RowSource::Allowance(..) => None,
        }
    }

    pub fn allowance(&self) -> Option<&'a Allowance> {
        match self.source {
            RowSource::Item(_) => None,
            RowSource::Allowance(allowance, _) => Some(allowance),
        }
    }

    pub fn is(&self, kind: ItemKind) -> bool {
        self.item().is_some_and(|item| item.kind == kind)
    }

    /// Whether it is a tool of a server.
    pub fn is_tool(&self) -> bool {
        self.is(ItemKind::Tool)
    }

    pub fn server(&self) -> Option<&'a str> {
        match self.source {
            RowSource::Item(item) => item.server.as_deref(),
            RowSource::Allowance(allowance, StandsFor::Server) => Some(&allowance.name),
            RowSource::Allowance(..) => None,
        }
    }

    pub fn label(&self) -> String {
        match self.source {
            RowSource::Item(item) => label_of(item),
            RowSource::Allowance(allowance, _) => label(ALLOWANCE, None, None, &allowance.name),
        }
    }
}

/// The gap that the rows without a count leave, if there are any.
pub fn uncounted(rows: &[Row], unit: Unit) -> Option<Gap> {
    let lacking = || rows.iter().filter(|row| row.extent == Extent::Nothing).filter_map(Row::item);
    if let Some(item) = lacking().find(|item| item.uncounted) {
        let why = format!("how the API bills {} is not known", describe(item));
        return Some(Gap::new(why, "measure a request without it"));
    }
    let lacking = lacking().count() as u64;
    let (items, unit) = (counted(lacking, "item"), counted_in(unit));
    let why = format!("no {unit} count for {items}; add tok-count --unit {unit} to the pipe");
    (lacking > 0).then(|| Gap::said(why))
}

/// An item without a `load` may yet turn out to be excluded, so not even a floor is known.
pub fn unplaced(items: &[Item]) -> Option<String> {
    let unplaced = items.iter().filter(|item| item.load.is_none()).count() as u64;
    let items = counted(unplaced, "item");
    (unplaced > 0).then(|| format!("no `load` for {items}; add deferral-resolve to the pipe"))
}
