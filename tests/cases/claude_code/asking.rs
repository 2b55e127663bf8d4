//! `deferral-resolve --ask` and `--answer`.

use std::io::Write;
use std::process::{Command, Stdio};

use tare_tests::{binaries, checkout, needed};

use super::*;

/// An answer in the shape that 2.1.358 gives, which agrees with the prediction for `with_server`.
fn answer() -> Value {
    let tool = |name| json!({"name": name, "serverName": "fig", "isLoaded": false});
    let usage = json!({
        "model": "claude-opus-5-6",
        "maxTokens": 400_000,
        "autoCompactThreshold": 367_000,
        "isAutoCompactEnabled": true,
        "categories": [{"name": "System prompt", "tokens": 2000}, {"name": "System tools", "tokens": 11_000}],
        "toolSearch": {"enabled": true, "mode": "tst"},
        "agents": [],
        "skills": {"skillFrontmatter": [{"name": "loop", "source": "built-in"}]},
        "mcpTools": [tool("mcp__fig__one"), tool("mcp__fig__two")],
    });
    json!({"type": "control_response", "response": {"subtype": "success", "request_id": "context-tare-1", "response": usage}})
}

/// A scratch machine with a saved answer in which these values are changed.
fn answering(changes: &[(&str, Value)]) -> Scratch {
    let mut frame = answer();
    for (pointer, value) in changes {
        let pointer = if pointer.starts_with('/') {
            (*pointer).to_owned()
        } else {
            format!("/response/response/{pointer}")
        };
        *frame.pointer_mut(&pointer).unwrap() = value.clone();
    }
    let scratch = with_server();
    scratch.write("frames", format!("warming up\n{{\"type\":\"system\"}}\n{frame}\n"));
    scratch
}

const RESOLVE: &str = "mcp-capture | tok-count --unit claude | deferral-resolve --answer ../frames";

fn resolve(changes: &[(&str, Value)]) -> Outcome {
    answering(changes).shell(RESOLVE).exits(0)
}

fn own_warnings(outcome: &Outcome) -> Vec<Value> {
    outcome
        .all("warning")
        .into_iter()
        .filter(|warning| warning["by"] == "deferral-resolve")
        .collect()
}

#[test]
fn an_answer_that_agrees_only_adds_the_clients_own_cost() {
    let outcome = resolve(&[]);
    let posture = outcome.one("posture");
    assert_eq!(
        (&posture["asked"], &posture["own_cost"]["system_prompt"]),
        (&json!(true), &json!(2000))
    );
    assert_eq!(own_warnings(&outcome), [Value::Null; 0]);
}

#[test]
fn the_answer_wins_and_each_disagreement_is_a_warning() {
    let outcome = resolve(&[("toolSearch/enabled", json!(false)), ("maxTokens", json!(300_000))]);
    assert_eq!(outcome.one("posture")["auto_compact_window"], 300_000);
    assert_eq!(outcome.named("tool", "one")["load"], "upfront");
    outcome.warning("the mode is loads-upfront, where defers-all was predicted");
    outcome.warning("window is 300000, where 400000 was predicted");

    let outcome = resolve(&[
        ("mcpTools/0/isLoaded", json!(true)),
        ("mcpTools/1/name", json!("mcp__connector__x")),
    ]);
    assert_eq!(
        [&outcome.named("tool", "one")["load"], &outcome.named("tool", "two")["load"]],
        ["upfront", "excluded"]
    );
    assert_eq!(outcome.warning("does not count: mcp__connector__x")["floor"], true);
}

#[test]
fn what_we_exclude_or_miss_and_the_client_lists_makes_a_floor() {
    let scratch = answering(&[
        ("agents", json!([{"agentType": "mute"}, {"agentType": "denied"}])),
        ("skills/skillFrontmatter/0", json!({"name": "kit:new", "source": "plugin"})),
    ]);
    scratch.write("home/.claude/agents/a.md", "---\nname: mute\n---\n");
    scratch.write("home/.claude/agents/b.md", page("denied", "Denied"));
    scratch.write(USER_SETTINGS, json!({"permissions": {"deny": ["Agent(denied)"]}}));
    let outcome =
        scratch.shell("mcp-capture | agent-listing - | deferral-resolve --answer ../frames");
    assert_eq!(outcome.exits(0).warning("does not count: mute, kit:new")["floor"], true);
}

#[test]
fn the_client_settles_a_threshold() {
    let scratch = answering(&[("toolSearch/mode", json!("tst-auto"))]);
    let total = scratch
        .shell(&format!("{RESOLVE} --set ENABLE_TOOL_SEARCH=auto | verdict"))
        .exits(0)
        .one("total");
    assert_eq!(total["crosses"], true);
}

#[test]
fn another_tokenizer_makes_a_gate_unknown() {
    let gate = format!("{RESOLVE} | verdict --max 100000");
    answering(&[("model", json!("claude-sonnet-5"))]).shell(&gate).exits(0);
    answering(&[("model", json!("claude-haiku-4-5"))]).shell(&gate).exits(2);
}

