//! Finds Claude Code's servers in every scope, and applies precedence and approval.

pub mod context_usage;
pub mod entry;
pub mod policy;
pub mod posture;
pub mod schema_check;
pub mod schema_flatten;
pub mod tool_search;
pub mod tools;

use std::path::Path;

use indexmap::IndexMap;
use serde_json::Value;
use tare_setup::files::client_file::ClientFile;
use tare_setup::files::places;
use tare_setup::files::reach::{Json, Loaded};
use tare_setup::files::values::one_or_many;
use tare_setup::{Disposition, Launch, ServerEntry};
use tare_stream::{Scope, Warning};

use self::entry::{Provenance, read_all};
use self::policy::{is_approved, is_in_project_file, is_rejected, turned_off};
use super::config::ClaudeCode;
use super::own::connection::App;
use super::plugins::{Plugin, ServerSource};
use crate::claude_desktop;

const UNAPPROVED: &str = "it comes with the project and is not approved, so it was not started; approve it in Claude Code, \
     or pass --trust";

pub fn configured(setup: &ClaudeCode) -> Vec<ServerEntry> {
    let mut by_name: IndexMap<String, ServerEntry> = IndexMap::new();
    for mut entry in strongest_first(setup) {
        if is_rejected(setup, &entry) {
            entry.plan = Disposition::Disabled("it is in disabledMcpjsonServers".to_owned());
        }
        // An entry that the client does not use leaves its name to a weaker one.
        let is_used = |entry: &ServerEntry| {
            entry.skipped.is_none() && !matches!(entry.plan, Disposition::Disabled(_))
        };
        if by_name.get(&entry.name).is_none_or(|stronger| !is_used(stronger) && is_used(&entry)) {
            by_name.insert(entry.name.clone(), entry);
        }
    }
    let mut entries: Vec<ServerEntry> = Vec::new();
    for mut entry in by_name.into_values() {
        let twin =
            entries.iter().find(|other| entry.plugin.is_some() && is_same_server(other, &entry));
        let twin = twin.map(|twin| as_twin_of(&twin.name));
        let is_in_question =
            is_in_project_file(&entry) && !matches!(entry.plan, Disposition::Disabled(_));
        if let Some(why) =
            setup.mode.reason().or(turned_off(setup, &entry).map(str::to_owned)).or(twin)
        {
            entry.plan = Disposition::Disabled(why);
        } else if is_in_question && !is_approved(setup, &entry.name) {
            entry.plan = Disposition::Unapproved(UNAPPROVED.to_owned());
        }
        if let (Some(why), Disposition::Unusable(_) | Disposition::Unapproved(_)) =
            (&entry.skipped, &entry.plan)
        {
            entry.plan = Disposition::Disabled(why.clone());
        }
        entries.push(entry);
    }
    entries.sort_by(|a, b| a.name.cmp(&b.name));
    entries
}

pub fn in_named_file(setup: &ClaudeCode, file: &Path) -> Vec<ServerEntry> {
    let loaded = setup.cx.own_files().named_json(file);
    let from = Provenance { scope: Scope::Given, path: file, plugin: None, ignored: None };
    in_file(setup, from, loaded)
}

fn strongest_first(setup: &ClaudeCode) -> Vec<ServerEntry> {
    let cx = &setup.cx;
    let from = |scope, path| Provenance { scope, path, plugin: None, ignored: None };
    if let Some(file) = cx
        .managed_dir
        .as_ref()
        .map(|folder| folder.join("managed-mcp.json"))
        .filter(|file| file.exists())
    {
        setup.cx.warn(cx.file_warning(
            &file,
            "while this file exists, Claude Code starts only the servers in it",
        ));
        return in_file(
            setup,
            Provenance { path: &file, ..from(Scope::Managed, Path::new("")) },
            cx.own_files().json(&file),
        );
    }
    let state_file = setup.state_file.as_ref().map(|layer| &*layer.file.path);
    let in_state = |scope, place: &Value| match state_file {
        Some(path) => read_all(setup, &from(scope, path), &place["mcpServers"]),
        None => Vec::new(),
    };
    let mut entries = of_main_agent(setup);
    entries.extend(in_state(Scope::Local, setup.project_state()));
    for folder in cx.folders_upward() {
        let path = folder.join(".mcp.json");
        let from = Provenance { scope: Scope::Project, path: &path, plugin: None, ignored: None };
        entries.extend(in_file(setup, from, setup.in_project(folder, "").reach.json(&path)));
    }
    entries.extend(in_state(Scope::User, setup.state()));
    // In the desktop app the client is given the app's own servers too.
    if App::of(setup) == Some(App::Desktop) {
        for path in places::existing(cx, claude_desktop::FILES).iter().take(1) {
            let servers = cx.own_files().json(path).ok(cx).map(|json| Value::from(json.object));
            let from = Provenance { scope: Scope::User, path, plugin: None, ignored: None };
            entries.extend(read_all(setup, &from, &servers.unwrap_or_default()["mcpServers"]));
        }
    }
    entries.retain(|_| !setup.takes_only_plugins_for("mcp"));
    entries.extend(setup.plugins().iter().flat_map(|plugin| of_plugin(setup, plugin)));
    entries
}

