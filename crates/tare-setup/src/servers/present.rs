//! From what a server serves to what a client sends.

use serde_json::value::RawValue;
use serde_json::{Value, json};
use tare_stream::{Item, ItemKind, js};

use super::is_for_apps_only;
use crate::{Context, ServerEntry};

/// What a server answered, with secrets already taken out.
#[derive(Clone, Debug, Default)]
pub struct Served {
    /// Its tools, in the order served.
    pub tools: Vec<ServedTool>,
    /// Its instructions.
    pub instructions: Option<String>,
}

/// One tool that has a name.
#[derive(Clone, Debug)]
pub struct ServedTool {
    /// Its name.
    pub name: String,
    /// Its definition as compact JSON, with every spelling kept.
    pub definition: Box<RawValue>,
    /// The same as a JavaScript client reads it.
    pub value: Value,
}

impl ServedTool {
    /// Its description, which may be empty.
    pub fn description(&self) -> &str {
        self.value["description"].as_str().unwrap_or_default()
    }

    /// Its input schema; null if it has none.
    pub fn schema(&self) -> &Value {
        &self.value["inputSchema"]
    }
}

/// A tool's item, sent under `sent_name` with this description and schema.
pub fn tool_item(
    cx: &Context,
    entry: &ServerEntry,
    tool: &ServedTool,
    sent_name: &str,
    description: &str,
    schema: &Value,
) -> Item {
    let mut item = server_item(cx, entry, ItemKind::Tool, &tool.name);
    item.sent_name = Some(sent_name.to_owned());
    item.definition = Some(tool.definition.clone());
    let schema = if schema.is_null() { &json!({}) } else { schema };
    let sent = json!({"name": sent_name, "description": description, "input_schema": schema});
    item.set_upfront(js::stringify(&sent));
    item.set_deferred(sent_name);
    item
}

/// The item for a server's instructions, sent as `text`.
pub fn instructions_item(cx: &Context, entry: &ServerEntry, text: &str) -> Item {
    let mut item = server_item(cx, entry, ItemKind::Instructions, &entry.name);
    item.set_upfront(text);
    item
}

fn server_item(cx: &Context, entry: &ServerEntry, kind: ItemKind, name: &str) -> Item {
    Item {
        server: Some(entry.name.clone()),
        scope: Some(entry.scope),
        plugin: entry.plugin.clone(),
        ..cx.item(kind, name)
    }
}

impl Served {
    /// The item that `sent` makes of each tool, with what the server's entry says of it applied.
    pub fn tool_items(
        &self,
        entry: &ServerEntry,
        mut sent: impl FnMut(&ServedTool) -> Item,
    ) -> Vec<Item> {
        let item = |tool: &ServedTool| {
            let mut item = sent(tool);
            item.pinned |= entry.policy.pinned == Some(true);
            entry.policy.list_against(&tool.name).into_iter().for_each(|why| item.exclude(why));
            item
        };
        self.tools.iter().map(item).collect()
    }

    /// The item for its instructions as they were served, if it has any.
    pub fn instructions_item(&self, cx: &Context, entry: &ServerEntry) -> Option<Item> {
        Some(instructions_item(cx, entry, self.instructions.as_ref().filter(|it| !it.is_empty())?))
    }

    /// Its tools under the names that `sent_name` gives, and then its instructions, all as they
    /// were served.
    pub fn as_served(
        &self,
        cx: &Context,
        entry: &ServerEntry,
        sent_name: impl Fn(&str) -> String,
    ) -> Vec<Item> {
        let mut items = self.tool_items(entry, |tool| {
            tool_item(cx, entry, tool, &sent_name(&tool.name), tool.description(), tool.schema())
        });
        items.extend(self.instructions_item(cx, entry));
        items
    }

    /// Excludes those of its tools' `items` that are meant only for an app's interface.
    pub fn exclude_app_tools(&self, items: &mut [Item]) {
        for (tool, item) in self.tools.iter().zip(items) {
            item.exclude_if(is_for_apps_only(&tool.value), "it is visible only to an app");
        }
    }
}
