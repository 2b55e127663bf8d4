//! The client of servers that no known client configures.

use std::path::Path;

use serde_json::Value;
use tare_setup::files::{Settings, Stance, Syntax};
use tare_setup::servers::{Clash, Dialect, Draft, Drafts, Form};
use tare_setup::{Client, Config, Lists, OwnRules, Probe, ServerEntry, Servers, opened, posture};
use tare_stream::{Basis, Mode, Posture, UNKNOWN_CLIENT};

pub(crate) static UNKNOWN: Client =
    Client { id: UNKNOWN_CLIENT, title: "an unknown client", ..Client::NO_RECORD };

/// The keys under which known clients list servers. Of two with one name, the first here wins.
const SERVER_KEYS: [&str; 6] =
    ["/mcpServers", "/servers", "/context_servers", "/mcp_servers", "/mcp/servers", "/mcp"];
const SYNTAX: Syntax = Syntax { byte_order_mark: Stance::Accepts, ..Syntax::JSON };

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
        let (cx, mut drafts) = (&self.cx, Drafts::default());
        for layer in Settings::named(cx, file, SYNTAX).weakest_first() {
            let is_table = |key: &&str| layer.value.pointer(key).is_some_and(Value::is_object);
            let keys = Vec::from_iter(SERVER_KEYS.into_iter().filter(is_table));
            if keys.is_empty() {
                let message = "it has no `mcpServers` or the like; name its client with --client";
                cx.warn(cx.file_warning(file, message).making_a_floor());
            }
            keys.iter().for_each(|key| drafts.add_table(cx, layer, key, Clash::Keep));
            drafts.0.retain(|_, it| layer.value.pointer("/mcp/servers") != Some(&it.settings));
        }
        let lookup = |name: &str| cx.variable(name.trim_start_matches("env:")).map(str::to_owned);
        let (forms, numbers) = (&[Form::Braced], SYNTAX.numbers);
        let dialect = Dialect { forms, numbers, trusted: true, lookup: Some(&lookup) };
        let finish = |mut draft: Draft| {
            for (alias, usual) in [("environment", "env"), ("serverUrl", "url"), ("httpUrl", "url")]
            {
                if !draft.has(usual) {
                    draft.rename(alias, usual);
                }
            }
            let is_off = draft.settings["disabled"] == true || draft.settings["enabled"] == false;
            draft.disable_if(is_off, "its entry turns it off");
            draft.finish(cx, &dialect)
        };
        drafts.0.into_values().map(finish).collect()
    }
}
