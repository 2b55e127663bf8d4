//! Gathers the parts of a request into items, one for each name.

use std::collections::HashSet;

use indexmap::IndexMap;
use tare_stream::{Item, ItemKind, Load, Status};

use super::{KnownItems, Sender};

/// The name of the text before a prompt's first heading.
const INTRODUCTION: &str = "introduction";

/// An item of a real request.
#[derive(Clone, Debug)]
pub struct Piece {
    /// The item, with its text and `load`.
    pub item: Item,
    /// Whether the text may hold a secret or what the user typed. It is then counted, not written.
    pub is_private: bool,
    /// Whether it may repeat the prompt, or may have taken in a note that does.
    pub may_quote: bool,
}

type PieceKey = (ItemKind, String, String);

/// The items that have been cut out of a request so far.
pub struct Cutter<'a> {
    pub(super) sender: &'a dyn Sender,
    /// What the prediction knows of its items.
    pub known: &'a KnownItems,
    /// The start of each tool name that has been seen, up to the end of its server's name.
    pub(super) prefixes: HashSet<String>,
    /// While this is set, each item that is added to becomes private.
    pub hides: bool,
    name_file: &'a dyn Fn(&str) -> String,
    pieces: IndexMap<PieceKey, Piece>,
    absent_servers: IndexMap<String, Status>,
}

impl<'a> Cutter<'a> {
    /// `name_file` gives the name of the item for an instruction file that is not `known`.
    pub fn new(
        sender: &'a dyn Sender,
        known: &'a KnownItems,
        name_file: &'a dyn Fn(&str) -> String,
    ) -> Self {
        let (prefixes, pieces, absent_servers) = Default::default();
        Self { sender, known, prefixes, hides: false, name_file, pieces, absent_servers }
    }

    /// The item of this name, which is made if it is new. `of` is empty for a kind that has none.
    pub fn piece(&mut self, kind: ItemKind, of: &str, name: &str) -> &mut Piece {
        let new = || {
            let of = (!of.is_empty()).then(|| of.into());
            let server = (kind == ItemKind::Instructions).then(|| name.to_owned());
            let load = Some(Load::Upfront);
            let item = Item { of, server, load, ..Item::new(kind, self.known.client, name) };
            Piece { item, is_private: false, may_quote: false }
        };
        let key = (kind, of.to_owned(), name.to_owned());
        self.pieces.entry(key).or_insert_with(new).hide_if(self.hides)
    }

    /// Whether such an item has been cut out.
    pub fn has(&self, kind: ItemKind, of: &str, name: &str) -> bool {
        self.pieces.contains_key(&(kind, of.to_owned(), name.to_owned()))
    }

    /// Adds to a part of the client's own load.
    pub fn own(&mut self, of: &str, name: &str, text: &str) {
        if !text.is_empty() {
            self.piece(ItemKind::Builtin, of, name).append("upfront", text);
        }
    }

    /// Adds to the client's words around the user's items.
    pub fn frame(&mut self, name: &str, text: &str) {
        self.own("frame", name, text);
    }

    /// Adds text that the user's set-up brings and that is of no other kind.
    pub fn injected(&mut self, of: &str, name: &str, text: &str) -> &mut Piece {
        self.piece(ItemKind::Injected, of, name).append("upfront", text)
    }

    /// Adds an entry of a listing, which is the client's own if its name is on record as that.
    pub fn listed(&mut self, kind: ItemKind, name: &str, text: &str) -> &mut Piece {
        let (kind, of) = self.place_of(kind, name);
        self.piece(kind, of, name).append("upfront", text)
    }

    /// Whether an agent or a skill of this name has been cut out.
    pub fn is_listed(&self, kind: ItemKind, name: &str) -> bool {
        let (kind, of) = self.place_of(kind, name);
        self.has(kind, of, name)
    }

    /// Whether the client has an agent, skill or tool of this name, and the user has none.
    pub fn is_own(&self, kind: ItemKind, name: &str) -> bool {
        self.place_of(kind, name).0 == ItemKind::Builtin
    }

    fn place_of(&self, kind: ItemKind, name: &str) -> (ItemKind, &'static str) {
        let of = match kind {
            ItemKind::Agent => "agent",
            ItemKind::Skill => "skill",
            ItemKind::Tool => "tool",
            _ => return (kind, ""),
        };
        if self.known.is_own(kind, of, name) { (ItemKind::Builtin, of) } else { (kind, "") }
    }

    /// The name that an instruction file has in a prediction.
    pub fn file_name(&self, path: &str) -> String {
        self.known.names_of_files.get(path).cloned().unwrap_or_else(|| (self.name_file)(path))
    }

    /// Adds an instruction file.
    pub fn file(&mut self, name: &str, path: &str, text: &str) -> &mut Piece {
        let piece = self.piece(ItemKind::Memory, "", name);
        piece.item.path = Some(path.to_owned());
        piece.append("upfront", text)
    }

