//! Where Copilot CLI puts the user's items in a request.

use tare_request::SentRequest;
use tare_request::cut::{Cutter, Layout, List, Sender};
use tare_stream::ItemKind;

static LAYOUT: Layout = Layout {
    marks: &["You are the GitHub Copilot CLI"],
    around_server: ("", "-"),
    sections: &[
        "<code_change_instructions>",
        "<environment_limitations>",
        "<tools>",
        "<system_notifications>",
        "<session_context>",
        "<git_commit_trailer>",
        "<task_completion>",
    ],
    lists: &[
        List {
            whole: r"(?ms)^<custom_instruction>\n(?<entries>.*?)\n</custom_instruction>",
            ..List::FILES
        },
        List {
            whole: r"(?m)^\| Pattern \| File Path .*\n.*\n(?<entries>(?:\|.*\n?)+)",
            entry: r"(?m)^\| .* \| '(?<name>.*?)' \|.*\|$",
            ..List::FILES
        },
        List::SKILLS,
        List {
            whole: r"(?ms)^User-provided custom agents:\n(?<entries>.*)",
            entry: r"(?:\A|\n\n)(?<text>- \*\*(?<name>[^*\n]+)\*\*)",
            runs_on: true,
            ..List::AGENTS
        },
    ],
    ..Layout::UNKNOWN
};

const DEFERRED: &str = "<system_reminder>\nIMPORTANT: The tools listed below are deferred";

pub struct Requests;

impl Sender for Requests {
    fn layout(&self) -> &Layout {
        &LAYOUT
    }

    fn cut(&self, sent: &mut SentRequest, cutter: &mut Cutter) {
        LAYOUT.take_lists(&mut sent.request, cutter);
        sent.request.take_after_first(DEFERRED).iter().for_each(|list| take_deferred(list, cutter));
    }
}

fn take_deferred(list: &str, cutter: &mut Cutter) {
    let mut prefix = "";
    for line in list.split('\n') {
        let server = line.split_once(" MCP server").filter(|_| line.ends_with("`:"));
        if let Some((server, _)) = server {
            prefix = line.rsplit('`').nth(1).unwrap_or_default();
            cutter.listed(ItemKind::Instructions, server, line);
        } else if let Some(tool) = line.strip_prefix("- ") {
            cutter.tool(&format!("{prefix}{tool}")).defer_as(line);
        } else {
            cutter.frame("deferred-tools", line);
        }
        cutter.frame("deferred-tools", "\n");
    }
}
