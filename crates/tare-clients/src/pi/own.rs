//! What changes Pi's own prompt and tools.

use std::collections::HashSet;

use tare_setup::OwnRules;
use tare_setup::files::{Settings, strings};
use tare_setup::own_load::{Drift, OfferedServer, Recordings, Scene};
use tare_stream::{Item, ItemKind};

use super::Pi;
use super::listing::{ADDED_PROMPT, OWN_PROMPT};
use super::servers::{Exposure, has_codemode};

pub const TABLE: Recordings = Recordings {
    drift: &[Drift("1.3.0", "1.10.0", 7)],
    unrecorded: &["/codemode"],
    ..Recordings::new(include_str!("own.tsv"))
};

const USUAL_TOOLS: [&str; 4] = ["read", "bash", "edit", "write"];

impl OwnRules for Pi {
    fn recorded_as<'m>(&self, model: &'m str) -> &'m str {
        if model.contains("claude") { "claude-sonnet-4-5" } else { "gpt-5.4" }
    }

    fn holds(&self, scene: &Scene, fact: &str) -> bool {
        let settings = scene.settings;
        let files = || scene.sent(ItemKind::Memory).map(|file| &file.name);
        match fact {
            "codemode" => has_codemode(settings),
            "tool_search" => {
                selected_tools(settings).contains(fact)
                    || Exposure::Deferred.is_used(&settings.merged("/mcpServers"))
            }
            "resources" => {
                let entries = settings.merged("/mcpServers");
                let mut offering =
                    scene.cx.offered.servers.iter().filter(|(_, it)| it.has_resources);
                offering.any(|(name, _)| Exposure::of_server(&entries[name]) == Exposure::Direct)
            }
            "own prompt" => files().any(|name| name.ends_with(&format!("/{OWN_PROMPT}"))),
            "instruction files" => files().any(|name| !name.ends_with(OWN_PROMPT)),
            "grep" | "find" | "ls" => selected_tools(settings).contains(fact),
            _ => match fact.strip_prefix("no ") {
                Some(tool) => !selected_tools(settings).contains(tool),
                None => scene.holds(fact),
            },
        }
    }

    fn around_item(&self, scene: &Scene, item: &Item) -> String {
        match item.kind {
            ItemKind::Memory if item.name.ends_with(ADDED_PROMPT) => {
                "<addendum>\n\n</addendum>\n\n".into()
            }
            ItemKind::Memory if item.name.ends_with(OWN_PROMPT) => String::new(),
            ItemKind::Memory => {
                let path = scene.path_of(item);
                format!("\n\n<project_instructions path=\"{path}\">\n\n</project_instructions>")
            }
            _ => "\n".to_owned(),
        }
    }

    fn around_server(&self, _: &str, server: &OfferedServer) -> String {
        "\n".repeat(server.has_instructions.into())
    }

    fn complete(&self, scene: &mut Scene, items: &mut Vec<Item>) {
        // Servers are listed in the section about scripts, or else in one of their own.
        let mut listed = scene.cx.offered.servers.values().filter(|server| server.has_instructions);
        let has_codemode = has_codemode(scene.settings);
        let is_section = |item: &Item| item.name == "mcp-servers";
        items.retain(|item| !is_section(item));
        if listed.any(|server| !has_codemode || server.deferrable_tools == 0) {
            items.extend(scene.recorded_with("tool_search").into_iter().filter(is_section));
        }
    }
}

/// The client's own tools that `defaultTools` turns on.
pub fn selected_tools(settings: &Settings) -> HashSet<&str> {
    let mut tools = HashSet::from(USUAL_TOOLS);
    for list in settings.weakest_first().filter_map(|layer| layer.value.get("defaultTools")) {
        let (changes, names): (Vec<_>, Vec<_>) =
            strings(Some(list)).partition(|name| name.starts_with(['+', '-']));
        if !names.is_empty() || changes.is_empty() {
            tools = HashSet::from_iter(names);
        }
        for (sign, name) in changes.iter().map(|change| change.split_at(1)) {
            _ = if sign == "+" { tools.insert(name) } else { tools.remove(name) };
        }
    }
    tools
}
