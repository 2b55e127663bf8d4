//! Descriptions and instruction files that their author could shorten.

use tare_cli::wording::{grouped, some_of};
use tare_ledger::{Costs, Row, count, describe};
use tare_stream::{Item, ItemKind, Load, Scope, Shortening, Unit};

use super::is_the_users;
use crate::cut::{Cut, Topic};
use crate::edit::Edit;
use crate::levers::takes_plans;
use crate::survey::{Survey, has_only_its_name};

/// From this many UTF-16 units, an instruction file or a listing's entry is worth a line.
const LARGE_FILE: u64 = 6_000;
const LONG_ENTRY: u64 = 600;

/// Whether the user may be a server's author. Its author names it on the command line; a server in
/// a client's configuration is nearly always someone else's.
pub fn may_maintain(scope: Option<Scope>) -> bool {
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
    let costs = survey.ledger.costs([row]);
    let rewrite =
        |topic, how| Cut::rewrite(topic, &name, costs, how).with("on_use", costs.per_request.value);
    let size = grouped(costs.per_request.value);
    let is_paid = row.load == Load::Upfront && item.path.is_some();
    Some(match (item.kind, item.cut) {
        (ItemKind::Memory, _) if is_paid && length >= LARGE_FILE => {
            let to = match takes_plans(survey.ledger.account) {
                true => "skills, or to files in .claude/rules whose front matter has `paths`",
                false => "files that the model reads when it needs them",
            };
            let how = format!(
                "keep in {place} what every task needs, and move the rest to {to}; what you move, \
                 up to {size}, is then sent only from the request at which it is loaded, and with \
                 every later one of that session"
            );
            let extent = match item.cut {
                Some(_) => "as far as the client reads it, and the rest is lost",
                None => "whole",
            };
            rewrite(Topic::LargeInstructions, how).saying(format!("{name} is sent {extent}"))
        }
        (_, Some(Shortening { from, to: to @ 1.. })) => {
            let [from, to] = [from, to].map(|length| grouped(length as u64));
            let how = format!("put the main point first and shorten it to {to} in {place}");
            unseen(&name, how).saying(format!(
                "the client cuts {what} from {from} characters to {to}, and the rest is lost"
            ))
        }
        (ItemKind::Agent | ItemKind::Skill, _) if is_paid && length >= LONG_ENTRY => {
            let message = format!("{what} is listed with {} characters", grouped(length));
            let how = format!(
                "in {place}, let the description say only when to use it; what you move to the \
                 body, up to {size}, is then sent only on use"
            );
            rewrite(Topic::LongDescription, how).saying(message)
        }
        _ => return None,
    })
}
