//! MCP servers: from an entry in a file to a launch, and from what is served to what is sent.

mod dialect;
mod draft;
pub mod entry;
mod fields;
pub mod handshake;
pub mod network;
pub mod patterns;
pub mod policy;
pub mod present;
pub mod schema_subset;
pub(crate) mod server_files;
pub mod tools;
pub mod variables;

pub use dialect::{Dialect, Form, brace_bare_names};
pub use draft::{Clash, Draft, Drafts, EntryReading};
pub use patterns::{Patterns, fits};
pub use policy::{NameList, NameRule};
pub use present::{instructions_item, tool_item};
pub use tools::{
    Registry, exclude_instructions, filled, is_for_apps_only, reject_list, sdk_ordered, shortened,
    underscored,
};
pub use variables::replace_each;
