//! The TypeScript declaration in which OpenAI's API shows a tool to the model.
//!
//! Billed requests settle how descriptions, names and plain types are written. They say little of
//! titles, examples, defaults and limits, so a tool is written with less and with more of those,
//! and the counts of the two are its range.

use std::collections::HashSet;

use serde_json::Value;

use super::anthropic::spaced_json as literal;
use super::{Schema, ShownTool, properties};
use crate::count::O200k;
use tare_stream::amount::Amount;

/// The keywords that stand in a comment after a type, in their order there.
const NOTED: [&str; 12] = [
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "pattern",
    "format",
    "minItems",
    "maxItems",
    "default",
];
/// References can multiply a small schema without end. Past either limit they are left as `any`.
const MOST_BYTES_REFERRED: usize = 256 << 10;
const DEEPEST: usize = 100;

/// How much of a schema is written.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// Descriptions, names and types, with each definition once.
    Least,
    /// Also defaults, limits, and the titles and examples of properties.
    Likely,
    /// Also the schema's own title, and the blank lines and indentation of descriptions.
    Most,
}

/// What the tool adds to a request.
pub fn count(tool: &ShownTool, o200k: &mut O200k) -> Amount {
    // The `//` of a description shares a token with the end of the declaration before it.
    let shared = u64::from(!tool.description.trim().is_empty());
    let [least, likely, most] = [Detail::Least, Detail::Likely, Detail::Most]
        .map(|detail| o200k.count(&declaration(tool, detail)) - shared);
    // The plainest tools on record are billed within one token of their count.
    Amount { value: likely, low: least.min(likely) - 1, high: most.max(likely) + 1 }
}

pub fn declaration(tool: &ShownTool, detail: Detail) -> String {
    let (description, name) = (comment(&tool.description, detail), &tool.name);
    format!("{description}type {name} = ({}) => any;\n\n", parameters(tool, detail))
}

/// The tool's parameters as they most likely stand in its declaration.
pub fn schema(tool: &ShownTool) -> Schema<'_> {
    let Some(root) = &tool.schema else { return Schema::default() };
    let members = Renderer { depth: 1, ..Renderer::new(root, Detail::Likely) }.members(root);
    let lines = members.iter().map(|(name, typed)| typed.as_member(name));
    let names = properties(root).map(|(name, _)| name);
    Schema { whole: parameters(tool, Detail::Likely), properties: names.zip(lines).collect() }
}

/// What stands between the brackets of the declaration.
fn parameters(tool: &ShownTool, detail: Detail) -> String {
    let Some(root) = &tool.schema else { return String::new() };
    let Typed { above, code, .. } = Renderer::new(root, detail).typed(root);
    if matches!(code.as_str(), "object" | "any") {
        return String::new();
    }
    format!("_: {above}{code}")
}

fn comment(text: &str, detail: Detail) -> String {
    let lines = text.lines().map(|line| if detail == Detail::Most { line } else { line.trim() });
    let kept = lines.filter(|line| detail == Detail::Most || !line.is_empty());
    kept.flat_map(|line| ["// ", line, "\n"]).collect()
}

/// A type, with its comments.
#[derive(Default)]
struct Typed {
    /// Whole lines of comment.
    above: String,
    code: String,
    /// The comment at the end of its line.
    after: String,
}

impl Typed {
    fn of(code: impl Into<String>) -> Self {
        Self { code: code.into(), ..Self::default() }
    }

    /// Its lines in an object that takes several.
    fn as_member(&self, name: &str) -> String {
        let Self { above, code, after } = self;
        let space = if code.starts_with('\n') { "" } else { " " };
        format!("{above}{name}:{space}{code},{after}\n")
    }

    fn fits_a_line(&self) -> bool {
        self.above.is_empty() && self.after.is_empty() && !self.code.contains('\n')
    }
}

struct Renderer<'a> {
    root: &'a Value,
    detail: Detail,
    /// The references that are not to be followed again.
    open: HashSet<&'a str>,
    /// The bytes that following references has given so far.
    referred: usize,
    depth: usize,
}

