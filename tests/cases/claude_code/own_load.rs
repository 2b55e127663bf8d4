//! The client's own load: its prompt, tools, agents and skills, and the settings that move them.

use std::process::Command;

use serde_json::{Value, json};
use tare_tests::{Outcome, Scratch, binaries, cases, checkout, needed};

use super::{PINNED, USER_SETTINGS, listing, page};

pub fn measure(scratch: &Scratch, flags: &[&str]) -> Outcome {
    let all = [&["--client", "claude-code", "--trust"], flags].concat();
    scratch.run("context-tare", &all, "").exits(0)
}

/// The whole request without the API's overhead, which is what the recordings hold.
pub fn size(report: &Outcome) -> u64 {
    let total = report.one("total");
    total["per_request"].as_u64().unwrap() + total["builtin"].as_u64().unwrap()
}

fn with_settings(settings: Value) -> Scratch {
    let scratch = Scratch::new();
    scratch.write(USER_SETTINGS, settings);
    scratch
}

/// The `builtin` items once each is counted and placed.
fn own_items(scratch: &Scratch, flags: &[&str]) -> Vec<Value> {
    let counted = scratch.run("tok-count", &[], listing(scratch, flags).stdout).exits(0);
    scratch.run("deferral-resolve", &[], counted.stdout).exits(0).all("builtin")
}

#[track_caller]
fn find<'a>(items: &'a [Value], of: &str, name: &str) -> &'a Value {
    let found = items.iter().find(|item| item["of"] == of && item["name"] == name);
    found.unwrap_or_else(|| panic!("no built-in {of} {name}"))
}

fn tokens(item: &Value) -> u64 {
    item["tokens"]["upfront"]["claude"].as_u64().unwrap()
}

/// The tokens of the client's texts that quote paths: in this scratch folder, and under the `root`
/// of a recording. In a small request the folders' random names alone can differ by 1%.
fn own_text_under(scratch: &Scratch, flags: &[&str], root: &str) -> [u64; 2] {
    let items = listing(scratch, &[flags, &["--trust"]].concat()).all("builtin");
    let texts = String::from_iter(items.iter().filter_map(|it| it["text"]["upfront"].as_str()));
    [texts.clone(), texts.replace(scratch.root().to_str().unwrap(), root)].map(|text| {
        let flags = ["--select", ".text", "--unit", "claude"];
        let counted = scratch.run("tok-count", &flags, json!({"text": text}).to_string()).exits(0);
        counted.records().iter().filter(|it| it["tokens"].is_object()).map(tokens).sum()
    })
}

/// Asserts that the size of each request in a file of recordings is predicted within 1%, and says
/// how many cases it has. A subagent's size takes in what comes `late`, with its second request.
pub fn replay_sizes(file: &str, vocabulary: Option<&str>) -> usize {
    let mut misses = Vec::new();
    let all = cases(&checkout().join("tests/observed").join(file));
    for case in &all {
        let mut scratch = Scratch::for_case(case);
        if let Some(wheel) = vocabulary {
            scratch.env("TARE_VOCAB", wheel);
        }
        for (version, sent) in case["tokens"].as_object().unwrap() {
            let mut flags = vec!["--client-version", version, "--run-hooks"];
            flags.extend((case["interactive"] != true).then_some("--headless"));
            for (flag, key) in [("--model", "model"), ("--agent", "agent")] {
                flags.extend(case[key].as_str().into_iter().flat_map(|value| [flag, value]));
            }
            let sent = sent.as_u64().unwrap() + case["late"][version].as_u64().unwrap_or(0);
            let mut ours = size(&measure(&scratch, &flags));
            if let Some(root) = case["root"].as_str() {
                let [here, there] = own_text_under(&scratch, &flags, root);
                ours = ours + there - here;
            }
            if ours.abs_diff(sent) > sent / 100 {
                misses
                    .push(format!("{} on {version}: sent {sent}, predicted {ours}", case["name"]));
            }
        }
    }
    assert!(misses.is_empty(), "{}", misses.join("\n"));
    all.len()
}

#[test]
fn recorded_requests_are_predicted_within_one_percent() {
    assert!(replay_sizes("whole-request.ndjson", None) >= 23);
}

#[test]
#[ignore = "needs the ctok wheel in TARE_VOCAB"]
fn ordinary_sessions_are_predicted_within_one_percent() {
    assert!(replay_sizes("ordinary.ndjson", Some(&needed("TARE_VOCAB"))) >= 20);
}

#[test]
#[ignore = "needs the pinned Claude Code in CLAUDE_BIN, and the ctok wheel in TARE_VOCAB"]
fn random_mixes_of_settings_agree_with_the_pinned_client() {
    let mut compare = Command::new("python3");
    compare.arg("-B").arg(checkout().join("scripts/observe/claude_whole.py"));
    compare.arg(PINNED).arg(binaries()).args(["--random", "50"]);
    compare.env("CLAUDE_BIN", needed("CLAUDE_BIN")).env("TARE_VOCAB", needed("TARE_VOCAB"));
    let said = Outcome::from(compare.output().unwrap()).exits(0).stdout;
    assert!(said.contains("50 of 50 are within 1%"), "{said}");
}

