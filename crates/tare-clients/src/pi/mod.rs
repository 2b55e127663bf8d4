//! Pi, as 1.10.0 was seen to behave.

mod listing;
mod own;
mod request;
mod servers;

use std::path::Path;

use tare_setup::client::{Location, Readers, ServerFormat};
use tare_setup::deferral::posture;
use tare_setup::files::places;
use tare_setup::files::settings::Settings;
use tare_setup::files::syntax::{Stance, Syntax};
use tare_setup::files::trust::Trust;
use tare_setup::installed::Installation;
use tare_setup::listing::Listing;
use tare_setup::release::{Claim, Dated, Version};
use tare_setup::servers::dialect::Form;
use tare_setup::servers::draft::Draft;
use tare_setup::servers::handshake::{Handshake, Paging, StatedVersion};
use tare_setup::{Client, Context, Served, ServerEntry, Setup, opened};
use tare_stream::{Basis, Item, Mode, Posture};

const HOME: &str = "$PI_CODING_AGENT_DIR";
const USER_SERVERS: Location = Location::User(&["$PI_CODING_AGENT_DIR/mcp.json"]);
const PROJECT_SERVERS: Location = Location::Project(".pi/mcp.json");

const FORMAT: ServerFormat = ServerFormat {
    syntax: Syntax {
        byte_order_mark: Stance::Accepts,
        utf16: Stance::Refuses,
        comments: Stance::Refuses,
        trailing_commas: Stance::Refuses,
        numbers: Stance::Refuses,
        ..Syntax::JSON
    },
    forms: &[Form::Braced, Form::Bare, Form::OnlyInEnvAndHeaders],
    ..ServerFormat::USUAL
};

/// What may differ from release to release.
struct Rules {
    name_chars: usize,
    /// How much of a server's description stays while its tools are deferred.
    summary_chars: usize,
}

const RELEASES: Dated<Rules> = Dated(&[Claim(
    Version(1, 10, 0),
    Rules { name_chars: 64, summary_chars: 250 },
    Basis::Observed,
)]);

/// From the source of 1.10.0; the paging was observed.
const HANDSHAKE: Handshake = Handshake {
    name: "pi",
    version: StatedVersion::OfRelease("1.10.0"),
    capabilities: r#"{"roots":{}}"#,
    paging: Paging::UntilInDoubt,
    lists_undeclared: false,
    ..Handshake::NO_RECORD
};

pub(crate) static PI: Client = Client {
    id: "pi",
    title: "Pi",
    installation: Some(Installation::npm("pi", "@earendil-works/pi-coding-agent")),
    variables: &["PI_CODING_AGENT_DIR"],
    files: &[
        (USER_SERVERS, Readers::ThisClient, FORMAT),
        (PROJECT_SERVERS, Readers::ThisClient, FORMAT),
    ],
    // What is sent of one server depends on the others, so their files are settings too.
    settings: &[
        USER_SERVERS,
        Location::User(&["$PI_CODING_AGENT_DIR/settings.json"]),
        PROJECT_SERVERS,
        Location::Project(".pi/settings.json"),
    ],
    try_syntax: Some(Syntax::JSONC),
    signs: &[
        Location::User(&["$PI_CODING_AGENT_DIR/settings.json"]),
        Location::Downward(&[
            ".pi/settings.json",
            ".pi/skills",
            ".pi/SYSTEM.md",
            ".pi/APPEND_SYSTEM.md",
        ]),
    ],
    own_load: Some(own::TABLE),
    own_rules: own::RULES,
    requests: Some(&request::REQUESTS),
    unseen: &["the tools and text that extensions add"],
    handshake: HANDSHAKE,
    ..Client::NO_RECORD
};

opened!(Pi);

impl Setup for Pi {
    fn trusts(&self, settings: &Settings) -> bool {
        recorded_trust(&self.cx, settings) == Some(true)
    }

    fn reads_project(&self, settings: &Settings) -> Trust {
        trust(&self.cx, settings)
    }

    fn configured_model(&self) -> Option<String> {
        let model = self.settings.get("/defaultModel").as_str()?;
        let provider = self.settings.get("/defaultProvider").as_str();
        Some(provider.map_or(model.to_owned(), |provider| format!("{provider}/{model}")))
    }

    fn adapt(&self, draft: &mut Draft) {
        servers::adapt(&self.cx, &self.settings, draft);
    }

    fn present(&mut self, entry: &ServerEntry, served: &Served) -> Vec<Item> {
        servers::present(&self.cx, &self.settings, entry, served)
    }

    fn list(&self, listing: &mut Listing) {
        listing::list(listing, &self.settings);
    }

    fn deferral(&self) -> Posture {
        let reason = "Pi sends one line for each server, and only the tools that are `direct`";
        posture(&self.cx, Mode::DefersAll, RELEASES.basis_here(&self.cx), reason)
    }
}

fn trust(cx: &Context, settings: &Settings) -> Trust {
    Trust::new(cx, recorded_trust(cx, settings))
}

/// The decision for the nearest folder that has one, or else the user's default.
fn recorded_trust(cx: &Context, settings: &Settings) -> Option<bool> {
    let file = places::resolve(cx, HOME)?.join("trust.json");
    let saved = cx.own_files().json(&file).quietly().map(|file| file.object).unwrap_or_default();
    let decision = |folder: &Path| saved.get(folder.to_str()?)?.as_bool();
    let mut own = settings.strongest_first().filter(|layer| !layer.is_in_repository());
    let default = own.find_map(|layer| match layer.value["defaultProjectTrust"].as_str()? {
        "always" => Some(true),
        "never" => Some(false),
        _ => None,
    });
    cx.project.ancestors().find_map(decision).or(default)
}
