//! Codex CLI's servers.

use std::collections::HashMap;

use serde_json::Value;
use tare_setup::files::settings::Settings;
use tare_setup::files::syntax::Syntax;
use tare_setup::files::trust::Trust;
use tare_setup::files::values::{members, strings};
use tare_setup::servers::dialect::Dialect;
use tare_setup::servers::draft::{Clash, Draft, Drafts};
use tare_setup::{Context, Disposition, HeadersHelper, Launch, ServerEntry};

use super::config::Config;
use super::present::namespace;
use super::table::{INHERITED, SYNTAX};

pub fn configured(cx: &Context, config: &Config) -> Vec<ServerEntry> {
    let mut drafts = gather(cx, &config.settings);
    for layer in &config.ignored {
        drafts.add_ignored(cx, layer, "/mcp_servers", config.trust);
    }
    for plugin in config.plugins(cx) {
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
    finish(cx, drafts, config.trust == Trust::Given)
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
