//! The `wc` of tokens: counts of files, or of what jq picks. No filter reads these records, so
//! they have no `begin` or `end`.

use std::io::Write;

use anyhow::{Context, anyhow, bail};
use serde::Serialize;
use serde::de::IgnoredAny;
use tare_cli::Exit;
use tare_cli::exit::complain;
use tare_cli::jq::{self, Expression, Val};
use tare_stream::{Input, Texts, Writer, js, json};
use tare_tokens::models::Scale;
use tare_tokens::{Counter, Tally};

use crate::{COMMAND, columns, files};

#[derive(Default, Serialize)]
struct PlainCount<'a> {
    kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<Texts>,
    #[serde(flatten)]
    tally: Tally,
}

/// Where the rows go.
enum Out<W: Write> {
    Records(Writer<W>),
    Columns(W),
}

/// Writes a row for each text, or one for their sum.
pub struct Plain<W: Write> {
    scale: Scale,
    only_sum: bool,
    sum: Tally,
    out: Out<W>,
}

impl<W: Write> Plain<W> {
    /// One that writes a record for each row.
    pub fn records(scale: Scale, only_sum: bool, out: W) -> Self {
        let out = Out::Records(Writer::unframed(COMMAND.name, out));
        Self { scale, only_sum, sum: Tally::default(), out }
    }

    /// One that writes a table.
    pub fn columns(scale: Scale, only_sum: bool, out: W) -> Self {
        Self { scale, only_sum, sum: Tally::default(), out: Out::Columns(out) }
    }

    /// Counts each input whole. One that cannot be read does not stop the others.
    pub fn files(mut self, counter: &Counter, inputs: &[Input]) -> anyhow::Result<Exit> {
        let mut exit = Exit::Fine;
        let mut heading = Some(counter.units(self.scale));
        files::count_each(inputs, counter, self.scale, |input, counted| {
            let name = match input {
                Input::Stdin(_) => "<stdin>".into(),
                Input::File(path) => path.to_string_lossy(),
            };
            let files::FileCounts { tally, is_damaged } = match counted {
                Ok(counted) => counted,
                Err(error) => {
                    complain(&format!("cannot read {name}: {error}"));
                    exit = Exit::Trouble;
                    return Ok(());
                }
            };
            if is_damaged {
                complain(&format!(
                    "{name} is not Unicode text; each bad byte sequence counts as U+FFFD"
                ));
            }
            if let (Out::Columns(out), Some(units)) = (&mut self.out, heading.take()) {
                columns::heading(out, &units)?;
            }
            self.add(PlainCount { kind: "file", path: Some(&name), tally, ..<_>::default() })
        })?;
        let wants_sum = self.only_sum || matches!(self.out, Out::Columns(_)) && inputs.len() > 1;
        // A sum that lacks a file would read as the whole.
        self.finish(wants_sum && exit == Exit::Fine)?;
        Ok(exit)
    }

    /// Counts each result of `code` for each JSON value of the inputs.
    pub fn selections(
        mut self,
        counter: &mut Counter,
        inputs: &[Input],
        code: &str,
        keep_text: bool,
    ) -> anyhow::Result<Exit> {
        let program = Expression::compile(code).context("bad value for --select")?;
        let mut any = false;
        for input in inputs {
            let mut values = input.values()?;
            while let Some((json, place)) = values.next_value()? {
                let at = || format!("{place}: --select");
                for result in program.run(as_input(&json).with_context(at)?) {
                    let result = result.map_err(without_values);
                    let Some(text) = result.and_then(as_text).with_context(at)? else { continue };
                    any = true;
                    let mut row = PlainCount {
                        kind: "selection",
                        path: Some(&place.input),
                        line: Some(place.line),
                        text: keep_text.then(|| [("upfront".to_owned(), text.clone())].into()),
                        tally: Tally::default(),
                    };
                    counter.add_text(&mut row.tally, "upfront", &text, self.scale);
                    self.add(row)?;
                }
                if values.may_wait() {
                    self.flush()?;
                }
            }
        }
        if !any {
            bail!("--select picked nothing but null, or nothing at all; try the expression in jq");
        }
        self.finish(self.only_sum)?;
        Ok(Exit::Fine)
    }

    fn add(&mut self, row: PlainCount) -> anyhow::Result<()> {
        self.sum.absorb(&row.tally);
        if self.only_sum { Ok(()) } else { self.write(&row) }
    }

    fn finish(&mut self, with_sum: bool) -> anyhow::Result<()> {
        if with_sum {
            let tally = std::mem::take(&mut self.sum);
            self.write(&PlainCount { kind: "sum", tally, ..<_>::default() })?;
        }
        self.flush()
    }

    fn write(&mut self, row: &PlainCount) -> anyhow::Result<()> {
        match &mut self.out {
            Out::Records(out) => out.write(row),
            Out::Columns(out) => Ok(columns::row(out, &row.tally, row.path.unwrap_or("total"))?),
        }
    }

    fn flush(&mut self) -> anyhow::Result<()> {
        match &mut self.out {
            Out::Records(out) => out.flush(),
            Out::Columns(out) => Ok(out.flush()?),
        }
    }
}

/// jaq's own reader sets no limit on nesting, and refuses half of a surrogate pair.
fn as_input(text: &str) -> anyhow::Result<Val> {
    let checked = js::parse(text).map_err(|error| anyhow!(json::describe(&error)))?;
    jq::value(text).or_else(|_| jq::value(&js::stringify(&checked)))
}

/// jaq's messages quote the input, which may be long or secret.
fn without_values(error: anyhow::Error) -> anyhow::Error {
    let message = error.to_string();
    match message.split_once(['"', '{', '[']) {
        Some((start, _)) => anyhow!("{start}... (run the expression in jq to see the value)"),
        None => error,
    }
}

/// A string as it is, and any other value as compact JSON. Null is a missing field, not a text.
fn as_text(value: Val) -> anyhow::Result<Option<String>> {
    Ok(match value {
        Val::Null => None,
        Val::TStr(bytes) => Some(String::from_utf8_lossy(&bytes).into_owned()),
        _ => {
            let json = value.to_string();
            serde_json::from_str::<IgnoredAny>(&json).ok().context("the result is not JSON")?;
            Some(json)
        }
    })
}
