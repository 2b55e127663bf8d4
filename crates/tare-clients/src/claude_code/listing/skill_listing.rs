//! Writes Claude Code's listing of skills, within the budget that the client gives it.

use std::collections::HashSet;

use tare_cli::wording::grouped;
use tare_setup::listing::Names;
use tare_stream::text::utf16_len;
use tare_stream::{Item, Scope, Shortening, js};
use tare_tokens::models::{Tokenizer, tokenizer};
use unicode_width::UnicodeWidthStr;

use super::skill_files::Skill;
use crate::claude_code::config::ClaudeCode;
use crate::claude_code::config::model::leading_integer;
use crate::claude_code::own;
use crate::claude_code::releases::{ESCAPES_SKILLS, LISTS_SKILL_ALIAS};
use crate::claude_code::texts::{cut, escaped_description};

const DEFAULT_MOST_CHARS: u64 = 1536;
const DEFAULT_SHARE: f64 = 0.01;
/// Some of the client's own commands. No alias may take their names, nor a built-in skill's.
const COMMANDS: [&str; 9] =
    ["clear", "compact", "config", "context", "help", "init", "model", "review", "security-review"];

/// An entry that is in the listing.
struct ListedSkill {
    item: Item,
    /// `- NAME`, with any alias.
    head: String,
    /// `None` when only the name is listed.
    description: Option<String>,
}

pub fn list(setup: &ClaudeCode, skills: Vec<Skill>) -> Vec<Item> {
    let mut taken: HashSet<String> = skills.iter().map(|skill| skill.item.name.clone()).collect();
    taken.extend(own::skill_names(setup).chain(COMMANDS).map(str::to_owned));
    let mut names = Names::default();
    let (mut lines, mut excluded) = (Vec::new(), Vec::new());
    for mut skill in skills {
        let item = &mut skill.item;
        let bare = item.name.split_once(':').filter(|_| item.scope == Some(Scope::Account));
        let state = override_of(setup, &item.name).or_else(|| override_of(setup, bare?.1));
        let state = state.filter(|_| item.plugin.is_none());
        match why_hidden(setup, state) {
            Some(why) if state == Some("user-invocable-only") => item.exclude_until_used(why),
            Some(why) => item.exclude(why),
            None => {}
        }
        if item.is_excluded() || !names.admit(&setup.cx, item) {
            excluded.push(skill.item);
            continue;
        }
        let shows = |alias: &String| {
            setup.rule(&LISTS_SKILL_ALIAS)
                && !alias.contains(js::is_space)
                && taken.insert(alias.clone())
        };
        let alias = skill.alias.take().filter(shows);
        lines.push(match state {
            Some("name-only") => ListedSkill::new(skill.item, None, None),
            _ => full_line(setup, skill, alias),
        });
    }
    fit_to_budget(setup, &mut lines);
    lines.into_iter().map(ListedSkill::into_item).chain(excluded).collect()
}

/// Why a skill is not listed, given what `skillOverrides` sets it to.
pub fn why_hidden(setup: &ClaudeCode, state: Option<&str>) -> Option<String> {
    let hiding = state.filter(|state| matches!(*state, "off" | "user-invocable-only"));
    setup.why_removed("Skill").or_else(|| Some(format!("skillOverrides sets it to {}", hiding?)))
}

pub fn override_of<'s>(setup: &'s ClaudeCode, name: &str) -> Option<&'s str> {
    setup.settings.strongest_first().find_map(|layer| layer.value["skillOverrides"][name].as_str())
}

pub fn most_chars(setup: &ClaudeCode) -> usize {
    setup.settings.get("/skillListingMaxDescChars").as_u64().unwrap_or(DEFAULT_MOST_CHARS) as usize
}

fn full_line(setup: &ClaudeCode, skill: Skill, alias: Option<String>) -> ListedSkill {
    let escapes = setup.rule(&ESCAPES_SKILLS) && !skill.is_verbatim;
    let clean = |text: String| if escapes { escaped_description(&text) } else { text };
    let parts: Vec<_> =
        [skill.description].into_iter().chain(skill.when_to_use).map(clean).collect();
    let (whole, most) = (parts.join(" - "), most_chars(setup));
    let (mut description, cut) = cut(&whole, most, most.saturating_sub(1), "…");
    if cut.is_some() && utf16_len(&description) < most {
        // The client cuts a surrogate pair in two, and sends the half as this.
        description.insert(description.len() - "…".len(), '\u{fffd}');
    }
    ListedSkill::new(Item { cut, ..skill.item }, alias, Some(description))
}

