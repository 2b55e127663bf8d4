//! Gemini CLI's settings, its trust in the project, and its extensions.

use std::path::{Path, PathBuf};

use serde_json::Value;
use tare_setup::Context;
use tare_setup::files::client_file::ClientFile;
use tare_setup::files::settings::{Layer, Settings};
use tare_setup::files::syntax::Syntax;
use tare_setup::files::trust::Trust;
use tare_setup::files::values::{members, strings};
use tare_setup::files::{nearest_env, places};
use tare_setup::servers::patterns::fits;
use tare_stream::Scope;

use super::table::{HOME, SYNTAX};

pub struct Config {
    /// The files that apply.
    pub settings: Settings,
    /// The project's file, if it does not apply for want of trust.
    pub ignored: Option<Layer>,
    /// The user's `.gemini` folder.
    pub home: Option<ClientFile>,
    pub trust: Trust,
    /// What the client has on record, whatever `--trust` says.
    pub recorded_trust: Option<bool>,
}

impl Config {
    pub fn load(cx: &Context) -> Self {
        let home = places::resolve(cx, HOME).map(|folder| ClientFile::own(cx, Scope::User, folder));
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
        settings.extend(load(home.as_ref().map(|home| home.join("settings.json"))));
        let system = load(managed("GEMINI_CLI_SYSTEM_SETTINGS_PATH", "settings.json"));
        let above_project = usize::from(system.is_some());
        settings.extend(system);

        let mut config =
            Self { settings, ignored: None, home, trust: Trust::Undecided, recorded_trust: None };
        config.recorded_trust = config.recorded_trust(cx);
        config.trust = Trust::new(cx, config.recorded_trust);
        let file = config.in_project(cx, ".gemini/settings.json");
        if file.path.parent() != config.home.as_ref().map(|home| &*home.path) {
            match file.load(cx, SYNTAX) {
                Some(layer) if config.trust == Trust::Given => {
                    config.settings.insert_below(above_project, layer)
                }
                layer => config.ignored = layer,
            }
        }
        config.trust.warn_of(cx, config.ignored.as_slice());
        config.settings.lay_tried(cx);
        config
    }

    pub fn in_project(&self, cx: &Context, name: &str) -> ClientFile {
        ClientFile::project(cx, &cx.project, name, self.trust == Trust::Given)
    }

    /// A JSON file that the client keeps in the user's folder, or else null.
    pub fn state(&self, cx: &Context, name: &str) -> Value {
        let read = |home: &ClientFile| home.reach.json(&home.path.join(name)).ok(cx);
        self.home.as_ref().and_then(read).map_or(Value::Null, |file| file.object.into())
    }

    fn recorded_trust(&self, cx: &Context) -> Option<bool> {
        match cx.client_variable("GEMINI_CLI_TRUST_WORKSPACE") {
            Some("false") => return Some(false),
            Some("true") => return Some(true),
            _ if *self.settings.get("/security/folderTrust/enabled") == false => return Some(true),
            _ => {}
        }
        trust_by_rules(cx, &self.state(cx, "trustedFolders.json"))
    }

    /// The nearest `.env` file. An untrusted project's could steer a server.
    pub fn env_file(&self, cx: &Context) -> Option<ClientFile> {
        let home = places::resolve(cx, "$GEMINI_CLI_HOME");
        nearest_env::find(cx, ".gemini", self.trust == Trust::Given, home)
    }

    /// The manifests of the extensions that are enabled in the project.
    pub fn extensions(&self, cx: &Context) -> Vec<Layer> {
        let Some(home) = &self.home else { return Vec::new() };
        let switches = self.state(cx, "extensions/extension-enablement.json");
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
        path.is_absolute() && folder.canonicalize().is_ok_and(|real| cx.project.starts_with(real))
    };
    let (_, level) = members(rules).filter(covers).max_by_key(|(path, _)| path.len())?;
    Some(level == "TRUST_FOLDER" || level == "TRUST_PARENT")
}
