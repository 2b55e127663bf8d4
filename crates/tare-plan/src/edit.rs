//! A change as the user makes it.

use std::fmt;

use serde_json::Value;
use tare_stream::json::add_up;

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
        all.for_each(|merge| add_up(&mut settings, &merge.settings));
        Self { settings, file }
    }

    /// Whether the file is TOML and not JSON.
    pub fn is_toml(&self) -> bool {
        self.file.ends_with(".toml")
    }

    /// The settings as a file of the client's has them.
    pub fn text(&self) -> String {
        match self.is_toml() {
            // Only a null has no form in TOML, and no edit holds one.
            true => toml_edit::ser::to_string_pretty(&self.settings).unwrap_or_default(),
            false => format!("{:#}\n", self.settings),
        }
    }

    /// The settings for a sentence.
    pub fn on_one_line(&self) -> String {
        // In TOML only the entries of a list are indented, and they belong on the line of its key.
        let text = self.text().replace("\n    ", " ").replace("\n]", " ]");
        let lines = Vec::from_iter(text.lines().filter(|line| !line.is_empty()));
        match self.is_toml() {
            true => format!("the lines `{}`", lines.join("` and `")),
            false => Vec::from_iter(self.text().lines().map(str::trim)).join(" "),
        }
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
