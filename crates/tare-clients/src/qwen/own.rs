//! What changes Qwen Code's own prompt and tools.

use tare_setup::OwnRules;
use tare_setup::own_load::{Drift, OfferedServer, Recordings, Scene, folder_tree, remove};
use tare_stream::{Item, ItemKind};

use super::listing::{Disabled, LANGUAGE_FILE};
use super::{Qwen, RELEASES};

pub const TABLE: Recordings = Recordings {
    drift: &[Drift("0.24.0", "0.24.4", 32), Drift("0.21.10", "0.24.4", 76)],
    beside_the_prompt: &[LANGUAGE_SECTION, "auto-memory", "system-reminder"],
    unrecorded: &[
        "/context/includeDirectories",
        "/tools/eager",
        "/tools/core",
        "/tools/workflowsEnabled",
        "/tools/todoWrite",
        "/general/outputStyle",
    ],
    ..Recordings::new(include_str!("own.tsv"))
};

const WITHOUT_TOOL_SEARCH: &str = "tools.toolSearch.enabled=false";
const REMOVED: &str = "`tools.disabled`, `tools.exclude` or `permissions.deny` lists it";
const LANGUAGE_SECTION: &str = "output-language-preference";

impl OwnRules for Qwen {
    fn recorded_as<'m>(&self, model: &'m str) -> &'m str {
        if model.contains("qwen") && model.contains("coder") { "qwen3-coder-plus" } else { "other" }
    }

    fn holds(&self, scene: &Scene, fact: &str) -> bool {
        match fact {
            "deferred tools" => scene.holds(fact) && !scene.holds(WITHOUT_TOOL_SEARCH),
            _ => scene.holds(fact) || self.why_removed(scene, fact).is_some(),
        }
    }

    /// Its prompt describes only the tools that it has, so the table has a fact for each of those.
    fn why_removed(&self, scene: &Scene, fact: &str) -> Option<String> {
        match fact.strip_prefix("no ") {
            Some(tool) if self.lacks_tool(tool) => Some(REMOVED.to_owned()),
            None if fact == "untrusted and headless"
                && self.cx.headless
                && !self.cx.reads_project() =>
            {
                Some("the folder is marked as untrusted, and nobody is there to approve it".into())
            }
            _ => scene.why_removed(fact),
        }
    }

    fn around_item(&self, _: &Scene, Item { kind, name, .. }: &Item) -> String {
        match kind {
            ItemKind::Memory => {
                format!("--- Context from: {name} ---\n\n--- End of Context from: {name} ---\n\n")
            }
            _ => "\n".to_owned(),
        }
    }

    fn around_server(&self, name: &str, server: &OfferedServer) -> String {
        let mut headings = "\n".repeat(server.deferrable_tools);
        headings.extend((server.deferrable_tools > 0).then(|| format!("#### {name}\n")));
        headings.extend(server.has_instructions.then(|| format!("\n\n### {name}\n")));
        headings
    }

    fn complete(&self, scene: &mut Scene, items: &mut Vec<Item>) {
        let (cx, settings) = (scene.cx, scene.settings);
        // A deferred tool's full size is on record from the run without tool search.
        let in_full = scene.recorded_with(WITHOUT_TOOL_SEARCH);
        let visible = Vec::from_iter(settings.strings("/tools/visible"));
        for tool in items.iter_mut().filter(|item| item.tokens.contains_key("deferred")) {
            let full = in_full.iter().find(|it| it.of == tool.of && it.name == tool.name);
            let counts = full.and_then(|full| full.tokens.get("upfront"));
            let counts = counts.unwrap_or(&tool.tokens["deferred"]).clone();
            tool.tokens.insert("upfront".to_owned(), counts);
            tool.pinned = visible.contains(&&*tool.name);
        }
        remove(items, "tool", REMOVED, |name| self.lacks_tool(name));
        if scene.sent(ItemKind::Memory).any(|file| file.name.ends_with(LANGUAGE_FILE)) {
            let why = "the project has its own file for this";
            remove(items, "prompt", why, |name| name == LANGUAGE_SECTION);
        }
        let disabled = Disabled::of(settings);
        remove(items, "skill", "the settings under `skills` turn it off", |it| {
            disabled.has(it, "bundled")
        });
        let tree = folder_tree::draw(cx, RELEASES.here(cx).tree_entries, ".qwenignore");
        items.extend(scene.text_item("prompt", "folder-tree", tree));
    }
}
