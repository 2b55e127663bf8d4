//! The agent that the `agent` setting makes the main one. Its body replaces the client's prompt,
//! and its front matter picks the model and the tools. Under `--agent` a subagent takes its place.

use std::collections::HashSet;

use serde_json::Value;
use tare_setup::listing::page::Page;
use tare_stream::{Item, Scope, js};

use super::agents::{self, ToolLists};
use super::auto_memory;
use super::subagent::{self, Subagent};
use crate::claude_code::config::ClaudeCode;
use crate::claude_code::config::permissions::parts;
use crate::claude_code::plugins::Plugin;

/// The client's own agents. Their prompts are on record only as subagents'.
pub const BUILT_IN: [&str; 6] =
    ["Explore", "Plan", "claude", "claude-code-guide", "general-purpose", "statusline-setup"];

pub struct MainAgent {
    pub name: String,
    /// Its file, whose `origin` is the setting that chose it.
    pub page: Page,
    /// The tools that it names. `None` is every tool.
    pub tools: Option<HashSet<String>>,
    pub has_memory: bool,
    pub subagent: Option<Subagent>,
    disallowed: HashSet<String>,
    /// The names in `Agent(…)` among its tools. None means every agent.
    subagents: HashSet<String>,
}

impl MainAgent {
    /// The agent whose conversation is measured, unless that is the usual one.
    pub fn find(setup: &ClaudeCode) -> Option<Self> {
        match &setup.cx.agent {
            Some(name) => {
                let (parent, _) = setup.cx.catching_warnings(|| Self::of_settings(setup));
                subagent::find(setup, name, parent)
            }
            None => Self::of_settings(setup),
        }
    }

    fn of_settings(setup: &ClaudeCode) -> Option<Self> {
        let (wanted, origin) = chosen(setup)?;
        let Some((name, mut page)) = take_agent(setup, &wanted) else {
            warn_of_missing(setup, &wanted, &origin);
            return None;
        };
        page.file.origin = Some(origin);
        Some(Self::new(setup, name, page))
    }

    pub fn new(setup: &ClaudeCode, name: String, page: Page) -> Self {
        let ToolLists { allowed, denied } = ToolLists::of(setup, &page.fields);
        let bare = |rules: &[String]| rules.iter().map(|rule| parts(rule).0.to_owned()).collect();
        let lists = allowed.iter().filter_map(|rule| match parts(rule) {
            ("Agent", names) => names,
            _ => None,
        });
        Self {
            name,
            subagent: None,
            subagents: lists.flat_map(|list| list.split(',')).map(|it| it.trim().into()).collect(),
            tools: (!allowed.is_empty()).then(|| bare(&allowed)),
            disallowed: bare(&denied),
            has_memory: agents::has_memory(setup, &page.fields),
            page,
        }
    }

    /// What a message calls it.
    pub fn title(&self) -> String {
        let role = if self.subagent.is_some() { "subagent" } else { "main agent" };
        format!("the {role} {}", self.name)
    }

    /// Whether it has a tool, built in or from a server.
    pub fn may_use(&self, tool: &str) -> bool {
        let server = tool.strip_prefix("mcp__").and_then(|rest| Some(rest.split_once("__")?.0));
        let whole_server = server.map(|name| [format!("mcp__{name}"), format!("mcp__{name}__*")]);
        let is_in = |list: &HashSet<String>| {
            list.contains(tool) || whole_server.iter().flatten().any(|rule| list.contains(rule))
        };
        let is_ruled_out =
            is_in(&self.disallowed) || (server.is_some() && self.disallowed.contains("mcp__*"));
        let by_lists = || !is_ruled_out && self.tools.as_ref().is_none_or(is_in);
        self.subagent.as_ref().and_then(|it| it.has(tool)).unwrap_or_else(by_lists)
    }

    /// Whether another agent is listed to it.
    pub fn may_start(&self, agent: &str) -> bool {
        let may_start_any = self.subagents.is_empty() || self.subagent.is_some();
        self.may_use("Agent") && (may_start_any || self.subagents.contains(agent))
    }

    /// Whether its body stands in place of the client's prompt. An empty one does not.
    pub fn replaces_prompt(&self) -> bool {
        !js::trim(&self.page.body).is_empty()
    }

    /// The model that it chooses for the main conversation.
    pub fn model(&self) -> Option<String> {
        self.subagent.as_ref().map_or_else(|| self.own_model(), |it| it.parents_model.clone())
    }

    pub fn own_model(&self) -> Option<String> {
        self.page.scalar("model").filter(|model| !model.eq_ignore_ascii_case("inherit"))
    }

