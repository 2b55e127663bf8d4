//! A Markdown file, parted into front matter and body.

use serde_json::Value;
use tare_stream::text::Encoding;
use tare_stream::{Item, js};

use crate::files::front_matter::Document;
use crate::files::{ClientFile, Parsed, file_name, stem};

/// The file of an agent, a skill, a rule or the like.
pub struct Page {
    /// Where it is, and whose.
    pub file: ClientFile,
    /// Its front matter; empty unless that was read.
    pub fields: Value,
    /// How its front matter was read.
    pub parsed: Parsed,
    /// All that follows the front matter.
    pub body: String,
    /// How it was saved.
    pub encoding: Encoding,
}

impl Page {
    /// From a file that was read and parted.
    pub fn new(file: ClientFile, document: Document, encoding: Encoding) -> Self {
        let Document { fields, parsed, body } = document;
        Self { file, fields, parsed, body: body.to_owned(), encoding }
    }

    /// Stands for an agent or a command that a file of settings defines.
    pub fn of_settings(file: ClientFile, fields: Value, body_key: &str) -> Self {
        let body = fields[body_key].as_str().unwrap_or_default().to_owned();
        Self { file, fields, parsed: Parsed::Strict, body, encoding: Encoding::Utf8 }
    }

    /// Its `name`, or else that of its file.
    pub fn name(&self) -> &str {
        self.field("name").unwrap_or(stem(&self.file.path))
    }

    /// Its `name`, or else that of its folder.
    pub fn skill_name(&self) -> &str {
        self.field("name").unwrap_or(self.folder_name())
    }

    /// Its `description`, which may be empty.
    pub fn description(&self) -> &str {
        self.field("description").unwrap_or_default()
    }

    /// A string in the front matter that is not empty.
    pub fn field(&self, key: &str) -> Option<&str> {
        self.fields[key].as_str().filter(|text| !text.is_empty())
    }

    /// The name of the folder that holds it.
    pub fn folder_name(&self) -> &str {
        self.file.path.parent().map(file_name).unwrap_or_default()
    }

    /// Excludes the item of a skill or an agent that only the user may invoke.
    pub fn exclude_if_manual(&self, item: &mut Item) {
        if self.fields["disable-model-invocation"] == true {
            item.exclude_until_used("it sets `disable-model-invocation`");
        }
    }

    /// Excludes its item, for a client that does not repair front matter that is not YAML.
    pub fn exclude_unless_yaml(&self, item: &mut Item) {
        let why = "its front matter is not valid YAML; quote any value that has a colon";
        item.exclude_if(matches!(self.parsed, Parsed::Repaired | Parsed::Broken), why);
    }

    /// Excludes its item, for a client that needs both a name and a description.
    pub fn exclude_unless_described(&self, item: &mut Item) {
        let lacks_one = self.field("name").and(self.field("description")).is_none();
        item.exclude_if(lacks_one, "its front matter needs a `name` and a `description`");
    }

    /// A field of any type, as text.
    pub fn text(&self, key: &str) -> Option<String> {
        let value = self.fields.get(key).filter(|value| !value.is_null())?;
        Some(js::to_string(value)).filter(|text| !text.is_empty())
    }

    /// A field that is a scalar and is not blank, trimmed.
    pub fn scalar(&self, key: &str) -> Option<String> {
        let is_scalar = !self.fields[key].is_array() && !self.fields[key].is_object();
        let text = self.text(key).filter(|_| is_scalar)?;
        Some(js::trim(&text).to_owned()).filter(|text| !text.is_empty())
    }
}
