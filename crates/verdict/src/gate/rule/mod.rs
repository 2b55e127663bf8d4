//! A jq expression that has to be true of each client's report.

mod strict;
mod view;
pub mod worker;

use serde::Deserialize;
use serde_json::Value;
use tare_ledger::{Cost, Gap, Total, Which};
use tare_stream::Unit;

use self::view::RuleInput;
use crate::gate::{Check, Comparison, Gate, Level, Outcome, absence};

/// A `[rule.NAME]` of a budget, or an `--assert`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub assert: String,
    /// What to say when it is false.
    pub message: Option<String>,
    #[serde(default)]
    pub level: Level,
    pub client: Option<String>,
    pub unit: Option<Unit>,
}

/// What rules are shown beyond a client's totals and the user's items.
pub struct Shown<'a> {
    /// The changes since a baseline.
    pub changes: Vec<&'a Comparison>,
    /// Whether the client's own items are among the items.
    pub builtin: bool,
}

impl Rule {
    /// One check for each client that the rule is about.
    pub fn judge(&self, name: &str, gate: &Gate, shown: &Shown) -> Vec<Check> {
        if let Some(why) = gate.refusal(false) {
            return vec![Check::new(name, None, Outcome::Unknown, why)];
        }
        if let Some(id) = self.client.as_ref().filter(|id| !gate.stream.accounts.contains_key(*id))
        {
            let (result, message) = absence::of_client(id);
            return vec![Check::new(name, None, result, message)];
        }
        let judge = |account| {
            let ledger = gate.ledger(account, self.unit);
            let is_theirs = |it: &&Comparison| it.client == account.id && it.unit == ledger.unit;
            let mut costs = Cost::all(ledger);
            costs.extend(shown.builtin.then(|| Cost::builtin(ledger)).into_iter().flatten());
            let comparison = shown.changes.iter().copied().find(is_theirs);
            let total = Total::of(ledger, gate.ledgers);
            let broken =
                |why| (Outcome::Unknown, format!("`{}` is broken: {why}", self.assert.trim()));
            let judged = self.result(&RuleInput { ledger, total, costs, comparison });
            let (result, message) = judged.map_or_else(broken, |it| (self.level.cap(it.0), it.1));
            Check::new(name, Some(&account.id), result, message)
        };
        gate.stream.accounts.values().filter(|it| it.is_meant(&self.client)).map(judge).collect()
    }

    fn result(&self, facts: &RuleInput) -> anyhow::Result<(Outcome, String)> {
        let ledger = facts.ledger;
        if let Some(why) = &ledger.unusable {
            return Ok((Outcome::Unknown, why.clone()));
        }
        let missing = self.gap(facts).map(Gap::sentence);
        let cases = view::cases(facts, missing.is_some())?;
        let which = if self.reads_own_load() { Which::WholeRequest } else { Which::PerRequest };
        let doubt = ledger.uncertainty(ledger.rows_in(which), which).sentence();
        let (result, message) =
            decide(&self.assert, cases, view::weightless(facts)?, missing, &doubt)?;
        Ok((result, self.message.clone().filter(|_| result == Outcome::Fail).unwrap_or(message)))
    }

    /// Something that is missing from a figure that the rule may read.
    fn gap<'a>(&self, facts: &RuleInput<'a>) -> Option<&'a Gap> {
        let ledger = facts.ledger;
        let lists_own_load = facts.costs.iter().any(|cost| cost.of == "builtin");
        let reads_own_load = ledger.is_whole() && (self.reads_own_load() || lists_own_load);
        let unread = ledger.conversation.as_ref().and_then(|it| it.gap.as_ref());
        (ledger.gaps.first())
            .or(ledger.deferred_gaps.first().filter(|_| self.assert.contains("fully_loaded")))
            .or(ledger.builtin_gaps.first().filter(|_| reads_own_load))
            .or(unread.filter(|_| self.assert.contains("conversation")))
    }

    fn reads_own_load(&self) -> bool {
        ["whole_request", "builtin", "room"].iter().any(|field| self.assert.contains(field))
    }
}

/// Whether `code` is true in all the `cases`, which differ because of `doubt`. If something is
/// `missing`, that could make a rule true, such as that some tool is there. Only a ceiling can then
/// fail: a rule that is true of the `weightless` case, in which every size is zero.
pub fn decide(
    code: &str,
    cases: Vec<Value>,
    weightless: Value,
    missing: Option<String>,
    doubt: &str,
) -> anyhow::Result<(Outcome, String)> {
    let answers = worker::ask(code, cases)?;
    let is_ceiling = || worker::ask(code, vec![weightless]).is_ok_and(|answer| answer == [true]);
    let is_false = !answers.contains(&true) && (missing.is_none() || is_ceiling());
    let (result, words) = match missing {
        _ if is_false => (Outcome::Fail, "is false".to_owned()),
        Some(why) => (Outcome::Unknown, format!("cannot be judged: {why}")),
        None if answers.contains(&false) => {
            (Outcome::Unknown, format!("could go either way: {doubt}"))
        }
        None => (Outcome::Pass, "is true".to_owned()),
    };
    Ok((result, format!("`{}` {words}", code.trim())))
}
