//! Starts Copilot CLI so that its first request goes to our listener.

use anyhow::Context as _;
use tare_setup::Probe;
use tare_setup::request::probe::{DUMMY_KEY, Destination, PROMPT, Start};

use super::Copilot;

impl Probe for Copilot {
    fn prepare(&self, listener: &Destination, start: &mut Start) -> anyhow::Result<()> {
        let cx = &self.cx;
        let model = cx.model.as_deref().or(cx.variable("COPILOT_MODEL")).context(
        "Copilot CLI's prompt depends on its model, and its settings name none; give --model, such \
         as claude-sonnet-4.5",
    )?;
        // It is run with a provider of the user's own, which needs no account.
        let (kind, path) =
            if model.contains("claude") { ("anthropic", "") } else { ("openai", "/v1") };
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
}
