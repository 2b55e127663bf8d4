//! Hooks: a range until they are run, and run only with the user's permission.

use super::*;

const SETTINGS: &str = "project/.claude/settings.json";
const RUN: [&str; 2] = ["--trust", "--run-hooks"];

fn on_start(commands: &[&str]) -> Value {
    let hooks = Vec::from_iter(commands.iter().map(|it| json!({"type": "command", "command": it})));
    json!({"hooks": {"SessionStart": [{"hooks": hooks}]}})
}

fn with_hook(command: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write(SETTINGS, on_start(&[command]));
    scratch
}

fn hook(scratch: &Scratch, flags: &[&str]) -> Value {
    listing(scratch, flags).one("injected")
}

#[test]
fn a_hook_that_was_not_run_may_add_all_that_the_client_allows() {
    let scratch = with_hook("touch ran; echo --token=swordfish");
    let outcome = listing(&scratch, &["--trust"]);
    let hook = outcome.one("injected");
    assert_eq!((&hook["of"], &hook["name"]), (&json!("hook"), &json!("SessionStart touch")));
    // 10,000 characters after "SessionStart hook additional context: ".
    assert_eq!(hook["unseen_chars"], 10_038);
    assert_eq!(hook["origin"], "`hooks` in .claude/settings.json");
    assert!(!scratch.path("project/ran").exists() && !outcome.stdout.contains("swordfish"));
}

#[test]
fn a_malformed_hook_is_warned_of_and_not_counted() {
    let scratch = Scratch::new();
    scratch.write(SETTINGS, json!({"hooks": {"SessionStart": [{"hooks": [{"command": "date"}]}]}}));
    let outcome = listing(&scratch, &[]);
    outcome.warning("Claude Code skips it");
    assert!(outcome.all("injected").is_empty());
}

#[test]
fn only_the_users_own_trust_runs_a_hook() {
    let scratch = with_hook("touch ran");
    let ran = || std::fs::remove_file(scratch.path("project/ran")).is_ok();
    listing(&scratch, &["--run-hooks"]).warning("not trusted");
    let trusting = scratch.run("mcp-capture", &["--trust"], "").exits(0).stdout;
    scratch.run("agent-listing", &["--run-hooks", "-"], trusting).exits(0).warning("not trusted");
    let accepted = json!({"projects": {"{ROOT}/project": {"hasTrustDialogAccepted": true}}});
    scratch.write("other/.claude.json", &accepted);
    let moved = scratch.run("mcp-capture", &["--home", "{ROOT}/other"], "").exits(0).stdout;
    scratch.run("agent-listing", &["--run-hooks", "-"], moved).exits(0).warning("not trusted");
    assert!(!ran());
    listing(&scratch, &RUN);
    assert!(ran());
    listing(scratch.write("home/.claude.json", accepted), &["--run-hooks"]);
    assert!(ran());
    let plugins = ["--set", "CLAUDE_CODE_PLUGIN_DIRS={ROOT}/other"];
    let moved = scratch.run("mcp-capture", &plugins, "").exits(0).stdout;
    scratch.run("agent-listing", &["--run-hooks", "-"], moved).exits(0).warning("not trusted");
    assert!(!ran());

    scratch.write(SETTINGS, "{}").write("try.json", on_start(&["touch ran"]));
    listing(&scratch, &["--run-hooks", "--try", "{ROOT}/try.json"]).warning("approves nothing");
    assert!(!ran());
}

#[test]
fn a_hook_gets_the_clients_input_and_variables() {
    let scratch = with_hook("echo \"$CLAUDE_PROJECT_DIR\"; echo x >>\"$CLAUDE_ENV_FILE\" && cat");
    let text = hook(&scratch, &RUN)["text"]["upfront"].as_str().unwrap().to_owned();
    let (first, input) = text.split_once('\n').unwrap();
    assert_eq!(scratch.as_recorded(first), "SessionStart:startup hook success: {ROOT}/project");
    let input: Value = serde_json::from_str(input).unwrap();
    assert_eq!([&input["hook_event_name"], &input["source"]], ["SessionStart", "startup"]);
    assert_eq!(input["cwd"], scratch.path("project").to_str().unwrap());
}

#[test]
fn a_hook_that_fails_hangs_or_floods_stays_a_range() {
    for (command, timeout, why) in [
        ("echo text; exit 1", "60", "it failed"),
        ("echo text; sleep 600", "0.2", "raise --timeout"),
        ("head -c 17000000 /dev/zero", "60", "more than 16 MiB"),
    ] {
        let outcome =
            listing(&with_hook(command), &["--trust", "--run-hooks", "--timeout", timeout]);
        outcome.warning(why);
        assert_eq!(outcome.one("injected")["unseen_chars"], 10_038, "{command}");
    }
}

#[test]
fn output_over_the_clients_limit_gives_way_to_a_preview() {
    let printing = |chars: usize| {
        let scratch = with_hook("cat text");
        hook(scratch.write("project/text", "x".repeat(chars)), &RUN)
    };
    assert_eq!(printing(10_000)["text"]["upfront"].as_str().unwrap().len(), 10_035);
    let over = printing(10_001);
    assert_eq!(over["cut"], json!({"from": 10_001, "to": 2000}));
    assert!(over["text"]["upfront"].as_str().unwrap().contains("Output too large (9.8KB)"));
}

#[test]
fn a_secret_that_a_hook_prints_is_counted_and_not_written() {
    let mut scratch = with_hook("echo a $FROM_SETTINGS $API_TOKEN");
    scratch.env("API_TOKEN", "swordfish-1");
    scratch.write(USER_SETTINGS, json!({"env": {"FROM_SETTINGS": "swordfish-22"}}));
    let outcome = listing(&scratch, &RUN);
    assert!(!outcome.stdout.contains("swordfish"));
    assert_eq!(outcome.one("injected")["unseen_chars"], 23);
}

#[test]
fn the_fingerprint_follows_the_hook_and_what_its_command_names_and_nothing_else() {
    let set_up = || {
        let scratch = with_hook("\"$CLAUDE_PROJECT_DIR\"/.claude/hooks/start.sh && npm run brief");
        scratch.write("project/.claude/hooks/start.sh", "echo $NOTE; cat docs/a.md");
        scratch
    };
    let first = hook(&set_up(), &[]);
    assert_eq!(first["name"], "SessionStart .claude/hooks/start.sh");
    let mut with_variable: Value = serde_json::from_str(&set_up().read(SETTINGS)).unwrap();
    with_variable["env"] = json!({"NOTE": "long"});
    for (file, text, changes) in [
        (SETTINGS, on_start(&[".claude/hooks/start.sh --all"]).to_string(), true),
        (SETTINGS, with_variable.to_string(), true),
        ("project/.claude/hooks/start.sh", "echo more".into(), true),
        ("project/docs/a.md", "Two.".into(), false),
        ("project/README.md", "Read me.".into(), false),
        ("project/Cargo.lock", "v4".into(), false),
    ] {
        let after = hook(set_up().write(file, text), &["--project-only", "--trust"]);
        assert_eq!(after["fingerprint"] != first["fingerprint"], changes, "{file}");
    }
}
