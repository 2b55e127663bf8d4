//! Works out which plugins load, and says which are enabled and cannot be counted.

use std::collections::HashSet;
use std::path::Path;

use indexmap::IndexMap;
use serde_json::Value;
use tare_setup::files::git_index::checked_in_id;
use tare_setup::files::places::from_setting;
use tare_setup::files::{ClientFile, Layer, file_name, fingerprint, members};
use tare_stream::{Scope, Warning};

use super::marketplaces::{Lost, Marketplaces};
use super::{AMONG_SKILLS, INLINE, MANIFEST, Plugin, checks};
use crate::claude_code::config::ClaudeCode;
use crate::claude_code::releases::TAKES_PLUGIN_FOLDERS;
use crate::options::own_plugins;

/// The variable that lists folders of plugins, as `--plugin-dir` does.
pub const FOLDERS: &str = "CLAUDE_CODE_PLUGIN_DIRS";

/// Any of these makes a folder a plugin.
const PLUGIN_PARTS: [&str; 10] = [
    MANIFEST,
    "skills",
    "SKILL.md",
    "commands",
    "agents",
    "hooks",
    "output-styles",
    "workflows",
    ".mcp.json",
    ".lsp.json",
];

/// Whether each plugin is on, and the file that says so.
type Switches<'a> = IndexMap<&'a str, (bool, &'a Layer)>;

pub fn enabled(setup: &ClaudeCode) -> Vec<Plugin> {
    let switches = switches(setup);
    let given = given(setup);
    let is_given = |name: &str| given.iter().any(|plugin| plugin.name == name);
    let (mut plugins, mut elsewhere, mut marketplaces) = (Vec::new(), HashSet::new(), None);
    for (&id, &(is_on, layer)) in &switches {
        let (name, market) = id.rsplit_once('@').unwrap_or((id, ""));
        if !is_on || [AMONG_SKILLS, INLINE].contains(&market) || is_given(name) {
            continue;
        }
        let marketplaces = marketplaces.get_or_insert_with(|| Marketplaces::new(setup));
        match marketplaces.locate(id) {
            Ok((mut folder, listed)) => {
                folder.approved &= layer.file.approved;
                folder.origin = Some(setup.origin("enabledPlugins", layer));
                let is_tried = layer.is_tried() || folder.scope == Scope::Given;
                let plugin = loaded(setup, id, Plugin::read(&setup.cx, id, folder, listed));
                plugins.extend(plugin.map(|plugin| Plugin { is_tried, ..plugin }));
            }
            Err(lost) => {
                let warning = not_found(setup, id, layer, &lost, marketplaces.description(id));
                elsewhere.extend(warning.floor.then_some(id));
                setup.cx.warn(warning);
            }
        }
    }
    let is_off = |plugin: &Plugin| switches.get(&*plugin.id).is_some_and(|(is_on, _)| !is_on);
    plugins.extend(among_skills(setup).into_iter().filter(|plugin| !is_off(plugin)));
    plugins.retain(|plugin| !is_given(&plugin.name));
    plugins.extend(given);
    let unmet = checks::unmet(&plugins, &elsewhere);
    let checked = plugins.into_iter().enumerate().filter_map(|(at, plugin)| match unmet.get(&at) {
        Some(lacks) => loaded(setup, &plugin.id, Err(format!("it depends on {lacks}"))),
        None => Some(plugin),
    });
    checked.collect()
}

pub fn is_given_for_enabled(setup: &ClaudeCode) -> bool {
    let enabled = switches(setup).into_iter().filter(|(_, (is_on, _))| *is_on);
    let names: HashSet<&str> = enabled.filter_map(|(id, _)| Some(id.rsplit_once('@')?.0)).collect();
    setup.plugins().iter().any(|plugin| plugin.market() == INLINE && names.contains(&*plugin.name))
}

fn switches(setup: &ClaudeCode) -> Switches<'_> {
    let mut switches = Switches::new();
    for layer in setup.settings.weakest_first() {
        for (id, switch) in members(&layer.value["enabledPlugins"]) {
            let is_on = switch == true || switch.is_array();
            // The weakest layer that turns it on is kept: the user's word needs no trust.
            if switches.get(id.as_str()).is_none_or(|(was_on, _)| *was_on != is_on) {
                switches.insert(id, (is_on, layer));
            }
        }
    }
    switches
}

/// The plugin, or else a warning that the client refuses it.
fn loaded(setup: &ClaudeCode, id: &str, plugin: Result<Plugin, String>) -> Option<Plugin> {
    let warn = |why| {
        let message =
            format!("Claude Code does not load the plugin {id}, so it is not counted: {why}");
        // Whoever gives --plugin-dir wants it counted, so leaving it out must not pass for a result.
        let floor = id.rsplit('@').next() == Some(INLINE);
        setup.cx.warn(Warning { floor, ..setup.cx.warning(message) });
    };
    plugin.map_err(warn).ok()
}

