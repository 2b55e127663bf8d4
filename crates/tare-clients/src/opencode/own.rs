//! What changes OpenCode's own prompt and tools.

use tare_setup::own_load::{OwnRules, Recordings, Scene, remove};
use tare_stream::{Item, ItemKind};

use super::config::{Permissions, configured_agents};

pub const TABLE: Recordings = Recordings::new(include_str!("own.tsv"));

/// The client picks its prompt by the first of these words that the model's id holds.
const PROMPTS: [(&str, &str); 9] = [
    ("gpt-4", "gpt-4.1"),
    ("o1", "gpt-4.1"),
    ("o3", "gpt-4.1"),
    ("gpt-6", "gpt-6-sol"),
    ("codex", "gpt-5.3-codex"),
    ("gpt", "gpt-5.4"),
    ("gemini-", "gemini-3-pro"),
    ("claude", "claude-sonnet-4-5"),
    ("kimi", "kimi-k2"),
];
/// Models with these words have prompts that were not recorded.
const UNRECORDED_MODELS: [&str; 2] = ["muse", "trinity"];

pub const RULES: OwnRules = OwnRules {
    recorded_as: |model| {
        let id = model.split_once('/').map_or(model, |(_, id)| id);
        match PROMPTS.iter().find(|(word, _)| id.contains(word)) {
            _ if UNRECORDED_MODELS.iter().any(|word| id.contains(word)) => model,
            Some((_, recorded)) => recorded,
            None => "other",
        }
    },
    holds: |scene, fact| (fact == "no skill tool").then(|| permissions(scene).remove("skill")),
    around_item: |scene, item| match item.kind {
        ItemKind::Memory => format!("Instructions from: {}\n\n", scene.path_of(item)),
        _ => "\n".to_owned(),
    },
    around_server: |_, server| "\n".repeat(server.has_instructions.into()),
    complete: |scene, items| remove_denied(scene, items),
    unrecorded: &["/default_agent", "OPENCODE_EXPERIMENTAL", super::CODE_MODE],
    // Its note on the environment stays, and is not on record apart from its prompt.
    also_unrecorded: |scene, _| scene.own_prompt(),
    ..OwnRules::NONE
};

fn permissions(scene: &Scene) -> Permissions {
    Permissions::new(scene.settings, &configured_agents(scene.settings))
}

fn remove_denied(scene: &Scene, items: &mut [Item]) {
    let (permissions, agents) = (permissions(scene), scene.settings.merged("/agent"));
    remove(items, "tool", "a permission denies every use of it", |name| {
        permissions.remove(if matches!(name, "write" | "apply_patch") { "edit" } else { name })
    });
    remove(items, "skill", "the permission `skill` denies it", |it| permissions.deny("skill", it));
    remove(items, "agent", "the permission `task` denies it", |it| permissions.deny("task", it));
    remove(items, "agent", "it sets `disable`", |name| agents[name]["disable"] == true);
    remove(items, "agent", "you have given it another description", |name| {
        scene.sent(ItemKind::Agent).any(|agent| agent.name == name)
    });
}
