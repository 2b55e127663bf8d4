//! One run of `verdict`, from its flags to its exit status. Only this module has files written.

use std::collections::{BTreeSet, HashSet};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{bail, ensure};
use tare_cli::exit::{complain, is_closed_pipe};
use tare_cli::files::real_path;
use tare_cli::flags::Args;
use tare_cli::{Env, Exit};
use tare_ledger::{Allowance, Gap, KeepText, Ledgers, Stream, UnitChoice, Which, counted_in};
use tare_plan::{Cut, MeasureWith, Plan};
use tare_stream::{Input, Reader, Stdin, Unit, word};

use crate::assemble;
use crate::comparing::{Revision, baseline_of};
use crate::gate::{Accept, Baseline, Budget, BudgetEdit, Gate, Outcome, Today, check};
use crate::options::ReportOptions;
use crate::output::Output;
use crate::report::Report;
use crate::spend::{Spending, SpentReport};

/// What a command line asks of `verdict`, with its budget and its baseline already read.
pub struct Job {
    options: ReportOptions,
    /// As it was before any edit; `None` if `--init` is yet to write it.
    budget: Option<Budget>,
    baseline: Option<Baseline>,
    /// Advice that took further runs, with its client's id.
    measured_advice: Vec<(String, Cut)>,
    /// Set by `--against`.
    pub revision: Option<Revision>,
    plans: Vec<Plan>,
    /// What past sessions paid, for the bill and the plans.
    pub spending: Spending,
}

impl Job {
    /// Fails on a mistake in the flags, the budget or the baseline.
    pub fn new(args: &Args, env: &Env) -> anyhow::Result<Self> {
        ensure!(
            args.has("baseline") || !(args.has("max-increase") || args.has("default-increase")),
            "--max-increase needs --baseline FILE, or --against REV in context-tare"
        );
        Self::without_baseline_file(args, env)
    }

    /// The same for a caller that will give [`Self::judge`] an earlier stream as the baseline.
    pub fn without_baseline_file(args: &Args, env: &Env) -> anyhow::Result<Self> {
        let options = ReportOptions::new(args, env)?;
        let baseline = options.baseline.as_deref().map(Baseline::load).transpose()?;
        let budget = options.budget.as_deref().filter(|_| !args.has("init"));
        let budget = budget.map(Budget::load).transpose()?;
        refuse_second_allowance(budget.as_ref(), &options.allowances)?;
        Ok(Self {
            options,
            budget,
            baseline,
            measured_advice: Vec::new(),
            revision: None,
            plans: Vec::new(),
            spending: Spending::default(),
        })
    }

    /// The units that the flags, the budget and the baseline name, as `tok-count` has to count them.
    pub fn units(&self) -> Vec<Unit> {
        let budget = self.budget.iter().flat_map(Budget::named_units);
        let baseline = self.baseline.iter().flat_map(Baseline::units).map(|(_, unit)| unit);
        let all = self.options.unit.into_iter().chain(budget).chain(baseline);
        Vec::from_iter(all.map(counted_in).collect::<BTreeSet<_>>())
    }

    /// Each client whose whole request the budget holds, and the release to measure it at.
    pub fn client_versions(&self) -> Vec<(String, String)> {
        let moves_on = matches!(self.options.edit, Some(BudgetEdit::Update { .. }));
        let all = self.budget.iter().filter(|_| !moves_on).flat_map(Budget::client_versions);
        let known = all.filter(|(id, _)| tare_stream::known_client(id).is_some());
        known.map(|(id, release)| (id.clone(), release.clone())).collect()
    }

    /// Writes [`Self::client_versions`] as flags, each one word that a shell may take unquoted.
    pub(crate) fn print_release_flags(&self, out: &mut dyn Write) -> anyhow::Result<Exit> {
        for (id, release) in self.client_versions() {
            ensure!(
                release.chars().all(|c| c.is_ascii_alphanumeric() || ".-+_".contains(c)),
                "the budget's `client_version` for {id} is not a release number, such as 2.1.358"
            );
            writeln!(out, "--client-version={id}={release}")?;
        }
        Ok(Exit::Fine)
    }

    /// Makes a plan for each client of the stream, which [`Self::judge`] will then report.
    pub fn plan(&mut self, stream: &Stream, measure: &MeasureWith) -> anyhow::Result<&mut [Plan]> {
        let (allowances, units) = (self.allowances(), self.unit_choice());
        let ledgers = Ledgers::new(stream, &allowances);
        for account in stream.accounts.values() {
            let ledger = ledgers.get(account, units.of(account));
            let mut plan = Plan::new(ledger, &allowances, measure)?;
            plan.worth = self.spending.saving(&account.id, plan.saves(), plan.before);
            self.plans.push(plan);
        }
        Ok(&mut self.plans)
    }

