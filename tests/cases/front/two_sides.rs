//! The gate on ordinary repositories: all growth is seen, nothing else stops a change, and one
//! cause is told once.

use serde_json::{Value, json};
use tare_tests::{Outcome, Scratch};

/// The unit is one that is exact without Claude's vocabulary.
const GATE: &str = "context-tare --trust --unit o200k --against HEAD --max-increase 200";
const IN_CI: &str = "context-tare --trust --unit o200k --against HEAD --default-increase 200";
const INIT: &str = "context-tare --project-only --trust --unit o200k --budget b.toml --init";

/// About 17 tokens a line.
fn prose(lines: usize) -> String {
    "Always run the linter before you commit, and explain each of your changes.\n".repeat(lines)
}

fn skill(description: usize, body: usize) -> String {
    let description = prose(description).replace('\n', " ");
    format!("---\nname: ship\ndescription: {description}\n---\n{}", prose(body))
}

fn tools(count: usize) -> Value {
    let tool = |n| json!({"name": format!("t{n}"), "description": prose(2), "inputSchema": {"type": "object"}});
    json!({"tools": Vec::from_iter((0..count).map(tool))})
}

fn server(command: &str, argument: &str) -> Value {
    json!({"mcpServers": {"elm": {"command": command, "args": [argument]}}})
}

fn hook(command: &str) -> Value {
    json!({"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": command}]}]}})
}

/// A repository with these files in its one commit.
fn only(files: &[(&str, &dyn ToString)]) -> Scratch {
    let scratch = Scratch::new();
    for (name, text) in files {
        scratch.write(&format!("project/{name}"), text.to_string());
    }
    scratch.commit();
    scratch
}

/// The same, with instructions for Claude Code.
fn repository(files: &[(&str, &dyn ToString)]) -> Scratch {
    only(&[&[("CLAUDE.md", &"Be brief.\n" as &dyn ToString)], files].concat())
}

fn gate_after(scratch: &Scratch, name: &str, text: impl ToString) -> Outcome {
    scratch.write(&format!("project/{name}"), text).shell(GATE)
}

/// What a reviewer sees of the comment without a click.
fn unfolded(scratch: &Scratch, command: &str, status: i32) -> String {
    let comment = scratch.shell(&format!("{command} --format markdown")).exits(status).stdout;
    comment.split("<details>").next().unwrap().replace('\\', "")
}

#[test]
fn growth_of_any_clients_instructions_fails() {
    for file in [".github/copilot-instructions.md", "GEMINI.md", ".cursorrules", ".rules"] {
        gate_after(&only(&[(file, &prose(3))]), file, prose(30)).exits(1).complains(file);
    }
    for file in ["AGENTS.md", "pkg/CLAUDE.md", "pkg/AGENTS.md", "pkg/GEMINI.md", "pkg/QWEN.md"] {
        gate_after(&repository(&[(file, &prose(3))]), file, prose(30)).exits(1).complains(file);
    }
}

#[test]
fn a_rule_with_paths_is_held_and_text_may_move_into_one() {
    let rule = |lines| format!("---\npaths: ['db/**']\n---\n{}", prose(lines));
    let scratch = only(&[("CLAUDE.md", &prose(100))]);
    scratch.shell(INIT).exits(0);
    gate_after(&scratch, ".claude/rules/db.md", rule(99)).exits(1).complains("db.md");
    scratch.shell(&format!("{IN_CI} --budget b.toml")).exits(1).complains("[automatic]");
    let moved = gate_after(&scratch, "CLAUDE.md", prose(1)).exits(0);
    assert!(moved.one("total")["on_use"].as_u64() > Some(1400), "{}", moved.one("total"));
    scratch.shell(&format!("{IN_CI} --budget b.toml")).exits(0);
}

#[test]
fn the_entry_of_a_skill_with_paths_loads_by_itself_and_is_held() {
    const SKILL: &str = ".claude/skills/ship/SKILL.md";
    let limited = |text: String| text.replacen("---\n", "---\npaths: ['db/**']\n", 1);
    let scratch = repository(&[(SKILL, &limited(skill(1, 1)))]);
    gate_after(&scratch, SKILL, limited(skill(1, 100))).exits(0);
    gate_after(&scratch, SKILL, limited(skill(18, 1))).exits(1).complains("loads by itself");
}

