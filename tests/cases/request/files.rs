//! Saved bodies and HAR files, from programs that we do not know.

use serde_json::{Value, json};
use tare_tests::{Outcome, Scratch, utf16};

use super::{SECRET, floors, said, split, split_body, text, tool, upfront};

const TOOL: &str = r#"{"name":"look","description":"Filler.","input_schema":{"type":"object"}}"#;

fn bodies() -> [(&'static str, Value); 4] {
    let function =
        json!({"name": "look", "description": "Filler.", "parameters": {"type": "object"}});
    let mut flat = function.clone();
    flat["type"] = "function".into();
    let user = json!({"role": "user", "content": SECRET});
    [
        (
            "anthropic",
            json!({"model": "claude-opus-5", "system": "Be brief.", "tools": [tool("look")], "messages": [user]}),
        ),
        (
            "openai-chat",
            json!({"model": "gpt-5", "tools": [{"type": "function", "function": function}],
            "messages": [{"role": "system", "content": "Be brief."}, user]}),
        ),
        (
            "openai-responses",
            json!({"model": "gpt-5", "instructions": "Be brief.", "tools": [flat], "input": SECRET}),
        ),
        (
            "gemini",
            json!({"system_instruction": {"parts": [{"text": "Be brief."}]},
            "tools": [{"functionDeclarations": [function]}], "contents": [{"parts": [{"text": SECRET}]}]}),
        ),
    ]
}

/// Gemini's Interactions API, and Bedrock's Converse.
fn newer_bodies() -> [(&'static str, Value); 2] {
    let [_, _, (_, responses), _] = bodies();
    let spec = json!({"name": "look", "description": "Filler.", "inputSchema": {"json": {"type": "object"}}});
    let mark = json!({"cachePoint": {"type": "default"}});
    [
        (
            "gemini",
            json!({"model": "gemini-3.5-flash", "system_instruction": "Be brief.", "tools": responses["tools"],
            "input": [{"type": "user_input", "content": [text(SECRET)]}]}),
        ),
        (
            "bedrock-converse",
            json!({"system": [{"text": "Be brief."}, mark], "toolConfig": {"tools": [{"toolSpec": spec}, mark]},
            "messages": [{"role": "user", "content": [{"text": SECRET}]}]}),
        ),
    ]
}

#[test]
fn each_api_gives_the_same_items() {
    for (api, body) in bodies().into_iter().chain(newer_bodies()) {
        let outcome = split_body(&body);
        assert_eq!(outcome.one("request")["api"], api);
        assert_eq!(outcome.one("client")["client"], "unknown");
        assert_eq!(upfront(&outcome, "builtin", "system"), "Be brief.", "{api}");
        assert_eq!(upfront(&outcome, "tool", "look"), TOOL, "{api}");
        assert_eq!(said(&outcome), SECRET.len() as u64, "{api}");
    }
}

#[test]
fn the_way_that_a_file_is_saved_makes_no_difference() {
    let [(_, body), ..] = bodies();
    let pretty = format!("{body:#}").replace('\n', "\r\n");
    let scratch = Scratch::new();
    let outputs =
        [body.to_string().into_bytes(), format!("\u{feff}{pretty}").into_bytes(), utf16(&pretty)]
            .map(|bytes| split(scratch.write_bytes("project/b", &bytes), &["b"]).exits(0).stdout);
    assert_eq!([&outputs[0]; 2], [&outputs[1], &outputs[2]]);
}

fn entry(body: &Value, billed: u64) -> Value {
    let event =
        json!({"message": {"usage": {"input_tokens": 2, "cache_read_input_tokens": billed - 2}}});
    let secret = [json!({"name": "x-api-key", "value": SECRET})];
    json!({
        "request": {"method": "POST", "url": format!("https://u:{SECRET}@api.example/v1/messages?key={SECRET}"),
            "headers": secret, "cookies": secret, "postData": {"text": body.to_string()}},
        "response": {"headers": secret, "content": {"text": format!("event: message_start\ndata: {event}\n\n")}},
    })
}

#[test]
fn of_a_har_file_the_main_request_is_taken_with_its_bill_and_no_header() {
    let [(_, main), ..] = bodies();
    let title = json!({"model": "claude-haiku-4-5", "system": "Name this. ".repeat(50), "messages": main["messages"]});
    let page = json!({"request": {"method": "GET", "url": "https://example.org/"}});
    let scratch = Scratch::new();
    scratch.write(
        "project/a.har",
        json!({"log": {"entries": [page, entry(&title, 30), entry(&main, 400)]}}),
    );

    let outcome = split(&scratch, &["a.har"]).exits(0);
    assert_eq!(outcome.one("request")["billed"], 400);
    outcome.warning("holds 2 requests, and number 2 is counted");
    assert_eq!(floors(&outcome)[0]["settle"], "give --nth 2", "the other has the longer prompt");
    assert_eq!(floors(&split(&scratch, &["a.har", "--nth", "2"])), [Value::Null; 0]);
    assert_eq!(split(&scratch, &["a.har", "--nth", "1"]).exits(0).one("request")["billed"], 30);
    split(&scratch, &["a.har", "--nth", "3"]).exits(2).complains("is number 2");
}

#[test]
fn a_request_of_a_har_file_that_has_no_body_leaves_a_lower_bound() {
    let [(_, body), ..] = bodies();
    let bare = json!({"request": {"method": "POST", "url": "https://api.example/v1/messages"}});
    let outcome = split_body(&json!({"log": {"entries": [entry(&body, 9), bare]}}));
    assert_eq!(floors(&outcome)[0]["settle"], "give --nth 1");
}

#[test]
fn of_a_log_no_request_is_passed_over_in_silence() {
    let [(_, body), ..] = bodies();
    let logged =
        |body: Value| json!({"type": "llm", "sessionId": "a", "url": "/v1/messages", "body": body});
    assert_eq!(upfront(&split_body(&logged(body.to_string().into())), "tool", "look"), TOOL);
    let answer = logged(json!({"usage": {"input_tokens": 9}}));
    assert_eq!(floors(&split_body(&json!([body, answer]))), [Value::Null; 0]);
    let unknown = json!({"url": "/model/x/invoke", "body": {"inputText": "Hello."}});
    let stored = json!({"prompt": {"id": "pmpt_1"}});
    for other in [logged("{\"messages\": [".into()), unknown, stored] {
        assert_eq!(floors(&split_body(&json!([body, other])))[0]["settle"], "give --nth 1");
    }
}

#[test]
fn a_deferred_tool_does_not_make_a_request_the_largest() {
    let [(_, mut light), ..] = bodies();
    let mut heavy = light.clone();
    heavy["system"] = "Be very brief.".into();
    let deferred = json!({"name": "d", "description": "Long. ".repeat(99), "defer_loading": true});
    light["tools"] = json!([tool("look"), deferred]);
    assert_eq!(upfront(&split_body(&json!([light, heavy])), "builtin", "system"), "Be very brief.");
}

#[test]
fn a_field_that_is_billed_is_counted_or_leaves_a_lower_bound() {
    let [anthropic, chat, responses, gemini] = bodies().map(|(_, body)| body);
    let with = |body: &Value, pointer: &str, key: &str, value: Value| {
        let mut body = body.clone();
        body.pointer_mut(pointer).unwrap()[key] = value;
        split_body(&body)
    };
    let file = json!([{"fileData": {"fileUri": "a.pdf"}}]);
    let function = "/tools/0/functionDeclarations/0";
    for (outcome, field) in [
        (with(&anthropic, "/tools/0", "input_examples", json!([{"a": 1}])), "input_examples"),
        (with(&anthropic, "", "container", json!({"skills": [{"skill_id": "pdf"}]})), "container"),
        (with(&responses, "", "previous_response_id", "resp_1".into()), "previous_response_id"),
        (with(&anthropic, "", "thread", json!({"type": "continue"})), "thread"),
        (
            with(&anthropic, "", "output_config", json!({"task_budget": {"total": 9}})),
            "task_budget",
        ),
        (with(&anthropic, "/tools/0", "guide", "Look twice. ".repeat(40).into()), "guide"),
        (with(&chat, "", "web_search_options", json!({})), "web_search_options"),
        (with(&responses, "/tools/0", "output_schema", json!({})), "output_schema"),
        (with(&responses, "", "previous_interaction_id", "i".into()), "previous_interaction_id"),
        (with(&gemini, function, "response", json!({"type": "object"})), "response"),
        (with(&gemini, "/system_instruction", "parts", file), "systemInstruction"),
    ] {
        assert_eq!(floors(&outcome)[0]["subject"], format!("request:{field}"));
    }
    let format = json!({"json_schema": {"description": "A list.", "schema": {}}});
    let outcome = with(&chat, "", "response_format", format);
    assert_eq!(upfront(&outcome, "builtin", "answer-schema"), "A list.{}");
    let document =
        json!({"type": "document", "context": "abc", "source": {"type": "text", "data": "de"}});
    assert_eq!(said(&with(&anthropic, "/messages/0", "content", json!([document]))), 6);
    let config = json!({"system_instruction": "Be brief.", "tools": gemini["tools"]});
    let outcome = split_body(&json!({"contents": gemini["contents"], "config": config}));
    assert_eq!(
        [upfront(&outcome, "builtin", "system"), upfront(&outcome, "tool", "look")],
        ["Be brief.", TOOL]
    );
}

#[test]
fn no_limit_passes_on_a_count_that_the_model_or_the_bill_leaves_in_doubt() {
    let [(_, mut body), ..] = bodies();
    let gate = |saved: Value, max: u64| {
        let line = format!("request-split b | tok-count | verdict --max-whole {max}");
        Scratch::new().write("project/b", saved).shell(&line)
    };
    gate(json!({"body": body, "billed": 400}), 1000).exits(0);
    gate(json!({"body": body, "billed": 9000}), 1000).exits(2).complains("billed 9,000");

    body.as_object_mut().unwrap().remove("model");
    body["system"] = "word ".repeat(4000).into();
    gate(body.clone(), 20_000).exits(0).warning("give --model");
    gate(body, 6000).exits(2);
}

#[test]
fn an_image_leaves_the_conversation_a_lower_bound() {
    let [(_, mut body), ..] = bodies();
    let image = json!({"type": "image", "source": {"type": "base64", "data": SECRET}});
    body["messages"][0]["content"] = json!([image, text("abc")]);
    let scratch = Scratch::new();
    let outcome = split(scratch.write("project/b", &body), &["b"]).exits(0);
    let parts: Vec<_> = outcome
        .all("message")
        .iter()
        .map(|it| (it["of"].clone(), it["uncounted"] == true))
        .collect();
    assert_eq!(parts, [("user".into(), false), ("image".into(), true)]);
    let total = scratch.shell("request-split b | tok-count | verdict").exits(0).one("total");
    assert!(total["floors"].to_string().contains("conversation"), "{total}");
}

#[test]
fn a_file_without_a_request_is_refused_and_not_quoted() {
    let deep = format!("{}{}", "[".repeat(100_000), "]".repeat(100_000));
    let empty_har = r#"{"log":{"entries":[]}}"#;
    for content in ["", SECRET, &format!("{{\"a\":\"{SECRET}\"}}"), "{\"messages\":[", empty_har] {
        split(Scratch::new().write("project/b", content), &["b"]).exits(2).complains("HAR file");
    }
    split(Scratch::new().write("project/b", deep), &["b"]).exits(2).complains("100");
    let many = format!("[{}0]", "0,".repeat(2_000_000));
    split(Scratch::new().write("project/b", many), &["b"]).exits(2).complains("2 million values");
    split(&Scratch::new(), &[]).exits(2).complains("--last");
}

/// The stream without the records that say where the request came from.
fn items(outcome: &Outcome) -> Vec<Value> {
    outcome
        .records()
        .into_iter()
        .filter(|it| it["kind"] != "request" && it["kind"] != "client")
        .collect()
}

#[test]
fn a_request_is_found_wherever_a_proxy_nests_it() {
    let [(_, claude), _, _, (_, gemini)] = bodies();
    let google = json!({"model": "gemini-2.5-pro", "project": "orchard", "request": gemini});
    let stream = "event: message_start\ndata: {\"message\":{\"usage\":{\"input_tokens\":77}}}\n\n";
    let tap =
        json!({"method": "POST", "path": "/v1internal:streamGenerateContent", "body": google});
    let usage = json!({"response": {"usageMetadata": {"promptTokenCount": 77}}});
    for (bare, wrapped) in [
        (&google, json!({"request": tap, "response": {"status": 200, "body": usage}})),
        (
            &claude,
            json!({"type": "entry", "raw": {"request_body": claude, "response_body": stream}}),
        ),
        (&claude, json!({"path": "/v1/messages", "requestBody": claude, "responseBody": stream})),
        (&claude, json!({"request": {"body": claude}, "response": {"body_raw": stream}})),
        (
            &claude,
            json!({"calls": [{"sent": claude.to_string(), "response": stream}], "chat": {"messages": []}}),
        ),
    ] {
        let outcome = split_body(&wrapped);
        assert_eq!(items(&outcome), items(&split_body(bare)), "{wrapped}");
        assert_eq!(outcome.one("request")["billed"], 77, "{wrapped}");
    }
    assert_eq!(split_body(&google).one("request")["model"], "gemini-2.5-pro");
}

#[test]
fn no_limit_passes_on_a_body_with_a_large_field_that_is_not_read() {
    let pears = "Count the pears. ".repeat(400);
    for (api, mut body) in bodies().into_iter().chain(newer_bodies()) {
        body["metadata"] = json!({"user_id": pears});
        assert_eq!(floors(&split_body(&body)), [Value::Null; 0], "{api}");
        body["preamble"] = pears.as_str().into();
        assert_eq!(floors(&split_body(&body))[0]["subject"], "request:preamble", "{api}");
        let line = "request-split b | tok-count | verdict --max-whole 1000";
        Scratch::new().write("project/b", &body).shell(line).exits(2).complains("`preamble`");
    }
}

#[test]
fn the_frames_of_a_websocket_are_joined_into_whole_requests() {
    let [_, _, (_, mut first), _] = bodies();
    let rule = json!({"role": "developer", "content": "Be brief."});
    (first["instructions"], first["input"]) = (Value::Null, json!([rule]));
    let mut second = first.clone();
    first["generate"] = false.into();
    second["previous_response_id"] = "resp_1".into();
    second["input"] = json!([{"role": "user", "content": SECRET}]);
    let done = |id: &str, billed: u64| json!({"type": "response.completed", "response": {"id": id, "usage": {"input_tokens": billed}}});
    let frames = [
        ("send", first),
        ("receive", done("resp_1", 40)),
        ("send", second),
        ("receive", done("resp_2", 55)),
    ]
    .map(|(way, data)| json!({"type": way, "opcode": 1, "data": data.to_string()}));
    let opening = json!({"method": "GET", "url": "wss://api.example/v1/responses"});
    let outcome = split_body(
        &json!({"log": {"entries": [{"request": opening, "_webSocketMessages": frames}]}}),
    );
    assert_eq!(outcome.one("request")["billed"], 55);
    assert_eq!(upfront(&outcome, "builtin", "system"), "Be brief.");
    assert_eq!((said(&outcome), floors(&outcome)), (SECRET.len() as u64, vec![]));
}

#[test]
fn the_bill_is_read_from_amazons_binary_events() {
    // Two events with no headers, of which the second holds {"usage":{"inputTokens":77}}.
    let events =
        "AAAAEgAAAAB/AhuLe30vkmH6AAAALAAAAABhEx1seyJ1c2FnZSI6eyJpbnB1dFRva2VucyI6Nzd9fYr92rE=";
    let [.., (_, converse)] = newer_bodies();
    let url = "https://bedrock.example/model/us.anthropic.claude-opus-5/converse-stream";
    let entry = json!({
        "request": {"method": "POST", "url": url, "postData": {"text": converse.to_string()}},
        "response": {"content": {"encoding": "base64", "text": events}},
    });
    let request = split_body(&json!({"log": {"entries": [entry]}})).one("request");
    assert_eq!(
        (&request["billed"], &request["model"]),
        (&77.into(), &"us.anthropic.claude-opus-5".into())
    );
}

#[test]
fn a_refusal_names_its_cause() {
    for (body, cause) in
        [("", "missing"), ("\u{1f}\u{8b}x", "compressed"), (r#"{"prompt":"a"}"#, "format")]
    {
        let sent = json!({"method": "POST", "url": "https://a.example/model/x/invoke", "postData": {"text": body}});
        let har = json!({"log": {"entries": [{"request": sent}]}});
        split(Scratch::new().write("project/b", har), &["b"]).exits(2).complains(cause);
    }
}
