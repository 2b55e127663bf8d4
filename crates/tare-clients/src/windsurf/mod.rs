//! Windsurf, now Devin Desktop, from its documentation and users' reports up to October 2026. Its
//! default agent is Devin CLI's, which also takes up other clients' files.

mod listing;
mod servers;

use tare_setup::servers::Form;
use tare_setup::{
    Cap, Client, Config, Location, OwnRules, Probe, Readers, ServerFormat, ToolKeys, opened,
};
use tare_stream::Basis;

use crate::{cursor, vscode, zed};

const FORMAT: ServerFormat =
    ServerFormat { forms: &[Form::Env, Form::File], ..ServerFormat::USUAL };
const CLAUDES: ServerFormat = ServerFormat { forms: &[Form::Braced], ..ServerFormat::USUAL };
const ZEDS: ServerFormat = zed::FORMAT;
const OPENCODES: ServerFormat = ServerFormat { table: "/mcp", forms: &[Form::NoDollar], ..ZEDS };
const DEVIN_FILES: &[&str] =
    &["$XDG_CONFIG_HOME/devin/mcp_config.json", "$APPDATA/devin/mcp_config.json"];
const GLOBAL_RULES: &str = "~/.codeium/windsurf/memories/global_rules.md";
/// The second is read only where the first is missing.
const RULE_FOLDERS: [&str; 2] = [".devin/rules", ".windsurf/rules"];

pub(crate) static WINDSURF: Client = Client {
    id: "windsurf",
    title: "Windsurf",
    files: &[
        (Location::User(&["~/.config/zed/settings.json"]), Readers::Several, ZEDS),
        (Location::Project(".zed/settings.json"), Readers::Several, ZEDS),
        (Location::Project(".vscode/mcp.json"), Readers::Several, vscode::OWN),
        (Location::User(&["~/.config/opencode/opencode.json"]), Readers::Several, OPENCODES),
        (Location::Project("opencode.json"), Readers::Several, OPENCODES),
        (Location::User(&["~/.claude.json"]), Readers::Several, CLAUDES),
        (Location::Project(".mcp.json"), Readers::Several, CLAUDES),
        (Location::Project(".cursor/mcp.json"), Readers::Several, cursor::FORMAT),
        (Location::User(&["~/.codeium/windsurf/mcp_config.json"]), Readers::ThisClient, FORMAT),
        (Location::User(DEVIN_FILES), Readers::ThisClient, FORMAT),
        (Location::Project(".devin/mcp_config.json"), Readers::ThisClient, FORMAT),
    ],
    settings: &[
        Location::User(&["$XDG_CONFIG_HOME/devin/config.json", "$APPDATA/devin/config.json"]),
        Location::Project(".devin/config.json"),
    ],
    signs: &[
        Location::User(&[GLOBAL_RULES]),
        Location::Downward(&RULE_FOLDERS),
        Location::Downward(&[".devin/skills", ".windsurf/skills", ".devin/agents"]),
    ],
    weak_signs: &[".windsurfrules"],
    tool_keys: ToolKeys { deny: Some("disabledTools"), ..ToolKeys::NONE },
    cap: Some(Cap {
        tools: 100,
        basis: Basis::Documented,
        beyond: "its older agent, Cascade, leaves some out",
    }),
    unseen: &["memories, and a team's allowlist"],
    ..Client::NO_RECORD
};

opened!(Windsurf);

impl Config for Windsurf {}
impl OwnRules for Windsurf {}
impl Probe for Windsurf {}

impl Windsurf {
    /// Whether it takes up the files of the client that its settings call so.
    fn imports(&self, client: &str) -> bool {
        !self.settings.is_off(&format!("/read_config_from/{client}"))
    }
}