#[test]
fn another_clients_hook_or_script_is_in_doubt_once_it_changes() {
    let start = hook("sh \"$GEMINI_PROJECT_DIR\"/start.sh").to_string();
    for (file, text, code) in [
        (".gemini/settings.json", &*start, "start.sh"),
        (".codex/hooks.json", &start, "start.sh"),
        (
            ".cursor/hooks.json",
            r#"{"hooks": {"sessionStart": [{"command": "./start.sh"}]}}"#,
            "start.sh",
        ),
        (".opencode/tool/a.ts", "1", ".opencode/tool/a.ts"),
        (".pi/extensions/a.ts", "1", ".pi/extensions/b.ts"),
    ] {
        let scratch = repository(&[("start.sh", &"true")]);
        gate_after(&scratch, file, text).exits(2).complains("can add to the request");
        scratch.commit();
        gate_after(&scratch, "src/a.js", 1).exits(0);
        gate_after(&scratch, code, 2).exits(2).complains("can add to the request");
    }
    let formatter = json!({"hooks": {"afterFileEdit": [{"command": "./format.sh"}]}});
    gate_after(&repository(&[]), ".cursor/hooks.json", formatter).exits(0);
}

#[test]
fn a_skills_body_passes_the_increase_is_shown_and_is_held_by_the_budget() {
    const SKILL: &str = ".claude/skills/ship/SKILL.md";
    let scratch = repository(&[(SKILL, &skill(1, 1))]);
    scratch.shell(INIT).exits(0);
    let change = gate_after(&scratch, SKILL, skill(1, 100)).exits(0).one("change");
    assert!(change["per_request"] == 0 && change["on_use"].as_u64() > Some(1400), "{change}");
    assert!(unfolded(&scratch, GATE, 0).contains("| ship | grown, on use | 0 | +1,"));
    scratch.shell(&format!("{IN_CI} --budget b.toml")).exits(1).complains("[each_skill] ship");
}

#[test]
fn a_sub_project_is_measured_as_a_start_folder() {
    let files: [(&str, &dyn ToString); 2] =
        [("pkg/.mcp.json", &server("mock-server", "elm.json")), ("pkg/elm.json", &tools(1))];
    let scratch = repository(&files);
    gate_after(&scratch, "pkg/main.js", prose(100)).exits(0);
    let grown = gate_after(&scratch, "pkg/elm.json", tools(20)).exits(1).complains("in pkg]");
    assert_eq!(grown.named("change", "t19")["folder"], "pkg");
    gate_after(&repository(&[]), "app/.claude/skills/ship/SKILL.md", skill(30, 1)).exits(1);
}

#[test]
fn a_sub_project_is_measured_when_a_file_changes_that_it_takes_from_elsewhere() {
    let servers = server("mock-server", "../tools/elm.json");
    let scratch = repository(&[("pkg/.mcp.json", &servers), ("tools/elm.json", &tools(1))]);
    gate_after(&scratch, "tools/other.js", prose(100)).exits(0);
    gate_after(&scratch, "tools/elm.json", tools(20)).exits(1).complains("in pkg]");

    let scratch = repository(&[("shared/ship/SKILL.md", &skill(1, 1))]);
    scratch.link("project/pkg/.claude/skills", "../../shared").commit();
    gate_after(&scratch, "shared/ship/SKILL.md", skill(30, 1)).exits(1).complains("in pkg]");

    let scratch =
        repository(&[("pkg/.claude/settings.json", &hook("cat ../a.txt")), ("a.txt", &1)]);
    scratch.write("project/a.txt", prose(30)).shell(&format!("{GATE} --run-hooks")).exits(1);

    // Only a client that is started in that folder reads this file, and so its import.
    let scratch = repository(&[("pkg/QWEN.md", &"@./a.md"), ("pkg/a.md", &"Short.")]);
    gate_after(&scratch, "pkg/a.md", prose(30)).exits(1).complains("in pkg]");
}

