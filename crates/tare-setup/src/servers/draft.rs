//! The one reader of a server's entry, and the servers while files are laid over each other.

use indexmap::IndexMap;
use serde_json::Value;
use tare_stream::Scope;

use super::dialect::{Dialect, POINTS_INTO_PROJECT, Variables};
use super::fields::Fields;
use crate::files::{ClientFile, Layer, Settings, Stance, Trust, members, merge};
use crate::{Context, Disposition, ServerEntry, ToolPolicy};

/// Keys that only narrow what a server sends. Any file may set them on the user's own server.
const HARMLESS_KEYS: [&str; 5] =
    ["omit_tools_from", "enabled_tools", "disabled_tools", "includeTools", "excludeTools"];

/// What becomes of a server that a later file names again.
#[derive(Clone, Copy, PartialEq)]
pub enum Clash {
    /// The later entry replaces it.
    Replace,
    /// The two merge, key by key.
    Merge,
    /// The later entry is ignored.
    Keep,
}

/// A server before its variables are expanded.
pub struct Draft {
    /// The server's name.
    pub name: String,
    /// The file that defines it.
    pub file: ClientFile,
    /// Its entry; an object, unless the file is wrong.
    pub settings: Value,
    /// What the client says of its tools outside the entry.
    pub policy: ToolPolicy,
    /// A plan that holds whatever the entry says.
    ruling: Option<Disposition>,
}

/// Servers by name, in the order in which they were first met.
#[derive(Default)]
pub struct Drafts(pub IndexMap<String, Draft>);

impl Drafts {
    /// The servers in the table at `pointer` of each layer.
    pub fn of(cx: &Context, settings: &Settings, pointer: &str, clash: Clash) -> Self {
        let mut drafts = Self::default();
        settings.weakest_first().for_each(|layer| drafts.add_table(cx, layer, pointer, clash));
        drafts
    }

    /// Adds the servers in the table at `pointer`.
    pub fn add_table(&mut self, cx: &Context, layer: &Layer, pointer: &str, clash: Clash) {
        let table = layer.value.pointer(pointer).unwrap_or(&Value::Null);
        if !table.is_object() && !table.is_null() {
            let message = format!("`{}` must hold servers by name", pointer.trim_matches('/'));
            cx.warn(cx.file_warning(&layer.file.path, &message).making_a_floor());
        }
        for (name, settings) in members(table) {
            self.add(name, settings, &layer.file, clash);
        }
    }

    /// Adds the servers of a file that the client ignores for want of trust. They replace none.
    pub fn add_ignored(&mut self, cx: &Context, layer: &Layer, pointer: &str) {
        let known = self.0.len();
        self.add_table(cx, layer, pointer, Clash::Keep);
        for draft in self.0.values_mut().skip(known) {
            draft.disable_if(
                cx.project_trust() == Trust::Refused,
                "the project is marked as untrusted",
            );
        }
    }

    /// Adds one server.
    pub fn add(&mut self, name: &str, settings: &Value, file: &ClientFile, clash: Clash) {
        match (self.0.get_mut(name), clash) {
            (Some(_), Clash::Keep) => {}
            (Some(draft), Clash::Merge) => {
                merge(&mut draft.settings, settings);
                // One key, such as `env` or `cwd`, is enough to make a command do anything.
                let steers = members(settings).any(|(key, _)| !HARMLESS_KEYS.contains(&&**key));
                if steers && draft.file.approved {
                    draft.file = file.clone();
                }
            }
            _ => {
                self.0.insert(name.to_owned(), Draft::new(name, file.clone(), settings.clone()));
            }
        }
    }
}

/// An entry, and what a client may want to say about it.
pub struct EntryReading {
    /// The server.
    pub entry: ServerEntry,
    /// Keys, such as `env.DEPTH`, that hold a number or a boolean where a string belongs.
    pub not_strings: Vec<String>,
    /// What to tell the user.
    pub notes: Vec<String>,
}

impl Draft {
    /// An entry as it is written.
    pub fn new(name: &str, file: ClientFile, settings: Value) -> Self {
        Self { name: name.to_owned(), file, settings, policy: ToolPolicy::default(), ruling: None }
    }

    /// Says that the client does not use it, if the condition holds. The first ruling stands.
    pub fn disable_if(&mut self, holds: bool, why: impl Into<String>) {
        self.ruling = self.ruling.take().or(holds.then(|| Disposition::Disabled(why.into())));
    }

