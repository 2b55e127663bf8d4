//! OpenCode's servers, and their tools and instructions as it sends them.

use serde_json::{Value, json};
use tare_setup::files::client_file::ClientFile;
use tare_setup::files::places::folder_of;
use tare_setup::files::settings::{Layer, Settings};
use tare_setup::listing::Listing;
use tare_setup::servers::dialect::{Dialect, Form};
use tare_setup::servers::draft::{Clash, Draft, Drafts};
use tare_setup::servers::present::{instructions_item, tool_item};
use tare_setup::servers::schema_subset::{reduce, walk};
use tare_setup::servers::tools::{sdk_ordered, underscored};
use tare_setup::{Context, Served, ServedTool, ServerEntry};
use tare_stream::Item;

use super::config::{Permissions, RELEASES, SYNTAX, read_agents};
use super::{OpenCode, major_version};

pub fn entries(cx: &Context, settings: &Settings, folders: &[ClientFile]) -> Vec<ServerEntry> {
    let mut drafts = Drafts::default();
    let clash = if major_version(cx) >= Some(2) { Clash::Replace } else { Clash::Merge };
    for layer in settings.weakest_first() {
        drafts.add_table(cx, &in_one_layout(cx, layer), "/mcp", clash);
    }
    let (agents, _) =
        cx.catching_warnings(|| read_agents(&mut Listing::new(cx), settings, folders));
    let rules = Permissions::new(settings, &agents).for_tools();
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

impl OpenCode {
    pub fn as_sent(&mut self, entry: &ServerEntry, served: &Served) -> Vec<Item> {
        let item = |tool: &ServedTool| {
            let name = underscored(&format!("{}_{}", entry.name, tool.name), "-");
            tool_item(&self.cx, entry, tool, &name, tool.description(), &self.schema(tool))
        };
        let mut items: Vec<_> = served.tools.iter().map(item).collect();
        self.registry.admit(&self.cx, entry, served, &mut items);
        let all_dropped = !items.is_empty() && items.iter().all(Item::is_excluded);
        if let Some(text) =
            served.instructions.as_deref().map(str::trim).filter(|text| !text.is_empty())
        {
            let text = format!(
                "  <server name=\"{}\">\n    {}\n  </server>",
                entry.name,
                text.replace('\n', "\n    ")
            );
            let mut item = instructions_item(&self.cx, entry, &text);
            if all_dropped {
                item.exclude("no tool of the server is sent");
            }
            items.push(item);
        }
        items
    }

    fn schema(&self, tool: &ServedTool) -> Value {
        let mut schema = sdk_ordered(tool.schema());
        schema.entry("properties").or_insert(json!({}));
        schema.insert("additionalProperties".to_owned(), false.into());
        let rules = RELEASES.here(&self.cx);
        let model = self.cx.model.as_deref().unwrap_or_default();
        if !rules.reducing_providers.iter().any(|provider| model.starts_with(provider)) {
            return schema.into();
        }
        let mut schema = reduce(&schema.into(), rules.reduced_keywords);
        walk(&mut schema, 0, &mut |schema, _| {
            schema.retain(|keyword, value| match (keyword.as_str(), value) {
                ("required", Value::Array(names)) => {
                    names.retain(Value::is_string);
                    true
                }
                ("required", _) => false,
                _ => true,
            });
        });
        schema
    }
}
