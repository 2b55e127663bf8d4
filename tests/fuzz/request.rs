//! Any JSON, and any text in any place of a known client's request, is cut without a panic.
#![no_main]

use serde_json::json;
use tare_request::log;
use tare_setup::request::weight;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut parts = text.split('\0');
    let [system, first, notes] = std::array::from_fn(|_| parts.next().unwrap_or_default());
    let built = json!({
        "system": system,
        "tools": [{"name": "task", "description": notes, "input_schema": {}}],
        "messages": [
            {"role": "user", "content": [first, notes, "hi"]},
            {"role": "system", "content": notes},
            {"role": "assistant", "content": "ok"},
            {"role": "user", "content": [{"type": "tool_result", "content": first}]},
            {"role": "system", "content": first},
        ],
    });
    let mut entries = Vec::new();
    for json in [text, &built.to_string()] {
        let _ = log::read(json, &mut |entry| entries.push(entry));
    }
    for recorded in entries.into_iter().flatten() {
        for client in tare_clients::CLIENTS {
            weight(client, &recorded);
        }
    }
});
