//! The `posture` record: what decided it, and what is owned up to.

use super::*;

fn resolve(scratch: &Scratch, flags: &[&str]) -> Outcome {
    scratch
        .run("deferral-resolve", &[&["-n", "--client", "claude-code"], flags].concat(), "")
        .exits(0)
}

fn posture(scratch: &Scratch, flags: &[&str]) -> Value {
    resolve(scratch, flags).one("posture")
}

fn setting(value: impl Into<Value>) -> Value {
    json!({"env": {"ENABLE_TOOL_SEARCH": value.into()}})
}

#[test]
fn the_default_stands_and_unknown_values_are_null() {
    let posture = posture(&Scratch::new(), &[]);
    assert_eq!(
        (&posture["mode"], &posture["setting"]["source"]),
        (&json!("defers-all"), &json!("default"))
    );
    assert_eq!(posture.get("threshold_share"), Some(&Value::Null));
    assert!(posture["pays_in_full_if"].to_string().contains("Foundry"));
}

#[test]
fn every_source_is_listed_in_order_with_names_and_no_values() {
    let mut scratch = Scratch::new();
    scratch.env("ANTHROPIC_BASE_URL", "https://user:hush@gateway.example/hush?k=hush");
    scratch.write(USER_SETTINGS, setting("auto:5")).write("project/.claude/settings.json", "{");
    let outcome = resolve(&scratch, &[]);
    let posture = outcome.one("posture");
    let sources = posture["sources"].as_array().unwrap().iter();
    assert_eq!(
        Value::from_iter(sources.map(|source| json!([
            source["scope"],
            source["state"],
            source["sets"]
        ]))),
        json!([
            ["managed", "absent", []],
            ["local", "absent", []],
            ["project", "unreadable", []],
            ["user", "read", ["ENABLE_TOOL_SEARCH"]],
            ["state", "absent", []],
            ["shell", "read", ["ANTHROPIC_BASE_URL"]],
        ])
    );
    assert_eq!(
        (&posture["mode"], &posture["threshold_share"]),
        (&json!("threshold"), &json!(0.05))
    );
    assert_eq!(
        (&posture["setting"]["value"], &posture["setting"]["source"]),
        (&json!("auto:5"), &json!("user"))
    );
    assert!(!outcome.stdout.contains("hush"));
}

#[test]
fn a_gateway_is_named_by_its_host_alone_until_the_release_that_defers_behind_it() {
    let scratch = Scratch::new();
    let what_if = "--set=ANTHROPIC_BASE_URL=https://user:hush@gateway.example:8443/hush";
    let outcome = resolve(&scratch, &[what_if, "--client-version=2.1.303"]);
    let before = outcome.one("posture");
    assert_eq!(
        (&before["mode"], &before["setting"]["value"]),
        (&json!("loads-upfront"), &json!("gateway.example"))
    );
    assert!(!outcome.stdout.contains("hush"));
    assert_eq!(posture(&scratch, &[what_if, "--client-version=2.1.304"])["mode"], "defers-all");
}

