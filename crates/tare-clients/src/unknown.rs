//! The client of servers that no known client configures.

use std::path::Path;

use serde_json::Value;
use tare_setup::files::{ClientFile, Stance};
use tare_setup::servers::{Dialect, Draft, EntryReading, Form};
use tare_setup::{
    Client, Config, Context, Lists, OwnRules, Probe, ServerEntry, Servers, opened, posture,
};
use tare_stream::{Basis, Mode, Posture, Scope, UNKNOWN_CLIENT};

pub(crate) static UNKNOWN: Client =
    Client { id: UNKNOWN_CLIENT, title: "an unknown client", ..Client::NO_RECORD };

/// The keys under which known clients list servers. Of two with one name, the first here wins.
const SERVER_KEYS: [&str; 6] =
    ["/mcpServers", "/servers", "/context_servers", "/mcp_servers", "/mcp/servers", "/mcp"];

opened!(Unknown);

impl Config for Unknown {}
impl Lists for Unknown {}
impl OwnRules for Unknown {}
impl Probe for Unknown {}

impl Servers for Unknown {
    fn deferral(&self) -> Posture {
        let reason = "the client is unknown, so everything is counted as loaded; that is an \
                      assumption, which --client replaces";
        posture(&self.cx, Mode::ClientUnknown, Basis::NoRecord, reason)
    }

    /// It reads a named file in any known client's shape.
    fn servers_in(&self, file: &Path) -> Vec<ServerEntry> {
        let cx = &self.cx;
        let Some(json) = cx.own_files().named_json(file).ok(cx) else { return Vec::new() };
        if let Some(quirk) = json.quirk() {
            let message = format!("this file has {quirk}, which some clients refuse");
            cx.warn(cx.file_warning(file, &message));
        }
        let document = Value::Object(json.object);
        let tables = SERVER_KEYS.map(|key| Some((key, document.pointer(key)?.as_object()?)));
        if tables.iter().all(Option::is_none) {
            let message = "it has no `mcpServers` or the like; name its client with --client";
            cx.warn(cx.file_warning(file, message).making_a_floor());
        }
        let mut entries: Vec<ServerEntry> = Vec::new();
        for (key, table) in tables.into_iter().flatten() {
            for (name, value) in table {
                let is_table = key == "/mcp" && name == "servers";
                if !is_table && entries.iter().all(|entry| entry.name != *name) {
                    entries.push(read_entry(cx, file, name, value));
                }
            }
        }
        entries
    }
}

fn read_entry(cx: &Context, path: &Path, name: &str, value: &Value) -> ServerEntry {
    let mut settings = value.as_object().cloned().unwrap_or_default();
    for (alias, usual) in [("environment", "env"), ("serverUrl", "url"), ("httpUrl", "url")] {
        if let Some(value) = settings.shift_remove(alias) {
            settings.entry(usual).or_insert(value);
        }
    }
    let file = ClientFile::own(cx, Scope::Given, path.to_owned());
    let mut draft = Draft::new(name, file, settings.into());
    draft.disable_if(
        value["disabled"] == true || value["enabled"] == false,
        "its entry turns it off",
    );
    let lookup = |name: &str| cx.variable(name.trim_start_matches("env:")).map(str::to_owned);
    let (forms, numbers) = (&[Form::Braced], Stance::Accepts);
    let dialect = Dialect { forms, numbers, trusted: true, lookup: Some(&lookup) };
    let EntryReading { entry, not_strings, notes } = draft.read(cx, &dialect);
    let doubts =
        not_strings.iter().map(|key| format!("`{key}` is not a string, which some clients refuse"));
    cx.warn_all(doubts.chain(notes).map(|note| cx.entry_warning(path, name, &note)));
    entry
}
