//! Descriptions, schemas and instruction files that their author could shorten.

use tare_cli::wording::{counted, grouped, some_of};
use tare_ledger::account::describe;
use tare_ledger::rows::{Costs, Row, Which};
use tare_ledger::units::converted;
use tare_ledger::units::count;
use tare_stream::amount::{Amount, scaled};
use tare_stream::{Item, ItemKind, Load, Scope, Shortening, Unit};

use super::is_the_users;
use crate::cut::{Cut, Topic};
use crate::edit::Edit;
use crate::survey::{Survey, has_only_its_name};

/// From this many UTF-16 units, an instruction file or a listing's entry is worth a line.
const LARGE_FILE: u64 = 6_000;
const LONG_ENTRY: u64 = 600;
/// A smaller saving in a schema, in the report's unit, is not worth a line.
const LEAST_SAVING: u64 = 100;

/// Whether the user may be a server's author. Its author names it on the command line; a server in
/// a client's configuration is nearly always someone else's.
fn may_maintain(scope: Option<Scope>) -> bool {
    matches!(scope, None | Some(Scope::Given))
}

pub fn descriptions(survey: &Survey) -> Vec<Cut> {
    let own = survey.items().filter(|(_, item)| match item.server {
        Some(_) => may_maintain(item.scope),
        None => is_the_users(item.scope),
    });
    let mut all = Vec::from_iter(own.filter_map(|(row, item)| shorten(survey, row, item)));
    let nameless = survey.items().filter(|(_, item)| has_only_its_name(item));
    let nameless = Vec::from_iter(nameless.map(|(row, _)| row.label()));
    if let Some(first) = nameless.first() {
        let message = format!("the listing has no room to describe {}", some_of(&nameless));
        let how = "hide the skills that you do not use, or shorten your own skills' descriptions";
        all.push(unseen(first, how.to_owned()).saying(message));
    }
    all
}

/// What is cut off costs nothing, so mending it saves nothing; but the model never sees it.
fn unseen(name: &str, how: String) -> Cut {
    Cut::new(Topic::CutDescription, name, Costs::default(), Edit::ByHand(how))
}

fn shorten(survey: &Survey, row: &Row, item: &Item) -> Option<Cut> {
    let (name, what) = (row.label(), describe(item));
    let place = item.path.as_deref().unwrap_or("the server, if you maintain it");
    let length = count(item, "upfront", Unit::Utf16).map_or(0, |length| length.value);
    let rewrite = |topic, how| Cut::rewrite(topic, &name, survey.ledger.costs([row]), how);
    let is_paid = row.load == Load::Upfront && item.path.is_some();
    Some(match (item.kind, item.cut) {
        (ItemKind::Memory, _) if is_paid && length >= LARGE_FILE => {
            let to = survey.levers.loaded_on_demand;
            let how = format!("keep in {place} what every task needs, and move the rest to {to}");
            rewrite(Topic::LargeInstructions, how).saying(format!("{name} is sent whole"))
        }
        (_, Some(Shortening { from, to: to @ 1.. })) => {
            let [from, to] = [from, to].map(|length| grouped(length as u64));
            let how = format!("put the main point first and shorten it to {to} in {place}");
            unseen(&name, how)
                .saying(format!("the client cuts {what} from {from} characters to {to}"))
        }
        (ItemKind::Agent | ItemKind::Skill, _) if is_paid && length >= LONG_ENTRY => {
            let message = format!("{what} is listed with {} characters", grouped(length));
            let how = format!("in {place}, let the description say only when to use it");
            rewrite(Topic::LongDescription, how).saying(message)
        }
        _ => return None,
    })
}

/// Schemas, and large parts of them, that a server repeats from tool to tool.
pub fn schemas(survey: &Survey) -> Vec<Cut> {
    let (shares, unit) = (&survey.ledger.account.repeats.shares, survey.ledger.unit);
    let mut all = Vec::new();
    for (server, rows) in &survey.servers {
        let item = rows.iter().find_map(|row| row.item());
        if !item.is_some_and(|item| may_maintain(item.scope)) {
            continue;
        }
        let repeating = rows.iter().filter(|row| row.is_tool()).filter_map(|row| {
            Some((row, *shares.get(&((*server).to_owned(), row.item()?.name.clone()))?))
        });
        let repeating: Vec<_> = repeating.collect();
        let [per_request, fully_loaded] = Which::BOTH.map(|which| {
            let paid = repeating
                .iter()
                .filter(|(row, _)| which == Which::FullyLoaded || row.load != Load::Deferred);
            let sum = paid.map(|(row, share)| scaled(row.costs.fully_loaded.value, *share)).sum();
            Amount::exact(converted(sum, unit))
        });
        if fully_loaded.value >= LEAST_SAVING {
            let tools = counted(repeating.len() as u64, "tool");
            let message =
                format!("server {server} repeats parts of other tools' schemas in {tools}");
            let how =
                "if you maintain it, merge those tools or drop the definitions they do not use";
            let costs = Costs { per_request, fully_loaded };
            let cut = Cut::rewrite(Topic::RepeatedSchema, server, costs, how.to_owned());
            all.push(Cut { estimated: true, message, ..cut });
        }
    }
    all
}
