//! The rules for single built-in tools, agents and skills, which hold whatever their names are.

use std::collections::HashSet;

use tare_setup::own_load::{Facts as _, Recording, sizes};
use tare_setup::release::Version;
use tare_stream::amount::Amount;
use tare_stream::text::utf16_len;
use tare_stream::{Item, ItemKind, Shortening};

use super::facts::{Facts, NO_LISTING_ROOM};
use super::{is, is_of};
use crate::claude_code::config::ClaudeCode;
use crate::claude_code::listing::skill_listing::{self, columns, override_of, why_hidden};
use crate::claude_code::releases::{BUILT_IN_SKILL_CHARS, SKILL_LINE_FEEDS};
use crate::claude_code::servers::policy::account_server_off;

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

/// The table's items for the facts. What is denied, hidden or replaced by the user's own is
/// excluded, and skills are shortened.
pub fn sent(
    setup: &ClaudeCode,
    recording: &Recording,
    facts: &Facts,
    listed: &[Item],
) -> Vec<Item> {
    let mut items = recording.items(setup.cx.client.id, facts);
    // Monitor goes with Bash, unless the main agent asks for it.
    let wanted = setup.main_agent().and_then(|agent| agent.tools.as_ref());
    if wanted.is_some_and(|it| it.contains("Monitor")) && setup.denials.tool("Bash").is_none() {
        let is_monitor = |item: &Item| is(item, "tool", "Monitor");
        let holds = |fact: &str| fact != "no-Bash" && facts.holds(fact);
        items.retain(|item| !is_monitor(item));
        items.extend(
            recording.recorded_items(setup.cx.client.id, holds).into_iter().filter(is_monitor),
        );
    }
    let sent = listed.iter().filter(|item| !item.is_excluded());
    let users: HashSet<_> = sent.map(|item| (item.kind, &*item.name)).collect();
    for item in &mut items {
        let replaced = match item.of.as_deref() {
            Some("agent") if users.contains(&(ItemKind::Agent, &item.name)) => Some("an agent"),
            Some("skill") if users.contains(&(ItemKind::Skill, &item.name)) => Some("a skill"),
            _ => None,
        };
        match why_missing(setup, item).or(replaced.map(|it| format!("{it} of yours has its name")))
        {
            Some(why) => item.exclude(why),
            None if is_of(item, "skill") => shorten(setup, item),
            None => {}
        }
    }
    items
}

fn why_missing(setup: &ClaudeCode, item: &Item) -> Option<String> {
    match item.of.as_deref()? {
        "tool" => why_tool_is_missing(setup, &item.name),
        "agent" => setup.why_unlisted(&item.name),
        "skill" => why_hidden(setup, override_of(setup, &item.name)),
        _ => None,
    }
}

/// The same for an item that only a transcript shows, of which the table has no conditions.
pub fn why_learned_is_missing(setup: &ClaudeCode, item: &Item) -> Option<String> {
    let fact = |name| Facts::of(setup).why_removed(name);
    match (item.server.as_deref(), item.of.as_deref()) {
        (Some("claude-artifacts"), _) if let Some(why) = fact("no-artifact") => Some(why),
        (Some(server), _) => account_server_off(setup, server).map(str::to_owned).or_else(|| {
            setup.why_removed(item.sent_name.as_ref().filter(|_| item.kind == ItemKind::Tool)?)
        }),
        (None, Some("agent")) => why_missing(setup, item).or_else(|| fact("no-built-in-agents")),
        (None, Some("skill")) => why_missing(setup, item).or_else(|| fact("no-bundled-skills")),
        (None, _) => why_missing(setup, item),
    }
}

fn shorten(setup: &ClaudeCode, skill: &mut Item) {
    let whole = sizes::upfront(skill, "utf16");
    let (from, to) = (description_chars(skill), skill_listing::most_chars(setup));
    if override_of(setup, &skill.name) == Some("name-only") {
        keep_only_name(skill);
    } else if from > to {
        skill.cut = Some(Shortening { from, to });
        let kept = whole - (from - to) as u64;
        sizes::change(skill, "upfront", |unit, count| match unit {
            "utf16" => Amount::exact(kept),
            _ => Amount::about(count.value * kept / whole, CUT_MARGIN),
        });
    }
}

fn description_chars(skill: &Item) -> usize {
    chars(skill).saturating_sub(utf16_len(&format!("- {}: ", skill.name)))
}

fn keep_only_name(skill: &mut Item) {
    (skill.tokens, skill.ranges, skill.methods, skill.basis) = Default::default();
    skill.set_upfront(format!("- {}", skill.name));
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
    skills.retain(|skill| why_missing(setup, skill).is_none() && !users.contains(&*skill.name));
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
