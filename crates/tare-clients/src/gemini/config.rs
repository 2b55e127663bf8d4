//! Gemini CLI's settings, its trust in the project, and its extensions.

use std::path::{Path, PathBuf};

use serde_json::Value;
use tare_cli::files::resolved;
use tare_setup::Context;
use tare_setup::deferral::Cap;
use tare_setup::files::client_file::ClientFile;
use tare_setup::files::settings::{Layer, Settings};
use tare_setup::files::syntax::{Stance, Syntax};
use tare_setup::files::trust::Trust;
use tare_setup::files::values::{members, strings};
use tare_setup::files::{env_file, places};
use tare_setup::release::{Claim, Dated, Version};
use tare_setup::servers::patterns::fits;
use tare_stream::{Basis, Scope};

use super::Gemini;

impl Gemini {
    pub fn load(&mut self) -> Settings {
        let cx = &self.cx;
        self.home =
            places::resolve(cx, HOME).map(|folder| ClientFile::own(cx, Scope::User, folder));
        let managed = |variable, name| {
            let usual = cx.managed_dir.as_ref()?.join(name);
            let path = cx.client_variable(variable).map_or(usual, PathBuf::from);
            Some(ClientFile::own(cx, Scope::Managed, path))
        };
        let load = |file: Option<ClientFile>| file?.load(cx, SYNTAX);
        let mut settings = Settings::from_iter(load(managed(
            "GEMINI_CLI_SYSTEM_DEFAULTS_PATH",
            "system-defaults.json",
        )));
        settings.extend(load(self.home.as_ref().map(|home| home.join("settings.json"))));
        let system = load(managed("GEMINI_CLI_SYSTEM_SETTINGS_PATH", "settings.json"));
        let above_project = usize::from(system.is_some());
        settings.extend(system);

        self.recorded_trust = self.trust_on_record(&settings);
        self.trust = Trust::new(cx, self.recorded_trust);
        let file = self.in_project(".gemini/settings.json");
        if file.path.parent() != self.home.as_ref().map(|home| &*home.path) {
            match file.load(cx, SYNTAX) {
                Some(layer) if self.trust == Trust::Given => {
                    settings.insert_below(above_project, layer)
                }
                layer => self.ignored = layer,
            }
        }
        self.trust.warn_of(cx, self.ignored.as_slice());
        settings.lay_tried(cx);
        settings
    }

    pub fn in_project(&self, name: &str) -> ClientFile {
        let cx = &self.cx;
        ClientFile::project(cx, &cx.project, name, self.trust == Trust::Given)
    }

    /// A JSON file that the client keeps in the user's folder, or else null.
    pub fn state(&self, name: &str) -> Value {
        let cx = &self.cx;
        let read = |home: &ClientFile| home.reach.json(&home.path.join(name)).ok(cx);
        self.home.as_ref().and_then(read).map_or(Value::Null, |file| file.object.into())
    }

    fn trust_on_record(&self, settings: &Settings) -> Option<bool> {
        let cx = &self.cx;
        match cx.client_variable("GEMINI_CLI_TRUST_WORKSPACE") {
            Some("false") => return Some(false),
            Some("true") => return Some(true),
            _ if *settings.get("/security/folderTrust/enabled") == false => return Some(true),
            _ => {}
        }
        trust_by_rules(cx, &self.state("trustedFolders.json"))
    }

    /// The nearest `.env` file. An untrusted project's could steer a server.
    pub fn env_file(&self) -> Option<ClientFile> {
        let cx = &self.cx;
        let home = places::resolve(cx, "$GEMINI_CLI_HOME");
        env_file::nearest(cx, ".gemini", self.trust == Trust::Given, home)
    }

    /// The manifests of the extensions that are enabled in the project.
    pub fn extensions(&self) -> Vec<Layer> {
        let cx = &self.cx;
        let Some(home) = &self.home else { return Vec::new() };
        let switches = self.state("extensions/extension-enablement.json");
        let here = format!("{}/", cx.project.display());
        let mut manifests = Vec::new();
        for folder in home.reach.children(cx, &home.path.join("extensions")) {
            let install = home.reach.json(&folder.join(".gemini-extension-install.json")).ok(cx);
            let install = install.map_or(Value::Null, |file| file.object.into());
            let linked = install["source"].as_str().filter(|_| install["type"] == "link");
            let file = linked.map_or(folder, PathBuf::from).join("gemini-extension.json");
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

pub const HOME: &str = "$GEMINI_CLI_HOME/.gemini";

/// Any of these shows that the client is in use. Other programs keep files in its folder too.
pub const SIGNS: [&str; 3] = [
    "$GEMINI_CLI_HOME/.gemini/settings.json",
    "$GEMINI_CLI_HOME/.gemini/GEMINI.md",
    "$GEMINI_CLI_HOME/.gemini/extensions",
];

pub const MANAGED_DIR: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/GeminiCli"
} else if cfg!(windows) {
    r"C:\ProgramData\gemini-cli"
} else {
    "/etc/gemini-cli"
};

pub const SYNTAX: Syntax = Syntax {
    toml: false,
    byte_order_mark: Stance::Refuses,
    utf16: Stance::Refuses,
    comments: Stance::Accepts,
    trailing_commas: Stance::Refuses,
    numbers: Stance::Refuses,
};

/// A limit of the API, from users' reports.
pub const CAP: Cap = Cap { tools: 512, basis: Basis::Inferred, beyond: "its requests may fail" };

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

pub fn rules(cx: &Context) -> &'static Rules {
    RELEASES.here(cx)
}
