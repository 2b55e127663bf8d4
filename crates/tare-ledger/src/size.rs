//! Numbers as people write them in flags and budgets.

use std::fmt;
use std::str::FromStr;

use serde::de::{self, Deserialize, Deserializer};
use serde_json::Value;
use tare_cli::wording::grouped;
use tare_stream::amount::{LARGEST, scaled};

/// A whole number, which may be written `20000`, `20,000`, `20_000` or `20k`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WholeNumber(pub u64);

impl FromStr for WholeNumber {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let (digits, times) = text.strip_suffix(['k', 'K']).map_or((text, 1), |rest| (rest, 1000));
        let mut groups = digits.split([',', '_']);
        // `1,5` is one and a half to many people, and must not be read as 15.
        let well_grouped = groups.next().is_some_and(|first| !first.is_empty())
            && groups.all(|group| group.len() == 3);
        let number = digits.replace([',', '_'], "").parse::<u64>().ok();
        number
            .filter(|_| well_grouped)
            .and_then(|number| number.checked_mul(times))
            .filter(|number| *number <= LARGEST)
            .map(Self)
            .ok_or_else(|| "expected a whole number from 0 to a trillion, such as 20000".to_owned())
    }
}

/// A number that is finite and not negative.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Decimal(pub f64);

impl FromStr for Decimal {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let number = text.trim().parse::<f64>().ok().filter(|number| (0.0..=1e6).contains(number));
        number
            .map(|number| Self(number.abs()))
            .ok_or_else(|| "expected a number from 0 to a million, such as 0.75".to_owned())
    }
}

/// A count, or a percentage of something.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Size {
    Fixed(u64),
    Percent(f64),
}

impl Size {
    /// The count that it comes to, rounded down.
    pub fn of(self, whole: u64) -> u64 {
        match self {
            Self::Fixed(count) => count,
            Self::Percent(percent) => scaled(whole, percent / 100.0),
        }
    }

    /// Whether it is certainly no more than `other`.
    pub fn is_within(self, other: Self) -> bool {
        match (self, other) {
            (Self::Fixed(one), Self::Fixed(other)) => one <= other,
            (Self::Percent(one), Self::Percent(other)) => one <= other,
            _ => false,
        }
    }
}

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let size = match text.trim().strip_suffix('%') {
            Some(percent) => percent.parse().map(|Decimal(percent)| Self::Percent(percent)),
            None => text.parse().map(|WholeNumber(count)| Self::Fixed(count)),
        };
        let expected = "expected a whole number such as 20000, or a percentage such as \"2.5%\"";
        size.map_err(|_| expected.to_owned())
    }
}

impl fmt::Display for Size {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fixed(count) => out.write_str(&grouped(*count)),
            Self::Percent(percent) => write!(out, "{percent}%"),
        }
    }
}

impl<'de> Deserialize<'de> for Size {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = match Value::deserialize(deserializer)? {
            Value::String(text) => text,
            other => other.to_string(),
        };
        text.parse().map_err(de::Error::custom)
    }
}

impl<'de> Deserialize<'de> for WholeNumber {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Size::deserialize(deserializer) {
            Ok(Size::Fixed(count)) => Ok(Self(count)),
            _ => Err(de::Error::custom("expected a whole number such as 20000")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_usual_spelling_is_read() {
        for text in ["20000", "20,000", "20_000", "20k", " 20K "] {
            assert_eq!(text.parse(), Ok(Size::Fixed(20_000)), "{text}");
        }
        assert_eq!("2.5 %".parse::<Size>().unwrap().of(200_000), 5000);
    }

    #[test]
    fn nothing_doubtful_becomes_a_limit() {
        let huge = "99999999999999999999";
        for text in ["-1", "1.5", "20.000", "1,5", ",500", "NaN%", "inf%", "-5%", "k", "1e3", huge]
        {
            assert!(text.parse::<Size>().is_err(), "{text}");
        }
    }
}
