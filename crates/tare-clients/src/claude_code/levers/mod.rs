//! What the stream must say of Claude Code's settings, so that `tare-plan` can cut its load.

pub mod needs;

use tare_setup::Levers;
use tare_stream::Setting;

use super::config::env_lookup::{Resolved, look_up};
use super::config::{ClaudeCode, is_truthy};
use super::servers::tool_search::{BASE_URL, NO_BETAS, without_search_tool};

pub const QUOTES_RULES: &str =
    "on a terminal the client lists the deny rules of your files in a note of some 240 tokens";

pub const LEVERS: Levers = Levers {
    user_file: "~/.claude/settings.json",
    own_files: &[
        ".claude/settings.json",
        ".claude/settings.local.json",
        ".claude.json",
        ".mcp.json",
    ],
    overridable: &[
        "/enabledPlugins/*",
        "/skillOverrides/*",
        "/env/ENABLE_TOOL_SEARCH",
        "/env/CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS",
        "/autoMemoryEnabled",
        "/disableWorkflows",
        "/includeGitInstructions",
        "/skillListingBudgetFraction",
        "/allowManagedPermissionRulesOnly",
    ],
};

/// What keeps tool search off, other than ENABLE_TOOL_SEARCH. `deciding` is the setting that counts.
pub fn blockers(setup: &ClaudeCode, deciding: &Setting) -> Vec<Setting> {
    let gateway = Some(deciding.clone()).filter(|it| it.variable.as_deref() == Some(BASE_URL));
    let no_betas = match look_up(setup, NO_BETAS, false) {
        Resolved::Set(value, setting) if is_truthy(&value) => Some(setting),
        _ => None,
    };
    no_betas
        .into_iter()
        .chain(without_search_tool(setup).map(|it| it.setting))
        .chain(gateway)
        .collect()
}
