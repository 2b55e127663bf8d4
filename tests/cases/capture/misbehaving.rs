//! Stdio servers that break the protocol or the limits.

use serde_json::{Value, json};
use tare_tests::Scratch;

use super::{SHA_A, assert_status, capture_mock, logged, names, tool};

fn server_of(script: impl ToString, flags: &[&str]) -> Value {
    capture_mock(&Scratch::new(), script, flags).one("server")
}

#[test]
fn noise_on_stdout_is_skipped_with_a_warning() {
    let noise = "[boot] warming up\n{\"level\":30}\n{\"id\":1}\n{BAD}\n\n";
    let outcome = capture_mock(&Scratch::new(), json!({"tools": [tool("a")], "noise": noise}), &[]);
    assert_eq!(outcome.one("server")["sha256"], SHA_A);
    outcome.warning("not JSON-RPC");
    assert!(!outcome.stdout.contains("warming"));
}

#[test]
fn a_flood_on_stderr_is_drained_and_only_its_end_is_quoted() {
    let flood = "x".repeat(1 << 20) + " last words";
    assert_eq!(server_of(json!({"tools": [tool("a")], "stderr": flood}), &[])["sha256"], SHA_A);
    let dead = server_of(json!({"stderr": flood, "on": {"tools/list": "exit"}}), &[]);
    assert_status(&dead, "failed", "stderr: last words");
    assert!(dead.to_string().len() < 1000);
}

#[test]
fn a_cursor_that_repeats_stops_after_two_requests() {
    let scratch = Scratch::new();
    let script = json!({"pages": [{"tools": [tool("a")], "nextCursor": "again"}], "log": "log"});
    let outcome = capture_mock(&scratch, script, &[]);
    assert_status(&outcome.one("server"), "incomplete", "same cursor");
    assert_eq!(names(&outcome, "tool"), ["a"]);
    assert_eq!(logged(&scratch).iter().filter(|sent| sent["method"] == "tools/list").count(), 2);
}

#[test]
fn a_cursor_that_never_ends_stops_at_the_limit() {
    let page = json!({"tools": [tool("t{COUNT}")], "nextCursor": "c{COUNT}"});
    let server = server_of(json!({"pages": [page]}), &[]);
    assert_status(&server, "incomplete", "limit of 1000 pages");
    assert_eq!(server["tool_count"], 1000);
}

#[test]
fn a_reply_with_no_tools_is_not_an_empty_list() {
    for page in [json!({}), json!({"tools": null}), json!({"tools": {}}), json!(null), json!(7)] {
        let server = server_of(json!({"pages": [page]}), &[]);
        assert_status(&server, "failed", "");
        assert!(server["sha256"].is_null() && server["tool_count"].is_null());
    }
    let asks = json!({"pages": [{"resultType": "input_required", "tools": []}]});
    assert_status(&server_of(asks, &[]), "failed", "input_required");
}

#[test]
fn a_tool_with_no_name_makes_the_list_incomplete() {
    let tools = json!([{"description": "Who?"}, tool("a"), 7, {"name": 7}]);
    let outcome = capture_mock(&Scratch::new(), json!({"tools": tools}), &[]);
    assert_status(&outcome.one("server"), "incomplete", "3 of its 4 tools");
    assert_eq!(outcome.one("server")["text"]["wire"], tools.to_string());
    assert_eq!(names(&outcome, "tool"), ["a"]);
}

#[test]
fn a_tool_with_no_schema_is_counted_with_a_warning() {
    let outcome = capture_mock(&Scratch::new(), json!({"tools": [{"name": "bare"}]}), &[]);
    assert_eq!(names(&outcome, "tool"), ["bare"]);
    outcome.warning("lack an `inputSchema`");
}

#[test]
fn invalid_utf8_is_replaced_as_clients_replace_it() {
    let outcome = capture_mock(&Scratch::new(), json!({"tools": [tool("a{BAD}")]}), &[]);
    assert_eq!(names(&outcome, "tool"), ["a\u{fffd}"]);
    outcome.warning("not UTF-8");
}

