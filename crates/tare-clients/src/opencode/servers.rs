//! OpenCode's servers, and their tools and instructions as it sends them.

use std::path::Path;

use serde_json::{Value, json};
use tare_setup::files::values::change_all;
use tare_setup::files::{ClientFile, Layer, Settings, folder_of};
use tare_setup::listing::Listing;
use tare_setup::release::numbers;
use tare_setup::servers::schema_subset::{reduce, walk};
use tare_setup::servers::{
    Clash, Dialect, Draft, Drafts, Form, instructions_item, replace_each, sdk_ordered, tool_item,
    underscored,
};
use tare_setup::{Context, Served, ServedTool, ServerEntry, Servers, posture};
use tare_stream::{Basis, Item, Mode, Posture, Setting};

use super::config::{Permissions, RELEASES, SYNTAX, is_on, own_folders, read_agents};
use super::{CODE_MODE, OpenCode};

impl Servers for OpenCode {
    fn servers(&self) -> Vec<ServerEntry> {
        self.cx.warn_of_settings();
        entries(&self.cx, &self.settings, &own_folders(&self.cx))
    }

    fn servers_in(&self, file: &Path) -> Vec<ServerEntry> {
        entries(&self.cx, &Settings::named(&self.cx, file, SYNTAX), &[])
    }

    fn present(&mut self, entry: &ServerEntry, served: &Served) -> Vec<Item> {
        let (cx, server) = (&self.cx, &entry.name);
        let mut items = served.tool_items(entry, |tool| {
            let name = underscored(&format!("{server}_{}", tool.name), "-");
            tool_item(cx, entry, tool, &name, tool.description(), &schema(cx, tool))
        });
        self.registry.admit(cx, entry, served, &mut items);
        let all_dropped = !items.is_empty() && items.iter().all(Item::is_excluded);
        let text =
            served.instructions.as_deref().unwrap_or_default().trim().replace('\n', "\n    ");
        if !text.is_empty() {
            let text = format!("  <server name=\"{server}\">\n    {text}\n  </server>");
            let mut item = instructions_item(cx, entry, &text);
            item.exclude_if(all_dropped, "no tool of the server is sent");
            items.push(item);
        }
        items
    }

    fn deferral(&self) -> Posture {
        let (cx, basis) = (&self.cx, RELEASES.basis_here(&self.cx));
        let model = cx.model.as_deref().unwrap_or_default();
        if RELEASES.here(cx).unobserved_models.iter().any(|part| model.contains(part)) {
            cx.remark("OpenCode rewrites schemas for this model; they are counted as other models get them");
        }
        let mut switches = [CODE_MODE, "OPENCODE_EXPERIMENTAL"].into_iter();
        let switch =
            switches.find(|it| cx.client_variable(it).is_some()).filter(|it| is_on(cx, it));
        if switch.is_none() && major_version(cx) < Some(2) {
            let reason = "outside Code Mode, OpenCode sends every tool in full";
            return posture(cx, Mode::LoadsUpfront, basis, reason);
        }
        let reason = "Code Mode sends a catalogue of TypeScript signatures in place of the tools, \
                      so their cost per request is unknown";
        cx.remark(reason);
        let setting = switch.map(|it| Setting { variable: Some(it.into()), ..Setting::default() });
        let basis = if switch.is_some() { basis } else { Basis::Inferred };
        Posture { setting, ..posture(cx, Mode::SettingUnresolved, basis, reason) }
    }
}

fn major_version(cx: &Context) -> Option<u32> {
    numbers(cx.version.as_deref()?).first().copied()
}

fn entries(cx: &Context, settings: &Settings, folders: &[ClientFile]) -> Vec<ServerEntry> {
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
        let [kind, enabled] = ["type", "enabled"].map(|key| draft.settings[key].clone());
        draft.disable_if(enabled == false, "its entry turns it off");
        let why = "its entry has no `type`, so OpenCode skips it";
        draft.disable_if(kind.is_null() && enabled == true, why);
        let why = "OpenCode refuses to start unless its `type` is \"local\" or \"remote\"";
        draft.give_up_if(kind != "local" && kind != "remote", why);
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
        change_all(entry, &|value| anchor_files(value, &folder));
    }
    layer
}

/// `{file:PATH}` is taken from the folder of the file that says it, which merging would forget.
fn anchor_files(value: &mut Value, folder: &str) {
    let Value::String(text) = value else { return };
    *text = replace_each(text, "{file:", |path| {
        let is_relative = !path.starts_with(['~', '{']) && Path::new(path).is_relative();
        (is_relative && !folder.is_empty()).then(|| format!("{{file:{folder}/{path}}}"))
    });
}

fn schema(cx: &Context, tool: &ServedTool) -> Value {
    let mut schema = sdk_ordered(tool.schema());
    schema.entry("properties").or_insert(json!({}));
    schema.insert("additionalProperties".to_owned(), false.into());
    let rules = RELEASES.here(cx);
    let model = cx.model.as_deref().unwrap_or_default();
    if !rules.reducing_providers.iter().any(|provider| model.starts_with(provider)) {
        return schema.into();
    }
    let mut schema = reduce(&schema.into(), rules.reduced_keywords);
    walk(&mut schema, 0, &mut |schema, _| match schema.get_mut("required") {
        Some(Value::Array(names)) => names.retain(Value::is_string),
        _ => _ = schema.shift_remove("required"),
    });
    schema
}
