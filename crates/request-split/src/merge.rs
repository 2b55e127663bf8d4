//! Lays a request's items and servers over the predicted ones. The request wins.

use std::collections::{HashMap, HashSet};

use aho_corasick::AhoCorasick;
use indexmap::IndexMap;
use serde_json::{Value, json};
use tare_request::{Block, Request, Role};
use tare_setup::request::Piece;
use tare_stream::{Item, ItemKind, Load, Record, Status};

/// The fields that are worked out from a predicted text, and so do not hold for the real one.
const COUNTS: [&str; 5] = ["tokens", "ranges", "methods", "split", "rendered"];
/// What only a prediction can say of an item.
const GUESSES: [&str; 7] =
    ["text", "basis", "unseen_chars", "separators", "scrubbed", "reason", "excluded_by"];
/// Where an item comes from, which the user's files show better than a request does.
const ORIGINS: [&str; 5] = ["name", "server", "scope", "plugin", "path"];

/// The predicted items of one client, each of which can stand for one of the request's.
pub struct Predicted {
    pub items: Vec<Item>,
    /// Emptied as they are matched.
    records: Vec<Option<Record>>,
    by_key: HashMap<MergeKey, usize>,
}

type MergeKey = (ItemKind, Option<String>, String);

fn key(item: &Item) -> MergeKey {
    let name = item.called_as().filter(|_| item.kind == ItemKind::Tool).unwrap_or(&item.name);
    (item.kind, item.of.clone().map(String::from), name.clone())
}

impl Predicted {
    pub fn new<'r>(records: impl Iterator<Item = &'r Record>) -> anyhow::Result<Self> {
        let records: Vec<_> = records.filter(|it| ItemKind::of(it.kind()).is_some()).collect();
        let items = records.iter().map(|it| it.view()).collect::<anyhow::Result<Vec<Item>>>()?;
        let mut by_key = HashMap::new();
        // Of several with one name, the one that the client sends is entered last.
        for excluded in [true, false] {
            let some = items.iter().enumerate().filter(|(_, it)| it.is_excluded() == excluded);
            by_key.extend(some.filter(|(_, it)| !it.is_hook()).map(|(at, it)| (key(it), at)));
        }
        Ok(Self { items, records: records.into_iter().cloned().map(Some).collect(), by_key })
    }

    /// For each piece, the predicted record that stands for it, which also lends it the text that
    /// the request does not show, such as a deferred tool's definition.
    pub fn take_matches(&mut self, pieces: &mut [Piece]) -> Vec<Option<Record>> {
        let mut places: Vec<_> =
            pieces.iter().map(|it| self.by_key.remove(&key(&it.item))).collect();
        self.match_hooks(pieces, &mut places);
        let take = |(piece, at): (&mut Piece, Option<usize>)| {
            let predicted = &self.items[at?];
            piece.is_private |= predicted.scrubbed;
            for (part, text) in &predicted.text {
                let known = piece.item.text.entry(part.clone()).or_default();
                let is_deferred = piece.item.load == Some(Load::Deferred);
                if known.is_empty() && (part == "on_use" || (part == "upfront") == is_deferred) {
                    known.clone_from(text);
                }
            }
            self.records[at?].take()
        };
        pieces.iter_mut().zip(places).map(take).collect()
    }

    /// A request names only a hook's event. A hook is matched by its output if that was predicted,
    /// and otherwise only if one hook of the event is left on each side.
    fn match_hooks(&self, pieces: &[Piece], places: &mut [Option<usize>]) {
        let event = |item: &Item| item.name.split([' ', ':']).next().unwrap_or_default().to_owned();
        let mut events: IndexMap<String, (Vec<usize>, Vec<usize>)> = IndexMap::new();
        let mut by_text: HashMap<_, Vec<usize>> = HashMap::new();
        for (at, item) in self.items.iter().enumerate().rev().filter(|(_, it)| it.is_hook()) {
            by_text.entry((event(item), item.text.get("upfront"))).or_default().push(at);
        }
        for (at, Piece { item, .. }) in
            pieces.iter().enumerate().filter(|(_, it)| it.item.is_hook())
        {
            places[at] =
                by_text.get_mut(&(event(item), item.text.get("upfront"))).and_then(Vec::pop);
            events.entry(event(item)).or_default().0.extend(places[at].is_none().then_some(at));
        }
        for ((event, _), left) in by_text {
            let sent = left.into_iter().filter(|at| !self.items[*at].is_excluded());
            events.entry(event).or_default().1.extend(sent);
        }
        for (real, predicted) in events.values() {
            if let ([real], [predicted]) = (&real[..], &predicted[..]) {
                places[*real] = Some(*predicted);
            }
        }
    }

    /// Finds the items that had loaded on use, and gives a note for each on where it stands.
    pub fn find_loaded(&mut self, request: &Request) -> anyhow::Result<Vec<String>> {
        let mut signs: IndexMap<String, Vec<usize>> = IndexMap::new();
        for (index, item) in self.items.iter().enumerate() {
            let Some(text) = item.text.get("on_use") else { continue };
            // A file may have changed since, and a short text may stand anywhere by chance.
            let heading = item.path.as_ref().map(|path| format!("Contents of {path}"));
            let start = &text[..text.floor_char_boundary(200)];
            for sign in heading.into_iter().chain((start.len() >= 40).then(|| start.to_owned())) {
                signs.entry(sign).or_default().push(index);
            }
        }
        // One search for all of them, since both the items and the messages may be thousands.
        let (search, mut first_seen) = (AhoCorasick::new(signs.keys())?, HashMap::new());
        let messages = request.messages.iter().enumerate();
        for (at, message) in messages.filter(|(_, message)| message.role != Role::Assistant) {
            let texts = message.blocks.iter().flat_map(Block::texts);
            for found in texts.flat_map(|text| search.find_overlapping_iter(text)) {
                for index in &signs[found.pattern().as_usize()] {
                    first_seen.entry(*index).or_insert(at);
                }
            }
        }
        let mut notes = Vec::new();
        for (index, (item, record)) in self.items.iter().zip(&mut self.records).enumerate() {
            let Some(at) = first_seen.get(&index) else { continue };
            let reason = format!("it had loaded on use, and is counted in message {}", at + 1);
            notes.push(format!("{} {}: {reason}", tare_stream::word(&item.kind), item.name));
            if let Some(record) = record.as_mut().filter(|_| item.is_excluded()) {
                record.set("reason", &reason)?;
            }
        }
        Ok(notes)
    }

    /// The items that the request does not have, each excluded for this reason. But a tool that
    /// leaves nothing when it is deferred is taken to be so if its server is among `deferred`.
    pub fn unsent(self, reason: &str, deferred: &HashSet<String>) -> anyhow::Result<Vec<Record>> {
        let mut unsent = Vec::new();
        for (item, record) in self.items.iter().zip(self.records) {
            let Some(mut record) = record else { continue };
            // The request may be for another model, whose tokenizer these counts would not fit.
            COUNTS.iter().chain(&["excluded_by", "unseen_chars"]).for_each(|it| record.remove(it));
            let leaves_nothing = item.text.get("deferred").is_some_and(String::is_empty);
            let is_deferred = item.server.as_ref().is_some_and(|it| deferred.contains(it));
            if !item.is_excluded() && leaves_nothing && is_deferred {
                record.set("load", &Load::Deferred)?;
            } else if !item.is_excluded() {
                record.set("load", &Load::Excluded)?;
                record.set("reason", &reason)?;
            }
            unsent.push(record);
        }
        Ok(unsent)
    }
}

