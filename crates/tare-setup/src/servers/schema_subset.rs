//! The part of JSON Schema that Codex CLI and OpenCode keep of a tool for OpenAI's API.

use serde_json::{Map, Value, json};

/// What a keyword holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Holds {
    /// No schema.
    Data,
    /// A schema, or a list of them.
    Schemas,
    /// Schemas by name.
    Table,
}

impl Holds {
    /// What `keyword` holds.
    pub fn of(keyword: &str) -> Self {
        match keyword {
            "properties" | "$defs" | "definitions" => Self::Table,
            "items" | "additionalProperties" | "anyOf" | "oneOf" | "allOf" => Self::Schemas,
            _ => Self::Data,
        }
    }
}

/// The keywords that join schemas.
pub const COMBINERS: [&str; 3] = ["anyOf", "oneOf", "allOf"];

/// The types that JSON Schema has.
pub const TYPES: [&str; 7] = ["string", "number", "boolean", "integer", "object", "array", "null"];

/// The type that a schema without one gets from its keywords. The first match wins.
const HINTS: [(&str, &[&str]); 4] = [
    ("object", &["properties", "required", "additionalProperties"]),
    ("array", &["items", "prefixItems"]),
    ("string", &["enum", "const", "format"]),
    ("number", &["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"]),
];

/// Keeps `keywords`, in that order, at every level. Then come a type, and the `properties` or
/// `items` that the type needs. A schema that tells nothing of its type becomes `{}`.
pub fn reduce(schema: &Value, keywords: &[&str]) -> Value {
    let served = match schema {
        Value::Object(served) => served,
        Value::Array(list) => return list.iter().map(|one| reduce(one, keywords)).collect(),
        Value::Bool(_) => return json!({"type": "string"}),
        other => return other.clone(),
    };
    let Some(types) = types_of(served) else { return json!({}) };
    let mut kept = Map::new();
    for &keyword in keywords {
        let value = match (keyword, served.get(keyword), served.get("const")) {
            ("enum", _, Some(only)) => json!([only]),
            (_, None, _) => continue,
            ("additionalProperties", Some(flag @ Value::Bool(_)), _) => flag.clone(),
            (_, Some(value), _) => match (Holds::of(keyword), value) {
                (Holds::Schemas, _) => reduce(value, keywords),
                (Holds::Table, Value::Object(table)) => {
                    table.iter().map(|(name, one)| (name, reduce(one, keywords))).collect()
                }
                _ => value.clone(),
            },
        };
        kept.insert(keyword.to_owned(), value);
    }
    match types[..] {
        [] => None,
        [only] => kept.insert("type".to_owned(), json!(only)),
        _ => kept.insert("type".to_owned(), json!(types)),
    };
    if types.contains(&"object") {
        kept.entry("properties").or_insert(json!({}));
    }
    if types.contains(&"array") {
        kept.entry("items").or_insert(json!({"type": "string"}));
    }
    kept.into()
}

/// The types of a schema: empty if it defers to other schemas, `None` if nothing tells.
fn types_of(schema: &Map<String, Value>) -> Option<Vec<&str>> {
    let has_any = |keywords: &[&str]| keywords.iter().any(|keyword| schema.contains_key(*keyword));
    let stated = match schema.get("type") {
        Some(Value::Array(list)) => list.iter().collect(),
        other => Vec::from_iter(other),
    };
    let known: Vec<_> =
        stated.into_iter().filter_map(Value::as_str).filter(|name| TYPES.contains(name)).collect();
    if !known.is_empty() || has_any(&["$ref"]) || has_any(&COMBINERS) {
        return Some(known);
    }
    HINTS.iter().find(|(_, keywords)| has_any(keywords)).map(|(name, _)| vec![*name])
}

/// Calls `visit` on a schema and then on each schema within it, with its depth.
pub fn walk(
    schema: &mut Value,
    depth: usize,
    visit: &mut impl FnMut(&mut Map<String, Value>, usize),
) {
    match schema {
        Value::Array(list) => list.iter_mut().for_each(|one| walk(one, depth, visit)),
        Value::Object(members) => {
            visit(members, depth);
            for (keyword, value) in members {
                match (Holds::of(keyword), value) {
                    (Holds::Schemas, value) => walk(value, depth + 1, visit),
                    (Holds::Table, Value::Object(table)) => {
                        table.values_mut().for_each(|one| walk(one, depth + 1, visit));
                    }
                    _ => {}
                }
            }
        }
        _ => {}
    }
}
