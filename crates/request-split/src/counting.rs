//! Counts what is written with no text: a request's messages, its private items, and the part that
//! only its bill shows. The text of a message goes no further than this file.

use std::collections::BTreeSet;

use tare_request::{Block, Request, Role};
use tare_setup::request::{Itemised, Piece};
use tare_setup::transcript::ANOTHER_SOURCE;
use tare_stream::{Counts, Item, ItemKind, Load, Range};
use tare_tokens::models::{self, Scale, Shape};
use tare_tokens::{Counter, Part, ShownTool, Tally};

/// What an image or a file in the first prompt is likely to take, and the most that it is allowed.
const ATTACHED: [u64; 2] = [1_500, 6_000];

/// Counts for one client and model.
pub struct Counting<'a> {
    pub counter: &'a mut Counter,
    pub client: &'a str,
    pub model: Option<&'a str>,
    pub scale: Scale,
}

/// The count of one message so far.
#[derive(Default)]
struct MessageCount {
    /// Whether the user has spoken again since.
    is_past: bool,
    tally: Tally,
    uncounted: BTreeSet<&'static str>,
}

impl Counting<'_> {
    /// An item for each message, and one more for each kind of part in it that has no known size.
    pub fn messages(&mut self, request: &Request) -> Vec<Item> {
        let is_typed = |block: &Block| matches!(block, Block::Text(text) if !text.is_empty());
        let mut messages = request.messages.iter();
        let last_prompt =
            messages.rposition(|it| it.role == Role::User && it.blocks.iter().any(is_typed));
        let mut items = Vec::new();
        for (index, message) in request.messages.iter().enumerate() {
            let is_past = last_prompt.is_some_and(|last| index < last);
            let mut count = MessageCount { is_past, ..MessageCount::default() };
            if message.is_turn {
                self.counter.add_part(&mut count.tally, request.api, self.model, Part::Turn);
            }
            message.blocks.iter().for_each(|block| self.block(request, block, &mut count));
            let item = |of| self.item(ItemKind::Message, of, &format!("message {}", index + 1));
            if !count.tally.tokens.is_empty() {
                let mut counted = item(message.role.name());
                Tally { split: Default::default(), ..count.tally }.write_into(&mut counted);
                items.push(counted);
            }
            items.extend(count.uncounted.iter().map(|of| Item { uncounted: true, ..item(of) }));
        }
        items
    }

    fn block(&mut self, of: &Request, block: &Block, into: &mut MessageCount) {
        let mut add = |part| self.counter.add_part(&mut into.tally, of.api, self.model, part);
        match block {
            Block::Text(text) if text.is_empty() => {}
            Block::Text(text) => add(Part::Text(text)),
            Block::Call { name, arguments } => add(Part::Call { name, arguments }),
            Block::Result { name, blocks } => {
                add(Part::Result { name });
                blocks.iter().for_each(|block| self.block(of, block, into));
            }
            // A deferred tool's definition is billed in the message that loads it.
            Block::Loads(name) => {
                let tool = of.tools.iter().rfind(|tool| tool.deferred && tool.name == *name);
                let json = tool.and_then(|tool| tool.json()).unwrap_or_default();
                match ShownTool::parse(&json) {
                    Some(tool) => self.counter.add_tool(&mut into.tally, &json, &tool, self.scale),
                    None => _ = into.uncounted.insert("tool-definition"),
                }
            }
            Block::Thought(Some(text)) if !into.is_past => add(Part::Text(text)),
            // Whether past reasoning is billed again depends on the model and the request's options.
            Block::Thought(_) => _ = into.uncounted.insert("reasoning"),
            Block::Opaque(what) => _ = into.uncounted.insert(what),
        }
    }

    /// The piece's item. If its text is private, it has its counts in place of the text.
    pub fn writable(&mut self, Piece { mut item, is_private, .. }: Piece) -> Item {
        if is_private {
            let mut tally = Tally::default();
            for (part, text) in std::mem::take(&mut item.text) {
                match ShownTool::parse(&text).filter(|_| item.is_any_tool() && part == "upfront") {
                    Some(tool) => self.counter.add_tool(&mut tally, &text, &tool, self.scale),
                    None => self.counter.add_text(&mut tally, &part, &text, self.scale),
                }
            }
            tally.add_separators(std::mem::take(&mut item.separators));
            tally.write_into(&mut item);
        }
        item
    }

    /// The part of the fixed load that a transcript lacks: the bill less all that could be counted.
    /// Without a bill, the request gets a gap.
    pub fn unsplit(&mut self, cut: &mut Itemised, said: &[Item]) -> Option<Item> {
        let (scale, unit) = (self.scale, self.scale.unit.name());
        if !cut.rest.is_partial {
            return None;
        }
        let is_counted = self.counter.units(scale).contains(&scale.unit);
        let Some(billed) = cut.rest.billed.filter(|_| is_counted) else {
            let why = "this transcript holds neither the whole request nor its bill in this unit";
            if cut.rest.gaps.is_empty() {
                cut.rest.note_gap("whole", why, ANOTHER_SOURCE);
            }
            return None;
        };
        let (model, api) = (self.model, Some(cut.rest.request.api));
        let mut shape = Shape { model, api, system: cut.has_system, ..Shape::default() };
        let mut counted: u64 =
            said.iter().filter_map(|it| it.tokens.get("upfront")?.get(unit)).sum();
        for item in cut.pieces.iter().map(|piece| &piece.item) {
            let (is_deferred, is_tool) = (item.load == Some(Load::Deferred), item.is_any_tool());
            shape.deferred_tools |= is_tool && is_deferred;
            shape.tools |= is_tool && !is_deferred;
            counted += item.separators;
            counted += match item.text.get(if is_deferred { "deferred" } else { "upfront" }) {
                Some(json) if is_tool && !is_deferred => self.counter.tool_tokens(json, scale),
                text => self.counter.tokens(text.map_or("", |it| it), scale),
            };
        }
        let high = billed.saturating_sub(counted + models::overhead(&shape).tokens);
        let blocks = cut.rest.request.messages.iter().flat_map(|message| &message.blocks);
        let attached = blocks.filter(|it| matches!(it, Block::Opaque(_))).count() as u64;
        let [tokens, low] = ATTACHED.map(|each| high.saturating_sub(attached * each));

        // Counting nothing gives the name of the method, which the other items have too.
        let (mut tally, mut item) =
            (Tally::default(), self.item(ItemKind::Builtin, "prompt", "unsplit"));
        self.counter.add_text(&mut tally, "upfront", "", scale);
        tally.write_into(&mut item);
        item.tokens = only(unit, tokens);
        item.ranges = if attached > 0 { only(unit, Range { low, high }) } else { Counts::new() };
        let reason = "the first bill, less all that the transcript holds: the client's tools and \
                      prompt, and any items of yours that it does not record";
        Some(Item { reason: Some(reason.to_owned()), ..item })
    }

    fn item(&self, kind: ItemKind, of: &str, name: &str) -> Item {
        Item {
            of: Some(of.into()),
            load: Some(Load::Upfront),
            ..Item::new(kind, self.client, name)
        }
    }
}

fn only<T>(unit: &str, figure: T) -> Counts<T> {
    [("upfront".to_owned(), [(unit.to_owned(), figure)].into())].into()
}
