//! `--plan` and `--try`.

use std::process::Command;

use serde_json::{Value, json};
use tare_tests::{Outcome, Scratch, binaries, checkout, needed};

use super::heavy::*;

fn plan(scratch: &Scratch, flags: &str) -> Value {
    run(scratch, &format!("--plan plan.json {flags}")).exits(0).one("plan")
}

fn topics(cuts: &Value) -> Vec<&str> {
    let mut topics =
        Vec::from_iter(cuts.as_array().unwrap().iter().flat_map(|it| it["topic"].as_str()));
    topics.sort_unstable();
    topics
}

fn lists_asked_of(scratch: &Scratch, server: &str) -> usize {
    scratch.read(&format!("{server}.log")).matches("tools/list").count()
}

/// Ten skills, three agents, two servers and two plugins, of which one each is used.
fn heavy() -> Scratch {
    let scratch = Scratch::new();
    scratch.write(USER, plugins(&scratch, &[json!({"name": "kit"}), json!({"name": "box"})]));
    (0..5).for_each(|n| skill(&scratch, "market/kit", &format!("more{n}"), "Work."));
    (0..10).for_each(|n| skill(&scratch, "home/.claude", &format!("s{n}"), "Work."));
    (0..3).for_each(|n| agent(&scratch, "project/.claude", &format!("a{n}"), ""));
    let servers = json!({"idle": server(&scratch, "idle", 2), "busy": server(&scratch, "busy", 5)});
    scratch.write("home/.claude.json", json!({"mcpServers": servers}));
    history(
        &scratch,
        &["mcp__busy__t1", "Skill s7", "Agent a1", "Skill kit:job", "/loop", "Bash git push"],
    );
    scratch
}

#[test]
fn a_plan_saves_what_it_promises_and_keeps_what_is_used_or_needed() {
    let scratch = heavy();
    let plan = plan(&scratch, "--usage --keep s2");
    assert_eq!(lists_asked_of(&scratch, "busy"), 1);
    let unused = ["agent", "plugin", "server", "skill", "tool"].map(|it| format!("unused-{it}"));
    assert_eq!(topics(&plan["cuts"])[..3], ["builtin-prompt", "builtin-tool", "skill-listing"]);
    assert_eq!(topics(&plan["cuts"])[3..], unused);
    assert_eq!((&plan["history"]["sessions"], &plan["history"]["days"]), (&json!(10), &json!(10)));

    let before = total(&scratch, "", "whole_request");
    let saved_by = |file: &str| before - total(&scratch, &format!("--try {file}"), "whole_request");
    assert_eq!(saved_by("plan.json"), plan["saves"]);
    let cuts = plan["cuts"].as_array().unwrap();
    assert!(cuts.is_sorted_by(|a, b| a["saves"].as_u64() >= b["saves"].as_u64()));
    assert_eq!(cuts.iter().flat_map(|cut| cut["saves"].as_i64()).sum::<i64>(), plan["saves"]);
    let first = cuts.iter().find(|cut| cut["with_others"] == false).unwrap();
    scratch.write("project/cut.json", &first["settings"]);
    assert_eq!(saved_by("cut.json"), first["saves"]);

    assert_eq!(plan["merge_into"], json!(scratch.path("project/.claude/settings.local.json")));
    merge_into(&scratch, &plan["merge_into"], &plan["settings"]);
    assert_eq!(total(&scratch, "", "whole_request"), plan["after"]);
    let again = self::plan(&scratch, "--usage --keep a0")["warnings"].to_string();
    assert!(again.contains("--keep a0 is not sent now"), "{again}");
    let left = sent(&scratch, "");
    let is_left = |name: &&str| left.contains(&(*name).to_owned());
    let stay = ["busy/t1", "s7", "s2", "a1", "kit:job", "loop", "ScheduleWakeup", "Bash", "Write"];
    assert_eq!(Vec::from_iter(stay.into_iter().filter(|it| !is_left(it))), [""; 0]);
    let go =
        ["busy/t0", "idle/t0", "s0", "a0", "kit:aide", "box:job", "Workflow", "dataviz", "memory"];
    assert_eq!(Vec::from_iter(go.into_iter().filter(is_left)), [""; 0]);
    assert!(plan["settings"]["includeGitInstructions"].is_null());
    let costs = run(&scratch, "").exits(0);
    let bytes = |name| costs.named("cost", name)["per_request"].as_u64().unwrap();
    assert!(bytes("kit:job") > 200 && bytes("s7") > 200 && bytes("kit:more4") < 20);
}

