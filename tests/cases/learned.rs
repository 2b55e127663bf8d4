//! What the report learns from the user's transcripts.
//!
//! The made-up sessions have filler of the sizes that the table gives, with the changes that each
//! test names. So a report must differ from the table's by exactly those changes.

use std::fs::File;
use std::process::Command;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tare_tests::{Outcome, Scratch, checkout, needed};

/// A release that is newer than the table.
const UNSEEN: &str = "2.1.999";
const SETTINGS: &str = "home/.claude/settings.json";

struct Session {
    model: Value,
    tools: Vec<Value>,
    system: String,
    notes: String,
    lines: Vec<Value>,
    /// Fields that every line has, over the usual ones.
    stamp: Value,
}

fn listed(scratch: &Scratch, flags: &str) -> Outcome {
    scratch
        .shell(&format!("agent-listing --client claude-code {flags} | deferral-resolve"))
        .exits(0)
}

fn size(item: &Value, part: &str) -> usize {
    let counted = item["tokens"][part]["utf16"].as_u64().map(|count| count as usize);
    item["text"][part].as_str().map(str::len).or(counted).unwrap()
}

fn size_of(stream: &Outcome, name: &str) -> Option<usize> {
    let is_it = |it: &Value| it["name"] == name && it["load"] != "excluded";
    stream.records().into_iter().find(is_it).map(|it| size(&it, it["load"].as_str().unwrap()))
}

fn tool(name: &str, size: usize) -> Value {
    let with = |text: String| json!({"name": name, "description": text, "input_schema": {}});
    with("x".repeat(size - with(String::new()).to_string().len()))
}

impl Session {
    /// What the table expects with these settings.
    fn with(settings: Value) -> Self {
        let scratch = signed_in();
        let stream = listed(scratch.write(SETTINGS, settings), "--client-version 2.1.358");
        let (mut tools, mut system) = (Vec::new(), String::new());
        let mut lists = [
            "The following deferred tools are now here:",
            "Available agent types for the tool:",
            "The following skills are available:\n",
        ]
        .map(str::to_owned);
        for item in stream.all("builtin").iter().filter(|it| it["tokens"].is_object()) {
            let name = item["name"].as_str().unwrap();
            let filled = |start: String, end: &str| {
                let room = size(item, "upfront").saturating_sub(start.len() + end.len());
                start + &"x".repeat(room) + end
            };
            match [&item["of"], &item["load"]].map(|it| it.as_str().unwrap()) {
                ["tool", "upfront"] => tools.push(tool(name, size(item, "upfront"))),
                ["tool", "deferred"] => lists[0] += &format!("\n{name}"),
                ["agent", "upfront"] => {
                    lists[1] += &format!("\n{}", filled(format!("- {name}: "), " (Tools: *)"))
                }
                ["skill", "upfront"] => {
                    lists[2] += &format!("\n{}", filled(format!("- {name}: "), ""))
                }
                ["prompt", "upfront"] => system += &filled(format!("# {name}\n"), "\n"),
                _ => {}
            }
        }
        let model = stream.one("client")["model"].clone();
        Self {
            model,
            tools,
            system,
            notes: lists.join("\n\n"),
            lines: Vec::new(),
            stamp: json!({}),
        }
    }

    fn usual() -> Self {
        Self::with(json!({}))
    }

    fn with_tool(mut self, name: &str, size: usize) -> Self {
        self.tools.retain(|it| it["name"] != name);
        self.tools.push(tool(name, size));
        self
    }

    fn stamped(self, stamp: Value) -> Self {
        Self { stamp, ..self }
    }

    /// With what a hook printed. One that answers a prompt in JSON leaves no `command`.
    fn with_hook(mut self, event: &str, command: Option<&str>, printed: &str) -> Self {
        let (kind, words) = match command {
            Some(_) => ("hook_success", "success"),
            None => ("hook_additional_context", "additional context"),
        };
        let name = if event == "SessionStart" { "SessionStart:startup" } else { event };
        self.lines
            .push(json!({"type": "attachment", "attachment": {"type": kind, "hookName": name,
            "hookEvent": event, "command": command, "stdout": printed, "content": printed}}));
        self.notes = format!("{name} hook {words}: {printed}\n\n{}", self.notes);
        self
    }

