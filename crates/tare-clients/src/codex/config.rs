//! Codex CLI's `config.toml` files, its trust in the project, and its plugins.

use std::path::{Path, PathBuf};

use serde_json::Value;
use tare_setup::Context;
use tare_setup::files::client_file::ClientFile;
use tare_setup::files::places::{self, file_name};
use tare_setup::files::settings::{Layer, Settings};
use tare_setup::files::syntax::Syntax;
use tare_setup::files::trust::Trust;
use tare_setup::files::values::{members, strings};
use tare_setup::release::numbers;
use tare_stream::Scope;

use super::table::{HOME, SYNTAX};

pub struct Config {
    /// The files that apply.
    pub settings: Settings,
    /// The project's files that do not apply, because it is not trusted.
    pub ignored: Vec<Layer>,
    /// From the project's root down to the folder in which the client starts.
    pub folders: Vec<PathBuf>,
    pub home: Option<PathBuf>,
    pub trust: Trust,
    /// What the client has on record, whatever `--trust` says.
    pub recorded_trust: Option<bool>,
}

impl Config {
    pub fn load(cx: &Context) -> Self {
        let home = places::resolve(cx, HOME);
        let own = [(Scope::Managed, &cx.managed_dir), (Scope::User, &home)];
        let mut settings: Settings = own
            .into_iter()
            .filter_map(|(scope, folder)| {
                ClientFile::own(cx, scope, folder.as_ref()?.join("config.toml")).load(cx, SYNTAX)
            })
            .collect();
        let root = match settings.get("/project_root_markers") {
            Value::Null => cx.root(),
            markers => places::marked_root(cx, &Vec::from_iter(strings(Some(markers)))),
        };
        let recorded_trust = recorded_trust(cx, &settings, root);
        let trust = Trust::new(cx, recorded_trust);
        let folders =
            Vec::from_iter(places::folders_down(cx, root).into_iter().map(Path::to_owned));
        let mut ignored = Vec::new();
        for folder in &folders {
            let file = ClientFile::project(cx, folder, ".codex/config.toml", trust == Trust::Given);
            if file.path.parent() != home.as_deref() {
                let layer = file.load(cx, SYNTAX);
                if trust == Trust::Given {
                    settings.extend(layer);
                } else {
                    ignored.extend(layer);
                }
            }
        }
        trust.warn_of(cx, &ignored);
        settings.lay_tried(cx);
        Self { settings, ignored, folders, home, trust, recorded_trust }
    }

    /// `name` in each folder of the project, from the root down.
    pub fn in_project(&self, cx: &Context, name: &str) -> Vec<ClientFile> {
        let trusted = self.trust == Trust::Given;
        self.folders.iter().map(|folder| ClientFile::project(cx, folder, name, trusted)).collect()
    }

    /// The plugins that are installed and enabled.
    pub fn plugins(&self, cx: &Context) -> Vec<CodexPlugin> {
        let Some(home) =
            self.home.as_ref().filter(|_| *self.settings.get("/features/plugins") != false)
        else {
            return Vec::new();
        };
        let load = |id: &str| {
            let (name, market) = id.rsplit_once('@')?;
            let market = home.join("plugins/cache").join(market);
            let mut versions = cx.own_files().children(cx, &market.join(name));
            versions.retain(|version| version.is_dir());
            let rank =
                |version: &PathBuf| (file_name(version) == "local", numbers(file_name(version)));
            let folder = ClientFile::plugin(cx, id, versions.into_iter().max_by_key(rank)?);
            let manifest = [".codex-plugin/plugin.json", ".claude-plugin/plugin.json"]
                .iter()
                .find_map(|file| folder.join(file).load(cx, Syntax::JSON))?;
            Some(CodexPlugin { name: name.to_owned(), market, folder, manifest })
        };
        let table = self.settings.merged("/plugins");
        members(&table)
            .filter(|(_, keys)| keys["enabled"] != false)
            .filter_map(|(id, _)| load(id))
            .collect()
    }
}

pub struct CodexPlugin {
    pub name: String,
    /// The folder of the marketplace that it came from.
    pub market: PathBuf,
    pub folder: ClientFile,
    pub manifest: Layer,
}

impl CodexPlugin {
    /// The path that the manifest gives under `key`, or else the `usual` one.
    pub fn part(&self, key: &str, usual: &str) -> ClientFile {
        let path = self.manifest.value[key].as_str().unwrap_or(usual);
        self.folder.join(path.trim_start_matches("./").trim_end_matches('/'))
    }
}

/// Trust is recorded for the folder itself or its root, and is not inherited from further up.
pub fn recorded_trust(cx: &Context, own: &Settings, root: &Path) -> Option<bool> {
    let projects = own.merged("/projects");
    let level = |folder: &Path| projects[folder.to_str()?]["trust_level"].as_str();
    let recorded = [&cx.project, root, cx.root()].into_iter().find_map(level);
    recorded.map(|level| level == "trusted")
}
