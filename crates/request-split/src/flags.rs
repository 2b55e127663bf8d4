//! The command line.

use tare_cli::flags::{Command, Flag};
use tare_clients::CLIENT_FLAGS;

/// The flags of `request-split`.
pub static COMMAND: Command = Command {
    name: "request-split",
    summary: "Cut a request that was really sent to a model into its items. A FILE is a saved \
              request body, a HAR file or a transcript. The operand - reads a predicted stream, \
              and merges the request with it.",
    usage: &[
        "[OPTIONS] [-] FILE...",
        "--last [OPTIONS] [-]",
        "--probe [OPTIONS] [-] [-- COMMAND [ARG...]]",
    ],
    flags: &[
        &[
            Flag::switch(
                "last",
                "Measure the request of this project's newest session, from the client's \
                 transcripts.",
            )
            .excludes(&["project-only"]),
            Flag::switch(
                "probe",
                "Start the client once, with a dummy key, and measure the request that it sends \
                 to a listener of ours. This runs its hooks and servers, so it needs --trust or \
                 the client's recorded trust.",
            )
            .excludes(&["last", "project-only"]),
            Flag::value(
                "client-bin",
                "PATH",
                "The client's program, when it is started. Default: the one on PATH.",
            ),
            Flag::value("timeout", "SECONDS", "How long --probe waits. Default: 60."),
            Flag::value(
                "nth",
                "N",
                "Of the requests in a HAR file or a log, take the Nth. Default: of those with tools, the \
                 one with the largest fixed load.",
            )
            .excludes(&["last", "probe"]),
        ],
        tare_tokens::FLAGS,
        CLIENT_FLAGS,
    ],
};
