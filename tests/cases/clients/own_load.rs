//! The clients' own prompts and tools. `recorded` compares whole requests with real ones.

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
