//! Which servers are measured: flags, configurations, trust and the stream on stdin.

use serde_json::{Value, json};
use tare_tests::Scratch;

use super::{Listening, assert_status, capture, capture_config, logged, names, tool};

/// A machine on which [`entry`] serves tool `a` and leaves `project/log`.
fn machine() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("mock.json", json!({"tools": [tool("a")], "log": "{ROOT}/project/log"}));
    scratch
}

fn entry() -> Value {
    json!({"command": "mock-server", "args": ["{ROOT}/mock.json"]})
}

#[test]
fn bad_usage_is_exit_2_and_never_a_whole_stream() {
    let scratch = machine();
    for (line, said) in [
        ("--config gone.json", "cannot read gone.json"),
        ("--config .", "is a folder"),
        ("--from gone.json", "cannot read gone.json"),
        ("--server x --from ../mock.json", "--server x matches no server; the servers are: mock"),
        ("--server [ --from ../mock.json", "bad value for --server"),
        ("--name x", "--name names the one server"),
        ("--url example", "--url takes an http"),
        ("--header a:b", "go with --url"),
        ("--timeout 0", "--timeout takes seconds"),
        ("--timeout NaN", "--timeout takes seconds"),
        ("--jobs 0", "at least 1"),
        ("mock-server", "put its command after --"),
        ("--", "must be followed"),
        ("-", "<stdin> is empty"),
        ("- --from -", "standard input"),
    ] {
        let args: Vec<_> = line.split(' ').collect();
        let outcome = scratch.run("mcp-capture", &args, "").exits(2).complains(said);
        assert!(outcome.all("end").is_empty());
    }
}

#[test]
fn servers_that_are_left_out_are_named_and_not_started() {
    let scratch = machine();
    let dead = json!({"command": "touch", "args": ["started"]});
    let servers = json!({"fig": entry(), "fir": dead, "yew": dead});
    let outcome = capture_config(&scratch, servers, &["--server=f*", "--skip=fir", "--skip=elm"]);
    assert_eq!(names(&outcome, "server"), ["fig"]);
    outcome.warning("out of every total: fir, yew");
    outcome.warning("--skip elm matches no server");
    assert!(!scratch.path("project/started").exists());
}

#[test]
fn a_client_with_no_server_still_has_its_record() {
    let outcome = capture(&Scratch::new(), &["--client=claude-code"]);
    assert_eq!(outcome.records()[1]["client"], "claude-code");
    assert_eq!(outcome.records()[1]["kind"], "client");
}

#[test]
fn a_projects_server_starts_only_when_it_is_vouched_for() {
    let scratch = machine();
    scratch.write("project/.mcp.json", json!({"mcpServers": {"fig": entry()}}));
    assert_status(&capture(&scratch, &[]).one("server"), "unapproved", "--trust");
    let trusting = scratch.shell("agent-listing --trust | mcp-capture -").exits(0);
    assert_status(&trusting.one("server"), "unapproved", "--trust");
    assert!(!scratch.path("project/log").exists());
    for flag in ["--trust", "--config=.mcp.json"] {
        assert_eq!(capture(&scratch, &[flag]).one("tool")["sent_name"], "mcp__fig__a");
    }
}

#[test]
fn a_headers_helper_runs_only_when_it_is_vouched_for() {
    let scratch = machine();
    let script = json!({"http": {}, "log": "log", "instructions": "{ECHO}"});
    let mock = Listening::start(&scratch, script);
    let remote = |helper: &str| json!({"type": "http", "url": mock.url("/"), "headers": {"X-Key": "old"}, "headersHelper": helper});
    let servers = json!({
        "fig": remote(r#"touch '{ROOT}/ran'; printf '{\n"X-Key":"made%s"}' 7Qx9"#),
        "yew": remote("echo made7Qx9; echo made7Qx9 >&2; exit 4"),
    });
    scratch.write("project/.mcp.json", json!({"mcpServers": servers}));
    assert_status(&capture(&scratch, &[]).named("server", "fig"), "unapproved", "");
    assert!(!scratch.path("ran").exists());
    let outcome = capture(&scratch, &["--trust"]);
    assert_status(&outcome.named("server", "fig"), "measured", "");
    assert_status(&outcome.named("server", "yew"), "failed", "headersHelper failed");
    assert_eq!(logged(&scratch)[0]["headers"]["x-key"], "made7Qx9");
    assert!(!outcome.stdout.contains("made7Qx9"));
}

#[test]
fn launch_records_are_consumed_and_the_rest_is_passed_on() {
    let scratch = machine();
    let mock = Listening::start(&scratch, json!({"tools": [tool("b")], "http": {}}));
    let other = json!({"kind": "new", "field": 1});
    let input = [
        json!({"kind": "launch", "name": "fig", "command": "mock-server", "args": ["../mock.json"]}),
        other.clone(),
        json!({"kind": "launch", "url": mock.url("/private?x=1")}),
    ];
    let input = input.map(|record| record.to_string()).join("\n");
    let outcome = scratch.run("mcp-capture", &["-"], input).exits(0);
    assert_eq!(names(&outcome, "server"), ["fig", "127.0.0.1"]);
    assert_eq!(names(&outcome, "tool"), ["a", "b"]);
    assert_eq!(outcome.records()[1], other);
    assert!(outcome.all("launch").is_empty());
    let bad = scratch.run("mcp-capture", &["-"], "\n{\"kind\":\"launch\"}");
    bad.exits(2).complains("<stdin>:2: bad `launch` record");
    let misspelt = scratch.run("mcp-capture", &["-"], r#"{"kind":"Launch","command":"x"}"#);
    assert!(!misspelt.exits(2).complains("did you mean `launch`").stdout.contains("command"));
}

#[test]
fn a_client_from_the_stream_is_taken_up_and_nothing_is_counted_twice() {
    let scratch = machine();
    scratch.write("home/.claude.json", json!({"mcpServers": {"fig": entry()}}));
    for (line, servers) in [
        ("agent-listing --client claude-code | mcp-capture -", &["fig"][..]),
        ("mcp-capture | mcp-capture -", &["fig"]),
        ("mcp-capture | mcp-capture - --name fig --from ../mock.json", &["fig", "fig-2"]),
    ] {
        let outcome = scratch.shell(line).exits(0);
        assert_eq!(outcome.one("client")["client"], "claude-code");
        assert_eq!(names(&outcome, "server"), servers);
    }
}

#[test]
fn stdin_is_left_alone_without_a_dash() {
    let outcome = machine().shell("echo kept | { mcp-capture --from ../mock.json >out; cat; }");
    assert_eq!(outcome.exits(0).stdout, "kept\n");
}
