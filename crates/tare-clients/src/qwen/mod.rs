//! Qwen Code, as 0.24.4 was seen to behave with an OpenAI-compatible provider.

mod listing;
mod own;
mod request;
mod servers;

use tare_setup::client::{Location, Readers, ServerFormat};
use tare_setup::deferral::posture;
use tare_setup::files::places;
use tare_setup::files::settings::Settings;
use tare_setup::files::syntax::{Stance, Syntax};
use tare_setup::files::trust::Trust;
use tare_setup::installed::Installation;
use tare_setup::listing::Listing;
use tare_setup::release::{Claim, Dated, Version};
use tare_setup::servers::dialect::Form;
use tare_setup::servers::draft::Draft;
use tare_setup::servers::handshake::{Handshake, Paging, StatedVersion};
use tare_setup::servers::patterns::fits;
use tare_setup::servers::policy::ToolKeys;
use tare_setup::{Client, Context, Served, ServerEntry, Setup, opened};
use tare_stream::{Basis, Item, Mode, Posture, Setting};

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

const TOOL_SEARCH: &str = "/tools/toolSearch/enabled";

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

/// From the source of 0.24.4; the paging was observed.
const HANDSHAKE: Handshake = Handshake {
    name: "qwen-cli-mcp-client-{server}",
    version: StatedVersion::Fixed("0.0.1"),
    capabilities: r#"{"roots":{},
        "extensions":{"io.modelcontextprotocol/ui":{"mimeTypes":["text/html;profile=mcp-app"]}}}"#,
    paging: Paging::UntilInDoubt,
    ..Handshake::NO_RECORD
};

pub(crate) static QWEN: Client = Client {
    id: "qwen",
    title: "Qwen Code",
    installation: Some(Installation::npm("qwen", "@qwen-code/qwen-code")),
    managed_dir: Some(match cfg!(target_os = "macos") {
        true => "/Library/Application Support/QwenCode",
        false => "/etc/qwen-code",
    }),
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
    own_rules: own::RULES,
    requests: Some(&request::REQUESTS),
    unseen: &["what it has remembered by itself, servers' prompts, and text that hooks add"],
    handshake: HANDSHAKE,
    ..Client::NO_RECORD
};

opened!(Qwen);

impl Setup for Qwen {
    fn reads_project(&self, settings: &Settings) -> Trust {
        trust(&self.cx, settings)
    }

    fn configured_model(&self) -> Option<String> {
        self.settings.get("/model/name").as_str().map(str::to_owned)
    }

    fn adapt(&self, draft: &mut Draft) {
        let name = draft.name.clone();
        let lists_it = |key| self.settings.strings(key).any(|pattern| fits(pattern, &name));
        if trust(&self.cx, &self.settings) == Trust::Refused {
            draft.disable("Qwen Code starts no server in a folder that is marked as untrusted");
        } else if self.settings.get("/mcp/allowed").is_array() && !lists_it("/mcp/allowed") {
            draft.disable("`mcp.allowed` does not list it");
        } else if lists_it("/mcp/excluded") {
            draft.disable("`mcp.excluded` lists it");
        }
        if draft.settings.get("httpUrl").is_some() {
            draft.rename("httpUrl", "url");
            draft.set("type", "http");
        } else if draft.settings["type"].is_null() && draft.settings["command"].is_null() {
            draft.set("type", "sse");
        }
    }

    fn present(&mut self, entry: &ServerEntry, served: &Served) -> Vec<Item> {
        servers::present(&self.cx, &self.settings, entry, served)
    }

    fn list(&self, listing: &mut Listing) {
        listing::list(listing, &self.settings);
    }

    fn deferral(&self) -> Posture {
        let cx = &self.cx;
        let basis = RELEASES.basis_here(cx);
        let decided = |pointer: &str, mode, reason: &str| {
            let setting = self.settings.find(pointer).map(|(value, layer)| Setting {
                variable: Some(pointer[1..].replace('/', ".")),
                value: Some(value.to_string()),
                source: Some(layer.label.to_owned()),
                ..Setting::default()
            });
            Posture { setting, ..posture(cx, mode, basis, reason) }
        };
        let threshold = "/tools/toolSearch/threshold";
        if *self.settings.get(TOOL_SEARCH) == false {
            decided(TOOL_SEARCH, Mode::LoadsUpfront, "tool search is turned off")
        } else if self.settings.get(threshold).as_f64().is_some_and(|percent| percent > 0.0) {
            let reason = "Qwen Code loads its tools if they fit a share of the window, by an estimate \
                      that is not on record";
            decided(threshold, Mode::SettingUnresolved, reason)
        } else {
            posture(
                cx,
                Mode::DefersAll,
                basis,
                "Qwen Code sends one line for each of a server's tools",
            )
        }
    }
}

/// It reads every project's files unless the user has turned on its record of trust, and said no.
/// It asks about each of a project's servers apart from that, so those always need `--trust`.
fn trust(cx: &Context, settings: &Settings) -> Trust {
    let mut own = settings.strongest_first().filter(|layer| !layer.is_in_repository());
    let asks = own.find_map(|it| it.value.pointer("/security/folderTrust/enabled")?.as_bool());
    let file = places::resolve(cx, "$QWEN_HOME/trustedFolders.json").filter(|_| asks == Some(true));
    let rules = file.and_then(|file| cx.own_files().json(&file).quietly());
    let recorded = rules.and_then(|rules| gemini::trust_by_rules(cx, &rules.object.into()));
    Trust::new(cx, recorded.or(Some(true)))
}
