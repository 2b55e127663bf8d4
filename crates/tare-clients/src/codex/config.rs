//! Codex CLI's `config.toml` files, its trust in the project, and its plugins.

use std::path::{Path, PathBuf};

use serde_json::Value;
use tare_setup::files::{
    ClientFile, Layer, Settings, Syntax, Trust, file_name, members, places, read_each,
};
use tare_setup::own_load::learned::recent_models;
use tare_setup::release::numbers;
use tare_setup::{Claim, Config, Context, Dated, Version};
use tare_stream::Basis;

use super::Codex;

impl Config for Codex {
    fn layers(&self, own: &Settings) -> Vec<Layer> {
        let cx = &self.cx;
        let files =
            cx.managed("config.toml").into_iter().chain(cx.of_user("$CODEX_HOME/config.toml"));
        let projects = cx.downward(root(cx, own), &[".codex/config.toml"]);
        read_each(files.chain(projects), |file| file.load(cx, SYNTAX))
    }

    /// Trust is recorded for the folder itself or its root, and is not inherited from further up.
    fn trust_on_record(&self, own: &Settings) -> Trust {
        let (cx, projects) = (&self.cx, own.merged("/projects"));
        let level = |folder: &Path| projects[folder.to_str()?]["trust_level"].as_str();
        let recorded = [&cx.project, root(cx, own), cx.root()].into_iter().find_map(level);
        Trust::answered(recorded.map(|level| level == "trusted"))
    }

    fn configured_model(&self) -> Option<String> {
        Some(self.settings.get("/model").as_str().unwrap_or_else(|| default_model(&self.cx)).into())
    }

    fn window(&self, model: Option<&str>) -> Option<u64> {
        let listed = RELEASES.here(&self.cx).row_of(model).map(|model| model.window);
        self.settings.get("/model_context_window").as_u64().or(listed)
    }
}

/// The first model of the release's catalogue. A release from before our oldest record may not have
/// had that one yet, so there it is the first that the user's sessions of that release ran on.
fn default_model(cx: &Context) -> &'static str {
    let Claim(recorded, rules, _) = &RELEASES.0[0];
    let is_older = cx.version.as_deref().and_then(Version::parse).is_some_and(|it| it < *recorded);
    let used = if is_older { recent_models(cx) } else { Vec::new() };
    let first_used = rules.models.iter().find(|model| used.iter().any(|id| id == model.id));
    first_used.unwrap_or(&RELEASES.here(cx).models[0]).id
}

/// The top of the project, which only the user and the organisation can move.
fn root<'a>(cx: &'a Context, settings: &Settings) -> &'a Path {
    let mut own = settings.strongest_first().filter(|it| !it.is_in_repository() && !it.is_tried());
    let markers = own.find_map(|layer| layer.value.get("project_root_markers"));
    places::marked_root(cx, markers.unwrap_or(&Value::Null))
}

impl Codex {
    /// `name` in each folder of the project, from the root down.
    pub fn in_project(&self, name: &str) -> Vec<ClientFile> {
        self.cx.downward(root(&self.cx, &self.settings), &[name])
    }

