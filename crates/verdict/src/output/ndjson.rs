//! The report as records.

use std::io::Write;

use tare_stream::Writer;

use crate::inspect::Inspection;
use crate::report::Report;

/// What `--inspect` found takes the place of all but the checks.
pub fn write(report: &Report, inspected: &[Inspection], out: impl Write) -> anyhow::Result<()> {
    let mut out = Writer::unframed(env!("CARGO_PKG_NAME"), out);
    match inspected {
        [] => write_figures(report, &mut out)?,
        _ => inspected.iter().try_for_each(|inspection| out.write(inspection))?,
    }
    report.checks.iter().try_for_each(|check| out.write(check))?;
    out.flush()
}

fn write_figures(report: &Report, out: &mut Writer<impl Write>) -> anyhow::Result<()> {
    report.stream.passed_on.iter().try_for_each(|record| out.write(record))?;
    for client in &report.clients {
        report.listed(client).try_for_each(|cost| out.write(cost))?;
        report.groups(client).iter().try_for_each(|group| out.write(group))?;
        let mut changes = client.comparison.iter().flat_map(|since| &since.changes);
        changes.try_for_each(|change| out.write(change))?;
        out.write(&client.total)?;
        client.bill.iter().try_for_each(|bill| out.write(bill))?;
        client.advice.iter().try_for_each(|cut| out.write(&cut.record(client.ledger)))?;
        client.plan.iter().try_for_each(|plan| out.write(&plan.record(client.ledger)))?;
    }
    report.other_changes.iter().try_for_each(|change| out.write(change))
}
