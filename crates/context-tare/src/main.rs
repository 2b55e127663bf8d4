//! The `context-tare` command. Under a filter's name it is that filter, so that a package needs
//! only this one program.

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use tare_cli::{Env, Filter, exit, os};
use tare_stream::Stdin;

fn main() -> ExitCode {
    verdict::run_rule_if_asked().or_else(|| Some(named_filter()?.main())).unwrap_or_else(|| {
        exit::main(&context_tare::COMMAND, |args| {
            os::ending::watch_signals()?;
            let (env, mut out) = (Env::of_process(), io::stdout().lock());
            context_tare::run(args, &env, Stdin::of_process(), &mut out)
        })
    })
}

fn named_filter() -> Option<Filter> {
    let called = PathBuf::from(std::env::args_os().next()?);
    let name = called.file_stem()?;
    context_tare::FILTERS.iter().map(|(filter, _)| **filter).find(|it| name == it.command.name)
}
