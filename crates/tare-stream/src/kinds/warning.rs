//! The `warning` record.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Scope, is_false};

/// Something that the user should know, and what it is about.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "kind", rename = "warning")]
pub struct Warning {
    /// The filter that wrote it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    /// The client concerned; every client when there is none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client: Option<String>,
    /// The server concerned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server: Option<String>,
    /// The file concerned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The line in that file, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// The column in that line, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<usize>,
    /// What is the matter. It makes sense without the other fields.
    pub message: String,
    /// The servers that `--server` or `--skip` kept out of the stream.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<String>,
    /// The scopes whose items `--scope` kept out of the stream.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_out_scopes: Vec<Scope>,
    /// Whether something could not be read, which makes the client's total a floor.
    #[serde(default, skip_serializing_if = "is_false")]
    pub floor: bool,
    /// Whether the client is known to ignore the file too. The total stays a floor, since the file
    /// was meant to count, but nothing in it can sway the client.
    #[serde(default, skip_serializing_if = "is_false")]
    pub ignored: bool,
    /// For a floor, a stable name for what could not be measured, by which an allowance names it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    /// For a floor, the one line that would settle it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub settle: Option<String>,
    /// For a floor, a hash of all that decides what could not be measured. While the hash stays the
    /// same, the repository has not changed that thing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<String>,
}

impl Warning {
    /// A warning about one client.
    pub fn new(client: &str, message: impl Into<String>) -> Self {
        Self { client: Some(client.to_owned()), message: message.into(), ..Self::default() }
    }

    /// A warning about a file. The message starts with its path.
    pub fn in_file(client: &str, path: &Path, message: &str) -> Self {
        let path = path.display().to_string();
        Self { path: Some(path.clone()), ..Self::new(client, format!("{path}: {message}")) }
    }

    /// Says which server it is about.
    pub fn about_server(self, server: &str) -> Self {
        Self { server: Some(server.to_owned()), ..self }
    }

    /// Says that the total is now a floor.
    pub fn making_a_floor(self) -> Self {
        Self { floor: true, ..self }
    }
}
