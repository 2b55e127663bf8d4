//! Adds up `turn` and `spend` records in every way that the report shows.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::str::FromStr;

use indexmap::IndexMap;
use serde::de::value::{Error, StrDeserializer};
use serde::{Deserialize, Serialize};
use tare_stream::{CacheMiss, Cause, InputTokens, Spend, Turn, Warning, word};

use super::{Sum, day_of, is_fixed_load, tokens};

/// From this size on, a tool's result counts as large.
pub const LARGE_RESULT: i64 = 5000;
/// How many of the costliest single things are kept.
const MOST_SINGLES: usize = 100;

/// What spending is added up by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum By {
    Plugin,
    Server,
    Kind,
    Scope,
    Cause,
    Tool,
    Agent,
    Project,
    Session,
    Day,
}

impl FromStr for By {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::deserialize(StrDeserializer::new(name))
    }
}

impl By {
    /// Those of a prediction, and then those that only past sessions have.
    pub const NAMES: &[&str] = &[
        "plugin", "server", "kind", "scope", "cause", "tool", "agent", "project", "session", "day",
    ];

    /// The group that a thing is in. The names in brackets are ours.
    fn group_of(self, spend: &Spend) -> String {
        let is_tool = spend.cause == Cause::Result || spend.of.as_deref() == Some("tool");
        let name = match self {
            Self::Plugin => spend.plugin.clone(),
            Self::Server => spend.server.clone(),
            Self::Kind => spend.of.clone().or_else(|| Some(word(&spend.cause))),
            Self::Scope => spend.scope.as_ref().map(word),
            Self::Cause => Some(word(&spend.cause)),
            Self::Tool => spend.name.clone().filter(|_| is_tool),
            Self::Agent => spend.conversation.agent.clone().or_else(|| Some("(main)".to_owned())),
            Self::Project => spend.conversation.project.clone(),
            Self::Session => Some(spend.conversation.session.clone()),
            Self::Day => None,
        };
        name.unwrap_or_else(|| format!("(no {})", word(&self)))
    }
}

/// The `spent` record: the whole bill.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(tag = "kind", rename = "spent")]
pub struct Spent {
    /// The ids of the clients.
    pub clients: BTreeSet<String>,
    /// The day of the oldest request, in UTC.
    pub first: Option<String>,
    /// The day of the newest.
    pub last: Option<String>,
    /// How many sessions there were.
    pub sessions: u64,
    /// How many `turn` records there were.
    pub requests: u64,
    /// Their input.
    pub billed: u64,
    /// The same, by what the cache did with it.
    pub input: InputTokens,
    /// Their output.
    pub output: u64,
    /// All input and all dollars, side requests included.
    #[serde(flatten)]
    pub all: Sum,
    /// The part of that which was the fixed load.
    pub fixed_load: Sum,
    /// How many parts of the transcripts could not be read.
    pub gaps: u64,
}

/// The `group` record: what the things of one group came to.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", rename = "group")]
pub struct Group {
    /// What the groups are.
    pub by: By,
    /// Which this is.
    pub name: String,
    /// Its input and its dollars.
    #[serde(flatten)]
    pub sum: Sum,
    /// See [`Summary::share`].
    pub share: f64,
}

/// What makes things in different conversations the same thing.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[allow(missing_docs)]
pub struct Thing {
    pub cause: Cause,
    pub name: Option<String>,
    pub server: Option<String>,
    pub plugin: Option<String>,
    pub agent: Option<String>,
}

/// How often something happened, and what it came to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Times {
    /// How often.
    pub count: u64,
    /// The sizes of all, added up.
    pub tokens: i64,
    /// What carrying them cost.
    pub sum: Sum,
}

impl Times {
    fn add(&mut self, count: u64, tokens: i64, sum: Sum) {
        self.count += count;
        self.tokens = self.tokens.saturating_add(tokens);
        self.sum += sum;
    }
}

/// All that the report says of past sessions.
#[derive(Default)]
pub struct Summary {
    /// The bill.
    pub total: Spent,
    /// Each thing, over all conversations.
    pub things: IndexMap<Thing, Sum>,
    /// Each day's bill.
    pub days: BTreeMap<String, Sum>,
    /// The costliest things that joined a conversation on its way, the costliest first.
    pub singles: Vec<Spend>,
    /// By type of subagent: its starts, and the fixed load that it started with.
    pub subagents: BTreeMap<String, Times>,
    /// By tool: its results of [`LARGE_RESULT`] tokens or more.
    pub large_results: BTreeMap<String, Times>,
    /// The requests that missed the cache, and what they paid more than a read would have cost.
    pub rewrites: BTreeMap<CacheMiss, Times>,
    /// What the reader said of the transcripts.
    pub warnings: Vec<Warning>,
    by: Option<By>,
    groups: IndexMap<String, Sum>,
    /// The day of each session's latest request, which its side requests are put down to.
    sessions: HashMap<String, String>,
    /// Each subagent that has started, by session and id.
    started: BTreeSet<(String, Option<String>)>,
}

