//! The input tokens that an API reports in its answer.

use serde_json::Value;

use crate::parse;

/// From a whole answer: one JSON value, or a series of server-sent events.
pub(super) fn in_answer(text: &str) -> Option<u64> {
    if let Ok(value) = parse(text) {
        return in_value(&value);
    }
    let events = text.lines().filter_map(|line| line.strip_prefix("data:"));
    // The first figure is the request's own. Later ones add what the provider's tools read.
    events.filter_map(|data| parse(data).ok()).find_map(|event| in_value(&event))
}

/// From an answer, an event or a list of events.
pub fn in_value(value: &Value) -> Option<u64> {
    if let Some(events) = value.as_array() {
        return events.iter().find_map(in_value);
    }
    [value, &value["message"], &value["response"]].into_iter().find_map(|holder| {
        let googles = ["/usageMetadata/promptTokenCount", "/usage_metadata/prompt_token_count"];
        in_usage(&holder["usage"])
            .or_else(|| googles.iter().find_map(|it| holder.pointer(it)?.as_u64()))
    })
}

/// Anthropic leaves cached tokens out of `input_tokens`. OpenAI has them in it.
fn in_usage(usage: &Value) -> Option<u64> {
    let cached = ["cache_creation_input_tokens", "cache_read_input_tokens"];
    let with_cached = || {
        let mut cached = cached.iter().filter_map(|key| usage[key].as_u64());
        cached.try_fold(usage["input_tokens"].as_u64()?, u64::checked_add)
    };
    // No request is free: a gateway that does not count writes zeros.
    usage["prompt_tokens"].as_u64().or_else(with_cached).filter(|tokens| *tokens > 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_api_reports_in_its_own_way() {
        let answers = [
            r#"{"usage":{"input_tokens":2,"cache_read_input_tokens":100,"cache_creation_input_tokens":18}}"#,
            "event: message_start\r\ndata: {\"message\":{\"usage\":{\"input_tokens\":120}}}\r\n\r\n",
            "data: {\"usage\":null}\n\ndata: {\"usage\":{\"prompt_tokens\":120}}\n\ndata: [DONE]\n",
            r#"data: {"response":{"usage":{"input_tokens":120,"input_tokens_details":{"cached_tokens":64}}}}"#,
            r#"{"usage_metadata":{"prompt_token_count":120}}"#,
            r#"[{"candidates":[]},{"usageMetadata":{"promptTokenCount":120}}]"#,
        ];
        for answer in answers {
            assert_eq!(in_answer(answer), Some(120), "{answer}");
        }
        assert_eq!(in_answer(r#"{"error":{"type":"overloaded"}}"#), None);
    }
}