    /// Measures what a list of tools would save each agent, which [`Self::judge`] will then report.
    pub fn advise_agents(&mut self, stream: &Stream, measure: &MeasureWith) {
        let (allowances, units) = (self.allowances(), self.unit_choice());
        let ledgers = Ledgers::new(stream, &allowances);
        for account in stream.accounts.values() {
            let ledger = ledgers.get(account, units.of(account));
            let all = tare_plan::agent_tools(ledger, &allowances, measure);
            self.measured_advice.extend(all.into_iter().map(|cut| (account.id.clone(), cut)));
        }
    }

    /// How the report is to be written.
    pub fn output(&mut self) -> &mut Output {
        &mut self.options.output
    }

    /// Whether anything is to be checked, compared or saved.
    pub fn is_gate(&self) -> bool {
        let ReportOptions { limits, rules, budget, baseline, save, .. } = &self.options;
        !limits.is_empty()
            || !rules.is_empty()
            || [budget, baseline, save].iter().any(|it| it.is_some())
    }

    /// The items whose text the report will show, for [`Stream::read`].
    pub fn keep_text(&self) -> &KeepText {
        &self.options.output.keep_text
    }

    /// Reads the inputs that the command line names, and judges them.
    pub fn run(
        mut self,
        args: &Args,
        env: &Env,
        stdin: Stdin,
        out: &mut dyn Write,
    ) -> anyhow::Result<Exit> {
        let (reader, keep) =
            (Reader::new(Input::all(&args.files(), &stdin)), self.keep_text().clone());
        let mut past = SpentReport::new(args, env, out)?;
        let stream =
            Stream::read_but(reader, &keep, |record| past.take(record, &mut self.spending))?;
        if past.is_all_of(&stream) {
            return past.finish();
        }
        drop(past);
        self.judge(stream, None, out)
    }

    /// Writes the report to `out`, and says how the gate went. `before` is a stream that serves as
    /// the baseline.
    pub fn judge(
        mut self,
        mut stream: Stream,
        mut before: Option<Stream>,
        out: &mut dyn Write,
    ) -> anyhow::Result<Exit> {
        ensure!(!self.options.is_by_sessions, "this --by is only for past sessions; add --spent");
        let mut revision = self.revision.take();
        if self.options.output.is_for_publishing() {
            let folders = revision.iter_mut().flat_map(|it| &mut it.folders);
            let others = folders.flat_map(|it| [&mut it.before, &mut it.now]);
            let all = others.chain(&mut before).chain([&mut stream]);
            all.for_each(Stream::withhold_what_servers_said);
        }
        let empty = before.is_some() || self.is_at_home(&stream);
        let accept = Accept { partial: self.options.partial, empty };
        let done = self.edit_budget(&stream, accept)?;

        let (options, units) = (&self.options, self.unit_choice());
        let allowances = self.allowances();
        let ledgers = Ledgers::new(&stream, &allowances);
        let gate = Gate::new(&ledgers, &units, accept);
        let before = before.map(|it| baseline_of(&it, &gate)).transpose()?;
        let gate = gate.with(before.as_ref().or(self.baseline.as_ref()), self.budget.as_ref());
        let mut report = assemble::report(options, gate, &self.spending);
        if let Some(revision) = revision {
            revision.add_to(&mut report, options, gate)?;
        }
        for client in &mut report.clients {
            let its = self.measured_advice.iter().filter(|it| it.0 == client.ledger.account.id);
            client.advice.extend(its.map(|(_, cut)| cut.clone()));
            client.advice.sort_by_key(|cut| std::cmp::Reverse(cut.saves()));
        }
        for (client, plan) in report.clients.iter_mut().zip(&self.plans) {
            client.plan = Some(plan.clone());
        }
        if let Some(path) = &options.save
            && let Err(why) = save(&report, path, options, &gate)
        {
            report.unknown("--save", None, why);
        }

        let written = options.output.write(&report, out);
        done.iter().for_each(|line| complain(line));
        if !options.output.shows_checks_beside_stderr() {
            tell_checks(&report);
        }
        match written {
            Err(error) if !is_closed_pipe(&error) => Err(error),
            _ => Ok(report.exit()),
        }
    }

