//! Adds to a report what has changed since a baseline or another revision, and judges that.

use std::path::PathBuf;

use anyhow::bail;
use tare_cli::wording::shell_word;
use tare_stream::Trigger;

use crate::gate::baseline::change::Change;
use crate::gate::baseline::compare::Comparison;
use crate::gate::baseline::{Baseline, Untouched};
use crate::gate::budget::Budget;
use crate::gate::check::{Check, Outcome, TOTALS};
use crate::gate::judge::Gate;
use crate::gate::limit::Measure;
use crate::gate::{REVISION, absence};
use crate::ledger::book::{Ledger, Ledgers};
use crate::ledger::rows::{Which, uncounted};
use crate::ledger::size::Size;
use crate::ledger::stream::Stream;
use crate::options::ReportOptions;
use crate::report::Report;

const INCREASE: &str = "--max-increase";
const BASELINE: &str = "--baseline";

/// What `--against` knows of a change, besides the project's two streams.
#[derive(Default)]
pub struct Revision {
    /// What the change has left alone in the project's own folder.
    pub untouched: Untouched,
    /// The other start folders that it touches.
    pub folders: Vec<StartFolder>,
    /// The budget's file in the earlier revision, which may not exist.
    pub budget: Option<PathBuf>,
    /// What a reviewer should know of how the two sides were measured.
    pub notes: Vec<String>,
}

/// A sub-project, measured as by a client that is started in it.
pub struct StartFolder {
    /// Its path from the project.
    pub name: String,
    /// Its stream in the earlier revision.
    pub before: Stream,
    /// Its stream today.
    pub now: Stream,
    /// What the change has left alone in it.
    pub untouched: Untouched,
}

/// How much a total may grow.
#[derive(Clone, Copy)]
pub struct IncreaseLimit {
    pub max: Size,
    /// Whether it leaves to the budget what that holds, so that a raise with a reason can pass.
    pub yields_to_budget: bool,
}

/// An earlier stream as a baseline, with the units and allowances that today's has.
pub fn baseline_of(
    before: &Stream,
    untouched: Untouched,
    today: &Gate,
) -> anyhow::Result<Baseline> {
    // The size that is given for a hook or a plugin says nothing of what it was before a change.
    let mut allowances = today.ledgers.allowances.to_vec();
    allowances.retain(|it| !it.is_for_something_changed([before, today.stream]));
    let ledgers = Ledgers::new(before, &allowances);
    let mut all = Vec::new();
    for (id, account) in &before.accounts {
        let unit = today.units.of(today.stream.accounts.get(id).unwrap_or(account));
        let ledger = ledgers.get(account, unit);
        if let Some(why) =
            ledger.unusable.clone().or(uncounted(&ledger.rows, unit).map(|it| it.why))
        {
            bail!("the earlier revision cannot be compared with: {why}");
        }
        all.push(ledger);
    }
    let mut baseline = Baseline::of(all.into_iter(), true);
    baseline.untouched = untouched;
    Ok(baseline)
}

