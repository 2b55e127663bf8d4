//! Gemini CLI's servers, and the rules that take tools away.

use std::path::MAIN_SEPARATOR_STR;

use serde_json::Value;
use tare_setup::files::nearest_env;
use tare_setup::files::places::{file_name, folder_of};
use tare_setup::files::settings::Layer;
use tare_setup::files::syntax::Syntax;
use tare_setup::files::trust::Trust;
use tare_setup::files::values::{members, merge, string_or_strings, strings};
use tare_setup::servers::dialect::{Dialect, Form, brace_bare_names};
use tare_setup::servers::draft::{Clash, Draft, Drafts};
use tare_setup::servers::policy::NameRule;
use tare_setup::servers::variables::substitute;
use tare_setup::{Context, ServerEntry, ToolPolicy};
use tare_stream::json::inside_string;

use super::config::Config;
use super::present::prefix;
use super::table::SYNTAX;

const FORMS: &[Form] = &[Form::Braced, Form::Bare, Form::EmptyIsUnset];

pub fn entries(cx: &Context, config: &Config) -> Vec<ServerEntry> {
    let mut drafts = Drafts::default();
    for layer in config.settings.weakest_first() {
        drafts.add_table(cx, layer, "/mcpServers", Clash::Replace);
    }
    let extensions = config.extensions(cx);
    for extension in &extensions {
        add_extension(cx, config, &mut drafts, extension);
    }
    if let Some(layer) = &config.ignored {
        drafts.add_ignored(cx, layer, "/mcpServers", config.trust);
    }

    let switches = config.state(cx, "mcp-server-enablement.json");
    let policies = policies(cx, config);
    let defaults = config.env_file(cx).map_or_else(Vec::new, |file| nearest_env::read(cx, &file));
    let lookup = |name: &str| {
        let in_file = || defaults.iter().rfind(|pair| pair.0 == name).map(|pair| pair.1.as_str());
        cx.variable(name).or_else(in_file).map(str::to_owned)
    };
    let trusted = config.trust == Trust::Given;
    let dialect = Dialect { forms: FORMS, numbers: SYNTAX.numbers, trusted, lookup: Some(&lookup) };
    let finish = |mut draft: Draft| {
        let name = draft.name.clone();
        let leaves_out = |layer: &Layer| {
            let allowed = Vec::from_iter(strings(layer.value.pointer("/mcp/allowed")));
            !allowed.is_empty() && !allowed.contains(&&*name)
        };
        if config.trust == Trust::Refused {
            draft.disable("Gemini CLI starts no server in a folder that is marked as untrusted");
        } else if config.settings.weakest_first().any(leaves_out) {
            draft.disable("`mcp.allowed` does not list it");
        } else if config.settings.strings("/mcp/excluded").any(|excluded| excluded == name) {
            draft.disable("`mcp.excluded` lists it");
        } else if switches[name.trim().to_lowercase()]["enabled"] == false {
            draft.disable("mcp-server-enablement.json turns it off");
        }
        let by_extension = extensions.iter().flat_map(|it| strings(it.value.get("excludeTools")));
        let excluded = config.settings.strings("/tools/exclude").chain(by_extension);
        draft.policy.set_rules(rules(&name, &policies, excluded));
        adapt(&mut draft, &dialect, cx);
        draft.finish(cx, &dialect)
    };
    drafts.0.into_values().map(finish).collect()
}

pub fn tool_policy(entry: &Value, policy: &mut ToolPolicy) {
    policy.deny(entry, "excludeTools");
    policy.allow_only(entry, "includeTools");
    // `name(arguments)` in `includeTools` stands for `name`.
    let calls = strings(entry.get("includeTools")).filter_map(|call| call.split_once('('));
    if let Some(allowed) = &mut policy.allowed {
        allowed.names.extend(calls.map(|(name, _)| name.to_owned()));
    }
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
fn add_extension(cx: &Context, config: &Config, drafts: &mut Drafts, extension: &Layer) {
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
        if text.contains("${workspacePath}") && config.trust != Trust::Given {
            draft.points_into_project();
        }
    }
}

/// The user's and the organisation's policy rules that hold for every call, the weakest first.
fn policies(cx: &Context, config: &Config) -> Vec<Value> {
    let Some(home) = &config.home else { return Vec::new() };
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

fn rules<'a>(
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
