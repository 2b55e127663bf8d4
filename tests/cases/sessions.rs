//! `session-split`. The transcripts are made up, and the expected figures are worked out by hand.

use std::process::Command;

use serde_json::{Value, json};
use tare_tests::{Outcome, Scratch, binaries, checkout, needed, utf16};

const SECRET: &str = "hunter2";
/// Its tokenizer needs no vocabulary file, and makes one token of each word in [`words`].
const COUNTED: &str = "gpt-5";
/// A million tokens cost $5, or $0.50 to read from the cache, $6.25 to write to it, and $25 as output.
const PRICED: &str = "claude-opus-5";

fn words(count: usize) -> String {
    " rose".repeat(count)
}

fn user(content: impl Into<Value>) -> Value {
    json!({"type": "user", "message": {"role": "user", "content": content.into()}})
}

fn result(call: &str, content: impl Into<Value>) -> Value {
    user(json!([{"type": "tool_result", "tool_use_id": call, "content": content.into()}]))
}

fn answer(id: &str, model: &str, [read, written, output]: [u64; 3], content: Value) -> Value {
    let usage = json!({"input_tokens": 0, "cache_read_input_tokens": read,
        "cache_creation_input_tokens": written, "output_tokens": output});
    json!({"type": "assistant", "message": {"id": id, "model": model, "stop_reason": "end_turn",
        "usage": usage, "content": content}})
}

fn says(id: &str, figures: [u64; 3]) -> Value {
    answer(id, COUNTED, figures, json!([{"type": "text", "text": SECRET}]))
}

fn bash(call: &str) -> Value {
    json!([{"type": "tool_use", "id": call, "name": "Bash", "input": {"command": format!("curl -u {SECRET}")}}])
}

/// Gives each line its session, an id, a parent and a time, unless it has them.
fn stamped(session: &str, lines: &[Value]) -> String {
    let stamp = |(at, line): (usize, &Value)| {
        let mut stamped = json!({"parentUuid": at.checked_sub(1).map(|it| format!("{session}{it}")),
            "uuid": format!("{session}{at}"), "sessionId": session, "cwd": "/p", "version": "2.1.240",
            "timestamp": format!("2026-03-0{}T10:00:{at:02}.000Z", session.len())});
        stamped.as_object_mut().unwrap().extend(line.as_object().unwrap().clone());
        format!("{stamped}\n")
    };
    lines.iter().enumerate().map(stamp).collect()
}

fn with(mut line: Value, key: &str, value: impl Into<Value>) -> Value {
    line[key] = value.into();
    line
}

fn save(scratch: &Scratch, file: &str, session: &str, lines: &[Value]) {
    scratch.write(&format!("home/.claude/projects/p/{file}.jsonl"), stamped(session, lines));
}

/// Runs the filter, and checks that the books close and that nothing that was said is in them.
#[track_caller]
fn split(scratch: &Scratch, args: &[&str]) -> Outcome {
    let outcome = scratch.run("session-split", args, "").exits(0);
    assert!(!outcome.stdout.contains(SECRET) && !outcome.stdout.contains("rose"), "{outcome:?}");
    let (turns, mut spends) = (outcome.all("turn"), outcome.all("spend"));
    spends.retain(|it| it["cause"] != "side");
    assert_eq!(sum(&spends, "carried"), sum(&turns, "billed"));
    assert!((sum(&spends, "dollars") - sum(&turns, "dollars")).abs() < 1e-9);
    outcome
}

fn split_one(lines: &[Value]) -> Outcome {
    let scratch = Scratch::new();
    save(&scratch, "s", "s", lines);
    split(&scratch, &[])
}

fn sum(records: &[Value], field: &str) -> f64 {
    records.iter().filter_map(|it| it[field].as_f64()).sum()
}

fn of_cause(outcome: &Outcome, cause: &str) -> Vec<Value> {
    outcome.all("spend").into_iter().filter(|it| it["cause"] == cause).collect()
}

fn carried<const N: usize>(outcome: &Outcome, causes: [&str; N]) -> [i64; N] {
    causes.map(|cause| sum(&of_cause(outcome, cause), "carried") as i64)
}