impl<'a> Renderer<'a> {
    fn new(root: &'a Value, detail: Detail) -> Self {
        Self { root, detail, open: HashSet::new(), referred: 0, depth: 0 }
    }

    fn typed(&mut self, schema: &'a Value) -> Typed {
        self.depth += 1;
        let mut typed = match schema["$ref"].as_str() {
            Some(reference) => self.follow(reference),
            None => Typed::of(self.code(schema)),
        };
        self.depth -= 1;
        if schema["nullable"] == true {
            typed.code += " | null";
        }
        let above = self.above(schema);
        if !above.is_empty() {
            typed.above = above;
        }
        let after = self.after(schema);
        if !after.is_empty() {
            typed.after = after;
        }
        typed
    }

    fn follow(&mut self, reference: &'a str) -> Typed {
        let target = reference.strip_prefix('#').and_then(|pointer| self.root.pointer(pointer));
        let has_room = self.referred < MOST_BYTES_REFERRED && self.depth < DEEPEST;
        let Some(target) = target.filter(|_| has_room && !self.open.contains(reference)) else {
            return Typed::of("any");
        };
        self.open.insert(reference);
        let typed = self.typed(target);
        if self.detail != Detail::Least {
            self.open.remove(reference);
        }
        self.referred += typed.above.len() + typed.code.len() + typed.after.len();
        typed
    }

    fn above(&self, schema: &Value) -> String {
        let shows_title = if self.depth == 0 { Detail::Most } else { Detail::Likely };
        let mut lines = String::new();
        if let Some(title) = schema["title"].as_str().filter(|_| self.detail >= shows_title) {
            lines += &(comment(title, self.detail) + "//\n");
        }
        lines += &comment(schema["description"].as_str().unwrap_or_default(), self.detail);
        let examples = list(&schema["examples"]);
        if self.detail >= Detail::Likely && !examples.is_empty() {
            lines += "// Examples:\n";
            lines.extend(examples.iter().map(|example| format!("// - {}\n", literal(example))));
        }
        lines
    }

    fn after(&self, schema: &Value) -> String {
        let noted = NOTED.iter().filter(|_| self.detail >= Detail::Likely);
        let notes = noted.filter_map(|&key| match (key, schema.get(key)?) {
            ("pattern", Value::String(pattern)) => Some(format!("pattern: /{pattern}/")),
            (_, value) => Some(format!("{key}: {}", literal(value))),
        });
        let notes = notes.collect::<Vec<_>>().join(", ");
        if notes.is_empty() { notes } else { format!(" // {notes}") }
    }

    fn code(&mut self, schema: &'a Value) -> String {
        if let Some(value) = schema.get("const") {
            return literal(value);
        }
        if let values @ [_, ..] = list(&schema["enum"]) {
            return values.iter().map(literal).collect::<Vec<_>>().join(" | ");
        }
        // Beside properties, these only say which of them go together.
        if schema.get("properties").is_none() {
            for (key, sign) in [("anyOf", " | "), ("oneOf", " | "), ("allOf", " & ")] {
                if let members @ [_, ..] = list(&schema[key]) {
                    return self.joined(members, sign);
                }
            }
        }
        let implied = if schema.get("properties").is_some() { "object" } else { "any" };
        let mut names: Vec<_> = list(&schema["type"]).iter().filter_map(Value::as_str).collect();
        if names.is_empty() {
            names.push(schema["type"].as_str().unwrap_or(implied));
        }
        // A list of types can repeat one, and each repeat would write the whole subtree again.
        let names = indexmap::IndexSet::<_>::from_iter(names.iter().map(|it| it.to_lowercase()));
        let codes = names.into_iter().map(|name| match name.as_str() {
            "object" => self.object(schema),
            "array" => self.array(schema),
            _ => name,
        });
        codes.collect::<Vec<_>>().join(" | ")
    }