#[test]
fn a_set_up_that_moves_to_a_new_folder_is_compared_with_itself() {
    let servers = server("mock-server", "elm.json");
    let scratch = only(&[(".mcp.json", &servers), ("elm.json", &tools(20)), ("README.md", &1)]);
    scratch.shell(&format!("mkdir app; mv .mcp.json elm.json app; {GATE}")).exits(0);
    gate_after(&scratch, "app/elm.json", tools(40)).exits(1);
}

#[test]
#[cfg(target_os = "linux")]
fn a_sub_project_whose_name_cannot_be_read_does_not_pass() {
    let make =
        r#"at=$(printf 'caf\351'); mkdir -p "$at/.claude"; echo {} >"$at/.claude/settings.json""#;
    repository(&[]).shell(&format!("{make}; {GATE}")).exits(2).complains("not UTF-8");
}

#[test]
fn a_sub_projects_growth_is_accepted_by_a_budget_of_its_own() {
    const SKILL: &str = "project/pkg/.claude/skills/ship/SKILL.md";
    let scratch = repository(&[]);
    for (lines, flag) in [(30, "--init"), (60, "--raise all")] {
        let comment = unfolded(
            scratch.write(SKILL, skill(lines, 1)).write(
                "project/pkg/.claude/settings.json",
                json!({"skillListingMaxDescChars": 9000}),
            ),
            IN_CI,
            1,
        );
        let command = comment.lines().find(|line| line.starts_with("    context-tare")).unwrap();
        assert!(command.contains(flag), "{command}");
        scratch.shell(&command.replace("TEXT", "wanted")).exits(0);
        assert!(unfolded(&scratch, IN_CI, 0).contains("\"wanted\""));
        scratch.commit();
    }
}

#[test]
fn a_subagent_is_held_too_and_a_new_one_is_compared_with_the_general_one() {
    let agent =
        |lines| format!("---\nname: aide\ndescription: Helps.\ntools: Read\n---\n{}", prose(lines));
    let (scratch, gate) = (repository(&[]), format!("{GATE} --agent aide"));
    scratch.write("project/.claude/agents/aide.md", agent(1));
    scratch.shell(&gate).exits(0).complains("general-purpose");
    scratch.commit();
    scratch.write("project/.claude/agents/aide.md", agent(30)).shell(&gate).exits(1);
    scratch.shell(&format!("rm -r .claude; {gate}")).exits(0).complains("aide is gone");
    scratch.shell(&format!("{GATE} --agent aid")).exits(2).complains("no agent named aid");
}

#[test]
fn a_plugins_or_a_marketplaces_own_repository_measures_its_plugins() {
    let catalogue = json!({"name": "shop", "plugins": [{"name": "kit", "source": "./kit"}]});
    for (manifest, content, folder) in
        [("plugin", json!({"name": "kit"}), ""), ("marketplace", catalogue, "kit/")]
    {
        let file = format!("{folder}skills/ship/SKILL.md");
        let scratch =
            only(&[(&format!(".claude-plugin/{manifest}.json"), &content), (&file, &skill(1, 1))]);
        gate_after(&scratch, &file, skill(20, 1)).exits(1).complains("kit:ship");
    }
}

#[test]
fn a_marketplaces_entries_say_what_its_plugins_bring() {
    const CATALOGUE: &str = ".claude-plugin/marketplace.json";
    let entry = |name: &str| json!({"name": name, "source": "./", "strict": false, "skills": [format!("./{name}/ship")]});
    let mut catalogue = json!({"name": "shop", "plugins": [entry("kit"), entry("box")]});
    let scratch = only(&[
        (CATALOGUE, &catalogue),
        ("kit/ship/SKILL.md", &skill(1, 1)),
        ("box/ship/SKILL.md", &skill(1, 1)),
        ("elm.json", &tools(20)),
    ]);
    gate_after(&scratch, "README.md", prose(30)).exits(0);
    gate_after(&scratch, "box/ship/SKILL.md", skill(20, 1)).exits(1).complains("box:ship");
    scratch.commit();
    let servers = server("mock-server", "${CLAUDE_PLUGIN_ROOT}/elm.json");
    catalogue["plugins"][0]["mcpServers"] = servers["mcpServers"].clone();
    gate_after(&scratch, CATALOGUE, catalogue).exits(1).complains("plugin:kit:elm");
}

