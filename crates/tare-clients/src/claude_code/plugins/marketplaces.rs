//! Finds a plugin's folder from its id: in a marketplace on this machine, or in the client's cache.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tare_setup::files::places::from_setting;
use tare_setup::files::{ClientFile, Layer, folder_of, one_or_many, without_dots};
use tare_stream::Scope;

use super::plugins_folder;
use crate::claude_code::config::ClaudeCode;

const CATALOGUE: &str = ".claude-plugin/marketplace.json";

/// Why a plugin's folder was not found.
pub enum Lost {
    /// It should be at this path.
    At(PathBuf),
    Because(&'static str),
}

/// A marketplace whose catalogue is on this machine.
struct Marketplace {
    /// Its folder, with whose it is.
    folder: ClientFile,
    /// Whether its plugins are used where they lie, and not from the cache.
    is_in_place: bool,
    /// Where plugins lie whose `source` is a bare name.
    plugin_root: String,
    entries: HashMap<String, Value>,
}

pub struct Marketplaces<'a> {
    setup: &'a ClaudeCode,
    /// The client's records of marketplaces, and of installed plugins.
    known: Value,
    installed: Value,
    read: HashMap<String, Result<Marketplace, Option<PathBuf>>>,
}

impl<'a> Marketplaces<'a> {
    pub fn new(setup: &'a ClaudeCode) -> Self {
        let record = |name: &str| {
            let json = setup.cx.own_files().json(&plugins_folder(setup)?.join(name));
            Some(json.ok(&setup.cx)?.object.into())
        };
        Self {
            setup,
            known: record("known_marketplaces.json").unwrap_or_default(),
            installed: record("installed_plugins.json").unwrap_or_default(),
            read: HashMap::new(),
        }
    }

    /// The plugin's folder, and its entry in the catalogue.
    pub fn locate(&mut self, id: &str) -> Result<(ClientFile, Value), Lost> {
        let (name, market) =
            id.rsplit_once('@').ok_or(Lost::Because("its name has no @marketplace"))?;
        if !self.read.contains_key(market) {
            self.read.insert(market.to_owned(), self.open(market));
        }
        let not_here = Lost::Because(match self.setup.cx.project_only {
            true => "it is not in the repository, and --project-only reads nothing else",
            false => "it is not installed for this project",
        });
        let marketplace = match &self.read[market] {
            Ok(marketplace) => marketplace,
            Err(catalogue) => return Err(catalogue.clone().map_or(not_here, Lost::At)),
        };
        let entry = marketplace.entries.get(name);
        let entry = entry.ok_or(Lost::Because("its marketplace does not list it"))?;
        let folder = match entry["source"].as_str().filter(|_| marketplace.is_in_place) {
            Some(path) => {
                let top = if path.starts_with('.') { "" } else { &marketplace.plugin_root };
                marketplace.folder.at(without_dots(&marketplace.folder.path.join(top).join(path)))
            }
            None => {
                ClientFile::own(&self.setup.cx, Scope::Plugin, self.in_cache(id).ok_or(not_here)?)
            }
        };
        match folder.reach.children_quietly(&folder.path).is_empty() {
            true => Err(Lost::At(folder.path)),
            false => Ok((folder, entry.clone())),
        }
    }

    /// All that the settings and the repository say of where a plugin comes from.
    pub fn description(&self, id: &str) -> Vec<String> {
        let (name, market) = id.rsplit_once('@').unwrap_or_default();
        let declared = self.declared(market).map(|(source, _)| source);
        let marketplace = self.read.get(market).and_then(|it| it.as_ref().ok());
        let entry = marketplace.filter(|it| it.is_in_place).and_then(|it| it.entries.get(name));
        let parts = declared.into_iter().chain(entry).map(|part| {
            let mut part = part.clone();
            part.sort_all_objects();
            part.to_string()
        });
        parts.chain([id.to_owned()]).collect()
    }

    fn in_cache(&self, id: &str) -> Option<PathBuf> {
        let here = [&self.setup.cx.project, &self.setup.project_key];
        let applies = |install: &&Value| {
            install["projectPath"].as_str().is_none_or(|path| here.contains(&&path.into()))
        };
        let install = one_or_many(&self.installed["plugins"][id]).iter().find(applies)?;
        install["installPath"].as_str().map(PathBuf::from)
    }

    /// The `source` that the settings give a marketplace.
    fn declared(&self, market: &str) -> Option<(&'a Value, &'a Layer)> {
        self.setup.settings.strongest_first().find_map(|layer| {
            let tables = ["extraKnownMarketplaces", "additionalMarketplaces"];
            Some((tables.iter().find_map(|key| layer.value[key][market].get("source"))?, layer))
        })
    }

    /// The catalogue that the settings name on this machine. The client takes it up in the
    /// background during the first session, so it counts before the client has a record of it.
    fn declared_catalogue(&self, market: &str) -> Option<ClientFile> {
        let (source, layer) = self.declared(market)?;
        let cx = &self.setup.cx;
        let below = |top| Some(without_dots(&from_setting(cx, top, source["path"].as_str()?)?));
        let path = below(&cx.project).filter(|path| path.exists()).or_else(|| below(cx.root()))?;
        let file = match source["source"].as_str()? {
            "directory" => path.join(CATALOGUE),
            "file" => path,
            _ => return None,
        };
        Some(layer.file.at(file))
    }

    /// The error has the catalogue's path, if one is known.
    fn open(&self, market: &str) -> Result<Marketplace, Option<PathBuf>> {
        let (cx, record) = (&self.setup.cx, &self.known[market]);
        let recorded = record["installLocation"].as_str().map(Path::new).map(|place| {
            let file = if place.is_file() { place.to_owned() } else { place.join(CATALOGUE) };
            ClientFile::own(cx, Scope::Plugin, file)
        });
        // In a worktree the client keeps to the marketplace of the main checkout.
        let is_same = |declared: &ClientFile| {
            let in_main =
                declared.path.strip_prefix(cx.root()).map(|it| self.setup.project_key.join(it));
            recorded
                .as_ref()
                .is_some_and(|it| it.path == declared.path || Ok(&it.path) == in_main.as_ref())
        };
        let declared = self.declared_catalogue(market).filter(|declared| !is_same(declared));
        let is_declared = declared.is_some();
        let is_in_place = is_declared
            || ["directory", "file"].iter().any(|kind| record["source"]["source"] == *kind);
        let file = declared.or(recorded).ok_or(None)?;
        let loaded = file.reach.json(&file.path);
        // The warning about each of its plugins covers a catalogue that the settings name.
        let json = if is_declared { loaded.quietly() } else { loaded.ok(cx) };
        let catalogue = Value::from(json.ok_or(file.path.clone())?.object);
        let entries = catalogue["plugins"].as_array().into_iter().flatten().rev();
        let entries = entries.filter_map(|it| Some((it["name"].as_str()?.to_owned(), it.clone())));
        let folder = folder_of(&file.path);
        let folder = if folder.ends_with(".claude-plugin") { folder_of(folder) } else { folder };
        let plugin_root = catalogue["metadata"]["pluginRoot"].as_str().unwrap_or_default().into();
        let (folder, entries) = (file.at(folder.to_owned()), entries.collect());
        Ok(Marketplace { folder, is_in_place, plugin_root, entries })
    }
}
