//! Finds a request in one of Claude Code's transcripts, whose format is not documented.
//!
//! A transcript may be far larger than memory, so it is read twice. The first pass makes an `index`
//! of where its lines stand, and picks a request. The second reads only the lines that make up
//! that request: its `messages`, and the `attachments` that hold the user's items one by one.
//! Older releases record no request, and then the attachments are all that there is.

mod attachments;
mod index;
mod messages;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tare_request::{Block, Message, Recorded, Request, Role, anthropic, label, log};
use tare_setup::Context;
use tare_setup::request::transcripts::{TranscriptContent, Transcripts};
use tare_stream::{Api, js};

use self::attachments::Attachments;
use self::index::{Index, LoggedRequest};
use crate::claude_code::transcript::folder_name;
use crate::claude_code::transcript::lines::Lines;

pub const TRANSCRIPTS: Transcripts = Transcripts { recognises, folders, read };

/// The client cuts a longer name of a project's folder here, and adds a hash.
const LONGEST_FOLDER_NAME: usize = 200;
/// The most bytes of a line that are read. A million tokens of text take about a third of this.
const LONGEST_LINE: u64 = 12 << 20;
const ANOTHER_SOURCE: &str = "start a new session and run this again, or use --probe";

fn recognises(start: &str) -> bool {
    let is_entry = |line: &str| {
        let entry = js::parse(line).unwrap_or_default();
        let ids = ["sessionId", "parentUuid", "leafUuid", "requestRef", "shapeHash"];
        let is_a_log = log::WRAPPERS.iter().any(|key| entry.get(key).is_some());
        entry["type"].is_string() && ids.iter().any(|key| entry.get(key).is_some()) && !is_a_log
    };
    start.lines().any(|line| line.starts_with(r#"{"parentUuid":"#) || is_entry(line))
}

fn folders(cx: &Context) -> Vec<PathBuf> {
    let name = folder_name(&cx.project);
    let below = |all: PathBuf| match name.get(..LONGEST_FOLDER_NAME) {
        Some(start) if start != name => {
            let mut found = cx.own_files().children_quietly(&all);
            found.retain(|it| {
                it.file_name().is_some_and(|it| it.to_string_lossy().starts_with(start))
            });
            found
        }
        _ => vec![all.join(&name)],
    };
    crate::claude_code::transcript::folders(cx).into_iter().flat_map(below).collect()
}

fn read(file: &File, project: &Path) -> io::Result<TranscriptContent> {
    let mut lines = Lines::new(file, LONGEST_LINE)?;
    let index = Index::of(&mut lines)?;
    let shares_folder = |other: &Path| {
        let start = |path| folder_name(path).into_bytes().into_iter().take(LONGEST_FOLDER_NAME);
        other != project && start(other).eq(start(project))
    };
    if index.folder.as_deref().is_some_and(|folder| shares_folder(folder.as_ref())) {
        return Ok(TranscriptContent::Foreign);
    }
    let found = match &index.best {
        Some(sent) => Some(whole(&mut lines, &index, sent)?),
        None if index.last_answer.is_some() => Some(from_attachments(&mut lines, &index)?),
        None => None,
    };
    let Some(mut recorded) = found else {
        return Ok(index
            .damaged
            .first
            .map_or(TranscriptContent::Empty, TranscriptContent::Damaged));
    };
    if let Some(first) = index.damaged.first {
        let others = match index.damaged.count - 1 {
            0 => String::new(),
            more => format!(" (nor can {more} more)"),
        };
        let message =
            format!("line {first} cannot be read{others}, so a part of the request may be missing");
        recorded.note_gap("transcript", &message, ANOTHER_SOURCE);
        recorded.gaps.last_mut().into_iter().for_each(|gap| gap.line = Some(first));
    }
    recorded.headless = index.entry_point.as_deref().map(super::is_headless);
    Ok(TranscriptContent::Sent(Box::new(recorded)))
}

/// A request that the transcript has in full.
fn whole(lines: &mut Lines, index: &Index, sent: &LoggedRequest) -> io::Result<Recorded> {
    let entry = lines.value_at(sent.at)?;
    let shape_at = entry["shapeHash"].as_str().and_then(|hash| index.shape(hash));
    let shape = shape_at.map(|at| lines.value_at(at)).transpose()?.unwrap_or_default();
    let mut body = entry["params"].as_object().cloned().unwrap_or_default();
    body.extend(shape["shape"].as_object().cloned().unwrap_or_default());
    let body = Value::Object(body);
    let found = messages::of(lines, index, sent.at)?;
    let attachments = Attachments::read(lines, index.attachments_before(sent.at))?;

    let model = body["model"].as_str().map(str::to_owned);
    let request = Request { model, messages: found.messages, ..anthropic::read(&body) };
    let lacks_notes = found.lacks_opening || found.lacks_some && !attachments.are_in(&request);
    let mut recorded = Recorded {
        billed: sent.billed,
        is_side: !sent.is_main,
        absent_servers: attachments.absent_servers,
        exact: attachments.items,
        ..described(request, &entry)
    };
    if recorded.request.system.is_empty() || !body["tools"].is_array() {
        let message = "the transcript lacks the request's system prompt or its tools";
        recorded.note_gap("prompt", message, ANOTHER_SOURCE);
    }
    if index.lacks_request_after(sent) {
        let message = "the session went on with a request that the transcript does not hold, and \
                       that may have been larger";
        recorded.note_gap("other", message, ANOTHER_SOURCE);
    }
    if lacks_notes {
        let message = "the transcript lacks a message of the request, which may have held \
                       instruction files, agents, skills or the output of hooks";
        recorded.note_gap("messages", message, ANOTHER_SOURCE);
    }
    Ok(recorded)
}

/// What can be told of the request that got the last answer, when the request is not there.
fn from_attachments(lines: &mut Lines, index: &Index) -> io::Result<Recorded> {
    let answer = index.last_answer.as_ref();
    let entry = answer.map(|it| lines.value_at(it.at)).transpose()?.unwrap_or_default();
    let attachments = Attachments::read(lines, index.attachments_before(u64::MAX))?;
    let body = json!({"system": attachments.system, "tools": attachments.tools});
    let history = Block::Opaque("history");
    let request = Request {
        model: entry["message"]["model"].as_str().map(str::to_owned),
        messages: vec![Message { role: Role::User, is_turn: false, blocks: vec![history] }],
        ..if attachments.system.is_empty() {
            Request::empty(Api::Anthropic)
        } else {
            anthropic::read(&body)
        }
    };
    let missing = attachments.missing().join(", ");
    let mut recorded = Recorded {
        billed: answer.and_then(|it| it.billed),
        is_side: answer.is_some_and(|it| !it.is_main),
        lacks_messages: true,
        absent_servers: attachments.absent_servers,
        exact: attachments.items,
        ..described(request, &entry)
    };
    let message = format!("this transcript does not hold the whole request; it lacks {missing}");
    recorded.note_gap(
        "whole",
        &message,
        "use --probe, or update Claude Code and start a new session",
    );
    Ok(recorded)
}

fn described(request: Request, entry: &Value) -> Recorded {
    let field = |key| entry[key].as_str().and_then(label);
    Recorded {
        session: field("sessionId"),
        date: field("timestamp"),
        version: field("version"),
        ..Recorded::new(request)
    }
}
