//! A tool, and the forms in which the APIs show it to their models.

pub(super) mod anthropic;
pub(super) mod openai;
mod unused;

use serde_json::Value;
use tare_stream::js;

/// What the four APIs call a tool's schema.
const SCHEMA_FIELDS: [&str; 4] =
    ["input_schema", "parameters", "parametersJsonSchema", "parameters_json_schema"];
/// Fields that steer the API, and that no model is shown.
const UNSHOWN_FIELDS: [&str; 6] = [
    "type",
    "strict",
    "cache_control",
    "defer_loading",
    "eager_input_streaming",
    "allowed_callers",
];

/// The parts of a tool that a model is shown.
#[derive(Clone, Debug, PartialEq)]
pub struct ShownTool {
    /// Its name as it is sent.
    pub name: String,
    /// Its description, which may be empty.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub schema: Option<Value>,
}

impl ShownTool {
    /// Takes apart the JSON of a function tool of any of the four APIs, if `text` is that.
    ///
    /// ```
    /// let sent = r#"{"type":"function","function":{"name":"ping","parameters":{"b":1,"a":2}}}"#;
    /// let tool = tare_tokens::ShownTool::parse(sent).unwrap();
    /// assert_eq!(
    ///     tool.for_claude(),
    ///     r#"<function>{"name": "ping", "parameters": {"a": 2, "b": 1}}</function>"#
    /// );
    /// assert_eq!(tool.for_openai(), "type ping = () => any;\n\n");
    /// ```
    pub fn parse(text: &str) -> Option<Self> {
        let Value::Object(mut fields) = js::parse(text).ok()? else { return None };
        if fields.get("type").is_some_and(|kind| kind != "function" && kind != "custom") {
            return None;
        }
        // Chat Completions wraps it.
        match fields.remove("function") {
            Some(Value::Object(inner)) => fields.extend(inner),
            Some(_) => return None,
            None => {}
        }
        let mut string = |key| match fields.remove(key) {
            Some(Value::String(string)) => Some(string),
            None | Some(Value::Null) => Some(String::new()),
            Some(_) => None,
        };
        let (name, description) = (string("name")?, string("description")?);
        let schema = SCHEMA_FIELDS.into_iter().find_map(|key| fields.remove(key));
        // Any other field would be left out of the model's form, and so out of the count.
        let is_whole = fields.keys().all(|key| UNSHOWN_FIELDS.contains(&key.as_str()));
        (!name.is_empty() && is_whole).then_some(Self { name, description, schema })
    }

    /// The line in which Claude is shown it.
    pub fn for_claude(&self) -> String {
        anthropic::line(self, &self.schema.as_ref().map(anthropic::spaced_json).unwrap_or_default())
    }

    /// The TypeScript declaration in which OpenAI's models are shown it.
    pub fn for_openai(&self) -> String {
        openai::declaration(self, openai::Detail::Likely)
    }
}

/// A tool's schema as a model is shown it.
#[derive(Default)]
pub(super) struct Schema<'a> {
    pub whole: String,
    /// The name and the text of each property at its top.
    pub properties: Vec<(&'a str, String)>,
}

impl<'a> Schema<'a> {
    /// As JSON that `write` spells, with `colon` after each key.
    pub fn as_json(tool: &'a ShownTool, write: fn(&Value) -> String, colon: &str) -> Self {
        let Some(schema) = &tool.schema else { return Self::default() };
        let text = |name: &str, value| [&write(&name.into()), colon, &write(value)].concat();
        let properties = properties(schema).map(|(name, value)| (name, text(name, value)));
        Self { whole: write(schema), properties: properties.collect() }
    }
}

fn properties(schema: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let properties = schema["properties"].as_object().into_iter().flatten();
    properties.map(|(name, property)| (name.as_str(), property))
}
