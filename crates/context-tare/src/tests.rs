//! Every filter is a library: these tests call each with no process of its own.

use std::fs;

use serde_json::{Value, json};
use tare_cli::flags::{Args, Command, Invocation};
use tare_cli::temporary::Folder;
use tare_cli::{Env, Exit};
use tare_stream::Stdin;

use crate::COMMAND;

const AGENT: &str = "- fig: Picks figs. (Tools: All tools)";
const TOOL: &str =
    r#"{"name":"mcp__elm__prune","description":"Prunes.","input_schema":{"type":"object"}}"#;

/// A project with one agent, and a saved list with one tool.
struct Machine(Folder);

impl Machine {
    fn new() -> Self {
        let folder = Folder::new().unwrap();
        let agents = folder.path().join(".claude/agents");
        fs::create_dir_all(&agents).unwrap();
        fs::write(agents.join("fig.md"), "---\nname: fig\ndescription: Picks figs.\n---\n")
            .unwrap();
        let tool =
            json!({"name": "prune", "description": "Prunes.", "inputSchema": {"type": "object"}});
        fs::write(folder.path().join("elm.json"), json!({"tools": [tool]}).to_string()).unwrap();
        Self(folder)
    }

    fn args(&self, command: &'static Command, line: &str) -> Args {
        let top = self.0.path().to_str().unwrap();
        match command.parse(line.split_whitespace().map(|word| word.replace("TOP", top))).unwrap() {
            Invocation::Run(args) => args,
            Invocation::Print(text) => panic!("{text}"),
        }
    }
}

const SOURCE: &str = "--client claude-code --project-only --project TOP --from TOP/elm.json";

#[test]
fn the_filters_called_in_turn_give_what_the_command_gives() {
    let (machine, env) = (Machine::new(), Env::default());
    let stages = [
        (mcp_capture::FILTER, SOURCE, Exit::Fine),
        (agent_listing::FILTER, "-", Exit::Fine),
        (tok_count::FILTER, "", Exit::Fine),
        (deferral_resolve::FILTER, "", Exit::Fine),
        (verdict::FILTER, "--unit utf16 --max 100", Exit::Over),
    ];
    let mut stream = Vec::new();
    for (filter, line, exit) in stages {
        let input = Stdin::of_bytes(std::mem::take(&mut stream));
        let args = machine.args(filter.command, line);
        assert_eq!((filter.run)(&args, &env, input, &mut stream).unwrap(), exit);
    }
    let report = String::from_utf8(stream).unwrap();
    let mut records = report.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let total = records.find(|record| record["kind"] == "total").unwrap();
    assert_eq!(total["fully_loaded"], AGENT.len() + TOOL.len());
    assert_eq!(total["per_request"], AGENT.len() + "mcp__elm__prune".len());

    let args = machine.args(&COMMAND, &format!("{SOURCE} --unit utf16 --max 100"));
    let mut out = Vec::new();
    assert_eq!(crate::run(&args, &env, Stdin::of_bytes(""), &mut out).unwrap(), Exit::Over);
    assert_eq!(String::from_utf8(out).unwrap(), report);
}

#[test]
fn the_error_is_that_of_the_first_filter_to_fail() {
    let machine = Machine::new();
    for (flag, said) in [
        ("--config TOP/x", "cannot read"),
        ("--vocab TOP/x", "/x"),
        ("--answer TOP/x", "cannot read"),
        ("--max x", "--max"),
    ] {
        let args = machine.args(&COMMAND, &format!("{SOURCE} {flag}"));
        let mut out = Vec::new();
        let error = crate::run(&args, &Env::default(), Stdin::of_bytes(""), &mut out).unwrap_err();
        assert!(format!("{error:#}").contains(said), "{flag}: {error:#}");
        assert_eq!(out, b"");
    }
}
