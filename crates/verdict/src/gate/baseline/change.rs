//! The `change` record.

use indexmap::IndexMap;
use serde::Serialize;
use tare_ledger::{Costs, Which, converted, label};
use tare_stream::amount::difference;
use tare_stream::{Load, Trigger, Unit, word};

use super::snapshot::{BaselineKey, Counted, OVERHEAD, is_own_load};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Way {
    Added,
    Removed,
    Grown,
    Shrunk,
    /// It is missing for want of a measurement, which is no saving.
    #[default]
    Unmeasured,
    /// The mode, or an item's load, is another.
    Flipped,
}

/// One difference from the baseline.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(tag = "kind", rename = "change")]
pub struct Change {
    pub client: String,
    /// The start folder in which it shows, if that is not the project's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    /// An item's kind, `allowance`, `overhead`, `mode` or `client`.
    pub of: String,
    pub part: Option<String>,
    pub server: Option<String>,
    pub name: String,
    pub change: Way,
    pub unit: Option<Unit>,
    /// The differences, where they are known.
    pub per_request: Option<i64>,
    pub fully_loaded: Option<i64>,
    pub on_use: Option<i64>,
    /// What makes the item load its `on_use`.
    pub trigger: Option<Trigger>,
    /// The difference in the part of `on_use` that loads by itself.
    #[serde(skip)]
    pub(super) by_itself: i64,
    /// The mode or the load, before and after.
    pub from: Option<String>,
    pub to: Option<String>,
}

impl Change {
    /// A change of the `mode` or of the `client` as a whole.
    pub fn of_whole(client: &str, of: &str, change: Way) -> Self {
        let name = if of == "client" { client } else { of }.to_owned();
        Self { client: client.to_owned(), of: of.to_owned(), name, change, ..Self::default() }
    }

    /// What it adds to one total, if that is known.
    pub fn get(&self, which: Which) -> Option<i64> {
        match which {
            _ if is_own_load(&self.of) && which != Which::WholeRequest => Some(0),
            Which::PerRequest | Which::WholeRequest => self.per_request,
            Which::FullyLoaded => self.fully_loaded,
            Which::OnUse => self.on_use,
            Which::Automatic => Some(self.per_request?.saturating_add(self.by_itself)),
        }
    }

    /// Takes in the change of the text that the same item loads later.
    pub(super) fn absorb(&mut self, later: Self) {
        self.on_use = self.on_use.zip(later.on_use).map(|(one, other)| one + other);
        self.by_itself += later.by_itself;
        self.trigger = later.trigger;
        if let [Way::Added, Way::Removed] | [Way::Removed, Way::Added] = [self.change, later.change]
        {
            self.change = Way::Flipped;
        }
    }

    /// Whether only the ends of its range have moved.
    pub(super) fn is_nil(&self) -> bool {
        matches!(self.change, Way::Grown | Way::Shrunk)
            && [self.per_request, self.fully_loaded, self.on_use] == [Some(0); 3]
    }

    /// The file or server that it belongs to, by which changes are put together for people.
    pub fn source(&self) -> String {
        match &self.server {
            Some(server) => format!("server {server}"),
            None if self.is_framing() => "headings and framing".to_owned(),
            None => self.label(),
        }
    }

    /// The file or server that has grown most.
    pub fn main_cause<'a>(changes: impl IntoIterator<Item = &'a Self>) -> Option<String> {
        let mut sources: IndexMap<String, i64> = IndexMap::new();
        for change in changes.into_iter().filter(|change| !change.is_framing()) {
            let sizes = [Which::WholeRequest, Which::FullyLoaded, Which::Automatic];
            let size = sizes.into_iter().filter_map(|which| change.get(which)).max();
            *sources.entry(change.source()).or_default() += size.unwrap_or(0);
        }
        sources.into_iter().filter(|(_, size)| *size > 0).max_by_key(|it| it.1).map(|it| it.0)
    }

    /// Whether it is what the client or the API puts around the items.
    pub fn is_framing(&self) -> bool {
        self.of == OVERHEAD || self.part.as_deref() == Some("frame")
    }

    pub fn label(&self) -> String {
        label(&self.of, self.part.as_deref(), self.server.as_deref(), &self.name)
    }
}

/// An item in the baseline, or now.
pub(super) type Side = Option<(Load, Costs)>;

pub(super) fn of_item(
    counted: &Counted,
    key: &BaselineKey,
    sides: [Side; 2],
    is_known: bool,
) -> Change {
    let [was, is] = sides;
    let sizes = Which::BOTH.map(|which| {
        let size = |side: Side| side.map_or(0, |it| converted(it.1.get(which).value, counted.unit));
        difference(size(is), size(was))
    });
    let ([per_request, fully_loaded], on_use) =
        if key.trigger.is_some() { ([0, 0], sizes[0]) } else { (sizes, 0) };
    let load = |side: Side| side.filter(|_| key.trigger.is_none()).map(|(load, _)| word(&load));
    let [from, to] = sides.map(load);
    let order = |it: Costs| (it.fully_loaded.value, it.per_request.value, it.fully_loaded.high);
    let way = match sides.map(|side| side.map(|(_, costs)| costs)) {
        _ if !is_known => Way::Unmeasured,
        [None, _] => Way::Added,
        [_, None] => Way::Removed,
        [Some(old), Some(new)] if from != to && old.fully_loaded == new.fully_loaded => {
            Way::Flipped
        }
        [Some(old), Some(new)] if order(new) > order(old) => Way::Grown,
        _ => Way::Shrunk,
    };
    Change {
        part: key.part.clone(),
        server: key.server.clone(),
        name: key.name.clone(),
        unit: Some(counted.unit),
        per_request: is_known.then_some(per_request),
        fully_loaded: is_known.then_some(fully_loaded),
        on_use: is_known.then_some(on_use),
        trigger: key.trigger,
        by_itself: if key.trigger == Some(Trigger::Touch) { on_use } else { 0 },
        from,
        to,
        ..Change::of_whole(&counted.client, &key.of, way)
    }
}
