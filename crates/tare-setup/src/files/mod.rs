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
pub mod syntax;
pub mod values;
pub mod yaml;

pub use client_file::ClientFile;
pub use fingerprint::fingerprint;
pub use front_matter::Parsed;
pub use places::{file_name, folder_of, slashed, stem, way_down, without_dots};
pub use reach::{Json, Loaded, Reach, Text};
pub use settings::{Layer, ReadState, Settings, Trust, read_each};
pub use syntax::{Stance, Syntax};
pub use values::{
    is_list_of, is_table_of, members, merge, one_or_many, string_or_strings, strings,
};