#[test]
fn a_lone_surrogate_is_kept_and_passes_through_the_next_filter() {
    let scratch = Scratch::new();
    let served = r#"{"name":"a\ud800","inputSchema":{"\udc00":1}}"#;
    let outcome = capture_mock(&scratch, format!(r#"{{"tools":[{served}]}}"#), &[]);
    let counted = scratch.run("tok-count", &["--unit=o200k"], &outcome.stdout).exits(0).stdout;
    assert!(counted.contains(&format!(r#""definition":{served}"#)));
    assert!(counted.contains(&json!(format!("[{served}]")).to_string()));
    assert!(counted.contains(r#""status":"measured""#));
}

#[test]
fn requests_to_us_are_answered_in_the_middle_of_a_list() {
    let scratch = Scratch::new();
    // The first has the id of our own request.
    let interjections = json!([
        {"jsonrpc": "2.0", "id": 2, "method": "ping"},
        {"jsonrpc": "2.0", "method": "notifications/message"},
        {"jsonrpc": "2.0", "id": "r", "method": "roots/list"},
    ]);
    let script = json!({"tools": [tool("a")], "interjections": interjections, "log": "log"});
    assert_eq!(capture_mock(&scratch, script, &[]).one("server")["sha256"], SHA_A);
    let log = logged(&scratch);
    assert_eq!(log[3], json!({"jsonrpc": "2.0", "id": 2, "result": {}}));
    assert_eq!((&log[4]["id"], &log[4]["error"]["code"]), (&json!("r"), &json!(-32601)));
    assert_eq!(log.len(), 5);
}

#[test]
fn a_slow_drip_is_read_but_does_not_put_off_the_deadline() {
    assert_eq!(server_of(json!({"tools": [tool("a")], "drip_ms": 1}), &[])["sha256"], SHA_A);
    let slow = server_of(json!({"tools": [tool("a")], "drip_ms": 100}), &["--timeout=0.5"]);
    assert_status(&slow, "timeout", "--timeout");
}

#[test]
fn silence_and_endless_chatter_are_timeouts() {
    for fault in ["silence", "chatter"] {
        let server = server_of(json!({"on": {"tools/list": fault}}), &["--timeout=0.5"]);
        assert_status(&server, "timeout", "did not answer");
    }
}

#[test]
fn death_in_the_middle_of_a_message_is_a_failure() {
    let server = server_of(json!({"tools": [tool("a")], "on": {"tools/list": "half"}}), &[]);
    assert_status(&server, "failed", "(exit status: 3) in the middle of a message");
}

#[test]
fn an_error_after_the_first_page_keeps_that_page_as_a_floor() {
    let pages = json!([{"tools": [tool("a")], "nextCursor": "2"}, {"error": {"code": -32603, "message": "oops"}}]);
    let server = server_of(json!({"pages": pages}), &[]);
    assert_status(&server, "incomplete", "-32603: oops");
    assert_eq!(server["tool_count"], 1);
}

#[test]
fn an_endless_line_is_refused() {
    let server = server_of(json!({"on": {"tools/list": "endless-line"}}), &[]);
    assert_status(&server, "failed", "limit of 8 MiB");
}

#[test]
fn too_many_tools_are_refused() {
    let page = json!({"tools": vec![json!({"name": "t"}); 6000], "nextCursor": "c{COUNT}"});
    let server = server_of(json!({"pages": [page]}), &[]);
    assert_status(&server, "incomplete", "limit of 10000 tools");
}

#[test]
fn pages_that_add_up_to_too_much_are_refused() {
    let large = json!({"name": "large", "description": "x".repeat(8 << 20).split_off(200)});
    let first = json!({"tools": vec![tool("a"); 10], "nextCursor": "2"});
    let server = server_of(json!({"pages": [first, {"tools": [large]}]}), &[]);
    assert_status(&server, "incomplete", "its list has more than the limit of 8 MiB");
}

#[test]
fn deep_nesting_is_refused() {
    let nested = "[".repeat(5000) + &"]".repeat(5000);
    let script = format!(r#"{{"tools":[{{"name":"a","inputSchema":{{"x":{nested}}}}}]}}"#);
    assert_status(&server_of(script, &[]), "failed", "nested more than 100 levels");
}

#[test]
fn control_characters_in_last_words_are_escaped() {
    let script = json!({"stderr": "\u{1b}[2J\u{9b}bye", "on": {"tools/list": "exit"}});
    let outcome = capture_mock(&Scratch::new(), script, &[]);
    assert_status(&outcome.one("server"), "failed", "bye");
    assert!(!outcome.stdout.contains(['\u{1b}', '\u{9b}']));
}
