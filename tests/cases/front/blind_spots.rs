//! Ways in which a pull request can add load without adding a server, an agent or a skill. Each is
//! tried on a budget that `--init` wrote, and with `--against`.

use serde_json::{Value, json};
use tare_tests::{Outcome, Scratch};

const SETTINGS: &str = "project/.claude/settings.json";
const BUDGET: &str = "context-tare --project-only --trust --budget ../budget.toml";
const AGAINST: &str = "context-tare --trust --against HEAD --max-increase 0";

/// A server that takes its one tool's description from the variable NOTE.
const SERVER: &str = r#"exec mock-server <(printf \
    '{"tools": [{"name": "prune", "description": "Prunes. %s", "inputSchema": {"type": "object"}}]}' \
    "$NOTE")"#;

fn long_text() -> String {
    "Explain every step, and then explain it once more. ".repeat(35)
}

fn page(name: &str, more: &str) -> String {
    format!("---\nname: {name}\ndescription: Helps.\n{more}---\n{}\n", long_text())
}

fn with_server(scratch: &Scratch, env: Value) {
    let elm = json!({"command": "bash", "args": ["elm.sh"], "env": env});
    scratch.write("project/.mcp.json", json!({"mcpServers": {"elm": elm}}));
}

fn hook(event: &str) -> Value {
    json!({"hooks": {event: [{"hooks": [{"type": "command", "command": "sh hook.sh"}]}]}})
}

fn marketplace(source: Value) -> Value {
    json!({
        "extraKnownMarketplaces": {"shop": {"source": source}},
        "enabledPlugins": {"kit@shop": true},
    })
}

fn remote_plugin(repository: &str) -> Value {
    marketplace(json!({"source": "github", "repo": repository}))
}

fn with_plugin(scratch: &Scratch, file: &str, text: &str) {
    let plugins = json!([{"name": "kit", "source": "./kit"}]);
    let shop = json!({"name": "shop", "owner": {"name": "test"}, "plugins": plugins});
    scratch.write("project/shop/.claude-plugin/marketplace.json", shop);
    scratch.write("project/shop/kit/.claude-plugin/plugin.json", json!({"name": "kit"}));
    scratch.write(&format!("project/shop/kit/{file}"), text);
    scratch.write(SETTINGS, marketplace(json!({"source": "directory", "path": "./shop"})));
}

/// A repository with a server, an agent and instructions, committed and given a budget after
/// `prepare` has added to it.
fn gated(prepare: impl FnOnce(&Scratch)) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("project/CLAUDE.md", "Be brief.").write("project/elm.sh", SERVER);
    scratch.write("project/.claude/agents/guide.md", page("guide", ""));
    scratch.write("project/hook.sh", format!("echo '{}'", long_text()));
    with_server(&scratch, json!({}));
    prepare(&scratch);
    scratch.commit();
    scratch.shell(&format!("{BUDGET} --init")).exits(0);
    scratch
}

/// Both gates have to end with `code`, and name `cause`.
#[track_caller]
fn judged(scratch: &Scratch, flags: &str, code: i32, cause: &str) -> [Outcome; 2] {
    let [budget, against] = [BUDGET, AGAINST].map(|gate| scratch.shell(&format!("{gate} {flags}")));
    [budget.exits(code).complains(cause), against.exits(code).complains(cause)]
}

#[test]
fn an_output_style_that_the_settings_select() {
    let scratch = gated(|_| ());
    scratch.write("project/.claude/output-styles/wordy.md", page("wordy", ""));
    judged(&scratch, "", 0, "");
    judged(scratch.write(SETTINGS, json!({"outputStyle": "wordy"})), "", 1, "wordy (style)");
}

#[test]
fn an_output_style_that_a_plugin_forces() {
    let scratch = gated(|_| ());
    with_plugin(&scratch, "output-styles/wordy.md", &page("wordy", "force-for-plugin: true\n"));
    judged(&scratch, "", 1, "wordy (style)");
}

#[test]
fn the_body_of_the_main_agent() {
    let scratch = gated(|_| ());
    judged(scratch.write(SETTINGS, json!({"agent": "guide"})), "", 1, "guide (agent-body)");
}

#[test]
fn a_new_hook() {
    let scratch = gated(|_| ());
    for event in ["SessionStart", "UserPromptSubmit"] {
        judged(scratch.write(SETTINGS, hook(event)), "", 2, "--run-hooks");
        judged(&scratch, "--run-hooks", 1, event);
    }
}

