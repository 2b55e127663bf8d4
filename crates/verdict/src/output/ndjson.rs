//! The report as records.

use std::io::Write;

use tare_stream::Writer;

use crate::report::Report;

pub fn write(report: &Report, out: impl Write) -> anyhow::Result<()> {
    let mut out = Writer::unframed(crate::COMMAND.name, out);
    report.stream.passed_on.iter().try_for_each(|record| out.write(record))?;
    for client in &report.clients {
        client.costs.iter().try_for_each(|cost| out.write(cost))?;
        out.write(&client.total)?;
    }
    report.checks.iter().try_for_each(|check| out.write(check))?;
    out.flush()
}
