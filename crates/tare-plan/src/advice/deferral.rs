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

/// What the tools among `rows` that have this load and pin cost when loaded and when deferred, and
/// how many they are. Those that cannot be deferred are left out.
fn both_ways<'a>(
    ledger: &Ledger,
    rows: impl IntoIterator<Item = &'a Row<'a>>,
    load: Load,
    pinned: bool,
) -> (Amount, Amount, u64) {
    let deferrable = |row: &'a Row<'a>| {
        let tool =
            row.item().filter(|it| it.is_any_tool() && it.pinned == pinned && row.load == load)?;
        Some((row, count(tool, "deferred", ledger.unit)?))
    };
    let (tools, names): (Vec<_>, Vec<_>) = rows.into_iter().filter_map(deferrable).unzip();
    let deferred = names.iter().copied().sum::<Amount>().map(|sum| converted(sum, ledger.unit));
    (ledger.sum(tools, Which::FullyLoaded), deferred, names.len() as u64)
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
    let (loaded, deferred, tools) =
        both_ways(ledger, ledger.rows_in(Which::WholeRequest), Load::Upfront, false);
    let net = saving(loaded, deferred + search_tool(ledger, posture).unwrap_or_default())?;
    // The search tool is in the client's own load, where the stream has that.
    let in_all = ledger.is_whole().then(|| loaded.value - deferred.value);
    let (loaded, deferred, _) = both_ways(ledger, &ledger.rows, Load::Upfront, false);
    let saves = if in_all.is_some() { saving(loaded, deferred).unwrap_or_default() } else { net };
    let message = format!("deferral would keep {} out of each request", counted(tools, "tool"));
    let cut = Cut::new(Topic::DeferralOff, "deferral", saves, edit);
    // Where no setting does it, the client may also change how it writes the tools.
    Some(Cut { in_all, message, at_most: cut.merge().is_none(), ..cut })
}

fn turn_off(survey: &Survey, posture: &Posture) -> Option<Cut> {
    let ledger = survey.ledger;
    // It would load what was not measured too, and the tools that the client defers of its own.
    let own = posture.own_deferrable.filter(|_| !ledger.is_floor(ledger.headline()))?;
    let edit = survey.edit(Change::TurnDeferralOff)?;
    let (.., tools) = both_ways(ledger, &ledger.rows, Load::Deferred, false);
    let (loaded, deferred, _) =
        both_ways(ledger, ledger.rows_in(Which::WholeRequest), Load::Deferred, false);
    let (saves, in_all) = if ledger.is_whole() {
        let net = saving(deferred + cost_of_deferring(ledger), loaded)?;
        (Costs::default(), Some(net.per_request.value))
    } else {
        (saving(deferred + search_tool(ledger, posture)?, loaded + Amount::exact(own.high))?, None)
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
    let (loaded, deferred, _) =
        both_ways(survey.ledger, rows.iter().copied(), Load::Deferred, false);
    let saves = saving(deferred, loaded)?;
    let edit = survey.edit(Change::PinServer(server))?;
    let message = format!("the tools of server {server} cost more deferred than loaded");
    // A client may load the server's instructions along with its tools.
    Some(Cut { message, at_most: true, ..Cut::new(Topic::DeferralCosts, server, saves, edit) })
}

fn unpin(survey: &Survey, posture: &Posture, server: &str, rows: &[&Row]) -> Option<Cut> {
    let ledger = survey.ledger;
    let defers = posture.mode == Mode::DefersAll || ledger.crosses() == Some(true);
    let (loaded, deferred, tools) = both_ways(ledger, rows.iter().copied(), Load::Upfront, true);
    let saves = saving(loaded, deferred).filter(|_| defers)?;
    let edit = survey.edit(Change::UnpinServer(server))?;
    let message = format!("server {server} has {} set to load always", counted(tools, "tool"));
    let cut = Cut::new(Topic::PinnedTools, server, saves, edit);
    // In some releases a tool that asks to be loaded stays so.
    Some(Cut { message, at_most: true, unless: Some("most requests use them"), ..cut })
}
