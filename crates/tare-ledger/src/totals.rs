//! The `total` record.

use indexmap::IndexMap;
use serde::Serialize;
use tare_stream::amount::Amount;
use tare_stream::{Mode, OwnCost, Range, Unit};

use crate::threshold::tool_overhead;
use crate::{Ledger, Ledgers, Row, Threshold, Which, is_tokens};

/// One client's totals. Every field is always written, so that rules can rely on it.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", rename = "total")]
pub struct Total {
    pub client: String,
    pub unit: Unit,
    pub per_request: u64,
    pub fully_loaded: u64,
    pub floor: bool,
    pub crosses: Option<bool>,
    pub per_request_range: Option<Range>,
    pub fully_loaded_range: Option<Range>,
    /// What loads later. It is in no other total.
    pub on_use: u64,
    /// The client's own load; null, as the whole request is, if the stream does not have it.
    pub builtin: Option<u64>,
    pub builtin_range: Option<Range>,
    /// `per_request`, `builtin` and `overhead` together.
    pub whole_request: Option<u64>,
    pub whole_request_range: Option<Range>,
    /// The messages of a real request.
    pub conversation: Option<u64>,
    pub conversation_range: Option<Range>,
    /// The input tokens that the API reported for a real request.
    pub billed: Option<u64>,
    /// The names of the figures that are only lower bounds.
    pub floors: Vec<&'static str>,
    /// Why the figures are a floor, or cannot be judged.
    pub doubts: Vec<String>,
    /// What an allowance stands in for.
    pub allowed: Vec<String>,
    pub partial: bool,
    pub method: Option<String>,
    pub tools: u64,
    pub mode: Option<Mode>,
    pub version: Option<String>,
    pub model: Option<String>,
    pub context_window: Option<u64>,
    /// `per_request` as a share of the window.
    pub window_share: Option<f64>,
    pub threshold: Option<Threshold>,
    /// What the API adds once to a request.
    pub overhead: Option<Amount>,
    /// The client's estimate of its own load. No figure is worked out from it and `builtin` both.
    pub own_cost: Option<OwnCost>,
    /// What is left for the conversation before it is compacted, in the client's own tokens.
    pub room: Option<Amount<i64>>,
    /// How each total that the baseline holds has grown since.
    pub increase: Option<IndexMap<Which, i64>>,
}

impl Total {
    pub fn of<'a>(ledger: &Ledger<'a>, ledgers: &Ledgers<'a>) -> Self {
        let account = ledger.account;
        let [per_request, fully_loaded] = Which::BOTH.map(|which| ledger.total(which));
        let [builtin, whole] =
            [ledger.sum(&ledger.builtin, Which::WholeRequest), ledger.total(Which::WholeRequest)]
                .map(|amount| ledger.is_whole().then_some(amount));
        let conversation = ledger.conversation.as_ref();
        let unread = conversation.and_then(|it| it.gap.as_ref());
        let builtin_gaps = ledger.builtin_gaps.iter().filter(|_| ledger.is_whole());
        let floors = [
            ("per_request", ledger.is_floor(Which::PerRequest)),
            ("fully_loaded", ledger.is_floor(Which::FullyLoaded)),
            ("builtin", builtin_gaps.clone().next().is_some()),
            ("whole_request", ledger.is_whole() && ledger.is_floor(Which::WholeRequest)),
            ("conversation", unread.is_some()),
        ];
        let gaps = ledger.gaps_in(Which::FullyLoaded).chain(builtin_gaps).chain(unread);
        let gaps = gaps.map(|gap| gap.why.clone());
        let allowances = ledger.rows.iter().filter_map(Row::allowance);
        let window = account.context_window();
        Self {
            client: account.id.clone(),
            unit: ledger.unit,
            per_request: per_request.value,
            fully_loaded: fully_loaded.value,
            // A connector's unknown definitions leave a prediction's figure per request exact.
            floor: ledger.is_floor(match account.request {
                Some(_) => Which::FullyLoaded,
                None => Which::PerRequest,
            }),
            crosses: ledger.crosses(),
            per_request_range: per_request.range(),
            fully_loaded_range: fully_loaded.range(),
            on_use: ledger.total(Which::OnUse).value,
            builtin: builtin.map(|it| it.value),
            builtin_range: builtin.and_then(Amount::range),
            whole_request: whole.map(|it| it.value),
            whole_request_range: whole.and_then(Amount::range),
            conversation: conversation.map(|it| it.size.value),
            conversation_range: conversation.and_then(|it| it.size.range()),
            billed: account.request.as_ref().and_then(|request| request.billed),
            floors: floors.into_iter().filter_map(|(name, is)| is.then_some(name)).collect(),
            doubts: ledger.unusable.iter().cloned().chain(gaps).collect(),
            allowed: allowances.map(|it| it.name.clone()).collect(),
            partial: ledgers.stream.partial,
            method: ledger.method(),
            tools: ledger.rows.iter().filter(|row| row.is_tool()).count() as u64,
            mode: account.mode(),
            version: account.version().map(str::to_owned),
            model: account.model().map(str::to_owned),
            context_window: window,
            window_share: window
                .filter(|_| is_tokens(ledger.unit))
                .map(|window| per_request.value as f64 / window as f64),
            threshold: ledger.threshold.clone(),
            overhead: ledger.overhead.or_else(|| tool_overhead(account, ledger.unit)),
            own_cost: account.posture.as_ref().and_then(|posture| posture.own_cost.clone()),
            room: room(ledger, ledgers),
            increase: None,
        }
    }
}

fn room<'a>(reported: &Ledger<'a>, ledgers: &Ledgers<'a>) -> Option<Amount<i64>> {
    let (account, unit) = (reported.account, reported.account.own_unit());
    let posture = account.posture.as_ref()?;
    let compacts_at = Amount::exact(posture.auto_compact_threshold?);
    let ledger = ledgers.get(account, unit);
    // The report says that the room is an upper bound only if its own unit has a gap too.
    let is_short = !ledger.gaps.is_empty() || ledger.rows.iter().any(|row| row.item().is_none());
    if ledger.unusable.is_some() || (reported.unit != unit && is_short) {
        return None;
    }
    if ledger.is_whole() {
        let is_known = ledger.builtin_gaps.is_empty();
        return is_known.then(|| compacts_at.less(ledger.total(Which::WholeRequest)));
    }
    // A stream that was saved without `builtin` items has only the client's estimate.
    let own = posture.own_cost.iter().flat_map(|own| [own.system_prompt, own.tools, own.skills]);
    let own: Amount = own.flatten().map(Amount::exact).sum();
    // A client that was asked has counted its deferrable tools in with the rest, if it loads them.
    let deferrable =
        posture.own_deferrable.filter(|_| !posture.asked).map(Amount::between).unwrap_or_default();
    let loaded = match (posture.mode, ledger.crosses()) {
        (Mode::DefersAll, _) | (_, Some(true)) => Amount::default(),
        (Mode::LoadsUpfront, _) | (_, Some(false)) => deferrable,
        _ => deferrable.or(Amount::default()),
    };
    let used = ledger.total(Which::PerRequest)
        + own
        + loaded
        + tool_overhead(account, unit).unwrap_or_default();
    Some(compacts_at.less(used))
}
