//! A server's tools and instructions as Qwen Code sends them.

use std::collections::HashSet;

use serde_json::{Map, Value, json};
use tare_setup::files::settings::Settings;
use tare_setup::files::values::{members, strings};
use tare_setup::servers::present::{instructions_item, tool_item};
use tare_setup::servers::tools::{exclude_app_tools, sdk_ordered, shortened, underscored};
use tare_setup::{Context, Served, ServedTool, ServerEntry};
use tare_stream::{Item, js};

use super::RELEASES;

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

pub fn present(
    cx: &Context,
    settings: &Settings,
    entry: &ServerEntry,
    served: &Served,
) -> Vec<Item> {
    let [disabled, visible] = ["/tools/disabled", "/tools/visible"]
        .map(|key| HashSet::<&str>::from_iter(settings.strings(key)));
    let item = |tool: &ServedTool| {
        let name = sent_name(cx, &entry.name, &tool.name);
        let mut item = tool_item(cx, entry, tool, &name, tool.description(), &parameters(tool));
        let first_line = js::trim(tool.description().split('\n').next().unwrap_or_default());
        let summary = shortened(first_line, RELEASES.here(cx).summary_chars, "...");
        item.set_deferred(format!("- \"{name}\": {}", js::stringify(&summary.into())));
        item.pinned = entry.policy.pinned == Some(true) || visible.contains(&*name);
        entry.policy.apply_lists(&mut item);
        if disabled.contains(&*name) {
            item.exclude("`tools.disabled` lists it");
        }
        item
    };
    let mut items: Vec<Item> = served.tools.iter().map(item).collect();
    exclude_app_tools(served, &mut items);
    let mut names = HashSet::new();
    let spoiler =
        served.tools.iter().find(|it| it.schema()["type"] != "object" || !names.insert(&it.name));
    if let Some(ServedTool { name, .. }) = spoiler {
        let why =
            format!("Qwen Code rejects the whole list, since {name} is malformed or repeated");
        cx.warn(cx.server_warning(&entry.name, &why));
        items.iter_mut().for_each(|tool| tool.exclude(&why));
    }
    let instructions = served.instructions.as_deref().filter(|text| !js::trim(text).is_empty());
    items.extend(instructions.map(|text| instructions_item(cx, entry, text)));
    items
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
