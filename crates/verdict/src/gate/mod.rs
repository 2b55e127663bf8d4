//! Whether the costs are within what was agreed.
//!
//! A [`limit`] is a ceiling, and a [`rule`] is a jq expression. They come from flags or from a
//! [`budget`] file; a [`baseline`] holds earlier costs. Each is held against the ledgers that a
//! [`Gate`] lends it, and gives a [`check`].

pub mod absence;
pub mod allowances;
pub mod baseline;
pub mod budget;
pub mod check;
mod judge;
pub mod limit;
pub mod rule;

use anyhow::ensure;

pub use baseline::Baseline;
pub use baseline::change::{Change, Way};
pub use baseline::compare::Comparison;
pub use budget::Budget;
pub use budget::edit::BudgetEdit;
pub use check::{Check, Level, Outcome, Summand};
pub use judge::{Accept, Gate};
pub use limit::reading::NeededRoom;
pub use limit::{Each, Exceptions, Limit, Measure};
pub use rule::{Rule, Shown};

/// The version of the syntax of budgets and baselines.
const FORMAT: u64 = 1;

/// Today's revision of our counting. A saved file that names none is of revision 1. Every file is
/// judged on today's counting; its revision only helps to explain why it fails.
pub const REVISION: u32 = 3;

/// Refuses a budget or a baseline that a later release wrote.
fn refuse_later_file(name: &str, format: u64, revision: u32) -> anyhow::Result<()> {
    ensure!(
        format == FORMAT,
        "{name} has format {format}, and this release reads {FORMAT}; upgrade context-tare"
    );
    ensure!(
        (1..=REVISION).contains(&revision),
        "{name} has revision {revision}, and this release knows 1 to {REVISION}; upgrade context-tare"
    );
    Ok(())
}
