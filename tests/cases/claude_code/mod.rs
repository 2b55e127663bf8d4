//! Claude Code: what is predicted, against what the real client was seen to send.

mod account;
mod asking;
mod blind_spots;
mod deferral;
mod hooks;
mod listing;
mod own_load;
mod recorded;
mod spoilt_settings;
mod subagents;
mod trust;
mod trying;

use serde_json::{Value, json};
use tare_tests::{Outcome, Scratch};

/// The release that CLAUDE_BIN holds.
pub const PINNED: &str = "2.1.358";
const USER_SETTINGS: &str = "home/.claude/settings.json";

/// The entry of a server that has the tools `one` and `two`.
fn server(scratch: &Scratch) -> Value {
    let tool = |name| json!({"name": name, "description": "Does a thing.", "inputSchema": {"type": "object"}});
    scratch.write("list.json", json!({"tools": [tool("one"), tool("two")]}));
    json!({"command": "{BIN}/mock-server", "args": ["{ROOT}/list.json"]})
}

/// A home that has that server as `fig`.
fn with_server() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("home/.claude.json", json!({"mcpServers": {"fig": server(&scratch)}}));
    scratch
}

fn page(name: &str, description: &str) -> String {
    format!("---\nname: {name}\ndescription: {description}\n---\nBody.\n")
}

fn listing(scratch: &Scratch, flags: &[&str]) -> Outcome {
    scratch.run("agent-listing", &[&["--client", "claude-code"], flags].concat(), "").exits(0)
}
