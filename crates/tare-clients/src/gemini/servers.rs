//! Gemini CLI's servers, and their tools and instructions as it sends them.

use std::path::{MAIN_SEPARATOR_STR, Path};

use serde_json::{Value, json};
use tare_setup::files::values::change_all;
use tare_setup::files::{
    ClientFile, Layer, Settings, Syntax, Trust, env_file, folder_of, members, merge,
    string_or_strings, strings,
};
use tare_setup::servers::{
    Clash, Dialect, Draft, Drafts, Form, NameRule, brace_bare_names, replace_each, sdk_ordered,
    tool_item, underscored,
};
use tare_setup::{Context, Served, ServedTool, ServerEntry, ServerFormat, Servers, posture};
use tare_stream::json::inside_string;
use tare_stream::{Item, Mode, Posture};

use super::Gemini;
use super::config::{RELEASES, SYNTAX};

const FORMAT: ServerFormat = ServerFormat {
    syntax: SYNTAX,
    forms: &[Form::Braced, Form::Bare, Form::EmptyIsUnset],
    ..ServerFormat::USUAL
};

/// What the user's folder says of servers, besides the settings.
#[derive(Default)]
struct Besides {
    extensions: Vec<Layer>,
    switches: Value,
    policies: Vec<Value>,
}

impl Servers for Gemini {
    fn servers(&self) -> Vec<ServerEntry> {
        self.cx.warn_of_settings();
        let (extensions, switches) = (self.extensions(), self.state("mcp-server-enablement.json"));
        let besides = Besides { extensions, switches, policies: policies(self) };
        entries(self, &self.settings, besides, self.cx.project_trust())
    }

    fn servers_in(&self, file: &Path) -> Vec<ServerEntry> {
        entries(self, &Settings::named(&self.cx, file, SYNTAX), Besides::default(), Trust::Given)
    }

    fn present(&mut self, entry: &ServerEntry, served: &Served) -> Vec<Item> {
        let cx = &self.cx;
        let mut items = served.tool_items(entry, |tool| {
            let name = sent_name(cx, &entry.name, &tool.name);
            tool_item(cx, entry, tool, &name, tool.description(), &schema(tool))
        });
        self.registry.admit(cx, entry, served, &mut items);
        items.extend(served.instructions_item(cx, entry));
        items
    }

    fn deferral(&self) -> Posture {
        let reason = "no deferral on record for Gemini CLI, which sends every tool in full";
        posture(&self.cx, Mode::LoadsUpfront, RELEASES.basis_here(&self.cx), reason)
    }
}

fn entries(
    setup: &Gemini,
    settings: &Settings,
    besides: Besides,
    trust: Trust,
) -> Vec<ServerEntry> {
    let (cx, Besides { extensions, switches, policies }) = (&setup.cx, besides);
    let mut drafts = Drafts::of(cx, settings, FORMAT.table, Clash::Replace);
    extensions.iter().for_each(|extension| add_extension(cx, &mut drafts, extension));
    settings.ignored.iter().for_each(|layer| drafts.add_ignored(cx, layer, FORMAT.table));

    let defaults = setup.env_file(trust).map_or_else(Vec::new, |file| env_file::read(cx, &file));
    let lookup = |name: &str| {
        let in_file = || defaults.iter().rfind(|pair| pair.0 == name).map(|pair| pair.1.as_str());
        cx.variable(name).or_else(in_file).map(str::to_owned)
    };
    let dialect = Dialect { lookup: Some(&lookup), ..Dialect::of(cx, FORMAT) };
    let finish = |(name, mut draft): (String, Draft)| {
        let leaves_out = |layer: &Layer| {
            let allowed = Vec::from_iter(strings(layer.value.pointer("/mcp/allowed")));
            !allowed.is_empty() && !allowed.contains(&&*name)
        };
        let why = "Gemini CLI starts no server in a folder that is marked as untrusted";
        draft.disable_if(trust == Trust::Refused, why);
        draft
            .disable_if(settings.weakest_first().any(leaves_out), "`mcp.allowed` does not list it");
        let is_excluded = settings.strings("/mcp/excluded").any(|excluded| excluded == name);
        draft.disable_if(is_excluded, "`mcp.excluded` lists it");
        let is_off = switches[name.trim().to_lowercase()]["enabled"] == false;
        draft.disable_if(is_off, "mcp-server-enablement.json turns it off");
        let by_extension = extensions.iter().flat_map(|it| strings(it.value.get("excludeTools")));
        let excluded = settings.strings("/tools/exclude").chain(by_extension);
        draft.policy.set_rules(name_rules(&name, &policies, excluded));
        adapt(&mut draft, &dialect, cx);
        draft.finish(cx, &dialect)
    };
    drafts.0.into_iter().map(finish).collect()
}

fn adapt(draft: &mut Draft, dialect: &Dialect, cx: &Context) {
    if draft.settings.get("httpUrl").is_some() {
        draft.rename("httpUrl", "url");
        draft.set("type", "http");
    } else if draft.settings.get("url").is_some() {
        draft.take("command");
    }
    // Unlike anywhere else, a variable that is not set leaves nothing in `env`.
    let is_set = |name: &str| dialect.variable(cx, name).is_some();
    let env = draft.settings.get_mut("env").and_then(Value::as_object_mut);
    for value in env.into_iter().flat_map(|env| env.values_mut()) {
        if let Value::String(text) = value {
            let braced = brace_bare_names(text, |name| !name.is_empty());
            *text = replace_each(&braced, "${", |it| {
                (!it.contains(':') && !is_set(it)).then(String::new)
            });
        }
    }
}

