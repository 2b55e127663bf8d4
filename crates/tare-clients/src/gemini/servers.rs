//! Gemini CLI's servers, and their tools and instructions as it sends them.

use std::path::MAIN_SEPARATOR_STR;

use serde_json::{Value, json};
use tare_setup::files::env_file;
use tare_setup::files::places::{file_name, folder_of};
use tare_setup::files::settings::Layer;
use tare_setup::files::syntax::Syntax;
use tare_setup::files::trust::Trust;
use tare_setup::files::values::{members, merge, string_or_strings, strings};
use tare_setup::servers::dialect::{Dialect, Form, brace_bare_names};
use tare_setup::servers::draft::{Clash, Draft, Drafts};
use tare_setup::servers::policy::NameRule;
use tare_setup::servers::present::{instructions_item, tool_item};
use tare_setup::servers::tools::{sdk_ordered, underscored};
use tare_setup::servers::variables::substitute;
use tare_setup::{Context, Served, ServedTool, ServerEntry};
use tare_stream::Item;
use tare_stream::json::inside_string;

use super::Gemini;
use super::config::{SYNTAX, rules};

const FORMS: &[Form] = &[Form::Braced, Form::Bare, Form::EmptyIsUnset];

pub fn entries(cx: &Context, setup: &Gemini) -> Vec<ServerEntry> {
    let mut drafts = Drafts::default();
    for layer in setup.settings.weakest_first() {
        drafts.add_table(cx, layer, "/mcpServers", Clash::Replace);
    }
    let extensions = setup.extensions();
    for extension in &extensions {
        add_extension(cx, setup, &mut drafts, extension);
    }
    if let Some(layer) = &setup.ignored {
        drafts.add_ignored(cx, layer, "/mcpServers", setup.trust);
    }

    let switches = setup.state("mcp-server-enablement.json");
    let policies = policies(cx, setup);
    let defaults = setup.env_file().map_or_else(Vec::new, |file| env_file::read(cx, &file));
    let lookup = |name: &str| {
        let in_file = || defaults.iter().rfind(|pair| pair.0 == name).map(|pair| pair.1.as_str());
        cx.variable(name).or_else(in_file).map(str::to_owned)
    };
    let trusted = setup.trust == Trust::Given;
    let dialect = Dialect { forms: FORMS, numbers: SYNTAX.numbers, trusted, lookup: Some(&lookup) };
    let finish = |mut draft: Draft| {
        let name = draft.name.clone();
        let leaves_out = |layer: &Layer| {
            let allowed = Vec::from_iter(strings(layer.value.pointer("/mcp/allowed")));
            !allowed.is_empty() && !allowed.contains(&&*name)
        };
        if setup.trust == Trust::Refused {
            draft.disable("Gemini CLI starts no server in a folder that is marked as untrusted");
        } else if setup.settings.weakest_first().any(leaves_out) {
            draft.disable("`mcp.allowed` does not list it");
        } else if setup.settings.strings("/mcp/excluded").any(|excluded| excluded == name) {
            draft.disable("`mcp.excluded` lists it");
        } else if switches[name.trim().to_lowercase()]["enabled"] == false {
            draft.disable("mcp-server-enablement.json turns it off");
        }
        let by_extension = extensions.iter().flat_map(|it| strings(it.value.get("excludeTools")));
        let excluded = setup.settings.strings("/tools/exclude").chain(by_extension);
        draft.policy.set_rules(name_rules(&name, &policies, excluded));
        adapt(&mut draft, &dialect, cx);
        draft.finish(cx, &dialect)
    };
    drafts.0.into_values().map(finish).collect()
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
            let Ok(cleared) = substitute::<std::convert::Infallible>(&braced, "${", |inside| {
                Ok((!inside.contains(':') && !is_set(inside)).then(String::new))
            });
            *text = cleared;
        }
    }
}

