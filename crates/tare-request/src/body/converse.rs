//! The body of a request to Amazon Bedrock's Converse API.

use serde_json::Value;
use tare_stream::{Api, js};

use super::{Block, Message, Request, Role, Tool, ToolForm, first_unread, is_not_text, text};
use crate::one_or_many;

/// Keys that only this API has beside `messages`.
pub(super) const OWN_KEYS: [&str; 4] =
    ["toolConfig", "inferenceConfig", "modelId", "additionalModelRequestFields"];

pub(super) fn read(body: &Value) -> Request {
    let (config, more) = (&body["toolConfig"], &body["additionalModelRequestFields"]);
    let tools = content(&config["tools"]).map(|tool| match tool.get("toolSpec") {
        Some(spec) => Tool::new(spec, ToolForm::Function(spec["inputSchema"]["json"].clone())),
        None => Tool::new(&tool["systemTool"], ToolForm::Provided),
    });
    let message = |it: &Value| Message::turn(Role::of(it), blocks(&it["content"]));
    let unread = || {
        first_unread(body, &[&OWN_KEYS[..], &["messages", "system"]].concat())
            .or_else(|| first_unread(more, &["thinking"]))
    };
    let has_other = content(&body["system"]).any(is_not_text);
    Request {
        model: body["modelId"].as_str().and_then(|id| crate::label(id.rsplit('/').next()?)),
        system: content(&body["system"]).map(|block| text(&block["text"])).collect(),
        tools: tools.collect(),
        messages: one_or_many(&body["messages"]).iter().map(message).collect(),
        tool_choice: ["auto", "any", "tool"]
            .into_iter()
            .find(|it| config["toolChoice"][it].is_object()),
        thinking: ["enabled", "adaptive"].into_iter().find(|it| more["thinking"]["type"] == *it),
        stored_prompt: body["promptVariables"].is_object().then_some("promptVariables"),
        uncounted_field: has_other.then(|| "system".to_owned()).or_else(unread),
        ..Request::empty(Api::BedrockConverse)
    }
}

/// The members of a list, without the marks for the cache.
fn content(list: &Value) -> impl Iterator<Item = &Value> {
    one_or_many(list).iter().filter(|member| member.get("cachePoint").is_none())
}

/// A block has one key, which says what it is.
fn blocks(list: &Value) -> Vec<Block> {
    let block = |block: &Value| match block.as_object().and_then(|it| it.iter().next()) {
        Some((key, inner)) => match key.as_str() {
            "text" => Block::Text(text(inner)),
            "json" => Block::Text(js::stringify(inner)),
            "toolUse" => Block::Call {
                name: text(&inner["name"]),
                arguments: js::stringify(&inner["input"]),
            },
            "toolResult" => {
                Block::Result { name: String::new(), blocks: blocks(&inner["content"]) }
            }
            "reasoningContent" => {
                Block::Thought(inner["reasoningText"]["text"].as_str().map(str::to_owned))
            }
            "image" => Block::Opaque("image"),
            "document" => Block::Opaque("file"),
            _ => Block::Opaque("other"),
        },
        None => Block::Opaque("other"),
    };
    content(list).map(block).collect()
}
