//! `--agent`: the fixed load of a subagent.

use serde_json::json;
use tare_tests::{Scratch, needed};

use super::own_load::{measure, replay_sizes, size};

const AGENT: &str = "project/.claude/agents/picker.md";

fn agent(fields: &str) -> String {
    format!("---\nname: picker\ndescription: Picks.\n{fields}\n---\nPick the ripe ones.\n")
}

#[test]
#[ignore = "needs the ctok wheel in TARE_VOCAB"]
fn recorded_subagents_are_predicted_within_one_percent() {
    assert!(replay_sizes("subagents.ndjson", Some(&needed("TARE_VOCAB"))) >= 50);
}

#[test]
fn a_limit_holds_the_subagent_and_not_the_main_conversation() {
    let scratch = Scratch::new();
    let limit = ["--agent", "picker", "--trust", "--max-whole", "5000"];
    scratch.write(AGENT, agent("tools: Read"));
    scratch.run("context-tare", &limit, "").exits(0);
    scratch.write(AGENT, agent(""));
    scratch.run("context-tare", &limit, "").exits(1);
}

#[test]
fn a_plan_that_gives_it_tools_is_measured_as_the_file_would_be() {
    let scratch = Scratch::new();
    scratch.write("plan.json", json!({"contextTarePlan": {"agentTools": {"picker": ["Read"]}}}));
    scratch.write(AGENT, agent(""));
    let tried = size(&measure(&scratch, &["--agent", "picker", "--try", "{ROOT}/plan.json"]));
    scratch.write(AGENT, agent("tools: Read"));
    assert_eq!(tried, size(&measure(&scratch, &["--agent", "picker"])));
}

#[test]
fn a_change_to_its_tools_fails_against_the_last_commit() {
    let scratch = Scratch::new();
    scratch.write(AGENT, agent("tools: Read"));
    scratch.commit();
    let gate = ["--agent", "picker", "--trust", "--against", "HEAD", "--max-increase", "200"];
    scratch.run("context-tare", &gate, "").exits(0);
    scratch.write(AGENT, agent("tools: Read, Bash"));
    scratch.run("context-tare", &gate, "").exits(1);
}

/// Each of these was seen with 2.1.358.
#[test]
fn its_model_is_its_own_then_the_variables_then_the_main_conversations() {
    let model = |name, fields, variable: &str| {
        let mut scratch = Scratch::new();
        scratch.env("CLAUDE_CODE_SUBAGENT_MODEL", variable).write(AGENT, agent(fields));
        let report = measure(&scratch, &["--agent", name, "--model", "claude-opus-4-6"]);
        report.one("total")["model"].clone()
    };
    assert_eq!(model("picker", "", ""), "claude-opus-4-6");
    assert_eq!(model("picker", "", "haiku"), "claude-haiku-5-5");
    assert_eq!(model("picker", "model: inherit", "haiku"), "claude-opus-4-6");
    assert_eq!(model("picker", "model: opus", ""), "claude-opus-4-6");
    assert_eq!(model("Explore", "", "haiku"), "claude-opus-4-6");
}

#[test]
fn a_name_that_no_agent_has_is_refused_with_the_names_that_there_are() {
    let scratch = Scratch::new();
    scratch.write(AGENT, agent(""));
    let said = scratch.run("context-tare", &["--agent", "pickr"], "").exits(2).stderr;
    assert!(said.contains("did you mean picker?") && said.contains("general-purpose"), "{said}");
}
