//! Claude Code's `posture` record, and where it places each tool.

use tare_setup::{Placement, posture};
use tare_stream::{Basis, Item, ItemKind, Load, Mode, Posture, js};

use super::tool_search::{VARIABLES, decide};
use super::tools::PIN;
use crate::claude_code::config::model::{compaction, is_behind_gateway};
use crate::claude_code::config::{ClaudeCode, env_lookup};
use crate::claude_code::own;
use crate::claude_code::releases::{NEWEST, OLDEST};

/// What the client takes off the API's count of the pool.
const POOL_DISCOUNT: u64 = 500;

const PAYS_IN_FULL_IF: [&str; 3] = [
    "the model is deployed on Azure through Foundry",
    "the model is on Google Cloud and older than the 4.5 generation",
    "a remote feature flag or a policy that is not in a file turns tool search off",
];

pub fn resolve(setup: &ClaudeCode, strict: bool) -> Posture {
    let cx = &setup.cx;
    let decision = decide(setup, strict);
    cx.warn_all(decision.surprise.map(|surprise| cx.warning(surprise)));
    let provider = own::connection::cloud(setup);
    cx.warn_all(provider.map(|name| {
        cx.warning(format!(
            "{name} is set, and that provider was not observed: its default model and window \
                 may differ; give --model, or check with deferral-resolve --ask"
        ))
    }));
    let is_observed = (OLDEST..=NEWEST).contains(&setup.version) && provider.is_none();
    let basis = match decision.basis {
        Basis::Observed if !is_observed => Basis::Inferred,
        basis => basis,
    };
    let (auto_compact_window, auto_compact_threshold) = compaction(setup);
    let has_threshold = decision.mode == Mode::Threshold;
    let gateway = is_behind_gateway(setup)
        .then_some("the gateway at ANTHROPIC_BASE_URL does not accept deferred tools");
    let plain = posture(cx, decision.mode, basis, decision.reason);
    Posture {
        blockers: crate::claude_code::levers::blockers(setup, &decision.setting),
        setting: Some(decision.setting),
        auto_compact_window,
        auto_compact_threshold,
        threshold_share: decision.threshold_share,
        own_deferrable: Some(own::deferrable_tokens(setup)),
        pool_discount: has_threshold.then_some(POOL_DISCOUNT),
        deferral_cost: own::search_tool_tokens(setup),
        sources: env_lookup::sources(setup, &VARIABLES),
        pays_in_full_if: gateway.into_iter().chain(PAYS_IN_FULL_IF).map(str::to_owned).collect(),
        ..plain
    }
}

pub fn place(setup: &ClaudeCode, mode: Mode, item: &Item) -> Placement {
    let sent_name = item.called_as();
    let why = match item.kind {
        ItemKind::Tool => sent_name.and_then(|name| setup.why_removed(name)),
        ItemKind::Agent => setup.why_unlisted(&item.name),
        ItemKind::Builtin => return own::place(setup, mode, item),
        _ => None,
    };
    match why {
        Some(why) => Placement::because(Load::Excluded, why),
        None if item.sent_name.is_none() && pins_itself(item) => {
            Placement::by_mode(mode, &Item { pinned: true, ..item.clone() })
        }
        None => Placement::by_mode(mode, item),
    }
}

/// For a tool that was written by hand, and so lacks the `pinned` that the presenter works out.
fn pins_itself(tool: &Item) -> bool {
    let definition = tool.definition.as_ref().and_then(|raw| js::parse(raw.get()).ok());
    definition.is_some_and(|tool| tool["_meta"][PIN] == true)
}
