//! Parts of a server's schemas that its author could take out: definitions that nothing refers to,
//! and parts that are repeated from tool to tool.

use std::cmp::Reverse;

use serde_json::{Value, json};
use tare_cli::wording::{counted, grouped};
use tare_ledger::rows::{Costs, Row};
use tare_ledger::units::{converted, counted_in};
use tare_stream::amount::{Amount, scaled};
use tare_stream::{Item, Load};

use super::texts::may_maintain;
use crate::cut::{Cut, Topic};
use crate::survey::Survey;

/// Anything less, in the report's unit, is not worth a line.
const LEAST_SAVING: u64 = 100;

/// What one tool could do without.
struct Finding<'a> {
    row: &'a Row<'a>,
    tool: &'a Item,
    paths: Vec<String>,
    /// What those cost, in the unit that is counted.
    saves: u64,
    /// For a repeat, the first tool that has the largest of them.
    also_in: Option<&'a str>,
}

pub fn find(survey: &Survey) -> Vec<Cut> {
    let (ledger, mut all) = (survey.ledger, Vec::new());
    for (server, rows) in &survey.servers {
        let tools =
            rows.iter().filter(|row| row.is_tool()).filter_map(|it| Some((*it, it.item()?)));
        let tools = tools.filter(|(_, tool)| may_maintain(tool.scope));
        let unused = tools.clone().filter_map(|(row, tool)| {
            let saves = *tool.split.get("unused")?.get(counted_in(ledger.unit).name())?;
            Some(Finding { row, tool, paths: tool.unused.clone(), saves, also_in: None })
        });
        if let Some((cut, tools)) = of_server(survey, Topic::UnusedDefinitions, server, unused) {
            let message =
                format!("server {server} has definitions that nothing refers to in {tools}");
            let estimated = ledger.is_estimated();
            all.push(Cut { at_most: false, estimated, message, ..cut });
        }
        let repeated = tools.filter_map(|(row, tool)| {
            let found =
                ledger.account.repeats.found.get(&((*server).to_owned(), tool.name.clone()))?;
            let name = |path: &String| {
                if path.is_empty() { "the whole schema".into() } else { path.clone() }
            };
            let paths = found.iter().map(|repeat| name(&repeat.path)).collect();
            let saves = scaled(row.costs.fully_loaded.value, found.iter().map(|it| it.share).sum());
            let largest = found.iter().max_by(|a, b| a.share.total_cmp(&b.share));
            Some(Finding { row, tool, paths, saves, also_in: largest.map(|it| &*it.first) })
        });
        if let Some((cut, tools)) = of_server(survey, Topic::RepeatedSchema, server, repeated) {
            let message =
                format!("server {server} repeats parts of other tools' schemas in {tools}");
            all.push(Cut { estimated: true, message, ..cut });
        }
    }
    all
}

/// A server's findings as one cut, and words for the tools that they are in.
fn of_server<'a>(
    survey: &Survey,
    topic: Topic,
    server: &str,
    findings: impl Iterator<Item = Finding<'a>>,
) -> Option<(Cut, String)> {
    let mut all = Vec::from_iter(findings.filter(|finding| finding.saves > 0));
    all.sort_by_key(|finding| Reverse(finding.saves));
    let in_unit = |saves| converted(saves, survey.ledger.unit);
    let sum = |with_deferred: bool| {
        let paid = all.iter().filter(|it| with_deferred || it.row.load != Load::Deferred);
        Amount::exact(in_unit(paid.map(|finding| finding.saves).sum()))
    };
    let costs = Costs { per_request: sum(false), fully_loaded: sum(true) };
    let largest = all.first().filter(|_| costs.fully_loaded.value >= LEAST_SAVING)?;
    let tools = format!(
        "{}, most in {} ({} for {}{})",
        counted(all.len() as u64, "tool"),
        largest.tool.name,
        grouped(in_unit(largest.saves)),
        largest.paths.join(", "),
        largest.also_in.map(|tool| format!(", as in {tool}")).unwrap_or_default(),
    );
    let how = match topic {
        Topic::UnusedDefinitions => {
            "if you maintain it, give each tool only the definitions it uses"
        }
        _ => "if you maintain it, merge those tools or shorten what they share",
    };
    let part =
        |it: &Finding| json!({"tool": it.tool.name, "paths": it.paths, "saves": in_unit(it.saves)});
    let cut = Cut::rewrite(topic, server, costs, how.to_owned());
    Some((cut.with("parts", Value::from_iter(all.iter().map(part))), tools))
}
