//! How to make a change in Claude Code's settings.

pub mod needs;

use serde_json::{Value, json};
use tare_setup::Evidence;
use tare_setup::release::Version;
use tare_setup::remedy::{Feature, Levers, Remedy, SettingChange, Situation, Trap};
use tare_stream::{Item, ItemKind, Needed, Scope, Server, Setting, Status};

use self::needs::MEMORY_PROMPT;
use super::config::env_lookup::{Resolved, look_up};
use super::config::{ClaudeCode, is_truthy};
use super::listing::skill_listing::chars_per_token;
use super::own::is_cost_of_deferring;
use super::releases::{NEWEST, SERVER_CAN_UNPIN};
use super::servers::as_twin_of;
use super::servers::tool_search::{BASE_URL, NO_BETAS, SEARCH, VARIABLES, without_search_tool};
use super::transcript::{DEFAULT_AGENT, GIT_PROMPT};

const WORKFLOW_GUIDE: &str = "workflow-authoring";
pub const QUOTES_RULES: &str =
    "on a terminal the client lists the deny rules of your files in a note of some 240 tokens";
const ONLY_MANAGED_RULES: &str = "/allowManagedPermissionRulesOnly";

/// The tools that any task may turn out to need, whatever the transcripts say.
const BASIC_TOOLS: &[&str] = &[
    "Agent",
    "AskUserQuestion",
    "Bash",
    "BashOutput",
    "Edit",
    "EnterPlanMode",
    "ExitPlanMode",
    "Glob",
    "Grep",
    "KillShell",
    "ListMcpResourcesTool",
    "LSP",
    "MultiEdit",
    "NotebookEdit",
    "PowerShell",
    "Read",
    "ReadMcpResourceTool",
    "Skill",
    "Task",
    "TaskOutput",
    "TaskStop",
    "TodoWrite",
    "ToolSearch",
    "WaitForMcpServers",
    "WebFetch",
    "WebSearch",
    "Write",
];

pub static LEVERS: Levers = Levers {
    change,
    user_file: ("~/.claude/settings.json", "~/.claude/settings.json"),
    is_own_file: |path| {
        let names =
            [".claude/settings.json", ".claude/settings.local.json", ".claude.json", ".mcp.json"];
        names.iter().any(|name| path.ends_with(name))
    },
    overridable: &[
        "/enabledPlugins/*",
        "/skillOverrides/*",
        "/env/ENABLE_TOOL_SEARCH",
        "/env/CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS",
        "/autoMemoryEnabled",
        "/disableWorkflows",
        "/includeGitInstructions",
        "/skillListingBudgetFraction",
        ONLY_MANAGED_RULES,
    ],
    loaded_on_demand: "skills, or to files in .claude/rules whose front matter has `paths`",
    try_command: Some("claude --settings"),
    features: &[
        Feature {
            name: MEMORY_PROMPT,
            title: "automatic memory",
            switch: "autoMemoryEnabled",
            gives_up: "No notes are kept between sessions.",
        },
        Feature {
            name: GIT_PROMPT,
            title: "git instructions",
            switch: "includeGitInstructions",
            gives_up: "The model gets no git status and no commit guide.",
        },
    ],
    side_effect: |settings| settings.pointer("/permissions/deny").map(|_| QUOTES_RULES),
    is_cost_of_deferring,
    traps: &[Trap {
        set: || json!({"disableBundledSkills": true}),
        undo: || {
            json!({
                "disableBundledSkills": false,
                "env": {"CLAUDE_CODE_DISABLE_BUNDLED_SKILLS": "0"},
                "skillOverrides": {WORKFLOW_GUIDE: "on"},
            })
        },
        what: "disableBundledSkills (or hiding the skill workflow-authoring)",
        why: "the Workflow tool then carries that skill's whole text",
    }],
};

fn change(remedy: Remedy<'_>, situation: &Situation<'_>) -> Option<SettingChange> {
    let for_user = |settings| Some(SettingChange::Settings(settings, Scope::User));
    match remedy {
        Remedy::DisableServer { name, scope } => deny_server(name, scope, situation),
        Remedy::DisablePlugin(id) if id.ends_with("@inline") || !id.contains('@') => None,
        Remedy::DisablePlugin(id) => for_user(json!({"enabledPlugins": {id: false}})),
        Remedy::Drop(item) => {
            Some(SettingChange::Settings(drop(item, situation)?, own_file(item.scope)))
        }
        Remedy::SwitchOff(feature) => for_user(json!({feature.switch: false})),
        Remedy::LimitSkillListing(chars) => {
            let posture = situation.posture?;
            let whole = posture.context_window? as f64 * chars_per_token(posture.model.as_deref());
            let share = (chars.max(1) as f64 / whole * 1e5).ceil() / 1e5;
            // It fits the skills of this project, and another may have more.
            let settings = json!({"skillListingBudgetFraction": share.min(1.0)});
            Some(SettingChange::Settings(settings, Scope::Local))
        }
        Remedy::TurnDeferralOn => turn_search_on(situation),
        Remedy::TurnDeferralOff => for_user(json!({"env": {SEARCH: "false"}})),
        Remedy::PinServer(name) => set_always_load(name, true, situation),
        Remedy::UnpinServer(name) => set_always_load(name, false, situation),
    }
}

