//! Makes the report, with a check for everything that the flags and the budget ask. It writes no
//! file.

use crate::comparing;
use crate::gate::allowances;
use crate::gate::budget::Budget;
use crate::gate::check::Outcome;
use crate::gate::judge::Gate;
use crate::gate::rule::Shown;
use crate::options::ReportOptions;
use crate::report::{ClientReport, Report};
use crate::spend::Spending;

pub fn report<'a>(
    options: &ReportOptions,
    gate: Gate<'a>,
    budget: Option<&'a Budget>,
    spending: &Spending,
) -> Report<'a> {
    let (stream, baseline) = (gate.stream, gate.baseline);
    let (lists_builtin, by) = (options.builtin, options.output.by);
    let mut report = Report {
        stream,
        clients: vec![],
        other_changes: vec![],
        checks: vec![],
        budget: budget.map(|it| &*it.path),
        lists_builtin,
        by,
        measured_with: options.output.measured_with.clone(),
    };
    for account in stream.accounts.values() {
        let mut client = ClientReport::new(gate.ledger(account, None), gate.ledgers);
        client.advice = tare_plan::advice(client.ledger);
        match options.tariff.bill(client.ledger, spending.of(&account.id)) {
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
        comparing::compare(&mut report, baseline, options, gate, budget);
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
    comparing::name_causes(&mut report);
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
