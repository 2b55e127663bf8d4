//! Where Pi puts the user's items in a request, and how to get one from it.

use serde_json::json;
use tare_setup::Setup;
use tare_setup::request::RequestRules;
use tare_setup::request::cut::headings::{Headings, List, part_at_tags};
use tare_setup::request::cut::{Layout, ToolNames};
use tare_setup::request::probe::{DUMMY_KEY, Destination, PROMPT, Probe, Start};
use tare_stream::ItemKind;

use super::servers::is_for_anthropic;

pub(super) static REQUESTS: RequestRules = RequestRules {
    marks: &["You are a coding assistant running inside pi"],
    tool_names: ToolNames { server: |name| name.replace('-', "_"), ..ToolNames::USUAL },
    layout: Layout::Code(|recorded, cuts| {
        part_at_tags(&mut recorded.request, &["tools", "rules", "docs", "model", "cwd"]);
        HEADINGS.cut(&mut recorded.request, cuts);
    }),
    probe: Some(Probe { program: "pi", prepare }),
    ..RequestRules::USUAL
};

const SERVERS: List = List {
    kind: ItemKind::Instructions,
    frame: "mcp-servers",
    whole: r"(?ms)^<mcp_servers>\n(?<entries>.*?)\n</mcp_servers>",
    entry: r"(?m)^- (?<name>mcp__\w+).*$",
    deferred: true,
    ..List::USUAL
};

const HEADINGS: Headings = Headings {
    among_messages: &[],
    lists: &[
        List {
            whole: r"(?ms)^<project_context>\n(?<entries>.*)\n</project_context>",
            entry: r#"(?ms)^<project_instructions path="(?<name>[^\n]*)">\n(?<text>.*?)\n</project_instructions>"#,
            ..List::USUAL
        },
        List::SKILL_ELEMENTS,
        SERVERS,
        List {
            frame: "codemode",
            whole: r"(?ms)^<codemode>\n(?<entries>.*?)\n</codemode>",
            ..SERVERS
        },
    ],
};

/// A provider that exists only for the run, so that none of the user's can be reached.
const PROVIDER: &str = "context-tare";
/// Pi waits only for servers that have `direct` tools. The others get this long to connect.
const WAIT_MS: u32 = 4000;

fn prepare(setup: &dyn Setup, listener: &Destination, start: &mut Start) -> anyhow::Result<()> {
    let cx = setup.context();
    let model = cx.model.as_deref().unwrap_or("claude-sonnet-4-5");
    let id = model.split_once('/').map_or(model, |(_, id)| id);
    let (api, path) = match is_for_anthropic(cx) {
        true => ("anthropic-messages", ""),
        false => ("openai-responses", "/v1"),
    };
    let provider = json!({
        "baseUrl": format!("{}{path}", listener.url),
        "apiKey": DUMMY_KEY,
        "api": api,
        "models": [{
            "id": id,
            "name": id,
            "reasoning": false,
            "input": ["text", "image"],
            "cost": {"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0},
            "contextWindow": 1_000_000,
            "maxTokens": 8192,
        }],
    });
    let wait = if setup.settings().get("/mcpServers").is_null() { 0 } else { WAIT_MS };
    let extension = format!(
        "export default (pi) => {{\n  pi.registerProvider(\"{PROVIDER}\", {provider});\n  \
         pi.on(\"input\", () => new Promise((go) => setTimeout(go, {wait})));\n}};\n"
    );
    let file = listener.folder.join("probe.js");
    start.add_args(&["--offline", "--no-session", "--extension", &file.to_string_lossy()]);
    start.files.push((file, extension));
    start.args.extend(cx.trust.then(|| "--approve".to_owned()));
    start.add_args(&["--provider", PROVIDER, "--model", id, "-p", PROMPT]);
    Ok(())
}
