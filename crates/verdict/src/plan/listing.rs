//! Lowers the budget of the skill listing, which is the only way to cut one skill of a plugin.

use tare_setup::{Evidence, Remedy};
use tare_stream::text::utf16_len;
use tare_stream::{Item, ItemKind, Needed, Unit};

use super::proposal::Proposal;
use super::trial::callable;
use crate::advice::Topic;
use crate::advice::removal::has_only_its_name;
use crate::advice::uses::Uses;
use crate::ledger::book::Ledger;
use crate::ledger::units::count;

/// The client measures wide characters twice, and we count them once.
const SLACK_PERCENT: u64 = 2;

/// Budgets that may leave the wanted skills of `ledger` their descriptions, the smallest first.
/// There are none if all its described skills are wanted.
pub fn budgets(ledger: &Ledger, uses: &Uses) -> Vec<u64> {
    let skills = callable(ledger).filter(|item| Evidence::sort_of(item) == Some(Needed::Skill));
    let (mut least, mut spare, mut spare_before_wanted) = (0, 0, 0);
    for skill in skills {
        let line = length(skill) + 1;
        if uses.wants(skill) || skill.kind == ItemKind::Builtin || has_only_its_name(skill) {
            least += line;
            // Unless it knows better, the client gives out descriptions in this order.
            if skill.kind != ItemKind::Builtin && !has_only_its_name(skill) {
                spare_before_wanted = spare;
            }
        } else {
            let name = (utf16_len(&format!("- {}\n", skill.name)) as u64).min(line);
            (least, spare) = (least + name, spare + line - name);
        }
    }
    let mut extras = vec![0, spare_before_wanted, spare_before_wanted.midpoint(spare)];
    extras.dedup();
    extras.retain(|extra| *extra < spare);
    extras.into_iter().map(|extra| (least + extra) * (100 + SLACK_PERCENT) / 100).collect()
}

fn length(skill: &Item) -> u64 {
    count(skill, "upfront", Unit::Utf16).map_or(0, |length| length.high)
}

pub fn proposal(ledger: &Ledger, budget: u64, gives_up: &'static str) -> Option<Proposal> {
    let names = ["skill listing", "a smaller skill listing"];
    Proposal::of(ledger, Topic::SkillListing, Remedy::LimitSkillListing(budget), names, gives_up)
}
