//! `agent-listing --usage`, on transcripts that the real client wrote. The expected figures are
//! the tally of the mock that played the model.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tare_tests::{Outcome, Scratch, checkout, needed};

const TRANSCRIPT: &str = "home/.claude/projects/p/s.jsonl";

fn recorded() -> PathBuf {
    checkout().join("tests/observed/claude-code-transcripts")
}

fn list(scratch: &Scratch) -> Outcome {
    scratch.run("agent-listing", &["--client", "claude-code", "--usage"], "").exits(0)
}

/// The other warnings are of the client's own load, which these transcripts do not hold.
fn is_all_read(outcome: &Outcome) -> bool {
    !["damaged lines", "cannot be read"].iter().any(|it| outcome.stdout.contains(it))
}

fn counts(outcome: &Outcome) -> BTreeMap<String, u64> {
    let entry = |it: &Value| {
        let name = format!("{} {}", it["of"].as_str().unwrap(), it["name"].as_str().unwrap_or(""));
        (name.trim().to_owned(), it["count"].as_u64().unwrap())
    };
    outcome.all("usage").iter().map(entry).collect()
}

fn agrees_with_the_mock(folder: &Path) {
    let served: Vec<Value> =
        serde_json::from_slice(&fs::read(folder.join("served.json")).unwrap()).unwrap();
    // The user types this one, so the mock does not see it as a call.
    let mut expected = BTreeMap::from([("skill tidy".to_owned(), 1)]);
    expected.insert("requests".to_owned(), served.len() as u64);
    for call in served.iter().flat_map(|answer| answer["calls"].as_array().unwrap()) {
        let name = match call[0].as_str().unwrap() {
            "Agent" => format!("agent {}", call[1]["subagent_type"].as_str().unwrap()),
            "Skill" => format!("skill {}", call[1]["skill"].as_str().unwrap()),
            tool => format!("tool {tool}"),
        };
        *expected.entry(name).or_default() += 1;
    }
    assert_eq!(expected.len(), 6);

    let outcome = list(Scratch::new().env("CLAUDE_CONFIG_DIR", folder.to_str().unwrap()));
    assert_eq!(counts(&outcome), expected);
    assert!(is_all_read(&outcome), "{outcome:?}");
    let sum = |field| served.iter().flat_map(|answer| answer["usage"][field].as_u64()).sum::<u64>();
    let input = json!({
        "uncached": sum("input_tokens"),
        "cache_read": sum("cache_read_input_tokens"),
        "cache_write": sum("cache_creation_input_tokens"),
    });
    assert_eq!(outcome.all("usage")[0]["input"], input);
}

#[test]
fn each_message_and_call_counts_once_across_blocks_forks_and_subagents() {
    agrees_with_the_mock(&recorded());
}

#[test]
#[ignore = "needs CLAUDE_BIN"]
fn transcripts_that_the_client_writes_today_are_read_the_same() {
    let folder = Scratch::new();
    let mut script = Command::new("python3");
    script.arg("-B").arg(checkout().join("scripts/observe/claude_transcripts.py"));
    script.arg(folder.root()).env("CLAUDE_BIN", needed("CLAUDE_BIN"));
    Outcome::from(script.output().unwrap()).exits(0);
    agrees_with_the_mock(folder.root());
}

#[test]
fn the_pipeline_bills_the_real_requests_which_are_too_few_to_call_anything_unused() {
    let scratch = Scratch::new();
    for name in ["reviewer", "spare"] {
        let page = format!("---\nname: {name}\ndescription: Helps.\n---\n");
        scratch.write(&format!("home/.claude/agents/{name}.md"), page);
    }
    let outcome = scratch.shell(&format!(
        "cp -r '{}/projects' ~/.claude/ &&
         agent-listing --client claude-code --usage | tok-count | deferral-resolve | verdict",
        recorded().display()
    ));
    assert_eq!(outcome.one("bill")["turns"], 7);
    assert_eq!(outcome.exits(0).all("advice").len(), 0);
}

fn answer(id: &str, content: Value) -> Value {
    json!({"type": "assistant", "message": {"id": id, "model": "m", "content": content}})
}

#[test]
fn no_text_is_kept_and_odd_lines_do_not_stop_the_rest() {
    let call = json!([{"type": "tool_use", "id": "t", "name": "Task", "input": {"subagent_type": "old", "prompt": "MARKER"}}]);
    let quote =
        json!({"type": "user", "message": {"content": "see <command-name>/MARKER</command-name>"}});
    let notice = json!({"type": "assistant", "message": {"id": "n", "model": "<synthetic>"}});
    let huge = json!({"type": "user", "message": {"content": "x".repeat(9 << 20)}});
    let said = answer("2", json!([{"type": "text", "text": "MARKER"}]))
        .to_string()
        .replace("MARKER", "MARKER\\ud800");
    let scratch = Scratch::new();
    let lines = format!(
        "\u{feff}{}\r\n\n{quote}\n{notice}\nMARKER\n{huge}\n{said}\n{{\"type\":",
        answer("1", call)
    );
    let outcome = list(scratch.write(TRANSCRIPT, lines));
    assert_eq!(counts(&outcome), [("requests".to_owned(), 2), ("agent old".to_owned(), 1)].into());
    outcome.warning("damaged lines were skipped: 1");
    assert!(!outcome.stdout.contains("MARKER"));
}

