//! Descriptions and instruction files that their author could shorten.

use tare_cli::wording::{grouped, some_of};
use tare_setup::{Edit, Levers};
use tare_stream::{Item, ItemKind, Load, Shortening, Unit};

use super::record::{Advice, Topic};
use super::removal::has_only_its_name;
use super::{is_the_users, may_maintain};
use crate::ledger::account::describe;
use crate::ledger::book::Ledger;
use crate::ledger::rows::{Costs, Row};
use crate::ledger::units::count;

/// From this many UTF-16 units, an instruction file or a listing's entry is worth a line.
const LARGE_FILE: u64 = 6_000;
const LONG_ENTRY: u64 = 600;

pub fn find(ledger: &Ledger) -> Vec<Advice> {
    let items = || ledger.rows.iter().filter_map(|row| Some((row, row.item()?)));
    let can_edit = |item: &Item| match item.server {
        Some(_) => may_maintain(item.scope),
        None => is_the_users(item.scope),
    };
    let own = items().filter(|(_, item)| can_edit(item));
    let mut all = Vec::from_iter(own.filter_map(|(row, item)| shorten(ledger, row, item)));
    let nameless = items().filter(|(_, item)| has_only_its_name(item));
    let nameless = Vec::from_iter(nameless.map(|(row, _)| row.label()));
    if let Some(first) = nameless.first() {
        let message = format!("the listing has no room to describe {}", some_of(&nameless));
        let how = "hide the skills that you do not use, or shorten your own skills' descriptions";
        let advice = Advice::new(ledger, Topic::CutDescription, first, Costs::default());
        all.push(advice.saying(message, &Edit::ByHand(how.to_owned())));
    }
    all
}

fn shorten(ledger: &Ledger, row: &Row, item: &Item) -> Option<Advice> {
    let (name, what) = (row.label(), describe(item));
    let place = item.path.as_deref().unwrap_or("the server, if you maintain it");
    let length = count(item, "upfront", Unit::Utf16).map_or(0, |length| length.value);
    let at_most = |topic| Advice::new(ledger, topic, &name, ledger.costs([row]));
    let is_paid = row.load == Load::Upfront && item.path.is_some();
    Some(match (item.kind, item.cut) {
        (ItemKind::Memory, _) if is_paid && length >= LARGE_FILE => {
            let levers = ledger.account.knowledge().levers().unwrap_or(&Levers::NONE);
            let to = levers.loaded_on_demand;
            let how = format!("keep in {place} what every task needs, and move the rest to {to}");
            at_most(Topic::LargeInstructions).by_hand(format!("{name} is sent whole"), how)
        }
        // What is cut off costs nothing, so this saves nothing; but the model never sees it.
        (_, Some(Shortening { from, to: to @ 1.. })) => {
            let [from, to] = [from, to].map(|length| grouped(length as u64));
            let message = format!("the client cuts {what} from {from} characters to {to}");
            let how = format!("put the main point first and shorten it to {to} in {place}");
            let advice = Advice::new(ledger, Topic::CutDescription, &name, Costs::default());
            advice.saying(message, &Edit::ByHand(how))
        }
        (ItemKind::Agent | ItemKind::Skill, _) if is_paid && length >= LONG_ENTRY => {
            let message = format!("{what} is listed with {} characters", grouped(length));
            let how = format!("in {place}, let the description say only when to use it");
            at_most(Topic::LongDescription).by_hand(message, how)
        }
        _ => return None,
    })
}
