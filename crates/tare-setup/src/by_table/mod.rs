//! What a [`Setup`] does for a client that its table alone describes.

pub mod servers;

use std::path::{Path, PathBuf};

use serde_json::Value;
use tare_stream::{Item, Scope};

use crate::client::Location;
use crate::files::client_file::ClientFile;
use crate::files::places;
use crate::files::settings::{Layer, Settings};
use crate::files::trust::Trust;
use crate::servers::present::{instructions_item, tool_item};
use crate::{Context, Served, ServedTool, ServerEntry, Setup};

pub use self::servers::{format_of, has_own_server_file, servers, servers_in};

/// A client with no algorithm of its own.
pub struct TableSetup {
    cx: Context,
    settings: Settings,
}

impl TableSetup {
    /// A fault in a file of settings leaves the client's defaults.
    pub fn read(cx: Context) -> Self {
        let files = cx.client.settings.iter().flat_map(|at| files_at(&cx, *at, false));
        let read = |file: ClientFile| {
            let json = file.reach.json(&file.path).ok(&cx)?;
            Some(Layer::new(file, json.object.into()))
        };
        let mut settings: Settings = files.filter_map(read).collect();
        let trust = (cx.client.reads_project)(&cx, &settings);
        if trust != Trust::Given {
            let (ignored, kept): (Vec<_>, Vec<_>) =
                settings.weakest_first().cloned().partition(Layer::is_in_repository);
            trust.warn_of(&cx, &ignored);
            settings = Settings::from_iter(kept);
        }
        let own = Settings::from_iter(settings.weakest_first().cloned());
        settings.lay_tried(&cx);
        if (cx.client.trusts)(&cx, &settings) && !(cx.client.trusts)(&cx, &own) && !cx.trust {
            let message =
                "--try is left out, since it would make the project trusted; pass --trust";
            cx.warn(cx.warning(message).making_a_floor());
            settings = own;
        }
        Self { cx, settings }
    }
}

impl Setup for TableSetup {
    fn context(&self) -> &Context {
        &self.cx
    }

    fn context_mut(&mut self) -> &mut Context {
        &mut self.cx
    }

    fn settings(&self) -> &Settings {
        &self.settings
    }
}

/// The files that a location stands for here.
fn files_at(cx: &Context, location: Location, trusted: bool) -> Vec<ClientFile> {
    let in_project = |folder: &Path, name| ClientFile::project(cx, folder, name, trusted);
    match location {
        Location::User(places) => {
            let found = places::existing(cx, places);
            let Some((used, others)) = found.split_first() else { return Vec::new() };
            for other in others.iter().filter(|other| *other != used) {
                let message =
                    format!("this file is not counted; {} is used instead", used.display());
                cx.warn(cx.file_warning(other, &message));
            }
            vec![ClientFile::own(cx, Scope::User, used.clone())]
        }
        Location::Managed(name) => {
            let file = |folder: &PathBuf| ClientFile::own(cx, Scope::Managed, folder.join(name));
            cx.managed_dir.iter().map(file).collect()
        }
        Location::Project(name) => vec![in_project(&cx.project, name)],
        Location::Downward(names) => places::folders_down(cx, cx.root())
            .into_iter()
            .flat_map(|folder| names.iter().map(move |name| in_project(folder, name)))
            .collect(),
    }
}

/// A server's tools under the table's names, and then its instructions, all as they were served.
pub fn present(cx: &Context, entry: &ServerEntry, served: &Served) -> Vec<Item> {
    let mut items = tools(cx, entry, served, |tool| tool.schema().clone());
    let instructions = served.instructions.as_deref().filter(|text| !text.is_empty());
    items.extend(instructions.map(|text| instructions_item(cx, entry, text)));
    items
}

/// An item for each of a server's tools, under the table's name and with the given schema.
pub fn tools(
    cx: &Context,
    entry: &ServerEntry,
    served: &Served,
    schema: impl Fn(&ServedTool) -> Value,
) -> Vec<Item> {
    let item = |tool: &ServedTool| {
        let name = (cx.client.sent_name)(&entry.name, &tool.name);
        let mut item = tool_item(cx, entry, tool, &name, tool.description(), &schema(tool));
        item.pinned = entry.policy.pinned == Some(true);
        entry.policy.apply_lists(&mut item);
        item
    };
    served.tools.iter().map(item).collect()
}
