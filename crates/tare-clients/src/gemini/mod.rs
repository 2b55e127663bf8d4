//! Gemini CLI.

mod config;
mod listing;
mod own;
mod probe;
mod request;
mod servers;

use std::path::Path;

use tare_setup::client::Location;
use tare_setup::deferral::posture;
use tare_setup::files::client_file::ClientFile;
use tare_setup::files::settings::{Layer, Settings};
use tare_setup::files::trust::Trust;
use tare_setup::installed::Installation;
use tare_setup::listing::Listing;
use tare_setup::servers::handshake::{Handshake, Paging, StatedVersion};
use tare_setup::servers::policy::ToolKeys;
use tare_setup::servers::tools::Registry;
use tare_setup::{Client, Levers, Served, ServerEntry, Setup, opened};
use tare_stream::{Item, Mode, Posture, Scope};

pub use self::config::trust_by_rules;

pub const TOOL_KEYS: ToolKeys =
    ToolKeys { allow: Some("includeTools"), deny: Some("excludeTools"), pin: None };

/// Observed.
const HANDSHAKE: Handshake = Handshake {
    name: "gemini-cli-mcp-client",
    version: StatedVersion::OfRelease("0.72.0"),
    capabilities: r#"{"roots":{"listChanged":true}}"#,
    paging: Paging::FirstPage,
    lists_undeclared: false,
    ..Handshake::NO_RECORD
};

pub(crate) static GEMINI: Client = Client {
    id: "gemini",
    title: "Gemini CLI",
    installation: Some(Installation::npm("gemini", "@google/gemini-cli")),
    managed_dir: Some(config::MANAGED_DIR),
    variables: &[
        "GEMINI_MODEL",
        "GEMINI_CLI_HOME",
        "GEMINI_SYSTEM_MD",
        "GEMINI_CLI_TRUST_WORKSPACE",
        "GEMINI_CLI_SYSTEM_SETTINGS_PATH",
        "GEMINI_CLI_SYSTEM_DEFAULTS_PATH",
    ],
    try_syntax: Some(config::SYNTAX),
    signs: &[Location::User(&config::SIGNS), Location::Project(".gemini/settings.json")],
    weak_signs: &["GEMINI.md", ".gemini/skills", ".gemini/agents"],
    own_configs: &[".gemini/settings.json", "gemini-cli/settings.json", "GeminiCli/settings.json"],
    tool_keys: TOOL_KEYS,
    cap: Some(config::CAP),
    own_load: Some(own::TABLE),
    own_rules: own::RULES,
    levers: Some(Levers {
        user_file: "$GEMINI_CLI_HOME/.gemini/settings.json",
        overridable: &["/mcp/excluded", "/agents/overrides/*"],
        own_files: &[],
    }),
    requests: Some(&request::REQUESTS),
    handshake: HANDSHAKE,
    ..Client::NO_RECORD
};

opened!(Gemini {
    /// The project's file, if it does not apply for want of trust.
    ignored: Option<Layer>,
    /// The user's `.gemini` folder.
    home: Option<ClientFile>,
    trust: Trust,
    /// What the client has on record, whatever `--trust` says.
    recorded_trust: Option<bool>,
    registry: Registry,
});

impl Setup for Gemini {
    fn read_settings(&mut self) -> Settings {
        self.load()
    }

    fn has_recorded_trust(&self) -> bool {
        self.recorded_trust == Some(true)
    }

    fn configured_model(&self) -> Option<String> {
        let configured = self.settings.get("/model/name").as_str();
        self.cx.client_variable("GEMINI_MODEL").or(configured).map(str::to_owned)
    }

    fn window(&self, model: Option<&str>) -> Option<u64> {
        let mut rows = config::rules(&self.cx).windows.iter();
        Some(rows.find(|row| model.unwrap_or_default().starts_with(row.0))?.1)
    }

    fn servers(&self) -> Vec<ServerEntry> {
        self.cx.warn_of_settings();
        servers::entries(&self.cx, self)
    }

    fn servers_in(&self, file: &Path) -> Vec<ServerEntry> {
        let cx = &self.cx;
        let layer = ClientFile::own(cx, Scope::Given, file.to_owned()).load(cx, config::SYNTAX);
        let alone = Self {
            cx: cx.clone(),
            settings: Settings::from_iter(layer),
            ignored: None,
            home: None,
            trust: Trust::Given,
            recorded_trust: None,
            registry: Registry::default(),
        };
        servers::entries(cx, &alone)
    }

    fn present(&mut self, entry: &ServerEntry, served: &Served) -> Vec<Item> {
        self.as_sent(entry, served)
    }

    fn list(&self, listing: &mut Listing) {
        self.cx.warn_of_settings();
        listing::list(listing, self);
    }

    fn posture(&self, _: bool) -> Posture {
        let reason = "no deferral on record for Gemini CLI, which sends every tool in full";
        posture(&self.cx, Mode::LoadsUpfront, config::RELEASES.basis_here(&self.cx), reason)
    }
}
