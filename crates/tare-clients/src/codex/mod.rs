//! Codex CLI.

mod config;
mod listing;
mod own;
mod probe;
mod request;
mod servers;
mod transcript;

use std::path::{Path, PathBuf};

use tare_setup::client::Location;
use tare_setup::deferral::posture;
use tare_setup::files::client_file::ClientFile;
use tare_setup::files::settings::{Layer, Settings};
use tare_setup::files::trust::Trust;
use tare_setup::installed::Installation;
use tare_setup::listing::Listing;
use tare_setup::servers::handshake::{Handshake, Paging, StatedVersion};
use tare_setup::servers::policy::ToolKeys;
use tare_setup::{Client, Context, Levers, Placement, Served, ServerEntry, Setup, opened};
use tare_stream::{Item, ItemKind, Load, Mode, Posture, Scope};

/// Observed.
const HANDSHAKE: Handshake = Handshake {
    name: "codex-mcp-client",
    title: Some("Codex"),
    version: StatedVersion::OfRelease("0.177.3"),
    discovers_first: true,
    revision: "2025-06-18",
    capabilities: r#"{"experimental":{"codex/auth-change":{}},
        "extensions":{"codex/connection-lease":{}},"elicitation":{"form":{},"url":{}}}"#,
    paging: Paging::AllOrNothing,
    lists_undeclared: true,
};

pub(crate) static CODEX: Client = Client {
    id: "codex",
    title: "Codex CLI",
    installation: Some(Installation {
        in_home: &[".local/bin/codex"],
        kept: &[".codex/packages/standalone/releases/"],
        ..Installation::npm("codex", "@openai/codex")
    }),
    managed_dir: if cfg!(unix) { Some("/etc/codex") } else { None },
    variables: &["CODEX_HOME"],
    try_syntax: Some(config::SYNTAX),
    signs: &[Location::User(&config::SIGNS), Location::Downward(&[".codex/config.toml"])],
    weak_signs: &[".codex/agents", ".codex/skills"],
    own_configs: &["*.toml"],
    tool_keys: ToolKeys { allow: Some("enabled_tools"), deny: Some("disabled_tools"), pin: None },
    own_load: Some(own::TABLE),
    own_rules: own::RULES,
    unseen: &["ChatGPT apps, and text that hooks inject"],
    levers: Some(Levers {
        user_file: "$CODEX_HOME/config.toml",
        overridable: &["/mcp_servers/*", "/plugins/*"],
        own_files: &[],
    }),
    requests: Some(&request::REQUESTS),
    handshake: HANDSHAKE,
    ..Client::NO_RECORD
};

opened!(Codex {
    /// The project's files that do not apply, because it is not trusted.
    ignored: Vec<Layer>,
    /// From the project's root down to the folder in which the client starts.
    folders: Vec<PathBuf>,
    home: Option<PathBuf>,
    trust: Trust,
    /// What the client has on record, whatever `--trust` says.
    recorded_trust: Option<bool>,
    /// The size so far of the lines that deferred servers leave.
    summaries_bytes: usize,
});

impl Setup for Codex {
    fn learning(&self) -> Option<&dyn tare_setup::own_load::Learning> {
        Some(self)
    }

    fn read_settings(&mut self) -> Settings {
        self.load()
    }

    fn has_recorded_trust(&self) -> bool {
        self.recorded_trust == Some(true)
    }

    fn configured_model(&self) -> Option<String> {
        let default = config::rules(&self.cx).models[0].id;
        Some(self.settings.get("/model").as_str().unwrap_or(default).to_owned())
    }

    fn window(&self, model: Option<&str>) -> Option<u64> {
        let listed = config::listed(&self.cx, model).map(|model| model.window);
        self.settings.get("/model_context_window").as_u64().or(listed)
    }

    fn servers(&self) -> Vec<ServerEntry> {
        self.cx.warn_of_settings();
        servers::configured(&self.cx, self)
    }

    fn servers_in(&self, file: &Path) -> Vec<ServerEntry> {
        let cx = &self.cx;
        let layer = ClientFile::own(cx, Scope::Given, file.to_owned()).load(cx, config::SYNTAX);
        servers::finish(cx, servers::gather(cx, &Settings::from_iter(layer)), true)
    }

    fn present(&mut self, entry: &ServerEntry, served: &Served) -> Vec<Item> {
        self.as_sent(entry, served)
    }

    fn list(&self, listing: &mut Listing) {
        self.cx.warn_of_settings();
        listing::list(listing, self);
    }

    fn posture(&self, _: bool) -> Posture {
        let posture = by_model(&self.cx, &self.settings);
        self.cx.warn_of_settings();
        posture
    }

    /// A server's heading is deferred with its tools, and with some models so are the agent roles.
    fn place(&self, posture: &Posture, item: &Item) -> Placement {
        let model = config::listed(&self.cx, self.cx.model.as_deref());
        match item.kind {
            ItemKind::Instructions if posture.mode == Mode::DefersAll && !item.pinned => {
                Placement::because(Load::Deferred, "only their first line is sent up front")
            }
            ItemKind::Agent if model.is_some_and(|model| model.defers_roles) => {
                Placement::because(Load::Deferred, "the tool that lists it is deferred")
            }
            _ => Placement::by_mode(posture.mode, item),
        }
    }
}

fn by_model(cx: &Context, settings: &Settings) -> Posture {
    let (mode, reason) = match config::listed(cx, cx.model.as_deref()) {
        Some(_) => (Mode::DefersAll, "the model has tool search, so each server leaves one line"),
        None => (
            Mode::LoadsUpfront,
            "the model is not in Codex CLI's catalogue, so it has no tool search",
        ),
    };
    let basis = config::RELEASES.basis_here(cx);
    Posture {
        sources: settings
            .strongest_first()
            .map(|layer| layer.source(&layer.value, &["model"]))
            .collect(),
        pays_in_full_if: vec![
            "a flag or a profile picks a model that has no tool search".to_owned(),
        ],
        ..posture(cx, mode, basis, reason)
    }
}
