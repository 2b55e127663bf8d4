//! Advises a `tools:` list for each of the user's agents, from what it really called.

use std::collections::BTreeSet;

use serde_json::json;
use tare_cli::wording::counted;
use tare_ledger::Costs;
use tare_stream::{Item, ItemKind, Need, Needed, Scope, Used};

use super::candidates::callable;
use super::search::Search;
use crate::cut::{Cut, Topic};
use crate::edit::Edit;
use crate::levers::takes_plans;
use crate::setting::MARK;
use crate::survey::known_as;

/// An agent has shown what it needs after so many tasks, or so many requests.
const LEAST_TASKS: u64 = 3;
const LEAST_REQUESTS: u64 = 20;
/// Anything less is not worth a tool.
const LEAST_SAVING: i64 = 100;

/// Each saving is in a request of that agent, measured with the list and without, and with the
/// cuts of `search` in both runs. An agent that cannot be measured gets no advice.
pub fn lists(search: &Search) -> Vec<Cut> {
    let account = search.survey.ledger.account;
    // The main conversation's calls are not put down to the agent that it runs as.
    let is_main = |need: &&Need| need.of == Needed::Agent && need.why.contains("main agent");
    let agents = account.items.iter().filter(|item| {
        item.kind == ItemKind::Agent
            && takes_plans(account)
            && matches!(item.scope, Some(Scope::User | Scope::Project | Scope::Local))
            && account.needs.iter().filter(is_main).all(|need| need.name != item.name)
    });
    // A report on one subagent is advised on that one, which its own listing may leave out.
    let agents = match account.client.as_ref().and_then(|client| client.agent.as_ref()) {
        Some(name) => Vec::from_iter(agents.filter(|agent| agent.name == *name).take(1)),
        None => agents.filter(|agent| !agent.is_excluded()).collect(),
    };
    agents.into_iter().filter_map(|agent| list_for(search, agent)).collect()
}

fn list_for(search: &Search, agent: &Item) -> Option<Cut> {
    let (ledger, name) = (search.survey.ledger, &agent.name);
    let made = ledger.account.requests()?.by_agent.get(name).copied().unwrap_or(0);
    let calls = ledger.account.usage.values().filter(|it| it.of == Used::Tool);
    let calls = calls.filter(|usage| usage.by_agent.contains_key(name));
    let mut tools = Vec::from_iter(BTreeSet::from_iter(calls.flat_map(|it| it.name.as_deref())));
    if tools.is_empty()
        || made < LEAST_REQUESTS && ledger.account.uses_of(agent) < Some(LEAST_TASKS)
    {
        return None;
    }
    let before = search.run_with(Some(name), &[], json!({})).ok()?;
    // A tool that it has lost since is not given back. The client hides these two beside Bash.
    search.read(&before, |its| {
        let has = BTreeSet::from_iter(callable(its).map(known_as).chain(["Glob", "Grep"]));
        tools.retain(|tool| has.contains(tool));
    });
    let after = search.run_with(Some(name), &[], json!({MARK: {"agentTools": {name: tools}}}));
    let saves = Some(after.ok()?.saves_on(&before))
        .filter(|it| *it >= LEAST_SAVING && !tools.is_empty())?;

    let file = agent.path.as_deref().unwrap_or("its file");
    let how = format!("put `tools: {}` in the front matter of {file}", tools.join(", "));
    let cut = Cut::new(Topic::AgentTools, name, Costs::default(), Edit::ByHand(how));
    let message = format!(
        "agent {name} called only {} in {}, and the rest go with each of its requests",
        counted(tools.len() as u64, "tool"),
        counted(made, "request")
    );
    let (unless, estimated) = (Some("it will need others"), ledger.is_estimated());
    Some(Cut { in_all: Some(saves as u64), message, unless, estimated, ..cut }.with("tools", tools))
}
