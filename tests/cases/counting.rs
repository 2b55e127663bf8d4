//! tok-count on a stream.

use serde_json::{Value, json};
use tare_tests::{Outcome, Scratch};

/// The records between a `begin` and an `end`.
pub fn stream(records: &[Value]) -> String {
    let lines: String = records.iter().map(|record| format!("{record}\n")).collect();
    let (begin, end) = (json!({"kind": "begin", "by": "t"}), json!({"kind": "end", "by": "t"}));
    format!("{begin}\n{lines}{end}\n")
}

/// An instruction file of the client `c`.
pub fn memory(text: &str) -> Value {
    json!({"kind": "memory", "client": "c", "name": "m", "text": {"upfront": text}})
}

/// A tool of the client `c`.
pub fn tool() -> Value {
    let sent = r#"{"name":"ping","description":"hello, world","input_schema":{"type":"object"}}"#;
    json!({"kind": "tool", "client": "c", "server": "s", "name": "ping",
           "definition": {"title": "served"}, "text": {"upfront": sent, "deferred": "ping"}})
}

pub fn client(model: Option<&str>) -> Value {
    json!({"kind": "client", "client": "c", "model": model})
}

fn count(args: &[&str], records: &[Value]) -> Outcome {
    Scratch::new().run("tok-count", args, stream(records))
}

#[test]
fn each_text_gets_the_default_units_but_a_list_as_served_gets_no_claude_count() {
    let server = json!({"kind": "server", "name": "s", "text": {"wire": "hello, world"}});
    let out = count(&[], &[server, memory("hello, world")]).exits(0);
    assert_eq!(out.one("server")["tokens"], json!({"wire": {"o200k": 3, "utf16": 12}}));
    let counts = out.one("memory")["tokens"]["upfront"].clone();
    let units: Vec<_> = counts.as_object().unwrap().keys().collect();
    assert_eq!(units, ["o200k", "claude", "utf16"]);
}

/// The counts of tokens are tiktoken's.
#[test]
fn units_are_picked_and_a_special_token_is_ordinary_text() {
    let units = ["--unit=bytes", "--unit=cl100k", "--unit=utf16", "--unit=o200k", "--unit=bytes"];
    let out = count(&units, &[memory("<|endoftext|> é😀")]).exits(0);
    let expected = json!({"upfront": {"o200k": 9, "utf16": 17, "cl100k": 10, "bytes": 20}});
    assert_eq!(out.one("memory")["tokens"], expected);
    assert_eq!(out.stderr, "");
}

#[test]
fn a_tool_is_split_into_description_and_schema() {
    let counted = count(&["--unit=utf16", "--explain"], &[tool()]).exits(0).one("tool");
    assert_eq!(counted["tokens"], json!({"upfront": {"utf16": 77}, "deferred": {"utf16": 4}}));
    assert_eq!(counted["split"], json!({"description": {"utf16": 12}, "schema": {"utf16": 17}}));
    assert_eq!(
        counted["rendered"]["claude"],
        r#"<function>{"description": "hello, world", "name": "ping", "parameters": {"type": "object"}}</function>"#
    );
}

