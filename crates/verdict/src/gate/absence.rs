//! What it means when a limit, rule or allowance is about nothing in the stream.
//!
//! If the thing was taken away, that only lowers the load, and the check warns. If its name may be
//! misspelt, or it may only have been left out of the measurement, the check cannot be judged.

use tare_cli::wording::{nearest, shell_word};
use tare_ledger::{Account, Stream};
use tare_stream::{ItemKind, Status, UNKNOWN_CLIENT};

use crate::gate::{Each, Limit, Measure, Outcome};

/// For a client that the stream does not have.
pub fn of_client(id: &str) -> (Outcome, String) {
    let missing = format!("no client {id} was measured");
    match tare_stream::known_client(id) {
        // That one comes from the command line, and so no change to a repository takes it away.
        Some(_) if id == UNKNOWN_CLIENT => {
            (Outcome::Unknown, format!("{missing}; name its servers as before, or --client {id}"))
        }
        Some(_) => {
            let how = format!("if it is still in use, measure it with --client {id}");
            (Outcome::Warn, format!("{missing}, so there is nothing to check; {how}"))
        }
        None => {
            let id = shell_word(id);
            (Outcome::Unknown, format!("there is no client {id}; correct the name"))
        }
    }
}

/// For a limit that matches nothing. It `did_match` once if it has a history, or fits the baseline.
pub fn of_limit(stream: &Stream, limit: &Limit, did_match: bool) -> (Outcome, String) {
    if let Some(id) = limit.client.as_ref().filter(|id| !stream.accounts.contains_key(*id)) {
        return of_client(id);
    }
    let accounts = || stream.accounts.values().filter(|account| account.is_meant(&limit.client));
    let unknown = |hint: &str| (Outcome::Unknown, format!("it matches nothing; {hint}"));
    let is_of_servers = match limit.kind {
        Some(kind) => matches!(kind, ItemKind::Tool | ItemKind::Instructions),
        None if matches!(limit.measure, Measure::Served | Measure::Tools) => true,
        None => limit.server.is_some() || limit.each == Some(Each::Server),
    };
    let is_real = accounts().any(|account| account.request.is_some());
    if let Some(filter) = stream.lacks_source(is_of_servers).filter(|_| !is_real) {
        return unknown(&format!("add {filter} to the pipe"));
    }
    if accounts().any(Account::is_narrowed) {
        return unknown("measure without --server, --skip and --scope");
    }
    let has_names = limit.server.is_some() || limit.item.is_some();
    if !has_names || did_match || accounts().any(|account| is_switched_off(account, limit)) {
        let message = "it matches nothing any more; if that is for good, take it out of the budget";
        return (Outcome::Warn, message.to_owned());
    }
    let servers = accounts().flat_map(|account| &account.servers).map(|it| it.name.as_str());
    let given = limit.server.as_ref().map(|server| server.text());
    match given.and_then(|given| nearest(given, servers).filter(|name| *name != given)) {
        Some(meant) => unknown(&format!("did you mean {meant}?")),
        None => unknown("correct the name, or take the limit out of the budget"),
    }
}

/// Whether what a limit names is still there, but is not sent.
fn is_switched_off(account: &Account, limit: &Limit) -> bool {
    let mut disabled = account.servers.iter().filter(|server| server.status == Status::Disabled);
    disabled.any(|server| limit.server.as_ref().is_some_and(|it| it.matches(&server.name)))
        || account.items.iter().any(|item| item.is_excluded() && limit.names(item))
}

/// For the name of an allowance or exception, among the names that are `present`. A wrong name
/// there lets nothing through, so only one that looks like a slip of the hand cannot be judged.
pub fn of_name<'a>(
    name: &str,
    present: impl IntoIterator<Item = &'a str>,
    did_match: bool,
) -> (Outcome, String) {
    let slips = |other: &&str| strsim::osa_distance(&name.to_lowercase(), &other.to_lowercase());
    let most = (name.chars().count() / 3).min(2);
    let near = present.into_iter().filter(|other| other.len().abs_diff(name.len()) <= 8);
    match near.min_by_key(slips).filter(|meant| !did_match && slips(meant) <= most) {
        Some(meant) => (Outcome::Unknown, format!("did you mean {meant}?")),
        None => (Outcome::Warn, "if that is gone for good, take this out".to_owned()),
    }
}
