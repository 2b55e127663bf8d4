//! Cline, as its command-line program 3.0.76 was seen to behave. Its extension for VS Code reads
//! the same file of servers, and was not run.

mod listing;
mod request;
mod servers;

use serde_json::Value;
use tare_setup::client::{Location, Readers, ServerFormat};
use tare_setup::deferral::posture;
use tare_setup::files::places::file_name;
use tare_setup::files::syntax::{Stance, Syntax};
use tare_setup::installed::Installation;
use tare_setup::listing::Listing;
use tare_setup::own_load::{Drift, OwnRules, Recordings, remove};
use tare_setup::release::{Claim, Dated, Version};
use tare_setup::servers::dialect::Form;
use tare_setup::servers::draft::Draft;
use tare_setup::servers::handshake::{Handshake, Paging, StatedVersion};
use tare_setup::{Client, Served, ServerEntry, Setup, opened};
use tare_stream::{Basis, Item, ItemKind, Mode, Posture};

/// Its own folder, then where its extension for VS Code used to keep the file.
const FILES: &[&str] = &[
    "$CLINE_MCP_SETTINGS_PATH",
    "$XDG_CONFIG_HOME/Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json",
    "~/Library/Application Support/Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json",
    "$APPDATA/Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json",
];

const SYNTAX: Syntax = Syntax {
    byte_order_mark: Stance::Refuses,
    utf16: Stance::Refuses,
    comments: Stance::Refuses,
    trailing_commas: Stance::Refuses,
    numbers: Stance::Refuses,
    ..Syntax::JSON
};

/// The longest name of a tool, release by release.
const NAME_CHARS: Dated<usize> = Dated(&[Claim(Version(3, 0, 76), 64, Basis::Observed)]);

const DISABLED_TOOLS: &str = "/disabledTools";

const OWN_RULES: OwnRules = OwnRules {
    recorded_as: |model| match model.contains("gpt") || model.contains("codex") {
        true => "gpt-5.4",
        false => "other",
    },
    around_item: |_, item| match item.kind {
        ItemKind::Memory => format!("\n\n## {}\n", file_name(item.name.as_ref())),
        ItemKind::Skill => ", ".to_owned(),
        _ => String::new(),
    },
    complete: |scene, items| {
        let disabled = Vec::from_iter(scene.settings.strings(DISABLED_TOOLS));
        remove(items, "tool", "`disabledTools` lists it", |name| disabled.contains(&name));
    },
    ..OwnRules::NONE
};

/// Observed in 3.0.76.
const HANDSHAKE: Handshake = Handshake {
    name: "@cline/core",
    version: StatedVersion::Fixed("0.0.0"),
    revision: "2024-11-05",
    paging: Paging::FirstPage,
    ..Handshake::NO_RECORD
};

pub(crate) static CLINE: Client = Client {
    id: "cline",
    title: "Cline",
    installation: Some(Installation::npm("cline", "cline")),
    variables: &["CLINE_DIR", "CLINE_DATA_DIR", "CLINE_MCP_SETTINGS_PATH"],
    files: &[(
        Location::User(FILES),
        Readers::ThisClient,
        ServerFormat { syntax: SYNTAX, forms: &[Form::Env], ..ServerFormat::USUAL },
    )],
    settings: &[Location::User(&["$CLINE_DATA_DIR/settings/global-settings.json"])],
    try_syntax: Some(Syntax::JSONC),
    signs: &[Location::Downward(&[".clinerules", ".cline/rules"])],
    own_load: Some(
        Recordings::new(include_str!("own.tsv")).drifting(&[Drift("3.0.65", "3.0.76", 60)]),
    ),
    own_rules: OWN_RULES,
    unseen: &["plugins, and the rules of other clients that only its VS Code extension reads"],
    requests: Some(&request::REQUESTS),
    handshake: HANDSHAKE,
    ..Client::NO_RECORD
};

opened!(Cline);

impl Setup for Cline {
    fn adapt(&self, draft: &mut Draft) {
        draft.disable_if("disabled", true);
        if let Some(Value::Object(transport)) = draft.take("transport") {
            transport.into_iter().for_each(|(key, value)| draft.set(&key, value));
        }
        if draft.settings["type"].is_null() {
            draft.rename("transportType", "type");
        }
        if draft.settings["type"].is_null()
            && draft.settings["command"].is_null()
            && draft.settings["url"].is_string()
        {
            draft.set("type", "sse");
        }
    }

    fn spoiling_key(&self, entry: &Value) -> Option<&'static str> {
        servers::refused_key(entry)
    }

    fn present(&mut self, entry: &ServerEntry, served: &Served) -> Vec<Item> {
        servers::present(&self.cx, &self.settings, entry, served)
    }

    fn list(&self, listing: &mut Listing) {
        listing::list(listing);
    }

    fn deferral(&self) -> Posture {
        let basis = NAME_CHARS.basis_here(&self.cx);
        posture(&self.cx, Mode::LoadsUpfront, basis, "Cline sends every tool in full")
    }
}
