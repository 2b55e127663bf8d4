//! Gives a budget what today's stream calls for: all of it for `--init`, and what it lacks for
//! `--update`.

use std::path::Path;

use anyhow::{Context, anyhow, bail};
use tare_stream::{ItemKind, Mode, Unit, word};
use toml_edit::{DocumentMut, Table, Value};

use super::allow::write_allowances;
use super::edit::Step;
use super::file_edits::{free_name, set_fields, set_keeping_comments, table, written};
use super::{Budget, FORMAT, HEADROOM};
use crate::gate::REVISION;
use crate::gate::judge::{Accept, Gate};
use crate::gate::limit::{Each, Limit, Measure};
use crate::ledger::account::Account;
use crate::ledger::allowance::Allowance;
use crate::ledger::book::{Ledger, Ledgers};
use crate::ledger::rows::Which;
use crate::ledger::size::Size;
use crate::ledger::stream::Stream;
use crate::ledger::units::methods;

const PREAMBLE: &str = "\
# Limits on what a coding client sends with every request: see man context-tare-budget.
# Lower them or add more by hand. To raise them, run context-tare with --raise all --why TEXT.
";

/// The stream that a budget is fitted to.
#[derive(Clone, Copy)]
pub struct Today<'a> {
    pub stream: &'a Stream,
    /// The allowances of the command line.
    pub given: &'a [Allowance],
    pub accept: Accept,
}

impl Today<'_> {
    /// Does some work with the stream as `budget` counts it.
    pub fn on_terms_of<T>(&self, budget: &Budget, work: impl FnOnce(&Gate) -> T) -> T {
        let allowances: Vec<Allowance> = budget.allowances().chain(self.given.to_vec()).collect();
        let ledgers = Ledgers::new(self.stream, &allowances);
        work(&budget.gate(Gate::new(&ledgers, &budget.units, self.accept)))
    }

    /// A new budget, as yet without its history.
    pub fn first_budget(
        &self,
        path: &Path,
        unit: Option<Unit>,
        headroom: Option<Size>,
    ) -> anyhow::Result<Budget> {
        let shown = path.display();
        if path.symlink_metadata().is_ok() {
            bail!(
                "{shown} exists, and --init never overwrites; use --raise, --tighten or --update"
            );
        }
        let mut units = self.stream.accounts.values().map(|it| unit.unwrap_or(it.own_unit()));
        let shared = units.next().filter(|first| units.all(|unit| unit == *first));
        let unit = shared.map(|unit| format!("unit = \"{unit}\"\n")).unwrap_or_default();
        let headroom = written(headroom.unwrap_or(HEADROOM));
        let text = format!(
            "{PREAMBLE}format = {FORMAT}\nrevision = {REVISION}\n{unit}headroom = {headroom}\n"
        );
        self.extended(&Budget::parse(path, text)?)
    }

    /// The budget at today's revision, with the limits and allowances that it lacks. Its ceilings
    /// are as they were.
    pub fn extended(&self, old: &Budget) -> anyhow::Result<Budget> {
        let extend = || {
            let mut document: DocumentMut = old.text.parse()?;
            set_fields(&mut document, [("revision", Some(i64::from(REVISION).into()))]);
            // These fix the order of the tables in a new file.
            for name in ["counted", "limit", "allowance"] {
                table(&mut document, name);
            }
            self.on_terms_of(old, |gate| {
                let misfit = old.misfits(gate).pop().map(|check| check.message);
                if let Some(why) = gate.refusal(true).map(str::to_owned).or(misfit) {
                    bail!(why);
                }
                self.write_counted(gate, &mut document);
                write_allowances(old, self.given, gate, table(&mut document, "allowance"))
            })?;
            let allowed = old.rewritten(&document)?;
            let today =
                Today { given: &[], accept: Accept { empty: true, ..self.accept }, ..*self };
            today.on_terms_of(&allowed, |gate| write_limits(old, gate, &mut document))?;
            old.rewritten(&document)
        };
        extend().with_context(|| format!("cannot write {}", old.path.display()))
    }

    /// The budget with today's own load in its record of each client whose limit on the whole
    /// request the `steps` fit to that load.
    pub fn with_own_load(&self, budget: &Budget, steps: &[Step]) -> anyhow::Result<Budget> {
        let mut document: DocumentMut = budget.text.parse()?;
        let moved = || steps.iter().filter_map(|(name, _)| budget.limit.get(name));
        self.on_terms_of(budget, |gate| {
            for (id, counted) in budget.counted.iter().filter(|(_, it)| it.builtin.is_some()) {
                let account = gate.stream.accounts.get(id).filter(|account| {
                    moved().any(|it| it.measure == Measure::WholeRequest && it.applies_to(account))
                        && (budget.is_outdated() || counted.other_release(account).is_none())
                });
                if let Some(size) = account.and_then(|it| own_load(gate.ledger(it, counted.unit))) {
                    set_keeping_comments(&mut document["counted"][id]["builtin"], size);
                }
            }
        });
        budget.rewritten(&document)
    }

    fn write_counted(&self, gate: &Gate, document: &mut Table) {
        for account in gate.stream.accounts.values() {
            let ledger = gate.ledger(account, None);
            let of_table = || methods(account.builtin.iter(), ledger.unit).pop_first();
            let method = ledger.method().or_else(|| of_table().map(str::to_owned));
            let release = if ledger.is_whole() { account.release() } else { account.version() };
            let fields = [
                ("unit", Some(ledger.unit.name().into())),
                ("method", method.map(Value::from)),
                ("model", account.model().map(Value::from)),
                ("client_version", release.map(Value::from)),
                ("builtin", own_load(ledger)),
            ];
            set_fields(table(table(document, "counted"), &account.id), fields);
        }
    }
}