/// The user's settings go over an extension's server, and can only narrow its tools.
fn add_extension(cx: &Context, setup: &Gemini, drafts: &mut Drafts, extension: &Layer) {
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
        if text.contains("${workspacePath}") && setup.trust != Trust::Given {
            draft.points_into_project();
        }
    }
}

/// The user's and the organisation's policy rules that hold for every call, the weakest first.
fn policies(cx: &Context, setup: &Gemini) -> Vec<Value> {
    let Some(home) = &setup.home else { return Vec::new() };
    let mut all = Vec::new();
    for folder in [&home.path].into_iter().chain(&cx.managed_dir) {
        let mut rules = Vec::new();
        for path in home.reach.children(cx, &folder.join("policies")) {
            let toml = Syntax { toml: true, ..Syntax::JSONC };
            let file = file_name(&path).ends_with(".toml").then(|| home.at(path).load(cx, toml));
            let listed = file.flatten().and_then(|file| file.value["rule"].as_array().cloned());
            rules.extend(listed.unwrap_or_default());
        }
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
        let tools = string_or_strings(&rule["toolName"]);
        rules.extend(tools.map(|tool| NameRule {
            pattern: format!("{start}{tool}"),
            denies: rule["decision"] == "deny",
        }));
    }
    for name in excluded {
        rules.extend(
            [format!("{prefix}{name}"), name.to_owned()]
                .map(|pattern| NameRule { pattern, denies: true }),
        );
    }
    rules
}

impl Gemini {
    pub fn as_sent(&mut self, entry: &ServerEntry, served: &Served) -> Vec<Item> {
        let mut items = Vec::new();
        for tool in &served.tools {
            let name = self.name(entry, tool);
            let mut item =
                tool_item(&self.cx, entry, tool, &name, tool.description(), &self.schema(tool));
            entry.policy.apply_lists(&mut item);
            items.push(item);
        }
        self.registry.admit(&self.cx, entry, served, &mut items);
        let instructions = served.instructions.as_deref().filter(|text| !text.is_empty());
        items.extend(instructions.map(|text| instructions_item(&self.cx, entry, text)));
        items
    }

    fn name(&self, entry: &ServerEntry, tool: &ServedTool) -> String {
        let name = prefix(&entry.name) + &underscored(&tool.name, "-.:");
        let rules = rules(&self.cx);
        if name.len() <= rules.name_chars {
            return name;
        }
        format!("{}...{}", &name[..rules.name_ends], &name[name.len() - rules.name_ends..])
    }

    fn schema(&self, tool: &ServedTool) -> Value {
        let mut schema = Value::from(sdk_ordered(tool.schema()));
        mark_nullable(&mut schema);
        if schema["properties"].is_object() || schema["properties"].is_null() {
            schema["properties"]["wait_for_previous"] =
                json!({"type": "boolean", "description": ADDED_DESCRIPTION});
        }
        schema
    }
}

/// The client gives every tool a parameter with a description of its own. We keep its count and not
/// its words: these have the same 204 characters and 46 tokens.
const ADDED_DESCRIPTION: &str = "(These words stand in for the description that the client gives to \
    this parameter, which it adds to each tool. The two are equally long, and have the same number \
    of tokens, so the figure remains correct.)";

/// What goes before the names of a server's tools.
pub fn prefix(server: &str) -> String {
    let start = format!("{server}_");
    format!("mcp_{}", underscored(start.strip_prefix("mcp_").unwrap_or(&start), "-.:"))
}

/// A pair of types of which one is null becomes the other, and `nullable`.
fn mark_nullable(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(mark_nullable),
        Value::Object(members) => {
            let other = match members.get("type").and_then(Value::as_array).map(Vec::as_slice) {
                Some([null, other] | [other, null]) if null == "null" => Some(other.clone()),
                _ => None,
            };
            if let Some(other) = other.filter(Value::is_string) {
                members["type"] = other;
                members.insert("nullable".to_owned(), true.into());
            }
            members.values_mut().for_each(mark_nullable);
        }
        _ => {}
    }
}
