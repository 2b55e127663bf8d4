//! Hooks: commands that a client runs, and whose output it adds to the request.
//!
//! A client says which there are and how it would start each. `agent-listing` starts them.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use tare_stream::Item;

/// The user's permission to run hooks.
pub struct HookPermit<'a> {
    /// Whether it comes from `--trust` on this command line, and not from the client's records.
    pub by_flag: bool,
    /// A folder for the files that the client would let a hook write.
    pub scratch: &'a Path,
}

/// One hook that can add text.
pub struct Hook {
    /// Its item as long as it has not been run: no text, and the most that it can add.
    pub item: Item,
    /// Its command, or the words that a transcript has in place of that.
    pub command: String,
    /// The files that the command names.
    pub files: Vec<std::path::PathBuf>,
    /// How to start it, if that is permitted and it is a command.
    pub launch: Option<HookLaunch>,
}

/// A hook's process, as the client would start it.
pub struct HookLaunch {
    /// The program, with its folder and its whole environment.
    pub command: Command,
    /// The line to write to it.
    pub input: String,
    /// How long the client would wait, if the hook's definition says.
    pub timeout: Option<Duration>,
    /// The values in its environment that must not be written if it prints them.
    pub secrets: Vec<String>,
    /// Whether the client runs it in the background, and so takes only JSON from it.
    pub in_background: bool,
}

/// What came of a hook's process.
pub struct HookOutput {
    /// All that it wrote to standard output.
    pub stdout: String,
    /// Whether it ended with status 0.
    pub succeeded: bool,
}
