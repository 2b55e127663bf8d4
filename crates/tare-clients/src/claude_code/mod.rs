//! Claude Code. `releases` holds what differs between its releases; the rest are its rules.

mod config;
mod hooks;
mod levers;
mod listing;
mod own;
mod plugins;
mod probe;
mod releases;
mod request;
mod servers;
mod texts;
mod transcript;

use std::path::Path;

use tare_setup::files::{Settings, Syntax};
use tare_setup::hook::{Hook, HookLaunch, HookOutput, HookPermit};
use tare_setup::{
    Askable, ChosenModel, Client, Config, Context, Handshake, Installation, Lists, Location,
    Opened, OwnRules, Paging, Period, Placement, Served, ServerEntry, Servers, StatedVersion,
    ToolKeys,
};
use tare_stream::{Item, Need, Posture, Unit, Usage};

use self::config::{model, network, startup};
use self::levers::needs;
use self::listing::{
    agents, auto_memory, memory, skill_files, skill_listing, unmeasured, workflows,
};
use self::plugins::search;
use self::servers::{posture, tool_search, tools};

pub use self::config::ClaudeCode;

/// The variables that change which items there are, or their text.
const ITEM_VARIABLES: &[&str] = &[
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY",
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS",
    "CLAUDE_CODE_PLUGIN_CACHE_DIR",
    "CLAUDE_CONFIG_DIR",
    "SLASH_COMMAND_TOOL_CHAR_BUDGET",
    search::FOLDERS,
    startup::SAFE,
    startup::SIMPLE,
    tools::CAP,
    unmeasured::EXTRA_BODY,
    workflows::SWITCH,
    // These change only the client's own load.
    "CLAUDE_AGENT_SDK_DISABLE_BUILTIN_AGENTS",
    "CLAUDE_CODE_ARTIFACT",
    "CLAUDE_CODE_DISABLE_ADVISOR_TOOL",
    "CLAUDE_CODE_DISABLE_AGENT_VIEW",
    "CLAUDE_CODE_DISABLE_ARTIFACT",
    "CLAUDE_CODE_DISABLE_ATTACHMENTS",
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS",
    "CLAUDE_CODE_DISABLE_BUNDLED_SKILLS",
    "CLAUDE_CODE_DISABLE_CLAUDE_API_SKILL",
    "CLAUDE_CODE_DISABLE_CRON",
    "CLAUDE_CODE_DISABLE_EXPLORE_PLAN_AGENTS",
    "CLAUDE_CODE_DISABLE_FEATURE_FLAGS",
    "CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
    "CLAUDE_CODE_DISABLE_WEB_FETCH",
    "CLAUDE_CODE_EFFORT_LEVEL",
    "CLAUDE_CODE_ENABLE_EXPERIMENTAL_ADVISOR_TOOL",
    "CLAUDE_CODE_ENABLE_TASKS",
    "CLAUDE_CODE_ENABLE_TODO_TOOLS",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS",
    "CLAUDE_CODE_FORK_SUBAGENT",
    "CLAUDE_CODE_PERFORCE_MODE",
    "CLAUDE_CODE_SIMPLE_SYSTEM_PROMPT",
    "CLAUDE_CODE_SUBAGENT_MODEL",
    "CLAUDE_CODE_SUBAGENT_MODEL_FORCE",
    "CLAUDE_CODE_USE_BEDROCK",
    "CLAUDE_CODE_USE_FOUNDRY",
    "CLAUDE_CODE_USE_POWERSHELL_TOOL",
    "CLAUDE_CODE_USE_VERTEX",
    "CLAUDE_CODE_WORKFLOWS",
    "DISABLE_GROWTHBOOK",
    "DISABLE_TELEMETRY",
    "DO_NOT_TRACK",
];
/// Those that change whether tools are deferred, the model or its windows.
const LOADING_VARIABLES: &[&str] = &[
    tool_search::SEARCH,
    tool_search::NO_BETAS,
    tool_search::BASE_URL,
    "ANTHROPIC_DEFAULT_FABLE_MODEL",
    "ANTHROPIC_DEFAULT_HAIKU_MODEL",
    "ANTHROPIC_DEFAULT_MODEL",
    "ANTHROPIC_DEFAULT_OPUS_MODEL",
    "ANTHROPIC_DEFAULT_SONNET_MODEL",
    "ANTHROPIC_MODEL",
    "AWS_REGION",
    "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE",
    "CLAUDE_CODE_AUTO_COMPACT_WINDOW",
    "CLAUDE_CODE_DISABLE_1M_CONTEXT",
    "CLAUDE_CODE_MAX_CONTEXT_TOKENS",
    "CLAUDE_CODE_MAX_OUTPUT_TOKENS",
    "DISABLE_AUTO_COMPACT",
    "DISABLE_COMPACT",
];

/// Observed.
const HANDSHAKE: Handshake = Handshake {
    name: "claude-code",
    title: Some("Claude Code"),
    version: StatedVersion::OfRelease("2.1.358"),
    discovers_first: true,
    capabilities: r#"{"roots":{"listChanged":true},"elicitation":{"form":{},"url":{}}}"#,
    paging: Paging::UntilInDoubt,
    lists_undeclared: false,
    ..Handshake::NO_RECORD
};

