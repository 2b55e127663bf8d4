//! Items: the records that cost tokens.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::client::unknown_client;
use super::{Basis, is_false, is_zero};
use crate::Range;

/// Which kind of item a record is.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "kebab-case")]
pub enum ItemKind {
    /// An MCP tool.
    #[default]
    Tool,
    /// An MCP server's instructions.
    Instructions,
    /// An entry in the listing of agents.
    Agent,
    /// An entry in the listing of skills and commands.
    Skill,
    /// An instruction file.
    Memory,
    /// Any other text that the user's set-up adds, such as a hook's output.
    Injected,
    /// A part of the client's own load.
    Builtin,
    /// A part of the conversation in a real request.
    Message,
}

/// Whose an item is, which decides the totals that it counts in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    /// The user's set-up added it.
    User,
    /// The client sends it of its own accord.
    Client,
    /// It was said in the conversation.
    Conversation,
}

impl ItemKind {
    /// The item kind that a record's `kind` names, if it names one.
    pub fn of(kind: &str) -> Option<Self> {
        match kind {
            "tool" => Some(Self::Tool),
            "instructions" => Some(Self::Instructions),
            "agent" => Some(Self::Agent),
            "skill" => Some(Self::Skill),
            "memory" => Some(Self::Memory),
            "injected" => Some(Self::Injected),
            "builtin" => Some(Self::Builtin),
            "message" => Some(Self::Message),
            _ => None,
        }
    }

    /// Whose the items of this kind are.
    pub fn owner(self) -> Owner {
        match self {
            Self::Builtin => Owner::Client,
            Self::Message => Owner::Conversation,
            _ => Owner::User,
        }
    }
}

/// Which part of a request a `builtin`, `injected` or `message` item is. Make one with `into()`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum Part {
    /// A section of the client's prompt.
    Prompt,
    /// A tool of the client, or in a message its result.
    Tool,
    /// An agent of the client.
    Agent,
    /// A skill of the client.
    Skill,
    /// The client's words around the user's items.
    Frame,
    /// What a hook prints.
    Hook,
    /// An output style.
    Style,
    /// The user's text in place of the client's prompt.
    SystemPrompt,
    /// One that no rule depends on, or that a later release wrote.
    Other(String),
}

static PART_WORDS: [(Part, &str); 8] = [
    (Part::Prompt, "prompt"),
    (Part::Tool, "tool"),
    (Part::Agent, "agent"),
    (Part::Skill, "skill"),
    (Part::Frame, "frame"),
    (Part::Hook, "hook"),
    (Part::Style, "style"),
    (Part::SystemPrompt, "system-prompt"),
];

impl From<&str> for Part {
    fn from(word: &str) -> Self {
        let known = PART_WORDS.iter().find(|row| row.1 == word);
        known.map_or_else(|| Self::Other(word.to_owned()), |row| row.0.clone())
    }
}

impl From<String> for Part {
    fn from(word: String) -> Self {
        word.as_str().into()
    }
}

impl From<Part> for String {
    fn from(part: Part) -> Self {
        (*part).to_owned()
    }
}

/// Its word in the stream.
impl std::ops::Deref for Part {
    type Target = str;

    fn deref(&self) -> &str {
        match self {
            Self::Other(word) => word,
            known => PART_WORDS.iter().find(|row| row.0 == *known).map_or("", |row| row.1),
        }
    }
}

/// When an item is paid for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Load {
    /// In every request.
    Upfront,
    /// Only `text.deferred` is in every request.
    Deferred,
    /// Never: the client drops it.
    Excluded,
    /// Deferred if the pool crosses the posture's threshold, which `verdict` works out.
    Threshold,
    /// It cannot be told.
    Unknown,
}

/// What makes the client send an item's `text.on_use`, later in a session.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Trigger {
    /// It loads by itself when a file is worked on: a rule with paths, a subfolder's instructions.
    Touch,
    /// The model or the user asks for it: a skill's body, an agent's prompt.
    Call,
}

/// Whose configuration something comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scope {
    /// The organisation's.
    Managed,
    /// The user's, for this project only.
    Local,
    /// The project's, shared with all who clone it.
    Project,
    /// The user's, for every project.
    User,
    /// A plugin's.
    Plugin,
    /// The account's, which the user's provider serves.
    Account,
    /// Named on the command line or in a `launch` record.
    Given,
}

/// The strings of a record, by key: `upfront`, `deferred`, `on_use` or `wire`.
pub type Texts = IndexMap<String, String>;

/// A figure for each key of `text`, by the name of the unit.
pub type Counts<T = u64> = IndexMap<String, IndexMap<String, T>>;

/// How much of a description the client cut off, in UTF-16 units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shortening {
    /// The length as written.
    pub from: usize,
    /// The length that is kept; 0 when only the name is.
    pub to: usize,
}

