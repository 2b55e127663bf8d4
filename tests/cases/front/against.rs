//! `--against`: a git revision as the baseline.

use serde_json::json;
use tare_tests::Scratch;

const GATE: &str = "context-tare --client claude-code --unit bytes --max-increase 0 --against";

fn tools(description: &str) -> String {
    let tool =
        json!({"name": "prune", "description": description, "inputSchema": {"type": "object"}});
    json!({"tools": [tool]}).to_string()
}

fn with_server(scratch: &Scratch, command: &str, argument: &str) {
    let servers = json!({"mcpServers": {"elm": {"command": command, "args": [argument]}}});
    scratch.write("project/.mcp.json", servers);
}

/// A repository with one commit: nine bytes of instructions, and a server.
fn repository() -> Scratch {
    let mut scratch = Scratch::new();
    scratch.env("TMPDIR", "{ROOT}/tmp").write("tmp/.keep", "");
    scratch.write("project/CLAUDE.md", "Be brief.").write("project/elm.json", tools("Prunes."));
    with_server(&scratch, "mock-server", "elm.json");
    scratch.commit();
    scratch
}

#[test]
fn an_unchanged_repository_passes_and_growth_fails() {
    let scratch = repository();
    let gate = format!("{GATE} HEAD --trust");
    assert_eq!(scratch.shell(&gate).exits(0).all("change").len(), 0);
    scratch.write("project/CLAUDE.md", "Be very brief.");
    let change = scratch.shell(&gate).exits(1).one("change");
    assert_eq!([&change["name"], &change["per_request"]], [&json!("CLAUDE.md"), &json!(5)]);
    scratch.write("project/CLAUDE.md", "Brief.");
    scratch.shell(&gate).exits(0);
}

#[test]
fn the_revisions_server_is_run_from_the_revisions_files() {
    let scratch = repository();
    scratch.write("project/elm.json", tools("Prunes a tree."));
    let change = scratch.shell(&format!("{GATE} HEAD --trust")).exits(1).one("change");
    assert_eq!(change["fully_loaded"], " a tree".len());
}

#[test]
fn the_tree_the_index_and_the_stash_stay_as_they_were() {
    let scratch = repository();
    let state = "find . ../tmp -type f -exec cksum {} + | sort; find . ../tmp | sort";
    scratch.write("project/.git/hooks/post-checkout", "#!/bin/sh\ntouch {ROOT}/project/hooked");
    let work = "chmod +x .git/hooks/*; echo a >>CLAUDE.md; git stash -q
                echo b >>CLAUDE.md; git add CLAUDE.md; echo c >>CLAUDE.md; rm -f hooked";
    let before = scratch.shell(&format!("{work}\n{state}")).exits(0).stdout;
    // Git sets this variable for a hook.
    scratch.shell(&format!("GIT_INDEX_FILE=$PWD/.git/index {GATE} HEAD --trust")).exits(1);
    assert_eq!(scratch.shell(state).exits(0).stdout, before);
}

#[test]
fn the_revisions_servers_need_trust_on_the_command_line() {
    let scratch = repository();
    with_server(&scratch, "touch", "{ROOT}/started");
    scratch.commit();
    let approval = json!({"hasTrustDialogAccepted": true, "enableAllProjectMcpServers": true});
    scratch.write("home/.claude.json", json!({"projects": {"{ROOT}/project": approval}}));
    scratch.shell(&format!("{GATE} HEAD")).exits(2).complains("--trust");
    assert!(!scratch.path("started").exists());
}

#[test]
fn a_server_that_needs_a_build_is_never_measured_as_the_new_one() {
    for list in ["built.json", "{ROOT}/project/built.json"] {
        let scratch = repository();
        with_server(&scratch, "mock-server", list);
        scratch.write("project/.gitignore", "built.json").commit();
        scratch.write("project/built.json", tools("Prunes a tree.")).write("project/src/a.ts", 1);
        scratch.shell(&format!("{GATE} HEAD --trust")).exits(2).complains("elm");
    }
}

#[test]
fn a_server_that_needs_ignored_files_stops_no_change_that_leaves_its_code_alone() {
    for (list, file, status) in [
        ("dist/elm.json", "README.md", 0),
        ("dist/elm.json", "docs/guide/start.md", 0),
        ("dist/elm.json", "src/instructions.md", 2),
        ("dist/elm.json", ".claude/servers/elm.js", 2),
        ("node_modules/elm/list.json", "src/a.ts", 0),
        ("node_modules/elm/list.json", "pnpm-lock.yaml", 2),
        ("node_modules/linked/elm.json", "src/a.ts", 2),
    ] {
        let scratch = repository();
        with_server(&scratch, "mock-server", list);
        scratch.write("project/.gitignore", "dist\nnode_modules").commit();
        for built in ["dist/elm.json", "node_modules/elm/list.json"] {
            scratch.write(&format!("project/{built}"), tools("Prunes."));
        }
        scratch.link("project/node_modules/linked", "../dist");
        let run =
            scratch.write(&format!("project/{file}"), 1).shell(&format!("{GATE} HEAD --trust"));
        run.exits(status).complains(if status == 0 { "serves both sides" } else { "--prepare" });
    }
}

