//! What came of asking one server, or of reading what was saved of it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use tare_stream::Status;

use crate::failure::{Failure, Reason};
use crate::limits;

/// One server's answers. Until `report` has scrubbed them they may hold secrets.
#[derive(Clone)]
pub struct Capture {
    pub status: Status,
    pub reason: Option<Reason>,
    /// Absent when no list was read, which is not the same as an empty one.
    pub tools: Option<Tools>,
    pub instructions: Option<String>,
    pub terms: Terms,
    /// What the user should know, each to follow "server NAME: ".
    pub notes: BTreeSet<String>,
    /// Headers that were made while asking, and so are secrets that the entry does not show.
    pub made_headers: Vec<(String, String)>,
    /// Whether secrets were taken out before it was saved.
    pub scrubbed: bool,
}

/// How the list was asked for. Servers vary their lists by all of these.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Terms {
    pub transport: Option<String>,
    pub protocol_version: Option<String>,
    /// The capabilities that we declared.
    pub capabilities: Option<Value>,
    /// For how long a modern server says that its list holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ttl_ms: Option<u64>,
    /// Whether it says that the list is the same for all users.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cache_scope: Option<String>,
}

impl Default for Capture {
    fn default() -> Self {
        Self {
            status: Status::Measured,
            reason: None,
            tools: None,
            instructions: None,
            terms: Terms::default(),
            notes: BTreeSet::new(),
            made_headers: Vec::new(),
            scrubbed: false,
        }
    }
}

impl Capture {
    /// A server that was not asked.
    pub fn unasked(status: Status, reason: &str) -> Self {
        Self { status, reason: Some(reason.into()), ..Self::default() }
    }

    /// Records a failure. Any tools that came before it still count, as a floor.
    pub fn fail(&mut self, failure: Failure) {
        self.tools.take_if(|tools| tools.is_empty());
        self.status = if self.tools.is_some() { Status::Incomplete } else { failure.status() };
        self.reason = Some(failure.reason);
    }

    /// Marks a list that was not the same each time.
    pub fn mark_dynamic(&mut self, reason: &str) {
        self.status = Status::Dynamic;
        self.reason = Some(reason.into());
    }
}

/// The definitions of a server's tools, each as compact JSON with every spelling kept.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Tools {
    definitions: Vec<String>,
    bytes: usize,
}

impl Tools {
    /// Adds a tool, if the limits allow.
    pub fn push(&mut self, definition: &RawValue) -> Result<(), Failure> {
        let definition = tare_stream::json::compact(definition.get());
        if self.definitions.len() == limits::TOOLS {
            return Err(Failure::over_limit("its list has", &format!("{} tools", limits::TOOLS)));
        }
        if self.bytes + definition.len() > limits::LIST_BYTES {
            let limit = format!("{} MiB", limits::LIST_BYTES >> 20);
            return Err(Failure::over_limit("its list has", &limit));
        }
        self.bytes += definition.len();
        self.definitions.push(definition);
        Ok(())
    }

    pub fn definitions(&self) -> &[String] {
        &self.definitions
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn is_empty(&self) -> bool {
        self.definitions.is_empty()
    }
}
