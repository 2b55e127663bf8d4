//! `--from`.

use std::fs;

use serde_json::{Value, json};
use tare_tests::{Outcome, Scratch};

use super::{SHA_A, WIRE_A, assert_status, capture, capture_config, names, tool};

fn read(content: impl ToString) -> Outcome {
    Scratch::new().write("project/fig.json", content).run("mcp-capture", &["--from=fig.json"], "")
}

/// A stream with a measured, a failed and a disabled server.
fn saved_stream(scratch: &Scratch) -> Outcome {
    let tools = r#"[{"name":"a","inputSchema":{"maximum":1.0}}]"#;
    scratch.write("project/mock.json", format!(r#"{{"tools":{tools},"instructions":"Hi."}}"#));
    let servers = json!({
        "fig": {"command": "mock-server", "args": ["mock.json"]},
        "dead": {"command": "no-such-server"},
        "off": {"command": "mock-server", "disabled": true},
    });
    capture_config(scratch, servers, &[])
}

#[test]
fn every_shape_of_saved_list_gives_the_same_hash() {
    let reply = |result: Value| json!({"jsonrpc": "2.0", "id": 1, "result": result});
    let pages = [
        json!({"capabilities": {}}),
        json!({"tools": [], "nextCursor": "2"}),
        json!({"tools": [tool("a")]}),
    ];
    for content in [
        WIRE_A.to_owned(),
        format!("\u{feff}// saved\r\n{:#}", json!({"tools": [tool("a")]})),
        reply(json!({"tools": [tool("a")]})).to_string(),
        pages.map(|page| reply(page).to_string()).join("\n"),
        json!({"tools": [{"name": "a", "tokens": 9}], "rawToolsCapture": [tool("a")]}).to_string(),
        tool("a").to_string(),
    ] {
        let server = read(&content).exits(0).one("server");
        assert_eq!(
            [&server["name"], &server["status"], &server["sha256"]],
            ["fig", "measured", SHA_A]
        );
    }
}

#[test]
fn a_measurement_gives_its_name_and_instructions() {
    let measurement =
        json!({"serverName": "yew", "serverInstructions": "Hi.", "rawToolsCapture": []});
    assert_eq!(read(measurement).named("instructions", "yew")["text"]["upfront"], "Hi.");
}

#[test]
fn a_list_that_is_not_whole_is_not_measured() {
    for (content, status, reason) in [
        (json!({"tools": [tool("a")], "nextCursor": ""}), "incomplete", "nextCursor"),
        (json!({"jsonrpc": "2.0", "id": 1, "error": {"code": 1}}), "failed", "an error"),
        (json!({"tools": [], "rawToolsCapture": null}), "failed", "no list"),
        (json!([{"type": "function", "function": tool("a")}]), "incomplete", "no `name`"),
        (json!([{"name": "a", "input_schema": {}}]), "incomplete", "inputSchema"),
        (json!(vec![json!({"name": "t"}); 10_001]), "incomplete", "limit of 10000 tools"),
    ] {
        assert_status(&read(content).exits(0).one("server"), status, reason);
    }
}

#[test]
fn a_file_that_is_no_list_is_bad_input() {
    for (content, said) in [
        ("", "holds no tools"),
        (r#"{"mcpServers":{}}"#, "use --config"),
        ("{\n\"tools\": [oops]}", "fig.json:1: the record that starts here is not JSON"),
        (r#"[{"kind":"begin"}]"#, "unpack an array"),
        (r#"{"kind":"total"}"#, "no `server` record"),
    ] {
        assert!(read(content).exits(2).complains(said).all("end").is_empty());
    }
    let scratch = Scratch::new();
    fs::File::create(scratch.path("project/large")).unwrap().set_len(65 << 20).unwrap();
    scratch.run("mcp-capture", &["--from=large"], "").exits(2).complains("limit of 64 MiB");
    scratch.shell("mkfifo fifo && mcp-capture --from fifo").exits(2).complains("holds no tools");
}

#[test]
fn a_saved_stream_comes_out_as_it_went_in() {
    let scratch = Scratch::new();
    let first = saved_stream(&scratch).stdout;
    let counted = scratch.run("tok-count", &["--unit=utf16"], &first).exits(0).stdout;
    for saved in [&first, &counted] {
        scratch.write("project/saved", saved);
        assert_eq!(capture(&scratch, &["--from=saved"]).stdout, first);
    }
}

#[test]
fn a_saved_stream_is_presented_as_another_client_would_send_it() {
    let scratch = Scratch::new();
    scratch.write("project/saved", saved_stream(&scratch).stdout);
    let outcome = capture(&scratch, &["--from=saved", "--client=claude-code"]);
    assert_eq!(outcome.one("tool")["text"]["deferred"], "mcp__fig__a");
    assert_eq!(outcome.one("instructions")["text"]["upfront"], "## fig\nHi.");
    assert_status(&outcome.named("server", "dead"), "failed", "no such program");
    assert_status(&outcome.named("server", "off"), "disabled", "");
}

#[test]
fn a_saved_stream_that_lost_something_is_a_floor() {
    let scratch = Scratch::new();
    let whole = saved_stream(&scratch).stdout;
    let end_of = |text: &str| whole.find(text).unwrap();
    for cut in [end_of(r#"{"kind":"end""#), end_of(r#""dead""#)] {
        let outcome = read(&whole[..cut]).exits(0);
        assert_status(&outcome.named("server", "fig"), "incomplete", "cut short");
        assert_eq!(outcome.warning("fig.json")["floor"], true);
    }
    let picked = read(whole.lines().nth(2).unwrap()).exits(0);
    assert_eq!(picked.warning("part of a stream")["floor"], true);
    let bare = scratch.run("tok-count", &["--unit=utf16", "--drop-text"], &whole).exits(0);
    assert_status(&read(bare.stdout).named("server", "fig"), "failed", "without its text");
    scratch.write("project/broken.json", "{oops");
    let broken = capture(&scratch, &["--config=broken.json"]).stdout;
    assert_eq!(read(broken).warning("broken.json")["floor"], true);
}

#[test]
fn lists_with_one_name_are_kept_apart() {
    let scratch = Scratch::new();
    scratch.write("project/a/tools.json", WIRE_A).write("project/b/tools.json", "[]");
    let outcome = capture(&scratch, &["--from=a/tools.json", "--from=b/tools.json"]);
    assert_eq!(names(&outcome, "server"), ["tools", "tools-2"]);
}

#[test]
fn a_list_can_be_piped_in() {
    let outcome = Scratch::new().run("mcp-capture", &["--from", "-", "--name=fig"], WIRE_A);
    assert_eq!(outcome.exits(0).named("server", "fig")["sha256"], SHA_A);
}
