//! What is in use. A client reads its transcripts over a [`Period`] into `usage` records, and adds
//! `need` records for what those uses depend on. [`Evidence`] reads both, and says what must stay.

pub mod evidence;
pub mod period;

pub use evidence::Evidence;
pub use period::{Day, Period};
