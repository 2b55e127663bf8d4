//! GitHub Copilot CLI, as 1.0.102 was seen to behave with a provider of the user's own.

mod config;
mod listing;
mod own;
mod probe;
mod request;
mod servers;

use tare_setup::files::Syntax;
use tare_setup::servers::Form;
use tare_setup::{
    Claim, Client, Dated, Handshake, Installation, Location, Paging, Readers, ServerFormat,
    StatedVersion, ToolKeys, Version, opened,
};
use tare_stream::Basis;

pub use self::servers::is_gpt_with_tool_search;

pub const SERVERS: &[&str] = &["$COPILOT_HOME/mcp-config.json"];
const SYNTAX: Syntax = Syntax::STRICT_JSONC;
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
    // They have moved from the first file to the second.
    settings: &[
        Location::User(&["$COPILOT_HOME/config.json"]),
        Location::User(&["$COPILOT_HOME/settings.json"]),
    ],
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
    unseen: &["plugins, and the GitHub server and further tools that a signed-in user gets"],
    sender: &request::Requests,
    // Observed.
    handshake: Handshake {
        name: "copilot-cli",
        version: StatedVersion::OfRelease("1.0.102"),
        discovers_first: true,
        capabilities: r#"{"sampling":{},"elicitation":{"form":{},"url":{}}}"#,
        paging: Paging::AllOrNothing,
        ..Handshake::NO_RECORD
    },
    ..Client::NO_RECORD
};

opened!(Copilot);
