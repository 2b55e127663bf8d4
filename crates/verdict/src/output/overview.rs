//! The sentences that open a client's part of the page.

use std::cmp::Ordering;

use tare_cli::wording::{counted, ends, from_to, grouped, some_of};
use tare_ledger::{Ledger, Threshold, Which, is_billed_in, is_tokens, is_unrun_hook, noun};
use tare_stream::amount::Amount;
use tare_stream::{Basis, Item, Load, Mode, Posture, RequestRecord, RequestSource};

use super::money::percent;
use super::page::{Note, PagePart, Tone};
use crate::report::ClientReport;

/// The client's name, as it begins a line.
pub fn client_name(ledger: &Ledger) -> String {
    let mut name = ledger.account.title().to_owned();
    if let Some(first) = name.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    name
}

/// The subagent that is measured in place of the main conversation.
pub fn agent<'a>(ledger: &Ledger<'a>) -> Option<&'a str> {
    ledger.account.client.as_ref()?.agent.as_deref()
}

pub fn title(client: &ClientReport) -> String {
    let total = &client.total;
    let mut name = client_name(client.ledger);
    name.extend(total.version.iter().map(|version| format!(" {version}")));
    name.extend(agent(client.ledger).map(|agent| format!(", subagent {agent}")));
    let window = total.context_window.map(|window| format!("window of {}", grouped(window)));
    [Some(name), total.model.clone(), window].into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

/// One total, for a table or a badge.
pub fn figure(ledger: &Ledger, which: Which) -> String {
    match ledger.total(which) {
        _ if ledger.unusable.is_some() => "?".to_owned(),
        total if ledger.is_floor(which) => format!("≥{}", grouped(total.low)),
        total => total.to_string(),
    }
}

/// One total and its unit for a sentence, and its range if the words give only a likely figure.
fn in_words(ledger: &Ledger, which: Which) -> (String, Option<String>) {
    let (Amount { value, low, high }, unit) = (ledger.total(which), noun(ledger.unit));
    if ledger.is_floor(which) {
        (format!("at least {} {unit}", grouped(low)), None)
    } else if low == high || !is_settled(ledger, which) {
        (format!("{} {unit}", ends(low, high)), None)
    } else {
        (format!("about {} {unit}", grouped(value)), Some(ends(low, high)))
    }
}

/// How much every request carries, and how that is known.
pub fn lead(client: &ClientReport) -> Vec<PagePart> {
    let ledger = client.ledger;
    let (size, ends) = match ledger.unusable {
        Some(_) => (format!("an unknown number of {}", noun(ledger.unit)), None),
        None => in_words(ledger, ledger.headline()),
    };
    let mut lead = match ledger.is_whole() {
        true if agent(ledger).is_some() => format!("Its requests carry {size}, besides its task."),
        true => format!("Every request carries {size} before you type."),
        false => format!("What you added comes to {size} in every request."),
    };
    if let Some((bill, share)) = client.bill.as_ref().and_then(|it| Some((it, it.share_of_input?)))
    {
        let days =
            bill.days.map(|days| format!(" in {}", counted(days, "day"))).unwrap_or_default();
        lead += &format!(" The fixed load was {} of your input{days}.", percent(share));
    }
    let mut basis = match ledger.is_whole() {
        true => format!("From {}.", source(ledger)),
        false => "The client's own prompt and tools are not counted.".to_owned(),
    };
    basis.extend(ends.map(|ends| format!(" Range: {ends}.")));
    // The table and the cuts have likely figures, and "at least" is the low end of a range.
    let (which, Amount { value, low, .. }) = (ledger.headline(), ledger.total(ledger.headline()));
    if ledger.is_floor(which) && value > low {
        basis += &format!(" Measured: about {}.", grouped(value));
    }
    vec![PagePart::Text(Tone::Strong, lead), PagePart::Text(Tone::Faint, basis)]
}

/// Where the figures come from.
fn source(ledger: &Ledger) -> String {
    let account = ledger.account;
    if let Some(request) = &account.request {
        return origin(request);
    }
    let is_shared = account.client.as_ref().is_some_and(|client| client.project_only);
    let files = if is_shared { "this repository's files" } else { "your files" };
    let session = |items: &[Item]| items.iter().filter_map(|it| it.session_date.clone()).max();
    match (session(&account.builtin), session(&account.items), account.newest_on_record()) {
        (Some(date), ..) => format!("{files} and your session of {date}"),
        (_, Some(date), _) => format!("{files}, our recording and your session of {date}"),
        (.., Some(_)) => format!("{files} and our recording of the client"),
        (.., None) => files.to_owned(),
    }
}

/// What makes the figure uncertain, and the user can settle.
pub fn doubts(client: &ClientReport) -> Vec<Note> {
    let ledger = client.ledger;
    let hooks = ledger.rows.iter().filter(|row| row.item().is_some_and(is_unrun_hook));
    let (count, most) = (hooks.clone().count() as u64, ledger.sum(hooks, Which::PerRequest).high);
    let (hooks, most) = (counted(count, "hook"), grouped(most));
    let hooks = format!("{hooks} not run, which may add up to {most}; give --run-hooks");
    let counts = "the counts are estimated; run context-tare --fetch-vocab".to_owned();
    let doubts =
        [(count > 0).then_some(hooks), ledger.is_estimated().then_some(counts), allowed(client)];
    doubts.into_iter().flatten().map(|text| Note::new("~", Tone::Caution, text)).collect()
}

fn allowed(client: &ClientReport) -> Option<String> {
    let names = Some(&client.total.allowed).filter(|names| !names.is_empty())?;
    Some(format!(
        "{} could not be measured, so the totals count the size that you allowed",
        some_of(names)
    ))
}

/// The whole request, whose it is, and how that compares with the bill.
pub fn whole(client: &ClientReport) -> Vec<Note> {
    let ledger = client.ledger;
    let own = ledger.sum(&ledger.builtin, Which::WholeRequest);
    let added = ledger.total(Which::PerRequest);
    let rest = match ledger.overhead.filter(|overhead| overhead.high > 0) {
        Some(overhead) => format!(", {added} that you added and {overhead} that the API adds"),
        None => format!(" and {added} that you added"),
    };
    let made_of = format!(
        "{own} that the client adds{rest}. Every request carries this, besides the conversation."
    );
    let mut notes = vec![
        Note::new("Whole request", Tone::Strong, size(ledger, Which::WholeRequest)),
        Note::new("Made of", Tone::Plain, made_of),
    ];
    notes.extend(against_the_bill(client));
    let mut source = source(ledger);
    if ledger.account.request.is_none() {
        source += ", as a prediction. To see a real request, give --last or --probe.";
    }
    notes.push(Note::new("Taken from", Tone::Plain, source));
    notes.extend(room(client));
    notes
}

/// The rest of a real request, and what was billed for it.
pub fn against_the_bill(client: &ClientReport) -> Vec<Note> {
    let ledger = client.ledger;
    let conversation = ledger.conversation.as_ref().map(|conversation| {
        let at_least = if conversation.gap.is_some() { "at least " } else { "" };
        let text = format!("{at_least}{} more in this request", conversation.size);
        Note::new("Conversation", Tone::Plain, text)
    });
    let billed =
        client.total.billed.map(|billed| Note::new("Billed", Tone::Strong, bill(ledger, billed)));
    conversation.into_iter().chain(billed).collect()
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
    if total.on_use > 0 {
        let (size, unit) = (grouped(total.on_use), noun(ledger.unit));
        let text = format!("{size} {unit} more, if every skill, agent and rule were used");
        notes.push(Note::new("On use", Tone::Strong, text));
    }
    notes.extend(allowed(client).map(|text| Note::new("Allowed", Tone::Caution, text)));
    let posture = ledger.account.posture.iter();
    notes.extend(posture.map(|it| Note::new("Tool loading", Tone::Plain, mode(it, ledger))));
    notes.extend(total.threshold.iter().map(threshold));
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

/// An estimate has a likeliest figure, and an undecided load has none.
fn is_settled(ledger: &Ledger, which: Which) -> bool {
    which == Which::FullyLoaded || ledger.rows_in(which).all(|row| row.load != Load::Unknown)
}

fn size(ledger: &Ledger, which: Which) -> String {
    let (mut text, ends) = in_words(ledger, which);
    text.extend(ends.map(|ends| format!(" ({ends})")));
    if let Some(window) = ledger.account.context_window().filter(|_| is_tokens(ledger.unit)) {
        let (up_to, shown) = match ledger.total(which) {
            total if ledger.is_floor(which) => ("", total.low),
            total if is_settled(ledger, which) => ("", total.value),
            total => ("up to ", total.high),
        };
        let percent = shown as f64 * 100.0 / window as f64;
        text += &match percent {
            0.0 => String::new(),
            ..0.05 => ", under 0.1% of the window".to_owned(),
            _ => format!(", {up_to}{percent:.1}% of the window"),
        };
    }
    text
}

/// How the client loads tools.
fn mode(posture: &Posture, ledger: &Ledger) -> String {
    let meaning = match posture.mode {
        Mode::DefersAll => {
            "Tools are deferred: only a tool's name is sent until the model needs it"
        }
        Mode::Threshold => "Tools are sent in full, unless together they are too large",
        Mode::LoadsUpfront => "Every tool is sent in full with every request",
        Mode::SettingUnrecognized | Mode::SettingUnresolved => {
            "It cannot be told whether tools are sent in full or only by name"
        }
        Mode::NoDeferralOnRecord => "Every tool is counted as sent in full",
        Mode::ClientUnknown => {
            return "Every tool is counted as sent in full; name a client with --client.".into();
        }
    };
    let basis = match posture.basis {
        _ if ledger.account.request.is_some() => "",
        _ if posture.asked => ", as the client itself says",
        Basis::Documented => ", by the client's documents",
        Basis::Inferred => ", as far as we can tell",
        Basis::Observed | Basis::NoRecord => "",
    };
    let reason = Some(&posture.reason).filter(|it| !it.is_empty()).map(|it| format!(" ({it})"));
    format!("{meaning}{basis}{}.", reason.unwrap_or_default())
}

fn threshold(threshold: &Threshold) -> Note {
    let Threshold { unit, at, pool, distance, floor, crosses } = threshold;
    let outcome = match crosses {
        Some(true) => {
            format!("{} over, so tools are deferred", from_to(distance.low, distance.high))
        }
        Some(false) => {
            let [low, high] = [distance.high, distance.low].map(i64::saturating_neg);
            format!("{} short, so tools are sent in full", from_to(low, high))
        }
        None if *floor => "what was not measured could carry it over".to_owned(),
        None => "it could go either way".to_owned(),
    };
    let (pool, at) = (ends(pool.low, pool.high), ends(at.low, at.high));
    let size = match *unit {
        "tools" => format!("there are {pool} tools"),
        _ => format!("your tools and the client's own come to {pool} tokens"),
    };
    Note::new(
        "Threshold",
        Tone::Plain,
        format!("{size}, and the client defers from {at} on: {outcome}"),
    )
}
