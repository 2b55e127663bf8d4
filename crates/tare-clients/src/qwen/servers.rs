//! A server's tools and instructions as Qwen Code sends them.

use std::collections::HashSet;

use serde_json::{Map, Value, json};
use tare_setup::files::{members, strings};
use tare_setup::servers::{
    Draft, fits, reject_list, sdk_ordered, shortened, tool_item, underscored,
};
use tare_setup::{Context, Served, ServedTool, ServerEntry, Servers, posture};
use tare_stream::{Item, Mode, Posture, js};

use super::{Qwen, RELEASES};

const TOOL_SEARCH: &str = "/tools/toolSearch/enabled";
const THRESHOLD: &str = "/tools/toolSearch/threshold";

/// A schema with only these keywords and no properties is not sent at all.
const IDLE_KEYWORDS: [&str; 11] = [
    "$comment",
    "$schema",
    "additionalProperties",
    "deprecated",
    "description",
    "examples",
    "properties",
    "readOnly",
    "title",
    "type",
    "writeOnly",
];
/// Limits of length from this size on are left out.
const LARGE_LIMIT: f64 = 1999.0;

impl Servers for Qwen {
    fn adapt(&self, draft: &mut Draft) {
        let lists_it = |key| self.settings.strings(key).any(|pattern| fits(pattern, &draft.name));
        let is_allowed = !self.settings.get("/mcp/allowed").is_array() || lists_it("/mcp/allowed");
        let is_excluded = lists_it("/mcp/excluded");
        let why = "Qwen Code starts no server in a folder that is marked as untrusted";
        draft.disable_if(!self.cx.reads_project(), why);
        draft.disable_if(!is_allowed, "`mcp.allowed` does not list it");
        draft.disable_if(is_excluded, "`mcp.excluded` lists it");
        if draft.settings.get("httpUrl").is_some() {
            draft.rename("httpUrl", "url");
            draft.set("type", "http");
        } else if !draft.has("type") && !draft.has("command") {
            draft.set("type", "sse");
        }
    }

    fn present(&mut self, entry: &ServerEntry, served: &Served) -> Vec<Item> {
        let (cx, names) = (&self.cx, |key| HashSet::<&str>::from_iter(self.settings.strings(key)));
        let (disabled, visible) = (names("/tools/disabled"), names("/tools/visible"));
        let mut items = served.tool_items(entry, |tool| {
            let name = sent_name(cx, &entry.name, &tool.name);
            let mut item = tool_item(cx, entry, tool, &name, tool.description(), &parameters(tool));
            let first_line = js::trim(tool.description().split('\n').next().unwrap_or_default());
            let summary = shortened(first_line, RELEASES.here(cx).summary_chars, "...");
            item.set_deferred(format!("- \"{name}\": {}", js::stringify(&summary.into())));
            item.pinned = visible.contains(&*name);
            item.exclude_if(disabled.contains(&*name), "`tools.disabled` lists it");
            item
        });
        served.exclude_app_tools(&mut items);
        let mut seen = HashSet::new();
        let mut tools = served.tools.iter();
        if let Some(tool) =
            tools.find(|it| it.schema()["type"] != "object" || !seen.insert(&it.name))
        {
            reject_list(cx, entry, &mut items, &format!("{} is malformed or repeated", tool.name));
        }
        let instructions = served.instructions_item(cx, entry);
        items.extend(instructions.filter(|item| !js::trim(&item.text["upfront"]).is_empty()));
        items
    }

    fn deferral(&self) -> Posture {
        let (cx, basis) = (&self.cx, RELEASES.basis_here(&self.cx));
        let decided = |pointer: &str, mode, reason: &str| Posture {
            setting: self.settings.deciding(pointer),
            ..posture(cx, mode, basis, reason)
        };
        if self.settings.is_off(TOOL_SEARCH) {
            decided(TOOL_SEARCH, Mode::LoadsUpfront, "tool search is turned off")
        } else if self.settings.get(THRESHOLD).as_f64().is_some_and(|percent| percent > 0.0) {
            let reason = "Qwen Code loads its tools if they fit a share of the window, by an \
                          estimate that is not on record";
            decided(THRESHOLD, Mode::SettingUnresolved, reason)
        } else {
            let reason = "Qwen Code sends one line for each of a server's tools";
            posture(cx, Mode::DefersAll, basis, reason)
        }
    }
}

/// A name that is too long, or has other characters than an API takes, ends in a hash.
fn sent_name(cx: &Context, server: &str, tool: &str) -> String {
    let (name, most) = (format!("mcp__{server}__{tool}"), RELEASES.here(cx).name_chars);
    let plain = underscored(&name, "-");
    if plain == name && name.len() <= most {
        return name;
    }
    // FNV-1a of the UTF-16 units, as seven digits in base 36.
    let mix = |hash: u32, unit: u16| (hash ^ u32::from(unit)).wrapping_mul(16_777_619);
    let hash = name.encode_utf16().fold(2_166_136_261, mix);
    let digit = |place: u32| char::from_digit(hash / 36_u32.pow(place) % 36, 36);
    let digits: String = (0..7).rev().filter_map(digit).collect();
    format!("{plain:.*}_{digits}", most - digits.len() - 1)
}

fn parameters(tool: &ServedTool) -> Value {
    let schema = tool.schema();
    let is_closed = schema["additionalProperties"] == false;
    let takes_nothing = match schema.get("properties") {
        Some(all) => {
            *all == json!({}) && (is_closed || schema.get("additionalProperties").is_none())
        }
        None => is_closed,
    };
    if takes_nothing && members(schema).all(|(key, _)| IDLE_KEYWORDS.contains(&key.as_str())) {
        return Value::Null;
    }
    relaxed(&sdk_ordered(schema).into())
}

/// A schema without what some providers refuse.
fn relaxed(schema: &Value) -> Value {
    let served = match schema {
        Value::Object(served) => served,
        Value::Array(list) => return list.iter().map(relaxed).collect(),
        other => return other.clone(),
    };
    let required: HashSet<&str> = strings(served.get("required")).collect();
    let names = || members(&schema["properties"]).map(|(name, _)| name.as_str());
    let needs_all = names().next().is_some() && names().all(|name| required.contains(name));
    let mut kept = Map::new();
    for (keyword, value) in served {
        let value = match keyword.as_str() {
            "$schema" | "$id" | "uniqueItems" => continue,
            "properties" if *value == json!({}) => continue,
            "additionalProperties" if *value == false && !needs_all => continue,
            "minLength" | "maxLength" | "minItems" | "maxItems"
                if value.as_f64().is_some_and(|limit| limit >= LARGE_LIMIT) =>
            {
                continue;
            }
            "const" | "default" | "enum" | "example" | "examples" => value.clone(),
            "properties" | "patternProperties" | "$defs" | "definitions" if value.is_object() => {
                members(value).map(|(name, inner)| (name, relaxed(inner))).collect()
            }
            _ => relaxed(value),
        };
        kept.insert(keyword.clone(), value);
    }
    kept.into()
}