/// 10,000 tokens of fixed load, a prompt of 100, a call of 30 and a result of 2,000.
fn session() -> Vec<Value> {
    vec![
        user(words(100)),
        answer("a", COUNTED, [0, 10_100, 30], bash("t")),
        result("t", words(2_000)),
        says("b", [10_100, 2_030, 20]),
        user(words(50)),
        says("c", [12_130, 70, 5]),
    ]
}

#[test]
fn each_thing_is_carried_by_every_later_request() {
    let outcome = split_one(&session());
    let causes = ["fixed", "typed", "model", "result", "unexplained"];
    assert_eq!(carried(&outcome, causes), [30_000, 350, 80, 4_000, 0]);
    let it = &of_cause(&outcome, "result")[0];
    let figures = json!([it["name"], it["detail"], it["tokens"], it["requests"], it["basis"]]);
    assert_eq!(figures, json!(["Bash", "curl", 2_000, 2, "counted"]));
    assert_eq!(of_cause(&outcome, "output")[0]["tokens"], 55);
}

#[test]
fn what_the_transcript_does_not_show_is_unexplained_and_changes_no_other_row() {
    let mut lines = session();
    lines[5] = says("c", [12_130, 5_070, 5]);
    let [typed, result, framing, rest] =
        carried(&split_one(&lines), ["typed", "result", "client", "unexplained"]);
    assert_eq!([typed, result, framing + rest], [350, 4_000, 5_000]);
    assert!(framing < 50);
}

#[test]
fn a_thing_is_priced_by_what_the_cache_did_with_it() {
    let image = json!([{"type": "image", "source": {"data": SECRET}}]);
    let late = answer("c", PRICED, [0, 13_000, 0], json!([]));
    let outcome = split_one(&[
        answer("a", PRICED, [0, 10_000, 1_000], bash("t")),
        result("t", image),
        answer("b", PRICED, [10_000, 3_000, 0], json!([])),
        with(late, "timestamp", "2026-03-01T12:00:00Z"),
    ]);
    // The fixed load is written, read and written again. The image is written twice.
    assert_eq!(of_cause(&outcome, "fixed")[0]["dollars"], 0.13);
    let image = &of_cause(&outcome, "result")[0];
    assert_eq!(
        json!([image["tokens"], image["dollars"], image["basis"]]),
        json!([2_000, 0.025, "billed"])
    );
    assert_eq!(of_cause(&outcome, "output")[0]["dollars"], 0.025);
    let last = &outcome.all("turn")[2];
    let rewrite = json!([last["rewritten"], last["rewritten_after"], last["rewritten_dollars"]]);
    assert_eq!(rewrite, json!([13_000, "pause", 0.07475]));
}

#[test]
fn a_model_without_a_price_has_tokens_and_no_dollars() {
    let outcome = split_one(&[answer("a", "house-model", [0, 900, 9], json!([]))]);
    assert_eq!(
        (&outcome.one("turn")["dollars"], carried(&outcome, ["fixed"])),
        (&Value::Null, [900])
    );
    assert_eq!(of_cause(&outcome, "fixed")[0]["dollars"], Value::Null);
    outcome.warning("no price is known for house-model");
}

#[test]
fn a_compaction_or_a_rewind_ends_what_it_takes_out() {
    let boundary = json!({"type": "system", "subtype": "compact_boundary",
        "compactMetadata": {"preservedMessages": {"uuids": ["s5"]}}});
    let summary = with(user(words(400)), "isCompactSummary", true);
    let outcome =
        split_one(&[session(), vec![boundary, summary, says("d", [10_000, 405, 1])]].concat());
    let causes = ["fixed", "model", "result", "summary", "unexplained"];
    assert_eq!(carried(&outcome, causes), [40_000, 85, 4_000, 400, 0]);

    let again = with(user(words(7)), "parentUuid", "s0");
    let outcome = split_one(&[session(), vec![again, says("d", [10_100, 7, 1])]].concat());
    assert_eq!(carried(&outcome, ["typed", "result", "unexplained"]), [457, 4_000, 0]);
}

