//! Starts Gemini CLI so that its first request goes to our listener.

use tare_setup::Probe;
use tare_setup::request::probe::{Destination, PROMPT, Start};

use super::Gemini;

const BY_KEY: &str = "gemini-api-key";

impl Probe for Gemini {
    fn prepare(&self, listener: &Destination, start: &mut Start) -> anyhow::Result<()> {
        let cx = &self.cx;
        let sign_in = self.settings.get("/security/auth/selectedType").as_str();
        if sign_in.is_some_and(|kind| kind != BY_KEY) {
            start.overridden.push("security.auth.selectedType".to_owned());
        }
        start.set("GEMINI_CLI_AUTH_OVERRIDE", BY_KEY);
        // A release that does not know that override signs in as usual, and then uses this address.
        start.set("CODE_ASSIST_ENDPOINT", listener.url);
        // A sandbox of its own could not reach the listener.
        start.set("GEMINI_SANDBOX", "false");
        start.set("GEMINI_CLI_NO_RELAUNCH", "true");
        start.set("GEMINI_CLI_TRUST_WORKSPACE", "true");
        start.unset(&["GOOGLE_GENAI_USE_GCA", "GEMINI_CLI_CUSTOM_HEADERS"]);
        start.args.extend(cx.model.iter().map(|model| format!("--model={model}")));
        // With nobody to ask, it leaves out each tool that needs approval. The listener calls none.
        start.add_args(&["--approval-mode", "yolo", "-p", PROMPT]);
        start.note_session(cx);
        Ok(())
    }
}
