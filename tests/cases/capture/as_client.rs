//! A server is asked in its client's name, and its list is read as that client reads it.

use serde_json::{Value, json};
use tare_tests::{Outcome, Scratch};

use super::{Listening, SHA_A, assert_status, capture, capture_mock, logged, names, tool};

const CLAUDE: &str = "--client=claude-code";

fn notification(method: &str) -> Value {
    json!({"jsonrpc": "2.0", "method": method})
}

fn changed() -> Value {
    notification("notifications/tools/list_changed")
}

/// The names of the tools that the model gets.
fn sent(outcome: &Outcome) -> Vec<Value> {
    let tools = outcome.all("tool").into_iter().filter(|tool| tool["load"] != "excluded");
    tools.map(|tool| tool["name"].clone()).collect()
}

#[test]
fn each_client_gives_its_own_name_and_capabilities() {
    let scratch = Scratch::new();
    scratch.write("mock.json", json!({"tools": [tool("a")], "log": "{ROOT}/project/log"}));
    let entry = json!({"command": "mock-server", "args": ["{ROOT}/mock.json"]});
    let servers = json!({"mcpServers": {"fig": entry, "same": entry}});
    scratch.write("home/.claude.json", &servers).write("home/.gemini/settings.json", &servers);
    let outcome = capture(&scratch, &["--trust", "--jobs=1"]);
    assert_eq!(outcome.all("tool").len(), 4);
    let greetings = logged(&scratch).into_iter().filter(|sent| sent["method"] == "initialize");
    let greetings: Vec<_> = greetings.map(|sent| sent["params"].clone()).collect();
    let roots = json!({"listChanged": true});
    let expected = [
        json!(["claude-code", {"roots": roots, "elicitation": {"form": {}, "url": {}}}]),
        json!(["gemini-cli-mcp-client", {"roots": roots}]),
    ];
    let said = |params: &Value| json!([params["clientInfo"]["name"], params["capabilities"]]);
    assert_eq!(greetings.iter().map(said).collect::<Vec<_>>(), expected);
    assert_eq!(outcome.named("server", "fig")["capabilities"], expected[0][1]);
}

#[test]
fn a_server_that_holds_a_lock_is_asked_by_one_client_at_a_time() {
    let scratch = Scratch::new();
    scratch.write("mock.json", json!({"tools": [tool("a")], "start_ms": 300}));
    let script = "cd {ROOT}; mkdir lock || exit; mock-server mock.json; rmdir lock";
    let servers = json!({"mcpServers": {"fig": {"command": "sh", "args": ["-c", script]}}});
    scratch.write("home/.claude.json", &servers).write("home/.cursor/mcp.json", &servers);
    assert_eq!(names(&capture(&scratch, &["--trust"]), "tool"), ["a", "a"]);
}

#[test]
fn a_client_that_discovers_first_gets_the_newest_revision_that_the_server_has() {
    for (mut script, flags, revision) in [
        (json!({"both_eras": true}), &[CLAUDE][..], "2026-07-28"),
        (json!({"both_eras": true, "start_ms": 3200}), &[CLAUDE], "2026-07-28"),
        (json!({"both_eras": true}), &["--client=opencode"], "2025-11-25"),
        (json!({}), &["--client=codex"], "2025-06-18"),
        (json!({"on": {"server/discover": "exit"}}), &[CLAUDE], "2025-11-25"),
        (json!({"on": {"server/discover": "silence"}}), &[CLAUDE], "2025-11-25"),
        (json!({"on": {"server/discover": "half"}}), &[CLAUDE], "2025-11-25"),
    ] {
        script["tools"] = json!([tool("a")]);
        let server = capture_mock(&Scratch::new(), &script, flags).one("server");
        assert_eq!([&server["sha256"], &server["protocol_version"]], [SHA_A, revision], "{script}");
    }
    for style in ["json", "events", "resumed", "sse"] {
        let scratch = Scratch::new();
        let script = json!({"tools": [tool("a")], "http": {"style": style, "session": true}});
        let mock = Listening::start(&scratch, script);
        assert_eq!(
            capture(&scratch, &[CLAUDE, "--url", &mock.url("/")]).one("server")["sha256"],
            SHA_A
        );
    }
}

#[test]
fn the_root_is_the_project_and_project_only_counts_it_the_same_anywhere() {
    let script = json!({
        "interjections": [{"jsonrpc": "2.0", "id": "r", "method": "roots/list"}],
        "after": {"tools/list": changed()},
        "tools": [{"name": "a", "description": "In {ROOTS}/src.", "inputSchema": {"type": "object"}}],
    });
    let described = |scratch: &Scratch, flags: &[&str]| {
        capture_mock(scratch, &script, flags).one("tool")["definition"]["description"].clone()
    };
    let scratch = Scratch::new();
    let here = format!("In file://{}/src.", scratch.path("project").display());
    assert_eq!(described(&scratch, &[CLAUDE]), here);
    assert_eq!(described(&scratch, &[CLAUDE, "--project-only"]), "In file:///project/src.");
}

#[test]
fn an_error_about_the_initialized_notification_is_not_the_lists() {
    let complaint =
        json!({"jsonrpc": "2.0", "id": null, "error": {"code": -32601, "message": "no"}});
    let script = json!({"tools": [tool("a")], "after": {"notifications/initialized": complaint}});
    for flags in [&[][..], &[CLAUDE]] {
        let outcome = capture_mock(&Scratch::new(), &script, flags);
        assert_status(&outcome.one("server"), "measured", "");
        assert_eq!(names(&outcome, "tool"), ["a"]);
    }
}

