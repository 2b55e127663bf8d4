//! Gives a budget what today's stream calls for: all of it for `--init`, and what it lacks for
//! `--update`.

use std::path::Path;

use anyhow::{Context, anyhow, bail, ensure};
use tare_ledger::{Account, Allowance, Ledger, Ledgers, Row, Size, Stream, Which, methods};
use tare_stream::{ItemKind, Mode, Unit, word};
use toml_edit::{DocumentMut, Table, Value};

use super::HEADROOM;
use super::allow::write_allowances;
use super::edit::Step;
use super::file_edits::{free_name, number, set_fields, set_keeping_comments, table, written};
use crate::gate::{Accept, Budget, Each, FORMAT, Gate, Limit, Measure, REVISION};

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
        work(&Gate::new(&ledgers, &budget.units, self.accept).on_terms_of(budget))
    }

    /// A new budget, as yet without its history.
    pub fn first_budget(
        &self,
        path: &Path,
        unit: Option<Unit>,
        headroom: Option<Size>,
    ) -> anyhow::Result<Budget> {
        ensure!(
            path.symlink_metadata().is_err(),
            "{} exists, and --init never overwrites; use --raise, --tighten or --update",
            path.display()
        );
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
                write_counted(gate, &mut document);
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
                    moved().any(|it| {
                        it.measure == Measure::WholeRequest && account.is_meant(&it.client)
                    }) && (budget.is_outdated() || counted.other_release(account).is_none())
                });
                if let Some(size) = account.and_then(|it| own_load(gate.ledger(it, counted.unit))) {
                    set_keeping_comments(&mut document["counted"][id]["builtin"], size);
                }
            }
        });
        budget.rewritten(&document)
    }
}

fn write_counted(gate: &Gate, document: &mut Table) {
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

/// The most that the client's own load can be, if all of it is known.
fn own_load(ledger: &Ledger) -> Option<Value> {
    let size = ledger.sum(&ledger.builtin, Which::WholeRequest).high;
    ledger.builtin_gaps.is_empty().then(|| number(size))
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
                (it.measure, it.kind) == (limit.measure, limit.kind) && account.is_meant(&it.client)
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
            let need = gate.need(&name, &limit).map_err(|why| anyhow!(why))?.unwrap_or_default();
            let fields = [
                ("client", Some(account.id.as_str().into())),
                ("measure", Some(word(&limit.measure).into())),
                ("kind", limit.kind.map(|kind| word(&kind).into())),
                ("each", limit.each.map(|each| word(&each).into())),
                ("unit", old.unit.is_none().then(|| ledger.unit.name().into())),
                ("max", Some(number(old.fitting(&limit, need)))),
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
    let each = |kind, measure| Limit { kind: Some(kind), each: Some(Each::Item), ..on(measure) };
    let loads_later = |kind| ledger.on_use.iter().any(|row| row.is(kind));
    // For a client that cannot defer, `fully_loaded` would be the same figure again.
    let can_defer = ledger.account.mode() != Some(Mode::NoDeferralOnRecord);
    // Past sessions show only the names of an account's deferred tools.
    let knows_sizes = ledger.deferred_gaps.iter().all(|gap| gap.unchanging.is_none());
    // Only a measured set-up says what loads later.
    let is_measured = ledger.account.client.as_ref().is_some_and(|it| it.project.is_some());
    let has_tools = ledger.rows.iter().any(Row::is_tool);
    // `--allow` need not say how many tools a server or a plugin has.
    let mut allowances = ledger.rows.iter().filter_map(Row::allowance);
    let knows_tools = allowances.all(|it| it.fingerprint.is_some() || it.tools.is_some());
    let all = [
        ("per_request", on(Measure::PerRequest), true),
        ("fully_loaded", on(Measure::FullyLoaded), can_defer && knows_sizes),
        ("whole_request", on(Measure::WholeRequest), ledger.is_whole()),
        ("automatic", on(Measure::Automatic), is_measured),
        ("each_skill", each(ItemKind::Skill, Measure::OnUse), loads_later(ItemKind::Skill)),
        ("each_agent", each(ItemKind::Agent, Measure::OnUse), loads_later(ItemKind::Agent)),
        ("each_tool", each(ItemKind::Tool, Measure::FullyLoaded), has_tools && knows_sizes),
        ("tools", on(Measure::Tools), has_tools && knows_tools),
    ];
    all.into_iter().filter_map(|(name, limit, applies)| applies.then_some((name, limit))).collect()
}