#[test]
fn a_plugins_server_that_neither_side_reaches_stops_no_other_change() {
    let servers = server("no-such-runner", "${CLAUDE_PLUGIN_ROOT}/elm.js");
    let manifest = json!({"name": "kit", "mcpServers": servers["mcpServers"]});
    let scratch = only(&[(".claude-plugin/plugin.json", &manifest), ("elm.js", &1)]);
    gate_after(&scratch, "README.md", prose(30)).exits(0);
    gate_after(&scratch, "elm.js", 2).exits(2).complains("plugin:kit:elm");
}

#[test]
fn a_marketplace_that_can_no_longer_be_read_is_no_saving() {
    const CATALOGUE: &str = ".claude-plugin/marketplace.json";
    let scratch = only(&[(CATALOGUE, &json!({"name": "shop", "plugins": []}))]);
    gate_after(&scratch, CATALOGUE, "{ broken").exits(2).complains("marketplace.json");
}

#[test]
fn a_plugins_own_servers_are_not_started_without_trust() {
    let servers = server("touch", "{ROOT}/started");
    let scratch =
        only(&[(".claude-plugin/plugin.json", &json!({"name": "kit"})), (".mcp.json", &servers)]);
    scratch.shell("context-tare --project-only --max 9999").exits(2).complains("--trust");
    assert!(!scratch.path("started").exists());
}

#[test]
fn a_doubt_that_the_change_does_not_touch_cancels() {
    let in_editor = json!({"servers": server("mock-server", "elm.json")["mcpServers"]});
    let doubts: [(&str, &dyn ToString); 4] = [
        (".vscode/mcp.json", &in_editor),
        (".mcp.json", &server("no-such-runner", "elm@1")),
        (".mcp.json", &"{ broken"),
        (".claude/settings.json", &hook("sh start.sh")),
    ];
    for doubt in doubts {
        let scratch = repository(&[doubt, ("elm.json", &tools(20))]);
        gate_after(&scratch, "CLAUDE.md", "Be very brief.\n").exits(0);
        gate_after(&scratch, "CLAUDE.md", prose(30)).exits(1);
    }
}

#[test]
fn a_server_that_cannot_be_reached_is_in_doubt_once_its_entry_or_its_code_changes() {
    let scratch = repository(&[(".mcp.json", &server("no-such-runner", "elm.js")), ("elm.js", &1)]);
    scratch.write("project/b.toml", "revision = 3\n[limit.all]\nmax = 9000\n").commit();
    let in_ci = format!("{IN_CI} --budget b.toml");
    scratch.write("project/CLAUDE.md", prose(2));
    assert!(unfolded(&scratch, &in_ci, 0).contains("server elm answered on neither side"));
    scratch.write("project/CLAUDE.md", prose(30)).shell(&in_ci).exits(1);
    scratch.shell("git checkout -q .").exits(0);
    gate_after(&scratch, "elm.js", 2).exits(2).complains("elm");
    scratch.shell("git checkout -q .").exits(0);
    gate_after(&scratch, ".mcp.json", server("no-such-runner", "elm@2")).exits(2).complains("elm");
}

#[test]
fn a_folder_in_a_servers_command_is_its_code_only_if_it_holds_a_program() {
    for (file, status) in [("src/b.js", 0), ("src/package.json", 2)] {
        let scratch =
            repository(&[(".mcp.json", &server("no-such-runner", "./src")), (file, &"{}")]);
        gate_after(&scratch, "src/a.js", 1).exits(status);
    }
}

#[test]
fn a_server_that_cannot_be_reached_is_in_doubt_once_its_tools_are_no_longer_denied() {
    const SETTINGS: &str = ".claude/settings.json";
    let rules = |deny: &[&str]| json!({"permissions": {"deny": deny}});
    let servers = server("no-such-runner", "elm@1");
    let scratch = repository(&[(".mcp.json", &servers), (SETTINGS, &rules(&["mcp__elm"]))]);
    gate_after(&scratch, SETTINGS, rules(&["mcp__elm", "WebFetch"])).exits(0);
    gate_after(&scratch, SETTINGS, rules(&["WebFetch"])).exits(2).complains("elm");
}

