//! The API refuses `anyOf`, `oneOf` and `allOf` at a schema's root, so Claude Code merges their
//! branches into one object and says in the description what was lost.

use indexmap::{IndexMap, IndexSet};
use serde_json::{Map, Value, json};
use tare_setup::files::values::strings;
use tare_setup::servers::schema_subset::COMBINERS;
use tare_stream::js;

use super::schema_check::is_property_key;

/// The keys of the root that survive, in the order in which they are sent.
const KEPT: [&str; 6] =
    ["$defs", "definitions", "$schema", "additionalProperties", "description", "title"];

pub fn is_needed(schema: &Value) -> bool {
    COMBINERS.iter().any(|key| schema.get(key).is_some())
}

/// The flat schema and the sentence to put before the description; `None` if it is malformed.
pub fn flatten(schema: &Value) -> Option<(Value, String)> {
    let [any, one, all] = COMBINERS.map(|key| branches(schema, key));
    let (any, one, all) = (any?, one?, all?);
    let properties = merged_properties(schema, &[&any[..], &one[..]].concat(), &all);
    let always = [schema].into_iter().chain(all).flat_map(|branch| strings(branch.get("required")));
    let required: IndexSet<&str> = always
        .chain(required_by_all(&any))
        .chain(required_by_all(&one))
        .filter(|name| properties.contains_key(*name))
        .collect();
    let mut flat =
        json!({"type": "object", "properties": properties, "required": Vec::from_iter(required)});
    for key in KEPT {
        if let Some(value) = schema.get(key) {
            flat[key] = value.clone();
        }
    }
    flat.as_object_mut()?.entry("additionalProperties").or_insert(true.into());
    let constraint = match (schema.get("oneOf"), schema.get("anyOf")) {
        (Some(_), _) => choice("exactly one of", "oneOf", &one),
        (_, Some(_)) => choice("at least one of", "anyOf", &any),
        _ => "all listed parameters apply together (flattened from a JSON Schema allOf)".to_owned(),
    };
    Some((flat, format!("Input constraint: {constraint}.")))
}

/// The branches that are objects, with a reference to one of the root's definitions followed.
fn branches<'a>(schema: &'a Value, key: &str) -> Option<Vec<&'a Value>> {
    let Some(list) = schema.get(key) else { return Some(Vec::new()) };
    let follow = |branch: &'a Value| {
        let (place, name) = branch["$ref"].as_str()?.strip_prefix("#/")?.split_once('/')?;
        schema[place].get(name).filter(|_| ["$defs", "definitions"].contains(&place))
    };
    let followed = list.as_array()?.iter().map(|branch| follow(branch).unwrap_or(branch));
    Some(followed.filter(|branch| branch.is_object()).collect())
}

fn properties_of(branch: &Value) -> impl Iterator<Item = (&String, &Value)> {
    branch["properties"].as_object().into_iter().flat_map(js::entries)
}

fn usable_properties(branch: &Value) -> impl Iterator<Item = (&String, &Value)> {
    properties_of(branch).filter(|(name, property)| property.is_object() && is_property_key(name))
}

/// The root's own properties stand. Alternatives that differ become an `anyOf` of their own,
/// strings first.
fn merged_properties(root: &Value, alternatives: &[&Value], all: &[&Value]) -> Map<String, Value> {
    let mut forms: IndexMap<&String, IndexMap<String, &Value>> = IndexMap::new();
    for (name, property) in alternatives.iter().flat_map(|branch| usable_properties(branch)) {
        forms.entry(name).or_default().entry(js::stringify(property)).or_insert(property);
    }
    let mut merged =
        Map::from_iter(usable_properties(root).map(|(name, it)| (name.clone(), it.clone())));
    for (name, forms) in forms {
        let mut forms: Vec<_> = forms.into_values().collect();
        forms.sort_by_key(|form| form["type"] != "string");
        merged.entry(name).or_insert_with(|| match forms[..] {
            [only] => only.clone(),
            _ => json!({"anyOf": forms}),
        });
    }
    for (name, property) in all.iter().flat_map(|branch| usable_properties(branch)) {
        merged.entry(name).or_insert_with(|| property.clone());
    }
    merged
}

fn required_by_all<'a>(branches: &[&'a Value]) -> Vec<&'a str> {
    let requires =
        |branch: &Value, name| strings(branch.get("required")).any(|other| other == name);
    let first = strings(branches.first().and_then(|branch| branch.get("required")));
    first.filter(|name| branches.iter().all(|branch| requires(branch, *name))).collect()
}

fn choice(how_many: &str, key: &str, branches: &[&Value]) -> String {
    let group = |branch: &&Value| {
        let mut names: Vec<&str> = strings(branch.get("required")).collect();
        if names.is_empty() {
            names = properties_of(branch).map(|(name, _)| name.as_str()).collect();
        }
        (!names.is_empty()).then(|| format!("({})", names.join(", ")))
    };
    let groups = Vec::from_iter(branches.iter().filter_map(group).collect::<IndexSet<_>>());
    if groups.is_empty() {
        format!(
            "Provide parameters for {how_many} the documented parameter groups (flattened from a JSON Schema {key})"
        )
    } else {
        format!("Provide parameters for {how_many}: {}", groups.join(" or "))
    }
}
