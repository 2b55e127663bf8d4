//! What past sessions cost, from their `turn` and `spend` records.
//!
//! Records are added up as they arrive, so memory does not grow with the history. [`SpentReport`]
//! keeps a `Summary` of them, judges the `rule`s and writes the report. [`Spending`] keeps only what
//! the bill of a prediction needs. [`Changes`] compares how sessions started.

mod changes;
mod load;
pub mod remedies;
mod report;
mod rule;
pub mod summary;

use std::ops::AddAssign;

use serde::Serialize;
use tare_stream::{Cause, Spend};

pub use self::changes::{Changes, LUMP, Step};
pub use self::load::{OnRecord, Spending};
pub use self::report::SpentReport;
pub use self::rule::FIELDS;
use crate::bill::rounded;

/// Input tokens, and what was paid for them and for any output.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Sum {
    /// The input tokens.
    pub carried: i64,
    /// None if no part has a price.
    #[serde(serialize_with = "without_noise")]
    pub dollars: Option<f64>,
    /// Whether some part has no price, so that `dollars` is a lower bound.
    pub floor: bool,
}

impl Sum {
    fn new(carried: i64, dollars: Option<f64>) -> Self {
        Self { carried, dollars, floor: dollars.is_none() }
    }

    /// What a thing came to.
    pub fn of(spend: &Spend) -> Self {
        Self::new(spend.carried, spend.dollars)
    }

    fn negated(self) -> Self {
        Self { carried: self.carried.saturating_neg(), dollars: self.dollars.map(|it| -it), ..self }
    }
}

impl AddAssign for Sum {
    fn add_assign(&mut self, other: Self) {
        self.carried = self.carried.saturating_add(other.carried);
        self.dollars = self.dollars.into_iter().chain(other.dollars).reduce(|a, b| a + b);
        self.floor = self.floor.max(other.floor);
    }
}

fn without_noise<S: serde::Serializer>(dollars: &Option<f64>, out: S) -> Result<S::Ok, S::Error> {
    dollars.map(rounded).serialize(out)
}

/// Whether it is part of what is sent before the user types, and not a later reminder.
fn is_fixed_load(spend: &Spend) -> bool {
    matches!(spend.cause, Cause::Added | Cause::Fixed)
        || spend.cause == Cause::Client && spend.opening
}

/// The day of a time in RFC 3339.
fn day_of(date: Option<&str>) -> Option<&str> {
    date?.get(..10).filter(|day| day.parse::<jiff::civil::Date>().is_ok())
}

fn tokens(count: u64) -> i64 {
    count.try_into().unwrap_or(i64::MAX)
}
