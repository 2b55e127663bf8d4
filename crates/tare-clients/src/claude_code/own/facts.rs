//! The facts about a set-up on which the rows of the table depend.
//!
//! `scripts/observe/claude_facts.py` has the same facts, with a set-up that brings each about.

use std::collections::HashMap;

use serde_json::Value;
use tare_setup::files::{Layer, strings};
use tare_setup::own_load;
use tare_stream::text::utf16_len;
use tare_stream::{Item, ItemKind};

use super::connection::{self, App, NO_EXTRA_TRAFFIC, subscription};
use super::entries::why_tool_is_missing;
use crate::claude_code::config::ClaudeCode;
use crate::claude_code::config::model::is_behind_gateway;
use crate::claude_code::config::startup::Startup;
use crate::claude_code::config::switch::Switch::{
    self, Setting, TrustedVariable, Variable, VariableOff, VariableSet,
};
use crate::claude_code::listing::{auto_memory, skill_listing, workflows};
use crate::claude_code::plugins::Plugin;
use crate::claude_code::releases::QUOTES_RULES;

const NO_GIT: &str = "CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS";
/// The client drops a longer `language`.
const MOST_LANGUAGE_CHARS: usize = 256;

/// The facts that a single switch brings about.
const SWITCHES: &[(&str, Switch)] = &[
    ("agent-teams", Variable("CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS")),
    ("fixed-effort", VariableSet("CLAUDE_CODE_EFFORT_LEVEL")),
    ("fixed-subagent-model", Variable("CLAUDE_CODE_SUBAGENT_MODEL_FORCE")),
    ("forks", Variable("CLAUDE_CODE_FORK_SUBAGENT")),
    ("no-agent-view", Setting("disableAgentView", true)),
    ("no-agent-view", Variable("CLAUDE_CODE_DISABLE_AGENT_VIEW")),
    ("no-api-skill", TrustedVariable("CLAUDE_CODE_DISABLE_CLAUDE_API_SKILL")),
    ("no-background-tasks", Variable("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS")),
    ("no-built-in-agents", TrustedVariable("CLAUDE_AGENT_SDK_DISABLE_BUILTIN_AGENTS")),
    ("no-bundled-skills", Setting("disableBundledSkills", true)),
    ("no-bundled-skills", Variable("CLAUDE_CODE_DISABLE_BUNDLED_SKILLS")),
    ("no-cron", Variable("CLAUDE_CODE_DISABLE_CRON")),
    ("no-explore-and-plan", Variable("CLAUDE_CODE_DISABLE_EXPLORE_PLAN_AGENTS")),
    ("no-extra-traffic", NO_EXTRA_TRAFFIC),
    ("no-forks", VariableOff("CLAUDE_CODE_FORK_SUBAGENT")),
    ("no-git-instructions", Setting("includeGitInstructions", false)),
    ("no-git-instructions", Variable(NO_GIT)),
    ("no-task-list", VariableOff("CLAUDE_CODE_ENABLE_TASKS")),
    ("no-WebSearch", Variable("CLAUDE_CODE_USE_BEDROCK")),
    ("no-WebFetch", Variable("CLAUDE_CODE_DISABLE_WEB_FETCH")),
    ("perforce", Variable("CLAUDE_CODE_PERFORCE_MODE")),
    ("powershell", Variable("CLAUDE_CODE_USE_POWERSHELL_TOOL")),
    ("todo-tools", Variable("CLAUDE_CODE_ENABLE_TODO_TOOLS")),
    ("ultracode", Setting("ultracode", true)),
];

pub const NO_LISTING_ROOM: &str = "no-listing-room";
pub const AUTO_MEMORY: &str = "auto memory";

pub struct Facts<'a> {
    setup: &'a ClaudeCode,
    /// The facts that hold. One that takes something away has the reason to show for that.
    holding: HashMap<String, Option<String>>,
}

impl<'a> Facts<'a> {
    /// The facts that the settings alone decide. Whether tools are deferred is left to `search`.
    pub fn of(setup: &'a ClaudeCode) -> Self {
        let facts = Self { setup, holding: HashMap::new() };
        // This mode has a small load of its own, which no other setting adds to.
        if setup.mode == Startup::Simple {
            return facts.removing([("simple-mode", setup.mode.reason())]);
        }
        let by_switch = SWITCHES.iter().map(|(fact, switch)| (*fact, setup.first_of(&[*switch])));
        // The variable beats the setting, even when it is switched off.
        let keeps_git = setup.switch(NO_GIT) == Some(false);
        let by_switch = by_switch.filter(|(fact, _)| !keeps_git || *fact != "no-git-instructions");
        let (removing, adding): (Vec<_>, Vec<_>) =
            by_switch.partition(|it| it.0.starts_with("no-"));
        let mut facts = facts.removing(removing).removing(removals(setup));
        let adding = adding.into_iter().map(|(fact, why)| (fact, why.is_some()));
        facts = facts
            .with(adding)
            .with(additions(setup))
            .with(permission_mode(setup).map(|it| (it, true)));
        let own_style = setup.output_style().filter(|style| style.item.is_none());
        let own_style = own_style.map(|style| format!("style-{}", style.name.to_lowercase()));
        let own_agent = setup.subagent().filter(|(_, subagent)| subagent.is_built_in);
        let own_agent = own_agent.map(|(agent, _)| format!("subagent-{}", agent.name));
        facts.holding.extend(own_style.into_iter().chain(own_agent).map(|fact| (fact, None)));
        facts
    }

