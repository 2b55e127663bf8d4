//! The first pass over a transcript: where each kind of line stands, and which request to take.

use std::borrow::Cow;
use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tare_request::billed_in;

use super::attachments;
use crate::claude_code::transcript::lines::{Line, LineEnd, Lines};

/// An id or a hash, shortened so that a million of them take little memory.
pub type ShortId = u64;

pub fn key(id: &str) -> ShortId {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(id)
}

/// A request, or in an older transcript the answer to one.
#[derive(Clone)]
pub struct LoggedRequest {
    pub at: u64,
    pub is_main: bool,
    pub billed: Option<u64>,
    id: ShortId,
    /// Whether no server was still connecting.
    is_connected: bool,
}

impl LoggedRequest {
    /// Of requests that rank equally, the latest is taken.
    fn rank(&self) -> (bool, bool, bool) {
        (self.is_main, self.is_connected, self.billed.is_some())
    }
}

#[derive(Default)]
pub struct DamagedLines {
    /// The number of the first line that cannot be read.
    pub first: Option<usize>,
    pub count: usize,
}

/// Each `u64` is the place where a line starts.
#[derive(Default)]
pub struct Index {
    pub best: Option<LoggedRequest>,
    pub last_answer: Option<LoggedRequest>,
    pub damaged: DamagedLines,
    /// The folder in which the session started.
    pub folder: Option<String>,
    pub entry_point: Option<String>,
    /// The lines of the user and of the model.
    pub said: Vec<u64>,
    /// The latest request of the main conversation and of any other, whose answers may follow.
    open: [Option<LoggedRequest>; 2],
    is_connecting: bool,
    shapes: HashMap<ShortId, u64>,
    blobs: Vec<(ShortId, u64)>,
    requests: Vec<(ShortId, u64)>,
    attachments: Vec<u64>,
    compactions: Vec<u64>,
}

/// The fields that the first pass needs. All else is skipped without being kept.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct IndexedLine<'a> {
    #[serde(rename = "type", borrow)]
    kind: Option<Cow<'a, str>>,
    subtype: Option<Value>,
    id: Option<Value>,
    hash: Option<Value>,
    shape_hash: Option<String>,
    tail: Option<IgnoredAny>,
    query_source: Option<String>,
    agent_id: Option<IgnoredAny>,
    is_sidechain: Option<bool>,
    request_ref: Option<String>,
    cwd: Option<String>,
    entrypoint: Option<String>,
    #[serde(borrow)]
    message: Option<&'a RawValue>,
    attachment: Option<Attachment>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Attachment {
    #[serde(rename = "type")]
    kind: String,
    hook_event: Option<String>,
    pending_mcp_servers: Option<Vec<IgnoredAny>>,
}

#[derive(Deserialize)]
struct BilledAnswer {
    model: Option<String>,
    usage: Option<Value>,
}

impl Index {
    pub fn of(lines: &mut Lines) -> io::Result<Self> {
        let (mut index, mut number) = (Self::default(), 0);
        while let Some(line) = lines.next()? {
            number += 1;
            if !line.bytes.is_empty() && index.add(&line).is_none() {
                index.damaged.first.get_or_insert(number);
                index.damaged.count += 1;
            }
        }
        for sent in std::mem::take(&mut index.open) {
            index.consider(sent);
        }
        index.blobs.sort_unstable();
        index.requests.sort_unstable();
        Ok(index)
    }

    pub fn shape(&self, hash: &str) -> Option<u64> {
        self.shapes.get(&key(hash)).copied()
    }

    pub fn blob(&self, hash: ShortId) -> Option<u64> {
        place(&self.blobs, hash)
    }

    pub fn request(&self, id: &str) -> Option<u64> {
        place(&self.requests, key(id))
    }

    /// Whether the main conversation went on after `sent`, with a request that has no line.
    pub fn lacks_request_after(&self, sent: &LoggedRequest) -> bool {
        let later =
            self.last_answer.as_ref().filter(|answer| answer.is_main && answer.at > sent.at);
        later.is_some_and(|answer| place(&self.requests, answer.id).is_none())
    }

