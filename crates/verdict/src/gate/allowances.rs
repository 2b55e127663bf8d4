//! Whether each allowance still fits what it stands in for.

use tare_cli::wording::grouped;
use tare_stream::Warning;

use super::absence;
use super::check::{Check, Outcome};
use crate::ledger::account::Account;
use crate::ledger::allowance::{Allowance, hook_subject};
use crate::ledger::book::Ledgers;
use crate::ledger::gap::how_to_allow;
use crate::ledger::rows::Which;

/// Objects if nothing has its name, or if the thing was measured and is larger. `did_match`
/// says whether the name is known to have been right once.
pub fn check(
    allowance: &Allowance,
    ledgers: &Ledgers<'_>,
    did_match: impl FnOnce() -> bool,
) -> Option<Check> {
    let name = format!("allowance.{}", allowance.name);
    if !allowance.matches_in(ledgers.stream) {
        let (result, message) = why_absent(allowance, ledgers, did_match());
        return Some(Check::new(&name, None, result, message));
    }
    ledgers.stream.accounts.values().filter(|it| allowance.applies_to(it)).find_map(|account| {
        let warn = |message| Check::new(&name, Some(&account.id), Outcome::Warn, message);
        if let Some(warning) = left_out(allowance, account, ledgers) {
            let measure = warning.settle.as_ref().map(|it| format!("{it}, or "));
            return Some(warn(format!(
                "it was not measured, so the limits leave it out; {}{}:TOOLS --update",
                measure.unwrap_or_default(),
                how_to_allow(&allowance.name)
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

/// The warning about a plugin that it lets by, though nobody has given the plugin's size.
fn left_out<'a>(
    allowance: &Allowance,
    account: &'a Account,
    ledgers: &Ledgers,
) -> Option<&'a Warning> {
    let is_given = |it: &Allowance| it.name == allowance.name && it.fingerprint.is_none();
    let warning = account.warnings.iter().find(|warning| allowance.settles(warning));
    let has_no_size = allowance.fully_loaded.0 == 0 && allowance.tools.is_none();
    warning.filter(|_| has_no_size && !ledgers.allowances.iter().any(is_given))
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
