//! Pi's servers, and how each of their tools is exposed to the model.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};
use tare_setup::files::values::change_all;
use tare_setup::files::{Settings, members, places};
use tare_setup::servers::{Draft, fits, instructions_item, shortened, tool_item, underscored};
use tare_setup::{Context, Served, ServedTool, ServerEntry, Servers, posture};
use tare_stream::{Item, Mode, Posture, Scope, js};

use super::{Pi, RELEASES, own};

/// All that a project's entry can change of the user's server of the same name.
const OVERRIDES: [&str; 3] = ["enabled", "exposure", "toolExposure"];

/// How the model reaches a tool.
#[derive(Clone, Copy, PartialEq)]
pub enum Exposure {
    /// From a script.
    Codemode,
    /// After a search.
    Deferred,
    Direct,
    Hidden,
}

impl Exposure {
    fn named(name: &Value) -> Self {
        match name.as_str() {
            Some("deferred") => Self::Deferred,
            Some("direct") => Self::Direct,
            Some("hidden") => Self::Hidden,
            _ => Self::Codemode,
        }
    }

    pub fn of_server(entry: &Value) -> Self {
        Self::named(&entry["exposure"])
    }

    /// A tool's own name wins over the first pattern that fits it.
    fn of_tool(entry: &Value, tool: &str) -> Self {
        let table = &entry["toolExposure"];
        let by_pattern = || members(table).find(|(pattern, _)| fits(pattern, tool)).map(|it| it.1);
        table.get(tool).or_else(by_pattern).map_or(Self::of_server(entry), Self::named)
    }

    /// Whether an entry that is enabled gives any of its tools this exposure.
    fn is_in(self, entry: &Value) -> bool {
        let mut of_tools = members(&entry["toolExposure"]).map(|(_, name)| Self::named(name));
        entry["enabled"] != false
            && (Self::of_server(entry) == self || of_tools.any(|it| it == self))
    }

    /// The same for any entry of the merged `mcpServers`.
    pub fn is_used(self, servers: &Value) -> bool {
        members(servers).any(|(_, entry)| self.is_in(entry))
    }
}

/// Whether the model has the tool that runs scripts.
pub fn has_codemode(settings: &Settings) -> bool {
    own::selected_tools(settings).contains("codemode")
        || !settings.is_off("/autoEnableCodemode")
            && Exposure::Codemode.is_used(&settings.merged("/mcpServers"))
}

impl Servers for Pi {
    fn adapt(&self, draft: &mut Draft) {
        take_over_users_entry(&self.settings, draft);
        draft.disable_by("enabled", false);
        let why = "Pi takes only letters, digits, `_` and `-` in a server's name";
        draft.disable_if(underscored(&draft.name, "-") != draft.name, why);
        let why = "an earlier server's name differs from its own only in `-` and `_`";
        draft.disable_if(has_earlier_twin(&self.settings, &draft.name), why);
        draft.disable_if(draft.settings["type"] == "sse", "Pi does not speak the SSE transport");
        let why = "its `auth` uses one of Pi's own credentials, which are never read";
        draft.give_up_if(draft.has("auth"), why);
        let is_command = |it: (_, &Value)| it.1.as_str().is_some_and(|it| it.starts_with('!'));
        let has_command =
            ["env", "headers"].iter().any(|it| members(&draft.settings[it]).any(is_command));
        let why = "a value in its `env` or `headers` is a `!command`, which is not run";
        draft.give_up_if(has_command, why);
        if !draft.has("type") && !draft.has("command") {
            draft.set("type", "http");
        }
        let from_home = |word: &mut Value| {
            let in_home = word.as_str().filter(|word| word.starts_with("~/"));
            if let Some(path) = in_home.and_then(|word| places::resolve(&self.cx, word)) {
                *word = path.to_string_lossy().into();
            }
        };
        for key in ["command", "args", "cwd"] {
            draft.settings.get_mut(key).into_iter().for_each(|it| change_all(it, &from_home));
        }
    }

    fn present(&mut self, entry: &ServerEntry, served: &Served) -> Vec<Item> {
        let (cx, has_codemode) = (&self.cx, has_codemode(&self.settings));
        let mut items = Vec::new();
        for (tool, name) in served.tools.iter().zip(sent_names(cx, &entry.name, &served.tools)) {
            let mut description = description(entry, tool);
            if has_codemode {
                description += &format!(
                    "\n\nCodemode: `tools.{name}(args)` resolves to \
                 `{{ content, structuredContent?, isError? }}`."
                );
            }
            let mut item = tool_item(cx, entry, tool, &name, &description, &schema(cx, tool));
            item.set_deferred("");
            match Exposure::of_tool(&entry.settings, &tool.name) {
                Exposure::Direct => item.pinned = can_be_declared(tool.schema()),
                Exposure::Hidden => item.exclude("its exposure is `hidden`"),
                Exposure::Codemode | Exposure::Deferred => {}
            }
            items.push(item);
        }

        // The server's line in the prompt. Nothing else of its instructions is ever sent.
        let has_deferred_tools = items.iter().any(|tool| !tool.pinned && !tool.is_excluded());
        let way = match [Exposure::Codemode, Exposure::Deferred].map(|it| it.is_in(&entry.settings))
        {
            _ if has_codemode && has_deferred_tools => Some(""),
            [true, _] => Some(" (codemode)"),
            [_, true] => Some(" (tool_search)"),
            _ => None,
        };
        let mut line = instructions_item(cx, entry, "");
        let start = format!("- {}{}", namespace(&entry.name), way.unwrap_or_default());
        line.set_deferred(start + &summary(cx, entry, served));
        line.exclude_if(way.is_none(), "Pi describes only a server whose tools it defers");
        items.push(line);
        items
    }