#[test]
fn each_property_is_counted_in_the_form_that_the_model_is_shown() {
    let sent = json!({"name": "find", "input_schema": {"required": ["id"], "properties": {
        "id": {"type": "string", "description": "Which."}, "n": {"type": "integer"}}}});
    let tool = item("tool", json!({"text": {"upfront": sent.to_string()}}));
    let counted = count(&["--model=gpt-5"], &[tool]).exits(0).one("tool");
    for (name, unit, text) in [
        ("id", "utf16", r#""id":{"type":"string","description":"Which."}"#),
        ("id", "claude", r#""id": {"description": "Which.", "type": "string"}"#),
        ("id", "openai", "// Which.\nid: string,\n"),
        ("n", "openai", "n?: integer,\n"),
    ] {
        let alone = count(&["--unit", unit], &[memory(text)]).exits(0).one("memory");
        assert_eq!(counted["properties"][name][unit], alone["tokens"]["upfront"][unit], "{text}");
    }
}

#[test]
fn what_is_not_known_passes_unchanged() {
    let odd = r#"{"z":1.0,"kind":"new","text":7,"n":1e999}"#;
    let out = Scratch::new().run("tok-count", &[], odd).exits(0);
    assert_eq!(out.stdout.lines().nth(1), Some(odd));
}

#[test]
fn counting_again_leaves_nothing_stale() {
    let mut counted = count(&["--explain"], &[tool()]).exits(0).one("tool");
    assert!(counted["ranges"].is_object() && counted["methods"].is_object());
    counted["text"] = json!({"upfront": "edited"});
    let again = count(&["--unit=bytes"], &[counted]).exits(0).one("tool");
    assert_eq!(again["tokens"], json!({"upfront": {"bytes": 6}}));
    for field in ["ranges", "methods", "split", "rendered"] {
        assert_eq!(again.get(field), None, "{field}");
    }
}

#[test]
fn counts_outlive_their_text_unless_the_tokenizer_changes() {
    let scratch = Scratch::new();
    let input = stream(&[client(None), tool()]);
    let dropped = scratch.run("tok-count", &["--drop-text"], input).exits(0);
    assert!(!dropped.stdout.contains("hello") && !dropped.stdout.contains("served"));
    let again = scratch.run("tok-count", &[], &dropped.stdout).exits(0);
    assert_eq!(again.one("tool"), dropped.one("tool"));
    assert_eq!(again.one("tool")["tokens"]["upfront"]["utf16"], 77);
    let older = scratch.run("tok-count", &["--model=claude-opus-4-5"], &dropped.stdout);
    older.exits(2).complains("its text is gone");
}

#[test]
fn nothing_that_a_server_said_but_names_survives_drop_text() {
    let scratch = Scratch::new();
    let tool = json!({"name": "a", "description": "said", "inputSchema": {"title": "said"}});
    scratch.write("project/list.json", json!({"instructions": "said", "tools": [tool]}));
    for source in ["--from list.json", "-- sh -c 'echo sa\"\"id >&2'"] {
        assert!(scratch.shell(&format!("mcp-capture {source}")).stdout.contains("said"));
        let out = scratch.shell(&format!("mcp-capture {source} | tok-count --drop-text")).exits(0);
        assert!(out.one("server")["status"].is_string());
        assert!(!out.stdout.contains("said"), "{}", out.stdout);
    }
}

#[test]
fn each_clients_model_picks_its_tokenizer() {
    let mut other = memory("a");
    other["client"] = "other".into();
    let out = count(&[], &[client(Some("claude-haiku-4-5")), memory("a"), other]).exits(0);
    let methods = out.all("memory").into_iter().map(|item| item["methods"]["claude"].clone());
    assert_eq!(methods.collect::<Vec<_>>(), ["estimate-1/claude-3", "estimate-1/claude-4.7"]);
}

#[test]
fn the_model_flag_fills_a_gap_and_never_overrides_the_stream() {
    let out = count(&["--model=claude-sonnet-4-5"], &[client(None), memory("a")]).exits(0);
    assert_eq!(out.one("client")["model"], "claude-sonnet-4-5");
    assert_eq!(out.one("memory")["methods"]["claude"], "estimate-1/claude-3");

    let opus = [client(Some("claude-opus-5[1m]")), memory("a")];
    count(&["--model=opus"], &opus).exits(0);
    count(&["--model=claude-opus-5"], &opus).exits(0);
    count(&["--model=claude-opus-4-5"], &opus).exits(2).complains("contradicts the stream");
    count(&["--model=haiku"], &[memory("a")]).exits(2).complains("with its version");
}

#[test]
fn a_model_that_arrives_after_its_items_is_refused() {
    let out = count(&[], &[memory("a"), client(Some("claude-haiku-4-5"))]);
    out.exits(2).complains("<stdin>:3: this `client` record comes after");
}

#[test]
fn half_of_a_surrogate_pair_counts_as_one_character() {
    let record = r#"{"kind":"memory","name":"m","text":{"upfront":"a\ud800"}}"#;
    let out = Scratch::new().run("tok-count", &["--unit=utf16", "--drop-text"], record).exits(0);
    assert_eq!(out.one("memory")["tokens"]["upfront"]["utf16"], 2);
}

#[test]
fn bad_input_is_named_and_the_output_gets_no_end() {
    let launch = json!({"kind": "launch", "name": "s", "args": ["hunter2"]});
    let bad_text = json!({"kind": "memory", "name": "m", "text": "hunter2"});
    for (record, said) in [(launch, "mcp-capture -"), (bad_text, "object of strings")] {
        let out = count(&[], &[record]).exits(2).complains("<stdin>:2: ").complains(said);
        assert!(out.all("end").is_empty() && !(out.stdout + &out.stderr).contains("hunter2"));
    }
    Scratch::new().run("tok-count", &[], "").exits(2).complains("is empty");
}

#[test]
fn a_closed_pipe_is_a_quiet_end() {
    let scratch = Scratch::new();
    scratch.write("project/long", stream(&vec![memory("hello"); 20_000]));
    let out = scratch.shell("tok-count --unit=o200k long | head -n 1").exits(0);
    assert_eq!(out.stderr, "");
}

fn item(kind: &str, fields: Value) -> Value {
    let mut item = json!({"kind": kind, "client": "c", "name": "n"});
    item.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    item
}

#[test]
fn a_builtin_tool_costs_what_the_same_tool_of_a_server_does() {
    let builtin = |of| item("builtin", json!({"of": of, "text": tool()["text"]}));
    let out = count(&[], &[client(Some("gpt-5")), tool(), builtin("tool"), builtin("prompt")]);
    let counted = out.exits(0);
    let (served, builtin) = (counted.one("tool"), counted.all("builtin"));
    assert_eq!(builtin[0]["tokens"], served["tokens"]);
    // Any other part is text, even if it looks like a tool.
    let as_text = &builtin[1]["tokens"]["upfront"];
    assert_eq!(as_text["openai"], as_text["o200k"]);
    assert_ne!(as_text["openai"], served["tokens"]["upfront"]["openai"]);
}

#[test]
fn separators_count_one_each_and_only_once() {
    let scratch = Scratch::new();
    let input = stream(&[
        item(
            "builtin",
            json!({"of": "frame", "separators": 4, "text": {"upfront": "hello, world"}}),
        ),
        item("builtin", json!({"of": "frame", "separators": 2})),
    ]);
    let once = scratch.run("tok-count", &["--unit=o200k", "--unit=bytes"], input).exits(0);
    let tokens: Vec<_> = once.all("builtin").iter().map(|it| it["tokens"].clone()).collect();
    let expected = [(7, 16), (2, 2)].map(|it| json!({"upfront": {"o200k": it.0, "bytes": it.1}}));
    assert_eq!(tokens, expected);
    let twice = scratch.run("tok-count", &["--unit=o200k", "--unit=bytes"], &once.stdout).exits(0);
    assert_eq!(twice.all("builtin"), once.all("builtin"));
}

#[test]
fn text_that_was_not_seen_is_a_range_above_what_was() {
    let hooks = [
        item("injected", json!({"of": "hook", "unseen_chars": 100})),
        item("injected", json!({"unseen_chars": 100, "text": {"upfront": "hello, world"}})),
        item("injected", json!({"unseen_chars": u64::MAX, "separators": u64::MAX})),
    ];
    let out = count(&["--unit=o200k", "--unit=utf16"], &hooks).exits(0).all("injected");
    assert_eq!(out[0]["tokens"]["upfront"], json!({"o200k": 0, "utf16": 0}));
    assert_eq!(out[0]["ranges"]["upfront"]["o200k"], json!({"low": 0, "high": 150}));
    assert_eq!(out[1]["ranges"]["upfront"]["utf16"], json!({"low": 12, "high": 112}));
    assert_eq!(out[2]["tokens"]["upfront"]["o200k"], u64::MAX);
}

#[test]
fn counts_from_a_table_stay_if_they_are_of_the_models_tokenizer() {
    let counts = json!({"basis": "observed", "tokens": {"upfront": {"claude": 700}},
                        "methods": {"claude": "ctok-1.3.0/claude-4.7"}});
    let listed = item("builtin", counts);
    let out = count(&[], &[client(Some("claude-opus-5")), listed.clone()]).exits(0);
    assert_eq!(out.one("builtin"), listed);
    let older = count(&[], &[client(Some("claude-opus-4-5")), listed]);
    older.exits(2).complains("<stdin>:3: this item was counted for another model's tokenizer");
}

#[test]
fn the_model_decides_whether_tools_are_counted_as_openai_bills_them() {
    for (client, model, has_openai) in [
        ("opencode", Some("openai/gpt-5.2"), true),
        ("claude-code", Some("gpt-5.2"), true),
        ("codex", Some("gpt-6"), true),
        ("opencode", Some("anthropic/claude-opus-5"), false),
        ("gemini", Some("gemini-3-pro"), false),
    ] {
        let mut tool = tool();
        tool["client"] = client.into();
        let records = [json!({"kind": "client", "client": client, "model": model}), tool];
        let counted = count(&["--explain"], &records).exits(0).one("tool");
        let rendered = has_openai.then_some("// hello, world\ntype ping = () => any;\n\n");
        assert_eq!(counted["rendered"]["openai"].as_str(), rendered, "{client} {model:?}");
        assert_eq!(counted["tokens"]["upfront"]["openai"].is_u64(), has_openai);
        assert!(counted["tokens"]["upfront"]["o200k"].is_u64());
    }
}
