//! Parts of a server's schemas that its author could take out: definitions that nothing refers to,
//! and parts that are repeated from tool to tool.

use std::cmp::Reverse;

use serde_json::{Value, json};
use tare_cli::wording::{counted, grouped, some_of};
use tare_ledger::{Costs, Ledger, Row, converted, counted_in};
use tare_stream::amount::{Amount, scaled};
use tare_stream::{Item, Load};

use super::texts::may_maintain;
use crate::cut::{Cut, Topic};
use crate::survey::Survey;

/// Anything less, in the report's unit, is not worth a line.
const LEAST_SAVING: u64 = 100;

/// What one tool could do without.
struct Finding<'a> {
    paths: Vec<String>,
    /// What those cost, in the unit that is counted.
    saves: u64,
    /// For a repeat, the first tool that has the largest of them.
    also_in: Option<&'a str>,
}

pub fn find(survey: &Survey) -> Vec<Cut> {
    let topics = [Topic::UnusedDefinitions, Topic::RepeatedSchema];
    let each = survey.servers.iter().flat_map(|server| topics.map(|topic| (topic, server)));
    each.filter_map(|(topic, (name, rows))| of_server(survey.ledger, topic, name, rows)).collect()
}

fn of_tool<'a>(ledger: &'a Ledger, topic: Topic, row: &Row, tool: &Item) -> Option<Finding<'a>> {
    if topic == Topic::UnusedDefinitions {
        let saves = *tool.split.get("unused")?.get(counted_in(ledger.unit).name())?;
        return Some(Finding { paths: tool.unused.clone(), saves, also_in: None });
    }
    let found = ledger.account.repeats.found.get(&(tool.server.clone()?, tool.name.clone()))?;
    let paths =
        found.iter().map(|it| if it.path.is_empty() { "the whole schema" } else { &it.path });
    Some(Finding {
        paths: paths.map(str::to_owned).collect(),
        saves: scaled(row.costs.fully_loaded.value, found.iter().map(|it| it.share).sum()),
        also_in: found.iter().max_by(|a, b| a.share.total_cmp(&b.share)).map(|it| &*it.first),
    })
}

/// A server's findings as one cut.
fn of_server(ledger: &Ledger, topic: Topic, server: &str, rows: &[&Row]) -> Option<Cut> {
    let mut all = Vec::from_iter(rows.iter().filter_map(|row| {
        let tool = row.item().filter(|item| row.is_tool() && may_maintain(item.scope))?;
        Some((&tool.name, row.load, of_tool(ledger, topic, row, tool).filter(|it| it.saves > 0)?))
    }));
    all.sort_by_key(|(.., finding)| Reverse(finding.saves));
    let in_unit = |saves| converted(saves, ledger.unit);
    let sum = |with_deferred: bool| {
        let paid = all.iter().filter(|(_, load, _)| with_deferred || *load != Load::Deferred);
        Amount::exact(in_unit(paid.map(|(.., finding)| finding.saves).sum()))
    };
    let costs = Costs { per_request: sum(false), fully_loaded: sum(true) };
    let (tool, _, largest) = all.first().filter(|_| costs.fully_loaded.value >= LEAST_SAVING)?;
    let is_repeat = topic == Topic::RepeatedSchema;
    let (fault, how) = match is_repeat {
        true => (
            "repeats parts of other tools' schemas",
            "merge those tools or shorten what they share",
        ),
        false => (
            "has definitions that nothing refers to",
            "give each tool only the definitions it uses",
        ),
    };
    let message = format!(
        "server {server} {fault} in {}, most in {tool} ({} for {}{})",
        counted(all.len() as u64, "tool"),
        grouped(in_unit(largest.saves)),
        some_of(&largest.paths),
        largest.also_in.map(|tool| format!(", as in {tool}")).unwrap_or_default(),
    );
    let parts = all
        .iter()
        .map(|(tool, _, it)| json!({"tool": tool, "paths": it.paths, "saves": in_unit(it.saves)}));
    let cut = Cut::rewrite(topic, server, costs, format!("if you maintain it, {how}"));
    let estimated = is_repeat || ledger.is_estimated();
    Some(
        Cut { at_most: is_repeat, estimated, message, ..cut }
            .with("parts", Value::from_iter(parts)),
    )
}