#[test]
fn the_table_lists_each_cut_that_the_plan_then_makes() {
    let scratch = heavy();
    history(&scratch, &["mcp__busy__t1", "Skill kit:job"]);
    for model in ["opus", "claude-sonnet-4-6"] {
        let flags = format!("--usage --model {model}");
        let table = run(&scratch, &format!("{flags} --format table --verbose")).exits(0).stdout;
        let (_, listed) = table.split_once("safe to cut").unwrap();
        let (listed, _) = listed.split_once("  Run ").unwrap();
        let plan = plan(&scratch, &flags);
        let cuts = plan["cuts"].as_array().unwrap();
        assert!(cuts.iter().any(|cut| cut["what"] == "automatic memory"), "{plan}");
        // The older model's listing is full, so it describes those skills only after other cuts.
        for cut in cuts.iter().filter(|cut| model == "opus" || cut["topic"] != "skill-listing") {
            let name = cut[if cut["names"][1].is_null() { "what" } else { "names" }].clone();
            let name = name.as_str().or(name[0].as_str()).unwrap();
            assert!(listed.contains(name), "{model}: {name}: {listed}");
        }
    }
}

/// The names of all that a plan cuts from the set-up with these files too.
fn cut_with(files: &[(&str, &str)], calls: &[&str]) -> Vec<String> {
    let scratch = Scratch::new();
    let mut settings = plugins(&scratch, &[json!({"name": "kit"})]);
    settings["permissions"] = json!({"deny": ["Read(.env)"]});
    let tool = json!({"name": "create_ticket", "description": "Files it. ".repeat(30), "inputSchema": {"type": "object"}});
    let entry = server(&scratch, "tickets", 1);
    scratch.write("tickets.json", json!({"tools": [tool]})).write(USER, settings);
    scratch.write("project/.mcp.json", json!({"mcpServers": {"tickets": entry}}));
    skill(&scratch, "project/.claude", "db-migrate", "Work.");
    agent(&scratch, "project/.claude", "checker", "");
    files.iter().for_each(|(file, text)| _ = scratch.write(file, text));
    history(&scratch, calls);
    let cuts = plan(&scratch, "--usage")["cuts"].clone();
    let names = cuts.as_array().unwrap().iter().flat_map(|cut| cut["names"].as_array().unwrap());
    let ours = ["checker", "db-migrate", "tickets"];
    let names = Vec::from_iter(names.flat_map(Value::as_str));
    ours.into_iter().filter(|name| names.contains(name)).map(str::to_owned).collect()
}

