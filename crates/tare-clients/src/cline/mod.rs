//! Cline, as its command-line program 3.0.76 was seen to behave. Its extension for VS Code reads
//! the same file of servers, and was not run.

mod listing;
mod own;
mod probe;
mod request;
mod servers;

use tare_setup::files::Syntax;
use tare_setup::servers::Form;
use tare_setup::{
    Client, Config, Handshake, Installation, Location, Paging, Readers, ServerFormat,
    StatedVersion, opened,
};

/// Its own folder, then where its extension for VS Code used to keep the file.
const FILES: &[&str] = &[
    "$CLINE_MCP_SETTINGS_PATH",
    "$XDG_CONFIG_HOME/Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json",
    "~/Library/Application Support/Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json",
    "$APPDATA/Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json",
];

const DISABLED_TOOLS: &str = "/disabledTools";

pub(crate) static CLINE: Client = Client {
    id: "cline",
    title: "Cline",
    installation: Some(Installation::npm("cline", "cline")),
    variables: &["CLINE_DIR", "CLINE_DATA_DIR", "CLINE_MCP_SETTINGS_PATH"],
    files: &[(
        Location::User(FILES),
        Readers::ThisClient,
        ServerFormat { syntax: Syntax::STRICT_JSON, forms: &[Form::Env], ..ServerFormat::USUAL },
    )],
    settings: &[Location::User(&["$CLINE_DATA_DIR/settings/global-settings.json"])],
    try_syntax: Some(Syntax::JSONC),
    signs: &[Location::Downward(&[".clinerules", ".cline/rules"])],
    own_load: Some(own::TABLE),
    unseen: &["plugins, and the rules of other clients that only its VS Code extension reads"],
    sender: &request::Requests,
    // Observed in 3.0.76.
    handshake: Handshake {
        name: "@cline/core",
        version: StatedVersion::Fixed("0.0.0"),
        revision: "2024-11-05",
        paging: Paging::FirstPage,
        ..Handshake::NO_RECORD
    },
    ..Client::NO_RECORD
};

opened!(Cline);

impl Config for Cline {}