    fn joined(&mut self, members: &'a [Value], sign: &str) -> String {
        let members: Vec<_> = members.iter().map(|member| self.typed(member)).collect();
        if members.iter().all(Typed::fits_a_line) {
            return members.into_iter().map(|member| member.code).collect::<Vec<_>>().join(sign);
        }
        let lines = members.iter().flat_map(|it| [&it.above, sign, &it.code, &it.after, "\n"]);
        ["\n"].into_iter().chain(lines).collect()
    }

    fn array(&mut self, schema: &'a Value) -> String {
        if let members @ [_, ..] = list(schema.get("prefixItems").unwrap_or(&schema["items"])) {
            return format!("[{}]", self.joined(members, ", "));
        }
        let item = self.typed(&schema["items"]);
        if item.fits_a_line() {
            item.code + "[]"
        } else {
            format!("Array<\n{}{}{}\n>", item.above, item.code, item.after)
        }
    }

    /// Each property's type, by its name and the mark of an optional one.
    fn members(&mut self, schema: &'a Value) -> Vec<(String, Typed)> {
        let required = list(&schema["required"]).iter().filter_map(Value::as_str);
        let required = HashSet::<_>::from_iter(required);
        let members = properties(schema).map(|(name, property)| {
            let mark = if required.contains(name) { "" } else { "?" };
            (format!("{name}{mark}"), self.typed(property))
        });
        members.collect()
    }

    fn object(&mut self, schema: &'a Value) -> String {
        let mut members = self.members(schema);
        let others = &schema["additionalProperties"];
        if self.detail >= Detail::Likely && (others.is_object() || others == true) {
            members.push(("[key: string]".to_owned(), self.typed(others)));
        }
        if members.is_empty() {
            "object".to_owned()
        } else if members.iter().all(|(_, typed)| typed.fits_a_line()) {
            let members = members.iter().map(|(name, typed)| format!("{name}: {}", typed.code));
            format!("{{ {} }}", members.collect::<Vec<_>>().join(", "))
        } else {
            let lines = members.iter().map(|(name, typed)| typed.as_member(name));
            format!("{{\n{}}}", lines.collect::<String>())
        }
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn tool(description: &str, schema: Value) -> ShownTool {
        ShownTool { name: "find".into(), description: description.into(), schema: Some(schema) }
    }

    #[test]
    fn an_object_takes_one_line_unless_it_has_comments() {
        let plain = json!({"required": ["a"], "properties": {
            "a": {"enum": ["x", 1]}, "b": {"type": "array", "items": {"type": ["string", "null"]}}}});
        assert_eq!(
            tool("Finds.\n\n  Args: none", plain).for_openai(),
            "// Finds.\n// Args: none\n\
             type find = (_: { a: \"x\" | 1, b?: string | null[] }) => any;\n\n"
        );
        let noted = json!({"properties": {
            "n": {"type": "integer", "description": "How many.", "default": 5, "minimum": 1}}});
        assert_eq!(
            tool("", noted).for_openai(),
            "type find = (_: {\n// How many.\nn?: integer, // minimum: 1, default: 5\n}) => any;\n\n"
        );
    }

    #[test]
    fn what_no_bill_settles_is_outside_the_low_end() {
        let bare = json!({"properties": {"n": {"type": "integer"}}});
        let limited = json!({"properties": {"n": {"type": "integer", "title": "N", "maximum": 9}}});
        let [bare, limited] = [bare, limited].map(|it| count(&tool("", it), &mut O200k::default()));
        assert_eq!(limited.low, bare.value - 1);
        assert!(limited.value > bare.high);
    }

    #[test]
    fn references_that_loop_or_multiply_come_to_an_end() {
        let node = json!({"properties": {"next": {"$ref": "#/$defs/node"}}});
        let looped = json!({"$defs": {"node": node}, "$ref": "#/$defs/node"});
        assert_eq!(parameters(&tool("", looped), Detail::Likely), "_: { next?: any }");

        let mut doubling = json!({"$ref": "#/0"});
        for level in 0..500 {
            let next = json!({"$ref": format!("#/{}", level + 1)});
            doubling[level.to_string()] = json!({"properties": {"a": next, "b": next}});
        }
        assert!(tool("", doubling).for_openai().len() < 2 * MOST_BYTES_REFERRED);
    }
}
