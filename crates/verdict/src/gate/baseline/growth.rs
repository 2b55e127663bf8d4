//! Adds up how much a total has grown.

use tare_stream::amount::{Amount, difference};

/// The growth of one total. Only what changed is added up, so that the range of something that is
/// as it was does not count.
#[derive(Clone, Debug)]
pub struct Growth {
    /// The total in the baseline.
    pub before: Amount,
    pub by: Amount<i64>,
    /// The least certain change, those that may be growth first, and why it is uncertain.
    widest: Option<((bool, u64), String)>,
}

impl Growth {
    pub fn from(before: Amount) -> Self {
        Self { before, by: Amount::default(), widest: None }
    }

    /// `why` is asked for only if this change is the least certain so far.
    pub fn add(&mut self, change: Amount<i64>, why: impl FnOnce() -> String) {
        let Amount { value, low, high } = self.by;
        self.by = Amount {
            value: value.saturating_add(change.value),
            low: low.saturating_add(change.low),
            high: high.saturating_add(change.high),
        };
        let width = change.high.abs_diff(change.low);
        let rank = (change.high > 0, width);
        if width > 0 && self.widest.as_ref().is_none_or(|(widest, _)| rank > *widest) {
            self.widest = Some((rank, why()));
        }
    }

    /// Why the growth is a range, and what would narrow it.
    pub fn why_a_range(&self) -> Option<&str> {
        self.widest.as_ref().map(|(_, why)| why.as_str())
    }
}

/// The change between two figures that are off in the same direction.
pub fn end_to_end(old: Amount, new: Amount) -> Amount<i64> {
    let [value, low, high] = [(new.value, old.value), (new.low, old.low), (new.high, old.high)]
        .map(|(new, old)| difference(new, old));
    Amount { value, low: value.min(low).min(high), high: value.max(low).max(high) }
}
