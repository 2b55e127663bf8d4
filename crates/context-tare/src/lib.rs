//! The command that runs the filters in turn, in one process.
//!
//! [`COMMAND`] is the filters' flag tables merged into one. A `Measurement` holds the values of
//! each measuring filter's flags, and starts the filters as a `chain` of threads joined by pipes.
//! `verdict` reads what comes out as it arrives, and then judges it.
//!
//! That is the `report`. Any other job is a `Mode`, with a module of its own.

mod against;
mod chain;
mod fetch_vocab;
mod flags;
mod measurement;
mod plan;
mod renaming;
mod report;
mod spent;

use std::io::Write;

use anyhow::{bail, ensure};
use tare_cli::flags::{Args, Flag};
use tare_cli::{Env, Exit};
use tare_stream::Stdin;

pub use flags::{COMMAND, FILTERS};
use measurement::Measurement;

/// A job that takes the place of the report.
struct Mode {
    /// The flag that asks for it.
    name: &'static str,
    /// The flags that it has, and no filter does.
    flags: &'static [Flag],
    run: fn(&Args, &Env, Stdin, &mut dyn Write) -> anyhow::Result<Exit>,
}

const MODES: &[Mode] = &[
    Mode { name: "plan", flags: plan::FLAGS, run: plan::run },
    Mode { name: "apply", flags: plan::apply::APPLY, run: plan::apply::apply },
    Mode { name: "undo", flags: plan::apply::UNDO, run: plan::apply::undo },
    Mode { name: "against", flags: against::FLAGS, run: against::run },
    Mode { name: "spent", flags: spent::SPENT, run: spent::spent },
    Mode { name: "changes", flags: spent::CHANGES, run: spent::changes },
    Mode { name: "login", flags: &[], run: sign_in_or_out },
    Mode { name: "logout", flags: &[], run: sign_in_or_out },
    Mode { name: "fetch-vocab", flags: fetch_vocab::FLAGS, run: fetch_vocab::run },
];

/// Does what the command line asks.
pub fn run(args: &Args, env: &Env, stdin: Stdin, out: &mut dyn Write) -> anyhow::Result<Exit> {
    // An operand is not quoted: it may be a URL or an argument that holds a secret.
    ensure!(
        args.operands.iter().all(|operand| operand == "-"),
        "it takes no operand; put a server's command after --, name a folder with --project, or \
         name a saved list with --from"
    );
    flags::check(args)?;
    match Vec::from_iter(MODES.iter().filter(|mode| args.has(mode.name)))[..] {
        [] => report::run(args, env, stdin, out),
        [mode] => (mode.run)(args, env, stdin, out),
        [one, other, ..] => {
            bail!("--{} and --{} cannot go together; give one", one.name, other.name)
        }
    }
}

fn sign_in_or_out(
    args: &Args,
    env: &Env,
    stdin: Stdin,
    out: &mut dyn Write,
) -> anyhow::Result<Exit> {
    (mcp_capture::FILTER.run)(&args.for_command(&mcp_capture::COMMAND), env, stdin, out)
}

#[cfg(test)]
mod tests;
