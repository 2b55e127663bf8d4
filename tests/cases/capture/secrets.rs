//! What a server was given stays out of every output, and nothing else is cut.

use serde_json::json;
use tare_tests::Scratch;

use super::{Listening, assert_status, capture, capture_config, capture_mock, tool};

/// Each planted value starts and ends with one of these, so that half of one is found too.
const MARKERS: [&str; 2] = ["zq7Mk", "vx9Rk"];

fn planted(place: &str) -> String {
    format!("{}{place}{}", MARKERS[0], MARKERS[1])
}

#[track_caller]
fn assert_clean(text: &str) {
    if let Some(at) = MARKERS.iter().find_map(|marker| text.find(marker)) {
        panic!(
            "a secret leaks: {:.300}",
            &text[text.floor_char_boundary(at.saturating_sub(100))..]
        );
    }
}

/// Servers of every kind that are given secrets in every way, and repeat them wherever they can.
fn leaky_machine() -> (Scratch, Vec<Listening>) {
    let mut scratch = Scratch::new();
    let base =
        format!("https://me:{}@gateway.example/{}?k={}", planted("a"), planted("b"), planted("c"));
    scratch.env("ANTHROPIC_BASE_URL", &base).env("SHELL_TOKEN", &planted("d"));
    let tools = json!([{"name": "a", "description": "{ECHO}", "inputSchema": {"{ECHO}": 1}}]);
    let error = json!({"code": 1, "message": "{ECHO}"});
    let mut servers = json!({});
    for (name, script) in [
        ("serves", json!({"tools": tools, "instructions": "{ECHO}", "noise": "{ECHO}\n"})),
        ("dies", json!({"stderr": "{ECHO}", "on": {"tools/list": "exit"}})),
        ("errs", json!({"pages": [{"error": error}]})),
        ("strays", json!({"revision": "{ECHO}"})),
    ] {
        scratch.write(&format!("{name}.json"), script);
        let file = format!("{{ROOT}}/{name}.json");
        let args =
            json!([file, planted("e"), format!("--key={}", planted("f")), "x${SHELL_TOKEN}"]);
        let env = json!({"PLAIN": planted("g"), "ZED": planted("\"é\\ /&")});
        servers[name] = json!({"command": "mock-server", "args": args, "env": env});
    }
    let challenge = json!({"status": 401, "headers": ["WWW-Authenticate: {ECHO}"]});
    let mut mocks = Vec::new();
    for (name, script) in [
        ("remote", json!({"tools": tools, "http": {}})),
        ("refuses", json!({"http": {"fixed": challenge}})),
        ("breaks", json!({"http": {"fixed": {"status": 500, "body": "{ECHO}"}}})),
    ] {
        let mock = Listening::start(&scratch, script);
        let url = mock.url(&format!("/{}/mcp?q={}", planted("h"), planted("é i")));
        let url = url.replace("//", &format!("//{}:{}@", planted("j"), planted("k")));
        let headers =
            json!({"Authorization": format!("Bearer {}", planted("l")), "X-Any": planted("m")});
        servers[name] = json!({"type": "http", "url": url, "headers": headers});
        mocks.push(mock);
    }
    servers["joined"] = json!({"command": format!("gone --key {}", planted("n"))});
    servers["address"] = json!({"type": "http", "url": planted("o")});
    scratch.write("home/.claude.json", json!({"mcpServers": servers}));
    let settings = json!({"env": {"ANTHROPIC_BASE_URL": base, "OTHER": planted("p")}});
    scratch.write("home/.claude/settings.json", settings);
    scratch.write("project/.mcp.json", format!("{{\"mcpServers\": {}}}", planted("q")));
    (scratch, mocks)
}

