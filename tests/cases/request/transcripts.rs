//! `--last`, and transcripts that are named.

use std::fs::File;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tare_tests::{Scratch, utf16};

use super::*;

fn hash(message: &Value) -> String {
    let mut sorted = message.clone();
    sorted.sort_all_objects();
    format!("{:x}", Sha256::digest(sorted.to_string()))
}

fn blob(message: &Value) -> Value {
    json!({"type": "api-request-blob", "hash": hash(message), "message": message})
}

fn request(id: &str, source: &str, base: Option<(&str, usize)>, tail: &[&Value]) -> Value {
    json!({"type": "api-request", "id": id, "sessionId": "s1", "timestamp": "2020-01-02T03:04:05.000Z",
        "version": "2.1.358", "querySource": source, "shapeHash": "shape", "params": {"model": MODEL},
        "base": base.map(|it| it.0), "keep": base.map_or(0, |it| it.1),
        "tail": tail.iter().map(|message| hash(message)).collect::<Vec<_>>()})
}

fn answer(request: &str, billed: u64) -> Value {
    let usage = json!({"input_tokens": 1, "cache_read_input_tokens": billed - 1});
    json!({"type": "assistant", "sessionId": "s1", "version": "2.1.240", "requestRef": request,
        "message": {"id": request, "role": "assistant", "model": MODEL, "content": [text("ok")], "usage": usage}})
}

fn attachment(attachment: Value) -> Value {
    json!({"type": "attachment", "sessionId": "s1", "attachment": attachment})
}

/// The first request goes out while a server is connecting. The second has its tool.
fn session() -> Vec<Value> {
    let body = claude_body(&[SKILLS]);
    let [first, notes] = [&body["messages"][0], &body["messages"][1]];
    let ok = json!({"role": "assistant", "content": [text("ok")]});
    let more = json!({"role": "user", "content": [text("more")]});
    let late = json!({"role": "system", "content": [text(DEFERRED)]});
    vec![
        json!({"type": "user", "sessionId": "s1", "entrypoint": "cli", "message": {"content": SECRET}}),
        attachment(json!({"type": "deferred_tools_delta", "pendingMcpServers": ["notes"]})),
        json!({"type": "api-request-shape", "shapeHash": "shape", "shape": {"system": body["system"], "tools": body["tools"]}}),
        blob(first),
        blob(notes),
        request("r1", "repl_main_thread", None, &[first, notes]),
        answer("r1", 100),
        json!({"type": "user", "message": {"role": "user", "content": "more"}}),
        attachment(json!({"type": "deferred_tools_delta", "pendingMcpServers": [],
            "addedNames": ["mcp__notes__save"], "addedLines": ["mcp__notes__save"]})),
        blob(&late),
        request("r2", "repl_main_thread", Some(("r1", 2)), &[&ok, &more, &late]),
        answer("r2", 200),
        request("r3", "side_question", None, &[first]),
        answer("r3", 300),
        request("r4", "agent:custom:reviewer", None, &[first]),
        answer("r4", 400),
    ]
}

fn ndjson(lines: &[Value]) -> String {
    lines.iter().map(|line| format!("{line}\n")).collect()
}

fn save(scratch: &Scratch, name: &str, content: &str, hours_ago: u64) {
    let folder = scratch
        .path("project")
        .to_string_lossy()
        .replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let path = format!("home/.claude/projects/{folder}/{name}.jsonl");
    let file = File::options().write(true).open(scratch.write(&path, content).path(&path)).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(hours_ago * 3600)).unwrap();
}

fn last(content: &str) -> Outcome {
    let scratch = Scratch::new();
    save(&scratch, "s1", content, 0);
    split(&scratch, &["--last"])
}

#[test]
fn the_main_request_after_the_servers_connected_is_taken_from_the_newest_session() {
    let scratch = Scratch::new();
    save(&scratch, "z-older", &ndjson(&session()[..7]), 9);
    save(&scratch, "s1", &ndjson(&session()), 5);
    save(&scratch, "just-opened", &ndjson(&session()[..2]), 1);
    let outcome = split(&scratch, &["--last"])
        .exits(0)
        .complains("session s1")
        .complains("days ago by Claude Code 2.1.358");
    outcome.warning("passed over, since it sent no request");
    let request = outcome.one("request");
    assert_eq!(
        (&request["billed"], &request["date"]),
        (&200.into(), &"2020-01-02T03:04:05.000Z".into())
    );
    assert_eq!(outcome.one("server")["status"], "measured");
    assert_eq!(upfront(&outcome, "skill", "tidy"), "- tidy: Tidies.");
    assert_eq!(said(&outcome), [SECRET, "ok", "more"].concat().len() as u64);
    assert_eq!(floors(&outcome), [Value::Null; 0]);
}

#[test]
fn no_limit_passes_while_a_server_was_still_connecting() {
    let scratch = Scratch::new();
    save(&scratch, "s1", &ndjson(&session()[..7]), 0);
    assert_eq!(split(&scratch, &["--last"]).exits(0).one("server")["status"], "incomplete");
    let gate = "request-split --last | tok-count | verdict --max-whole 99999";
    scratch.shell(gate).exits(2).complains("still connecting");
}

#[test]
fn a_later_answer_without_its_request_is_a_gap() {
    let outcome = last(&ndjson(&[session(), vec![answer("lost", 9000)]].concat())).exits(0);
    assert_eq!(floors(&outcome)[0]["subject"], "request:other");
}