/// The most that the client's own load can be, if all of it is known.
fn own_load(ledger: &Ledger) -> Option<Value> {
    let size = ledger.sum(&ledger.builtin, Which::WholeRequest).high;
    ledger.builtin_gaps.is_empty().then(|| written(Size::Fixed(size)))
}

/// Writes the usual limits for each client that `old` has none for. Another client gets those that
/// `old` could not have had: on the whole request, and on what loads later.
fn write_limits(old: &Budget, gate: &Gate, document: &mut Table) -> anyhow::Result<()> {
    let all = table(document, "limit");
    let is_alone = |account: &Account| {
        gate.stream.accounts.keys().chain(old.counted.keys()).all(|id| *id == account.id)
    };
    for account in gate.stream.accounts.values() {
        let ledger = gate.ledger(account, None);
        let had_own_load = old.counted.get(&account.id).is_some_and(|it| it.builtin.is_some());
        let prefix = if is_alone(account) { String::new() } else { format!("{}_", account.id) };
        for (name, limit) in usual_limits(ledger) {
            let name = format!("{prefix}{name}");
            let is_alike = |it: &Limit| {
                (it.measure, it.kind) == (limit.measure, limit.kind) && it.applies_to(account)
            };
            let is_new_sort = match limit.measure {
                Measure::WholeRequest => !had_own_load,
                // One with a history was taken out on purpose.
                Measure::OnUse | Measure::Automatic => !old.has_history(&name),
                _ => false,
            };
            if old.has_limit_on(account) && (!is_new_sort || old.limit.values().any(is_alike)) {
                continue;
            }
            let need = gate.need(&limit, false).map_err(|why| anyhow!(why))?.unwrap_or_default();
            let fields = [
                ("client", Some(account.id.as_str().into())),
                ("measure", Some(word(&limit.measure).into())),
                ("kind", limit.kind.map(|kind| word(&kind).into())),
                ("each", limit.each.map(|each| word(&each).into())),
                ("unit", old.unit.is_none().then(|| ledger.unit.name().into())),
                ("max", Some(written(Size::Fixed(old.fitting(&limit, need))))),
            ];
            let name = free_name(all, &name);
            set_fields(table(all, &name), fields);
        }
    }
    Ok(())
}

/// A total alone blames whichever tool came last, and a cap on each tool alone holds no total.
fn usual_limits(ledger: &Ledger) -> Vec<(&'static str, Limit)> {
    let on = |measure| Limit {
        client: Some(ledger.account.id.clone()),
        ..Limit::on(measure, Size::Fixed(0), Some(ledger.unit))
    };
    let mut limits = vec![("per_request", on(Measure::PerRequest))];
    // For a client that cannot defer, this would be the same figure again.
    if ledger.account.posture.as_ref().is_none_or(|it| it.mode != Mode::NoDeferralOnRecord) {
        limits.push(("fully_loaded", on(Measure::FullyLoaded)));
    }
    if ledger.is_whole() {
        limits.push(("whole_request", on(Measure::WholeRequest)));
    }
    // Only a measured set-up says what loads later.
    if ledger.account.client.as_ref().is_some_and(|client| client.project.is_some()) {
        limits.push(("automatic", on(Measure::Automatic)));
    }
    for (name, kind) in [("each_skill", ItemKind::Skill), ("each_agent", ItemKind::Agent)] {
        if ledger.on_use.iter().any(|row| row.is(kind)) {
            limits.push((
                name,
                Limit { kind: Some(kind), each: Some(Each::Item), ..on(Measure::OnUse) },
            ));
        }
    }
    if ledger.rows.iter().any(|row| row.is_tool()) {
        let (kind, each) = (Some(ItemKind::Tool), Some(Each::Item));
        limits.push(("each_tool", Limit { kind, each, ..on(Measure::FullyLoaded) }));
        // `--allow` need not say how many tools a server or a plugin has.
        let mut allowances = ledger.rows.iter().filter_map(|row| row.allowance());
        if allowances.all(|it| it.fingerprint.is_some() || it.tools.is_some()) {
            limits.push(("tools", on(Measure::Tools)));
        }
    }
    limits
}