#[test]
fn prepare_builds_the_revisions_server() {
    let scratch = repository();
    with_server(&scratch, "mock-server", "the list.json");
    scratch.write("project/.gitignore", "the list.json").commit();
    scratch.write("project/the list.json", tools("Prunes a tree.")).write("project/src/a.ts", 1);
    scratch.shell(&format!("{GATE} HEAD --trust")).exits(2).complains("--prepare");
    let gate = format!("{GATE} HEAD --trust --prepare");
    let outcome = scratch.shell(&format!("{gate} 'cp elm.json \"the list.json\"'")).exits(1);
    assert_eq!(outcome.one("change")["fully_loaded"], " a tree".len());
    let sized = format!("{GATE} HEAD --trust --allow elm=100");
    scratch.shell(&sized).exits(0);
    scratch.shell(&format!("{gate} false")).exits(2).complains("--prepare: false failed");
}

#[test]
fn a_shallow_clone_is_given_a_command_that_works() {
    for revision in ["origin/main", "HEAD~1", "$(git -C ../project rev-parse main)"] {
        let scratch = repository();
        scratch.shell("git switch -qc topic").exits(0);
        scratch.write("project/CLAUDE.md", "Be very brief.").commit();
        scratch.shell("git clone -q --depth 1 file://$PWD ../clone").exits(0);
        let gate = format!("cd ../clone && {GATE} {revision} --trust");
        let refusal = scratch.shell(&gate).exits(2).complains("shallow").stderr;
        let (_, fetch) = refusal.split_once("fetch it with: ").unwrap();
        scratch.shell(&format!("cd ../clone && {fetch}")).exits(0);
        scratch.shell(&gate).exits(1);
    }
}

#[test]
fn a_project_below_the_top_is_compared_with_the_same_folder() {
    let scratch = repository();
    scratch.write("project/app/CLAUDE.md", "Be kind.").commit();
    with_server(&scratch, "mock-server", "{ROOT}/elm.json");
    scratch.write("elm.json", tools("Prunes.")).commit();
    scratch.write("project/app/CLAUDE.md", "Be kinder.");
    for gate in [format!("cd app && {GATE} HEAD"), format!("{GATE} HEAD --project app")] {
        let outcome = scratch.shell(&format!("{gate} --trust")).exits(1);
        assert_eq!(outcome.one("change")["per_request"], 2);
    }
}

#[test]
fn a_file_that_a_flag_names_is_read_from_the_revision() {
    let scratch = repository();
    scratch.write("project/elm.json", tools("Prunes a tree."));
    let outcome = scratch.shell(&format!("{GATE} HEAD --from elm.json")).exits(1);
    assert_eq!(outcome.one("change")["fully_loaded"], " a tree".len());
}

#[test]
fn an_import_from_a_submodule_is_read_at_the_revisions_commit() {
    let scratch = repository();
    scratch.write("rules/all.md", "Be kind.").write("project/CLAUDE.md", "@rules/all.md");
    let add = "(cd ../rules && git init -q && git add . && git commit -qm one)
               git -c protocol.file.allow=always submodule -q add ../rules";
    scratch.shell(add).exits(0);
    scratch.commit();
    let gate = format!("{GATE} HEAD --trust");
    scratch.shell(&gate).exits(0);
    scratch.write("project/rules/all.md", "Be kinder.");
    assert_eq!(scratch.shell(&gate).exits(1).one("change")["per_request"], 2);

    scratch.shell("git -C rules checkout -q . && git mv rules norms").exits(0);
    scratch.write("project/CLAUDE.md", "@norms/all.md").shell(&gate).exits(0);
}

#[test]
fn a_submodules_own_set_up_is_compared_only_if_its_earlier_commit_is_there() {
    let scratch = repository();
    scratch.write("lib/CLAUDE.md", "Be kind.");
    let add = "(cd ../lib && git init -q && git add . && git commit -qm one)
               git -c protocol.file.allow=always submodule -q add file://$PWD/../lib lib";
    scratch.shell(add).exits(0);
    scratch.commit();
    let bump = "(cd ../lib && echo more >>CLAUDE.md && git commit -qam two); git -C lib pull -q";
    scratch.shell(bump).exits(0);
    scratch.commit();
    let gate = format!("{GATE} HEAD~ --trust");
    scratch.shell(&gate).exits(1).complains("in lib]");
    let clone =
        "git -c protocol.file.allow=always clone -q --recursive --shallow-submodules . ../ci";
    scratch.shell(&format!("{clone} && cd ../ci && {gate}")).exits(0).complains("lacks its commit");
}

#[test]
fn three_dots_leave_out_what_the_other_branch_did_since() {
    let scratch = repository();
    scratch.write("project/CLAUDE.md", "Brief.").commit();
    scratch.shell("git switch -qc topic HEAD~1").exits(0);
    scratch.shell(&format!("{GATE} main --trust")).exits(1);
    scratch.shell(&format!("{GATE} main... --trust")).exits(0);
}

#[test]
fn mistakes_say_what_to_do() {
    let scratch = repository();
    scratch.shell(&format!("{GATE} mian")).exits(2).complains("no revision mian");
    scratch.shell(&format!("{GATE}=--all")).exits(2).complains("takes a git revision");
    scratch.shell(&format!("{GATE} HEAD --baseline b")).exits(2).complains("cannot go together");
    scratch.shell(&format!("cd ../home; {GATE} HEAD")).exits(2).complains("git repository");
}

#[test]
#[ignore = "needs Claude Code in CLAUDE_BIN, Python and network namespaces"]
fn on_random_changes_the_gate_agrees_with_the_real_client() {
    let script = tare_tests::checkout().join("scripts/observe/claude_changes.py");
    tare_tests::needed("CLAUDE_BIN");
    let mut check = std::process::Command::new("python3");
    check.arg("-B").arg(script).arg("2.1.358").arg(tare_tests::binaries());
    assert!(check.status().unwrap().success());
}
