//! How to make a change in Claude Code's settings.

use serde_json::{Value, json};
use tare_ledger::Account;
use tare_stream::{Evidence, Item, ItemKind, Needed, Scope, Server, Setting, Status};
use tare_tokens::models::{Tokenizer, tokenizer};

use super::{Change, merge, settings_files};
use crate::edit::Edit;

const WORKFLOW_GUIDE: &str = "workflow-authoring";
const SEARCH: &str = "ENABLE_TOOL_SEARCH";
const NO_BETAS: &str = "CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS";
/// The variables that decide on tool search, and that a stronger file can overrule.
const VARIABLES: [&str; 3] = [SEARCH, NO_BETAS, "ANTHROPIC_BASE_URL"];
const ONLY_MANAGED_RULES: &str = "/allowManagedPermissionRulesOnly";

/// One of the client's own parts, and those without which it does not work.
pub const COMPANIONS: &[((Needed, &str), Needed, &[&str])] = &[
    // Without this skill, the Workflow tool carries the skill's whole text.
    ((Needed::Tool, "Workflow"), Needed::Skill, &[WORKFLOW_GUIDE]),
    ((Needed::Skill, WORKFLOW_GUIDE), Needed::Tool, &["Workflow"]),
    ((Needed::Skill, "loop"), Needed::Tool, &["ScheduleWakeup", "CronCreate", "Monitor"]),
    ((Needed::Skill, "schedule"), Needed::Tool, &["RemoteTrigger"]),
    ((Needed::Skill, "code-review"), Needed::Tool, &["ReportFindings"]),
    (
        (Needed::Tool, "Artifact"),
        Needed::Skill,
        &["artifact-design", "artifact-diagramming", "artifact-capabilities"],
    ),
    ((Needed::Tool, "CronCreate"), Needed::Tool, &["CronList", "CronDelete"]),
    ((Needed::Tool, "EnterWorktree"), Needed::Tool, &["ExitWorktree"]),
    ((Needed::Tool, "SendMessage"), Needed::Tool, &["ListAgents"]),
];

/// The client's own skills that need a tool, with those tools. Such a skill goes with its tool,
/// since one that is only hidden could still be typed.
fn skills_with_tools() -> impl Iterator<Item = (&'static str, &'static [&'static str])> {
    let skills = COMPANIONS.iter().filter(|((of, _), ..)| *of == Needed::Skill);
    skills.map(|((_, skill), _, tools)| (*skill, *tools)).filter(|it| it.0 != WORKFLOW_GUIDE)
}

/// The client's own agents that it starts by itself, or for plan mode or a command that stays.
const BASIC_AGENTS: [&str; 5] =
    ["general-purpose", "claude", "Explore", "Plan", "statusline-setup"];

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

/// A part of the client's own prompt that a setting switches off.
pub struct Feature {
    /// Its name in `usage` and `need` records, and for `--keep`.
    pub name: &'static str,
    /// Its name in a sentence.
    pub title: &'static str,
    /// The setting that is `false` when it is off.
    switch: &'static str,
    /// What the user does without, as a sentence.
    pub gives_up: &'static str,
    /// The sections of the prompt that go with it.
    pub sections: &'static [&'static str],
    /// Whether a part of a tool's description goes too, whose size only a run shows.
    pub is_in_a_tool: bool,
}

pub const FEATURES: &[Feature] = &[
    Feature {
        name: "memory",
        title: "automatic memory",
        switch: "autoMemoryEnabled",
        gives_up: "No notes are kept between sessions.",
        sections: &["memory", "auto-memory"],
        is_in_a_tool: false,
    },
    Feature {
        name: "git",
        title: "git instructions",
        switch: "includeGitInstructions",
        gives_up: "The model gets no git status and no commit guide.",
        sections: &["git-status", "attribution"],
        is_in_a_tool: true,
    },
];

/// Settings that hide the client's own skills, and settings that show them however they were hidden.
pub fn hide_and_show_skills() -> [Value; 2] {
    let show = json!({
        "disableBundledSkills": false,
        "env": {"CLAUDE_CODE_DISABLE_BUNDLED_SKILLS": "0"},
        "skillOverrides": {WORKFLOW_GUIDE: "on"},
    });
    [json!({"disableBundledSkills": true}), show]
}

/// Whether an item of the client's own load is sent only because tools are deferred.
pub fn is_cost_of_deferring(item: &Item) -> bool {
    matches!(
        (item.of.as_deref(), &*item.name),
        (Some("tool"), "ToolSearch") | (Some("frame"), "deferred-tools" | "loaded-tool-names")
    )
}