    fn save(&self, scratch: &Scratch, name: &str) {
        let text =
            |role, text: &str| json!({"content": [{"text": text, "type": "text"}], "role": role});
        let messages = [text("user", "hi"), text("system", &self.notes)];
        let hashes = messages.clone().map(|it| format!("{:x}", Sha256::digest(it.to_string())));
        let shape = json!({"system": [{"type": "text", "text": self.system}], "tools": self.tools});
        let mut lines = vec![json!({"type": "user", "message": {"role": "user", "content": "hi"}})];
        lines.extend(self.lines.iter().cloned());
        lines.push(json!({"type": "api-request-shape", "shapeHash": "shape", "shape": shape}));
        let blobs = messages.iter().zip(&hashes);
        lines
            .extend(blobs.map(
                |(it, hash)| json!({"type": "api-request-blob", "hash": hash, "message": it}),
            ));
        lines.push(json!({"type": "api-request", "id": "r", "querySource": "repl_main_thread",
            "shapeHash": "shape", "params": {"model": self.model}, "keep": 0, "tail": hashes}));
        lines.push(json!({"type": "assistant", "requestRef": "r", "message": {"id": name,
            "model": self.model, "content": [], "usage": {"input_tokens": 1}}}));

        let project = scratch.path("project");
        let stamp = json!({"sessionId": name, "version": UNSEEN, "entrypoint": "cli",
            "timestamp": "2026-12-30T10:00:00.000Z", "cwd": project});
        let stamped = lines.into_iter().map(|mut line| {
            for fields in [&stamp, &self.stamp] {
                line.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
            }
            format!("{line}\n")
        });
        let folder = project.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let path = format!("home/.claude/projects/{folder}/{name}.jsonl");
        scratch.write(&path, String::from_iter(stamped));
    }
}

fn signed_in() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("home/.claude.json", json!({"oauthAccount": {"organizationType": "claude_max"}}));
    scratch.write(SETTINGS, "{}");
    scratch
}

/// Writes a file that is plainly newer than every session.
fn change(scratch: &Scratch, name: &str, text: impl ToString) {
    let file = File::options().write(true).open(scratch.write(name, text).path(name)).unwrap();
    file.set_modified(SystemTime::now() + Duration::from_secs(60)).unwrap();
}

#[test]
fn a_new_release_is_learned_from_one_session_and_todays_settings_apply_to_it() {
    let scratch = signed_in();
    let mut session = Session::usual().with_tool("Read", 7777).with_tool("Paint", 3000);
    session.system += "# Editor\nYou are in an editor.\n";
    session.save(&scratch, "a");
    let stream = listed(&scratch, "");
    assert_eq!(stream.one("client")["version"], UNSEEN);
    let sizes = ["Read", "Paint", "editor"].map(|name| size_of(&stream, name));
    assert_eq!(sizes, [Some(7777), Some(3000), Some(31)]);
    let edit = stream.named("builtin", "Edit");
    assert_eq!([&edit["session_date"], &edit["ranges"]], [&json!("2026-12-30"), &Value::Null]);

    scratch.write("deny.json", json!({"permissions": {"deny": ["Paint"]}}));
    assert_eq!(size_of(&listed(&scratch, "--try {ROOT}/deny.json"), "Paint"), None);
    for flags in ["--project-only", "--headless", "--model claude-opus-4-6"] {
        assert!(!listed(&scratch, flags).stdout.contains("session_date"), "{flags}");
    }
}

#[test]
fn a_session_with_other_settings_does_not_spoil_the_report() {
    let plan =
        json!({"enableArtifact": false, "disableBundledSkills": true, "autoMemoryEnabled": false});
    let sizes = |stream: &Outcome| {
        ["Artifact", "Workflow", "memory", "dataviz"].map(|it| size_of(stream, it))
    };
    for (then, now) in [(&plan, &json!({})), (&json!({}), &plan)] {
        let scratch = signed_in();
        let table = sizes(&listed(scratch.write(SETTINGS, now), ""));
        Session::with(then.clone()).save(&scratch, "a");
        let stream = listed(&scratch, "");
        assert!(stream.stdout.contains("session_date"));
        assert_eq!(sizes(&stream), table, "{then}");
    }
}

