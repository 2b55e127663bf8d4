//! Whether the costs are within what was agreed.
//!
//! A [`Limit`] is a ceiling, and a [`Rule`] is a jq expression. They come from flags or from a
//! [`Budget`] file; a [`Baseline`] holds earlier costs. Each is held against the ledgers that a
//! [`Gate`] lends it, and gives a [`Check`].

pub mod absence;
pub mod allowances;
mod baseline;
mod budget;
pub mod check;
mod judge;
mod limit;
pub mod rule;

use anyhow::ensure;

pub use baseline::{Baseline, change::Change, change::Way, compare::Comparison};
pub use budget::{Budget, edit::BudgetEdit, extend::Today};
pub use check::{Check, Level, Outcome, Summand};
pub use judge::{Accept, Gate};
pub use limit::{Each, Exceptions, Limit, Measure, reading::NeededRoom};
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
