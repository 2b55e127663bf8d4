//! Makes the report, with a check for everything that the flags and the budget ask. It writes no
//! file.

use tare_cli::wording::shell_word;

use crate::gate::REVISION;
use crate::gate::baseline::Baseline;
use crate::gate::baseline::change::Change;
use crate::gate::budget::Budget;
use crate::gate::check::{Check, Outcome};
use crate::gate::judge::Gate;
use crate::gate::rule::Shown;
use crate::gate::{absence, allowances};
use crate::options::ReportOptions;
use crate::report::{ClientReport, Report};

pub fn report<'a>(
    options: &ReportOptions,
    gate: Gate<'a>,
    budget: Option<&'a Budget>,
) -> Report<'a> {
    let (stream, baseline) = (gate.stream, gate.baseline);
    let (lists_builtin, by) = (options.builtin, options.output.by);
    let mut report =
        Report { stream, clients: vec![], vanished: vec![], checks: vec![], lists_builtin, by };
    for account in stream.accounts.values() {
        let mut client = ClientReport::new(gate.ledger(account, None), gate.ledgers);
        client.advice = tare_plan::advice(client.ledger);
        match options.tariff.bill(client.ledger) {
            Ok(None) => client.sample_bill = options.tariff.sample_bill(client.ledger),
            Ok(bill) => client.bill = bill,
            Err(why) => report.unknown("bill", Some(&account.id), why),
        }
        report.clients.push(client);
    }
    let has_no_bill = report.clients.iter().all(|client| client.bill.is_none());
    if options.tariff != Default::default() && has_no_bill && report.checks.is_empty() {
        let why = "it needs a client, and --turns N or the records of agent-listing --usage";
        report.unknown("bill", None, why);
    }
    for (name, limit) in &options.limits {
        report.checks.extend(gate.judge(name, limit, false));
    }
    if let Some(baseline) = baseline {
        compare(&mut report, baseline, options, gate);
    }
    let changes = report.clients.iter().filter_map(|it| it.comparison.as_ref()).collect();
    let shown = Shown { changes, builtin: options.builtin };
    for rule in &options.rules {
        report.checks.extend(rule.judge("--assert", &gate, &shown));
    }
    if let Some(budget) = budget {
        report.checks.extend(budget.judge(gate, &shown));
        if report.checks.is_empty() && options.save.is_none() && options.edit.is_none() {
            report.unknown("--budget", None, "it has no limit or rule to apply; add one");
        }
    }
    check_allowances(&mut report, gate, budget, options.save.is_some() || baseline.is_some());
    report
}

fn check_allowances(report: &mut Report, gate: Gate, budget: Option<&Budget>, has_baseline: bool) {
    // With nothing to judge or save, an allowance that matches nothing is only a mistaken flag.
    let is_idle = report.checks.is_empty() && !has_baseline;
    for allowance in gate.ledgers.allowances {
        let name = format!("allowance.{}", allowance.name);
        let did_match =
            || budget.is_some_and(|it| it.has_history(&name)) || gate.had(&allowance.name);
        let mut check = allowances::check(allowance, gate.ledgers, did_match);
        if let Some(check) =
            check.as_mut().filter(|_| is_idle && !allowance.matches_in(gate.stream))
        {
            check.result = Outcome::Unknown;
        }
        report.checks.extend(check);
    }
}

fn compare<'a>(
    report: &mut Report<'a>,
    baseline: &Baseline,
    options: &ReportOptions,
    gate: Gate<'a>,
) {
    const INCREASE: &str = "--max-increase";
    const BASELINE: &str = "--baseline";
    if let Some(why) = gate.refusal(false).filter(|_| options.max_increase.is_some()) {
        return report.unknown(INCREASE, None, why);
    }
    if let Some(source) = baseline.missing_source(gate.stream) {
        let why = format!("the baseline has items from {source}; add that to the pipe");
        return report.unknown(BASELINE, None, why);
    }
    let earlier_checks = report.checks.len();
    for client in &mut report.clients {
        let ledger = gate.ledger(client.ledger.account, None);
        let said = |result, why| Check::new(BASELINE, Some(&ledger.account.id), result, why);
        match baseline.compare(ledger, gate.stream) {
            Ok(comparison) => {
                let checks =
                    options.max_increase.map(|max| comparison.judge(INCREASE, ledger, max));
                report.checks.extend(checks.into_iter().flatten());
                client.total.increase = Some(comparison.increase());
                client.comparison = Some(comparison);
            }
            Err(why) => report.checks.push(said(Outcome::Unknown, why)),
        }
    }
    for (id, _) in baseline.units().filter(|(id, _)| !gate.stream.accounts.contains_key(*id)) {
        let (result, why) = absence::of_client(id);
        report.vanished.push(Change::vanished(id, result == Outcome::Warn));
        let result = if options.max_increase.is_some() { result } else { Outcome::Warn };
        report.checks.push(Check::new(BASELINE, Some(id), result, why));
    }
    let has_failed = report.checks[earlier_checks..].iter().any(|it| it.result >= Outcome::Unknown);
    if let Some(path) = &options.baseline
        && baseline.revision < REVISION
        && has_failed
    {
        let message = format!(
            "our counting has changed since this baseline was saved; save it again with --save {}, \
             on the commit that it was saved from",
            shell_word(&path.to_string_lossy())
        );
        report.checks.push(Check::new(BASELINE, None, Outcome::Warn, message));
    }
}
