//! What is in use. A client reads its transcripts over a [`Period`] into `usage` records, and adds
//! `need` records for what those uses depend on. [`Evidence`] reads both, and says what must stay.

mod distinct;
pub mod period;
mod tally;

pub use period::{Day, Period};
pub use tally::count;
pub use tare_stream::Evidence;
