//! Gemini CLI.

mod config;
mod listing;
mod own;
mod probe;
mod request;
mod servers;

use tare_setup::servers::Registry;
use tare_setup::{
    Cap, Client, Handshake, Installation, Levers, Location, Paging, StatedVersion, ToolKeys, opened,
};
use tare_stream::Basis;

pub use self::config::trust_by_rules;

pub const TOOL_KEYS: ToolKeys =
    ToolKeys { allow: Some("includeTools"), deny: Some("excludeTools"), pin: None };

pub(crate) static GEMINI: Client = Client {
    id: "gemini",
    title: "Gemini CLI",
    installation: Some(Installation::npm("gemini", "@google/gemini-cli")),
    managed_dir: Some(if cfg!(target_os = "macos") {
        "/Library/Application Support/GeminiCli"
    } else if cfg!(windows) {
        r"C:\ProgramData\gemini-cli"
    } else {
        "/etc/gemini-cli"
    }),
    managed_defaults: Some("system-defaults.json"),
    variables: &[
        "GEMINI_MODEL",
        "GEMINI_CLI_HOME",
        "GEMINI_SYSTEM_MD",
        "GEMINI_CLI_TRUST_WORKSPACE",
        "GEMINI_CLI_SYSTEM_SETTINGS_PATH",
        "GEMINI_CLI_SYSTEM_DEFAULTS_PATH",
    ],
    try_syntax: Some(config::SYNTAX),
    holds_other_settings: true,
    // Other programs keep files in its folder too.
    signs: &[
        Location::User(&[
            "$GEMINI_CLI_HOME/.gemini/settings.json",
            "$GEMINI_CLI_HOME/.gemini/GEMINI.md",
            "$GEMINI_CLI_HOME/.gemini/extensions",
        ]),
        Location::Project(".gemini/settings.json"),
    ],
    weak_signs: &["GEMINI.md", ".gemini/skills", ".gemini/agents"],
    own_configs: &[".gemini/settings.json", "gemini-cli/settings.json", "GeminiCli/settings.json"],
    tool_keys: TOOL_KEYS,
    // A limit of the API, from users' reports.
    cap: Some(Cap { tools: 512, basis: Basis::Inferred, beyond: "its requests may fail" }),
    own_load: Some(own::TABLE),
    levers: Some(Levers {
        user_file: "$GEMINI_CLI_HOME/.gemini/settings.json",
        overridable: &["/mcp/excluded", "/agents/overrides/*"],
        own_files: &[],
    }),
    sender: &request::LAYOUT,
    // Observed.
    handshake: Handshake {
        name: "gemini-cli-mcp-client",
        version: StatedVersion::OfRelease("0.72.0"),
        capabilities: r#"{"roots":{"listChanged":true}}"#,
        paging: Paging::FirstPage,
        lists_undeclared: false,
        ..Handshake::NO_RECORD
    },
    ..Client::NO_RECORD
};

opened!(Gemini { registry: Registry });
