//! From what a server serves to what a client sends.

use serde_json::value::RawValue;
use serde_json::{Value, json};
use tare_stream::{Item, ItemKind, js};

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

/// A server's tools under the names that `sent_name` gives, and then its instructions, all as they
/// were served.
pub fn as_served(
    cx: &Context,
    entry: &ServerEntry,
    served: &Served,
    sent_name: impl Fn(&str) -> String,
) -> Vec<Item> {
    let item = |tool: &ServedTool| {
        let name = sent_name(&tool.name);
        let mut item = tool_item(cx, entry, tool, &name, tool.description(), tool.schema());
        item.pinned = entry.policy.pinned == Some(true);
        entry.policy.apply_lists(&mut item);
        item
    };
    let mut items: Vec<Item> = served.tools.iter().map(item).collect();
    let instructions = served.instructions.as_deref().filter(|text| !text.is_empty());
    items.extend(instructions.map(|text| instructions_item(cx, entry, text)));
    items
}