#[test]
fn whatever_stays_keeps_what_it_names() {
    let (memory, command) = ("project/CLAUDE.md", "project/.claude/commands/ship.md");
    let (rule, of_plugin) = ("project/.claude/rules/db.md", "market/kit/commands/ship.md");
    let typed_only =
        page("ship", "disable-model-invocation: true\ncontext: fork\nagent: checker", "Go.");
    let idle_agent = page("idle", "skills: [db-migrate]", "Ask the tickets server.");
    let aide = "project/.claude/agents/idle.md";
    for (file, text, call, kept) in [
        (memory, "Be brief.", "Read", ""),
        (memory, "Use the `tickets` MCP server for issues.", "Read", "tickets"),
        (memory, "File each bug in Tickets.", "Read", "tickets"),
        (memory, "Call `create_ticket` for each bug.", "Read", "tickets"),
        (rule, "---\npaths: [\"db/**\"]\n---\nUse the `db-migrate` skill.", "Read", "db-migrate"),
        (command, "Call the `create_ticket` tool.", "/ship", "tickets"),
        (command, "Have checker look at it.", "Read", "checker"),
        (command, &typed_only, "Read", "checker"),
        (of_plugin, &typed_only, "Skill kit:job", "checker"),
        (of_plugin, &typed_only, "Read", ""),
        (aide, &idle_agent, "Agent idle", "db-migrate tickets"),
        (aide, &idle_agent, "Read", ""),
        // This agent is too light to be worth cutting.
        (aide, "---\nname: i\ndescription: I\ntools: Read\n---\nAsk tickets.", "Read", "tickets"),
    ] {
        let mut cut = vec!["checker", "db-migrate", "tickets"];
        cut.retain(|name| !kept.contains(name));
        assert_eq!(cut_with(&[(file, text)], &[call]), cut, "{text}");
    }
}

#[test]
fn a_tool_that_is_or_will_be_deferred_is_not_given_up_for_its_name() {
    for search in ["true", "false"] {
        let scratch = Scratch::new();
        let mut entry = server(&scratch, "elm", 44);
        entry.as_object_mut().unwrap().remove("alwaysLoad");
        scratch.write("home/.claude.json", json!({"mcpServers": {"elm": entry}}));
        history(
            scratch.write(USER, json!({"env": {"ENABLE_TOOL_SEARCH": search}})),
            &["mcp__elm__t1"],
        );
        let plan = plan(&scratch, "--usage");
        assert!(plan["saves"].as_u64() > Some(0) && !plan["settings"].to_string().contains("elm"));
    }
}

#[test]
fn a_plugin_that_only_its_hook_keeps_is_offered_and_not_cut() {
    let scratch = Scratch::new();
    let hook = json!({"SessionStart": [{"hooks": [{"type": "command", "command": "echo hi"}]}]});
    scratch.write(USER, plugins(&scratch, &[json!({"name": "kit"})]));
    history(scratch.write("market/kit/hooks/hooks.json", json!({"hooks": hook})), &[]);
    let idle = plan(&scratch, "--usage");
    assert!(idle["settings"]["enabledPlugins"].is_null(), "{idle}");
    assert_eq!(idle["choices"][0]["takes"], json!(["agent kit:aide", "skill kit:job"]));
    history(&scratch, &["Skill kit:job"]);
    assert_eq!(plan(&scratch, "--usage")["choices"], json!([]));
}

#[test]
fn a_plugins_cut_names_the_commands_that_could_only_be_typed() {
    let scratch = Scratch::new();
    scratch.write(USER, plugins(&scratch, &[json!({"name": "kit"})]));
    let typed_only = page("ship", "disable-model-invocation: true", "Go.");
    history(scratch.write("market/kit/commands/ship.md", typed_only), &[]);
    let plan = plan(&scratch, "--usage");
    let cut = plan["cuts"].as_array().unwrap().iter().find(|cut| cut["topic"] == "unused-plugin");
    assert_eq!(cut.unwrap()["takes"], json!(["agent kit:aide", "skill kit:job", "skill kit:ship"]));
}

#[test]
fn what_a_plan_leaves_is_its_measured_figure_even_if_a_server_failed() {
    let scratch = heavy();
    scratch.write("project/.mcp.json", json!({"mcpServers": {"gone": {"command": "nonesuch"}}}));
    let left = format!("not measured; {} are left", plan(&scratch, "--usage")["after"]);
    let table = run(&scratch, "--usage --plan plan.json --format table").stdout.replace(',', "");
    assert!(Vec::from_iter(table.split_whitespace()).join(" ").contains(&left), "{left}: {table}");
}

