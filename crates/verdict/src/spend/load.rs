//! What the fixed load really came to, for the bill and the plan.

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::Date;
use tare_plan::Saving;
use tare_stream::{Cause, Spend, Turn};
use tare_tokens::models::prices::Price;

use super::{Sum, day_of, is_fixed_load, tokens};
use crate::bill::rounded;

/// What each client's past sessions paid for their fixed load.
#[derive(Clone, Debug, Default)]
pub struct Spending(BTreeMap<String, OnRecord>);

/// One client's.
#[derive(Clone, Debug, Default)]
pub struct OnRecord {
    /// How many requests were billed.
    pub requests: u64,
    /// Their fixed load.
    pub whole: Sum,
    /// The user's part of that.
    pub added: Sum,
    /// Whether a transcript does not tell the user's part from the client's, so that `added` lacks some.
    pub is_blended: bool,
    billed: i64,
    main_requests: u64,
    /// The fixed load of the main conversations, without subagents.
    main: Sum,
    span: Option<(Date, Date)>,
    /// The models of the main conversations.
    models: BTreeSet<String>,
}

impl Spending {
    /// Adds a request.
    pub fn turn(&mut self, turn: &Turn) {
        let record = self.0.entry(turn.conversation.client.clone()).or_default();
        record.requests += 1;
        if turn.conversation.agent.is_none() {
            record.main_requests += 1;
            record.models.extend(turn.rate.model.clone());
        }
        record.billed = record.billed.saturating_add(tokens(turn.billed));
        if let Some(day) = day_of(turn.date.as_deref()).and_then(|day| day.parse().ok()) {
            let (first, last) = record.span.unwrap_or((day, day));
            record.span = Some((first.min(day), last.max(day)));
        }
    }

    /// Adds a thing that requests carried.
    pub fn spend(&mut self, spend: &Spend) {
        if !is_fixed_load(spend) {
            return;
        }
        let record = self.0.entry(spend.conversation.client.clone()).or_default();
        record.whole += Sum::of(spend);
        record.is_blended |= spend.cause == Cause::Fixed;
        if spend.cause == Cause::Added {
            record.added += Sum::of(spend);
        }
        if spend.conversation.agent.is_none() {
            record.main += Sum::of(spend);
        }
    }

    /// That of one client, if it has any request.
    pub fn of(&self, client: &str) -> Option<&OnRecord> {
        self.0.get(client).filter(|record| record.billed > 0)
    }

    /// What cutting `cut` tokens `of` today's load would have saved in the main conversations.
    /// Subagents are left out, since they need not have carried what is cut.
    pub fn saving(&self, client: &str, cut: u64, of: u64) -> Option<Saving> {
        let record = self.of(client).filter(|record| record.main.carried > 0)?;
        let (carried, dollars) = (record.main.carried as f64, record.main.dollars);
        // Sessions with a smaller load than today's cannot have had all of the cut.
        let in_proportion = carried * (cut as f64 / of.max(1) as f64).min(1.0);
        let saved = (cut as f64 * record.main_requests as f64).min(in_proportion);
        Some(Saving {
            price_assumed_from: record.price_assumed_from(),
            share_of_input: rounded(saved / record.billed as f64),
            dollars_per_30_days: record.per_30_days(dollars),
            saves_dollars_per_30_days: record.per_30_days(dollars.map(|it| it * saved / carried)),
        })
    }
}

impl OnRecord {
    /// The days from the first request to the last, counting both.
    pub fn days(&self) -> Option<u64> {
        self.span.map(|(first, last)| last.duration_since(first).as_hours() as u64 / 24 + 1)
    }

    /// What a figure for all those days comes to in 30.
    pub fn per_30_days(&self, figure: Option<f64>) -> Option<f64> {
        Some(rounded(figure? * 30.0 / self.days()? as f64))
    }

    /// A model whose price stands in for that of a main conversation's.
    pub fn price_assumed_from(&self) -> Option<&'static str> {
        self.models.iter().find_map(|model| Price::of(model)?.assumed_from)
    }

    /// The fixed load's share of all input.
    pub fn share_of_input(&self) -> f64 {
        rounded(self.whole.carried as f64 / self.billed as f64)
    }
}
