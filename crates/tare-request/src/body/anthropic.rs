//! The body of a request to Anthropic's Messages API.

use serde_json::Value;
use tare_stream::{Api, js};

use super::{
    Block, Message, Request, Role, Tool, ToolForm, has_any, is_not_text, schema_json, text,
    uncounted, unread_part,
};
use crate::one_or_many;

/// Whether a body with `messages` is for this API, and not for OpenAI's Chat Completions. A gateway
/// serves Claude in either format, so the model's name decides only when nothing else does.
pub(super) fn recognises(body: &Value) -> bool {
    let (tools, messages) = (one_or_many(&body["tools"]), one_or_many(&body["messages"]));
    let has_block = |kinds: &[&str]| {
        let mut blocks = messages.iter().flat_map(|message| one_or_many(&message["content"]));
        blocks.any(|block| kinds.iter().any(|kind| block["type"] == *kind))
    };
    let is_ours = has_any(body, &["system", "anthropic_version", "stop_sequences", "thread"])
        || tools.iter().any(|tool| tool.get("input_schema").is_some())
        || has_block(&["tool_use", "tool_result", "image", "document", "thinking"]);
    let is_openais = has_any(body, &["functions", "response_format", "stream_options"])
        || tools.iter().any(|tool| tool.get("function").is_some())
        || messages.first().is_some_and(|first| Role::of(first) == Role::System)
        || messages.iter().any(|one| one["role"] == "tool" || one.get("tool_calls").is_some())
        || has_block(&["image_url"]);
    is_ours || !is_openais && text(&body["model"]).contains("claude")
}

/// Reads a body of this API.
pub fn read(body: &Value) -> Request {
    let one_of = |value: &Value, words: &[&'static str]| {
        words.iter().copied().find(|word| value["type"] == *word)
    };
    let system =
        one_or_many(&body["system"]).iter().map(|block| block.get("text").unwrap_or(block));
    let format = body.get("output_format").unwrap_or(&body["output_config"]["format"]);
    let has_examples = |tool: &Value| !one_or_many(&tool["input_examples"]).is_empty();
    let has = [
        ("system", one_or_many(&body["system"]).iter().any(is_not_text)),
        ("input_examples", one_or_many(&body["tools"]).iter().any(has_examples)),
        ("tools", !one_or_many(&body["tools"]).iter().all(Value::is_object)),
        ("task_budget", !body["output_config"]["task_budget"].is_null()),
    ];
    let read = [
        "system",
        "tools",
        "messages",
        "output_format",
        "output_config",
        "mcp_servers",
        "container",
    ];
    let is_continued = body["thread"].is_object() && body["thread"]["type"] != "create";
    let stored =
        [("mcp_servers", &body["mcp_servers"]), ("container", &body["container"]["skills"])];
    Request {
        system: system.map(text).collect(),
        tools: one_or_many(&body["tools"]).iter().map(tool).collect(),
        messages: one_or_many(&body["messages"]).iter().map(whole_message).collect(),
        tool_choice: one_of(&body["tool_choice"], &["auto", "any", "tool", "none"]),
        thinking: one_of(&body["thinking"], &["enabled", "adaptive"]),
        answer_schema: schema_json(&format["schema"]),
        stored_prompt: stored
            .into_iter()
            .find(|it| !one_or_many(it.1).is_empty())
            .map(|it| it.0)
            .or(is_continued.then_some("thread")),
        uncounted_field: uncounted(&has, (body, &read), one_or_many(&body["tools"]).iter()),
        ..Request::empty(Api::Anthropic)
    }
}

fn tool(definition: &Value) -> Tool {
    let is_provided = definition["type"].as_str().is_some_and(|kind| kind != "custom");
    match definition.get("input_schema") {
        None if is_provided => Tool::new(definition, ToolForm::Provided),
        schema => Tool::new(definition, ToolForm::Function(schema.cloned().unwrap_or_default())),
    }
}

/// Reads one of its messages.
pub fn message(message: &Value) -> Message {
    Message::turn(Role::of(message), blocks(&message["content"]))
}

fn whole_message(sent: &Value) -> Message {
    let mut message = message(sent);
    message.blocks.extend(unread_part(sent));
    message
}

fn blocks(content: &Value) -> Vec<Block> {
    one_or_many(content).iter().map(block).collect()
}

fn block(block: &Value) -> Block {
    if let Value::String(text) = block {
        return Block::Text(text.clone());
    }
    match block["type"].as_str().unwrap_or("text") {
        "text" if block["text"].is_string() => Block::Text(text(&block["text"])),
        "tool_use" | "server_tool_use" | "mcp_tool_use" => {
            Block::Call { name: text(&block["name"]), arguments: js::stringify(&block["input"]) }
        }
        "tool_result" | "mcp_tool_result" => {
            Block::Result { name: String::new(), blocks: blocks(&block["content"]) }
        }
        "tool_reference" => Block::Loads(text(&block["tool_name"])),
        "tool_addition" => Block::Loads(text(&block["tool"]["name"])),
        "thinking" | "redacted_thinking" => {
            Block::Thought(Some(text(&block["thinking"])).filter(|text| !text.is_empty()))
        }
        "document" if block["source"]["type"] == "text" => {
            let parts = [&block["title"], &block["context"], &block["source"]["data"]];
            Block::Text(Vec::from_iter(parts.iter().filter_map(|it| it.as_str())).join("\n"))
        }
        "document" => Block::Opaque("file"),
        "image" => Block::Opaque("image"),
        _ => Block::Opaque("other"),
    }
}