#[test]
fn sessions_on_other_models_do_not_hide_an_earlier_one() {
    let scratch = signed_in();
    Session::usual().with_tool("Artifact", 50_000).save(&scratch, "a");
    Session::with(json!({"enableArtifact": false})).save(&scratch, "b");
    for name in ["c", "d"] {
        Session::with(json!({"model": "claude-opus-4-6"})).save(&scratch, name);
    }
    assert_eq!(size_of(&listed(&scratch, ""), "Artifact"), Some(50_000));
}

#[test]
fn a_tool_that_one_session_denied_still_counts() {
    let scratch = signed_in();
    Session::with(json!({"permissions": {"deny": ["Workflow", "Read"]}})).save(&scratch, "a");
    assert!(size_of(&listed(&scratch, ""), "Read").is_some());
}

#[test]
fn an_item_is_dropped_once_the_sessions_agree_and_until_the_settings_change() {
    let (scratch, session) = (signed_in(), Session::with(json!({"enableArtifact": false})));
    session.save(&scratch, "a");
    listed(&scratch, "").warning("your last session was not sent them");
    session.save(&scratch, "b");
    assert_eq!(size_of(&listed(&scratch, ""), "Artifact"), None);
    change(&scratch, SETTINGS, "{}");
    assert!(size_of(&listed(&scratch, ""), "Artifact") > Some(40_000));
}

#[test]
fn the_table_serves_where_no_transcript_holds_a_request() {
    let scratch = signed_in();
    scratch.write(
        "home/.claude/projects/p/a.jsonl",
        "{\"type\":\"user\",\"sessionId\":\"a\"}\n{\"ty\n",
    );
    let stream = listed(&scratch, "");
    stream.warning("none of your newest transcripts holds");
    assert!(!stream.stdout.contains("session_date") && size_of(&stream, "Read").is_some());
}

#[test]
fn a_release_that_is_not_found_is_never_surer_than_one_that_is() {
    let width = |flags: &str| {
        let range =
            &listed(&signed_in(), flags).named("builtin", "Read")["ranges"]["upfront"]["o200k"];
        range["high"].as_u64().unwrap_or(0) - range["low"].as_u64().unwrap_or(0)
    };
    let [near, far] = ["2.1.360", "3.0.0"].map(|it| width(&format!("--client-version {it}")));
    assert!(0 < near && near * 10 < far && far <= width(""), "{near} {far}");
}

#[test]
fn an_accounts_connectors_are_counted_until_a_setting_turns_them_off() {
    let (scratch, mut session) = (signed_in(), Session::usual());
    let name = "mcp__claude_ai_Team_Mail__send";
    session.notes = session.notes.replacen('\n', &format!("\nmcp__gone__tool\n{name}\n"), 1);
    session.save(&scratch, "a");
    Session::usual().save(&scratch, "b");
    let tool = listed(&scratch, "").one("tool");
    assert_eq!(
        [&tool["scope"], &tool["load"], &tool["text"]["deferred"]],
        ["account", "deferred", name]
    );
    for settings in [
        json!({"disableClaudeAiConnectors": true}),
        json!({"deniedMcpServers": [{"serverName": "claude.ai Team Mail"}]}),
        json!({"permissions": {"deny": ["mcp__claude_ai_Team_Mail"]}}),
    ] {
        let tried = listed(scratch.write("try.json", &settings), "--try {ROOT}/try.json");
        assert_eq!(tried.one("tool")["load"], "excluded", "{settings}");
    }
    // Its definition may be of any size, so only the names can be held to a limit.
    let limited =
        |flag| scratch.run("context-tare", &["--client", "claude-code", flag, "90000"], "");
    let total = limited("--max-whole").exits(0).one("total");
    assert_eq!([&total["floor"], &total["floors"]], [&json!(false), &json!(["fully_loaded"])]);
    assert!(limited("--max").exits(2).stdout.contains("lack the full size of 1 connector tool"));
    for flags in ["--budget b.toml --init", "--save base", "--baseline base --max-increase 0"] {
        scratch.shell(&format!("context-tare --client claude-code {flags}")).exits(0);
    }
    let in_full = listed(&scratch, "--set ENABLE_TOOL_SEARCH=false");
    assert_eq!(in_full.warning("its full size is not known")["floor"], true);
}

