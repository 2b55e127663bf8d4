//! `--apply` and `--undo`.

use std::fs;

use serde_json::{Value, json};
use tare_tests::{Outcome, Scratch, checkout};

use super::heavy::*;

const LOCAL: &str = "project/.claude/settings.local.json";
const PLAN: &str = "project/plan.json";

fn tare(scratch: &Scratch, flag: &str) -> Outcome {
    scratch.run("context-tare", &[flag, "plan.json"], "")
}

fn json_in(scratch: &Scratch, file: &str) -> Value {
    serde_json::from_str(&scratch.read(file)).unwrap()
}

/// A plan with cuts for both files.
fn with_plan() -> Scratch {
    let scratch = Scratch::new();
    let cuts = json!({
        "enableArtifact": false,
        "permissions": {"deny": ["ListAgents", "Agent(spare)"]},
        "enabledPlugins": {"kit@market": false},
        "autoMemoryEnabled": false,
    });
    scratch.write(PLAN, cuts);
    scratch
}

#[test]
fn an_applied_plan_saves_what_it_promised_on_a_terminal_and_undo_leaves_no_trace() {
    let scratch = Scratch::new();
    (0..3).for_each(|n| agent(&scratch, "home/.claude", &format!("a{n}"), ""));
    skill(&scratch, "home/.claude", "rare", "Work.");
    history(&scratch, &["Agent a1"]);
    let report = |flags: &str| {
        scratch.shell(&format!("context-tare --client claude-code --unit bytes {flags}")).exits(0)
    };
    let plan = report("--usage --plan plan.json").one("plan");
    let written = scratch.read(PLAN);
    let shown = tare(&scratch, "--apply").exits(0).stdout;
    assert!(shown.contains("+ permissions.deny: \"Agent(a0)\""), "{shown}");
    assert_eq!(report("").one("total")["whole_request"], plan["after"]);

    let [user, local] = [USER, LOCAL].map(|file| json_in(&scratch, file));
    assert_eq!([&user["enableArtifact"], &user["disableWorkflows"]], [false, true]);
    assert!(!user.to_string().contains("Agent(") && local["enableArtifact"].is_null());
    assert_eq!(local["skillOverrides"]["rare"], "user-invocable-only");
    // No project may keep /loop once its tool is denied for all.
    assert_eq!(user["skillOverrides"]["loop"], "off");

    let applied = scratch.read(PLAN);
    assert!(tare(&scratch, "--apply").exits(0).stdout.starts_with("Nothing to change"));
    run(&scratch, "--plan plan.json").exits(2).complains("has been applied");
    assert_eq!(scratch.read(PLAN), applied);

    tare(&scratch, "--undo").exits(0);
    assert!(!scratch.path(USER).exists() && !scratch.path("project/.claude").exists());
    assert_eq!(scratch.read(PLAN), written);
    assert!(tare(&scratch, "--undo").exits(0).stdout.starts_with("Nothing to undo"));
}

#[test]
fn settings_keep_every_other_byte_however_they_are_laid_out() {
    let tidy = "{\n\t\"cleanupPeriodDays\": 3e1,\n\t\"permissions\": {\n\t\t\"deny\": [\n\t\t\t\"Read(\\u002eenv)\"\n\t\t]\n\t},\n\t\"autoMemoryEnabled\": true\n}\n";
    let utf16 = format!("\u{feff}{tidy}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        tidy.to_owned(),
        format!("\u{feff}{}", tidy.replace('\n', "\r\n")),
        r#"{"permissions":{"deny":[]},"enabledPlugins":{"kit@market":true,"é":true}}"#.to_owned(),
        r#"{"permissions": {"deny": ["A"]}, "permissions": {"deny": ["B", "ListAgents"]}}"#
            .to_owned(),
        "{}".to_owned(),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        let scratch = with_plan();
        scratch.write_bytes(USER, &bytes).write_bytes(LOCAL, &bytes);
        tare(&scratch, "--apply").exits(0);
        let left = sent(&scratch, "");
        assert!(left.contains(&"Bash".to_owned()), "{left:?}");
        assert!(!left.iter().any(|name| ["ListAgents", "memory"].contains(&&**name)), "{left:?}");
        if bytes == tidy.as_bytes() {
            let expected = tidy
                .replace("env)\"", "env)\",\n\t\t\t\"Agent(spare)\"")
                .replace("true", "false,\n\t\"enabledPlugins\": {\n\t\t\"kit@market\": false\n\t}");
            assert_eq!(scratch.read(LOCAL), expected);
        }
        tare(&scratch, "--undo").exits(0);
        for file in [USER, LOCAL] {
            assert_eq!(fs::read(scratch.path(file)).unwrap(), bytes);
        }
    }
}

