//! Makes an item of each tool, and works out which server a tool's name stands for.

use std::collections::HashMap;

use tare_stream::{ItemKind, Load};

use super::{Cutter, KnownItems, Layout, Piece, Sender};
use crate::{Tool, ToolForm};

/// Puts `filler` for each UTF-16 unit that is not an ASCII letter, a digit or one of `also`.
pub fn filled(name: &str, also: &str, filler: char) -> String {
    let kept = |c: &char| c.is_ascii_alphanumeric() || also.contains(*c);
    let units = name.encode_utf16();
    units.map(|unit| char::from_u32(unit.into()).filter(kept).unwrap_or(filler)).collect()
}

/// Each way to read a name as a server's part and a tool's, the shortest server first.
fn readings<'a>(layout: &Layout, sent_name: &'a str) -> Vec<(&'a str, &'a str)> {
    let (start, between) = layout.around_server;
    let rest = sent_name.strip_prefix(start).unwrap_or_default();
    // A name of any length could hold that many readings, and no real name is this long.
    let places = (1..rest.len().min(256)).filter(|at| rest.is_char_boundary(*at));
    places.filter_map(|at| Some((&rest[..at], rest[at..].strip_prefix(between)?))).collect()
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
        let layout = self.sender.layout();
        let is_servers =
            !readings(layout, sent_name).is_empty() || self.known.tools.contains_key(sent_name);
        self.is_own(ItemKind::Tool, sent_name) || layout.is_known() && !is_servers
    }

    /// Whether a server of this name is configured, or has a tool that was seen.
    pub fn is_server(&self, name: &str) -> bool {
        self.known.servers.contains(name) || self.prefixes.contains(&self.sender.server_part(name))
    }

    pub(super) fn note_tool(&mut self, sent_name: &str) {
        let readings = readings(self.sender.layout(), sent_name).into_iter();
        self.prefixes.extend(readings.map(|(server, _)| server.to_owned()));
    }

    /// The configured server that a namespace of tools stands for.
    pub(super) fn server_of_namespace(&self, namespace: &str) -> Option<String> {
        let (start, _) = self.sender.layout().around_server;
        let part = namespace.strip_prefix(start).filter(|_| !start.is_empty())?;
        let configured = self.known.servers.iter().find(|it| self.sender.server_part(it) == part);
        Some(configured.map_or(part, String::as_str).to_owned())
    }

    pub(super) fn add_tool(&mut self, tool: &Tool) {
        let layout = self.sender.layout();
        let (start, between) = layout.around_server;
        let piece = match (&tool.form, &tool.namespace) {
            (ToolForm::Provided, _) => self.piece(ItemKind::Builtin, "tool", &tool.name),
            (ToolForm::Namespace, _) => match self.server_of_namespace(&tool.name) {
                Some(server) => self.piece(ItemKind::Instructions, "", &server),
                None => self.piece(ItemKind::Builtin, "frame", &format!("namespace-{}", tool.name)),
            },
            (_, Some(space)) if space.starts_with(start) || !layout.is_known() => {
                self.tool(&format!("{space}{between}{}", tool.name))
            }
            _ => self.tool(&tool.name),
        };
        let Some(json) = tool.json() else {
            piece.item.uncounted = true;
            return;
        };
        piece.append("upfront", &json);
        if tool.deferred {
            return piece.defer_as("");
        }
        let was_listed = piece.item.load.replace(Load::Upfront) == Some(Load::Deferred);
        let line = piece.item.text.get("deferred").filter(|line| was_listed && !line.is_empty());
        // The tool is paid for in full, and so its line in the list of deferred tools is a heading.
        if let Some(line) = line.cloned() {
            let list = self.piece(ItemKind::Builtin, "frame", "deferred-tools");
            // The line break before it was counted as a separator.
            list.item.separators = list.item.separators.saturating_sub(1);
            list.append("upfront", &format!("\n{line}"));
        }
    }
}

/// Gives each of the user's tools its server, and its name without the server's.
pub(super) fn name(sender: &dyn Sender, known: &KnownItems, servers: &[String], all: &mut [Piece]) {
    let by_part: HashMap<_, _> = servers.iter().map(|it| (sender.server_part(it), it)).collect();
    for Piece { item, .. } in all {
        let Some(sent_name) = item.sent_name.as_deref() else { continue };
        let readings = readings(sender.layout(), sent_name);
        let configured = |&(part, tool)| Some((by_part.get(part)?.as_str(), tool));
        let read = readings.iter().rev().find_map(configured).or(readings.first().copied());
        let read = read.map(|(server, tool)| (Some(server.to_owned()), tool.to_owned()));
        if let Some(named) = known.tools.get(sent_name).cloned().or(read) {
            (item.server, item.name) = named;
        }
    }
}