#[test]
fn only_a_successful_answer_to_our_request_counts() {
    for change in [
        ("/type", json!("control_request")),
        ("/response/subtype", json!("error")),
        ("/response/request_id", json!("someone-else-1")),
        ("isAutoCompactEnabled", json!("true")),
    ] {
        let outcome = resolve(&[change, ("maxTokens", json!(5))]);
        outcome.warning("the prediction stands");
        assert_eq!(outcome.one("posture")["auto_compact_window"], 400_000);
    }
}

#[test]
fn a_count_out_of_range_is_null_and_so_is_the_threshold_without_compaction() {
    for count in [json!(0), json!(-1), json!(100_000_001), json!(1.5), json!("9")] {
        assert_eq!(
            resolve(&[("maxTokens", count)]).one("posture")["auto_compact_window"],
            Value::Null
        );
    }
    assert_eq!(
        resolve(&[("isAutoCompactEnabled", json!(false))]).one("posture")["auto_compact_threshold"],
        Value::Null
    );
}

/// A stand-in for the client, which notes that it ran and then does as `then` says.
fn with_client(then: &str) -> Scratch {
    let scratch = answering(&[]);
    scratch.write(
        "client.sh",
        format!("#!/bin/sh\nread -r question\necho \"$question\" >{{ROOT}}/asked\n{then}\n"),
    );
    scratch.shell("install ../client.sh ../bin/stand-in").exits(0);
    scratch
}

#[test]
fn the_client_runs_only_on_trust_that_no_stream_can_give() {
    let scratch = with_client("cat {ROOT}/frames");
    let ask = "deferral-resolve --ask --client-bin ../bin/stand-in";
    let trusting = json!({"projects": {"{ROOT}/project": {"hasTrustDialogAccepted": true}}});
    scratch.write("other/.claude.json", &trusting);
    for first in [
        "mcp-capture --trust",
        "mcp-capture --home ../other",
        "mcp-capture --set CLAUDE_CONFIG_DIR=../other",
    ] {
        scratch.shell(&format!("{first} | {ask}")).exits(0).warning("not trusted");
        assert!(!scratch.path("asked").exists(), "{first}");
    }
    assert_eq!(scratch.shell(&format!("{ask} -n --trust")).exits(0).one("posture")["asked"], true);
    assert!(scratch.read("asked").contains("get_context_usage"));
    scratch.write("home/.claude.json", &trusting);
    assert_eq!(
        scratch.shell(&format!("mcp-capture | {ask}")).exits(0).one("posture")["asked"],
        true
    );
}

#[test]
fn a_client_that_cannot_answer_leaves_the_prediction() {
    for (then, timeout, said) in [
        ("exec sleep 600", "0.3", "did not answer"),
        ("echo hush >&2; exit 3", "60", "ended without"),
    ] {
        let flags =
            ["-n", "--ask", "--trust", "--client-bin", "../bin/stand-in", "--timeout", timeout];
        let outcome = with_client(then).run("deferral-resolve", &flags, "").exits(0);
        outcome.warning(said);
        assert_eq!(outcome.one("posture")["asked"], false);
        assert!(!outcome.stdout.contains("hush") && !outcome.stderr.contains("hush"));
    }
}

#[test]
#[ignore = "needs the pinned Claude Code in CLAUDE_BIN"]
fn the_pinned_client_answers_without_a_model_call() {
    let (bin, client) = (binaries().display(), needed("CLAUDE_BIN"));
    // Predicted by the rules of an older release, so that the client has something to correct.
    let pipeline = format!(
        "{bin}/mcp-capture --managed-dir ../managed --client-version 2.1.240 | {bin}/agent-listing - | \
         {bin}/deferral-resolve --ask --trust --client-bin {client}"
    );
    let case = json!({
        "files": {
            "home/.claude.json": {"mcpServers": {"fig": {"command": "python3", "args": ["{REPLAY}", "{ROOT}/list.json"]}}},
            "list.json": {"tools": [{"name": "one", "inputSchema": {"type": "object"}}]},
            "project/AGENTS.md": "Unread by the older release.",
        },
        "env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:18080"},
        "instead": ["sh", "-c", pipeline],
    });
    let mut sandbox = Command::new("python3");
    sandbox.arg("-B").arg(checkout().join("scripts/observe/claude_session.py"));
    let mut running = sandbox.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    running.stdin.take().unwrap().write_all(case.to_string().as_bytes()).unwrap();
    let session: Value =
        serde_json::from_slice(&running.wait_with_output().unwrap().stdout).unwrap();
    let text = |key: &str| session[key].as_str().unwrap().to_owned();
    let outcome = Outcome { code: Some(0), stdout: text("stdout"), stderr: text("stderr") };

    let posture = outcome.one("posture");
    assert_eq!((&posture["asked"], &posture["model"]), (&json!(true), &json!("claude-opus-5-6")));
    assert!(posture["own_cost"]["tools"].as_u64().unwrap() > 10_000);
    assert_eq!(outcome.one("tool")["load"], "deferred");
    outcome.warning("the mode is defers-all, where loads-upfront was predicted");
    assert_eq!(session["requests"], json!([]));
}
