//! Writes a report in the format that was asked for.

mod advice;
mod badge;
mod changes;
mod clients;
mod comment;
mod csv;
mod first_screen;
mod html;
mod inspection;
mod markdown;
mod money;
pub mod moves;
mod ndjson;
mod overview;
mod page;
mod plan;
mod sections;
mod small_print;
pub mod spent;
mod tables;
mod terminal;

use std::io::{self, IsTerminal, Write};

use anyhow::{Context, bail};
use serde::Deserialize;
use tare_cli::Env;
use tare_cli::flags::Args;
use tare_ledger::{By, KeepText, WholeNumber};

use self::terminal::Screen;
use crate::inspect;
use crate::report::Report;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Ndjson,
    Table,
    Csv,
    Markdown,
    Html,
    Badge,
}

impl Format {
    pub const NAMES: &[&str] = &["ndjson", "table", "csv", "markdown", "html", "badge", "hook"];
}

/// How a report is to be written.
pub struct Output {
    pub(crate) format: Format,
    /// The most entries that a list for people has.
    top: usize,
    /// Whether a table is the full report, and not the first screen.
    is_verbose: bool,
    /// Whether the first screen sets the clients side by side.
    pub compares_clients: bool,
    /// The flags that shaped the figures, each with its value and quoted for a shell.
    pub measured_with: Vec<String>,
    screen: Screen,
    pub by: Option<By>,
    /// With a name, that item is shown instead of the report.
    pub keep_text: KeepText,
}

impl Output {
    pub fn new(args: &Args, env: &Env) -> anyhow::Result<Self> {
        let format = match args.text("format")? {
            Some(name) if name == "hook" => {
                bail!("--format hook is only for context-tare --changes")
            }
            Some(name) => serde_json::from_value(name.into())?,
            None if env.writes_to_terminal => Format::Table,
            None => Format::Ndjson,
        };
        let keep_text = match (args.text("inspect")?, args.has("with-text"), format) {
            (Some(_), _, Format::Csv | Format::Html | Format::Badge) => {
                bail!("--inspect needs --format table, markdown or ndjson")
            }
            (None, true, Format::Html) => KeepText::All,
            (_, true, _) => bail!("--with-text needs --format html"),
            (Some(name), ..) => KeepText::Named(name),
            (None, ..) => KeepText::None,
        };
        let by = args.text("by")?.and_then(|name| name.parse().ok());
        if by.is_some() && format == Format::Badge {
            bail!("a badge has only one figure, so --by needs another --format");
        }
        let top = args.parsed("top")?.map_or(10, |WholeNumber(top)| top as usize);
        let is_verbose = args.has("verbose") || args.has("top");
        Ok(Self {
            format,
            top,
            is_verbose,
            compares_clients: false,
            measured_with: Vec::new(),
            screen: Screen::of(env),
            by,
            keep_text,
        })
    }

    /// Whether the report is the short table.
    pub fn is_first_screen(&self) -> bool {
        self.is_table() && !self.is_verbose && self.by.is_none()
    }

    /// Whether the report is a table.
    pub fn is_table(&self) -> bool {
        self.format == Format::Table && !matches!(self.keep_text, KeepText::Named(_))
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
            let pages = inspected.iter().flat_map(inspection::page);
            Vec::from_iter(pages.chain(sections::checks(report)))
        };
        let text = match self.format {
            Format::Ndjson => return ndjson::write(report, &inspected, out),
            Format::Table if !inspected.is_empty() => self.screen.draw(&instead()),
            Format::Markdown if !inspected.is_empty() => markdown::text(&instead()),
            Format::Html => html::text(report),
            Format::Csv => csv::text(report)?,
            Format::Badge => badge::text(report),
            Format::Table if self.is_verbose => self.screen.draw(&sections::full(report, top)),
            Format::Table => first_screen::text(report, &self.screen, self.compares_clients),
            Format::Markdown => comment::text(report, top),
        };
        out.write_all(text.as_bytes()).and_then(|()| out.flush()).context("cannot write the output")
    }
}
