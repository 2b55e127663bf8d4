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
        ("project/CLAUDE.md", ""),
        ("project/.cursorrules", ""),
        ("project/.cursor/rules/a/always.mdc", "globs: *.ts\nalwaysApply: true # yes"),
        ("project/.cursor/rules/asked.mdc", "description: For kilns.\nglobs:\nalwaysApply: false"),
        ("project/.cursor/rules/glob.mdc", "description: Types.\nglobs: *.ts\nalwaysApply: false"),
        ("project/.cursor/rules/plain.md", "alwaysApply: true"),
    ];
    assert_eq!(
        sent("cursor", &files),
        [files[0].0, files[1].0, files[2].0, files[3].0, "For kilns."]
    );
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
        ("project/.github/instructions/star.instructions.md", "applyTo: \"*\""),
        ("project/.claude/rules/all.md", ""),
        ("project/CLAUDE.local.md", ""),
    ];
    assert_eq!(sent("vscode", &files), files.map(|file| file.0));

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
fn vs_code_has_an_index_of_narrow_rules_skills_and_agents() {
    let scratch = machine();
    let page = |front: &str| format!("---\n{front}\ndescription: Fires.\n---\nBody.");
    scratch
        .write("project/.github/instructions/a.instructions.md", page("applyTo: '**/*.py'"))
        .write("project/.claude/skills/kiln/SKILL.md", page("name: kiln"))
        .write("project/.github/skills/hand/SKILL.md", page("disable-model-invocation: true"))
        .write("project/.github/agents/potter.agent.md", page("argument-hint: A pot"));
    let stream = scratch.run("agent-listing", &["--client", "vscode", "--project-only"], "");
    let items = [stream.one("memory"), stream.named("skill", "kiln"), stream.one("agent")];
    assert_eq!(
        items.each_ref().map(|item| item["text"]["upfront"].as_str().unwrap()),
        [
            "<instruction>\n<description>Fires.</description>\n\
             <file>.github/instructions/a.instructions.md</file>\n\
             <applyTo>**/*.py</applyTo>\n</instruction>",
            "<skill>\n<name>kiln</name>\n<description>Fires.</description>\n\
             <file>.claude/skills/kiln/SKILL.md</file>\n</skill>",
            "<agent>\n<name>potter</name>\n<description>Fires.</description>\n\
             <argumentHint>A pot</argumentHint>\n</agent>",
        ]
    );
    assert_eq!(stream.named("skill", "hand")["load"], "excluded");
}

#[test]
fn a_setting_of_vs_code_adds_folders_of_rules_and_turns_others_off() {
    let scratch = machine();
    for folder in ["project/docs", "project/.github/instructions", "home/private"] {
        scratch.write(
            &format!("{folder}/a.instructions.md"),
            format!("---\napplyTo: '**'\n---\n{folder}"),
        );
    }
    let folders = json!({"docs": true, ".github/instructions": false, "~/private": true});
    let settings = json!({"chat.instructionsFilesLocations": folders});
    // A project that is not trusted may not name a folder outside itself.
    assert_eq!(
        texts(scratch.write("project/.vscode/settings.json", &settings), "vscode"),
        ["project/docs"]
    );
    scratch.write("project/.vscode/settings.json", "{}");
    scratch.write("home/.config/Code/User/settings.json", &settings);
    assert_eq!(texts(&scratch, "vscode"), ["project/docs", "home/private"]);
}

#[test]
fn a_skill_that_copilot_skips_for_want_of_front_matter_is_listed_with_the_reason() {
    let scratch = machine();
    scratch.write("project/.github/skills/kiln/SKILL.md", "---\rdescription: Fires clay.\r---\r");
    let skill = scratch.run("agent-listing", &["--client", "copilot"], "").named("skill", "kiln");
    assert_eq!(skill["load"], "excluded");
    assert!(skill["reason"].as_str().unwrap().contains("no front matter"), "{skill}");
}
