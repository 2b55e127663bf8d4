//! Puts a request's messages together.
//!
//! A request keeps the first messages of an earlier one, and lists the rest by their hashes. A
//! message has a line of its own only if it cannot be made from the lines of the user and the
//! model. Those that can are made here, and the hash shows that they were made rightly.

use std::collections::HashMap;
use std::io;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tare_request::{Block, Message, Role, anthropic};
use tare_setup::transcript::Lines;
use tare_stream::js;

use super::index::{Index, ShortId, key};

/// The API takes no more than this in one request.
const MOST_MESSAGES: usize = 100_000;
/// The most bytes of lines that are joined into one message.
const LONGEST_MESSAGE: u64 = 8 << 20;

pub struct Rebuilt {
    /// One that is not in the transcript is there as a part without a size.
    pub messages: Vec<Message>,
    pub lacks_some: bool,
    /// Whether one is missing from before the model's first answer, where the user's items are.
    pub lacks_opening: bool,
}

/// The messages of the request whose line starts at `at`.
pub fn of(lines: &mut Lines, index: &Index, at: u64) -> io::Result<Rebuilt> {
    let (hashes, is_whole) = hashes(lines, index, at)?;
    let mut wanted: HashMap<ShortId, Option<Message>> =
        hashes.iter().map(|it| (*it, None)).collect();
    for (hash, message) in &mut wanted {
        if let Some(at) = index.blob(*hash) {
            let blob = lines.json_at(at)?.get("message");
            *message = blob.get("content").exists().then(|| anthropic::message(&blob.value()));
        }
    }
    let earlier = &index.said[..index.said.partition_point(|said| *said < at)];
    make_the_rest(lines, earlier, &mut wanted)?;

    let found: Vec<_> = hashes.iter().map(|hash| wanted[hash].clone()).collect();
    let is_answer =
        |it: &&Option<Message>| it.as_ref().is_some_and(|it| it.role == Role::Assistant);
    let lacks_opening = found.iter().take_while(|it| !is_answer(it)).any(Option::is_none);
    let missing = || Message::turn(Role::User, vec![Block::Opaque("missing")]);
    Ok(Rebuilt {
        lacks_some: found.iter().any(Option::is_none),
        lacks_opening: lacks_opening || !is_whole || found.is_empty(),
        messages: found.into_iter().map(|it| it.unwrap_or_else(missing)).collect(),
    })
}

/// The hashes in order, and whether each earlier request that they depend on was there.
fn hashes(lines: &mut Lines, index: &Index, mut at: u64) -> io::Result<(Vec<ShortId>, bool)> {
    let (mut backwards, mut needed) = (Vec::new(), None);
    let is_whole = loop {
        let request = lines.json_at(at)?;
        // Without this number, nothing says how many messages come before the tail.
        let Some(keep) = request.get("keep").number() else { break false };
        let keep = keep as usize;
        let tail = Vec::from_iter(request.get("tail").all());
        let wanted = needed.map_or(tail.len(), |needed: usize| needed.saturating_sub(keep));
        let Some(tail) = tail.get(..wanted) else { break false };
        backwards.extend(tail.iter().rev().map(|hash| key(hash.text().unwrap_or_default())));
        needed = Some(needed.map_or(keep, |needed| needed.min(keep)));
        let base = request.text_of("base").and_then(|id| index.request(id));
        match base.filter(|base| *base < at) {
            _ if backwards.len() > MOST_MESSAGES => break false,
            _ if needed == Some(0) => break true,
            Some(base) => at = base,
            None => break false,
        }
    };
    backwards.truncate(MOST_MESSAGES);
    backwards.reverse();
    Ok((backwards, is_whole))
}

/// The lines of one answer of the model, and those of the user up to the next answer. They can
/// alternate, because a tool may end while the model is still writing its next call.
#[derive(Default)]
struct Exchange {
    id: Option<Value>,
    /// The blocks of each line, the latest line first.
    answer: Vec<Vec<Value>>,
    reply: Vec<Vec<Value>>,
}

fn make_the_rest(
    lines: &mut Lines,
    said: &[u64],
    wanted: &mut HashMap<ShortId, Option<Message>>,
) -> io::Result<()> {
    let mut lacking = wanted.values().filter(|it| it.is_none()).count();
    let mut offer = |role: &str, lines: &[Vec<Value>]| {
        let content: Vec<_> = lines.iter().rev().flatten().collect();
        let mut message = json!({"content": content, "role": role});
        message.sort_all_objects();
        let hash = format!("{:x}", Sha256::digest(js::stringify(&message)));
        if let Some(place @ None) = wanted.get_mut(&key(&hash)) {
            *place = Some(anthropic::message(&message));
            lacking -= 1;
        }
        lacking == 0
    };
    let (mut exchange, mut unplaced) = (Exchange::default(), Vec::new());
    let mut end = said.last().copied().unwrap_or(0);
    for &at in said.iter().rev() {
        if end - at > LONGEST_MESSAGE {
            exchange.close(&mut offer);
            (end, unplaced) = (at, Vec::new());
        }
        let entry = lines.json_at(at)?;
        let blocks = match entry.get("message").get("content").value() {
            Value::Array(blocks) => blocks,
            Value::String(text) => vec![json!({"type": "text", "text": text})],
            _ => continue,
        };
        if entry.text_of("type") == Some("user") {
            // After a compaction, or at the start, no answer comes before the user's lines.
            unplaced.push(blocks);
            let is_done = offer("user", &unplaced[unplaced.len() - 1..])
                || (2..=8).contains(&unplaced.len()) && offer("user", &unplaced);
            if is_done {
                return Ok(());
            }
            continue;
        }
        let id = Some(entry.get("message").get("id").value());
        if id != exchange.id {
            if exchange.close(&mut offer) {
                return Ok(());
            }
            (exchange.id, end) = (id, at);
        }
        exchange.answer.push(blocks);
        exchange.reply.append(&mut unplaced);
    }
    exchange.close(&mut offer);
    offer("user", &unplaced);
    Ok(())
}

impl Exchange {
    /// Offers its two messages and forgets them. Gives whether no more are wanted.
    fn close(&mut self, offer: &mut impl FnMut(&str, &[Vec<Value>]) -> bool) -> bool {
        let Self { answer, reply, .. } = std::mem::take(self);
        offer("assistant", &answer) || offer("user", &reply)
    }
}