/// The predicted record, with what the request shows in place of what was predicted.
pub fn overlaid(mut predicted: Record, real: &Item) -> anyhow::Result<Record> {
    COUNTS.iter().chain(&GUESSES).for_each(|field| predicted.remove(field));
    let Value::Object(fields) = serde_json::to_value(real)? else { return Ok(predicted) };
    for (field, value) in fields {
        if !ORIGINS.contains(&&*field) || predicted.get::<Value>(&field)?.is_none() {
            predicted.set(&field, &value)?;
        }
    }
    Ok(predicted)
}

/// One record for each server that the request shows or that was predicted.
pub fn servers<'r>(
    client: &str,
    shown: &[(String, Status)],
    predicted: impl Iterator<Item = &'r Record>,
    is_whole: bool,
) -> anyhow::Result<Vec<Value>> {
    let mut records = IndexMap::new();
    for record in predicted.filter(|record| record.kind() == "server") {
        let name = record.get::<String>("name")?.unwrap_or_default();
        let mut record = serde_json::to_value(record)?;
        if is_whole && record["status"] == "unapproved" {
            set_status(&mut record, Status::Disabled);
        }
        records.insert(name, record);
    }
    for (name, status) in shown {
        let new = || json!({"kind": "server", "client": client, "name": name});
        set_status(records.entry(name.clone()).or_insert_with(new), *status);
    }
    Ok(records.into_values().collect())
}

fn set_status(server: &mut Value, status: Status) {
    let reason = match status {
        Status::Measured | Status::Dynamic => None,
        Status::Disabled => Some("it is not approved, and the request has nothing of it"),
        Status::Incomplete => Some("it was still connecting when the request was sent"),
        Status::AuthRequired => {
            Some("the client had not signed in to it when the request was sent")
        }
        _ => Some("the client could not connect to it when the request was sent"),
    };
    let Some(fields) = server.as_object_mut() else { return };
    fields.insert("status".to_owned(), json!(status));
    for field in ["reason", "summary"] {
        match reason {
            Some(reason) => fields.insert(field.to_owned(), reason.into()),
            None => fields.shift_remove(field),
        };
    }
}
