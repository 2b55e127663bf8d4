//! Finds a request in one of Claude Code's transcripts.
//!
//! A transcript may be far larger than memory, so it is read twice. The first pass makes an `index`
//! of where its lines stand, and picks a request. The second reads only the lines that make up
//! that request: its `messages`, and the `attachments` that hold the user's items one by one.
//! Releases before 2.1.330 record no request, and then the attachments and the bill are all that
//! there is.

use std::io;

use serde_json::{Value, json};
use tare_request::{Block, Message, Request, Role, SentRequest, anthropic, label};
use tare_setup::transcript::{ANOTHER_SOURCE, Depth, Event, Json, Lines, Size};
use tare_stream::Cause;

use super::attachments::{self, Attachments};
use super::index::{Index, LoggedRequest};
use super::{events, messages};
use crate::claude_code::request::is_headless;

pub fn find(lines: &mut Lines) -> io::Result<Option<SentRequest>> {
    let index = Index::of(lines)?;
    let found = match (&index.best, &index.first_answer) {
        (Some(sent), _) => whole(lines, &index, sent)?,
        (None, Some(answer)) => first_in_part(lines, &index, answer)?,
        (None, None) => return Ok(None),
    };
    Ok(Some(SentRequest {
        headless: index.entry_point.as_deref().map(is_headless),
        folder: index.folder.map(Into::into),
        agent: index.agent,
        entry_point: index.entry_point,
        permission_mode: index.permission_mode,
        ..found
    }))
}

/// A request that the transcript has in full.
fn whole(lines: &mut Lines, index: &Index, sent: &LoggedRequest) -> io::Result<SentRequest> {
    let entry = lines.json_at(sent.at)?;
    let mut body = entry.get("params").value().as_object().cloned().unwrap_or_default();
    if let Some(at) = entry.text_of("shapeHash").and_then(|hash| index.shape(hash))
        && let Value::Object(shape) = lines.json_at(at)?.get("shape").value()
    {
        body.extend(shape);
    }
    let body = Value::Object(body);
    let found = messages::of(lines, index, sent.at)?;
    let attachments = Attachments::read(lines, index.attachments_before(sent.at))?;

    let model = body["model"].as_str().map(str::to_owned);
    let request = Request { model, messages: found.messages, ..anthropic::read(&body) };
    let lacks_notes = found.lacks_opening || found.lacks_some && !attachments.are_in(&request);
    let mut recorded = described(request, sent, lines.json_at(sent.at)?, attachments);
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

/// What can be told of the first request, which had the least besides the fixed load.
fn first_in_part(
    lines: &mut Lines,
    index: &Index,
    answer: &LoggedRequest,
) -> io::Result<SentRequest> {
    let attachments = Attachments::read(lines, index.attachments_before(answer.at))?;
    let said = said_between(lines, index.start, answer.at)?;
    let snapshot = index.snapshot.map(|at| lines.json_at(at)).transpose()?.unwrap_or_default();
    let (system, tools) = attachments::snapshot(snapshot.get("attachment"));
    let tools = tools.map(|all| Value::from_iter(all.into_iter().map(Json::value)));
    let entry = lines.json_at(answer.at)?;
    let request = Request {
        model: entry.get("message").text_of("model").map(str::to_owned),
        messages: vec![Message::turn(Role::User, said)],
        ..anthropic::read(&json!({"system": tools.as_ref().map(|_| system), "tools": tools}))
    };
    let mut recorded = SentRequest {
        lacks_notes: true,
        is_partial: true,
        ..described(request, answer, entry, attachments)
    };
    if index.lacks_start {
        let message = "the transcript starts in the middle of a conversation, so its first bill has \
                       an unknown amount of that in it";
        recorded.note_gap("start", message, "name the file that has the start of the session");
        recorded.billed = None;
    }
    Ok(recorded)
}

/// All that is conversation in the request that was answered at `end`.
fn said_between(lines: &mut Lines, start: u64, end: u64) -> io::Result<Vec<Block>> {
    let (mut reader, mut said) = (events::reader("".as_ref(), Depth::All), Vec::new());
    lines.seek(start)?;
    while let Some(line) = lines.next_line()?.filter(|line| line.at < end) {
        // The first pass has already noted any damage.
        _ = reader.read(line.json.unwrap_or_default(), &mut |_, event| match event {
            Event::Sent(part) => match (part.size, part.label.cause) {
                (_, Cause::Added) => {}
                (_, Cause::Client) if part.label.name.as_deref() != Some("command") => {}
                (Size::Text(text), _) => said.push(Block::Text(text)),
                (_, Cause::Client) => {}
                (_, Cause::Typed) => said.push(Block::Opaque("image")),
                _ => said.push(Block::Opaque("file")),
            },
            Event::Wrote { text, .. } => said.push(Block::Text(text.into())),
            Event::Compacted { .. } => said.clear(),
            _ => {}
        });
    }
    Ok(said)
}

fn described(
    request: Request,
    sent: &LoggedRequest,
    entry: Json,
    held: Attachments,
) -> SentRequest {
    let field = |key| entry.text_of(key).and_then(label);
    SentRequest {
        session: field("sessionId"),
        date: field("timestamp"),
        version: field("version"),
        billed: sent.billed,
        is_side: !sent.is_main,
        absent_servers: held.absent_servers,
        exact: held.items.into_values().collect(),
        hooks: held.hooks,
        ..SentRequest::new(request)
    }
}
