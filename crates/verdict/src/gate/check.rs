//! The `check` record: what became of one limit or rule.

use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};
use tare_cli::Exit;
use tare_cli::wording::signed;
use tare_stream::Range;
use tare_stream::amount::difference;

/// A check's result, from the best to the worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Pass,
    Warn,
    #[default]
    Unknown,
    /// Worse than `Unknown`: what is certainly over stays over, whatever else is missing.
    Fail,
}

impl Outcome {
    pub fn exit(self) -> Exit {
        match self {
            Self::Pass | Self::Warn => Exit::Fine,
            Self::Unknown => Exit::Trouble,
            Self::Fail => Exit::Over,
        }
    }
}

/// Whether a limit can fail the gate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Warn,
    #[default]
    Fail,
}

impl Level {
    /// A limit that may only warn does no more when it cannot be judged.
    pub fn cap(self, outcome: Outcome) -> Outcome {
        match self {
            Self::Warn => outcome.min(Outcome::Warn),
            Self::Fail => outcome,
        }
    }
}

/// One of the things that a sum is made of.
#[derive(Clone, Debug, Serialize)]
pub struct Summand {
    pub name: String,
    pub value: i64,
}

impl Summand {
    pub fn new(name: &str, size: u64) -> Self {
        Self { name: name.to_owned(), value: difference(size, 0) }
    }
}

#[derive(Clone, Debug, Default, Serialize)]
#[serde(tag = "kind", rename = "check")]
pub struct Check {
    /// The flag, or the name in the budget.
    pub name: String,
    pub client: Option<String>,
    /// The start folder that it is about, if that is not the project's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    pub result: Outcome,
    /// The result in a sentence.
    pub message: String,
    /// A unit, or `tools`.
    pub unit: Option<&'static str>,
    pub value: Option<i64>,
    pub range: Option<Range>,
    pub limit: Option<u64>,
    /// How far over the limit it certainly is.
    pub over_by: Option<u64>,
    pub heaviest: Vec<Summand>,
    /// For a failure, the flags that accept it with a reason.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accept: Option<String>,
    /// Checks with the same result and cause share a line for people. By default it is the message.
    #[serde(skip)]
    pub cause: Option<String>,
}

impl Check {
    /// Whether it cannot be judged because its limit lies within its range.
    pub fn may_be_over(&self) -> bool {
        self.result == Outcome::Unknown
            && self.range.zip(self.limit).is_some_and(|(range, max)| range.high > max)
    }

    /// A check without figures.
    pub fn new(name: &str, client: Option<&str>, result: Outcome, why: impl Into<String>) -> Self {
        let (name, client) = (name.to_owned(), client.map(str::to_owned));
        Self { name, client, result, message: why.into(), ..Self::default() }
    }
}

/// The largest few of `parts`, and the words that name them.
pub fn heaviest(mut parts: Vec<Summand>, heading: &str) -> (Vec<Summand>, String) {
    parts.retain(|part| part.value > 0);
    parts.sort_by_key(|part| std::cmp::Reverse(part.value));
    parts.truncate(3);
    let name = |part: &Summand| format!("{} {}", part.name, signed(part.value));
    let names = parts.iter().map(name).collect::<Vec<_>>().join(", ");
    let words = if parts.is_empty() { String::new() } else { format!("; {heading}: {names}") };
    (parts, words)
}

/// The worst result of all.
pub fn worst(checks: &[Check]) -> Option<Outcome> {
    checks.iter().map(|check| check.result).max()
}

/// The cause of a total that is over its limit, where it is not known what has grown.
pub const TOTALS: &str = "the totals";

/// The flags that raise every limit of a budget that is exceeded.
pub const RAISE_ALL: &str = "--raise all --why TEXT";

/// The flags of each run that it takes to accept all that a budget can. Mostly it takes one; a
/// sub-project has a budget of its own.
pub fn acceptances(checks: &[Check]) -> Vec<&str> {
    let ways: IndexSet<&str> = checks.iter().filter_map(|check| check.accept.as_deref()).collect();
    let (raises, mut ways): (Vec<_>, Vec<_>) =
        ways.into_iter().partition(|it| it.starts_with("--raise"));
    let is_one = raises.len() == 1 && !checks.iter().any(Check::may_be_over);
    ways.extend(raises.first().map(|only| if is_one { only } else { RAISE_ALL }));
    ways
}

/// The checks for people, the worst first, with one line for all that have the same cause.
pub fn lines(checks: &[Check], name_clients: bool) -> Vec<(Outcome, String)> {
    let mut groups: IndexMap<(Outcome, &str), Vec<&Check>> = IndexMap::new();
    let (passed, others): (Vec<_>, Vec<_>) =
        checks.iter().partition(|it| it.result == Outcome::Pass);
    for check in others {
        // A total that may be over says nothing new beside one that is.
        let is_beside = |it: &&Check| {
            it.result == Outcome::Fail
                && (&it.client, &it.folder) == (&check.client, &check.folder)
                && it.accept.is_some()
        };
        let leader = checks.iter().find(is_beside).filter(|_| check.may_be_over());
        let leader = leader.unwrap_or(check);
        let cause = leader.cause.as_ref().unwrap_or(&leader.message);
        groups.entry((leader.result, cause)).or_default().push(check);
    }
    groups.values_mut().for_each(|all| all.sort_by_key(|check| std::cmp::Reverse(check.result)));
    let groups = groups.into_values().chain(passed.into_iter().map(|check| vec![check]));
    let mut lines = Vec::from_iter(groups.map(|all| (all[0].result, line(&all, name_clients))));
    lines.sort_by_key(|(result, _)| std::cmp::Reverse(*result));
    let last_failure = lines.iter_mut().rfind(|(result, _)| *result == Outcome::Fail);
    let ways = acceptances(checks);
    if let Some((_, line)) = last_failure.filter(|_| !ways.is_empty()) {
        *line += &format!("; to accept this, add {}", ways.join(", and in another run "));
    }
    lines
}

/// The first check in full, with the clients and the names of the others.
fn line(checks: &[&Check], name_clients: bool) -> String {
    let first = checks[0];
    let clients: IndexSet<&str> = checks.iter().filter_map(|it| it.client.as_deref()).collect();
    let clients = Vec::from_iter(clients).join(", ");
    let clients =
        if name_clients && !clients.is_empty() { format!(" for {clients}") } else { String::new() };
    let folder = first.folder.as_ref().map(|it| format!(" in {it}")).unwrap_or_default();
    let names: IndexSet<String> = checks.iter().map(|it| format!("[{}]", it.name)).collect();
    let also = match names.len() {
        1 => String::new(),
        2..=4 => format!("; likewise {}", Vec::from_iter(names).split_off(1).join(", ")),
        all => format!("; likewise {} more limits", all - 1),
    };
    format!("[{}{clients}{folder}] {}{also}", first.name, first.message)
}
