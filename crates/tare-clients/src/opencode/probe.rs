//! Starts OpenCode so that its first request goes to our listener.

use anyhow::Context as _;
use serde_json::{Value, json};
use tare_setup::Probe;
use tare_setup::files::places;
use tare_setup::request::probe::{DUMMY_KEY, Destination, PROMPT, Start, refuse};
use tare_stream::{Scope, js};

use super::OpenCode;
use super::config::INLINE;

/// Any other provider may have an address or a sign-in that no setting overrides, so this one of
/// ours stands in for it.
const STAND_IN: &str = "context-tare";

impl Probe for OpenCode {
    fn prepare(&self, listener: &Destination, start: &mut Start) -> anyhow::Result<()> {
        let cx = &self.cx;
        let named = cx.model.as_deref().and_then(|model| model.split_once('/'));
        let (asked, model) = named.context(
            "OpenCode's prompt depends on its model, and its settings name none; give --model \
         PROVIDER/MODEL, such as anthropic/claude-sonnet-4-5",
        )?;
        let mut entry =
            json!({"options": {"baseURL": format!("{}/v1", listener.url), "apiKey": DUMMY_KEY}});
        let provider = if ["anthropic", "openai"].contains(&asked) { asked } else { STAND_IN };
        if provider == STAND_IN {
            let is_claude = model.contains("claude");
            entry["npm"] =
                if is_claude { "@ai-sdk/anthropic" } else { "@ai-sdk/openai-compatible" }.into();
            entry["models"] = json!({model: {}});
            start.overridden.push(format!("the provider {asked}"));
        }
        for layer in self.settings.strongest_first() {
            let stated = &layer.value["provider"][provider];
            if layer.file.scope == Scope::Managed && !stated.is_null() {
                refuse(layer, &format!("provider.{provider}"))?;
            } else if !stated["options"]["baseURL"].is_null() {
                start.overridden.push(format!("provider.{provider}.options.baseURL"));
            }
        }

        let users = cx
            .variable(INLINE)
            .and_then(|text| js::parse(&tare_stream::json::relax(text).ok()?.json).ok());
        let mut inline = users.filter(Value::is_object).unwrap_or_default();
        inline["provider"] = json!({provider: entry});
        inline["enabled_providers"] = json!([provider]);
        inline["share"] = "disabled".into();
        start.set(INLINE, inline.to_string());
        // Its sessions and its sign-ins to providers are in this folder. Those to servers still serve.
        start.set("XDG_DATA_HOME", listener.folder.to_string_lossy());
        let data =
            ["$XDG_DATA_HOME", "~/.local/share"].into_iter().find_map(|it| places::resolve(cx, it));
        let sign_ins = "opencode/mcp-auth.json";
        let found = data.map(|folder| folder.join(sign_ins)).filter(|file| file.exists());
        start.links.extend(found.map(|file| (listener.folder.join(sign_ins), file)));
        start.unset(&["OPENCODE_AUTH_CONTENT", "OPENCODE_AUTO_SHARE", "OPENCODE_DB"]);
        start.set("OPENCODE_DISABLE_AUTOUPDATE", "1");
        // A given title spares the request that would ask the model for one.
        start.add_args(&["run", "--title", PROMPT, &format!("--model={provider}/{model}"), PROMPT]);
        Ok(())
    }
}
