//! What came of asking one server, or of reading what was saved of it.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use tare_stream::{ItemKind, Status};

use crate::failure::{Cause, Failure, Reason};
use crate::limits;
use crate::object::Object;
use crate::revision::MODERN;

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
    /// Which of `resources`, `prompts` and `skills` the server declares.
    pub offers: Vec<String>,
    /// Whether the server was told where the project is.
    pub knows_root: bool,
    /// Whether it failed for want of `--login`.
    pub needs_login: bool,
    /// Secrets that the entry does not show, such as tokens, each under a name for what it is.
    pub made_secrets: Vec<(String, String)>,
    /// Whether secrets were taken out before it was saved.
    pub scrubbed: bool,
    /// The items that lost a secret, and how many UTF-16 units shorter that made each.
    pub shortened: HashMap<ItemKey, u64>,
}

/// An item of one server: its kind, and its name if it is a tool.
pub type ItemKey = (ItemKind, String);

pub fn item_key(kind: ItemKind, name: &str) -> ItemKey {
    (kind, if kind == ItemKind::Tool { name } else { "" }.to_owned())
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
    /// The number of tools on the first page, if that page said that more follow.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_page_tools: Option<usize>,
    /// Why a page that the server offered was not asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stopped_at: Option<Stop>,
    /// Whether the server left `tools` out of its capabilities.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub tools_undeclared: bool,
}

impl Terms {
    pub fn is_modern(&self) -> bool {
        self.protocol_version.as_deref().is_some_and(|version| MODERN.contains(&version))
    }
}

/// Where the reading of a list stopped short.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stop {
    FirstPage,
    EmptyCursor,
    RepeatedCursor,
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
            offers: Vec::new(),
            knows_root: false,
            needs_login: false,
            made_secrets: Vec::new(),
            scrubbed: false,
            shortened: HashMap::new(),
        }
    }
}

impl Capture {
    /// A server that was not asked.
    pub fn unasked(status: Status, reason: &str) -> Self {
        Self { status, reason: Some(reason.into()), ..Self::default() }
    }

    /// Records a failure. Any tools that came before it still count, as a lower bound.
    pub fn fail(&mut self, failure: Failure) {
        self.tools.take_if(|tools| tools.is_empty());
        self.status = if self.tools.is_some() { Status::Incomplete } else { failure.status() };
        self.needs_login = failure.cause == Cause::LoginNeeded;
        self.reason = Some(failure.reason);
    }

    /// Takes what a failed reading of the list gave, unless an earlier reading gave more.
    pub fn keep_larger(&mut self, tools: Tools) {
        if self.tools.as_ref().is_none_or(|kept| kept.bytes < tools.bytes) {
            self.tools = Some(tools);
        }
    }

    /// Notes what a server's answer to our greeting says, besides the revision.
    pub fn take_greeting(&mut self, greeting: &Object) {
        self.instructions = greeting.text("instructions");
        let declared = greeting.object("capabilities");
        let declares = |key| declared.as_ref().is_some_and(|it| it.raw(key).is_some());
        let extensions = declared.as_ref().and_then(|it| it.object("extensions"));
        let has_skills = extensions.is_some_and(|it| it.has("io.modelcontextprotocol/skills"));
        let offers = ["resources", "prompts"].into_iter().filter(|key| declares(key));
        self.offers = offers.chain(has_skills.then_some("skills")).map(str::to_owned).collect();
        self.terms.tools_undeclared = !declares("tools");
    }

    pub fn note(&mut self, note: impl Into<String>) {
        self.notes.insert(note.into());
    }

    /// The size of all that the server served, in bytes.
    pub fn size(&self) -> usize {
        self.tools.as_ref().map_or(0, |tools| tools.bytes)
            + self.instructions.as_ref().map_or(0, String::len)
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

    /// Keeps the first `count` tools.
    pub fn truncate(&mut self, count: usize) {
        self.definitions.truncate(count);
        self.bytes = self.definitions.iter().map(String::len).sum();
    }

    /// Changes the text of each tool. `edit` must keep it valid JSON.
    pub fn edit(&mut self, edit: impl Fn(&str) -> String) {
        self.definitions.iter_mut().for_each(|definition| *definition = edit(definition));
        self.bytes = self.definitions.iter().map(String::len).sum();
    }

    pub fn is_empty(&self) -> bool {
        self.definitions.is_empty()
    }
}
