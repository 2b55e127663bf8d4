//! `--changes`, its hook, and the dollars of a plan, on made-up transcripts.

use serde_json::{Value, json};
use tare_tests::{Outcome, Scratch, binaries, checkout, needed};

/// How one session started. Its model's tokenizer makes one token of each word of [`words`].
#[derive(Clone, Copy)]
struct Start {
    version: &'static str,
    model: &'static str,
    /// The sizes of the user's file, of a built-in tool, of a server's tool and of git status.
    sizes: [usize; 4],
    /// What is billed beyond the texts.
    beyond: usize,
}

const USUAL: Start =
    Start { version: "2.1.350", model: "gpt-5", sizes: [1000, 5000, 500, 100], beyond: 300 };

fn words(count: usize) -> String {
    " rose".repeat(count)
}

fn folder(scratch: &Scratch) -> String {
    let project = scratch
        .path("project")
        .to_string_lossy()
        .replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    format!("home/.claude/projects/{project}")
}

/// One session on each day of December, from the first on.
fn sessions(starts: &[Start]) -> Scratch {
    let scratch = Scratch::new();
    for (day, Start { version, model, sizes, beyond }) in (1..).zip(starts.iter().copied()) {
        let [file, builtin, served, status] = sizes.map(words);
        let tool = |name: &str, text: String| json!({"name": name, "description": text, "input_schema": {"type": "object"}});
        let system = json!([{"type": "text", "text": format!("You are Claude Code.\n\ngitStatus: This is the git status at the start of the conversation.{status}")}]);
        let shape = json!({"system": system, "tools": [tool("Bash", builtin), tool("mcp__wiki__find", served)]});
        let files =
            json!([{"path": "{ROOT}/project/CLAUDE.md", "type": "Project", "content": file}]);
        let rendered = format!(
            "<system-reminder>\nCodebase and user instructions are shown below.\n\nContents of {{ROOT}}/project/CLAUDE.md (project instructions):\n\n{file}\n</system-reminder>"
        );
        let typed = 10 * day;
        let usage = json!({"input_tokens": sizes.iter().sum::<usize>() + typed + beyond, "output_tokens": 1});
        let lines = [
            json!({"type": "user", "message": {"role": "user", "content": words(typed)}}),
            json!({"type": "attachment", "attachment": {"type": "instructions", "files": files}, "rendered": [{"content": rendered}]}),
            json!({"type": "api-request-shape", "shapeHash": "h", "shape": shape}),
            json!({"type": "api-request", "id": "r", "shapeHash": "h", "keep": 0, "tail": [], "querySource": "repl_main_thread", "params": {"model": model}}),
            json!({"type": "assistant", "requestRef": "r", "message": {"id": format!("m{day}"), "model": model, "usage": usage, "content": []}}),
        ];
        let stamp = json!({"sessionId": format!("s{day}"), "cwd": "{ROOT}/project", "version": version, "timestamp": format!("2026-12-{day:02}T10:00:00.000Z")});
        let stamped = lines.map(|mut line| {
            line.as_object_mut().unwrap().extend(stamp.as_object().unwrap().clone());
            format!("{line}\n")
        });
        scratch.write(&format!("{}/s{day}.jsonl", folder(&scratch)), stamped.concat());
    }
    scratch
}

fn run(scratch: &Scratch, flags: &str) -> Outcome {
    let outcome = scratch.run("context-tare", &Vec::from_iter(flags.split(' ')), "");
    assert!(!outcome.stdout.contains("rose"), "{outcome:?}");
    outcome
}

fn moves(scratch: &Scratch, flags: &str) -> Value {
    let moves = run(scratch, flags).exits(0).all("move");
    let name = |it: &Value| it["name"].as_str().unwrap().rsplit('/').next().unwrap().to_owned();
    moves.iter().map(|it| json!([it["session"], it["by"], name(it), it["tokens"]])).collect()
}

