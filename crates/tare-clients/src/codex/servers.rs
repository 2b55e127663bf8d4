//! Codex CLI's servers, and their tools and instructions as it sends them.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value, json};
use tare_setup::files::settings::Settings;
use tare_setup::files::syntax::Syntax;
use tare_setup::files::trust::Trust;
use tare_setup::files::values::{members, strings};
use tare_setup::servers::dialect::Dialect;
use tare_setup::servers::draft::{Clash, Draft, Drafts};
use tare_setup::servers::present::{instructions_item, tool_item};
use tare_setup::servers::schema_subset::{COMBINERS, Holds, reduce, walk};
use tare_setup::servers::tools::is_for_apps_only;
use tare_setup::{Context, Disposition, HeadersHelper, Launch, Served, ServedTool, ServerEntry};
use tare_stream::Item;

use super::Codex;
use super::config::{INHERITED, SYNTAX, listed, rules};

pub fn configured(cx: &Context, setup: &Codex) -> Vec<ServerEntry> {
    let mut drafts = gather(cx, &setup.settings);
    for layer in &setup.ignored {
        drafts.add_ignored(cx, layer, "/mcp_servers", setup.trust);
    }
    for plugin in setup.plugins() {
        let file = match plugin.manifest.value["mcpServers"] {
            Value::Object(_) => Some(plugin.manifest.clone()),
            _ => plugin.part("mcpServers", ".mcp.json").load(cx, Syntax::JSON),
        };
        let Some(file) = file else { continue };
        for (name, settings) in members(file.value.get("mcpServers").unwrap_or(&file.value)) {
            let mut settings = settings.clone();
            if let Some(cwd) = settings["cwd"].as_str() {
                settings["cwd"] = plugin.folder.path.join(cwd).to_string_lossy().into();
            }
            drafts.add(name, &settings, &file.file, Clash::Keep);
        }
    }
    let mut entries = finish(cx, drafts, setup.trust == Trust::Given);
    let port = setup.settings.get("/mcp_oauth_callback_port").as_u64();
    let redirect = setup.settings.get("/mcp_oauth_callback_url").as_str().map(str::to_owned);
    let redirect = redirect.or(port.map(|port| format!("http://127.0.0.1:{port}/callback")));
    for entry in &mut entries {
        if let Disposition::Start(Launch::Remote(remote)) = &mut entry.plan {
            remote.oauth.redirect = remote.oauth.redirect.take().or(redirect.clone());
        }
    }
    entries
}

pub fn gather(cx: &Context, settings: &Settings) -> Drafts {
    let mut drafts = Drafts::default();
    for layer in settings.weakest_first() {
        drafts.add_table(cx, layer, "/mcp_servers", Clash::Merge);
    }
    drafts
}

pub fn finish(cx: &Context, drafts: Drafts, trusted: bool) -> Vec<ServerEntry> {
    let dialect = Dialect { forms: &[], numbers: SYNTAX.numbers, trusted, lookup: None };
    let mut entries = Vec::new();
    for mut draft in drafts.0.into_values() {
        adapt(&mut draft);
        let mut entry = draft.finish(cx, &dialect);
        if let Err(why) = forward_variables(cx, trusted, &mut entry) {
            entry.plan = Disposition::Unusable(why);
        }
        entries.push(entry);
    }
    let mut users: HashMap<String, usize> = HashMap::new();
    for entry in entries.iter().filter(|entry| !matches!(entry.plan, Disposition::Disabled(_))) {
        *users.entry(namespace(&entry.name)).or_default() += 1;
    }
    for entry in &mut entries {
        entry.policy.shares_namespace =
            users.get(&namespace(&entry.name)).is_some_and(|count| *count > 1);
    }
    entries
}

fn adapt(draft: &mut Draft) {
    let has = |key| draft.settings.get(key).is_some();
    let (remote, name) = (has("url"), draft.name.clone());
    if remote == has("command") || remote && ["args", "env", "env_vars", "cwd"].into_iter().any(has)
    {
        draft.give_up(
            "Codex CLI refuses to start unless an entry has either `command` or `url` keys",
        );
    }
    draft.disable_if("enabled", false);
    if !name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.:@/".contains(c)) {
        draft.disable(
            "Codex CLI does not start a server with such a name; use letters, digits, - and _",
        );
    }
    draft.set("type", if remote { "http" } else { "stdio" });
    draft.rename("http_headers", "headers");
}