pub(crate) static CLAUDE_CODE: Client = Client {
    id: "claude-code",
    title: "Claude Code",
    unit: Unit::Claude,
    installation: Some(Installation {
        in_home: &[
            ".local/bin/claude",
            ".local/bin/claude.exe",
            ".claude/local/node_modules/@anthropic-ai/claude-code/package.json",
        ],
        kept: &[
            ".local/share/claude/versions/",
            ".vscode/extensions/anthropic.claude-code-",
            ".vscode-insiders/extensions/anthropic.claude-code-",
            ".vscode-server/extensions/anthropic.claude-code-",
            ".cursor/extensions/anthropic.claude-code-",
        ],
        ..Installation::npm("claude", "@anthropic-ai/claude-code")
    }),
    managed_dir: Some(if cfg!(target_os = "macos") {
        "/Library/Application Support/ClaudeCode"
    } else if cfg!(windows) {
        r"C:\Program Files\ClaudeCode"
    } else {
        "/etc/claude-code"
    }),
    variables: ITEM_VARIABLES,
    loading_variables: LOADING_VARIABLES,
    try_syntax: Some(Syntax::JSON),
    takes_agent: true,
    takes_plugin_dirs: true,
    signs: &[
        Location::User(&["$CLAUDE_CONFIG_DIR", "~/.claude.json"]),
        Location::Managed("managed-settings.json"),
        Location::Managed("managed-mcp.json"),
        Location::Managed("CLAUDE.md"),
        Location::Downward(&[".mcp.json", ".claude", "CLAUDE.md"]),
    ],
    own_configs: &[".mcp.json", ".claude.json", "managed-mcp.json"],
    tool_keys: ToolKeys { pin: Some(("alwaysLoad", None)), ..ToolKeys::NONE },
    own_load: Some(own::TABLE),
    unseen: &[
        "connectors of the claude.ai account that no recent session shows",
        "what the client's own command line adds",
    ],
    sender: &request::Requests,
    transcripts: Some(&transcript::SessionLogs),
    levers: Some(levers::LEVERS),
    handshake: HANDSHAKE,
    ..Client::NO_RECORD
};

impl Opened for ClaudeCode {
    fn open(cx: Context) -> Self {
        Self::read(cx)
    }

    fn context(&self) -> &Context {
        &self.cx
    }

    fn context_mut(&mut self) -> &mut Context {
        &mut self.cx
    }

    fn settings(&self) -> &Settings {
        &self.settings
    }
}

impl Config for ClaudeCode {
    fn check(&self) -> anyhow::Result<()> {
        listing::subagent::check(self)
    }

    fn has_recorded_trust(&self) -> bool {
        self.recorded_trust
    }

    fn model(&self, asked: Option<&str>) -> ChosenModel {
        model::resolve(self, asked)
    }
}

impl Servers for ClaudeCode {
    fn servers(&self) -> Vec<ServerEntry> {
        self.cx.warn_of_settings();
        self.cx.warn_all(self.plugin_faults.iter().cloned());
        servers::configured(self)
    }

    fn network(&self) -> tare_setup::Network {
        network::of(self)
    }

    fn servers_in(&self, file: &Path) -> Vec<ServerEntry> {
        self.cx.warn_of_settings();
        servers::in_named_file(self, file)
    }

    fn present(&mut self, entry: &ServerEntry, served: &Served) -> Vec<Item> {
        self.server_items(entry, served)
    }

    fn posture(&self, strict: bool) -> Posture {
        self.cx.warn_of_settings();
        posture::resolve(self, strict)
    }

    fn place(&self, posture: &Posture, item: &Item) -> Placement {
        posture::place(self, posture.mode, item)
    }

    fn askable(&self) -> Option<&dyn Askable> {
        Some(self)
    }
}

impl Lists for ClaudeCode {
    fn has_plugin_in_place_of_enabled(&self) -> bool {
        search::is_given_for_enabled(self)
    }

    fn listing(&self) -> Vec<Item> {
        self.cx.warn_of_settings();
        self.cx.warn_all(self.plugin_faults.iter().chain(&self.agent_faults).cloned());
        let mut items = agents::list(self);
        items.extend(skill_listing::list(self, skill_files::find(self)));
        items.extend(memory::list(self));
        items.extend(auto_memory::item(self));
        if let Some(why) = self.mode.reason() {
            items.iter_mut().for_each(|item| item.exclude(&why));
        }
        listing::subagent::withhold_files(self, &mut items);
        items.extend(self.main_agent().into_iter().flat_map(|agent| agent.items(self)));
        items.extend(self.output_style().and_then(|style| style.item.clone()));
        hooks::mods::warn(self);
        unmeasured::warn(self);
        items
    }

    fn hooks(&self, permit: Option<&HookPermit>) -> Vec<Hook> {
        hooks::find(self, permit)
    }

    fn take_hook_output(
        &self,
        item: &mut Item,
        run: (&HookLaunch, &HookOutput),
        earlier: &[Item],
    ) -> Result<(), &'static str> {
        hooks::output::take(self, item, run, earlier)
    }

    fn usage(&self, period: Period) -> Vec<Usage> {
        tare_setup::usage::count(&self.cx, &transcript::SessionLogs, period)
    }

    fn needs(&self, items: &[Item], usage: &[Usage], kept: &[Need]) -> Vec<Need> {
        needs::find(self, items, usage, kept)
    }
}

impl OwnRules for ClaudeCode {
    fn own_items(&self, listed: &[Item]) -> Vec<Item> {
        own::items(self, listed)
    }

    fn learning(&self) -> Option<&dyn tare_setup::own_load::Learning> {
        Some(self)
    }
}
