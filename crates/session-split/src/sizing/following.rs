//! Takes a conversation's events, and keeps track of what the next request will carry.

use std::mem::take;

use tare_setup::transcript::{Answer, Bill, Event, Part, Stamp, name};
use tare_stream::{Cause, Conversation};

use super::*;

impl Following {
    pub fn new(of: Conversation, counter: &Counter) -> Self {
        let basis = basis(None, counter);
        Self { sized: Sized { of, ..Sized::default() }, basis, is_opening: true, ..Self::default() }
    }

    pub fn billed_answers(&self) -> usize {
        self.sized.requests.len() + self.open.iter().filter(|it| !it.passes.is_empty()).count()
    }

    pub fn finish(mut self, counter: &mut Counter) -> Sized {
        self.close(counter);
        self.sized
    }

    /// `earlier` are the session's conversations that have been read, from which this may fork.
    pub fn take(&mut self, at: &Stamp, event: Event, earlier: &[Sized], counter: &mut Counter) {
        let line = self.lines.len() as u32;
        match event {
            Event::Line => self.begin_line(at),
            // A later copy of an answer may have the whole of its bill.
            Event::Answer(answer) => self.answer(at, answer, earlier, counter),
            _ if self.is_repeat => {}
            Event::Wrote { text, is_call } => {
                let Some(open) = &mut self.open else { return };
                open.wrote.extend([if open.wrote.is_empty() { "" } else { "\n" }, &text]);
                open.calls += i64::from(is_call);
            }
            Event::Thought { most, summary } => {
                let Some(open) = &mut self.open else { return };
                *open.thought.get_or_insert(0) += most;
                open.summary += summary;
            }
            Event::Sent(part) => {
                let parent = at.parent.and_then(|id| self.lines.get(&key(id)));
                if let Some(parent) =
                    parent.filter(|it| part.label.cause == Cause::Typed && **it + 1 < line)
                {
                    self.abandoned = parent + 1..line;
                }
                self.waiting_bytes += bytes(&part.size);
                self.waiting.push((part, Place::Line(line)));
                if self.waiting_bytes > MOST_HELD {
                    self.close(counter);
                    let texts =
                        self.waiting.extract_if(.., |(part, _)| bytes(&part.size) > 0).collect();
                    self.admit(texts, counter);
                    self.waiting_bytes = 0;
                }
            }
            Event::Head { parts, is_late } => {
                self.close(counter);
                self.head(parts, is_late, counter);
            }
            Event::Defined { name, json } => _ = self.definitions.insert(name.into(), json.into()),
            Event::Compacted { kept } => {
                self.close(counter);
                let kept =
                    Vec::from_iter(kept.iter().filter_map(|id| self.lines.get(&key(id)).copied()));
                self.remove(|place, label| {
                    let is_remainder =
                        label.cause == Cause::Unexplained || label.of.as_deref() == Some("api");
                    matches!(place, Place::Line(line) if is_remainder || !kept.contains(&line))
                });
                (self.is_opening, self.framing, self.abandoned) = (true, 0, 0..0);
            }
            Event::Cleared { calls } => {
                self.close(counter);
                self.remove(|_, label| label.call.as_deref().is_some_and(|it| calls.contains(&it)));
            }
            Event::Used { .. } | Event::Side { .. } | Event::Totals { .. } => {}
        }
    }

    fn begin_line(&mut self, at: &Stamp) {
        if self.sized.of.project.is_none() {
            self.sized.of.project = at.folder.filter(|it| it.len() < 4096).map(str::to_owned);
        }
        self.sized.lacks_start |= self.lines.is_empty() && at.id.is_some() && at.parent.is_some();
        let next = self.lines.len() as u32 + 1;
        self.is_repeat = at.id.is_some_and(|id| *self.lines.entry(key(id)).or_insert(next) != next);
    }

    fn answer(&mut self, at: &Stamp, mut answer: Answer, earlier: &[Sized], counter: &mut Counter) {
        answer.passes.retain(|pass| pass.billed() > 0);
        let goes_on = self.open.as_ref().is_some_and(|open| match &open.request.id {
            Some(id) => answer.id == Some(id),
            None => open.passes.is_empty() && !answer.passes.is_empty(),
        });
        if !goes_on {
            if self.is_repeat || answer.id.is_some_and(|id| !self.answers.insert(key(id))) {
                self.is_repeat = true;
                return;
            }
            self.close(counter);
            if self.sized.requests.is_empty() {
                self.fork(answer.id, earlier);
            }
            let request = BilledRequest {
                date: name(at.date),
                version: name(at.version),
                headless: at.headless == Some(true),
                is_copy: answer.is_copy,
                ..BilledRequest::default()
            };
            let (line, sent) = (self.lines.len() as u32, take(&mut self.waiting));
            let abandoned = take(&mut self.abandoned);
            self.open = Some(Open { request, line, sent, abandoned, ..Open::default() });
            self.waiting_bytes = 0;
            // A session that was resumed into a new file starts with lines of the old one.
            let of = &mut self.sized.of;
            of.session = name(at.session).unwrap_or(take(&mut of.session));
            of.agent = at.agent.map(|(_, kind)| kind.to_owned());
        }
        let Some(open) = &mut self.open else { return };
        self.answers.extend(answer.id.map(key));
        let size = |passes: &[Bill]| passes.iter().map(|it| it.billed() + it.output).sum::<u64>();
        if size(&answer.passes) >= size(&open.passes) {
            (open.request.id, open.request.rate) = (name(answer.id), answer.rate);
            (open.passes, open.is_final) = (answer.passes, answer.is_final);
        }
    }

    /// A fork's file starts with the answer that made it, and the fork has all that its request had.
    fn fork(&mut self, id: Option<&str>, earlier: &[Sized]) {
        let find = |parent: &Sized| {
            parent.requests.iter().rposition(|it| id.is_some() && it.id.as_deref() == id)
        };
        let found = earlier.iter().find_map(|parent| Some((parent, find(parent)?)));
        let Some((parent, at)) = found.filter(|_| self.waiting.is_empty()) else { return };
        for thing in parent.things.iter().filter(|it| (it.from..it.to).contains(&at)) {
            let place = if let Place::Line(_) = thing.place { Place::Line(0) } else { thing.place };
            self.enter(parent.rows[thing.row].clone(), thing.tokens, place, None);
        }
        (self.has_head, self.has_base, self.is_opening, self.sized.lacks_start) =
            (true, true, false, false);
    }

    fn head(&mut self, parts: Vec<Part>, is_late: bool, counter: &mut Counter) {
        let is_lump = |it: &Thing| {
            it.place == Place::Base && self.sized.rows[it.row].label.cause == Cause::Fixed
        };
        let lump = self.live.iter().map(|it| it.0).find(|it| is_lump(&self.sized.things[*it]));
        let parts = parts.into_iter().map(|part| (part, Place::Head));
        match lump {
            // They were in the lump all along.
            Some(lump) if is_late && !self.has_head => {
                let (known, sum, opening) = (self.sized.things.len(), self.sum, self.is_opening);
                self.is_opening = true;
                self.admit(parts.collect(), counter);
                let from = self.sized.things[lump].from;
                self.sized.things[known..].iter_mut().for_each(|thing| thing.from = from);
                self.sized.things[lump].tokens -= self.sum - sum;
                (self.sum, self.is_opening, self.has_head) = (sum, opening, true);
            }
            _ if is_late => {}
            _ => {
                self.remove(|place, _| {
                    place == Place::Head || place == Place::Base && lump.is_some()
                });
                self.waiting.splice(..0, parts);
                self.has_head = true;
            }
        }
    }
}
