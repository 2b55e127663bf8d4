//! Cursor, from its documentation and its announcement of January 2026.

mod listing;

use tare_setup::servers::Form;
use tare_setup::{
    Client, Config, Handshake, Location, OwnRules, Probe, Readers, ServerFormat, Servers,
    StatedVersion, opened, posture,
};
use tare_stream::{Basis, Mode, Posture};

pub use self::listing::{RULES, add_agent, applies};

pub const FORMAT: ServerFormat =
    ServerFormat { forms: &[Form::Env, Form::Folders, Form::EnvFile], ..ServerFormat::USUAL };

pub(crate) static CURSOR: Client = Client {
    id: "cursor",
    title: "Cursor",
    files: &[
        (Location::User(&["~/.cursor/mcp.json"]), Readers::ThisClient, FORMAT),
        (Location::Downward(&[".cursor/mcp.json"]), Readers::ThisClient, FORMAT),
    ],
    signs: &[Location::Downward(&[RULES, ".cursor/skills", ".cursor/agents"])],
    weak_signs: &[".cursorrules"],
    unseen: &["user and team rules, plugins, and servers that are switched off in the app"],
    // From the logs in public reports.
    handshake: Handshake {
        name: "cursor-vscode",
        version: StatedVersion::Fixed("1.0.0"),
        capabilities: r#"{"roots":{"listChanged":false}}"#,
        ..Handshake::NO_RECORD
    },
    ..Client::NO_RECORD
};

opened!(Cursor);

impl Config for Cursor {}
impl OwnRules for Cursor {}
impl Probe for Cursor {}

impl Servers for Cursor {
    fn deferral(&self) -> Posture {
        let reason = "Cursor sends the names of tools, and reads the rest when it needs it";
        posture(&self.cx, Mode::DefersAll, Basis::Documented, reason)
    }
}
