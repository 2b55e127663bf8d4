//! How the fixed load moved from one session to the next.

use std::collections::{BTreeMap, HashSet};
use std::io::Write;

use anyhow::ensure;
use tare_cli::Env;
use tare_cli::flags::Args;
use tare_ledger::Size;
use tare_stream::{Cause, Move, Mover, Spend, Turn, word};

use super::{is_fixed_load, tokens};
use crate::output::{Output, moves};

/// The client's own parts that differ between sessions though nothing was changed.
const NOISE: [&str; 5] = ["git-status", "environment", "folders", "reminders", "server-notices"];
/// Dates, ids and paths move an item by fewer tokens than this.
const SMALLEST_MOVE: i64 = 20;
/// A figure that is taken from the bill is trusted to this many tokens. Git status can move a lump
/// that holds it by more.
const SMALLEST_IN_BILL: i64 = 100;
const SMALLEST_IN_LUMP: i64 = 500;
/// The name of what an older transcript does not hold. Who moved it can only be guessed.
pub const LUMP: &str = "prompt, tools and instruction files";

/// The sessions that can be compared: their client, project, model, and whether they were headless.
type Likeness = (String, Option<String>, Option<String>, bool);
/// One part of a load. Those of the client come with `Mover::Client`.
type Part = (Mover, String);

/// How one session started.
struct Start {
    turn: Turn,
    parts: BTreeMap<Part, i64>,
    /// What was billed for the first request, less all that is known to have been in it.
    rest: i64,
}

impl Start {
    fn load(&self) -> i64 {
        self.parts.values().sum()
    }

    fn is_lump(&self) -> bool {
        self.parts.keys().any(|part| part.1 == LUMP)
    }
}

/// The starts of main conversations, in any order.
#[derive(Default)]
pub struct Changes(BTreeMap<Likeness, Vec<Start>>);

/// What moved between a session and the last one like it.
pub struct Step<'a> {
    /// The first request of each.
    pub turns: [&'a Turn; 2],
    /// The size of the earlier one's fixed load.
    pub before: i64,
    /// The largest first.
    pub moves: Vec<Move>,
}

impl Step<'_> {
    /// By how much the load grew.
    pub fn growth(&self) -> i64 {
        self.moves.iter().map(|moved| moved.tokens).sum()
    }
}

impl Changes {
    /// Adds a session's first request, with the things that it carried.
    pub fn add(&mut self, turn: Turn, things: &[Spend]) {
        let mut parts = BTreeMap::new();
        // What the API adds is sized from the bill, and so belongs to the rest.
        let things = things.iter().filter(|it| it.of.as_deref() != Some("api"));
        for spend in things.clone().filter(|it| it.opening && is_fixed_load(it)) {
            let is_noise = spend.cause == Cause::Client
                && NOISE.iter().any(|it| spend.name.as_deref() == Some(it));
            if !is_noise && spend.of.as_deref() != Some("reminder") {
                *parts.entry(part_of(spend)).or_default() += spend.tokens;
            }
        }
        // No request is without a load, so this one's could not be told from its bill.
        if parts.values().sum::<i64>() <= 0 {
            return;
        }
        let known = things.filter(|it| it.cause != Cause::Unexplained && it.carried != 0);
        let rest = tokens(turn.billed) - known.map(|it| it.tokens).sum::<i64>();
        let place = &turn.conversation;
        let likeness =
            (place.client.clone(), place.project.clone(), turn.rate.model.clone(), turn.headless);
        let starts = self.0.entry(likeness).or_default();
        // A forked session repeats the first request of the one that it was forked from.
        if turn.id.is_none() || starts.iter().all(|other| other.turn.id != turn.id) {
            let place = starts.partition_point(|other| other.turn.date < turn.date);
            starts.insert(place, Start { turn, parts, rest });
        }
    }

    /// Whether the newest session has an earlier one like it.
    pub fn can_compare_newest(&self) -> bool {
        self.newest_kind().is_some_and(|starts| starts.len() > 1)
    }

    fn newest_kind(&self) -> Option<&Vec<Start>> {
        self.0.values().max_by_key(|starts| starts.last().map(|start| &start.turn.date))
    }

    /// When the newest session started.
    pub fn newest_date(&self) -> Option<&str> {
        self.newest_kind()?.last()?.turn.date.as_deref()
    }

    /// Writes the moves of the sessions whose date `is_wanted`, as the flags of `verdict` ask.
    pub fn write(
        &self,
        args: &Args,
        env: &Env,
        is_wanted: &dyn Fn(Option<&str>) -> bool,
        out: &mut dyn Write,
    ) -> anyhow::Result<()> {
        let mut others = crate::COMMAND.own_flags().map(|flag| flag.name());
        let other =
            others.find(|name| args.has(name) && !["format", "top", "verbose"].contains(name));
        let hint = if other == Some("max-increase") { ", unless with --format hook" } else { "" };
        ensure!(other.is_none(), "--{} is not for --changes{hint}", other.unwrap_or_default());
        let mut steps = Vec::from_iter(self.0.values().flat_map(|starts| steps(starts)));
        steps.retain(|step| is_wanted(step.turns[1].date.as_deref()));
        let compared = steps.len();
        steps.retain(|step| !step.moves.is_empty());
        steps.sort_by_key(|step| &step.turns[1].date);
        moves::write(&Output::new(args, env)?, &steps, compared, out)
    }