/// The user's settings go over an extension's server, and can only narrow its tools.
fn add_extension(cx: &Context, drafts: &mut Drafts, extension: &Layer) {
    let folder = folder_of(&extension.file.path).to_string_lossy();
    for (name, settings) in members(&extension.value["mcpServers"]) {
        let text = settings.to_string();
        let filled = text
            .replace("${extensionPath}", &inside_string(&folder))
            .replace("${workspacePath}", &inside_string(&cx.project.to_string_lossy()))
            .replace("${pathSeparator}", "${/}")
            .replace("${/}", &inside_string(MAIN_SEPARATOR_STR));
        let theirs: Value = serde_json::from_str(&filled).unwrap_or_default();
        drafts.add(name, &theirs, &extension.file, Clash::Keep);
        let draft = &mut drafts.0[name];
        if draft.file.plugin.is_none() {
            let own = std::mem::replace(&mut draft.settings, theirs.clone());
            merge(&mut draft.settings, &own);
            let lists = |key| [&theirs, &own].map(|entry| Vec::from_iter(strings(entry.get(key))));
            draft.set("excludeTools", lists("excludeTools").concat());
            if theirs["includeTools"].is_array() && own["includeTools"].is_array() {
                let [mut both, own] = lists("includeTools");
                both.retain(|tool| own.contains(tool));
                draft.set("includeTools", both);
            }
        }
        if text.contains("${workspacePath}") && !cx.reads_project() {
            draft.points_into_project();
        }
    }
}

/// The user's and the organisation's policy rules that hold for every call, the weakest first.
fn policies(setup: &Gemini) -> Vec<Value> {
    let (cx, mut all) = (&setup.cx, Vec::new());
    for folder in setup.of_user("policies").into_iter().chain(cx.managed("policies")) {
        let files = folder.children(cx).into_iter().filter(|file| file.ends_with(".toml"));
        let rules =
            |file: ClientFile| file.load(cx, Syntax::TOML)?.value["rule"].as_array().cloned();
        let mut rules = Vec::from_iter(files.filter_map(rules).flatten());
        rules.sort_by_key(|rule| rule["priority"].as_i64());
        all.extend(rules);
    }
    let conditions = [
        "argsPattern",
        "commandPrefix",
        "commandRegex",
        "modes",
        "toolAnnotations",
        "subagent",
        "interactive",
    ];
    // A rule that allows some calls keeps the tool; one that denies only some does not remove it.
    all.retain(|rule| {
        rule["decision"] != "deny" || conditions.iter().all(|key| rule.get(key).is_none())
    });
    all
}

fn name_rules<'a>(
    server: &str,
    policies: &[Value],
    excluded: impl Iterator<Item = &'a str>,
) -> Vec<NameRule> {
    let prefix = prefix(server);
    let mut rules = Vec::new();
    for rule in policies {
        let start = match rule["mcpName"].as_str() {
            None => "",
            Some(name) if name == server || name == "*" => &prefix,
            Some(_) => continue,
        };
        let (tools, denies) = (string_or_strings(&rule["toolName"]), rule["decision"] == "deny");
        rules.extend(tools.map(|tool| NameRule { pattern: format!("{start}{tool}"), denies }));
    }
    let excluded = excluded.flat_map(|name| [format!("{prefix}{name}"), name.to_owned()]);
    rules.extend(excluded.map(|pattern| NameRule { pattern, denies: true }));
    rules
}

fn sent_name(cx: &Context, server: &str, tool: &str) -> String {
    let (name, rules) = (prefix(server) + &underscored(tool, "-.:"), RELEASES.here(cx));
    if name.len() <= rules.name_chars {
        return name;
    }
    format!("{}...{}", &name[..rules.name_ends], &name[name.len() - rules.name_ends..])
}

fn schema(tool: &ServedTool) -> Value {
    let mut schema = Value::from(sdk_ordered(tool.schema()));
    change_all(&mut schema, &mark_nullable);
    if schema["properties"].is_object() || schema["properties"].is_null() {
        schema["properties"]["wait_for_previous"] =
            json!({"type": "boolean", "description": ADDED_DESCRIPTION});
    }
    schema
}

/// The client gives every tool a parameter with a description of its own. We keep its count and not
/// its words: these have the same 204 characters and 46 tokens.
const ADDED_DESCRIPTION: &str = "(These words stand in for the description that the client gives to \
    this parameter, which it adds to each tool. The two are equally long, and have the same number \
    of tokens, so the figure remains correct.)";

/// What goes before the names of a server's tools.
fn prefix(server: &str) -> String {
    let start = format!("{server}_");
    format!("mcp_{}", underscored(start.strip_prefix("mcp_").unwrap_or(&start), "-.:"))
}

/// A pair of types of which one is null becomes the other, and `nullable`.
fn mark_nullable(schema: &mut Value) {
    match schema["type"].as_array().map(Vec::as_slice) {
        Some([null, other] | [other, null]) if null == "null" && other.is_string() => {
            schema["type"] = other.clone();
            schema["nullable"] = true.into();
        }
        _ => {}
    }
}