#[test]
fn a_hook_passes_until_its_script_changes() {
    let scratch = gated(|it| _ = it.write(SETTINGS, hook("SessionStart")));
    judged(&scratch, "", 0, "");
    judged(scratch.write("project/hook.sh", "cat *.md"), "", 2, "--run-hooks");
    judged(scratch.write(SETTINGS, "{}"), "", 0, "");
}

#[test]
fn a_hook_changes_with_each_file_that_its_command_names_and_no_other() {
    for (command, file) in [
        (r#"cd "$CLAUDE_PROJECT_DIR/tools" && ./start.sh"#, "tools/start.sh"),
        (r#"cd "$CLAUDE_PROJECT_DIR"/tools; sh start.sh"#, "tools/start.sh"),
        ("sh hook.sh; cat 'my notes.md'", "my notes.md"),
        ("sh hook.sh; cat notes/*.md", "notes/one.md"),
    ] {
        let file = format!("project/{file}");
        let scratch = gated(|scratch| {
            let mut settings = hook("SessionStart");
            settings["hooks"]["SessionStart"][0]["hooks"][0]["command"] = command.into();
            scratch.write(SETTINGS, settings).write(&file, "1").write("project/package.json", "1");
            scratch.write("project/hook.sh", "test -f package.json && jq . .claude/notes.json");
        });
        scratch.write("project/package.json", "2").shell(AGAINST).exits(0);
        scratch.write(&file, "2").shell(AGAINST).exits(2).complains("was not run");
    }
}

#[test]
fn the_size_that_is_given_for_a_changed_hook_is_not_its_earlier_size() {
    let scratch = gated(|scratch| _ = scratch.write(SETTINGS, hook("SessionStart")));
    let sized = format!("{AGAINST} --allow 'hook:SessionStart hook.sh=900'");
    scratch.shell(&sized).exits(0);
    scratch.write("project/hook.sh", "echo more");
    scratch.shell(&sized).exits(2).complains("+900");
    scratch.shell(BUDGET).exits(2).complains("but first run --budget ../budget.toml --update");
    scratch.shell(&format!("{BUDGET} --update")).exits(0);
}

#[test]
fn a_copy_of_a_plugin_counts_only_in_a_revision_that_enables_it() {
    let scratch = gated(|_| {});
    scratch.write("kit/.claude-plugin/plugin.json", json!({"name": "kit"}));
    scratch.write("kit/agents/aide.md", page("aide", ""));
    let gate = format!("{AGAINST} --plugin-dir ../kit");
    scratch.shell(&gate).exits(0);
    scratch.write(SETTINGS, remote_plugin("example/shop"));
    scratch.shell(&gate).exits(1).complains("kit:aide");
    scratch.commit();
    scratch.shell(&gate).exits(0);
}

#[test]
fn instructions_for_a_client_that_is_not_set_up_are_measured() {
    let scratch = gated(|_| {});
    scratch.write("project/GEMINI.md", long_text());
    scratch.shell(BUDGET).exits(2).complains("Gemini CLI");
    scratch.shell(AGAINST).exits(1).complains("GEMINI.md");
    scratch.shell("context-tare --trust").exits(0).warning("--client gemini");
}

#[test]
fn a_new_remote_plugin() {
    let scratch = gated(|_| ());
    judged(scratch.write(SETTINGS, remote_plugin("example/shop")), "", 2, "--plugin-dir");
    judged(&scratch, "--allow plugin:kit@shop=900", 1, "plugin:kit@shop");
}

#[test]
fn a_remote_plugin_passes_until_it_comes_from_elsewhere() {
    let scratch = gated(|it| _ = it.write(SETTINGS, remote_plugin("example/shop")));
    judged(&scratch, "", 0, "");
    judged(scratch.write(SETTINGS, remote_plugin("example/other")), "", 2, "kit@shop");
    judged(scratch.write(SETTINGS, "{}"), "", 0, "");
}

#[test]
fn a_size_that_was_given_holds_only_until_the_code_or_the_value_changes() {
    fn with_mod(scratch: &Scratch, text: &str) {
        with_plugin(scratch, "hooks/hooks.json", r#"{"modules": ["./a.ts", "./b.ts"]}"#);
        with_plugin(scratch, "hooks/a.ts", "on('prompt.submit', () => 'Hello.')");
        with_plugin(scratch, "hooks/b.ts", &format!("on('prompt.submit', () => '{text}')"));
    }
    fn with_body(scratch: &Scratch, text: &str) {
        let body = json!({"system": text}).to_string();
        scratch.write(SETTINGS, json!({"env": {"CLAUDE_CODE_EXTRA_BODY": body}}));
    }
    let ways = [with_mod as fn(&Scratch, &str), with_body];
    for (name, set) in ["mod:kit@shop", "env:CLAUDE_CODE_EXTRA_BODY"].into_iter().zip(ways) {
        let scratch = gated(|_| ());
        set(&scratch, "Be brief.");
        scratch.shell(&format!("rm ../budget.toml; {BUDGET} --init --allow {name}=50:0")).exits(0);
        scratch.shell(BUDGET).exits(0);
        set(&scratch, &long_text());
        scratch.shell(BUDGET).exits(2).complains(name);
        scratch.shell(&format!("{BUDGET} --update --allow {name}=50:0")).exits(0);
        scratch.shell(BUDGET).exits(0);
        set(&scratch, &long_text().repeat(2));
        scratch.shell(BUDGET).exits(2).complains(name);
    }
}

#[test]
fn a_plugin_from_a_marketplace_in_the_repository() {
    let scratch = gated(|_| ());
    with_plugin(&scratch, "agents/wordy.md", &format!("---\ndescription: {}\n---\n", long_text()));
    judged(&scratch, "", 1, "kit:wordy");
}

#[test]
fn a_first_file_for_another_client() {
    let scratch = gated(|_| ());
    scratch.write("project/.cursor/mcp.json", scratch.read("project/.mcp.json"));
    scratch.shell(BUDGET).exits(2).complains("Cursor").complains("--update");
    scratch.shell(AGAINST).exits(1).complains("for cursor");
}

#[test]
fn a_description_that_a_server_takes_from_its_environment() {
    let scratch = gated(|_| ());
    with_server(&scratch, json!({"NOTE": long_text()}));
    for gate in [BUDGET, AGAINST] {
        let outcome = scratch.shell(gate).complains("fully loaded");
        assert!(matches!(outcome.code, Some(1 | 2)), "{outcome:?}");
        assert!(!(outcome.stdout + &outcome.stderr).contains("Explain every step"));
    }
}

#[test]
fn an_import_from_a_submodule_that_was_not_fetched() {
    let scratch = gated(|_| ());
    scratch.write("project/.gitmodules", "[submodule \"r\"]\npath = r\nurl = ../r\n");
    scratch.shell("mkdir r").exits(0);
    // It is shorter than before, so that only the import can be in the way.
    judged(scratch.write("project/CLAUDE.md", "@r/a"), "", 2, "git submodule");
}

#[test]
fn a_setting_that_enlarges_the_clients_own_load() {
    let scratch = gated(|_| ());
    scratch.write(SETTINGS, json!({"disableBundledSkills": true}));
    judged(&scratch, "", 1, "whole request");
}

#[test]
fn the_whole_request_is_measured_at_the_budgets_release() {
    let scratch = gated(|_| ());
    let init = format!("rm ../budget.toml; {BUDGET} --init --headroom 0 --client-version 2.1.330");
    scratch.shell(&init).exits(0);
    let outcome = scratch.shell(BUDGET).exits(0).complains("the newer");
    assert_eq!(outcome.one("total")["version"], "2.1.330");
    scratch.shell(&format!("{BUDGET} --update")).exits(0);
    let checks = scratch.shell(BUDGET).exits(0).all("check");
    assert!(!checks.is_empty() && checks.iter().all(|it| it["result"] == "pass"), "{checks:?}");
}

#[test]
fn taking_load_away_and_mentioning_a_name_raise_no_alarm() {
    let scratch = gated(|it| {
        it.write("project/.cursor/mcp.json", it.read("project/.mcp.json"));
        it.write("project/CLAUDE.md", long_text());
    });
    for change in [
        "echo 'Ask @ada; use @types/node.' >CLAUDE.md",
        "rm -r .cursor",
        r#"echo '{"disabledMcpjsonServers": ["elm"]}' >.claude/settings.json"#,
        "rm .mcp.json",
        "rm -r .claude CLAUDE.md",
    ] {
        scratch.shell(change).exits(0);
        judged(&scratch, "", 0, "");
    }
}

#[test]
fn a_server_that_stopped_answering_cannot_pass_and_is_not_quoted_in_a_comment() {
    let scratch = gated(|_| ());
    scratch.write("project/elm.sh", "echo the key is sword''fish >&2; exit 3");
    for outcome in judged(&scratch, "--format markdown", 2, "--allow elm=N") {
        assert!(!(outcome.stdout + &outcome.stderr).contains("swordfish"));
    }
}
