//! What `agent-listing` says besides the entries themselves.

use super::*;

#[test]
fn a_skipped_file_is_excluded_with_the_reason() {
    let scratch = Scratch::new();
    scratch
        .write("home/.claude/agents/notes.md", "Just notes.")
        .write("home/.claude/agents/mute.md", "---\nname: mute\n---\n")
        .write("home/.claude/agents/twin.md", page("twin", "User"))
        .write("project/.claude/agents/twin.md", page("twin", "Project"))
        .write("home/.claude/skills/group/deep/SKILL.md", page("deep", "Deep"))
        .write("project/CLAUDE.md", "Rules")
        .write("project/AGENTS.md", "Other rules");
    let outcome = listing(&scratch, &[]);
    let mut excluded = outcome.records();
    excluded.retain(|item| item["load"] == "excluded" && item["kind"] != "builtin");
    let reasons = [
        ("mute", "no `description`"),
        ("notes", "no front matter"),
        ("twin", ".claude/agents/twin.md has the same name"),
        ("deep", "skills/NAME/SKILL.md"),
        ("AGENTS.md", "only where there is no CLAUDE.md"),
    ];
    assert_eq!(excluded.len(), reasons.len());
    for (item, (name, reason)) in excluded.iter().zip(reasons) {
        assert!(
            item["name"] == name && item["reason"].as_str().unwrap().contains(reason),
            "{item}"
        );
    }
}

#[test]
fn front_matter_that_is_not_yaml_is_counted_and_warned_of() {
    let scratch = Scratch::new();
    scratch.write("home/.claude/agents/a.md", page("pruner", "Trims trees. Season: winter"));
    let outcome = listing(&scratch, &[]);
    assert_eq!(
        outcome.one("agent")["text"]["upfront"],
        "- pruner: Trims trees. Season: winter (Tools: All tools)"
    );
    outcome.warning("not YAML as it stands");
}

#[test]
fn the_summary_is_over_only_when_strictly_above_two_percent() {
    for (model, chars, budget, over_by) in [
        ("claude-haiku-4-5", 16_000, 4000, 0),
        ("claude-haiku-4-5", 16_001, 4000, 1),
        ("claude-opus-5", 16_001, 20_000, 0),
    ] {
        let scratch = Scratch::new();
        // An emoji is two UTF-16 units.
        scratch.write("home/.claude/agents/a.md", page("at-the-limit", &"😀".repeat(250)));
        scratch.write("home/.claude/agents/b.md", page("long", &"x".repeat(chars - 500)));
        let outcome = listing(&scratch, &["--model", model]);
        let summary = outcome.one("summary");
        let figures = ["count", "description_chars", "estimate", "advisory_budget", "over_by"]
            .map(|key| summary[key].as_u64().unwrap() as usize);
        assert_eq!(figures, [2, chars, chars.div_ceil(4), budget, over_by]);
        assert_eq!(
            (&summary["over"], &summary["long_descriptions"]),
            (&json!(over_by > 0), &json!(["long"]))
        );
        assert_eq!(outcome.named("agent", "long")["long_description"], true);
        outcome.warning("our heuristic");
    }
}

#[test]
fn skills_that_lose_their_description_are_named_and_the_most_used_keep_it() {
    let scratch = Scratch::new();
    for name in ["ash", "birch"] {
        scratch
            .write(&format!("home/.claude/skills/{name}/SKILL.md"), page(name, &"x".repeat(1000)));
    }
    let flags = ["--model", "claude-haiku-4-5"];
    assert!(
        listing(&scratch, &flags).warning("lose their description")["message"]
            .as_str()
            .unwrap()
            .ends_with(": birch")
    );
    scratch.write(
        "home/.claude.json",
        json!({"skillUsage": {"birch": {"usageCount": 3, "lastUsedAt": 1}}}),
    );
    let ash = listing(&scratch, &flags).named("skill", "ash");
    assert_eq!(
        (&ash["text"]["upfront"], &ash["cut"]),
        (&json!("- ash"), &json!({"from": 1000, "to": 0}))
    );
}

#[test]
fn scope_narrows_the_listing() {
    let scratch = Scratch::new();
    for place in ["home", "project", "managed"] {
        scratch.write(&format!("{place}/.claude/agents/a.md"), page(place, "Here"));
    }
    let names = |flags| {
        Value::from_iter(
            listing(&scratch, flags).all("agent").iter().map(|agent| agent["name"].clone()),
        )
    };
    assert_eq!(names(&["--scope", "user,managed"]), json!(["home", "managed"]));
    scratch.run("agent-listing", &["--scope", "global"], "").exits(2).complains("--scope takes");
}

#[test]
fn project_only_gives_the_same_stream_whatever_the_machine_holds() {
    let mut scratch = Scratch::new();
    scratch
        .write("project/.git/HEAD", "")
        .write("project/CLAUDE.md", "Shared @~/own.md")
        .write("project/.claude/agents/a.md", page("a", "Shared"));
    let pipeline = "mcp-capture --project-only --trust | agent-listing - | deferral-resolve";
    let bare = scratch.shell(pipeline).exits(0);
    let off = json!({"model": "haiku", "env": {"ENABLE_TOOL_SEARCH": "false"}});
    for file in
        [USER_SETTINGS, "managed/managed-settings.json", "project/.claude/settings.local.json"]
    {
        scratch.write(file, &off);
    }
    for file in ["CLAUDE.md", "home/own.md", "home/.claude/CLAUDE.md", "project/CLAUDE.local.md"] {
        scratch.write(file, "Mine");
    }
    scratch.write(".mcp.json", json!({"mcpServers": {"above": server(&scratch)}}));
    scratch.env("ENABLE_TOOL_SEARCH", "auto").env("ANTHROPIC_MODEL", "sonnet");
    assert_eq!(scratch.shell(pipeline).exits(0).stdout, bare.stdout);
    assert_eq!(bare.one("memory")["name"], "CLAUDE.md");
}

#[test]
fn loops_pipes_and_bombs_end_promptly() {
    let scratch = Scratch::new();
    let level = |n: usize| format!("k{n}: &k{n} [{}]\n", format!("*k{},", n - 1).repeat(9));
    let bomb = format!(
        "---\nname: bomb\ndescription: d\nk0: &k0 ha\n{}---\n",
        (1..30).map(level).collect::<String>()
    );
    scratch
        .write("home/.claude/agents/good.md", page("good", "Fine"))
        .write("home/.claude/agents/bomb.md", bomb)
        .link("home/.claude/agents/again", ".")
        .link("home/.claude/agents/self.md", "self.md")
        .write("project/CLAUDE.md", "@a.md")
        .write("project/a.md", "@CLAUDE.md @a.md");
    let timeout = if cfg!(target_os = "linux") { "timeout 60" } else { "" };
    let script = format!("mkfifo ../home/.claude/agents/pipe.md && {timeout} agent-listing");
    let outcome = scratch.shell(&script).exits(0);
    assert_eq!((outcome.all("agent").len(), outcome.all("memory").len()), (2, 2));
    assert_eq!(outcome.warning("pipe.md: cannot be read")["floor"], true);
    assert_eq!(outcome.warning("bomb.md")["floor"], true);
}

#[test]
fn a_stream_is_not_listed_twice() {
    Scratch::new().shell("agent-listing | agent-listing -").exits(2).complains("twice");
}