#[test]
fn without_all_the_transcripts_there_is_no_count_of_requests() {
    let scratch = Scratch::new();
    list(&scratch).warning("nothing is known of use");
    scratch.write(TRANSCRIPT, format!("{}\n", answer("1", json!([]))));
    scratch.shell("mkfifo ~/.claude/projects/p/pipe.jsonl").exits(0);
    let outcome = list(&scratch);
    assert_eq!(outcome.all("usage").len(), 0);
    assert!(outcome.warning("pipe.jsonl")["floor"].is_null());

    scratch.shell("cd ~/.claude/projects/p && rm pipe.jsonl && gzip -n < s.jsonl > t.jsonl");
    let outcome = list(&scratch);
    assert_eq!(outcome.all("usage").len(), 0);
    outcome.warning("t.jsonl: cannot be read: it is not text");

    scratch.shell("cd ~/.claude/projects/p && iconv -t UTF-16 s.jsonl > t.jsonl && rm s.jsonl");
    assert_eq!(counts(&list(&scratch)), [("requests".to_owned(), 1)].into());
}

fn dated(id: &str, day: &str, session: &str, content: Value) -> Value {
    let mut line = answer(id, content);
    (line["timestamp"], line["sessionId"]) =
        (format!("{day}T23:59:59.000Z").into(), session.into());
    line
}

fn call(tool: &str, input: Value) -> Value {
    json!([{"type": "tool_use", "name": tool, "input": input}])
}

#[test]
fn the_period_is_counted_back_from_the_newest_request() {
    let scratch = Scratch::new();
    let mut lines = [
        dated("1", "2026-01-31", "a", call("Old", json!({}))),
        dated("2", "2026-02-28", "b", call("Edge", json!({}))),
        dated("3", "2026-03-02", "b", json!([])),
    ];
    lines[2]["message"]["usage"] = json!({"cache_creation_input_tokens": 9, "speed": "fast",
        "cache_creation": {"ephemeral_5m_input_tokens": 2, "ephemeral_1h_input_tokens": 7}});
    scratch.write(TRANSCRIPT, lines.map(|line| format!("{line}\n")).concat());
    for (flag, seen, tools) in [
        ("--usage", json!([3, 2, 31, "2026-01-31"]), 2),
        ("--days=90", json!([3, 2, 31, "2026-01-31"]), 2),
        ("--days=3", json!([2, 1, 3, "2026-02-28"]), 1),
        ("--since=2026-03-01", json!([1, 1, 2, "2026-03-01"]), 0),
    ] {
        let usage = scratch.run("agent-listing", &["--usage", flag], "").exits(0).all("usage");
        let it = &usage[0];
        assert_eq!(json!([it["count"], it["sessions"], it["days"], it["first"]]), seen, "{flag}");
        let input = json!({"uncached": 0, "cache_read": 0, "cache_write": 9, "cache_write_1h": 7});
        let fast = json!({"model": "m", "fast": true, "count": 1, "input": input});
        assert_eq!(it["by_model"].as_array().unwrap().last(), Some(&fast));
        assert_eq!(it["input"], input);
        assert_eq!(usage.len() - 1, tools);
    }
    scratch.run("agent-listing", &["--usage", "--since=May"], "").exits(2).complains("2026-11-30");
}

#[test]
fn the_older_folder_wrapped_lines_and_resources_are_read() {
    let scratch = Scratch::new();
    let inner = answer("2", call("ReadMcpResourceTool", json!({"server": "docs"})));
    let lines = [
        json!({"type": "progress", "data": {"type": "agent_progress", "message": inner}}),
        inner,
        json!({"type": "progress", "data": {"message": answer("3", call("Deep", json!({})))}}),
        json!({"type": "progress", "data": {"message": "still running"}}),
        json!({"type": "attachment", "attachment": {"type": "mcp_resource", "server": "wiki"}}),
    ];
    let lines =
        lines.map(|line| format!("{line}\n").replace("\"input\"", "\"id\":\"t\",\"input\""));
    let outcome = list(scratch.write("home/.config/claude/projects/p/s.jsonl", lines.concat()));
    let once = ["server docs", "server wiki", "tool Deep", "tool ReadMcpResourceTool"];
    let expected =
        once.map(|name| (name.to_owned(), 1)).into_iter().chain([("requests".into(), 2)]);
    assert_eq!(counts(&outcome), expected.collect());
    assert!(is_all_read(&outcome), "{outcome:?}");
}
