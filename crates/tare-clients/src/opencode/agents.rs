//! OpenCode's agents, and the permissions under which the first of them runs.

use std::convert::Infallible;

use indexmap::IndexMap;
use serde_json::{Map, Value, json};
use tare_setup::Context;
use tare_setup::files::client_file::ClientFile;
use tare_setup::files::places::{folder_of, from_setting, way_down};
use tare_setup::files::settings::Settings;
use tare_setup::files::values::{members, merge};
use tare_setup::listing::Listing;
use tare_setup::servers::patterns::fits;
use tare_setup::servers::policy::NameRule;
use tare_setup::servers::variables::substitute;

use super::config::Config;

/// Each agent's settings and the last file that adds to them, by name.
pub type Agents = IndexMap<String, (ClientFile, Value)>;

/// The agents in the files of settings.
pub fn configured(settings: &Settings) -> Agents {
    let mut agents = Agents::new();
    for layer in settings.weakest_first() {
        for (name, agent) in members(&layer.value["agent"]) {
            add(&mut agents, name, &layer.file, agent);
        }
    }
    agents
}

fn add(agents: &mut Agents, name: &str, file: &ClientFile, settings: &Value) {
    let agent = agents.entry(name.to_owned()).or_insert((file.clone(), json!({})));
    agent.0 = file.clone();
    if settings.is_object() {
        merge(&mut agent.1, settings);
    }
}

/// Those, and the agents that have files of their own.
pub fn read(listing: &mut Listing, config: &Config) -> Agents {
    let mut agents = configured(&config.settings);
    for layer in config.settings.weakest_first() {
        for (name, agent) in members(&layer.value["agent"]) {
            for key in ["description", "prompt"] {
                if let Some(text) = agent[key].as_str() {
                    agents[name].1[key] = with_files(listing.cx, &layer.file, text).into();
                }
            }
        }
    }
    for folder in config.folders.iter().flat_map(|at| ["agent", "agents"].map(|name| at.join(name)))
    {
        for file in listing.below(&folder, ".md") {
            let name = way_down(&folder.path, &file.path.with_extension(""));
            if let Some(page) = listing.page(file) {
                let mut settings = page.fields.clone();
                settings["prompt"] = page.body.trim().into();
                add(&mut agents, page.field("name").unwrap_or(&name), &page.file, &settings);
            }
        }
    }
    agents
}

/// A text from `config`, with each `{file:PATH}` replaced by what that file holds.
fn with_files(cx: &Context, config: &ClientFile, text: &str) -> String {
    let content = |path: &str| {
        let path = from_setting(cx, folder_of(&config.path), path)?;
        let file = config.reach.text(&path).ok(cx)?;
        Some(file.text.trim().to_owned())
    };
    let Ok(text) = substitute(text, "{file:", |path| Ok::<_, Infallible>(content(path)));
    text
}

/// The name of the agent that a conversation starts with.
pub fn default_name(settings: &Settings) -> &str {
    settings.get("/default_agent").as_str().unwrap_or("build")
}

/// Rules in order: the last that fits decides.
pub struct Permissions(Vec<Permission>);

struct Permission {
    /// A pattern for the names of tools.
    tool: String,
    /// A pattern for what the tool is used on.
    subject: String,
    denies: bool,
}

impl Permissions {
    /// The rules of the configuration, then those of the default agent.
    pub fn new(settings: &Settings, agents: &Agents) -> Self {
        let general = ["/tools", "/permission"].map(|key| settings.merged(key));
        let agent = agents.get(default_name(settings));
        let own = agent.map(|(_, agent)| ["tools", "permission"].map(|key| agent[key].clone()));
        let mut rules = Vec::new();
        for [tools, permission] in [general].into_iter().chain(own) {
            let action = |on: &Value| json!(if *on == false { "deny" } else { "allow" });
            let mut table: Map<_, _> =
                members(&tools).map(|(tool, on)| (tool.clone(), action(on))).collect();
            table.extend(by_pattern(&permission));
            for (tool, actions) in table {
                rules.extend(by_pattern(&actions).into_iter().map(|(subject, action)| {
                    Permission { tool: tool.clone(), subject, denies: action == "deny" }
                }));
            }
        }
        Self(rules)
    }

    /// Only a denial of every use takes a tool out of the request.
    pub fn for_tools(&self) -> Vec<NameRule> {
        self.0
            .iter()
            .map(|rule| NameRule {
                pattern: rule.tool.clone(),
                denies: rule.denies && rule.subject == "*",
            })
            .collect()
    }

    /// Whether every use of one of the client's own tools is denied.
    pub fn remove(&self, tool: &str) -> bool {
        let last = self.0.iter().rfind(|rule| fits(&rule.tool, tool));
        last.is_some_and(|rule| rule.denies && rule.subject == "*")
    }

    /// Whether `tool` may not be used on `subject`.
    pub fn deny(&self, tool: &str, subject: &str) -> bool {
        let applies = |rule: &&Permission| fits(&rule.tool, tool) && fits(&rule.subject, subject);
        self.0.iter().rfind(applies).is_some_and(|rule| rule.denies)
    }
}

/// A bare action stands for that action on everything.
fn by_pattern(value: &Value) -> Map<String, Value> {
    match value {
        Value::String(_) => Map::from_iter([("*".to_owned(), value.clone())]),
        _ => value.as_object().cloned().unwrap_or_default(),
    }
}