/// The client expands nothing. It passes values on by the names of their variables.
fn forward_variables(cx: &Context, trusted: bool, entry: &mut ServerEntry) -> Result<(), String> {
    let setting = |key| entry.settings.get(key).unwrap_or(&Value::Null);
    match &mut entry.plan {
        Disposition::Start(Launch::Stdio(program)) => {
            program.inherits = cfg!(unix).then_some(INHERITED);
            let listed = setting("env_vars");
            let tables = listed.as_array().into_iter().flatten();
            for name in strings(Some(listed)).chain(tables.filter_map(|one| one["name"].as_str())) {
                if let Some(value) = cx.variable(name) {
                    program.env.entry(name.to_owned()).or_insert(value.to_owned());
                }
            }
        }
        Disposition::Start(Launch::Remote(remote)) => {
            for (header, name) in members(setting("env_http_headers")) {
                let value = name.as_str().and_then(|name| cx.variable(name));
                remote.headers.extend(value.map(|value| (header.clone(), value.to_owned())));
            }
            if let Some(name) = setting("bearer_token_env_var").as_str() {
                // People paste the token itself there, so the reason does not repeat it.
                let token =
                    cx.variable(name).ok_or("the variable in `bearer_token_env_var` is not set")?;
                entry.secrets.push(token.to_owned());
                remote.headers.push(("Authorization".to_owned(), format!("Bearer {token}")));
            }
            remote.headers_helper =
                setting("http_headers_helper").as_str().map(|script| HeadersHelper {
                    script: script.to_owned(),
                    env: Default::default(),
                    cwd: cx.safe_working_dir(trusted),
                });
        }
        _ => {}
    }
    Ok(())
}

impl Codex {
    fn tool(&self, entry: &ServerEntry, tool: &ServedTool, name: &str) -> Item {
        let limit = entry.settings.get("tool_input_schema_max_bytes").and_then(Value::as_u64);
        let limit = limit.map_or(rules(&self.cx).schema_bytes, |bytes| bytes as usize);
        let mut item = tool_item(&self.cx, entry, tool, name, tool.description(), tool.schema());
        item.set_deferred("");
        match schema_as_sent(tool.schema(), limit) {
            Some((schema, cut)) => {
                // This client is not written in JavaScript, so keys and numbers keep their form.
                let sent = json!({"name": name, "description": tool.description(), "input_schema": schema});
                item.set_upfront(sent.to_string());
                if cut {
                    let message = format!(
                        "the schema of {} is over {limit} bytes, so Codex CLI strips its \
                         descriptions and then its detail; `tool_input_schema_max_bytes` moves the limit",
                        tool.name
                    );
                    self.cx.warn(self.cx.server_warning(&entry.name, &message));
                }
            }
            None => item.exclude("Codex CLI cannot read its schema"),
        }
        item
    }

    fn heading(&self, entry: &ServerEntry, space: &str, served: &Served) -> Item {
        let instructions = served.instructions.as_deref().unwrap_or_default().trim();
        let fallback = format!("Tools in the {space} namespace.");
        let description = if instructions.is_empty() { &fallback } else { instructions };
        let sent = json!({"name": space, "description": description});
        let mut item = instructions_item(&self.cx, entry, &sent.to_string());
        item.set_deferred(match instructions.lines().next() {
            Some(line) => {
                format!("- {space}: {}", shortened(line.trim(), rules(&self.cx).summary_chars))
            }
            None => format!("- {space}"),
        });
        item
    }

