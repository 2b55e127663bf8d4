//! Where Qwen Code puts the user's items in a request.

use tare_request::cut::{Layout, List};
use tare_stream::ItemKind;

pub(super) static LAYOUT: Layout = Layout {
    marks: &["You are Qwen Code"],
    own_texts: &[("<system-reminder>", "system-reminder")],
    lists: &[
        List {
            whole: r"(?ms)^--- (?:Context|Rule) from: .*^--- End of (?:Context|Rule) from: [^\n]*",
            entry: r"(?ms)^--- (?:Context|Rule) from: (?<name>[^\n]*) ---\n(?<text>.*?)\n--- End of (?:Context|Rule) from: ",
            // The client writes the one in the home folder itself.
            own: &["/.qwen/output-language.md"],
            ..List::FILES
        },
        List {
            whole: r"(?ms)^The text below was supplied by the MCP server[^\n]*\n\n(?<entries>.*)\n</system-reminder>",
            entry: r"(?:\A|\n\n)### (?<name>[^\n ]*)\n(?<text>)",
            runs_on: true,
            ..List::SERVERS
        },
        List {
            kind: ItemKind::Tool,
            frame: "deferred-tools",
            // The tools of a server that connects after the start get a list of their own.
            whole: r"(?ms)^The following (?:MCP )?tools [^\n]*?are reachable through (?<entries>.*)\n</system-reminder>",
            entry: r#"(?m)^- "(?<name>[^"\n]+)": ".*$"#,
            deferred: true,
            ..List::FILES
        },
        List { entry: r"(?ms)^<skill>\n<name>\n(?<name>[^\n]*)\n.*?</skill>", ..List::SKILLS },
        List {
            whole: r"(?ms)^Available agent types and the tools[^\n]*\n(?<entries>.*?)(?<after>\n\nWhen using)",
            entry: r"(?m)^- \*\*(?<name>[^*\n]+)\*\*: ",
            runs_on: true,
            ..List::AGENTS
        },
    ],
    ..Layout::UNKNOWN
};
