//! Counts a request's messages. Their text goes no further than this file.

use std::collections::{BTreeSet, HashMap};

use tare_request::{Block, Request, Role};
use tare_stream::{Api, Item, ItemKind, Load};
use tare_tokens::models::Scale;
use tare_tokens::{Counter, Part, ShownTool, Tally};

/// An item for each message, and one more for each kind of part in it that has no known size.
pub fn items(
    request: &Request,
    client: &str,
    model: Option<&str>,
    scale: Scale,
    counter: &mut Counter,
) -> anyhow::Result<Vec<Item>> {
    let is_typed = |block: &Block| matches!(block, Block::Text(text) if !text.is_empty());
    let mut messages = request.messages.iter();
    let last_prompt =
        messages.rposition(|it| it.role == Role::User && it.blocks.iter().any(is_typed));
    let deferred = request.tools.iter().filter(|tool| tool.deferred);
    let deferred = deferred.filter_map(|tool| Some((&*tool.name, tool.json()?))).collect();

    let mut items = Vec::new();
    for (index, message) in request.messages.iter().enumerate() {
        let mut counting = MessageCount {
            counter,
            api: request.api,
            model,
            scale,
            deferred: &deferred,
            is_past: last_prompt.is_some_and(|last| index < last),
            tally: Tally::default(),
            uncounted: BTreeSet::new(),
        };
        if message.is_turn {
            counting.part(Part::Turn)?;
        }
        counting.blocks(&message.blocks)?;
        let item = |of: &str| Item {
            of: Some(of.into()),
            load: Some(Load::Upfront),
            ..Item::new(ItemKind::Message, client, &format!("message {}", index + 1))
        };
        if !counting.tally.tokens.is_empty() {
            let mut counted = item(message.role.name());
            Tally { split: Default::default(), ..counting.tally }.write_into(&mut counted);
            items.push(counted);
        }
        items.extend(counting.uncounted.into_iter().map(|of| Item { uncounted: true, ..item(of) }));
    }
    Ok(items)
}

/// The count of one message so far.
struct MessageCount<'a> {
    counter: &'a mut Counter,
    api: Api,
    model: Option<&'a str>,
    scale: Scale,
    /// The definition of each deferred tool, which is billed in the message that loads it.
    deferred: &'a HashMap<&'a str, String>,
    /// Whether the user has spoken again since.
    is_past: bool,
    tally: Tally,
    uncounted: BTreeSet<&'static str>,
}

impl MessageCount<'_> {
    fn part(&mut self, part: Part) -> anyhow::Result<()> {
        self.counter.add_part(&mut self.tally, self.api, self.model, part)
    }

    fn blocks(&mut self, blocks: &[Block]) -> anyhow::Result<()> {
        blocks.iter().try_for_each(|block| self.block(block))
    }

    fn block(&mut self, block: &Block) -> anyhow::Result<()> {
        match block {
            Block::Text(text) if text.is_empty() => {}
            Block::Text(text) => self.part(Part::Text(text))?,
            Block::Call { name, arguments } => self.part(Part::Call { name, arguments })?,
            Block::Result { name, blocks } => {
                self.part(Part::Result { name })?;
                self.blocks(blocks)?;
            }
            Block::Loads(name) => {
                let json = self.deferred.get(&**name);
                match json.and_then(|json| Some((json, ShownTool::parse(json)?))) {
                    Some((json, tool)) => {
                        self.counter.add_tool(&mut self.tally, json, &tool, self.scale)?;
                    }
                    None => _ = self.uncounted.insert("tool-definition"),
                }
            }
            Block::Thought(Some(text)) if !self.is_past => self.part(Part::Text(text))?,
            // Whether past reasoning is billed again depends on the model and the request's options.
            Block::Thought(_) => _ = self.uncounted.insert("reasoning"),
            Block::Opaque(what) => _ = self.uncounted.insert(what),
        }
        Ok(())
    }
}
