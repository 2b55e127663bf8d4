//! Adds up the events of all transcripts into `usage` records.

use std::collections::{BTreeMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::path::Path;

use indexmap::IndexSet;
use tare_setup::{Day, Period};
use tare_stream::{History, InputTokens, Rate, RatedRequests, Usage, Used};

use super::distinct::{Distinct, Figures};

/// Anything longer is not a name, and may be somebody's words.
const LONGEST_NAME: usize = 256;
/// The first of an event's figures, unless that is an index into `called`.
const REQUEST: u64 = u64::MAX;
const NO_DAY: u64 = 0;

/// When, and in which session, a line was written.
#[derive(Clone, Copy, Default)]
pub struct Occasion<'a> {
    pub day: Option<Day>,
    pub session: Option<&'a str>,
}

#[derive(Default)]
pub struct UsageTally {
    /// A message takes a line for each of its blocks, and a fork repeats them all.
    events: Distinct,
    called: IndexSet<(Used, String)>,
    rates: IndexSet<Rate>,
    /// The days of the oldest and the newest request.
    span: Option<(Day, Day)>,
    hasher: RandomState,
    /// Stands for the session of a line that names none.
    file: u64,
    failure: Option<io::Error>,
}

impl UsageTally {
    pub fn begin_file(&mut self, path: &Path) {
        self.file = self.hasher.hash_one(path);
    }

    pub fn request(&mut self, id: Option<&str>, at: Occasion, mut rate: Rate, input: InputTokens) {
        if let Some(day) = at.day {
            let (oldest, newest) = self.span.unwrap_or((day, day));
            self.span = Some((oldest.min(day), newest.max(day)));
        }
        let session = at.session.map_or(self.file, |session| self.hasher.hash_one(session));
        rate.model.take_if(|model| model.len() > LONGEST_NAME);
        let rate = self.rates.insert_full(rate).0 as u64;
        let InputTokens { uncached, cache_read, cache_write, cache_write_1h } = input;
        let day = at.day.map_or(NO_DAY, |day| day.0);
        self.note(
            id,
            [REQUEST, day, session, rate, uncached, cache_read, cache_write, cache_write_1h],
        );
    }

    pub fn call(&mut self, id: Option<&str>, at: Occasion, of: Used, name: Option<&str>) {
        let Some(name) = name else { return };
        // A command may have a slash in front and its arguments behind.
        let name = match name.strip_prefix('/') {
            Some(command) => command.split_whitespace().next().unwrap_or_default(),
            None => name,
        };
        if (1..=LONGEST_NAME).contains(&name.len()) {
            let (index, _) = self.called.insert_full((of, name.to_owned()));
            self.note(id, [index as u64, at.day.map_or(NO_DAY, |day| day.0), 0, 0, 0, 0, 0, 0]);
        }
    }

    fn note(&mut self, id: Option<&str>, figures: Figures) {
        if let Err(error) = self.events.add(id.map(|id| (figures[0], id)), figures) {
            self.failure = Some(error);
        }
    }

    /// The record of requests, if there were any, and then one for each thing that was called.
    pub fn into_usage(self, client: &str, period: Period) -> io::Result<Vec<Usage>> {
        self.failure.map_or(Ok(()), Err)?;
        let start = self.span.and_then(|(_, newest)| period.start(newest));
        let mut calls: BTreeMap<&(Used, String), u64> = BTreeMap::new();
        let mut rated: BTreeMap<&Rate, (u64, InputTokens)> = BTreeMap::new();
        let (mut sessions, mut days) = (HashSet::new(), HashSet::new());
        let mut history = History::default();
        self.events.for_each(|[what, day, session, rate, tokens @ ..]| {
            if day != NO_DAY && start.is_some_and(|start| day < start.0) {
                return;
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
        let usage = |of, name, count| Usage {
            client: client.to_owned(),
            of,
            name,
            count,
            input: None,
            history: History::default(),
        };
        let requests = Usage { input: Some(input), history, ..usage(Used::Requests, None, count) };
        let calls =
            calls.into_iter().map(|((of, name), count)| usage(*of, Some(name.clone()), count));
        Ok((count > 0).then_some(requests).into_iter().chain(calls).collect())
    }
}
