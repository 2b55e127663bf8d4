//! The command line.

use tare_stream::flags::{Args, Command, Flag};
use tare_stream::{Input, Unit};

use crate::limit::{Limit, Measure};
use crate::output::Format;
use crate::size::Count;

/// The flags of `verdict`.
pub static COMMAND: Command = Command {
    name: "verdict",
    summary: "Totals what each client sends with every request, and holds it to limits.",
    usage: &["[OPTIONS] [FILE...]"],
    flags: &[REPORT, LIMITS],
};

const REPORT: &[Flag] = &[
    Flag::value("format", "FORMAT", "How to write the report: by default as a table on a terminal, and else as NDJSON.")
        .one_of(Format::NAMES),
    Flag::value("unit", "UNIT", "The unit of the report and of limits given as flags: by default the one that the client's users pay in.")
        .one_of(&["claude", "o200k", "cl100k", "chars4", "utf16", "bytes"]),
    Flag::value("top", "N", "Show up to N entries in each list of a table (default 10)."),
];

const LIMITS: &[Flag] = &[
    Flag::value(
        "max",
        "N",
        "Fail if a client's fully loaded total is above N, or above N% of its window.",
    ),
    Flag::value("max-per-request", "N", "The same for the total per request."),
    Flag::switch("partial", "Judge and save a stream that has lost its begin and end records."),
];

pub struct Options {
    pub inputs: Vec<Input>,
    pub format: Format,
    pub unit: Option<Unit>,
    pub top: usize,
    pub limits: Vec<(String, Limit)>,
    pub partial: bool,
}

impl Options {
    pub fn new(args: &Args) -> anyhow::Result<Self> {
        let unit = args.parsed("unit")?;
        let mut limits = Vec::new();
        for (flag, measure) in
            [("max", Measure::FullyLoaded), ("max-per-request", Measure::PerRequest)]
        {
            let limit = args.parsed(flag)?.map(|max| Limit::on(measure, max, unit));
            limits.extend(limit.map(|limit| (format!("--{flag}"), limit)));
        }
        Ok(Self {
            inputs: Input::all(&args.files()),
            format: Format::named(args.text("format")?.as_deref()),
            unit,
            top: args.parsed("top")?.map_or(10, |Count(top)| top as usize),
            limits,
            partial: args.has("partial"),
        })
    }
}
