//! Enters the sessions one after another, so that each billed request counts once.

use std::collections::BTreeMap;

use anyhow::Result;
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use tare_setup::Day;
use tare_setup::transcript::{Bill, Label};
use tare_stream::{Cause, Conversation, InputTokens, Rate, Spend, Warning};
use tare_tokens::models::Claude;
use tare_tokens::models::prices::Price;

use crate::session::{Session, SideRequest, Totals};
use crate::sizing::{Row, key};
use crate::{Found, Sink, charging};

#[derive(Default)]
pub struct Books {
    first_day: Option<Day>,
    /// The ids of the requests that have been entered.
    entered: HashSet<u64>,
    /// They wait until the sessions that they copied from have been entered.
    forks: Vec<Session>,
    /// The client's own totals so far, by the start of their count.
    totals: HashMap<u64, Vec<Totals>>,
    prices: IndexMap<Rate, Option<Price>>,
    has_any: bool,
}

/// The figures of some requests: uncached, read, written, written for an hour, and output.
type Figures = [i64; 5];

/// A request that is known one by one, and is a part of the client's totals. It starts with its date.
type Known = (Option<String>, Rate, Bill);

impl Books {
    pub fn new(first_day: Option<Day>) -> Self {
        Self { first_day, ..Self::default() }
    }

    pub fn add(&mut self, session: Session, sink: &mut Sink) -> Result<()> {
        if session.is_fork() {
            self.forks.push(session);
            return Ok(());
        }
        self.enter(session, sink)
    }

    pub fn close(mut self, sink: &mut Sink) -> Result<()> {
        let mut forks = std::mem::take(&mut self.forks);
        forks.sort_by_cached_key(|it| {
            it.conversations[0].requests.iter().find(|it| !it.is_copy)?.date.clone()
        });
        forks.into_iter().try_for_each(|session| self.enter(session, sink))?;
        let mut notes = Vec::from_iter(self.prices.iter().filter_map(|(rate, price)| {
            let model = rate.model.as_deref().unwrap_or("a model that is not named");
            Some(match price {
                None => format!("no price is known for {model}, so its tokens have no dollars"),
                Some(price) => format!(
                    "{model} has no price on record, and is priced as {}",
                    price.assumed_from?
                ),
            })
        }));
        notes.sort();
        notes.dedup();
        let when = if self.first_day.is_some() { " in that period" } else { "" };
        notes.extend(
            (!self.has_any).then(|| format!("no transcript here has a billed request{when}")),
        );
        notes
            .into_iter()
            .try_for_each(|message| sink(Found::Warning(Warning { message, ..Warning::default() })))
    }

    fn is_in_period(&self, date: &Option<String>) -> bool {
        self.first_day
            .is_none_or(|first| date.as_deref().and_then(Day::of_time).is_none_or(|it| it >= first))
    }

    fn price(&mut self, rate: &Rate) -> Option<Price> {
        self.has_any = true;
        let known = self.prices.get(rate).copied();
        known.unwrap_or_else(|| *self.prices.entry(rate.clone()).or_insert(Price::at(rate)))
    }

