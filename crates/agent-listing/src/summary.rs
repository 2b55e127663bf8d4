//! Remarks on what was listed: files that are cut, and the `summary` of a client's agents. The
//! summary's limits are our heuristics, so they warn and never fail.

use serde::Serialize;
use tare_cli::wording::{grouped, some_of};
use tare_setup::Context;
use tare_stream::{Item, ItemKind, UNKNOWN_CLIENT};

const LONG_DESCRIPTION_CHARS: usize = 500;
const ADVISORY_PERCENT: u64 = 2;

#[derive(Serialize)]
#[serde(tag = "kind", rename = "summary")]
pub(crate) struct Summary {
    client: &'static str,
    of: &'static str,
    count: usize,
    description_chars: u64,
    estimate: u64,
    advisory_budget: Option<u64>,
    over: Option<bool>,
    over_by: Option<u64>,
    long_descriptions: Vec<String>,
    basis: &'static str,
}

/// Says how much of an instruction file the model never sees.
pub(crate) fn warn_if_cut(cx: &Context, item: &Item) {
    let is_sent = item.kind == ItemKind::Memory && (!item.is_excluded() || item.trigger.is_some());
    if let Some(cut) = item.cut.filter(|cut| is_sent && cut.to < cut.from) {
        cx.remark(format!(
            "{} sends only {} of the {} characters of {}; the other {}% are lost, so shorten the file",
            cx.client.title, grouped(cut.to as u64), grouped(cut.from as u64), item.name, ((cut.from - cut.to) * 100).div_ceil(cut.from)
        ));
    }
}

/// Sums up the agents that are listed, and flags each that has a long description.
pub(crate) fn of_agents(cx: &Context, items: &mut [Item]) -> Option<Summary> {
    let (mut count, mut description_chars, mut long_descriptions) = (0, 0, Vec::new());
    for agent in items.iter_mut().filter(|item| item.kind == ItemKind::Agent && !item.is_excluded())
    {
        let chars = agent.description_chars.unwrap_or(0);
        count += 1;
        description_chars += chars as u64;
        agent.long_description = chars > LONG_DESCRIPTION_CHARS;
        long_descriptions.extend(agent.long_description.then(|| agent.name.clone()));
    }
    if cx.client.id == UNKNOWN_CLIENT || (count == 0 && cx.context_window.is_none()) {
        return None;
    }
    let estimate = description_chars.div_ceil(4);
    let advisory_budget =
        cx.context_window.map(|window| window.saturating_mul(ADVISORY_PERCENT) / 100);
    let over_by = advisory_budget.map(|budget| estimate.saturating_sub(budget));
    let remark = |what: String| cx.remark(what + " (our heuristic, not the client's limit)");
    if let Some(excess) = over_by.filter(|excess| *excess > 0).map(grouped) {
        let estimate = grouped(estimate);
        remark(format!(
            "agent descriptions come to about {estimate} tokens, {excess} over {ADVISORY_PERCENT}% of the window"
        ));
    }
    if !long_descriptions.is_empty() {
        let names = some_of(&long_descriptions);
        remark(format!(
            "agents with a description over {LONG_DESCRIPTION_CHARS} characters: {names}"
        ));
    }
    Some(Summary {
        client: cx.client.id,
        of: "agents",
        count,
        description_chars,
        estimate,
        advisory_budget,
        over: over_by.map(|excess| excess > 0),
        over_by,
        long_descriptions,
        basis: "heuristic",
    })
}
