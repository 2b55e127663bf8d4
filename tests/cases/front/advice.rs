//! Each kind of advice is followed as it is worded, and the set-up is measured again.

use serde_json::{Value, json};
use tare_tests::Scratch;

use super::heavy::*;

fn all(scratch: &Scratch, flags: &str) -> Vec<Value> {
    run(scratch, flags).exits(0).all("advice")
}

fn names(scratch: &Scratch, flags: &str, topic: &str) -> Vec<String> {
    let all = all(scratch, flags).into_iter().filter(|it| it["topic"] == topic);
    let mut names = Vec::from_iter(all.map(|it| it["name"].as_str().unwrap().to_owned()));
    names.sort();
    names
}

fn one(scratch: &Scratch, flags: &str, topic: &str) -> Value {
    let all = all(scratch, flags);
    all.iter().find(|it| it["topic"] == topic).unwrap_or_else(|| panic!("{topic}: {all:?}")).clone()
}

/// Makes an edit, and holds what it saves to the advice. Gives that saving.
fn saves_as_said(scratch: &Scratch, advice: &Value, edit: impl FnOnce()) -> i64 {
    let before = total(scratch, "", "per_request");
    edit();
    let saved = before - total(scratch, "", "per_request");
    let said = advice["per_request"].as_i64().unwrap();
    match advice["at_most"] == true {
        true => assert!((0..=said).contains(&saved), "saved {saved}: {advice}"),
        false => assert_eq!(saved, said, "{advice}"),
    }
    saved
}

/// Follows advice that has settings, which must be those in its words.
fn follow(scratch: &Scratch, advice: &Value) -> i64 {
    let how = advice["how"].as_str().unwrap();
    let (settings, file) = how.split_once("merge ").unwrap().1.rsplit_once(" into ").unwrap();
    assert_eq!(serde_json::from_str::<Value>(settings).unwrap(), advice["settings"]);
    assert_eq!(file, advice["file"]);
    saves_as_said(scratch, advice, || merge_into(scratch, &advice["file"], &advice["settings"]))
}

#[test]
fn cutting_each_unused_thing_saves_exactly_what_was_said() {
    let scratch = Scratch::new();
    scratch.write(USER, plugins(&scratch, &[json!({"name": "kit"})]));
    let servers = json!({"idle": server(&scratch, "idle", 2), "busy": server(&scratch, "busy", 3)});
    scratch.write("home/.claude.json", json!({"mcpServers": servers}));
    agent(&scratch, "project/.claude", "spare", "");
    skill(&scratch, "home/.claude", "rare", "Work.");
    history(&scratch, &["mcp__busy__t1"]);
    let all = all(&scratch, "--usage");
    let mut topics = Vec::from_iter(all.iter().map(|it| it["topic"].as_str().unwrap()));
    topics.retain(|topic| topic.starts_with("unused"));
    topics.sort_unstable();
    assert_eq!(
        topics,
        ["agent", "plugin", "server", "skill", "tool"].map(|it| format!("unused-{it}"))
    );
    for advice in all.iter().filter(|it| it["settings"].is_object()) {
        assert!(follow(&scratch, advice) > 0 && advice["at_most"] == false, "{advice}");
    }
    assert!(sent(&scratch, "").contains(&"busy/t1".to_owned()));
}

#[test]
fn with_a_full_listing_a_skills_figure_is_an_upper_bound_and_the_report_groups_them() {
    let scratch = Scratch::new();
    (0..30).for_each(|n| skill(&scratch, "home/.claude", &format!("s{n:02}"), "Work."));
    scratch.write(USER, json!({"skillListingBudgetFraction": 0.003}));
    history(&scratch, &[]);
    let page = run(&scratch, "--usage --format table --verbose").exits(0).stdout;
    assert_eq!(page.matches("skillOverrides").count(), 1, "{page}");
    let advice = one(&scratch, "--usage", "unused-skill");
    assert_eq!(advice["at_most"], true);
    assert!(follow(&scratch, &advice) < advice["per_request"].as_i64().unwrap() / 2);
}

