//! Zed, from its documentation, its source and users' settings files, read in December 2026.

mod listing;
mod servers;

use tare_setup::files::Syntax;
use tare_setup::{
    Client, Config, Handshake, Location, OwnRules, Paging, Probe, Readers, ServerFormat,
    StatedVersion, opened,
};

pub const FORMAT: ServerFormat =
    ServerFormat { table: "/context_servers", syntax: Syntax::JSONC, ..ServerFormat::USUAL };
const SETTINGS: &[&str] = &[
    "$XDG_CONFIG_HOME/zed/settings.json",
    "~/.config/zed/settings.json",
    "$APPDATA/Zed/settings.json",
];
const USER_RULES: &[&str] = &["$XDG_CONFIG_HOME/zed/AGENTS.md", "$APPDATA/Zed/AGENTS.md"];

pub(crate) static ZED: Client = Client {
    id: "zed",
    title: "Zed",
    files: &[
        (Location::User(SETTINGS), Readers::ThisClient, FORMAT),
        (Location::Project(".zed/settings.json"), Readers::ThisClient, FORMAT),
    ],
    settings: &[Location::User(SETTINGS)],
    try_syntax: Some(Syntax::JSONC),
    signs: &[Location::User(USER_RULES)],
    weak_signs: &[".rules"],
    holds_other_settings: true,
    unseen: &["default rules in the rules library"],
    // From its source.
    handshake: Handshake {
        name: "Zed",
        version: StatedVersion::Fixed("0.1.0"),
        paging: Paging::FirstPage,
        ..Handshake::NO_RECORD
    },
    ..Client::NO_RECORD
};

opened!(Zed);

impl Config for Zed {}
impl OwnRules for Zed {}
impl Probe for Zed {}
