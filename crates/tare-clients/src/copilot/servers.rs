//! A server's tools as Copilot CLI sends them, and when it defers them.

use std::collections::HashMap;

use serde_json::{Map, Value, json};
use tare_setup::files::{members, places, strings};
use tare_setup::release::numbers;
use tare_setup::servers::schema_subset::Holds;
use tare_setup::servers::{Draft, filled, instructions_item, shortened, tool_item};
use tare_setup::{Context, OwnRules, Served, ServedTool, ServerEntry, Servers, posture};
use tare_stream::{Item, Mode, Part, Posture, Range};
use tare_tokens::models::{Claude, Family};

use super::{Copilot, RELEASES};

const TOOL_SEARCH: &str = "/toolSearch";

impl Servers for Copilot {
    fn adapt(&self, draft: &mut Draft) {
        draft.disable_by("disabled", true);
        let mut disabled = strings(Some(self.settings.get("/disabledMcpServers")));
        draft.disable_if(disabled.any(|name| name == draft.name), "`disabledMcpServers` lists it");
        if strings(draft.settings.get("tools")).any(|tool| tool == "*") {
            draft.take("tools");
        }
        let in_home =
            draft.settings["cwd"].as_str().filter(|it| *it == "~" || it.starts_with("~/"));
        if let Some(cwd) = in_home.and_then(|cwd| places::resolve(&self.cx, cwd)) {
            draft.set("cwd", cwd.to_string_lossy());
        }
    }

    fn present(&mut self, entry: &ServerEntry, served: &Served) -> Vec<Item> {
        let (cx, prefix) = (&self.cx, format!("{}-", entry.name));
        let names = sent_names(cx, &entry.name, &served.tools);
        let has_prefix = names.iter().flatten().all(|name| name.starts_with(&prefix));
        let mut names = names.into_iter();
        let mut items = served.tool_items(entry, |tool| {
            let name = names.next().flatten();
            let mut item = declaration(cx, entry, tool, name.as_ref().unwrap_or(&tool.name));
            match name {
                Some(name) if has_prefix => {
                    item.set_deferred(format!("- {}", &name[prefix.len()..]))
                }
                Some(name) => item.set_deferred(format!("- {name}")),
                None => item.exclude("another tool is sent under the same name"),
            }
            item
        });

        // No instructions are sent while the tools are loaded.
        let mut heading = instructions_item(cx, entry, "");
        let tools =
            if has_prefix { format!("Tools prefixed with `{prefix}`") } else { "Tools".into() };
        heading.set_deferred(format!("{} MCP server{}. {tools}:", entry.name, summary(cx, served)));
        let why = "Copilot CLI sends a server's instructions only over its deferred tools";
        heading.exclude_if(items.iter().all(|tool| tool.pinned || tool.is_excluded()), why);
        items.push(heading);
        items
    }

    fn deferral(&self) -> Posture {
        let (cx, basis) = (&self.cx, RELEASES.basis_here(&self.cx));
        if let Some(tools) = self.threshold() {
            let reason = format!("Copilot CLI defers the servers' tools once there are {tools}");
            Posture {
                threshold_tools: Some(Range { low: tools, high: tools }),
                pays_in_full_if: vec![
                    "the model is not Claude 4, GPT-5.4 or later".to_owned(),
                    "a custom agent names its tools".to_owned(),
                ],
                ..posture(cx, Mode::Threshold, basis, reason)
            }
        } else if self.settings.is_off(TOOL_SEARCH) {
            let off = posture(cx, Mode::LoadsUpfront, basis, "tool search is turned off");
            Posture { setting: self.settings.deciding(TOOL_SEARCH), ..off }
        } else {
            posture(cx, Mode::LoadsUpfront, basis, "this model has no tool search")
        }
    }
}

fn declaration(cx: &Context, entry: &ServerEntry, tool: &ServedTool, name: &str) -> Item {
    let mut item = tool_item(cx, entry, tool, name, "", &Value::Null);
    // The client is not written in JavaScript, so numbers and the order of keys are not changed.
    let served: Value = serde_json::from_str(tool.definition.get()).unwrap_or_default();
    let is_claude = cx.model.as_deref().is_none_or(|model| Claude::named(model).is_some());
    let schema = schema_as_sent(&served["inputSchema"], is_claude);
    let sent = json!({"name": name, "description": tool.description(), "input_schema": schema});
    item.set_upfront(sent.to_string());
    item
}

