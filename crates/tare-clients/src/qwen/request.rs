//! Where Qwen Code puts the user's items in a request, and how to get one from it.

use tare_setup::Setup;
use tare_setup::request::RequestRules;
use tare_setup::request::cut::Layout;
use tare_setup::request::cut::headings::{Headings, List};
use tare_setup::request::probe::{DUMMY_KEY, Destination, PROMPT, Probe, Start, refuse};
use tare_stream::ItemKind;

pub(super) static REQUESTS: RequestRules = RequestRules {
    marks: &["You are Qwen Code"],
    layout: Layout::Headings(Headings {
        among_messages: &[("<system-reminder>", "system-reminder")],
        lists: &[
            List {
                whole: r"(?ms)^--- (?:Context|Rule) from: .*^--- End of (?:Context|Rule) from: [^\n]*",
                entry: r"(?ms)^--- (?:Context|Rule) from: (?<name>[^\n]*) ---\n(?<text>.*?)\n--- End of (?:Context|Rule) from: ",
                // The client writes the one in the home folder itself.
                own: &["/.qwen/output-language.md"],
                ..List::USUAL
            },
            List {
                kind: ItemKind::Instructions,
                frame: "server-instructions",
                whole: r"(?ms)^The text below was supplied by the MCP server[^\n]*\n\n(?<entries>.*)\n</system-reminder>",
                entry: r"(?:\A|\n\n)### (?<name>[^\n ]*)\n(?<text>)",
                runs_on: true,
                ..List::USUAL
            },
            List {
                kind: ItemKind::Tool,
                frame: "deferred-tools",
                // The tools of a server that connects after the start get a list of their own.
                whole: r"(?ms)^The following (?:MCP )?tools [^\n]*?are reachable through (?<entries>.*)\n</system-reminder>",
                entry: r#"(?m)^- "(?<name>[^"\n]+)": ".*$"#,
                deferred: true,
                ..List::USUAL
            },
            List {
                entry: r"(?ms)^<skill>\n<name>\n(?<name>[^\n]*)\n.*?</skill>",
                ..List::SKILL_ELEMENTS
            },
            List {
                kind: ItemKind::Agent,
                frame: "agents",
                whole: r"(?ms)^Available agent types and the tools[^\n]*\n(?<entries>.*?)(?<after>\n\nWhen using)",
                entry: r"(?m)^- \*\*(?<name>[^*\n]+)\*\*: ",
                runs_on: true,
                ..List::USUAL
            },
        ],
    }),
    probe: Some(Probe { program: "qwen", prepare }),
    ..RequestRules::USUAL
};

fn prepare(setup: &dyn Setup, listener: &Destination, start: &mut Start) -> anyhow::Result<()> {
    // A model that is listed there keeps its own address and key, whatever the flags say.
    if let Some((_, layer)) = setup.settings().find("/modelProviders") {
        return refuse(layer, "modelProviders");
    }
    let model = setup.context().model.as_deref().unwrap_or("qwen3-coder-plus");
    let url = format!("{}/v1", listener.url);
    start.add_args(&["--auth-type", "openai", "--openai-base-url", &url]);
    start.add_args(&["--openai-api-key", DUMMY_KEY, &format!("--model={model}")]);
    // With nobody to ask, it leaves out each tool that needs approval. The listener calls none.
    start.add_args(&["--chat-recording=false", "--approval-mode", "yolo", "-p", PROMPT]);
    Ok(())
}
