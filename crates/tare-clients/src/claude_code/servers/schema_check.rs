//! Whether the API would refuse a tool's schema, in which case Claude Code drops the tool.
//!
//! This is the shape that JSON Schema 2020-12 demands of each keyword. A general validator would
//! cost every run more time than the rest of the pipeline takes.

use std::collections::HashSet;

use serde_json::Value;
use tare_setup::files::values::members;
use tare_setup::servers::schema_subset::TYPES;

const HOLD_ONE_SCHEMA: &str = "items contains additionalProperties propertyNames if then else not \
    unevaluatedItems unevaluatedProperties contentSchema";

/// What is wrong with a schema, to follow "its schema".
pub fn fault(schema: &Value) -> Option<String> {
    let mut keys = members(&schema["properties"]);
    if let Some((key, _)) = keys.find(|(key, _)| !is_property_key(key)) {
        return Some(format!("has a property named {key:?}"));
    }
    // A schema that names an older draft is not held to this one.
    let is_current = schema["$schema"].as_str().is_none_or(|draft| draft.contains("/2020-12/"));
    bad_keyword(schema).filter(|_| is_current).map(|keyword| format!("has a malformed `{keyword}`"))
}

pub fn is_property_key(key: &str) -> bool {
    (1..=64).contains(&key.len())
        && key.bytes().all(|b| b.is_ascii_alphanumeric() || b"_.-".contains(&b))
}

fn bad_keyword(schema: &Value) -> Option<&str> {
    schema.as_object()?.iter().find_map(|(keyword, value)| {
        let Some(inner) = subschemas(keyword, value) else { return Some(keyword.as_str()) };
        let is_schema = |inner: &&Value| inner.is_object() || inner.is_boolean();
        if !has_right_shape(keyword, value) || !inner.iter().all(is_schema) {
            return Some(keyword);
        }
        inner.into_iter().find_map(bad_keyword)
    })
}

/// The schemas that a keyword holds; `None` if its value cannot hold any.
fn subschemas<'a>(keyword: &str, value: &'a Value) -> Option<Vec<&'a Value>> {
    Some(match keyword {
        _ if HOLD_ONE_SCHEMA.split(' ').any(|it| it == keyword) => vec![value],
        "allOf" | "anyOf" | "oneOf" | "prefixItems" => {
            value.as_array().filter(|list| !list.is_empty())?.iter().collect()
        }
        "properties" | "patternProperties" | "dependentSchemas" | "$defs" | "definitions" => {
            value.as_object()?.values().collect()
        }
        _ => Vec::new(),
    })
}

fn has_right_shape(keyword: &str, value: &Value) -> bool {
    let is_set_of = |allowed: fn(&str) -> bool| {
        let mut seen = HashSet::new();
        let is_new = |item: &Value| {
            item.as_str().is_some_and(|text| allowed(text) && seen.insert(text.to_owned()))
        };
        value.as_array().is_some_and(|items| items.iter().all(is_new))
    };
    match keyword {
        "type" if value.is_array() => {
            !value[0].is_null() && is_set_of(|name| TYPES.contains(&name))
        }
        "type" => TYPES.iter().any(|name| value == name),
        "required" => is_set_of(|_| true),
        "enum" | "examples" => value.is_array(),
        "$id" => value.as_str().is_some_and(|id| !id.trim_end_matches('#').contains('#')),
        "title" | "description" | "format" | "pattern" | "$ref" | "$schema" | "$comment"
        | "$anchor" | "contentEncoding" | "contentMediaType" => value.is_string(),
        "uniqueItems" | "deprecated" | "readOnly" | "writeOnly" => value.is_boolean(),
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" => value.is_number(),
        "multipleOf" => value.as_f64().is_some_and(|step| step > 0.0),
        "minLength" | "maxLength" | "minItems" | "maxItems" | "minProperties" | "maxProperties"
        | "minContains" | "maxContains" => {
            value.as_f64().is_some_and(|count| count >= 0.0 && count.fract() == 0.0)
        }
        "dependentRequired" | "dependencies" => value.is_object(),
        _ => true,
    }
}
