//! Finds the files of servers that a client's table names, and reads them.

use std::path::Path;

use tare_stream::{Scope, Warning};

use super::{Clash, Dialect, Drafts};
use crate::files::{ClientFile, Layer, file_name, members, places};
use crate::{Client, Context, Location, Readers, ServerEntry, ServerFormat, Servers};

/// Whether a file of servers that only this client reads is there.
pub fn has_own(cx: &Context) -> bool {
    let mut own = cx.client.files.iter().filter(|row| row.1 == Readers::ThisClient);
    own.any(|&(location, _, format)| {
        // A file that cannot be parsed may well list servers, and must be reported.
        let lists_servers = |file: &ClientFile| {
            let content = file.reach.config_text(&file.path).quietly();
            content.is_none_or(|content| content.text.contains(&format.table[1..]))
        };
        let (files, _) = cx.catching_warnings(|| location.files(cx));
        files
            .iter()
            .any(|it| it.is_there(cx) && (!cx.client.holds_other_settings || lists_servers(it)))
    })
}

/// The servers in all of them.
pub fn all(setup: &(impl Servers + ?Sized)) -> Vec<ServerEntry> {
    let (cx, mut layers) = (setup.context(), Vec::<(Layer, ServerFormat)>::new());
    for &(location, _, format) in cx.client.files {
        for file in location.files(cx) {
            // In the home folder, the project's file may be the user's own.
            if layers.iter().all(|(layer, _)| layer.file.path != file.path) {
                layers.extend(file.load(cx, format.syntax).map(|layer| (layer, format)));
            }
        }
    }
    if let Some(row) = cx.client.files.first().filter(|_| cx.client.holds_other_settings) {
        let tried = setup.settings().weakest_first().filter(|layer| layer.is_tried());
        layers.extend(tried.map(|layer| (layer.clone(), row.2)));
    }
    entries(setup, &layers)
}

/// The servers in a file that the user named.
pub fn named(setup: &(impl Servers + ?Sized), file: &Path) -> Vec<ServerEntry> {
    let cx = setup.context();
    let whole = std::path::absolute(file).unwrap_or_else(|_| file.to_owned());
    let own = cx.client.files.iter().find(|row| row.1 == Readers::ThisClient);
    let format = format_of(cx.client, &whole, &[Readers::ThisClient, Readers::Several])
        .unwrap_or(own.map_or(ServerFormat::USUAL, |row| row.2));
    let layer = ClientFile::own(cx, Scope::Given, file.to_owned()).load(cx, format.syntax);
    entries(setup, layer.map(|layer| (layer, format)).as_slice())
}

fn entries(setup: &(impl Servers + ?Sized), layers: &[(Layer, ServerFormat)]) -> Vec<ServerEntry> {
    let (cx, mut drafts) = (setup.context(), Drafts::default());
    let title = cx.client.title;
    for (layer, format) in layers {
        let has = |pointer: &&str| layer.value.pointer(pointer).is_some();
        let misplaced =
            ["/mcpServers", "/servers"].into_iter().find(has).filter(|_| !has(&format.table));
        let table = if format.may_be_bare && !has(&format.table) { "" } else { format.table };
        if let Some(key) = misplaced {
            let (right, wrong) = (&format.table[1..], &key[1..]);
            let message = format!("{title} reads `{right}` here, and not `{wrong}`");
            // Whoever names a file expects its servers to be measured.
            let floor = layer.file.scope == Scope::Given;
            cx.warn(Warning { floor, ..cx.file_warning(&layer.file.path, &message) });
        } else if layer.is_in_repository() && !cx.reads_project() {
            drafts.add_ignored(cx, layer, table);
        } else {
            drafts.add_table(cx, layer, table, Clash::Replace);
        }
    }
    let mut entries = Vec::new();
    for (layer, format) in layers {
        let mut all = layer.value.pointer(format.table).into_iter().flat_map(members);
        let spoiler = all.find_map(|(name, entry)| setup.spoiling_key(entry).and(Some(name)));
        for (_, mut draft) in drafts.0.extract_if(.., |_, it| it.file.path == layer.file.path) {
            if let Some(key) = setup.spoiling_key(&draft.settings) {
                let why = format!("{title} refuses its `{key}`, and with that the whole file");
                draft.give_up_if(true, why);
            } else if let Some(name) = spoiler {
                let why = format!("{title} ignores the whole file, since {name} is not valid");
                draft.disable_if(true, why);
            }
            setup.adapt(&mut draft);
            entries.push(draft.finish(cx, &Dialect::of(cx, *format)));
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