#[test]
fn an_offer_is_what_it_adds_to_the_plan() {
    let scratch = Scratch::new();
    let mut entry = server(&scratch, "elm", 100);
    entry.as_object_mut().unwrap().remove("alwaysLoad");
    scratch.write("home/.claude.json", json!({"mcpServers": {"elm": entry}}));
    let plan = plan(scratch.write(PROJECT, json!({"env": {"ENABLE_TOOL_SEARCH": "false"}})), "");
    let offers = plan["choices"].as_array().unwrap();
    assert!(offers.iter().any(|offer| offer["what"] == "server elm"), "{plan}");
    for offer in offers {
        let both = "project/both.json";
        merge_into(scratch.write(both, &plan["settings"]), &both.into(), &offer["settings"]);
        let after = total(&scratch, "--try both.json", "whole_request");
        assert_eq!(plan["after"].as_i64().unwrap() - after, offer["saves"], "{offer}");
    }
}

#[test]
fn the_artifact_tool_is_offered_then_cut_and_every_name_is_shown() {
    let scratch = Scratch::new();
    (0..45).for_each(|n| {
        skill(&scratch, "home/.claude", &format!("seldom-needed-skill-number-{n}"), "Work.")
    });
    let line = "context-tare --client claude-code --unit bytes --usage --plan plan.json";
    let off = json!({"enableArtifact": false});
    assert_eq!(scratch.shell(line).exits(0).one("plan")["choices"][0]["settings"], off);
    history(&scratch, &[]);
    assert_eq!(scratch.shell(line).exits(0).one("plan")["cuts"][0]["settings"], off);
    let page = scratch.shell(&format!("{line} --format table")).exits(0).stdout;
    let page = String::from_iter(page.split_whitespace());
    assert!((0..45).all(|n| page.contains(&format!("skill-number-{n}"))), "{page}");
    assert!(page.contains("skillartifact-design") && page.contains("skillloop"), "{page}");
    history(&scratch, &["Artifact"]);
    let settings = scratch.shell(line).exits(0).one("plan")["settings"].to_string();
    assert!(!settings.to_lowercase().contains("artifact"), "{settings}");
}

#[test]
fn without_enough_history_no_ability_is_lost() {
    let scratch = heavy();
    scratch.write(PROJECT, json!({"env": {"ENABLE_TOOL_SEARCH": "false"}}));
    let before = sent(&scratch, "");
    for flags in ["", "--usage --days 2"] {
        let plan = plan(&scratch, flags);
        assert_eq!(plan["settings"], json!({"env": {"ENABLE_TOOL_SEARCH": "true"}}));
        assert_eq!(plan["merge_into"], json!(scratch.path("project/.claude/settings.local.json")));
        assert!(plan["history"].is_null() && topics(&plan["choices"]).contains(&"builtin-tool"));
    }
    let after = sent(&scratch, "--try plan.json");
    assert_eq!(Vec::from_iter(before.iter().filter(|name| !after.contains(name))), [""; 0]);
}

#[test]
fn tool_search_is_not_turned_on_past_a_gateway_or_a_value_that_wins() {
    let scratch = heavy();
    let stuck = plan(&scratch, "--set ENABLE_TOOL_SEARCH=false");
    assert!(stuck["warnings"].to_string().contains("tool search is off"), "{stuck}");
    scratch.write(PROJECT, json!({"env": {"ANTHROPIC_BASE_URL": "https://gateway.example"}}));
    let plan = plan(&scratch, "--client-version 2.1.240");
    assert!(topics(&plan["cuts"]).is_empty() && topics(&plan["choices"]).contains(&"deferral-off"));
}

#[test]
fn a_cut_does_not_end_deferral_for_the_tools_that_stay() {
    let scratch = Scratch::new();
    let mut entry = server(&scratch, "idle", 200);
    entry["alwaysLoad"] = false.into();
    scratch.write("home/.claude.json", json!({"mcpServers": {"idle": entry}}));
    scratch.write(USER, json!({"env": {"ENABLE_TOOL_SEARCH": "auto:2"}}));
    history(&scratch, &[]);
    assert_eq!(run(&scratch, "").one("total")["crosses"], true);
    assert!(topics(&plan(&scratch, "--usage")["cuts"]).contains(&"unused-server"));
    assert_eq!(run(&scratch, "--try plan.json").one("total")["mode"], "defers-all");
}