    /// The catalogue's row for its model.
    pub fn listed_model(&self) -> Option<&'static CatalogueRow> {
        RELEASES.here(&self.cx).row_of(self.cx.model.as_deref())
    }

    /// The plugins that are installed and enabled.
    pub fn plugins(&self) -> Vec<CodexPlugin> {
        let cx = &self.cx;
        let home = places::resolve(cx, HOME).filter(|_| !self.settings.is_off("/features/plugins"));
        let load = |id: &str| {
            let (name, market) = id.rsplit_once('@')?;
            let market = home.as_ref()?.join("plugins/cache").join(market);
            let mut versions = cx.own_files().children(cx, &market.join(name));
            versions.retain(|version| version.is_dir());
            let rank =
                |version: &PathBuf| (file_name(version) == "local", numbers(file_name(version)));
            let folder = ClientFile::plugin(cx, id, versions.into_iter().max_by_key(rank)?);
            let manifest =
                MANIFESTS.iter().find_map(|file| folder.join(file).load(cx, Syntax::JSON))?;
            Some(CodexPlugin { name: name.to_owned(), market, folder, manifest })
        };
        let table = self.settings.merged("/plugins");
        members(&table).filter(|it| it.1["enabled"] != false).filter_map(|it| load(it.0)).collect()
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

pub const HOME: &str = "$CODEX_HOME";

/// Where a plugin describes itself.
pub const MANIFESTS: [&str; 2] = [".codex-plugin/plugin.json", ".claude-plugin/plugin.json"];

pub const SYNTAX: Syntax = Syntax { toml: true, ..Syntax::STRICT_JSONC };

/// A model in the client's bundled catalogue. Each of them has tool search.
pub struct CatalogueRow {
    /// Any id that starts with this one is taken for it.
    pub id: &'static str,
    pub window: u64,
    /// Whether tools are called from a script, rather than one by one.
    pub code_mode: bool,
    /// Whether the tool that lists agent roles is deferred too.
    pub defers_roles: bool,
}

const fn scripted(id: &'static str, window: u64) -> CatalogueRow {
    CatalogueRow { id, window, code_mode: true, defers_roles: false }
}

pub struct Rules {
    /// The first is the default.
    pub models: &'static [CatalogueRow],
    /// The longest that a namespace, `__` and a tool's name can be together.
    pub name_bytes: usize,
    /// The size from which a schema is cut down.
    pub schema_bytes: usize,
    /// How much of the first line of its instructions stays when a server is deferred.
    pub summary_chars: usize,
    /// The room for those lines, less what the client's own take.
    pub summaries_bytes: usize,
    /// The default of `project_doc_max_bytes`.
    pub project_doc_bytes: u64,
    /// How much of the summary of its memories is sent.
    pub memories_bytes: usize,
    pub skill_description_chars: usize,
    /// The share of the window for the list of skills, at 4 bytes a token.
    pub skills_percent: u64,
    /// What the built-in skills take of that.
    pub own_skills_tokens: u64,
}

/// Observed on 2026-12-25.
pub const RELEASES: Dated<Rules> = Dated(&[Claim(
    Version(0, 177, 3),
    Rules {
        models: &[
            scripted("gpt-6.3-astra", 272_000),
            scripted("gpt-6.2-astra", 272_000),
            scripted("gpt-6.2-sol", 500_000),
            scripted("gpt-6.1-sol", 500_000),
            scripted("gpt-6.1-terra", 500_000),
            scripted("gpt-6-astra", 272_000),
            scripted("gpt-6-sol", 272_000),
            scripted("gpt-6-luna", 272_000),
            scripted("gpt-5.6-sol", 272_000),
            scripted("gpt-5.6-terra", 272_000),
            CatalogueRow { defers_roles: true, ..scripted("gpt-5.6-luna", 272_000) },
            CatalogueRow { id: "gpt-5.5", window: 272_000, code_mode: false, defers_roles: true },
            scripted("gpt-daybreak-blue-latest", 272_000),
            scripted("gpt-daybreak-red-latest", 372_000),
        ],
        name_bytes: 128,
        schema_bytes: 5000,
        summary_chars: 250,
        summaries_bytes: 3974,
        project_doc_bytes: 32 << 10,
        memories_bytes: 10_000,
        skill_description_chars: 1024,
        skills_percent: 2,
        own_skills_tokens: 50,
    },
    Basis::Observed,
)]);

impl Rules {
    /// The catalogue's row for a model, whose id may start with its provider.
    pub fn row_of(&self, id: Option<&str>) -> Option<&'static CatalogueRow> {
        let id = id?.split_once('/').map_or(id?, |(_, bare)| bare);
        self.models.iter().find(|model| id.starts_with(model.id))
    }
}
