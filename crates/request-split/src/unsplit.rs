//! The part of the fixed load that a transcript lacks, sized from the bill.

use tare_setup::request::Itemised;
use tare_setup::transcript::ANOTHER_SOURCE;
use tare_stream::{Counts, Item, ItemKind, Load, Range};
use tare_tokens::models::{self, Scale, Shape};
use tare_tokens::{Counter, Tally};

/// What an image or a file in the first prompt is likely to take, and the most that it is allowed.
const ATTACHED: [u64; 2] = [1_500, 6_000];

/// The bill less all that could be counted. Without a bill, the request gets a gap.
pub fn item(
    cut: &mut Itemised,
    messages: &[Item],
    client: &str,
    (model, scale): (Option<&str>, Scale),
    counter: &mut Counter,
) -> anyhow::Result<Option<Item>> {
    if !cut.rest.is_partial {
        return Ok(None);
    }
    let Some(billed) = cut.rest.billed.filter(|_| counter.units(scale).contains(&scale.unit))
    else {
        let message = "this transcript holds neither the whole request nor its bill in this unit";
        cut.rest.note_gap("whole", message, ANOTHER_SOURCE);
        return Ok(None);
    };
    let unit = scale.unit.name();
    let (mut counted, mut shape) = (0, Shape::default());
    for item in cut.pieces.iter().map(|piece| &piece.item) {
        let (is_deferred, is_tool) = (item.load == Some(Load::Deferred), item.is_any_tool());
        shape.deferred_tools |= is_tool && is_deferred;
        shape.tools |= is_tool && !is_deferred;
        counted += item.separators;
        counted += match item.text.get(if is_deferred { "deferred" } else { "upfront" }) {
            Some(json) if is_tool && !is_deferred => counter.tool_tokens(json, scale)?,
            text => counter.tokens(text.map_or("", |it| it), scale)?,
        };
    }
    let said = messages.iter().filter_map(|it| it.tokens.get("upfront")?.get(unit)).sum::<u64>();
    let shape = Shape { model, api: Some(cut.rest.request.api), system: cut.has_system, ..shape };
    let most = billed.saturating_sub(counted + said + models::overhead(&shape).tokens);
    let attached = cut.rest.request.messages.iter().flat_map(|message| &message.blocks);
    let attached =
        attached.filter(|it| matches!(it, tare_request::Block::Opaque(_))).count() as u64;
    let [tokens, least] = ATTACHED.map(|each| most.saturating_sub(attached * each));

    // Counting nothing gives the name of the method, which the other items have too.
    let mut tally = Tally::default();
    counter.add_text(&mut tally, "upfront", "", scale)?;
    let mut item = Item::new(ItemKind::Builtin, client, "unsplit");
    tally.write_into(&mut item);
    item.tokens = only(unit, tokens);
    item.ranges =
        if attached > 0 { only(unit, Range { low: least, high: most }) } else { Counts::new() };
    let reason = "the first bill, less all that the transcript holds: the client's tools and \
                  prompt, and any items of yours that it does not record";
    let (of, load) = (Some("prompt".into()), Some(Load::Upfront));
    Ok(Some(Item { of, load, reason: Some(reason.to_owned()), ..item }))
}

fn only<T>(unit: &str, figure: T) -> Counts<T> {
    [("upfront".to_owned(), [(unit.to_owned(), figure)].into())].into()
}
