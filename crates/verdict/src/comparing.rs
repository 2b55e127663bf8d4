//! Adds to a report what has changed since a baseline or another revision, and judges that.

use std::path::{Path, PathBuf};

use anyhow::bail;
use tare_cli::wording::shell_word;
use tare_ledger::{Allowance, Ledgers, Size, Stream, Which, uncounted};
use tare_stream::Trigger;

use crate::gate::check::{RAISE_ALL, TOTALS};
use crate::gate::{
    Baseline, Budget, Change, Check, Comparison, Gate, Measure, Outcome, REVISION, Shown, Way,
    absence,
};
use crate::options::ReportOptions;
use crate::report::Report;

/// The name of the budget that the Action looks for, and that a sub-project may have of its own.
pub const USUAL_BUDGET: &str = "context-tare.toml";
const INCREASE: &str = "--max-increase";
const BASELINE: &str = "--baseline";

/// What `--against` knows of a change, besides the project's two streams.
pub struct Revision {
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
    /// Its path from the folder in which the command was given.
    pub path: String,
    /// Its own budget, if it has one: the earlier version, which may not exist, and today's.
    pub budget: Option<[PathBuf; 2]>,
    /// Its stream in the earlier revision.
    pub before: Stream,
    /// Its stream today.
    pub now: Stream,
}

/// How much a total may grow.
#[derive(Clone, Copy)]
pub struct IncreaseLimit {
    pub max: Size,
    /// Whether it leaves to the budget what that holds, so that a raise with a reason can pass.
    pub yields_to_budget: bool,
}

/// An earlier stream as a baseline, with the units and allowances that today's has.
pub fn baseline_of(before: &Stream, today: &Gate) -> anyhow::Result<Baseline> {
    // The size that is given for a hook or a plugin says nothing of what it was before a change.
    let mut allowances = today.ledgers.allowances.to_vec();
    allowances.retain(|it| !it.is_for_something_changed([before, today.stream]));
    let ledgers = Ledgers::new(before, &allowances);
    let mut all = Vec::new();
    for (id, account) in &before.accounts {
        let unit = today.units.of(today.stream.accounts.get(id).unwrap_or(account));
        let ledger = ledgers.get(account, unit);
        let lack = uncounted(&ledger.rows, unit).map(|gap| gap.why);
        if let Some(why) = ledger.unusable.clone().or(lack) {
            bail!("the earlier revision cannot be compared with: {why}");
        }
        all.push(ledger);
    }
    Ok(Baseline::of(all.into_iter(), true))
}

/// Compares each client of the report with the baseline, if there is one.
pub fn compare(report: &mut Report, options: &ReportOptions, gate: Gate) {
    let Some(baseline) = gate.baseline else { return };
    if let Some(why) = gate.refusal(false).filter(|_| options.max_increase.is_some()) {
        return report.unknown(INCREASE, None, why);
    }
    if let Some(source) = baseline.missing_source(gate.stream) {
        let why = format!("the baseline has items from {source}; add that to the pipe");
        return report.unknown(BASELINE, None, why);
    }
    let mut checks = Vec::new();
    for client in &mut report.clients {
        let id = &client.ledger.account.id;
        match baseline.compare(client.ledger, gate.stream) {
            Ok(since) => {
                checks.extend(
                    options.max_increase.iter().flat_map(|it| it.judge(&since, gate, |_| 0)),
                );
                client.total.increase =
                    Some(since.increase().map(|it| (it.0, it.1.value)).collect());
                client.comparison = Some(since);
            }
            Err(why) => checks.push(Check::new(BASELINE, Some(id), Outcome::Unknown, why)),
        }
    }
    for (id, _) in baseline.units().filter(|(id, _)| !gate.stream.accounts.contains_key(*id)) {
        let (result, why) = absence::of_client(id);
        let way = if result == Outcome::Warn { Way::Removed } else { Way::Unmeasured };
        report.other_changes.push(Change::of_whole(id, "client", way));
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
    fn judge(self, since: &Comparison, gate: Gate, accepted: impl Fn(Which) -> u64) -> Vec<Check> {
        let is_held = self.is_held(gate, &since.client);
        let accepted =
            |which| if is_held { held_growth(since, gate, which) } else { accepted(which) };
        let mut checks = since.judge(INCREASE, self.max, accepted);
        // Whatever leaves the budget's total in doubt is the budget's to report.
        checks.retain(|check| !is_held || check.result == Outcome::Fail);
        let accept = match gate.budget {
            Some(_) => "--update --why TEXT".to_owned(),
            None => format!("--budget {USUAL_BUDGET} --init --why TEXT"),
        };
        // A budget can also record a new plugin that is not on this machine.
        let gaps = &gate.ledger(&gate.stream.accounts[&since.client], None).gaps;
        let can_record = !gaps.is_empty() && gaps.iter().all(|gap| gap.unbounded().is_some());
        let least = if can_record { Outcome::Unknown } else { Outcome::Fail };
        for check in checks.iter_mut().filter(|it| it.result >= least) {
            check.accept = self.yields_to_budget.then(|| accept.clone());
        }
        checks
    }

    /// Whether the budget holds a total of this client in this limit's place.
    fn is_held(self, gate: Gate, id: &str) -> bool {
        self.yields_to_budget && gate.holds_total(id, None)
    }
}

/// The part of a total's growth that a budget with a limit on a total holds.
fn held_growth(since: &Comparison, gate: Gate, which: Which) -> u64 {
    // A hook can grow unseen within the room that the budget keeps for it.
    let has_room_for_hooks = gate.ledgers.allowances.iter().any(Allowance::is_tied_to_hook);
    let holds_automatic = gate.holds_total(&since.client, Some(Measure::Automatic));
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
            check.cause = Change::main_cause(&since.changes).or(check.cause.take());
        }
    }
}

