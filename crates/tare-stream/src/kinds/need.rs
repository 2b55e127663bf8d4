//! The `need` record.

use serde::{Deserialize, Serialize};

/// What a `need` record names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Needed {
    /// A tool, as the model sees it. A `*` in the name stands for any text.
    Tool,
    /// An agent.
    Agent,
    /// A skill or command.
    Skill,
    /// A server, with all its tools.
    Server,
    /// A plugin.
    Plugin,
    /// A part of the client's own prompt.
    Prompt,
    /// Anything of this name, which the user asked to keep. A `*` stands for any text.
    Any,
}

/// Something that must not be cut, although the transcripts may show no call to it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename = "need")]
pub struct Need {
    /// The client's id.
    pub client: String,
    /// What kind of thing it is.
    pub of: Needed,
    /// Its name.
    pub name: String,
    /// Why it is needed, in words.
    pub why: String,
    /// The plugin or agent that needs it, if it is needed only as long as that stays.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
}
