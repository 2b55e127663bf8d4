//! Gemini CLI.

mod config;
mod levers;
mod listing;
mod own;
mod present;
mod probe;
mod request;
mod servers;
mod table;

use std::path::Path;

use tare_setup::deferral::posture;
use tare_setup::files::client_file::ClientFile;
use tare_setup::files::places;
use tare_setup::files::settings::Settings;
use tare_setup::files::trust::Trust;
use tare_setup::release::npm_version;
use tare_setup::servers::handshake::{Handshake, Paging, StatedVersion};
use tare_setup::servers::tools::Registry;
use tare_setup::{ChosenModel, Client, Context, Served, ServerEntry, Setup};
use tare_stream::{Item, Mode, Posture, Scope};

use self::config::Config;
pub use self::config::trust_by_rules;
pub use self::servers::tool_policy;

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
    open: |cx| Box::new(Gemini { config: Config::load(&cx), cx, registry: Registry::default() }),
    installed_version: |cx| npm_version(cx, "gemini", "@google/gemini-cli"),
    managed_dir: Some(table::MANAGED_DIR),
    variables: &[
        "GEMINI_MODEL",
        "GEMINI_CLI_HOME",
        "GEMINI_SYSTEM_MD",
        "GEMINI_CLI_TRUST_WORKSPACE",
        "GEMINI_CLI_SYSTEM_SETTINGS_PATH",
        "GEMINI_CLI_SYSTEM_DEFAULTS_PATH",
    ],
    try_syntax: Some(table::SYNTAX),
    signs: (&table::SIGNS, &[]),
    weak_signs: &["GEMINI.md", ".gemini/skills", ".gemini/agents"],
    other_sign: |cx| places::is_there(&cx.project.join(".gemini/settings.json")),
    other_config: |path| {
        [".gemini/settings.json", "gemini-cli/settings.json", "GeminiCli/settings.json"]
            .iter()
            .any(|ending| path.ends_with(ending))
    },
    tool_policy,
    cap: Some(table::CAP),
    own_load: Some(own::TABLE),
    own_rules: own::RULES,
    unseen: &["instruction files below the project, once a tool touches their folder"],
    levers: Some(&levers::LEVERS),
    requests: Some(&request::REQUESTS),
    handshake: HANDSHAKE,
    ..Client::NO_RECORD
};

struct Gemini {
    cx: Context,
    config: Config,
    registry: Registry,
}

impl Setup for Gemini {
    fn context(&self) -> &Context {
        &self.cx
    }

    fn context_mut(&mut self) -> &mut Context {
        &mut self.cx
    }

    fn settings(&self) -> &Settings {
        &self.config.settings
    }

    fn has_recorded_trust(&self) -> bool {
        self.config.recorded_trust == Some(true)
    }

    fn model(&self, asked: Option<&str>) -> ChosenModel {
        let (cx, config) = (&self.cx, &self.config);
        let id = asked
            .or(cx.client_variable("GEMINI_MODEL"))
            .or(config.settings.get("/model/name").as_str());
        let row =
            table::rules(cx).windows.iter().find(|row| id.unwrap_or_default().starts_with(row.0));
        ChosenModel { id: id.map(str::to_owned), context_window: row.map(|row| row.1) }
    }

    fn servers(&self) -> Vec<ServerEntry> {
        self.cx.warn_of_settings();
        servers::entries(&self.cx, &self.config)
    }

    fn servers_in(&self, file: &Path) -> Vec<ServerEntry> {
        let cx = &self.cx;
        let layer = ClientFile::own(cx, Scope::Given, file.to_owned()).load(cx, table::SYNTAX);
        let settings = Settings::from_iter(layer);
        let config = Config {
            settings,
            ignored: None,
            home: None,
            trust: Trust::Given,
            recorded_trust: None,
        };
        servers::entries(cx, &config)
    }

    fn present(&mut self, entry: &ServerEntry, served: &Served) -> Vec<Item> {
        present::Declarations { cx: &self.cx, registry: &mut self.registry }.present(entry, served)
    }

    fn listing(&self) -> Vec<Item> {
        self.cx.warn_of_settings();
        listing::list(&self.cx, &self.config)
    }

    fn posture(&self, _: bool) -> Posture {
        let reason = "no deferral on record for Gemini CLI, which sends every tool in full";
        posture(&self.cx, Mode::LoadsUpfront, table::RELEASES.basis_here(&self.cx), reason)
    }
}