#[test]
fn each_move_is_named_with_its_size_and_its_cause() {
    let upgraded = Start { version: "2.1.358", sizes: [1200, 5400, 500, 100], ..USUAL };
    let scratch = sessions(&[
        USUAL,
        Start { sizes: [1000, 5000, 500, 900], ..USUAL },
        Start { sizes: [1200, 5000, 500, 100], ..USUAL },
        Start { model: "gpt-5.1", sizes: [1, 1, 1, 1], ..USUAL },
        upgraded,
        Start { sizes: [1200, 5400, 800, 100], ..upgraded },
        Start { sizes: [1200, 2400, 800, 100], ..upgraded },
        Start { sizes: [1200, 2400, 800, 100], beyond: 2300, ..upgraded },
    ]);
    let expected = json!([
        ["s3", "you", "CLAUDE.md", 200],
        ["s5", "client", "tool Bash", 400],
        ["s6", "server", "wiki", 300],
        ["s7", "you", "tool Bash", -3000],
        ["s8", "provider", "the bill for the same text", 2000],
    ]);
    assert_eq!(moves(&scratch, "--changes"), expected);
    assert_eq!(moves(&scratch, "--changes --days 1"), json!([expected[4]]));
    let table = run(&scratch, "--changes --format table").exits(0).stdout;
    assert!(
        table.contains("2.1.358 in place of 2.1.350") && table.contains("5 of 6 sessions"),
        "{table}"
    );
    assert_eq!(run(&scratch, "--changes --format csv").exits(0).stdout.lines().count(), 6);
    run(&scratch, "--changes --trust").exits(2).complains("cannot go together");
}

#[test]
fn the_hook_speaks_only_of_growth_in_the_newest_session_and_never_fails() {
    let hook = |starts: &[Start], flags: &str| {
        run(&sessions(starts), format!("--changes --format hook {flags}").trim_end())
            .exits(0)
            .stdout
    };
    let [little, much] = [1100, 1200].map(|file| Start { sizes: [file, 5000, 500, 100], ..USUAL });
    let said: Value = serde_json::from_str(&hook(&[USUAL, much], "")).unwrap();
    assert_eq!(Vec::from_iter(said.as_object().unwrap().keys()), ["systemMessage"]);
    let line = said["systemMessage"].as_str().unwrap();
    assert!(
        line.contains("200 tokens") && line.contains("CLAUDE.md") && !line.contains('\n'),
        "{line}"
    );

    for quiet in [&[][..], &[much], &[USUAL, little], &[much, USUAL], &[USUAL, much, much]] {
        assert_eq!(hook(quiet, ""), "");
    }
    assert_ne!(hook(&[USUAL, little], "--max-increase 99"), "");
    assert_eq!(hook(&[USUAL, much], "--max-increase 5%"), "");
    assert_eq!(hook(&[USUAL, much], "--vocab missing"), "");
    let scratch = sessions(&[USUAL, much]);
    scratch.write(&format!("{}/s2.jsonl", folder(&scratch)), "\0{");
    assert_eq!(run(&scratch, "--changes --format hook").exits(0).stdout, "");
    run(&scratch, "--format hook").exits(2).complains("--changes");
}

#[test]
fn spent_is_the_pipe_in_one_command() {
    let scratch = sessions(&[USUAL; 3]);
    for flags in ["--format table", "--format csv --by day", "--format ndjson"] {
        let piped = scratch.shell(&format!("session-split --days 2 | verdict {flags}")).exits(0);
        assert_eq!(
            run(&scratch, &format!("--spent --days 2 {flags}")).exits(0).stdout,
            piped.stdout
        );
    }
    // 6,900 for the load, and prompts of 20 and 30.
    assert_eq!(run(&scratch, "--spent --days 2").one("spent")["billed"], 13_850);
}

#[test]
fn a_plan_saves_no_more_than_was_spent_though_subagents_made_most_requests() {
    let scratch = Scratch::with_sample();
    let answer = |id: String, model: &str, read: u64, day: usize| {
        let usage = json!({"input_tokens": 0, "cache_read_input_tokens": read, "output_tokens": 0});
        let line = json!({"type": "assistant", "uuid": id, "sessionId": format!("s{day}"), "timestamp": format!("2026-12-{day:02}T10:00:00Z"),
            "isSidechain": read < 20_000, "message": {"id": id, "model": model, "usage": usage, "content": []}});
        format!("{line}\n")
    };
    for day in 1..=30 {
        let main = (0..5).map(|n| answer(format!("m{day}-{n}"), "claude-opus-5-5", 20_000, day));
        let side = (0..20).map(|n| answer(format!("a{day}-{n}"), "claude-haiku-4-5", 6_000, day));
        scratch.write(&format!("home/.claude/projects/x/s{day}.jsonl"), String::from_iter(main));
        scratch.write(
            &format!("home/.claude/projects/x/s{day}/subagents/agent-1.jsonl"),
            String::from_iter(side),
        );
    }
    let outcome = run(&scratch, "--trust --usage --plan plan.json").exits(0);
    let (plan, bill) = (outcome.one("plan"), outcome.one("bill"));
    let is_near =
        |figure: &Value, expected: f64| (figure.as_f64().unwrap() / expected - 1.0).abs() < 0.002;
    // 150 requests of 20,000 at $0.20 a million, and 600 of 6,000 at $0.10.
    assert!(
        is_near(&plan["dollars_per_30_days"], 0.6) && is_near(&bill["whole_request_dollars"], 0.96),
        "{plan} {bill}"
    );
    let [saves, before] = ["saves", "before"].map(|field| plan[field].as_f64().unwrap());
    let saved = 150.0 * saves * (20_000.0 / before).min(1.0);
    assert!(saved > 0.0 && is_near(&plan["saves_dollars_per_30_days"], saved * 0.2e-6), "{plan}");
    assert!(is_near(&plan["saves_share_of_input"], saved / 6.6e6), "{plan}");
}

