//! What each client sends, and what that costs.
//!
//! A [`stream`] is read into one [`account`] for each client. An account becomes a ledger
//! ([`book`]) in each unit that is asked for: [`rows`] with their costs, and a [`gap`] for each
//! thing that could not be measured and has no [`allowance`]. The records in [`totals`] and
//! [`cost`] are written from a ledger.

#![allow(missing_docs, reason = "the manual specifies the records, and the rest is internal")]

pub mod account;
pub mod allowance;
pub mod book;
pub mod cost;
pub mod gap;
pub mod repeats;
pub mod rows;
pub mod size;
pub mod stream;
pub mod threshold;
pub mod totals;
pub mod units;
pub mod whole;

pub use account::{Account, describe};
pub use allowance::{Allowance, MOD, PLUGIN, hook_subject, is_unrun_hook};
pub use book::{Ledger, Ledgers};
pub use cost::{By, Cost, Group};
pub use gap::{Gap, Identity, Uncertainty, how_to_allow};
pub use rows::{ALLOWANCE, Costs, Extent, Row, RowSource, StandsFor, Which, label, uncounted};
pub use size::{Decimal, Size, WholeNumber};
pub use stream::{KeepText, Stream, label_of, names_of};
pub use threshold::Threshold;
pub use totals::Total;
pub use units::{UnitChoice, converted, count, counted_in, is_tokens, methods, noun};
pub use whole::{api_overhead, is_billed_in};
