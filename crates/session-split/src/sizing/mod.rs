//! Follows one conversation, and gives a size to each thing in it.
//!
//! A text is counted when a request first carries it. What is then left of that request's bill goes
//! first to the new things that have no text, such as images, and then to the API's framing, each
//! only up to what it can be. The rest is unexplained. So the things in a request add up to its bill.

mod following;
mod settling;

use std::hash::{BuildHasher, Hash};
use std::ops::Range;

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;
use tare_setup::transcript::{Bill, Label, Part, Size};
use tare_stream::{Conversation, Rate, Sizing};
use tare_tokens::Counter;
use tare_tokens::models::{Model, Scale};

/// How many bytes of a conversation's text are held. No model's window has room for this much.
const MOST_HELD: usize = 8 << 20;

/// An id, shortened so that a million of them take little memory.
pub fn key(id: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(id)
}

/// A conversation whose things have their sizes.
#[derive(Default)]
pub struct Sized {
    pub of: Conversation,
    pub requests: Vec<BilledRequest>,
    pub things: Vec<Thing>,
    /// Things with the same row make one `spend` record.
    pub rows: IndexSet<Row, RandomState>,
    /// Whether the transcript begins in the middle of the conversation.
    pub lacks_start: bool,
}

#[derive(Clone, Default)]
pub struct BilledRequest {
    pub id: Option<String>,
    pub date: Option<String>,
    pub version: Option<String>,
    pub headless: bool,
    pub rate: Rate,
    pub bill: Bill,
    pub is_copy: bool,
    /// Whether it is the first, or the first after a compaction.
    pub is_opening: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Row {
    pub label: Label,
    pub opening: bool,
    pub basis: Sizing,
}

impl Row {
    /// That of a thing whose size is taken from the bill.
    pub fn billed(label: Label) -> Self {
        Self { label, opening: false, basis: Sizing::Billed }
    }
}

#[derive(Clone, Copy)]
pub struct Thing {
    pub row: usize,
    pub tokens: i64,
    /// The first request that carried it, and the first after that which did not.
    pub from: usize,
    pub to: usize,
    pub place: Place,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// Among the tools and the system prompt.
    Head,
    /// What the first bill had beyond all that was counted, which is mostly in the head too.
    Base,
    /// Among the messages, from the line with this number.
    Line(u32),
}

/// An answer whose lines may not all have been read.
#[derive(Default)]
struct Open {
    request: BilledRequest,
    passes: Vec<Bill>,
    is_final: bool,
    line: u32,
    abandoned: Range<u32>,
    /// What its request was the first to carry.
    sent: Vec<(Part, Place)>,
    /// What can be seen of the answer and of its thinking, and the number of its calls.
    wrote: String,
    summary: String,
    calls: i64,
    /// The most that its thinking can be.
    thought: Option<u64>,
}

/// A conversation that is being read.
#[derive(Default)]
pub struct Following {
    sized: Sized,
    /// How the latest request's model counts, and whether we count as it does.
    scale: Option<Scale>,
    basis: Sizing,
    /// The things that are in the conversation now, each with its text while that is held. Where
    /// the size is from the bill, that is the part which can be seen.
    live: Vec<(usize, Option<Size>)>,
    /// The sum of their sizes, the part of it that is framing, and the bytes of their texts.
    sum: i64,
    framing: i64,
    held: usize,
    /// What the next request will be the first to carry, its bytes, and the most that frames it.
    waiting: Vec<(Part, Place)>,
    waiting_bytes: usize,
    frames: i64,
    open: Option<Open>,
    answers: HashSet<u64>,
    definitions: HashMap<String, String>,
    /// The number of each line, by its id.
    lines: HashMap<u64, u32>,
    /// Whether the current line is one that was read before.
    is_repeat: bool,
    /// The lines that the latest prompt does not follow on from, as after a rewind.
    abandoned: Range<u32>,
    /// Whether the user has spoken since the last request.
    is_prompted: bool,
    /// Whether any thing has had [`Place::Head`], and [`Place::Base`].
    has_head: bool,
    has_base: bool,
    is_opening: bool,
}

fn basis(model: Option<&str>, counter: &Counter) -> Sizing {
    match model.map(Model::named) {
        Some(Some(Model::Gpt(_) | Model::OtherOpenai)) => Sizing::Counted,
        None | Some(Some(Model::Claude(_))) if !counter.estimates_claude() => Sizing::Counted,
        _ => Sizing::Estimated,
    }
}

fn count(size: &Size, scale: Scale, counter: &mut Counter) -> i64 {
    match size {
        Size::Text(text) => counter.tokens(text, scale) as i64,
        Size::Tool(json) => counter.tool_tokens(json, scale) as i64,
        Size::Loads(_) | Size::Unknown { .. } => 0,
    }
}

fn bytes(size: &Size) -> usize {
    if let Size::Text(text) | Size::Tool(text) = size { text.len() } else { 0 }
}
