//! Where Codex CLI puts the user's items in a request.

use tare_setup::request::RequestRules;
use tare_setup::request::cut::headings::{Headings, List};
use tare_setup::request::cut::{Layout, ToolNames};
use tare_stream::ItemKind;

use super::servers::namespace;

pub(super) static REQUESTS: RequestRules = RequestRules {
    marks: &[
        "You are Codex",
        "You are a coding agent running in the Codex CLI",
        "<permissions instructions>",
    ],
    tool_names: ToolNames {
        server: |name| namespace(name).split_off("mcp__".len()),
        ..ToolNames::USUAL
    },
    layout: Layout::Headings(Headings {
        among_messages: &[
            ("# AGENTS.md instructions", "agents-md"),
            ("<environment_context>", "environment-context"),
        ],
        lists: &[
            List {
                whole: r"(?s)\A# AGENTS.md[^\n]*\n\n<INSTRUCTIONS>\n(?<entries>.*)\n</INSTRUCTIONS>",
                entry: r"(?:\A|\n\n--- project-doc ---\n\n)(?<text>)",
                runs_on: true,
                ..List::USUAL
            },
            List {
                kind: ItemKind::Skill,
                frame: "skills",
                whole: r"(?ms)^### Available skills\n(?<entries>.*?)\n(?<after></skills_instructions>|###)",
                entry: r"(?m)^- (?<name>.+?):(?: .*)?$",
                ..List::USUAL
            },
            List {
                kind: ItemKind::Instructions,
                frame: "deferred-tools",
                whole: r"(?s)\A<tools>\n[^\n]*\n(?<entries>.*?)\n</tools>",
                entry: r"(?m)^- (?<name>mcp__[^:\n]+).*$",
                deferred: true,
                ..List::USUAL
            },
            List {
                kind: ItemKind::Agent,
                frame: "agents",
                whole: r"(?ms)^Available roles:\n(?<entries>.*)",
                entry: r"(?ms)^(?<name>\S+): \{\n.*?\n\}",
                own: &["default", "explorer", "worker"],
                ..List::USUAL
            },
        ],
    }),
    probe: Some(super::probe::PROBE),
    transcripts: Some(super::transcript::TRANSCRIPTS),
    is_of_account: |server| server.starts_with("codex_apps"),
    ..RequestRules::USUAL
};
