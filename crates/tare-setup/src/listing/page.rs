//! A Markdown file, parted into front matter and body.

use serde_json::Value;
use tare_stream::text::Encoding;
use tare_stream::{Item, js};

use crate::files::client_file::ClientFile;
use crate::files::front_matter::{Document, Parsed};
use crate::files::places::file_name;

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
        if matches!(self.parsed, Parsed::Repaired | Parsed::Broken) {
            item.exclude("its front matter is not valid YAML; quote any value that has a colon");
        }
    }

    /// A field of any type, as text.
    pub fn text(&self, key: &str) -> Option<String> {
        self.fields
            .get(key)
            .filter(|value| !value.is_null())
            .map(js::to_string)
            .filter(|text| !text.is_empty())
    }

    /// A field that is a scalar and is not blank, trimmed.
    pub fn scalar(&self, key: &str) -> Option<String> {
        let text = self
            .text(key)
            .filter(|_| !self.fields[key].is_array() && !self.fields[key].is_object())?;
        Some(js::trim(&text).to_owned()).filter(|text| !text.is_empty())
    }
}
