//! Gemini CLI's settings, its trust in the project, and its extensions.

use std::path::{Path, PathBuf};

use serde_json::Value;
use tare_cli::files::resolved;
use tare_setup::files::{
    ClientFile, Layer, Settings, Stance, Syntax, Trust, env_file, members, places, read_each,
    strings,
};
use tare_setup::servers::fits;
use tare_setup::{Claim, Config, Context, Dated, Version};
use tare_stream::Basis;

use super::Gemini;

impl Config for Gemini {
    fn layers(&self, _: &Settings) -> Vec<Layer> {
        let cx = &self.cx;
        let managed = |variable, name| {
            let usual = cx.managed(name)?;
            Some(cx.client_variable(variable).map(|path| usual.at(path.into())).unwrap_or(usual))
        };
        let files = [
            managed("GEMINI_CLI_SYSTEM_DEFAULTS_PATH", "system-defaults.json"),
            self.of_user("settings.json"),
            Some(cx.in_project(".gemini/settings.json")),
            managed("GEMINI_CLI_SYSTEM_SETTINGS_PATH", "settings.json"),
        ];
        read_each(files.into_iter().flatten(), |file| file.load(cx, SYNTAX))
    }

    fn trust_on_record(&self, own: &Settings) -> Trust {
        match self.cx.client_variable("GEMINI_CLI_TRUST_WORKSPACE") {
            Some("false") => Trust::Refused,
            Some("true") => Trust::Given,
            _ if own.is_off("/security/folderTrust/enabled") => Trust::Given,
            _ => Trust::answered(trust_by_rules(&self.cx, &self.state("trustedFolders.json"))),
        }
    }

    fn configured_model(&self) -> Option<String> {
        let configured = self.settings.get("/model/name").as_str();
        self.cx.client_variable("GEMINI_MODEL").or(configured).map(str::to_owned)
    }

    fn window(&self, model: Option<&str>) -> Option<u64> {
        let mut rows = RELEASES.here(&self.cx).windows.iter();
        Some(rows.find(|row| model.unwrap_or_default().starts_with(row.0))?.1)
    }
}

impl Gemini {
    /// A file or folder in the user's `.gemini` folder.
    pub fn of_user(&self, name: &str) -> Option<ClientFile> {
        Some(self.cx.of_user("$GEMINI_CLI_HOME/.gemini")?.join(name))
    }

    /// A JSON file that the client keeps there, or else null.
    pub fn state(&self, name: &str) -> Value {
        self.of_user(name).map_or(Value::Null, |file| file.json(&self.cx))
    }

    /// The nearest `.env` file. An untrusted project's could steer a server.
    pub fn env_file(&self, trust: Trust) -> Option<ClientFile> {
        env_file::nearest(&self.cx, ".gemini", trust == Trust::Given, "$GEMINI_CLI_HOME")
    }

    /// The manifests of the extensions that are enabled in the project.
    pub fn extensions(&self) -> Vec<Layer> {
        let cx = &self.cx;
        let switches = self.state("extensions/extension-enablement.json");
        let here = format!("{}/", cx.project.display());
        let mut manifests = Vec::new();
        for folder in self.of_user("extensions").iter().flat_map(|it| it.children(cx)) {
            let install = folder.join(".gemini-extension-install.json").json(cx);
            let linked = install["source"].as_str().filter(|_| install["type"] == "link");
            let file = linked.map_or(folder.path, PathBuf::from).join("gemini-extension.json");
            let Some(mut manifest) = ClientFile::plugin(cx, "", file).load(cx, Syntax::JSON) else {
                continue;
            };
            let name = manifest.value["name"].as_str().unwrap_or_default();
            let rules = strings(switches[name].get("overrides"));
            let last = rules.filter(|rule| fits(rule.trim_start_matches('!'), &here)).last();
            if !last.is_some_and(|rule| rule.starts_with('!')) {
                manifest.file.plugin = Some(name.to_owned());
                manifests.push(manifest);
            }
        }
        manifests
    }
}

/// What a `trustedFolders.json` says of the project. Of the rules that cover it, the longest decides.
pub fn trust_by_rules(cx: &Context, rules: &Value) -> Option<bool> {
    let covers = |(path, level): &(&String, &Value)| {
        let path = Path::new(path);
        let folder = if **level == "TRUST_PARENT" { places::folder_of(path) } else { path };
        path.is_absolute() && resolved(folder).is_ok_and(|real| cx.project.starts_with(real))
    };
    let (_, level) = members(rules).filter(covers).max_by_key(|(path, _)| path.len())?;
    Some(level == "TRUST_FOLDER" || level == "TRUST_PARENT")
}

pub const SYNTAX: Syntax = Syntax { comments: Stance::Accepts, ..Syntax::STRICT_JSON };

pub struct Rules {
    /// The window of the first row that a model's id starts with.
    pub windows: &'static [(&'static str, u64)],
    /// The longest name. A longer one keeps `name_ends` characters of each end.
    pub name_chars: usize,
    pub name_ends: usize,
    pub import_depth: usize,
    /// An agent with any other key in its front matter is refused.
    pub agent_keys: &'static [&'static str],
}

/// Observed on 2026-12-25; the windows are from the release's source.
pub const RELEASES: Dated<Rules> = Dated(&[Claim(
    Version(0, 72, 0),
    Rules {
        windows: &[("gemma-4", 256_000), ("", 1_048_576)],
        name_chars: 63,
        name_ends: 30,
        import_depth: 5,
        agent_keys: &[
            "kind",
            "name",
            "description",
            "display_name",
            "tools",
            "mcp_servers",
            "model",
            "temperature",
            "max_turns",
            "timeout_mins",
        ],
    },
    Basis::Observed,
)]);
