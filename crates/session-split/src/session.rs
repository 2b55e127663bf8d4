//! Reads the files of one session, and hands each event to the conversation that it is of.

use std::io;
use std::path::Path;

use indexmap::IndexMap;
use tare_setup::transcript::{self, Bill, Depth, Event, Lines, Stamp, name};
use tare_stream::{Conversation, Rate, Warning};
use tare_tokens::Counter;

use crate::sizing::{Following, Sized, key};
use crate::sources::Source;

/// All that is kept of a session: names and numbers.
#[derive(Default)]
pub struct Session {
    /// The main one comes first, and a subagent's own file before any copy of its lines.
    pub conversations: Vec<Sized>,
    pub sides: Vec<SideRequest>,
    pub totals: Vec<Totals>,
    pub warnings: Vec<Warning>,
}

pub struct SideRequest {
    pub id: Option<u64>,
    pub date: Option<String>,
    pub name: String,
    pub rate: Rate,
    pub bill: Bill,
    /// Whether it is a sum of requests whose number is not known.
    pub is_sum: bool,
}

/// The client's own sum of a session's requests, which it writes when it exits.
pub struct Totals {
    /// The same for all sessions that go on from one count.
    pub since: u64,
    /// The dates of the lines before and after it.
    pub after: Option<String>,
    pub before: Option<String>,
    pub by_model: Vec<(String, Bill)>,
}

struct Reading<'r> {
    source: &'r Source,
    counter: &'r mut Counter,
    session: Session,
    /// The conversations of the file, by the subagent's id.
    open: IndexMap<Option<u64>, Following, foldhash::fast::RandomState>,
    /// The date of the file's latest line.
    date: String,
}

impl Session {
    /// Reads until the main conversation has had `most_turns`.
    pub fn read(source: &Source, most_turns: usize, counter: &mut Counter) -> Self {
        let (session, open, date) = Default::default();
        let mut reading = Reading { source, counter, session, open, date };
        let mut wrapped = Vec::new();
        for (index, path) in source.files.iter().enumerate() {
            if let Err(error) = reading.file(path, most_turns) {
                let warning =
                    Warning::in_file(source.client.id, path, &format!("cannot be read: {error}"));
                reading.session.warnings.push(warning.making_a_floor());
            }
            for (agent, following) in std::mem::take(&mut reading.open) {
                let is_wrapped = index == 0 && agent.is_some();
                let list =
                    if is_wrapped { &mut wrapped } else { &mut reading.session.conversations };
                list.push(following.finish(reading.counter));
            }
        }
        reading.session.conversations.append(&mut wrapped);
        // A subagent may have worked in another folder, and belongs to its session all the same.
        if let [main, others @ ..] = &mut reading.session.conversations[..] {
            others.iter_mut().for_each(|it| it.of.project.clone_from(&main.of.project));
        }
        reading.session
    }

    /// Whether it goes on from a copy of another session.
    pub fn is_fork(&self) -> bool {
        let requests = || self.conversations.iter().take(1).flat_map(|it| &it.requests);
        requests().any(|it| it.is_copy) && requests().any(|it| !it.is_copy)
    }
}

impl Reading<'_> {
    fn file(&mut self, path: &Path, most_turns: usize) -> io::Result<()> {
        let (file, id) = (transcript::open(path)?, self.source.client.id);
        let mut reader = self.source.transcripts().reader(path, Depth::All);
        let mut lines = Lines::new(&file)?;
        while self.open.get(&None).is_none_or(|main| main.billed_answers() < most_turns)
            && lines.read(&mut *reader, &mut |at, event| self.take(path, at, event))?
        {}
        if let Some(damage) = lines.damage().in_words() {
            let warning =
                Warning::in_file(id, path, &format!("{damage}, so a request may be missing"));
            let (line, subject) = (Some(lines.damage().first), Some("transcript".to_owned()));
            self.session.warnings.push(Warning { line, subject, ..warning.making_a_floor() });
        }
        if lines.damage().is_growing {
            let message =
                "the last line is not whole, and is left out; the client may still be writing it";
            self.session.warnings.push(Warning::in_file(id, path, message));
        }
        Ok(())
    }

    fn take(&mut self, path: &Path, at: &Stamp, event: Event) {
        if let (Event::Line, Some(date)) = (&event, at.date) {
            date.clone_into(&mut self.date);
            let open = self.session.totals.iter_mut().rev().take_while(|it| it.before.is_none());
            open.filter(|_| path == self.source.files[0]).for_each(|it| it.before = name(at.date));
        }
        match event {
            Event::Used { .. } => {}
            Event::Side { id, name: what, rate, bill } => {
                let (id, date, name) =
                    (id.map(key), name(at.date), name(Some(what)).unwrap_or_default());
                self.session.sides.push(SideRequest { id, date, name, rate, bill, is_sum: false });
            }
            Event::Totals { since, by_model } => {
                let after = name(Some(&self.date));
                self.session.totals.push(Totals { since, after, before: None, by_model });
            }
            event => {
                let agent = at.agent.map(|(id, _)| key(id));
                let following = self.open.entry(agent).or_insert_with(|| {
                    let of = Conversation {
                        client: self.source.client.id.to_owned(),
                        session: path.file_stem().unwrap_or_default().to_string_lossy().into(),
                        agent_id: name(at.agent.map(|(id, _)| id)),
                        ..Conversation::default()
                    };
                    Following::new(of, self.counter)
                });
                following.take(at, event, &self.session.conversations, self.counter)
            }
        }
    }
}
