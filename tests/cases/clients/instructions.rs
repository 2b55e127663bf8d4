//! The instruction files of the clients that are known from their documentation.

use super::*;

/// The texts that a client sends, out of files that each hold their own name after any front matter.
fn sent(client: &str, files: &[(&str, &str)]) -> Vec<String> {
    let scratch = machine();
    for (file, front) in files {
        let front = if front.is_empty() { String::new() } else { format!("---\n{front}\n---\n") };
        scratch.write(file, front + file);
    }
    texts(&scratch, client)
}

fn texts(scratch: &Scratch, client: &str) -> Vec<String> {
    let mut items = scratch.run("agent-listing", &["--client", client], "").exits(0).all("memory");
    items.retain(|item| item["load"] != "excluded");
    items.iter().map(|item| item["text"]["upfront"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn cursor_sends_rules_that_always_apply_and_the_descriptions_of_optional_ones() {
    let files = [
        ("project/AGENTS.md", ""),
        ("project/.cursor/rules/a/always.mdc", "globs: *.ts\nalwaysApply: true"),
        ("project/.cursor/rules/asked.mdc", "description: For kilns.\nglobs:\nalwaysApply: false"),
        ("project/.cursor/rules/glob.mdc", "description: Types.\nglobs: *.ts\nalwaysApply: false"),
        ("project/.cursor/rules/plain.md", "alwaysApply: true"),
    ];
    assert_eq!(sent("cursor", &files), [files[0].0, files[1].0, "For kilns."]);
}

#[test]
fn front_matter_too_large_to_read_makes_the_total_a_floor() {
    let level = |n: usize| format!("k{n}: &k{n} [{}]\n", format!("*k{},", n - 1).repeat(9));
    let aliases: String = (1..30).map(level).collect();
    let scratch = machine();
    scratch.write(
        "project/.cursor/rules/a.mdc",
        format!("---\nalwaysApply: true\nk0: &k0 ha\n{aliases}---\nRules."),
    );
    let outcome = scratch.run("agent-listing", &["--client", "cursor"], "").exits(0);
    assert_eq!(outcome.warning("a.mdc")["floor"], true);
}

#[test]
fn vs_code_sends_the_files_that_apply_everywhere() {
    let files = [
        ("project/.github/copilot-instructions.md", ""),
        ("project/AGENTS.md", ""),
        ("home/.claude/CLAUDE.md", ""),
        ("project/.github/instructions/all.instructions.md", "applyTo: \"**\""),
        ("project/.claude/rules/all.md", ""),
        ("project/.claude/rules/some.md", "paths: [src]"),
        ("project/.github/instructions/some.instructions.md", "applyTo: \"**/*.py\""),
    ];
    assert_eq!(sent("vscode", &files), Vec::from_iter(files[..5].iter().map(|file| file.0)));

    let scratch = machine();
    scratch.write("project/AGENTS.md", "Rules.");
    scratch.write("project/.vscode/settings.json", json!({"chat.useAgentsMdFile": false}));
    assert_eq!(texts(&scratch, "vscode"), [""; 0]);
}

#[test]
fn windsurf_follows_triggers_and_cuts_long_rules() {
    let scratch = machine();
    scratch.write("home/.codeium/windsurf/memories/global_rules.md", "é".repeat(6001));
    let rule = |trigger| {
        format!("---\ntrigger: {trigger}\ndescription: Short.\n---\n{}", "x".repeat(12_001))
    };
    for trigger in ["always_on", "glob", "model_decision"] {
        scratch.write(&format!("project/.windsurf/rules/{trigger}.md"), rule(trigger));
    }
    assert_eq!(
        texts(&scratch, "windsurf"),
        ["é".repeat(6000), "x".repeat(12_000), "Short.".to_owned()]
    );
}

#[test]
fn zed_sends_only_the_first_rules_file() {
    let files = [
        ("home/.config/zed/AGENTS.md", ""),
        ("project/.cursorrules", ""),
        ("project/AGENTS.md", ""),
    ];
    assert_eq!(sent("zed", &files), [files[0].0, files[1].0]);
}

#[test]
fn copilot_sends_every_file_and_its_imports_but_each_text_once() {
    let scratch = machine();
    scratch.write("home/.copilot/copilot-instructions.md", "Mine.");
    scratch.write("project/AGENTS.md", "See @more.md").write("project/CLAUDE.md", "See @more.md");
    scratch.write("project/more.md", "Back to @AGENTS.md");
    scratch.write("project/GEMINI.md", "@other.md").write("project/other.md", "Other.");
    assert_eq!(
        texts(&scratch, "copilot"),
        ["Mine.", "See @more.md", "Back to @AGENTS.md", "@other.md"]
    );
}

#[test]
fn cline_sends_its_rules_and_those_of_other_clients() {
    let files = [
        ("home/.agents/AGENTS.md", ""),
        ("project/.cursorrules", ""),
        ("home/Documents/Cline/Rules/mine.md", ""),
        ("project/.clinerules/style.md", ""),
        ("project/.clinerules/some.md", "paths: [src]"),
        ("project/.clinerules/workflows/ship.md", ""),
    ];
    assert_eq!(sent("cline", &files), Vec::from_iter(files[..4].iter().map(|file| file.0)));
    assert_eq!(sent("cline", &[("project/.clinerules", "")]), ["project/.clinerules"]);
}
