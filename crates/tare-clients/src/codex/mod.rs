//! Codex CLI.

mod config;
mod listing;
mod own;
mod probe;
mod request;
mod servers;
mod transcript;

use tare_setup::{
    Client, Handshake, Installation, Levers, Location, Paging, StatedVersion, ToolKeys, opened,
};

pub(crate) static CODEX: Client = Client {
    id: "codex",
    title: "Codex CLI",
    installation: Some(Installation {
        in_home: &[".local/bin/codex"],
        kept: &[".codex/packages/standalone/releases/"],
        ..Installation::npm("codex", "@openai/codex")
    }),
    managed_dir: if cfg!(unix) { Some("/etc/codex") } else { None },
    managed_defaults: Some("config.toml"),
    variables: &["CODEX_HOME"],
    try_syntax: Some(config::SYNTAX),
    signs: &[
        Location::User(&[
            "$CODEX_HOME/config.toml",
            "$CODEX_HOME/AGENTS.md",
            "$CODEX_HOME/sessions",
        ]),
        Location::Downward(&[".codex/config.toml"]),
    ],
    weak_signs: &[".codex/agents", ".codex/skills"],
    own_configs: &["*.toml"],
    tool_keys: ToolKeys { allow: Some("enabled_tools"), deny: Some("disabled_tools"), pin: None },
    own_load: Some(own::TABLE),
    unseen: &["ChatGPT apps, and text that hooks inject"],
    levers: Some(Levers {
        user_file: "$CODEX_HOME/config.toml",
        overridable: &["/mcp_servers/*", "/plugins/*"],
        own_files: &[],
    }),
    sender: &request::Requests,
    transcripts: Some(&transcript::Rollouts),
    // Observed.
    handshake: Handshake {
        name: "codex-mcp-client",
        title: Some("Codex"),
        version: StatedVersion::OfRelease("0.177.3"),
        discovers_first: true,
        revision: "2025-06-18",
        capabilities: r#"{"experimental":{"codex/auth-change":{}},
        "extensions":{"codex/connection-lease":{}},"elicitation":{"form":{},"url":{}}}"#,
        paging: Paging::AllOrNothing,
        lists_undeclared: true,
    },
    ..Client::NO_RECORD
};

opened!(Codex {
    /// The size so far of the lines that deferred servers leave.
    summaries_bytes: usize,
});
