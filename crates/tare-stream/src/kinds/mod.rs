//! Typed views of the records that pass between filters.
//!
//! A filter builds these to write new records and reads them with [`crate::Record::view`]. To pass
//! a record on it changes the `Record` itself, so that fields unknown to it survive.

mod client;
mod item;
mod need;
mod posture;
mod request;
mod server;
mod spend;
mod usage;
mod warning;

pub use client::{ClientRecord, UNKNOWN_CLIENT};
pub use item::{Counts, Item, ItemKind, Load, Owner, Part, Scope, Shortening, Texts, Trigger};
pub use need::{Need, Needed};
pub use posture::{
    Basis, Doubt, Mode, OwnCost, Posture, Setting, SettingsFile, Source, SourceState,
};
pub use request::{Api, RequestRecord, RequestSource};
pub use server::{Server, Status};
pub use spend::{CacheMiss, Cause, Conversation, Move, Mover, Sizing, Spend, Turn};
pub use usage::{History, InputTokens, Rate, RatedRequests, Usage, Used};
pub use warning::Warning;

/// The word that a record uses for a value such as [`Mode::DefersAll`].
pub fn word(value: &impl serde::Serialize) -> String {
    match serde_json::to_value(value) {
        Ok(serde_json::Value::String(word)) => word,
        _ => String::new(),
    }
}

fn is_false(flag: &bool) -> bool {
    !flag
}

fn is_zero(number: &u64) -> bool {
    *number == 0
}
