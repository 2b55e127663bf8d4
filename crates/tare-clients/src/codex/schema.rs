//! What Codex CLI makes of a tool's input schema.

use std::collections::HashSet;

use serde_json::{Map, Value, json};
use tare_setup::servers::schema_subset::{COMBINERS, Holds, reduce, walk};

/// The keywords that are sent, in the order in which they are written.
const KEYWORDS: [&str; 15] = [
    "$ref",
    "type",
    "description",
    "encrypted",
    "enum",
    "items",
    "minItems",
    "properties",
    "required",
    "additionalProperties",
    "anyOf",
    "oneOf",
    "allOf",
    "$defs",
    "definitions",
];

const DEFINITIONS: [&str; 2] = ["$defs", "definitions"];

type Sacrifice = fn(&mut Map<String, Value>, usize);

/// What is given up, in turn, for as long as a schema is too large. Each is given every schema
/// within it, and the depth of that schema.
const SACRIFICES: [Sacrifice; 4] = [
    |schema, _| drop(schema.shift_remove("description")),
    |schema, depth| match target(schema) {
        Some(_) => schema.clear(),
        None => schema.retain(|keyword, _| depth > 0 || !DEFINITIONS.contains(&keyword.as_str())),
    },
    |schema, depth| {
        let nests = |keyword: &String| keyword == "$ref" || Holds::of(keyword) != Holds::Data;
        if depth >= 3 && schema.keys().any(nests) {
            schema.clear();
        }
    },
    |schema, _| {
        if COMBINERS.iter().any(|keyword| schema.contains_key(*keyword)) {
            schema.clear();
        }
    },
];

/// The schema as sent, and whether it had to be cut down towards `max_bytes`. `None` when a
/// keyword has a value of a kind that makes the client drop the tool.
pub fn as_sent(served: &Value, max_bytes: usize) -> Option<(Value, bool)> {
    let mut root = served.as_object()?.clone();
    if root.get("properties").is_none_or(Value::is_null) {
        root.insert("properties".to_owned(), json!({}));
    }
    let mut schema = reduce(&root.into(), &KEYWORDS);
    drop_unused_definitions(&mut schema);
    let mut well_formed = true;
    walk(&mut schema, 0, &mut |schema, _| well_formed &= arrange(schema));
    let mut cut = false;
    for mut sacrifice in SACRIFICES {
        if schema.to_string().len() > max_bytes {
            walk(&mut schema, 0, &mut sacrifice);
            cut = true;
        }
    }
    well_formed.then_some((schema, cut))
}

/// Puts one level in the client's order, and says whether each value is of the right kind.
fn arrange(schema: &mut Map<String, Value>) -> bool {
    let mut loose = std::mem::take(schema);
    for keyword in KEYWORDS {
        let Some(mut value) = loose.remove(keyword).filter(|value| !value.is_null()) else {
            continue;
        };
        if let (Holds::Table, Value::Object(table)) = (Holds::of(keyword), &mut value) {
            table.sort_keys();
        }
        schema.insert(keyword.to_owned(), value);
    }
    let list_of = |value: &Value, kind: fn(&Value) -> bool| {
        value.as_array().is_some_and(|list| list.iter().all(kind))
    };
    schema.iter().all(|(keyword, value)| match keyword.as_str() {
        "$ref" | "description" => value.is_string(),
        "encrypted" => value.is_boolean(),
        "enum" => value.is_array(),
        "items" => value.is_object(),
        "minItems" => value.is_u64(),
        "required" => list_of(value, Value::is_string),
        "additionalProperties" => value.is_boolean() || value.is_object(),
        "anyOf" | "oneOf" | "allOf" => list_of(value, Value::is_object),
        "type" => true,
        _ => value.as_object().is_some_and(|table| table.values().all(Value::is_object)),
    })
}

/// The table and the name of the definition that a schema refers to, or refers into.
fn target(schema: &Map<String, Value>) -> Option<(String, String)> {
    let pointer = schema.get("$ref")?.as_str()?.strip_prefix("#/")?;
    let pointer = percent_encoding::percent_decode_str(pointer).decode_utf8().ok()?;
    let mut steps = pointer.split('/');
    let table = steps.next().filter(|table| DEFINITIONS.contains(table))?;
    Some((table.to_owned(), steps.next()?.replace("~1", "/").replace("~0", "~")))
}

fn drop_unused_definitions(schema: &mut Value) {
    let Some(root) = schema.as_object_mut() else { return };
    let mut tables: Value =
        DEFINITIONS.iter().filter_map(|table| root.remove_entry(*table)).collect();
    let mut waiting = Vec::new();
    walk(schema, 0, &mut |schema, _| waiting.extend(target(schema)));
    let mut seen = HashSet::new();
    while let Some((table, name)) = waiting.pop() {
        let definition = tables.get_mut(&table).and_then(|table| table.get_mut(&name));
        if let Some(definition) = definition.filter(|_| seen.insert((table.clone(), name.clone())))
        {
            walk(definition, 0, &mut |schema, _| waiting.extend(target(schema)));
            schema[&table][&name] = definition.take();
        }
    }
}
