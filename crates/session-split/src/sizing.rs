//! Follows one conversation, and gives a size to each thing in it.
//!
//! A text is counted when a request first carries it. What is then left of that request's bill goes
//! first to the new things that have no text, such as images, and then to the API's framing, each
//! only up to what it can be. The rest is unexplained. So the things in a request add up to its bill.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::mem::take;
use std::ops::Range;

use anyhow::Result;
use indexmap::IndexSet;
use serde_json::Value;
use tare_setup::transcript::{Answer, Bill, Event, Label, Part, Size, Stamp, is_name};
use tare_stream::{Cause, Conversation, Rate, Sizing, Unit};
use tare_tokens::Counter;
use tare_tokens::models::{self, Model, Scale, Shape};

/// The most framing that comes with a tool's result, with any other text, and with a call that is
/// counted from its text.
const RESULT_FRAME: i64 = 40;
const TEXT_FRAME: i64 = 12;
const CALL_FRAME: i64 = 100;
/// A step down in the bill that is smaller than this is no sign that anything was taken out.
const LEAST_DROP: i64 = 50;
/// How many results Claude Code keeps when it clears the old ones after a pause.
const KEPT_RESULTS: usize = 5;
/// How many bytes of a conversation's text are held. No model's window has room for this much.
const MOST_HELD: usize = 8 << 20;

/// An id, shortened so that a million of them take little memory.
pub fn key(id: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(id)
}

pub struct Sizer<'s> {
    pub counter: &'s mut Counter,
    /// The counts of tools, which are the same in most conversations.
    pub tools: &'s mut HashMap<u64, u64>,
}

/// A conversation whose things have their sizes.
#[derive(Default)]
pub struct Sized {
    pub of: Conversation,
    pub requests: Vec<Request>,
    pub things: Vec<Thing>,
    /// Things with the same row make one `spend` record.
    pub rows: IndexSet<Row>,
}

#[derive(Clone)]
pub struct Request {
    pub id: Option<String>,
    pub date: Option<String>,
    pub version: Option<String>,
    pub headless: bool,
    pub rate: Rate,
    pub bill: Bill,
    pub is_copy: bool,
    /// Whether it is the first, or the first after a compaction.
    pub is_opening: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Row {
    pub label: Label,
    pub opening: bool,
    pub basis: Sizing,
}

#[derive(Clone, Copy)]
pub struct Thing {
    pub row: usize,
    pub tokens: i64,
    /// The first request that carried it, and the first after that which did not.
    pub from: usize,
    pub to: usize,
    pub place: Place,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// Among the tools and the system prompt.
    Head,
    /// What the first bill had beyond all that was counted, which is mostly in the head too.
    Base,
    /// Among the messages, from the line with this number.
    Line(u32),
}

/// An answer whose lines may not all have been read.
struct Open {
    request: Request,
    passes: Vec<Bill>,
    is_final: bool,
    line: u32,
    abandoned: Range<u32>,
    /// What its request was the first to carry.
    sent: Vec<(Part, Place)>,
    /// Each text, and whether it is a call's input.
    wrote: Vec<(String, bool)>,
    /// The most that its thinking can be.
    thought: Option<u64>,
}

pub struct Following {
    sized: Sized,
    fallback: Unit,
    scale: Scale,
    /// The things that are in the conversation now, each with its text while that is held.
    live: Vec<(usize, Option<Size>)>,
    /// The sum of their sizes, the part of it that is framing, and the bytes of their texts.
    sum: i64,
    framing: i64,
    held: usize,
    /// What the next request will be the first to carry, its bytes, and the most that frames it.
    waiting: Vec<(Part, Place)>,
    waiting_bytes: usize,
    frames: i64,
    open: Option<Open>,
    answers: HashSet<u64>,
    definitions: HashMap<String, String>,
    /// The number of each line, by its id.
    lines: HashMap<u64, u32>,
    /// Whether the current line is one that was read before.
    is_repeat: bool,
    /// The lines that the latest prompt does not follow on from, as after a rewind.
    abandoned: Range<u32>,
    /// Whether the user has spoken since the last request.
    is_prompted: bool,
    has_head: bool,
    is_opening: bool,
    /// Whether the file starts in the middle of the conversation.
    lacks_start: bool,
}

impl Sizer<'_> {
    fn count(&mut self, size: &Size, scale: Scale) -> Result<i64> {
        Ok(match size {
            Size::Text(text) => self.counter.tokens(text, scale)?,
            Size::Tool(json) => {
                let key = key((json, scale.unit.name(), scale.tokenizer as u8));
                let known = self.tools.get(&key).copied();
                let tokens = known.map_or_else(|| self.counter.tool_tokens(json, scale), Ok)?;
                *self.tools.entry(key).or_insert(tokens)
            }
            Size::Loads(_) | Size::Unknown { .. } => 0,
        } as i64)
    }
}

