//! The list of clients.

use std::path::Path;

use crate::claude_code::ClaudeCode;
use crate::codex::Codex;
use crate::gemini::Gemini;
use crate::opencode::OpenCode;
use crate::unknown::Unknown;
use crate::{Client, documented};

/// Every known client, in the order of a report. The first is assumed when none is set up.
pub(crate) static CLIENTS: &[&dyn Client] = &[
    &ClaudeCode,
    &documented::CLAUDE_DESKTOP,
    &documented::CURSOR,
    &documented::VSCODE,
    &documented::WINDSURF,
    &Codex,
    &Gemini,
    &OpenCode,
    &documented::COPILOT,
    &documented::ZED,
    &documented::CLINE,
];

/// The client of servers that no known client configures.
pub fn unknown() -> &'static dyn Client {
    &Unknown
}

/// The client with this id, which may be `unknown`.
pub fn by_id(id: &str) -> Option<&'static dyn Client> {
    CLIENTS.iter().copied().chain([unknown()]).find(|client| client.id() == id)
}

/// The client that a file named with `--config` belongs to, or else the unknown one.
pub fn owner_of(config: &Path) -> &'static dyn Client {
    let config = std::path::absolute(config).unwrap_or_else(|_| config.to_owned());
    CLIENTS.iter().copied().find(|client| client.owns_config(&config)).unwrap_or(unknown())
}
