//! The `usage` record.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{is_false, is_zero};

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
    /// Reads of one server's resources.
    Server,
    /// Work that one part of the client's own prompt is about.
    Prompt,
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
    /// The part of `cache_write` that was kept for an hour, which costs more.
    #[serde(skip_serializing_if = "is_zero")]
    pub cache_write_1h: u64,
}

impl std::ops::Add for InputTokens {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            uncached: self.uncached.saturating_add(other.uncached),
            cache_read: self.cache_read.saturating_add(other.cache_read),
            cache_write: self.cache_write.saturating_add(other.cache_write),
            cache_write_1h: self.cache_write_1h.saturating_add(other.cache_write_1h),
        }
    }
}

/// What decides the price of a request's tokens.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Rate {
    /// The model that answered.
    pub model: Option<String>,
    /// Whether it ran in fast mode.
    #[serde(skip_serializing_if = "is_false")]
    pub fast: bool,
    /// Whether it was kept within the United States.
    #[serde(skip_serializing_if = "is_false")]
    pub us_only: bool,
}

/// The requests that were made at one rate.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RatedRequests {
    /// Their model and mode.
    #[serde(flatten)]
    pub rate: Rate,
    /// How many there were.
    pub count: u64,
    /// Their input.
    pub input: InputTokens,
}

/// What the record of requests says of the transcripts that were counted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct History {
    /// How many sessions the requests were made in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sessions: Option<u64>,
    /// The days from `first` to `last`, counting both. None if no request has a date.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub days: Option<u64>,
    /// How many of those days have a request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub days_in_use: Option<u64>,
    /// The length of the period that the user chose, which is more if the transcripts start later.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub days_asked: Option<u64>,
    /// The first day that was looked at, in UTC.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first: Option<String>,
    /// The day of the newest request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last: Option<String>,
    /// The same requests, by model and mode.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub by_model: Vec<RatedRequests>,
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
    /// How many of those were a subagent's, by the subagent's type.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub by_agent: BTreeMap<String, u64>,
    /// For requests, their input.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<InputTokens>,
    /// For requests, where they come from.
    #[serde(flatten)]
    pub history: History,
}

impl Usage {
    /// The share of all input that was read from the cache.
    pub fn cache_hit_rate(&self) -> Option<f64> {
        let InputTokens { uncached, cache_read, cache_write, .. } = self.input?;
        let all = uncached as f64 + cache_read as f64 + cache_write as f64;
        (all > 0.0).then(|| cache_read as f64 / all)
    }
}