#[test]
fn damage_to_any_line_is_a_named_gap() {
    let lines: Vec<_> = session().iter().map(Value::to_string).collect();
    for at in 0..lines.len() {
        let mut damaged = lines.clone();
        damaged[at].truncate(lines[at].len() - 3);
        let gap = last(&(damaged.join("\n") + "\n")).exits(0).warning("cannot be read");
        assert_eq!((&gap["line"], &gap["floor"]), (&(at + 1).into(), &true.into()));
    }
}

#[test]
fn the_loss_of_a_line_that_the_request_needs_is_a_gap() {
    for at in [2, 3, 4, 5, 9] {
        let mut lines = session();
        lines.remove(at);
        assert!(!floors(&last(&ndjson(&lines)).exits(0)).is_empty(), "line {}", at + 1);
    }
    let of_another_form = ndjson(&session()).replace(r#""keep":2"#, r#""keep":"2""#);
    last(&of_another_form).exits(0).warning("lacks a message");
}

#[test]
fn an_older_transcript_gives_what_it_holds_and_the_rest_of_its_first_bill() {
    let skills = json!({"type": "skill_listing", "names": ["deploy", "tidy"], "content": "- deploy: Ships.\n- a: b\n- tidy: Tidies."});
    let tools = json!({"type": "deferred_tools_delta", "addedNames": ["mcp__notes__save"], "addedLines": ["mcp__notes__save"]});
    let hook = json!({"type": "hook_success", "hookEvent": "UserPromptSubmit", "content": SECRET});
    let mut lines = [skills, tools, hook].map(attachment).to_vec();
    let prompt = json!({"type": "user", "message": {"content": SECRET}});
    lines.extend([prompt, answer("first", 39_587), answer("later", 90_000)]);
    let scratch = Scratch::new();
    save(&scratch, "s1", &ndjson(&lines), 0);
    let outcome = scratch.shell("request-split --last").exits(0);
    assert!(!outcome.stdout.contains(SECRET));
    assert_eq!(upfront(&outcome, "skill", "deploy"), "- deploy: Ships.\n- a: b");
    assert_eq!(outcome.named("tool", "save")["load"], "deferred");
    assert_eq!(outcome.one("request")["version"], "2.1.240");
    assert_eq!(floors(&outcome), [Value::Null; 0]);
    let total = scratch.shell("request-split --last | tok-count | verdict").exits(0).one("total");
    let parts = ["whole_request", "conversation"].map(|it| total[it].as_u64().unwrap());
    assert!(parts[0] + parts[1] == 39_587 && parts[1] < 20, "{total}");

    // A file that starts in the middle of a conversation has a bill that says nothing of the load.
    (lines[0]["parentUuid"], lines[0]["cwd"]) = ("lost".into(), "/p".into());
    assert_eq!(floors(&last(&ndjson(&lines)).exits(0))[0]["subject"], "request:start");

    // Accepting a plan clears the conversation, and its last lines open the new file.
    let left = json!({"type": "user", "parentUuid": "lost", "cwd": "/p", "message": {"content": "word ".repeat(500)}});
    (lines[0]["parentUuid"], lines[0]["uuid"]) = (Value::Null, "root".into());
    lines.insert(0, left);
    save(&scratch, "s1", &ndjson(&lines), 0);
    let again = scratch.shell("request-split --last | tok-count | verdict").exits(0).one("total");
    assert_eq!(again["whole_request"], total["whole_request"]);
}

#[test]
fn a_named_transcript_may_be_a_pipe_or_in_any_encoding() {
    let (scratch, lines) = (Scratch::new(), ndjson(&session()));
    scratch.write_bytes("project/plain", lines.as_bytes());
    scratch.write_bytes("project/wide", &utf16(&lines.replace('\n', "\r\n")));
    for file in ["plain", "wide", "<(cat plain)"] {
        let outcome = scratch.shell(&format!("request-split {file}")).exits(0);
        assert_eq!(
            (outcome.one("request")["billed"].as_u64(), floors(&outcome).len()),
            (Some(200), 0)
        );
    }
}

#[test]
fn no_session_is_an_error_that_says_what_to_do() {
    split(&Scratch::new(), &["--last"]).exits(2).complains("--probe");
    last("{\"type\":\"api-req\n").exits(2).complains("line 1 cannot be read");
}

#[test]
fn an_unknown_note_is_fixed_load_and_a_connector_is_the_accounts() {
    let connector = DEFERRED.replace("notes", "claude_ai_Mail");
    let note = format!("A note of a new release, on {SECRET}.");
    let outcome = split_body(&claude_body(&[&note, &connector]));
    let size = &outcome.named("builtin", "other-notes")["tokens"]["upfront"]["utf16"];
    assert!(size.as_u64() >= Some(note.len() as u64));
    assert_eq!(said(&outcome), SECRET.len() as u64);
    assert_eq!(outcome.named("tool", "save")["scope"], "account");
}

#[test]
fn a_file_that_loaded_on_use_is_named_with_its_message() {
    let scratch = Scratch::new();
    scratch.write("project/pkg/CLAUDE.md", "Use spaces.").write("project/lib/CLAUDE.md", "No.");
    let mut body = claude_body(&[]);
    let note =
        format!("Contents of {}:\n\nUse spaces.", scratch.path("project/pkg/CLAUDE.md").display());
    let later = [("assistant", "ok"), ("user", &note)]
        .map(|(role, it)| json!({"role": role, "content": it}));
    body["messages"].as_array_mut().unwrap().extend(later);
    scratch.write("project/body.json", body);
    let outcome =
        scratch.shell("agent-listing --client claude-code | request-split - body.json").exits(0);
    outcome.warning("pkg/CLAUDE.md: it had loaded on use, and is counted in message 4");
    assert!(!outcome.stdout.contains("lib/CLAUDE.md: it had loaded"));
}
