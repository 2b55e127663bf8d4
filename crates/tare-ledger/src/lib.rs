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
