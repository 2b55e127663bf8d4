//! How to make a change in Gemini CLI's configuration.

use serde_json::json;
use tare_cli::wording::shell_word;
use tare_setup::remedy::{Levers, Remedy, SettingChange, Situation};
use tare_stream::{ItemKind, Scope};

pub static LEVERS: Levers = Levers {
    change,
    user_file: ("$GEMINI_CLI_HOME/.gemini/settings.json", "~/.gemini/settings.json"),
    overridable: &["/mcp/excluded", "/agents/overrides/*"],
    ..Levers::NONE
};

fn change(remedy: Remedy<'_>, _: &Situation<'_>) -> Option<SettingChange> {
    let settings = match remedy {
        Remedy::DisableServer { name, .. } => json!({"mcp": {"excluded": [name]}}),
        Remedy::DisablePlugin(name) => {
            let how = format!("run: gemini extensions disable {}", shell_word(name));
            return Some(SettingChange::ByHand(how));
        }
        Remedy::Drop(item) => match item.kind {
            ItemKind::Tool => json!({"tools": {"exclude": [item.sent_name.as_ref()?]}}),
            ItemKind::Skill => json!({"skills": {"disabled": [item.name]}}),
            ItemKind::Agent => json!({"agents": {"overrides": {&item.name: {"enabled": false}}}}),
            _ => return None,
        },
        _ => return None,
    };
    Some(SettingChange::Settings(settings, Scope::User))
}
