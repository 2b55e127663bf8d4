//! Which model Claude Code uses, its window, and when it compacts the conversation.

use tare_setup::{ChosenModel, host_of};
use tare_tokens::models::{Claude, Family};

use super::ClaudeCode;
use crate::claude_code::releases as rules;

const FOUNDRY: &str = "CLAUDE_CODE_USE_FOUNDRY";
const NARROW: u64 = 200_000;
const WIDE: u64 = 1_000_000;
const WIDE_SUFFIX: &str = "[1m]";
/// The client replaces these by its default Opus.
const RETIRED: [&str; 4] =
    ["claude-opus-4-0", "claude-opus-4-1", "claude-opus-4-20250514", "claude-opus-4-1-20250805"];
/// The least auto-compact window that can be set.
const LEAST_COMPACT_WINDOW: u64 = 100_000;
/// Compaction leaves room for an answer of up to this size, and for the margin.
const ANSWER_ROOM: u64 = 20_000;
const COMPACT_MARGIN: u64 = 13_000;

pub fn resolve(setup: &ClaudeCode, asked: Option<&str>) -> ChosenModel {
    let in_settings = setup.settings.get("/model").as_str().filter(|name| !name.is_empty());
    let chosen = || {
        let of_agent = setup.main_agent().and_then(|agent| agent.model());
        let name = of_agent.or_else(|| setup.variable("ANTHROPIC_MODEL"));
        let name = name.or(in_settings.map(str::to_owned));
        available(setup, name.or_else(|| setup.variable("ANTHROPIC_DEFAULT_MODEL")).as_deref())
    };
    let id = asked.map_or_else(chosen, |name| full_id(setup, name.trim()));
    // A subagent that names the family of the main conversation's model keeps that model.
    let of_subagent = crate::claude_code::listing::subagent::model(setup);
    let other = of_subagent.filter(|name| !id.contains(&format!("-{name}-")));
    let id = other.map_or(id, |name| full_id(setup, &name));
    ChosenModel { context_window: Some(window(setup, &id)), id: Some(id) }
}

/// The model of this name if `availableModels` allows it, and else the one that takes its place.
fn available(setup: &ClaudeCode, name: Option<&str>) -> String {
    let list = Vec::from_iter(setup.settings.strings("/availableModels"));
    let has_list = setup.setting("/availableModels").is_some();
    // An entry is a family such as `sonnet`, or a whole id.
    let is_allowed = |id: &String| !has_list || list.iter().any(|entry| id.contains(entry));
    let named = name.map(str::trim).and_then(|name| {
        let of_family = || list.iter().filter(|entry| entry.contains(name)).max();
        Some(full_id(setup, name)).filter(is_allowed).or_else(|| Some(full_id(setup, of_family()?)))
    });
    let default = full_id(setup, "default");
    let is_enforced = setup.settings.get("/enforceAvailableModels") == true;
    let first = list.first().filter(|_| is_enforced && !is_allowed(&default));
    named.or(first.map(|entry| full_id(setup, entry))).unwrap_or(default)
}

fn full_id(setup: &ClaudeCode, name: &str) -> String {
    let lower = name.to_ascii_lowercase();
    let base = lower.strip_suffix(WIDE_SUFFIX).unwrap_or(&lower);
    let is_planning = setup.stated_mode() == Some("plan");
    let (has_wide_suffix, keeps_suffix) = (base != lower, setup.rule(&rules::KEEPS_1M_SUFFIX));
    let (family, rule) = match base {
        _ if has_wide_suffix && !allows_wide(setup) && keeps_suffix => return name.to_owned(),
        "default" if setup.is_on(FOUNDRY) => ("SONNET", &rules::SONNET),
        "default" | "opus" | "best" => ("OPUS", &rules::OPUS),
        _ if RETIRED.contains(&base) => ("OPUS", &rules::OPUS),
        "opusplan" if is_planning => ("OPUS", &rules::OPUS),
        "haiku" if is_planning => ("SONNET", &rules::SONNET),
        "sonnet" | "opusplan" => ("SONNET", &rules::SONNET),
        "haiku" => ("HAIKU", &rules::HAIKU),
        "fable" => ("FABLE", &rules::FABLE),
        _ if has_wide_suffix && is_wide_anyway(setup, base) && !keeps_suffix => return base.into(),
        _ => return name.to_owned(),
    };
    let id = setup.variable(&format!("ANTHROPIC_DEFAULT_{family}_MODEL"));
    let id = id.unwrap_or_else(|| at_provider(setup, setup.rule(rule)));
    let wants_wide =
        (base == "default" || has_wide_suffix) && allows_wide(setup) && !has_suffix(&id);
    let needless = is_wide_anyway(setup, &id) && !keeps_suffix;
    if wants_wide && !needless { id + WIDE_SUFFIX } else { id }
}

/// What Bedrock, Vertex or Foundry has in the place of one of Anthropic's default models.
fn at_provider(setup: &ClaudeCode, id: &str) -> String {
    let with_haiku = |older| if id.contains("haiku") { older } else { id };
    if setup.is_on("CLAUDE_CODE_USE_BEDROCK") {
        let region = setup.variable("AWS_REGION").unwrap_or_else(|| "us-".to_owned());
        let areas = [("us-gov-", "us-gov"), ("us-", "us"), ("eu-", "eu"), ("ap-", "apac")];
        let area = areas.iter().find(|row| region.starts_with(row.0)).map_or("global", |row| row.1);
        // New models come later to these areas.
        let is_behind = matches!(area, "eu" | "apac");
        let id = match id {
            "claude-opus-5-6" if is_behind => "claude-opus-5-5",
            _ if is_behind && id.contains("sonnet") => "claude-sonnet-4-5-20250929-v1:0",
            _ => with_haiku("claude-haiku-4-5-20251001-v1:0"),
        };
        format!("{area}.anthropic.{id}")
    } else if setup.is_on(FOUNDRY) {
        with_haiku("claude-haiku-4-5").to_owned()
    } else if setup.is_on("CLAUDE_CODE_USE_VERTEX") {
        with_haiku("claude-haiku-4-5@20251001").to_owned()
    } else {
        id.to_owned()
    }
}

