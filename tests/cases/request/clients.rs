//! A known client's request is cut down to each of the user's items.

use serde_json::{Value, json};
use tare_tests::Scratch;

use super::*;

#[test]
fn claude_codes_request_is_cut_at_its_headings_and_nothing_is_lost() {
    let instructions =
        "# MCP Server Instructions\n\nThe servers say:\n\n## notes\nSave.\n\n## How\nOften.";
    let notes = [HOOK, DEFERRED, AGENTS, instructions, SKILLS];
    let scratch = Scratch::new();
    let outcome = split(scratch.write("project/b", claude_body(&notes)), &["b"]).exits(0);
    assert_eq!(outcome.one("client")["client"], "claude-code");
    assert_eq!(outcome.one("posture")["mode"], "defers-all");
    assert_eq!(upfront(&outcome, "memory", "CLAUDE.md"), "Use tabs.");
    assert_eq!(upfront(&outcome, "injected", "SessionStart"), HOOK);
    assert_eq!(upfront(&outcome, "agent", "reviewer"), "- reviewer: Reviews. (Tools: Read)");
    assert_eq!(upfront(&outcome, "skill", "deploy"), "- deploy: Ships.");
    assert_eq!(upfront(&outcome, "instructions", "notes"), "## notes\nSave.\n\n## How\nOften.");
    assert_eq!(upfront(&outcome, "builtin", "tone"), "# Tone\nMore filler.");
    let save = outcome.named("tool", "save");
    assert_eq!((&save["server"], &save["load"]), (&"notes".into(), &"deferred".into()));
    assert_eq!(said(&outcome), SECRET.len() as u64);

    // Line feeds between items are kept as a number, so they are left out on both sides.
    let length = |text: &str| text.chars().filter(|c| *c != '\n').count();
    let is_text = |record: &&Value| record["of"] != "tool";
    let records = outcome.records();
    let texts = records.iter().filter(is_text).filter_map(|it| it["text"].as_object()).flatten();
    let cut: usize = texts.map(|(_, text)| length(text.as_str().unwrap())).sum();
    let files = FILES.replace("{ROOT}", &scratch.root().to_string_lossy());
    assert_eq!(
        cut,
        length(&[IDENTITY, "Filler.# ToneMore filler.", &files, &notes.concat()].concat())
    );
}

#[test]
fn notes_that_each_have_their_own_tags_are_cut_alike() {
    let tagged = |tag: &str, notes: &[&str]| {
        let notes = Vec::from_iter(notes.iter().map(|note| format!("<{tag}>\n{note}\n</{tag}>")));
        split_body(&claude_body(&[&notes.join("\n\n")]))
    };
    let outcome = tagged("system-reminder", &[HOOK, DEFERRED, AGENTS, SKILLS]);
    assert_eq!(upfront(&outcome, "injected", "SessionStart"), HOOK);
    assert_eq!(upfront(&outcome, "agent", "reviewer"), "- reviewer: Reviews. (Tools: Read)");
    assert_eq!(upfront(&outcome, "skill", "deploy"), "- deploy: Ships.");
    assert_eq!(said(&outcome), SECRET.len() as u64);

    tagged("system-reminder", &["The user selected this:", &format!("{SKILLS} {SECRET}")]);
    let unknown = tagged("new-tag", &[SKILLS]);
    assert_eq!(unknown.warning("may be yours or the client's")["floor"], true);
}

#[test]
fn what_was_typed_stays_out_even_when_it_looks_like_a_note_or_a_hook_repeats_it() {
    let echo = format!("UserPromptSubmit hook success: you said {SECRET}");
    let mut body = claude_body(&[&echo, &format!("Some new kind of note: {SECRET}")]);
    let lookalike = format!("<system-reminder>\n{SKILLS} {SECRET}\n</system-reminder>");
    body["messages"][0]["content"][1] = text(&lookalike);
    let outcome = split_body(&body);
    assert!(
        outcome.named("injected", "UserPromptSubmit")["tokens"]["upfront"]["utf16"].as_u64()
            >= Some(echo.len() as u64)
    );
    assert!(outcome.all("skill").is_empty());
}

