//! Pi, as 1.10.0 was seen to behave.

mod config;
mod listing;
mod own;
mod probe;
mod request;
mod servers;

use tare_setup::files::{Stance, Syntax};
use tare_setup::servers::Form;
use tare_setup::{
    Claim, Client, Dated, Handshake, Installation, Location, Paging, Readers, ServerFormat,
    StatedVersion, Version, opened,
};
use tare_stream::Basis;

const HOME: &str = "$PI_CODING_AGENT_DIR";
const USER_SERVERS: Location = Location::User(&["$PI_CODING_AGENT_DIR/mcp.json"]);
const PROJECT_SERVERS: Location = Location::Project(".pi/mcp.json");

const FORMAT: ServerFormat = ServerFormat {
    syntax: Syntax { byte_order_mark: Stance::Accepts, ..Syntax::STRICT_JSON },
    forms: &[Form::Braced, Form::Bare, Form::OnlyInEnvAndHeaders],
    ..ServerFormat::USUAL
};

/// What may differ from release to release.
struct Rules {
    name_chars: usize,
    /// How much of a server's description stays while its tools are deferred.
    summary_chars: usize,
}

const RELEASES: Dated<Rules> = Dated(&[Claim(
    Version(1, 10, 0),
    Rules { name_chars: 64, summary_chars: 250 },
    Basis::Observed,
)]);

pub(crate) static PI: Client = Client {
    id: "pi",
    title: "Pi",
    installation: Some(Installation::npm("pi", "@earendil-works/pi-coding-agent")),
    variables: &["PI_CODING_AGENT_DIR"],
    files: &[
        (USER_SERVERS, Readers::ThisClient, FORMAT),
        (PROJECT_SERVERS, Readers::ThisClient, FORMAT),
    ],
    // What is sent of one server depends on the others, so their files are settings too.
    settings: &[
        USER_SERVERS,
        Location::User(&["$PI_CODING_AGENT_DIR/settings.json"]),
        PROJECT_SERVERS,
        Location::Project(".pi/settings.json"),
    ],
    try_syntax: Some(Syntax::JSONC),
    signs: &[
        Location::User(&["$PI_CODING_AGENT_DIR/settings.json"]),
        Location::Downward(&[
            ".pi/settings.json",
            ".pi/skills",
            ".pi/SYSTEM.md",
            ".pi/APPEND_SYSTEM.md",
        ]),
    ],
    own_load: Some(own::TABLE),
    sender: &request::LAYOUT,
    unseen: &["the tools and text that extensions add"],
    // From the source of 1.10.0; the paging was observed.
    handshake: Handshake {
        name: "pi",
        version: StatedVersion::OfRelease("1.10.0"),
        capabilities: r#"{"roots":{}}"#,
        paging: Paging::UntilInDoubt,
        lists_undeclared: false,
        ..Handshake::NO_RECORD
    },
    ..Client::NO_RECORD
};

opened!(Pi);