    /// A line for the user, if the newest session's load grew by more than `--max-increase`.
    pub fn alarm(&self, args: &Args) -> anyhow::Result<Option<String>> {
        let most = args.parsed("max-increase")?.unwrap_or(Size::Percent(2.0));
        let newest = self.newest_kind().and_then(|starts| steps(starts).pop());
        let is_over = |step: &Step| step.growth() > tokens(most.of(step.before.unsigned_abs()));
        Ok(newest.filter(is_over).as_ref().map(moves::alarm))
    }
}

/// A server's or a plugin's items are one part, since they come and go together.
fn part_of(spend: &Spend) -> Part {
    let name = spend.name.clone().unwrap_or_else(|| word(&spend.cause));
    let name = match &spend.of {
        // A file is known by its path.
        Some(of) if of != "memory" => format!("{of} {name}"),
        _ => name,
    };
    let is_accounts = spend.scope.as_ref().is_some_and(|scope| word(scope) == "account");
    match (spend.cause, spend.plugin.clone(), spend.server.clone()) {
        (Cause::Fixed, ..) => (Mover::You, LUMP.to_owned()),
        (_, _, server) if is_accounts => (Mover::Account, server.unwrap_or(name)),
        (Cause::Client, ..) => (Mover::Client, name),
        (_, Some(plugin), _) => (Mover::Plugin, plugin),
        (_, _, Some(server)) => (Mover::Server, server),
        _ => (Mover::You, name),
    }
}

fn steps(starts: &[Start]) -> Vec<Step<'_>> {
    let mut seen = HashSet::new();
    let steps = starts.array_windows().map(|[before, after]| {
        seen.extend(&before.parts);
        let moved = |(by, name): Part, tokens| {
            let place = &after.turn.conversation;
            let (client, project) = (place.client.clone(), place.project.clone());
            let (session, date) = (place.session.clone(), after.turn.date.clone());
            Move { client, project, session, date, by, name, tokens }
        };
        let mut moves = Vec::from_iter(
            differences(before, after, &seen).into_iter().map(|(part, by)| moved(part, by)),
        );
        moves.sort_by_key(|moved| -moved.tokens.abs());
        Step { turns: [&before.turn, &after.turn], before: before.load(), moves }
    });
    steps.collect()
}

/// `seen` has every size that a part had in an earlier session.
fn differences(
    before: &Start,
    after: &Start,
    seen: &HashSet<(&Part, &i64)>,
) -> BTreeMap<Part, i64> {
    let is_upgrade = before.turn.version != after.turn.version;
    let lump = (if is_upgrade { Mover::Client } else { Mover::You }, LUMP.to_owned());
    if before.is_lump() != after.is_lump() {
        // Only the bills can be compared, and one of them has the noise in it.
        let by = after.load() + after.rest - before.load() - before.rest;
        return BTreeMap::from_iter((by.abs() >= SMALLEST_IN_LUMP).then_some((lump, by)));
    }
    let mut changes = after.parts.clone();
    before.parts.iter().for_each(|(part, size)| *changes.entry(part.clone()).or_default() -= size);
    let has_users =
        changes.iter().any(|(part, by)| part.0 != Mover::Client && by.abs() >= SMALLEST_MOVE);
    let mut moves = BTreeMap::new();
    for (part, by) in changes {
        // Within one release, the client's own parts shrink with a setting, and come back when
        // that is undone. Its headings follow the user's items. What is new was switched on remotely.
        let was_seen = after.parts.get_key_value(&part).is_some_and(|it| seen.contains(&it));
        let mover = match part.0 {
            Mover::Client if is_upgrade => Mover::Client,
            Mover::Client if by < 0 || was_seen || has_users => Mover::You,
            Mover::Client => Mover::Account,
            other => other,
        };
        let part = match part.1 {
            name if name == LUMP && by.abs() < SMALLEST_IN_LUMP => continue,
            name if name == LUMP => lump.clone(),
            _ if by.abs() < SMALLEST_MOVE => (mover, "smaller changes".to_owned()),
            name => (mover, name),
        };
        *moves.entry(part).or_default() += by;
    }
    moves.retain(|_, by: &mut i64| by.abs() >= SMALLEST_MOVE);
    let in_bill = after.rest - before.rest;
    if !after.is_lump() && in_bill.abs() >= SMALLEST_IN_BILL {
        moves.insert((Mover::Provider, "the bill for the same text".to_owned()), in_bill);
    }
    moves
}
