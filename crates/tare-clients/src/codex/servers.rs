//! Codex CLI's servers, and their tools and instructions as it sends them.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde_json::{Map, Value, json};
use tare_setup::files::{Settings, Syntax, is_list_of, is_table_of, members, strings};
use tare_setup::servers::schema_subset::{COMBINERS, Holds, reduce, walk};
use tare_setup::servers::{
    Clash, Dialect, Draft, Drafts, instructions_item, is_for_apps_only, tool_item, underscored,
};
use tare_setup::{
    Context, Disposition, HeadersHelper, Launch, Placement, Served, ServedTool, ServerEntry,
    ServerFormat, Servers, posture,
};
use tare_stream::{Item, ItemKind, Load, Mode, Posture, Scope};

use super::Codex;
use super::config::{RELEASES, SYNTAX};

/// All that a server gets of the shell on Unix, besides its `env_vars`. The certificate settings
/// were not observed; they let a launcher work behind a proxy and change no list.
const INHERITED: &[&str] = &[
    "HOME",
    "LANG",
    "LC_ALL",
    "LOGNAME",
    "PATH",
    "SHELL",
    "TERM",
    "TMPDIR",
    "TZ",
    "USER",
    "__CF_USER_TEXT_ENCODING",
    "NODE_EXTRA_CA_CERTS",
    "SSL_CERT_FILE",
];

const TABLE: &str = "/mcp_servers";

