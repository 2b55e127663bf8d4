//! Finds Claude Code's servers in every scope, and applies precedence and approval.

pub mod context_usage;
pub mod entry;
pub mod policy;
pub mod posture;
pub mod schema_check;
pub mod schema_flatten;
pub mod tool_search;
pub mod tools;

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde_json::Value;
use tare_setup::files::{ClientFile, Json, Loaded, one_or_many, places};
use tare_setup::{Disposition, Launch, ServerEntry};
use tare_stream::{Scope, Warning};

use self::entry::read_all;
use self::policy::{is_approved, is_in_project_file, is_rejected, turned_off};
use super::config::ClaudeCode;
use super::own::connection::App;
use super::plugins::Plugin;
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
        // `tare-plan` knows a twin by these words.
        let twin = twin.map(|twin| format!("it is the same server as {}", twin.name));
        let is_in_question =
            is_in_project_file(&entry) && !matches!(entry.plan, Disposition::Disabled(_));
        let by_policy = turned_off(setup, &entry).map(str::to_owned);
        if let Some(why) = setup.mode.reason().or(by_policy).or(twin) {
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
    let file = ClientFile::own(&setup.cx, Scope::Given, file.to_owned());
    in_file(setup, &file, file.reach.named_json(&file.path))
}

fn strongest_first(setup: &ClaudeCode) -> Vec<ServerEntry> {
    let cx = &setup.cx;
    let all_in = |file: ClientFile| in_file(setup, &file, file.reach.json(&file.path));
    if let Some(file) = cx.managed("managed-mcp.json").filter(|file| file.path.exists()) {
        let note = "while this file exists, Claude Code starts only the servers in it";
        cx.warn(cx.file_warning(&file.path, note));
        return all_in(file);
    }
    let in_state = |scope, place: &Value| {
        let file = setup.state_file.as_ref().map(|it| ClientFile { scope, ..it.file.clone() });
        file.map(|file| read_all(setup, &file, &place["mcpServers"])).unwrap_or_default()
    };
    let mut entries = of_main_agent(setup);
    entries.extend(in_state(Scope::Local, setup.project_state()));
    entries.extend(cx.folders_upward().flat_map(|at| all_in(setup.in_project(at, ".mcp.json"))));
    entries.extend(in_state(Scope::User, setup.state()));
    // In the desktop app the client is given the app's own servers too.
    if App::of(setup) == Some(App::Desktop) {
        for path in places::existing(cx, claude_desktop::FILES).into_iter().take(1) {
            let json = cx.own_files().json(&path).ok(cx).map(|json| Value::from(json.object));
            let file = ClientFile::own(cx, Scope::User, path);
            entries.extend(read_all(setup, &file, &json.unwrap_or_default()["mcpServers"]));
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
    let tables =
        one_or_many(agent.addition(setup, "mcpServers")).iter().filter(|it| it.is_object());
    let entries = tables.flat_map(|table| read_all(setup, file, table));
    unless_approved(file, entries.collect())
}

fn unless_approved(file: &ClientFile, mut entries: Vec<ServerEntry>) -> Vec<ServerEntry> {
    for entry in entries.iter_mut().filter(|_| !file.approved) {
        entry.plan = Disposition::Unapproved(UNAPPROVED.to_owned());
    }
    entries
}

/// Of a plugin's sources the last is the strongest, and its `.mcp.json` comes first.
fn of_plugin(setup: &ClaudeCode, plugin: &Plugin) -> Vec<ServerEntry> {
    let (cx, id, usual) = (&setup.cx, &plugin.id, plugin.root.path.join(".mcp.json"));
    let all_in = |path: PathBuf| {
        in_file(setup, &plugin.root.at(path.clone()), plugin.root.reach.json(&path))
    };
    let owner = if plugin.manifest.is_null() { &plugin.listed } else { &plugin.manifest };
    let mut entries = Vec::new();
    for source in one_or_many(&owner["mcpServers"]).iter().rev() {
        match source.as_str() {
            Some(path) if path.ends_with(".mcpb") || path.ends_with(".dxt") => {
                cx.warn(cx.not_measured(
                    format!("bundle:{id}"),
                    format!("the plugin {id} has a server in a bundle, which cannot be measured"),
                    "unpack the bundle, and name its command in the plugin's .mcp.json",
                ))
            }
            Some(path) => entries
                .extend(plugin.inside(path).into_iter().filter(|it| *it != usual).flat_map(all_in)),
            None => entries.extend(read_all(setup, &plugin.root, source)),
        }
    }
    entries.extend(all_in(usual));
    unless_approved(&plugin.root, entries)
}

fn in_file(setup: &ClaudeCode, file: &ClientFile, loaded: Loaded<Json>) -> Vec<ServerEntry> {
    let (cx, is_named) = (&setup.cx, file.scope == Scope::Given);
    let Some(json) = loaded.ok(cx) else { return Vec::new() };
    let ignored =
        json.quirk().map(|it| format!("this file has {it}, so Claude Code ignores all of it"));
    cx.warn_all(ignored.iter().map(|why| cx.file_warning(&file.path, why)));
    let is_bare = file.plugin.is_some() || json.object.is_empty();
    let document = Value::Object(json.object);
    let Some(table) = document.get("mcpServers").or(is_bare.then_some(&document)) else {
        let note = "it has no `mcpServers`, so Claude Code finds no server in it";
        cx.warn(Warning { floor: is_named, ..cx.file_warning(&file.path, note) });
        return Vec::new();
    };
    let mut entries = read_all(setup, file, table);
    for entry in entries.iter_mut().filter(|_| ignored.is_some() && !is_named) {
        entry.skipped.clone_from(&ignored);
    }
    entries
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