/// Compares each client of the report with the baseline.
pub fn compare<'a>(
    report: &mut Report<'a>,
    baseline: &Baseline,
    options: &ReportOptions,
    gate: Gate<'a>,
    budget: Option<&'a Budget>,
) {
    if let Some(why) = gate.refusal(false).filter(|_| options.max_increase.is_some()) {
        return report.unknown(INCREASE, None, why);
    }
    if let Some(source) = baseline.missing_source(gate.stream) {
        let why = format!("the baseline has items from {source}; add that to the pipe");
        return report.unknown(BASELINE, None, why);
    }
    let mut checks = Vec::new();
    for client in &mut report.clients {
        let ledger = client.ledger;
        match baseline.compare(ledger, gate.stream) {
            Ok(comparison) => {
                let judged = options
                    .max_increase
                    .map(|limit| limit.judge(&comparison, ledger, gate, budget));
                checks.extend(judged.into_iter().flatten());
                client.total.increase = Some(comparison.increase());
                client.comparison = Some(comparison);
            }
            Err(why) => {
                checks.push(Check::new(BASELINE, Some(&ledger.account.id), Outcome::Unknown, why))
            }
        }
    }
    for (id, _) in baseline.units().filter(|(id, _)| !gate.stream.accounts.contains_key(*id)) {
        let (result, why) = absence::of_client(id);
        report.other_changes.push(Change::vanished(id, result == Outcome::Warn));
        let result = if options.max_increase.is_some() { result } else { Outcome::Warn };
        checks.push(Check::new(BASELINE, Some(id), result, why));
    }
    if let Some(path) = options.baseline.as_ref().filter(|_| baseline.revision < REVISION)
        && checks.iter().any(|check| check.result >= Outcome::Unknown)
    {
        let message = format!(
            "our counting has changed since this baseline was saved; save it again with --save {}, \
             on the commit that it was saved from",
            shell_word(&path.to_string_lossy())
        );
        checks.push(Check::new(BASELINE, None, Outcome::Warn, message));
    }
    report.checks.extend(checks);
}

impl IncreaseLimit {
    fn judge<'a>(
        self,
        since: &Comparison,
        ledger: &Ledger<'a>,
        gate: Gate<'a>,
        budget: Option<&'a Budget>,
    ) -> Vec<Check> {
        let holder = self.holder(ledger, gate, budget);
        let accepted = |which| holder.map_or(0, |it| held_growth(it, since, ledger, gate, which));
        let mut checks = since.judge(INCREASE, ledger, self.max, accepted);
        // Whatever leaves the budget's total in doubt is the budget's to report.
        checks.retain(|check| holder.is_none() || check.result == Outcome::Fail);
        for check in
            checks.iter_mut().filter(|it| self.yields_to_budget && it.result == Outcome::Fail)
        {
            check.accept = Some(match budget {
                Some(_) => "--update --why TEXT".to_owned(),
                None => "--budget context-tare.toml --init --why TEXT".to_owned(),
            });
        }
        checks
    }

    /// The budget, if it holds a total of this client in this limit's place.
    fn holder<'a>(
        self,
        ledger: &Ledger<'a>,
        gate: Gate<'a>,
        budget: Option<&'a Budget>,
    ) -> Option<&'a Budget> {
        budget.filter(|it| self.yields_to_budget && it.holds_total(ledger.account, gate, None))
    }
}

/// The part of a total's growth that a budget with a limit on a total holds.
fn held_growth<'a>(
    budget: &'a Budget,
    since: &Comparison,
    ledger: &Ledger<'a>,
    gate: Gate<'a>,
    which: Which,
) -> u64 {
    // A hook can grow unseen within the room that the budget keeps for it.
    let has_room_for_hooks = budget.allowances().any(|it| it.is_tied_to_hook());
    let holds_automatic = budget.holds_total(ledger.account, gate, Some(Measure::Automatic));
    let held = |change: &Change| match change.trigger {
        _ if has_room_for_hooks && change.part.as_deref() == Some("hook") => None,
        Some(Trigger::Touch) if !holds_automatic => change.per_request,
        _ => change.get(which),
    };
    since.changes.iter().filter_map(held).sum::<i64>().max(0).unsigned_abs()
}

/// Puts each total that is over its limit down to what has grown, where that is known.
pub fn name_causes(report: &mut Report) {
    for since in report.clients.iter().filter_map(|client| client.comparison.as_ref()) {
        let theirs =
            report.checks.iter_mut().filter(|it| it.client.as_ref() == Some(&since.client));
        for check in theirs.filter(|check| check.cause.as_deref() == Some(TOTALS)) {
            check.cause = since.main_cause().or(check.cause.take());
        }
    }
}