    /// Adds a stretch of the prompt. A section starts at each `# ` heading outside a code block.
    pub fn prompt(&mut self, text: &str) {
        let (mut name, mut start, mut at, mut in_code) = (INTRODUCTION.to_owned(), 0, 0, false);
        for line in text.split_inclusive('\n') {
            in_code ^= line.starts_with("```");
            let heading = line.strip_prefix("# ").filter(|_| !in_code).map(slug);
            if let Some(heading) = heading.filter(|heading| !heading.is_empty()) {
                self.own("prompt", &name, &text[start..at]);
                (name, start) = (heading, at);
            }
            at += line.len();
        }
        self.own("prompt", &name, &text[start..]);
    }

    /// Takes out of `text` each item of this kind that the user's files hold and that stands there
    /// on lines of its own. Gives the stretches that remain.
    pub fn take_unmarked<'t>(&mut self, kind: ItemKind, text: &'t str) -> Vec<&'t str> {
        let (mut stretches, mut rest) = (Vec::new(), text);
        for item in self.known.unmarked(kind) {
            let of = item.of.as_deref().unwrap_or_default();
            let wanted = item.text.get("upfront").map_or("", String::as_str);
            if wanted.trim().is_empty() || self.has(kind, of, &item.name) {
                continue;
            }
            let is_whole_lines = |at: &usize| {
                let (before, after) = (&rest[..*at], &rest[at + wanted.len()..]);
                (before.is_empty() || before.ends_with('\n'))
                    && (after.is_empty() || after.starts_with('\n') || wanted.ends_with('\n'))
            };
            if let Some(at) = rest.match_indices(wanted).map(|(at, _)| at).find(is_whole_lines) {
                let piece = self.piece(kind, of, &item.name).append("upfront", wanted);
                (piece.item.path, piece.item.scope) = (item.path.clone(), item.scope);
                stretches.push(&rest[..at]);
                rest = &rest[at + wanted.len()..];
            }
        }
        stretches.push(rest);
        stretches
    }

    /// Adds an item that a source holds apart from any message.
    pub(super) fn exact(&mut self, item: &Item) {
        let (name, of) = (&*item.name, item.of.as_deref().unwrap_or_default());
        for (key, text) in &item.text {
            let piece = match item.kind {
                ItemKind::Tool => self.tool(name),
                ItemKind::Memory => self.file(&self.file_name(name), name, ""),
                ItemKind::Builtin | ItemKind::Injected => self.piece(item.kind, of, name),
                kind => self.listed(kind, name, ""),
            };
            piece.item.text.insert(key.clone(), text.clone());
            piece.item.load = item.load.or(piece.item.load);
            // Without the messages, nothing shows whether a hook repeats what the user typed.
            piece.hide_if(of == "hook");
        }
    }

    /// Notes that the request says why a server's tools are not in it.
    pub fn absent_server(&mut self, name: &str, status: Status) {
        self.absent_servers.insert(name.to_owned(), status);
    }

    /// Takes back that any server was still connecting.
    pub fn forget_connecting_servers(&mut self) {
        self.absent_servers.retain(|_, status| *status != Status::Incomplete);
    }

    /// The items and servers. `absent` replaces what the request's own words say of servers.
    pub(super) fn finish(
        self,
        absent: Option<Vec<(String, Status)>>,
    ) -> (Vec<Piece>, Vec<(String, Status)>) {
        let mut pieces: Vec<_> = self.pieces.into_values().collect();
        let mut servers = absent.map_or(self.absent_servers, IndexMap::from_iter);
        let named = pieces.iter().filter_map(|piece| piece.item.server.clone());
        let names: Vec<_> = self
            .known
            .servers
            .iter()
            .cloned()
            .chain(named)
            .chain(servers.keys().cloned())
            .collect();
        super::tools::name(self.sender, self.known, &names, &mut pieces);
        let present = pieces.iter().filter_map(|piece| piece.item.server.clone());
        servers.extend(present.map(|name| (name, Status::Measured)));
        servers.sort_keys();
        (pieces, servers.into_iter().collect())
    }
}

impl Piece {
    /// Adds text under a key. Two runs of white space that were apart in the request would be one
    /// token if they were joined, so the second is counted as a separator and left out.
    pub fn append(&mut self, key: &str, mut text: &str) -> &mut Self {
        let so_far = self.item.text.entry(key.to_owned()).or_default();
        let words = text.trim_start_matches('\n');
        if words.len() < text.len() && (so_far.ends_with('\n') || words.is_empty()) {
            self.item.separators += 1;
            text = words;
        }
        so_far.push_str(text);
        self
    }

    /// Adds text that stands for the item while that is deferred.
    pub fn defer_as(&mut self, text: &str) {
        self.append("deferred", text).item.load = Some(Load::Deferred);
    }

    /// Says that nothing showed where the text ends, so that a later paragraph may be another note.
    pub fn open_ended_if(&mut self, is_open: bool) -> &mut Self {
        self.may_quote |= is_open && self.item.text.values().any(|text| text.contains("\n\n"));
        self
    }

    /// Keeps the text out of the stream if `private`.
    pub fn hide_if(&mut self, private: bool) -> &mut Self {
        self.is_private |= private;
        self
    }
}

/// A heading as a name: its words before any `(` or `:`, in lower case, joined by dashes.
pub(super) fn slug(heading: &str) -> String {
    let heading = heading.split(['(', ':']).next().unwrap_or_default().to_lowercase();
    let words = heading.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.take(8).collect::<Vec<_>>().join("-")
}
