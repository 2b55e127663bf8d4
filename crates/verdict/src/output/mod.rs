//! Writes a report in the format that was asked for.

mod advice;
mod badge;
mod changes;
mod comment;
mod csv;
mod html;
mod inspection;
mod loading;
mod markdown;
mod money;
mod ndjson;
mod overview;
mod page;
mod plan;
mod sections;
mod small_print;
mod tables;
mod terminal;

use std::io::{self, IsTerminal, Write};

use self::terminal::Screen;
use anyhow::{Context, bail};
use tare_cli::Env;
use tare_cli::flags::Args;

use crate::inspect;
use crate::ledger::cost::By;
use crate::ledger::size::WholeNumber;
use crate::ledger::stream::KeepText;
use crate::report::Report;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Ndjson,
    Table,
    Csv,
    Markdown,
    Html,
    Badge,
}

impl Format {
    pub const NAMES: &[&str] = &["ndjson", "table", "csv", "markdown", "html", "badge"];

    /// The format with one of [`Self::NAMES`], or else the one that suits standard output.
    fn named(name: Option<&str>, env: &Env) -> Self {
        match name {
            Some("table") => Self::Table,
            Some("csv") => Self::Csv,
            Some("markdown") => Self::Markdown,
            Some("html") => Self::Html,
            Some("badge") => Self::Badge,
            None if env.writes_to_terminal => Self::Table,
            _ => Self::Ndjson,
        }
    }
}

/// How a report is to be written.
pub struct Output {
    format: Format,
    /// The most entries that a list for people has.
    top: usize,
    screen: Screen,
    pub by: Option<By>,
    /// With a name, that item is shown instead of the report.
    pub keep_text: KeepText,
}

impl Output {
    pub fn new(args: &Args, env: &Env) -> anyhow::Result<Self> {
        let format = Format::named(args.text("format")?.as_deref(), env);
        let keep_text = match (args.text("inspect")?, args.has("with-text"), format) {
            (Some(_), _, Format::Csv | Format::Html | Format::Badge) => {
                bail!("--inspect needs --format table, markdown or ndjson")
            }
            (None, true, Format::Html) => KeepText::All,
            (_, true, _) => bail!("--with-text needs --format html"),
            (Some(name), ..) => KeepText::Named(name),
            (None, ..) => KeepText::None,
        };
        let by = args.parsed("by")?;
        if by.is_some() && format == Format::Badge {
            bail!("a badge has only one figure, so --by needs another --format");
        }
        let top = args.parsed("top")?.map_or(10, |WholeNumber(top)| top as usize);
        Ok(Self { format, top, screen: Screen::of(env), by, keep_text })
    }

    /// Whether the report is meant for others to read, as on a pull request.
    pub fn is_for_publishing(&self) -> bool {
        matches!(self.format, Format::Markdown | Format::Html)
    }

    /// Whether the checks are on the screen already, where stderr would only repeat them.
    pub fn shows_checks_beside_stderr(&self) -> bool {
        self.format == Format::Table && self.screen.is_terminal && io::stderr().is_terminal()
    }

    pub fn write(&self, report: &Report, mut out: impl Write) -> anyhow::Result<()> {
        let top = self.top;
        let inspected = match &self.keep_text {
            KeepText::Named(name) => inspect::find(name, &report.clients)?,
            _ => Vec::new(),
        };
        let instead = || {
            Vec::from_iter(
                inspected.iter().flat_map(inspection::page).chain(sections::checks(report)),
            )
        };
        let text = match self.format {
            Format::Ndjson if !inspected.is_empty() => {
                return ndjson::write_inspected(&inspected, report, out);
            }
            Format::Table if !inspected.is_empty() => self.screen.draw(&instead()),
            Format::Markdown if !inspected.is_empty() => markdown::text(&instead()),
            Format::Ndjson => return ndjson::write(report, out),
            Format::Html => html::text(report)?,
            Format::Csv => csv::text(report)?,
            Format::Badge => badge::text(report),
            // The checks stand where the eye falls: last on a terminal.
            Format::Table => {
                let parts = [sections::clients(report, top, true), sections::checks(report)];
                self.screen.draw(&Vec::from_iter(parts.into_iter().flatten()))
            }
            Format::Markdown => comment::text(report, top),
        };
        out.write_all(text.as_bytes()).and_then(|()| out.flush()).context("cannot write the output")
    }
}
