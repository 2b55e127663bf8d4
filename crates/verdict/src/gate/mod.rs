//! Whether the costs are within what was agreed.
//!
//! A [`limit`] is a ceiling, and a [`rule`] is a jq expression. They come from flags or from a
//! [`budget`] file; a [`baseline`] holds earlier costs. Each is held against the ledgers that a
//! [`judge::Gate`] lends it, and gives a [`check`].

pub mod absence;
pub mod allowances;
pub mod baseline;
pub mod budget;
pub mod check;
mod counted_as;
pub mod judge;
pub mod limit;
pub mod rule;

/// Today's revision of our counting. A saved file that names none is of revision 1. Every file is
/// judged on today's counting; its revision only helps to explain why it fails.
pub const REVISION: u32 = 3;
