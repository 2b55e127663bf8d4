//! Where deferring tools would save, and where it costs.

use tare_cli::wording::counted;
use tare_setup::{Levers, Remedy};
use tare_stream::amount::Amount;
use tare_stream::{Load, Mode, Posture};

use super::record::{Advice, Topic};
use super::removal::Remover;
use crate::ledger::book::Ledger;
use crate::ledger::rows::{Costs, Row, Which};
use crate::ledger::units::{converted, count};
use crate::ledger::whole::api_overhead;

pub fn find(ledger: &Ledger, remover: &Remover) -> Vec<Advice> {
    let Some(posture) = &ledger.account.posture else { return Vec::new() };
    let pins = remover.servers.iter().filter_map(|(name, rows)| {
        pin(ledger, name, rows).or_else(|| unpin(ledger, posture, name, rows))
    });
    turn_on(ledger, posture).or_else(|| turn_off(ledger, posture)).into_iter().chain(pins).collect()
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

fn turn_on(ledger: &Ledger, posture: &Posture) -> Option<Advice> {
    if posture.mode != Mode::LoadsUpfront && ledger.crosses() != Some(false) {
        return None;
    }
    let edit = ledger.account.edit(Remedy::TurnDeferralOn)?;
    let [users, own] =
        [&ledger.rows, &ledger.builtin].map(|it| both_ways(ledger, it, Load::Upfront, false));
    let (loaded, deferred) = (users.loaded + own.loaded, users.deferred + own.deferred);
    let net = saving(loaded, deferred + search_tool(ledger, posture).unwrap_or_default())?;
    // The search tool is in the client's own load, where the stream has that.
    let (saves, whole_request) = match ledger.is_whole() {
        true => {
            let gross = loaded.value - deferred.value;
            (saving(users.loaded, users.deferred).unwrap_or_default(), Some(gross))
        }
        false => (net, None),
    };
    let tools = counted(users.tools + own.tools, "tool");
    let message = format!("deferral would keep {tools} out of each request");
    let advice = Advice::new(ledger, Topic::DeferralOff, "deferral", saves).saying(message, &edit);
    // Where no setting does it, the client may also change how it writes the tools.
    Some(Advice { whole_request, at_most: edit.merge().is_none(), ..advice })
}

fn turn_off(ledger: &Ledger, posture: &Posture) -> Option<Advice> {
    // It would load what was not measured too, and the tools that the client defers of its own.
    let own = posture.own_deferrable.filter(|_| !ledger.is_floor(ledger.headline()))?;
    let edit = ledger.account.edit(Remedy::TurnDeferralOff)?;
    let BothWays { loaded, deferred, tools } =
        both_ways(ledger, &ledger.rows, Load::Deferred, false);
    let (saves, whole_request) = match ledger.is_whole() {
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
    let advice = Advice::new(ledger, Topic::DeferralCosts, "deferral", saves);
    (tools > 0).then(|| Advice { whole_request, at_most: true, ..advice.saying(message, &edit) })
}

/// What the client and the API add to a request only because it has deferred tools.
fn cost_of_deferring(ledger: &Ledger) -> Amount {
    let levers = ledger.account.knowledge().levers().unwrap_or(&Levers::NONE);
    let own =
        ledger.builtin.iter().filter(|row| row.item().is_some_and(levers.is_cost_of_deferring));
    let loaded = ledger.rows_in(Which::WholeRequest).filter(|row| row.load != Load::Deferred);
    let without = api_overhead(ledger.account, ledger.unit, loaded).value;
    let by_api = ledger.overhead.unwrap_or_default().value.saturating_sub(without);
    ledger.sum(own, Which::WholeRequest) + Amount::exact(by_api)
}

fn pin(ledger: &Ledger, server: &str, rows: &[&Row]) -> Option<Advice> {
    let tools = both_ways(ledger, rows.iter().copied(), Load::Deferred, false);
    let saves = saving(tools.deferred, tools.loaded)?;
    let edit = ledger.account.edit(Remedy::PinServer(server))?;
    let message = format!("the tools of server {server} cost more deferred than loaded");
    let advice = Advice::new(ledger, Topic::DeferralCosts, server, saves);
    // A client may load the server's instructions along with its tools.
    Some(Advice { at_most: true, ..advice.saying(message, &edit) })
}

fn unpin(ledger: &Ledger, posture: &Posture, server: &str, rows: &[&Row]) -> Option<Advice> {
    let defers = posture.mode == Mode::DefersAll || ledger.crosses() == Some(true);
    let BothWays { loaded, deferred, tools } =
        both_ways(ledger, rows.iter().copied(), Load::Upfront, true);
    let saves = saving(loaded, deferred).filter(|_| defers)?;
    let edit = ledger.account.edit(Remedy::UnpinServer(server))?;
    let message = format!("server {server} has {} set to load always", counted(tools, "tool"));
    let advice = Advice::new(ledger, Topic::PinnedTools, server, saves).saying(message, &edit);
    // In some releases a tool that asks to be loaded stays so.
    Some(Advice { at_most: true, ..advice.unless("most requests use them") })
}
