//! What loads later in a session: bodies, rules with paths, and the files of subfolders.

use super::*;

const SKILL: &str = "---\nname: fig\ndescription: Dries figs.\n---\nSlice them.\n";
const AGENT: &str = "---\nname: fig\ndescription: Dries figs.\n---\nYou dry figs.\n";

fn listed(scratch: &Scratch, client: &str) -> Outcome {
    scratch.run("agent-listing", &["--client", client, "--trust"], "").exits(0)
}

/// `trigger: text` for everything that a client can load later, sorted.
fn later(scratch: &Scratch, client: &str) -> Vec<String> {
    let line = |item: &Value| {
        Some(format!("{}: {}", item["trigger"].as_str()?, item["text"]["on_use"].as_str()?.trim()))
    };
    let mut lines = Vec::from_iter(listed(scratch, client).records().iter().filter_map(line));
    lines.sort();
    lines
}

fn with_files(files: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("project/.git/HEAD", "");
    for (name, text) in files {
        scratch.write(&format!("project/{name}"), text);
    }
    scratch
}

#[test]
fn each_client_has_a_skills_body_and_an_agents_prompt_for_later() {
    for (client, skills, agents) in [
        ("claude-code", ".claude", Some(".claude/agents/fig.md")),
        ("cline", ".cline", Some(".cline/agents/fig.yaml")),
        ("codex", ".agents", None),
        ("copilot", ".github", Some(".github/agents/fig.agent.md")),
        ("cursor", ".codex", Some(".cursor/agents/fig.md")),
        ("gemini", ".gemini", Some(".gemini/agents/fig.md")),
        ("opencode", ".opencode", Some(".opencode/agents/fig.md")),
        ("pi", ".pi", None),
        ("qwen", ".qwen", Some(".qwen/agents/fig.md")),
        ("vscode", ".github", Some(".github/agents/fig.agent.md")),
        ("windsurf", ".windsurf", Some(".devin/agents/fig/AGENT.md")),
        ("zed", ".agents", None),
    ] {
        let scratch = with_files(&[(&format!("{skills}/skills/fig/SKILL.md"), SKILL)]);
        let mut expected = vec!["call: Slice them."];
        if let Some(file) = agents {
            scratch.write(&format!("project/{file}"), AGENT);
            expected.push("call: You dry figs.");
        }
        assert_eq!(later(&scratch, client), expected, "{client}");
        assert!(listed(&scratch, client).named("skill", "fig")["load"].is_null(), "{client}");
    }
}

/// Claude Code 2.1.358 sent exactly these as a session read a file in each folder.
#[test]
fn claude_code_loads_path_rules_and_a_subfolders_files_with_their_imports() {
    let scratch = with_files(&[
        ("AGENTS.md", "top"),
        (".claude/rules/t.md", "---\npaths: ['**/*.ts']\n---\npath rule"),
        ("p/AGENTS.md", "p agents"),
        ("q/AGENTS.md", "q agents"),
        ("q/CLAUDE.md", "q claude @more.md"),
        ("q/more.md", "q import"),
        ("q/.claude/CLAUDE.md", "q dot"),
        ("q/CLAUDE.local.md", "q local"),
        ("q/.claude/rules/r.md", "q rule"),
    ]);
    let texts =
        ["p agents", "path rule", "q claude @more.md", "q dot", "q import", "q local", "q rule"];
    assert_eq!(later(&scratch, "claude-code"), texts.map(|text| format!("touch: {text}")));
    let mut fixed = listed(&scratch, "claude-code").all("memory");
    fixed.retain(|item| item["load"] != "excluded");
    assert_eq!(Vec::from_iter(fixed.iter().map(|item| &item["name"])), ["AGENTS.md"]);
}

