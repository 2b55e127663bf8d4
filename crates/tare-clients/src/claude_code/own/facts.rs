//! The facts about a set-up on which the rows of the table depend.
//!
//! `scripts/observe/claude_facts.py` has the same facts, with a set-up that brings each about.

use std::collections::HashMap;

use serde_json::Value;
use tare_setup::files::settings::Layer;
use tare_setup::files::values::strings;
use tare_stream::text::utf16_len;
use tare_stream::{Item, ItemKind};

use super::connection::{self, App};
use super::entries::why_tool_is_missing;
use crate::claude_code::config::ClaudeCode;
use crate::claude_code::config::startup::Startup;
use crate::claude_code::config::switch::Switch::{
    self, Setting, UsersVariable, Variable, VariableOff, VariableSet,
};
use crate::claude_code::listing::{auto_memory, skill_listing, workflows};
use crate::claude_code::plugins::Plugin;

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
    ("no-api-skill", UsersVariable("CLAUDE_CODE_DISABLE_CLAUDE_API_SKILL")),
    ("no-background-tasks", Variable("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS")),
    ("no-built-in-agents", UsersVariable("CLAUDE_AGENT_SDK_DISABLE_BUILTIN_AGENTS")),
    ("no-bundled-skills", Setting("disableBundledSkills", true)),
    ("no-bundled-skills", Variable("CLAUDE_CODE_DISABLE_BUNDLED_SKILLS")),
    ("no-cron", Variable("CLAUDE_CODE_DISABLE_CRON")),
    ("no-explore-and-plan", Variable("CLAUDE_CODE_DISABLE_EXPLORE_PLAN_AGENTS")),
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
        let mut facts = Self { setup, holding: HashMap::new() };
        // This mode has a small load of its own, which no other setting adds to.
        if setup.mode == Startup::Simple {
            facts.remove("simple-mode", "CLAUDE_CODE_SIMPLE is on");
            return facts;
        }
        for (fact, switch) in SWITCHES {
            if let Some(why) = switch.reason(setup) {
                facts.holding.insert((*fact).to_owned(), fact.starts_with("no-").then_some(why));
            }
        }
        facts.holding.extend(connection::facts(setup).map(|(fact, why)| (fact.to_owned(), why)));
        // The variable beats the setting, even when it is switched off.
        if setup.switch(NO_GIT) == Some(false) {
            facts.holding.remove("no-git-instructions");
        }
        if setup.mode == Startup::Safe {
            facts.remove("safe-mode", "CLAUDE_CODE_SAFE_MODE is on");
        }
        if let Some(why) = workflows::why_off(setup) {
            facts.remove("no-workflows", &why);
        }
        if !auto_memory::is_on(setup) {
            facts.remove("no-memory", "auto memory is turned off");
        }
        if has_no_attribution(setup) {
            facts.remove("no-attribution", "attribution is turned off");
        }
        // The Workflow tool then carries the whole guide, which costs more than all the skills.
        let guide = skill_listing::override_of(setup, "workflow-authoring");
        if let Some(why) = skill_listing::why_hidden(setup, guide) {
            facts.remove("no-workflow-guide", &why);
        }
        facts.add_style_and_main_agent();
        if let Some(mode) = permission_mode(setup) {
            facts.add_if(true, mode);
        }
        facts.add_if(true, "tool-search");
        facts.add_if(language(setup).is_some(), "language");
        facts.add_if(auto_mode_rules(setup).next().is_some(), "deny-rules");
        facts.add_if(setup.cx.repository().is_some(), "git");
        facts.add_if(setup.main_checkout().is_some(), "worktree");
        facts.add_if(has_sandbox(setup), "sandbox");
        facts.add_if(setup.plugins().iter().any(Plugin::has_language_server), "language-server");
        facts
    }

    /// Adds the facts that bring the client's headings.
    pub fn with_users_items(mut self, setup: &ClaudeCode, listed: &[Item]) -> Self {
        for item in listed.iter().filter(|item| !item.is_excluded()) {
            let fact = match item.kind {
                ItemKind::Memory if item.name == AUTO_MEMORY => "memory-file",
                ItemKind::Memory => "instruction-files",
                ItemKind::Injected if super::is_of(item, "hook") => "hook",
                _ => continue,
            };
            self.add_if(true, fact);
        }
        self.add_if(setup.cx.offered.instructions > 0, "server-instructions");
        self.add_if(setup.cx.offered.resources, "resources");
        self
    }

    /// Whether a fact holds for another reason than that a tool is missing.
    pub fn is_set(&self, fact: &str) -> bool {
        self.holding.contains_key(fact)
    }

    pub fn holds(&self, fact: &str) -> bool {
        self.is_set(fact) || self.why_removed(fact).is_some()
    }

    /// For a fact that holds and takes something away, why it holds.
    pub fn why_removed(&self, fact: &str) -> Option<String> {
        self.holding.get(fact).cloned().unwrap_or_else(|| {
            let tool = fact.strip_prefix("no-").filter(|it| it.starts_with(char::is_uppercase))?;
            why_tool_is_missing(self.setup, tool)
        })
    }

    fn add_if(&mut self, holds: bool, fact: &str) {
        if holds {
            self.holding.insert(fact.to_owned(), None);
        }
    }

    fn remove(&mut self, fact: &str, why: &str) {
        self.holding.insert(fact.to_owned(), Some(why.to_owned()));
    }

    fn add_style_and_main_agent(&mut self) {
        match self.setup.output_style() {
            Some(style) if style.is_built_in => {
                self.add_if(true, &format!("style-{}", style.name.to_lowercase()));
            }
            Some(style) if style.keeps_coding_instructions => self.add_if(true, "own-coding-style"),
            Some(style) => {
                self.remove("own-style", &format!("the output style {} replaces it", style.name));
            }
            None => {}
        }
        let Some(agent) = self.setup.main_agent() else { return };
        match &agent.subagent {
            Some(subagent) => {
                self.remove("subagent", "a subagent is not sent it");
                self.add_if(subagent.is_built_in, &format!("subagent-{}", agent.name));
                self.add_if(subagent.has_no_tools, "subagent-without-tools");
            }
            None if agent.replaces_prompt() => {
                self.remove("main-agent", &format!("{} replaces it", agent.title()));
            }
            None => return,
        }
        self.add_if(agent.has_memory, "agent-memory");
    }
}

