//! Where Gemini CLI puts the user's items in a request.

use serde_json::Value;
use tare_request::{Recorded, ToolForm};
use tare_setup::request::Requests;
use tare_setup::request::cut::headings::{Headings, List};
use tare_setup::request::cut::{Cuts, Layout, ToolNames};
use tare_setup::servers::tools::underscored;
use tare_stream::ItemKind;

pub(super) static REQUESTS: Requests = Requests {
    marks: &["You are Gemini CLI"],
    tool_names: ToolNames { start: "mcp_", between: "_", server: |name| underscored(name, "-.:") },
    layout: Layout::Code(cut),
    probe: Some(super::probe::PROBE),
    ..Requests::USUAL
};

const HEADINGS: Headings = Headings {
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
};

/// The client gives every server's tool this boolean parameter, with a description of its own.
pub const ADDED_PARAMETER: &str = "wait_for_previous";
/// The item that has that description, once for each tool.
pub const ADDED_DESCRIPTIONS: &str = "added-parameter";

fn cut(recorded: &mut Recorded, cuts: &mut Cuts) {
    for tool in recorded.request.tools.iter_mut().filter(|tool| tool.name.starts_with("mcp_")) {
        let place = format!("/properties/{ADDED_PARAMETER}/description");
        if let ToolForm::Function(schema) = &mut tool.form
            && let Some(Value::String(description)) = schema.pointer_mut(&place)
        {
            cuts.frame(ADDED_DESCRIPTIONS, &std::mem::take(description));
        }
    }
    HEADINGS.cut(&mut recorded.request, cuts);
}
