//! Where Copilot CLI puts the user's items in a request, and how to get one from it.

use anyhow::Context as _;
use tare_request::{Block, Role, SentRequest};
use tare_setup::Setup;
use tare_setup::request::RequestRules;
use tare_setup::request::cut::headings::{Headings, List, part_at_tags};
use tare_setup::request::cut::{Cutter, Layout, ToolNames};
use tare_setup::request::probe::{DUMMY_KEY, Destination, PROMPT, Probe, Start};
use tare_stream::{ItemKind, Load};

pub(super) static REQUESTS: RequestRules = RequestRules {
    marks: &["You are the GitHub Copilot CLI"],
    tool_names: ToolNames { start: "", between: "-", server: str::to_owned },
    layout: Layout::Code(cut),
    probe: Some(Probe { program: "copilot", prepare }),
    ..RequestRules::USUAL
};

const HEADINGS: Headings = Headings {
    among_messages: &[],
    lists: &[
        List {
            whole: r"(?ms)^<custom_instruction>\n(?<entries>.*?)\n</custom_instruction>",
            entry: r"(?s).+",
            ..List::USUAL
        },
        List {
            whole: r"(?m)^\| Pattern \| File Path .*\n.*\n(?<entries>(?:\|.*\n?)+)",
            entry: r"(?m)^\| .* \| '(?<name>.*?)' \|.*\|$",
            ..List::USUAL
        },
        List::SKILL_ELEMENTS,
        List {
            kind: ItemKind::Agent,
            frame: "agents",
            whole: r"(?ms)^User-provided custom agents:\n(?<entries>.*)",
            entry: r"(?:\A|\n\n)(?<text>- \*\*(?<name>[^*\n]+)\*\*)",
            runs_on: true,
            ..List::USUAL
        },
    ],
};

const DEFERRED: &str = "<system_reminder>\nIMPORTANT: The tools listed below are deferred";

const SECTIONS: [&str; 7] = [
    "code_change_instructions",
    "environment_limitations",
    "tools",
    "system_notifications",
    "session_context",
    "git_commit_trailer",
    "task_completion",
];

fn cut(recorded: &mut SentRequest, cuts: &mut Cutter) {
    part_at_tags(&mut recorded.request, &SECTIONS);
    HEADINGS.cut(&mut recorded.request, cuts);
    // The list of deferred tools follows the user's first words.
    let first = recorded.request.messages.iter_mut().take_while(|it| it.role != Role::Assistant);
    for block in first.flat_map(|message| &mut message.blocks).skip(1) {
        match block {
            Block::Text(text) if text.starts_with(DEFERRED) => {
                take_deferred(&std::mem::take(text), cuts)
            }
            _ => {}
        }
    }
}

fn take_deferred(list: &str, cuts: &mut Cutter) {
    let mut prefix = "";
    for line in list.split('\n') {
        let server = line.split_once(" MCP server").filter(|_| line.ends_with("`:"));
        if let Some((server, _)) = server {
            prefix = line.rsplit('`').nth(1).unwrap_or_default();
            cuts.listed(ItemKind::Instructions, server, line);
        } else if let Some(tool) = line.strip_prefix("- ") {
            cuts.tool(&format!("{prefix}{tool}")).append("deferred", line).item.load =
                Some(Load::Deferred);
        } else {
            cuts.frame("deferred-tools", line);
        }
        cuts.frame("deferred-tools", "\n");
    }
}

fn prepare(setup: &dyn Setup, listener: &Destination, start: &mut Start) -> anyhow::Result<()> {
    let cx = setup.context();
    let model = cx.model.as_deref().or(cx.variable("COPILOT_MODEL")).context(
        "Copilot CLI's prompt depends on its model, and its settings name none; give --model, such \
         as claude-sonnet-4.5",
    )?;
    // It is run with a provider of the user's own, which needs no account.
    let (kind, path) = if model.contains("claude") { ("anthropic", "") } else { ("openai", "/v1") };
    start.set("COPILOT_OFFLINE", "true");
    start.set("COPILOT_MODEL", model);
    start.set("COPILOT_PROVIDER_TYPE", kind);
    start.set("COPILOT_PROVIDER_BASE_URL", format!("{}{path}", listener.url));
    start.set("COPILOT_PROVIDER_API_KEY", DUMMY_KEY);
    start.unset(&["COPILOT_PROVIDER_BEARER_TOKEN", "COPILOT_PROVIDER_WIRE_API"]);
    if kind == "openai" {
        start.set("COPILOT_PROVIDER_WIRE_API", "responses");
    }
    // Without a terminal it insists on this flag. The listener calls no tool.
    start.add_args(&["--allow-all-tools", "-p", PROMPT]);
    let lacking = "GitHub's own server, and its tools for the web and for searching code";
    start.notes.push(format!("Copilot CLI was run offline, so the request lacks {lacking}"));
    start.note_session(cx);
    Ok(())
}
