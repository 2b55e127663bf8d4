//! The clients other than Claude Code: their files, their rules, and what they may make us do.

mod blind_spots;
mod detection;
mod entries;
mod files;
mod installed;
mod instructions;
mod loading;
mod on_use;
#[cfg(target_os = "linux")]
mod opened_once;
mod own_load;
mod recorded;
mod trust;

use serde_json::{Value, json};
use tare_tests::{Outcome, Scratch, checkout, utf16};

/// Each client, a file of the user's that it reads on Linux, and the one in a project.
const CLIENTS: [(&str, &str, Option<&str>); 12] = [
    ("claude-desktop", "home/.config/Claude/claude_desktop_config.json", None),
    ("cursor", "home/.cursor/mcp.json", Some("project/.cursor/mcp.json")),
    ("vscode", "home/.config/Code/User/mcp.json", Some("project/.vscode/mcp.json")),
    ("windsurf", "home/.codeium/windsurf/mcp_config.json", Some("project/.devin/mcp_config.json")),
    ("codex", "home/.codex/config.toml", Some("project/.codex/config.toml")),
    ("gemini", "home/.gemini/settings.json", Some("project/.gemini/settings.json")),
    ("opencode", "home/.config/opencode/opencode.json", Some("project/opencode.json")),
    ("copilot", "home/.copilot/mcp-config.json", Some("project/.github/mcp.json")),
    ("zed", "home/.config/zed/settings.json", Some("project/.zed/settings.json")),
    ("cline", "home/.cline/data/settings/cline_mcp_settings.json", None),
    ("pi", "home/.pi/agent/mcp.json", Some("project/.pi/mcp.json")),
    ("qwen", "home/.qwen/settings.json", Some("project/.qwen/settings.json")),
];

fn user_file(client: &str) -> &'static str {
    CLIENTS.iter().find(|row| row.0 == client).expect("a known client").1
}

/// A machine with `serve.sh`, a server of the tools `alpha` and `beta`. It leaves its arguments in
/// the file `arguments`, and its environment in `environment`.
fn machine() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("list.json", list(&["alpha", "beta"])).write(
        "serve.sh",
        "printf '%s\\n' \"$@\" >{ROOT}/arguments; env >{ROOT}/environment\n\
         exec {BIN}/mock-server {ROOT}/list.json\n",
    );
    scratch
}

fn list(names: &[&str]) -> Value {
    let tool =
        |name| json!({"name": name, "description": "Acts.", "inputSchema": {"type": "object"}});
    json!({"instructions": "Be kind.", "tools": Vec::from_iter(names.iter().map(tool))})
}

/// The usual entry for `serve.sh`, with more keys.
fn entry(more: Value) -> Value {
    let mut entry = json!({"command": "sh", "args": ["{ROOT}/serve.sh"]});
    entry.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    entry
}

/// A file in the client's format that starts `serve.sh` as the server `name`.
fn config(client: &str, name: &str) -> String {
    let table = match client {
        "codex" => {
            return format!("[mcp_servers.{name}]\ncommand = 'sh'\nargs = ['{{ROOT}}/serve.sh']\n");
        }
        "opencode" => {
            return json!({"mcp": {name: {"type": "local", "command": ["sh", "{ROOT}/serve.sh"]}}})
                .to_string();
        }
        "vscode" => "servers",
        "zed" => "context_servers",
        _ => "mcpServers",
    };
    json!({table: {name: entry(json!({}))}}).to_string()
}

fn capture(scratch: &Scratch, args: &[&str]) -> Outcome {
    scratch.run("mcp-capture", args, "").exits(0)
}

/// The stream after the four filters that come before `verdict`.
fn resolved(scratch: &Scratch, flags: &str) -> Outcome {
    let rest = "agent-listing - | tok-count --unit utf16 | deferral-resolve";
    scratch.shell(&format!("mcp-capture {flags} | {rest}")).exits(0)
}

/// One field of each record of a kind.
fn column(outcome: &Outcome, kind: &str, field: &str) -> Vec<String> {
    outcome
        .all(kind)
        .iter()
        .map(|record| record[field].as_str().unwrap_or("-").to_owned())
        .collect()
}

fn was_started(scratch: &Scratch) -> bool {
    scratch.path("arguments").exists()
}

fn has_variable(scratch: &Scratch, assignment: &str) -> bool {
    scratch.read("environment").lines().any(|line| line == assignment)
}

fn has_floor_warning(outcome: &Outcome) -> bool {
    outcome.all("warning").iter().any(|warning| warning["floor"] == true)
}
