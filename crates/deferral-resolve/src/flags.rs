//! The command line.

use tare_clients::CLIENT_FLAGS;
use tare_stream::flags::{Command, Flag};

/// The flags of `deferral-resolve`.
pub static COMMAND: Command = Command {
    name: "deferral-resolve",
    summary: "Say what each client loads up front, what it defers and why, and how large its \
              window is.",
    usage: &["[OPTIONS] [FILE...]", "-n [OPTIONS]"],
    flags: &[
        &[
            Flag::switch("no-input", "Read no stream; only describe each client.").short('n'),
            Flag::switch("strict", "Claim only what the client's documentation plainly states."),
        ],
        CLIENT_FLAGS,
    ],
};

#[cfg(test)]
mod tests {
    #[test]
    fn the_table_is_sound() {
        assert_eq!(super::COMMAND.faults(), [""; 0]);
    }
}