pub fn edit(change: Change, account: &Account) -> Option<Edit> {
    let for_user = |settings| merge(settings, Scope::User, account);
    match change {
        Change::DisableServer(server) => deny_server(server, account),
        Change::DisablePlugin(id) if id.ends_with("@inline") || !id.contains('@') => None,
        Change::DisablePlugin(id) => for_user(json!({"enabledPlugins": {id: false}})),
        Change::DisableConnectors => for_user(json!({"disableClaudeAiConnectors": true})),
        Change::Drop(item) => merge(drop(item, account)?, own_file(item.scope), account),
        Change::SwitchOff(feature) => for_user(json!({feature.switch: false})),
        Change::LimitSkillListing(chars) => {
            let posture = account.posture.as_ref()?;
            let is_newer = tokenizer(posture.model.as_deref()) == Tokenizer::Newer;
            // The client reckons so many characters to a token.
            let whole = posture.context_window? as f64 * if is_newer { 3.0 } else { 4.0 };
            let share = (chars.max(1) as f64 / whole * 1e5).ceil() / 1e5;
            // It fits the skills of this project, and another may have more.
            let settings = json!({"skillListingBudgetFraction": share.min(1.0)});
            merge(settings, Scope::Local, account)
        }
        Change::TurnDeferralOn => turn_search_on(account),
        Change::TurnDeferralOff => for_user(json!({"env": {SEARCH: "false"}})),
        Change::PinServer(name) => set_always_load(name, true, account),
        Change::UnpinServer(name) => set_always_load(name, false, account),
    }
}

/// That one user does not use a project's item is no reason to take it from the others.
fn own_file(scope: Option<Scope>) -> Scope {
    if matches!(scope, Some(Scope::Project | Scope::Local)) { Scope::Local } else { Scope::User }
}

/// Whether the client is this release of 2.1 or a later one. One that is not known is taken to be.
fn is_at_least(patch: u32, account: &Account) -> bool {
    let parts = account.version().into_iter().flat_map(|it| it.split(['.', '-', '+', ' ']));
    let numbers = Vec::from_iter(parts.map_while(|part| part.parse::<u32>().ok()));
    numbers.len() < 3 || numbers >= vec![2, 1, patch]
}

/// `deniedMcpServers` holds for the name in every scope, so no other server takes the name over.
fn deny_server(server: &Server, account: &Account) -> Option<Edit> {
    let (name, scope) = (&server.name, server.scope);
    let as_twin = format!("it is the same server as {name}");
    let is_twin = |other: &Server| {
        other.status == Status::Disabled && other.reason.as_ref() == Some(&as_twin)
    };
    // An older release may refuse a whole file for a name with other characters.
    let is_plain = name.chars().all(|it| it.is_ascii_alphanumeric() || "_-".contains(it));
    // A connector is denied by the name that claude.ai shows. Where a request shows only the names
    // of its tools, or the release is older, a rule denies all of those.
    if scope == Some(Scope::Account)
        && !(name.starts_with("claude.ai ") && is_at_least(358, account))
    {
        let is_kept = |it: char| it.is_ascii_alphanumeric() || it == '-';
        let rule = format!("mcp__{}", name.replace(|it| !is_kept(it), "_"));
        return merge(deny(&rule, account)?, Scope::User, account);
    }
    let works = !matches!(scope, Some(Scope::Given | Scope::Managed))
        && (is_plain || is_at_least(358, account))
        && !account.servers.iter().any(is_twin);
    let settings = json!({"deniedMcpServers": [{"serverName": name}]});
    merge(settings, own_file(scope), account).filter(|_| works)
}

fn deny(rule: &str, account: &Account) -> Option<Value> {
    let mut files = settings_files(account).iter();
    let is_locked =
        files.any(|it| it.scope == Scope::Managed && it.decides.contains(ONLY_MANAGED_RULES));
    (!is_locked).then(|| json!({"permissions": {"deny": [rule]}}))
}

