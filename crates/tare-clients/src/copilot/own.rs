//! What changes Copilot CLI's own prompt and tools.

use tare_setup::own_load::{Drift, OwnRules, Recordings, Scene, remove};
use tare_stream::text::utf16_len;
use tare_stream::{Item, ItemKind};

use super::listing::{self, ONLY_A_ROW};
use super::{RELEASES, servers};

pub const TABLE: Recordings =
    Recordings::new(include_str!("own.tsv")).drifting(&[Drift("1.0.92", "1.0.102", 2)]);

pub const RULES: OwnRules = OwnRules {
    holds: |scene, fact| match fact {
        "deferring" => Some(is_deferring(scene)),
        "offline" => Some(scene.cx.client_variable("COPILOT_OFFLINE") == Some("true")),
        "narrow rules" => Some(scene.sent(ItemKind::Memory).any(is_row)),
        _ => None,
    },
    around_item: |_, item| match item.kind {
        ItemKind::Memory if is_row(item) => "\n".to_owned(),
        ItemKind::Memory if is_rule(item) => "\n\n".to_owned(),
        ItemKind::Memory => "<custom_instruction>\n\n</custom_instruction>\n\n".to_owned(),
        // The tool that starts agents has each name in its schema too.
        ItemKind::Agent => format!("\n\n,\"{}\"", item.name),
        _ => "\n".to_owned(),
    },
    complete,
    ..OwnRules::NONE
};

fn is_deferring(scene: &Scene) -> bool {
    let offered = &scene.cx.offered;
    let tools: usize = offered.servers.values().map(|server| server.tools).sum();
    let threshold = servers::threshold(scene.cx, scene.settings);
    offered.deferrable_tools > 0 && threshold.is_some_and(|least| tools as u64 >= least)
}

fn is_row(rule: &Item) -> bool {
    rule.reason.as_deref() == Some(ONLY_A_ROW)
}

fn is_rule(file: &Item) -> bool {
    file.name.ends_with(".instructions.md") || file.name.contains(".claude/rules/")
}

fn complete(scene: &Scene, items: &mut Vec<Item>) {
    let disabled = Vec::from_iter(scene.settings.strings(listing::DISABLED));
    remove(items, "skill", "`disabledSkills` lists it", |name| disabled.contains(&name));

    // Its own skills come after the user's, in what room those leave.
    let size = |skill: &Item| skill.cut.map_or(utf16_len(&skill.text["upfront"]), |cut| cut.from);
    let mut used: usize = scene.sent(ItemKind::Skill).map(|skill| size(skill) + "\n".len()).sum();
    for skill in
        items.iter_mut().filter(|it| it.of.as_deref() == Some("skill") && !it.is_excluded())
    {
        used += skill.tokens["upfront"]["utf16"] as usize;
        if used > RELEASES.here(scene.cx).skills_chars
            && let Some(name) = scene.text_item("skill", &skill.name, skill.name.clone())
        {
            *skill = name;
        }
    }
    if is_deferring(scene) {
        let breaks = "\n".repeat(scene.cx.offered.deferrable_tools);
        items.extend(scene.text_item("frame", "deferred-tool-lines", breaks));
    }
}
