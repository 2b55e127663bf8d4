//! Makes a stream that was measured in a copy of a folder read as if it came from the original.
//!
//! Some clients send a file's path with it, and the copy's longer path would count as a change.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;

use tare_cli::Exit;
use tare_stream::Stdin;
use tare_stream::json::inside_string;

/// The two folders, as they are spelt inside a JSON string.
#[derive(Clone)]
pub struct Renaming {
    copy: String,
    original: String,
}

impl Renaming {
    /// Wherever `copy` is named, `original` will be.
    pub fn new(copy: &Path, original: &Path) -> Self {
        let spelt = |path: &Path| inside_string(&path.to_string_lossy());
        Self { copy: spelt(copy), original: spelt(original) }
    }

    /// Unless it `is_last`, the `client` record is spared: later filters find the copy through it.
    pub(crate) fn run(
        &self,
        is_last: bool,
        input: Stdin,
        out: &mut dyn Write,
    ) -> anyhow::Result<Exit> {
        for line in BufReader::new(input).lines() {
            let line = line? + "\n";
            let is_spared = !is_last && line.starts_with(r#"{"kind":"client","#);
            let line = if is_spared { line } else { line.replace(&self.copy, &self.original) };
            out.write_all(line.as_bytes())?;
        }
        Ok(Exit::Fine)
    }
}
