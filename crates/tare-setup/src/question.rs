//! Asking a client itself what it loads, for the things that files cannot show.

use std::collections::BTreeMap;
use std::process::Command;

use serde_json::Value;
use tare_stream::OwnCost;

/// How to ask one client. Running it is the caller's business.
pub trait Askable {
    /// Adds to the client's command the arguments and variables with which it answers and calls no
    /// model. Gives the line to write to it.
    fn question(&self, command: &mut Command) -> String;

    /// The answer in one frame of the client's output, if this is the frame that holds it.
    fn answer(&self, frame: &Value) -> Option<Answer>;
}

/// What a client said. Whatever it left out is `None`.
#[derive(Clone, Debug, Default)]
pub struct Answer {
    /// Its model.
    pub model: Option<String>,
    /// The window that compaction works within.
    pub auto_compact_window: Option<u64>,
    /// The size at which it compacts; `None` also while compaction is off.
    pub auto_compact_threshold: Option<u64>,
    /// Whether it defers tools now.
    pub defers: Option<bool>,
    /// Whether it decided that by the size of the pool.
    pub by_threshold: Option<bool>,
    /// What it adds itself.
    pub own_cost: Option<OwnCost>,
    /// Its MCP tools, by the name that the model sees.
    pub tools: Option<BTreeMap<String, AnsweredTool>>,
    /// The names of its agents, without the built-in ones.
    pub agents: Option<Vec<String>>,
    /// Its skills, without the built-in ones: each one's path, or else its name.
    pub skills: Option<Vec<String>>,
    /// The paths of its instruction files.
    pub memory: Option<Vec<String>>,
}

/// One MCP tool in an answer.
#[derive(Clone, Debug)]
pub struct AnsweredTool {
    /// Its server.
    pub server: Option<String>,
    /// Whether it is loaded even while others are deferred.
    pub pinned: Option<bool>,
}
