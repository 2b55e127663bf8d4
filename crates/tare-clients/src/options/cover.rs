//! Which clients are in use. For a repository as a whole, every file that some known client sends
//! has to be measured by at least one of them.

use std::collections::HashSet;
use std::path::PathBuf;

use serde_json::Value;
use tare_cli::files::real_path;
use tare_setup::files::{ClientFile, Json, Loaded, fingerprint, members};
use tare_setup::{Client, Context, Location};
use tare_stream::{Item, ItemKind, Warning};

use super::Options;
use crate::CLIENTS;

/// Where a repository has code that adds text or tools to a client's requests, and that we cannot
/// run: a folder of scripts, or a file of hooks.
const CODE: [(&str, &[&str]); 6] = [
    ("codex", &[".codex/hooks.json"]),
    ("cursor", &[".cursor/hooks.json"]),
    ("gemini", &[".gemini/settings.json"]),
    ("opencode", &[".opencode/tool", ".opencode/tools", ".opencode/plugin", ".opencode/plugins"]),
    ("pi", &[".pi/extensions"]),
    ("qwen", &[".qwen/settings.json"]),
];
/// The events on which those clients send what a hook gives them, in small letters.
const ADDING_EVENTS: [&str; 3] = ["sessionstart", "userpromptsubmit", "beforeagent"];

impl Options {
    /// The clients that are set up here. Under `--project-only`, also one for each file that none
    /// of those sends.
    pub fn in_use(&self) -> anyhow::Result<Vec<&'static Client>> {
        if self.flags.agent.is_some() {
            return Ok(CLIENTS.iter().copied().filter(|client| client.takes_agent).collect());
        }
        let (mut used, mut others) = (Vec::new(), Vec::new());
        for client in CLIENTS {
            let cx = self.located(client)?;
            let is_marketplace = !matches!(catalogue(&cx), Loaded::Absent);
            let has_more =
                is_marketplace || !own_plugins(&cx).is_empty() || !unrun_code(&cx).is_empty();
            match client.is_set_up(&cx) || has_more {
                true => used.push(*client),
                false => {
                    others.push((*client, Location::Downward(client.weak_signs).is_there(&cx)))
                }
            }
        }
        if !self.flags.project_only {
            return Ok(used);
        }
        let mut measured = HashSet::new();
        for client in &used {
            measured.extend(self.files_sent_by(client)?);
        }
        // A file goes to the client that is assumed where none is set up, else to the one that it
        // is named for, else to one whose whole request is on record.
        let is_assumed = |client: &Client| used.is_empty() && client.id == CLIENTS[0].id;
        others.sort_by_key(|(it, is_named)| {
            (!is_assumed(it), !is_named, it.newest_recording().is_none())
        });
        for (client, _) in others {
            // Others read Claude Code's folder too. What it leaves out there was meant to be left out.
            let is_claudes = |file: &PathBuf| {
                client.id != CLIENTS[0].id && file.iter().any(|it| it == ".claude")
            };
            let files = self.files_sent_by(client)?;
            if files.iter().any(|file| !measured.contains(file) && !is_claudes(file)) {
                used.push(client);
                measured.extend(files);
            }
        }
        Ok(CLIENTS.iter().copied().filter(|it| used.iter().any(|used| used.id == it.id)).collect())
    }

    /// The files that a client sends whole, at once or later, by their paths from the top.
    fn files_sent_by(&self, client: &'static Client) -> anyhow::Result<Vec<PathBuf>> {
        let cx = Context { try_files: Vec::new(), ..self.located(client)? };
        let top = cx.root().to_owned();
        let is_sent = |item: &Item| {
            (!item.is_excluded() || item.trigger.is_some())
                && (item.kind != ItemKind::Memory || item.cut.is_none())
        };
        let paths =
            crate::open(cx).listing().into_iter().filter(is_sent).filter_map(|item| item.path);
        Ok(paths
            .filter_map(|it| Some(real_path(it.as_ref()).strip_prefix(&top).ok()?.to_owned()))
            .collect())
    }
}

/// Under `--project-only`, the project's list of plugins, if it is a marketplace.
pub(super) fn catalogue(cx: &Context) -> Loaded<Json> {
    if !cx.project_only || !cx.client.takes_plugin_dirs {
        return Loaded::Absent;
    }
    cx.project_files(&cx.project, false).json(&cx.project.join(".claude-plugin/marketplace.json"))
}

/// Under `--project-only`, the folder of each plugin that the project lists as a marketplace, with
/// its entry there, and the project's own if it is a plugin. Several entries may share a folder.
pub fn own_plugins(cx: &Context) -> Vec<(PathBuf, Value)> {
    if !cx.project_only || !cx.client.takes_plugin_dirs {
        return Vec::new();
    }
    let (reach, own) = (cx.project_files(&cx.project, false), cx.project.join(".claude-plugin"));
    let catalogue = catalogue(cx).quietly().map_or(Value::Null, |json| json.object.into());
    let listed = catalogue["plugins"].as_array().into_iter().flatten().filter_map(|plugin| {
        let source = plugin["source"].as_str()?;
        let top = catalogue["metadata"]["pluginRoot"].as_str().filter(|_| !source.starts_with('.'));
        let folder =
            reach.locate(&cx.project.join(top.unwrap_or_default()).join(source)).quietly()?;
        folder.is_dir().then(|| (folder, plugin.clone()))
    });
    let mut all = Vec::from_iter(listed);
    let is_plugin = reach.locate(&own.join("plugin.json")).quietly().is_some();
    if is_plugin && all.iter().all(|(folder, _)| *folder != cx.project) {
        all.insert(0, (cx.project.clone(), Value::Null));
    }
    all
}

/// Under `--project-only`, a warning for each place of [`CODE`] that has some. It makes the total a
/// lower bound, and its fingerprint lets a gate pass until that code changes.
pub(super) fn unrun_code(cx: &Context) -> Vec<Warning> {
    let places = CODE.iter().filter(|(id, _)| cx.project_only && *id == cx.client.id);
    let warning = |place: &&str| {
        let found = cx.in_project(place);
        let text = |file: ClientFile| Some(file.reach.text(&file.path).quietly()?.text);
        let (mut texts, mut files) = (Vec::new(), Vec::new());
        if place.ends_with(".json") {
            let settings = Value::from(found.reach.json(&found.path).quietly()?.object);
            let events = members(&settings["hooks"]);
            let adding =
                events.filter(|(event, _)| ADDING_EVENTS.contains(&&*event.to_lowercase()));
            texts.extend(adding.filter(|it| it.1.get(0).is_some()).map(|it| it.1.to_string()));
            // A word of a command may name a script, after a variable for the project's folder.
            let words = texts.iter().flat_map(|it| it.split([' ', '"', '\'', '\\', ';']));
            let paths = words.filter_map(|it| {
                it.split_once('$').map_or(Some(it), |it| Some(it.1.split_once('/')?.1))
            });
            files.extend(paths.map(|it| cx.in_project(it.trim_start_matches('/'))));
        } else {
            files.extend([".js", ".ts"].iter().flat_map(|ending| found.below(cx, ending)));
        }
        texts.extend(files.into_iter().filter(|it| it.path.is_file()).filter_map(text));
        let message =
            format!("{place} has code that can add to the request; what it adds is not counted");
        (!texts.is_empty()).then(|| Warning {
            subject: Some(format!("mod:{place}")),
            fingerprint: Some(fingerprint(texts)),
            ..cx.warning(message).making_a_floor()
        })
    };
    places.flat_map(|(_, places)| places.iter()).filter_map(warning).collect()
}
