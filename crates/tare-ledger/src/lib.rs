//! What each client sends, and what that costs.
//!
//! A [`Stream`] is read into one [`Account`] for each client. An account becomes a [`Ledger`] in each
//! unit that is asked for: a [`Row`] for each item, and a [`Gap`] for each thing that could not be
//! measured and has no [`Allowance`]. The records [`Total`] and [`Cost`] are written from a ledger.

#![allow(missing_docs, reason = "the manual specifies the records, and the rest is internal")]

mod account;
mod allowance;
mod book;
mod cost;
mod gap;
mod names;
mod repeats;
mod rows;
mod size;
mod stream;
mod threshold;
mod totals;
mod units;
mod whole;

pub use account::Account;
pub use allowance::{Allowance, PLUGIN, hook_subject, is_unrun_hook};
pub use book::{Ledger, Ledgers};
pub use cost::{By, Cost, Group};
pub use gap::{Gap, Identity, Uncertainty, how_to_allow};
pub use names::{ALLOWANCE, describe, label, label_of, names_of};
pub use rows::{Costs, Extent, Row, RowSource, StandsFor, Which, uncounted};
pub use size::{Decimal, Size, WholeNumber};
pub use stream::{KeepText, Stream};
pub use threshold::Threshold;
pub use totals::Total;
pub use units::{UnitChoice, converted, count, counted_in, is_tokens, methods, noun};
pub use whole::{api_overhead, is_billed_in};
