//! The last filter: totals, thresholds, budgets, changes and money. It measures nothing itself.
//!
//! A [`Job`] is a command line, with its budget and baseline read. It takes a [`Stream`] through
//! four steps, each of which uses only those before it:
//!
//! 1. `tare-ledger` sorts the stream by client, and works out what each item costs in a unit.
//!    Every figure keeps its two ends, and every ledger lists what could not be measured.
//! 2. `gate` holds the ledgers to limits, rules, a budget and a baseline. Each gives a check, which
//!    passes only on what is certain. `tare-plan` and `bill` read the same ledgers.
//! 3. `assemble` puts all of that in a `report`.
//! 4. `output` writes the report for a terminal, a pull request or another program.
//!
//! `inspect` gathers what `--inspect` shows of one item. `spend` reports on past sessions.

mod assemble;
mod bill;
mod comparing;
mod flags;
mod gate;
mod inspect;
mod job;
mod options;
mod output;
mod report;
mod spend;

use std::process::ExitCode;

use tare_cli::Filter;
pub use tare_ledger::{KeepText, Stream};

pub use crate::comparing::{Revision, StartFolder, USUAL_BUDGET};
pub use crate::flags::COMMAND;
use crate::gate::rule::worker;
pub use crate::job::Job;
pub use crate::spend::{Changes, Spending, SpentReport};

/// The filter, for its own `main` and for `context-tare`.
pub static FILTER: Filter = Filter {
    command: &COMMAND,
    run: |args, env, stdin, out| {
        let job = Job::new(args, env)?;
        if args.has("release-flags") {
            job.print_release_flags(out)
        } else {
            job.run(args, env, stdin, out)
        }
    },
};

/// A rule is run by starting this same program again. Its `main` must call this first, and end
/// with the status if there is one.
pub fn run_rule_if_asked() -> Option<ExitCode> {
    std::env::args_os().skip(1).eq([worker::ARGUMENT]).then(worker::serve)
}
