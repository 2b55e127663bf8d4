//! The servers of a stream that we saved, to be presented again, perhaps as another client's.

use std::collections::{HashMap, HashSet};
use std::io::Cursor;
use std::path::Path;

use anyhow::{Context as _, ensure};
use serde::Deserialize;
use serde_json::value::RawValue;
use tare_setup::Context;
use tare_stream::{Item, Reader, Record, Server, Status, Values, Warning, js, word};

use super::group::Target;
use crate::capture::{Capture, Tools, item_key};
use crate::failure::{Failure, Reason};
use crate::flags::COMMAND;
use crate::object::Object;

/// Enough of a file to hold its first record, unless that is a whole tool list.
const START_BYTES: usize = 1 << 20;

/// Whether a file starts with a record, or is an array of them, which the reader will explain.
pub fn is_one(bytes: &[u8]) -> bool {
    let start = bytes[..bytes.len().min(START_BYTES)].to_vec();
    let first =
        Values::new("", Cursor::new(start)).refusing_deep_nesting().next_value().ok().flatten();
    first.is_some_and(|(json, _)| {
        let is_slurped = json.starts_with(r#"[{"kind":"begin""#);
        is_slurped
            || Object::parse(&json).is_some_and(|first| {
                first.has("kind") && !["tools", "inputSchema"].iter().any(|key| first.has(key))
            })
    })
}

#[derive(Deserialize)]
struct Extras {
    tool_count: Option<usize>,
    instructions: Option<String>,
    #[serde(default)]
    scrubbed: bool,
}

struct SavedServer {
    server: Server,
    capture: Capture,
    tool_count: Option<usize>,
    definitions: Vec<Box<RawValue>>,
}

#[derive(Default)]
struct SavedStream {
    servers: Vec<SavedServer>,
    /// What was missing then is still missing now.
    gaps: Vec<Warning>,
    was_captured: bool,
}

/// What a stream holds for one client.
pub struct Saved {
    pub targets: Vec<Target>,
    /// Signs that servers are missing, each of which makes the client's total a lower bound.
    pub gaps: Vec<Warning>,
}

/// Reads the servers, for the client of `cx`.
pub fn read(file: &Path, bytes: Vec<u8>, cx: &Context) -> anyhow::Result<Saved> {
    let mut reader = Reader::of(Values::new(&file.display().to_string(), Cursor::new(bytes)));
    let mut stream = SavedStream::default();
    let damage = loop {
        match reader.next_record() {
            Ok(Some(record)) => stream.take(&record)?,
            Ok(None) => break None,
            Err(error) if stream.was_captured => break Some(error.to_string()),
            Err(error) => return Err(error),
        }
    };
    ensure!(
        stream.was_captured || !stream.servers.is_empty(),
        "{} has no `server` record; give a stream that mcp-capture wrote",
        file.display()
    );
    let partial = || format!("{} is part of a stream, so servers may be missing", file.display());
    let doubt = damage.clone().or_else(|| reader.is_partial().then(partial));
    let mut gaps = Vec::from_iter(doubt.map(|doubt| cx.warning(doubt).making_a_floor()));
    let client = Some(cx.client.id.to_owned());
    gaps.extend(stream.gaps.into_iter().map(|gap| Warning { client: client.clone(), ..gap }));
    let servers = distinct(&stream.servers, cx.client.id);
    Ok(Saved { targets: servers.map(|saved| saved.target(damage.is_some())).collect(), gaps })
}

/// One client would not have the same server twice because two others each had it. Where clients
/// asked in different ways, the answer to `client` itself stands, or else the largest.
fn distinct<'a>(all: &'a [SavedServer], client: &str) -> impl Iterator<Item = &'a SavedServer> {
    let rank = |saved: &SavedServer| (saved.server.client == client, saved.tool_count);
    let mut best: HashMap<&str, &SavedServer> = HashMap::new();
    for saved in all {
        let kept = best.entry(&saved.server.name).or_insert(saved);
        if rank(saved) > rank(kept) {
            *kept = saved;
        }
    }
    let mut seen = HashSet::new();
    all.iter().filter(move |SavedServer { server, capture, .. }| {
        let (ours, theirs) = (&capture.terms, &best[&*server.name].capture.terms);
        (&ours.capabilities, ours.stopped_at) == (&theirs.capabilities, theirs.stopped_at)
            && seen.insert((
                &server.name,
                word(&server.status),
                &server.sha256,
                &capture.instructions,
            ))
    })
}