    fn deferral(&self) -> Posture {
        let reason = "Pi sends one line for each server, and only the tools that are `direct`";
        posture(&self.cx, Mode::DefersAll, RELEASES.basis_here(&self.cx), reason)
    }
}

/// A project's entry that names no command or address only adjusts the user's.
fn take_over_users_entry(settings: &Settings, draft: &mut Draft) {
    let is_whole = ["command", "url", "type"].iter().any(|key| draft.settings.get(key).is_some());
    let mut own = settings.weakest_first().filter(|layer| layer.file.scope == Scope::User);
    let found = own.find_map(|it| Some((it.value["mcpServers"].get(&draft.name)?, &it.file)));
    if let Some((entry, file)) = found.filter(|_| !is_whole) {
        let changes = std::mem::replace(&mut draft.settings, entry.clone());
        draft.file = file.clone();
        for (key, value) in members(&changes).filter(|(key, _)| OVERRIDES.contains(&key.as_str())) {
            draft.set(key, value.clone());
        }
    }
}

fn has_earlier_twin(settings: &Settings, name: &str) -> bool {
    let own = namespace(name);
    let mut all = settings.weakest_first().flat_map(|layer| members(&layer.value["mcpServers"]));
    name.contains(['-', '_'])
        && all.find(|(other, _)| namespace(other) == own).is_some_and(|(first, _)| first != name)
}

fn namespace(server: &str) -> String {
    format!("mcp__{}", server.replace('-', "_"))
}

fn description(entry: &ServerEntry, tool: &ServedTool) -> String {
    let title = tool.value["title"].as_str().or(tool.value["annotations"]["title"].as_str());
    let given = [js::trim(tool.description()), title.unwrap_or_default()];
    let fallback = || format!("MCP tool {} from server {}", tool.name, entry.name);
    given.into_iter().find(|text| !text.is_empty()).map_or_else(fallback, str::to_owned)
}

/// The first line that is not a heading, of the entry's description or else of the instructions.
fn summary(cx: &Context, entry: &ServerEntry, served: &Served) -> String {
    let texts = [entry.settings["description"].as_str(), served.instructions.as_deref()];
    let text = texts.into_iter().flatten().map(js::trim).find(|text| !text.is_empty());
    let lines = || text.into_iter().flat_map(str::lines).map(js::trim);
    let line = lines().find(|line| !line.is_empty() && !line.ends_with(':')).or(lines().next());
    let most = RELEASES.here(cx).summary_chars;
    line.map(|line| format!(": {}", shortened(line, most, "…").replace(" …", "…")))
        .unwrap_or_default()
}

/// A name that is too long, or that several tools would have, ends in a hash.
fn sent_names(cx: &Context, server: &str, tools: &[ServedTool]) -> Vec<String> {
    let most = RELEASES.here(cx).name_chars;
    let plain = |tool: &str| underscored(&format!("mcp__{server}__{tool}"), "");
    let mut users: HashMap<String, HashSet<&str>> = HashMap::new();
    for tool in tools {
        users.entry(plain(&tool.name)).or_default().insert(&tool.name);
    }
    let mut seen = HashSet::new();
    let name = |tool: &ServedTool| {
        let name = plain(&tool.name);
        if name.len() <= most && users[&name].len() == 1 && seen.insert(name.clone()) {
            return name;
        }
        let hash = format!("{:x}", Sha256::digest(format!("{server}\0{}", tool.name)));
        format!("{name:.*}_{hash:.8}", most - "_12345678".len())
    };
    tools.iter().map(name).collect()
}

/// Whether the requests go to Anthropic's API, which is assumed if no model is known.
pub fn is_for_anthropic(cx: &Context) -> bool {
    cx.model.as_deref().is_none_or(|it| it.starts_with("anthropic/") || it.starts_with("claude"))
}

/// Anthropic's API gets only a part of a schema's top level.
fn schema(cx: &Context, tool: &ServedTool) -> Value {
    let mut schema = tool.schema().as_object().cloned().unwrap_or_default();
    schema.entry("type").or_insert("object".into());
    schema.entry("properties").or_insert(json!({}));
    if !is_for_anthropic(cx) {
        return schema.into();
    }
    schema.entry("required").or_insert(json!([]));
    let kept = [
        "type",
        "properties",
        "required",
        "additionalProperties",
        "$schema",
        "$defs",
        "definitions",
    ];
    Map::from_iter(kept.into_iter().filter_map(|key| schema.shift_remove_entry(key))).into()
}

/// A tool with a parameter whose name an API may refuse is reached only from scripts.
fn can_be_declared(schema: &Value) -> bool {
    let is_plain = |name: &str| (1..=64).contains(&name.len()) && underscored(name, ".-") == name;
    let in_object = members(schema).all(|(keyword, value)| match keyword.as_str() {
        "properties" => {
            members(value).all(|(name, inner)| is_plain(name) && can_be_declared(inner))
        }
        "const" | "enum" | "default" | "examples" => true,
        _ => can_be_declared(value),
    });
    in_object && schema.as_array().into_iter().flatten().all(can_be_declared)
}