#[test]
fn an_unknown_note_that_quotes_the_user_stays_out_whatever_it_follows() {
    let instructions = "# MCP Server Instructions\n\nThe servers say:\n\n## notes\nSave.";
    let open_ended = ["Plan mode is active.", "# Output Style: Mine\nBe terse.", instructions];
    for note in [HOOK, DEFERRED, AGENTS, SKILLS].into_iter().chain(open_ended) {
        let outcome = split_body(&claude_body(&[note, &format!("A new kind of note: {SECRET}")]));
        assert_eq!(upfront(&outcome, "memory", "CLAUDE.md"), "Use tabs.");
    }
}

#[test]
fn a_servers_secret_that_the_request_repeats_is_counted_and_not_written() {
    let scratch = Scratch::new();
    let server = json!({"command": "x", "env": {"TOKEN": SECRET}});
    scratch.write("home/.claude.json", json!({"mcpServers": {"notes": server}}));
    let block = format!("## notes\nYour token is {SECRET}");
    let mut body =
        claude_body(&[&format!("# MCP Server Instructions\n\nThe servers say:\n\n{block}")]);
    body["messages"][0]["content"][1] = text("hi");
    let outcome = split(scratch.write("project/b", body), &["b"]).exits(0);
    assert_eq!(outcome.named("instructions", "notes")["tokens"]["upfront"]["utf16"], block.len());
}

#[test]
fn a_skills_file_shows_where_a_description_with_a_list_in_it_ends() {
    let scratch = Scratch::new();
    let description = "Ships.\n- staging: first";
    scratch.write(
        "project/.claude/skills/deploy/SKILL.md",
        format!("---\ndescription: {description:?}\n---\nx"),
    );
    let predicted = upfront(&scratch.run("agent-listing", &[], ""), "skill", "deploy");
    let body = claude_body(&[&SKILLS.replace("- deploy: Ships.", &predicted)]);
    let outcome = split(scratch.write("project/b", body), &["b"]).exits(0);
    assert_eq!((upfront(&outcome, "skill", "deploy"), outcome.all("skill").len()), (predicted, 2));
}

#[test]
fn the_other_clients_requests_are_cut_at_their_headings() {
    let skill = "  <skill>\n    <name>deploy</name>\n  </skill>";
    let skills = format!("<available_skills>\n{skill}\n</available_skills>");
    let chat = |system: String, tool: &str| {
        json!({"model": "gpt-5", "tools": [{"type": "function", "function": {"name": tool}}],
            "messages": [{"role": "system", "content": system}, {"role": "user", "content": SECRET}]})
    };
    let file = "--- Context from: /p/A.md ---\nUse tabs.\n--- End of Context from: /p/A.md ---";
    let listed = "### Available skills\n- deploy: Ships. (file: a)\n</skills_instructions>";
    let mut codex = chat(format!("You are Codex.\n{listed}"), "mcp__notes__save");
    let agents_md = "# AGENTS.md instructions for /p\n\n<INSTRUCTIONS>\nUse tabs.\n</INSTRUCTIONS>";
    codex["messages"][1]["content"] = json!([text(agents_md), text(SECRET)]);
    let mut cline = chat("You are Cline.\n\n# Rules\nUse tabs.".to_owned(), "notes__save");
    let own =
        json!({"function": {"name": "skills", "description": "Filler. Available skills: deploy."}});
    cline["tools"].as_array_mut().unwrap().push(own);
    let custom = "<custom_instruction>\nUse tabs.\n</custom_instruction>";
    let cases = [
        ("codex", codex, "- deploy: Ships. (file: a)"),
        ("gemini", chat(format!("You are Gemini CLI.\n{skills}\n{file}"), "mcp_notes_save"), skill),
        (
            "opencode",
            chat(
                format!("You are OpenCode.\n{skills}\nInstructions from: /p/A.md\nUse tabs."),
                "notes_save",
            ),
            skill,
        ),
        (
            "copilot",
            chat(format!("You are the GitHub Copilot CLI.\n{skills}\n{custom}"), "notes-save"),
            skill,
        ),
        ("cline", cline, "deploy"),
    ];
    for (client, body, skill) in cases {
        let outcome = split_body(&body);
        assert_eq!(outcome.one("client")["client"], client);
        assert_eq!(upfront(&outcome, "skill", "deploy"), skill, "{client}");
        assert_eq!(outcome.one("memory")["text"]["upfront"], "Use tabs.", "{client}");
        assert_eq!(outcome.named("tool", "save")["server"], "notes", "{client}");
        assert_eq!(said(&outcome), SECRET.len() as u64, "{client}");
    }
}