/// The servers that the main agent's file defines. A bare name there is a server from elsewhere.
fn of_main_agent(setup: &ClaudeCode) -> Vec<ServerEntry> {
    let Some(agent) = setup.main_agent() else { return Vec::new() };
    let file = &agent.page.file;
    let from = Provenance { scope: file.scope, path: &file.path, plugin: None, ignored: None };
    let tables =
        one_or_many(agent.addition(setup, "mcpServers")).iter().filter(|it| it.is_object());
    let entries = tables.flat_map(|table| read_all(setup, &from, table));
    unless_approved(file, entries.collect())
}

fn unless_approved(file: &ClientFile, mut entries: Vec<ServerEntry>) -> Vec<ServerEntry> {
    for entry in entries.iter_mut().filter(|_| !file.approved) {
        entry.plan = Disposition::Unapproved(UNAPPROVED.to_owned());
    }
    entries
}

fn of_plugin(setup: &ClaudeCode, plugin: &Plugin) -> Vec<ServerEntry> {
    let mut entries = Vec::new();
    // Of a plugin's sources the last is the strongest.
    for source in plugin.server_sources().into_iter().rev() {
        let from =
            |path| Provenance { scope: Scope::Plugin, path, plugin: Some(plugin), ignored: None };
        entries.extend(match &source {
            ServerSource::Inline(table) => read_all(setup, &from(&plugin.root.path), table),
            ServerSource::File(path) => in_file(setup, from(path), plugin.root.reach.json(path)),
            ServerSource::Bundle => {
                let warning = setup.cx.not_measured(
                    format!("bundle:{}", plugin.id),
                    format!(
                        "the plugin {} has a server in a bundle, which cannot be measured",
                        plugin.id
                    ),
                    "unpack the bundle, and name its command in the plugin's .mcp.json",
                );
                setup.cx.warn(warning);
                Vec::new()
            }
        });
    }
    unless_approved(&plugin.root, entries)
}

fn in_file(setup: &ClaudeCode, mut from: Provenance, loaded: Loaded<Json>) -> Vec<ServerEntry> {
    let Some(json) = loaded.ok(&setup.cx) else { return Vec::new() };
    from.ignored = json
        .quirk()
        .map(|quirk| format!("this file has {quirk}, so Claude Code ignores all of it"));
    setup.cx.warn_all(from.ignored.iter().map(|why| setup.cx.file_warning(from.path, why)));
    let document = Value::Object(json.object);
    let table = match document.get("mcpServers") {
        Some(table) => table,
        None if from.plugin.is_some() => &document,
        None if document.as_object().is_some_and(|keys| keys.is_empty()) => &document,
        None => {
            let warning = setup.cx.file_warning(
                from.path,
                "it has no `mcpServers`, so Claude Code finds no server in it",
            );
            setup.cx.warn(Warning { floor: from.scope == Scope::Given, ..warning });
            &Value::Null
        }
    };
    read_all(setup, &from, table)
}

/// Why a plugin's server is not started while this other one is.
/// `tare-plan` knows a twin by these words.
fn as_twin_of(name: &str) -> String {
    format!("it is the same server as {name}")
}

/// A plugin's server gives way to one with the same command or address.
fn is_same_server(a: &ServerEntry, b: &ServerEntry) -> bool {
    match (&a.plan, &b.plan) {
        _ if a.skipped.is_some() => false,
        (Disposition::Start(Launch::Stdio(a)), Disposition::Start(Launch::Stdio(b))) => {
            (&a.command, &a.args) == (&b.command, &b.args)
        }
        (Disposition::Start(Launch::Remote(a)), Disposition::Start(Launch::Remote(b))) => {
            a.url == b.url
        }
        _ => false,
    }
}
