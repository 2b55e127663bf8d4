//! Claude Desktop, from the MCP documentation and users' reports up to September 2026.

use tare_setup::client::{Location, Readers, ServerFormat};
use tare_setup::servers::draft::Draft;
use tare_setup::servers::handshake::{Handshake, StatedVersion};
use tare_setup::{Client, Setup, opened};
use tare_stream::Unit;

/// The packaged app on Windows reads its own copy, and not the documented one. No place is on
/// record for Linux; the last is where Electron apps keep their files.
pub const FILES: &[&str] = &[
    "$LOCALAPPDATA/Packages/Claude_*/LocalCache/Roaming/Claude/claude_desktop_config.json",
    "$APPDATA/Claude/claude_desktop_config.json",
    "~/Library/Application Support/Claude/claude_desktop_config.json",
    "$XDG_CONFIG_HOME/Claude/claude_desktop_config.json",
];

/// From the logs in public reports.
const HANDSHAKE: Handshake = Handshake {
    name: "claude-ai",
    version: StatedVersion::Fixed("0.1.0"),
    capabilities: r#"{"extensions":
        {"io.modelcontextprotocol/ui":{"mimeTypes":["text/html;profile=mcp-app"]}}}"#,
    ..Handshake::NO_RECORD
};

pub(crate) static CLAUDE_DESKTOP: Client = Client {
    id: "claude-desktop",
    title: "Claude Desktop",
    unit: Unit::Claude,
    files: &[(Location::User(FILES), Readers::ThisClient, ServerFormat::USUAL)],
    unseen: &["account connectors, desktop extensions, and switches in the app"],
    handshake: HANDSHAKE,
    ..Client::NO_RECORD
};

opened!(ClaudeDesktop);

impl Setup for ClaudeDesktop {
    fn adapt(&self, draft: &mut Draft) {
        let cx = &self.cx;
        if draft.settings.is_object() && draft.settings["command"].is_null() {
            let why = "Claude Desktop skips an entry that has no `command`; add a remote server as a \
                   connector in the app, or start it through a bridge such as mcp-remote";
            cx.warn(cx.entry_warning(&draft.file.path, &draft.name, why));
            draft.disable(why);
        }
    }
}
