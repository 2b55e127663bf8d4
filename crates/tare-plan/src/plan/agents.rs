//! Advises a `tools:` list for each of the user's agents, from what it really called.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use tare_cli::wording::counted;
use tare_ledger::allowance::Allowance;
use tare_ledger::book::{Ledger, Ledgers};
use tare_ledger::rows::Costs;
use tare_stream::{Item, ItemKind, Needed, Scope, Used};

use super::MeasureWith;
use super::candidates::callable;
use crate::cut::{Cut, Topic};
use crate::edit::{Edit, Merge};
use crate::setting::MARK;

/// An agent has shown what it needs after so many tasks, or so many requests.
const LEAST_TASKS: u64 = 3;
const LEAST_REQUESTS: u64 = 20;
/// Anything less is not worth a tool.
const LEAST_SAVING: u64 = 100;

/// Each saving is in a request of that agent, measured with the list and without, and with
/// `settings` laid over the user's in both runs. An agent that cannot be measured gets no advice.
pub fn agent_tools(
    ledger: &Ledger,
    settings: &Value,
    allowances: &[Allowance],
    measure: &MeasureWith,
) -> Vec<Cut> {
    let (account, mut all) = (ledger.account, Vec::new());
    let Some(requests) = account.requests().filter(|_| crate::try_command(account).is_some())
    else {
        return all;
    };
    // The main conversation's calls are not put down to the agent that it runs as.
    let is_main = |agent: &Item| {
        account.needs.iter().any(|it| {
            it.of == Needed::Agent && it.name == agent.name && it.why.contains("main agent")
        })
    };
    let is_editable =
        |agent: &Item| matches!(agent.scope, Some(Scope::User | Scope::Project | Scope::Local));
    // A report on one subagent is advised on that one, which its own listing may leave out.
    let measured = account.client.as_ref().and_then(|client| client.agent.as_ref());
    let agents = account
        .items
        .iter()
        .filter(|it| it.kind == ItemKind::Agent && is_editable(it) && !is_main(it));
    let agents = agents.filter(|it| measured.map_or(!it.is_excluded(), |name| it.name == *name));
    for agent in agents.take(if measured.is_some() { 1 } else { usize::MAX }) {
        let (name, made) = (&agent.name, requests.by_agent.get(&agent.name).copied().unwrap_or(0));
        let by_it = account
            .usage
            .values()
            .filter(|it| it.of == Used::Tool && it.by_agent.contains_key(name));
        let mut called = BTreeSet::from_iter(by_it.flat_map(|usage| usage.name.clone()));
        if called.is_empty() || made < LEAST_REQUESTS && account.uses_of(agent) < Some(LEAST_TASKS)
        {
            continue;
        }
        // Its size, how many things that lacks, and its tools.
        let run = |mark: Value| {
            let mut merge = Merge { settings: settings.clone(), file: String::new() };
            merge.settings[MARK] = mark;
            let stream = measure(&account.id, Some(name), &merge).ok()?;
            let ledgers = Ledgers::new(&stream, allowances);
            let its = stream.accounts.get(&account.id).map(|it| ledgers.get(it, ledger.unit));
            its.filter(|it| it.unusable.is_none()).map(|it| {
                let tools =
                    callable(it).map(|tool| tool.sent_name.as_ref().unwrap_or(&tool.name).clone());
                (
                    it.total(it.headline()).value,
                    it.gaps_in(it.headline()).count(),
                    BTreeSet::from_iter(tools),
                )
            })
        };
        let Some((before, gaps, has)) = run(json!({})) else { continue };
        // A tool that it has lost since is not given back. The client hides these two beside Bash.
        called.retain(|tool| has.contains(tool) || ["Glob", "Grep"].contains(&&**tool));
        let tools = Vec::from_iter(called);
        let after = run(json!({"agentTools": {name: tools}})).filter(|it| it.1 <= gaps);
        let saves = after.map_or(0, |(after, ..)| before.saturating_sub(after));
        if saves >= LEAST_SAVING && !tools.is_empty() {
            let file = agent.path.as_deref().unwrap_or("its file");
            let how = format!("put `tools: {}` in the front matter of {file}", tools.join(", "));
            let cut = Cut::new(Topic::AgentTools, name, Costs::default(), Edit::ByHand(how));
            let message = format!(
                "agent {name} called only {} in {}, and the rest go with each of its requests",
                counted(tools.len() as u64, "tool"),
                counted(made, "request")
            );
            let (unless, estimated) = (Some("it will need others"), ledger.is_estimated());
            all.push(
                Cut { in_all: Some(saves), message, unless, estimated, ..cut }.with("tools", tools),
            );
        }
    }
    all
}