impl SavedStream {
    fn take(&mut self, record: &Record) -> anyhow::Result<()> {
        match record.kind() {
            "begin" => self.was_captured |= record.is_by(COMMAND.name)?,
            "warning" if record.is_by(COMMAND.name)? => {
                let warning: Warning = record.view()?;
                if warning.floor || !warning.left_out.is_empty() {
                    self.gaps.push(warning);
                }
            }
            "server" => {
                let server: Server = record.view()?;
                let Extras { tool_count, instructions, scrubbed } = record.view()?;
                let capture = Capture {
                    status: server.status,
                    reason: server
                        .reason
                        .as_deref()
                        .zip(server.own_reason())
                        .map(|(whole, summary)| Reason::saved(whole, summary)),
                    offers: server.offers.clone(),
                    instructions,
                    terms: record.view()?,
                    scrubbed,
                    ..Capture::default()
                };
                self.servers.push(SavedServer { server, capture, tool_count, definitions: vec![] });
            }
            "tool" | "instructions" => {
                let item: Item = record.view()?;
                let owner = self.servers.iter_mut().rfind(|SavedServer { server, .. }| {
                    server.client == item.client && Some(&server.name) == item.server.as_ref()
                });
                if let Some(SavedServer { capture, definitions, .. }) = owner {
                    let shortened =
                        (item_key(item.kind, &item.name), item.unseen_chars.unwrap_or(0));
                    capture.shortened.extend(item.scrubbed.then_some(shortened));
                    definitions.extend(item.definition);
                }
            }
            _ => {}
        }
        Ok(())
    }
}

impl SavedServer {
    fn target(&self, cut_short: bool) -> Target {
        let mut capture = self.capture.clone();
        let had_list = matches!(capture.status, Status::Measured | Status::Dynamic);
        match self.tools() {
            Ok(tools) => capture.tools = Some(tools),
            Err(error) if had_list => capture.fail(Failure::other(error.to_string())),
            Err(_) => {}
        }
        if cut_short && had_list {
            capture.fail(Failure::other("the saved stream was cut short; capture it again"));
        }
        let mut target = Target::saved(&self.server.name, capture);
        target.entry.scope = self.server.scope.unwrap_or(target.entry.scope);
        target.entry.path = self.server.path.as_ref().map(Into::into);
        target.entry.plugin.clone_from(&self.server.plugin);
        target
    }

    /// The `tool` records keep every spelling, and are preferred while they agree with `wire`.
    fn tools(&self) -> anyhow::Result<Tools> {
        let wire = self.server.text.get("wire");
        let joined = serde_json::to_string(&self.definitions)?;
        let agree = match wire {
            Some(wire) => js::restringify(&joined).is_ok_and(|rewritten| rewritten == *wire),
            None => self.tool_count == Some(self.definitions.len()),
        };
        let list = if agree { Some(&joined) } else { wire };
        let list = list.context("the stream was saved without its text; capture it again")?;
        let definitions: Vec<&RawValue> =
            serde_json::from_str(list).ok().context("its saved `text.wire` is not a list")?;
        let mut tools = Tools::default();
        let within = definitions.into_iter().all(|definition| tools.push(definition).is_ok());
        ensure!(within, "its saved list is over the limits");
        Ok(tools)
    }
}
