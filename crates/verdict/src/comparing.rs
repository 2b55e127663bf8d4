//! Adds to a report what has changed since a baseline or another revision, and judges that.

use std::path::{Path, PathBuf};

use anyhow::bail;
use tare_cli::wording::shell_word;
use tare_stream::Trigger;

use crate::gate::baseline::change::Change;
use crate::gate::baseline::compare::Comparison;
use crate::gate::baseline::{Baseline, Untouched};
use crate::gate::budget::Budget;
use crate::gate::check::{Check, Outcome, RAISE_ALL, TOTALS};
use crate::gate::judge::Gate;
use crate::gate::limit::Measure;
use crate::gate::rule::Shown;
use crate::gate::{REVISION, absence};
use crate::ledger::book::{Ledger, Ledgers};
use crate::ledger::rows::{Which, uncounted};
use crate::ledger::size::Size;
use crate::ledger::stream::Stream;
use crate::options::ReportOptions;
use crate::report::Report;

/// The name of the budget that the Action looks for, and that a sub-project may have of its own.
pub const USUAL_BUDGET: &str = "context-tare.toml";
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
    /// Its own budget, if it has one: the earlier version, which may not exist, and today's.
    pub budget: Option<[PathBuf; 2]>,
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
                    .map(|limit| limit.judge(&comparison, ledger, gate, budget, |_| 0));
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
    /// `accepted` gives the growth that is allowed on top, where the budget holds none of it.
    fn judge<'a>(
        self,
        since: &Comparison,
        ledger: &Ledger<'a>,
        gate: Gate<'a>,
        budget: Option<&'a Budget>,
        accepted: impl Fn(Which) -> u64,
    ) -> Vec<Check> {
        let holder = self.holder(ledger, gate, budget);
        let accepted = |which| {
            holder.map_or(accepted(which), |it| held_growth(it, since, ledger, gate, which))
        };
        let mut checks = since.judge(INCREASE, ledger, self.max, accepted);
        // Whatever leaves the budget's total in doubt is the budget's to report.
        checks.retain(|check| holder.is_none() || check.result == Outcome::Fail);
        for check in
            checks.iter_mut().filter(|it| self.yields_to_budget && it.result == Outcome::Fail)
        {
            check.accept = Some(match budget {
                Some(_) => "--update --why TEXT".to_owned(),
                None => format!("--budget {USUAL_BUDGET} --init --why TEXT"),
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
    growth(since.changes.iter().map(held))
}

/// The sum of the changes that are known, or 0 if that is a saving.
fn growth(changes: impl Iterator<Item = Option<i64>>) -> u64 {
    changes.flatten().sum::<i64>().max(0).unsigned_abs()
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
        if let Some(budget) = budget {
            excuse_standing_doubts(report, gate, budget);
            report
                .checks
                .extend(self.budget.iter().flat_map(|earlier| budget_changes(budget, earlier)));
        }
        for folder in self.folders {
            folder.add_to(report, options, gate, budget)?;
        }
        let warn = |note| Check::new("--against", None, Outcome::Warn, note);
        report.checks.extend(self.notes.into_iter().map(warn));
        Ok(())
    }
}

/// Warnings that put each change to a budget before the reviewer.
fn budget_changes(budget: &Budget, earlier: &Path) -> Vec<Check> {
    let changes = budget.changes_since(Budget::load(earlier).ok().as_ref()).into_iter();
    changes.map(|change| Check::new("--budget", None, Outcome::Warn, change)).collect()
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
    /// Only the increase is judged here, unless that yields to a budget of the folder's own.
    fn add_to<'a>(
        self,
        report: &mut Report<'a>,
        options: &ReportOptions,
        of_project: Gate<'a>,
        projects_budget: Option<&'a Budget>,
    ) -> anyhow::Result<()> {
        let yields = options.max_increase.is_some_and(|limit| limit.yields_to_budget);
        let files = self.budget.filter(|_| yields);
        let budget = files.as_ref().map(|[_, now]| Budget::load(now)).transpose()?;
        let allowances = match &budget {
            Some(own) => own.allowances().chain(options.allowances.clone()).collect(),
            None => of_project.ledgers.allowances.to_vec(),
        };
        let ledgers = Ledgers::new(&self.now, &allowances);
        let gate = Gate::new(&ledgers, of_project.units, of_project.accept);
        let baseline = baseline_of(&self.before, self.untouched, &gate)?;
        let (mut checks, mut comparisons, mut held) = (Vec::new(), Vec::new(), Vec::new());
        for (id, account) in &self.now.accounts {
            let ledger = gate.ledger(account, None);
            let since = baseline.compare(ledger, &self.now).map_err(anyhow::Error::msg)?;
            // What a sub-project takes over from the project has been judged there.
            let project = report.clients.iter().find(|client| client.ledger.account.id == *id);
            let project = project.and_then(|it| Some((it.ledger, it.comparison.as_ref()?)));
            let (inherited, own): (Vec<&Change>, Vec<_>) = since
                .changes
                .iter()
                .partition(|it| project.is_some_and(|(_, all)| all.has_like(it)));
            if let Some(limit) = options.max_increase {
                let is_accepted = project
                    .is_some_and(|(it, _)| limit.holder(it, of_project, projects_budget).is_some());
                let accepted = |which| {
                    growth(inherited.iter().filter(|_| is_accepted).map(|it| it.get(which)))
                };
                checks.extend(limit.judge(&since, ledger, gate, budget.as_ref(), accepted));
                if limit.holder(ledger, gate, budget.as_ref()).is_some()
                    && !since.has_not_grown(ledger)
                {
                    held.push(id);
                }
            }
            for mut change in own.into_iter().cloned() {
                change.folder = Some(self.name.clone());
                report.other_changes.push(change);
            }
            comparisons.push(since);
        }
        if let Some((budget, [earlier, _])) = budget.as_ref().zip(files) {
            let shown = Shown { changes: comparisons.iter().collect(), builtin: options.builtin };
            let counts = |it: &Check| {
                it.result == Outcome::Fail
                    || it.client.as_ref().is_some_and(|id| held.contains(&id))
            };
            checks.extend(budget.judge(gate, &shown).into_iter().filter(counts));
            checks.extend(budget_changes(budget, &earlier));
        }
        let [folder, file] =
            [&self.name, &format!("{}/{USUAL_BUDGET}", self.name)].map(|it| shell_word(it));
        for check in checks {
            let edit =
                if budget.is_some() { check.accept.as_deref() } else { Some("--init --why TEXT") };
            let edit = edit.map(|it| if it.starts_with("--raise") { RAISE_ALL } else { it });
            let accept = check
                .accept
                .as_ref()
                .and(edit)
                .map(|it| format!("--project {folder} --budget {file} {it}"));
            report.checks.push(Check { folder: Some(self.name.clone()), accept, ..check });
        }
        Ok(())
    }
}
