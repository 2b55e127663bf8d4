//! Writes a report in the format that was asked for.

mod ndjson;
mod overview;
mod page;
mod sections;
mod terminal;

use std::io::{self, IsTerminal, Write};

use crate::report::Report;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Ndjson,
    Table,
}

impl Format {
    pub const NAMES: &[&str] = &["ndjson", "table"];

    /// The format with one of [`Self::NAMES`], or else the one that suits standard output.
    pub fn named(name: Option<&str>) -> Self {
        match name {
            Some("table") => Self::Table,
            None if io::stdout().is_terminal() => Self::Table,
            _ => Self::Ndjson,
        }
    }

    /// `top` is the most rows that a list for people has.
    pub fn write(self, report: &Report, top: usize, mut out: impl Write) -> anyhow::Result<()> {
        let text = match self {
            Self::Ndjson => return ndjson::write(report, out),
            Self::Table => terminal::Screen::detect().draw(&sections::page(report, top)),
        };
        out.write_all(text.as_bytes())?;
        Ok(out.flush()?)
    }
}
