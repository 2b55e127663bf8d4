//! MCP servers: from an entry in a file to a launch, and from what is served to what is sent.

pub mod dialect;
pub mod draft;
pub mod entry;
pub mod fields;
pub mod handshake;
pub mod network;
pub mod oauth_app;
pub mod patterns;
pub mod policy;
pub mod present;
pub mod schema_subset;
pub mod server_files;
pub mod tools;
pub mod variables;