#[test]
fn a_stand_in_says_nothing_of_a_changed_entry() {
    let scratch = repository(&[(".mcp.json", &server("far", "elm@1")), ("saved.json", &tools(1))]);
    let gate = format!("{GATE} --stand-in elm=saved.json");
    scratch.shell(&gate).exits(0);
    scratch.write("project/new.json", tools(1));
    assert!(unfolded(&scratch, &format!("{GATE} --stand-in elm=new.json"), 0).contains("new.json"));
    scratch.write("project/.mcp.json", server("far", "elm@2"));
    scratch.shell(&gate).exits(2).complains("its stand-in has not");
    scratch.write("project/saved.json", tools(2)).shell(&gate).exits(0);
}

#[test]
fn ignored_files_are_on_neither_side_and_a_new_reference_to_one_cannot_be_judged() {
    let scratch =
        only(&[("CLAUDE.md", &"@node_modules/a.md\n"), (".gitignore", &"node_modules\n.mcp.json")]);
    scratch.write("project/.git/info/exclude", ".cursor/\n.claude/skills/ship/\n");
    scratch.write("project/node_modules/a.md", prose(50)).write("project/elm.json", tools(20));
    scratch.write("project/.claude/skills/ship/SKILL.md", skill(20, 1));
    for file in ["project/.mcp.json", "project/.cursor/mcp.json"] {
        scratch.write(file, server("mock-server", "elm.json"));
    }
    assert_eq!(scratch.shell(GATE).exits(0).all("change").len(), 0);
    let [here, clone] = ["", "git clone -q . ../clone; cd ../clone;"].map(|first| {
        scratch.shell(&format!("{first} context-tare --project-only --trust")).one("total")
    });
    assert_eq!(here, clone);

    gate_after(&scratch, "CLAUDE.md", "@node_modules/b.md\n").exits(2).complains("git ignores");
    scratch.shell("git checkout -q .").exits(0);
    scratch.link("project/.claude/skills/far", "../../node_modules/far");
    scratch.shell(GATE).exits(2).complains("node_modules/far");
}

#[test]
fn files_outside_a_sparse_checkout_are_on_both_sides() {
    let scratch = only(&[("CLAUDE.md", &"@docs/a.md\n"), ("docs/a.md", &prose(50))]);
    scratch.write("project/docs/a.md", prose(100)).commit();
    scratch.shell("git sparse-checkout set src; test ! -e docs").exits(0);
    scratch.shell(GATE).exits(0);
    scratch.shell(&GATE.replace("HEAD", "HEAD~")).exits(1).complains("docs/a.md");
    gate_after(&scratch, "CLAUDE.md", format!("@docs/a.md\n{}", prose(30))).exits(1);
}

#[test]
fn no_large_file_is_fetched() {
    let scratch = repository(&[(".gitattributes", &"*.bin filter=lfs"), ("a.bin", &"a pointer")]);
    let filter = "git config filter.lfs.smudge 'touch {ROOT}/fetched; false'
                  git config filter.lfs.clean cat; git config filter.lfs.required true";
    scratch.shell(&filter.replace("{ROOT}", scratch.root().to_str().unwrap())).exits(0);
    scratch.shell(GATE).exits(0);
    assert!(!scratch.path("fetched").exists());
}

#[test]
fn an_instruction_file_that_is_an_lfs_pointer_is_in_doubt_once_it_changes() {
    let pointer = |digit: &str| {
        format!(
            "version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 9\n",
            digit.repeat(64)
        )
    };
    let scratch = only(&[("CLAUDE.md", &"@docs/a.md"), ("docs/a.md", &pointer("1"))]);
    assert_eq!(gate_after(&scratch, "a.js", 1).exits(0).one("total")["floor"], true);
    gate_after(&scratch, "docs/a.md", pointer("2")).exits(2).complains("LFS");
}