#[test]
fn a_hook_has_the_text_of_its_last_run_until_its_script_changes_and_shows_no_secret() {
    let mut scratch = signed_in();
    let (command, printed) = ("sh ~/hello.sh", "Hello, pear-orchard-7.");
    let hooks = json!([{"hooks": [{"type": "command", "command": command}]}]);
    scratch.write(SETTINGS, json!({"hooks": {"SessionStart": hooks}})).write("home/hello.sh", "");
    let sent = format!("SessionStart:startup hook success: {printed}");
    Session::usual().with_hook("SessionStart", Some(command), printed).save(&scratch, "a");
    let hook = listed(&scratch, "").one("injected");
    assert_eq!([&hook["text"]["upfront"], &hook["unseen_chars"]], [&json!(sent), &Value::Null]);

    let stream = listed(scratch.env("MY_TOKEN", "pear-orchard-7"), "");
    assert_eq!(size(&stream.one("injected"), "upfront"), sent.len());
    assert!(!stream.stdout.contains("orchard"));

    change(&scratch, "home/hello.sh", "echo more");
    let hook = listed(&scratch, "").one("injected");
    assert!(hook["unseen_chars"].is_u64() && hook["session_date"].is_null(), "{hook}");
}

fn hooks(event: &str, commands: &[&str]) -> Value {
    let all = Vec::from_iter(commands.iter().map(|it| json!({"type": "command", "command": it})));
    json!({"hooks": {event: [{"hooks": all}]}})
}

/// The names of the hooks that may print any text.
fn open_hooks(scratch: &Scratch, flags: &str) -> Value {
    let all = listed(scratch, flags).all("injected").into_iter();
    all.filter(|it| it["unseen_chars"].is_u64()).map(|it| it["name"].clone()).collect()
}

#[test]
fn an_edit_of_the_settings_leaves_hooks_their_text_and_a_new_hook_is_not_taken_for_silent() {
    let (scratch, event) = (signed_in(), "UserPromptSubmit");
    scratch.write(SETTINGS, hooks(event, &["plain", "in-json"]));
    let session = Session::usual().with_hook(event, None, "Pears.");
    session.with_hook(event, Some("plain"), "Plums.").save(&scratch, "a");
    change(&scratch, SETTINGS, hooks(event, &["plain", "in-json"]));
    assert_eq!(open_hooks(&scratch, ""), json!([]));
    change(&scratch, SETTINGS, hooks(event, &["plain", "in-json", "new"]));
    assert_eq!(
        open_hooks(&scratch, ""),
        json!([format!("{event} in-json"), format!("{event} new")])
    );
}

#[test]
fn a_hook_in_an_old_file_that_no_session_loaded_is_not_taken_for_silent() {
    let scratch = signed_in();
    scratch.write("fig/hooks/hooks.json", hooks("SessionStart", &["greet"]));
    scratch.write("try.json", hooks("SessionStart", &["wave"]));
    for name in ["a", "b"] {
        Session::usual().save(&scratch, name);
    }
    assert_eq!(open_hooks(&scratch, "--plugin-dir {ROOT}/fig"), json!(["SessionStart fig:greet"]));
    assert_eq!(open_hooks(&scratch, "--try {ROOT}/try.json"), json!(["SessionStart wave"]));
}

#[test]
fn text_that_one_session_had_at_the_end_of_its_prompt_counts_once_a_second_has_it() {
    let total = |scratch: &Scratch| {
        scratch.run("context-tare", &["--client", "claude-code"], "").exits(0).one("total")["builtin"].as_u64()
    };
    for (release, added) in
        [(UNSEEN, "Speak like a giraffe. "), ("2.1.358", "\n# Mine\nBe a yak. ")]
    {
        let (scratch, mut session) =
            (signed_in(), Session::usual().stamped(json!({"version": release})));
        session.save(&scratch, "a");
        let usual = total(&scratch);
        session.system += &added.repeat(20);
        session.save(&scratch, "a");
        assert_eq!(total(&scratch), usual, "{release}");
        session.save(&scratch, "b");
        assert!(total(&scratch) > usual, "{release}");
    }
}