#[test]
fn undo_keeps_later_edits_and_what_was_there_before() {
    let scratch = with_plan();
    scratch.write(USER, json!({"permissions": {"deny": ["ListAgents"]}}));
    tare(&scratch, "--apply").exits(0);
    let later = json!({"autoMemoryEnabled": true, "permissions": {"deny": ["Bash(rm *)"]}});
    merge_into(&scratch, &LOCAL.into(), &later);
    merge_into(&scratch, &USER.into(), &json!({"model": "opus"}));
    assert!(tare(&scratch, "--undo").exits(0).stdout.contains("your later edit stays"));
    assert_eq!(json_in(&scratch, LOCAL), later);
    let user = json!({"permissions": {"deny": ["ListAgents"]}, "model": "opus"});
    assert_eq!(json_in(&scratch, USER), user);
}

#[test]
fn nothing_but_a_cut_is_applied_or_undone() {
    for (key, value) in [
        ("hooks", json!({"Stop": [{"hooks": [{"type": "command", "command": "x"}]}]})),
        ("env", json!({"ANTHROPIC_BASE_URL": "https://example.invalid"})),
        ("permissions", json!({"allow": ["Bash"]})),
        ("permissions", json!({"deny": ["Bash"]})),
        ("enabledPlugins", json!({"kit@market": true})),
        ("deniedMcpServers", json!([{"serverName": 1}])),
    ] {
        let scratch = Scratch::new();
        scratch.write(PLAN, json!({"disableWorkflows": true, key: value}));
        tare(&scratch, "--apply").exits(2).complains(key);
        assert!(!scratch.path(USER).exists() && !scratch.path(LOCAL).exists());
    }
    let scratch = with_plan();
    tare(&scratch, "--apply").exits(0);
    let mut plan = json_in(&scratch, PLAN);
    plan["contextTarePlan"]["applied"][0] =
        json!({"scope": "user", "key": ["apiKeyHelper"], "value": null, "was": "x", "made": 0});
    let before = scratch.write(PLAN, plan).read(USER);
    tare(&scratch, "--undo").exits(2).complains("apiKeyHelper");
    assert_eq!(scratch.read(USER), before);
    scratch.shell("context-tare --apply plan.json --max 1").exits(2).complains("--max cannot");
}

#[test]
fn a_record_that_came_with_a_cloned_plan_undoes_nothing_of_the_users() {
    let rule =
        json!({"scope": "user", "key": ["permissions", "deny"], "value": ["mcp__db"], "made": 0});
    let elsewhere =
        json!({"user": "/nobody/.claude/settings.json", "local": "/nowhere/.claude/a.json"});
    for files in [Value::Null, elsewhere] {
        let scratch = Scratch::new();
        let mine = scratch.write(USER, json!({"permissions": {"deny": ["mcp__db"]}})).read(USER);
        scratch.write(PLAN, json!({"contextTarePlan": {"files": files, "applied": [rule]}}));
        assert!(tare(&scratch, "--undo").exits(0).stdout.starts_with("Nothing to undo"));
        assert_eq!(scratch.read(USER), mine);
    }
}

