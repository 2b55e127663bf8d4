//! What changes Gemini CLI's own prompt and tools.

use tare_setup::Context;
use tare_setup::files::values::strings;
use tare_setup::listing::{included_folders, sent_path};
use tare_setup::own_load::{OwnRules, Recordings, Scene, folder_tree, remove};
use tare_stream::{Item, ItemKind, Scope};

pub const TABLE: Recordings = Recordings::new(include_str!("own.tsv"));

/// The most entries in its tree of the project's files.
const TREE_ENTRIES: usize = 200;

pub const RULES: OwnRules = OwnRules {
    recorded_as: |model| match model {
        "auto" | "pro" | "flash" => "gemini-3.1-pro-preview",
        _ if model.starts_with("gemini-3") => "gemini-3.1-pro-preview",
        _ if model.starts_with("gemini-2") => "gemini-2.5-pro",
        _ => "other",
    },
    holds: |scene, fact| {
        let mut is_users = scene.sent(ItemKind::Memory).map(|it| it.scope == Some(Scope::User));
        match fact {
            "user's instructions" => Some(is_users.any(|is| is)),
            "project's instructions" => Some(is_users.any(|is| !is)),
            _ => None,
        }
    },
    around_item: |scene, item| match item.kind {
        ItemKind::Memory => {
            let path = scene.path_of(item);
            format!("--- Context from: {path} ---\n--- End of Context from: {path} ---\n\n")
        }
        // The tool that activates a skill names it twice more.
        ItemKind::Skill => format!("\n, '{0}',\"{0}\"", item.name),
        _ => "\n".to_owned(),
    },
    around_server: |name, server| match server.has_instructions {
        true => format!(
            "The following are instructions provided by the tool server '{name}':\n\
             ---[start of server instructions]---\n\n---[end of server instructions]---\n\n"
        ),
        false => String::new(),
    },
    complete,
    beside_the_prompt: &["session-context"],
    unrecorded: &["/tools/sandbox"],
    also_unrecorded: |scene, _| scene.own_prompt(),
};

fn complete(scene: &Scene, items: &mut Vec<Item>) {
    let settings = scene.settings;
    for (of, frame) in [("agent", "agents"), ("skill", "skills")]
        .into_iter()
        .filter(|_| scene.own_prompt().is_some())
    {
        let why = "only the client's own prompt lists it";
        remove(items, of, why, |_| true);
        remove(items, "frame", why, |name| name == frame);
    }
    let excluded = Vec::from_iter(settings.strings("/tools/exclude"));
    remove(items, "tool", "`tools.exclude` lists it", |name| excluded.contains(&name));
    if settings.get("/tools/core").is_array() {
        let listed = strings(Some(settings.get("/tools/core")));
        let core = Vec::from_iter(listed.filter_map(|call| call.split('(').next()));
        remove(items, "tool", "`tools.core` does not list it", |name| !core.contains(&name));
    }
    remove(items, "skill", "`skills.disabled` lists it", |name| {
        settings.strings("/skills/disabled").any(|it| it.eq_ignore_ascii_case(name))
    });
    let overrides = settings.merged("/agents/overrides");
    remove(items, "agent", "`agents.overrides` turns it off", |it| {
        overrides[it]["enabled"] == false
    });
    if *settings.get("/context/includeDirectoryTree") != false {
        let mut tree = folder_tree::draw(scene.cx, TREE_ENTRIES, ".geminiignore");
        for folder in included_folders(scene.cx, settings)
            .into_iter()
            .filter(|it| !it.reach.children_quietly(&it.path).is_empty())
        {
            let path = sent_path(scene.cx, &folder.path);
            let there = Context { project: folder.path, ..scene.cx.clone() };
            tree += &format!(
                "  - {path}\n\n{path}/\n{}",
                folder_tree::draw(&there, TREE_ENTRIES, ".geminiignore")
            );
        }
        items.extend(scene.text_item("prompt", "folder-tree", tree));
    }
}
