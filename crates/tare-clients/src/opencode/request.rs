//! Where OpenCode puts the user's items in a request.

use tare_setup::request::RequestRules;
use tare_setup::request::cut::headings::{Headings, List};
use tare_setup::request::cut::{Layout, ToolNames};
use tare_setup::servers::tools::underscored;
use tare_stream::ItemKind;

pub(super) static REQUESTS: RequestRules = RequestRules {
    marks: &["You are OpenCode", "You are opencode", "  Workspace root folder: "],
    tool_names: ToolNames { start: "", between: "_", server: |name| underscored(name, "-") },
    layout: Layout::Headings(Headings {
        among_messages: &[],
        lists: &[
            List {
                whole: r"(?ms)^(?<entries>Instructions from: .*?)(?<after>\n<mcp_instructions>\n|\nSkills provide specialized|\z)",
                entry: r"(?m)^Instructions from: (?<name>.*)\n(?<text>)",
                runs_on: true,
                ..List::USUAL
            },
            List {
                kind: ItemKind::Instructions,
                frame: "server-instructions",
                whole: r"(?ms)^<mcp_instructions>\n(?<entries>.*?)\n</mcp_instructions>",
                entry: r#"(?ms)^  <server name="(?<name>[^\n]*)">.*?^  </server>"#,
                ..List::USUAL
            },
            List::SKILL_ELEMENTS,
            List {
                kind: ItemKind::Agent,
                frame: "agents",
                whole: r"(?ms)^Available agent types and the tools[^\n]*\n(?<entries>.*)",
                entry: r"(?m)^- (?<name>[^:\n]+): ",
                runs_on: true,
                ..List::USUAL
            },
        ],
    }),
    probe: Some(super::probe::PROBE),
    ..RequestRules::USUAL
};
