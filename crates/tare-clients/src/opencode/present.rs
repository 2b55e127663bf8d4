//! A server's tools and instructions as OpenCode sends them.

use serde_json::{Value, json};
use tare_setup::servers::present::{instructions_item, tool_item};
use tare_setup::servers::schema_subset::{reduce, walk};
use tare_setup::servers::tools::{Registry, sdk_ordered, underscored};
use tare_setup::{Context, Served, ServedTool, ServerEntry};
use tare_stream::Item;

use super::table::RELEASES;

pub struct Functions<'a> {
    pub cx: &'a Context,
    pub registry: &'a mut Registry,
}

impl Functions<'_> {
    pub fn present(&mut self, entry: &ServerEntry, served: &Served) -> Vec<Item> {
        let item = |tool: &ServedTool| {
            let name = underscored(&format!("{}_{}", entry.name, tool.name), "-");
            tool_item(self.cx, entry, tool, &name, tool.description(), &self.schema(tool))
        };
        let mut items: Vec<_> = served.tools.iter().map(item).collect();
        self.registry.admit(self.cx, entry, served, &mut items);
        let all_dropped = !items.is_empty() && items.iter().all(Item::is_excluded);
        if let Some(text) =
            served.instructions.as_deref().map(str::trim).filter(|text| !text.is_empty())
        {
            let text = format!(
                "  <server name=\"{}\">\n    {}\n  </server>",
                entry.name,
                text.replace('\n', "\n    ")
            );
            let mut item = instructions_item(self.cx, entry, &text);
            if all_dropped {
                item.exclude("no tool of the server is sent");
            }
            items.push(item);
        }
        items
    }

    fn schema(&self, tool: &ServedTool) -> Value {
        let mut schema = sdk_ordered(tool.schema());
        schema.entry("properties").or_insert(json!({}));
        schema.insert("additionalProperties".to_owned(), false.into());
        let rules = RELEASES.here(self.cx);
        let model = self.cx.model.as_deref().unwrap_or_default();
        if !rules.reducing_providers.iter().any(|provider| model.starts_with(provider)) {
            return schema.into();
        }
        let mut schema = reduce(&schema.into(), rules.reduced_keywords);
        walk(&mut schema, 0, &mut |schema, _| {
            schema.retain(|keyword, value| match (keyword.as_str(), value) {
                ("required", Value::Array(names)) => {
                    names.retain(Value::is_string);
                    true
                }
                ("required", _) => false,
                _ => true,
            });
        });
        schema
    }
}
