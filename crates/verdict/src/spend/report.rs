//! One report on past sessions, from its flags to its exit status.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::io::Write;

use anyhow::{bail, ensure};
use serde::Serialize;
use tare_cli::exit::{complain, is_closed_pipe};
use tare_cli::flags::Args;
use tare_cli::{Env, Exit};
use tare_ledger::{Stream, WholeNumber};
use tare_stream::{Record, Spend, Turn, Warning, Writer, word};

use super::summary::Summary;
use super::{Spending, rule};
use crate::gate::{Outcome, check};
use crate::output::{Format, Output, spent};

/// The flags of `verdict` that have a meaning for past sessions.
const FLAGS: [&str; 5] = ["format", "by", "top", "assert", "verbose"];

/// Takes the records of `session-split` one by one, and then reports on them.
pub struct SpentReport<'a> {
    output: Output,
    top: Option<usize>,
    rules: Vec<String>,
    /// A flag that was given, and is only for the report on one request.
    misplaced: Option<&'static str>,
    summary: Summary,
    /// Every `spend` record, if a rule needs them.
    items: Vec<Spend>,
    /// A hash of each request that a stream has had, with what made it.
    seen: (HashSet<u64>, RandomState),
    out: Destination<'a>,
    /// A reader that has left must not keep the rules from being judged.
    written: anyhow::Result<()>,
}

enum Destination<'a> {
    /// Each record is passed on as it comes.
    Records(Writer<&'a mut dyn Write>),
    Page(&'a mut dyn Write),
}

impl<'a> SpentReport<'a> {
    /// One that will be written to `out`, as the flags of `verdict` ask.
    pub fn new(args: &Args, env: &Env, out: &'a mut dyn Write) -> anyhow::Result<Self> {
        let output = Output::new(args, env)?;
        let mut names = crate::COMMAND.own_flags().map(|flag| flag.name());
        Ok(Self {
            top: args
                .parsed("top")?
                .map(|WholeNumber(top)| top as usize)
                .or(args.has("verbose").then_some(20)),
            rules: args.texts("assert")?,
            misplaced: names.find(|name| args.has(name) && !FLAGS.contains(name)),
            summary: Summary::new(args.parsed("by")?),
            items: Vec::new(),
            seen: Default::default(),
            out: match output.format {
                Format::Ndjson => Destination::Records(Writer::unframed(crate::COMMAND.name, out)),
                _ => Destination::Page(out),
            },
            output,
            written: Ok(()),
        })
    }

    /// Fails if the flags ask for something that past sessions do not have.
    pub fn check_flags(&self) -> anyhow::Result<()> {
        match (self.misplaced, self.output.format) {
            (Some(flag), _) => {
                bail!("--{flag} is not for past sessions; to set a limit on them, use --assert")
            }
            (_, Format::Badge) => bail!("past sessions have no badge; give another --format"),
            _ => Ok(()),
        }
    }

    /// Adds a request.
    pub fn turn(&mut self, turn: &Turn) {
        self.summary.turn(turn);
        self.pass_on(turn);
    }

    /// Adds a thing that requests carried.
    pub fn spend(&mut self, spend: &Spend) {
        self.pass_on(spend);
        self.add(spend);
    }

    fn add(&mut self, spend: &Spend) {
        self.summary.spend(spend);
        if !self.rules.is_empty() {
            self.items.push(spend.clone());
        }
    }

    /// Adds something that the reader said of the transcripts.
    pub fn warn(&mut self, warning: &Warning) {
        self.summary.total.gaps += u64::from(warning.floor);
        self.summary.warnings.push(warning.clone());
        self.pass_on(warning);
    }

    /// Takes a record of a stream, here and into `spending`, if it is about past sessions.
    pub(crate) fn take(
        &mut self,
        record: &Record,
        spending: &mut Spending,
    ) -> anyhow::Result<bool> {
        match record.kind() {
            "turn" => {
                let turn: Turn = record.view()?;
                let key = self.seen.1.hash_one((&turn.conversation, &turn.id, &turn.date));
                ensure!(
                    turn.id.is_none() || self.seen.0.insert(key),
                    "{}: this request is in the input twice; give files whose periods do not overlap",
                    record.place()
                );
                spending.turn(&turn);
                self.summary.turn(&turn);
                self.pass_on(record);
            }
            "spend" => {
                let spend = record.view()?;
                spending.spend(&spend);
                self.add(&spend);
                self.pass_on(record);
            }
            "warning" if record.is_by("session-split")? => self.warn(&record.view()?),
            "spent" => bail!("{}: this is verdict's own output; give it its input", record.place()),
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Whether the input was only about past sessions. `rest` is what was not taken.
    pub(crate) fn is_all_of(&self, rest: &Stream) -> bool {
        rest.accounts.is_empty()
            && (self.summary.total.requests > 0 || rest.filters.contains("session-split"))
    }

    fn pass_on(&mut self, record: &impl Serialize) {
        if let (Destination::Records(out), Ok(())) = (&mut self.out, &self.written) {
            self.written = out.write(record);
        }
    }

    /// Writes the report, and says how the rules went.
    pub fn finish(mut self) -> anyhow::Result<Exit> {
        self.check_flags()?;
        let explained =
            self.summary.causes().values().fold(0, |all, it| it.carried.saturating_add(all));
        if explained != self.summary.total.all.carried {
            let message =
                "the `spend` records do not add up to the `turn` records, so some are missing";
            self.warn(&Warning { message: message.to_owned(), floor: true, ..Warning::default() });
        }
        let judge = |code: &String| rule::judge(code, &self.summary, &self.items);
        let checks = Vec::from_iter(self.rules.iter().map(judge));
        let written = self.written.and_then(|()| match self.out {
            Destination::Records(out) => spent::records(&self.summary, &checks, out),
            Destination::Page(out) => {
                spent::write(&self.output, self.top, &self.summary, &checks, out)
            }
        });
        if !self.output.shows_checks_beside_stderr() {
            let failed =
                check::lines(&checks, false).into_iter().filter(|it| it.0 != Outcome::Pass);
            failed.for_each(|(result, line)| complain(&format!("{}: {line}", word(&result))));
        }
        match written {
            Err(error) if !is_closed_pipe(&error) => Err(error),
            _ => Ok(check::worst(&checks).map_or(Exit::Fine, Outcome::exit)),
        }
    }
}