fn drop(item: &Item, account: &Account) -> Option<Value> {
    let deny = |rule: &str| deny(rule, account);
    let (name, is_built_in) = (item.name.as_str(), item.kind == ItemKind::Builtin);
    match (Evidence::sort_of(item)?, name) {
        _ if item.scope == Some(Scope::Managed) => None,
        // The tool and its guide go together, or the tool takes the guide in.
        (Needed::Tool, "Workflow") if is_built_in => Some(json!({"disableWorkflows": true})),
        (Needed::Skill, WORKFLOW_GUIDE) => None,
        // This takes out the tool's skills too, which a deny rule would leave.
        (Needed::Tool, "Artifact") if is_built_in => Some(json!({"enableArtifact": false})),
        (Needed::Agent, _) if BASIC_AGENTS.contains(&name) => None,
        (Needed::Tool, _) if is_built_in => {
            let mut settings = deny(name).filter(|_| can_deny(name))?;
            let skill = skills_with_tools().find(|(_, tools)| tools.contains(&name)).map(|it| it.0);
            // One of the user's own may have that name.
            let is_the_clients = |skill: &&str| account.items.iter().all(|it| it.name != *skill);
            if let Some(skill) = skill.filter(is_the_clients) {
                settings["skillOverrides"] = json!({skill: "off"});
            }
            Some(settings)
        }
        (Needed::Tool, _) => deny(item.sent_name.as_ref()?),
        (Needed::Agent, _) => deny(&format!("Agent({name})")),
        // The client has no setting for one skill of a plugin.
        (Needed::Skill, _) if item.plugin.is_none() => {
            Some(json!({"skillOverrides": {name: "user-invocable-only"}}))
        }
        _ => None,
    }
}

/// Whether this names one of the client's own tools that it can do without.
fn can_deny(tool: &str) -> bool {
    let is_name = tool.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
    is_name && !tool.is_empty() && !BASIC_TOOLS.contains(&tool)
}

/// Whose file a setting of a plan belongs in, or `None` if no plan makes that setting.
///
/// The transcripts of all projects show whether one of the client's own tools is used, so such a
/// cut is the user's. What else may go depends on the needs of the one project that was read.
pub fn scope_of_cut(setting: &crate::Setting) -> Option<Scope> {
    let (key, value) = (Vec::from_iter(setting.key.iter().map(String::as_str)), &setting.value);
    let entry = setting.entry().filter(|_| value.get(1).is_none());
    let is_of_tool = |name| skills_with_tools().any(|(skill, _)| skill == name);
    let is_of_own_tool = match key[..] {
        ["enableArtifact"] => *value == false,
        ["disableWorkflows"] => *value == true,
        ["permissions", "deny"] => {
            entry?.as_str().is_some_and(|it| !it.starts_with("mcp__") && can_deny(it))
        }
        ["skillOverrides", name] => *value == "off" && is_of_tool(name),
        _ => false,
    };
    let is_other_cut = match key[..] {
        ["permissions", "deny"] => {
            entry?.as_str().is_some_and(|it| it.starts_with("mcp__") || it.starts_with("Agent("))
        }
        ["skillOverrides", _] => {
            matches!(value.as_str()?, "off" | "name-only" | "user-invocable-only")
        }
        ["deniedMcpServers"] => *entry? == json!({"serverName": entry?["serverName"].as_str()?}),
        ["enabledPlugins", _] => *value == false,
        ["disableClaudeAiConnectors"] => *value == true,
        ["skillListingBudgetFraction"] => value.as_f64().is_some_and(|it| it > 0.0 && it <= 1.0),
        ["env", SEARCH] => *value == "true",
        ["env", NO_BETAS] => *value == "0",
        [switch] => *value == false && FEATURES.iter().any(|it| it.switch == switch),
        _ => false,
    };
    if is_of_own_tool { Some(Scope::User) } else { is_other_cut.then_some(Scope::Local) }
}

fn turn_search_on(account: &Account) -> Option<Edit> {
    let posture = account.posture.as_ref()?;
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
        return merge(settings, Scope::User, account);
    };
    // No stronger file can take a deny rule back.
    let (key, rule, file) = (variable.as_ref()?, json!(value.as_ref()?), path.as_ref()?);
    Some(Edit::ByHand(format!(
        "take {rule} out of {key} in {file} and wherever else it stands, since it costs more than \
         it saves; then merge {settings} into .claude/settings.local.json"
    )))
}

/// The key is in the server's own entry, which a plugin or the organisation may own.
fn set_always_load(name: &str, value: bool, account: &Account) -> Option<Edit> {
    let server = account.servers.iter().find(|server| server.name == name);
    let is_others = |it: &Server| matches!(it.scope, Some(Scope::Plugin | Scope::Managed));
    let pins_itself = server.is_some_and(|server| !server.pinned);
    if server.is_some_and(is_others) || (!value && pins_itself && !is_at_least(287, account)) {
        return None;
    }
    let file = server.and_then(|it| it.path.as_deref()).unwrap_or("the client's configuration");
    Some(Edit::ByHand(format!("set \"alwaysLoad\": {value} in the entry of {name} in {file}")))
}
