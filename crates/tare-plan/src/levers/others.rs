//! How to make a change in the other clients. Codex CLI, Gemini CLI and OpenCode get settings,
//! since `--try` can prove those. The rest get words.

use serde_json::{Value, json};
use tare_cli::wording::shell_word;
use tare_ledger::Account;
use tare_stream::{ItemKind, Scope};

use super::Change::{self, *};
use super::merge;
use crate::edit::Edit;

pub fn edit(change: Change, account: &Account) -> Option<Edit> {
    let settings = match &*account.id {
        "codex" => codex(change, account),
        "gemini" => gemini(change),
        "opencode" => opencode(change),
        _ => None,
    };
    match settings {
        Some(settings) => merge(settings, Scope::User, account),
        None => in_words(&account.id, change).map(Edit::ByHand),
    }
}

fn codex(change: Change, account: &Account) -> Option<Value> {
    let in_entry = |name: &str, entry: Value| {
        let server = account.servers.iter().find(|server| server.name == name);
        server.is_none_or(|it| it.plugin.is_none()).then(|| json!({"mcp_servers": {name: entry}}))
    };
    match change {
        DisableServer(server) => in_entry(&server.name, json!({"enabled": false})),
        DisablePlugin(id) => Some(json!({"plugins": {id: {"enabled": false}}})),
        Drop(item) if item.kind == ItemKind::Tool => {
            in_entry(item.server.as_ref()?, json!({"disabled_tools": [item.name]}))
        }
        Drop(item) if item.kind == ItemKind::Skill => {
            Some(json!({"skills": {"config": [{"name": item.name, "enabled": false}]}}))
        }
        PinServer(name) => in_entry(name, json!({"omit_tools_from": ["deferred"]})),
        _ => None,
    }
}

fn gemini(change: Change) -> Option<Value> {
    Some(match change {
        DisableServer(server) => json!({"mcp": {"excluded": [server.name]}}),
        Drop(item) => match item.kind {
            ItemKind::Tool => json!({"tools": {"exclude": [item.sent_name.as_ref()?]}}),
            ItemKind::Skill => json!({"skills": {"disabled": [item.name]}}),
            ItemKind::Agent => json!({"agents": {"overrides": {&item.name: {"enabled": false}}}}),
            _ => return None,
        },
        _ => return None,
    })
}

fn opencode(change: Change) -> Option<Value> {
    Some(match change {
        DisableServer(server) => json!({"mcp": {&server.name: {"enabled": false}}}),
        Drop(item) => match item.kind {
            ItemKind::Tool => json!({"permission": {item.sent_name.as_ref()?: "deny"}}),
            ItemKind::Skill => json!({"permission": {"skill": {&item.name: "deny"}}}),
            ItemKind::Agent => json!({"permission": {"task": {&item.name: "deny"}}}),
            _ => return None,
        },
        _ => return None,
    })
}

fn in_words(client: &str, change: Change) -> Option<String> {
    Some(match (client, change) {
        (_, DisableServer(server)) => server_off(client, &server.name)?,
        ("codex", TurnDeferralOn) => {
            "set model in Codex CLI's config.toml to gpt-5.5 or later".into()
        }
        ("copilot", TurnDeferralOn) => {
            "set \"toolSearch\": true in ~/.copilot/settings.json".into()
        }
        ("copilot", PinServer(name)) => format!("set \"deferTools\": \"never\" on {name}"),
        ("gemini", DisablePlugin(id)) => {
            format!("run: gemini extensions disable {}", shell_word(id))
        }
        ("pi", PinServer(name)) => format!("set \"exposure\": \"direct\" on {name}"),
        ("pi", UnpinServer(name)) => format!("set \"exposure\": \"codemode\" on {name}"),
        ("qwen", TurnDeferralOn) => {
            "set tools.toolSearch.enabled to true in ~/.qwen/settings.json".into()
        }
        ("qwen", PinServer(name)) => format!("set \"alwaysLoadTools\": true on {name}"),
        ("qwen", UnpinServer(name)) => format!("remove \"alwaysLoadTools\" from {name}"),
        _ => return None,
    })
}

fn server_off(client: &str, name: &str) -> Option<String> {
    let word = shell_word(name);
    Some(match client {
        "claude-desktop" => format!("remove {name} from mcpServers in claude_desktop_config.json"),
        "cline" => format!("set \"disabled\": true on {name} in cline_mcp_settings.json"),
        "copilot" => format!("run: copilot mcp disable {word}"),
        "cursor" => {
            format!("switch {name} off in Cursor's MCP settings, or run: agent mcp disable {word}")
        }
        "pi" => format!("set \"enabled\": false on {name} in Pi's mcp.json"),
        "qwen" => format!("add \"{name}\" to mcp.excluded in ~/.qwen/settings.json"),
        "vscode" => format!("run MCP: List Servers, pick {name} and choose Disable"),
        "windsurf" => format!("set \"disabled\": true on {name} in mcp_config.json"),
        "zed" => {
            format!("set \"enabled\": false on {name} under context_servers in Zed's settings.json")
        }
        _ => return None,
    })
}
