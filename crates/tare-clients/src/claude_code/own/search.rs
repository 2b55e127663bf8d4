//! What tool search does to the client's own load.
//!
//! It defers some built-in tools, as it does a server's. It also costs something: the ToolSearch
//! tool and the heading over the deferred names are sent only while tools are deferred.

use tare_setup::Placement;
use tare_setup::own_load::sizes;
use tare_stream::amount::Amount;
use tare_stream::{Item, ItemKind, Load, Mode, Range};

use super::facts::Facts;
use super::{entries, is, is_of};
use crate::claude_code::config::ClaudeCode;
use crate::claude_code::servers::tool_search::decide;

/// The API counts the tools for the client, and may differ from us by this many percent.
const POOL_MARGIN: u64 = 2;
/// The names of servers' tools, which stay listed when a threshold is not reached.
const LOADED_NAMES: &str = "loaded-tool-names";

pub fn is_cost_of_deferring(item: &Item) -> bool {
    is(item, "tool", "ToolSearch")
        || is(item, "frame", "deferred-tools")
        || is(item, "frame", LOADED_NAMES)
}

fn has_deferred_form(item: &Item) -> bool {
    item.tokens.contains_key("deferred") || item.text.contains_key("deferred")
}

pub fn deferrable(items: &[Item]) -> impl Iterator<Item = &Item> {
    items.iter().filter(|it| is_of(it, "tool") && has_deferred_form(it) && !it.is_excluded())
}

/// The Claude tokens of the client's deferrable tools. At most, a server has resources, which
/// brings three more.
pub fn deferrable_tokens(setup: &ClaudeCode) -> Range {
    let recording = super::recording(setup);
    let [least, most] = [false, true].map(|has_resources| {
        let facts = Facts::of(setup).with([("resources", has_resources)]);
        let items = entries::sent(setup, &recording, &facts, &[]);
        deferrable(&items).map(|tool| sizes::upfront(tool, "claude")).sum::<u64>()
    });
    let margin = recording.margin().max(POOL_MARGIN);
    Range { low: least * (100 - margin) / 100, high: most * (100 + margin) / 100 }
}

pub fn leave_out_if_unused(setup: &ClaudeCode, items: &mut [Item]) {
    if deferrable(items).next().is_none() && setup.cx.offered.deferrable_tools == 0 {
        let costs = items.iter_mut().filter(|item| is_cost_of_deferring(item));
        costs.for_each(|item| item.exclude("there is no tool to defer"));
    }
}

/// Under a threshold only `verdict` can tell whether tools are deferred, so these items get a size
/// for each outcome. If they are not, the client drops ToolSearch and still lists the tools' names.
pub fn size_for_both_outcomes(setup: &ClaudeCode, items: &mut Vec<Item>) {
    let mode = decide(setup, false).mode;
    if matches!(mode, Mode::DefersAll | Mode::LoadsUpfront) {
        return;
    }
    let own_names = Vec::from_iter(deferrable(items).map(|tool| tool.tokens["deferred"].clone()));
    let lists_names = mode == Mode::Threshold;
    for item in items.iter_mut().filter(|item| is_cost_of_deferring(item)) {
        item.tokens.insert("deferred".into(), item.tokens["upfront"].clone());
        let stays = lists_names && is_of(item, "frame");
        sizes::change(item, "upfront", |unit, count| {
            let names: u64 = own_names.iter().map(|counts| counts[unit]).sum();
            Amount::exact(if stays { count.value + names } else { 0 })
        });
    }
    let names = &setup.cx.offered.deferrable_names;
    if lists_names && !names.is_empty() {
        let mut item = setup.cx.item(ItemKind::Builtin, LOADED_NAMES);
        item.set_upfront(names.join("\n"));
        item.set_deferred("");
        items.push(Item { of: Some("frame".into()), ..item });
    }
}

/// When one of the client's own items is paid for.
pub fn place(setup: &ClaudeCode, mode: Mode, item: &Item) -> Placement {
    let why = match item.of.as_deref() {
        Some("tool") => setup.why_removed(&item.name),
        Some("agent") => setup.why_unlisted(&item.name),
        _ => None,
    };
    let load = match (why, mode) {
        (Some(why), _) => return Placement::because(Load::Excluded, why),
        (_, Mode::LoadsUpfront) if is_cost_of_deferring(item) => {
            return Placement::because(Load::Excluded, "tool search is off");
        }
        _ if !has_deferred_form(item) => Load::Upfront,
        (_, Mode::DefersAll) => Load::Deferred,
        (_, Mode::Threshold) => Load::Threshold,
        (_, Mode::SettingUnrecognized | Mode::SettingUnresolved) => Load::Unknown,
        _ => Load::Upfront,
    };
    Placement { load, reason: None }
}
