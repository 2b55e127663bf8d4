//! What the load costs over many requests, and whether something that saves tokens pays for it.
//!
//! With `--turns`, today's load is priced for so many requests. Otherwise the bill is what past
//! sessions really paid for the load that they had, which no change of today's can move.

mod rate;

use serde::Serialize;
use tare_ledger::{Ledger, Which, is_tokens};
use tare_stream::amount::{Amount, difference, scaled};
use tare_stream::{Range, Unit};

use self::rate::BillTerms;
pub use self::rate::{TakenFrom, rounded};
use crate::spend::{OnRecord, Sum};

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
    /// The share of all input on record that was fixed load.
    pub share_of_input: Option<f64>,
    /// The days that the records cover, and their pace.
    pub days: Option<u64>,
    pub turns_per_30_days: Option<f64>,
    /// Whether each request on record has its own model's price and its own use of the cache.
    #[serde(skip)]
    pub is_as_paid: bool,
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
    pub fn bill(&self, ledger: &Ledger, past: Option<&OnRecord>) -> Result<Option<Bill>, String> {
        let (account, unit) = (ledger.account, ledger.unit);
        let on_record = past.map(|past| past.requests).or(account.requests().map(|it| it.count));
        let turns = (self.turns.map(|turns| (turns, TakenFrom::Flag)))
            .or(on_record.map(|turns| (turns, TakenFrom::Usage)));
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
        let tokens = self.turns.map(|turns| per_request.map(|size| size.saturating_mul(turns)));
        let over_all_turns = |size: u64| rate.dollars(size as f64 * self.turns? as f64);
        let mut bill = Bill {
            client: account.id.clone(),
            unit,
            per_request: per_request.value,
            floor: !ledger.gaps.is_empty(),
            turns,
            turns_from,
            tokens: tokens.map(|tokens| tokens.value),
            tokens_range: tokens.and_then(Amount::range),
            dollars: over_all_turns(per_request.value),
            dollars_per_30_days: None,
            whole_request: whole,
            whole_request_dollars: whole.and_then(over_all_turns),
            whole_request_dollars_per_30_days: None,
            whole_request_floor: whole.is_some() && ledger.is_floor(Which::WholeRequest),
            share_of_input: past.map(OnRecord::share_of_input),
            days: past.and_then(OnRecord::days),
            turns_per_30_days: past.and_then(|past| past.per_30_days(Some(past.requests as f64))),
            is_as_paid: false,
            payoff: self.saved.map(|saved| self.payoff(saved, per_request, rate.factor, turns)),
            rate,
        };
        match (turns_from, past) {
            (Some(TakenFrom::Usage), Some(past)) => self.price_the_past(&mut bill, past),
            (Some(TakenFrom::Usage), None) => {
                let note = "for what these requests cost, add the records of session-split";
                bill.rate.note = Some(note.to_owned());
            }
            _ => {}
        }
        Ok(Some(bill))
    }

    fn price_the_past(&self, bill: &mut Bill, past: &OnRecord) {
        let has_own_terms =
            Self { saved: None, replaced: 0, injected: 0, ..self.clone() } != Self::default();
        let dollars = |sum: Sum| match has_own_terms {
            true => bill.rate.dollars(sum.carried as f64),
            false if sum.carried == 0 => past.whole.dollars.map(|_| 0.0),
            false => sum.dollars.map(rounded),
        };
        let is_unpriced = past.whole.floor && !has_own_terms;
        let added = Some(past.added).filter(|added| added.carried > 0 || !past.is_blended);
        (bill.dollars, bill.whole_request_dollars) = (added.and_then(dollars), dollars(past.whole));
        bill.tokens = added.map(|added| added.carried.unsigned_abs());
        bill.dollars_per_30_days = past.per_30_days(bill.dollars);
        bill.whole_request_dollars_per_30_days = past.per_30_days(bill.whole_request_dollars);
        bill.floor = past.is_blended || is_unpriced || bill.floor && bill.payoff.is_some();
        bill.whole_request_floor = is_unpriced;
        bill.is_as_paid = !has_own_terms;
        if bill.is_as_paid {
            bill.rate.price_assumed_from = past.price_assumed_from().map(str::to_owned);
        }
    }

    /// The bill for a round number of requests, if there is a price.
    pub fn sample_bill(&self, ledger: &Ledger) -> Option<Bill> {
        let bill = Self { turns: Some(SAMPLE_TURNS), ..self.clone() }.bill(ledger, None);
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
