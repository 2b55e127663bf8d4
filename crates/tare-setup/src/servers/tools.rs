//! Rules about tools that several clients have: names and validation.

use std::collections::HashSet;

use serde_json::{Map, Value};
use tare_stream::text::{utf16_len, utf16_prefix};
use tare_stream::{Item, ItemKind};

use crate::files::values::strings;
use crate::{Context, Served, ServerEntry};

/// Whether a tool is meant for an app's interface, and not for the model.
pub fn is_for_apps_only(tool: &Value) -> bool {
    let viewers = tool.pointer("/_meta/ui/visibility").filter(|list| list.is_array());
    viewers.is_some() && !strings(viewers).any(|viewer| viewer == "model")
}

/// Excludes those of a server's `tools` that are meant only for an app's interface.
pub fn exclude_app_tools(served: &Served, tools: &mut [Item]) {
    for (tool, item) in served.tools.iter().zip(tools) {
        if is_for_apps_only(&tool.value) {
            item.exclude("it is visible only to an app");
        }
    }
}

/// Excludes a server's instructions, for a client that does not pass them on.
pub fn exclude_instructions(cx: &Context, items: &mut [Item]) {
    for item in items.iter_mut().filter(|item| item.kind == ItemKind::Instructions) {
        item.exclude(format!("{} does not send a server's instructions", cx.client.title));
    }
}

/// Of the tools that are sent under one name, excludes all but the last.
pub fn keep_last_of_each_name<'a>(tools: impl DoubleEndedIterator<Item = &'a mut Item>) {
    let mut names = HashSet::new();
    for tool in tools.rev().filter(|tool| tool.kind == ItemKind::Tool && !tool.is_excluded()) {
        if !names.insert(tool.sent_name.clone()) {
            tool.exclude("another tool is sent under the same name");
        }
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

/// Puts `filler` for each UTF-16 unit that is not an ASCII letter, a digit or one of `also`.
pub fn filled(name: &str, also: &str, filler: char) -> String {
    let kept = |c: &char| c.is_ascii_alphanumeric() || also.contains(*c);
    name.encode_utf16()
        .map(|unit| char::from_u32(unit.into()).filter(kept).unwrap_or(filler))
        .collect()
}

/// The tools of a client that is built on the TypeScript SDK of MCP and keeps them by name.
#[derive(Default)]
pub struct Registry {
    names: HashSet<String>,
}

impl Registry {
    /// Excludes those of one server's `tools` that are not sent.
    pub fn admit(
        &mut self,
        cx: &Context,
        entry: &ServerEntry,
        served: &Served,
        tools: &mut [Item],
    ) {
        if let Some(spoiler) = served.tools.iter().find(|tool| !is_well_formed(&tool.value)) {
            let (title, name) = (cx.client.title(), &spoiler.name);
            let why = format!("{title} rejects the whole list, since {name} is malformed");
            cx.warn(cx.server_warning(&entry.name, &why));
            tools.iter_mut().for_each(|tool| tool.exclude(&why));
        }
        // Within a server the last of one name stays. Between servers it is the one that happens
        // to connect last; here it is the first.
        for tool in tools.iter_mut().rev().filter(|tool| !tool.is_excluded()) {
            let name = tool.sent_name.clone().unwrap_or_default();
            if let Some(rule) = entry.policy.rule_against(&name) {
                tool.exclude(format!("the rule `{rule}` denies it"));
            } else if !self.names.insert(name) {
                tool.exclude("another tool is sent under the same name");
            }
        }
    }
}

/// Whether a tool has the shape that the protocol gives it.
pub fn is_well_formed(tool: &Value) -> bool {
    let schema = &tool["inputSchema"];
    let if_there = |value: Option<&Value>, check: fn(&Value) -> bool| value.is_none_or(check);
    let holds_objects =
        |all: &Value| all.as_object().is_some_and(|all| all.values().all(Value::is_object));
    let holds_strings =
        |all: &Value| all.as_array().is_some_and(|all| all.iter().all(Value::is_string));
    schema["type"] == "object"
        && if_there(schema.get("properties"), holds_objects)
        && if_there(schema.get("required"), holds_strings)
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
