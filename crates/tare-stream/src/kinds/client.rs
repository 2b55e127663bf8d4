//! The `client` record.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// The `client` of a server that no known client configures.
pub const UNKNOWN_CLIENT: &str = "unknown";

pub(super) fn unknown_client() -> String {
    UNKNOWN_CLIENT.to_owned()
}

/// Which client is measured, and where. The first filter resolves it and later ones obey it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename = "client")]
pub struct ClientRecord {
    /// The client's id.
    pub client: String,
    /// Its version, if given or found.
    pub version: Option<String>,
    /// The newest release whose own load is on record. It is counted when `version` is null.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub newest_on_record: Option<String>,
    /// The model that it would use.
    pub model: Option<String>,
    /// That model's window, in tokens.
    pub context_window: Option<u64>,
    /// The folder in which the client is started.
    pub project: Option<String>,
    /// The home folder; null under `project_only`.
    pub home: Option<String>,
    /// The folder of managed settings; null under `project_only`.
    pub managed_dir: Option<String>,
    /// Whether only the repository's shared files count.
    #[serde(default)]
    pub project_only: bool,
    /// Whether `--trust` was given. It lets later filters read files; it never lets them run any.
    #[serde(default)]
    pub trust: bool,
    /// What `--set` gave the client's own variables. A URL is cut down to its host.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub set: IndexMap<String, String>,
    /// The subagent that is measured in place of the main conversation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// Whether the client runs without a terminal.
    #[serde(default, skip_serializing_if = "super::is_false")]
    pub headless: bool,
    /// The files of `--try`: settings that are laid over the user's.
    #[serde(default, rename = "try", skip_serializing_if = "Vec::is_empty")]
    pub try_files: Vec<String>,
    /// The folders of `--plugin-dir`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub plugin_dirs: Vec<String>,
    /// Whether its posture and its items' `load` were read from a real request, and so are final.
    #[serde(default, skip_serializing_if = "super::is_false")]
    pub from_request: bool,
}
