//! One server's entry as Claude Code reads it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};
use tare_setup::files::client_file::ClientFile;
use tare_setup::files::syntax::Stance;
use tare_setup::files::values::members;
use tare_setup::servers::dialect::{Dialect, Form};
use tare_setup::servers::draft::{Draft, EntryReading};
use tare_setup::{Disposition, HeadersHelper, Launch, Program, ServerEntry};
use tare_stream::{Scope, js};

use crate::claude_code::config::ClaudeCode;
use crate::claude_code::plugins::{FOLDER_VARIABLES, Plugin};

/// Names that the client keeps for servers of its own.
const RESERVED: [&str; 5] =
    ["workspace", "claude-in-chrome", "computer-use", "Claude Preview", "Claude Browser"];

/// Where some entries were read.
pub struct Provenance<'a> {
    pub scope: Scope,
    pub path: &'a Path,
    pub plugin: Option<&'a Plugin>,
    /// Why the client ignores the whole file, if it does.
    pub ignored: Option<String>,
}

pub fn read_all(setup: &ClaudeCode, from: &Provenance, table: &Value) -> Vec<ServerEntry> {
    let cx = &setup.cx;
    let Some(table) = table.as_object() else {
        if !table.is_null() {
            setup.cx.warn(
                cx.file_warning(from.path, "`mcpServers` must be an object").making_a_floor(),
            );
        }
        return Vec::new();
    };
    let env = settings_env(setup, from);
    let mut entries = Vec::new();
    for (name, value) in table {
        let (entry, notes) = read(setup, from, &env, name, value);
        setup.cx.warn_all(notes.iter().map(|note| cx.entry_warning(from.path, &entry.name, note)));
        entries.push(entry);
    }
    entries
}

fn read(
    setup: &ClaudeCode,
    from: &Provenance,
    env: &BTreeMap<String, String>,
    name: &str,
    value: &Value,
) -> (ServerEntry, Vec<String>) {
    let settings = value.as_object().cloned().unwrap_or_default();
    let is_for_this_project = matches!(from.scope, Scope::Project | Scope::Local | Scope::Given);
    let trusted = is_for_this_project || setup.recorded_trust;
    let lookup = |name: &str| {
        let of_plugin = from.plugin.and_then(|plugin| plugin.variable(setup, name));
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
    let file = ClientFile {
        plugin: from.plugin.map(|plugin| plugin.id.clone()),
        ..ClientFile::own(&setup.cx, from.scope, from.path.to_owned())
    };
    let EntryReading { entry, not_strings, mut notes } =
        Draft::new(name, file, settings.clone().into()).read(&setup.cx, &dialect);
    let fault = fault(name, &settings, not_strings.first());
    let plan = match entry.plan {
        Disposition::Start(Launch::Stdio(program)) if needs_the_project(setup, &program) => {
            Disposition::Unapproved(
                "it names a file of this project, which is not trusted; pass --trust".to_owned(),
            )
        }
        Disposition::Start(launch) => Disposition::Start(completed(
            launch,
            &settings,
            env,
            setup.cx.safe_working_dir(trusted),
        )),
        plan => plan,
    };

    let fault = fault.map(|fault| format!("{fault}, so Claude Code skips the server"));
    notes.extend(fault.clone());
    if settings.get("disabled").is_some_and(|off| off != false) {
        notes.push("Claude Code ignores `disabled`; turn it off with /mcp".to_owned());
    }
    if settings.contains_key("cwd") {
        notes.push(
            "it is measured in its `cwd`, but Claude Code starts it in the project".to_owned(),
        );
    }
    let name =
        from.plugin.map_or(name.to_owned(), |plugin| format!("plugin:{}:{name}", plugin.name));
    let entry = ServerEntry {
        name,
        plan,
        // Whoever names a file wants it counted, and has the warning.
        skipped: from.ignored.clone().or(fault).filter(|_| from.scope != Scope::Given),
        ..entry
    };
    (entry, notes)
}

/// Why the client would skip an entry that we can read.
fn fault(name: &str, entry: &Map<String, Value>, not_a_string: Option<&String>) -> Option<String> {
    let has_wrong =
        |key: &str, check: fn(&Value) -> bool| entry.get(key).is_some_and(|value| !check(value));
    let wrong_key = [
        ("args", Value::is_array as fn(&Value) -> bool),
        ("command", Value::is_string),
        ("env", Value::is_object),
        ("headers", Value::is_object),
        ("timeout", Value::is_number),
        ("alwaysLoad", Value::is_boolean),
        ("type", |kind| {
            ["stdio", "http", "streamable-http", "sse", "ws"].iter().any(|known| kind == known)
        }),
    ]
    .into_iter()
    .find(|(key, check)| has_wrong(key, *check));
    match (not_a_string, wrong_key) {
        _ if RESERVED.contains(&name) => Some("the name is reserved".to_owned()),
        (Some(key), _) => Some(format!("`{key}` is not a string")),
        (_, Some((key, _))) => Some(format!("`{key}` is not valid")),
        _ if entry.contains_key("url")
            && !entry.contains_key("type")
            && !entry.contains_key("command") =>
        {
            Some("it has a `url` and no `type`".to_owned())
        }
        _ => None,
    }
}

fn completed(
    mut launch: Launch,
    entry: &Map<String, Value>,
    env: &BTreeMap<String, String>,
    cwd: PathBuf,
) -> Launch {
    match &mut launch {
        Launch::Stdio(program) => {
            program.env = env.clone().into_iter().chain(std::mem::take(&mut program.env)).collect()
        }
        Launch::Remote(remote) => {
            let script = entry.get("headersHelper").and_then(Value::as_str).map(str::to_owned);
            remote.headers_helper =
                script.map(|script| HeadersHelper { script, env: env.clone(), cwd });
        }
    }
    launch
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
fn settings_env(setup: &ClaudeCode, from: &Provenance) -> BTreeMap<String, String> {
    let (plugin, takes_all) = (from.plugin, setup.is_trusted() || from.scope == Scope::Project);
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
