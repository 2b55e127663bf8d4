//! Codex CLI.

mod config;
mod levers;
mod listing;
mod own;
mod present;
mod probe;
mod request;
mod schema;
mod servers;
mod skills;
mod table;

use std::path::Path;

use tare_setup::deferral::posture;
use tare_setup::files::client_file::ClientFile;
use tare_setup::files::places::file_name;
use tare_setup::files::settings::Settings;
use tare_setup::release::npm_version;
use tare_setup::servers::handshake::{Handshake, Paging, StatedVersion};
use tare_setup::{ChosenModel, Client, Context, Placement, Served, ServerEntry, Setup};
use tare_stream::{Item, ItemKind, Load, Mode, Posture, Scope};

use self::config::Config;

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
    open: |cx| Box::new(Codex { config: Config::load(&cx), cx, summaries_bytes: 0 }),
    installed_version: |cx| npm_version(cx, "codex", "@openai/codex"),
    managed_dir: if cfg!(unix) { Some("/etc/codex") } else { None },
    variables: &["CODEX_HOME"],
    try_syntax: Some(table::SYNTAX),
    signs: (&table::SIGNS, &[".codex/config.toml"]),
    weak_signs: &[".codex/agents", ".codex/skills"],
    other_config: |path| file_name(path).ends_with(".toml"),
    tool_policy: |entry, policy| {
        policy.allow_only(entry, "enabled_tools");
        policy.deny(entry, "disabled_tools");
    },
    own_load: Some(own::TABLE),
    own_rules: own::RULES,
    unseen: &["ChatGPT apps, memories, and text that hooks inject"],
    levers: Some(&levers::LEVERS),
    requests: Some(&request::REQUESTS),
    handshake: HANDSHAKE,
    ..Client::NO_RECORD
};

struct Codex {
    cx: Context,
    config: Config,
    /// The size so far of the lines that deferred servers leave.
    summaries_bytes: usize,
}

impl Setup for Codex {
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
            .or(config.settings.get("/model").as_str())
            .unwrap_or(table::rules(cx).models[0].id);
        let window = table::listed(cx, Some(id)).map(|model| model.window);
        let context_window = config.settings.get("/model_context_window").as_u64().or(window);
        ChosenModel { id: Some(id.to_owned()), context_window }
    }

    fn servers(&self) -> Vec<ServerEntry> {
        self.cx.warn_of_settings();
        servers::configured(&self.cx, &self.config)
    }

    fn servers_in(&self, file: &Path) -> Vec<ServerEntry> {
        let cx = &self.cx;
        let layer = ClientFile::own(cx, Scope::Given, file.to_owned()).load(cx, table::SYNTAX);
        servers::finish(cx, servers::gather(cx, &Settings::from_iter(layer)), true)
    }

    fn present(&mut self, entry: &ServerEntry, served: &Served) -> Vec<Item> {
        let summaries_bytes = &mut self.summaries_bytes;
        present::Namespaces { cx: &self.cx, summaries_bytes }.present(entry, served)
    }

    fn listing(&self) -> Vec<Item> {
        self.cx.warn_of_settings();
        listing::list(&self.cx, &self.config)
    }

    fn posture(&self, _: bool) -> Posture {
        let posture = by_model(&self.cx, self.settings());
        self.cx.warn_of_settings();
        posture
    }

    /// A server's heading is deferred with its tools, and with some models so are the agent roles.
    fn place(&self, posture: &Posture, item: &Item) -> Placement {
        let model = table::listed(&self.cx, self.cx.model.as_deref());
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
    let (mode, reason) = match table::listed(cx, cx.model.as_deref()) {
        Some(_) => (Mode::DefersAll, "the model has tool search, so each server leaves one line"),
        None => (
            Mode::LoadsUpfront,
            "the model is not in Codex CLI's catalogue, so it has no tool search",
        ),
    };
    let basis = table::RELEASES.basis_here(cx);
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
