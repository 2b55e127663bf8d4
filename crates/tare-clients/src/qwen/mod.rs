//! Qwen Code, as 0.24.4 was seen to behave with an OpenAI-compatible provider.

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
    StatedVersion, ToolKeys, Version, opened,
};
use tare_stream::Basis;

use crate::gemini;

const USER: Location = Location::User(&["$QWEN_HOME/settings.json"]);
const PROJECT: Location = Location::Project(".qwen/settings.json");
const SYSTEM_DEFAULTS: Location = Location::Managed("system-defaults.json");
const SYSTEM: Location = Location::Managed("settings.json");

const SYNTAX: Syntax = Syntax {
    byte_order_mark: Stance::Accepts,
    utf16: Stance::Refuses,
    comments: Stance::Accepts,
    numbers: Stance::Accepts,
    ..Syntax::JSON
};
const FORMAT: ServerFormat =
    ServerFormat { syntax: SYNTAX, forms: &[Form::Braced, Form::Bare], ..ServerFormat::USUAL };

/// What may differ from release to release.
struct Rules {
    name_chars: usize,
    /// How much of the first line of a deferred tool's description stays.
    summary_chars: usize,
    import_depth: usize,
    /// Past this size of the list of skills, each of the user's keeps one line of description.
    skills_chars: usize,
    /// An agent with a shorter prompt is refused.
    agent_prompt_chars: usize,
    tree_entries: usize,
}

const RELEASES: Dated<Rules> = Dated(&[Claim(
    Version(0, 24, 4),
    Rules {
        name_chars: 63,
        summary_chars: 160,
        import_depth: 5,
        skills_chars: 8000,
        agent_prompt_chars: 10,
        tree_entries: 20,
    },
    Basis::Observed,
)]);

pub(crate) static QWEN: Client = Client {
    id: "qwen",
    title: "Qwen Code",
    installation: Some(Installation::npm("qwen", "@qwen-code/qwen-code")),
    managed_dir: Some(match cfg!(target_os = "macos") {
        true => "/Library/Application Support/QwenCode",
        false => "/etc/qwen-code",
    }),
    managed_defaults: Some("system-defaults.json"),
    variables: &["QWEN_HOME", "QWEN_SYSTEM_MD"],
    files: &[
        (SYSTEM_DEFAULTS, Readers::Several, FORMAT),
        (USER, Readers::ThisClient, FORMAT),
        (Location::Project(".mcp.json"), Readers::Several, ServerFormat { forms: &[], ..FORMAT }),
        (PROJECT, Readers::ThisClient, FORMAT),
        (SYSTEM, Readers::Several, FORMAT),
    ],
    settings: &[SYSTEM_DEFAULTS, USER, PROJECT, SYSTEM],
    try_syntax: Some(SYNTAX),
    holds_other_settings: true,
    signs: &[
        Location::User(&["$QWEN_HOME/settings.json", "$QWEN_HOME/QWEN.md"]),
        Location::Downward(&[
            ".qwen/settings.json",
            ".qwen/rules",
            ".qwen/skills",
            ".qwen/agents",
            ".qwen/commands",
        ]),
    ],
    weak_signs: &["QWEN.md"],
    tool_keys: ToolKeys { pin: Some(("alwaysLoadTools", None)), ..gemini::TOOL_KEYS },
    own_load: Some(own::TABLE),
    sender: &request::LAYOUT,
    unseen: &["what it has remembered by itself, servers' prompts, and text that hooks add"],
    // From the source of 0.24.4; the paging was observed.
    handshake: Handshake {
        name: "qwen-cli-mcp-client-{server}",
        version: StatedVersion::Fixed("0.0.1"),
        capabilities: r#"{"roots":{},
        "extensions":{"io.modelcontextprotocol/ui":{"mimeTypes":["text/html;profile=mcp-app"]}}}"#,
        paging: Paging::UntilInDoubt,
        ..Handshake::NO_RECORD
    },
    ..Client::NO_RECORD
};

opened!(Qwen);