fn bytes(size: &Size) -> usize {
    if let Size::Text(text) | Size::Tool(text) = size { text.len() } else { 0 }
}

impl Following {
    pub fn new(of: Conversation, fallback: Unit) -> Self {
        let (live, sum, framing, held, waiting, waiting_bytes, frames, open) = Default::default();
        let (answers, definitions, lines, is_repeat, abandoned, has_head, lacks_start) =
            Default::default();
        Self {
            sized: Sized { of, ..Sized::default() },
            fallback,
            scale: Scale::of(None, fallback),
            is_opening: true,
            is_prompted: false,
            live,
            sum,
            framing,
            held,
            waiting,
            waiting_bytes,
            frames,
            open,
            answers,
            definitions,
            lines,
            is_repeat,
            abandoned,
            has_head,
            lacks_start,
        }
    }

    pub fn billed_answers(&self) -> usize {
        self.sized.requests.len() + self.open.iter().filter(|it| !it.passes.is_empty()).count()
    }

    pub fn finish(mut self, sizer: &mut Sizer) -> Result<Sized> {
        self.close(sizer)?;
        Ok(self.sized)
    }

    /// `earlier` are the session's conversations that have been read, from which this may fork.
    pub fn take(
        &mut self,
        at: &Stamp,
        event: Event,
        earlier: &[Sized],
        sizer: &mut Sizer,
    ) -> Result<()> {
        let line = self.lines.len() as u32;
        match event {
            Event::Line => self.begin_line(at),
            // A later copy of an answer may have the whole of its bill.
            Event::Answer(answer) => self.answer(at, answer, earlier, sizer)?,
            _ if self.is_repeat => {}
            Event::Wrote { text, is_json } => {
                self.open.iter_mut().for_each(|open| open.wrote.push((text.to_owned(), is_json)));
            }
            Event::Thought(most) => {
                self.open.iter_mut().for_each(|open| *open.thought.get_or_insert(0) += most);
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
                    self.close(sizer)?;
                    let texts =
                        self.waiting.extract_if(.., |(part, _)| bytes(&part.size) > 0).collect();
                    self.admit(texts, None, sizer)?;
                    self.waiting_bytes = 0;
                }
            }
            Event::Head { parts, is_late } => {
                self.close(sizer)?;
                self.head(parts, is_late, sizer)?;
            }
            Event::Defined { name, json } => _ = self.definitions.insert(name.into(), json.into()),
            Event::Compacted { kept } => {
                self.close(sizer)?;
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
                self.close(sizer)?;
                self.remove(|_, label| label.call.as_deref().is_some_and(|it| calls.contains(&it)));
            }
            Event::Used { .. } | Event::Side { .. } | Event::Totals { .. } => {}
        }
        Ok(())
    }

    fn begin_line(&mut self, at: &Stamp) {
        if self.sized.of.project.is_none() {
            self.sized.of.project = at.folder.filter(|it| it.len() < 4096).map(str::to_owned);
        }
        self.lacks_start |= self.lines.is_empty() && at.id.is_some() && at.parent.is_some();
        let next = self.lines.len() as u32 + 1;
        self.is_repeat = at.id.is_some_and(|id| *self.lines.entry(key(id)).or_insert(next) != next);
    }

    fn answer(
        &mut self,
        at: &Stamp,
        mut answer: Answer,
        earlier: &[Sized],
        sizer: &mut Sizer,
    ) -> Result<()> {
        let name = |text: Option<&str>| text.filter(|it| is_name(it)).map(str::to_owned);
        answer.passes.retain(|pass| pass.billed() > 0);
        let goes_on = self.open.as_ref().is_some_and(|open| match &open.request.id {
            Some(id) => answer.id == Some(id),
            None => open.passes.is_empty() && !answer.passes.is_empty(),
        });
        if !goes_on {
            if self.is_repeat || answer.id.is_some_and(|id| !self.answers.insert(key(id))) {
                self.is_repeat = true;
                return Ok(());
            }
            self.close(sizer)?;
            if self.sized.requests.is_empty() {
                self.fork(answer.id, earlier);
            }
            let request = Request {
                id: None,
                date: name(at.date),
                version: name(at.version),
                headless: at.headless == Some(true),
                rate: Rate::default(),
                bill: Bill::default(),
                is_copy: answer.is_copy,
                is_opening: self.is_opening,
            };
            let (line, sent) = (self.lines.len() as u32, take(&mut self.waiting));
            self.open = Some(Open {
                request,
                line,
                sent,
                abandoned: take(&mut self.abandoned),
                passes: vec![],
                is_final: false,
                wrote: vec![],
                thought: None,
            });
            self.waiting_bytes = 0;
            // A session that was resumed into a new file starts with lines of the old one.
            let of = &mut self.sized.of;
            of.session = name(at.session).unwrap_or(take(&mut of.session));
            of.agent = at.agent.map(|(_, kind)| kind.to_owned());
        }
        let Some(open) = &mut self.open else { return Ok(()) };
        self.answers.extend(answer.id.map(key));
        let size = |passes: &[Bill]| passes.iter().map(|it| it.billed() + it.output).sum::<u64>();
        if size(&answer.passes) >= size(&open.passes) {
            (open.request.id, open.request.rate) = (name(answer.id), answer.rate);
            (open.passes, open.is_final) = (answer.passes, answer.is_final);
        }
        Ok(())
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
        (self.has_head, self.is_opening) = (true, false);
    }

    fn head(&mut self, parts: Vec<Part>, is_late: bool, sizer: &mut Sizer) -> Result<()> {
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
                self.admit(parts.collect(), None, sizer)?;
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
        Ok(())
    }

    /// Settles the open answer's request, and lets what the model wrote into the conversation.
    fn close(&mut self, sizer: &mut Sizer) -> Result<()> {
        let Some(mut open) = self.open.take() else { return Ok(()) };
        let model = open.request.rate.model.as_deref();
        if self.sized.requests.last().is_none_or(|last| last.rate.model.as_deref() != model) {
            self.rescale(Scale::of(model, self.fallback), sizer)?;
        }
        let (mut unsized_things, place) =
            (self.admit(take(&mut open.sent), model, sizer)?, Place::Line(open.line));
        for (index, &bill) in open.passes.iter().enumerate() {
            let id = open
                .request
                .id
                .as_ref()
                .map(|id| if index == 0 { id.clone() } else { format!("{id}/{}", index + 1) });
            let request = Request { id, bill, is_opening: self.is_opening, ..open.request.clone() };
            self.follow_drops(bill.billed() as i64, take(&mut open.abandoned));
            self.settle(request, take(&mut unsized_things), place);
            // Between two passes stand what the model wrote, and what the provider's tool gave.
            if index + 1 < open.passes.len() {
                self.enter(
                    billed(Label::new(Cause::Model, "", "answers")),
                    bill.output as i64,
                    place,
                    None,
                );
                let results = |(part, _): &mut (Part, Place)| {
                    part.label.cause == Cause::Result && part.label.call.is_none()
                };
                unsized_things = self.waiting.extract_if(.., results).collect();
            }
        }
        // Without a bill, they wait for the next.
        self.waiting.splice(..0, unsized_things);

        let bill = open.passes.last().copied().unwrap_or_default();
        let (output, mut seen) = (bill.output as i64, (bill.output - bill.thinking) as i64);
        let is_whole = open.is_final && output > 0;
        let mut row = billed(Label::new(Cause::Model, "", "answers"));
        if !is_whole || open.thought.is_some() && bill.thinking == 0 && open.passes.len() == 1 {
            let mut counted = 0;
            for (text, is_json) in &open.wrote {
                counted += match is_json {
                    true => sizer.counter.tokens(&values_in(text), self.scale)?,
                    false => sizer.counter.tokens(text, self.scale)?,
                } as i64;
                self.frames += if *is_json && !is_whole { CALL_FRAME } else { 0 };
            }
            if counted < output && open.thought.is_some() || counted > output && !is_whole {
                (seen, row.basis) = (counted, self.basis(model, sizer));
            }
        }
        self.enter(row, seen, place, None);
        let thinking = Label::new(Cause::Model, "", "thinking");
        match open.thought {
            Some(most) if seen > output => {
                self.waiting.push((thinking.sized(Size::at_most(most)), place))
            }
            _ => self.enter(billed(thinking), (output - seen).max(0), place, None),
        }
        Ok(())
    }

    /// Counts again all that is in the conversation, when the new model has another tokenizer.
    fn rescale(&mut self, scale: Scale, sizer: &mut Sizer) -> Result<()> {
        if std::mem::replace(&mut self.scale, scale) == scale {
            return Ok(());
        }
        let (mut again, mut sums) = (Vec::new(), [1, 1]);
        for (index, text) in take(&mut self.live) {
            let thing = &mut self.sized.things[index];
            let tokens = text.as_ref().map(|it| sizer.count(it, scale)).transpose()?;
            sums = tokens.map_or(sums, |tokens| [sums[0] + tokens, sums[1] + thing.tokens]);
            thing.to = self.sized.requests.len();
            again.push((*thing, tokens, text));
        }
        (self.sum, self.held) = (0, 0);
        for (thing, tokens, text) in again {
            // What was sized from the bill changes as the texts do.
            let scaled = (thing.tokens as f64 * sums[0] as f64 / sums[1] as f64).round() as i64;
            self.enter(
                self.sized.rows[thing.row].clone(),
                tokens.unwrap_or(scaled),
                thing.place,
                text,
            );
        }
        Ok(())
    }

    fn basis(&self, model: Option<&str>, sizer: &Sizer) -> Sizing {
        match model.map(Model::named) {
            Some(Some(Model::Gpt(_) | Model::OtherOpenai)) => Sizing::Counted,
            None | Some(Some(Model::Claude(_))) if !sizer.counter.estimates_claude() => {
                Sizing::Counted
            }
            _ => Sizing::Estimated,
        }
    }

    /// Lets in the parts that have a text, and gives back the others.
    fn admit(
        &mut self,
        parts: Vec<(Part, Place)>,
        model: Option<&str>,
        sizer: &mut Sizer,
    ) -> Result<Vec<(Part, Place)>> {
        let (basis, mut others, mut last) = (self.basis(model, sizer), Vec::new(), None);
        for (Part { label, mut size }, place) in parts {
            if let Size::Loads(name) = &size {
                let unknown = Size::Unknown { likely: 500, most: 30_000 };
                size = self.definitions.get(name).map_or(unknown, |json| Size::Tool(json.clone()));
            }
            // The entries of a list have only a line break between them.
            self.is_prompted |= label.cause == Cause::Typed;
            self.frames += match label.cause {
                Cause::Result => RESULT_FRAME,
                Cause::Client | Cause::Added if last.replace(place) == Some(place) => 1,
                _ => TEXT_FRAME,
            };
            if let Size::Unknown { .. } = size {
                others.push((label.sized(size), place));
            } else {
                let tokens = sizer.count(&size, self.scale)?;
                self.enter(self.row(label, place, basis), tokens, place, Some(size));
            }
        }
        Ok(others)
    }

    fn row(&self, mut label: Label, place: Place, basis: Sizing) -> Row {
        // A hook adds to the fixed load only at the start. Each later prompt gets another copy.
        if label.of.as_deref() == Some("hook") && !self.is_opening {
            label.cause = Cause::Loaded;
        }
        let is_fixed = matches!(label.cause, Cause::Client | Cause::Added | Cause::Fixed);
        Row { label, basis, opening: is_fixed && (self.is_opening || place == Place::Head) }
    }

    fn enter(&mut self, row: Row, tokens: i64, place: Place, text: Option<Size>) {
        if tokens != 0 {
            let (row, from) = (self.sized.rows.insert_full(row).0, self.sized.requests.len());
            let text = text.filter(|_| self.held < MOST_HELD);
            (self.sum, self.held) = (self.sum + tokens, self.held + text.as_ref().map_or(0, bytes));
            self.live.push((self.sized.things.len(), text));
            self.sized.things.push(Thing { row, tokens, from, to: usize::MAX, place });
        }
    }

    fn remove(&mut self, is_gone: impl Fn(Place, &Label) -> bool) {
        self.waiting.retain(|(part, place)| !is_gone(*place, &part.label));
        let gone = self.live_where(is_gone);
        self.end(&gone);
    }

    fn live_where(&self, is_one: impl Fn(Place, &Label) -> bool) -> Vec<usize> {
        let Sized { things, rows, .. } = &self.sized;
        let live = self.live.iter().map(|(index, _)| *index);
        live.filter(|it| is_one(things[*it].place, &rows[things[*it].row].label)).collect()
    }

    fn end(&mut self, gone: &[usize]) {
        let Sized { things, requests, .. } = &mut self.sized;
        for index in gone {
            things[*index].to = requests.len();
            self.sum -= things[*index].tokens;
        }
        let ended = self.live.extract_if(.., |(index, _)| things[*index].to != usize::MAX);
        self.held -= ended.filter_map(|(_, text)| text.as_ref().map(bytes)).sum::<usize>();
    }

    /// Takes out what a client or an API may drop without a word, where the bill shows that it did.
    fn follow_drops(&mut self, billed: i64, abandoned: Range<u32>) {
        let is_prompted = take(&mut self.is_prompted);
        let has_fallen =
            self.sized.requests.last().is_some_and(|it| it.bill.billed() as i64 > billed);
        for (guess, is_possible) in
            [!abandoned.is_empty(), is_prompted, has_fallen].into_iter().enumerate()
        {
            let excess = self.sum - billed;
            if !is_possible || excess < LEAST_DROP {
                continue;
            }
            let mut gone = self.live_where(|place, label| match guess {
                0 => matches!(place, Place::Line(line) if abandoned.contains(&line)),
                1 => label.cause == Cause::Model && label.name.as_deref() == Some("thinking"),
                _ => label.cause == Cause::Result,
            });
            if guess == 2 {
                gone.truncate(gone.len().saturating_sub(KEPT_RESULTS));
                gone.retain(|it| self.sized.things[*it].from < self.sized.requests.len());
            }
            let size: i64 = gone.iter().map(|it| self.sized.things[*it].tokens).sum();
            if (excess - size).abs() * 2 < excess {
                self.end(&gone);
            }
        }
    }

    /// Makes the things in the conversation add up to this request's bill.
    fn settle(&mut self, request: Request, mut unsized_things: Vec<(Part, Place)>, place: Place) {
        let (bill, is_first) = (request.bill.billed() as i64, self.sized.requests.is_empty());
        let (place, mut frames) =
            (if is_first { Place::Base } else { place }, take(&mut self.frames) + TEXT_FRAME);
        if self.is_opening {
            let model = request.rate.model.as_deref();
            let shape = Shape {
                model,
                system: true,
                tools: true,
                deferred_tools: true,
                thinking: true,
                ..Shape::default()
            };
            frames += models::overhead(&shape).ends().high as i64;
        }
        let mut left = bill - self.sum;
        if is_first && (!self.has_head || self.lacks_start) {
            let label = match self.lacks_start {
                true => Label::new(Cause::Unexplained, "", "before the transcript"),
                false => Label::new(Cause::Fixed, "", ""),
            };
            unsized_things.push((label.sized(Size::Unknown { likely: 0, most: u64::MAX }), place));
        }
        // Each gets what is likely, and then any more that it can be, in proportion.
        let ends = |size: &Size| match *size {
            Size::Unknown { likely, most } => {
                [likely.min(most), most - likely.min(most)].map(|it| it as f64)
            }
            _ => [0.0; 2],
        };
        let mut shares = vec![0; unsized_things.len()];
        for round in 0..2 {
            let wanted: f64 = unsized_things.iter().map(|(part, _)| ends(&part.size)[round]).sum();
            let part_met = (left.max(0) as f64 / wanted.max(1.0)).min(1.0);
            for ((part, _), share) in unsized_things.iter().zip(&mut shares) {
                let more = ((ends(&part.size)[round] * part_met).round() as i64).min(left.max(0));
                (*share, left) = (*share + more, left - more);
            }
        }
        for ((part, place), share) in unsized_things.into_iter().zip(shares) {
            self.enter(self.row(part.label, place, Sizing::Billed), share, place, None);
        }
        let framing = left.clamp(-frames.min(self.framing), frames);
        self.framing += framing;
        let label = Label::new(Cause::Client, "api", "framing");
        self.enter(self.row(label, place, Sizing::Billed), framing, place, None);
        self.enter(billed(Label::new(Cause::Unexplained, "", "")), left - framing, place, None);
        self.sized.requests.push(request);
        self.is_opening = false;
    }
}

fn billed(label: Label) -> Row {
    Row { label, opening: false, basis: Sizing::Billed }
}

/// The model writes each argument of a call as plain text, without JSON's escapes.
fn values_in(json: &str) -> String {
    let Ok(Value::Object(arguments)) = serde_json::from_str(json) else { return json.to_owned() };
    let line = |(name, value): (String, Value)| match value {
        Value::String(text) => format!("{name} {text}\n"),
        other => format!("{name} {other}\n"),
    };
    arguments.into_iter().map(line).collect()
}
