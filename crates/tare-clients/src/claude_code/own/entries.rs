//! The rules for single built-in tools, agents and skills, which hold whatever their names are.

use std::collections::HashSet;

use tare_setup::own_load::Recording;
use tare_setup::release::Version;
use tare_stream::amount::Amount;
use tare_stream::text::utf16_len;
use tare_stream::{Item, ItemKind, Shortening};

use super::facts::{Facts, NO_LISTING_ROOM};
use super::sizes;
use super::{is, is_of};
use crate::claude_code::config::ClaudeCode;
use crate::claude_code::listing::skill_listing::{self, columns, override_of, why_hidden};
use crate::claude_code::releases::{BUILT_IN_SKILL_CHARS, SKILL_LINE_FEEDS};

/// The table has no text to cut, so a cut description is counted in proportion, within this many
/// percent.
const CUT_MARGIN: u64 = 20;
/// The client has these in place of searching through Bash.
const SEARCH_TOOLS: [&str; 2] = ["Glob", "Grep"];

pub fn why_tool_is_missing(setup: &ClaudeCode, tool: &str) -> Option<String> {
    setup.why_removed(tool).or_else(|| {
        // They are not brought back for an agent that only rules Bash out.
        let agent = setup.main_agent().filter(|agent| agent.tools.is_none())?;
        let is_withheld = SEARCH_TOOLS.contains(&tool) && setup.denials.tool("Bash").is_none();
        is_withheld.then(|| format!("{} does not have it", agent.title()))
    })
}

/// Leaves out what is denied, hidden or replaced by the user's own, and shortens skills.
pub fn apply_rules(setup: &ClaudeCode, items: &mut [Item], listed: &[Item]) {
    let users = |kind| -> HashSet<&str> {
        let sent = listed.iter().filter(|item| item.kind == kind && !item.is_excluded());
        sent.map(|item| item.name.as_str()).collect()
    };
    let (agents, skills) = (users(ItemKind::Agent), users(ItemKind::Skill));
    for item in items {
        let why = match item.of.as_deref() {
            Some("tool") => why_tool_is_missing(setup, &item.name),
            Some("agent") => why_agent_is_missing(setup, &item.name, &agents),
            Some("skill") => why_skill_is_missing(setup, &item.name, &skills),
            _ => None,
        };
        match why {
            Some(why) => item.exclude(why),
            None if is_of(item, "skill") => shorten(setup, item),
            None => {}
        }
    }
}

fn why_agent_is_missing(setup: &ClaudeCode, name: &str, users: &HashSet<&str>) -> Option<String> {
    let replaced = || users.contains(name).then(|| "an agent of yours has its name".to_owned());
    setup.why_unlisted(name).or_else(replaced)
}

fn why_skill_is_missing(setup: &ClaudeCode, name: &str, users: &HashSet<&str>) -> Option<String> {
    let replaced = || users.contains(name).then(|| "a skill of yours has its name".to_owned());
    why_hidden(setup, override_of(setup, name)).or_else(replaced)
}

fn shorten(setup: &ClaudeCode, skill: &mut Item) {
    let whole = sizes::upfront(skill, "utf16");
    let (from, to) = (description_chars(skill), skill_listing::most_chars(setup));
    if override_of(setup, &skill.name) == Some("name-only") {
        keep_only_name(skill);
    } else if from > to {
        skill.cut = Some(Shortening { from, to });
        let kept = whole - (from - to) as u64;
        sizes::change(skill, |unit, count| match unit {
            "utf16" => Amount::exact(kept),
            _ => Amount::about(count * kept / whole, CUT_MARGIN),
        });
    }
}

fn description_chars(skill: &Item) -> usize {
    chars(skill).saturating_sub(utf16_len(&format!("- {}: ", skill.name)))
}

fn keep_only_name(skill: &mut Item) {
    sizes::replace_by_text(skill, format!("- {}", skill.name));
}

/// The width of an entry, which has either a text or counts.
fn chars(entry: &Item) -> usize {
    let counted = || sizes::upfront(entry, "utf16") as usize;
    entry.text.get("upfront").map_or_else(counted, |text| columns(text))
}

/// What an entry takes of the listing's budget, with the line feed after it.
fn room_taken(setup: &ClaudeCode, entry: &Item) -> usize {
    let (chars, is_built_in) = (chars(entry), entry.kind == ItemKind::Builtin);
    let is_inside = |(name, at): &&(&str, usize)| is_built_in && *name == entry.name && *at < chars;
    chars - setup.rule(&SKILL_LINE_FEEDS).iter().filter(is_inside).count() + "\n".len()
}

fn sent_skills(items: &[Item]) -> impl Iterator<Item = &Item> {
    let is_skill = |item: &Item| item.kind == ItemKind::Skill || is_of(item, "skill");
    items.iter().filter(move |item| is_skill(item) && !item.is_excluded())
}

/// The built-in skills as they are listed when the budget is used up.
fn squeezed_skills(setup: &ClaudeCode, recording: &Recording, facts: &Facts) -> Vec<Item> {
    let holds = |fact: &str| fact == NO_LISTING_ROOM || facts.holds(fact);
    let mut items = recording.recorded_items(setup.cx.client.id, holds);
    items.retain(|item| is_of(item, "skill"));
    items
}

/// The names of the built-in skills, whether or not they are listed.
pub fn skill_names(setup: &ClaudeCode) -> impl Iterator<Item = &'static str> {
    super::recording(setup).rows.into_iter().filter(|row| row.of == "skill").map(|row| row.name)
}

/// What the built-in skills take of the listing's budget before any other skill, line feeds
/// included. `users` are the names of the user's skills that are listed.
pub fn skill_chars(setup: &ClaudeCode, users: &HashSet<&str>) -> usize {
    let recording = super::recording(setup);
    let mut skills = squeezed_skills(setup, &recording, &Facts::of(setup));
    skills.retain(|skill| why_skill_is_missing(setup, &skill.name, users).is_none());
    skills.iter_mut().for_each(|skill| shorten(setup, skill));
    let chars: usize = skills.iter().map(|skill| room_taken(setup, skill)).sum();
    // For the releases between the recorded ones, only the length of the whole listing is known.
    let recorded = Version::parse(recording.release).unwrap_or(setup.version);
    chars * setup.rule(&BUILT_IN_SKILL_CHARS) / BUILT_IN_SKILL_CHARS.at(recorded)
}

/// A few built-in skills keep their description only if the user's skills leave room for it.
pub fn fit_skills(
    setup: &ClaudeCode,
    recording: &Recording,
    facts: &Facts,
    items: &mut [Item],
    listed: &[Item],
) {
    let squeezed = squeezed_skills(setup, recording, facts);
    let extra = |skill: &Item| {
        let bare = squeezed.iter().find(|it| is(skill, "skill", &it.name))?;
        let extra = chars(skill).saturating_sub(chars(bare));
        (description_chars(bare) == 0 && extra > 0 && !skill.is_excluded()).then_some(extra)
    };
    let taken = |skill| room_taken(setup, skill) - extra(skill).unwrap_or(0);
    let taken: usize = sent_skills(items).chain(sent_skills(listed)).map(taken).sum();
    // The last line has no line feed.
    let mut room = (skill_listing::budget(setup) + 1).saturating_sub(taken);
    for skill in items {
        match extra(skill).map(|extra| room.checked_sub(extra)) {
            Some(Some(left)) => room = left,
            Some(None) => {
                skill.cut = Some(Shortening { from: description_chars(skill), to: 0 });
                keep_only_name(skill);
            }
            None => {}
        }
    }
}