/// That one user does not use a project's item is no reason to take it from the others.
fn own_file(scope: Option<Scope>) -> Scope {
    if matches!(scope, Some(Scope::Project | Scope::Local)) { Scope::Local } else { Scope::User }
}

fn version(situation: &Situation) -> Version {
    situation.version.and_then(Version::parse).unwrap_or(NEWEST)
}

/// `deniedMcpServers` holds for the name in every scope, so no other server takes the name over.
fn deny_server(name: &str, scope: Option<Scope>, situation: &Situation) -> Option<SettingChange> {
    let is_twin = |other: &Server| {
        other.status == Status::Disabled && other.reason.as_ref() == Some(&as_twin_of(name))
    };
    // An older release may refuse a whole file for a name with other characters.
    let is_plain = name.chars().all(|it| it.is_ascii_alphanumeric() || "_-".contains(it));
    let works = !matches!(scope, Some(Scope::Given | Scope::Managed))
        && (is_plain || version(situation) >= NEWEST)
        && !situation.servers.iter().any(is_twin);
    let settings = json!({"deniedMcpServers": [{"serverName": name}]});
    works.then(|| SettingChange::Settings(settings, own_file(scope)))
}

fn drop(item: &Item, situation: &Situation) -> Option<Value> {
    let deny = |rule: &str| {
        let mut files = situation.posture.iter().flat_map(|posture| &posture.settings_files);
        let is_locked =
            files.any(|it| it.scope == Scope::Managed && it.decides.contains(ONLY_MANAGED_RULES));
        (!is_locked).then(|| json!({"permissions": {"deny": [rule]}}))
    };
    let (name, is_built_in) = (item.name.as_str(), item.kind == ItemKind::Builtin);
    match (Evidence::sort_of(item)?, name) {
        _ if item.scope == Some(Scope::Managed) => None,
        // The tool and its guide go together, or the tool takes the guide in.
        (Needed::Tool, "Workflow") if is_built_in => Some(json!({"disableWorkflows": true})),
        (Needed::Skill, WORKFLOW_GUIDE) | (Needed::Agent, DEFAULT_AGENT) => None,
        (Needed::Tool, _) if is_built_in => deny(name).filter(|_| !BASIC_TOOLS.contains(&name)),
        (Needed::Tool, _) => deny(item.sent_name.as_ref()?),
        (Needed::Agent, _) => deny(&format!("Agent({name})")),
        // The client has no setting for one skill of a plugin.
        (Needed::Skill, _) if item.plugin.is_none() => {
            Some(json!({"skillOverrides": {name: "user-invocable-only"}}))
        }
        _ => None,
    }
}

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

fn turn_search_on(situation: &Situation) -> Option<SettingChange> {
    let posture = situation.posture?;
    let causes = || posture.blockers.iter().chain(&posture.setting);
    let cause = |name: &str| causes().find(|it| it.variable.as_deref() == Some(name));
    let is_from = |source: &str| causes().any(|it| it.source.as_deref() == Some(source));
    if cause("model").is_some() || is_from("managed") || is_from("set") {
        return None;
    }
    let mut variables = json!({SEARCH: "true"});
    if cause(NO_BETAS).is_some() {
        variables[NO_BETAS] = "0".into();
    }
    let settings = json!({"env": variables});
    let is_obstacle = |it: &&Setting| !VARIABLES.map(Some).contains(&it.variable.as_deref());
    let Some(Setting { variable, value, path, .. }) =
        cause("permissions.deny").or(posture.blockers.iter().find(is_obstacle))
    else {
        return Some(SettingChange::Settings(settings, Scope::User));
    };
    // No stronger file can take a deny rule back.
    let (key, rule, file) = (variable.as_ref()?, json!(value.as_ref()?), path.as_ref()?);
    Some(SettingChange::ByHand(format!(
        "take {rule} out of {key} in {file} and wherever else it stands, since it costs more than \
         it saves; then merge {settings} into .claude/settings.local.json"
    )))
}

/// The key is in the server's own entry, which a plugin or the organisation may own.
fn set_always_load(name: &str, value: bool, situation: &Situation) -> Option<SettingChange> {
    let server = situation.server(name);
    let is_others = |it: &Server| matches!(it.scope, Some(Scope::Plugin | Scope::Managed));
    let pins_itself = server.is_some_and(|server| !server.pinned);
    if server.is_some_and(is_others)
        || (!value && pins_itself && !SERVER_CAN_UNPIN.at(version(situation)))
    {
        return None;
    }
    let file = server.and_then(|it| it.path.as_deref()).unwrap_or("the client's configuration");
    Some(SettingChange::ByHand(format!(
        "set \"alwaysLoad\": {value} in the entry of {name} in {file}"
    )))
}
