//! The days over which transcripts are counted.

use std::fmt;
use std::num::NonZeroU64;
use std::str::FromStr;

use jiff::civil::{Date, date};
use jiff::{SignedDuration, ToSpan};
use tare_cli::flags::Args;

const FIRST: Date = date(1, 1, 1);

/// A calendar day in UTC, as a number that goes up by one each day. It is never 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Day(pub u64);

impl Day {
    /// The day of a time as transcripts write it.
    pub fn of_time(time: &str) -> Option<Self> {
        time.get(..10)?.parse().ok()
    }

    /// How many days there are from `first` to this one, counting both.
    pub fn counted_from(self, first: Self) -> u64 {
        (self.0 + 1).saturating_sub(first.0)
    }
}

impl FromStr for Day {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let date = text.parse::<Date>().ok().filter(|date| *date >= FIRST);
        let since: SignedDuration = date.ok_or("write a date as 2026-11-30")?.duration_since(FIRST);
        Ok(Self(since.as_hours() as u64 / 24 + 1))
    }
}

impl fmt::Display for Day {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        FIRST.saturating_add((self.0 as i64 - 1).days()).fmt(f)
    }
}

/// Which transcript lines count. A line without a date always does.
#[derive(Clone, Copy, Debug, Default)]
pub enum Period {
    /// All that are there.
    #[default]
    All,
    /// This many days, up to that of the newest request. The clock plays no part, so that the same
    /// files always give the same answer.
    LastDays(u64),
    /// From this day on.
    Since(Day),
}

impl Period {
    /// The one that `--days` or `--since` gives.
    pub fn from_args(args: &Args) -> anyhow::Result<Self> {
        let days = args.parsed::<NonZeroU64>("days")?.map(|days| Self::LastDays(days.get()));
        Ok(days.or(args.parsed("since")?.map(Self::Since)).unwrap_or_default())
    }

    /// Its first day, if the user chose one.
    pub fn start(self, newest: Day) -> Option<Day> {
        match self {
            Self::All => None,
            Self::LastDays(days) => Some(Day((newest.0 + 1).saturating_sub(days).max(1))),
            Self::Since(day) => Some(day),
        }
    }
}
