//! Where Codex CLI puts the user's items in a request.

use tare_request::cut::{Layout, List, Sender};

use super::servers::namespace;

static LAYOUT: Layout = Layout {
    marks: &[
        "You are Codex",
        "You are a coding agent running in the Codex CLI",
        "<permissions instructions>",
    ],
    own_texts: &[
        ("# AGENTS.md instructions", "agents-md"),
        ("<environment_context>", "environment-context"),
    ],
    lists: &[
        List {
            whole: r"(?s)\A# AGENTS.md[^\n]*\n\n<INSTRUCTIONS>\n(?<entries>.*)\n</INSTRUCTIONS>",
            entry: r"(?:\A|\n\n--- project-doc ---\n\n)(?<text>)",
            runs_on: true,
            ..List::FILES
        },
        List {
            whole: r"(?ms)^### Available skills\n(?<entries>.*?)\n(?<after></skills_instructions>|###)",
            entry: r"(?m)^- (?<name>.+?):(?: .*)?$",
            ..List::SKILLS
        },
        List {
            frame: "deferred-tools",
            whole: r"(?s)\A<tools>\n[^\n]*\n(?<entries>.*?)\n</tools>",
            entry: r"(?m)^- (?<name>mcp__[^:\n]+).*$",
            deferred: true,
            ..List::SERVERS
        },
        List {
            whole: r"(?ms)^Available roles:\n(?<entries>.*)",
            entry: r"(?ms)^(?<name>\S+): \{\n.*?\n\}",
            own: &["default", "explorer", "worker"],
            ..List::AGENTS
        },
    ],
    ..Layout::UNKNOWN
};

pub struct Requests;

impl Sender for Requests {
    fn layout(&self) -> &Layout {
        &LAYOUT
    }

    fn server_part(&self, server: &str) -> String {
        namespace(server).split_off("mcp__".len())
    }

    fn is_of_account(&self, server: &str) -> bool {
        server.starts_with("codex_apps")
    }
}
