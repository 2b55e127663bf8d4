//! Deferral and caps in the clients that are known from their documentation.

use super::*;

fn with_tools(client: &str, count: usize) -> Scratch {
    let scratch = machine();
    let names = Vec::from_iter((0..count).map(|at| format!("t{at}")));
    scratch.write("list.json", list(&Vec::from_iter(names.iter().map(String::as_str))));
    scratch.write(user_file(client), config(client, "fig"));
    scratch
}

#[test]
fn with_no_deferral_on_record_that_is_said_and_tools_are_loaded() {
    for client in ["claude-desktop", "windsurf", "zed"] {
        let stream = resolved(&with_tools(client, 1), "");
        let posture = stream.one("posture");
        assert_eq!([&posture["mode"], &posture["basis"]], ["no-deferral-on-record", "no-record"]);
        assert!(posture["reason"].as_str().unwrap().contains("no deferral on record"));
        assert_eq!(stream.one("tool")["load"], "upfront");
    }
}

#[test]
fn what_stays_of_a_tool_depends_on_the_client_and_the_model() {
    for (client, flags, load, stays) in [
        ("cursor", "", "deferred", "t0"),
        ("vscode", "", "unknown", "mcp_fig_t0"),
        ("vscode", "--model claude-opus-5", "deferred", "mcp_fig_t0"),
        ("vscode", "--model gpt-5.4", "deferred", "mcp_fig_t0: Acts."),
        ("vscode", "--model gpt-4.1", "upfront", "mcp_fig_t0"),
        ("vscode", "--model claude-haiku-4.5", "upfront", "mcp_fig_t0"),
        ("vscode", "--model claude-sonnet-4", "upfront", "mcp_fig_t0"),
        ("copilot", "", "threshold", "- t0"),
        ("copilot", "--model gpt-5-mini", "upfront", "- t0"),
        ("copilot", "--model gpt-5-2025-08-07", "upfront", "- t0"),
        ("copilot", "--model gpt-35-turbo", "upfront", "- t0"),
    ] {
        let tool = resolved(&with_tools(client, 1), flags).one("tool");
        assert_eq!([&tool["load"], &tool["text"]["deferred"]], [load, stays], "{client} {flags}");
    }
}

#[test]
fn copilot_defers_by_the_number_of_tools_unless_told_not_to() {
    // It has 19 tools of its own, and 17 offline.
    for (count, offline, crosses) in
        [(11, false, false), (12, false, true), (13, true, false), (14, true, true)]
    {
        let flags = format!("--headless --set COPILOT_OFFLINE={offline}");
        let scratch = with_tools("copilot", count);
        let report =
            scratch.run("verdict", &["--unit", "utf16"], resolved(&scratch, &flags).stdout);
        assert_eq!(report.one("total")["crosses"], crosses, "{count} tools");
    }
    let scratch = with_tools("copilot", 1);
    scratch.write(
        user_file("copilot"),
        json!({"mcpServers": {"fig": entry(json!({"deferTools": "never"}))}}),
    );
    assert_eq!(resolved(&scratch, "").one("tool")["load"], "upfront");
    scratch.write("home/.copilot/settings.json", json!({"toolSearch": false}));
    assert_eq!(resolved(&scratch, "").one("posture")["mode"], "loads-upfront");
}

#[test]
fn one_tool_over_a_cap_is_a_warning() {
    for (client, cap) in [("windsurf", 100), ("vscode", 128), ("gemini", 512)] {
        assert!(!resolved(&with_tools(client, cap), "").stdout.contains("at most"));
        resolved(&with_tools(client, cap + 1), "").warning(&format!("at most {cap} tools"));
    }
}

#[test]
fn the_parameter_that_gemini_cli_adds_is_not_blamed_on_the_server() {
    let scratch = with_tools("gemini", 40);
    let tool = |at| {
        let schema = json!({"type": "object", "properties": {format!("p{at}"): {}}});
        json!({"name": format!("t{at}"), "inputSchema": schema})
    };
    scratch.write("list.json", json!({"tools": Vec::from_iter((0..40).map(tool))}));
    let stream = resolved(&scratch, "").stdout;
    let report = scratch
        .run("verdict", &["--unit", "utf16", "--format=table", "--verbose"], stream)
        .exits(0);
    assert!(report.stdout.contains("40 tools") && !report.stdout.contains("repeats parts"));
}

#[test]
fn vs_code_has_no_cap_while_it_defers() {
    let stream = resolved(&with_tools("vscode", 129), "--model claude-opus-5");
    assert!(!stream.stdout.contains("at most"));
}

#[test]
fn what_a_client_withholds_is_excluded() {
    let scratch = with_tools("vscode", 1);
    let meta = json!({"ui": {"visibility": ["app"]}});
    let tool = json!({"name": "draw", "inputSchema": {"type": "object"}, "_meta": meta});
    let stream = capture(scratch.write("list.json", json!({"tools": [tool]})), &[]);
    assert_eq!(stream.one("tool")["load"], "excluded");
    assert_eq!(capture(&with_tools("zed", 1), &[]).one("instructions")["load"], "excluded");

    let scratch = machine();
    let servers = json!({"mcpServers": {"web": {"url": "http://127.0.0.1:1/mcp"}}});
    let stream = capture(scratch.write(user_file("claude-desktop"), servers), &[]);
    assert_eq!(stream.one("server")["status"], "disabled");
    stream.warning("Claude Desktop skips an entry that has no `command`");
}
