//! OpenCode's configuration, its agents, and the permissions under which the first of them runs.

use std::path::Path;

use indexmap::IndexMap;
use serde_json::{Map, Value, json};
use tare_setup::files::{
    ClientFile, Layer, Settings, Syntax, Text, folder_of, members, merge, read_each, way_down,
};
use tare_setup::listing::Listing;
use tare_setup::servers::{NameRule, fits, replace_each};
use tare_setup::{Claim, Config, Context, Dated, Version};
use tare_stream::text::Encoding;
use tare_stream::{Basis, Scope};

use super::OpenCode;

/// The variable that holds a configuration itself. It may hold secrets, so it stays in the shell.
pub const INLINE: &str = "OPENCODE_CONFIG_CONTENT";

impl Config for OpenCode {
    fn layers(&self, _: &Settings) -> Vec<Layer> {
        let cx = &self.cx;
        let both = |folder: ClientFile| FILES.map(|name| folder.join(name));
        let mut files = Vec::from_iter(cx.of_user(HOME).map(|home| home.join("config.json")));
        files.extend(
            cx.of_user(HOME).into_iter().flat_map(both).chain(cx.of_user("$OPENCODE_CONFIG")),
        );
        files.extend(project_folders(cx).into_iter().chain(own_folders(cx)).flat_map(both));
        let mut layers = read_each(files, |file| file.load(cx, SYNTAX));
        if let Some(text) = cx.client_variable(INLINE) {
            let text = Text { text: text.to_owned(), encoding: Encoding::Utf8 };
            let file = ClientFile::own(cx, Scope::User, format!("${INLINE}").into());
            layers.extend(file.parse(cx, &text, SYNTAX));
        }
        layers.extend(FILES.iter().filter_map(|name| cx.managed(name)?.load(cx, SYNTAX)));
        layers
    }

    /// The model goes into the stream, so a reference to a variable or a file is not followed.
    fn configured_model(&self) -> Option<String> {
        self.settings.get("/model").as_str().filter(|id| !id.contains('{')).map(str::to_owned)
    }

    fn window(&self, model: Option<&str>) -> Option<u64> {
        let (provider, model) = model?.split_once('/')?;
        self.settings.merged("/provider")[provider]["models"][model]["limit"]["context"].as_u64()
    }
}

/// The folders from the top of the repository, or of the disk, down to the project.
pub fn project_folders(cx: &Context) -> Vec<ClientFile> {
    let names: &[&str] = if is_on(cx, "OPENCODE_DISABLE_PROJECT_CONFIG") { &[] } else { &[""] };
    cx.downward(cx.repository().unwrap_or(Path::new("")), names)
}

/// The folders that may hold settings, agents and skills, the weakest first. Among the `.opencode`
/// folders, unlike the plain files, the farther wins.
pub fn own_folders(cx: &Context) -> Vec<ClientFile> {
    let last = Vec::from_iter(
        ["~/.opencode", "$OPENCODE_CONFIG_DIR"].iter().filter_map(|it| cx.of_user(it)),
    );
    let projects = project_folders(cx).into_iter().rev().map(|folder| folder.join(".opencode"));
    let projects = projects.filter(|folder| last.iter().all(|own| own.path != folder.path));
    cx.of_user(HOME).into_iter().chain(projects).chain(last.clone()).collect()
}

/// Whether one of the client's switches is on.
pub fn is_on(cx: &Context, variable: &str) -> bool {
    cx.client_variable(variable)
        .is_some_and(|value| value == "1" || value.eq_ignore_ascii_case("true"))
}

/// The same on Linux, macOS and Windows.
pub const HOME: &str = "$XDG_CONFIG_HOME/opencode";

/// The names of its configuration in any folder, the weaker first.
pub const FILES: [&str; 2] = ["opencode.json", "opencode.jsonc"];

pub const SYNTAX: Syntax = Syntax::STRICT_JSONC;

pub struct Rules {
    /// The providers whose models get only a part of each schema.
    pub reducing_providers: &'static [&'static str],
    /// The keywords that they get, in order.
    pub reduced_keywords: &'static [&'static str],
    /// Parts of the ids of models for which schemas are rewritten in ways that were not observed.
    pub unobserved_models: &'static [&'static str],
    /// What an agent without a description is listed with.
    pub default_agent_description: &'static str,
}

/// Observed on 2026-12-25.
pub const RELEASES: Dated<Rules> = Dated(&[Claim(
    Version(1, 19, 5),
    Rules {
        reducing_providers: &["openai/", "azure/"],
        reduced_keywords: &[
            "$ref",
            "description",
            "enum",
            "properties",
            "required",
            "items",
            "additionalProperties",
            "anyOf",
            "oneOf",
            "allOf",
            "$defs",
            "definitions",
        ],
        unobserved_models: &["gemini", "kimi"],
        default_agent_description: "This subagent should only be called manually by the user.",
    },
    Basis::Observed,
)]);

/// Each agent's settings and the last file that adds to them, by name.
pub type Agents = IndexMap<String, (ClientFile, Value)>;

/// The agents in the files of settings.
pub fn configured_agents(settings: &Settings) -> Agents {
    let mut agents = Agents::new();
    for layer in settings.weakest_first() {
        for (name, agent) in members(&layer.value["agent"]) {
            add_agent(&mut agents, name, &layer.file, agent);
        }
    }
    agents
}

fn add_agent(agents: &mut Agents, name: &str, file: &ClientFile, settings: &Value) {
    let agent = agents.entry(name.to_owned()).or_insert((file.clone(), json!({})));
    agent.0 = file.clone();
    if settings.is_object() {
        merge(&mut agent.1, settings);
    }
}

/// Those, and the agents that have files of their own.
pub fn read_agents(listing: &mut Listing, settings: &Settings, folders: &[ClientFile]) -> Agents {
    let mut agents = configured_agents(settings);
    for layer in settings.weakest_first() {
        for (name, agent) in members(&layer.value["agent"]) {
            for key in ["description", "prompt"] {
                if let Some(text) = agent[key].as_str() {
                    agents[name].1[key] = with_files(listing.cx, &layer.file, text).into();
                }
            }
        }
    }
    for folder in folders.iter().flat_map(|at| ["agent", "agents"].map(|name| at.join(name))) {
        for page in listing.pages(folder.below(listing.cx, ".md")) {
            let name = way_down(&folder.path, &page.file.path.with_extension(""));
            let mut settings = page.fields.clone();
            settings["prompt"] = page.body.trim().into();
            add_agent(&mut agents, page.field("name").unwrap_or(&name), &page.file, &settings);
        }
    }
    agents
}

/// A text from `config`, with each `{file:PATH}` replaced by what that file holds.
fn with_files(cx: &Context, config: &ClientFile, text: &str) -> String {
    replace_each(text, "{file:", |path| {
        let file = config.naming(cx, folder_of(&config.path), path)?;
        Some(file.reach.text(&file.path).ok(cx)?.text.trim().to_owned())
    })
}

/// The name of the agent that a conversation starts with.
pub fn default_agent(settings: &Settings) -> &str {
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
        let agent = agents.get(default_agent(settings));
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
        let rule = |it: &Permission| NameRule {
            pattern: it.tool.clone(),
            denies: it.denies && it.subject == "*",
        };
        self.0.iter().map(rule).collect()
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
