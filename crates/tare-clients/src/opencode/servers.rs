//! OpenCode's servers, in the layouts of its first and second major versions.

use serde_json::Value;
use tare_setup::files::places::folder_of;
use tare_setup::files::settings::Layer;
use tare_setup::listing::Listing;
use tare_setup::servers::dialect::{Dialect, Form};
use tare_setup::servers::draft::{Clash, Draft, Drafts};
use tare_setup::{Context, ServerEntry};

use super::agents::{self, Permissions};
use super::config::Config;
use super::major_version;
use super::table::SYNTAX;

pub fn entries(cx: &Context, config: &Config) -> Vec<ServerEntry> {
    let mut drafts = Drafts::default();
    let clash = if major_version(cx) >= Some(2) { Clash::Replace } else { Clash::Merge };
    for layer in config.settings.weakest_first() {
        drafts.add_table(cx, &in_one_layout(cx, layer), "/mcp", clash);
    }
    let (agents, _) = cx.catching_warnings(|| agents::read(&mut Listing::new(cx), config));
    let rules = Permissions::new(&config.settings, &agents).for_tools();
    let dialect =
        Dialect { forms: &[Form::NoDollar], numbers: SYNTAX.numbers, trusted: false, lookup: None };
    let finish = |mut draft: Draft| {
        if draft.settings["enabled"] == false {
            draft.disable("its entry turns it off");
        } else if draft.settings["type"].is_null() && draft.settings["enabled"] == true {
            draft.disable("its entry has no `type`, so OpenCode skips it");
        } else if draft.settings["type"] != "local" && draft.settings["type"] != "remote" {
            draft.give_up("OpenCode refuses to start unless its `type` is \"local\" or \"remote\"");
        }
        draft.take("env");
        draft.rename("environment", "env");
        draft.policy.set_rules(rules.clone());
        draft.finish(cx, &dialect)
    };
    drafts.0.into_values().map(finish).collect()
}

/// The layer with `mcp.servers.NAME` moved to `mcp.NAME`, in a form that merges with other layers.
fn in_one_layout(cx: &Context, layer: &Layer) -> Layer {
    let mut layer = layer.clone();
    let Some(table) = layer.value.get_mut("mcp").and_then(Value::as_object_mut) else {
        return layer;
    };
    let is_server = |entry: &Value| entry["type"].is_string() || entry["enabled"].is_boolean();
    if table.get("servers").is_some_and(|entry| !is_server(entry))
        && let Some(Value::Object(nested)) = table.shift_remove("servers")
    {
        // The second layout keeps other settings beside `servers`.
        table.retain(|_, entry| is_server(entry));
        for (name, entry) in nested {
            // The first version was seen to prefer its own layout.
            if major_version(cx) != Some(1) || !table.contains_key(&name) {
                table.insert(name, entry);
            }
        }
    }
    let folder = folder_of(&layer.file.path).to_string_lossy();
    for entry in table.values_mut() {
        if let Some(disabled) = entry["disabled"].as_bool().filter(|_| entry["enabled"].is_null()) {
            entry["enabled"] = (!disabled).into();
        }
        anchor_files(entry, &folder);
    }
    layer
}

/// `{file:PATH}` is taken from the folder of the file that says it, which merging would forget.
fn anchor_files(value: &mut Value, folder: &str) {
    match value {
        Value::String(text) => {
            let Ok(anchored) = tare_setup::servers::variables::substitute::<std::convert::Infallible>(
                text,
                "{file:",
                |path| {
                    let is_relative =
                        !path.starts_with(['~', '{']) && std::path::Path::new(path).is_relative();
                    Ok((is_relative && !folder.is_empty())
                        .then(|| format!("{{file:{folder}/{path}}}")))
                },
            );
            *text = anchored;
        }
        Value::Array(items) => items.iter_mut().for_each(|item| anchor_files(item, folder)),
        Value::Object(members) => members.values_mut().for_each(|item| anchor_files(item, folder)),
        _ => {}
    }
}
