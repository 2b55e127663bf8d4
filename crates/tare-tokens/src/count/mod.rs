//! The counters.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod chars;
mod cl100k;
mod claude;
mod conversation;
mod counter;
mod estimate;
mod long_text;
mod memo;
mod o200k;
mod tally;
mod tool;
mod vocabulary;

pub use cl100k::cl100k;
pub use claude::{Ctok, Wheel};
pub use conversation::Part;
pub use counter::{CountFlags, Counter, FLAGS};
pub use estimate::{Features, estimate, features};
pub use o200k::O200k;
pub use tally::Tally;
pub use tool::ShownTool;