    /// Its `hooks` or `mcpServers`, if the client acts on them.
    pub fn addition(&self, setup: &ClaudeCode, key: &str) -> &Value {
        match self.page.file.scope {
            Scope::Plugin => &Value::Null,
            Scope::Project if !setup.is_trusted_when_running() => &Value::Null,
            _ => &self.page.fields[key],
        }
    }

    /// Its body and its notes, and then a subagent's skills or a main agent's first prompt.
    pub fn items(&self, setup: &ClaudeCode) -> Vec<Item> {
        let (cx, file, name) = (&setup.cx, &self.page.file, &self.name);
        let body = js::trim(&self.page.body);
        let body = setup.plugin_of(file).map_or(body.to_owned(), |it| it.with_folders(setup, body));
        let body = self.replaces_prompt().then(|| file.injected(cx, "agent-body", name, body));
        let mut items = Vec::from_iter(body.into_iter().chain(self.notes(setup)));
        let prompt = self.page.scalar("initialPrompt").filter(|_| file.plugin.is_none());
        if self.subagent.is_some() {
            items.extend(subagent::preloaded_skills(setup, self));
        } else if let Some(prompt) = prompt {
            if prompt.starts_with('/') || prompt.split_whitespace().any(|it| it.starts_with('@')) {
                let message = format!(
                    "the initialPrompt of the main agent {name} names a command or a file, whose \
                     text is not counted"
                );
                setup.warn_uncounted(format!("agent-prompt:{name}"), message, &[&prompt]);
            }
            items.push(file.injected(cx, "agent-prompt", name, prompt));
        }
        items
    }

    /// The start of the MEMORY.md that its `memory` field gives it.
    fn notes(&self, setup: &ClaudeCode) -> Option<Item> {
        let cx = &setup.cx;
        let in_project = |folder| setup.in_project(&cx.project, folder);
        let folder = match self.page.field("memory").filter(|_| self.has_memory)? {
            "project" => in_project(".claude/agent-memory"),
            "local" => in_project(".claude/agent-memory-local"),
            _ => setup.own_folder()?.join("agent-memory"),
        };
        let mut file = folder.join(&self.name.replace(':', "-")).join("MEMORY.md");
        if self.page.fields["memory"] == "local" {
            file = file.personal(cx)?;
        }
        file.origin = Some(format!("`memory` in {}", cx.portable_name(&self.page.file.path)));
        let notes = file.reach.text(&file.path).ok(cx)?.text;
        let (text, cut) = auto_memory::shortened(setup, js::trim(&notes));
        (!text.is_empty())
            .then(|| Item { cut, ..file.injected(cx, "agent-memory", &self.name, text) })
    }
}

/// The user's agents that load. The listing warns of what is wrong with their files.
pub fn loaded_agents(setup: &ClaudeCode) -> Vec<(Item, Page)> {
    let (mut all, _) = setup.cx.catching_warnings(|| agents::find(setup));
    all.retain(|(item, _)| !item.is_excluded());
    all
}

/// The full name and the file of one of them. A plugin's may be named without its plugin.
pub fn take_agent(setup: &ClaudeCode, wanted: &str) -> Option<(String, Page)> {
    let mut all = loaded_agents(setup);
    let by_short_name = || all.iter().position(|(item, _)| is_short_for(wanted, item));
    let exact = all.iter().position(|(item, _)| item.name == wanted);
    let at = exact.or_else(|| by_short_name().filter(|_| !BUILT_IN.contains(&wanted)))?;
    let (item, page) = all.swap_remove(at);
    Some((item.name, page))
}

pub fn is_short_for(name: &str, of_plugin: &Item) -> bool {
    of_plugin.name.strip_suffix(name).is_some_and(|prefix| prefix.ends_with(':'))
}

/// The name that is asked for, and by what. A plugin's choice gives way to any file of settings.
fn chosen(setup: &ClaudeCode) -> Option<(String, String)> {
    let by_plugin = |plugin: &Plugin| {
        Some((plugin.main_agent()?, format!("the setting `agent` of the plugin {}", plugin.id)))
    };
    let choice = match setup.settings.find("/agent") {
        Some((name, layer)) => (name.as_str()?.to_owned(), setup.origin("agent", layer)),
        None => setup.plugins().iter().rev().find_map(by_plugin)?,
    };
    Some(choice).filter(|(name, _)| !name.is_empty())
}

fn warn_of_missing(setup: &ClaudeCode, name: &str, origin: &str) {
    if BUILT_IN.contains(&name) {
        let why =
            format!("{origin} names the built-in agent {name}, whose prompt is not on record");
        return setup.warn_uncounted(format!("agent:{name}"), why, &[name]);
    }
    setup.cx.remark(format!(
        "{origin} names the agent {name}, which was not found; the usual prompt is counted"
    ));
}
