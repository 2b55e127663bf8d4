//! What Cline asks of a server's entry. It checks its file as a whole.

use serde_json::Value;

/// A key, and whether a value is right for it.
type KeyCheck = (&'static str, fn(&Value) -> bool);

const COMMON: &[KeyCheck] = &[
    ("disabled", Value::is_boolean),
    ("metadata", Value::is_object),
    ("oauth", Value::is_object),
    ("oauthClient", Value::is_object),
];
const TYPES: &[KeyCheck] =
    &[("type", is_transport), ("transportType", |value| is_transport(value) || value == "http")];
/// In this and the next, the first key has to be there.
const PROGRAM: &[KeyCheck] = &[
    ("command", has_text),
    ("args", |value| value.as_array().is_some_and(|all| all.iter().all(Value::is_string))),
    ("cwd", has_text),
    ("env", holds_strings),
];
const REMOTE: &[KeyCheck] = &[
    ("url", |value| value.as_str().is_some_and(|url| url.contains(':'))),
    ("headers", holds_strings),
];

/// A key that is wrong or missing. The transport may be described in the entry or in `transport`.
pub(super) fn refused_key(entry: &Value) -> Option<&'static str> {
    let nested = &entry["transport"];
    let in_nested = match is_transport(&nested["type"]) {
        true => in_transport(nested, &nested["type"]),
        false => Some("transport"),
    };
    let kind = entry.get("type").unwrap_or(&entry["transportType"]);
    let in_flat = broken(entry, TYPES).or_else(|| in_transport(entry, kind));
    let in_both = if nested.is_null() { in_flat } else { in_flat.and(in_nested) };
    broken(entry, COMMON).or(in_both)
}

fn in_transport(fields: &Value, kind: &Value) -> Option<&'static str> {
    let [as_program, as_remote] = [PROGRAM, REMOTE].map(|rules| match fields.get(rules[0].0) {
        Some(_) => broken(fields, rules),
        None => Some(rules[0].0),
    });
    match kind.as_str() {
        Some("stdio") => as_program,
        Some(_) => as_remote,
        None if fields.get("url").is_some() => as_program.and(as_remote),
        None => as_program,
    }
}

fn broken(fields: &Value, rules: &[KeyCheck]) -> Option<&'static str> {
    let is_broken = |(key, fits): &&KeyCheck| fields.get(key).is_some_and(|value| !fits(value));
    rules.iter().find(is_broken).map(|(key, _)| *key)
}

fn is_transport(value: &Value) -> bool {
    matches!(value.as_str(), Some("stdio" | "sse" | "streamableHttp"))
}

fn has_text(value: &Value) -> bool {
    value.as_str().is_some_and(|text| !text.is_empty())
}

fn holds_strings(value: &Value) -> bool {
    value.as_object().is_some_and(|all| all.values().all(Value::is_string))
}