#[test]
fn a_fall_in_mid_turn_is_the_clearing_of_the_oldest_results() {
    let mut lines = vec![answer("0", COUNTED, [0, 10_000, 0], json!([]))];
    for n in 1..=9 {
        lines.push(result(&format!("t{}", n - 1), words(1_000)));
        let billed = 10_000 + 1_000 * if n < 9 { n } else { n - 2 };
        lines.push(answer(&n.to_string(), COUNTED, [0, billed, 0], json!([])));
    }
    let results = of_cause(&split_one(&lines), "result");
    // The first is carried by eight requests, the second by seven, and so on down to the ninth.
    assert_eq!(sum(&results, "carried"), 43_000.0);
}

#[test]
fn without_the_start_the_fixed_load_shows_only_after_a_compaction() {
    let mut lines = session();
    lines[0]["parentUuid"] = "lost".into();
    let boundary = json!({"type": "system", "subtype": "compact_boundary"});
    lines.extend([boundary, says("d", [0, 4_000, 1])]);
    assert_eq!(carried(&split_one(&lines), ["fixed", "unexplained"]), [4_000, 30_000]);
}

#[test]
fn a_request_counts_once_and_a_fork_carries_what_its_parent_had() {
    let scratch = Scratch::new();
    save(&scratch, "s", "s", &session());
    // A later session repeats the first, and adds one request.
    let copy = session().into_iter().map(|it| with(it, "timestamp", "2026-03-01T10:00:09Z"));
    save(&scratch, "a-copy", "ss", &Vec::from_iter(copy.chain([says("d", [12_200, 5, 1])])));
    let fork = [session()[3].clone(), user(words(10)), says("f", [12_130, 30, 1])];
    save(&scratch, "s/subagents/agent-x", "s", &fork.map(|it| with(it, "agentId", "x")));
    scratch.write(
        "home/.claude/projects/p/s/subagents/agent-x.meta.json",
        json!({"agentType": "fork"}),
    );
    for args in
        [&[][..], &["../home/.claude/projects"], &["../home/.claude/projects/p/s.jsonl", "../home"]]
    {
        let outcome = split(&scratch, args);
        let turns =
            outcome.all("turn").into_iter().map(|it| json!([it["id"], it["session"], it["agent"]]));
        let expected = json!([
            ["a", "s", null],
            ["b", "s", null],
            ["c", "s", null],
            ["f", "s", "fork"],
            ["d", "ss", null]
        ]);
        assert_eq!(Value::from_iter(turns), expected);
        assert_eq!(carried(&outcome, ["fixed", "result", "unexplained"]), [50_000, 8_000, 0]);
    }
    let named = split(&scratch, &["../home/.claude/projects/p/s.jsonl"]);
    assert_eq!(named.all("turn").len(), 4);
    assert!(of_cause(&named, "result").iter().all(|it| it["basis"] == "counted"));
    let outcome = split(&scratch, &["--days", "1"]);
    assert_eq!((&outcome.one("turn")["id"], carried(&outcome, ["result"])), (&"d".into(), [2_000]));
}

#[test]
fn side_requests_are_what_the_clients_totals_have_beyond_the_turns() {
    let totals = |uncached: u64, read: u64, written: u64| {
        json!({"type": "cost-state", "startTime": 1, "uuid": null, "timestamp": null, "parentUuid": null, "modelUsage": {
            COUNTED: {"cacheReadInputTokens": read, "cacheCreationInputTokens": written},
            "claude-haiku-4-5": {"inputTokens": uncached}}})
    };
    let mut lines = session();
    lines.insert(4, totals(1_000, 10_100, 12_130));
    lines.push(totals(3_000, 22_230, 12_200));
    let side = of_cause(&split_one(&lines), "side");
    assert_eq!(
        json!([side.len(), side[0]["carried"], side[0]["dollars"]]),
        json!([1, 3_000, 0.003])
    );
}