    /// Applies `omit_tools_from`, which takes a server off the ways that lead to its tools.
    fn expose(&mut self, entry: &ServerEntry, items: &mut [Item]) {
        let omits = |way| strings(entry.settings.get("omit_tools_from")).any(|one| one == way);
        let model = listed(&self.cx, self.cx.model.as_deref());
        let code_mode = model.is_some_and(|model| model.code_mode);
        let scripted = code_mode && !omits("code_mode");
        let deferred = model.is_some() && !omits("deferred") && scripted == code_mode;
        for item in &mut *items {
            item.pinned = model.is_some() && !deferred;
            if !deferred && !scripted && omits("direct") {
                item.exclude("`omit_tools_from` leaves no way to call it");
            }
        }
        let Some(heading) = items.last().filter(|heading| !heading.is_excluded()) else { return };
        let (before, room) = (self.summaries_bytes, rules(&self.cx).summaries_bytes);
        if deferred {
            self.summaries_bytes += heading.text["deferred"].len() + 1;
        } else if scripted {
            let message = "with this model its tools are sent as TypeScript declarations; they \
                           are counted as JSON, which is close and not exact";
            self.cx.warn(self.cx.server_warning(&entry.name, message));
        }
        if before <= room && self.summaries_bytes > room {
            self.cx.warn(self.cx.warning(format!(
                "Codex CLI shortens the lines that deferred servers leave to {room} bytes in all; \
                 they are counted whole"
            )));
        }
    }

    pub fn as_sent(&mut self, entry: &ServerEntry, served: &Served) -> Vec<Item> {
        let identity = format!("{0}\0{0}\0", entry.name);
        let mut space = namespace(&entry.name);
        if entry.policy.shares_namespace {
            space += &hash(&identity);
        }
        let mut seen = HashSet::new();
        let mut why_dropped = |tool: &'_ ServedTool| match () {
            () if !seen.insert(tool.name.clone()) => {
                Some("an earlier tool has the same name".to_owned())
            }
            () if is_for_apps_only(&tool.value) => Some("it is visible only to an app".to_owned()),
            () => entry.policy.list_against(&tool.name).map(str::to_owned),
        };
        let tools: Vec<_> = served.tools.iter().map(|tool| (tool, why_dropped(tool))).collect();
        let mut users: HashMap<String, usize> = HashMap::new();
        for (tool, dropped) in &tools {
            *users.entry(identifier(&tool.name)).or_default() += usize::from(dropped.is_none());
        }

        let room = rules(&self.cx).name_bytes.saturating_sub(space.len() + "__".len());
        let mut items = Vec::new();
        for (tool, dropped) in tools {
            let mut name = identifier(&tool.name);
            if users[&name] > 1 || name.len() > room {
                let hash = hash(&format!("{identity}\0{0}\0{0}", tool.name));
                name.truncate(room.saturating_sub(hash.len()));
                name += &hash;
            }
            let (mut item, warnings) = self.cx.catching_warnings(|| self.tool(entry, tool, &name));
            self.cx.warn_all(warnings.into_iter().filter(|_| dropped.is_none()));
            item.sent_name = Some(format!("{space}__{name}"));
            dropped.into_iter().for_each(|why| item.exclude(why));
            items.push(item);
        }
        let mut heading = self.heading(entry, &space, served);
        if items.iter().all(Item::is_excluded) {
            heading.exclude("no tool of the server is sent");
        }
        items.push(heading);
        self.expose(entry, &mut items);
        items
    }
}

/// The namespace of a server's tools.
pub fn namespace(server: &str) -> String {
    let name = identifier(server);
    format!("mcp__{}", name.strip_prefix("mcp__").unwrap_or(&name))
}

/// At most `chars` characters, the last three of which are dots if any were cut.
pub fn shortened(text: &str, chars: usize) -> String {
    if text.chars().count() <= chars {
        return text.to_owned();
    }
    text.chars().take(chars - 3).chain("...".chars()).collect()
}

