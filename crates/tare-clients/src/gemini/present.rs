//! A server's tools and instructions as Gemini CLI sends them.

use serde_json::{Value, json};
use tare_setup::servers::present::{instructions_item, tool_item};
use tare_setup::servers::tools::{Registry, sdk_ordered, underscored};
use tare_setup::{Context, Served, ServedTool, ServerEntry};
use tare_stream::Item;

use super::table::rules;

pub struct Declarations<'a> {
    pub cx: &'a Context,
    pub registry: &'a mut Registry,
}

impl Declarations<'_> {
    pub fn present(&mut self, entry: &ServerEntry, served: &Served) -> Vec<Item> {
        let mut items = Vec::new();
        for tool in &served.tools {
            let name = self.name(entry, tool);
            let mut item =
                tool_item(self.cx, entry, tool, &name, tool.description(), &self.schema(tool));
            entry.policy.apply_lists(&mut item);
            items.push(item);
        }
        self.registry.admit(self.cx, entry, served, &mut items);
        let instructions = served.instructions.as_deref().filter(|text| !text.is_empty());
        items.extend(instructions.map(|text| instructions_item(self.cx, entry, text)));
        items
    }

    fn name(&self, entry: &ServerEntry, tool: &ServedTool) -> String {
        let name = prefix(&entry.name) + &underscored(&tool.name, "-.:");
        let rules = rules(self.cx);
        if name.len() <= rules.name_chars {
            return name;
        }
        format!("{}...{}", &name[..rules.name_ends], &name[name.len() - rules.name_ends..])
    }

    fn schema(&self, tool: &ServedTool) -> Value {
        let mut schema = Value::from(sdk_ordered(tool.schema()));
        mark_nullable(&mut schema);
        let (name, description) = rules(self.cx).added_parameter;
        if schema["properties"].is_object() || schema["properties"].is_null() {
            schema["properties"][name] = json!({"type": "boolean", "description": description});
        }
        schema
    }
}

/// What goes before the names of a server's tools.
pub fn prefix(server: &str) -> String {
    let start = format!("{server}_");
    format!("mcp_{}", underscored(start.strip_prefix("mcp_").unwrap_or(&start), "-.:"))
}

/// A pair of types of which one is null becomes the other, and `nullable`.
fn mark_nullable(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(mark_nullable),
        Value::Object(members) => {
            let other = match members.get("type").and_then(Value::as_array).map(Vec::as_slice) {
                Some([null, other] | [other, null]) if null == "null" => Some(other.clone()),
                _ => None,
            };
            if let Some(other) = other.filter(Value::is_string) {
                members["type"] = other;
                members.insert("nullable".to_owned(), true.into());
            }
            members.values_mut().for_each(mark_nullable);
        }
        _ => {}
    }
}
