//! Counts, in the fields that a record keeps them in.

use indexmap::IndexMap;
use serde::Serialize;
use tare_stream::amount::Amount;
use tare_stream::{Counts, Item, Range, Unit};

/// The fields of an [`Item`] that counting gives it.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Tally {
    /// See [`Item::tokens`].
    pub tokens: Counts,
    /// See [`Item::ranges`].
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub ranges: Counts<Range>,
    /// See [`Item::methods`].
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub methods: IndexMap<String, String>,
    /// See [`Item::split`].
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub split: Counts,
    /// See [`Item::properties`].
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub properties: Counts,
    /// See [`Item::unused`].
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unused: Vec<String>,
}

impl Tally {
    /// Gives `item` these counts, in place of any that it had.
    pub fn write_into(self, item: &mut Item) {
        let Self { tokens, ranges, methods, split, properties, unused } = self;
        (item.tokens, item.ranges, item.methods) = (tokens, ranges, methods);
        (item.split, item.properties, item.unused) = (split, properties, unused);
    }

    /// Adds the counts of another text, which was counted in the same way.
    pub fn absorb(&mut self, other: &Self) {
        for (key, units) in &other.tokens {
            for unit in units.keys() {
                self.add_named(key, unit, other.get(key, unit));
            }
        }
        self.methods.clone_from(&other.methods);
    }

    /// Adds an item's [`Item::separators`].
    pub fn add_separators(&mut self, breaks: u64) {
        self.add_upfront(|_| Amount::exact(breaks));
    }

    /// Raises the top of the range to allow for an item's [`Item::unseen_chars`].
    pub fn allow_for_unseen(&mut self, chars: u64) {
        self.add_upfront(|unit| Amount { value: 0, low: 0, high: unit.most_in(chars) });
    }

    /// Adds to each unit that `upfront` was counted in.
    fn add_upfront(&mut self, count: impl Fn(Unit) -> Amount) {
        let names = self.tokens.get("upfront").into_iter().flat_map(IndexMap::keys);
        for unit in Vec::from_iter(names.filter_map(|name| name.parse().ok())) {
            self.add("upfront", unit, count(unit));
        }
    }

    pub(super) fn add(&mut self, key: &str, unit: Unit, count: Amount) {
        self.add_named(key, unit.name(), count);
    }

    pub(super) fn set_split(&mut self, part: &str, unit: Unit, tokens: u64) {
        *figure(&mut self.split, part, unit.name()) = tokens;
    }

    pub(super) fn set_property(&mut self, name: &str, unit: Unit, tokens: u64) {
        *figure(&mut self.properties, name, unit.name()) = tokens;
    }

    fn get(&self, key: &str, unit: &str) -> Amount {
        let tokens = self.tokens.get(key).and_then(|units| units.get(unit));
        let range = self.ranges.get(key).and_then(|units| units.get(unit));
        Amount::within(tokens.copied().unwrap_or(0), range.copied())
    }

    fn add_named(&mut self, key: &str, unit: &str, count: Amount) {
        let sum = self.get(key, unit) + count;
        *figure(&mut self.tokens, key, unit) = sum.value;
        if let Some(range) = sum.range() {
            *figure(&mut self.ranges, key, unit) = range;
        }
    }
}

fn figure<'a, T: Default>(counts: &'a mut Counts<T>, key: &str, unit: &str) -> &'a mut T {
    counts.entry(key.to_owned()).or_default().entry(unit.to_owned()).or_default()
}