#[test]
fn an_empty_list_and_then_a_change_is_read_again_with_a_warning() {
    for (later, expected) in [(json!([tool("a")]), &["a"][..]), (json!([]), &[])] {
        let pages = json!([{"tools": []}, {"tools": later}]);
        let script = json!({"pages": pages, "after": {"tools/list": changed()}});
        let outcome = capture_mock(&Scratch::new(), script, &[]);
        assert_eq!(names(&outcome, "tool"), expected);
        outcome.warning("listed no tools and at once announced a change");
    }
}

#[test]
fn death_during_a_second_reading_keeps_the_first() {
    let script = json!({"tools": [tool("a")], "interjections": [changed()], "last_list": 2});
    let outcome = capture_mock(&Scratch::new(), script, &[]);
    assert_status(&outcome.one("server"), "incomplete", "could not be read again: it ended");
    assert_eq!(names(&outcome, "tool"), ["a"]);
}

#[test]
fn some_clients_read_only_the_first_page_also_of_a_saved_list() {
    let scratch = Scratch::new();
    let script =
        json!({"pages": [{"tools": [tool("a")], "nextCursor": "2"}, {"tools": [tool("b")]}]});
    scratch.write("project/whole", capture_mock(&scratch, &script, &[]).stdout);
    for client in ["--client=gemini", "--client=cline", "--client=zed"] {
        for outcome in [
            capture_mock(&scratch, &script, &[client]),
            capture(&scratch, &[client, "--from=whole"]),
        ] {
            assert_eq!(sent(&outcome), ["a"]);
            assert_status(&outcome.one("server"), "measured", "");
            outcome.warning("reads only the first");
            scratch.write("project/part", outcome.stdout);
        }
    }
    assert_status(
        &capture(&scratch, &[CLAUDE, "--from=part"]).one("server"),
        "incomplete",
        "pages",
    );
}

#[test]
fn an_endless_empty_cursor_loses_some_clients_every_tool() {
    let script = json!({"pages": [{"tools": [tool("a")], "nextCursor": ""}]});
    for (client, count) in
        [("codex", 0), ("opencode", 0), ("copilot", 0), ("gemini", 1), ("claude-code", 1)]
    {
        let outcome = capture_mock(&Scratch::new(), &script, &["--client", client]);
        assert_eq!(sent(&outcome).len(), count, "{client}");
        outcome.warning(if count == 0 { "drops all its tools" } else { "server mock-server" });
    }
}

#[test]
fn tools_that_are_not_declared_count_only_for_a_client_that_asks_anyway() {
    let script = json!({"tools": [tool("a")], "capabilities": {"resources": {}}});
    for (client, count) in [("claude-code", 0), ("codex", 1)] {
        let outcome = capture_mock(&Scratch::new(), &script, &["--client", client]);
        assert_eq!(sent(&outcome).len(), count);
        assert_eq!(outcome.one("server")["offers"], json!(["resources"]));
        outcome.warning("does not declare its tools");
    }
}

#[test]
fn a_server_that_two_clients_saved_is_taken_once() {
    let scratch = Scratch::new();
    let saved =
        [(CLAUDE, json!([tool("a"), tool("b")])), ("--client=opencode", json!([tool("a")]))];
    let saved = saved
        .map(|(client, tools)| capture_mock(&scratch, json!({"tools": tools}), &[client]).stdout);
    scratch.write("project/saved", saved.concat());
    for (client, count) in [("opencode", 1), ("codex", 2)] {
        let outcome = capture(&scratch, &["--from=saved", "--client", client]);
        assert_eq!(outcome.one("server")["tool_count"], count);
    }
}

/// The verdicts are those of Claude Code 2.1.358, which keeps every tool in the older revisions.
#[test]
fn a_tool_that_misuses_a_header_mark_is_dropped_over_modern_http() {
    let marked = |kind: Value, header: Value| json!({"type": kind, "x-mcp-header": header});
    let of = |kind: &str| marked(kind.into(), "A".into());
    let named = |header: Value| marked("string".into(), header);
    let holding = |key: &str, inner: Value| json!({"type": "object", key: inner});
    let with = |argument: Value| holding("properties", json!({"a": argument}));
    let kept = [
        with(of("string")),
        with(of("integer")),
        with(of("boolean")),
        with(with(of("string"))),
        with(holding("default", json!({"x-mcp-header": "A B"}))),
        holding("properties", json!({"x-mcp-header": {"type": "string"}})),
    ];
    let dropped = [
        with(of("number")),
        with(of("object")),
        with(marked(json!(["string", "null"]), "A".into())),
        with(named("".into())),
        with(named("A B".into())),
        with(named(5.into())),
        with(json!({"type": "array", "items": of("string")})),
        with(json!({"anyOf": [of("string")]})),
        holding("properties", json!({"a": of("string"), "b": named("a".into())})),
        holding("$defs", json!({"x": of("string")})),
        of("object"),
    ];
    let schemas = kept.iter().chain(&dropped).enumerate();
    let tools =
        schemas.map(|(at, schema)| json!({"name": format!("t{at}"), "inputSchema": schema}));
    let tools = Vec::from_iter(tools);
    for (revision, count) in [("2026-07-28", kept.len()), ("2025-11-25", tools.len())] {
        let scratch = Scratch::new();
        let script = json!({"tools": tools, "revision": revision, "http": {}});
        let mock = Listening::start(&scratch, script);
        let outcome = capture(&scratch, &[CLAUDE, "--url", &mock.url("/")]);
        assert_eq!(sent(&outcome), Vec::from_iter((0..count).map(|at| format!("t{at}"))));
    }
}