#[test]
fn a_setting_that_only_looks_like_a_saving_is_warned_of() {
    let scratch = Scratch::new();
    let before = total(&scratch, "", "whole_request");
    let unset = plan(&scratch, "--keep nonesuch")["warnings"].to_string();
    scratch.write(USER, json!({"disableBundledSkills": true}));
    let cost = total(&scratch, "", "whole_request") - before;
    let cost = format!("{},{:03}", cost / 1000, cost % 1000);
    assert!(unset.contains(&format!("would add {cost}")) && unset.contains("nonesuch"), "{unset}");
    let set = plan(&scratch, "")["warnings"].to_string();
    assert!(set.contains("disableBundledSkills") && set.contains(&format!("adds {cost}")), "{set}");
}

#[test]
fn only_a_plan_is_ever_overwritten_and_no_file_of_the_clients_is_written() {
    let scratch = Scratch::new();
    scratch.write("project/plan.json", "").write("project/.claude/agents/.keep", "");
    plan(&scratch, "");
    let written = scratch.read("project/plan.json");
    scratch.write("project/plan.json", format!("\u{feff}{}", written.replace('\n', "\r\n")));
    plan(&scratch, "");

    let edited = written.replacen('{', "{\"model\": \"opus\",", 1);
    scratch.write(USER, &written).link("project/link.json", "{ROOT}/home/.claude/settings.json");
    for (name, text, why) in
        [("notes.json", "{}", "is not a plan"), ("plan.json", &edited, "was changed")]
    {
        scratch.write(&format!("project/{name}"), text);
        run(&scratch, &format!("--plan {name}")).exits(2).complains(why);
        assert_eq!(scratch.read(&format!("project/{name}")), text);
    }
    for name in ["link.json", ".claude/settings.local.json", ".mcp.json", "../managed/new.json"] {
        run(&scratch, &format!("--plan {name}")).exits(2).complains("is a file of Claude Code");
    }
    run(&scratch, "--plan .claude").exits(2).complains("not a regular file");
    run(&scratch, "--plan none/plan.json").exits(2).complains("does not exist");
}

#[test]
fn another_client_gets_the_lines_for_its_own_file() {
    let scratch = Scratch::new();
    server(&scratch, "elm", 3);
    let entry = "[mcp_servers.elm]\ncommand = \"mock-server\"\nargs = [\"{ROOT}/elm.json\"]\n";
    scratch.write("home/.codex/config.toml", entry);
    let run = |flags: &str| scratch.shell(&format!("context-tare --client codex {flags}")).exits(0);
    let page = run("--plan plan.json --format table").stdout;
    assert!(page.contains("    [mcp_servers.elm]\n    enabled = false\n"), "{page}");
    assert!(!scratch.path("project/plan.json").exists());

    let plan = run("--plan plan.json").one("plan");
    let choice = &plan["choices"][0];
    scratch.write(choice["file"].as_str().unwrap(), format!("{entry}enabled = false\n"));
    let after = run("").one("total")[plan["measure"].as_str().unwrap()].as_u64().unwrap();
    assert_eq!(plan["before"].as_u64().unwrap() - after, choice["saves"]);
}

