//! Starts Pi so that its first request goes to our listener.

use serde_json::json;
use tare_setup::Probe;
use tare_setup::request::probe::{DUMMY_KEY, Destination, PROMPT, Start};

use super::Pi;
use super::servers::is_for_anthropic;

/// A provider that exists only for the run, so that none of the user's can be reached.
const PROVIDER: &str = "context-tare";
/// Pi waits only for servers that have `direct` tools. The others get this long to connect.
const WAIT_MS: u32 = 4000;

impl Probe for Pi {
    fn prepare(&self, listener: &Destination, start: &mut Start) -> anyhow::Result<()> {
        let cx = &self.cx;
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
        let wait = if self.settings.get("/mcpServers").is_null() { 0 } else { WAIT_MS };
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
}
