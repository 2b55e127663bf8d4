//! What each client sends, and what that costs.
//!
//! A [`stream`] is read into one [`account`] for each client. An account becomes a ledger
//! ([`book`]) in each unit that is asked for: [`rows`] with their costs, and a [`gap`] for each
//! thing that could not be measured and has no [`allowance`]. The records in [`totals`] and
//! [`cost`] are written from a ledger. Every figure is an [`amount`], which keeps its two ends.

pub mod account;
pub mod allowance;
pub mod amount;
pub mod book;
pub mod cost;
pub mod counts;
pub mod gap;
pub mod groups;
pub mod keep;
pub mod ledgers;
pub mod repeats;
mod row_index;
pub mod rows;
pub mod size;
pub mod stream;
pub mod subjects;
pub mod threshold;
pub mod totals;
pub mod uncertainty;
pub mod unit_choice;
pub mod units;
mod unmeasured;
pub mod whole;
