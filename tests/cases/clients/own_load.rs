//! The clients' own prompts and tools. `recorded` compares whole requests with real ones.

use tare_tests::{cases, needed};

use super::*;

fn own_items(scratch: &Scratch, flags: &str) -> Outcome {
    scratch.shell(&format!("mcp-capture {flags} | agent-listing -")).exits(0)
}

fn tool_tokens(stream: &Outcome) -> u64 {
    let tools = stream.all("builtin").into_iter().filter(|item| item["of"] == "tool");
    tools.filter_map(|tool| tool["tokens"]["upfront"]["o200k"].as_u64()).sum()
}

#[test]
fn a_server_with_resources_switches_on_the_clients_resource_tools() {
    // These are o200k tokens of the tools as each client sent them, in the shape of its API. Our
    // counts are of one shape for every API, which is a little shorter.
    for (client, flags, tokens) in
        [("codex", "--model my-model", 371), ("gemini", "", 223), ("opencode", "", 284)]
    {
        let scratch = machine();
        let flags = format!("--client {client} --headless {flags}");
        let without = tool_tokens(&own_items(&scratch, &flags));
        let mut served = list(&["alpha"]);
        served["capabilities"] = json!({"tools": {}, "resources": {}});
        scratch.write("list.json", served).write(user_file(client), config(client, "fig"));
        let added = tool_tokens(&own_items(&scratch, &flags)) - without;
        assert!(added.abs_diff(tokens) <= tokens / 10, "{client}: {added}");
    }
}

#[test]
#[ignore = "needs the ctok wheel in TARE_VOCAB"]
fn set_ups_from_public_reports_are_predicted_within_one_percent() {
    let all = cases(&checkout().join("tests/observed/reported.ndjson"));
    assert!(all.len() >= 8);
    for case in &all {
        let mut scratch = Scratch::for_case(case);
        scratch.env("TARE_VOCAB", &needed("TARE_VOCAB"));
        let client = case["client"].as_str().unwrap_or("claude-code");
        let model = case["model"].as_str().map_or(String::new(), |it| format!("--model {it}"));
        for (version, sent) in case["tokens"].as_object().unwrap() {
            let flags = format!("--client {client} --client-version {version} {model}");
            let mut items = own_items(&scratch, &format!("{flags} --trust --headless")).records();
            // The clients quote their folders, and were recorded in one with a name like this.
            let own = items.iter_mut().filter(|item| item["kind"] == "builtin");
            for text in own.filter_map(|item| item.pointer_mut("/text/upfront")) {
                let recorded = scratch.as_recorded(text.as_str().unwrap());
                *text = recorded.replace("{ROOT}", "/tmp/tmpq8x3k_2v").into();
            }
            let mut stream = String::from_iter(items.iter().map(|item| format!("{item}\n")));
            for filter in ["tok-count", "deferral-resolve"] {
                stream = scratch.run(filter, &[], &stream).exits(0).stdout;
            }
            let total = scratch.run("verdict", &[], &stream).one("total");
            let ours = total["per_request"].as_u64().unwrap() + total["builtin"].as_u64().unwrap();
            let sent = sent.as_u64().unwrap();
            assert!(ours.abs_diff(sent) <= sent / 100, "{}: {ours}, not {sent}", case["name"]);
        }
    }
}

#[test]
fn a_client_with_no_table_has_no_figure_for_its_own_load() {
    let scratch = machine();
    let stream = resolved(&scratch, "--client cursor");
    assert!(stream.one("posture")["unseen"].to_string().contains("whose size is not known"));
    let total = scratch.run("verdict", &["--unit", "utf16"], &stream.stdout).one("total");
    assert_eq!([&total["builtin"], &total["whole_request"]], [&Value::Null; 2]);
    scratch.run("verdict", &["--unit", "utf16", "--max-whole", "99999"], &stream.stdout).exits(2);
}

#[test]
fn what_is_not_on_record_makes_the_counts_a_range_and_is_named() {
    let scratch = machine();
    let exact =
        own_items(&scratch, "--client codex --client-version 0.177.3").named("builtin", "exec");
    assert_eq!([&exact["basis"], &exact["ranges"]], [&json!("observed"), &Value::Null]);
    for (flags, settings, named) in [
        ("--client-version 0.1.0", "", "release 0.1.0"),
        ("", "approval_policy = 'never'", "a run with `approval_policy`"),
        ("", "features.shell_tool = false", "a run with `features.shell_tool=false`"),
    ] {
        scratch.write(user_file("codex"), settings);
        let stream = own_items(&scratch, &format!("--client codex {flags}"));
        stream.warning(&format!("not on record for {named}"));
        let exec = stream.named("builtin", "exec");
        let range = &exec["ranges"]["upfront"]["o200k"];
        assert!(range["low"].as_u64() < range["high"].as_u64(), "{exec}");
    }
}

#[test]
fn what_a_setting_takes_away_stays_in_the_stream_as_excluded() {
    let scratch = machine();
    scratch.write(user_file("gemini"), json!({"general": {"plan": {"enabled": false}}}));
    let tool = own_items(&scratch, "--client gemini").named("builtin", "enter_plan_mode");
    assert_eq!(tool["load"], "excluded");
    assert_eq!(tool["reason"], "the settings have `general.plan.enabled=false`");
}

#[test]
fn a_tried_setting_beats_an_organisations_defaults_and_not_what_it_enforces() {
    for (file, load) in
        [("system-defaults.json", json!("excluded")), ("settings.json", Value::Null)]
    {
        let plan = |is_on: bool| json!({"general": {"plan": {"enabled": is_on}}});
        let scratch = machine();
        scratch.write(&format!("managed/{file}"), plan(true)).write("try.json", plan(false));
        let stream = own_items(&scratch, "--client gemini --try {ROOT}/try.json");
        assert_eq!(stream.named("builtin", "enter_plan_mode")["load"], load, "{file}");
    }
}

#[test]
fn the_range_for_another_release_holds_what_that_release_sent() {
    // In UTF-16 units, from an empty set-up on a terminal.
    for (client, model, version, sent) in [
        ("qwen", "qwen3-coder-plus", "0.24.0", 111_987),
        ("qwen", "qwen3-coder-plus", "0.21.10", 143_949),
        ("gemini", "gemini-3.1-pro-preview", "0.53.0", 48_196),
        ("opencode", "anthropic/claude-sonnet-4-5", "1.17.11", 31_284),
    ] {
        let scratch = machine();
        scratch.write("project/.git/HEAD", "");
        let flags = format!("--client {client} --model {model} --client-version {version}");
        let stream = resolved(&scratch, &flags);
        let total = scratch.run("verdict", &["--unit", "utf16"], &stream.stdout).one("total");
        let [low, high] = ["low", "high"].map(|it| total["whole_request_range"][it].as_u64());
        assert!((low..=high).contains(&Some(sent)), "{client} {version}: {low:?} to {high:?}");
    }
}
