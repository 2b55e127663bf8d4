//! What changes OpenCode's own prompt and tools.

use tare_setup::OwnRules;
use tare_setup::own_load::{Drift, OfferedServer, Recordings, Scene, remove};
use tare_stream::{Item, ItemKind};

use super::config::{Permissions, configured_agents};
use super::{CODE_MODE, OpenCode};

pub const TABLE: Recordings = Recordings {
    drift: &[Drift("1.17.11", "1.19.5", 1)],
    beside_the_prompt: &["environment"],
    unrecorded: &["/default_agent", "OPENCODE_EXPERIMENTAL", CODE_MODE],
    ..Recordings::new(include_str!("own.tsv"))
};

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

impl OwnRules for OpenCode {
    fn recorded_as<'m>(&self, model: &'m str) -> &'m str {
        let id = model.split_once('/').map_or(model, |(_, id)| id);
        match PROMPTS.iter().find(|(word, _)| id.contains(word)) {
            _ if UNRECORDED_MODELS.iter().any(|word| id.contains(word)) => model,
            Some((_, recorded)) => recorded,
            None => "other",
        }
    }

    fn holds(&self, scene: &Scene, fact: &str) -> bool {
        if fact == "no skill tool" { permissions(scene).remove("skill") } else { scene.holds(fact) }
    }

    fn around_item(&self, scene: &Scene, item: &Item) -> String {
        match item.kind {
            ItemKind::Memory => format!("Instructions from: {}\n\n", scene.path_of(item)),
            _ => "\n".to_owned(),
        }
    }

    fn around_server(&self, _: &str, server: &OfferedServer) -> String {
        "\n".repeat(server.has_instructions.into())
    }

    fn complete(&self, scene: &mut Scene, items: &mut Vec<Item>) {
        let (rules, agents) = (permissions(scene), self.settings.merged("/agent"));
        remove(items, "tool", "a permission denies every use of it", |name| {
            rules.remove(if matches!(name, "write" | "apply_patch") { "edit" } else { name })
        });
        remove(items, "skill", "the permission `skill` denies it", |it| rules.deny("skill", it));
        remove(items, "agent", "the permission `task` denies it", |it| rules.deny("task", it));
        remove(items, "agent", "it sets `disable`", |name| agents[name]["disable"] == true);
        remove(items, "agent", "you have given it another description", |name| {
            scene.sent(ItemKind::Agent).any(|agent| agent.name == name)
        });
    }
}

fn permissions(scene: &Scene) -> Permissions {
    Permissions::new(scene.settings, &configured_agents(scene.settings))
}
