//! A change as the user makes it.

use std::fmt;

use serde_json::Value;
use toml_edit::visit_mut::{self, VisitMut};
use toml_edit::{Item, Table};

/// A change as the user makes it. It is displayed as an instruction.
#[derive(Clone, Debug)]
pub enum Edit {
    /// One that `--try` can prove.
    Merge(Merge),
    /// One that no file of settings can make, in words.
    ByHand(String),
}

/// Settings to merge into a file. Objects are merged, and lists are added to.
#[derive(Clone, Debug)]
pub struct Merge {
    /// The settings.
    pub settings: Value,
    /// The file in which they take effect.
    pub file: String,
}

impl Merge {
    /// Several as one, for the file of the first.
    pub(crate) fn join<'a>(all: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut all = all.into_iter().peekable();
        let file = all.peek().map(|first| first.file.clone()).unwrap_or_default();
        let mut settings = Value::Object(Default::default());
        all.for_each(|merge| add(&mut settings, &merge.settings));
        Self { settings, file }
    }

    /// Whether the file is TOML and not JSON.
    pub fn is_toml(&self) -> bool {
        self.file.ends_with(".toml")
    }

    /// The settings as a file of the client's has them.
    pub fn text(&self) -> String {
        if !self.is_toml() {
            return format!("{:#}\n", self.settings);
        }
        // Only a null has no form in TOML, and no edit holds one.
        let mut document = toml_edit::ser::to_document(&self.settings).unwrap_or_default();
        TomlHeadings.visit_document_mut(&mut document);
        document.to_string()
    }

    /// The settings for a sentence.
    pub fn on_one_line(&self) -> String {
        let text = self.text();
        let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
        match self.is_toml() {
            true => format!("the lines `{}`", Vec::from_iter(lines).join("` and `")),
            false => Vec::from_iter(lines).join(" "),
        }
    }
}

fn add(under: &mut Value, over: &Value) {
    match (under, over) {
        (Value::Object(under), Value::Object(over)) => {
            over.iter().for_each(|(key, it)| add(under.entry(key).or_insert(Value::Null), it));
        }
        (Value::Array(under), Value::Array(over)) => under.extend_from_slice(over),
        (under, over) => *under = over.clone(),
    }
}

impl fmt::Display for Edit {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Merge(merge) => write!(out, "merge {} into {}", merge.on_one_line(), merge.file),
            Self::ByHand(how) => out.write_str(how),
        }
    }
}

/// Writes each table under a `[heading]`, as people do.
struct TomlHeadings;

impl VisitMut for TomlHeadings {
    fn visit_item_mut(&mut self, item: &mut Item) {
        *item = match std::mem::take(item).into_table() {
            Ok(table) => Item::Table(table),
            Err(other) => other.into_array_of_tables().map_or_else(|it| it, Item::ArrayOfTables),
        };
        visit_mut::visit_item_mut(self, item);
    }

    fn visit_table_mut(&mut self, table: &mut Table) {
        table.set_implicit(true);
        visit_mut::visit_table_mut(self, table);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn toml_has_a_heading_for_each_table_that_holds_a_value() {
        let skill = |name| json!({"skills": {"config": [{"name": name, "enabled": false}]}});
        let server = json!({"mcp_servers": {"a b": {"enabled": false, "disabled_tools": ["t"]}}});
        let merges = [server, skill("x"), skill("y")]
            .map(|settings| Merge { settings, file: "config.toml".to_owned() });
        let skill = |name| format!("\n[[skills.config]]\nname = \"{name}\"\nenabled = false\n");
        let server = "[mcp_servers.\"a b\"]\nenabled = false\ndisabled_tools = [\"t\"]\n";
        assert_eq!(Merge::join(&merges).text(), format!("{server}{}{}", skill("x"), skill("y")));
    }
}
