//! What a correct stdio server is asked, and what is written of its answers.

use serde_json::json;
use tare_tests::Scratch;

use super::{SHA_A, WIRE_A, assert_status, capture_mock, logged, names, tool};

#[test]
fn a_plain_server_gives_exactly_these_records() {
    let outcome =
        capture_mock(&Scratch::new(), json!({"tools": [tool("a")], "instructions": "Hi."}), &[]);
    let kinds: Vec<_> = outcome.records().iter().map(|record| record["kind"].clone()).collect();
    assert_eq!(kinds, ["begin", "client", "server", "tool", "instructions", "end"]);
    let server = json!({
        "kind": "server", "client": "unknown", "name": "mock-server", "status": "measured",
        "scope": "given", "sha256": SHA_A, "text": {"wire": WIRE_A}, "transport": "stdio",
        "protocol_version": "2025-11-25", "capabilities": {}, "tool_count": 1,
        "instructions": "Hi.", "scrubbed": false,
    });
    assert_eq!(outcome.one("server"), server);
    let upfront = r#"{"name":"a","description":"Does a.","input_schema":{"type":"object"}}"#;
    assert_eq!(outcome.one("tool")["text"]["upfront"], upfront);
    assert_eq!(outcome.stderr, "");
}

#[test]
fn every_revision_is_spoken_and_no_tool_is_called() {
    let legacy = ["initialize", "notifications/initialized", "tools/list"];
    let modern = ["initialize", "server/discover", "tools/list"];
    for revision in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"] {
        let scratch = Scratch::new();
        let batch = revision == "2025-03-26";
        let script = json!({
            "tools": [tool("a")], "instructions": "Hi.", "revision": revision, "batch": batch,
            "log": "log",
        });
        let server = capture_mock(&scratch, script, &[]).one("server");
        assert_eq!(
            [&server["protocol_version"], &server["sha256"], &server["instructions"]],
            [revision, SHA_A, "Hi."]
        );
        let methods: Vec<_> = logged(&scratch).iter().map(|sent| sent["method"].clone()).collect();
        assert_eq!(methods, if revision == "2026-07-28" { modern } else { legacy });
    }
}

#[test]
fn an_unknown_revision_is_a_failure() {
    let outcome = capture_mock(&Scratch::new(), json!({"revision": "2031-01-01"}), &[]);
    assert_status(&outcome.one("server"), "failed", "2031-01-01");
}

#[test]
fn a_modern_server_that_dies_of_initialize_is_started_again() {
    let script =
        json!({"tools": [tool("a")], "revision": "2026-07-28", "on": {"initialize": "exit"}});
    assert_eq!(capture_mock(&Scratch::new(), script, &[]).one("server")["sha256"], SHA_A);
}

#[test]
fn a_forced_era_is_the_only_one_tried() {
    let scratch = Scratch::new();
    let outcome = capture_mock(&scratch, json!({"revision": "2026-07-28"}), &["--era=legacy"]);
    assert_status(&outcome.one("server"), "failed", "it supports 2026-07-28");
    let outcome = capture_mock(&scratch, json!({}), &["--era=modern"]);
    assert_status(&outcome.one("server"), "failed", "-32601");
}

#[test]
fn a_definition_keeps_its_spelling_while_wire_is_javascripts() {
    let served = r#"{"name":"\u0061","inputSchema":{"b":1.0,"2":1e3,"b":null},"x-new":[]}"#;
    let outcome = capture_mock(&Scratch::new(), format!(r#"{{"tools":[{served}]}}"#), &[]);
    assert!(outcome.stdout.contains(&format!(r#""definition":{served}"#)));
    let wire = r#"[{"name":"a","inputSchema":{"2":1000,"b":null},"x-new":[]}]"#;
    assert_eq!(outcome.one("server")["text"]["wire"], wire);
}

#[test]
fn neither_an_empty_page_nor_an_empty_cursor_is_the_end() {
    for cursor in ["p2", ""] {
        let scratch = Scratch::new();
        let pages = json!([
            {"tools": [tool("a")], "nextCursor": cursor},
            {"tools": [], "nextCursor": "p3"},
            {"tools": [tool("b")], "nextCursor": null},
        ]);
        let outcome = capture_mock(&scratch, json!({"pages": pages, "log": "log"}), &[]);
        assert_eq!(names(&outcome, "tool"), ["a", "b"]);
        assert_status(&outcome.one("server"), "measured", "");
        let asked: Vec<_> = logged(&scratch)[2..].iter().map(|it| it["params"].clone()).collect();
        assert_eq!(asked, [json!({}), json!({"cursor": cursor}), json!({"cursor": "p3"})]);
    }
}

#[test]
fn a_stale_cursor_starts_the_list_again() {
    let pages = json!([
        {"tools": [tool("old")], "nextCursor": "p2"},
        {"error": {"code": -32602, "message": "bad cursor"}},
        {"tools": [tool("a")]},
    ]);
    let outcome = capture_mock(&Scratch::new(), json!({"pages": pages}), &[]);
    assert_eq!(outcome.one("server")["sha256"], SHA_A);
}

#[test]
fn a_list_that_changes_while_it_is_read_is_read_again() {
    let script = json!({
        "pages": [{"tools": [tool("old")]}, {"tools": [tool("a")]}],
        "interjections": [{"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}],
    });
    assert_eq!(capture_mock(&Scratch::new(), script, &[]).one("server")["sha256"], SHA_A);
}

#[test]
fn an_unknown_method_means_no_tools_only_if_none_were_declared() {
    let pages = json!([{"error": {"code": -32601, "message": "no"}}]);
    let scratch = Scratch::new();
    let server =
        capture_mock(&scratch, json!({"pages": pages, "capabilities": {}}), &[]).one("server");
    assert_eq!([&server["status"], &server["text"]["wire"]], ["measured", "[]"]);
    let server = capture_mock(&scratch, json!({"pages": pages}), &[]).one("server");
    assert_status(&server, "failed", "-32601");
}

#[test]
fn twice_marks_only_a_list_that_changed() {
    let scratch = Scratch::new();
    for (name, status) in [("a", "measured"), ("a{PID}", "dynamic")] {
        let outcome = capture_mock(&scratch, json!({"tools": [tool(name)]}), &["--twice"]);
        assert_status(&outcome.one("server"), status, "");
        assert_eq!(outcome.all("tool").len(), 1);
    }
}
