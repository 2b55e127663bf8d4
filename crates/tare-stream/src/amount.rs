//! A figure, and how far off it may be.

use std::fmt;
use std::iter::Sum;
use std::ops::Add;

use serde::{Deserialize, Serialize};

use crate::text::{grouped, with_sign};

/// The largest count or limit that is accepted. No sum of such counts that fits in memory
/// overflows, and JSON readers keep each exact.
pub const LARGEST: u64 = 1_000_000_000_000;

/// A figure that is known only to lie between two others, both included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Range {
    /// The least that it can be.
    pub low: u64,
    /// The most that it can be.
    pub high: u64,
}

/// A figure that may be uncertain: a size, or with `i64` a difference of sizes.
///
/// A record gets only its two ends, as a [`Range`], and has the value in a field of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Amount<T = u64> {
    /// The figure to report.
    #[serde(skip)]
    pub value: T,
    /// The least that it can be.
    pub low: T,
    /// The most that it can be.
    pub high: T,
}

impl<T> Amount<T> {
    /// Changes all three figures alike.
    pub fn map<U>(self, change: impl Fn(T) -> U) -> Amount<U> {
        Amount { value: change(self.value), low: change(self.low), high: change(self.high) }
    }
}

impl Amount {
    /// A size that is known.
    pub fn exact(value: u64) -> Self {
        Self { value, low: value, high: value }
    }

    /// A size that may be off by `percent` either way.
    pub fn about(value: u64, percent: u64) -> Self {
        let margin = value.saturating_mul(percent) / 100;
        Self { value, low: value.saturating_sub(margin), high: value.saturating_add(margin) }
    }

    /// `value`, widened to take in `range`.
    pub fn within(value: u64, range: Option<Range>) -> Self {
        let Range { low, high } = range.unwrap_or(Range { low: value, high: value });
        Self { value, low: low.min(value), high: high.max(value) }
    }

    /// This, unless it turns out to be `other`.
    pub fn or(self, other: Self) -> Self {
        Self { value: self.value, low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// A size of which only the ends are known. The higher is reported.
    pub fn between(range: Range) -> Self {
        Self::within(range.high, Some(range))
    }

    /// This less `other`, which may be negative.
    pub fn less(self, other: Self) -> Amount<i64> {
        Amount {
            value: difference(self.value, other.value),
            low: difference(self.low, other.high),
            high: difference(self.high, other.low),
        }
    }

    /// Its two ends, unless it is exact.
    pub fn range(self) -> Option<Range> {
        (self.low != self.high).then_some(Range { low: self.low, high: self.high })
    }
}

/// `~` marks a figure that is not exact.
impl fmt::Display for Amount {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}{}", if self.low == self.high { "" } else { "~" }, grouped(self.value))
    }
}

impl Add for Amount {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            value: self.value.saturating_add(other.value),
            low: self.low.saturating_add(other.low),
            high: self.high.saturating_add(other.high),
        }
    }
}

impl Sum for Amount {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::default(), Add::add)
    }
}

impl Amount<i64> {
    /// Writes `+12`, or `-3 to +12`.
    pub fn with_signs(self) -> String {
        match self.low == self.high {
            true => with_sign(self.low),
            false => format!("{} to {}", with_sign(self.low), with_sign(self.high)),
        }
    }
}

/// `from` less `less`, which may be negative.
pub fn difference(from: u64, less: u64) -> i64 {
    (i128::from(from) - i128::from(less)).clamp(i64::MIN.into(), i64::MAX.into()) as i64
}

/// `whole` times `factor`, rounded down. The factor is taken to nine decimals, so that 29% of 100
/// is 29, which it is not in floating point.
pub fn scaled(whole: u64, factor: f64) -> u64 {
    const BILLION: u128 = 1_000_000_000;
    let billionths = (factor * BILLION as f64).round() as u64;
    u64::try_from(u128::from(whole) * u128::from(billionths) / BILLION).unwrap_or(u64::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scaling_is_not_a_token_short() {
        assert_eq!(scaled(100, 0.29), 29);
        assert_eq!(scaled(2000, 0.75 * 0.1 + 0.25 * 1.25), 775);
        assert_eq!(scaled(3400, 0.3875), 1317);
    }

    #[test]
    fn a_range_always_holds_its_value() {
        let odd = Amount::within(10, Some(Range { low: 30, high: 2 }));
        assert_eq!(odd, Amount::exact(10));
    }
}
