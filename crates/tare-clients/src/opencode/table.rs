//! What was observed of OpenCode, release by release.

use tare_setup::files::syntax::{Stance, Syntax};
use tare_setup::release::{Claim, Dated, Version};
use tare_stream::Basis;

/// The same on Linux, macOS and Windows.
pub const HOME: &str = "$XDG_CONFIG_HOME/opencode";

/// Any of these shows that the client is in use. Other programs' installers make its folder too.
pub const SIGNS: [&str; 9] = [
    "$XDG_CONFIG_HOME/opencode/opencode.json",
    "$XDG_CONFIG_HOME/opencode/opencode.jsonc",
    "$XDG_CONFIG_HOME/opencode/config.json",
    "$XDG_CONFIG_HOME/opencode/AGENTS.md",
    "$XDG_CONFIG_HOME/opencode/agent",
    "$XDG_CONFIG_HOME/opencode/agents",
    "$OPENCODE_CONFIG",
    "$OPENCODE_CONFIG_DIR",
    "~/.opencode",
];

/// The names of its configuration in any folder, the weaker first.
pub const FILES: [&str; 2] = ["opencode.json", "opencode.jsonc"];

pub const MANAGED_DIR: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/opencode"
} else if cfg!(windows) {
    r"C:\ProgramData\opencode"
} else {
    "/etc/opencode"
};

pub const SYNTAX: Syntax = Syntax {
    byte_order_mark: Stance::Accepts,
    utf16: Stance::Refuses,
    numbers: Stance::Refuses,
    ..Syntax::JSONC
};

pub struct Rules {
    /// The providers whose models get only a part of each schema.
    pub reducing_providers: &'static [&'static str],
    /// The keywords that they get, in order.
    pub reduced_keywords: &'static [&'static str],
    /// Parts of the ids of models for which schemas are rewritten in ways that were not observed.
    pub unobserved_models: &'static [&'static str],
    /// What an agent without a description is listed with.
    pub default_agent_description: &'static str,
}

/// Observed on 2026-12-25.
pub const RELEASES: Dated<Rules> = Dated(&[Claim(
    Version(1, 19, 5),
    Rules {
        reducing_providers: &["openai/", "azure/"],
        reduced_keywords: &[
            "$ref",
            "description",
            "enum",
            "properties",
            "required",
            "items",
            "additionalProperties",
            "anyOf",
            "oneOf",
            "allOf",
            "$defs",
            "definitions",
        ],
        unobserved_models: &["gemini", "kimi"],
        default_agent_description: "This subagent should only be called manually by the user.",
    },
    Basis::Observed,
)]);
