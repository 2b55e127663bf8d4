//! A server's list, with secrets taken out.

use serde_json::value::RawValue;
use tare_setup::{Served, ServedTool};
use tare_stream::text::utf16_len;
use tare_stream::{Item, ItemKind, Status, js, json};

use crate::capture::{Capture, ItemKey, item_key};
use crate::failure::Failure;
use crate::secrets::Secrets;

#[derive(Default)]
pub struct ScrubbedList {
    pub wire: String,
    pub count: usize,
    pub served: Served,
}

impl ScrubbedList {
    /// Takes the list out of `capture`, and leaves there whatever is wrong with it.
    pub fn read(capture: &mut Capture, secrets: &Secrets) -> Option<Self> {
        let tools = capture.tools.take()?;
        let read = Self::scrub(tools.definitions(), capture, secrets);
        let list = read.map_err(|error| {
            let reason = format!("its list cannot be read: {}", json::describe(&error));
            capture.fail(Failure::other(reason));
        });
        list.ok().inspect(|list| list.check(capture))
    }

    fn scrub(
        definitions: &[String],
        capture: &mut Capture,
        secrets: &Secrets,
    ) -> serde_json::Result<Self> {
        let mut list = Self { count: definitions.len(), ..Self::default() };
        let mut kept = Vec::new();
        for definition in definitions {
            let clean = secrets.scrub_json(definition);
            let changed = clean != *definition;
            capture.scrubbed |= changed;
            let value = js::parse(&clean)?;
            if let Some(name) = value["name"].as_str().filter(|name| !name.is_empty()) {
                if changed {
                    note_cut(capture, item_key(ItemKind::Tool, name), definition, &clean);
                }
                let definition = RawValue::from_string(clean.clone())?;
                list.served.tools.push(ServedTool { name: name.to_owned(), definition, value });
            }
            kept.push(clean);
        }
        list.wire = js::restringify(&format!("[{}]", kept.join(",")))?;
        list.served.instructions = capture.instructions.as_deref().map(|text| secrets.scrub(text));
        if let (Some(whole), Some(clean)) = (capture.instructions.take(), &list.served.instructions)
            && whole != *clean
        {
            capture.scrubbed = true;
            note_cut(capture, item_key(ItemKind::Instructions, ""), &whole, clean);
        }
        Ok(list)
    }

    /// A tool that cannot be counted must not look as if it cost nothing.
    fn check(&self, capture: &mut Capture) {
        let schemaless: Vec<_> =
            self.served.tools.iter().filter(|tool| !tool.schema().is_object()).collect();
        let is_foreign = |tool: &&ServedTool| {
            ["input_schema", "parameters"].iter().any(|key| tool.value[key].is_object())
        };
        let nameless = self.count - self.served.tools.len();
        let fault = if nameless > 0 {
            Some(format!("{nameless} of its {} tools cannot be counted: no `name`", self.count))
        } else if schemaless.iter().any(is_foreign) {
            Some("its schemas are not under `inputSchema`, and so are not counted".to_owned())
        } else {
            None
        };
        if let Some(fault) = fault.filter(|_| capture.status.is_known()) {
            capture.status = Status::Incomplete;
            capture.reason = Some(fault.into());
        }
        if let Some(first) = schemaless.first() {
            capture.notes.insert(format!(
                "{} of its tools lack an `inputSchema` object, first {}; a client may refuse the \
                 whole list",
                schemaless.len(),
                first.name
            ));
        }
        if capture.scrubbed {
            let note = "a value that it was given is cut out of its text in case it is a secret, \
                        so its count is not exact";
            capture.note(note);
        }
    }
}

/// What is cut is still sent, so its length is kept. Otherwise a long text would cost nothing.
fn note_cut(capture: &mut Capture, item: ItemKey, whole: &str, clean: &str) {
    // A byte can be a token, and a unit is taken for one and a half at most.
    let for_bytes = (whole.len().saturating_sub(clean.len()) * 2).div_ceil(3);
    let lost = utf16_len(whole).saturating_sub(utf16_len(clean)).max(for_bytes);
    *capture.shortened.entry(item).or_default() += lost as u64;
}

/// Says of each item whether it lost a secret, and how much text went with it.
pub fn mark_cuts(items: &mut [Item], capture: &Capture) {
    for item in items {
        let lost = capture.shortened.get(&item_key(item.kind, &item.name)).copied();
        item.scrubbed = lost.is_some();
        item.unseen_chars = lost.filter(|lost| *lost > 0);
    }
}
