//! Starts Cline so that its first request goes to our listener.

use serde_json::json;
use tare_setup::Probe;
use tare_setup::request::probe::{DUMMY_KEY, Destination, PROMPT, Start};

use super::Cline;

impl Probe for Cline {
    fn prepare(&self, listener: &Destination, start: &mut Start) -> anyhow::Result<()> {
        let provider = "openai-compatible";
        let settings = json!({"provider": provider, "apiKey": DUMMY_KEY, "baseUrl": format!("{}/v1", listener.url)});
        let saved = json!({"settings": settings, "updatedAt": "2026-01-01T00:00:00Z", "tokenSource": "manual"});
        let providers =
            json!({"version": 1, "lastUsedProvider": provider, "providers": {provider: saved}});
        let file = listener.folder.join("providers.json");
        start.set("CLINE_PROVIDER_SETTINGS_PATH", file.to_string_lossy());
        start.files.push((file, providers.to_string()));
        start.set_all(
            &["CLINE_SESSION_DATA_DIR", "CLINE_DB_DATA_DIR"],
            &listener.folder.to_string_lossy(),
        );
        // Otherwise a daemon that is already running may take the session, with the user's provider.
        start.set("CLINE_SESSION_BACKEND_MODE", "local");
        start.set("CLINE_NO_AUTO_UPDATE", "1");
        start.add_args(&["--provider", provider]);
        start.args.extend(self.cx.model.iter().map(|model| format!("--model={model}")));
        // It takes a prompt of one word for a command.
        start.add_args(&[&format!("{PROMPT} there")]);
        Ok(())
    }
}
