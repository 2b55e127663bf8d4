//! Starts Codex CLI so that its first request goes to our listener.

use serde_json::json;
use tare_setup::Probe;
use tare_setup::files::Trust;
use tare_setup::request::probe::{DUMMY_KEY, Destination, PROMPT, Start, refuse};

use super::Codex;
use super::config::SYNTAX;

const ROUTES: [&str; 2] = ["model_provider", "openai_base_url"];

impl Probe for Codex {
    fn prepare(&self, listener: &Destination, start: &mut Start) -> anyhow::Result<()> {
        let (cx, settings) = (&self.cx, &self.settings);
        let files = ["managed_config.toml", "requirements.toml"].map(|name| cx.managed(name));
        let managed = Vec::from_iter(files.into_iter().filter_map(|file| file?.load(cx, SYNTAX)));
        for layer in &managed {
            let route = ROUTES.iter().find(|key| layer.value.get(key).is_some());
            route.map_or(Ok(()), |key| refuse(layer, key))?;
        }
        for layer in managed.iter().chain(settings.strongest_first()) {
            // Given a key that this setting forbids, the client signs the user out.
            if layer.value["forced_login_method"] == "chatgpt" {
                refuse(layer, "forced_login_method")?;
            }
            let profile =
                &layer.value["profiles"][settings.get("/profile").as_str().unwrap_or_default()];
            if profile.get("model_provider").is_some() {
                refuse(layer, "a profile's model_provider")?;
            }
        }
        let is_stated =
            |key: &&str| settings.get(&format!("/{key}")).as_str().is_some_and(|it| it != "openai");
        start.overridden.extend(ROUTES.into_iter().filter(is_stated).map(str::to_owned));

        start.set("CODEX_API_KEY", DUMMY_KEY);
        start.add_args(&["exec", "--skip-git-repo-check", "--ephemeral"]);
        let mut overrides = vec![
            r#"model_provider="openai""#.to_owned(),
            format!(r#"openai_base_url="{}/v1""#, listener.url),
            // Without this, a server that takes over a second misses the first request.
            "mcp_optional_startup_grace_ms=0".to_owned(),
            "features.enable_request_compression=false".to_owned(),
        ];
        if cx.trust && cx.recorded_trust != Trust::Given {
            let folder = json!(cx.root().to_string_lossy());
            overrides.push(format!(r#"projects={{{folder}={{trust_level="trusted"}}}}"#));
        }
        start.args.extend(overrides.into_iter().map(|setting| format!("--config={setting}")));
        start.args.extend(cx.model.iter().map(|model| format!("--model={model}")));
        start.add_args(&[PROMPT]);
        Ok(())
    }
}