#[test]
fn clines_reminder_after_the_prompt_is_its_own_and_not_the_users() {
    let reminder = "[SYSTEM] This run is not complete until filler.";
    let outcome = split_body(&json!({"model": "gpt-5.4", "messages": [
        {"role": "system", "content": "You are Cline."},
        {"role": "user", "content": SECRET},
        {"role": "user", "content": reminder},
    ]}));
    assert_eq!(upfront(&outcome, "builtin", "completion-reminder"), reminder);
    assert_eq!(said(&outcome), SECRET.len() as u64);
}

#[test]
fn qwen_code_lists_the_tools_of_a_late_server_apart() {
    let line = r#"- "mcp__notes__save": "Saves.""#;
    for start in ["tools are", "MCP tools became available after startup and are"] {
        let note = format!(
            "<system-reminder>\nThe following {start} reachable through filler.\n\n\
             #### notes\n{line}\n</system-reminder>"
        );
        let outcome = split_body(&json!({"model": "qwen3-coder-plus", "messages": [
            {"role": "system", "content": "You are Qwen Code."},
            {"role": "user", "content": [text(&note), text(SECRET)]},
        ]}));
        let save = outcome.named("tool", "save");
        assert_eq!([&save["load"], &save["text"]["deferred"]], ["deferred", line], "{start}");
    }
}

#[test]
fn a_request_to_a_gpt_model_is_reported_in_the_unit_that_openai_bills() {
    let body = json!({"model": "gpt-6.3-astra", "instructions": "You are Codex.",
        "tools": [{"type": "function", "name": "mcp__notes__save", "parameters": {}}],
        "input": [{"role": "user", "content": "Hello."}]});
    let scratch = Scratch::new();
    let outcome = scratch.write("project/b", body).shell("request-split b | tok-count | verdict");
    let total = outcome.exits(0).one("total");
    assert_eq!([&total["client"], &total["unit"]], ["codex", "openai"]);
}

#[test]
fn what_follows_a_quotation_of_the_user_is_counted_and_never_written() {
    let quoted = format!("The user sent a new message:\nlook\n\nToday's date is {SECRET}");
    let environment = split_body(&claude_body(&[&quoted])).named("builtin", "environment");
    assert_eq!(environment["tokens"]["upfront"]["utf16"], "Today's date is ".len() + SECRET.len());
}

#[test]
fn a_hook_that_repeats_a_short_code_or_changes_its_case_is_not_written() {
    for (typed, printed) in
        [("remember the number 48213", "48213"), ("keep swordfish", "SWORDFISH")]
    {
        let mut body = claude_body(&[&format!("UserPromptSubmit hook success: saw {printed}")]);
        body["messages"][0]["content"][1] = text(typed);
        assert!(!split_body(&body).stdout.contains(printed));
    }
}

#[test]
fn text_that_may_be_a_hooks_or_the_clients_leaves_a_lower_bound() {
    let cut_hook = claude_body(&[HOOK, "Today's date is fine.", "And so on."]);
    let mut no_prompt = claude_body(&[]);
    no_prompt["messages"][0]["content"][1] = json!({"type": "image"});
    for body in [cut_hook, no_prompt] {
        assert_eq!(floors(&split_body(&body))[0]["subject"], "request:notes");
    }
}
