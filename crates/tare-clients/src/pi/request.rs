//! Where Pi puts the user's items in a request.

use tare_request::cut::{Layout, List};

const SERVERS: List = List {
    frame: "mcp-servers",
    whole: r"(?ms)^<mcp_servers>\n(?<entries>.*?)\n</mcp_servers>",
    entry: r"(?m)^- (?<name>mcp__\w+).*$",
    deferred: true,
    ..List::SERVERS
};

pub(super) static LAYOUT: Layout = Layout {
    marks: &["You are a coding assistant running inside pi"],
    signs_in_names: Some(""),
    sections: &["<tools>", "<rules>", "<docs>", "<model>", "<cwd>"],
    lists: &[
        List {
            whole: r"(?ms)^<project_context>\n(?<entries>.*)\n</project_context>",
            entry: r#"(?ms)^<project_instructions path="(?<name>[^\n]*)">\n(?<text>.*?)\n</project_instructions>"#,
            ..List::FILES
        },
        List::SKILLS,
        SERVERS,
        List {
            frame: "codemode",
            whole: r"(?ms)^<codemode>\n(?<entries>.*?)\n</codemode>",
            ..SERVERS
        },
    ],
    ..Layout::UNKNOWN
};