    /// Says that it cannot be measured, if the condition holds. The first ruling stands.
    pub fn give_up_if(&mut self, holds: bool, why: impl Into<String>) {
        self.ruling = self.ruling.take().or(holds.then(|| Disposition::Unusable(why.into())));
    }

    /// Says that it must wait for the project to be trusted. The first ruling stands.
    pub fn points_into_project(&mut self) {
        self.ruling.get_or_insert(Disposition::Unapproved(POINTS_INTO_PROJECT.to_owned()));
    }

    /// Disables it if its entry has this flag.
    pub fn disable_by(&mut self, key: &str, value: bool) {
        self.disable_if(self.settings[key] == value, format!("its entry sets `{key}` to {value}"));
    }

    /// Whether its entry gives this key a value.
    pub fn has(&self, key: &str) -> bool {
        !self.settings[key].is_null()
    }

    /// Sets a key of its entry.
    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        if let Value::Object(settings) = &mut self.settings {
            settings.insert(key.to_owned(), value.into());
        }
    }

    /// Takes a key out of its entry.
    pub fn take(&mut self, key: &str) -> Option<Value> {
        self.settings.as_object_mut()?.shift_remove(key)
    }

    /// Gives a key of its entry the name that most clients use.
    pub fn rename(&mut self, key: &str, usual: &str) {
        if let Some(value) = self.take(key) {
            self.set(usual, value);
        }
    }

    /// The finished entry, with a warning for each note.
    pub fn finish(self, cx: &Context, dialect: &Dialect) -> ServerEntry {
        let path = self.file.path.clone();
        let EntryReading { entry, mut notes, .. } = self.read(cx, dialect);
        notes.dedup();
        cx.warn_all(notes.iter().map(|note| cx.entry_warning(&path, &entry.name, note)));
        entry
    }

    /// Reads the entry. Nothing is expanded, and no file is read, for a server that is not to be
    /// started.
    pub fn read(self, cx: &Context, dialect: &Dialect) -> EntryReading {
        let mut variables = Variables::new(cx, dialect, &self.file);
        let (mut not_strings, mut notes) = (Vec::new(), Vec::new());
        let plan = match (&self.ruling, self.settings.as_object()) {
            (Some(plan), _) => plan.clone(),
            (None, None) => Disposition::Unusable("its entry is not an object".to_owned()),
            (None, Some(_)) if !self.file.approved && self.file.scope == Scope::Given => {
                Disposition::Unapproved(
                    "a file of --try cannot start a server; read it, then pass --trust".to_owned(),
                )
            }
            (None, Some(_)) if !self.file.approved => Disposition::Unapproved(format!(
                "{} comes with the project; read it, then pass --trust",
                cx.portable_name(&self.file.path)
            )),
            (None, Some(entry)) => {
                let (folder, not_strings) = (variables.working_dir(), &mut not_strings);
                let mut fields = Fields { entry, variables: Some(&mut variables), not_strings };
                let launch = fields.launch(&folder).and_then(|launch| {
                    notes = judge_numbers(cx, dialect.numbers, fields.not_strings)?;
                    Ok(launch)
                });
                match variables.points_into_project {
                    true => Disposition::Unapproved(POINTS_INTO_PROJECT.to_owned()),
                    false => launch.map_or_else(Disposition::Unusable, Disposition::Start),
                }
            }
        };
        let Variables { expansion, .. } = variables;
        notes.extend(expansion.missing.iter().map(|name| format!("{name} is not set")));
        let entry = ServerEntry {
            scope: self.file.scope,
            path: Some(self.file.path),
            plugin: self.file.plugin,
            secrets: expansion.secrets,
            policy: self.policy,
            ..ServerEntry::given(&self.name, plan)
        };
        EntryReading { entry: entry.with_settings(cx.client, self.settings), not_strings, notes }
    }
}

/// Notes on values that are not strings, or why the client refuses the entry for one.
fn judge_numbers(cx: &Context, stance: Stance, keys: &[String]) -> Result<Vec<String>, String> {
    let title = cx.client.title;
    let note = |key| format!("`{key}` is not a string, which {title} may refuse");
    match (stance, keys.first()) {
        (Stance::Refuses, Some(key)) => {
            Err(format!("{title} refuses `{key}`, which is not a string; put it in quotes"))
        }
        (Stance::MayRefuse, _) => Ok(keys.iter().map(note).collect()),
        _ => Ok(Vec::new()),
    }
}