impl Revision {
    /// Completes the report of the project's own folder.
    pub(crate) fn add_to<'a>(
        self,
        report: &mut Report<'a>,
        options: &ReportOptions,
        gate: Gate<'a>,
        budget: Option<&'a Budget>,
    ) -> anyhow::Result<()> {
        let mut notes = Vec::from_iter(self.notes.into_iter().map(|note| ("--against", note)));
        if let Some(budget) = budget {
            excuse_standing_doubts(report, gate, budget);
            if let Some(path) = self.budget {
                let changes = budget.changes_since(Budget::load(&path).ok().as_ref());
                notes.extend(changes.into_iter().map(|change| ("--budget", change)));
            }
        }
        for folder in self.folders {
            folder.add_to(report, options, gate, budget)?;
        }
        let warn = |(name, note)| Check::new(name, None, Outcome::Warn, note);
        report.checks.extend(notes.into_iter().map(warn));
        Ok(())
    }
}

/// A doubt that the change did not cause only warns, if the change is known to be harmless: nothing
/// has grown, or the limit on the increase stands in for a budget that cannot be judged.
fn excuse_standing_doubts<'a>(report: &mut Report<'a>, gate: Gate<'a>, budget: &'a Budget) {
    for client in &report.clients {
        let (account, Some(since)) = (client.ledger.account, &client.comparison) else { continue };
        let is_theirs = |check: &Check| check.client.as_ref() == Some(&account.id);
        let increases = report.checks.iter().filter(|it| it.name == INCREASE && is_theirs(it));
        let is_within = increases.map(|check| check.result).max() == Some(Outcome::Pass);
        if !since.has_not_grown(client.ledger)
            && (!is_within || budget.holds_total(account, gate, None))
        {
            continue;
        }
        // Flags start with a dash, and a rule's check has no unit.
        let is_budgets =
            |it: &Check| it.name == "--budget" || (!it.name.starts_with('-') && it.unit.is_some());
        for check in report.checks.iter_mut().filter(|it| is_theirs(it) && is_budgets(it)) {
            if check.result == Outcome::Unknown {
                check.result = Outcome::Warn;
            }
        }
    }
}

impl StartFolder {
    /// Only the increase is judged here. A budget is for the project's own folder.
    fn add_to<'a>(
        self,
        report: &mut Report<'a>,
        options: &ReportOptions,
        of_project: Gate<'a>,
        budget: Option<&'a Budget>,
    ) -> anyhow::Result<()> {
        let ledgers = Ledgers::new(&self.now, of_project.ledgers.allowances);
        let gate = Gate::new(&ledgers, of_project.units, of_project.accept);
        let baseline = baseline_of(&self.before, self.untouched, &gate)?;
        let folder = Some(self.name);
        for (id, account) in &self.now.accounts {
            let ledger = gate.ledger(account, None);
            let project = report.clients.iter().find(|client| client.ledger.account.id == *id);
            let project = project.and_then(|it| Some((it.ledger, it.comparison.as_ref()?)));
            let since = match baseline.compare(ledger, &self.now) {
                Ok(since) => since,
                Err(why) => {
                    let check = Check::new(BASELINE, Some(id), Outcome::Unknown, why);
                    report.checks.push(Check { folder: folder.clone(), ..check });
                    continue;
                }
            };
            // What a sub-project takes over from the project has been judged there.
            let is_inherited =
                |change: &Change| project.is_some_and(|(_, theirs)| theirs.has_like(change));
            if let Some(limit) = options.max_increase {
                let is_held =
                    project.is_some_and(|(it, _)| limit.holder(it, of_project, budget).is_some());
                let inherited = || since.changes.iter().filter(|it| is_held && is_inherited(it));
                let accepted = |which| {
                    inherited().filter_map(|it| it.get(which)).sum::<i64>().max(0).unsigned_abs()
                };
                let checks = since.judge(INCREASE, ledger, limit.max, accepted).into_iter();
                report.checks.extend(checks.map(|check| Check { folder: folder.clone(), ..check }));
            }
            for mut change in since.changes.into_iter().filter(|it| !is_inherited(it)) {
                change.folder.clone_from(&folder);
                report.other_changes.push(change);
            }
        }
        Ok(())
    }
}
