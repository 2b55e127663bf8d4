//! What the load costs over many requests, and whether something that saves tokens pays for it.

mod rate;

pub use self::rate::TakenFrom;
use self::rate::{BillTerms, rounded};
use crate::ledger::book::Ledger;
use crate::ledger::rows::Which;
use crate::ledger::units::is_tokens;
use serde::Serialize;
use tare_stream::amount::{Amount, difference, scaled};
use tare_stream::{Range, Unit};

/// The requests that are priced where neither a flag nor a transcript gives their number.
const SAMPLE_TURNS: u64 = 1000;

/// What the flags say about the bill.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tariff {
    pub turns: Option<u64>,
    pub no_cache: bool,
    pub hit_rate: Option<f64>,
    pub read: Option<f64>,
    pub write: Option<f64>,
    /// Dollars for a million tokens of input.
    pub price: Option<f64>,
    pub fast: bool,
    pub us_only: bool,
    pub saved: Option<u64>,
    pub replaced: u64,
    pub injected: u64,
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", rename = "bill")]
pub struct Bill {
    pub client: String,
    pub unit: Unit,
    pub per_request: u64,
    /// Whether `tokens` and `dollars` are the least that they can be, and `net` the most.
    pub floor: bool,
    pub turns: Option<u64>,
    pub turns_from: Option<TakenFrom>,
    pub tokens: Option<u64>,
    pub tokens_range: Option<Range>,
    #[serde(flatten)]
    pub rate: BillTerms,
    /// What the user's items cost over all turns.
    pub dollars: Option<f64>,
    pub dollars_per_30_days: Option<f64>,
    /// The same for the whole request, where that is known.
    pub whole_request: Option<u64>,
    pub whole_request_dollars: Option<f64>,
    pub whole_request_dollars_per_30_days: Option<f64>,
    /// Whether those three are the least that they can be.
    pub whole_request_floor: bool,
    #[serde(flatten)]
    pub payoff: Option<Payoff>,
}

/// Whether a saving outweighs the load that it takes to get it.
#[derive(Clone, Debug, Serialize)]
pub struct Payoff {
    pub saved: u64,
    pub replaced: u64,
    pub injected: u64,
    /// What the load costs over all turns; null when they are not known.
    pub tax: Option<u64>,
    pub net: i64,
    pub net_range: Option<Amount<i64>>,
    /// Whether `net` lacks the tax.
    pub gross: bool,
}

impl Tariff {
    /// The bill, if the flags or the stream ask for one; or why there can be none.
    pub fn bill(&self, ledger: &Ledger) -> Result<Option<Bill>, String> {
        let (account, unit) = (ledger.account, ledger.unit);
        let usage = account.requests();
        let turns = (self.turns.map(|turns| (turns, TakenFrom::Flag)))
            .or(usage.map(|usage| (usage.count, TakenFrom::Usage)));
        if turns.is_none() && self.saved.is_none() {
            return Ok(None);
        }
        let not_tokens = (!is_tokens(unit)).then(|| format!("a bill is in tokens, not in {unit}"));
        if let Some(why) = not_tokens.or(ledger.unusable.clone()) {
            return if *self == Self::default() { Ok(None) } else { Err(why) };
        }

        let rate = self.rate(account, unit);
        let per_request = ledger.total(Which::PerRequest);
        let whole = ledger.is_whole().then(|| ledger.total(Which::WholeRequest).value);
        let (turns, turns_from) = turns.unzip();
        let tokens = turns.map(|turns| per_request.map(|size| size.saturating_mul(turns)));
        let over_all_turns = |size: u64| rate.dollars(size as f64 * turns? as f64).map(rounded);
        Ok(Some(Bill {
            client: account.id.clone(),
            unit,
            per_request: per_request.value,
            floor: !ledger.gaps.is_empty(),
            turns,
            turns_from,
            tokens: tokens.map(|tokens| tokens.value),
            tokens_range: tokens.and_then(Amount::range),
            dollars: over_all_turns(per_request.value),
            dollars_per_30_days: rate.per_30_days(per_request.value),
            whole_request: whole,
            whole_request_dollars: whole.and_then(over_all_turns),
            whole_request_dollars_per_30_days: whole.and_then(|size| rate.per_30_days(size)),
            whole_request_floor: whole.is_some() && ledger.is_floor(Which::WholeRequest),
            payoff: self.saved.map(|saved| self.payoff(saved, per_request, rate.factor, turns)),
            rate,
        }))
    }

    /// The bill for a round number of requests, if there is a price.
    pub fn sample_bill(&self, ledger: &Ledger) -> Option<Bill> {
        let bill = Self { turns: Some(SAMPLE_TURNS), ..self.clone() }.bill(ledger);
        bill.ok()?.filter(|bill| bill.dollars.is_some())
    }

    fn payoff(&self, saved: u64, load: Amount, factor: f64, turns: Option<u64>) -> Payoff {
        let each_turn = load.map(|load| scaled(load.saturating_sub(self.replaced), factor));
        let tax = turns.map(|turns| each_turn.map(|tax| tax.saturating_mul(turns)));
        let spent = tax.unwrap_or_default() + Amount::exact(self.injected);
        Payoff {
            saved,
            replaced: self.replaced,
            injected: self.injected,
            tax: tax.map(|tax| tax.value),
            net: difference(saved, spent.value),
            net_range: spent.range().map(|_| Amount::exact(saved).less(spent)),
            gross: tax.is_none(),
        }
    }
}
