//! What changes Copilot CLI's own prompt and tools.

use tare_setup::OwnRules;
use tare_setup::own_load::{Drift, Recordings, Scene, remove};
use tare_stream::text::utf16_len;
use tare_stream::{Item, ItemKind, Part};

use super::listing::{DISABLED, ONLY_A_ROW};
use super::{Copilot, RELEASES};

pub const TABLE: Recordings =
    Recordings::new(include_str!("own.tsv")).drifting(&[Drift("1.0.92", "1.0.102", 2)]);

impl OwnRules for Copilot {
    fn holds(&self, scene: &Scene, fact: &str) -> bool {
        match fact {
            "deferring" => self.is_deferring(),
            "offline" => self.cx.client_variable("COPILOT_OFFLINE") == Some("true"),
            "narrow rules" => scene.sent(ItemKind::Memory).any(is_row),
            _ => scene.holds(fact),
        }
    }

    fn around_item(&self, _: &Scene, item: &Item) -> String {
        let is_rule =
            item.name.ends_with(".instructions.md") || item.name.contains(".claude/rules/");
        match item.kind {
            ItemKind::Memory if is_row(item) => "\n".to_owned(),
            ItemKind::Memory if is_rule => "\n\n".to_owned(),
            ItemKind::Memory => "<custom_instruction>\n\n</custom_instruction>\n\n".to_owned(),
            // The tool that starts agents has each name in its schema too.
            ItemKind::Agent => format!("\n\n,\"{}\"", item.name),
            _ => "\n".to_owned(),
        }
    }

    fn complete(&self, scene: &mut Scene, items: &mut Vec<Item>) {
        let disabled = Vec::from_iter(self.settings.strings(DISABLED));
        remove(items, "skill", "`disabledSkills` lists it", |name| disabled.contains(&name));

        // Its own skills come after the user's, in what room those leave.
        let size = |it: &Item| it.cut.map_or(utf16_len(&it.text["upfront"]), |cut| cut.from);
        let mut used: usize = scene.sent(ItemKind::Skill).map(|it| size(it) + "\n".len()).sum();
        for skill in items.iter_mut().filter(|it| it.of == Some(Part::Skill) && !it.is_excluded()) {
            used += skill.tokens["upfront"]["utf16"] as usize;
            if used > RELEASES.here(&self.cx).skills_chars
                && let Some(name) = scene.text_item("skill", &skill.name, skill.name.clone())
            {
                *skill = name;
            }
        }
        if self.is_deferring() {
            let breaks = "\n".repeat(self.cx.offered.deferrable_tools);
            items.extend(scene.text_item("frame", "deferred-tool-lines", breaks));
        }
    }
}

impl Copilot {
    fn is_deferring(&self) -> bool {
        let offered = &self.cx.offered;
        let tools: usize = offered.servers.values().map(|server| server.tools).sum();
        offered.deferrable_tools > 0 && self.threshold().is_some_and(|least| tools as u64 >= least)
    }
}

fn is_row(rule: &Item) -> bool {
    rule.reason.as_deref() == Some(ONLY_A_ROW)
}
