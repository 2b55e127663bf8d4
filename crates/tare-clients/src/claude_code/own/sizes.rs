//! Arithmetic on the counts that an item has from the table.

use tare_stream::{Item, Range};

/// A figure, and the least and the most that it can be.
#[derive(Clone, Copy)]
pub struct LikelySize {
    pub low: u64,
    pub likely: u64,
    pub high: u64,
}

impl LikelySize {
    pub fn exactly(count: u64) -> Self {
        Self { low: count, likely: count, high: count }
    }

    pub fn about(count: u64, percent: u64) -> Self {
        let margin = count * percent / 100;
        Self { low: count - margin, likely: count, high: count + margin }
    }
}

/// The count of what is sent up front, or 0 if it has none in that unit.
pub fn upfront(item: &Item, unit: &str) -> u64 {
    item.tokens.get("upfront").and_then(|counts| counts.get(unit)).copied().unwrap_or(0)
}

/// Replaces the count in each unit, which so far is exact, by what `new` makes of it.
pub fn change(item: &mut Item, new: impl Fn(&str, u64) -> LikelySize) {
    for (unit, count) in item.tokens.get_mut("upfront").into_iter().flatten() {
        let LikelySize { low, likely, high } = new(unit, *count);
        *count = likely;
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
