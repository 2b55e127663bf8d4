//! What changes Gemini CLI's own prompt and tools.

use tare_setup::files::{ClientFile, strings};
use tare_setup::listing::{included_folders, sent_path};
use tare_setup::own_load::{Drift, OfferedServer, Recordings, Scene, folder_tree, remove};
use tare_setup::{Context, OwnRules};
use tare_stream::{Item, ItemKind, Scope};

use super::Gemini;

pub const TABLE: Recordings = Recordings {
    drift: &[Drift("0.53.0", "0.72.0", 3)],
    beside_the_prompt: &["session-context"],
    unrecorded: &["/tools/sandbox"],
    ..Recordings::new(include_str!("own.tsv"))
};

/// The most entries in its tree of the project's files.
const TREE_ENTRIES: usize = 200;

impl OwnRules for Gemini {
    fn recorded_as<'m>(&self, model: &'m str) -> &'m str {
        match model {
            "auto" | "pro" | "flash" => "gemini-3.1-pro-preview",
            _ if model.starts_with("gemini-3") => "gemini-3.1-pro-preview",
            _ if model.starts_with("gemini-2") => "gemini-2.5-pro",
            _ => "other",
        }
    }

    fn holds(&self, scene: &Scene, fact: &str) -> bool {
        let mut scopes = scene.sent(ItemKind::Memory).map(|it| it.scope);
        match fact {
            "user's instructions" => scopes.any(|scope| scope == Some(Scope::User)),
            "project's instructions" => scopes.any(|scope| scope != Some(Scope::User)),
            _ => scene.holds(fact),
        }
    }

    fn around_item(&self, scene: &Scene, item: &Item) -> String {
        match item.kind {
            ItemKind::Memory => {
                let path = scene.path_of(item);
                format!("--- Context from: {path} ---\n--- End of Context from: {path} ---\n\n")
            }
            // The tool that activates a skill names it twice more.
            ItemKind::Skill => format!("\n, '{0}',\"{0}\"", item.name),
            _ => "\n".to_owned(),
        }
    }

    fn around_server(&self, name: &str, server: &OfferedServer) -> String {
        let headings = format!(
            "The following are instructions provided by the tool server '{name}':\n\
             ---[start of server instructions]---\n\n---[end of server instructions]---\n\n"
        );
        if server.has_instructions { headings } else { String::new() }
    }

    fn complete(&self, scene: &mut Scene, items: &mut Vec<Item>) {
        let (cx, settings) = (&self.cx, &self.settings);
        if let Some(what) = scene.own_prompt() {
            scene.note_unrecorded(what);
            let why = "only the client's own prompt lists it";
            remove(items, "agent", why, |_| true);
            remove(items, "skill", why, |_| true);
            remove(items, "frame", why, |name| ["agents", "skills"].contains(&name));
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
        let is_off = |name: &str| overrides[name]["enabled"] == false;
        remove(items, "agent", "`agents.overrides` turns it off", is_off);
        if !settings.is_off("/context/includeDirectoryTree") {
            let draw = |cx: &Context| folder_tree::draw(cx, TREE_ENTRIES, ".geminiignore");
            let mut tree = draw(cx);
            let is_filled = |it: &ClientFile| !it.reach.children_quietly(&it.path).is_empty();
            for folder in included_folders(cx, settings).into_iter().filter(is_filled) {
                let path = sent_path(cx, &folder.path);
                let below = draw(&Context { project: folder.path, ..cx.clone() });
                tree += &format!("  - {path}\n\n{path}/\n{below}");
            }
            items.extend(scene.text_item("prompt", "folder-tree", tree));
        }
    }
}
