//! How to make a change in OpenCode's configuration.

use serde_json::json;
use tare_setup::remedy::{Levers, Remedy, SettingChange, Situation};
use tare_stream::{ItemKind, Scope};

pub static LEVERS: Levers = Levers {
    change,
    user_file: ("$XDG_CONFIG_HOME/opencode/opencode.json", "~/.config/opencode/opencode.json"),
    overridable: &["/mcp/*", "/permission/*"],
    ..Levers::NONE
};

fn change(remedy: Remedy<'_>, _: &Situation<'_>) -> Option<SettingChange> {
    let settings = match remedy {
        Remedy::DisableServer { name, .. } => json!({"mcp": {name: {"enabled": false}}}),
        Remedy::Drop(item) => match item.kind {
            ItemKind::Tool => json!({"permission": {item.sent_name.as_ref()?: "deny"}}),
            ItemKind::Skill => json!({"permission": {"skill": {&item.name: "deny"}}}),
            ItemKind::Agent => json!({"permission": {"task": {&item.name: "deny"}}}),
            _ => return None,
        },
        _ => return None,
    };
    Some(SettingChange::Settings(settings, Scope::User))
}
