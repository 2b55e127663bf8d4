//! Where deferring tools would save, and where it costs.

use tare_cli::wording::counted;
use tare_ledger::{Costs, Ledger, Row, Which, api_overhead, converted, count};
use tare_stream::amount::Amount;
use tare_stream::{Load, Mode, Posture};

use crate::cut::{Cut, Topic};
use crate::levers::Change;
use crate::levers::claude_code::is_cost_of_deferring;
use crate::survey::Survey;

pub fn find(survey: &Survey) -> Vec<Cut> {
    let Some(posture) = &survey.ledger.account.posture else { return Vec::new() };
    let pins = survey.servers.iter().filter_map(|(name, rows)| {
        pin(survey, name, rows).or_else(|| unpin(survey, posture, name, rows))
    });
    turn_on(survey).or_else(|| turn_off(survey, posture)).into_iter().chain(pins).collect()
}

/// What some tools cost when loaded and when deferred.
#[derive(Clone, Copy, Default)]
struct BothWays {
    loaded: Amount,
    deferred: Amount,
    tools: u64,
}

/// The tools among `rows` that can be deferred, and have this load and pin.
fn both_ways<'a>(
    ledger: &Ledger,
    rows: impl IntoIterator<Item = &'a Row<'a>>,
    load: Load,
    pinned: bool,
) -> BothWays {
    let mut sum = BothWays::default();
    for row in rows.into_iter().filter(|row| row.load == load) {
        let tool = row.item().filter(|item| item.pinned == pinned);
        let tool = tool.filter(|item| item.is_any_tool());
        if let Some(deferred) = tool.and_then(|tool| count(tool, "deferred", ledger.unit)) {
            sum.loaded = sum.loaded + row.costs.fully_loaded;
            sum.deferred = sum.deferred + deferred;
            sum.tools += 1;
        }
    }
    let in_unit = |amount: Amount| amount.map(|sum| converted(sum, ledger.unit));
    BothWays { loaded: in_unit(sum.loaded), deferred: in_unit(sum.deferred), ..sum }
}

/// What going `from` one cost `to` another saves, if it certainly saves.
fn saving(from: Amount, to: Amount) -> Option<Costs> {
    let low = from.low.checked_sub(to.high).filter(|low| *low > 0)?;
    let per_request = Amount { value: from.value - to.value, low, high: from.high - to.low };
    Some(Costs { per_request, ..Costs::default() })
}

/// The search tool's cost, which is known only in the client's own tokens.
fn search_tool(ledger: &Ledger, posture: &Posture) -> Option<Amount> {
    posture.deferral_cost.filter(|_| ledger.unit == ledger.account.own_unit()).map(Amount::exact)
}

pub fn turn_on(survey: &Survey) -> Option<Cut> {
    let (ledger, posture) = (survey.ledger, survey.ledger.account.posture.as_ref()?);
    if posture.mode != Mode::LoadsUpfront && ledger.crosses() != Some(false) {
        return None;
    }
    let edit = survey.edit(Change::TurnDeferralOn)?;
    let [users, own] =
        [&ledger.rows, &ledger.builtin].map(|it| both_ways(ledger, it, Load::Upfront, false));
    let (loaded, deferred) = (users.loaded + own.loaded, users.deferred + own.deferred);
    let net = saving(loaded, deferred + search_tool(ledger, posture).unwrap_or_default())?;
    // The search tool is in the client's own load, where the stream has that.
    let in_all = ledger.is_whole().then(|| loaded.value - deferred.value);
    let saves = if in_all.is_some() {
        saving(users.loaded, users.deferred).unwrap_or_default()
    } else {
        net
    };
    let tools = counted(users.tools + own.tools, "tool");
    let message = format!("deferral would keep {tools} out of each request");
    let cut = Cut::new(Topic::DeferralOff, "deferral", saves, edit);
    // Where no setting does it, the client may also change how it writes the tools.
    Some(Cut { in_all, message, at_most: cut.merge().is_none(), ..cut })
}

fn turn_off(survey: &Survey, posture: &Posture) -> Option<Cut> {
    let ledger = survey.ledger;
    // It would load what was not measured too, and the tools that the client defers of its own.
    let own = posture.own_deferrable.filter(|_| !ledger.is_floor(ledger.headline()))?;
    let edit = survey.edit(Change::TurnDeferralOff)?;
    let BothWays { loaded, deferred, tools } =
        both_ways(ledger, &ledger.rows, Load::Deferred, false);
    let (saves, in_all) = match ledger.is_whole() {
        true => {
            let own = both_ways(ledger, &ledger.builtin, Load::Deferred, false);
            let now = deferred + own.deferred + cost_of_deferring(ledger);
            (Costs::default(), Some(saving(now, loaded + own.loaded)?.per_request.value))
        }
        false => {
            let now = deferred + search_tool(ledger, posture)?;
            (saving(now, loaded + Amount::exact(own.high))?, None)
        }
    };
    let message =
        format!("the search tool costs more than the {} it defers", counted(tools, "tool"));
    let cut = Cut::new(Topic::DeferralCosts, "deferral", saves, edit);
    (tools > 0).then_some(Cut { in_all, message, at_most: true, ..cut })
}

/// What the client and the API add to a request only because it has deferred tools.
fn cost_of_deferring(ledger: &Ledger) -> Amount {
    let own = ledger.builtin.iter().filter(|row| row.item().is_some_and(is_cost_of_deferring));
    let loaded = ledger.rows_in(Which::WholeRequest).filter(|row| row.load != Load::Deferred);
    let without = api_overhead(ledger.account, ledger.unit, loaded).value;
    let by_api = ledger.overhead.unwrap_or_default().value.saturating_sub(without);
    ledger.sum(own, Which::WholeRequest) + Amount::exact(by_api)
}

fn pin(survey: &Survey, server: &str, rows: &[&Row]) -> Option<Cut> {
    let tools = both_ways(survey.ledger, rows.iter().copied(), Load::Deferred, false);
    let saves = saving(tools.deferred, tools.loaded)?;
    let edit = survey.edit(Change::PinServer(server))?;
    let message = format!("the tools of server {server} cost more deferred than loaded");
    // A client may load the server's instructions along with its tools.
    Some(Cut { message, at_most: true, ..Cut::new(Topic::DeferralCosts, server, saves, edit) })
}

fn unpin(survey: &Survey, posture: &Posture, server: &str, rows: &[&Row]) -> Option<Cut> {
    let ledger = survey.ledger;
    let defers = posture.mode == Mode::DefersAll || ledger.crosses() == Some(true);
    let BothWays { loaded, deferred, tools } =
        both_ways(ledger, rows.iter().copied(), Load::Upfront, true);
    let saves = saving(loaded, deferred).filter(|_| defers)?;
    let edit = survey.edit(Change::UnpinServer(server))?;
    let message = format!("server {server} has {} set to load always", counted(tools, "tool"));
    let cut = Cut::new(Topic::PinnedTools, server, saves, edit);
    // In some releases a tool that asks to be loaded stays so.
    Some(Cut { message, at_most: true, unless: Some("most requests use them"), ..cut })
}
