//! The report as rules see it.

use std::collections::HashMap;

use serde_json::{Value, json, to_value};
use tare_ledger::{Cost, Ledger, Row, Total, Which};
use tare_stream::amount::{Amount, LARGEST};
use tare_stream::{Load, Mode, word};

use crate::gate::Comparison;

/// Every field of the view, at any depth.
pub const FIELDS: &str = "allowed at billed builtin builtin_range change changes client \
    context_window conversation conversation_range crosses distance doubts floor floors folder from \
    fully_loaded fully_loaded_range high increase items kind load low method mode model name of on_use \
    overhead own_cost part partial path per_request per_request_range plugin pool reason room \
    scope server servers skills source status system_prompt threshold to tools trigger unit version \
    warnings whole_request whole_request_range window_share";

/// What a rule is told of one client, in the rule's unit.
pub struct RuleInput<'a> {
    pub ledger: &'a Ledger<'a>,
    pub total: Total,
    pub costs: Vec<Cost>,
    pub comparison: Option<&'a Comparison>,
}

/// One way in which things may really stand.
#[derive(Clone, Copy, PartialEq)]
enum Case {
    AsReported,
    Least,
    Most,
    /// What was not measured is as large as can be.
    Boundless,
    /// Not a way in which they may stand: every size is zero.
    Weightless,
}

impl Case {
    fn pick<T>(self, value: T, low: T, high: T) -> T {
        match self {
            Self::AsReported | Self::Weightless => value,
            Self::Least => low,
            Self::Most | Self::Boundless => high,
        }
    }

    fn size(self, amount: Amount) -> u64 {
        if self == Self::Weightless { 0 } else { self.pick(amount.value, amount.low, amount.high) }
    }
}

/// The view in each case that the doubts allow. A rule is settled only if it agrees on all.
pub fn cases(facts: &RuleInput, is_floor: bool) -> anyhow::Result<Vec<Value>> {
    let total = &facts.total;
    let mut cases = vec![Case::AsReported];
    let is_undecided = total.mode == Some(Mode::Threshold) && total.crosses.is_none();
    let ranges = [
        total.per_request_range,
        total.fully_loaded_range,
        total.whole_request_range,
        total.conversation_range,
    ];
    if is_undecided || ranges.iter().any(Option::is_some) {
        cases.extend([Case::Least, Case::Most]);
    }
    cases.extend(is_floor.then_some(Case::Boundless));
    cases.into_iter().map(|case| view(facts, case, is_undecided)).collect()
}

/// The view with nothing weighing anything. A rule that is true of it is a ceiling.
pub fn weightless(facts: &RuleInput) -> anyhow::Result<Value> {
    view(facts, Case::Weightless, false)
}

fn view(facts: &RuleInput, case: Case, is_undecided: bool) -> anyhow::Result<Value> {
    let (total, ledger) = (&facts.total, facts.ledger);
    let sized = |mut value: Value, size: &dyn Fn(Which) -> u64| {
        value["per_request"] = size(Which::PerRequest).into();
        value["fully_loaded"] = size(Which::FullyLoaded).into();
        if let Some(on_use) = value.get_mut("on_use") {
            *on_use = size(Which::OnUse).into();
        }
        value
    };
    let unseen = if case == Case::Boundless { LARGEST } else { 0 };
    let size = |which| case.size(ledger.total(which)).saturating_add(unseen);
    let mut view = sized(to_value(total)?, &size);
    for (field, value, range) in [
        ("builtin", total.builtin, total.builtin_range),
        ("whole_request", total.whole_request, total.whole_request_range),
        ("conversation", total.conversation, total.conversation_range),
    ] {
        view[field] = value.map(|it| case.size(Amount::within(it, range)) + unseen).into();
    }
    view["tools"] = (case.size(Amount::exact(total.tools)) + unseen).into();
    if let Some(window) = total.window_share.and(total.context_window) {
        view["window_share"] = (size(Which::PerRequest) as f64 / window as f64).into();
    }
    if is_undecided {
        view["crosses"] = case.pick(None, Some(true), Some(false)).into();
    }

    let mut items = Vec::new();
    for cost in &facts.costs {
        let mut item = sized(to_value(cost)?, &|which| case.size(cost.get(which)));
        // `select(.kind == "tool")` must not come up empty, for then `all` is true.
        item["kind"] = cost.of.as_str().into();
        if cost.load == Load::Unknown {
            item["load"] = to_value(case.pick(Load::Unknown, Load::Deferred, Load::Upfront))?;
        }
        items.push(item);
    }
    view["items"] = items.into();

    let mut by_server: HashMap<Option<&str>, Vec<&Row>> = HashMap::new();
    ledger.rows.iter().for_each(|row| by_server.entry(row.server()).or_default().push(row));
    let servers = ledger.account.servers.iter().map(|server| {
        let rows = || by_server.get(&Some(&*server.name)).into_iter().flatten().copied();
        let unseen = if server.status.is_known() { 0 } else { unseen };
        let tools =
            case.size(Amount::exact(rows().filter(|row| row.is_tool()).count() as u64)) + unseen;
        let about = json!({
            "name": server.name, "status": server.status, "reason": server.reason,
            "scope": server.scope, "plugin": server.plugin, "tools": tools,
        });
        sized(about, &|which| case.size(ledger.sum(rows(), which)).saturating_add(unseen))
    });
    view["servers"] = servers.collect();
    view["warnings"] = ledger.account.warnings.iter().map(|it| it.message.as_str()).collect();

    // Absent without a baseline, so that a rule about changes is an error and not a pass.
    view.as_object_mut().and_then(|fields| fields.shift_remove("increase"));
    if let Some(since) = &facts.comparison {
        view["changes"] = to_value(&since.changes)?;
        for (which, Amount { value, low, high }) in since.increase() {
            view["increase"][word(&which)] =
                case.pick(value, low, high).saturating_add_unsigned(unseen).into();
        }
    }
    Ok(view)
}