#[test]
fn the_skills_of_every_editor_are_held() {
    for (sign, folder) in [
        (".cursor/mcp.json", ".cursor"),
        (".zed/settings.json", ".agents"),
        (".devin/config.json", ".windsurf"),
    ] {
        let servers =
            json!({"context_servers": {"elm": {"command": "mock-server", "args": ["elm.json"]}}});
        let scratch = only(&[(sign, &servers), ("elm.json", &tools(1))]);
        gate_after(&scratch, &format!("{folder}/skills/ship/SKILL.md"), skill(1, 1)).exits(0);
        for name in ["a", "b", "c"] {
            let text = skill(8, 1).replace("name: ship", &format!("name: {name}"));
            scratch.write(&format!("project/{folder}/skills/{name}/SKILL.md"), text);
        }
        scratch.shell(GATE).exits(1);
    }
}

#[test]
fn what_moves_by_itself_stops_nothing() {
    let state =
        hook("git log --oneline -20 && git status --short && git branch && git diff --stat main");
    let scratch =
        repository(&[(".gemini/settings.json", &"{}"), (".claude/settings.json", &state)]);
    for n in 0..20 {
        scratch.write(&format!("project/src/UserProfileCard{n}.tsx"), "x");
    }
    let gate = "context-tare --trust --run-hooks --unit o200k --max-increase 0 --against";
    let run = scratch.shell(&format!("{gate} HEAD")).exits(0);
    assert_eq!(run.named("cost", "SessionStart git")["per_request_range"], Value::Null);
    scratch.shell("git switch -qc topic").exits(0);
    scratch.commit();
    scratch.shell(&format!("{gate} HEAD~")).exits(0);
}

#[test]
fn what_a_hook_prints_is_seen_by_running_it_and_is_not_guessed() {
    let scratch = repository(&[
        (".claude/settings.json", &hook("sh start.sh")),
        ("start.sh", &"D=docs; cat \"$D/primer.md\"; touch ran"),
        ("docs/primer.md", &"Short."),
    ]);
    scratch.shell(INIT).exits(0);
    scratch.write("project/docs/primer.md", prose(30));
    assert!(unfolded(&scratch, GATE, 0).lines().next().unwrap().contains("Hooks were not run"));
    scratch.shell(&format!("{GATE} --run-hooks")).exits(1);
    // The room that the budget keeps for a hook that was not run hides nothing.
    scratch.shell(&format!("{IN_CI} --run-hooks --budget b.toml")).exits(1);
    assert!(!scratch.path("project/ran").exists());
}

#[test]
fn a_change_of_tokenizer_a_renamed_folder_and_a_first_commit_stop_nothing() {
    let model = |name: &str| json!({"model": name});
    let scratch = repository(&[(".claude/settings.json", &model("claude-sonnet-4-5"))]);
    scratch.write("project/.claude/settings.json", model("claude-opus-5-6"));
    scratch.shell("context-tare --against HEAD --max-increase 0").exits(0).complains("another way");

    let scratch =
        only(&[("a/CLAUDE.md", &prose(50)), ("a/.claude/skills/ship/SKILL.md", &skill(30, 1))]);
    scratch.shell(&format!("mv a b; {GATE} && cd b && {GATE}")).exits(0);

    let scratch = Scratch::new();
    scratch.write("project/CLAUDE.md", "Be brief.");
    scratch
        .shell(&format!("git init -q; git add -A; {GATE}"))
        .exits(0)
        .named("change", "CLAUDE.md");
}

#[test]
fn a_client_that_only_one_side_has_is_compared_with_its_empty_set_up() {
    let scratch = repository(&[]);
    gate_after(&scratch, ".gemini/settings.json", "{}").exits(0);
    let lean = json!({"permissions": {"deny": ["Bash", "Agent"]}});
    let scratch = only(&[(".claude/settings.json", &lean), ("GEMINI.md", &"Be brief.")]);
    scratch.shell(&format!("rm -r .claude; {GATE}")).exits(1).complains("whole request");
}

