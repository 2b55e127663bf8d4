//! The bodies of requests to OpenAI's Chat Completions and Responses APIs.

use serde_json::{Value, json};
use tare_stream::Api;

use super::{
    Block, Message, Request, Role, Tool, ToolForm, schema_json, text, uncounted, unread_part,
};
use crate::one_or_many;

pub(super) fn read_chat(body: &Value) -> Request {
    let definitions = one_or_many(&body["tools"]).iter().chain(one_or_many(&body["functions"]));
    let has = [("web_search_options", body["web_search_options"].is_object())];
    let read = ["messages", "tools", "functions", "response_format", "tool_choice", "prediction"];
    Request {
        uncounted_field: uncounted(&has, (body, &read), definitions.clone().flat_map(leaves)),
        tools: definitions.flat_map(tools).collect(),
        messages: one_or_many(&body["messages"]).iter().map(chat_message).collect(),
        tool_choice: tool_choice(&body["tool_choice"]),
        answer_schema: answer_schema(&body["response_format"]["json_schema"]),
        ..Request::empty(Api::OpenaiChat)
    }
}

/// `input` alone says little: a request for embeddings has it too, and so has many a log line.
pub(super) fn is_for_responses(body: &Value) -> bool {
    let is_item = |item: &Value| item["role"].is_string() || item["type"].is_string();
    let has_input = body["input"].is_string()
        || body["input"].as_array().is_some_and(|items| items.iter().all(is_item));
    let model = body["model"].as_str();
    model.is_some_and(|model| !model.contains("embedding")) && has_input
        || body["prompt"]["id"].is_string()
}

pub(super) fn read_responses(body: &Value) -> Request {
    let (added, items): (Vec<_>, Vec<_>) =
        one_or_many(&body["input"]).iter().partition(|item| item["type"] == "additional_tools");
    let definitions =
        [body].into_iter().chain(added).flat_map(|holder| one_or_many(&holder["tools"]));
    let mut messages: Vec<_> = items.into_iter().map(responses_item).collect();
    // Stored messages may open with instructions, which are part of the fixed load.
    let history =
        ["previous_response_id", "conversation"].into_iter().find(|it| !body[it].is_null());
    if history.is_some() {
        let blocks = vec![Block::Opaque("stored-history")];
        messages.push(Message { role: Role::User, is_turn: false, blocks });
    }
    let functions = || definitions.clone().flat_map(leaves);
    let has = [
        ("instructions", !body["instructions"].is_string() && !body["instructions"].is_null()),
        ("output_schema", functions().any(|it| it["output_schema"].is_object())),
    ];
    let read = ["instructions", "input", "tools", "text", "tool_choice", "prompt"];
    Request {
        uncounted_field: uncounted(&has, (body, &read), functions()),
        system: vec![text(&body["instructions"])],
        tools: definitions.flat_map(tools).collect(),
        messages,
        tool_choice: tool_choice(&body["tool_choice"]),
        answer_schema: answer_schema(&body["text"]["format"]),
        stored_prompt: body["prompt"].is_object().then_some("prompt").or(history),
        ..Request::empty(Api::OpenaiResponses)
    }
}

/// The schema of a format for the answer, after any description of it.
fn answer_schema(format: &Value) -> Option<String> {
    Some(text(&format["description"]) + &schema_json(&format["schema"])?)
}

/// The objects in a definition that describe a function of the caller's.
fn leaves(definition: &Value) -> Vec<&Value> {
    match definition["type"].as_str().unwrap_or("function") {
        "namespace" => one_or_many(&definition["tools"]).iter().flat_map(leaves).collect(),
        kind @ ("function" | "custom") => vec![definition.get(kind).unwrap_or(definition)],
        _ => Vec::new(),
    }
}

/// One tool, or a namespace's heading and then its tools.
pub(super) fn tools(definition: &Value) -> Vec<Tool> {
    let kind = definition["type"].as_str().unwrap_or("function");
    let inner = definition.get(kind).filter(|inner| inner.is_object()).unwrap_or(definition);
    let form = match kind {
        // A search that the client runs is described like a function.
        "function" | "tool_search" if kind == "function" || inner["parameters"].is_object() => {
            ToolForm::Function(inner["parameters"].clone())
        }
        // Its input is free text, and the grammar for that text stands where a schema would.
        "custom" => ToolForm::Function(match &inner["format"] {
            Value::Null => Value::Null,
            format => json!({"format": format}),
        }),
        "namespace" => {
            let heading = Tool::new(definition, ToolForm::Namespace);
            let members = one_or_many(&definition["tools"]).iter().flat_map(tools);
            let namespace = Some(heading.name.clone());
            let members = members.map(|tool| Tool { namespace: namespace.clone(), ..tool });
            return [heading].into_iter().chain(members).collect();
        }
        _ => ToolForm::Provided,
    };
    vec![Tool::new(inner, form)]
}

fn tool_choice(choice: &Value) -> Option<&'static str> {
    match choice.as_str().or(choice["mode"].as_str()) {
        Some("auto") => Some("auto"),
        Some("required") => Some("any"),
        Some("none") => Some("none"),
        _ => choice.is_object().then_some("tool"),
    }
}

fn chat_message(message: &Value) -> Message {
    let (role, mut blocks) = (Role::of(message), content(&message["content"]));
    blocks.extend(unread_part(message));
    if role == Role::Tool {
        return result(text(&message["name"]), blocks);
    }
    blocks.retain(|block| !matches!(block, Block::Text(text) if text.is_empty()));
    let calls =
        one_or_many(&message["tool_calls"]).iter().chain(one_or_many(&message["function_call"]));
    let calls: Vec<_> =
        calls.map(|one| call(one.get("function").or(one.get("custom")).unwrap_or(one))).collect();
    let is_turn = !blocks.is_empty() || calls.is_empty();
    Message { role, is_turn, blocks: [blocks, calls].concat() }
}

fn responses_item(item: &Value) -> Message {
    let bare = |block| Message { role: Role::Assistant, is_turn: false, blocks: vec![block] };
    match item["type"].as_str().unwrap_or("message") {
        "message" => Message::turn(Role::of(item), content(item.get("content").unwrap_or(item))),
        "function_call" | "custom_tool_call" => bare(call(item)),
        "function_call_output" | "custom_tool_call_output" => {
            result(String::new(), content(&item["output"]))
        }
        "reasoning" => bare(Block::Thought(None)),
        _ => bare(Block::Opaque("other")),
    }
}

fn call(call: &Value) -> Block {
    let arguments = text(call.get("arguments").unwrap_or(&call["input"]));
    Block::Call { name: text(&call["name"]), arguments }
}

pub(super) fn result(name: String, blocks: Vec<Block>) -> Message {
    Message { role: Role::Tool, is_turn: false, blocks: vec![Block::Result { name, blocks }] }
}

pub(super) fn content(content: &Value) -> Vec<Block> {
    let block = |part: &Value| {
        let said = part.as_str().or(part["text"].as_str()).or(part["refusal"].as_str());
        match (said, part["type"].as_str()) {
            (Some(said), _) => Block::Text(said.to_owned()),
            (_, Some("image_url" | "input_image" | "image")) => Block::Opaque("image"),
            (_, Some("input_audio")) => Block::Opaque("audio"),
            (_, Some("file" | "input_file")) => Block::Opaque("file"),
            _ => Block::Opaque("other"),
        }
    };
    one_or_many(content).iter().map(block).collect()
}
