//! OpenCode's configuration, its agents, and the permissions under which the first of them runs.

use std::convert::Infallible;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde_json::{Map, Value, json};
use tare_setup::Context;
use tare_setup::files::client_file::ClientFile;
use tare_setup::files::places::{self, folder_of, from_setting, way_down};
use tare_setup::files::reach::Text;
use tare_setup::files::settings::{Layer, Settings};
use tare_setup::files::syntax::{Stance, Syntax};
use tare_setup::files::values::{members, merge};
use tare_setup::listing::Listing;
use tare_setup::release::{Claim, Dated, Version};
use tare_setup::servers::patterns::fits;
use tare_setup::servers::policy::NameRule;
use tare_setup::servers::variables::substitute;
use tare_stream::text::Encoding;
use tare_stream::{Basis, Scope};

use super::OpenCode;

/// The variable that holds a configuration itself. It may hold secrets, so it stays in the shell.
pub const INLINE: &str = "OPENCODE_CONFIG_CONTENT";

impl OpenCode {
    pub fn load(&mut self) -> Settings {
        let cx = &self.cx;
        let user =
            |place| places::resolve(cx, place).map(|path| ClientFile::own(cx, Scope::User, path));
        let both = |folder: &ClientFile| FILES.map(|name| folder.join(name));
        let home = user(HOME);
        let mut files = Vec::from_iter(home.iter().map(|home| home.join("config.json")));
        files.extend(home.iter().flat_map(both).chain(user("$OPENCODE_CONFIG")));
        files.extend(project_folders(cx).iter().flat_map(both));

        // Among the `.opencode` folders, unlike the plain files, the farther wins.
        let last =
            Vec::from_iter(["~/.opencode", "$OPENCODE_CONFIG_DIR"].into_iter().filter_map(user));
        let mut folders: Vec<_> =
            project_folders(cx).iter().rev().map(|at| at.join(".opencode")).collect();
        folders.retain(|folder| last.iter().all(|own| own.path != folder.path));
        folders.extend(last);
        files.extend(folders.iter().flat_map(both));
        folders.splice(..0, home);

        let mut layers: Vec<Layer> = Vec::new();
        for file in files {
            if layers.iter().all(|layer| layer.file.path != file.path) {
                layers.extend(file.load(cx, SYNTAX));
            }
        }
        if let Some(text) = cx.client_variable(INLINE) {
            let text = Text { text: text.to_owned(), encoding: Encoding::Utf8 };
            let file = ClientFile::own(cx, Scope::User, PathBuf::from(format!("${INLINE}")));
            layers.extend(file.parse(cx, &text, SYNTAX));
        }
        let managed = cx
            .managed_dir
            .iter()
            .flat_map(|at| both(&ClientFile::own(cx, Scope::Managed, at.clone())));
        layers.extend(managed.filter_map(|file| file.load(cx, SYNTAX)));
        let mut settings = Settings::from_iter(layers);
        settings.lay_tried(cx);
        self.folders = folders;
        settings
    }
}

/// The folders from the top of the repository, or of the disk, down to the project.
pub fn project_folders(cx: &Context) -> Vec<ClientFile> {
    let folders = places::folders_down(cx, cx.repository().unwrap_or(Path::new("")));
    let wanted = |_: &&Path| !is_on(cx, "OPENCODE_DISABLE_PROJECT_CONFIG");
    folders
        .into_iter()
        .filter(wanted)
        .map(|folder| ClientFile::project(cx, folder, "", false))
        .collect()
}

/// Whether one of the client's switches is on.
pub fn is_on(cx: &Context, variable: &str) -> bool {
    cx.client_variable(variable)
        .is_some_and(|value| value == "1" || value.eq_ignore_ascii_case("true"))
}

/// The same on Linux, macOS and Windows.
pub const HOME: &str = "$XDG_CONFIG_HOME/opencode";

/// Any of these shows that the client is in use. Other programs' installers make its folder too.
pub const SIGNS: [&str; 9] = [
    "$XDG_CONFIG_HOME/opencode/opencode.json",
    "$XDG_CONFIG_HOME/opencode/opencode.jsonc",
    "$XDG_CONFIG_HOME/opencode/config.json",
    "$XDG_CONFIG_HOME/opencode/AGENTS.md",
    "$XDG_CONFIG_HOME/opencode/agent",
    "$XDG_CONFIG_HOME/opencode/agents",
    "$OPENCODE_CONFIG",
    "$OPENCODE_CONFIG_DIR",
    "~/.opencode",
];

/// The names of its configuration in any folder, the weaker first.
pub const FILES: [&str; 2] = ["opencode.json", "opencode.jsonc"];

pub const MANAGED_DIR: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/opencode"
} else if cfg!(windows) {
    r"C:\ProgramData\opencode"
} else {
    "/etc/opencode"
};

pub const SYNTAX: Syntax = Syntax {
    byte_order_mark: Stance::Accepts,
    utf16: Stance::Refuses,
    numbers: Stance::Refuses,
    ..Syntax::JSONC
};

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
        for file in listing.below(&folder, ".md") {
            let name = way_down(&folder.path, &file.path.with_extension(""));
            if let Some(page) = listing.page(file) {
                let mut settings = page.fields.clone();
                settings["prompt"] = page.body.trim().into();
                add_agent(&mut agents, page.field("name").unwrap_or(&name), &page.file, &settings);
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
