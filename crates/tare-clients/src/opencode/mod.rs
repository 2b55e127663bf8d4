//! OpenCode.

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
use tare_setup::files::settings::Settings;
use tare_setup::installed::Installation;
use tare_setup::listing::Listing;
use tare_setup::release::numbers;
use tare_setup::servers::handshake::{Handshake, Paging, StatedVersion};
use tare_setup::servers::tools::Registry;
use tare_setup::{Client, Context, Levers, Served, ServerEntry, Setup, opened};
use tare_stream::{Basis, Item, Mode, Posture, Scope, Setting};

use self::config::is_on;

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
    installation: Some(Installation::npm("opencode", "opencode-ai")),
    managed_dir: Some(config::MANAGED_DIR),
    variables: &[
        "OPENCODE_CONFIG",
        "OPENCODE_CONFIG_DIR",
        "XDG_CONFIG_HOME",
        "OPENCODE_DISABLE_*",
        "OPENCODE_EXPERIMENTAL*",
    ],
    try_syntax: Some(config::SYNTAX),
    signs: &[
        Location::User(&config::SIGNS),
        Location::Variable(config::INLINE),
        Location::Downward(&[config::FILES[0], config::FILES[1], ".opencode"]),
    ],
    own_configs: &[config::FILES[0], config::FILES[1], "opencode/config.json"],
    own_load: Some(own::TABLE),
    own_rules: own::RULES,
    unseen: &[
        "tools written as scripts, plugins, a primary agent's prompt, and an organisation's remote configuration",
    ],
    levers: Some(Levers {
        user_file: "$XDG_CONFIG_HOME/opencode/opencode.json",
        overridable: &["/mcp/*", "/permission/*"],
        own_files: &[],
    }),
    requests: Some(&request::REQUESTS),
    handshake: HANDSHAKE,
    ..Client::NO_RECORD
};

fn major_version(cx: &Context) -> Option<u32> {
    numbers(cx.version.as_deref()?).first().copied()
}

opened!(OpenCode {
    /// The folders that may hold agents and skills, the weakest first.
    folders: Vec<ClientFile>,
    registry: Registry,
});

impl Setup for OpenCode {
    fn read_settings(&mut self) -> Settings {
        self.load()
    }

    /// The model goes into the stream, so a reference to a variable or a file is not followed.
    fn configured_model(&self) -> Option<String> {
        self.settings.get("/model").as_str().filter(|id| !id.contains('{')).map(str::to_owned)
    }

    fn window(&self, model: Option<&str>) -> Option<u64> {
        let (provider, model) = model?.split_once('/')?;
        self.settings.merged("/provider")[provider]["models"][model]["limit"]["context"].as_u64()
    }

    fn servers(&self) -> Vec<ServerEntry> {
        self.cx.warn_of_settings();
        servers::entries(&self.cx, &self.settings, &self.folders)
    }

    fn servers_in(&self, file: &Path) -> Vec<ServerEntry> {
        let cx = &self.cx;
        let layer = ClientFile::own(cx, Scope::Given, file.to_owned()).load(cx, config::SYNTAX);
        servers::entries(cx, &Settings::from_iter(layer), &[])
    }

    fn present(&mut self, entry: &ServerEntry, served: &Served) -> Vec<Item> {
        self.as_sent(entry, served)
    }

    fn list(&self, listing: &mut Listing) {
        self.cx.warn_of_settings();
        listing::list(listing, self);
    }

    fn posture(&self, _: bool) -> Posture {
        let cx = &self.cx;
        let basis = config::RELEASES.basis_here(cx);
        let model = cx.model.as_deref().unwrap_or_default();
        if config::RELEASES.here(cx).unobserved_models.iter().any(|part| model.contains(part)) {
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
