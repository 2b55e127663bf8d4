//! What changes Codex CLI's own prompt and tools.

use std::collections::BTreeSet;

use tare_setup::listing::sent_path;
use tare_setup::own_load::{OwnRules, Recordings, Scene, remove};
use tare_stream::{Item, ItemKind, Scope};

use super::config::recorded_trust;

pub const TABLE: Recordings = Recordings::new(include_str!("own.tsv"));

/// The texts that it sends as messages of their own, whatever the prompt is.
const BESIDE_THE_PROMPT: [&str; 7] = [
    "skills-instructions",
    "permissions-instructions",
    "collaboration-mode",
    "tools",
    "multi-agent-role",
    "multi-agent-mode",
    "environment-context",
];

pub const RULES: OwnRules = OwnRules {
    recorded_as: |model| {
        let catalogue = super::config::RELEASES.0.iter().flat_map(|release| release.1.models);
        let bare = model.split_once('/').map_or(model, |(_, bare)| bare);
        catalogue.map(|row| row.id).find(|id| bare.starts_with(id)).unwrap_or("other")
    },
    holds,
    around_server: |_, _| "\n".to_owned(),
    complete,
    beside_the_prompt: &BESIDE_THE_PROMPT,
    unrecorded: &["/profile", "/approval_policy", "/model_provider", "/model_catalog_json"],
    ..OwnRules::NONE
};

fn holds(scene: &Scene, fact: &str) -> Option<bool> {
    let (cx, settings) = (scene.cx, scene.settings);
    // It writes only in a trusted folder. On a terminal it asks for trust before it starts.
    (fact == r#"sandbox_mode="read-only""# && settings.get("/sandbox_mode").is_null()).then(|| {
        let trust = recorded_trust(cx, settings, cx.root());
        !cx.trust && trust.map_or(cx.headless, |is_trusted| !is_trusted)
    })
}

fn complete(scene: &Scene, items: &mut Vec<Item>) {
    if scene.settings.get("/model_instructions_file").is_string() {
        let why = "`model_instructions_file` takes its place";
        remove(items, "prompt", why, |name| !BESIDE_THE_PROMPT.contains(&name));
    }
    let headings = file_headings(scene) + &skill_folders(scene);
    items.extend(scene.text_item("frame", "folders", headings));
}

fn file_headings(scene: &Scene) -> String {
    let is_file = |item: &&Item| item.path.as_ref().is_some_and(|path| !path.ends_with(".toml"));
    let scopes =
        BTreeSet::from_iter(scene.sent(ItemKind::Memory).filter(is_file).map(|it| it.scope));
    if scopes.is_empty() {
        return String::new();
    }
    let folder = sent_path(scene.cx, &scene.cx.project);
    let has_both = [Scope::User, Scope::Project].iter().all(|it| scopes.contains(&Some(*it)));
    let between = if has_both { "\n--- project-doc ---\n\n" } else { "" };
    format!("# AGENTS.md instructions for {folder}\n\n<INSTRUCTIONS>\n{between}</INSTRUCTIONS>")
}

/// Each skill's path starts with a number, and a table says which folder that stands for.
fn skill_folders(scene: &Scene) -> String {
    let row = |skill: &Item| {
        let (_, file) = skill.text["upfront"].strip_suffix(')')?.rsplit_once("(file: ")?;
        let (number, rest) = file.split_once('/')?;
        let folder = skill.path.as_ref()?.strip_suffix(rest)?.trim_end_matches('/');
        Some(format!("- `{number}` = `{}`\n", sent_path(scene.cx, folder.as_ref())))
    };
    String::from_iter(BTreeSet::from_iter(scene.sent(ItemKind::Skill).filter_map(row)))
}
