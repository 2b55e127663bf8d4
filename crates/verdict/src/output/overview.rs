//! The sentences that open a client's part of the page.

use std::cmp::Ordering;

use tare_cli::wording::{ends, from_to, grouped, some_of};
use tare_stream::amount::Amount;
use tare_stream::{Load, RequestRecord, RequestSource};

use super::loading::{mode, threshold};
use super::page::{Note, Tone};
use crate::ledger::book::Ledger;
use crate::ledger::rows::Which;
use crate::ledger::units::{is_tokens, noun};
use crate::ledger::whole::is_billed_in;
use crate::report::ClientReport;

pub fn title(client: &ClientReport) -> String {
    let total = &client.total;
    let mut name = client.ledger.account.title().to_owned();
    if let Some(first) = name.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    name.extend(total.version.iter().map(|version| format!(" {version}")));
    let window = total.context_window.map(|window| format!("window of {}", grouped(window)));
    [Some(name), total.model.clone(), window].into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

/// The whole request, whose it is, and how that compares with the bill.
pub fn whole(client: &ClientReport) -> Vec<Note> {
    let ledger = client.ledger;
    let shares = [
        (ledger.sum(&ledger.builtin, Which::WholeRequest), "the client adds"),
        (ledger.total(Which::PerRequest), "you added"),
        (ledger.overhead.unwrap_or_default(), "the API adds"),
    ];
    let [client_adds, you_added, api_adds] = shares.map(|(size, who)| format!("{size} that {who}"));
    let made_of = match shares[2].0.high {
        0 => format!("{client_adds} and {you_added}"),
        _ => format!("{client_adds}, {you_added} and {api_adds}"),
    };
    let mut notes = vec![
        Note::new("Whole request", Tone::Strong, size(ledger, Which::WholeRequest)),
        Note::new(
            "Made of",
            Tone::Plain,
            format!("{made_of}. Every request carries this, besides the conversation."),
        ),
    ];
    if let Some(conversation) = &ledger.conversation {
        let at_least = if conversation.gap.is_some() { "at least " } else { "" };
        let text = format!("{at_least}{} more in this request", conversation.size);
        notes.push(Note::new("Conversation", Tone::Plain, text));
    }
    notes.extend(
        client.total.billed.map(|billed| Note::new("Billed", Tone::Strong, bill(ledger, billed))),
    );
    let origin = match &ledger.account.request {
        Some(request) => origin(request),
        None => {
            "your files, as a prediction. To see a real request, give --last or --probe.".to_owned()
        }
    };
    notes.push(Note::new("Taken from", Tone::Plain, origin));
    notes.extend(room(client));
    notes
}

/// What the API reported, beside our own figure for the same request.
fn bill(ledger: &Ledger, billed: u64) -> String {
    let said = format!("{} tokens", grouped(billed));
    if !is_billed_in(ledger.account, ledger.unit) || ledger.unusable.is_some() {
        return format!("{said}, which cannot be compared with these {}", noun(ledger.unit));
    }
    let conversation = ledger.conversation.as_ref();
    let ours =
        ledger.total(Which::WholeRequest) + conversation.map(|it| it.size).unwrap_or_default();
    let lacks_some =
        ledger.is_floor(Which::WholeRequest) || conversation.is_some_and(|it| it.gap.is_some());
    let off = ours.value.abs_diff(billed);
    let share = off as f64 * 100.0 / billed.max(1) as f64;
    let difference = match ours.value.cmp(&billed) {
        Ordering::Equal => "the same".to_owned(),
        Ordering::Less => format!("{} less ({share:.1}%)", grouped(off)),
        Ordering::Greater => format!("{} more ({share:.1}%)", grouped(off)),
    };
    let lacking = if lacks_some { ", without what was not measured" } else { "" };
    format!("{said}; we count {ours}, which is {difference}{lacking}")
}

/// Where a real request came from.
fn origin(request: &RequestRecord) -> String {
    let mut text = match (&request.session, &request.path) {
        _ if request.source == RequestSource::Probe => {
            "a run of the client, which paid no model".to_owned()
        }
        (Some(session), _) => format!("session {session}"),
        (None, Some(path)) => format!("the request in {path}"),
        (None, None) => "a real request".to_owned(),
    };
    text.extend(request.date.iter().map(|date| format!(", sent at {date}")));
    text.extend(request.version.iter().map(|version| format!(", by release {version}")));
    text
}

/// The totals of what the user added, and how the client loads tools.
pub fn added(client: &ClientReport) -> Vec<Note> {
    let (total, ledger) = (&client.total, client.ledger);
    let is_lighter = ledger.rows.iter().any(|row| row.load != Load::Upfront);
    let loaded = size(ledger, Which::FullyLoaded)
        + if is_lighter { ", once every deferred tool has been used" } else { "" };
    let mut notes = vec![
        Note::new("Per request", Tone::Strong, size(ledger, Which::PerRequest)),
        Note::new("Fully loaded", Tone::Strong, loaded),
    ];
    if !total.allowed.is_empty() {
        let text = format!(
            "{} could not be measured, so both totals count the size that you allowed",
            some_of(&total.allowed)
        );
        notes.push(Note::new("Allowed", Tone::Caution, text));
    }
    notes.extend(
        ledger
            .account
            .posture
            .iter()
            .map(|it| Note::new("Tool loading", Tone::Plain, mode(it, ledger))),
    );
    notes.extend(
        total.threshold.iter().map(|it| Note::new("Threshold", Tone::Plain, threshold(it))),
    );
    notes
}

/// What is left for the conversation.
pub fn room(client: &ClientReport) -> Option<Note> {
    let (total, ledger) = (&client.total, client.ledger);
    let room = total.room?;
    let (at_most, least) =
        if ledger.gaps.is_empty() { ("", room.low) } else { ("at most ", room.high) };
    let left = from_to(least, room.high);
    let lacks_own_load = !ledger.is_whole() && total.own_cost.is_none();
    let less = if lacks_own_load { ", less the client's own prompt and tools" } else { "" };
    let at = grouped(ledger.account.posture.as_ref()?.auto_compact_threshold?);
    let text = format!(
        "{at_most}{left} tokens for the conversation{less}. When a request reaches {at}, the client \
         replaces the conversation with a summary."
    );
    Some(Note::new("Room", if room.low < 0 { Tone::Bad } else { Tone::Plain }, text))
}

fn size(ledger: &Ledger, which: Which) -> String {
    // An estimate has a likeliest figure, and an undecided load has none.
    let is_settled =
        which == Which::FullyLoaded || ledger.rows_in(which).all(|row| row.load != Load::Unknown);
    let (amount, unit) = (ledger.total(which), noun(ledger.unit));
    let Amount { value, low, high } = amount;
    let is_floor = ledger.is_floor(which);
    let (mut text, shown) = if is_floor {
        (format!("at least {} {unit}", grouped(low)), low)
    } else if amount.range().is_some() && is_settled {
        (format!("about {} {unit} ({})", grouped(value), ends(low, high)), value)
    } else {
        (format!("{} {unit}", ends(low, high)), high)
    };
    if let Some(window) = ledger.account.context_window().filter(|_| is_tokens(ledger.unit)) {
        let percent = shown as f64 * 100.0 / window as f64;
        let up_to = if is_floor || is_settled { "" } else { "up to " };
        text += &match percent {
            0.0 => String::new(),
            ..0.05 => ", under 0.1% of the window".to_owned(),
            _ => format!(", {up_to}{percent:.1}% of the window"),
        };
    }
    text
}
