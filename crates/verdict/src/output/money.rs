//! The part of a page about money.

use tare_cli::wording::{counted, ends, grouped, with_sign};
use tare_stream::amount::Amount;

use super::page::{Note, Tone};
use crate::bill::{Bill, Payoff, TakenFrom};
use crate::ledger::units::noun;

/// One sentence on the price, for a reader who asked for no bill.
pub fn price(bill: &Bill) -> Option<Note> {
    let costs = costs(bill, bill.whole_request_dollars, bill.dollars?);
    let turns = counted(bill.turns?, "request");
    let text = format!("{costs}. That is {}, with {}.", list_price(bill)?, cache(bill));
    Some(Note::new(turns, Tone::Plain, text))
}

pub fn bill(bill: &Bill) -> Vec<Note> {
    let mut notes = Vec::new();
    let mut note = |label: &str, text: String| notes.push(Note::new(label, Tone::Plain, text));
    if let Some((turns, tokens)) = bill.turns.zip(bill.tokens) {
        let Amount { low, high, .. } = Amount::within(tokens, bill.tokens_range);
        let (size, unit, turns) = (ends(low, high), noun(bill.unit), counted(turns, "request"));
        let whose = match bill.turns_from {
            Some(TakenFrom::Usage) => " on record in all projects, had each carried this load",
            _ => "",
        };
        note(
            "Tokens",
            format!("what you added is {}{size} {unit} over {turns}{whose}", at_least(bill.floor)),
        );
        if let Some(dollars) = bill.dollars {
            note("Dollars", costs(bill, bill.whole_request_dollars, dollars));
        }
        if let Some((dollars, days)) = bill.dollars_per_30_days.zip(bill.rate.days) {
            let costs = costs(bill, bill.whole_request_dollars_per_30_days, dollars);
            note(
                "Per 30 days",
                format!("{costs}, at the pace of the {} on record", counted(days, "day")),
            );
        }
        note("Price", list_price(bill).or(bill.rate.note.clone()).unwrap_or_default());
        note(
            "Cache",
            format!("{}, so a token costs {:.4} of its price", cache(bill), bill.rate.factor),
        );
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
fn costs(bill: &Bill, whole: Option<f64>, added: f64) -> String {
    let tokens = Amount::within(bill.tokens.unwrap_or_default(), bill.tokens_range);
    let [low, high] = [tokens.low, tokens.high]
        .map(|end| dollars(added * end as f64 / tokens.value.max(1) as f64));
    let added = if low == high { low } else { format!("{low} to {high}") };
    let added = format!("{}{added} for what you added", at_least(bill.floor));
    let how_near = if bill.whole_request_floor { "at least" } else { "about" };
    match whole {
        Some(whole) => format!("{how_near} {} for the whole request, and {added}", dollars(whole)),
        None => added,
    }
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

/// Writes an amount of dollars in cents, or more finely if it is very small.
pub fn dollars(amount: f64) -> String {
    let cents = (amount * 100.0).round() as u64;
    match cents {
        ..10 => format!("${amount:.4}"),
        _ => format!("${}.{:02}", grouped(cents / 100), cents % 100),
    }
}
