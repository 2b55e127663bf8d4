//! A tool's schema as Copilot CLI sends it: keywords that a model's API may refuse move into notes
//! at the end of the description, such as `{minimum: 1}`.

use serde_json::{Map, Value, json};
use tare_setup::servers::schema_subset::Holds;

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

pub fn as_sent(served: &Value, is_claude: bool) -> Value {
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
    let members = |union: &Value| union.as_array().cloned().unwrap_or_default();
    for member in root.shift_remove("allOf").iter().flat_map(members) {
        add_properties(root, &member, Value::clone);
        if let Some(required) = member["required"].as_array() {
            let all = root.entry("required").or_insert(json!([])).as_array_mut();
            all.into_iter().for_each(|all| all.extend(required.iter().cloned()));
        }
    }
    for keyword in ["anyOf", "oneOf"] {
        let Some(union) = root.shift_remove(keyword) else { continue };
        members(&union).iter().for_each(|member| add_properties(root, member, |_| json!({})));
        add_note(root, vec![(keyword.to_owned(), union)]);
    }
}

fn add_properties(root: &mut SchemaObject, member: &Value, schema: fn(&Value) -> Value) {
    let (Some(all), Some(more)) =
        (root["properties"].as_object_mut(), member["properties"].as_object())
    else {
        return;
    };
    for (name, property) in more {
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
