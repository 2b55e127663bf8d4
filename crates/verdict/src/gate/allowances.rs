//! Whether each allowance still fits what it stands in for.

use tare_cli::wording::grouped;
use tare_ledger::{Account, Allowance, Ledgers, Which, hook_subject, how_to_allow};

use super::absence;
use crate::gate::{Check, Gate, Outcome};

/// A check for each allowance that matches nothing, or is smaller than what was measured. If the run
/// `is_idle`, with nothing to judge or save, one that matches nothing is only a mistaken flag.
pub fn checks(gate: &Gate, is_idle: bool) -> Vec<Check> {
    gate.ledgers.allowances.iter().filter_map(|it| check(it, gate, is_idle)).collect()
}

fn check(allowance: &Allowance, gate: &Gate, is_idle: bool) -> Option<Check> {
    let (name, ledgers) = (format!("allowance.{}", allowance.name), gate.ledgers);
    if !allowance.matches_in(gate.stream) {
        let did_match = gate.has_history(&name) || gate.had(&allowance.name);
        let (result, why) = why_absent(allowance, ledgers, did_match);
        return Some(Check::new(&name, None, if is_idle { Outcome::Unknown } else { result }, why));
    }
    gate.stream.accounts.values().filter(|it| it.is_meant(&allowance.client)).find_map(|account| {
        let warn = |message| Check::new(&name, Some(&account.id), Outcome::Warn, message);
        // It lets a plugin by, though nobody has given the plugin's size.
        let is_given = |it: &Allowance| it.name == allowance.name && it.fingerprint.is_none();
        if let Some(warning) = account.warnings.iter().find(|warning| allowance.settles(warning))
            && (allowance.fully_loaded.0, allowance.tools) == (0, None)
            && !ledgers.allowances.iter().any(is_given)
        {
            let measure = String::from_iter(warning.settle.iter().map(|it| format!("{it}, or ")));
            let allow = how_to_allow(&allowance.name);
            return Some(warn(format!(
                "it was not measured, so the limits leave it out; {measure}{allow}:TOOLS --update"
            )));
        }
        let ledger = ledgers.get(account, allowance.unit_for(account));
        let rows = ledger.rows_for(allowance);
        let (seen, allowed) = (ledger.sum(rows, Which::FullyLoaded).low, allowance.fully_loaded.0);
        let [shown, allowed_shown] = [seen, allowed].map(grouped);
        let message =
            format!("{shown} was measured, above the allowance of {allowed_shown}; raise it");
        (seen > allowed).then(|| warn(message))
    })
}

fn why_absent(allowance: &Allowance, ledgers: &Ledgers, did_match: bool) -> (Outcome, String) {
    let accounts = &ledgers.stream.accounts;
    if allowance.is_tied_to_hook() {
        let message = format!(
            "its hook is gone or has changed, and the limits still count {} for it; --update \
             takes that out",
            grouped(allowance.fully_loaded.0)
        );
        return (Outcome::Warn, message);
    }
    if allowance.fingerprint.is_some() {
        let message = "what it stands for is gone or has changed; --update takes it out";
        return (Outcome::Warn, message.to_owned());
    }
    if let Some(id) = allowance.client.as_ref().filter(|id| !accounts.contains_key(*id)) {
        return absence::of_client(id);
    }
    let mut present: Vec<String> = accounts.values().flat_map(subjects).collect();
    present.retain(|name| ledgers.allowances.iter().all(|other| other.name != *name));
    let (result, hint) =
        absence::of_name(&allowance.name, present.iter().map(String::as_str), did_match);
    (result, format!("it matches no server, plugin or hook; {hint}"))
}

/// The names that an allowance could have for this client.
fn subjects(account: &Account) -> impl Iterator<Item = String> {
    let servers = account.servers.iter().map(|server| server.name.clone());
    let warned = account.warnings.iter().filter_map(|warning| warning.subject.clone());
    servers.chain(warned).chain(account.items.iter().filter(|it| it.is_hook()).map(hook_subject))
}
