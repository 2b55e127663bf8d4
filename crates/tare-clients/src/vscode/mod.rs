//! VS Code, from its documentation and source of June to November 2026.

mod listing;

use tare_setup::client::{Location, Readers, ServerFormat};
use tare_setup::deferral::{Cap, posture};
use tare_setup::files::places;
use tare_setup::files::settings::Settings;
use tare_setup::files::syntax::{Stance, Syntax};
use tare_setup::listing::Listing;
use tare_setup::servers::dialect::Form;
use tare_setup::servers::handshake::{Handshake, StatedVersion};
use tare_setup::servers::present::as_served;
use tare_setup::servers::tools::{exclude_app_tools, underscored};
use tare_setup::{Client, Served, ServerEntry, Setup, opened};
use tare_stream::{Basis, Item, Mode, Posture, Setting};
use tare_tokens::models::{Claude, Family};

use crate::copilot;

pub const OWN: ServerFormat = ServerFormat {
    table: "/servers",
    syntax: Syntax { numbers: Stance::Accepts, ..Syntax::JSONC },
    forms: &[Form::Env, Form::Folders, Form::EnvFile],
    ..ServerFormat::USUAL
};
const PORTABLE: ServerFormat =
    ServerFormat { syntax: Syntax::JSONC, forms: &[Form::Braced], ..ServerFormat::USUAL };

/// One file of the default profile on Linux, macOS and Windows, then in the Insiders build.
macro_rules! in_profile {
    ($file:literal) => {
        &[
            concat!("$XDG_CONFIG_HOME/Code/User/", $file),
            concat!("~/Library/Application Support/Code/User/", $file),
            concat!("$APPDATA/Code/User/", $file),
            concat!("$XDG_CONFIG_HOME/Code - Insiders/User/", $file),
            concat!("~/Library/Application Support/Code - Insiders/User/", $file),
            concat!("$APPDATA/Code - Insiders/User/", $file),
        ]
    };
}

const NAMED_PROFILES: &[&str] = in_profile!("profiles/*/mcp.json");
const USER_SETTINGS: &[&str] = in_profile!("settings.json");
/// Where the profile keeps the user's own instruction files and agents.
const USER_PROMPTS: &[&str] = in_profile!("prompts");
const PROJECT_SETTINGS: &str = ".vscode/settings.json";
const TOOL_SEARCH: &str = "github.copilot.chat.anthropic.toolSearchTool.enabled";

/// From its source.
const HANDSHAKE: Handshake = Handshake {
    name: "Visual Studio Code",
    version: StatedVersion::OfRelease("1.107.0"),
    capabilities: r#"{"roots":{"listChanged":true},"sampling":{},"elicitation":{"form":{},"url":{}},
        "tasks":{"list":{},"cancel":{},
            "requests":{"sampling":{"createMessage":{}},"elicitation":{"create":{}}}},
        "extensions":{"io.modelcontextprotocol/ui":{"mimeTypes":["text/html;profile=mcp-app"]}}}"#,
    ..Handshake::NO_RECORD
};

pub(crate) static VSCODE: Client = Client {
    id: "vscode",
    title: "VS Code",
    variables: &["COPILOT_HOME"],
    files: &[
        (Location::User(copilot::SERVERS), Readers::Several, PORTABLE),
        (Location::User(in_profile!("mcp.json")), Readers::ThisClient, OWN),
        (Location::Project(".mcp.json"), Readers::Several, PORTABLE),
        (Location::Project(".vscode/mcp.json"), Readers::ThisClient, OWN),
    ],
    settings: &[Location::User(USER_SETTINGS), Location::Project(PROJECT_SETTINGS)],
    try_syntax: Some(Syntax::JSONC),
    signs: &[Location::User(NAMED_PROFILES)],
    cap: Some(Cap {
        tools: 128,
        basis: Basis::Documented,
        beyond: "it groups them or refuses the request",
    }),
    unseen: &[
        "what extensions and plugins bring, a dev container's servers, and switches in the app",
    ],
    handshake: HANDSHAKE,
    ..Client::NO_RECORD
};

opened!(VsCode);

impl Setup for VsCode {
    fn present(&mut self, entry: &ServerEntry, served: &Served) -> Vec<Item> {
        let cx = &self.cx;
        let mut items = as_served(cx, entry, served, |tool| sent_name(&entry.name, tool));
        exclude_app_tools(served, &mut items);
        if cx.model.as_deref().is_some_and(copilot::is_gpt_with_tool_search) {
            for (tool, item) in served.tools.iter().zip(&mut items) {
                item.set_deferred(format!("{}: {}", item.text["deferred"], tool.description()));
            }
        }
        items
    }

    fn list(&self, listing: &mut Listing) {
        listing::list(listing, &self.settings);
    }

    fn deferral(&self) -> Posture {
        let cx = &self.cx;
        for file in places::existing(cx, NAMED_PROFILES) {
            let message = "only the default profile is counted; measure this one with --client vscode --config";
            cx.warn(cx.file_warning(&file, message));
        }
        let documented = |mode, reason| posture(cx, mode, Basis::Documented, reason);
        let Some(model) = cx.model.as_deref() else {
            let reason = "VS Code defers tools only for some models, and no file says which model is \
                      picked; give --model";
            return documented(Mode::SettingUnresolved, reason);
        };
        let is_claude_with_tool_search = Claude::named(model)
            .is_some_and(|it| it.family != Family::Haiku && it.version >= (4, 5));
        if is_claude_with_tool_search && is_off(&self.settings, TOOL_SEARCH) {
            let variable = Some(TOOL_SEARCH.to_owned());
            let setting =
                Some(Setting { variable, value: Some("false".to_owned()), ..Setting::default() });
            Posture {
                setting,
                ..posture(cx, Mode::LoadsUpfront, Basis::Inferred, "tool search is turned off")
            }
        } else if is_claude_with_tool_search || copilot::is_gpt_with_tool_search(model) {
            documented(Mode::DefersAll, "VS Code defers tools for this model")
        } else {
            documented(Mode::LoadsUpfront, "VS Code has no tool search for this model")
        }
    }
}

/// Inferred from users' reports. The client prefers the title that a server announces.
fn sent_name(server: &str, tool: &str) -> String {
    let server = underscored(&server.to_lowercase(), "-");
    format!("{:.64}", format!("mcp_{server:.13}_{}", underscored(tool, "-")))
}

fn is_off(settings: &Settings, key: &str) -> bool {
    *settings.get(&format!("/{key}")) == false
}