#[test]
fn each_line_offered_for_gemini_and_opencode_saves_what_it_says() {
    let gemini =
        |list: &str| json!({"mcpServers": {"elm": {"command": "mock-server", "args": [list]}}});
    let opencode =
        |list: &str| json!({"mcp": {"elm": {"type": "local", "command": ["mock-server", list]}}});
    for (client, folder, file, config) in [
        ("gemini", "home/.gemini", "settings.json", gemini("{ROOT}/elm.json")),
        ("opencode", "home/.config/opencode", "opencode.json", opencode("{ROOT}/elm.json")),
    ] {
        let (scratch, file) = (Scratch::new(), format!("{folder}/{file}"));
        server(&scratch, "elm", 3);
        skill(&scratch, folder, "prune", "Work.");
        let more = if client == "opencode" { "mode: subagent" } else { "" };
        agent(&scratch, folder, "picker", more);
        scratch.write(&file, &config);
        let line = format!("context-tare --client {client} --trust --unit o200k");
        let plan = scratch.shell(&format!("{line} --plan plan.json")).exits(0).one("plan");
        let choices = plan["choices"].as_array().unwrap();
        let mut names = Vec::from_iter(choices.iter().flat_map(|it| it["names"][0].as_str()));
        names.sort_unstable();
        assert_eq!(names, ["elm", "picker", "prune"], "{client}");
        for choice in choices {
            merge_into(scratch.write(&file, &config), &choice["file"], &choice["settings"]);
            let after = scratch.shell(&line).exits(0).one("total")["whole_request"].as_u64();
            assert_eq!(plan["before"].as_u64().unwrap() - after.unwrap(), choice["saves"]);
        }
    }
}

#[test]
fn try_shows_both_sides_and_starts_each_server_once() {
    let scratch = Scratch::new();
    scratch.write("home/.claude.json", json!({"mcpServers": {"elm": server(&scratch, "elm", 2)}}));
    scratch.write("project/less.json", json!({"permissions": {"deny": ["mcp__elm__t1"]}}));
    let tried = run(&scratch, "--try less.json").exits(0);
    assert_eq!(lists_asked_of(&scratch, "elm"), 1);
    let before = run(&scratch, "").exits(0);
    let gone = -before.named("cost", "t1")["per_request"].as_i64().unwrap();
    assert_eq!(tried.named("change", "t1")["per_request"], gone);
    assert_eq!(tried.one("total")["increase"]["per_request"], gone);

    let page = run(&scratch, "--try less.json --format table").exits(0).stdout.replace(',', "");
    let [before, after] = [before, tried].map(|it| it.one("total")["whole_request"].clone());
    assert!(page.contains(&format!("{before} before {after} after")), "{page}");
}

/// As seen on Claude Code 2.1.358, on a terminal.
#[test]
fn auto_mode_quotes_a_rule_for_a_whole_tool_only_from_the_users_own_files() {
    let scratch = Scratch::new();
    let is_quoted = |flags: &str| {
        let line = format!("context-tare --client claude-code --builtin {flags}");
        let costs = scratch.shell(&line).exits(0).all("cost");
        costs.iter().any(|it| it["name"] == "auto-mode-rules" && it["load"] != "excluded")
    };
    let deny = |rule: &str| json!({"permissions": {"deny": [rule]}});
    scratch.write("project/tool.json", deny("Monitor"));
    scratch.write("project/agent.json", deny("Agent(x)"));
    assert!(!is_quoted("--try tool.json") && is_quoted("--try agent.json"));
    scratch.shell("context-tare --client claude-code --try tool.json").warning("kept for good");
    scratch.write(USER, deny("Monitor"));
    assert!(is_quoted(""));
}

#[test]
#[ignore = "needs CLAUDE_BIN and TARE_VOCAB"]
fn the_real_client_saves_what_plans_promise() {
    let mut script = Command::new("python3");
    script.arg("-B").arg(checkout().join("scripts/observe/claude_plan.py"));
    script.arg("2.1.358").arg(binaries()).args(["--random", "2"]);
    script.envs(["CLAUDE_BIN", "TARE_VOCAB"].map(|name| (name, needed(name))));
    let outcome = Outcome::from(script.output().unwrap()).exits(0);
    assert!(outcome.stdout.contains("3 of 3 plans keep their promise"), "{}", outcome.stdout);
}
