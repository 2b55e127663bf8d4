//! The command line.

use std::path::PathBuf;

use anyhow::ensure;
use tare_cli::Env;
use tare_cli::flags::{Args, Command, Flag};
use tare_clients::CLIENT_FLAGS;

use crate::ask::AnswerSource;

/// The flags of `deferral-resolve`.
pub static COMMAND: Command = Command {
    name: "deferral-resolve",
    summary: "Say which tools each client sends in full with every request, which it only names \
              until they are needed (\"deferred\"), why, and how large its context window is.",
    usage: &["[OPTIONS] [FILE...]", "-n [OPTIONS]"],
    flags: &[
        &[
            Flag::switch("no-input", "Read no stream; only describe each client.").short('n'),
            Flag::switch(
                "strict",
                "Answer \"unknown\" wherever the client's documentation does not plainly say what a setting does.",
            ),
            Flag::switch(
                "ask",
                "Start the installed client and ask what it loads; its answer replaces the \
                 prediction. The client runs the project's hooks and servers, so give --trust too, \
                 unless the client already trusts the project.",
            ),
            Flag::value(
                "client-bin",
                "PATH",
                "The client's program for --ask. Default: the one on PATH.",
            ),
            Flag::value("timeout", "SECONDS", "How long --ask waits. Default: 60."),
            Flag::value(
                "answer",
                "FILE",
                "In place of --ask, read the client's answer from a saved copy of its output.",
            ),
        ],
        CLIENT_FLAGS,
    ],
};

/// The values of this filter's own flags.
#[derive(Clone)]
pub struct Flags {
    /// `None` if nothing is to be read, not even standard input.
    pub(crate) inputs: Option<Vec<PathBuf>>,
    pub(crate) strict: bool,
    pub(crate) asking: Option<AnswerSource>,
}

impl Flags {
    /// Also reads the file of `--answer`.
    pub fn read(args: &Args, env: &Env) -> anyhow::Result<Self> {
        let inputs = (!args.has("no-input")).then(|| args.files());
        ensure!(
            inputs.is_some() || args.files().is_empty(),
            "-n reads nothing, so it takes no file"
        );
        Ok(Self { inputs, strict: args.has("strict"), asking: AnswerSource::from_args(args, env)? })
    }
}
