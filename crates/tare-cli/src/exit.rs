//! Exit codes, and the one place where a filter's result becomes one.

use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::OnceLock;

use tare_stream::text::printable;

use crate::flags::{Args, Command, Invocation};

/// The program that the user ran, whichever filter is at work in it.
static PROGRAM: OnceLock<&str> = OnceLock::new();

/// How a filter ends. "No" is kept apart from "could not tell", which a gate needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// All is well.
    Fine = 0,
    /// A limit is exceeded.
    Over = 1,
    /// Bad usage, bad input, or a limit that cannot be judged.
    Trouble = 2,
}

/// The whole of a filter's `main`: parses the command line, runs `work` and reports its error.
///
/// A closed pipe is a quiet end, so `work` must not return one in place of a failing status.
pub fn main(
    command: &'static Command,
    work: impl FnOnce(&Args) -> anyhow::Result<Exit>,
) -> ExitCode {
    PROGRAM.get_or_init(|| command.name);
    let result = command.parse(std::env::args_os().skip(1)).and_then(|request| match request {
        Invocation::Run(args) => work(&args),
        Invocation::Print(text) => {
            io::stdout().write_all(text.as_bytes())?;
            Ok(Exit::Fine)
        }
    });
    // Other threads may still be at work after a failure.
    let _nothing_more_starts = crate::os::ending::leave_nothing();
    let exit = match result {
        Ok(exit) => exit,
        Err(error) if is_closed_pipe(&error) => Exit::Fine,
        Err(error) => {
            complain(&format!("{error:#}"));
            Exit::Trouble
        }
    };
    ExitCode::from(exit as u8)
}

/// Writes one line to stderr under the program's name, with control characters made harmless.
pub fn complain(message: &str) {
    let program = PROGRAM.get().unwrap_or(&"context-tare");
    // One write, so that the lines of a pipeline's stages do not interleave.
    let line = format!("{program}: {}\n", printable(message));
    // There is nowhere left to report a failure to write to stderr.
    let _ = io::stderr().write_all(line.as_bytes());
}

/// Whether the reader of our output has gone.
pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<io::Error>())
        .any(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}