/// In 2.1.340 the note on auto mode is as short as the table's for another mode.
#[test]
fn a_shorter_text_is_not_put_down_to_a_mode_that_the_session_did_not_have() {
    let scratch = signed_in();
    let session = Session::with(json!({"permissions": {"defaultMode": "bypassPermissions"}}));
    let sent = session.system.split("# ").find(|it| it.starts_with("reminders")).unwrap().len() + 2;
    session.stamped(json!({"permissionMode": "auto"})).save(&scratch, "a");
    assert_eq!(size_of(&listed(&scratch, ""), "reminders"), Some(sent));
}

#[test]
fn a_session_in_an_editor_says_nothing_of_a_plain_headless_run() {
    let scratch = signed_in();
    Session::usual().stamped(json!({"entrypoint": "claude-vscode"})).save(&scratch, "a");
    let is_learned = |flags| listed(&scratch, flags).stdout.contains("session_date");
    assert!(is_learned("--set CLAUDE_CODE_ENTRYPOINT=claude-vscode") && !is_learned("--headless"));
}

#[test]
fn older_sessions_are_read_only_if_the_newest_leaves_something_open() {
    let (scratch, stamp) = (signed_in(), json!({"version": "2.1.358"}));
    let with_a_key = json!({"env": {"ANTHROPIC_API_KEY": "x"}});
    scratch.write(SETTINGS, &with_a_key);
    let session = || Session::with(with_a_key.clone()).stamped(stamp.clone());
    session().with_tool("Paint", 3000).save(&scratch, "a");
    session().save(&scratch, "b");
    assert_eq!(size_of(&listed(&scratch, ""), "Paint"), None);
    session().with_tool("Draw", 3000).save(&scratch, "c");
    assert_eq!(size_of(&listed(&scratch, ""), "Paint"), Some(3000));
}

/// Codex CLI 0.172.0 was seen to start on gpt-6.2-sol.
#[test]
fn an_older_codex_has_the_newest_model_of_its_sessions() {
    let scratch = Scratch::new();
    for (name, model) in [("a", "gpt-6.2-sol"), ("b", "gpt-5.5")] {
        let meta =
            json!({"id": name, "cwd": "{ROOT}/project", "cli_version": "0.172.0", "source": "cli"});
        let said = json!({"type": "message", "role": "user", "content": [{"text": "hi"}]});
        let lines = [
            json!({"type": "session_meta", "payload": meta}),
            json!({"type": "turn_context", "payload": {"model": model}}),
            json!({"type": "response_item", "payload": said}),
            json!({"type": "token_usage_record", "payload": {"response_id": name, "usage": {"input_tokens": 9}}}),
        ];
        let path = format!("home/.codex/sessions/2026/12/01/rollout-{name}.jsonl");
        scratch.write(&path, String::from_iter(lines.map(|line| format!("{line}\n"))));
    }
    let model = |flags: &str| {
        scratch.shell(&format!("agent-listing --client codex {flags}")).exits(0).one("client")["model"].clone()
    };
    assert_eq!([model(""), model("--client-version 0.177.4")], ["gpt-6.2-sol", "gpt-6.3-astra"]);
}

#[test]
#[ignore = "needs a release that is not in the table in UNSEEN_CLAUDE_BIN, and TARE_VOCAB"]
fn real_sessions_of_a_release_that_is_not_in_the_table_are_matched() {
    let mut check = Command::new("python3");
    check
        .arg("-B")
        .arg(checkout().join("scripts/observe/own_learning.py"))
        .arg(tare_tests::binaries());
    check.env("CLAUDE_BIN", needed("UNSEEN_CLAUDE_BIN"));
    let outcome = Outcome::from(check.output().unwrap()).exits(0);
    assert!(outcome.stdout.contains("8 of 8 reports"), "{}", outcome.stdout);
}