#[test]
fn the_file_that_is_named_is_one_that_has_the_last_word() {
    let mut scratch = Scratch::new();
    let enabled = plugins(&scratch, &[json!({"name": "kit"})]);
    scratch.write(PROJECT, &enabled);
    history(&scratch, &[]);
    scratch.shell("mv ~/.claude ~/moved").exits(0);
    scratch.env("CLAUDE_CONFIG_DIR", "{ROOT}/home/moved");
    skill(&scratch, "home/moved", "rare", "Work.");
    let [plugin, skill] = ["unused-plugin", "unused-skill"].map(|it| one(&scratch, "--usage", it));
    assert_eq!(plugin["file"], json!(scratch.path("project/.claude/settings.local.json")));
    assert_eq!(skill["file"], json!(scratch.path("home/moved/settings.json")));
    assert!(follow(&scratch, &plugin) > 0 && follow(&scratch, &skill) > 0);

    scratch.write("managed/managed-settings.json", &enabled);
    assert_eq!(names(&scratch, "--usage", "unused-plugin"), [""; 0]);
}

#[test]
fn tool_search_is_turned_on_past_whatever_holds_it_off() {
    let mut scratch = Scratch::new();
    let mut entry = server(&scratch, "elm", 9);
    entry.as_object_mut().unwrap().remove("alwaysLoad");
    scratch.write("home/.claude.json", json!({"mcpServers": {"elm": entry}}));
    let off = json!({"env": {"ENABLE_TOOL_SEARCH": "false"}});
    scratch.env("CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS", "1").write(PROJECT, &off);
    assert_eq!(names(&scratch, "--model claude-3-5-haiku-20241022", "deferral-off"), [""; 0]);

    scratch.write(USER, json!({"permissions": {"deny": ["Tool*"]}}));
    let advice = one(&scratch, "", "deferral-off");
    let start =
        format!("take \"Tool*\" out of permissions.deny in {}", scratch.path(USER).display());
    let rest = advice["how"].as_str().unwrap().strip_prefix(&start).unwrap();
    let (settings, file) = rest.split_once("merge ").unwrap().1.rsplit_once(" into ").unwrap();
    let file = format!("project/{file}");
    let edit = || _ = scratch.write(USER, "{}").write(&file, settings);
    assert!(saves_as_said(&scratch, &advice, edit) > 3000);

    scratch.write(&file, "{}");
    let advice = one(&scratch, "", "deferral-off");
    assert!(follow(&scratch, &advice) > 3000 && advice["at_most"] == false);

    scratch.write("managed/managed-settings.json", off);
    assert_eq!(names(&scratch, "", "deferral-off"), [""; 0]);
}

#[test]
fn with_next_to_nothing_to_defer_turning_tool_search_off_saves_what_was_said() {
    let scratch = Scratch::new();
    let mut entry = server(&scratch, "elm", 1);
    entry.as_object_mut().unwrap().remove("alwaysLoad");
    scratch.write("home/.claude.json", json!({"mcpServers": {"elm": entry}}));
    assert_eq!(names(&scratch, "", "deferral-costs"), [""; 0]);

    let costs = run(&scratch, "--builtin").exits(0).all("cost");
    let own = costs.iter().filter(|it| it["of"] == "builtin" && it["load"] == "deferred");
    scratch.write(
        USER,
        json!({"permissions": {"deny": Value::from_iter(own.map(|it| it["name"].clone()))}}),
    );
    let (advice, before) =
        (one(&scratch, "", "deferral-costs"), total(&scratch, "", "whole_request"));
    merge_into(&scratch, &advice["file"], &advice["settings"]);
    assert_eq!(before - total(&scratch, "", "whole_request"), advice["whole_request"]);
}