#[test]
fn a_forked_session_inherits_its_parents_totals_and_adds_no_side_request() {
    let totals = |written: u64| {
        json!({"type": "cost-state", "startTime": 1, "timestamp": null,
            "modelUsage": {COUNTED: {"cacheCreationInputTokens": written}}})
    };
    let asked = |id: &str| json!({"type": "api-request", "id": id, "querySource": "sdk"});
    let said = |id: &str, written| with(says(id, [0, written, 1]), "requestRef", id);
    let scratch = Scratch::new();
    save(&scratch, "s", "s", &[asked("a"), said("a", 100), totals(100)]);
    save(&scratch, "f", "ff", &[said("a", 100), asked("b"), said("b", 200), totals(600)]);
    // A subagent that is a fork has no line for its request.
    save(&scratch, "f/subagents/agent-x", "ff", &[with(said("c", 300), "agentId", "x")]);
    let outcome = split(&scratch, &[]);
    assert_eq!((sum(&outcome.all("turn"), "billed"), carried(&outcome, ["side"])), (600.0, [0]));
}

#[test]
fn each_pass_of_a_turn_that_asks_the_advisor_is_a_request() {
    let mut line = says("a", [17_300, 17_704, 9]);
    line["message"]["usage"]["iterations"] = json!([
        {"type": "message", "cache_creation_input_tokens": 17_302, "output_tokens": 4},
        {"type": "advisor_message", "model": PRICED, "input_tokens": 20_000},
        {"type": "message", "cache_read_input_tokens": 17_300, "input_tokens": 402, "output_tokens": 5}]);
    line["message"]["content"] = json!([{"type": "advisor_tool_result"}]);
    let scratch = Scratch::new();
    save(&scratch, "s", "s", &[user(words(2)), line]);
    let outcome = split(&scratch, &[]);
    assert_eq!(carried(&outcome, ["fixed", "result", "side"]), [34_600, 396, 20_000]);
    let request =
        scratch.run("request-split", &["../home/.claude/projects/p/s.jsonl"], "").exits(0);
    assert_eq!(request.one("request")["billed"], 17_302);
}

#[test]
fn damage_is_a_named_gap_and_the_way_of_saving_makes_no_difference() {
    let (scratch, clean) = (Scratch::new(), stamped("s", &session()));
    scratch.write("project/s.jsonl", &clean);
    let expected = split(&scratch, &["s.jsonl"]).stdout;
    let doubled: String = clean.lines().map(|line| format!("{line}\r\n\r\n{line}\r\n")).collect();
    for bytes in [utf16(&clean), format!("\u{feff}{doubled}").into_bytes()] {
        scratch.write_bytes("project/s.jsonl", &bytes);
        assert_eq!(split(&scratch, &["s.jsonl"]).stdout, expected);
    }
    scratch.write("project/s.jsonl", clean.clone() + "{\"type\":\"assi");
    assert!(split(&scratch, &["s.jsonl"]).warning("still be writing")["floor"].is_null());
    scratch.write("project/s.jsonl", clean.replace("\"id\":\"b\"", "\"id\":b"));
    let gap = split(&scratch, &["s.jsonl"]).warning("line 4 cannot be read");
    assert_eq!((&gap["floor"], &gap["line"]), (&true.into(), &4.into()));
    scratch
        .write("project/s.jsonl", "{}")
        .run("session-split", &["s.jsonl"], "")
        .exits(2)
        .complains("not a transcript");
    split(&Scratch::new(), &[]).warning("no transcript here has a billed request");
}

