//! What a person gets from `context-tare` with no flag to ask for it.

use serde_json::{Value, json};
use tare_tests::Scratch;

use super::heavy::*;

fn words(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

#[test]
#[cfg(target_os = "linux")] // The `script` of macOS takes other arguments.
fn only_the_table_on_a_terminal_reads_history_unasked() {
    let scratch = Scratch::new();
    agent(&scratch, "project/.claude", "spare", "");
    let on_terminal = |flags| {
        let line = format!("NO_COLOR=1 script -qec 'context-tare {flags}' /dev/null");
        scratch.shell(&line).exits(0).stdout
    };
    assert!(!on_terminal("--verbose").contains("no transcript"));
    assert!(on_terminal("--verbose --usage").contains("no transcript"));

    history(&scratch, &[]);
    let screen = on_terminal("--trust");
    assert!(screen.lines().count() <= 30, "{screen}");
    assert!(screen.contains("and safe to cut") && screen.contains("spare"), "{screen}");
    let managed = scratch.path("managed");
    let run = format!(
        "context-tare --trust --managed-dir {} --usage --days 30 --plan plan.json",
        managed.display()
    );
    assert!(words(&screen).contains(&run), "{screen}");

    assert!(!on_terminal("--format ndjson").contains(r#""kind":"usage""#));
    assert!(!on_terminal("--verbose --max 900k").contains("was not used"));
    let piped = scratch.shell("context-tare --format table").exits(0).stdout;
    assert!(!piped.contains("safe to cut") && piped.contains("if you do not need them"), "{piped}");
}

#[test]
fn a_servers_command_gives_its_cost_in_each_client() {
    let scratch = Scratch::with_sample();
    let server = "-- mock-server servers/tickets.json";
    let table = scratch.shell(&format!("context-tare --format table {server}")).exits(0).stdout;
    assert!(table.lines().count() <= 30, "{table}");
    for (id, title) in [("claude-code", "Claude Code"), ("gemini", "Gemini CLI"), ("zed", "Zed")] {
        let alone = format!(
            "mkdir -p ../none; context-tare --project ../none --client {id} --by server {server}"
        );
        let group = scratch.shell(&alone).exits(0).named("group", "mock-server");
        let line = table.lines().find(|line| line.trim_start().starts_with(title)).unwrap();
        let figures = format!("tokens {} {} ", group["per_request"], group["fully_loaded"]);
        assert!(words(&line.replace([',', '~'], "")).contains(&figures), "{figures}: {table}");
    }
    // A limit is judged on one figure, wherever the output goes.
    let gate = scratch.shell(&format!("context-tare --format table --max 5k {server}")).exits(0);
    assert!(gate.stdout.contains("Checks: 1 passed"), "{}", gate.stdout);
}

#[test]
fn in_a_plugins_folder_the_table_gives_its_cost_always_and_on_use() {
    let scratch = Scratch::new();
    scratch.write("project/.claude-plugin/plugin.json", r#"{"name": "kit"}"#);
    skill(&scratch, "project", "ship", &"Tag the release. ".repeat(20));
    let cost = run(&scratch, "--plugin-dir .").exits(0).named("cost", "kit:ship");
    let table = scratch
        .shell("context-tare --trust --headless --unit bytes --format table")
        .exits(0)
        .stdout;
    let said = format!("{} is from kit, with {} more", cost["per_request"], cost["on_use"]);
    assert!(
        cost["on_use"].as_u64() >= Some(300) && words(&table).contains(&said),
        "{said}: {table}"
    );
}

#[test]
fn in_a_plugins_folder_its_servers_count_as_its_users_get_them() {
    let scratch = Scratch::new();
    scratch.write("project/.claude-plugin/plugin.json", r#"{"name": "kit"}"#);
    scratch.write("project/.mcp.json", json!({"mcpServers": {"api": server(&scratch, "api", 3)}}));
    scratch.shell("context-tare --format table");
    assert!(!scratch.path("api.log").exists(), "it was started without --trust");
    let elsewhere = "--project ../home --plugin-dir . --by plugin";
    let cost =
        run(&scratch, elsewhere).exits(0).named("group", "kit@inline")["per_request"].clone();
    let table = scratch.shell("context-tare --unit bytes --format table --trust").stdout;
    assert!(table.replace(',', "").contains(&format!("{cost} is from kit")), "{cost}: {table}");
}

#[test]
fn a_servers_author_sees_the_tool_the_path_and_the_saving_of_a_finding() {
    let scratch = Scratch::new();
    let unused = |n| (format!("spare{n}"), json!({"description": "Never used. ".repeat(30)}));
    let schema = json!({"type": "object", "$defs": Value::from_iter((0..9).map(unused))});
    scratch.write("project/list.json", json!({"tools": [{"name": "find", "inputSchema": schema}]}));
    let line = "--unit bytes -- mock-server list.json";
    let advice = scratch.shell(&format!("context-tare --client claude-code {line}")).one("advice");
    let table = scratch.shell(&format!("context-tare --format table {line}")).exits(0).stdout;
    assert!(table.lines().count() <= 30, "{table}");
    let table = words(&table.replace(',', ""));
    assert!(table.contains(&format!("({} fully loaded)", advice["fully_loaded"])), "{table}");
    assert!(table.contains("most in find") && table.contains("$defs/spare0"), "{table}");
}

#[test]
fn all_clients_share_one_table() {
    let table = Scratch::new().shell("context-tare --client all --format table").exits(0).stdout;
    assert!(table.lines().count() <= 30, "{table}");
    assert!(
        table.contains("Codex CLI") && words(&table).contains("Cursor o200k tokens not known 0"),
        "{table}"
    );
}

#[test]
fn the_short_help_fits_40_lines_and_the_long_one_has_every_flag() {
    let scratch = Scratch::new();
    for program in ["context-tare", "verdict"] {
        let [short, long] =
            ["-h", "--help"].map(|it| scratch.run(program, &[it], "").exits(0).stdout);
        assert!(short.lines().count() <= 40 && short.lines().all(|it| it.len() <= 80), "{short}");
        assert!(!short.contains("--headroom") && long.contains("--headroom"));
    }
}

#[test]
fn an_error_names_a_servers_script_and_no_other_argument() {
    let scratch = Scratch::new();
    scratch.write("project/tools/start-tickets.sh", "echo \"$0 failed with $1\" >&2");
    let found =
        scratch.shell("context-tare -- sh tools/start-tickets.sh hunter2hunter2").one("server");
    let reason = found["reason"].as_str().unwrap();
    assert!(reason.contains("tools/start-tickets.sh failed with [secret]"), "{reason}");
}

#[test]
fn the_suggested_command_repeats_the_flags_that_change_the_figure() {
    let flags = "--client claude-code --client-version 2.1.358 --model opus --headless";
    let line = format!("context-tare --format table {flags} --set TOKEN=hunter2");
    let table = words(&Scratch::new().shell(&line).exits(0).stdout);
    assert!(table.contains(&format!("Run context-tare {flags} --")), "{table}");
    assert!(table.contains("--set 'TOKEN=VALUE'") && !table.contains("hunter2"), "{table}");
}