    /// The attachments that a request at `end` can hold: those since the last compaction.
    pub fn attachments_before(&self, end: u64) -> impl Iterator<Item = u64> {
        let start = self.compactions.iter().copied().rfind(|at| *at < end).unwrap_or(0);
        self.attachments.iter().copied().filter(move |at| (start..end).contains(at))
    }

    /// `None` if the line cannot be read.
    fn add(&mut self, line: &Line) -> Option<()> {
        if line.end == LineEnd::Cut {
            // A long result of a tool is conversation, and its absence shows when it is looked for.
            let start = String::from_utf8_lossy(&line.bytes[..line.bytes.len().min(500)]);
            return start.replace(' ', "").contains(r#""type":"user""#).then_some(());
        }
        let (at, text) = (line.at, String::from_utf8_lossy(line.bytes));
        let entry: IndexedLine = serde_json::from_str(&text).ok()?;
        let is_main = entry.agent_id.is_none() && entry.is_sidechain != Some(true);
        if self.folder.is_none() {
            self.folder.clone_from(&entry.cwd);
        }
        self.entry_point = entry.entrypoint.or(self.entry_point.take());
        match &*entry.kind? {
            "api-request-shape" => _ = self.shapes.insert(key(&entry.shape_hash?), at),
            "api-request-blob" => self.blobs.push((key(entry.hash?.as_str()?), at)),
            "api-request" => {
                let id = key(entry.tail.and(entry.id)?.as_str()?);
                let source = entry.query_source?;
                let is_main =
                    is_main && (source == "sdk" || source.starts_with("repl_main_thread"));
                self.requests.push((id, at));
                let sent = LoggedRequest { id, ..self.sent(at, is_main) };
                let earlier = self.open[usize::from(is_main)].replace(sent);
                self.consider(earlier);
            }
            "user" => self.said.push(at),
            "assistant" => {
                self.said.push(at);
                let answer = serde_json::from_str(entry.message?.get()).ok()?;
                self.add_answer(self.sent(at, is_main), &answer, entry.request_ref.as_deref());
            }
            "attachment" if is_main => self.add_attachment(at, &entry.attachment?),
            "system" if is_main && entry.subtype.is_some_and(|it| it == "compact_boundary") => {
                self.compactions.push(at);
            }
            _ => {}
        }
        Some(())
    }

    fn sent(&self, at: u64, is_main: bool) -> LoggedRequest {
        LoggedRequest { at, is_main, billed: None, id: 0, is_connected: !self.is_connecting }
    }

    fn consider(&mut self, sent: Option<LoggedRequest>) {
        let both = self.best.take().into_iter().chain(sent);
        self.best = both.max_by_key(|sent| (sent.rank(), sent.at));
    }

    fn add_answer(&mut self, sent: LoggedRequest, answer: &BilledAnswer, request: Option<&str>) {
        // The client writes its own error messages as answers of this model.
        if answer.model.as_deref() == Some("<synthetic>") {
            return;
        }
        let billed = billed_in(&json!({"usage": answer.usage}));
        let mut open = self.open.iter_mut().flatten();
        if let Some(request) = open.find(|sent| request.map(key) == Some(sent.id)) {
            request.billed = request.billed.or(billed);
        }
        if sent.is_main || self.last_answer.as_ref().is_none_or(|last| !last.is_main) {
            self.last_answer = Some(LoggedRequest { billed, id: request.map_or(0, key), ..sent });
        }
    }

    fn add_attachment(&mut self, at: u64, attachment: &Attachment) {
        if let Some(pending) = &attachment.pending_mcp_servers {
            self.is_connecting = !pending.is_empty();
        }
        if attachments::holds_items(&attachment.kind, attachment.hook_event.as_deref()) {
            self.attachments.push(at);
        }
    }
}

fn place(sorted: &[(ShortId, u64)], wanted: ShortId) -> Option<u64> {
    Some(sorted[sorted.binary_search_by_key(&wanted, |(key, _)| *key).ok()?].1)
}
