//! Requests in the files that the user names: bodies, logs of bodies, HAR files and transcripts.

use std::io::{Cursor, Read};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail};
use indexmap::IndexMap;
use tare_cli::os;
use tare_cli::wording::grouped;
use tare_request::log::{self, LogEntry, Unreadable};
use tare_setup::Client;
use tare_setup::request::{self, Weight};
use tare_setup::transcript::{self, START_BYTES};
use tare_stream::{RequestSource, Values, text};

use crate::FoundRequest;

/// The largest HAR file, in bytes.
const LARGEST_HAR: usize = 256 << 20;

/// One request for each client that the files show. `client` is the one that `--client` named.
pub fn read(
    paths: &[PathBuf],
    client: Option<&'static Client>,
    nth: Option<NonZeroUsize>,
) -> anyhow::Result<Vec<FoundRequest>> {
    let mut by_client: IndexMap<&str, RequestPicker> = IndexMap::new();
    for path in paths {
        let found = read_one(path, RequestPicker { client, nth, ..RequestPicker::default() })?;
        by_client.entry(found.client.id).or_default().offer(found);
    }
    let chosen = by_client.into_values().filter_map(|mut choice| {
        let (_, mut found) = choice.take_best(|_| "name one file at a time".to_owned())?;
        if choice.seen > 1 {
            found.notes.push(format!(
                "{} of the files are of this client, and only {} is counted, as the one most \
                 like a main conversation's; name one file at a time to count the others",
                choice.seen,
                found.recorded.path.as_deref().unwrap_or_default()
            ));
        }
        Some(found)
    });
    Ok(chosen.collect())
}

/// Keeps one of a series of requests: the one that was asked for, or else the weightiest.
#[derive(Default)]
struct RequestPicker {
    client: Option<&'static Client>,
    nth: Option<NonZeroUsize>,
    seen: usize,
    /// With its number in the series.
    best: Option<(Weight, usize, FoundRequest)>,
    /// The weight of each request that was offered.
    weights: Vec<Weight>,
    /// What is wrong with each request that went to a model and has no body that can be read.
    unreadable: Vec<Unreadable>,
}

impl RequestPicker {
    fn offer(&mut self, found: FoundRequest) {
        self.seen += 1;
        if self.nth.is_none_or(|nth| nth.get() == self.seen) {
            let weight = request::weight(found.client, &found.recorded);
            self.weights.push(weight);
            if self.best.as_ref().is_none_or(|(best, ..)| weight > *best) {
                self.best = Some((weight, self.seen, found));
            }
        }
    }

    fn offer_entry(&mut self, entry: LogEntry) {
        match entry {
            Ok(recorded) => {
                let client =
                    self.client.unwrap_or_else(|| tare_clients::sender_of(&recorded.request));
                self.offer(FoundRequest::new(client, *recorded, RequestSource::File));
            }
            Err(why) => self.unreadable.push(why),
        }
    }

    fn offer_value(&mut self, value: &str) -> anyhow::Result<()> {
        log::read(value, &mut |entry| self.offer_entry(entry)).map_err(anyhow::Error::msg)
    }

    /// The request that was kept, with its number. It has a gap if another may be larger, and
    /// `settle` says how to choose by number.
    fn take_best(&mut self, settle: impl Fn(usize) -> String) -> Option<(usize, FoundRequest)> {
        let (weight, number, mut found) = self.best.take()?;
        let is_rival = |(at, other): &(usize, &Weight)| *at != number && other.may_exceed(weight);
        let rival = (1..).zip(&self.weights).find(is_rival).filter(|_| self.nth.is_none());
        if let Some((rival, _)) = rival {
            let message =
                format!("request number {rival} is not counted, and may have a larger load");
            found.recorded.note_gap("other", &message, &settle(number));
        }
        Some((number, found))
    }

    fn finish(mut self, name: &str) -> anyhow::Result<FoundRequest> {
        let (seen, unreadable) = (grouped(self.seen as u64), grouped(self.unreadable.len() as u64));
        let choose = |number| format!("give --nth {number}");
        let Some((number, mut found)) = self.take_best(choose) else {
            match (self.seen, self.unreadable.first()) {
                (0, None) => bail!(
                    "{name} holds no request to a model; expected the JSON body of a request to \
                     the Anthropic Messages, OpenAI Chat Completions, OpenAI Responses, Gemini or \
                     Bedrock Converse API, a HAR file or log with such a request, or a \
                     transcript of Claude Code or Codex CLI"
                ),
                (0, Some(why)) => {
                    bail!("{name} has a request to a model, but its body is {}", why.describe())
                }
                _ => bail!("--nth is too large: the last request in {name} is number {seen}"),
            }
        };
        found.recorded.path = Some(name.to_owned());
        if self.seen > 1 && self.nth.is_none() {
            found.notes.push(format!(
                "{name} holds {seen} requests, and number {number} is counted, as the one most \
                 like a main conversation's; --nth N takes another"
            ));
        }
        if !self.unreadable.is_empty() && self.nth.is_none() {
            let message = format!(
                "{name}: the body of {unreadable} of its requests cannot be read, and may have \
                 been larger than the one that is counted"
            );
            found.recorded.note_gap("unreadable", &message, &choose(number));
        }
        Ok(found)
    }
}

fn read_one(path: &Path, mut choice: RequestPicker) -> anyhow::Result<FoundRequest> {
    let name = path.display().to_string();
    let cannot_read = || format!("cannot read {name}");
    let (mut file, mut start) =
        (os::open_without_waiting(path).with_context(cannot_read)?, Vec::new());
    file.by_ref().take(START_BYTES).read_to_end(&mut start).with_context(cannot_read)?;

    if let Some(keeper) = tare_clients::keeper_of(&text::decode(&start).0) {
        if choice.nth.is_some() {
            bail!("{name} is a transcript, and --nth is only for a HAR file or a log of requests");
        }
        let file = transcript::rewindable(file, start).with_context(cannot_read)?;
        let recorded = transcript::request(keeper, &file, &name)?;
        return Ok(FoundRequest::new(keeper, recorded, RequestSource::Transcript));
    }

    let mut values = Values::new(&name, Cursor::new(start).chain(file)).limited_to(LARGEST_HAR);
    let expected =
        |error| anyhow!("{error:#}; expected a request's JSON body, a HAR file or a transcript");
    while let Some((value, place)) = values.next_value().map_err(expected)? {
        choice.offer_value(&value).with_context(|| place.to_string())?;
    }
    choice.finish(&name)
}
