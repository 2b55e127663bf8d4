//! What was observed of Gemini CLI, release by release.

use tare_setup::Context;
use tare_setup::deferral::Cap;
use tare_setup::files::syntax::{Stance, Syntax};
use tare_setup::release::{Claim, Dated, Version};
use tare_stream::Basis;

pub const HOME: &str = "$GEMINI_CLI_HOME/.gemini";

/// Any of these shows that the client is in use. Other programs keep files in its folder too.
pub const SIGNS: [&str; 3] = [
    "$GEMINI_CLI_HOME/.gemini/settings.json",
    "$GEMINI_CLI_HOME/.gemini/GEMINI.md",
    "$GEMINI_CLI_HOME/.gemini/extensions",
];

pub const MANAGED_DIR: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/GeminiCli"
} else if cfg!(windows) {
    r"C:\ProgramData\gemini-cli"
} else {
    "/etc/gemini-cli"
};

pub const SYNTAX: Syntax = Syntax {
    toml: false,
    byte_order_mark: Stance::Refuses,
    utf16: Stance::Refuses,
    comments: Stance::Accepts,
    trailing_commas: Stance::Refuses,
    numbers: Stance::Refuses,
};

/// A limit of the API, from users' reports.
pub const CAP: Cap = Cap { tools: 512, basis: Basis::Inferred, beyond: "its requests may fail" };

pub struct Rules {
    /// The window of the first row that a model's id starts with.
    pub windows: &'static [(&'static str, u64)],
    /// The longest name. A longer one keeps `name_ends` characters of each end.
    pub name_chars: usize,
    pub name_ends: usize,
    /// The boolean parameter that is added to every tool, and its description.
    pub added_parameter: (&'static str, &'static str),
    pub import_depth: usize,
    /// An agent with any other key in its front matter is refused.
    pub agent_keys: &'static [&'static str],
}

/// Observed on 2026-12-25; the windows are from the release's source.
pub const RELEASES: Dated<Rules> = Dated(&[Claim(
    Version(0, 72, 0),
    Rules {
        windows: &[("gemma-4", 256_000), ("", 1_048_576)],
        name_chars: 63,
        name_ends: 30,
        added_parameter: (
            "wait_for_previous",
            "Set to true to wait for all previously requested tools in this turn to complete \
             before starting. Set to false (or omit) to run in parallel. Use true when this tool \
             depends on the output of previous tools.",
        ),
        import_depth: 5,
        agent_keys: &[
            "kind",
            "name",
            "description",
            "display_name",
            "tools",
            "mcp_servers",
            "model",
            "temperature",
            "max_turns",
            "timeout_mins",
        ],
    },
    Basis::Observed,
)]);

pub fn rules(cx: &Context) -> &'static Rules {
    RELEASES.here(cx)
}
