//! The part of a page about money.

use tare_cli::wording::{counted, ends, grouped, with_sign};
use tare_ledger::noun;
use tare_stream::amount::Amount;

use super::page::{Note, Tone};
use crate::bill::{Bill, Payoff, TakenFrom};

/// One sentence on the price, for a reader who asked for no bill.
pub fn price(bill: &Bill) -> Option<Note> {
    let costs = costs(bill, bill.whole_request_dollars, bill.dollars)?;
    let turns = counted(bill.turns?, "request");
    let text = format!("{costs}. That is {}, with {}.", list_price(bill)?, cache(bill));
    Some(Note::new(turns, Tone::Plain, text))
}

pub fn bill(bill: &Bill) -> Vec<Note> {
    let mut notes = Vec::new();
    let mut note = |label: &str, text: String| notes.push(Note::new(label, Tone::Plain, text));
    let turns = counted(bill.turns.unwrap_or_default(), "request");
    if let (Some(TakenFrom::Flag), Some(tokens)) = (bill.turns_from, bill.tokens) {
        let Amount { low, high, .. } = Amount::within(tokens, bill.tokens_range);
        let (size, unit) = (ends(low, high), noun(bill.unit));
        note(
            "Tokens",
            format!("what you added is {}{size} {unit} over {turns}", at_least(bill.floor)),
        );
    } else if let Some(share) = bill.share_of_input {
        let days =
            bill.days.map(|days| format!(" in {}", counted(days, "day"))).unwrap_or_default();
        let share = percent(share);
        note(
            "On record",
            format!("the fixed load was {share} of the input of {turns}{days}, in all projects"),
        );
    }
    let in_all = costs(bill, bill.whole_request_dollars, bill.dollars);
    let in_30_days = costs(bill, bill.whole_request_dollars_per_30_days, bill.dollars_per_30_days);
    let is_priced = in_all.is_some();
    in_all.into_iter().for_each(|costs| note("Dollars", costs));
    in_30_days.into_iter().for_each(|costs| note("Per 30 days", format!("{costs}, at that pace")));
    let assumed =
        bill.rate.price_assumed_from.as_ref().map(|it| format!(", in part assumed from {it}"));
    let assumed = assumed.unwrap_or_default();
    match (list_price(bill), &bill.rate.note) {
        _ if bill.turns.is_none() => {}
        _ if is_priced && bill.is_as_paid => {
            note("Price", format!("each request at its model's list price{assumed}; see --spent"))
        }
        (Some(price), _) if is_priced => {
            note("Price", price);
            note(
                "Cache",
                format!("{}, so a token costs {:.4} of its price", cache(bill), bill.rate.factor),
            );
        }
        (_, why) => why.iter().for_each(|why| note("Price", why.clone())),
    }
    if let Some(Payoff { saved, replaced, injected, tax, net, net_range, .. }) = bill.payoff {
        let net = net_range.map_or(with_sign(net), |range| range.with_signs());
        let mut sum = format!("{} saved", grouped(saved));
        if let Some(tax) = tax {
            sum += &format!(", less {} for the load", grouped(tax));
            sum.extend(
                (replaced > 0).then(|| format!(" beyond the {} replaced", grouped(replaced))),
            );
        }
        sum.extend((injected > 0).then(|| format!(", less {} injected", grouped(injected))));
        match tax {
            Some(_) => {
                note("Net", format!("{}{net}: {sum}", if bill.floor { "at most " } else { "" }))
            }
            None => {
                note("Gross", format!("{net}: {sum}; this is gross, so give --turns for the net"))
            }
        }
    }
    notes
}

fn at_least(is_floor: bool) -> &'static str {
    if is_floor { "at least " } else { "" }
}

/// What the whole request costs, where that is known, and what the user's part of it does.
fn costs(bill: &Bill, whole: Option<f64>, added: Option<f64>) -> Option<String> {
    let tokens = Amount::within(bill.tokens.unwrap_or_default(), bill.tokens_range);
    let added = added.map(|added| {
        let [low, high] = [tokens.low, tokens.high]
            .map(|end| dollars(added * end as f64 / tokens.value.max(1) as f64));
        let added = if low == high { low } else { format!("{low} to {high}") };
        format!("{}{added} for what you added", at_least(bill.floor))
    });
    let how_near = if bill.whole_request_floor { "at least" } else { "about" };
    let whole = whole.map(|whole| format!("{how_near} {} for the whole request", dollars(whole)));
    whole.into_iter().chain(added).reduce(|whole, added| format!("{whole}, and {added}"))
}

fn list_price(bill: &Bill) -> Option<String> {
    let rate = &bill.rate;
    let mut text = format!("${} for a million tokens", rate.price?);
    text += &match (&rate.price_assumed_from, rate.price_date) {
        (Some(model), _) => {
            format!(" (assumed from {model}, as this model has no price on record)")
        }
        (None, Some(date)) => format!(" (the list price of {date})"),
        (None, None) => String::new(),
    };
    if rate.surcharge != 1.0 {
        text += &format!(", times {:.2} for fast mode or US-only inference", rate.surcharge);
    }
    Some(text)
}

fn cache(bill: &Bill) -> String {
    let Some(hits) = bill.rate.cache_hit_rate else { return "no cache".to_owned() };
    let is_measured = bill.rate.cache_hit_rate_from == Some(TakenFrom::Usage);
    format!("{:.0}% cache hits {}", hits * 100.0, if is_measured { "on record" } else { "assumed" })
}

/// Writes an amount of dollars, to the cent.
pub fn dollars(amount: f64) -> String {
    let (sign, cents) =
        (if amount < 0.0 { "-" } else { "" }, (amount.abs() * 100.0).round() as u64);
    match cents {
        0 if amount.abs() < 1e-9 => "$0".to_owned(),
        0 => "<$0.01".to_owned(),
        _ => format!("{sign}${}.{:02}", grouped(cents / 100), cents % 100),
    }
}

/// Writes a share as `12.3%`.
pub fn percent(share: f64) -> String {
    // Adding zero turns a negative zero into zero.
    format!("{:.1}%", (share * 1000.0).round() / 10.0 + 0.0)
}
