//! What the reader of a stream has to know of a client that it has only the id of.

use crate::{UNKNOWN_CLIENT, Unit};

/// A client that this release can measure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KnownClient {
    /// Its name in sentences.
    pub title: &'static str,
    /// The unit in which its users pay, unless its model calls for another.
    pub unit: Unit,
    /// Whether its own prompt and tools are on record.
    pub has_own_load: bool,
}

/// The client with this id; `None` for one that only a later release knows.
pub fn known_client(id: &str) -> Option<KnownClient> {
    let (title, unit, has_own_load) = match id {
        "claude-code" => ("Claude Code", Unit::Claude, true),
        "claude-desktop" => ("Claude Desktop", Unit::Claude, false),
        "cursor" => ("Cursor", Unit::O200k, false),
        "vscode" => ("VS Code", Unit::O200k, false),
        "windsurf" => ("Windsurf", Unit::O200k, false),
        "codex" => ("Codex CLI", Unit::O200k, true),
        "gemini" => ("Gemini CLI", Unit::O200k, true),
        "opencode" => ("OpenCode", Unit::O200k, true),
        "copilot" => ("Copilot CLI", Unit::O200k, true),
        "zed" => ("Zed", Unit::O200k, false),
        "cline" => ("Cline", Unit::O200k, true),
        "pi" => ("Pi", Unit::O200k, true),
        "qwen" => ("Qwen Code", Unit::O200k, true),
        UNKNOWN_CLIENT => ("an unknown client", Unit::O200k, false),
        _ => return None,
    };
    Some(KnownClient { title, unit, has_own_load })
}
