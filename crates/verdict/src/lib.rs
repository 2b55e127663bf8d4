//! The last filter: totals, thresholds, budgets, changes and money. It measures nothing itself.

mod allowance;
mod amount;
mod check;
mod counts;
mod gate;
mod ledger;
mod limit;
mod options;
mod output;
mod report;
mod size;
mod stream;
mod threshold;
mod totals;

use std::io::Write;

use tare_stream::exit::{complain, is_closed_pipe};
use tare_stream::flags::Args;
use tare_stream::{Exit, Reader, word};

use crate::check::Outcome;
use crate::gate::Gate;
use crate::ledger::Ledger;
pub use crate::options::COMMAND;
use crate::options::Options;
use crate::report::{ClientReport, Report};
use crate::stream::Stream;

/// Reads the stream, writes the report to `out` and says how the gate went.
pub fn run(args: &Args, out: impl Write) -> anyhow::Result<Exit> {
    let options = Options::new(args)?;
    let stream = Stream::read(Reader::new(options.inputs.clone()))?;
    let gate = Gate { stream: &stream, allowances: &[], accept_partial: options.partial };
    let clients = stream.accounts.values().map(|account| {
        let unit = options.unit.unwrap_or(account.own_unit());
        ClientReport::new(Ledger::new(account, unit, &[]), stream.partial)
    });
    let checks = options.limits.iter().flat_map(|(name, limit)| gate.judge(name, limit)).collect();
    let report = Report { stream: &stream, clients: clients.collect(), checks };
    match options.format.write(&report, options.top, out) {
        Err(error) if !is_closed_pipe(&error) => return Err(error),
        _ => {}
    }
    for check in report.checks.iter().filter(|check| check.result != Outcome::Pass) {
        complain(COMMAND.name, &format!("{}: {}", word(&check.result), check.sentence(true)));
    }
    Ok(check::worst(&report.checks).map_or(Exit::Fine, Outcome::exit))
}
