//! Makes an item of each tool, and works out which server a tool's name stands for.

use std::collections::HashMap;

use tare_request::{Tool, ToolForm};
use tare_stream::{ItemKind, Load};

use super::{Cutter, KnownItems, Piece};
use crate::Client;

/// How a client names the tools of a server: `start`, the server, `between`, the tool.
#[derive(Clone, Copy)]
pub struct ToolNames {
    /// If it is not empty, a tool whose name starts otherwise is the client's own.
    pub start: &'static str,
    /// What parts the server's name from the tool's.
    pub between: &'static str,
    /// A server's name as it stands in a tool's.
    pub server: fn(&str) -> String,
}

impl ToolNames {
    /// The most common way, which is also tried on the tools of a client that is not known.
    pub const USUAL: Self = Self { start: "mcp__", between: "__", server: str::to_owned };

    fn of(client: &Client) -> Self {
        client.requests.map_or(Self::USUAL, |requests| requests.tool_names)
    }

    /// Each way to read a name as a server's part and a tool's, the shortest server first.
    fn readings(self, sent_name: &str) -> impl DoubleEndedIterator<Item = (&str, &str)> {
        let rest = sent_name.strip_prefix(self.start).unwrap_or_default();
        // A name of any length could hold that many readings, and no real name is this long.
        let places = (1..rest.len().min(256)).filter(|at| rest.is_char_boundary(*at));
        places.filter_map(move |at| Some((&rest[..at], rest[at..].strip_prefix(self.between)?)))
    }
}

impl Cutter<'_> {
    /// The item of the tool that is sent under this name.
    pub fn tool(&mut self, sent_name: &str) -> &mut Piece {
        if self.is_own_tool(sent_name) {
            return self.piece(ItemKind::Builtin, "tool", sent_name);
        }
        self.note_tool(sent_name);
        let piece = self.piece(ItemKind::Tool, "", sent_name);
        piece.item.sent_name = Some(sent_name.to_owned());
        piece
    }

    /// Of a known client's tools, any is its own whose name cannot be that of a server's tool.
    pub(super) fn is_own_tool(&self, sent_name: &str) -> bool {
        let is_servers = ToolNames::of(self.client).readings(sent_name).next().is_some()
            || self.known.tool(sent_name).is_some();
        self.is_own(ItemKind::Tool, sent_name) || self.client.requests.is_some() && !is_servers
    }

    /// Whether a server of this name is configured, or has a tool that was seen.
    pub fn is_server(&self, name: &str) -> bool {
        self.known.has_server(name)
            || self.prefixes.contains(&(ToolNames::of(self.client).server)(name))
    }

    fn note_tool(&mut self, sent_name: &str) {
        let readings = ToolNames::of(self.client).readings(sent_name);
        self.prefixes.extend(readings.map(|(server, _)| server.to_owned()));
    }

    /// The configured server that a namespace of tools stands for.
    pub(super) fn server_of_namespace(&self, namespace: &str) -> Option<String> {
        let names = ToolNames::of(self.client);
        let part = namespace.strip_prefix(names.start).filter(|_| !names.start.is_empty())?;
        let configured = self.known.servers().find(|name| (names.server)(name) == part);
        Some(configured.map_or(part, String::as_str).to_owned())
    }
}

pub(super) fn note_servers(tools: &[Tool], cutter: &mut Cutter) {
    tools.iter().for_each(|tool| cutter.note_tool(&tool.name));
}

pub(super) fn add(tools: &[Tool], cutter: &mut Cutter) {
    let names = ToolNames::of(cutter.client);
    for tool in tools {
        let piece = match (&tool.form, &tool.namespace) {
            (ToolForm::Provided, _) => cutter.piece(ItemKind::Builtin, "tool", &tool.name),
            (ToolForm::Namespace, _) => match cutter.server_of_namespace(&tool.name) {
                Some(server) => cutter.piece(ItemKind::Instructions, "", &server),
                None => {
                    cutter.piece(ItemKind::Builtin, "frame", &format!("namespace-{}", tool.name))
                }
            },
            (_, Some(space))
                if space.starts_with(names.start) || cutter.client.requests.is_none() =>
            {
                cutter.tool(&format!("{space}{}{}", names.between, tool.name))
            }
            _ => cutter.tool(&tool.name),
        };
        let Some(json) = tool.json() else {
            piece.item.uncounted = true;
            continue;
        };
        piece.append("upfront", &json);
        let is_also_listed = piece.item.load == Some(Load::Deferred) && !tool.deferred;
        let listed = piece.item.text.get("deferred").filter(|_| is_also_listed).cloned();
        piece.item.load = Some(if tool.deferred { Load::Deferred } else { Load::Upfront });
        if tool.deferred {
            piece.append("deferred", "");
        }
        // The tool is paid for in full, and so its line in the list of deferred tools is a heading.
        if let Some(line) = listed.filter(|line| !line.is_empty()) {
            let list = cutter.piece(ItemKind::Builtin, "frame", "deferred-tools");
            // The line break before it was counted as a separator.
            list.item.separators = list.item.separators.saturating_sub(1);
            list.append("upfront", &format!("\n{line}"));
        }
    }
}

/// Gives each of the user's tools its server, and its name without the server's.
pub(super) fn name(client: &Client, known: &KnownItems, servers: &[String], pieces: &mut [Piece]) {
    let names = ToolNames::of(client);
    let by_part: HashMap<_, _> = servers.iter().map(|name| ((names.server)(name), name)).collect();
    for item in pieces.iter_mut().map(|piece| &mut piece.item) {
        let Some(sent_name) = item.sent_name.as_deref() else { continue };
        let configured = |(part, tool)| Some((by_part.get(part)?.as_str(), tool));
        let read = names.readings(sent_name).rev().find_map(configured);
        let read = read.or_else(|| names.readings(sent_name).next());
        let read = read.map(|(server, tool)| (Some(server.to_owned()), tool.to_owned()));
        if let Some(named) = known.tool(sent_name).cloned().or(read) {
            (item.server, item.name) = named;
        }
    }
}
