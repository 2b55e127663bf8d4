//! OpenCode.

mod config;
mod listing;
mod own;
mod probe;
mod request;
mod servers;

use tare_setup::servers::Registry;
use tare_setup::{
    Client, Handshake, Installation, Levers, Location, Paging, StatedVersion, opened,
};

const CODE_MODE: &str = "OPENCODE_EXPERIMENTAL_CODE_MODE";

pub(crate) static OPENCODE: Client = Client {
    id: "opencode",
    title: "OpenCode",
    installation: Some(Installation::npm("opencode", "opencode-ai")),
    managed_dir: Some(if cfg!(target_os = "macos") {
        "/Library/Application Support/opencode"
    } else if cfg!(windows) {
        r"C:\ProgramData\opencode"
    } else {
        "/etc/opencode"
    }),
    variables: &[
        "OPENCODE_CONFIG",
        "OPENCODE_CONFIG_DIR",
        "XDG_CONFIG_HOME",
        "OPENCODE_DISABLE_*",
        "OPENCODE_EXPERIMENTAL*",
    ],
    try_syntax: Some(config::SYNTAX),
    holds_other_settings: true,
    // Other programs' installers make its folder too.
    signs: &[
        Location::User(&[
            "$XDG_CONFIG_HOME/opencode/opencode.json",
            "$XDG_CONFIG_HOME/opencode/opencode.jsonc",
            "$XDG_CONFIG_HOME/opencode/config.json",
            "$XDG_CONFIG_HOME/opencode/AGENTS.md",
            "$XDG_CONFIG_HOME/opencode/agent",
            "$XDG_CONFIG_HOME/opencode/agents",
            "$OPENCODE_CONFIG",
            "$OPENCODE_CONFIG_DIR",
            "~/.opencode",
        ]),
        Location::Variable(config::INLINE),
        Location::Downward(&[config::FILES[0], config::FILES[1], ".opencode"]),
    ],
    own_configs: &[config::FILES[0], config::FILES[1], "opencode/config.json"],
    own_load: Some(own::TABLE),
    unseen: &[
        "tools written as scripts, plugins, a primary agent's prompt, and an organisation's remote configuration",
    ],
    levers: Some(Levers {
        user_file: "$XDG_CONFIG_HOME/opencode/opencode.json",
        overridable: &["/mcp/*", "/permission/*"],
        own_files: &[],
    }),
    sender: &request::LAYOUT,
    // Observed.
    handshake: Handshake {
        name: "opencode",
        version: StatedVersion::OfRelease("1.19.5"),
        capabilities: r#"{"roots":{}}"#,
        paging: Paging::AllOrNothing,
        lists_undeclared: false,
        ..Handshake::NO_RECORD
    },
    ..Client::NO_RECORD
};

opened!(OpenCode { registry: Registry });
