//! The records of past sessions: `turn`, `spend` and `move`.

use serde::{Deserialize, Serialize};

use super::{InputTokens, Rate, Scope, is_false, is_zero};

/// The conversation that a record belongs to: a session's main one, or one of its subagents'.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Conversation {
    /// The client's id.
    pub client: String,
    /// The folder in which the session started.
    pub project: Option<String>,
    /// The session's id.
    pub session: String,
    /// The subagent's type, such as `Explore`. None for the main conversation.
    pub agent: Option<String>,
    /// Tells apart the subagents of one session.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent_id: Option<String>,
}

/// One billed request.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename = "turn", default)]
pub struct Turn {
    /// Where it was sent.
    #[serde(flatten)]
    pub conversation: Conversation,
    /// The provider's id for its answer.
    pub id: Option<String>,
    /// When it was answered, as the transcript writes it: RFC 3339, in UTC.
    pub date: Option<String>,
    /// The release of the client.
    pub version: Option<String>,
    /// Whether the client ran without a terminal.
    #[serde(skip_serializing_if = "is_false")]
    pub headless: bool,
    /// Its model and mode.
    #[serde(flatten)]
    pub rate: Rate,
    /// All of its input.
    pub billed: u64,
    /// The same, by what the cache did with it.
    pub input: InputTokens,
    /// What the model wrote, hidden thinking included.
    pub output: u64,
    /// The price of input and output. None if the model has no known price.
    pub dollars: Option<f64>,
    /// The input that the request before it had too, and that was not read from the cache.
    #[serde(skip_serializing_if = "is_zero")]
    pub rewritten: u64,
    /// Why it was not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rewritten_after: Option<CacheMiss>,
    /// What it cost beyond reading it from the cache.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rewritten_dollars: Option<f64>,
}

/// Why a request did not find the conversation so far in the cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CacheMiss {
    /// The cache had expired.
    Pause,
    /// The model, the tools or something else near the start had changed.
    Change,
}

/// Why tokens were billed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    /// The client's own load and reminders, and the API's framing.
    Client,
    /// The user's fixed items.
    Added,
    /// The two together, where a transcript cannot tell them apart.
    Fixed,
    /// What loaded on use: skills, tools, rules and hooks' text.
    Loaded,
    /// A tool's result.
    Result,
    /// The user's words.
    Typed,
    /// The model's earlier answers, thinking and calls, sent again.
    Model,
    /// The summary that a compaction left.
    Summary,
    /// What the model wrote.
    Output,
    /// Requests that have no `turn`, such as compaction and titles.
    Side,
    /// The bill less all the rest.
    Unexplained,
}

/// How the size of a [`Spend`] is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Sizing {
    /// Its text was counted with the model's tokenizer.
    #[default]
    Counted,
    /// Its text was counted with another tokenizer, since we lack the model's.
    Estimated,
    /// The transcript lacks its text, so the size is taken from the bill.
    Billed,
}

/// One thing in one conversation, and what it came to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename = "spend")]
pub struct Spend {
    /// Where it was sent.
    #[serde(flatten)]
    pub conversation: Conversation,
    /// Why.
    pub cause: Cause,
    /// Which sort of thing it is: an item's kind, or for `builtin` and `injected` its `of`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub of: Option<String>,
    /// An item's name, or for a result the tool's, as the model sees it.
    pub name: Option<String>,
    /// For a result, the file that was read or the program that was run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// The MCP server that it comes from.
    pub server: Option<String>,
    /// The plugin that it comes from.
    pub plugin: Option<String>,
    /// Whose configuration it comes from, where the transcript shows that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<Scope>,
    /// Whether it is in the fixed load that the conversation started with.
    #[serde(default, skip_serializing_if = "is_false")]
    pub opening: bool,
    /// Its size. Only `unexplained` can be negative.
    pub tokens: i64,
    /// How many requests carried it.
    pub requests: u64,
    /// The input tokens that it came to.
    pub carried: i64,
    /// What those cost. None if no model that carried it has a known price.
    pub dollars: Option<f64>,
    /// How its size is known.
    #[serde(default)]
    pub basis: Sizing,
}

/// Who moved the fixed load.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mover {
    /// A release of the client.
    Client,
    /// The user's account, as with a connector.
    Account,
    /// A plugin.
    Plugin,
    /// An MCP server.
    Server,
    /// The user, in a file or a setting.
    You,
    /// The bill moved, and the request did not.
    Provider,
}

/// One change in the fixed load between two sessions.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename = "move")]
pub struct Move {
    /// The client's id.
    pub client: String,
    /// The folder in which both sessions started.
    pub project: Option<String>,
    /// The id of the later session.
    pub session: String,
    /// When that started.
    pub date: Option<String>,
    /// Who moved it.
    pub by: Mover,
    /// What changed.
    pub name: String,
    /// By how much it grew. It is negative if it shrank.
    pub tokens: i64,
}
