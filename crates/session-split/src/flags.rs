//! The command line.

use std::num::NonZeroU64;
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
        let days = args.parsed::<NonZeroU64>("days")?.map(|days| Period::LastDays(days.get()));
        Ok(Self {
            paths: args.operands.iter().map(PathBuf::from).collect(),
            period: days.or(args.parsed("since")?.map(Period::Since)).unwrap_or_default(),
            vocab: args.path("vocab"),
        })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_table_has_no_faults() {
        assert_eq!(super::COMMAND.faults(), [""; 0]);
    }
}
