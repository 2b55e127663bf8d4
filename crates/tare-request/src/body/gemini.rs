//! The bodies of requests to Google's Gemini API: `generateContent`, which takes each key in two
//! spellings, and Interactions.

use serde_json::Value;
use tare_stream::{Api, js};

use super::{
    Block, Message, Request, Role, Tool, ToolForm, has_any, is_not_text, openai, schema_json, text,
    uncounted,
};
use crate::one_or_many;

pub(super) fn read(body: &Value) -> Request {
    // The arguments of Google's libraries have all but the messages under `config`.
    let field =
        |key| [body, &body["config"]].map(|it| get(it, key)).into_iter().find(|it| !it.is_null());
    let field = |key| field(key).unwrap_or(&Value::Null);
    let instruction = field("systemInstruction");
    let system = one_or_many(instruction.get("parts").unwrap_or(instruction));
    let calling = get(field("toolConfig"), "functionCallingConfig");
    let generation = body.get("config").unwrap_or(get(body, "generationConfig"));
    let groups = one_or_many(field("tools"));
    let functions = groups.iter().flat_map(|it| one_or_many(get(it, "functionDeclarations")));
    let has_output = |function| {
        ["response", "responseJsonSchema"].iter().any(|key| get(function, key).is_object())
    };
    let has = [
        ("systemInstruction", system.iter().any(is_not_text)),
        ("response", functions.clone().any(has_output)),
    ];
    let read =
        ["contents", "systemInstruction", "tools", "toolConfig", "generationConfig", "config"];
    Request {
        system: system.iter().map(|part| text(part.get("text").unwrap_or(part))).collect(),
        tools: groups.iter().flat_map(tools).collect(),
        messages: one_or_many(&body["contents"]).iter().map(message).collect(),
        tool_choice: ["auto", "any", "none"]
            .into_iter()
            .find(|mode| text(&calling["mode"]).eq_ignore_ascii_case(mode)),
        answer_schema: schema_json(get(generation, "responseJsonSchema"))
            .or_else(|| schema_json(get(generation, "responseSchema"))),
        stored_prompt: field("cachedContent").is_string().then_some("cachedContent"),
        uncounted_field: uncounted(&has, (body, &read), functions),
        ..Request::empty(Api::Gemini)
    }
}

/// An interaction has `model` and `input`, as a request to OpenAI's Responses API has.
pub(super) fn is_interaction(body: &Value, path: &str) -> bool {
    let own =
        ["system_instruction", "generation_config", "previous_interaction_id", "cached_content"];
    let is_step = |it: &Value| it["type"] == "user_input" || it["type"] == "text";
    has_any(body, &["model", "agent"])
        && has_any(body, &["input", "system_instruction"])
        && (path.ends_with("/interactions")
            || has_any(body, &own)
            || one_or_many(&body["input"]).iter().any(is_step))
}

pub(super) fn read_interaction(body: &Value) -> Request {
    let (tools, format) = (one_or_many(&body["tools"]), &body["response_format"]);
    let stored = ["previous_interaction_id", "cached_content", "agent"];
    let read = ["system_instruction", "input", "tools", "response_format", "generation_config"];
    let system = one_or_many(&body["system_instruction"]);
    let has = [("system_instruction", !system.iter().all(Value::is_string))];
    Request {
        system: system.iter().map(text).collect(),
        tools: tools.iter().flat_map(openai::tools).collect(),
        messages: one_or_many(&body["input"]).iter().map(step).collect(),
        answer_schema: schema_json(format.get("schema").unwrap_or(format)),
        stored_prompt: stored.into_iter().find(|key| !body[key].is_null()),
        uncounted_field: uncounted(&has, (body, &read), tools.iter()),
        ..Request::empty(Api::Gemini)
    }
}

/// A step of an interaction, a turn, or a bare piece of content.
fn step(step: &Value) -> Message {
    let said = |role| Message::turn(role, openai::content(step.get("content").unwrap_or(step)));
    let bare = |block| Message { role: Role::Assistant, is_turn: false, blocks: vec![block] };
    let (name, result) = (text(&step["name"]), &step["result"]);
    match step["type"].as_str() {
        Some("model_output") => said(Role::Assistant),
        Some("thought") => bare(Block::Thought(None)),
        Some("function_call") => {
            bare(Block::Call { name, arguments: js::stringify(&step["arguments"]) })
        }
        Some("function_result") if result.is_object() => {
            openai::result(name, vec![Block::Text(js::stringify(result))])
        }
        Some("function_result") => openai::result(name, openai::content(result)),
        _ => said(Role::of(step)),
    }
}

/// A member by its name in camel case, or by the same name in snake case.
fn get<'a>(object: &'a Value, key: &str) -> &'a Value {
    let is_it = |name: &str| name.replace('_', "").eq_ignore_ascii_case(key);
    let found = object.as_object().and_then(|members| members.iter().find(|(name, _)| is_it(name)));
    found.map_or(&Value::Null, |(_, value)| value)
}

/// Each key of a group holds functions, or else names a tool of Google's own.
fn tools(group: &Value) -> Vec<Tool> {
    let function = |declared: &Value| {
        let schema = [get(declared, "parametersJsonSchema"), &declared["parameters"]];
        let schema = schema.into_iter().find(|schema| !schema.is_null());
        Tool::new(declared, ToolForm::Function(schema.cloned().unwrap_or_default()))
    };
    let members = group.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    let of_member = |(key, value): (&String, &Value)| match key.as_str() {
        "functionDeclarations" | "function_declarations" => {
            one_or_many(value).iter().map(function).collect()
        }
        _ => vec![Tool { name: key.clone(), ..Tool::new(&Value::Null, ToolForm::Provided) }],
    };
    members.flat_map(of_member).collect()
}

fn message(content: &Value) -> Message {
    let parts = one_or_many(content.get("parts").unwrap_or(content));
    Message::turn(Role::of(content), parts.iter().map(block).collect())
}

fn block(part: &Value) -> Block {
    let (call, result) = (get(part, "functionCall"), get(part, "functionResponse"));
    let data = [get(part, "inlineData"), get(part, "fileData")];
    match part.as_str().or(part["text"].as_str()) {
        Some(thought) if part["thought"] == true => Block::Thought(Some(thought.to_owned())),
        Some(said) => Block::Text(said.to_owned()),
        None if call.is_object() => {
            Block::Call { name: text(&call["name"]), arguments: js::stringify(&call["args"]) }
        }
        None if result.is_object() => {
            let output = Block::Text(js::stringify(&result["response"]));
            let attached = one_or_many(&result["parts"]).iter().map(block);
            Block::Result {
                name: text(&result["name"]),
                blocks: [output].into_iter().chain(attached).collect(),
            }
        }
        None => match data.into_iter().find(|data| data.is_object()) {
            Some(data) if text(get(data, "mimeType")).starts_with("image/") => {
                Block::Opaque("image")
            }
            Some(_) => Block::Opaque("file"),
            None => Block::Opaque("other"),
        },
    }
}
