//! What to cut from a request, and how.
//!
//! A [`Cut`] is one thing that could go, with the [`Edit`] that takes it out and what that saves.
//! A `survey` of a ledger finds cuts: [`uses`] says what must stay, and `levers` put each change in
//! the client's own settings. They read only the stream's records, so a saved stream gets the same
//! advice as a fresh one.
//!
//! [`advice`] gives cuts with the savings that the ledger shows. A [`Plan`] is given a way to
//! measure the set-up again, and keeps the cuts that prove to save.

mod advice;
mod cut;
mod edit;
mod levers;
mod plan;
mod setting;
mod survey;
pub mod uses;

pub use advice::advice;
pub use cut::{Cut, Topic, ranked};
pub use edit::{Edit, Merge};
pub use levers::takes_plans;
pub use plan::{MeasureWith, Plan, Saving, agent_tools, largest_cuts};
pub use setting::{MARK, Setting};
