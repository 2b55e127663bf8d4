//! OpenCode.

mod agents;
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
use tare_setup::files::places::file_name;
use tare_setup::files::settings::Settings;
use tare_setup::release::{npm_version, numbers};
use tare_setup::servers::handshake::{Handshake, Paging, StatedVersion};
use tare_setup::servers::tools::Registry;
use tare_setup::{ChosenModel, Client, Context, Served, ServerEntry, Setup};
use tare_stream::{Basis, Item, Mode, Posture, Scope, Setting};

use self::config::{Config, is_on};

const CODE_MODE: &str = "OPENCODE_EXPERIMENTAL_CODE_MODE";

/// Observed.
const HANDSHAKE: Handshake = Handshake {
    name: "opencode",
    version: StatedVersion::OfRelease("1.19.5"),
    capabilities: r#"{"roots":{}}"#,
    paging: Paging::AllOrNothing,
    lists_undeclared: false,
    ..Handshake::NO_RECORD
};

pub(crate) static OPENCODE: Client = Client {
    id: "opencode",
    title: "OpenCode",
    open: |cx| Box::new(OpenCode { config: Config::load(&cx), cx, registry: Registry::default() }),
    installed_version: |cx| npm_version(cx, "opencode", "opencode-ai"),
    managed_dir: Some(table::MANAGED_DIR),
    variables: &[
        "OPENCODE_CONFIG",
        "OPENCODE_CONFIG_DIR",
        "XDG_CONFIG_HOME",
        "OPENCODE_DISABLE_*",
        "OPENCODE_EXPERIMENTAL*",
    ],
    try_syntax: Some(table::SYNTAX),
    signs: (&table::SIGNS, &[table::FILES[0], table::FILES[1], ".opencode"]),
    other_sign: |cx| cx.client_variable(config::INLINE).is_some(),
    other_config: |path| {
        table::FILES.contains(&file_name(path)) || path.ends_with("opencode/config.json")
    },
    own_load: Some(own::TABLE),
    own_rules: own::RULES,
    unseen: &[
        "tools written as scripts, plugins, a primary agent's prompt, and an organisation's remote configuration",
    ],
    levers: Some(&levers::LEVERS),
    requests: Some(&request::REQUESTS),
    handshake: HANDSHAKE,
    ..Client::NO_RECORD
};

struct OpenCode {
    cx: Context,
    config: Config,
    registry: Registry,
}

fn major_version(cx: &Context) -> Option<u32> {
    numbers(cx.version.as_deref()?).first().copied()
}

impl Setup for OpenCode {
    fn context(&self) -> &Context {
        &self.cx
    }

    fn context_mut(&mut self) -> &mut Context {
        &mut self.cx
    }

    fn settings(&self) -> &Settings {
        &self.config.settings
    }

    fn model(&self, asked: Option<&str>) -> ChosenModel {
        let config = &self.config;
        let configured = config.settings.get("/model").as_str();
        // The model goes into the stream, so a reference to a variable or a file is not followed.
        let id = asked.or(configured.filter(|id| !id.contains('{')));
        let window = |id: &str| {
            let (provider, model) = id.split_once('/')?;
            let providers = config.settings.merged("/provider");
            providers[provider]["models"][model]["limit"]["context"].as_u64()
        };
        ChosenModel { id: id.map(str::to_owned), context_window: id.and_then(window) }
    }

    fn servers(&self) -> Vec<ServerEntry> {
        self.cx.warn_of_settings();
        servers::entries(&self.cx, &self.config)
    }

    fn servers_in(&self, file: &Path) -> Vec<ServerEntry> {
        let cx = &self.cx;
        let layer = ClientFile::own(cx, Scope::Given, file.to_owned()).load(cx, table::SYNTAX);
        servers::entries(cx, &Config { settings: Settings::from_iter(layer), folders: Vec::new() })
    }

    fn present(&mut self, entry: &ServerEntry, served: &Served) -> Vec<Item> {
        present::Functions { cx: &self.cx, registry: &mut self.registry }.present(entry, served)
    }

    fn listing(&self) -> Vec<Item> {
        self.cx.warn_of_settings();
        listing::list(&self.cx, &self.config)
    }

    fn posture(&self, _: bool) -> Posture {
        let cx = &self.cx;
        let basis = table::RELEASES.basis_here(cx);
        let model = cx.model.as_deref().unwrap_or_default();
        if table::RELEASES.here(cx).unobserved_models.iter().any(|part| model.contains(part)) {
            cx.warn(cx.warning("OpenCode rewrites schemas for this model; they are counted as other models get them"));
        }
        let switch = [CODE_MODE, "OPENCODE_EXPERIMENTAL"]
            .into_iter()
            .find(|name| cx.client_variable(name).is_some());
        let switch = switch.filter(|name| is_on(cx, name));
        if switch.is_some() || major_version(cx) >= Some(2) {
            let reason = "Code Mode sends a catalogue of TypeScript signatures in place of the tools, \
                          so their cost per request is unknown";
            cx.warn(cx.warning(reason));
            let setting = switch
                .map(|name| Setting { variable: Some(name.to_owned()), ..Setting::default() });
            let basis = if switch.is_some() { basis } else { Basis::Inferred };
            Posture { setting, ..posture(cx, Mode::SettingUnresolved, basis, reason) }
        } else {
            posture(
                cx,
                Mode::LoadsUpfront,
                basis,
                "outside Code Mode, OpenCode sends every tool in full",
            )
        }
    }
}