#[test]
fn planted_secrets_are_in_no_output_of_any_filter() {
    let (scratch, _mocks) = leaky_machine();
    let set =
        format!("--set ANTHROPIC_BASE_URL=https://gateway.example/{0} --set ANY={0}", planted("r"));
    let outcome = scratch.shell(&format!(
        "set -e
        mcp-capture {set} | tee captured | agent-listing - | tok-count --explain >counted
        deferral-resolve counted >resolved
        cat resolved
        deferral-resolve -n --strict
        mcp-capture --from captured
        for format in ndjson table csv markdown badge; do
            verdict --format $format resolved
            verdict --format $format --max 1 resolved || test $? = 1
        done
        mcp-capture --server serves --server remote --project ../managed | tok-count |
            deferral-resolve | verdict --save baseline
        cat baseline"
    ));
    let outcome = outcome.exits(0);
    assert_clean(&outcome.stdout);
    assert_clean(&outcome.stderr);
}

#[test]
fn a_record_says_that_it_lost_a_secret() {
    let (scratch, _mocks) = leaky_machine();
    let outcome = capture(&scratch, &[]);
    assert_clean(&outcome.stdout);
    for name in ["serves", "dies", "errs", "strays", "remote", "refuses", "breaks"] {
        let server = outcome.named("server", name);
        assert!(server["scrubbed"] == true && server.to_string().contains("[secret]"), "{server}");
    }
    assert!(outcome.all("tool").iter().all(|tool| tool["scrubbed"] == true));
    assert_eq!(outcome.one("instructions")["scrubbed"], true);
    outcome.warning("server serves: a value that it was given is cut out");
}

#[test]
fn the_command_line_and_launch_records_do_not_leak() {
    let scratch = Scratch::new();
    let secret = planted("a");
    let mock = Listening::start(&scratch, json!({"http": {}, "instructions": "{ECHO}"}));
    let url = mock.url(&format!("/{secret}?{secret}"));
    let outcome = scratch.shell(&format!(
        r#"mcp-capture --url '{url}' -H 'X-A: {secret}'
        mcp-capture --url '{url}' -H '{secret}'
        mcp-capture --url '{secret}'
        mcp-capture '{url}'
        mcp-capture -- 'gone --key={secret}'
        mcp-capture -- KEY={secret} gone
        mcp-capture -- '{url}'
        mcp-capture -- sh -c 'echo $0 >&2' {secret}
        echo '{{"kind":"launch","url":"{url}"}}' | mcp-capture -
        echo '{{"kind":"launch","command":"x","args":"{secret}"}}' | mcp-capture -
        echo '{{"kind":"launch","url":{secret}}}' | mcp-capture -"#
    ));
    assert_eq!(outcome.all("server").len(), 6);
    assert_clean(&outcome.stdout);
    assert_clean(&outcome.stderr);
}

#[test]
fn a_secret_that_the_bound_on_stderr_cuts_does_not_leak() {
    let secret = planted("0123456789");
    // What is kept starts inside the secret, and nothing but blank lines follows it.
    for kept in [5, 12] {
        let stderr = format!("{secret}{}", "\n".repeat((64 << 10) - kept));
        let scratch = Scratch::new();
        let script = json!({"stderr": stderr, "on": {"tools/list": "exit"}});
        let outcome = capture_mock(&scratch, script, &["--set", &format!("KEY={secret}")]);
        assert_status(&outcome.one("server"), "failed", "exit status: 3");
        assert_clean(&outcome.stdout);
    }
}

#[test]
fn ordinary_values_stay_in_served_text() {
    let mut scratch = Scratch::new();
    let args = [
        "-y",
        "stdio",
        "1",
        "@scope/server-fig@1.2.3",
        "mcp-server-fig",
        "--read-only",
        "list_all_the_figs",
    ];
    let env = json!({"DEBUG": "true", "MODE": "production", "TZ": "America/New_York", "DB_PASSWORD": "postgres"});
    let mut described = tool("list_all_the_figs");
    described["description"] = format!("{} {env} en_US.UTF-8", args.join(" ")).into();
    scratch.env("LANG", "en_US.UTF-8").write("project/mock.json", json!({"tools": [described]}));
    let entry = json!({"command": "mock-server", "args": ([&["mock.json"], &args[..]].concat()), "env": env});
    let server = capture_config(&scratch, json!({"fig": entry}), &[]).one("server");
    assert_eq!(server["text"]["wire"], json!([described]).to_string());
    assert_eq!(server["scrubbed"], false);
}
