//! Makes the things in a conversation add up to each request's bill.

use std::mem::take;

use tare_stream::{Cause, Unit};
use tare_tokens::models::{self, Shape};

use super::*;

/// The most framing that comes with a tool's result, with any other text, and with a call that is
/// counted from its text.
const RESULT_FRAME: i64 = 40;
const TEXT_FRAME: i64 = 12;
const CALL_FRAME: i64 = 100;
/// A step down in the bill that is smaller than this is no sign that anything was taken out.
const LEAST_DROP: i64 = 50;
/// How many results Claude Code keeps when it clears the old ones after a pause.
const KEPT_RESULTS: usize = 5;

impl Following {
    /// Settles the open answer's request, and lets what the model wrote into the conversation.
    pub(super) fn close(&mut self, counter: &mut Counter) {
        let Some(mut open) = self.open.take() else { return };
        let model = open.request.rate.model.as_deref();
        if self.sized.requests.last().is_none_or(|last| last.rate.model.as_deref() != model) {
            self.basis = basis(model, counter);
            self.rescale(self.scale_of(model), &mut open.sent, counter);
        }
        let (mut unsized_things, place) =
            (self.admit(take(&mut open.sent), counter), Place::Line(open.line));
        for (index, &bill) in open.passes.iter().enumerate() {
            let numbered = |id: String| if index == 0 { id } else { format!("{id}/{}", index + 1) };
            let id = open.request.id.clone().map(numbered);
            let request =
                BilledRequest { id, bill, is_opening: self.is_opening, ..open.request.clone() };
            self.follow_drops(bill.billed() as i64, take(&mut open.abandoned));
            self.settle(request, take(&mut unsized_things), place);
            // Between two passes stand what the model wrote, and what the provider's tool gave.
            if index + 1 < open.passes.len() {
                self.enter(answers(), bill.output as i64, place, None);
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
        let mut row = answers();
        if !is_whole || open.thought.is_some() && bill.thinking == 0 && open.passes.len() == 1 {
            let counted = counter.tokens(&open.wrote, self.scale()) as i64;
            self.frames += if is_whole { 0 } else { open.calls * CALL_FRAME };
            if counted < output && open.thought.is_some() || counted > output && !is_whole {
                (seen, row.basis) = (counted, self.basis);
            }
        }
        let text = |text: String| (!text.is_empty()).then_some(Size::Text(text));
        self.enter(row, seen, place, text(open.wrote));
        let thinking = || Label::new(Cause::Model, "", "thinking");
        if seen < output {
            self.enter(Row::billed(thinking()), output - seen, place, text(open.summary));
        } else if let Some(most) = open.thought.filter(|_| seen > output) {
            self.waiting.push((thinking().sized(Size::at_most(most)), place));
        }
    }

    /// Sizes all that is in the conversation again, when the new model has another tokenizer. Each
    /// thing changes as its own text does, and one without a text about as all the texts do.
    fn rescale(&mut self, scale: Scale, sent: &mut Vec<(Part, Place)>, counter: &mut Counter) {
        let Some(before) = self.scale.replace(scale).filter(|before| *before != scale) else {
            return;
        };
        let (mut again, mut sums) = (Vec::new(), [1, 1]);
        for (index, text) in take(&mut self.live) {
            let thing = &mut self.sized.things[index];
            let counts =
                text.as_ref().map(|it| [before, scale].map(|by| count(it, by, counter).max(1)));
            sums = counts.map_or(sums, |[old, new]| [sums[0] + old, sums[1] + new]);
            thing.to = self.sized.requests.len();
            again.push((*thing, counts, text));
        }
        (self.sum, self.held) = (0, 0);
        for (thing, counts, text) in again {
            let (row, [old, new]) = (self.sized.rows[thing.row].clone(), counts.unwrap_or(sums));
            let scaled = (thing.tokens as f64 * new as f64 / old as f64).round() as i64;
            if counts.is_some() || matches!(row.label.cause, Cause::Client | Cause::Unexplained) {
                self.enter(row, scaled, thing.place, text);
            } else {
                // Only the next bill can show its new size.
                let [likely, most] = [scaled / 2, scaled * 3 / 2].map(|it| it.max(0) as u64);
                sent.push((row.label.sized(Size::Unknown { likely, most }), thing.place));
            }
        }
    }

    fn scale_of(&self, model: Option<&str>) -> Scale {
        let unit = tare_stream::known_client(&self.sized.of.client).map(|it| it.unit);
        Scale::of(model, unit.unwrap_or(Unit::O200k))
    }

    fn scale(&self) -> Scale {
        self.scale.unwrap_or_else(|| self.scale_of(None))
    }

    /// Lets in the parts that have a text, and gives back the others.
    pub(super) fn admit(
        &mut self,
        parts: Vec<(Part, Place)>,
        counter: &mut Counter,
    ) -> Vec<(Part, Place)> {
        let (basis, mut others, mut last) = (self.basis, Vec::new(), None);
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
                let tokens = count(&size, self.scale(), counter);
                self.enter(self.row(label, place, basis), tokens, place, Some(size));
            }
        }
        others
    }

