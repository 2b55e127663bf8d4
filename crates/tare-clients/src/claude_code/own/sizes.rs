//! Arithmetic on the counts that an item has from the table.

use tare_stream::amount::Amount;
use tare_stream::{Item, Range};

/// The count of what is sent up front, or 0 if it has none in that unit.
pub fn upfront(item: &Item, unit: &str) -> u64 {
    item.tokens.get("upfront").and_then(|counts| counts.get(unit)).copied().unwrap_or(0)
}

/// Replaces the count in each unit, which so far is exact, by what `new` makes of it.
pub fn change(item: &mut Item, new: impl Fn(&str, u64) -> Amount) {
    for (unit, count) in item.tokens.get_mut("upfront").into_iter().flatten() {
        let Amount { low, value, high } = new(unit, *count);
        *count = value;
        if low != high {
            let ranges = item.ranges.entry("upfront".into()).or_default();
            ranges.insert(unit.clone(), Range { low, high });
        }
    }
}

/// Gives an item a text in place of the table's counts, for `tok-count` to count.
pub fn replace_by_text(item: &mut Item, text: String) {
    item.tokens.clear();
    item.ranges.clear();
    item.methods.clear();
    item.basis = None;
    item.set_upfront(text);
}
