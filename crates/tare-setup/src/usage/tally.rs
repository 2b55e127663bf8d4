//! Adds up the events of all transcripts into `usage` records.

use std::collections::{BTreeMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::path::Path;

use indexmap::IndexSet;
use tare_stream::{History, InputTokens, Rate, RatedRequests, Usage, Used, Warning};

use super::distinct::{Distinct, Figures};
use super::{Day, Period};
use crate::Context;
use crate::transcript::{self, Depth, Event, Lines, Stamp, Transcripts, is_name};

/// The first of an event's figures, unless that is an index into `called`.
const REQUEST: u64 = u64::MAX;
const NO_DAY: u64 = 0;
const NO_AGENT: u64 = u64::MAX;

/// The use in every project, since a user's server is unused only if no project calls it.
pub fn count(cx: &Context, transcripts: &'static dyn Transcripts, period: Period) -> Vec<Usage> {
    let folders = transcripts.folders(cx);
    let Some(usual) = folders.first() else {
        cx.warn(cx.warning("transcripts are in the home folder, which is left out here"));
        return Vec::new();
    };
    let mut tally = UsageTally::default();
    let (paths, mut unread) = cx.catching_warnings(|| transcripts.below(cx, &folders));
    for path in paths {
        match tally.read(transcripts, &path) {
            Ok(0) => {}
            Ok(lines) => {
                cx.warn(cx.file_warning(&path, &format!("damaged lines were skipped: {lines}")))
            }
            Err(error) => unread.push(cx.file_warning(&path, &format!("cannot be read: {error}"))),
        }
    }
    let mut all = tally.into_usage(cx.client.id, period).unwrap_or_else(|error| {
        unread.push(cx.warning(format!("cannot use a temporary file ({error}); set TMPDIR")));
        Vec::new()
    });
    if !unread.is_empty() {
        all.retain(|usage| usage.of != Used::Requests);
        // The costs are whole all the same, so these make no floor.
        cx.warn_all(unread.into_iter().map(|warning| Warning { floor: false, ..warning }));
        cx.warn(cx.warning("not all transcripts were read, so there is no count of requests"));
    } else if all.iter().all(|usage| usage.of != Used::Requests) {
        let when = if matches!(period, Period::All) { "" } else { " in that period" };
        let message = format!("no transcript here has a request{when}, so nothing is known of use");
        cx.warn(cx.file_warning(usual, &message));
    }
    all
}

#[derive(Default)]
struct UsageTally {
    /// A message takes a line for each of its blocks, and a fork repeats them all.
    events: Distinct,
    called: IndexSet<(Used, String)>,
    rates: IndexSet<Rate>,
    /// The types of the subagents.
    agents: IndexSet<String>,
    /// The days of the oldest and the newest request.
    span: Option<(Day, Day)>,
    hasher: RandomState,
    /// Stands for the session of a line that names none.
    file: u64,
    failure: Option<io::Error>,
}

impl UsageTally {
    /// Gives the number of damaged lines.
    fn read(&mut self, transcripts: &'static dyn Transcripts, path: &Path) -> io::Result<usize> {
        if !path.metadata()?.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let (file, mut reader) = (transcript::open(path)?, transcripts.reader(path, Depth::Uses));
        let (mut lines, mut has_any) = (Lines::new(&file)?, false);
        self.file = self.hasher.hash_one(path);
        while lines.read(&mut *reader, &mut |at, event| {
            has_any = true;
            self.add(at, event);
        })? {}
        // A line that is too long is a tool's result: no answer of a model comes near the limit.
        match lines.damage().lines - lines.damage().too_long {
            1.. if !has_any => {
                Err(io::Error::other("it is not text with one JSON object on each line"))
            }
            damaged => Ok(damaged),
        }
    }

    fn add(&mut self, at: &Stamp, event: Event) {
        let day = || at.date.and_then(Day::of_time);
        let mut agent = || match at.agent {
            Some((_, kind)) => self.agents.insert_full(kind.to_owned()).0 as u64,
            None => NO_AGENT,
        };
        match event {
            Event::Answer(answer) => {
                let (day, agent) = (day(), agent());
                if let Some(day) = day {
                    let (oldest, newest) = self.span.unwrap_or((day, day));
                    self.span = Some((oldest.min(day), newest.max(day)));
                }
                let session = at.session.map_or(self.file, |session| self.hasher.hash_one(session));
                let rate = self.rates.insert_full(answer.rate).0 as u64;
                let input = answer.passes.iter().fold(InputTokens::default(), |a, b| a + b.input);
                let InputTokens { uncached, cache_read: read, cache_write, cache_write_1h } = input;
                let day = day.map_or(NO_DAY, |day| day.0);
                let figures = [
                    REQUEST,
                    day,
                    agent,
                    session,
                    rate,
                    uncached,
                    read,
                    cache_write,
                    cache_write_1h,
                ];
                self.note(answer.id, figures);
            }
            Event::Used { id, of, name } if is_name(name) => {
                let (day, agent) = (day().map_or(NO_DAY, |day| day.0), agent());
                let (index, _) = self.called.insert_full((of, name.to_owned()));
                self.note(id, [index as u64, day, agent, 0, 0, 0, 0, 0, 0]);
            }
            _ => {}
        }
    }

    fn note(&mut self, id: Option<&str>, figures: Figures) {
        if let Err(error) = self.events.add(id.map(|id| (figures[0], id)), figures) {
            self.failure = Some(error);
        }
    }

    /// The record of requests, if there were any, and then one for each thing that was called.
    fn into_usage(self, client: &str, period: Period) -> io::Result<Vec<Usage>> {
        self.failure.map_or(Ok(()), Err)?;
        let start = self.span.and_then(|(_, newest)| period.start(newest));
        let mut calls: BTreeMap<&(Used, String), u64> = BTreeMap::new();
        let mut rated: BTreeMap<&Rate, (u64, InputTokens)> = BTreeMap::new();
        let (mut sessions, mut days) = (HashSet::new(), HashSet::new());
        let mut by_agent: BTreeMap<_, BTreeMap<String, u64>> = BTreeMap::new();
        let mut history = History::default();
        self.events.for_each(|[what, day, agent, session, rate, tokens @ ..]| {
            if day != NO_DAY && start.is_some_and(|start| day < start.0) {
                return;
            }
            if let Some(agent) = self.agents.get_index(agent as usize) {
                let counts = by_agent.entry(self.called.get_index(what as usize)).or_default();
                *counts.entry(agent.clone()).or_default() += 1;
            }
            if let Some(called) = self.called.get_index(what as usize) {
                *calls.entry(called).or_default() += 1;
                return;
            }
            let [uncached, cache_read, cache_write, cache_write_1h] = tokens;
            let (count, input) = rated.entry(&self.rates[rate as usize]).or_default();
            *input = *input + InputTokens { uncached, cache_read, cache_write, cache_write_1h };
            *count += 1;
            sessions.insert(session);
            days.extend((day != NO_DAY).then_some(day));
        })?;
        let count = rated.values().map(|(count, _)| count).sum();
        let input = rated.values().fold(InputTokens::default(), |sum, (_, input)| sum + *input);
        let of_rate =
            |(rate, (count, input)): (&Rate, _)| RatedRequests { rate: rate.clone(), count, input };
        history.by_model = rated.into_iter().map(of_rate).collect();
        history.sessions = Some(sessions.len() as u64);
        if let Some((oldest, newest)) = self.span {
            let first = start.map_or(oldest, |start| start.max(oldest));
            history.days = Some(newest.counted_from(first));
            history.days_in_use = Some(days.len() as u64);
            history.days_asked = start.map(|start| newest.counted_from(start));
            (history.first, history.last) = (Some(first.to_string()), Some(newest.to_string()));
        }
        let usage = |called: Option<&(Used, String)>, count| Usage {
            client: client.to_owned(),
            of: called.map_or(Used::Requests, |(of, _)| *of),
            name: called.map(|(_, name)| name.clone()),
            count,
            by_agent: by_agent.get(&called).cloned().unwrap_or_default(),
            input: None,
            history: History::default(),
        };
        let requests = Usage { input: Some(input), history, ..usage(None, count) };
        let calls = calls.into_iter().map(|(called, count)| usage(Some(called), count));
        Ok((count > 0).then_some(requests).into_iter().chain(calls).collect())
    }
}
