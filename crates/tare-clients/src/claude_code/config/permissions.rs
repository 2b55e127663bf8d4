//! What takes a tool or an agent out of the request: chiefly the `permissions.deny` rules.

use std::collections::HashMap;
use std::path::PathBuf;

use tare_setup::files::{Settings, strings};
use tare_setup::servers::Patterns;

use super::ClaudeCode;

/// The deny rules of all the settings. Where several apply, that of the strongest file is named.
#[derive(Default)]
pub struct Denials {
    /// The rules about whole tools, and their patterns in the same order.
    of_tools: Vec<Denial>,
    patterns: Patterns<'\0'>,
    /// The rules `Agent(NAME)`, by that name.
    of_agents: HashMap<String, Denial>,
}

/// One rule, and the file that holds it.
pub struct Denial {
    pub rule: String,
    /// As in [`Layer::label`].
    pub label: &'static str,
    pub path: PathBuf,
}

impl Denial {
    fn reason(&self) -> String {
        format!("it is denied by the rule {} in the {} settings", self.rule, self.label)
    }
}

/// The tool that a rule is about, and what it says in parentheses.
pub fn parts(rule: &str) -> (&str, Option<&str>) {
    let (tool, detail) = match rule.strip_suffix(')').and_then(|rule| rule.split_once('(')) {
        Some((tool, detail)) => (tool, Some(detail)),
        None => (rule, None),
    };
    (if tool == "Task" { "Agent" } else { tool }, detail)
}

impl Denials {
    pub fn of(settings: &Settings) -> Self {
        let (mut all, mut patterns) = (Self::default(), Vec::new());
        for layer in settings.strongest_first() {
            for rule in strings(layer.value.pointer("/permissions/deny")) {
                let denial = || Denial {
                    rule: rule.to_owned(),
                    label: layer.label,
                    path: layer.file.path.clone(),
                };
                match parts(rule) {
                    (tool, Some(_)) if tool.starts_with("mcp__") => {}
                    (tool, None | Some("" | "*")) => {
                        // `mcp__NAME` stands for every tool of that server too.
                        let is_server = tool.strip_prefix("mcp__").is_some_and(|name| {
                            !name.contains("__") && !name.contains('*') && !name.ends_with('_')
                        });
                        patterns.push(tool.to_owned());
                        patterns.extend(is_server.then(|| format!("{tool}__*")));
                        all.of_tools.resize_with(patterns.len(), denial);
                    }
                    ("Agent", Some(name)) => {
                        _ = all.of_agents.entry(name.to_owned()).or_insert_with(denial)
                    }
                    (_, Some(_)) => {}
                }
            }
        }
        Self { patterns: Patterns::new(patterns.iter().map(String::as_str)), ..all }
    }

    /// The rule that removes a whole tool, built in or from a server.
    pub fn tool(&self, name: &str) -> Option<&Denial> {
        self.of_tools.get(self.patterns.first_fit(name)?)
    }
}

impl ClaudeCode {
    /// The permission mode that the settings ask for.
    pub fn stated_mode(&self) -> Option<&str> {
        self.settings.strongest_first().find_map(|layer| {
            let mode = layer.value["permissions"]["defaultMode"].as_str()?;
            // A repository cannot switch on a mode that asks for no permission.
            let is_ignored =
                layer.is_in_repository() && ["auto", "bypassPermissions"].contains(&mode);
            (!is_ignored).then_some(mode)
        })
    }

    /// Why a tool, built in or from a server, is not in the request.
    pub fn why_removed(&self, tool: &str) -> Option<String> {
        let by_agent = || {
            let agent = self.main_agent().filter(|agent| !agent.may_use(tool))?;
            Some(format!("{} does not have the tool {tool}", agent.title()))
        };
        let denied = self.denials.tool(tool).map(Denial::reason);
        denied.or_else(by_agent).or_else(|| self.mode.why_removed(tool))
    }

    /// Why an agent is not in the listing of agents.
    pub fn why_unlisted(&self, agent: &str) -> Option<String> {
        let by_main = || {
            let main = self.main_agent().filter(|main| !main.may_start(agent))?;
            Some(format!("{} may not start it", main.title()))
        };
        let denied = self.denials.tool("Agent").or_else(|| self.denials.of_agents.get(agent));
        denied.map(Denial::reason).or_else(by_main).or_else(|| self.mode.why_removed("Agent"))
    }
}