fn identifier(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

fn hash(identity: &str) -> String {
    format!("_{:.12}", sha1_smol::Sha1::from(identity).digest().to_string())
}

/// The keywords that are sent, in the order in which they are written.
const KEYWORDS: [&str; 15] = [
    "$ref",
    "type",
    "description",
    "encrypted",
    "enum",
    "items",
    "minItems",
    "properties",
    "required",
    "additionalProperties",
    "anyOf",
    "oneOf",
    "allOf",
    "$defs",
    "definitions",
];

const DEFINITIONS: [&str; 2] = ["$defs", "definitions"];

type Sacrifice = fn(&mut Map<String, Value>, usize);

/// What is given up, in turn, for as long as a schema is too large. Each is given every schema
/// within it, and the depth of that schema.
const SACRIFICES: [Sacrifice; 4] = [
    |schema, _| drop(schema.shift_remove("description")),
    |schema, depth| match target(schema) {
        Some(_) => schema.clear(),
        None => schema.retain(|keyword, _| depth > 0 || !DEFINITIONS.contains(&keyword.as_str())),
    },
    |schema, depth| {
        let nests = |keyword: &String| keyword == "$ref" || Holds::of(keyword) != Holds::Data;
        if depth >= 3 && schema.keys().any(nests) {
            schema.clear();
        }
    },
    |schema, _| {
        if COMBINERS.iter().any(|keyword| schema.contains_key(*keyword)) {
            schema.clear();
        }
    },
];

/// The schema as sent, and whether it had to be cut down towards `max_bytes`. `None` when a
/// keyword has a value of a kind that makes the client drop the tool.
fn schema_as_sent(served: &Value, max_bytes: usize) -> Option<(Value, bool)> {
    let mut root = served.as_object()?.clone();
    if root.get("properties").is_none_or(Value::is_null) {
        root.insert("properties".to_owned(), json!({}));
    }
    let mut schema = reduce(&root.into(), &KEYWORDS);
    drop_unused_definitions(&mut schema);
    let mut well_formed = true;
    walk(&mut schema, 0, &mut |schema, _| well_formed &= arrange(schema));
    let mut cut = false;
    for mut sacrifice in SACRIFICES {
        if schema.to_string().len() > max_bytes {
            walk(&mut schema, 0, &mut sacrifice);
            cut = true;
        }
    }
    well_formed.then_some((schema, cut))
}

/// Puts one level in the client's order, and says whether each value is of the right kind.
fn arrange(schema: &mut Map<String, Value>) -> bool {
    let mut loose = std::mem::take(schema);
    for keyword in KEYWORDS {
        let Some(mut value) = loose.remove(keyword).filter(|value| !value.is_null()) else {
            continue;
        };
        if let (Holds::Table, Value::Object(table)) = (Holds::of(keyword), &mut value) {
            table.sort_keys();
        }
        schema.insert(keyword.to_owned(), value);
    }
    let list_of = |value: &Value, kind: fn(&Value) -> bool| {
        value.as_array().is_some_and(|list| list.iter().all(kind))
    };
    schema.iter().all(|(keyword, value)| match keyword.as_str() {
        "$ref" | "description" => value.is_string(),
        "encrypted" => value.is_boolean(),
        "enum" => value.is_array(),
        "items" => value.is_object(),
        "minItems" => value.is_u64(),
        "required" => list_of(value, Value::is_string),
        "additionalProperties" => value.is_boolean() || value.is_object(),
        "anyOf" | "oneOf" | "allOf" => list_of(value, Value::is_object),
        "type" => true,
        _ => value.as_object().is_some_and(|table| table.values().all(Value::is_object)),
    })
}

/// The table and the name of the definition that a schema refers to, or refers into.
fn target(schema: &Map<String, Value>) -> Option<(String, String)> {
    let pointer = schema.get("$ref")?.as_str()?.strip_prefix("#/")?;
    let pointer = percent_encoding::percent_decode_str(pointer).decode_utf8().ok()?;
    let mut steps = pointer.split('/');
    let table = steps.next().filter(|table| DEFINITIONS.contains(table))?;
    Some((table.to_owned(), steps.next()?.replace("~1", "/").replace("~0", "~")))
}

fn drop_unused_definitions(schema: &mut Value) {
    let Some(root) = schema.as_object_mut() else { return };
    let mut tables: Value =
        DEFINITIONS.iter().filter_map(|table| root.remove_entry(*table)).collect();
    let mut waiting = Vec::new();
    walk(schema, 0, &mut |schema, _| waiting.extend(target(schema)));
    let mut seen = HashSet::new();
    while let Some((table, name)) = waiting.pop() {
        let definition = tables.get_mut(&table).and_then(|table| table.get_mut(&name));
        if let Some(definition) = definition.filter(|_| seen.insert((table.clone(), name.clone())))
        {
            walk(definition, 0, &mut |schema, _| waiting.extend(target(schema)));
            schema[&table][&name] = definition.take();
        }
    }
}