/// The start of the first paragraph of the instructions, on one line.
fn summary(cx: &Context, served: &Served) -> String {
    let lines = served.instructions.as_deref().unwrap_or_default().trim().lines();
    let words = lines.take_while(|line| !line.trim().is_empty()).flat_map(str::split_whitespace);
    match Vec::from_iter(words).join(" ") {
        text if text.is_empty() => text,
        text => format!(" - {}", shortened(&text, RELEASES.here(cx).summary_chars, "...")),
    }
}

/// The name of each tool. Of tools whose whole names are equal, only the last in sorted order has
/// one. Names that become equal by being cut are numbered.
fn sent_names(cx: &Context, server: &str, tools: &[ServedTool]) -> Vec<Option<String>> {
    let whole = |at: usize| format!("{}-{}", identifier(server), identifier(&tools[at].name));
    let mut order = Vec::from_iter(0..tools.len());
    order.sort_by_key(|at| &tools[*at].name);
    let winners: HashMap<String, usize> = order.iter().map(|at| (whole(*at), *at)).collect();

    let most = RELEASES.here(cx).name_chars;
    let (mut names, mut uses) = (vec![None; tools.len()], HashMap::<String, usize>::new());
    for at in order.into_iter().filter(|at| winners[&whole(*at)] == *at) {
        let name = format!("{:.most$}", whole(at));
        let count = uses.entry(name.clone()).or_default();
        *count += 1;
        let number = if *count > 1 { count.to_string() } else { String::new() };
        names[at] = Some(format!("{name:.*}{number}", most - number.len()));
    }
    names
}

fn identifier(name: &str) -> String {
    let encoded = (!name.is_ascii()).then(|| idna::punycode::encode_str(name)).flatten();
    filled(&encoded.map_or(name.to_owned(), |encoded| format!("xn--{encoded}")), "_-", '-')
}

pub fn is_gpt_with_tool_search(model: &str) -> bool {
    let model = model.to_lowercase();
    let mut version = numbers(model.split_once("gpt-").unwrap_or_default().1);
    // A date may follow the version, and Azure writes 3.5 as 35.
    version.truncate(version.iter().take_while(|number| **number < 35).count());
    version >= vec![5, 4]
}

fn has_tool_search(model: &str) -> bool {
    match Claude::named(model) {
        Some(it) => it.version >= if it.family == Family::Haiku { (4, 5) } else { (4, 0) },
        None => model == "auto" || is_gpt_with_tool_search(model),
    }
}

impl Copilot {
    /// How many of the servers' tools make it defer, if any number does. Its own tools count too,
    /// and they vary with the model and the mode.
    pub fn threshold(&self) -> Option<u64> {
        if self.settings.is_off(TOOL_SEARCH)
            || !self.cx.model.as_deref().is_none_or(has_tool_search)
        {
            return None;
        }
        let scene = self.scene(&[])?;
        let own = scene.recorded_with(if self.holds(&scene, "offline") { "offline" } else { "" });
        let tools = own.iter().filter(|item| item.of == Some(Part::Tool)).count();
        Some(RELEASES.here(&self.cx).tools_to_defer.saturating_sub(tools as u64))
    }
}

type SchemaObject = Map<String, Value>;

/// The keywords that move for every model, in the order of the note.
const CONSTRAINTS: [&str; 27] = [
    "minLength",
    "maxLength",
    "pattern",
    "format",
    "contentMediaType",
    "contentEncoding",
    "minimum",
    "maximum",
    "multipleOf",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "minItems",
    "maxItems",
    "uniqueItems",
    "contains",
    "minContains",
    "maxContains",
    "patternProperties",
    "propertyNames",
    "unevaluatedProperties",
    "minProperties",
    "maxProperties",
    "dependentRequired",
    "not",
    "if",
    "then",
    "else",
];
/// All that a Claude model gets, besides the keywords of an object or an array.
const FOR_CLAUDE: [&str; 9] =
    ["type", "title", "description", "enum", "const", "$ref", "$defs", "anyOf", "allOf"];

fn schema_as_sent(served: &Value, is_claude: bool) -> Value {
    let mut root = served.as_object().cloned().unwrap_or_default();
    root.sort_keys();
    root.values_mut().for_each(Value::sort_all_objects);
    root.entry("type").or_insert("object".into());
    root.entry("properties").or_insert(json!({}));
    flatten(&mut root);
    let mut root = Value::Object(root);
    move_constraints(&mut root);
    if is_claude {
        reduce_for_claude(&mut root);
    }
    root
}

