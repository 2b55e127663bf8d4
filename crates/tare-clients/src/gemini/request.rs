//! Where Gemini CLI puts the user's items in a request.

use tare_setup::request::RequestRules;
use tare_setup::request::cut::headings::{Headings, List};
use tare_setup::request::cut::{Layout, ToolNames};
use tare_setup::servers::tools::underscored;
use tare_stream::ItemKind;

pub(super) static REQUESTS: RequestRules = RequestRules {
    marks: &["You are Gemini CLI"],
    tool_names: ToolNames { start: "mcp_", between: "_", server: |name| underscored(name, "-.:") },
    layout: Layout::Headings(Headings {
        among_messages: &[("<session_context>", "session-context")],
        lists: &[
            List {
                whole: r"(?ms)^--- Context from: .*^--- End of Context from: [^\n]*",
                entry: r"(?ms)^--- Context from: (?<name>[^\n]*) ---\n(?<text>.*?)\n--- End of Context from: ",
                ..List::USUAL
            },
            List {
                kind: ItemKind::Instructions,
                frame: "server-instructions",
                whole: r"(?ms)^The following are instructions provided by the tool server .*?^---\[end of server instructions\]---",
                entry: r"(?s)server '(?<name>[^\n]*)':\n---\[start[^\n]*\n(?<text>.*)\n---\[end",
                ..List::USUAL
            },
            List {
                kind: ItemKind::Agent,
                frame: "agents",
                whole: r"(?ms)^<available_subagents>\n(?<entries>.*?)\n</available_subagents>",
                entry: r"(?ms)^ *<subagent>\s*<name>(?<name>.*?)</name>.*?</subagent>",
                ..List::USUAL
            },
            List::SKILL_ELEMENTS,
        ],
    }),
    probe: Some(super::probe::PROBE),
    ..RequestRules::USUAL
};
