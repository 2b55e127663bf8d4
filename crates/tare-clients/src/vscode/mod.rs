//! VS Code, from its documentation and source of June to November 2026.

mod listing;
mod servers;

use tare_setup::files::{Stance, Syntax};
use tare_setup::servers::Form;
use tare_setup::{
    Cap, Client, Config, Handshake, Location, OwnRules, Probe, Readers, ServerFormat,
    StatedVersion, opened,
};
use tare_stream::Basis;

use crate::copilot;

pub const OWN: ServerFormat = ServerFormat {
    table: "/servers",
    syntax: Syntax { numbers: Stance::Accepts, ..Syntax::JSONC },
    forms: &[Form::Env, Form::Folders, Form::EnvFile],
    ..ServerFormat::USUAL
};
const PORTABLE: ServerFormat =
    ServerFormat { syntax: Syntax::JSONC, forms: &[Form::Braced], ..ServerFormat::USUAL };

/// One file of the default profile on Linux, macOS and Windows, then in the Insiders build.
macro_rules! in_profile {
    ($file:literal) => {
        &[
            concat!("$XDG_CONFIG_HOME/Code/User/", $file),
            concat!("~/Library/Application Support/Code/User/", $file),
            concat!("$APPDATA/Code/User/", $file),
            concat!("$XDG_CONFIG_HOME/Code - Insiders/User/", $file),
            concat!("~/Library/Application Support/Code - Insiders/User/", $file),
            concat!("$APPDATA/Code - Insiders/User/", $file),
        ]
    };
}

const NAMED_PROFILES: &[&str] = in_profile!("profiles/*/mcp.json");
/// Where the profile keeps the user's own instruction files and agents.
const USER_PROMPTS: &[&str] = in_profile!("prompts");

pub(crate) static VSCODE: Client = Client {
    id: "vscode",
    title: "VS Code",
    variables: &["COPILOT_HOME"],
    files: &[
        (Location::User(copilot::SERVERS), Readers::Several, PORTABLE),
        (Location::User(in_profile!("mcp.json")), Readers::ThisClient, OWN),
        (Location::Project(".mcp.json"), Readers::Several, PORTABLE),
        (Location::Project(".vscode/mcp.json"), Readers::ThisClient, OWN),
    ],
    settings: &[
        Location::User(in_profile!("settings.json")),
        Location::Project(".vscode/settings.json"),
    ],
    try_syntax: Some(Syntax::JSONC),
    signs: &[Location::User(NAMED_PROFILES)],
    cap: Some(Cap {
        tools: 128,
        basis: Basis::Documented,
        beyond: "it groups them or refuses the request",
    }),
    unseen: &[
        "what extensions and plugins bring, a dev container's servers, and switches in the app",
    ],
    // From its source.
    handshake: Handshake {
        name: "Visual Studio Code",
        version: StatedVersion::OfRelease("1.107.0"),
        capabilities: r#"{"roots":{"listChanged":true},"sampling":{},"elicitation":{"form":{},"url":{}},
        "tasks":{"list":{},"cancel":{},
            "requests":{"sampling":{"createMessage":{}},"elicitation":{"create":{}}}},
        "extensions":{"io.modelcontextprotocol/ui":{"mimeTypes":["text/html;profile=mcp-app"]}}}"#,
        ..Handshake::NO_RECORD
    },
    ..Client::NO_RECORD
};

opened!(VsCode);

impl Config for VsCode {}
impl OwnRules for VsCode {}
impl Probe for VsCode {}
