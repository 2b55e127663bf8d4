//! What several client modules have in common.

pub mod dialect;
pub mod draft;
pub mod env_file;
pub mod layer;
pub mod listing;
pub mod places;
pub mod releases;
pub mod schema_subset;
pub mod tools;