impl Servers for Codex {
    fn servers(&self) -> Vec<ServerEntry> {
        let cx = &self.cx;
        cx.warn_of_settings();
        let mut drafts = Drafts::of(cx, &self.settings, TABLE, Clash::Merge);
        self.settings.ignored.iter().for_each(|layer| drafts.add_ignored(cx, layer, TABLE));
        for plugin in self.plugins() {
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
        let mut entries = finish(cx, drafts);
        let port = self.settings.get("/mcp_oauth_callback_port").as_u64();
        let redirect = self.settings.get("/mcp_oauth_callback_url").as_str().map(str::to_owned);
        let redirect = redirect.or(port.map(|port| format!("http://127.0.0.1:{port}/callback")));
        for entry in &mut entries {
            if let Disposition::Start(Launch::Remote(remote)) = &mut entry.plan {
                remote.oauth.redirect = remote.oauth.redirect.take().or(redirect.clone());
            }
        }
        entries
    }

    fn servers_in(&self, file: &Path) -> Vec<ServerEntry> {
        let cx = &self.cx;
        finish(cx, Drafts::of(cx, &Settings::named(cx, file, SYNTAX), TABLE, Clash::Merge))
    }

    fn present(&mut self, entry: &ServerEntry, served: &Served) -> Vec<Item> {
        let identity = format!("{0}\0{0}\0", entry.name);
        let mut space = namespace(&entry.name);
        if entry.policy.shares_namespace {
            space += &hash(&identity);
        }
        let mut seen = HashSet::new();
        let mut why_dropped = |tool: &ServedTool| match () {
            () if !seen.insert(tool.name.clone()) => Some("an earlier tool has the same name"),
            () if is_for_apps_only(&tool.value) => Some("it is visible only to an app"),
            () => entry.policy.list_against(&tool.name),
        };
        let tools: Vec<_> = served.tools.iter().map(|tool| (tool, why_dropped(tool))).collect();
        let mut users: HashMap<String, usize> = HashMap::new();
        for (tool, dropped) in &tools {
            *users.entry(identifier(&tool.name)).or_default() += usize::from(dropped.is_none());
        }

        let room = RELEASES.here(&self.cx).name_bytes.saturating_sub(space.len() + "__".len());
        let mut items = Vec::new();
        for (tool, dropped) in tools {
            let mut name = identifier(&tool.name);
            if users[&name] > 1 || name.len() > room {
                let hash = hash(&format!("{identity}\0{0}\0{0}", tool.name));
                name.truncate(room.saturating_sub(hash.len()));
                name += &hash;
            }
            let mut item = self.tool(entry, tool, &name, dropped.is_none());
            item.sent_name = Some(format!("{space}__{name}"));
            dropped.into_iter().for_each(|why| item.exclude(why));
            items.push(item);
        }
        let mut heading = self.heading(entry, &space, served);
        heading.exclude_if(items.iter().all(Item::is_excluded), "no tool of the server is sent");
        items.push(heading);
        self.expose(entry, &mut items);
        items
    }

    fn deferral(&self) -> Posture {
        let (mode, reason) = match self.listed_model() {
            Some(_) => {
                (Mode::DefersAll, "the model has tool search, so each server leaves one line")
            }
            None => (
                Mode::LoadsUpfront,
                "the model is not in Codex CLI's catalogue, so it has no tool search",
            ),
        };
        let sources = self.settings.strongest_first().map(|it| it.source(&it.value, &["model"]));
        Posture {
            sources: sources.collect(),
            pays_in_full_if: vec![
                "a flag or a profile picks a model that has no tool search".into(),
            ],
            ..posture(&self.cx, mode, RELEASES.basis_here(&self.cx), reason)
        }
    }

    /// A server's heading is deferred with its tools, and with some models so are the agent roles.
    fn place(&self, posture: &Posture, item: &Item) -> Placement {
        match item.kind {
            ItemKind::Instructions if posture.mode == Mode::DefersAll && !item.pinned => {
                Placement::because(Load::Deferred, "only their first line is sent up front")
            }
            ItemKind::Agent if self.listed_model().is_some_and(|model| model.defers_roles) => {
                Placement::because(Load::Deferred, "the tool that lists it is deferred")
            }
            _ => Placement::by_mode(posture.mode, item),
        }
    }
}

fn finish(cx: &Context, drafts: Drafts) -> Vec<ServerEntry> {
    let dialect = Dialect::of(cx, ServerFormat { syntax: SYNTAX, ..ServerFormat::USUAL });
    let mut entries = Vec::new();
    for mut draft in drafts.0.into_values() {
        adapt(&mut draft);
        let mut entry = draft.finish(cx, &dialect);
        if let Err(why) =
            forward_variables(cx, dialect.trusted || entry.scope == Scope::Given, &mut entry)
        {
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
    let remote = has("url");
    let has_local_keys = ["args", "env", "env_vars", "cwd"].into_iter().any(has);
    let why = "Codex CLI refuses to start unless an entry has either `command` or `url` keys";
    draft.give_up_if(remote == has("command") || remote && has_local_keys, why);
    draft.disable_by("enabled", false);
    let why = "Codex CLI does not start a server with such a name; use letters, digits, - and _";
    draft.disable_if(underscored(&draft.name, "-.:@/") != draft.name, why);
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
    fn tool(&self, entry: &ServerEntry, tool: &ServedTool, name: &str, is_sent: bool) -> Item {
        let limit = entry.settings.get("tool_input_schema_max_bytes").and_then(Value::as_u64);
        let limit = limit.map_or(RELEASES.here(&self.cx).schema_bytes, |bytes| bytes as usize);
        let mut item = tool_item(&self.cx, entry, tool, name, tool.description(), tool.schema());
        item.set_deferred("");
        let Some((schema, is_cut)) = schema_as_sent(tool.schema(), limit) else {
            item.exclude("Codex CLI cannot read its schema");
            return item;
        };
        // This client is not written in JavaScript, so keys and numbers keep their form.
        let sent = json!({"name": name, "description": tool.description(), "input_schema": schema});
        item.set_upfront(sent.to_string());
        if is_cut && is_sent {
            let message = format!(
                "the schema of {} is over {limit} bytes, so Codex CLI strips its descriptions and \
                 then its detail; `tool_input_schema_max_bytes` moves the limit",
                tool.name
            );
            self.cx.warn(self.cx.server_warning(&entry.name, &message));
        }
        item
    }

    fn heading(&self, entry: &ServerEntry, space: &str, served: &Served) -> Item {
        let instructions = served.instructions.as_deref().unwrap_or_default().trim();
        let fallback = format!("Tools in the {space} namespace.");
        let description = if instructions.is_empty() { &fallback } else { instructions };
        let sent = json!({"name": space, "description": description});
        let mut item = instructions_item(&self.cx, entry, &sent.to_string());
        let most = RELEASES.here(&self.cx).summary_chars;
        let summary =
            instructions.lines().next().map(|it| format!(": {}", shortened(it.trim(), most)));
        item.set_deferred(format!("- {space}{}", summary.unwrap_or_default()));
        item
    }

    /// Applies `omit_tools_from`, which takes a server off the ways that lead to its tools.
    fn expose(&mut self, entry: &ServerEntry, items: &mut [Item]) {
        let omits = |way| strings(entry.settings.get("omit_tools_from")).any(|one| one == way);
        let model = self.listed_model();
        let code_mode = model.is_some_and(|model| model.code_mode);
        let scripted = code_mode && !omits("code_mode");
        let deferred = model.is_some() && !omits("deferred") && scripted == code_mode;
        let is_hidden = !deferred && !scripted && omits("direct");
        for item in &mut *items {
            item.pinned = model.is_some() && !deferred;
            item.exclude_if(is_hidden, "`omit_tools_from` leaves no way to call it");
        }
        let Some(heading) = items.last().filter(|heading| !heading.is_excluded()) else { return };
        let (before, room) = (self.summaries_bytes, RELEASES.here(&self.cx).summaries_bytes);
        if deferred {
            self.summaries_bytes += heading.text["deferred"].len() + 1;
        } else if scripted {
            let message = "with this model its tools are sent as TypeScript declarations; they \
                           are counted as JSON, which is close and not exact";
            self.cx.warn(self.cx.server_warning(&entry.name, message));
        }
        if before <= room && self.summaries_bytes > room {
            self.cx.remark(format!(
                "Codex CLI shortens the lines that deferred servers leave to {room} bytes in all; \
                 they are counted whole"
            ));
        }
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
    schema.iter().all(|(keyword, value)| match keyword.as_str() {
        "$ref" | "description" => value.is_string(),
        "encrypted" => value.is_boolean(),
        "enum" => value.is_array(),
        "items" => value.is_object(),
        "minItems" => value.is_u64(),
        "required" => is_list_of(value, Value::is_string),
        "additionalProperties" => value.is_boolean() || value.is_object(),
        "anyOf" | "oneOf" | "allOf" => is_list_of(value, Value::is_object),
        "type" => true,
        _ => is_table_of(value, Value::is_object),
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
