//! What is known of a request's items before it is cut.
//!
//! A description may hold a line that looks like the next entry, and a hook may print a heading.
//! Knowing an item's text shows where it really ends. Nothing known ever replaces what was sent.

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;
use tare_stream::{Item, ItemKind, Owner};

/// What a prediction says of the items that a request may hold.
#[derive(Default)]
pub struct KnownItems {
    /// The id of the client.
    pub(super) client: &'static str,
    /// By kind and name. Injected text is under its `of`, since a request does not name a hook.
    texts: HashMap<(ItemKind, String), Vec<KnownText>>,
    /// Whether an agent or skill is the client's own, where that is known.
    owners: HashMap<(ItemKind, String), bool>,
    /// The `of` and `name` of each part of the client's own load, in any recorded release.
    on_record: HashSet<(&'static str, &'static str)>,
    /// Instruction files and injected texts of the user's files, in the order of the listing.
    unmarked: Vec<Item>,
    /// The name of each instruction file's item, by its path.
    pub(super) names_of_files: HashMap<String, String>,
    /// The server and the served name of each predicted tool, by the name that is sent.
    pub(super) tools: HashMap<String, (Option<String>, String)>,
    pub(super) servers: IndexSet<String>,
    /// The servers that the client starts, by its settings.
    started: Vec<String>,
}

struct KnownText {
    text: String,
    /// Whether it is from the request's own source. A file may have changed since the request.
    is_exact: bool,
}

impl KnownItems {
    /// Knows only the `of` and `name` of each part of the client's own load.
    pub fn new(client: &'static str, on_record: HashSet<(&'static str, &'static str)>) -> Self {
        Self { client, on_record, ..Self::default() }
    }

    /// Adds a server that is configured.
    pub fn add_server(&mut self, name: &str, is_started: bool) {
        self.servers.insert(name.to_owned());
        self.started.extend(is_started.then(|| name.to_owned()));
    }

    /// Adds an item of the request's own source if it `is_exact`, and else of the user's files.
    pub fn add(&mut self, mut item: Item, is_exact: bool) {
        if !is_exact && (item.kind.owner() != Owner::User || item.is_excluded()) {
            return;
        }
        self.servers.extend(item.server.clone());
        let listed_as = item.of.as_deref().and_then(ItemKind::of);
        match (item.kind, listed_as) {
            (ItemKind::Tool, _) if is_exact => return,
            (ItemKind::Tool, _) => {
                let sent_name = item.called_as().unwrap_or(&item.name).clone();
                self.tools.insert(sent_name, (item.server, item.name));
                return;
            }
            (ItemKind::Builtin, Some(kind)) => {
                item.kind = kind;
                self.owners.insert((kind, item.name.clone()), true);
            }
            (ItemKind::Agent | ItemKind::Skill, _) if !is_exact => {
                self.owners.insert((item.kind, item.name.clone()), false);
            }
            (ItemKind::Memory | ItemKind::Injected, _) if !is_exact => {
                let file = item.path.clone().filter(|_| item.kind == ItemKind::Memory);
                self.names_of_files.extend(file.map(|path| (path, item.name.clone())));
                self.unmarked.push(item.clone());
            }
            _ => {}
        }
        let key = match item.kind {
            ItemKind::Injected => item.of.map(String::from),
            ItemKind::Memory => item.path,
            _ => Some(item.name),
        };
        if let Some((key, text)) = key.zip(item.text.swap_remove("upfront")) {
            let texts = self.texts.entry((item.kind, key)).or_default();
            texts.extend(Some(KnownText { text, is_exact }).filter(|known| !known.text.is_empty()));
        }
    }

    /// The length of the known item that `rest` starts with. `key` is its name, a file's path, or
    /// an injected text's `of`. Unless the text is exact, what follows it must pass `can_follow`.
    pub fn length(
        &self,
        kind: ItemKind,
        key: &str,
        rest: &str,
        can_follow: impl Fn(&str) -> bool,
    ) -> Option<usize> {
        let fits = |known: &&KnownText| {
            rest.strip_prefix(&known.text).is_some_and(|after| {
                after.is_empty() || after.starts_with('\n') && (known.is_exact || can_follow(after))
            })
        };
        let texts = self.texts.get(&(kind, key.to_owned()))?;
        texts.iter().filter(fits).map(|known| known.text.len()).max()
    }

    /// Whether an agent, skill or tool is the client's own. `of` is the word for its kind.
    pub fn is_own(&self, kind: ItemKind, of: &str, name: &str) -> bool {
        let is_users_tool = kind == ItemKind::Tool && self.tools.contains_key(name);
        let stated = self.owners.get(&(kind, name.to_owned())).copied();
        stated.unwrap_or_else(|| !is_users_tool && self.on_record.contains(&(of, name)))
    }

    /// The items of this kind in the user's files, which a client may send with no heading.
    pub fn unmarked(&self, kind: ItemKind) -> impl Iterator<Item = &Item> {
        self.unmarked.iter().filter(move |item| item.kind == kind)
    }

    /// The names of the servers that the client starts.
    pub fn started_servers(&self) -> impl Iterator<Item = &String> {
        self.started.iter()
    }
}