#[test]
#[ignore = "needs CLAUDE_BIN, UNSEEN_CLAUDE_BIN and TARE_VOCAB"]
fn the_real_client_shows_an_upgrade_and_an_edit_and_sends_the_same_with_the_hook() {
    let mut scratch = Scratch::new();
    scratch.env("TARE_VOCAB", &needed("TARE_VOCAB"));
    scratch.env("TOK_COUNT", &binaries().join("tok-count").to_string_lossy());
    let tare = "{BIN}/context-tare --managed-dir {ROOT}/managed --changes";
    let command =
        format!("{tare} --format hook --max-increase 100 --vocab {}", needed("TARE_VOCAB"));
    let hooks = json!({"hooks": {"SessionStart": [{"matcher": "startup", "hooks": [{"type": "command", "command": command}]}]}});
    let after = |files: Value| json!({"write": files, "restart": [], "say": "hi"});
    let rules = |count: usize| format!("Keep{}.", " the".repeat(count));
    let script = json!({
        "model": "claude-opus-5",
        "files": {"program": needed("UNSEEN_CLAUDE_BIN"), "project/CLAUDE.md": rules(5)},
        "steps": [
            {"say": "hi"},
            after(json!({"program": needed("CLAUDE_BIN")})),
            after(json!({"project/CLAUDE.md": rules(205)})),
            after(json!({"home/.claude/settings.json": hooks})),
        ],
    });
    scratch
        .write("script", script)
        .write("claude", "#!/bin/sh\nexec \"$(cat \"$HOME/../program\")\" \"$@\"\n");
    let player = checkout().join("scripts/observe/session_player.py");
    let play = format!(
        "cd ..; install claude client; CLAUDE_BIN=$PWD/client python3 -B {} played <script",
        player.display()
    );
    scratch.shell(&play).exits(0);

    let moves = scratch.shell(&format!("HOME={{ROOT}}/played/home {tare}")).exits(0).all("move");
    let (upgrade, others): (Vec<_>, Vec<_>) =
        moves.iter().partition(|it| it["session"] == moves[0]["session"]);
    assert!(upgrade.iter().all(|it| it["by"] == "client"), "{upgrade:?}");
    assert_eq!(
        (others.len(), &others[0]["by"], &others[0]["tokens"]),
        (1, &"you".into(), &200.into()),
        "{others:?}"
    );
    assert!(others[0]["name"].to_string().contains("CLAUDE.md"));

    assert!(scratch.read("played/client.log").contains("every request grew by 200 tokens"));
    let log = scratch.read("played/requests.ndjson");
    let requests = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    // Each part has a hash of all the text up to its end.
    let texts = Vec::from_iter(
        requests.filter(|it| it["conversation"] == "main").map(|it| it["parts"].clone()),
    );
    assert!(texts.len() == 4 && texts[1] != texts[2]);
    assert_eq!(texts[2], texts[3]);
}

#[test]
fn a_transcript_that_begins_in_mid_conversation_is_left_out() {
    let scratch = Scratch::new();
    for (day, parent, billed) in [(1, None, 40_000), (2, Some("lost"), 110_000), (3, None, 41_000)]
    {
        let usage = json!({"input_tokens": billed, "output_tokens": 1});
        let answer =
            json!({"id": format!("m{day}"), "model": "gpt-5", "usage": usage, "content": []});
        let lines = [
            json!({"type": "user", "uuid": "u", "parentUuid": parent, "message": {"role": "user", "content": "go"}}),
            json!({"type": "assistant", "uuid": "a", "parentUuid": "u", "message": answer}),
        ];
        let lines = lines.map(|mut line| {
            line["sessionId"] = json!(format!("s{day}"));
            line["timestamp"] = json!(format!("2026-12-0{day}T10:00:00.000Z"));
            format!("{line}\n")
        });
        scratch.write(&format!("{}/s{day}.jsonl", folder(&scratch)), lines.concat());
    }
    let expected = json!([["s3", "you", "prompt, tools and instruction files", 1000]]);
    assert_eq!(moves(&scratch, "--changes"), expected);
}
