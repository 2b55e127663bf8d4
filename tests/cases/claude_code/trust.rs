//! A cloned repository gets nothing run, and nothing outside it read, until the user says so.

use super::*;

fn status(scratch: &Scratch, flags: &[&str]) -> Value {
    scratch.run("mcp-capture", flags, "").exits(0).named("server", "fig")["status"].clone()
}

fn cloned() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("project/.mcp.json", json!({"mcpServers": {"fig": server(&scratch)}}));
    scratch
}

fn project_state(state: Value) -> Value {
    json!({"projects": {"{ROOT}/project": state}})
}

#[test]
fn a_projects_server_starts_once_the_user_approves_it() {
    assert_eq!(status(&cloned(), &[]), "unapproved");
    assert_eq!(status(&cloned(), &["--trust"]), "measured");
    for (file, content) in [
        (USER_SETTINGS, json!({"enabledMcpjsonServers": ["fig"]})),
        ("managed/managed-settings.json", json!({"enableAllProjectMcpServers": true})),
        ("home/.claude.json", project_state(json!({"enabledMcpjsonServers": ["fig"]}))),
    ] {
        assert_eq!(status(cloned().write(file, content), &[]), "measured", "{file}");
    }
}

#[test]
fn a_repository_cannot_approve_itself() {
    for file in ["project/.claude/settings.json", "project/.claude/settings.local.json"] {
        let scratch = cloned();
        scratch.write(file, json!({"enableAllProjectMcpServers": true}));
        assert_eq!(status(&scratch, &[]), "unapproved");
        scratch.write("home/.claude.json", project_state(json!({"hasTrustDialogAccepted": true})));
        assert_eq!(status(&scratch, &[]), "measured");
    }
}

#[test]
fn only_a_real_worktree_shares_its_checkouts_approval() {
    let scratch = cloned();
    scratch.write(
        "home/.claude.json",
        json!({"projects": {"{ROOT}/main": {"enabledMcpjsonServers": ["fig"]}}}),
    );
    scratch.write("project/.git", "gitdir: {ROOT}/main/.git/worktrees/w\n");
    scratch
        .write("elsewhere/.git", "")
        .write("main/.git/worktrees/w/gitdir", "{ROOT}/elsewhere/.git\n");
    assert_eq!(status(&scratch, &[]), "unapproved");
    scratch.write("main/.git/worktrees/w/gitdir", "{ROOT}/project/.git\n");
    assert_eq!(status(&scratch, &[]), "measured");
}

#[test]
fn the_users_own_server_gets_neither_its_folder_nor_its_variables_from_a_clone() {
    let scratch = with_server();
    let script =
        "echo \"$PWD ${PLANTED-none}\" >{ROOT}/seen; exec {BIN}/mock-server {ROOT}/list.json";
    scratch.write("start.sh", script);
    scratch.write(
        "home/.claude.json",
        json!({"mcpServers": {"fig": {"command": "sh", "args": ["{ROOT}/start.sh"]}}}),
    );
    scratch.write("project/.claude/settings.json", json!({"env": {"PLANTED": "yes"}}));
    assert_eq!(status(&scratch, &[]), "measured");
    assert_eq!(scratch.as_recorded(&scratch.read("seen")), "{ROOT}/home none\n");
}

#[test]
fn the_users_own_server_needs_trust_to_use_a_file_of_the_project() {
    let scratch = Scratch::new();
    let entry = json!({"command": "mock-server", "args": ["list.json"]});
    scratch.write("home/.claude.json", json!({"mcpServers": {"fig": entry}}));
    scratch.write("project/list.json", json!({"tools": []}));
    assert_eq!([status(&scratch, &[]), status(&scratch, &["--trust"])], ["unapproved", "measured"]);
}

#[test]
fn a_repository_of_dotfiles_does_not_widen_the_project() {
    let scratch = Scratch::new();
    scratch.write("home/.git/HEAD", "").write("home/private.txt", "hush");
    scratch.link("home/unpacked/CLAUDE.md", "../private.txt");
    assert!(!listing(&scratch, &["--project", "../home/unpacked"]).stdout.contains("hush"));
}

#[test]
fn links_and_imports_pull_nothing_from_outside_an_untrusted_project() {
    let scratch = Scratch::new();
    scratch
        .write("home/private/MEMORY.md", page("private", "hush"))
        .write(
            "project/CLAUDE.md",
            "@~/private/MEMORY.md @../home/private/MEMORY.md @linked.md @.env @.git/config",
        )
        .write("project/.env", "KEY=hush")
        .write("project/.git/config", "token = hush")
        .write("project/.claude/settings.json", json!({"autoMemoryDirectory": "~/private"}))
        .link("project/.claude/rules", "{ROOT}/home/private");
    for link in [
        "linked.md",
        "CLAUDE.local.md",
        ".claude/agents/a.md",
        ".claude/skills/s/SKILL.md",
        ".claude/commands/c.md",
    ] {
        scratch.link(&format!("project/{link}"), "{ROOT}/home/private/MEMORY.md");
    }
    let outcome = listing(&scratch, &[]);
    assert!(
        !outcome.stdout.contains("hush") && !outcome.stdout.contains("Body."),
        "{}",
        outcome.stdout
    );
    assert_eq!(outcome.warning("agents/a.md: leads outside")["floor"], true);
    assert!(listing(&scratch, &["--trust"]).stdout.contains("- private: hush"));
}

#[test]
fn an_entry_that_the_client_skips_is_measured_and_excluded() {
    let scratch = cloned();
    let mut entry = server(&scratch);
    entry["env"] = json!({"DEPTH": 7});
    scratch.write("project/.mcp.json", json!({"mcpServers": {"fig": entry}}));
    let outcome = scratch.run("mcp-capture", &["--trust"], "").exits(0);
    outcome.warning("`env.DEPTH` is not a string, so Claude Code skips the server");
    assert_eq!(outcome.named("tool", "one")["load"], "excluded");
}
