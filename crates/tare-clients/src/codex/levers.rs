//! How to make a change in Codex CLI's configuration.

use serde_json::{Value, json};
use tare_setup::remedy::{Levers, Remedy, SettingChange, Situation};
use tare_stream::{ItemKind, Scope};

pub static LEVERS: Levers = Levers {
    change,
    user_file: ("$CODEX_HOME/config.toml", "~/.codex/config.toml"),
    overridable: &["/mcp_servers/*", "/plugins/*"],
    ..Levers::NONE
};

fn change(remedy: Remedy<'_>, situation: &Situation<'_>) -> Option<SettingChange> {
    let in_entry = |name: &str, entry: Value| {
        let is_plugins = situation.server(name).is_some_and(|server| server.plugin.is_some());
        (!is_plugins).then(|| json!({"mcp_servers": {name: entry}}))
    };
    let settings = match remedy {
        Remedy::DisableServer { name, .. } => in_entry(name, json!({"enabled": false}))?,
        Remedy::DisablePlugin(id) => json!({"plugins": {id: {"enabled": false}}}),
        Remedy::Drop(item) if item.kind == ItemKind::Tool => {
            in_entry(item.server.as_ref()?, json!({"disabled_tools": [item.name]}))?
        }
        Remedy::Drop(item) if item.kind == ItemKind::Skill => {
            json!({"skills": {"config": [{"name": item.name, "enabled": false}]}})
        }
        Remedy::PinServer(name) => in_entry(name, json!({"omit_tools_from": ["deferred"]}))?,
        Remedy::TurnDeferralOn => {
            let how = "set model in Codex CLI's config.toml to gpt-5.5 or later";
            return Some(SettingChange::ByHand(how.to_owned()));
        }
        _ => return None,
    };
    Some(SettingChange::Settings(settings, Scope::User))
}