#[test]
fn one_cause_has_one_row_one_line_and_one_command() {
    let scratch = only(&[
        ("AGENTS.md", &prose(3)),
        (".codex/config.toml", &""),
        ("opencode.json", &"{}"),
        (".cursor/mcp.json", &json!({"mcpServers": {}})),
        (".claude/settings.json", &"{}"),
    ]);
    scratch.shell(INIT).exits(0);
    assert!(
        scratch.read("project/b.toml").lines().count() < 60,
        "{}",
        scratch.read("project/b.toml")
    );
    scratch.commit();
    scratch.write("project/AGENTS.md", prose(30));
    let failed = scratch.shell(&format!("{GATE} --budget b.toml")).exits(1);
    assert_eq!(failed.stderr.matches("fail:").count(), 1, "{}", failed.stderr);

    let in_ci = format!("{IN_CI} --budget b.toml");
    let comment = unfolded(&scratch, &in_ci, 1);
    let rows = Vec::from_iter(comment.lines().filter(|line| line.starts_with("| AGENTS.md")));
    assert!(rows.len() == 1 && rows[0].contains("Codex CLI, OpenCode"), "{comment}");
    let command = comment.lines().find(|line| line.starts_with("    context-tare")).unwrap();
    scratch.shell(&command.replace("TEXT", "'a checklist'")).exits(0);
    let comment = unfolded(&scratch, &in_ci, 0);
    assert!(comment.contains("\"a checklist\": claude-code_per_request from"), "{comment}");
}

#[test]
fn the_comment_gives_a_command_for_each_budget_that_has_to_accept_something() {
    let accept = |scratch: &Scratch, gate: &str, status, commands| {
        let comment = unfolded(scratch, gate, status);
        let lines = Vec::from_iter(comment.lines().filter(|it| it.starts_with("    context-tare")));
        assert_eq!(lines.len(), commands, "{comment}");
        scratch.shell(&lines.join("\n").replace("TEXT", "wanted"));
    };
    let servers = server("mock-server", "elm.json");
    let scratch = only(&[("app/CLAUDE.md", &"Be brief."), ("app/c/.claude/settings.json", &"{}")]);
    for folder in ["a", "b"] {
        scratch.write(&format!("project/app/{folder}/.mcp.json"), &servers);
        scratch.write(&format!("project/app/{folder}/elm.json"), tools(20));
    }
    let gate = format!("{IN_CI} --project app");
    accept(&scratch, &gate, 1, 2);
    scratch.shell(&gate).exits(0);

    // A sub-project that only takes over the project's growth needs no budget of its own.
    let scratch = repository(&[("pkg/.claude/settings.json", &"{}")]);
    accept(scratch.write("project/CLAUDE.md", prose(30)).write("project/pkg/a.js", 1), IN_CI, 1, 1);
    let gate = format!("{IN_CI} --budget context-tare.toml");
    scratch.shell(&gate).exits(0);

    scratch.commit();
    scratch.write("project/.claude/settings.json", json!({"enabledPlugins": {"kit@far": true}}));
    accept(&scratch, &gate, 2, 1);
    scratch.shell(&gate).exits(0);
}

#[test]
fn the_first_line_tells_of_a_sub_projects_hook_that_was_not_run() {
    let scratch = repository(&[("pkg/.claude/settings.json", &hook("sh start.sh"))]);
    let comment = unfolded(scratch.write("project/pkg/a.js", 1), GATE, 0);
    assert!(comment.lines().next().unwrap().contains("Hooks were not run"), "{comment}");
}

#[test]
fn only_a_limit_on_a_total_takes_the_place_of_the_default_increase() {
    let in_ci = format!("{IN_CI} --budget b.toml");
    let budget = |terms: &str| format!("revision = 3\nunit = 'o200k'\n[limit.mine]\n{terms}\n");
    for terms in ["each = 'item'\nmax = 9000", "level = 'warn'\nmax = 9000"] {
        let scratch = repository(&[("b.toml", &budget(terms))]);
        scratch.write("project/CLAUDE.md", prose(30)).shell(&in_ci).exits(1);
    }
    let scratch = repository(&[("b.toml", &budget("max = 10"))]);
    scratch.write("project/CLAUDE.md", prose(30)).write("project/b.toml", budget("max = 500"));
    let comment = unfolded(&scratch, &in_ci, 0);
    assert!(comment.contains("no reason on record: mine from 10 to 500"), "{comment}");
    // That limit holds no subfolder's file.
    scratch.write("project/pkg/CLAUDE.md", prose(30)).shell(&in_ci).exits(1);
}