/// Something that a client sends, or would send.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Item {
    /// Which kind it is.
    pub kind: ItemKind,
    /// The client's id.
    #[serde(default = "unknown_client")]
    pub client: String,
    /// For `builtin`, `injected` and `message`, which part it is, such as `prompt` or `hook`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub of: Option<Part>,
    /// For a tool or instructions, the name of the `server` record.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server: Option<String>,
    /// A tool's name as served, or an entry's as listed. For `memory`, a path that is the same on
    /// every machine.
    pub name: String,
    /// A tool's name as the model sees it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sent_name: Option<String>,
    /// Whose configuration it comes from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<Scope>,
    /// The plugin that brings it, as the client's settings name it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plugin: Option<String>,
    /// Its file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// Why it is loaded, where its path does not say: the import or setting that brought it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<String>,
    /// A tool as served, with every spelling kept.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub definition: Option<Box<RawValue>>,
    /// What is sent.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub text: Texts,
    /// Set when `text.on_use` can load later. That holds for an `excluded` item too, which is then
    /// only missing from the fixed load.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trigger: Option<Trigger>,
    /// Whether a tool is loaded up front even when others are deferred.
    #[serde(default, skip_serializing_if = "is_false")]
    pub pinned: bool,
    /// Set when the client shortens the description.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cut: Option<Shortening>,
    /// The length of an agent's description, in UTF-16 units.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description_chars: Option<usize>,
    /// Whether that is over our advisory length.
    #[serde(default, skip_serializing_if = "is_false")]
    pub long_description: bool,
    /// Whether a secret was taken out of the text, which changes its count a little.
    #[serde(default, skip_serializing_if = "is_false")]
    pub scrubbed: bool,
    /// The most UTF-16 units that it may send beyond its `text`, as a hook that was not run may.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unseen_chars: Option<u64>,
    /// For a hook, a hash of its definition and its script, which shows when it has changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<String>,
    /// For counts that come from a table, how they are known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub basis: Option<Basis>,
    /// The day of the user's session from which it was taken, as YYYY-MM-DD.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_date: Option<String>,
    /// Whether a real request had it and the prediction did not.
    #[serde(default, skip_serializing_if = "is_false")]
    pub unpredicted: bool,
    /// Whether a real request has it and its size cannot be known, as with an image.
    #[serde(default, skip_serializing_if = "is_false")]
    pub uncounted: bool,
    /// How many line breaks, each between two other items, belong to it besides its `text`. Each
    /// counts as one in every unit; joined into one text, they would count as fewer.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub separators: u64,
    /// From `tok-count`: `tokens.KEY.UNIT`.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub tokens: Counts,
    /// From `tok-count`: `ranges.KEY.UNIT`, for each count that is an estimate.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub ranges: Counts<Range>,
    /// From `tok-count`: for a unit that can be counted in several ways, the way that was used.
    /// Counts are comparable only when this is equal.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub methods: IndexMap<String, String>,
    /// From `tok-count`: a tool's `split.description.UNIT` and `split.schema.UNIT`.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub split: Counts,
    /// From `tok-count`: `properties.NAME.UNIT`, for each property at the top of a tool's schema.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub properties: Counts,
    /// From `tok-count`: the definitions in a tool's schema that nothing refers to, as `$defs/NAME`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unused: Vec<String>,
    /// When it is paid for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub load: Option<Load>,
    /// Why, when it is excluded or the cause is not the client's mode.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl Item {
    /// An item with no text yet.
    pub fn new(kind: ItemKind, client: &str, name: &str) -> Self {
        Self { kind, client: client.to_owned(), name: name.to_owned(), ..Self::default() }
    }

    /// Sets `text.upfront`.
    pub fn set_upfront(&mut self, text: impl Into<String>) {
        self.text.insert("upfront".to_owned(), text.into());
    }

    /// Sets `text.deferred`.
    pub fn set_deferred(&mut self, text: impl Into<String>) {
        self.text.insert("deferred".to_owned(), text.into());
    }

    /// Sets `text.on_use`, unless that is blank or the client drops the item.
    pub fn set_on_use(&mut self, trigger: Trigger, text: impl Into<String>) {
        let text = text.into();
        if !self.is_excluded() && !text.trim().is_empty() {
            self.text.insert("on_use".to_owned(), text);
            self.trigger = Some(trigger);
        }
    }

    /// Says that the client drops it, now and later. The first reason stands.
    pub fn exclude(&mut self, reason: impl Into<String>) {
        if self.trigger.take().is_some() {
            self.text.shift_remove("on_use");
            self.load = None;
        }
        self.exclude_until_used(reason);
    }

    /// [`Self::exclude`] if the condition holds.
    pub fn exclude_if(&mut self, holds: bool, reason: impl Into<String>) {
        if holds {
            self.exclude(reason);
        }
    }

    /// Says that nothing of it is in the fixed load, while `text.on_use` can still load later.
    pub fn exclude_until_used(&mut self, reason: impl Into<String>) {
        if !self.is_excluded() {
            self.load = Some(Load::Excluded);
            self.reason = Some(reason.into());
        }
    }

    /// The name that the client calls a tool by: `sent_name`, or else its deferred text.
    pub fn called_as(&self) -> Option<&String> {
        self.sent_name.as_ref().or(self.text.get("deferred"))
    }

    /// Whether it is a tool, of a server or of the client's own.
    pub fn is_any_tool(&self) -> bool {
        self.kind == ItemKind::Tool || self.of == Some(Part::Tool)
    }

    /// Whether it is the text of a hook.
    pub fn is_hook(&self) -> bool {
        self.kind == ItemKind::Injected && self.of == Some(Part::Hook)
    }

    /// Whether the client drops it. Such an item may have no text, and so no counts.
    pub fn is_excluded(&self) -> bool {
        self.load == Some(Load::Excluded)
    }
}
