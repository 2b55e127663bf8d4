//! Where OpenCode puts the user's items in a request.

use tare_request::cut::{Layout, List};

/// What follows these words is sent whichever prompt comes before them.
const ENVIRONMENT: &str = "You are powered by the model";

pub(super) static LAYOUT: Layout = Layout {
    marks: &["You are OpenCode", "You are opencode", "  Workspace root folder: "],
    around_server: ("", "_"),
    signs_in_names: Some("-"),
    sections: &[ENVIRONMENT],
    own_texts: &[(ENVIRONMENT, "environment")],
    lists: &[
        List {
            whole: r"(?ms)^(?<entries>Instructions from: .*?)(?<after>\n<mcp_instructions>\n|\nSkills provide specialized|\z)",
            entry: r"(?m)^Instructions from: (?<name>.*)\n(?<text>)",
            runs_on: true,
            ..List::FILES
        },
        List {
            whole: r"(?ms)^<mcp_instructions>\n(?<entries>.*?)\n</mcp_instructions>",
            entry: r#"(?ms)^  <server name="(?<name>[^\n]*)">.*?^  </server>"#,
            ..List::SERVERS
        },
        List::SKILLS,
        List {
            whole: r"(?ms)^Available agent types and the tools[^\n]*\n(?<entries>.*)",
            entry: r"(?m)^- (?<name>[^:\n]+): ",
            runs_on: true,
            ..List::AGENTS
        },
    ],
};
