//! Finds the files of servers that a client's table names, and reads them.

use std::path::Path;

use tare_stream::{Scope, Warning};

use crate::client::{Location, Readers, ServerFormat};
use crate::files::client_file::ClientFile;
use crate::files::places::{self, file_name};
use crate::files::settings::Layer;
use crate::files::trust::Trust;
use crate::files::values::members;
use crate::servers::dialect::Dialect;
use crate::servers::draft::{Clash, Drafts};
use crate::{Client, Context, ServerEntry, Setup};

/// Whether a file of servers that only this client reads is there.
pub fn has_own(cx: &Context) -> bool {
    let shows_use = |file: &ClientFile, format: ServerFormat| {
        // A file that cannot be parsed may well list servers, and must be reported.
        let lists_servers = || {
            let content = file.reach.config_text(&file.path).quietly();
            content.is_none_or(|content| content.text.contains(&format.table[1..]))
        };
        places::is_there(&file.path)
            && !cx.is_ignored(&file.path)
            && (!cx.client.holds_other_settings || lists_servers())
    };
    let mut own = cx.client.files.iter().filter(|row| row.1 == Readers::ThisClient);
    own.any(|&(location, _, format)| {
        let (files, _) = cx.catching_warnings(|| location.files(cx, false));
        files.iter().any(|file| shows_use(file, format))
    })
}

/// The servers in all of them.
pub fn all(setup: &(impl Setup + ?Sized)) -> Vec<ServerEntry> {
    let (cx, settings, trusted) = (setup.context(), setup.settings(), setup.has_recorded_trust());
    let mut layers: Vec<(Layer, ServerFormat)> = Vec::new();
    for &(location, _, format) in cx.client.files {
        for file in location.files(cx, trusted) {
            // In the home folder, the project's file may be the user's own.
            if layers.iter().all(|(layer, _)| layer.file.path != file.path) {
                layers.extend(file.load(cx, format.syntax).map(|layer| (layer, format)));
            }
        }
    }
    if let Some(&(.., format)) = cx.client.files.first().filter(|_| cx.client.holds_other_settings)
    {
        let tried = settings.weakest_first().filter(|layer| layer.is_tried());
        layers.extend(tried.map(|layer| (layer.clone(), format)));
    }
    entries(setup, &layers)
}

/// The servers in a file that the user named.
pub fn named(setup: &(impl Setup + ?Sized), file: &Path) -> Vec<ServerEntry> {
    let cx = setup.context();
    let whole = std::path::absolute(file).unwrap_or_else(|_| file.to_owned());
    let own = cx.client.files.iter().find(|row| row.1 == Readers::ThisClient);
    let format = format_of(cx.client, &whole, &[Readers::ThisClient, Readers::Several])
        .unwrap_or(own.map_or(ServerFormat::USUAL, |row| row.2));
    let layer = ClientFile::own(cx, Scope::Given, file.to_owned()).load(cx, format.syntax);
    entries(setup, layer.map(|layer| (layer, format)).as_slice())
}

fn entries(setup: &(impl Setup + ?Sized), layers: &[(Layer, ServerFormat)]) -> Vec<ServerEntry> {
    let (cx, trust) = (setup.context(), setup.reads_project(setup.settings()));
    let mut drafts = Drafts::default();
    for (layer, format) in layers {
        let has = |pointer: &&str| layer.value.pointer(pointer).is_some();
        let misplaced =
            ["/mcpServers", "/servers"].into_iter().find(has).filter(|_| !has(&format.table));
        if let Some(key) = misplaced {
            let message = format!(
                "{} reads `{}` here, and not `{}`",
                cx.client.title,
                &format.table[1..],
                &key[1..]
            );
            // Whoever names a file expects its servers to be measured.
            let floor = layer.file.scope == Scope::Given;
            cx.warn(Warning { floor, ..cx.file_warning(&layer.file.path, &message) });
        } else {
            let table = if format.may_be_bare && !has(&format.table) { "" } else { format.table };
            if layer.is_in_repository() && trust != Trust::Given {
                drafts.add_ignored(cx, layer, table, trust);
            } else {
                drafts.add_table(cx, layer, table, Clash::Replace);
            }
        }
    }
    let trusted = setup.has_recorded_trust();
    let mut entries = Vec::new();
    for (layer, ServerFormat { table, syntax, forms, .. }) in layers {
        let mut all = layer.value.pointer(table).into_iter().flat_map(members);
        let spoiler = all.find_map(|(name, entry)| setup.spoiling_key(entry).and(Some(name)));
        let dialect = Dialect { numbers: syntax.numbers, forms, trusted, lookup: None };
        for (_, mut draft) in drafts.0.extract_if(.., |_, draft| draft.file.path == layer.file.path)
        {
            let title = cx.client.title;
            if let Some(key) = setup.spoiling_key(&draft.settings) {
                draft.give_up(format!("{title} refuses its `{key}`, and with that the whole file"));
            } else if let Some(name) = spoiler {
                draft.disable(format!("{title} ignores the whole file, since {name} is not valid"));
            }
            setup.adapt(&mut draft);
            entries.push(draft.finish(cx, &dialect));
        }
    }
    entries
}

/// The format of the file whose place `path` ends as.
pub fn format_of(client: &Client, path: &Path, readers: &[Readers]) -> Option<ServerFormat> {
    let ends_as = |place: &&str| {
        let place = places::by_default(place);
        let tail: Vec<_> =
            place.rsplit('/').take(2).take_while(|part| !part.starts_with(['$', '~'])).collect();
        // A name that many clients use needs its folder as well.
        let is_telling = |name: &str| !["mcp.json", "settings.json"].contains(&name);
        match tail[..] {
            [name, folder] if !is_telling(name) => path.ends_with(format!("{folder}/{name}")),
            [name, ..] => file_name(path) == name,
            [] => false,
        }
    };
    let row = client.files.iter().filter(|row| readers.contains(&row.1)).find(|row| match row.0 {
        Location::User(places) | Location::Downward(places) => places.iter().any(ends_as),
        Location::Project(name) => ends_as(&name),
        Location::Managed(_) | Location::Variable(_) => false,
    });
    row.map(|row| row.2)
}