    /// Makes the edit that the flags ask for, if any. Gives a line on each change.
    fn edit_budget(&mut self, stream: &Stream, accept: Accept) -> anyhow::Result<Vec<String>> {
        let Some((edit, path)) = self.options.edit.as_ref().zip(self.options.budget.as_ref())
        else {
            return Ok(Vec::new());
        };
        let today = Today { stream, given: &self.given_allowances(), accept };
        let (budget, mut done) = edit.apply(path, today)?;
        let mut clients = stream.accounts.values().filter_map(|account| account.client.as_ref());
        if matches!(edit, BudgetEdit::Init { .. }) && clients.any(|client| client.home.is_some()) {
            let hint = "it counts your personal settings too; for a team's, give --project-only";
            done.push(hint.to_owned());
        }
        self.budget = Some(budget);
        if edit.keeps_allowances() {
            self.options.allowances.clear();
        }
        Ok(done)
    }

    /// The unit of the report and of the flags. A saved file keeps the unit that it was made in.
    fn unit_choice(&self) -> UnitChoice {
        let mut units = self.budget.as_ref().map(|it| it.units.clone()).unwrap_or_default();
        units.for_all = self.options.unit.or(units.for_all);
        let saved = self.baseline.iter().flat_map(Baseline::units);
        units.by_client.extend(saved.map(|(id, unit)| (id.clone(), unit)));
        units
    }

    fn allowances(&self) -> Vec<Allowance> {
        self.budget.iter().flat_map(Budget::allowances).chain(self.given_allowances()).collect()
    }

    fn given_allowances(&self) -> Vec<Allowance> {
        let in_unit = |it: &Allowance| Allowance { units: self.unit_choice(), ..it.clone() };
        self.options.allowances.iter().map(in_unit).collect()
    }

    /// Whether a budget or baseline shows that the right folder was measured. If the stream then
    /// has no items, they have been taken away. One that belongs to another repository does not.
    fn is_at_home(&self, stream: &Stream) -> bool {
        let projects =
            || stream.accounts.values().filter_map(|it| it.client.as_ref()?.project.as_ref());
        let fits = |path: &PathBuf| {
            let real = real_path(path);
            let repository = real.ancestors().find(|folder| folder.join(".git").exists());
            repository.is_none_or(|top| projects().all(|it| Path::new(it).starts_with(top)))
        };
        self.budget.iter().map(|it| &it.path).chain(&self.options.baseline).any(fits)
    }
}

fn refuse_second_allowance(budget: Option<&Budget>, given: &[Allowance]) -> anyhow::Result<()> {
    // One that is tied to a fingerprint is for the hook as it was, and a flag is for it as it is.
    let saved =
        budget.into_iter().flat_map(Budget::allowances).filter(|it| it.fingerprint.is_none());
    let mut names: HashSet<String> = saved.map(|allowance| allowance.name).collect();
    match given.iter().find(|allowance| !names.insert(allowance.name.clone())) {
        Some(second) => bail!("{} has two allowances; keep one", second.name),
        None => Ok(()),
    }
}

fn save(report: &Report, path: &Path, options: &ReportOptions, gate: &Gate) -> Result<(), String> {
    let refuse = |why: &str| Err(format!("{} was not written: {why}", path.display()));
    let ledgers = || report.clients.iter().map(|client| client.ledger);
    if let Some(why) = gate.refusal(options.builtin) {
        return refuse(why);
    }
    for ledger in ledgers() {
        let whole = Some(Which::WholeRequest).filter(|_| options.builtin && ledger.is_whole());
        let totals = whole.into_iter().chain([Which::FullyLoaded]);
        let gap = totals.flat_map(|it| ledger.gaps_in(it)).find(|gap| gap.unchanging.is_none());
        if let Some(why) = ledger.unusable.clone().or(gap.map(Gap::sentence)) {
            return refuse(&why);
        }
    }
    // Otherwise running a failed gate again would pass it.
    let is_own_baseline =
        options.baseline.as_ref().is_some_and(|it| real_path(it) == real_path(path));
    if report.exit() != Exit::Fine && is_own_baseline {
        return refuse("it is the baseline of a gate that did not pass; give --save alone");
    }
    Baseline::of(ledgers(), options.builtin).save(path).map_err(|error| format!("{error:#}"))
}

/// Says on stderr what did not pass, for whoever reads the log of a gate.
fn tell_checks(report: &Report) {
    let lines = check::lines(&report.checks, report.clients.len() > 1);
    for (result, line) in lines.iter().filter(|(result, _)| *result != Outcome::Pass) {
        complain(&format!("{}: {line}", word(result)));
    }
}