pub fn language(setup: &ClaudeCode) -> Option<&str> {
    let name = setup.setting("/language").and_then(Value::as_str);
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
}

/// Whether the only deny rules are ones of `--try`, which the client would quote from a file.
pub fn has_unquoted_rules(setup: &ClaudeCode) -> bool {
    let mut tried = setup.settings.weakest_first().filter(|layer| is_for_one_run(layer));
    tried.any(|layer| strings(layer.value.pointer("/permissions/deny")).next().is_some())
        && auto_mode_rules(setup).next().is_none()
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
            .all(|line| setup.setting(line).is_some_and(|text| text == "")),
        None => setup.setting("/includeCoAuthoredBy").is_some_and(|wanted| wanted == false),
    }
}

/// With none stated the client picks one by its mode and model, and the table has that.
fn permission_mode(setup: &ClaudeCode) -> Option<&'static str> {
    let is_auto_off = ["/disableAutoMode", "/permissions/disableAutoMode"]
        .iter()
        .any(|key| setup.setting(key).is_some_and(|value| value == "disable"));
    match setup.stated_mode() {
        Some("plan") => Some("plan-mode"),
        Some("bypassPermissions") => Some("bypass-mode"),
        Some("auto") if !is_auto_off => Some("auto-mode"),
        None if !is_auto_off => (App::of(setup) == Some(App::VsCode)).then_some("auto-mode"),
        _ => Some("other-mode"),
    }
}

/// On Linux the sandbox needs two programs. A repository's figure must not depend on the machine.
fn has_sandbox(setup: &ClaudeCode) -> bool {
    let is_installed = |program| {
        let folders = setup.cx.variable("PATH").into_iter().flat_map(std::env::split_paths);
        folders.map(|folder| folder.join(program)).any(|path| path.exists())
    };
    let needs_programs = cfg!(target_os = "linux") && !setup.cx.project_only;
    setup.setting("/sandbox/enabled").is_some_and(|on| on == true)
        && (!needs_programs || ["bwrap", "socat"].into_iter().all(is_installed))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::claude_code::CLAUDE_CODE;

    #[test]
    fn each_variable_can_be_given_with_set() {
        for (_, switch) in SWITCHES {
            if let Variable(name) | UsersVariable(name) | VariableOff(name) | VariableSet(name) =
                switch
            {
                assert!(CLAUDE_CODE.obeys(name), "{name}");
            }
        }
    }
}
