//! What changes Qwen Code's own prompt and tools.

use tare_setup::files::trust::Trust;
use tare_setup::own_load::{Facts, OwnRules, Recordings, Scene, folder_tree, remove};
use tare_stream::{Item, ItemKind};

use super::listing::Disabled;
use super::listing::LANGUAGE_FILE;
use super::{RELEASES, trust};

pub const TABLE: Recordings = Recordings::new(include_str!("own.tsv"));

const WITHOUT_TOOL_SEARCH: &str = "tools.toolSearch.enabled=false";
const LANGUAGE_SECTION: &str = "output-language-preference";

pub const RULES: OwnRules = OwnRules {
    recorded_as: |model| match model.contains("qwen") && model.contains("coder") {
        true => "qwen3-coder-plus",
        false => "other",
    },
    holds: |scene, fact| {
        let has_tools = scene.cx.offered.deferrable_tools > 0;
        (fact == "deferred tools").then(|| has_tools && !scene.holds(WITHOUT_TOOL_SEARCH))
    },
    around_item: |_, item| match item.kind {
        ItemKind::Memory => {
            format!("--- Context from: {0} ---\n\n--- End of Context from: {0} ---\n\n", item.name)
        }
        _ => "\n".to_owned(),
    },
    around_server: |name, server| {
        let mut headings = "\n".repeat(server.deferrable_tools);
        headings.extend((server.deferrable_tools > 0).then(|| format!("#### {name}\n")));
        headings.extend(server.has_instructions.then(|| format!("\n\n### {name}\n")));
        headings
    },
    complete,
    beside_the_prompt: &[LANGUAGE_SECTION, "auto-memory", "system-reminder"],
    unrecorded: &[
        "/context/includeDirectories",
        "/tools/eager",
        "/tools/core",
        "/tools/workflowsEnabled",
        "/tools/todoWrite",
        "/general/outputStyle",
    ],
    // Its prompt describes only the tools that it has, and it has fewer without trust.
    also_unrecorded: |scene, items| {
        let lacks_a_tool = items.iter().any(|it| it.is_excluded() && is_removed(scene, &it.name));
        let is_untrusted = trust(scene.cx, scene.settings) == Trust::Refused;
        let untrusted = is_untrusted.then_some("a folder that is marked as untrusted");
        untrusted.or(lacks_a_tool.then_some("a built-in tool removed"))
    },
};

fn is_removed(scene: &Scene, tool: &str) -> bool {
    let lists = ["/tools/disabled", "/tools/exclude", "/permissions/deny"];
    lists.into_iter().flat_map(|list| scene.settings.strings(list)).any(|listed| listed == tool)
}

fn complete(scene: &Scene, items: &mut Vec<Item>) {
    let (cx, settings) = (scene.cx, scene.settings);
    // A deferred tool's full size is on record from the run without tool search.
    let in_full = scene.recording.recorded_items(cx.client.id, |fact| fact == WITHOUT_TOOL_SEARCH);
    let visible = Vec::from_iter(settings.strings("/tools/visible"));
    for tool in items.iter_mut().filter(|item| item.tokens.contains_key("deferred")) {
        let full = in_full.iter().find(|it| it.of == tool.of && it.name == tool.name);
        let counts = full.and_then(|full| full.tokens.get("upfront"));
        let counts = counts.unwrap_or(&tool.tokens["deferred"]).clone();
        tool.tokens.insert("upfront".to_owned(), counts);
        tool.pinned = visible.contains(&&*tool.name);
    }
    let why = "`tools.disabled`, `tools.exclude` or `permissions.deny` lists it";
    remove(items, "tool", why, |name| is_removed(scene, name));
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
