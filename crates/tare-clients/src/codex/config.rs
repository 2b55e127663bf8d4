//! Codex CLI's `config.toml` files, its trust in the project, and its plugins.

use std::path::{Path, PathBuf};

use serde_json::Value;
use tare_setup::Context;
use tare_setup::files::client_file::ClientFile;
use tare_setup::files::places::{self, file_name};
use tare_setup::files::settings::{Layer, Settings};
use tare_setup::files::syntax::{Stance, Syntax};
use tare_setup::files::trust::Trust;
use tare_setup::files::values::{members, strings};
use tare_setup::release::{Claim, Dated, Version, numbers};
use tare_stream::{Basis, Scope};

use super::Codex;

impl Codex {
    pub fn load(&mut self) -> Settings {
        let cx = &self.cx;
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
        (self.ignored, self.folders, self.home) = (ignored, folders, home);
        (self.trust, self.recorded_trust) = (trust, recorded_trust);
        settings
    }

    /// `name` in each folder of the project, from the root down.
    pub fn in_project(&self, name: &str) -> Vec<ClientFile> {
        let cx = &self.cx;
        let trusted = self.trust == Trust::Given;
        self.folders.iter().map(|folder| ClientFile::project(cx, folder, name, trusted)).collect()
    }

    /// The plugins that are installed and enabled.
    pub fn plugins(&self) -> Vec<CodexPlugin> {
        let cx = &self.cx;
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
            let manifest =
                MANIFESTS.iter().find_map(|file| folder.join(file).load(cx, Syntax::JSON))?;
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

pub const HOME: &str = "$CODEX_HOME";

/// Any of these shows that the client is in use.
pub const SIGNS: [&str; 3] =
    ["$CODEX_HOME/config.toml", "$CODEX_HOME/AGENTS.md", "$CODEX_HOME/sessions"];

/// Where a plugin describes itself.
pub const MANIFESTS: [&str; 2] = [".codex-plugin/plugin.json", ".claude-plugin/plugin.json"];

pub const SYNTAX: Syntax = Syntax {
    toml: true,
    byte_order_mark: Stance::Accepts,
    utf16: Stance::Refuses,
    numbers: Stance::Refuses,
    ..Syntax::JSONC
};

/// All that a server gets of the shell on Unix, besides its `env_vars`. The certificate settings
/// were not observed; they let a launcher work behind a proxy and change no list.
pub const INHERITED: &[&str] = &[
    "HOME",
    "LANG",
    "LC_ALL",
    "LOGNAME",
    "PATH",
    "SHELL",
    "TERM",
    "TMPDIR",
    "TZ",
    "USER",
    "__CF_USER_TEXT_ENCODING",
    "NODE_EXTRA_CA_CERTS",
    "SSL_CERT_FILE",
];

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

pub fn rules(cx: &Context) -> &'static Rules {
    RELEASES.here(cx)
}

/// The catalogue's row for a model, whose id may start with its provider.
pub fn listed(cx: &Context, id: Option<&str>) -> Option<&'static CatalogueRow> {
    let id = id?;
    let id = id.split_once('/').map_or(id, |(_, bare)| bare);
    rules(cx).models.iter().find(|model| id.starts_with(model.id))
}
