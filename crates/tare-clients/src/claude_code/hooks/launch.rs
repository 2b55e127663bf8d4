//! How Claude Code starts a hook: its command, its environment and its input.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};
use tare_cli::os::process::posix_shell;
use tare_setup::files::values::{members, merge, strings};
use tare_setup::{HookLaunch, HookPermit};
use tare_stream::{Scope, js};

use super::{Definition, SESSION_START};
use crate::claude_code::config::ClaudeCode;

/// Stands for the ids that the client draws at random, so that each run gives the same text.
pub const SOME_ID: &str = "5b1f6c2e-8d4a-4e7b-9a35-c07d21e94f68";
/// A variable of the shell is taken for a secret if its name has one of these.
const SECRET_WORDS: [&str; 6] = ["AUTH", "CREDENTIAL", "KEY", "PASS", "SECRET", "TOKEN"];
/// A shorter value would be found in ordinary text.
const SHORTEST_SECRET: usize = 8;

/// Warns if the hook cannot be run.
pub fn of(
    setup: &ClaudeCode,
    hook: &Definition,
    name: &str,
    permit: &HookPermit,
) -> Option<HookLaunch> {
    let (cx, fields) = (&setup.cx, hook.fields);
    let refusal = if fields["type"] != "command" {
        Some("only hooks of the type `command` are run")
    } else if !permit.by_flag && (!hook.source.file.approved || is_tried(hook)) {
        Some("a file of --try brings it, and such a file approves nothing; add --trust")
    } else {
        None
    };
    if let Some(why) = refusal {
        let message = format!("the hook {name} was not run, so it is counted as a range: {why}");
        cx.remark(message);
        return None;
    }
    // A hook can name these as `${NAME}`.
    let mut folders = vec![("CLAUDE_PROJECT_DIR", cx.project.clone())];
    if let Some(plugin) = hook.source.plugin {
        let data = plugin.data_folder(setup).filter(|folder| folder.is_dir());
        folders.push(("CLAUDE_PLUGIN_ROOT", plugin.root.path.clone()));
        folders.push(("CLAUDE_PLUGIN_DATA", data.unwrap_or_else(|| permit.scratch.to_owned())));
    }
    let filled = |text: &str| {
        let fill = |text: String, (name, path): &(&str, PathBuf)| {
            text.replace(&format!("${{{name}}}"), &path.to_string_lossy())
        };
        folders.iter().fold(text.to_owned(), fill)
    };
    let line = fields["command"].as_str()?;
    let mut command = match fields["args"].is_array() {
        true => Command::new(filled(line)),
        false => posix_shell(&filled(line)),
    };
    command.args(strings(fields.get("args")).map(filled)).current_dir(&cx.project);
    let stated = stated_variables(setup, permit);
    command.env_clear().envs(&cx.shell).envs(cx.home.iter().map(|home| ("HOME", home)));
    command.envs(&stated).envs(folders.clone()).envs([
        ("CLAUDECODE", "1"),
        ("CLAUDE_CODE_ENTRYPOINT", if cx.headless { "sdk-cli" } else { "cli" }),
        ("CLAUDE_CODE_SESSION_ID", SOME_ID),
    ]);
    if hook.event == SESSION_START {
        command.env("CLAUDE_ENV_FILE", permit.scratch.join("environment.sh"));
    }
    let is_secret = |name: &str| SECRET_WORDS.iter().any(|it| name.to_uppercase().contains(it));
    let of_shell = cx.shell.iter().filter(|(name, _)| is_secret(name)).map(|(_, value)| value);
    let secrets = stated.values().chain(of_shell).filter(|value| value.len() >= SHORTEST_SECRET);
    Some(HookLaunch {
        command,
        input: input(setup, hook, permit).to_string(),
        timeout: fields["timeout"].as_f64().and_then(|it| Duration::try_from_secs_f64(it).ok()),
        secrets: secrets.cloned().collect(),
        in_background: fields["async"] == true || fields["asyncRewake"] == true,
    })
}

/// `approved` may rest on a `--trust` that only the stream tells of, which is not enough to run on.
fn is_tried(hook: &Definition) -> bool {
    hook.source.file.scope == Scope::Given || hook.source.plugin.is_some_and(|it| it.is_tried)
}

/// What the settings and `--set` add. A variable such as PATH decides which code runs, so those of
/// a `--try` file need `--trust`.
fn stated_variables(setup: &ClaudeCode, permit: &HookPermit) -> BTreeMap<String, String> {
    let layers = setup.env_layers().rev().filter(|layer| permit.by_flag || !layer.is_tried());
    let from_files = layers.flat_map(|layer| members(&layer.value["env"]));
    let from_files = from_files.map(|(name, value)| (name.clone(), js::to_string(value)));
    from_files.chain(setup.cx.set.clone()).collect()
}

fn input(setup: &ClaudeCode, hook: &Definition, permit: &HookPermit) -> Value {
    let mut input = json!({
        "session_id": SOME_ID,
        "transcript_path": permit.scratch.join(format!("{SOME_ID}.jsonl")).to_string_lossy(),
        "cwd": setup.cx.project.to_string_lossy(),
        "hook_event_name": hook.event,
    });
    let of_event = match hook.event {
        SESSION_START => json!({"source": "startup"}),
        super::SUBAGENT_START => json!({"agent_id": SOME_ID}),
        _ => json!({"prompt_id": SOME_ID, "permission_mode": "default", "prompt": "hi"}),
    };
    merge(&mut input, &of_event);
    if let Some(agent) = setup.main_agent() {
        input["agent_type"] = agent.name.clone().into();
    }
    input
}