    /// Adds the facts that bring the client's headings.
    pub fn with_users_items(self, listed: &[Item]) -> Self {
        let sent = || listed.iter().filter(|item| !item.is_excluded());
        let files = || sent().filter(|item| item.kind == ItemKind::Memory);
        let offered = &self.setup.cx.offered;
        self.with([
            ("memory-file", files().any(|file| file.name == AUTO_MEMORY)),
            ("instruction-files", files().any(|file| file.name != AUTO_MEMORY)),
            ("hook", sent().any(Item::is_hook)),
            ("server-instructions", offered.instructions > 0),
            ("resources", offered.resources),
        ])
    }

    /// Adds those of these facts that hold.
    pub fn with(mut self, facts: impl IntoIterator<Item = (&'static str, bool)>) -> Self {
        let holding = facts.into_iter().filter(|(_, holds)| *holds);
        self.holding.extend(holding.map(|(fact, _)| (fact.to_owned(), None)));
        self
    }

    /// Adds those of these facts that have a reason to take something away.
    fn removing(mut self, facts: impl IntoIterator<Item = (&'static str, Option<String>)>) -> Self {
        let holding = facts.into_iter().filter(|(_, why)| why.is_some());
        self.holding.extend(holding.map(|(fact, why)| (fact.to_owned(), why)));
        self
    }

    /// Whether a fact holds for another reason than that a tool is missing.
    pub fn is_set(&self, fact: &str) -> bool {
        self.holding.contains_key(fact)
    }
}

impl own_load::Facts for Facts<'_> {
    fn holds(&self, fact: &str) -> bool {
        self.is_set(fact) || self.why_removed(fact).is_some()
    }

    fn why_removed(&self, fact: &str) -> Option<String> {
        self.holding.get(fact).cloned().unwrap_or_else(|| {
            let tool = fact.strip_prefix("no-").filter(|it| it.starts_with(char::is_uppercase))?;
            why_tool_is_missing(self.setup, tool)
        })
    }
}

/// The facts that take something away, each with its reason if it holds.
fn removals(setup: &ClaudeCode) -> Vec<(&'static str, Option<String>)> {
    let when = |holds: bool, why: &str| holds.then(|| why.to_owned());
    let style = setup.output_style().filter(|style| !style.keeps_coding_instructions);
    let agent = setup.main_agent().filter(|it| it.subagent.is_none() && it.replaces_prompt());
    // The Workflow tool then carries the whole guide, which costs more than all the skills.
    let guide = skill_listing::override_of(setup, "workflow-authoring");
    vec![
        ("safe-mode", setup.mode.reason()),
        ("no-artifact", connection::why_no_artifact(setup)),
        ("no-feature-flags", connection::why_no_feature_flags(setup)),
        ("no-account", when(!connection::is_signed_in(setup), "it comes with a claude.ai account")),
        ("gateway", when(is_behind_gateway(setup), "requests go through a gateway")),
        ("no-workflows", workflows::why_off(setup)),
        ("no-workflow-guide", skill_listing::why_hidden(setup, guide)),
        ("no-memory", when(!auto_memory::is_on(setup), "auto memory is turned off")),
        ("no-attribution", when(has_no_attribution(setup), "attribution is turned off")),
        ("own-style", style.map(|style| format!("the output style {} replaces it", style.name))),
        ("main-agent", agent.map(|agent| format!("{} replaces it", agent.title()))),
        ("subagent", when(setup.subagent().is_some(), "a subagent is not sent it")),
    ]
}

/// The other facts, and whether each holds.
fn additions(setup: &ClaudeCode) -> Vec<(&'static str, bool)> {
    let (app, style) = (App::of(setup), setup.output_style());
    let agent = setup.main_agent().filter(|it| it.subagent.is_some() || it.replaces_prompt());
    vec![
        ("vscode", app == Some(App::VsCode)),
        ("desktop", app == Some(App::Desktop)),
        ("github-action", app == Some(App::GitHubAction)),
        ("cloud", connection::cloud(setup).is_some()),
        ("advisor", connection::has_advisor(setup)),
        ("pro-plan", subscription(setup) == Some("pro")),
        ("enterprise-plan", subscription(setup) == Some("enterprise")),
        (
            "own-coding-style",
            style.is_some_and(|it| it.item.is_some() && it.keeps_coding_instructions),
        ),
        ("subagent-without-tools", setup.subagent().is_some_and(|(_, it)| it.has_no_tools)),
        ("agent-memory", agent.is_some_and(|agent| agent.has_memory)),
        ("tool-search", true),
        ("language", language(setup).is_some()),
        ("deny-rules", auto_mode_rules(setup).next().is_some()),
        ("git", setup.cx.repository().is_some()),
        ("worktree", setup.main_checkout().is_some()),
        ("sandbox", has_sandbox(setup)),
        ("language-server", setup.plugins().iter().any(Plugin::has_language_server)),
    ]
}

pub fn language(setup: &ClaudeCode) -> Option<&str> {
    let name = setup.settings.get("/language").as_str();
    name.filter(|name| (1..=MOST_LANGUAGE_CHARS).contains(&utf16_len(name)))
}

/// The rules that the client quotes to the model in auto mode.
pub fn auto_mode_rules(setup: &ClaudeCode) -> impl Iterator<Item = &str> {
    // A repository cannot give auto mode rules of its own.
    let in_words = |list| {
        let layers = setup.settings.weakest_first().filter(|layer| !layer.is_in_repository());
        layers.flat_map(move |layer| strings(layer.value["autoMode"].get(list)))
    };
    // The client leaves out a rule for a whole tool if that comes from its `--settings`.
    let denied = setup.settings.weakest_first().flat_map(|layer| {
        let rules = strings(layer.value.pointer("/permissions/deny"));
        rules.filter(move |rule| !is_for_one_run(layer) || rule.contains('('))
    });
    in_words("hard_deny")
        .chain(denied)
        .chain(in_words("soft_deny"))
        .filter(|rule| !["$defaults", "WebFetch", "WebSearch"].contains(rule))
        .filter(|_| setup.rule(&QUOTES_RULES))
}

/// Whether the only deny rules are ones of `--try`, which the client would quote from a file.
pub fn has_unquoted_rules(setup: &ClaudeCode) -> bool {
    let mut tried = setup.settings.weakest_first().filter(|layer| is_for_one_run(layer));
    tried.any(|layer| strings(layer.value.pointer("/permissions/deny")).next().is_some())
        && auto_mode_rules(setup).next().is_none()
        && setup.rule(&QUOTES_RULES)
}

/// A plan of ours is measured as it will be once it is applied, and no longer a `--settings` file.
fn is_for_one_run(layer: &Layer) -> bool {
    layer.is_tried() && layer.value.get("contextTarePlan").is_none()
}

fn has_no_attribution(setup: &ClaudeCode) -> bool {
    match setup.setting("/attribution") {
        Some(Value::Bool(wanted)) => !wanted,
        Some(_) => ["/attribution/commit", "/attribution/pr"]
            .iter()
            .all(|line| setup.settings.get(line) == ""),
        None => setup.settings.get("/includeCoAuthoredBy") == false,
    }
}

/// With none stated the client picks one by its mode and model, and the table has that.
fn permission_mode(setup: &ClaudeCode) -> Option<&'static str> {
    let is_auto_off = ["/disableAutoMode", "/permissions/disableAutoMode"]
        .iter()
        .any(|key| setup.settings.get(key) == "disable");
    match setup.stated_mode() {
        Some("auto") | None if is_auto_off => Some(of_mode("default")),
        None => (App::of(setup) == Some(App::VsCode)).then(|| of_mode("auto")),
        Some(mode) => Some(of_mode(mode)),
    }
}

/// The fact for one of the client's permission modes.
pub fn of_mode(mode: &str) -> &'static str {
    match mode {
        "auto" => "auto-mode",
        "plan" => "plan-mode",
        "bypassPermissions" => "bypass-mode",
        _ => "other-mode",
    }
}

/// On Linux the sandbox needs two programs. A repository's figure must not depend on the machine.
fn has_sandbox(setup: &ClaudeCode) -> bool {
    let is_installed = |program| {
        let folders = setup.cx.variable("PATH").into_iter().flat_map(std::env::split_paths);
        folders.map(|folder| folder.join(program)).any(|path| path.exists())
    };
    let needs_programs = cfg!(target_os = "linux") && !setup.cx.project_only;
    setup.settings.get("/sandbox/enabled") == true
        && (!needs_programs || ["bwrap", "socat"].into_iter().all(is_installed))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::claude_code::CLAUDE_CODE;

    #[test]
    fn each_variable_can_be_given_with_set() {
        for (_, switch) in SWITCHES {
            if let Variable(name) | TrustedVariable(name) | VariableOff(name) | VariableSet(name) =
                switch
            {
                assert!(CLAUDE_CODE.obeys(name), "{name}");
            }
        }
    }
}
