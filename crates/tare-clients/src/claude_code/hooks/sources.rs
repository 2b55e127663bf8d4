//! Where hooks are defined: in settings, in the main agent's file and in plugins.

use serde_json::Value;
use tare_setup::files::{ClientFile, one_or_many};
use tare_stream::Scope;

use crate::claude_code::config::ClaudeCode;
use crate::claude_code::config::startup::Startup;
use crate::claude_code::plugins::Plugin;

/// A table of hooks by event, and its file.
pub struct HookTable<'a> {
    pub file: ClientFile,
    pub plugin: Option<&'a Plugin>,
    pub events: Value,
    /// The paths of the plugin's code that runs inside the client, from the file's folder.
    pub modules: Value,
}

impl HookTable<'_> {
    fn new(file: ClientFile, events: &Value) -> Self {
        Self { file, plugin: None, events: events.clone(), modules: Value::Null }
    }
}

/// The strongest settings come first, so a hook that the user has too is still the repository's.
pub fn all(setup: &ClaudeCode) -> Vec<HookTable<'_>> {
    let of_settings = setup.settings.strongest_first().map(|layer| {
        let origin = Some(setup.origin("hooks", layer));
        HookTable::new(ClientFile { origin, ..layer.file.clone() }, &layer.value["hooks"])
    });
    let agent = setup.main_agent();
    let of_agent =
        agent.map(|it| HookTable::new(it.page.file.clone(), it.addition(setup, "hooks")));
    let of_plugins = setup.plugins().iter().flat_map(|plugin| of_plugin(setup, plugin));
    of_settings.chain(of_agent).chain(of_plugins).collect()
}

fn of_plugin<'a>(setup: &ClaudeCode, plugin: &'a Plugin) -> Vec<HookTable<'a>> {
    let usual = plugin.root.path.join("hooks/hooks.json");
    let in_file = |path| {
        let file = plugin.root.at(path);
        let json = file.reach.json(&file.path).ok(&setup.cx)?;
        let mut json = Value::from(json.object);
        Some(HookTable { modules: json["modules"].take(), ..HookTable::new(file, &json["hooks"]) })
    };
    let named = one_or_many(&plugin.manifest["hooks"]).iter().filter_map(|it| match it.as_str() {
        Some(path) => in_file(plugin.inside(path).filter(|path| *path != usual)?),
        None => Some(HookTable::new(plugin.root.clone(), it)),
    });
    let mut sources = Vec::from_iter(in_file(usual.clone()).into_iter().chain(named));
    // For each event that the marketplace's entry has, its hooks replace the plugin's own.
    let listed = &plugin.listed["hooks"];
    for events in sources.iter_mut().filter_map(|source| source.events.as_object_mut()) {
        events.retain(|event, _| listed.get(event).is_none());
    }
    sources.push(HookTable::new(plugin.root.clone(), listed));
    sources.into_iter().map(|source| HookTable { plugin: Some(plugin), ..source }).collect()
}

/// Why the client runs no hook from this source, if it does not.
pub fn why_off(setup: &ClaudeCode, source: &HookTable) -> Option<String> {
    let is_managed = source.file.scope == Scope::Managed;
    let by_organisation = |key| setup.managed_setting(key) == true;
    let enabled = setup.managed_setting("enabledPlugins");
    let is_theirs = source.plugin.is_some_and(|plugin| enabled[&plugin.id] == true);
    let why = match setup.mode {
        Startup::Simple => return setup.mode.reason(),
        _ if by_organisation("disableAllHooks") => "disableAllHooks is set",
        _ if is_managed => return None,
        Startup::Safe => return setup.mode.reason(),
        _ if setup.settings.get("/disableAllHooks") == true => "disableAllHooks is set",
        _ if by_organisation("allowManagedHooksOnly") && !is_theirs => {
            "the managed settings allow only their own hooks"
        }
        _ if source.plugin.is_none() && setup.takes_only_plugins_for("hooks") => {
            "the managed settings allow hooks only from plugins"
        }
        Startup::Usual => return None,
    };
    Some(why.to_owned())
}
