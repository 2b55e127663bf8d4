//! Where Cline puts the user's items in a request, and how to get one from its command.

use serde_json::json;
use tare_request::SentRequest;
use tare_setup::Setup;
use tare_setup::request::RequestRules;
use tare_setup::request::cut::headings::{Headings, List};
use tare_setup::request::cut::{Cutter, Layout, ToolNames};
use tare_setup::request::probe::{DUMMY_KEY, Destination, PROMPT, Probe, Start};
use tare_stream::ItemKind;

pub(super) static REQUESTS: RequestRules = RequestRules {
    marks: &["You are Cline"],
    tool_names: ToolNames { start: "", ..ToolNames::USUAL },
    layout: Layout::Code(cut),
    probe: Some(Probe { program: "cline", prepare }),
    ..RequestRules::USUAL
};

const HEADINGS: Headings = Headings {
    among_messages: &[],
    lists: &[
        List { whole: r"(?ms)^# Rules\n(?<entries>.*)", entry: r"(?s).+", ..List::USUAL },
        List {
            kind: ItemKind::Skill,
            frame: "skills",
            whole: r"Available skills: (?<entries>.*)\.\z",
            entry: r"(?<name>[^, ][^,]*)",
            ..List::USUAL
        },
    ],
};

/// Each of the user's agents is a tool, whose name starts with this.
const AGENT: &str = "subagent_";

fn cut(recorded: &mut SentRequest, cuts: &mut Cutter) {
    for tool in recorded.request.tools.extract_if(.., |tool| tool.name.starts_with(AGENT)) {
        cuts.listed(ItemKind::Agent, &tool.name[AGENT.len()..], &tool.json().unwrap_or_default());
    }
    HEADINGS.cut(&mut recorded.request, cuts);
}

fn prepare(setup: &dyn Setup, listener: &Destination, start: &mut Start) -> anyhow::Result<()> {
    let provider = "openai-compatible";
    let settings = json!({"provider": provider, "apiKey": DUMMY_KEY, "baseUrl": format!("{}/v1", listener.url)});
    let saved =
        json!({"settings": settings, "updatedAt": "2026-01-01T00:00:00Z", "tokenSource": "manual"});
    let providers =
        json!({"version": 1, "lastUsedProvider": provider, "providers": {provider: saved}});
    let file = listener.folder.join("providers.json");
    start.set("CLINE_PROVIDER_SETTINGS_PATH", file.to_string_lossy());
    start.files.push((file, providers.to_string()));
    for folder in ["CLINE_SESSION_DATA_DIR", "CLINE_DB_DATA_DIR"] {
        start.set(folder, listener.folder.to_string_lossy());
    }
    // Otherwise a daemon that is already running may take the session, with the user's provider.
    start.set("CLINE_SESSION_BACKEND_MODE", "local");
    start.set("CLINE_NO_AUTO_UPDATE", "1");
    start.add_args(&["--provider", provider]);
    start.args.extend(setup.context().model.iter().map(|model| format!("--model={model}")));
    // It takes a prompt of one word for a command.
    start.add_args(&[&format!("{PROMPT} there")]);
    Ok(())
}
