//! The command line.

use std::path::PathBuf;

use tare_cli::flags::{Args, Command, Flag};
use tare_clients::CLIENT_FLAGS;
use tare_setup::Period;

/// The flags of `session-split`.
pub static COMMAND: Command = Command {
    name: "session-split",
    summary: "Put every billed token of past sessions down to its cause. It reads the transcripts \
              that are named, or else all those of Claude Code and Codex CLI.",
    usage: &["[OPTIONS] [FILE or FOLDER...]"],
    flags: &[
        &[
            Flag::value("days", "N", "Count only the N days up to the newest request.")
                .excludes(&["since"]),
            Flag::value("since", "DATE", "Count only from this day on, written as 2026-11-30."),
        ],
        // Only `--vocab`: a bill is in its model's own unit.
        tare_tokens::FLAGS.split_at(1).1,
        CLIENT_FLAGS,
    ],
};

/// The values of the filter's own flags.
#[derive(Clone, Default)]
pub struct Flags {
    /// The transcripts, and folders of them. Empty for all that the clients keep.
    pub paths: Vec<PathBuf>,
    /// Which requests count.
    pub period: Period,
    /// Where Claude's vocabulary is, if not in the usual place.
    pub vocab: Option<PathBuf>,
}

impl Flags {
    /// Looks at no file.
    pub fn read(args: &Args) -> anyhow::Result<Self> {
        Ok(Self {
            paths: args.operands.iter().map(PathBuf::from).collect(),
            period: Period::from_args(args)?,
            vocab: args.path("vocab"),
        })
    }
}