#[test]
fn no_other_server_takes_the_place_of_one_that_is_cut() {
    let scratch = Scratch::new();
    let twin = server(&scratch, "twin", 4);
    let manifest = json!({"name": "kit", "mcpServers": {"same": twin}});
    scratch.write(USER, plugins(&scratch, &[manifest]));
    scratch
        .write("project/.mcp.json", json!({"mcpServers": {"elm": server(&scratch, "small", 1)}}));
    let servers = json!({"elm": server(&scratch, "large", 9), "twin": twin});
    scratch.write("home/.claude.json", json!({"mcpServers": servers}));
    history(&scratch, &["Skill kit:job"]);
    for topic in ["unused-server", "unused-tool"] {
        assert!(follow(&scratch, &one(&scratch, "--usage", topic)) > 0);
    }
    assert!(sent(&scratch, "").iter().all(|name| !name.contains("/t")));
}

#[test]
fn every_kind_of_use_counts() {
    let scratch = Scratch::new();
    let mut manifests =
        ["typed", "library", "main", "idle"].map(|name| json!({"name": name})).to_vec();
    manifests.push(json!({"name": "user", "dependencies": ["library"]}));
    manifests.push(json!({"name": "hooked", "hooks": {"hooks": {}}}));
    manifests.push(json!({"name": "language", "lspServers": {"go": {"command": "gopls"}}}));
    manifests.push(json!({"name": "bare"}));
    let mut settings = plugins(&scratch, &manifests);
    settings["agent"] = "main:aide".into();
    scratch.write(USER, settings);
    skill(&scratch, "market/bare", "tidy", "Work.");
    skill(&scratch, "home/.claude", "first", "Give the work to second.");
    agent(&scratch, "home/.claude", "second", "skills: [third]");
    skill(&scratch, "home/.claude", "third", "Work.");
    skill(&scratch, "home/.claude", "fourth", "Work.");
    agent(&scratch, "home/.claude", "fifth", "skills: [fourth]");
    let servers = ["docs", "asks", "idle"].map(|name| (name.to_owned(), server(&scratch, name, 1)));
    scratch.write("home/.claude.json", json!({"mcpServers": Value::from_iter(servers)}));
    let typed = ["/typed:job", "/mcp__asks__plan", "/first"];
    history(
        &scratch,
        &[&typed[..], &["Agent user:aide", "Skill tidy", "ReadMcpResourceTool docs"]].concat(),
    );
    assert_eq!(names(&scratch, "--usage", "unused-plugin"), ["idle@market"]);
    assert_eq!(names(&scratch, "--usage", "unused-server"), ["idle"]);
    assert_eq!(names(&scratch, "--usage", "unused-skill"), ["fourth"]);
    assert_eq!(names(&scratch, "--usage", "unused-agent"), ["bare:aide", "fifth", "typed:aide"]);
    assert_eq!(names(&scratch, "--usage --keep fif*", "unused-skill"), [""; 0]);
}

#[test]
fn what_instructions_or_a_skills_further_pages_name_is_needed() {
    let scratch = Scratch::new();
    for name in ["test-runner", "checker", "linter", "idle"] {
        agent(&scratch, "home/.claude", name, "");
    }
    skill(&scratch, "project/.claude", "release", "Follow docs/steps.md.");
    scratch.write("project/.claude/skills/release/docs/steps.md", "Hand it to checker.");
    scratch.write("project/CLAUDE.md", "Always run the linter agent. Leave no core idle.");
    history(&scratch, &["Agent Test Runner", "Skill release"]);
    for flags in ["--usage", "--usage --scope user"] {
        assert_eq!(names(&scratch, flags, "unused-agent"), ["idle"], "{flags}");
    }
}

#[test]
fn one_stray_old_request_does_not_make_a_days_work_a_history() {
    let scratch = Scratch::new();
    agent(&scratch, "home/.claude", "idle", "");
    history(&scratch, &["Bash ls"]);
    assert_eq!(names(&scratch, "--usage", "unused-agent"), ["idle"]);
    let file = "home/.claude/projects/p/s.jsonl";
    let on_two_days =
        (11..20).fold(scratch.read(file), |all, day| all.replace(&format!("11-{day}T"), "11-30T"));
    scratch.write(file, on_two_days);
    assert_eq!(names(&scratch, "--usage", "unused-agent"), [""; 0]);
}