/// A schema's top may not be a union, so it takes over the properties of the union's members.
fn flatten(root: &mut SchemaObject) {
    let choices = |union: &Value| union.as_array().cloned().unwrap_or_default();
    for member in root.shift_remove("allOf").iter().flat_map(choices) {
        add_properties(root, &member, Value::clone);
        if let Some(required) = member["required"].as_array() {
            let all = root.entry("required").or_insert(json!([])).as_array_mut();
            all.into_iter().for_each(|all| all.extend(required.iter().cloned()));
        }
    }
    for keyword in ["anyOf", "oneOf"] {
        let Some(union) = root.shift_remove(keyword) else { continue };
        choices(&union).iter().for_each(|member| add_properties(root, member, |_| json!({})));
        add_note(root, vec![(keyword.to_owned(), union)]);
    }
}

fn add_properties(root: &mut SchemaObject, member: &Value, schema: fn(&Value) -> Value) {
    let Some(all) = root["properties"].as_object_mut() else { return };
    for (name, property) in members(&member["properties"]) {
        all.entry(name).or_insert_with(|| schema(property));
    }
}

fn move_constraints(schema: &mut Value) {
    match schema {
        Value::Bool(true) => *schema = json!({}),
        Value::Bool(false) => *schema = json!({"description": "{schema: false}"}),
        _ => {}
    }
    let Value::Object(schema) = schema else { return };
    let is_array = schema.get("type").is_some_and(|it| it == "array");
    match schema.get_mut("items") {
        Some(items @ Value::Array(_)) => {
            *items = match items.as_array().map_or(&[][..], Vec::as_slice) {
                [] => json!({}),
                [only] => only.clone(),
                several => json!({"anyOf": several}),
            }
        }
        None if is_array => _ = schema.insert("items".to_owned(), json!({})),
        _ => {}
    }
    each_inner(schema, move_constraints);
    let moved = CONSTRAINTS.iter().filter_map(|keyword| schema.shift_remove_entry(*keyword));
    let moved = moved.collect();
    add_note(schema, moved);
}

fn reduce_for_claude(schema: &mut Value) {
    let Value::Object(schema) = schema else { return };
    if !schema.contains_key("anyOf")
        && let Some(union) = schema.shift_remove("oneOf")
    {
        schema.insert("anyOf".to_owned(), union);
    }
    let of_its_type: &[&str] = match schema.get("type").and_then(Value::as_str) {
        Some("object") => &["properties", "required", "additionalProperties"],
        Some("array") => &["items"],
        _ => &[],
    };
    let is_kept = |key: &str| FOR_CLAUDE.contains(&key) || of_its_type.contains(&key);
    let (kept, moved): (Vec<_>, _) =
        std::mem::take(schema).into_iter().partition(|(key, _)| is_kept(key));
    schema.extend(kept);
    each_inner(schema, reduce_for_claude);
    add_note(schema, moved);
}

/// Applies `change` to the schemas that are directly in this one.
fn each_inner(schema: &mut SchemaObject, change: fn(&mut Value)) {
    for (keyword, value) in schema {
        let holds = match keyword.as_str() {
            "additionalProperties" if value.is_boolean() => Holds::Data,
            "prefixItems" | "additionalItems" => Holds::Schemas,
            keyword => Holds::of(keyword),
        };
        match (holds, value) {
            (Holds::Table, Value::Object(table)) => table.values_mut().for_each(change),
            (Holds::Schemas, Value::Array(list)) => list.iter_mut().for_each(change),
            (Holds::Schemas, inner) => change(inner),
            _ => {}
        }
    }
}

fn add_note(schema: &mut SchemaObject, moved: Vec<(String, Value)>) {
    if moved.is_empty() {
        return;
    }
    let pairs = Vec::from_iter(moved.iter().map(|(keyword, value)| format!("{keyword}: {value}")));
    let before = schema.get("description").and_then(Value::as_str).unwrap_or_default();
    let gap = if before.is_empty() { "" } else { "\n\n" };
    let description = format!("{before}{gap}{{{}}}", pairs.join(", "));
    schema.insert("description".to_owned(), description.into());
}
