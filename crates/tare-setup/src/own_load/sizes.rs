//! Arithmetic on the counts that an item has from a table.

use tare_stream::amount::Amount;
use tare_stream::{Basis, Item};

/// The count of what is sent up front, or 0 if it has none in that unit.
pub fn upfront(item: &Item, unit: &str) -> u64 {
    item.tokens.get("upfront").and_then(|counts| counts.get(unit)).copied().unwrap_or(0)
}

/// Replaces the count of one part in each unit by what `new` makes of it.
pub fn change(item: &mut Item, part: &str, new: impl Fn(&str, Amount) -> Amount) {
    for (unit, count) in item.tokens.get_mut(part).into_iter().flatten() {
        let range = item.ranges.get(part).and_then(|ranges| ranges.get(unit));
        let amount = new(unit, Amount::within(*count, range.copied()));
        *count = amount.value;
        if let Some(range) = amount.range() {
            item.ranges.entry(part.into()).or_default().insert(unit.clone(), range);
        }
    }
}

/// Moves both ends of a range outwards.
pub(super) fn wider(amount: Amount, by: u64) -> Amount {
    Amount { low: amount.low.saturating_sub(by), high: amount.high + by, ..amount }
}

/// Makes an item's counts estimates that may be off by `percent` more.
pub(super) fn widen(item: &mut Item, percent: u64) {
    for part in Vec::from_iter(item.tokens.keys().filter(|_| percent > 0).cloned()) {
        item.basis = Some(Basis::Inferred);
        change(item, &part, |_, count| wider(count, count.value * percent / 100));
    }
}
