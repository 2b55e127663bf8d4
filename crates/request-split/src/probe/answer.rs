//! What the listener replies, in the format of each API. No reply ever calls a tool.

use serde_json::{Value, json};
use tare_request::Request;
use tare_stream::Api;

pub const JSON: &str = "application/json";
pub const REFUSAL: &str = r#"{"type":"error","error":{"type":"invalid_request_error","code":400,"message":"request-split took this request, and no model was called"}}"#;

/// The content type and the body of an answer that says "ok".
pub fn ok(request: &Request, streams: bool) -> (&'static str, String) {
    let model = request.model.as_deref().unwrap_or_default();
    let (whole, events) = match request.api {
        Api::Anthropic | Api::BedrockConverse => anthropic(model),
        Api::OpenaiChat => chat(model),
        Api::OpenaiResponses => responses(model),
        Api::Gemini => {
            let content = json!({"role": "model", "parts": [{"text": "ok"}]});
            let whole = json!({"candidates": [{"content": content, "finishReason": "STOP"}]});
            (whole.clone(), vec![whole])
        }
    };
    if !streams {
        return (JSON, whole.to_string());
    }
    let event = |event: &Value| match event["type"].as_str() {
        Some(kind) => format!("event: {kind}\ndata: {event}\n\n"),
        None => format!("data: {event}\n\n"),
    };
    let end = if request.api == Api::OpenaiChat { "data: [DONE]\n\n" } else { "" };
    ("text/event-stream", events.iter().map(event).collect::<String>() + end)
}

fn anthropic(model: &str) -> (Value, Vec<Value>) {
    let usage = json!({"input_tokens": 0, "output_tokens": 0});
    let message = |content, stop_reason: Option<&str>| {
        json!({"id": "msg_probe", "type": "message", "role": "assistant", "model": model,
            "content": content, "stop_reason": stop_reason, "usage": usage})
    };
    let events = vec![
        json!({"type": "message_start", "message": message(json!([]), None)}),
        json!({"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}}),
        json!({"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "ok"}}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage}),
        json!({"type": "message_stop"}),
    ];
    (message(json!([{"type": "text", "text": "ok"}]), Some("end_turn")), events)
}

fn chat(model: &str) -> (Value, Vec<Value>) {
    let completion = |object: &str, key: &str| {
        let choice = json!({"index": 0, key: {"role": "assistant", "content": "ok"}, "finish_reason": "stop"});
        json!({"id": "probe", "object": object, "created": 0, "model": model, "choices": [choice]})
    };
    (completion("chat.completion", "message"), vec![completion("chat.completion.chunk", "delta")])
}

fn responses(model: &str) -> (Value, Vec<Value>) {
    let item = json!({"id": "msg_probe", "type": "message", "role": "assistant", "status": "completed",
        "content": [{"type": "output_text", "text": "ok", "annotations": []}]});
    let response = |status: &str, output| {
        json!({"id": "resp_probe", "object": "response", "created_at": 0, "model": model,
            "status": status, "output": output})
    };
    let whole = response("completed", json!([item]));
    let events = vec![
        json!({"type": "response.created", "response": response("in_progress", json!([]))}),
        json!({"type": "response.output_item.done", "output_index": 0, "item": item}),
        json!({"type": "response.completed", "response": whole}),
    ];
    (whole, events)
}
