//! The two modes in which Claude Code starts without the user's additions.

use super::ClaudeCode;

pub const SIMPLE: &str = "CLAUDE_CODE_SIMPLE";
pub const SAFE: &str = "CLAUDE_CODE_SAFE_MODE";
/// The only tools in simple mode.
const SIMPLE_TOOLS: [&str; 3] = ["Bash", "Edit", "Read"];

#[derive(Clone, Copy, PartialEq)]
pub enum Startup {
    Usual,
    /// Of all that was added, only the organisation's hooks are left.
    Safe,
    /// Nothing that was added is left, and little of the client's own.
    Simple,
}

impl Startup {
    pub fn of(setup: &ClaudeCode) -> Self {
        match (setup.is_on_early(SIMPLE), setup.is_on_early(SAFE)) {
            (true, _) => Self::Simple,
            (false, true) => Self::Safe,
            (false, false) => Self::Usual,
        }
    }

    /// Why the user's additions are left out, if they are.
    pub fn reason(self) -> Option<String> {
        match self {
            Self::Usual => None,
            Self::Safe => Some(format!("{SAFE} is on")),
            Self::Simple => Some(format!("{SIMPLE} is on")),
        }
    }

    /// Why a tool is left out, if it is.
    pub fn why_removed(self, tool: &str) -> Option<String> {
        (self == Self::Simple && !SIMPLE_TOOLS.contains(&tool)).then(|| self.reason())?
    }
}