fn window(setup: &ClaudeCode, id: &str) -> u64 {
    let keeps_width = !is_behind_gateway(setup) || setup.rule(&rules::WIDE_BEHIND_GATEWAY);
    match (known(id), size(setup, "CLAUDE_CODE_MAX_CONTEXT_TOKENS")) {
        _ if has_suffix(id) && allows_wide(setup) => WIDE,
        (None, Some(stated)) => stated,
        _ if !allows_wide(setup) => NARROW,
        (None, None) => setup.rule(&rules::UNKNOWN_MODEL_WINDOW),
        _ if is_wide_anyway(setup, id) && keeps_width => WIDE,
        _ => NARROW,
    }
}

/// The auto-compact window, and the threshold unless compaction is off.
pub fn compaction(setup: &ClaudeCode) -> (Option<u64>, Option<u64>) {
    let (Some(id), Some(window)) = (setup.cx.model.as_deref(), setup.cx.context_window) else {
        return (None, None);
    };
    let switch =
        setup.setting("/autoCompactEnabled").unwrap_or(&setup.state()["autoCompactEnabled"]);
    let is_on =
        switch != false && !setup.is_on("DISABLE_AUTO_COMPACT") && !setup.is_on("DISABLE_COMPACT");
    let from_settings = setup.settings.get("/autoCompactWindow").as_u64();
    let chosen = size(setup, "CLAUDE_CODE_AUTO_COMPACT_WINDOW")
        .map(|tokens| tokens.max(LEAST_COMPACT_WINDOW))
        .or(from_settings.filter(|tokens| is_on && *tokens >= LEAST_COMPACT_WINDOW));
    let has_default = is_on
        && is_wide_anyway(setup, id)
        && setup.variable("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE").is_none();
    let is_sonnet = known(id).is_some_and(|model| model.family == Family::Sonnet);
    let rule = if is_sonnet { rules::SONNET_COMPACT_WINDOW } else { rules::WIDE_COMPACT_WINDOW };
    let compact_window =
        chosen.or(has_default.then(|| setup.rule(&rule))).unwrap_or(window).min(window);
    let kept_free = answer_room(setup, id) + COMPACT_MARGIN;
    (Some(compact_window), is_on.then(|| compact_window.saturating_sub(kept_free)))
}

fn answer_room(setup: &ClaudeCode, id: &str) -> u64 {
    let most = match known(id).map(|model| model.version) {
        Some((3, 0)) => 4096,
        Some((3, 5)) => 8192,
        _ => ANSWER_ROOM,
    };
    size(setup, "CLAUDE_CODE_MAX_OUTPUT_TOKENS").unwrap_or(most).min(most)
}

pub fn supports_tool_search(setup: &ClaudeCode) -> bool {
    match setup.cx.model.as_deref().and_then(known) {
        Some(Claude { version: (3, _), family }) => {
            family != Family::Haiku && !setup.rule(&rules::NO_SEARCH_ON_CLAUDE_3)
        }
        _ => true,
    }
}

/// Whether a value of ANTHROPIC_BASE_URL leads somewhere other than to Anthropic.
pub fn is_gateway(url: &str) -> bool {
    host_of(url).is_none_or(|host| host != "api.anthropic.com")
}

pub fn is_behind_gateway(setup: &ClaudeCode) -> bool {
    setup.variable("ANTHROPIC_BASE_URL").is_some_and(|url| is_gateway(&url))
}

/// The model, if the releases that were observed know its generation.
fn known(id: &str) -> Option<Claude> {
    Claude::named(id).filter(|model| model.version.0 <= 5)
}

fn has_suffix(id: &str) -> bool {
    id.to_ascii_lowercase().contains(WIDE_SUFFIX)
}

fn allows_wide(setup: &ClaudeCode) -> bool {
    !setup.is_on("CLAUDE_CODE_DISABLE_1M_CONTEXT")
}

fn is_wide_anyway(setup: &ClaudeCode, id: &str) -> bool {
    known(id).is_some_and(|model| match model.family {
        Family::Haiku => model.version >= (5, 0) && setup.rule(&rules::WIDE_HAIKU),
        _ => model.version >= (4, 7),
    })
}

/// A positive count from a variable.
fn size(setup: &ClaudeCode, variable: &str) -> Option<u64> {
    let text = setup.variable(variable)?.trim().to_ascii_lowercase().replace(['_', ','], "");
    let scaled = |suffix, factor| Some(text.strip_suffix(suffix)?.parse::<f64>().ok()? * factor);
    let with_suffix =
        scaled('k', 1e3).or(scaled('m', 1e6)).filter(|_| setup.rule(&rules::READS_SIZE_SUFFIX));
    let whole = text.parse::<f64>().ok().filter(|number| number.is_finite());
    let number = with_suffix.or(whole).or(leading_integer(&text).map(|number| number as f64))?;
    (number >= 1.0).then_some(number as u64)
}

/// JavaScript's `parseInt(text, 10)`.
pub fn leading_integer(text: &str) -> Option<i64> {
    let text = text.trim_start();
    let sign = usize::from(text.starts_with(['+', '-']));
    let digits = text[sign..].bytes().take_while(u8::is_ascii_digit).count();
    text[..sign + digits].parse::<f64>().ok().map(|number| number as i64)
}
