//! One server's entry as Claude Code reads it.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Map, Value};
use tare_setup::files::{ClientFile, Stance, members};
use tare_setup::servers::{Dialect, Draft, EntryReading, Form};
use tare_setup::{Disposition, HeadersHelper, Launch, Program, ServerEntry};
use tare_stream::{Scope, js};

use crate::claude_code::config::ClaudeCode;
use crate::claude_code::plugins::{FOLDER_VARIABLES, Plugin, checks::ValueCheck};

/// Names that the client keeps for servers of its own.
const RESERVED: [&str; 5] =
    ["workspace", "claude-in-chrome", "computer-use", "Claude Preview", "Claude Browser"];

/// The keys of an entry that the client checks.
const CHECKS: [(&str, ValueCheck); 7] = [
    ("args", Value::is_array),
    ("command", Value::is_string),
    ("env", Value::is_object),
    ("headers", Value::is_object),
    ("timeout", Value::is_number),
    ("alwaysLoad", Value::is_boolean),
    ("type", |kind| ["stdio", "http", "streamable-http", "sse", "ws"].iter().any(|it| kind == it)),
];

/// The servers in a table of `file`, which may be a plugin's.
pub fn read_all(setup: &ClaudeCode, file: &ClientFile, table: &Value) -> Vec<ServerEntry> {
    let cx = &setup.cx;
    if !table.is_object() && !table.is_null() {
        cx.warn(cx.file_warning(&file.path, "`mcpServers` must be an object").making_a_floor());
    }
    members(table).map(|(name, value)| read(setup, file, name, value)).collect()
}

fn read(setup: &ClaudeCode, from: &ClientFile, name: &str, value: &Value) -> ServerEntry {
    let (cx, plugin) = (&setup.cx, setup.plugin_of(from));
    let env = &settings_env(setup, from.scope, plugin);
    let settings = value.as_object().cloned().unwrap_or_default();
    let is_for_this_project = matches!(from.scope, Scope::Project | Scope::Local | Scope::Given);
    let trusted = is_for_this_project || setup.recorded_trust;
    let lookup = |name: &str| {
        let of_plugin = plugin.and_then(|plugin| plugin.variable(setup, name));
        of_plugin
            .or_else(|| env.get(name).cloned())
            .or_else(|| setup.cx.variable(name).map(str::to_owned))
    };
    let dialect = Dialect {
        forms: &[Form::Braced],
        numbers: Stance::Accepts,
        trusted,
        lookup: Some(&lookup),
    };
    // The client approves servers one by one, so that is ruled on once all are read.
    let file = ClientFile::own(cx, from.scope, from.path.clone());
    let file = ClientFile { plugin: from.plugin.clone(), ..file };
    let EntryReading { entry, not_strings, mut notes } =
        Draft::new(name, file, settings.clone().into()).read(cx, &dialect);
    let fault = fault(name, &settings, not_strings.first());
    let plan = match entry.plan {
        Disposition::Start(Launch::Stdio(program)) if needs_the_project(setup, &program) => {
            Disposition::Unapproved(
                "it names a file of this project, which is not trusted; pass --trust".to_owned(),
            )
        }
        Disposition::Start(Launch::Stdio(mut program)) => {
            program.env = env.clone().into_iter().chain(program.env).collect();
            Disposition::Start(Launch::Stdio(program))
        }
        Disposition::Start(Launch::Remote(mut remote)) => {
            let (script, cwd) = (value["headersHelper"].as_str(), cx.safe_working_dir(trusted));
            remote.headers_helper =
                script.map(|script| HeadersHelper { script: script.into(), env: env.clone(), cwd });
            Disposition::Start(Launch::Remote(remote))
        }
        plan => plan,
    };

    let fault = fault.map(|fault| format!("{fault}, so Claude Code skips the server"));
    notes.extend(fault.clone());
    if settings.get("disabled").is_some_and(|off| off != false) {
        notes.push("Claude Code ignores `disabled`; turn it off with /mcp".to_owned());
    }
    if settings.contains_key("cwd") {
        notes.push("it is measured in its `cwd`, but Claude Code starts it in the project".into());
    }
    let name = plugin.map_or(name.to_owned(), |plugin| format!("plugin:{}:{name}", plugin.name));
    cx.warn_all(notes.iter().map(|note| cx.entry_warning(&from.path, &name, note)));
    // Whoever names a file wants it counted, and has the warning.
    ServerEntry { name, plan, skipped: fault.filter(|_| from.scope != Scope::Given), ..entry }
}

/// Why the client would skip an entry that we can read.
fn fault(name: &str, entry: &Map<String, Value>, not_a_string: Option<&String>) -> Option<String> {
    let wrong_key = CHECKS.iter().find(|(key, fits)| entry.get(*key).is_some_and(|it| !fits(it)));
    match (not_a_string, wrong_key) {
        _ if RESERVED.contains(&name) => Some("the name is reserved".to_owned()),
        (Some(key), _) => Some(format!("`{key}` is not a string")),
        (_, Some((key, _))) => Some(format!("`{key}` is not valid")),
        _ if ["url", "type", "command"].map(|key| entry.contains_key(key))
            == [true, false, false] =>
        {
            Some("it has a `url` and no `type`".to_owned())
        }
        _ => None,
    }
}

/// Whether a server that is kept out of the project would find another file elsewhere, or none.
fn needs_the_project(setup: &ClaudeCode, program: &Program) -> bool {
    let project = &setup.cx.project;
    let command = Some(&program.command).filter(|command| command.contains('/'));
    let is_in_project =
        |word: &String| Path::new(word).is_relative() && project.join(word).is_file();
    !setup.is_trusted()
        && !program.cwd.starts_with(project)
        && command.into_iter().chain(&program.args).any(is_in_project)
}

/// What the settings add to a server's environment. A repository could use PATH or NODE_OPTIONS
/// to get its own code run, so until it is trusted its files count only for its own servers.
fn settings_env(
    setup: &ClaudeCode,
    scope: Scope,
    plugin: Option<&Plugin>,
) -> BTreeMap<String, String> {
    let takes_all = setup.is_trusted() || scope == Scope::Project;
    let layers = setup.env_layers().rev().filter(|layer| takes_all || !layer.is_in_repository());
    let layers =
        layers.filter(|layer| !layer.is_tried() || !setup.cx.paths_from_stream || setup.cx.trust);
    // A what-if about the client's own variables must not make a server be started once more.
    let is_for_client =
        |name: &str| name.starts_with("CLAUDE_CODE_") || setup.cx.client.obeys(name);
    let from_files = layers.flat_map(|layer| {
        members(&layer.value["env"]).filter(|(name, _)| !layer.is_tried() || !is_for_client(name))
    });
    let of_plugin = FOLDER_VARIABLES
        .into_iter()
        .filter_map(|name| Some((name.to_owned(), plugin?.variable(setup, name)?)));
    from_files
        .map(|(name, value)| (name.clone(), js::to_string(value)))
        .chain(of_plugin)
        .chain(setup.cx.set.clone())
        .collect()
}