#[test]
fn of_two_servers_with_the_same_tools_one_stays() {
    let scratch = Scratch::new();
    let servers = json!({"ash": server(&scratch, "ash", 2), "elm": server(&scratch, "elm", 2)});
    scratch.write("home/.claude.json", json!({"mcpServers": servers}));
    history(&scratch, &["mcp__elm__t0", "mcp__elm__t1"]);
    let cuts = |flags| {
        let all = all(&scratch, flags).into_iter().filter(|it| it["settings"].is_object());
        Vec::from_iter(all.map(|it| it["name"].clone()))
    };
    assert_eq!(cuts("--usage"), ["ash"]);
    assert_eq!(cuts("--usage --days 2"), ["ash"], "too little history still shows what is used");
    assert_eq!(cuts(""), ["elm"]);
    assert!(follow(&scratch, &one(&scratch, "", "duplicate-server")) > 0);
}

#[test]
fn edits_by_hand_are_advised_only_in_the_users_own_files() {
    let scratch = Scratch::new();
    let long = |words| format!("---\nname: long\ndescription: {}\n---\n", "Word. ".repeat(words));
    let manifest = json!({"name": "kit", "mcpServers": {"its": server(&scratch, "its", 3)}});
    scratch.write(USER, plugins(&scratch, &[manifest]));
    scratch
        .write("market/kit/skills/long/SKILL.md", long(400))
        .write("market/kit/agents/long.md", long(400));
    history(&scratch, &["mcp__plugin_kit_its__t0"]);
    let given = Vec::from_iter(all(&scratch, "--usage").into_iter().map(|it| it["topic"].clone()));
    assert_eq!(given, ["unused-tool", "unused-agent"]);

    let file = "home/.claude/agents/long.md";
    scratch.write(file, long(400));
    let advice = one(&scratch, "", "long-description");
    assert!(saves_as_said(&scratch, &advice, || _ = scratch.write(file, long(10))) > 2000);

    let (file, rules) = ("project/CLAUDE.md", "Name tables in the plural.\n".repeat(400));
    scratch.write(file, format!("Be brief.\n{rules}"));
    let scope = || {
        scratch.write(file, "Be brief.\n");
        scratch.write(
            "project/.claude/rules/sql.md",
            format!("---\npaths: [\"*.sql\"]\n---\n{rules}"),
        );
    };
    let advice = one(&scratch, "", "large-instructions");
    assert!(saves_as_said(&scratch, &advice, scope) > 10_000);
    let (on_use, said) = (total(&scratch, "", "on_use"), advice["on_use"].as_i64().unwrap());
    assert!((said * 98 / 100..=said * 102 / 100).contains(&on_use), "{on_use}: {advice}");

    let (file, mut entry) = ("home/.claude.json", server(&scratch, "elm", 5));
    scratch.write(file, json!({"mcpServers": {"elm": entry}}));
    let advice = one(&scratch, "", "pinned-tools");
    assert!(advice["how"].as_str().unwrap().ends_with(file), "{advice}");
    entry["alwaysLoad"] = false.into();
    let unpin = || _ = scratch.write(file, json!({"mcpServers": {"elm": entry}}));
    assert_eq!(saves_as_said(&scratch, &advice, unpin), advice["per_request"]);

    let file = "home/.claude/skills/long/SKILL.md";
    scratch.write(file, long(400));
    let advice = one(&scratch, "", "cut-description");
    let shorten =
        || _ = scratch.write(file, format!("---\ndescription: {}…\n---\n", "x".repeat(1535)));
    assert_eq!(saves_as_said(&scratch, &advice, shorten), 0);
    assert_eq!(names(&scratch, "", "cut-description"), [""; 0]);
}

