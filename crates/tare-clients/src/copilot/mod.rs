//! GitHub Copilot CLI, as 1.0.102 was seen to behave with a provider of the user's own.

mod config;
mod listing;
mod own;
mod request;
mod servers;

use std::path::Path;

use tare_setup::client::{Location, Readers, ServerFormat};
use tare_setup::files::client_file::ClientFile;
use tare_setup::files::places;
use tare_setup::files::settings::Settings;
use tare_setup::files::syntax::{Stance, Syntax};
use tare_setup::files::values::strings;
use tare_setup::installed::Installation;
use tare_setup::listing::Listing;
use tare_setup::release::{Claim, Dated, Version};
use tare_setup::servers::dialect::Form;
use tare_setup::servers::draft::Draft;
use tare_setup::servers::handshake::{Handshake, Paging, StatedVersion};
use tare_setup::servers::policy::ToolKeys;
use tare_setup::{Client, Context, Served, ServerEntry, Setup, opened};
use tare_stream::{Basis, Item, Posture};

pub use self::servers::is_gpt_with_tool_search;

pub const SERVERS: &[&str] = &["$COPILOT_HOME/mcp-config.json"];
/// Settings have moved from the first file to the second.
const SETTINGS: &[Location] = &[
    Location::User(&["$COPILOT_HOME/config.json"]),
    Location::User(&["$COPILOT_HOME/settings.json"]),
];
const SYNTAX: Syntax = Syntax {
    byte_order_mark: Stance::Accepts,
    utf16: Stance::Refuses,
    numbers: Stance::Refuses,
    ..Syntax::JSONC
};
const USER: ServerFormat =
    ServerFormat { syntax: SYNTAX, forms: &[Form::Braced, Form::Bare], ..ServerFormat::USUAL };
const PROJECT: ServerFormat = ServerFormat { may_be_bare: true, ..USER };

/// What may differ from release to release.
struct Rules {
    /// It defers once it has this many tools, its own included.
    tools_to_defer: u64,
    name_chars: usize,
    /// How much of a deferred server's instructions stays.
    summary_chars: usize,
    import_depth: usize,
    skill_description_chars: usize,
    /// The skills that do not fit into this many characters leave only their names.
    skills_chars: usize,
}

const RELEASES: Dated<Rules> = Dated(&[Claim(
    Version(1, 0, 102),
    Rules {
        tools_to_defer: 31,
        name_chars: 64,
        summary_chars: 160,
        import_depth: 8,
        skill_description_chars: 1024,
        skills_chars: 15_000,
    },
    Basis::Observed,
)]);

/// Observed.
const HANDSHAKE: Handshake = Handshake {
    name: "copilot-cli",
    version: StatedVersion::OfRelease("1.0.102"),
    discovers_first: true,
    capabilities: r#"{"sampling":{},"elicitation":{"form":{},"url":{}}}"#,
    paging: Paging::AllOrNothing,
    ..Handshake::NO_RECORD
};

pub(crate) static COPILOT: Client = Client {
    id: "copilot",
    title: "Copilot CLI",
    installation: Some(Installation {
        kept: &[
            ".copilot/pkg/universal/",
            ".cache/copilot/pkg/universal/",
            ".cache/copilot/pkg/linux-x64/",
            ".cache/copilot/pkg/linux-arm64/",
            "Library/Caches/copilot/pkg/darwin-arm64/",
            "Library/Caches/copilot/pkg/darwin-x64/",
        ],
        prefers_kept: true,
        ..Installation::npm("copilot", "@github/copilot")
    }),
    variables: &["COPILOT_HOME", "COPILOT_MODEL", "COPILOT_OFFLINE", listing::MORE_FOLDERS],
    files: &[
        (Location::Downward(&[".github/mcp.json", ".mcp.json"]), Readers::Several, PROJECT),
        (Location::User(SERVERS), Readers::ThisClient, USER),
    ],
    settings: SETTINGS,
    try_syntax: Some(SYNTAX),
    signs: &[
        Location::User(&["$COPILOT_HOME/config.json", "$COPILOT_HOME/copilot-instructions.md"]),
        Location::Downward(&[".github/mcp.json"]),
    ],
    weak_signs: &[".github/copilot-instructions.md", ".github/instructions"],
    tool_keys: ToolKeys {
        allow: Some("tools"),
        deny: None,
        pin: Some(("deferTools", Some("never"))),
    },
    own_load: Some(own::TABLE),
    own_rules: own::RULES,
    unseen: &["plugins, and the GitHub server and further tools that a signed-in user gets"],
    requests: Some(&request::REQUESTS),
    handshake: HANDSHAKE,
    ..Client::NO_RECORD
};

opened!(Copilot);

impl Setup for Copilot {
    fn trusts(&self, settings: &Settings) -> bool {
        trusts(&self.cx, settings)
    }

    fn configured_model(&self) -> Option<String> {
        let configured = || self.settings.get("/model").as_str().map(str::to_owned);
        let in_shell = self.cx.client_variable("COPILOT_MODEL").map(str::to_owned);
        in_shell.or_else(|| config::model(&self.cx, &self.settings)).or_else(configured)
    }

    fn adapt(&self, draft: &mut Draft) {
        let cx = &self.cx;
        draft.disable_if("disabled", true);
        if strings(Some(self.settings.get("/disabledMcpServers"))).any(|name| name == draft.name) {
            draft.disable("`disabledMcpServers` lists it");
        }
        if strings(draft.settings.get("tools")).any(|tool| tool == "*") {
            draft.take("tools");
        }
        let in_home =
            draft.settings["cwd"].as_str().filter(|cwd| *cwd == "~" || cwd.starts_with("~/"));
        if let Some(cwd) = in_home.and_then(|cwd| places::resolve(cx, cwd)) {
            draft.set("cwd", cwd.to_string_lossy());
        }
    }

    fn present(&mut self, entry: &ServerEntry, served: &Served) -> Vec<Item> {
        servers::present(&self.cx, entry, served)
    }

    fn list(&self, listing: &mut Listing) {
        listing::list(listing, &self.settings);
    }

    fn deferral(&self) -> Posture {
        servers::by_count(&self.cx, &self.settings)
    }
}

fn trusts(cx: &Context, settings: &Settings) -> bool {
    let covers = |folder: &str| Path::new(folder).is_absolute() && cx.root().starts_with(folder);
    ["/trustedFolders", "/trusted_folders"]
        .iter()
        .any(|key| strings(Some(settings.get(key))).any(covers))
}

/// `name` in each folder from the repository's top down to the project.
fn in_project(cx: &Context, settings: &Settings, name: &str) -> Vec<ClientFile> {
    let (folders, trusted) = (places::folders_down(cx, cx.root()), trusts(cx, settings));
    folders.into_iter().map(|folder| ClientFile::project(cx, folder, name, trusted)).collect()
}