#[test]
fn built_in_tools_are_deferred_with_the_servers_tools() {
    let searching = own_items(&Scratch::new(), &[]);
    assert_eq!(find(&searching, "tool", "Bash")["load"], "upfront");
    assert_eq!(find(&searching, "tool", "WebFetch")["load"], "deferred");
    assert_eq!(find(&searching, "tool", "ToolSearch")["load"], "upfront");

    let loading = own_items(&Scratch::new(), &["--set", "ENABLE_TOOL_SEARCH=false"]);
    assert_eq!(find(&loading, "tool", "WebFetch")["load"], "upfront");
    assert_eq!(find(&loading, "tool", "ToolSearch")["load"], "excluded");
}

#[test]
fn what_a_setting_removes_is_listed_with_the_reason() {
    let settings = json!({
        "permissions": {"deny": ["Cron*", "Agent(Plan)"]},
        "skillOverrides": {"dataviz": "off"},
        "autoMemoryEnabled": false,
    });
    let items = own_items(&with_settings(settings), &["--set", "CLAUDE_CODE_DISABLE_WORKFLOWS=1"]);
    for (of, name, cause) in [
        ("tool", "CronList", "Cron*"),
        ("tool", "Workflow", "CLAUDE_CODE_DISABLE_WORKFLOWS"),
        ("agent", "Plan", "Agent(Plan)"),
        ("skill", "dataviz", "skillOverrides"),
        ("prompt", "memory", "auto memory"),
    ] {
        let item = find(&items, of, name);
        assert_eq!(item["load"], "excluded", "{item}");
        assert!(item["reason"].as_str().unwrap().contains(cause), "{item}");
    }
}

#[test]
fn the_workflow_tool_takes_in_its_guide_however_that_is_hidden() {
    let chars = |settings| {
        let items = listing(&with_settings(settings), &[]).all("builtin");
        find(&items, "tool", "Workflow")["tokens"]["upfront"]["utf16"].as_u64().unwrap()
    };
    let plain = chars(json!({}));
    assert_eq!(chars(json!({"skillOverrides": {"workflow-authoring": "name-only"}})), plain);
    for hiding in [
        json!({"disableBundledSkills": true}),
        json!({"skillOverrides": {"workflow-authoring": "off"}}),
        json!({"permissions": {"deny": ["Skill"]}}),
    ] {
        // The client's definition of the tool grows by this many characters.
        assert_eq!(chars(hiding) - plain, 17_812);
    }
}

#[test]
fn a_deny_rule_on_read_hides_the_projects_instruction_files() {
    let scratch = Scratch::new();
    scratch
        .write("home/.claude/rules/mine.md", "Water.")
        .write("project/CLAUDE.md", "@docs/more.md");
    for file in ["docs/more.md", ".claude/rules/open.md", ".claude/rules/deep/shut.md"] {
        scratch.write(&format!("project/{file}"), "Prune.");
    }
    let sent = |rules: &[&str]| {
        scratch.write(USER_SETTINGS, json!({"permissions": {"deny": rules}}));
        let files = listing(&scratch, &[]).all("memory").into_iter();
        Value::from_iter(files.filter(|it| it["load"] != "excluded").map(|it| it["name"].clone()))
    };
    assert_eq!(
        sent(&["Read(./docs/**)", "Read(shut.md)", "Read(~/.claude/rules/**)"]),
        json!(["~/.claude/rules/mine.md", "CLAUDE.md", ".claude/rules/open.md"])
    );
    for rule in ["Read", "R*", "Read(**/*.md)"] {
        assert_eq!(sent(&[rule]), json!(["~/.claude/rules/mine.md"]), "{rule}");
    }
}

#[test]
fn two_variables_of_a_repositorys_settings_apply_only_once_it_is_trusted() {
    let env = json!({
        "CLAUDE_CODE_DISABLE_CLAUDE_API_SKILL": "1",
        "CLAUDE_AGENT_SDK_DISABLE_BUILTIN_AGENTS": "1",
    });
    let shared = "project/.claude/settings.json";
    for (file, is_trusted, load) in
        [(USER_SETTINGS, false, "excluded"), (shared, false, "upfront"), (shared, true, "excluded")]
    {
        let scratch = Scratch::new();
        let projects = json!({"{ROOT}/project": {"hasTrustDialogAccepted": is_trusted}});
        scratch
            .write(file, json!({"env": env}))
            .write("home/.claude.json", json!({"projects": projects}));
        let items = own_items(&scratch, &["--headless"]);
        assert_eq!(find(&items, "skill", "claude-api")["load"], load);
        assert_eq!(find(&items, "agent", "Plan")["load"], load);
    }
}

#[test]
fn git_status_is_a_range_that_holds_the_sizes_seen() {
    let scratch = Scratch::new();
    scratch.write("project/.git/index", "");
    let items = own_items(&scratch, &[]);
    let range = &find(&items, "prompt", "git-status")["ranges"]["upfront"]["claude"];
    let (low, high) = (range["low"].as_u64().unwrap(), range["high"].as_u64().unwrap());
    assert!(low <= 190 && high >= 1350, "{range}");
}