/// A rollout of Codex CLI, from a release with records of usage or from one before them.
fn rollout(folder: &str, has_records: bool) -> String {
    let item = |item: Value| json!({"type": "response_item", "payload": item});
    let text = |text: String| {
        item(
            json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]}),
        )
    };
    let bills = |id: &str, input: u64, total: u64| {
        let usage = json!({"input_tokens": input, "cached_input_tokens": 1_000, "output_tokens": 30, "reasoning_output_tokens": 10});
        let count = json!({"type": "event_msg", "payload": {"type": "token_count",
            "info": {"last_token_usage": usage, "total_token_usage": {"total_tokens": total}}}});
        let record =
            json!({"type": "token_usage_record", "payload": {"response_id": id, "usage": usage}});
        [if has_records { record } else { count.clone() }, count]
    };
    let start = [
        json!({"type": "session_meta", "payload": {"id": "r", "cwd": folder, "cli_version": "0.144.1",
            "source": "cli", "base_instructions": {"text": words(900)}}}),
        text(format!(
            "# AGENTS.md instructions for /p\n\n<INSTRUCTIONS>\n{}\n</INSTRUCTIONS>",
            " tree".repeat(600)
        )),
        json!({"type": "turn_context", "payload": {"model": COUNTED}}),
        text(words(100)),
        item(json!({"type": "reasoning", "encrypted_content": SECRET})),
        item(
            json!({"type": "function_call", "name": "save", "namespace": "mcp__notes", "call_id": "c", "arguments": SECRET}),
        ),
        item(json!({"type": "function_call_output", "call_id": "c", "output": words(2_000)})),
    ];
    let end =
        [item(json!({"type": "message", "role": "assistant", "content": [{"text": SECRET}]}))];
    let lines = [&start[..], &bills("1", 9_000, 9_030), &end, &bills("2", 11_030, 20_090)].concat();
    lines.iter().map(|line| format!("{line}\n")).collect()
}

#[test]
fn a_rollout_of_codex_gives_its_bill_and_its_first_request() {
    for has_records in [true, false] {
        let scratch = Scratch::new();
        let project = scratch.path("project");
        scratch.write(
            "home/.codex/sessions/2026/03/01/rollout-r.jsonl",
            rollout(project.to_str().unwrap(), has_records),
        );
        let outcome = split(&scratch, &[]);
        assert_eq!(sum(&outcome.all("turn"), "billed"), 20_030.0);
        let causes = ["added", "typed", "model", "result", "unexplained"];
        assert_eq!(carried(&outcome, causes), [1_200, 200, 30, 2_000, 0]);
        assert_eq!(of_cause(&outcome, "result")[0]["server"], "notes");

        scratch.write(
            "home/.codex/sessions/2026/03/02/rollout-other.jsonl",
            rollout("/other", true).replace("9000", "7"),
        );
        let total =
            scratch.shell("request-split --last | tok-count | verdict").exits(0).one("total");
        assert_eq!((&total["client"], &total["billed"]), (&"codex".into(), &9_000.into()));
        assert_eq!(
            total["whole_request"].as_u64().unwrap() + total["conversation"].as_u64().unwrap(),
            9_000
        );
    }
}

#[test]
fn codex_sends_only_the_ends_of_a_long_result() {
    let (scratch, short) = (Scratch::new(), rollout("/p", true));
    // 10,000 bytes are sent whole, and of 100,000 the bill shows 2,000 tokens.
    scratch.write("project/r.jsonl", short.replace(&words(2_000), &words(20_000)));
    let outcome = split(&scratch, &["r.jsonl"]);
    assert_eq!(carried(&outcome, ["result", "unexplained"]), [2_000, 0]);

    let limit = r#""model":"gpt-5","truncation_policy":{"mode":"bytes","limit":5000}"#;
    scratch.write(
        "project/r.jsonl",
        short.replace(r#""model":"gpt-5""#, limit).replace("11030", "10230"),
    );
    assert_eq!(carried(&split(&scratch, &["r.jsonl"]), ["result", "unexplained"]), [1_200, 0]);
}

#[test]
#[ignore = "needs CLAUDE_BIN and TARE_VOCAB"]
fn sessions_of_the_real_client_add_up_to_what_the_mock_was_sent() {
    let (folder, mut script) = (Scratch::new(), Command::new("python3"));
    script.arg("-B").arg(checkout().join("scripts/observe/session_truth.py"));
    script
        .arg(folder.root())
        // The first changes its model to one with another tokenizer, and back.
        .args(["3", "18"])
        .envs(["CLAUDE_BIN", "TARE_VOCAB"].map(|it| (it, needed(it))));
    script
        .env("TOK_COUNT", binaries().join("tok-count"))
        .env("SESSION_SPLIT", binaries().join("session-split"));
    Outcome::from(script.output().unwrap()).exits(0);
}
