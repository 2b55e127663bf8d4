//! `x-mcp-header`, with which a schema asks for an argument to be copied into an HTTP header. A
//! client that speaks revision 2026-07-28 over HTTP drops any tool that misuses it.

use std::collections::HashSet;

use serde_json::Value;
use tare_stream::js;
use ureq::http::HeaderName;

const MARK: &str = "x-mcp-header";

/// Whether a tool, as it was served, has a mark that the protocol forbids.
pub fn is_misused(definition: &str) -> bool {
    let is_wrong = |tool: Value| {
        let schema = &tool["inputSchema"];
        schema.get(MARK).is_some() || !are_valid(schema, true, &mut HashSet::new())
    };
    definition.contains(MARK) && js::parse(definition).is_ok_and(is_wrong)
}

/// A mark names a header that no other does, and stands on a plain argument: a string, an integer
/// or a boolean that `properties` alone lead to.
fn are_valid(schema: &Value, is_argument: bool, taken: &mut HashSet<HeaderName>) -> bool {
    let members = match schema {
        Value::Object(members) => members,
        Value::Array(all) => return all.iter().all(|one| are_valid(one, false, taken)),
        _ => return true,
    };
    members.iter().all(|(key, value)| match key.as_str() {
        MARK => {
            let is_plain = ["string", "integer", "boolean"].iter().any(|it| schema["type"] == *it);
            let name = value.as_str().and_then(|name| HeaderName::try_from(name).ok());
            is_argument && is_plain && name.is_some_and(|name| taken.insert(name))
        }
        // These hold data, in which a key of that name means nothing.
        "const" | "default" | "enum" | "examples" => true,
        "properties" | "patternProperties" | "dependentSchemas" | "$defs" | "definitions" => {
            let mut named = value.as_object().into_iter().flat_map(|all| all.values());
            named.all(|one| are_valid(one, is_argument && key == "properties", taken))
        }
        _ => are_valid(value, false, taken),
    })
}
