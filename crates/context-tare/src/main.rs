//! The `context-tare` command.

use std::io;
use std::process::ExitCode;

use tare_cli::{Env, exit, os};
use tare_stream::Stdin;

fn main() -> ExitCode {
    verdict::run_rule_if_asked().unwrap_or_else(|| {
        exit::main(&context_tare::COMMAND, |args| {
            os::ending::watch_signals()?;
            let (env, mut out) = (Env::of_process(), io::stdout().lock());
            context_tare::run(args, &env, Stdin::of_process(), &mut out)
        })
    })
}
