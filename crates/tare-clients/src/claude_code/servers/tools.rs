//! A server's tools and instructions as Claude Code sends them.

use std::num::NonZeroUsize;

use serde_json::Value;
use tare_setup::servers::present::{instructions_item, tool_item};
use tare_setup::servers::tools::{is_for_apps_only, is_well_formed, sdk_ordered};
use tare_setup::{Served, ServedTool, ServerEntry};
use tare_stream::{Item, Shortening};

use super::{schema_check, schema_flatten};
use crate::claude_code::config::ClaudeCode;
use crate::claude_code::releases as rules;
use crate::claude_code::texts::{cut, escaped_instructions, identifier, normalised};

/// The key in `_meta` by which a tool asks never to be deferred.
pub const PIN: &str = "anthropic/alwaysLoad";
/// The API refuses a longer name.
const MOST_NAME_CHARS: usize = 128;
/// The variable that moves the length at which descriptions and instructions are cut.
pub const CAP: &str = "CLAUDE_CODE_MAX_MCP_DESCRIPTION_LENGTH";
const CUT_MARK: &str = "… [truncated]";

impl ClaudeCode {
    pub fn server_items(&mut self, entry: &ServerEntry, served: &Served) -> Vec<Item> {
        let forgives = self.rule(&rules::FORGIVES_BAD_TOOLS);
        let spoiler = served.tools.iter().find(|tool| !forgives && !is_well_formed(&tool.value));
        let mut items = Vec::new();
        for tool in &served.tools {
            let mut item = self.tool(entry, tool);
            if let Some(ServedTool { name: spoiler, .. }) = spoiler {
                item.exclude(format!(
                    "this release refuses the whole list, since {spoiler} is malformed"
                ));
            }
            let counts = !item.is_excluded() && entry.skipped.is_none();
            if counts && !self.tools_sent.insert(item.sent_name.clone().unwrap_or_default()) {
                item.exclude("an earlier tool has the same name");
            }
            items.push(item);
        }
        items.extend(self.instructions(entry, served));
        if let Some(why) = &entry.skipped {
            items.iter_mut().for_each(|item| item.exclude(why));
        }
        items
    }

    fn tool(&self, entry: &ServerEntry, served: &ServedTool) -> Item {
        let tool = normalised(&served.value);
        let own_name = identifier(tool["name"].as_str().unwrap_or_default(), '_');
        let name = format!("mcp__{}__{own_name}", server_part(&entry.name));
        let mut description = tool["description"].as_str().unwrap_or_default().to_owned();
        let mut schema = self.in_sent_order(&tool["inputSchema"]);
        let dropped = self.rewrite(&tool, &mut description, &mut schema).err();
        let (description, cut) = self.capped(&description);
        let mut item = tool_item(&self.cx, entry, served, &name, &description, &schema);
        item.cut = cut;
        let may_unpin = entry.plugin.is_some() && self.rule(&rules::PLUGIN_TOOL_CAN_UNPIN);
        item.pinned = match entry.policy.pinned {
            Some(true) => !(may_unpin && tool["_meta"][PIN] == false),
            Some(false) if self.rule(&rules::SERVER_CAN_UNPIN) => false,
            _ => tool["_meta"][PIN] == true,
        };
        if let Some(why) = dropped {
            item.exclude(why);
        } else if name.len() > MOST_NAME_CHARS && self.rule(&rules::DROPS_LONG_NAMES) {
            item.exclude(format!("its full name is longer than {MOST_NAME_CHARS} characters"));
        }
        item
    }

    /// Makes the tool acceptable to the API, or says why the client drops it.
    fn rewrite(&self, tool: &Value, text: &mut String, schema: &mut Value) -> Result<(), String> {
        if schema["type"] != "object" {
            return Err("its input schema is missing, or does not have the type `object`".into());
        }
        if self.rule(&rules::DROPS_APP_TOOLS) && is_for_apps_only(tool) {
            return Err("it is visible only to an app".to_owned());
        }
        if schema_flatten::is_needed(schema) {
            let flat = schema_flatten::flatten(schema).filter(|_| self.rule(&rules::FLATTENS_ROOT));
            let (flat, sentence) =
                flat.ok_or("its schema has anyOf, oneOf or allOf at the root")?;
            *schema = flat;
            *text = if text.is_empty() { sentence } else { format!("{sentence}\n\n{text}") };
        }
        match schema_check::fault(schema).filter(|_| self.rule(&rules::CHECKS_SCHEMAS)) {
            Some(fault) => Err(format!("its schema {fault}, which the API would refuse")),
            None => Ok(()),
        }
    }

    fn in_sent_order(&self, schema: &Value) -> Value {
        let mut ordered = sdk_ordered(schema);
        if self.rule(&rules::FORGIVES_BAD_TOOLS) {
            ordered.retain(|_, value| !value.is_null());
        }
        if schema.is_object() { ordered.into() } else { Value::Null }
    }

    fn instructions(&self, entry: &ServerEntry, served: &Served) -> Option<Item> {
        let (text, cut) =
            self.capped(served.instructions.as_deref().filter(|text| !text.is_empty())?);
        let mut block = format!("## {}\n{text}", entry.name);
        if self.rule(&rules::ESCAPES_INSTRUCTIONS) {
            block = escaped_instructions(&block);
        }
        Some(Item { cut, ..instructions_item(&self.cx, entry, block.trim_end_matches('\n')) })
    }

    fn capped(&self, text: &str) -> (String, Option<Shortening>) {
        let stated = self.variable(CAP).filter(|_| self.rule(&rules::TAKES_TEXT_CAP));
        let stated = stated.and_then(|digits| digits.parse::<NonZeroUsize>().ok());
        let cap = stated.map_or(self.rule(&rules::TEXT_CAP), NonZeroUsize::get);
        cut(text, cap, cap, CUT_MARK)
    }
}

pub fn server_part(name: &str) -> String {
    let part = identifier(name, '_');
    if !name.starts_with("claude.ai ") {
        return part;
    }
    part.split('_').filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")
}
