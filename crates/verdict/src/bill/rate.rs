//! What one token of a request costs, from the flags, the price table and the transcripts.

use serde::Serialize;
use tare_ledger::Account;
use tare_stream::{Unit, Usage};
use tare_tokens::models;
use tare_tokens::models::prices::{Price, US_ONLY};

use super::Tariff;

const HIT_RATE: f64 = 0.75;
// For a model that is not on record, as multiples of the price of input: a read from the cache,
// a write for five minutes and for an hour, and fast mode.
const READ: f64 = 0.1;
const WRITE: (f64, f64) = (1.25, 2.0);
const FAST: f64 = 2.0;

/// Where a figure comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum TakenFrom {
    Flag,
    Usage,
    Default,
}

/// The fields of a `bill` that do not depend on the size of the load.
#[derive(Clone, Debug, Serialize)]
pub struct BillTerms {
    pub cache_hit_rate: Option<f64>,
    pub cache_hit_rate_from: Option<TakenFrom>,
    /// What the cache makes a token cost on average, as a multiple of the price of input.
    pub factor: f64,
    /// What fast mode and US-only inference multiply that by, on average.
    pub surcharge: f64,
    /// Dollars for a million tokens of input.
    pub price: Option<f64>,
    /// The date of the price, if it is from our table.
    pub price_date: Option<&'static str>,
    /// The model whose price stands in for one that is not on record.
    pub price_assumed_from: Option<String>,
    /// Why there is no price, and the flag to give.
    pub note: Option<String>,
}

impl BillTerms {
    pub fn dollars(&self, tokens: f64) -> Option<f64> {
        Some(rounded(tokens * self.factor * self.surcharge * self.price? / 1e6))
    }
}

impl Tariff {
    pub(super) fn rate(&self, account: &Account, unit: Unit) -> BillTerms {
        let usage = account.requests();
        let nearest = account.model().and_then(Price::of);
        // The table's prices are for the model's own tokens, and other units count far more or fewer.
        let own_unit = models::unit(account.model(), unit);
        let priced = nearest.filter(|_| unit == own_unit && self.price.is_none());
        let listed = priced.or(nearest.filter(|price| price.assumed_from.is_none()));

        let hit_rate = (self.hit_rate.map(|rate| (rate, TakenFrom::Flag)))
            .or(usage.and_then(Usage::cache_hit_rate).map(|rate| (rate, TakenFrom::Usage)))
            .or(Some((HIT_RATE, TakenFrom::Default)))
            .filter(|_| !self.no_cache);
        let read = self.read.or(listed.map(|it| it.cache_read / it.input)).unwrap_or(READ);
        let write = self.write.unwrap_or_else(|| write_multiple(nearest, usage));
        let factor = hit_rate.map_or(1.0, |(hits, _)| hits * read + (1.0 - hits) * write);

        let price = self.price.or(priced.map(|listed| listed.input));
        let note = match (nearest, account.model()) {
            _ if price.is_some() => None,
            (Some(_), _) => Some("the model's price is for its own tokens".to_owned()),
            (None, Some(model)) => Some(format!("there is no price on record for {model}")),
            (None, None) => Some("the model is not known".to_owned()),
        };
        let other_way =
            if nearest.is_some() { format!("--unit {own_unit} or ") } else { String::new() };
        BillTerms {
            cache_hit_rate: hit_rate.map(|(rate, _)| rounded(rate)),
            cache_hit_rate_from: hit_rate.map(|(_, origin)| origin),
            factor: rounded(factor),
            surcharge: rounded(self.surcharge(nearest, usage)),
            price,
            price_date: priced.map(|listed| listed.date),
            price_assumed_from: priced.and_then(|it| it.assumed_from).map(str::to_owned),
            note: note.map(|why| format!("{why}; give {other_way}--price USD for dollars")),
        }
    }

    /// Every request carries the same load, so each has the same weight in the average.
    fn surcharge(&self, price: Option<Price>, usage: Option<&Usage>) -> f64 {
        let of = |fast: bool, us_only: bool| {
            let fast = if fast || self.fast { price.map_or(FAST, |it| it.fast) } else { 1.0 };
            fast * if us_only || self.us_only { US_ONLY } else { 1.0 }
        };
        let groups = || usage.into_iter().flat_map(|usage| &usage.history.by_model);
        let requests: f64 = groups().map(|group| group.count as f64).sum();
        let weighted = groups().map(|it| it.count as f64 * of(it.rate.fast, it.rate.us_only));
        if requests > 0.0 { weighted.sum::<f64>() / requests } else { of(false, false) }
    }
}

/// What a write to the cache costs, given the share of writes that were kept for an hour.
fn write_multiple(price: Option<Price>, usage: Option<&Usage>) -> f64 {
    let input = usage.and_then(|usage| usage.input).unwrap_or_default();
    let long = (input.cache_write_1h as f64 / input.cache_write.max(1) as f64).min(1.0);
    let (short_write, long_write) =
        price.map_or(WRITE, |it| (it.cache_write / it.input, it.cache_write_1h / it.input));
    long * long_write + (1.0 - long) * short_write
}

/// Takes off the noise of floating point.
pub fn rounded(number: f64) -> f64 {
    (number * 1e9).round() / 1e9
}