impl Revision {
    /// Completes the report of the project's own folder.
    pub(crate) fn add_to(
        self,
        report: &mut Report,
        options: &ReportOptions,
        gate: Gate,
    ) -> anyhow::Result<()> {
        if let Some(budget) = gate.budget {
            excuse_standing_doubts(report, gate);
            report.checks.extend(self.budget.iter().flat_map(|it| budget_changes(budget, it)));
        }
        self.folders.into_iter().try_for_each(|folder| folder.add_to(report, options, gate))?;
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
fn excuse_standing_doubts(report: &mut Report, gate: Gate) {
    for since in report.clients.iter().filter_map(|client| client.comparison.as_ref()) {
        let is_theirs = |check: &Check| check.client.as_ref() == Some(&since.client);
        let increases = report.checks.iter().filter(|it| it.name == INCREASE && is_theirs(it));
        let is_within = increases.map(|check| check.result).max() == Some(Outcome::Pass);
        if !since.has_not_grown() && (!is_within || gate.holds_total(&since.client, None)) {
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
    fn add_to(
        self,
        report: &mut Report,
        options: &ReportOptions,
        outer: Gate,
    ) -> anyhow::Result<()> {
        let yields = options.max_increase.is_some_and(|limit| limit.yields_to_budget);
        let files = self.budget.filter(|_| yields);
        let budget = files.as_ref().map(|[_, now]| Budget::load(now)).transpose()?;
        let allowances = match &budget {
            Some(own) => own.allowances().chain(options.allowances.clone()).collect(),
            None => outer.ledgers.allowances.to_vec(),
        };
        let ledgers = Ledgers::new(&self.now, &allowances);
        let gate = Gate::new(&ledgers, outer.units, outer.accept).with(None, budget.as_ref());
        let baseline = baseline_of(&self.before, &gate)?;
        report.hooks.note(&self.now);
        let (mut checks, mut comparisons, mut held) = (Vec::new(), Vec::new(), Vec::new());
        for (id, account) in &self.now.accounts {
            let ledger = gate.ledger(account, None);
            let since = baseline.compare(ledger, &self.now).map_err(anyhow::Error::msg)?;
            // What a sub-project takes over from the project has been judged there.
            let project = report.clients.iter().find(|client| client.ledger.account.id == *id);
            let project = project.and_then(|it| it.comparison.as_ref());
            let is_inherited = |it: &&Change| project.is_some_and(|all| all.has_like(it));
            let (inherited, own): (Vec<_>, Vec<_>) = since.changes.iter().partition(is_inherited);
            if let Some(limit) = options.max_increase {
                let is_accepted = project.is_some() && limit.is_held(outer, id);
                let inherited = inherited.iter().filter(|_| is_accepted);
                let accepted = |which| growth(inherited.clone().map(|it| it.get(which)));
                // Growth that is all taken over is one failure with the project's, and accepted there.
                let cause = Change::main_cause(own.iter().copied())
                    .map(|it| format!("{it} in {}", self.name));
                let is_projects = cause.is_none()
                    && budget.is_none()
                    && project.is_some_and(|it| !it.has_not_grown());
                for mut check in limit.judge(&since, gate, accepted) {
                    check.cause =
                        cause.clone().filter(|_| check.result == Outcome::Fail).or(check.cause);
                    checks.push(Check { accept: check.accept.filter(|_| !is_projects), ..check });
                }
                held.extend((limit.is_held(gate, id) && !since.has_not_grown()).then_some(id));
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
            [&self.path, &format!("{}/{USUAL_BUDGET}", self.path)].map(|it| shell_word(it));
        for mut check in checks {
            check.accept = check.accept.map(|edit| {
                let edit = if edit.starts_with("--raise") { RAISE_ALL } else { &edit };
                let edit = if budget.is_some() { edit } else { "--init --why TEXT" };
                format!("--project {folder} --budget {file} {edit}")
            });
            report.checks.push(Check { folder: Some(self.name.clone()), ..check });
        }
        Ok(())
    }
}
