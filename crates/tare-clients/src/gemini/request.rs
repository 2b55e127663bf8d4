//! Where Gemini CLI puts the user's items in a request.

use tare_request::cut::{Layout, List};

pub(super) static LAYOUT: Layout = Layout {
    marks: &["You are Gemini CLI"],
    around_server: ("mcp_", "_"),
    signs_in_names: Some("-.:"),
    own_texts: &[("<session_context>", "session-context")],
    lists: &[
        List {
            whole: r"(?ms)^--- Context from: .*^--- End of Context from: [^\n]*",
            entry: r"(?ms)^--- Context from: (?<name>[^\n]*) ---\n(?<text>.*?)\n--- End of Context from: ",
            ..List::FILES
        },
        List {
            whole: r"(?ms)^The following are instructions provided by the tool server .*?^---\[end of server instructions\]---",
            entry: r"(?s)server '(?<name>[^\n]*)':\n---\[start[^\n]*\n(?<text>.*)\n---\[end",
            ..List::SERVERS
        },
        List {
            whole: r"(?ms)^<available_subagents>\n(?<entries>.*?)\n</available_subagents>",
            entry: r"(?ms)^ *<subagent>\s*<name>(?<name>.*?)</name>.*?</subagent>",
            ..List::AGENTS
        },
        List::SKILLS,
    ],
    ..Layout::UNKNOWN
};
