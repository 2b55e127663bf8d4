//! What changes Cline's own prompt and tools.

use tare_setup::OwnRules;
use tare_setup::files::file_name;
use tare_setup::own_load::{Drift, Recordings, Scene, remove};
use tare_stream::{Item, ItemKind};

use super::{Cline, DISABLED_TOOLS};

pub const TABLE: Recordings =
    Recordings::new(include_str!("own.tsv")).drifting(&[Drift("3.0.65", "3.0.76", 60)]);

impl OwnRules for Cline {
    fn recorded_as<'m>(&self, model: &'m str) -> &'m str {
        if model.contains("gpt") || model.contains("codex") { "gpt-5.4" } else { "other" }
    }

    fn around_item(&self, _: &Scene, item: &Item) -> String {
        match item.kind {
            ItemKind::Memory => format!("\n\n## {}\n", file_name(item.name.as_ref())),
            ItemKind::Skill => ", ".to_owned(),
            _ => String::new(),
        }
    }

    fn complete(&self, _: &mut Scene, items: &mut Vec<Item>) {
        let disabled = Vec::from_iter(self.settings.strings(DISABLED_TOOLS));
        remove(items, "tool", "`disabledTools` lists it", |name| disabled.contains(&name));
    }
}