/// Every name is listed. Descriptions are added while they fit, the most used first.
fn fit_to_budget(setup: &ClaudeCode, lines: &mut [ListedSkill]) {
    let budget = budget(setup);
    let names: usize = lines.iter().map(|line| columns(&line.head) + "\n".len()).sum();
    let users = lines.iter().map(|line| line.item.name.as_str()).collect();
    // The last line has no line feed.
    let mut room = (budget + 1).saturating_sub(own::skill_chars(setup, &users) + names);
    let mut by_use: Vec<(f64, &mut ListedSkill)> =
        usage_scores(setup, lines).into_iter().zip(lines).collect();
    by_use.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut losers = Vec::new();
    for (_, line) in by_use {
        let Some(description) = &line.description else { continue };
        let from = line.item.cut.map_or(utf16_len(description), |cut| cut.from);
        match room.checked_sub(": ".len() + columns(description)) {
            Some(left) => room = left,
            None => {
                (line.description, line.item.cut) = (None, Some(Shortening { from, to: 0 }));
                losers.push(line.item.name.as_str());
            }
        }
    }
    if !losers.is_empty() {
        setup.cx.remark(format!(
            "the skill listing is over its budget of {} characters, so {} of its entries lose their \
             description; shorten others or raise skillListingBudgetFraction: {}",
            grouped(budget as u64),
            losers.len(),
            losers.join(", ")
        ));
    }
}

/// The budget is spent by width on a terminal, so that a Chinese character counts twice.
pub fn columns(text: &str) -> usize {
    text.split(char::is_control).map(UnicodeWidthStr::width).sum()
}

pub fn budget(setup: &ClaudeCode) -> usize {
    let stated =
        setup.variable("SLASH_COMMAND_TOOL_CHAR_BUDGET").and_then(|text| leading_integer(&text));
    if let Some(chars @ 1..) = stated {
        return chars as usize;
    }
    let share = setup.settings.get("/skillListingBudgetFraction").as_f64().unwrap_or(DEFAULT_SHARE);
    let chars_per_token = chars_per_token(setup.cx.model.as_deref());
    (setup.cx.context_window.unwrap_or_default() as f64 * chars_per_token * share) as usize
}

/// What the client takes a token to be when it turns a share of the window into characters.
pub fn chars_per_token(model: Option<&str>) -> f64 {
    if tokenizer(model) == Tokenizer::Newer { 3.0 } else { 4.0 }
}

/// Uses count half as much each week, down to a tenth. Age is taken from the latest use rather
/// than from the clock, so that the same files give the same listing.
fn usage_scores(setup: &ClaudeCode, lines: &[ListedSkill]) -> Vec<f64> {
    const WEEK_MS: f64 = 7.0 * 24.0 * 3600.0 * 1000.0;
    let figure = |line: &ListedSkill, key: &str| {
        setup.state()["skillUsage"][&line.item.name][key].as_f64().unwrap_or(0.0)
    };
    let latest = lines.iter().map(|line| figure(line, "lastUsedAt")).fold(0.0, f64::max);
    let weight = |line| 0.5_f64.powf((latest - figure(line, "lastUsedAt")) / WEEK_MS).max(0.1);
    lines.iter().map(|line| figure(line, "usageCount") * weight(line)).collect()
}

impl ListedSkill {
    fn new(item: Item, alias: Option<String>, description: Option<String>) -> Self {
        let alias = alias.map(|alias| format!(" ({alias})")).unwrap_or_default();
        Self { head: format!("- {}{alias}", item.name), item, description }
    }

    fn into_item(mut self) -> Item {
        self.item.set_upfront(
            Vec::from_iter([self.head].into_iter().chain(self.description)).join(": "),
        );
        self.item
    }
}
