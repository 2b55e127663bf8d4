//! The first pass over a transcript: where each kind of line stands, and which request to take.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io;

use tare_setup::transcript::{Json, Line, LineEnd, Lines};

use super::{attachments, line};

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

/// Each `u64` is the place where a line starts.
#[derive(Default)]
pub struct Index {
    pub best: Option<LoggedRequest>,
    last_answer: Option<LoggedRequest>,
    pub first_answer: Option<LoggedRequest>,
    /// Whether the conversation follows on from a line that is not in the file.
    pub lacks_start: bool,
    /// Where it starts. A file may begin with the last lines of one that was cleared.
    pub start: u64,
    /// The agent that the whole session runs as.
    pub agent: Option<String>,
    /// The first snapshot that has the tools.
    pub snapshot: Option<u64>,
    /// The folder in which the session started.
    pub folder: Option<String>,
    pub entry_point: Option<String>,
    /// That of the first prompt.
    pub permission_mode: Option<String>,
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

impl Index {
    pub fn of(lines: &mut Lines) -> io::Result<Self> {
        let mut index = Self::default();
        while let Some(line) = lines.next_line()? {
            if !line.bytes.is_empty() && index.add(&line).is_none() {
                lines.note_damage();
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
        let later = self.last_answer.as_ref().filter(|answer| answer.at > sent.at);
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
        let (at, entry) = (line.at, line.json?);
        let (is_main, owned) = (line::is_main(entry), |key| entry.text_of(key).map(str::to_owned));
        let has_parent = entry.text_of("parentUuid").is_some();
        if self.folder.is_none() {
            self.folder = owned("cwd");
            self.lacks_start = has_parent;
        } else if self.lacks_start
            && self.first_answer.is_none()
            && is_main
            && !has_parent
            && entry.get("uuid").exists()
        {
            (self.lacks_start, self.start) = (false, at);
        }
        self.entry_point = owned("entrypoint").or(self.entry_point.take());
        self.agent = owned("agentSetting").or(self.agent.take());
        match entry.text_of("type")? {
            "api-request-shape" => _ = self.shapes.insert(key(entry.text_of("shapeHash")?), at),
            "api-request-blob" => self.blobs.push((key(entry.text_of("hash")?), at)),
            "api-request" => {
                let id = key(entry.text_of("id").filter(|_| entry.get("tail").exists())?);
                let is_main = is_main && !entry.text_of("querySource")?.starts_with("agent:");
                let is_main = is_main && line::is_in_conversation(entry);
                self.requests.push((id, at));
                let sent = LoggedRequest { id, ..self.sent(at, is_main) };
                let earlier = self.open[usize::from(is_main)].replace(sent);
                self.consider(earlier);
            }
            "user" => {
                self.permission_mode =
                    self.permission_mode.take().or_else(|| owned("permissionMode"));
                self.said.push(at);
            }
            "assistant" => {
                self.said.push(at);
                if let Some(answer) = line::answer(entry).ok()? {
                    let billed = answer.passes.first().map(|it| it.billed()).filter(|it| *it > 0);
                    let id = entry.text_of("requestRef").map_or(0, key);
                    self.add_answer(LoggedRequest { billed, id, ..self.sent(at, is_main) });
                }
            }
            "attachment" if is_main => self.add_attachment(at, entry.get("attachment").object()?),
            "system" if is_main && entry.text_of("subtype") == Some("compact_boundary") => {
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

    fn add_answer(&mut self, answer: LoggedRequest) {
        if let Some(request) = self.open.iter_mut().flatten().find(|sent| sent.id == answer.id) {
            request.billed = request.billed.or(answer.billed);
        }
        let rank = |it: &LoggedRequest| (it.is_main, it.billed.is_some());
        if self.first_answer.as_ref().is_none_or(|first| rank(&answer) > rank(first)) {
            self.first_answer = Some(answer.clone());
        }
        if answer.is_main {
            self.last_answer = Some(answer);
        }
    }

    fn add_attachment(&mut self, at: u64, attachment: Json) {
        let pending = attachment.get("pendingMcpServers");
        if pending.exists() {
            self.is_connecting = pending.all().next().is_some();
        }
        if attachment.text_of("type") == Some("prompt_snapshot") {
            self.snapshot = self.snapshot.or(attachment.get("tools").exists().then_some(at));
        } else if attachments::holds_items(attachment) {
            self.attachments.push(at);
        }
    }
}

fn place(sorted: &[(ShortId, u64)], wanted: ShortId) -> Option<u64> {
    Some(sorted[sorted.binary_search_by_key(&wanted, |(key, _)| *key).ok()?].1)
}
