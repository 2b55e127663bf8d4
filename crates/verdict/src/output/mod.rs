//! Writes a report in the format that was asked for.

mod badge;
mod csv;
mod extras;
mod markdown;
mod ndjson;
mod overview;
mod page;
mod sections;
mod terminal;

use std::io::{self, IsTerminal, Write};

use anyhow::Context;

use crate::report::Report;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Ndjson,
    Table,
    Csv,
    Markdown,
    Badge,
}

impl Format {
    pub const NAMES: &[&str] = &["ndjson", "table", "csv", "markdown", "badge"];

    /// The format with one of [`Self::NAMES`], or else the one that suits standard output.
    pub fn named(name: Option<&str>) -> Self {
        match name {
            Some("table") => Self::Table,
            Some("csv") => Self::Csv,
            Some("markdown") => Self::Markdown,
            Some("badge") => Self::Badge,
            None if io::stdout().is_terminal() => Self::Table,
            _ => Self::Ndjson,
        }
    }

    /// Whether the checks are on the screen already, where stderr would only repeat them.
    pub fn shows_checks_beside_stderr(self) -> bool {
        self == Self::Table && io::stdout().is_terminal() && io::stderr().is_terminal()
    }

    /// `top` is the most entries that a list for people has.
    pub fn write(self, report: &Report, top: usize, mut out: impl Write) -> anyhow::Result<()> {
        let text = match self {
            Self::Ndjson => return ndjson::write(report, out),
            Self::Csv => csv::text(report)?,
            Self::Badge => badge::text(report),
            // The checks stand where the eye falls: last on a terminal, first in a comment.
            Self::Table => {
                let parts = [sections::clients(report, top), sections::checks(report)];
                terminal::Screen::detect().draw(&Vec::from_iter(parts.into_iter().flatten()))
            }
            Self::Markdown => {
                let parts = [sections::checks(report), sections::clients(report, top)];
                markdown::text(&Vec::from_iter(parts.into_iter().flatten()))
            }
        };
        out.write_all(text.as_bytes()).and_then(|()| out.flush()).context("cannot write the output")
    }
}