    fn row(&self, mut label: Label, place: Place, basis: Sizing) -> Row {
        // A hook adds to the fixed load only at the start. Each later prompt gets another copy.
        if label.of.as_deref() == Some("hook") && !self.is_opening {
            label.cause = Cause::Loaded;
        }
        let is_fixed = matches!(label.cause, Cause::Client | Cause::Added | Cause::Fixed);
        Row {
            label,
            basis,
            opening: is_fixed && (self.is_opening || !matches!(place, Place::Line(_))),
        }
    }

    pub(super) fn enter(&mut self, row: Row, tokens: i64, place: Place, text: Option<Size>) {
        if tokens != 0 {
            let (row, from) = (self.sized.rows.insert_full(row).0, self.sized.requests.len());
            let text = text.filter(|_| self.held < MOST_HELD);
            (self.sum, self.held) = (self.sum + tokens, self.held + text.as_ref().map_or(0, bytes));
            self.live.push((self.sized.things.len(), text));
            self.sized.things.push(Thing { row, tokens, from, to: usize::MAX, place });
        }
    }

    pub(super) fn remove(&mut self, is_gone: impl Fn(Place, &Label) -> bool) {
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
        if !abandoned.is_empty() {
            let is_gone =
                |place, _: &Label| matches!(place, Place::Line(it) if abandoned.contains(&it));
            self.end_the_likeliest(billed, &[self.live_where(is_gone)]);
        }
        let has_fallen =
            self.sized.requests.last().is_some_and(|it| it.bill.billed() as i64 > billed);
        let is_prompted = take(&mut self.is_prompted);
        if (is_prompted || has_fallen) && self.sum - billed >= LEAST_DROP {
            let is_thinking =
                |it: &Label| it.cause == Cause::Model && it.name.as_deref() == Some("thinking");
            let thinking = self.live_where(|_, label| is_thinking(label));
            let mut results =
                self.live_where(|_, label| has_fallen && label.cause == Cause::Result);
            results.truncate(results.len().saturating_sub(KEPT_RESULTS));
            results.retain(|it| self.sized.things[*it].from < self.sized.requests.len());
            // In mid-turn nothing else can have changed, and some releases then clear only the oldest.
            let mut excess = self.sum - billed;
            results.retain(|it| {
                let tokens = self.sized.things[*it].tokens;
                excess -= tokens;
                is_prompted || excess > -tokens / 2
            });
            self.end_the_likeliest(
                billed,
                &[[&thinking[..], &results].concat(), thinking, results],
            );
        }
    }

    /// Ends the set of things whose loss comes nearest to the bill, if it explains most of the fall.
    fn end_the_likeliest(&mut self, billed: i64, sets: &[Vec<usize>]) {
        let excess = self.sum - billed;
        let size = |set: &[usize]| set.iter().map(|it| self.sized.things[*it].tokens).sum::<i64>();
        let misses = sets.iter().map(|set| ((excess - size(set)).abs(), set));
        if let Some((_, set)) = misses.filter(|(miss, _)| miss * 2 < excess).min() {
            self.end(set);
        }
    }

    /// Makes the things in the conversation add up to this request's bill.
    fn settle(
        &mut self,
        request: BilledRequest,
        mut unsized_things: Vec<(Part, Place)>,
        place: Place,
    ) {
        let (bill, is_first) = (request.bill.billed() as i64, self.sized.requests.is_empty());
        // Without the start, the rest of the bill is the fixed load and the conversation in one. A
        // compaction takes the conversation out, and then the fixed load shows.
        let is_base = !self.has_base && self.is_opening && !(is_first && self.sized.lacks_start);
        self.has_base |= is_base;
        let place = if is_base { Place::Base } else { place };
        let mut frames = take(&mut self.frames) + TEXT_FRAME;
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
        if is_base && !self.has_head || is_first && self.sized.lacks_start {
            let label = match is_base {
                true => Label::of(Cause::Fixed),
                false => Label::new(Cause::Unexplained, "", "before the transcript"),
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
        self.enter(Row::billed(Label::of(Cause::Unexplained)), left - framing, place, None);
        self.sized.requests.push(request);
        self.is_opening = false;
    }
}

fn answers() -> Row {
    Row::billed(Label::new(Cause::Model, "", "answers"))
}