#[test]
fn surprises_are_warned_of() {
    let scratch = Scratch::new();
    scratch.write(USER_SETTINGS, r#"{"env": {"ENABLE_TOOL_SEARCH": "false"},}"#);
    resolve(&scratch, &[])
        .warning("this file has a trailing comma, so Claude Code ignores all of it");
    resolve(&scratch, &["--set=ENABLE_TOOL_SEARCH=AUTO"]).warning("takes to mean: always defer");
    scratch.write("home/.claude.json", "{\"env\": {},}");
    resolve(&scratch, &[]).warning("Claude Code does not start with that");
    let newer = resolve(&scratch, &["--client-version=2.2.0"]);
    newer.warning("the rules of 2.1.358 are used");
    assert_eq!(newer.one("posture")["basis"], "inferred");
}

#[test]
fn a_file_that_cannot_be_opened_leaves_the_setting_unresolved() {
    let scratch = with_server();
    std::fs::create_dir_all(scratch.path(USER_SETTINGS)).unwrap();
    let outcome = scratch.shell("mcp-capture | deferral-resolve").exits(0);
    let posture = outcome.one("posture");
    assert_eq!(
        (&posture["mode"], &posture["setting"]["unresolved"]),
        (&json!("setting-unresolved"), &json!("source-unreadable"))
    );
    assert_eq!(outcome.named("tool", "one")["load"], "unknown");
    scratch.shell("context-tare --max-per-request 100000").exits(2);
}

#[test]
fn strict_claims_only_what_is_plainly_stated() {
    let unresolved = "setting-unresolved";
    for (file, shell, mode, doubt) in [
        (setting("true").to_string(), "false", unresolved, json!("sources-disagree")),
        (setting("true").to_string(), "true", "defers-all", Value::Null),
        (setting(false).to_string(), "", unresolved, json!("value-unreadable")),
        ("// note\n{}".to_owned(), "true", unresolved, json!("source-unreadable")),
        ("{}".to_owned(), "auto:100", "loads-upfront", Value::Null),
        ("{}".to_owned(), "auto:101", "setting-unrecognized", Value::Null),
        ("{}".to_owned(), "TRUE", "setting-unrecognized", Value::Null),
        ("{}".to_owned(), "0", "setting-unrecognized", Value::Null),
    ] {
        let mut scratch = Scratch::new();
        scratch.env("ENABLE_TOOL_SEARCH", shell).write(USER_SETTINGS, &file);
        let posture = posture(&scratch, &["--strict"]);
        assert_eq!(
            (&posture["mode"], &posture["setting"]["unresolved"]),
            (&json!(mode), &doubt),
            "{file} {shell}"
        );
    }
}

#[test]
fn an_unknown_that_would_not_have_decided_spoils_nothing() {
    for (env, mode) in [
        (json!({"ENABLE_TOOL_SEARCH": "true", "ANTHROPIC_BASE_URL": 7}), "defers-all"),
        (
            json!({"ENABLE_TOOL_SEARCH": 7, "CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS": "1"}),
            "loads-upfront",
        ),
        (
            json!({"ENABLE_TOOL_SEARCH": "false", "CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS": 7}),
            "loads-upfront",
        ),
        (json!({"ANTHROPIC_BASE_URL": 7}), "setting-unresolved"),
    ] {
        let scratch = Scratch::new();
        scratch.write(USER_SETTINGS, json!({"env": env}));
        assert_eq!(
            posture(&scratch, &["--strict", "--client-version=2.1.240"])["mode"],
            mode,
            "{env}"
        );
    }
}

#[test]
fn a_what_if_beats_managed_settings_and_travels_in_the_stream() {
    let scratch = with_server();
    scratch.write("managed/managed-settings.json", setting("true"));
    for pipeline in [
        "mcp-capture --set ENABLE_TOOL_SEARCH=false | deferral-resolve",
        "mcp-capture | deferral-resolve | deferral-resolve --set ENABLE_TOOL_SEARCH=false",
    ] {
        let outcome = scratch.shell(pipeline).exits(0);
        assert_eq!(outcome.one("posture")["setting"]["source"], "set");
        assert_eq!(outcome.named("tool", "one")["load"], "upfront");
    }
}

#[test]
fn a_flag_that_contradicts_the_stream_is_refused() {
    let scratch = with_server();
    let first = "mcp-capture --client-version 2.1.358 --model opus --set ENABLE_TOOL_SEARCH=true";
    for flags in [
        "--client cursor",
        "--client-version 2.1.240",
        "--model haiku",
        "--home {ROOT}",
        "--project-only",
        "--set CLAUDE_CODE_DISABLE_CLAUDE_MDS=1",
        "--set ENABLE_TOOL_SEARCH=false",
        "--set CLAUDE_CODE_DISABLE_1M_CONTEXT=1",
    ] {
        scratch
            .shell(&format!("{first} | deferral-resolve {flags}"))
            .exits(2)
            .complains("first filter");
    }
    scratch.shell(&format!("{first} | deferral-resolve --model opus --home ../home")).exits(0);
    scratch
        .shell("mcp-capture | deferral-resolve --client-version 2.1.240")
        .exits(2)
        .complains("too late");
}

#[test]
fn the_installed_version_is_read_from_files() {
    let version = |scratch: &Scratch, flags: &[&str]| {
        resolve(scratch, flags).one("client")["version"].clone()
    };
    let native = Scratch::new();
    assert_eq!(version(&native, &[]), Value::Null);
    native
        .write("home/.local/share/claude/versions/2.1.250", "")
        .write("home/.local/share/claude/versions/2.1.300", "");
    assert_eq!(version(&native, &[]), "2.1.300");
    native.link("home/.local/bin/claude", "../share/claude/versions/2.1.250");
    assert_eq!(version(&native, &[]), "2.1.250");
    assert_eq!(version(&native, &["--project-only"]), Value::Null);

    let npm = Scratch::new();
    npm.write(
        "lib/package.json",
        json!({"name": "@anthropic-ai/claude-code", "version": "2.1.240"}),
    );
    npm.write("lib/bin/claude.exe", "").link("bin/claude", "../lib/bin/claude.exe");
    assert_eq!(version(&npm, &[]), "2.1.240");
}

#[test]
fn a_tool_written_by_hand_is_pinned_by_its_definition() {
    let definition = json!({"name": "a", "_meta": {"anthropic/alwaysLoad": true}});
    let tool =
        json!({"kind": "tool", "client": "claude-code", "name": "a", "definition": definition});
    let outcome = Scratch::new().run("deferral-resolve", &[], tool.to_string()).exits(0);
    assert_eq!(outcome.one("tool")["load"], "upfront");
}

#[test]
fn a_tool_that_is_no_longer_denied_counts_again_when_a_stream_is_resolved_afresh() {
    let scratch = with_server();
    scratch.write(USER_SETTINGS, json!({"permissions": {"deny": ["mcp__fig__one"]}}));
    scratch.write("home/.claude/agents/nameless.md", "No front matter.");
    let saved = scratch.shell("mcp-capture | agent-listing - | deferral-resolve").exits(0);
    let again = || scratch.run("deferral-resolve", &[], &saved.stdout).exits(0);
    assert_eq!(again().named("tool", "one"), saved.named("tool", "one"));
    assert_eq!(again().named("tool", "one")["load"], "excluded");

    scratch.write(USER_SETTINGS, "{}");
    let tool = again().named("tool", "one");
    assert_eq!((&tool["load"], tool.get("reason")), (&json!("deferred"), None));
    assert_eq!(again().one("agent")["load"], "excluded");
}
