//! Claude Desktop, from the MCP documentation and users' reports up to September 2026.

mod servers;

use tare_setup::{
    Client, Config, Handshake, Lists, Location, OwnRules, Probe, Readers, ServerFormat,
    StatedVersion, opened,
};
use tare_stream::Unit;

/// The packaged app on Windows reads its own copy, and not the documented one. No place is on
/// record for Linux; the last is where Electron apps keep their files.
pub const FILES: &[&str] = &[
    "$LOCALAPPDATA/Packages/Claude_*/LocalCache/Roaming/Claude/claude_desktop_config.json",
    "$APPDATA/Claude/claude_desktop_config.json",
    "~/Library/Application Support/Claude/claude_desktop_config.json",
    "$XDG_CONFIG_HOME/Claude/claude_desktop_config.json",
];

pub(crate) static CLAUDE_DESKTOP: Client = Client {
    id: "claude-desktop",
    title: "Claude Desktop",
    unit: Unit::Claude,
    files: &[(Location::User(FILES), Readers::ThisClient, ServerFormat::USUAL)],
    unseen: &["account connectors, desktop extensions, and switches in the app"],
    // From the logs in public reports.
    handshake: Handshake {
        name: "claude-ai",
        version: StatedVersion::Fixed("0.1.0"),
        capabilities: r#"{"extensions":
        {"io.modelcontextprotocol/ui":{"mimeTypes":["text/html;profile=mcp-app"]}}}"#,
        ..Handshake::NO_RECORD
    },
    ..Client::NO_RECORD
};

opened!(ClaudeDesktop);

impl Config for ClaudeDesktop {}
impl Lists for ClaudeDesktop {}
impl OwnRules for ClaudeDesktop {}
impl Probe for ClaudeDesktop {}
