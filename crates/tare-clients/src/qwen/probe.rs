//! Starts Qwen Code so that its first request goes to our listener.

use tare_setup::Probe;
use tare_setup::request::probe::{DUMMY_KEY, Destination, PROMPT, Start, refuse};

use super::Qwen;

impl Probe for Qwen {
    fn prepare(&self, listener: &Destination, start: &mut Start) -> anyhow::Result<()> {
        // A model that is listed there keeps its own address and key, whatever the flags say.
        if let Some((_, layer)) = self.settings.find("/modelProviders") {
            return refuse(layer, "modelProviders");
        }
        let model = self.cx.model.as_deref().unwrap_or("qwen3-coder-plus");
        let url = format!("{}/v1", listener.url);
        start.add_args(&["--auth-type", "openai", "--openai-base-url", &url]);
        start.add_args(&["--openai-api-key", DUMMY_KEY, &format!("--model={model}")]);
        // With nobody to ask, it leaves out each tool that needs approval. The listener calls none.
        start.add_args(&["--chat-recording=false", "--approval-mode", "yolo", "-p", PROMPT]);
        Ok(())
    }
}