/// A plugin that only the user enables costs nothing while it is missing. One that the repository
/// enables is installed by those who work there.
fn not_found(
    setup: &ClaudeCode,
    id: &str,
    layer: &Layer,
    lost: &Lost,
    mut description: Vec<String>,
) -> Warning {
    let cx = &setup.cx;
    let mut settle = "give a copy of the plugin with --plugin-dir DIR";
    let why = match lost {
        Lost::Because(why) => (*why).to_owned(),
        Lost::At(path) => match cx.unfetched_submodule(path) {
            Some(submodule) => {
                settle = "run git submodule update --init --recursive";
                description.extend(checked_in_id(cx, &submodule));
                format!("the submodule {} has not been fetched", cx.portable_name(&submodule))
            }
            None => format!("{} is missing or cannot be read", cx.portable_name(path)),
        },
    };
    let message = format!("the plugin {id} is enabled and not counted: {why}");
    if !id.contains('@') || !(layer.is_in_repository() || layer.is_tried()) {
        return cx.warning(message);
    }
    let warning = cx.not_measured(format!("plugin:{id}"), message, settle);
    Warning { fingerprint: Some(fingerprint(description)), ..warning }
}

/// The plugins of CLAUDE_CODE_PLUGIN_DIRS and `--plugin-dir`. Of two with one name the later stands.
fn given(setup: &ClaudeCode) -> Vec<Plugin> {
    let cx = &setup.cx;
    let folder = |origin: &str, path| ClientFile {
        approved: setup.is_trusted(),
        origin: Some(origin.to_owned()),
        ..ClientFile::own(cx, Scope::Plugin, path)
    };
    let list = setup.early_variable(FOLDERS).filter(|_| setup.rule(&TAKES_PLUGIN_FOLDERS));
    let listed = list.iter().flat_map(std::env::split_paths);
    let listed = listed.filter_map(|path| from_setting(cx, Path::new(""), path.to_str()?));
    let by_variable = listed.filter(|path| path.is_absolute());
    let by_variable = by_variable.map(|path| folder(FOLDERS, path));
    let by_flag = cx.plugin_dirs.iter().map(|path| folder("--plugin-dir", path.clone()));
    let is_tried =
        setup.settings.find(&format!("/env/{FOLDERS}")).is_some_and(|(_, it)| it.is_tried());
    let mut plugins: Vec<Plugin> = Vec::new();
    // In a marketplace's own repository, its entries say what each of its folders brings.
    let own = own_plugins(cx);
    let with_entries = |folder: ClientFile| {
        let entries = own.iter().filter(|(path, _)| *path == folder.path);
        let listed = Vec::from_iter(entries.map(|(_, entry)| (folder.clone(), entry.clone())));
        let bare = || plugins_in(setup, folder).into_iter().map(|it| (it, Value::Null)).collect();
        if listed.is_empty() { bare() } else { listed }
    };
    for (mut folder, entry) in by_variable.chain(by_flag).flat_map(with_entries) {
        folder.approved &= !is_tried || cx.trust;
        let id = format!("{}@{INLINE}", entry["name"].as_str().unwrap_or(file_name(&folder.path)));
        let plugin = Plugin::read(&setup.cx, &id, folder, entry);
        if let Some(plugin) = loaded(setup, &id, plugin.map(Plugin::with_id_from_name)) {
            plugins.retain(|other| other.name != plugin.name);
            plugins.push(Plugin { is_tried, ..plugin });
        }
    }
    plugins
}

/// A folder that is no plugin itself stands for those directly in it that have a manifest.
fn plugins_in(setup: &ClaudeCode, folder: ClientFile) -> Vec<ClientFile> {
    if PLUGIN_PARTS.iter().any(|part| folder.path.join(part).exists()) {
        return vec![folder];
    }
    let mut children = folder.reach.children(&setup.cx, &folder.path);
    children.retain(|child| !file_name(child).starts_with('.') && child.join(MANIFEST).is_file());
    if children.is_empty() {
        let message = "this folder has no plugin.json, skills or other part of a plugin, and no folder in it has a plugin.json";
        let floor = setup.cx.plugin_dirs.contains(&folder.path);
        setup.cx.warn(Warning { floor, ..setup.cx.file_warning(&folder.path, message) });
    }
    children.into_iter().map(|child| folder.at(child)).collect()
}

/// A folder among the user's or the project's skills that has a manifest is a plugin as it stands.
fn among_skills(setup: &ClaudeCode) -> Vec<Plugin> {
    let cx = &setup.cx;
    let project = setup.in_project(&cx.project, ".claude");
    let is_read =
        setup.is_trusted_when_running() && Some(&project.path) != setup.config_dir.as_ref();
    let mut plugins = Vec::new();
    for place in setup.own_folder().into_iter().chain(is_read.then_some(project)) {
        let folders = place.reach.children_quietly(&place.path.join("skills"));
        for path in folders.into_iter().filter(|path| path.join(MANIFEST).is_file()) {
            let id = format!("{}@{AMONG_SKILLS}", file_name(&path));
            plugins.extend(loaded(setup, &id, Plugin::read(cx, &id, place.at(path), Value::Null)));
        }
    }
    plugins
}