    fn enter(&mut self, session: Session, sink: &mut Sink) -> Result<()> {
        let is_fork = session.is_fork();
        let Session { conversations, mut sides, totals, warnings } = session;
        let main = conversations.first().map(|it| Conversation {
            agent: None,
            agent_id: None,
            ..it.of.clone()
        });
        let mut known = Vec::new();
        let mut note = |date: &Option<String>, rate: &Rate, bill| {
            known.extend((!totals.is_empty()).then(|| (date.clone(), rate.clone(), bill)));
        };
        for sized in conversations {
            let mut prices = Vec::new();
            for request in &sized.requests {
                let is_new = request.id.as_deref().is_none_or(|id| self.entered.insert(key(id)));
                if is_new {
                    note(&request.date, &request.rate, request.bill);
                }
                let counts = is_new && self.is_in_period(&request.date);
                let price = counts.then(|| self.price(&request.rate));
                prices.push(price.map(|it| it.map(|it| it.for_request(request.bill.billed()))));
            }
            charging::write(sized, &prices, sink)?;
        }
        sides.retain(|side| side.id.is_none_or(|id| self.entered.insert(id)));
        sides.iter().for_each(|side| note(&side.date, &side.rate, side.bill));
        sides.extend(self.unrecorded(totals, known, is_fork));

        let mut spends: IndexMap<(String, Option<String>), Spend> = IndexMap::new();
        for SideRequest { date, name, rate, bill, is_sum, .. } in sides {
            let Some(main) = main.as_ref().filter(|_| self.is_in_period(&date)) else { continue };
            let price =
                self.price(&rate).map(|it| it.for_request(if is_sum { 0 } else { bill.billed() }));
            let label = Label { detail: rate.model.clone(), ..Label::new(Cause::Side, "", &name) };
            let new = || charging::spend(main, Row::billed(label));
            let spend = spends.entry((name, rate.model)).or_insert_with(new);
            spend.carried += bill.billed() as i64;
            (spend.tokens, spend.requests) = (spend.carried, spend.requests + u64::from(!is_sum));
            let dollars = price.map(|it| it.of_input(bill.input) + it.of_output(bill.output));
            spend.dollars =
                dollars.map(|it| charging::rounded(it + spend.dollars.unwrap_or_default()));
        }
        let found = spends.into_values().map(Found::Spend);
        found.chain(warnings.into_iter().map(Found::Warning)).try_for_each(sink)
    }

    /// What the client's totals have beyond the requests that are known, for each run of the client.
    fn unrecorded(
        &mut self,
        totals: Vec<Totals>,
        mut known: Vec<Known>,
        is_fork: bool,
    ) -> Vec<SideRequest> {
        let mut found = Vec::new();
        for (index, total) in totals.into_iter().enumerate() {
            let is_within = |(date, ..): &mut Known| total.before.is_none() || *date < total.before;
            let run = Vec::from_iter(known.extract_if(.., is_within));
            // The count goes on from where it stood when the run began, also in a fork.
            let began = run.iter().map(|(date, ..)| date).min().unwrap_or(&total.after);
            let earlier = self.totals.entry(total.since).or_default();
            let start = earlier.iter().rfind(|it| index > 0 || it.after <= *began);
            let mut rest: BTreeMap<String, Figures> = BTreeMap::new();
            let mut add = |model: &str, bill: &Bill, sign: i64| {
                let InputTokens { uncached, cache_read, cache_write, cache_write_1h } = bill.input;
                let figures = [uncached, cache_read, cache_write, cache_write_1h, bill.output];
                // The totals have a model as it was asked for, and an answer has it as it is called.
                let model =
                    Claude::named(model).map_or_else(|| model.to_owned(), |it| it.to_string());
                let sums = rest.entry(model).or_default().iter_mut();
                sums.zip(figures).for_each(|(sum, it)| *sum += sign * it as i64);
            };
            total.by_model.iter().for_each(|(model, bill)| add(model, bill, 1));
            start.iter().flat_map(|it| &it.by_model).for_each(|(model, bill)| add(model, bill, -1));
            run.iter()
                .for_each(|(_, rate, bill)| add(rate.model.as_deref().unwrap_or(""), bill, -1));
            // What one name for a model falls short by, another has in excess.
            let mut short: Figures =
                std::array::from_fn(|at| rest.values().map(|it| (-it[at]).max(0)).sum());
            for (model, figures) in rest.into_iter().filter(|_| start.is_some() || !is_fork) {
                let [uncached, cache_read, cache_write, hour, output] = std::array::from_fn(|at| {
                    let covered = figures[at].clamp(0, short[at]);
                    short[at] -= covered;
                    (figures[at] - covered).max(0) as u64
                });
                let cache_write_1h = hour.min(cache_write);
                let input = InputTokens { uncached, cache_read, cache_write, cache_write_1h };
                let bill = Bill { input, output, thinking: 0 };
                let rate = Rate { model: Some(model), ..Rate::default() };
                let (date, name) = (total.after.clone(), "other".into());
                let side = SideRequest { id: None, date, name, rate, bill, is_sum: true };
                found.extend((bill.billed() > 0).then_some(side));
            }
            earlier.push(total);
        }
        found
    }
}
