//! The `usage` record.

use serde::{Deserialize, Serialize};

/// What a `usage` record counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Used {
    /// Requests to the model. This record is written only if every transcript was read, so with
    /// it, whatever has no record was not used.
    Requests,
    /// Calls to one tool.
    Tool,
    /// Tasks given to one agent.
    Agent,
    /// Uses of one skill or command.
    Skill,
}

/// The input of some requests, in tokens, as the API reported it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct InputTokens {
    /// Neither read from the cache nor written to it.
    pub uncached: u64,
    /// Read from the cache.
    pub cache_read: u64,
    /// Written to the cache.
    pub cache_write: u64,
}

/// How often something happened, by the client's own transcripts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename = "usage")]
pub struct Usage {
    /// The client's id.
    pub client: String,
    /// What is counted.
    pub of: Used,
    /// The name as the model sees it; none for requests.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// How many there were.
    pub count: u64,
    /// For requests, their input.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<InputTokens>,
}

impl Usage {
    /// The share of all input that was read from the cache.
    pub fn cache_hit_rate(&self) -> Option<f64> {
        let InputTokens { uncached, cache_read, cache_write } = self.input?;
        let all = uncached as f64 + cache_read as f64 + cache_write as f64;
        (all > 0.0).then(|| cache_read as f64 / all)
    }
}
