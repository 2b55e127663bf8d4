//! Rules about tools that several clients have: names and validation.

use std::collections::HashSet;

use serde_json::{Map, Value};
pub use tare_request::cut::filled;
use tare_stream::text::{utf16_len, utf16_prefix};
use tare_stream::{Item, ItemKind};

use crate::files::{is_list_of, is_table_of, strings};
use crate::{Context, Served, ServerEntry};

/// Whether a tool is meant for an app's interface, and not for the model.
pub fn is_for_apps_only(tool: &Value) -> bool {
    let viewers = tool.pointer("/_meta/ui/visibility").filter(|list| list.is_array());
    viewers.is_some() && !strings(viewers).any(|viewer| viewer == "model")
}

/// Excludes a server's instructions, for a client that does not pass them on.
pub fn exclude_instructions(cx: &Context, items: &mut [Item]) {
    for item in items.iter_mut().filter(|item| item.kind == ItemKind::Instructions) {
        item.exclude(format!("{} does not send a server's instructions", cx.client.title));
    }
}

/// Text of at most `most` UTF-16 units, which ends in `mark` if any was cut off.
pub fn shortened(text: &str, most: usize, mark: &str) -> String {
    if utf16_len(text) <= most {
        return text.to_owned();
    }
    format!("{}{mark}", utf16_prefix(text, most - utf16_len(mark)))
}

/// Puts `_` for each UTF-16 unit that is not an ASCII letter, a digit, `_` or one of `also`.
pub fn underscored(name: &str, also: &str) -> String {
    filled(name, also, '_')
}

/// Excludes all of a server's `tools`, since the client rejects the list for the reason `since`.
pub fn reject_list(cx: &Context, entry: &ServerEntry, tools: &mut [Item], since: &str) {
    let why = format!("{} rejects the whole list, since {since}", cx.client.title);
    cx.warn(cx.server_warning(&entry.name, &why));
    tools.iter_mut().for_each(|tool| tool.exclude(&why));
}

/// The names under which a client has tools so far.
#[derive(Default)]
pub struct Registry(HashSet<String>);

impl Registry {
    /// [`Self::add`] for a client that lets the TypeScript SDK of MCP check a server's list first.
    pub fn admit(&mut self, cx: &Context, entry: &ServerEntry, served: &Served, all: &mut [Item]) {
        if let Some(spoiler) = served.tools.iter().find(|tool| !is_well_formed(&tool.value)) {
            reject_list(cx, entry, all, &format!("{} is malformed", spoiler.name));
        }
        self.add(entry, all);
    }

    /// Excludes those of one server's `tools` that a rule denies, or whose name is taken.
    pub fn add(&mut self, entry: &ServerEntry, tools: &mut [Item]) {
        // Within a server the last of one name stays. Between servers it is the one that happens
        // to connect last; here it is the first.
        for tool in tools.iter_mut().rev().filter(|tool| !tool.is_excluded()) {
            let name = tool.sent_name.clone().unwrap_or_default();
            match entry.policy.rule_against(&name) {
                Some(rule) => tool.exclude(format!("the rule `{rule}` denies it")),
                None => tool
                    .exclude_if(!self.0.insert(name), "another tool is sent under the same name"),
            }
        }
    }
}

/// Whether a tool has the shape that the protocol gives it.
pub fn is_well_formed(tool: &Value) -> bool {
    let schema = &tool["inputSchema"];
    let if_there = |value: Option<&Value>, check: fn(&Value) -> bool| value.is_none_or(check);
    schema["type"] == "object"
        && if_there(schema.get("properties"), |all| is_table_of(all, Value::is_object))
        && if_there(schema.get("required"), |all| is_list_of(all, Value::is_string))
        && if_there(tool.get("outputSchema"), |output| output["type"] == "object")
        && ["description", "title"].iter().all(|key| if_there(tool.get(key), Value::is_string))
        && ["annotations", "_meta"].iter().all(|key| if_there(tool.get(key), Value::is_object))
}

/// A schema as the TypeScript SDK hands it on: `type`, `properties` and `required` come first.
pub fn sdk_ordered(schema: &Value) -> Map<String, Value> {
    let mut ordered = schema.as_object().cloned().unwrap_or_default();
    for key in ["required", "properties", "type"] {
        if let Some(value) = ordered.shift_remove(key) {
            ordered.shift_insert(0, key.to_owned(), value);
        }
    }
    ordered
}