const NO_DAY: &str = "(no day)";

impl Summary {
    pub(super) fn new(by: Option<By>) -> Self {
        Self { by, ..Self::default() }
    }

    pub(super) fn turn(&mut self, turn: &Turn) {
        let (total, conversation) = (&mut self.total, &turn.conversation);
        let sum = Sum::new(tokens(turn.billed), turn.dollars);
        total.clients.insert(conversation.client.clone());
        total.requests += 1;
        total.billed = total.billed.saturating_add(turn.billed);
        total.input = total.input + turn.input;
        total.output = total.output.saturating_add(turn.output);
        total.all += sum;

        let day = day_of(turn.date.as_deref()).unwrap_or(NO_DAY);
        *self.days.entry(day.to_owned()).or_default() += sum;
        self.sessions.insert(conversation.session.clone(), day.to_owned());
        total.sessions = self.sessions.len() as u64;
        let days = || self.days.keys().filter(|day| *day != NO_DAY);
        (total.first, total.last) = (days().next().cloned(), days().next_back().cloned());
        if let Some(agent) = &conversation.agent
            && self.started.insert((conversation.session.clone(), conversation.agent_id.clone()))
        {
            self.subagents.entry(agent.clone()).or_default().count += 1;
        }

        if let Some(miss) = turn.rewritten_after {
            let size = tokens(turn.rewritten);
            self.rewrites.entry(miss).or_default().add(
                1,
                size,
                Sum::new(size, turn.rewritten_dollars),
            );
        }
    }

    pub(super) fn spend(&mut self, spend: &Spend) {
        let (sum, Spend { cause, conversation, .. }) = (Sum::of(spend), spend);
        let [name, server, plugin, agent] =
            [&spend.name, &spend.server, &spend.plugin, &conversation.agent].map(Option::clone);
        *self.things.entry(Thing { cause: *cause, name, server, plugin, agent }).or_default() +=
            sum;
        if let Some(by) = self.by {
            *self.groups.entry(by.group_of(spend)).or_default() += sum;
        }
        if is_fixed_load(spend) {
            self.total.fixed_load += sum;
            if let Some(agent) = &conversation.agent {
                let size = if spend.opening { spend.tokens } else { 0 };
                self.subagents.entry(agent.clone()).or_default().add(0, size, sum);
            }
        }
        match cause {
            Cause::Side => {
                let day = self.sessions.get(&conversation.session).map_or(NO_DAY, String::as_str);
                *self.days.entry(day.to_owned()).or_default() += sum;
                self.total.all += sum;
            }
            Cause::Result if spend.tokens >= LARGE_RESULT => {
                let tool = spend.name.clone().unwrap_or_else(|| "a tool".to_owned());
                self.large_results.entry(tool).or_default().add(1, spend.tokens, sum);
            }
            _ => {}
        }
        if matches!(cause, Cause::Result | Cause::Loaded | Cause::Summary) {
            let cost = |it: &Spend| (it.dollars, it.carried);
            let place = self.singles.partition_point(|other| cost(other) >= cost(spend));
            if place < MOST_SINGLES {
                self.singles.insert(place, spend.clone());
                self.singles.truncate(MOST_SINGLES);
            }
        }
    }

    /// Whether every request has a price, so that shares can be of the dollars.
    pub fn is_priced(&self) -> bool {
        !self.total.all.floor && self.total.all.dollars.is_some_and(|all| all > 0.0)
    }

    /// A sum's share of all dollars, or of all input if some request has no price.
    pub fn share(&self, sum: Sum) -> f64 {
        let all = self.total.all;
        crate::bill::rounded(match all.dollars.filter(|_| self.is_priced()) {
            Some(dollars) => sum.dollars.unwrap_or_default() / dollars,
            None => sum.carried as f64 / all.carried.max(1) as f64,
        })
    }

    /// What each cause came to.
    pub fn causes(&self) -> BTreeMap<Cause, Sum> {
        let mut causes = BTreeMap::<_, Sum>::new();
        self.things.iter().for_each(|(thing, sum)| *causes.entry(thing.cause).or_default() += *sum);
        causes
    }

    /// The groups that `--by` asked for, if it was given: days in order, and others by their share.
    pub fn groups(&self) -> Option<Vec<Group>> {
        let by = self.by?;
        let group = |(name, sum): (&String, &Sum)| Group {
            by,
            name: name.clone(),
            sum: *sum,
            share: self.share(*sum),
        };
        if by == By::Day {
            return Some(self.days.iter().map(group).collect());
        }
        let mut groups = Vec::from_iter(self.groups.iter().map(group));
        groups.sort_by(|a, b| b.share.total_cmp(&a.share).then(a.name.cmp(&b.name)));
        Some(groups)
    }
}