#[test]
fn an_agent_is_advised_the_tools_that_it_called_and_saves_what_was_said() {
    let scratch = Scratch::new();
    for name in ["scout", "new"] {
        agent(&scratch, "home/.claude", name, "");
    }
    history(&scratch, &["Agent scout"]);
    for (name, requests) in [("scout", 6), ("new", 2)] {
        let line = |n: usize| {
            let call = json!({"type": "tool_use", "name": (["Read", "Bash"][n % 2]), "input": {}});
            let message = json!({"id": format!("{name}{n}"), "content": [call]});
            let line = json!({"type": "assistant", "sessionId": "10", "isSidechain": true, "agentId": name, "message": message});
            format!("{line}\n")
        };
        let file = format!("home/.claude/projects/p/s/subagents/agent-{name}");
        scratch.write(&format!("{file}.jsonl"), String::from_iter((0..requests).map(line)));
        scratch.write(&format!("{file}.meta.json"), json!({"agentType": name}));
    }
    for flags in ["--usage", "--usage --agent scout"] {
        assert_eq!(names(&scratch, flags, "agent-tools"), ["scout"], "{flags}");
    }
    let advice = one(&scratch, "--usage", "agent-tools");
    assert!(advice["how"].to_string().contains("`tools: Bash, Read`"), "{advice}");
    let before = total(&scratch, "--agent scout", "whole_request");
    agent(&scratch, "home/.claude", "scout", "tools: Bash, Read");
    assert_eq!(before - total(&scratch, "--agent scout", "whole_request"), advice["whole_request"]);
    assert_eq!(names(&scratch, "--usage", "agent-tools"), [""; 0]);
}

#[test]
fn findings_in_a_schema_name_the_tool_and_the_path_and_are_for_the_servers_author() {
    let scratch = Scratch::new();
    let long = |word: &str| json!({"description": word.repeat(100)});
    let (page, used) = (long("A page. "), json!({"items": {"$ref": "#/$defs/a~1b"}}));
    let list = |second: &Value, spare: Value| {
        let mut defs = json!({"used": used, "a/b": {"type": "string"}});
        defs.as_object_mut().unwrap().extend(spare.as_object().cloned().unwrap());
        let first = json!({"type": "object", "properties": {"page": page, "list": {"$ref": "#/$defs/used"}}, "$defs": defs});
        let second = json!({"type": "object", "properties": {"page": second}});
        let tools = [("a", first), ("b", second)]
            .map(|(name, it)| json!({"name": name, "inputSchema": it}));
        scratch.write("list.json", json!({"tools": tools}));
    };
    let spare = json!({"old": {"$ref": "#/$defs/older"}, "older": long("A block. ")});
    list(&page, spare.clone());
    let entry = json!({"command": "mock-server", "args": ["{ROOT}/list.json"]});
    scratch.write("home/.claude.json", json!({"mcpServers": {"elm": entry}}));
    for topic in ["repeated-schema", "unused-definitions"] {
        assert_eq!(names(&scratch, "", topic), [""; 0]);
    }

    let own = "--from {ROOT}/list.json";
    let before = total(&scratch, own, "fully_loaded");
    let [repeated, unused] =
        ["repeated-schema", "unused-definitions"].map(|it| one(&scratch, own, it));
    list(&page, json!({}));
    let saved = before - total(&scratch, own, "fully_loaded");
    let part = json!({"tool": "a", "paths": ["$defs/old", "$defs/older"], "saves": saved});
    assert_eq!([&unused["fully_loaded"], &unused["parts"]], [&json!(saved), &json!([part])]);

    list(&json!({}), spare);
    let (saved, said) =
        (before - total(&scratch, own, "fully_loaded"), repeated["fully_loaded"].as_i64().unwrap());
    assert!((said * 95 / 100..=said).contains(&saved), "saved {saved}: {repeated}");
    assert!(repeated["message"].to_string().contains("for properties/page, as in a"), "{repeated}");
}
