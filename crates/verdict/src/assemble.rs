//! Makes the report, with a check for everything that the flags and the budget ask. It writes no
//! file.

use crate::comparing;
use crate::gate::{Gate, Shown, allowances};
use crate::options::ReportOptions;
use crate::report::{ClientReport, Report};
use crate::spend::Spending;

pub fn report<'a>(options: &ReportOptions, gate: Gate<'a>, spending: &Spending) -> Report<'a> {
    let Gate { stream, budget, .. } = gate;
    let mut report = Report {
        stream,
        clients: vec![],
        other_changes: vec![],
        checks: vec![],
        hooks: Default::default(),
        budget: budget.map(|it| &*it.path),
        lists_builtin: options.builtin,
        by: options.output.by,
        measured_with: options.output.measured_with.clone(),
    };
    report.hooks.note(stream);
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
        report.checks.extend(gate.judge(name, limit));
    }
    comparing::compare(&mut report, options, gate);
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
    let is_idle = report.checks.is_empty() && options.save.is_none() && gate.baseline.is_none();
    report.checks.extend(allowances::checks(&gate, is_idle));
    report
}
