//! One plugin, and the folders and files that its manifest names.

pub mod checks;
pub mod marketplaces;
pub mod search;

use std::path::{Component, Path, PathBuf};

use serde_json::Value;
use tare_setup::Context;
use tare_setup::files::{ClientFile, Loaded, one_or_many};
use tare_stream::{Scope, js};

use self::checks::Dependency;
use super::config::ClaudeCode;
use super::texts::identifier;

pub const MANIFEST: &str = ".claude-plugin/plugin.json";
/// What stands for the marketplace in the id of a plugin from `--plugin-dir`.
pub const INLINE: &str = "inline";
/// The same for a plugin that lies in a folder of skills.
pub const AMONG_SKILLS: &str = "skills-dir";

pub const FOLDER_VARIABLES: [&str; 2] = ["CLAUDE_PLUGIN_ROOT", "CLAUDE_PLUGIN_DATA"];

pub struct Plugin {
    /// `NAME@MARKETPLACE`, as in `enabledPlugins`.
    pub id: String,
    /// What its agents, skills and servers are prefixed with.
    pub name: String,
    /// Its folder, with whether its commands may be run.
    pub root: ClientFile,
    /// Whether a file of `--try` brings it.
    pub is_tried: bool,
    /// Null if it has none.
    pub manifest: Value,
    /// Its entry in the marketplace, which can add paths.
    pub listed: Value,
}

pub fn plugins_folder(setup: &ClaudeCode) -> Option<PathBuf> {
    let moved = setup.cx.client_variable("CLAUDE_CODE_PLUGIN_CACHE_DIR").map(PathBuf::from);
    moved.or_else(|| Some(setup.config_dir.as_ref()?.join("plugins")))
}

impl Plugin {
    /// The error says why the client refuses it.
    pub fn read(cx: &Context, id: &str, folder: ClientFile, listed: Value) -> Result<Self, String> {
        let manifest = match folder.reach.json(&folder.path.join(MANIFEST)) {
            Loaded::Absent => Value::Null,
            loaded => {
                let json = loaded.ok(cx).ok_or("its plugin.json cannot be read")?;
                let quirk = json.quirk().map(|quirk| format!("its plugin.json has {quirk}"));
                let manifest = json.object.into();
                quirk.or_else(|| checks::fault(&manifest, &listed)).map_or(Ok(manifest), Err)?
            }
        };
        let in_id = id.rsplit_once('@').map_or(id, |(name, _)| name);
        let name = manifest["name"].as_str().unwrap_or(in_id).to_owned();
        let root = ClientFile { scope: Scope::Plugin, plugin: Some(id.to_owned()), ..folder };
        Ok(Self { id: id.to_owned(), name, root, is_tried: false, manifest, listed })
    }

    /// A plugin from `--plugin-dir` goes by the name in its manifest, whatever its folder's is.
    pub fn with_id_from_name(mut self) -> Self {
        self.id = format!("{}@{INLINE}", self.name);
        self.root.plugin = Some(self.id.clone());
        self
    }

    pub fn market(&self) -> &str {
        self.id.rsplit('@').next().unwrap_or_default()
    }

    /// Whether it was found in a folder, and not through a marketplace.
    pub fn is_from_folder(&self) -> bool {
        [INLINE, AMONG_SKILLS].contains(&self.market())
    }

    pub fn version(&self) -> Option<&str> {
        self.declared("version").find_map(Value::as_str)
    }

    /// The plugins without which it does not load.
    pub fn dependencies(&self) -> impl Iterator<Item = Dependency<'_>> {
        let entries = one_or_many(&self.manifest["dependencies"]);
        entries.iter().filter_map(|it| Dependency::read(self, it))
    }

    pub fn has_language_server(&self) -> bool {
        self.declared("lspServers").next().is_some() || self.root.path.join(".lsp.json").is_file()
    }

    /// The agent that it asks to be the main one.
    pub fn main_agent(&self) -> Option<String> {
        let file = self.root.reach.json(&self.root.path.join("settings.json")).quietly();
        let agent = file.as_ref().and_then(|json| json.object.get("agent"));
        agent.unwrap_or(&self.manifest["settings"]["agent"]).as_str().map(str::to_owned)
    }

    /// What its manifest, and its entry in the marketplace, have under a key.
    pub fn declared(&self, key: &str) -> impl Iterator<Item = &Value> {
        [&self.manifest, &self.listed].into_iter().filter_map(move |owner| owner.get(key))
    }

    /// A path from the manifest, unless it leads out of the plugin.
    pub fn inside(&self, path: &str) -> Option<PathBuf> {
        let stays = Path::new(path)
            .components()
            .all(|part| matches!(part, Component::CurDir | Component::Normal(_)));
        stays.then(|| self.root.path.join(path).components().collect())
    }

    /// The paths that its manifest, and its entry in the marketplace, have under a key.
    fn named(&self, key: &str) -> impl Iterator<Item = PathBuf> {
        self.declared(key).flat_map(one_or_many).filter_map(|path| self.inside(path.as_str()?))
    }

    /// Where its files of one sort are. The paths under `key` in the manifest replace `folder`.
    pub fn paths(&self, key: &str, folder: &str) -> Vec<PathBuf> {
        let usual = self.manifest.get(key).is_none().then(|| self.root.path.join(folder));
        usual.into_iter().chain(self.named(key)).collect()
    }

    /// Each is a skill's folder or a folder of them. Named paths add to the usual one, except
    /// where several plugins share the marketplace's own folder.
    pub fn skill_paths(&self) -> Vec<PathBuf> {
        let is_shared = self.listed["source"] == "./" && self.listed.get("skills").is_some();
        let usual =
            Some(self.root.path.join("skills")).filter(|folder| !is_shared && folder.is_dir());
        let paths = Vec::from_iter(usual.into_iter().chain(self.named("skills")));
        let is_one_skill =
            self.market() != AMONG_SKILLS && self.root.path.join("SKILL.md").is_file();
        if paths.is_empty() && is_one_skill { vec![self.root.path.clone()] } else { paths }
    }

    /// Where the client lets it keep files.
    pub fn data_folder(&self, setup: &ClaudeCode) -> Option<PathBuf> {
        Some(plugins_folder(setup)?.join("data").join(identifier(&self.id, '-')))
    }

    /// A text of its own, with its folders in place of the variables that stand for them.
    pub fn with_folders(&self, setup: &ClaudeCode, text: &str) -> String {
        let fill = |text: String, name: &&str| match self.variable(setup, name) {
            Some(path) => text.replace(&format!("${{{name}}}"), &path),
            None => text,
        };
        FOLDER_VARIABLES.iter().fold(text.to_owned(), fill)
    }

    /// A variable that only a plugin's servers can use.
    pub fn variable(&self, setup: &ClaudeCode, name: &str) -> Option<String> {
        let path = match name {
            "CLAUDE_PLUGIN_ROOT" => self.root.path.clone(),
            "CLAUDE_PLUGIN_DATA" => self.data_folder(setup)?,
            "CLAUDE_PROJECT_DIR" => setup.cx.project.clone(),
            _ => {
                let key = name.strip_prefix("user_config.")?;
                let mut own =
                    setup.settings.strongest_first().filter(|layer| !layer.is_in_repository());
                let chosen = own
                    .find_map(|layer| layer.value["pluginConfigs"][&self.id]["options"].get(key));
                return chosen
                    .or(self.manifest["userConfig"][key].get("default"))
                    .map(js::to_string);
            }
        };
        Some(path.display().to_string())
    }
}
