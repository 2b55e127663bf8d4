//! The input tokens that an API reports in its answer.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use crate::{one_or_many, parse};

/// From a whole answer as it was sent: JSON, server-sent events, or Amazon's binary events.
pub(super) fn in_answer(bytes: &[u8]) -> Option<u64> {
    let in_json = |json: &[u8]| in_value(&parse(str::from_utf8(json).ok()?).ok()?);
    let events = bytes.split(|byte| *byte == b'\n').filter_map(|line| line.strip_prefix(b"data:"));
    // The first figure is the request's own. Later ones add what the provider's tools read.
    [bytes].into_iter().chain(events).chain(amazon_events(bytes)).find_map(in_json)
}

/// The payload of each event. One has its own length, that of its headers and a checksum, in four
/// bytes each; then the headers, the payload and another checksum.
fn amazon_events(mut rest: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let length = |at: usize| Some(u32::from_be_bytes(*rest.get(at..)?.first_chunk()?) as usize);
        let (whole, headers) = (length(0)?, length(4)?);
        let payload = rest.get(headers.checked_add(12)?..whole.checked_sub(4)?)?;
        rest = rest.get(whole..)?;
        Some(payload)
    })
}

/// From an answer, an event or a list of events, also inside whatever a proxy put around it.
pub fn in_value(value: &Value) -> Option<u64> {
    let members = match value {
        Value::String(raw) => return in_answer(raw.as_bytes()),
        Value::Array(events) => return events.iter().find_map(in_value),
        other => other.as_object()?,
    };
    let googles = ["/usageMetadata/promptTokenCount", "/usage_metadata/prompt_token_count"];
    let on_amazon = || in_answer(&STANDARD.decode(value["bytes"].as_str()?).ok()?);
    // What the model wrote is under none of these keys, so it cannot pass for a bill.
    let leads_on = |key: &str| {
        let key = key.to_ascii_lowercase();
        ["message", "data", "interaction", "metadata"].contains(&key.as_str())
            || ["response", "body", "event"].iter().any(|word| key.contains(word))
    };
    in_usage(&value["usage"])
        .or_else(|| googles.iter().find_map(|it| count(value.pointer(it)?)))
        .or_else(on_amazon)
        .or_else(|| members.iter().filter(|it| leads_on(it.0)).find_map(|it| in_value(it.1)))
}

/// The keys of each API whose figures add up to all of the input. The first is always there.
const INPUT_KEYS: [&[&str]; 4] = [
    &["prompt_tokens"],
    &["total_input_tokens"],
    &["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"],
    &["inputTokens", "cacheWriteInputTokens", "cacheReadInputTokens"],
];

fn in_usage(usage: &Value) -> Option<u64> {
    // A turn of several passes, as when the advisor is asked, has their sum at the top.
    let first_pass = one_or_many(&usage["iterations"]).iter().find(|it| it["type"] == "message");
    let usage = first_pass.unwrap_or(usage);
    let keys = INPUT_KEYS.iter().find(|keys| count(&usage[keys[0]]).is_some())?;
    let sum = keys.iter().filter_map(|key| count(&usage[key])).try_fold(0, u64::checked_add);
    // No request is free: a gateway that does not count writes zeros.
    sum.filter(|tokens| *tokens > 0)
}

/// A proxy may have saved a count as `30.0` or as `"30"`.
fn count(value: &Value) -> Option<u64> {
    let whole = || value.as_f64().filter(|it| (0.0..1e15).contains(it) && it.fract() == 0.0);
    value.as_u64().or_else(|| Some(whole()? as u64)).or_else(|| value.as_str()?.parse().ok())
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
            r#"data: {"interaction":{"usage":{"total_input_tokens":120,"total_cached_tokens":64}}}"#,
            r#"{"usage":{"input_tokens":20.0,"cache_read_input_tokens":"100"}}"#,
            r#"{"usage":{"inputTokens":20,"cacheReadInputTokens":100}}"#,
            r#"{"usage":{"input_tokens":250,"iterations":[{"type":"message","input_tokens":120}]}}"#,
        ];
        for answer in answers {
            assert_eq!(in_answer(answer.as_bytes()), Some(120), "{answer}");
        }
        assert_eq!(in_answer(br#"{"error":{"type":"overloaded"}}"#), None);
        let quoted = br#"{"message":{"content":"{\"usage\":{\"input_tokens\":9}}"}}"#;
        assert_eq!(in_answer(quoted), None);
    }
}
