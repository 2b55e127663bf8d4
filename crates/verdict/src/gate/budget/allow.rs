//! Writes a budget's allowances.

use anyhow::bail;
use indexmap::IndexMap;
use tare_ledger::{
    Allowance, Gap, Identity, Ledger, PLUGIN, Row, Which, hook_subject, is_unrun_hook,
};
use tare_stream::Item;
use toml_edit::{Table, Value};

use super::file_edits::{free_name, number, set_fields, table};
use crate::gate::{Budget, Gate};

const WHY_HOOK: &str = "the hook was not run, so this is the most that the client lets it add";
const WHY_PLUGIN: &str = "it was not measured, so the limits leave it out";

/// Writes into `all` the `given` allowances, and one for each hook that was not run and each remote
/// plugin. Takes out those of hooks and plugins that are gone, have changed or were measured.
pub fn write_allowances(
    old: &Budget,
    given: &[Allowance],
    gate: &Gate,
    all: &mut Table,
) -> anyhow::Result<()> {
    let unrun =
        || gate.stream.accounts.values().flat_map(|it| it.sent()).filter(|it| is_unrun_hook(it));
    let is_stale = |it: &Allowance| match it.is_tied_to_hook() {
        true => !unrun().any(|hook| it.is_for_hook(hook)),
        false => it.fingerprint.is_some() && !it.matches_in(gate.stream),
    };
    let (stale, kept): (Vec<_>, Vec<_>) = old.allowances().partition(is_stale);
    stale.iter().for_each(|allowance| drop(all.remove(&allowance.name)));
    if let Some(stray) = given.iter().find(|it| !it.matches_in(gate.stream)) {
        bail!("--allow {} matches no server, plugin or hook", stray.name);
    }

    let mut tied = Vec::new();
    for account in gate.stream.accounts.values() {
        let ledger = gate.ledgers.get(account, gate.units.of(account));
        tied.extend(for_hooks(ledger, given, &kept, all));
        for_plugins(ledger, &kept, all);
    }
    for given in given.iter().filter(|given| !tied.contains(&&given.name)) {
        let unit = given.units.for_all.filter(|unit| Some(*unit) != old.unit);
        let fields = [
            ("unit", unit.map(|unit| unit.name().into())),
            ("fingerprint", fingerprint_for(given, gate).map(Value::from)),
            ("fully_loaded", Some(number(given.fully_loaded.0))),
            ("tools", given.tools.map(|tools| number(tools.0))),
            ("why", None),
        ];
        set_fields(table(all, &given.name), fields);
    }
    Ok(())
}

/// A size holds only for the code or the text that it was given for. A remote plugin is like a
/// server: its content is not here, so its size is taken on trust.
fn fingerprint_for<'a>(given: &Allowance, gate: &Gate<'a>) -> Option<&'a String> {
    let warnings = gate.stream.accounts.values().flat_map(|account| &account.warnings);
    let mut theirs = warnings.filter(|it| given.settles(it) && !given.name.starts_with(PLUGIN));
    theirs.find_map(|warning| warning.fingerprint.as_ref())
}

/// Gives the names of the `given` allowances that it has written.
fn for_hooks<'a>(
    ledger: &Ledger,
    given: &'a [Allowance],
    kept: &[Allowance],
    all: &mut Table,
) -> Vec<&'a String> {
    // One allowance is for all the hooks that have its fingerprint.
    let mut alike: IndexMap<&String, (&Item, Vec<&Row>)> = IndexMap::new();
    for row in &ledger.rows {
        if let Some(hook) = row.item().filter(|item| is_unrun_hook(item)) {
            let identity = hook.fingerprint.as_ref().unwrap_or(&hook.name);
            alike.entry(identity).or_insert((hook, Vec::new())).1.push(row);
        }
    }
    let mut tied = Vec::new();
    for (hook, rows) in alike.into_values() {
        let is_theirs =
            |it: &&Allowance| ledger.account.is_meant(&it.client) && it.is_for_hook(hook);
        let (given, earlier) = (given.iter().find(is_theirs), kept.iter().find(is_theirs));
        if given.is_none() && earlier.is_some() {
            continue;
        }
        let most = ledger.sum(rows, Which::FullyLoaded).high;
        let size = given.map_or(most, |given| given.fully_loaded.0);
        let name =
            earlier.map_or_else(|| free_name(all, &hook_subject(hook)), |it| it.name.clone());
        let fields = [
            ("client", Some(ledger.account.id.as_str().into())),
            ("fingerprint", hook.fingerprint.as_ref().map(Value::from)),
            ("fully_loaded", Some(number(size))),
            ("why", given.is_none().then(|| WHY_HOOK.into())),
        ];
        set_fields(table(all, &name), fields);
        tied.extend(given.map(|given| &given.name));
    }
    tied
}

/// The allowance of something whose size nothing bounds says only that it was there when the budget
/// was written, so that another one cannot pass.
fn for_plugins(ledger: &Ledger, kept: &[Allowance], all: &mut Table) {
    for Identity { subject, fingerprint } in ledger.gaps.iter().filter_map(Gap::unbounded) {
        if kept.iter().all(|it| it.name != *subject) {
            let fields = [
                ("fingerprint", Some(fingerprint.into())),
                ("fully_loaded", Some(number(0))),
                ("why", Some(WHY_PLUGIN.into())),
            ];
            set_fields(table(all, subject), fields);
        }
    }
}