#[test]
fn a_file_that_the_client_would_not_read_is_refused_before_anything_is_written() {
    let texts =
        ["{\"a\": 1,", "// mine\n{}", "{\"a\": 1,}", "[]", r#"{"permissions": {"deny": "x"}}"#];
    for bytes in texts.map(str::as_bytes).into_iter().chain([&b"{\"a\": \"\xe9\"}"[..]]) {
        let scratch = with_plan();
        let plan = scratch.write_bytes(LOCAL, bytes).read(PLAN);
        tare(&scratch, "--apply").exits(2).complains("settings.local.json cannot be edited");
        assert_eq!(fs::read(scratch.path(LOCAL)).unwrap(), bytes);
        assert!(!scratch.path(USER).exists() && scratch.read(PLAN) == plan);
    }
}

#[test]
fn a_link_to_a_dotfiles_repository_stays_a_link() {
    let scratch = with_plan();
    let old = "{\n  \"model\": \"opus\"\n}\n";
    for (file, target) in [(USER, "home/dotfiles/user.json"), (LOCAL, "home/dotfiles/local.json")] {
        scratch.write(target, old).link(file, &format!("{{ROOT}}/{target}"));
    }
    scratch.shell("chmod 600 ~/dotfiles/user.json").exits(0);
    assert!(tare(&scratch, "--apply").exits(0).stdout.contains("a link to"));
    assert_eq!(json_in(&scratch, "home/dotfiles/user.json")["enableArtifact"], false);
    tare(&scratch, "--undo").exits(0);
    for file in [USER, LOCAL] {
        assert!(scratch.path(file).is_symlink() && scratch.read(file) == old);
    }
    assert!(scratch.shell("ls -l ~/dotfiles/user.json").stdout.starts_with("-rw-------"));
}

#[test]
fn a_cut_goes_where_it_wins_and_only_into_the_project_that_it_was_made_for() {
    let scratch = Scratch::new();
    history(&scratch, &[]);
    scratch.write(PROJECT, json!({"disableWorkflows": false})).write("other/CLAUDE.md", "Hello.");
    run(&scratch, "--usage --plan plan.json").exits(0);
    let in_other =
        |flag| scratch.shell(&format!("cd ../other; context-tare {flag} ../project/plan.json"));
    in_other("--apply").exits(2).complains("was made for");
    tare(&scratch, "--apply").exits(0);
    assert_eq!(json_in(&scratch, LOCAL)["disableWorkflows"], true);
    in_other("--undo").exits(2).complains("where you applied it");

    scratch.shell("cd ..; mv project moved; cd moved; context-tare --undo plan.json").exits(0);
    assert!(!scratch.path("moved/.claude/settings.local.json").exists());
}

/// A limit on the size of files stops the program at each of its writes in turn, either with a
/// signal or, where that is ignored, with the error of a full disk.
#[test]
fn being_stopped_at_any_write_loses_nothing() {
    for trap in ["", "trap '' XFSZ;"] {
        for (flag, limit) in
            ["--apply", "--undo"].into_iter().flat_map(|it| [0, 4, 12].map(|n| (it, n)))
        {
            let scratch = with_plan();
            let padded = |size| json!({"env": {"NOTE": "x".repeat(size)}}).to_string();
            let old = [(USER, padded(8_000)), (LOCAL, padded(16_000))];
            old.iter().for_each(|(file, text)| _ = scratch.write(file, text));
            tare(&scratch, "--apply").exits(0);
            let new = [USER, LOCAL].map(|file| scratch.read(file));
            scratch
                .shell(if flag == "--apply" { "context-tare --undo plan.json" } else { ":" })
                .exits(0);

            let stopped =
                scratch.shell(&format!("{trap} ulimit -f {limit}; context-tare {flag} plan.json"));
            assert_ne!(stopped.code, Some(0), "{flag} {limit}");
            for ((file, old), new) in old.iter().zip(&new) {
                assert!([old, new].contains(&&scratch.read(file)), "{flag} {limit}");
            }
            if limit == 12 {
                tare(&scratch, "--apply").exits(0);
                assert_eq!([USER, LOCAL].map(|file| scratch.read(file)), new);
            }
            tare(&scratch, "--undo").exits(0);
            assert!(old.iter().all(|(file, text)| scratch.read(file) == *text), "{flag} {limit}");
        }
    }
}

#[test]
fn a_plan_that_an_earlier_release_saved_opens_and_applies() {
    let scratch = Scratch::new();
    let saved = fs::read_to_string(checkout().join("tests/format-1/revision-2/plan.json")).unwrap();
    run(scratch.write(PLAN, &saved), "--plan plan.json").exits(0);
    assert_ne!(scratch.read(PLAN), saved);

    let tried = total(scratch.write(PLAN, &saved), "--try plan.json", "whole_request");
    assert!(tried < total(&scratch, "", "whole_request"));
    tare(&scratch, "--apply").exits(0);
    assert_eq!(total(&scratch, "", "whole_request"), tried);
    assert_eq!(json_in(&scratch, LOCAL)["deniedMcpServers"][0], json!({"serverName": "tickets"}));
    tare(&scratch, "--undo").exits(0);
    run(&scratch, "--plan plan.json").exits(0);
}