#[test]
fn a_release_or_model_that_is_not_on_record_says_what_stands_in() {
    for (flag, value) in [("--client-version", "2.1.400"), ("--model", "claude-opus-9")] {
        let listed = listing(&Scratch::new(), &[flag, value]);
        let warning = listed.warning("own prompt and tools are not on record");
        assert!(warning["message"].as_str().unwrap().contains(value), "{warning}");
        assert_eq!(find(&listed.all("builtin"), "tool", "Bash")["basis"], "inferred");
    }
}

#[test]
fn an_experiment_or_a_built_in_main_agent_makes_the_own_load_a_range() {
    for settings in [json!({"env": {"CLAUDE_CODE_BRIEF": "1"}}), json!({"agent": "Plan"})] {
        listing(&with_settings(settings), &[]).warning("own prompt and tools are not on record");
    }
}

#[test]
fn the_prompt_quotes_further_folders_whole_and_the_sandboxs_share_of_the_rules() {
    let scratch = Scratch::new();
    let allow = Vec::from_iter((0..60).map(|n| format!("Edit(./out{n}/**)")));
    let settings = json!({
        "sandbox": {"enabled": true, "network": {"allowedDomains": ["good.example"]}},
        "permissions": {
            "additionalDirectories": ["../lib"],
            "allow": allow,
            "deny": ["Read(./keys/**)", "WebFetch(domain:bad.example)"],
        },
    });
    scratch.write("project/.claude/settings.json", settings);
    let items = listing(&scratch, &["--project-only", "--headless"]).all("builtin");
    let quoted = find(&items, "prompt", "paths-and-names")["text"]["upfront"].as_str().unwrap();
    for sent in ["  - /home/name/lib\n", "\"./keys\",", "\"./out37\",", "\"bad.example\","] {
        assert!(quoted.contains(sent), "{sent}: {quoted}");
    }
    assert!(!quoted.contains("out38") && !quoted.contains("good.example"), "{quoted}");
}

#[test]
fn two_copies_of_a_repository_count_the_same() {
    let mut scratch = Scratch::new();
    scratch.env("CLAUDE_CODE_DISABLE_WORKFLOWS", "1");
    let counts = ["a", "a/much/longer/way/to/the/second-copy"].map(|copy| {
        scratch.write(&format!("{copy}/.git/HEAD"), "ref: refs/heads/main\n");
        scratch.write(&format!("{copy}/CLAUDE.md"), "Water the ferns.");
        scratch.write(&format!("{copy}/.claude/agents/fig.md"), page("fig", "Grows."));
        let folder = format!("{{ROOT}}/{copy}");
        let items = own_items(&scratch, &["--project-only", "--project", &folder]);
        assert_eq!(find(&items, "tool", "Workflow")["load"], "upfront", "the shell plays no part");
        Vec::from_iter(items.iter().map(tokens))
    });
    assert_eq!(counts[0], counts[1]);
}

#[test]
fn the_artifact_tool_is_in_the_total_unless_something_turns_it_off() {
    let load = |settings, flags: &[&str]| {
        find(&own_items(&with_settings(settings), flags), "tool", "Artifact")["load"].clone()
    };
    assert_eq!(load(json!({}), &[]), "upfront");
    assert_eq!(load(json!({"env": {"DISABLE_TELEMETRY": "1"}}), &[]), "upfront");
    assert_eq!(load(json!({"env": {"CLAUDE_CODE_ARTIFACT": "1"}}), &["--headless"]), "upfront");
    assert_eq!(load(json!({"enableArtifact": true}), &["--headless"]), "excluded");
    for off in [
        json!({"enableArtifact": false}),
        json!({"disableArtifact": true}),
        json!({"env": {"CLAUDE_CODE_ARTIFACT": "0"}}),
        json!({"env": {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "0"}}),
        json!({"env": {"CLAUDE_CODE_USE_VERTEX": "1"}}),
    ] {
        assert_eq!(load(off.clone(), &[]), "excluded", "{off}");
    }

    let scratch = with_settings(json!({"enableArtifact": false}));
    scratch.write("project/.claude/settings.json", json!({"enableArtifact": true}));
    assert_eq!(find(&own_items(&scratch, &[]), "tool", "Artifact")["load"], "excluded");
}

#[test]
fn an_account_brings_its_skills_unless_a_key_takes_its_place() {
    let load = |settings| {
        let scratch = with_settings(settings);
        scratch
            .write("home/.claude.json", json!({"oauthAccount": {"emailAddress": "a@b.invalid"}}));
        find(&own_items(&scratch, &[]), "skill", "schedule")["load"].clone()
    };
    assert_eq!(load(json!({})), "upfront");
    assert_eq!(load(json!({"env": {"ANTHROPIC_API_KEY": "dummy"}})), "excluded");
    assert_eq!(load(json!({"env": {"ANTHROPIC_AUTH_TOKEN": "dummy"}})), "excluded");
    assert_eq!(load(json!({"apiKeyHelper": "echo dummy"})), "excluded");
}
