//! The command line.

use std::path::PathBuf;

use tare_cli::flags::{Args, Command, Flag};
use tare_tokens::CountFlags;

/// The flag table of `tok-count`.
pub static COMMAND: Command = Command {
    name: "tok-count",
    summary: "Count tokens: of files, of the items in a context-tare stream, or of what a jq \
              expression picks from JSON.",
    usage: &["[OPTIONS] [FILE...]", "--raw [OPTIONS] [FILE...]", "--select JQ [OPTIONS] [FILE...]"],
    flags: &[
        tare_tokens::FLAGS,
        &[
            Flag::value("model", "M", "Count for this model, if the input does not name one."),
            Flag::switch(
                "raw",
                "Count each file as plain text. Writes a JSON line for each, or a table on a terminal.",
            ),
            Flag::value(
                "select",
                "JQ",
                "Read any JSON, and count each result of the jq expression JQ.",
            ),
            Flag::switch("total", "With --raw or --select, write only the sum."),
            Flag::switch("explain", "Add to each tool the text that the model is shown for it."),
            Flag::switch(
                "drop-text",
                "Write names and counts only: leave out the text of files and servers.",
            ),
        ],
    ],
};

/// The values of the flags.
#[derive(Clone)]
pub struct Flags {
    /// The units and the vocabulary.
    pub counting: CountFlags,
    /// The model to count for, if the input names none.
    pub model: Option<String>,
    pub(crate) files: Vec<PathBuf>,
    pub(crate) raw: bool,
    pub(crate) select: Option<String>,
    pub(crate) total: bool,
    pub(crate) explain: bool,
    pub(crate) keep_text: bool,
}

impl Flags {
    /// Looks at no file.
    pub fn read(args: &Args) -> anyhow::Result<Self> {
        Ok(Self {
            counting: CountFlags::read(args)?,
            model: args.text("model")?,
            files: args.files(),
            raw: args.has("raw"),
            select: args.text("select")?,
            total: args.has("total"),
            explain: args.has("explain"),
            keep_text: !args.has("drop-text"),
        })
    }
}
