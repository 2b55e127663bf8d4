//! How to make a change in the other clients. Codex CLI, Gemini CLI and OpenCode get settings,
//! since `--try` can prove those. The rest get words.

use serde_json::{Value, json};
use tare_cli::wording::shell_word;
use tare_ledger::account::Account;
use tare_stream::{ItemKind, Scope};

use super::{Change, Levers, NONE, by_hand, merge};
use crate::edit::Edit;

const fn in_words(server: &'static str, tool: Option<&'static str>) -> Levers {
    Levers { turn_off: (Some(server), tool), ..NONE }
}

pub static LEVERS: &[(&str, Levers)] = &[
    ("codex", Levers { change: codex, user_file: Some("~/.codex/config.toml"), ..NONE }),
    ("gemini", Levers { change: gemini, user_file: Some("~/.gemini/settings.json"), ..NONE }),
    (
        "opencode",
        Levers { change: opencode, user_file: Some("~/.config/opencode/opencode.json"), ..NONE },
    ),
    ("copilot", COPILOT),
    ("pi", PI),
    ("qwen", QWEN),
    (
        "claude-desktop",
        in_words("remove {server} from mcpServers in claude_desktop_config.json", None),
    ),
    (
        "cline",
        in_words(
            "set \"disabled\": true on {server} in cline_mcp_settings.json",
            Some("add \"{server}__{tool}\" to disabledTools in Cline's global-settings.json"),
        ),
    ),
    (
        "cursor",
        in_words(
            "switch {server} off in Cursor's MCP settings, or run: agent mcp disable {server}",
            None,
        ),
    ),
    (
        "vscode",
        in_words(
            "run MCP: List Servers, pick {server} and choose Disable",
            Some("clear {tool} under {server} in the chat's Configure Tools"),
        ),
    ),
    (
        "windsurf",
        in_words(
            "set \"disabled\": true on {server} in mcp_config.json",
            Some("add \"{tool}\" to disabledTools of {server} in mcp_config.json"),
        ),
    ),
    (
        "zed",
        in_words(
            "set \"enabled\": false on {server} under context_servers in Zed's settings.json",
            Some(
                "set context_servers.{server}.tools.{tool} to false in your profile under \
                  agent.profiles",
            ),
        ),
    ),
];

const COPILOT: Levers = Levers {
    change: |change, _| match change {
        Change::TurnDeferralOn => by_hand("set \"toolSearch\": true in ~/.copilot/settings.json"),
        Change::TurnDeferralOff => by_hand("set \"toolSearch\": false in ~/.copilot/settings.json"),
        Change::PinServer(name) => by_hand(format!("set \"deferTools\": \"never\" on {name}")),
        _ => None,
    },
    ..in_words(
        "run: copilot mcp disable {server}",
        Some("list only the tools that you want, without {tool}, in \"tools\" of {server}"),
    )
};

const PI: Levers = Levers {
    change: |change, _| match change {
        Change::PinServer(name) => by_hand(format!("set \"exposure\": \"direct\" on {name}")),
        Change::UnpinServer(name) => by_hand(format!("set \"exposure\": \"codemode\" on {name}")),
        _ => None,
    },
    ..in_words(
        "set \"enabled\": false on {server} in Pi's mcp.json",
        Some("add \"{tool}\": \"hidden\" to toolExposure of {server} in Pi's mcp.json"),
    )
};

const QWEN: Levers = Levers {
    change: |change, _| match change {
        Change::TurnDeferralOn => {
            by_hand("set tools.toolSearch.enabled to true in ~/.qwen/settings.json")
        }
        Change::PinServer(name) => by_hand(format!("set \"alwaysLoadTools\": true on {name}")),
        Change::UnpinServer(name) => by_hand(format!("remove \"alwaysLoadTools\" from {name}")),
        _ => None,
    },
    ..in_words(
        "add \"{server}\" to mcp.excluded in ~/.qwen/settings.json",
        Some("add \"{tool}\" to excludeTools of {server} in Qwen Code's settings.json"),
    )
};

fn codex(change: Change, account: &Account) -> Option<Edit> {
    let in_entry = |name: &str, entry: Value| {
        let server = account.servers.iter().find(|server| server.name == name);
        server.is_none_or(|it| it.plugin.is_none()).then(|| json!({"mcp_servers": {name: entry}}))
    };
    let settings = match change {
        Change::DisableServer(server) => in_entry(&server.name, json!({"enabled": false}))?,
        Change::DisablePlugin(id) => json!({"plugins": {id: {"enabled": false}}}),
        Change::Drop(item) if item.kind == ItemKind::Tool => {
            in_entry(item.server.as_ref()?, json!({"disabled_tools": [item.name]}))?
        }
        Change::Drop(item) if item.kind == ItemKind::Skill => {
            json!({"skills": {"config": [{"name": item.name, "enabled": false}]}})
        }
        Change::PinServer(name) => in_entry(name, json!({"omit_tools_from": ["deferred"]}))?,
        Change::TurnDeferralOn => {
            return by_hand("set model in Codex CLI's config.toml to gpt-5.5 or later");
        }
        _ => return None,
    };
    merge(settings, Scope::User, account)
}

fn gemini(change: Change, account: &Account) -> Option<Edit> {
    let settings = match change {
        Change::DisableServer(server) => json!({"mcp": {"excluded": [server.name]}}),
        Change::DisablePlugin(name) => {
            return by_hand(format!("run: gemini extensions disable {}", shell_word(name)));
        }
        Change::Drop(item) => match item.kind {
            ItemKind::Tool => json!({"tools": {"exclude": [item.sent_name.as_ref()?]}}),
            ItemKind::Skill => json!({"skills": {"disabled": [item.name]}}),
            ItemKind::Agent => json!({"agents": {"overrides": {&item.name: {"enabled": false}}}}),
            _ => return None,
        },
        _ => return None,
    };
    merge(settings, Scope::User, account)
}

fn opencode(change: Change, account: &Account) -> Option<Edit> {
    let settings = match change {
        Change::DisableServer(server) => json!({"mcp": {&server.name: {"enabled": false}}}),
        Change::Drop(item) => match item.kind {
            ItemKind::Tool => json!({"permission": {item.sent_name.as_ref()?: "deny"}}),
            ItemKind::Skill => json!({"permission": {"skill": {&item.name: "deny"}}}),
            ItemKind::Agent => json!({"permission": {"task": {&item.name: "deny"}}}),
            _ => return None,
        },
        _ => return None,
    };
    merge(settings, Scope::User, account)
}
