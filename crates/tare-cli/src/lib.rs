//! What every context-tare program needs in order to be a command.
//!
//! A [`Filter`] is a table of [`flags`] and a function. The table turns a command line into
//! arguments, and also into help and completions. The function gets those arguments, an [`Env`]
//! and its input, and gives an [`Exit`], which [`exit`] turns into a status and a message.
//!
//! The rest is what those functions use: [`files`] read within a limit and replaced atomically,
//! child processes in [`os`], [`temporary`] folders, users' `jq` expressions, and the [`wording`]
//! of messages. Neither a child nor a temporary file outlives the program, even after a signal.

mod env;
pub mod exit;
pub mod files;
mod filter;
pub mod flags;
#[cfg(feature = "jq")]
pub mod jq;
pub mod os;
pub mod parallel;
pub mod temporary;
pub mod wording;

pub use env::{Env, variable_key};
pub use exit::Exit;
pub use filter::Filter;
