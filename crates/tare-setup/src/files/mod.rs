//! Reading a client's files: where they are, where they may lie, and what they hold.

pub mod client_file;
pub mod env_file;
pub mod fingerprint;
pub mod front_matter;
pub mod git_index;
pub mod ignored;
pub mod js_literal;
pub mod markdown;
pub mod places;
pub mod reach;
pub mod settings;
mod subfolders;
pub mod submodules;
pub mod syntax;
pub mod trust;
pub mod values;
pub mod yaml;