#[test]
fn other_clients_load_their_rules_and_subfolders_by_themselves() {
    for (client, file, front) in [
        ("codex", "pkg/AGENTS.md", ""),
        ("copilot", "pkg/AGENTS.md", ""),
        ("cursor", "pkg/AGENTS.md", ""),
        ("cursor", ".cursor/rules/a.mdc", "---\nglobs: '*.ts'\n---\n"),
        ("cursor", "pkg/.cursor/rules/a.mdc", "---\nalwaysApply: true\n---\n"),
        ("gemini", "pkg/GEMINI.md", ""),
        ("opencode", "pkg/deep/AGENTS.md", ""),
        ("qwen", ".qwen/rules/a.md", "---\npaths: ['*.ts']\n---\n"),
        ("vscode", ".github/instructions/a.instructions.md", "---\napplyTo: '*.ts'\n---\n"),
        ("windsurf", ".windsurf/rules/a.md", "---\ntrigger: glob\n---\n"),
    ] {
        let scratch = with_files(&[(file, &format!("{front}Use types."))]);
        assert_eq!(later(&scratch, client), ["touch: Use types."], "{client}: {file}");
    }
}

#[test]
fn cursor_lists_a_subfolders_skill_only_once_a_file_there_is_used() {
    for folder in ["web/.cursor", "apps/api/.agents"] {
        let scratch = with_files(&[(&format!("{folder}/skills/fig/SKILL.md"), SKILL)]);
        assert_eq!(later(&scratch, "cursor"), ["call: Slice them."], "{folder}");
        assert_eq!(listed(&scratch, "cursor").named("skill", "fig")["load"], "excluded");
    }
}

#[test]
fn ignored_folders_packages_and_other_repositories_are_not_searched() {
    let scratch = with_files(&[
        (".gitignore", "build/\n"),
        ("build/CLAUDE.md", "built"),
        ("node_modules/a/CLAUDE.md", "installed"),
        (".claude/worktrees/a/.git", "gitdir: elsewhere"),
        (".claude/worktrees/a/CLAUDE.md", "copy"),
        ("src/CLAUDE.md", "own"),
    ]);
    assert_eq!(later(&scratch, "claude-code"), ["touch: own"]);
}

#[test]
fn a_checked_in_file_counts_although_git_would_ignore_it() {
    let scratch = Scratch::new();
    scratch.write("project/.gitignore", "CLAUDE.md\n").write("project/src/CLAUDE.md", "own");
    scratch.shell("git init -q && git add -f src/CLAUDE.md").exits(0);
    assert_eq!(later(&scratch, "claude-code"), ["touch: own"]);
}

#[test]
fn a_skill_that_is_only_unlisted_keeps_its_body_and_one_that_is_off_does_not() {
    let manual = "---\ndescription: Ships.\ndisable-model-invocation: true\n---\nTag it.";
    let scratch = with_files(&[(".claude/skills/ship/SKILL.md", manual)]);
    assert_eq!(later(&scratch, "claude-code"), ["call: Tag it."]);
    scratch.write("home/.claude/settings.json", json!({"skillOverrides": {"ship": "off"}}));
    assert_eq!(later(&scratch, "claude-code"), [""; 0]);
}

#[test]
fn an_lfs_pointer_makes_a_lower_bound() {
    let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 90000\n";
    for (client, file) in [("claude-code", "CLAUDE.md"), ("codex", "AGENTS.md")] {
        let outcome = listed(&with_files(&[(file, pointer)]), client);
        assert_eq!(outcome.warning("Git LFS")["floor"], true, "{client}");
    }
    // A subfolder's file is no part of the fixed load, which stays exact.
    assert!(!has_floor_warning(&listed(&with_files(&[("a/CLAUDE.md", pointer)]), "claude-code")));
}

#[test]
fn the_part_of_a_file_that_a_client_cuts_off_is_called_lost() {
    let outcome = listed(&with_files(&[("AGENTS.md", &"abc\n".repeat(16_384))]), "codex");
    outcome.warning("32,768 of the 65,536 characters of AGENTS.md; the other 50% are lost");
}

#[test]
fn windsurf_takes_up_other_clients_files_unless_told_not_to() {
    let scratch = machine();
    scratch
        .write("project/CLAUDE.md", "Be brief.")
        .write("project/.claude/commands/ship.md", SKILL)
        .write("project/.mcp.json", config("claude-code", "fig"))
        .write("project/opencode.json", config("opencode", "pear"));
    let sent = || {
        let outcome = resolved(&scratch, "--client windsurf --trust");
        ["memory", "skill", "tool"].map(|kind| outcome.all(kind).len())
    };
    assert_eq!(sent(), [1, 1, 4]);
    scratch.write("project/.devin/config.json", json!({"read_config_from": {"claude": false}}));
    assert_eq!(sent(), [0, 0, 2]);
}
