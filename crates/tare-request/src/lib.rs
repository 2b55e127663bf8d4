//! Requests that were really sent to a model. It knows the APIs, and no client.
//!
//! `body` reads each API's format into one [`Request`]. [`log::read`] finds such bodies in HAR
//! files and proxies' logs, and gives a [`SentRequest`]: the request with what its source says
//! about it. [`cut`] parts that into items, at the headings that the caller names.

mod billed;
mod body;
pub mod cut;
mod har;
mod limits;
pub mod log;

pub use billed::in_value as billed_in;
pub use body::{Block, Message, Request, Role, Tool, ToolForm, anthropic};
pub use limits::{LARGEST_BODY, parse};
pub use log::LogEntry;
use serde_json::Value;
use tare_stream::{Item, Status, Warning};

/// A request, and what its source says about it.
#[derive(Clone, Debug, Default)]
pub struct SentRequest {
    /// The request.
    pub request: Request,
    /// The input tokens that the API reported.
    pub billed: Option<u64>,
    /// The id of its session.
    pub session: Option<String>,
    /// When it was sent, as the source writes it.
    pub date: Option<String>,
    /// The release of the client that sent it.
    pub version: Option<String>,
    /// Whether the client ran without a terminal.
    pub headless: Option<bool>,
    /// The file that it was read from.
    pub path: Option<String>,
    /// Whether it is a subagent's or a side question's, and not the main conversation's.
    pub is_side: bool,
    /// What the source lacks or could not give. Any of these makes the totals lower bounds.
    pub gaps: Vec<Warning>,
    /// Whether the source lacks some of the fixed load, whose size only `billed` then shows.
    pub is_partial: bool,
    /// Whether it lacks the client's notes among the messages, so that `exact` stands for them.
    pub lacks_notes: bool,
    /// The folder in which the session started.
    pub folder: Option<std::path::PathBuf>,
    /// How the client was started, in its own word for that.
    pub entry_point: Option<String>,
    /// Which calls needed the user's permission, in the client's own word for that.
    pub permission_mode: Option<String>,
    /// The user's agent that the whole session ran as.
    pub agent: Option<String>,
    /// The first run of each hook.
    pub hooks: Vec<HookRun>,
    /// Items whose text the source holds apart, which shows exactly where each ends.
    pub exact: Vec<Item>,
    /// The servers that had not connected, where the source lists them.
    pub absent_servers: Option<Vec<(String, Status)>>,
}

/// What a hook printed.
#[derive(Clone, Debug)]
pub struct HookRun {
    /// Its event, such as `SessionStart`.
    pub event: String,
    /// Its command.
    pub command: String,
    /// Its output.
    pub stdout: String,
}

impl SentRequest {
    /// A request of which nothing more is known.
    pub fn new(request: Request) -> Self {
        Self { request, ..Self::default() }
    }

    /// Notes that a part is missing. `subject` names it, and `settle` says how to get it.
    pub fn note_gap(&mut self, subject: &str, message: &str, settle: &str) {
        self.gaps.push(Warning {
            message: message.to_owned(),
            floor: true,
            subject: Some(format!("request:{subject}")),
            settle: Some(settle.to_owned()),
            ..Warning::default()
        });
    }
}

/// The text, if it can be an id, a date or a release. Anything else may be somebody's words.
pub fn label(text: &str) -> Option<String> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.:+".contains(c);
    ((1..=64).contains(&text.len()) && text.chars().all(is_plain)).then(|| text.to_owned())
}

/// The members of a list. A lone value is a list of one, and null a list of none.
pub fn one_or_many(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(members) => members,
        one => std::slice::from_ref(one),
    }
}
