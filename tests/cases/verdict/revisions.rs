//! A budget or baseline is judged on today's counting, whichever release saved it.

use super::*;

const OLD_BASELINE: &str = r#"{"kind":"baseline","format":1}
{"kind":"counted","client":"claude-code","unit":"claude","method":null,"mode":null,"crosses":null}
{"kind":"item","client":"claude-code","of":"agent","name":"helper","load":"upfront","per_request":50,"fully_loaded":50}
"#;

const CHANGED: &str = "our counting has changed";

fn at_release(version: &str, prompt: u64) -> Vec<Value> {
    let client = json!({"kind": "client", "client": CLIENT, "version": version});
    usual_and([client, own("prompt", "main", prompt)])
}

/// The whole request is 104 of the user's, the prompt, and about 400 that the API adds.
const OLD_BUDGET: &str = r#"# Agreed in May.
revision = 2
[counted.claude-code]
unit = "claude"
client_version = "2.1.1"
builtin = 2000
[limit.whole]
measure = "whole_request"
max = 2600 # tight
[limit.mine]
measure = "per_request"
max = 500
"#;

#[test]
fn an_update_moves_the_whole_request_by_the_change_in_the_clients_own_load_and_no_more() {
    for (version, growth, status) in [("2.1.1", 0, 0), ("2.1.2", 0, 0), ("2.1.1", 300, 1)] {
        let scratch = Scratch::new();
        scratch.write("project/b", OLD_BUDGET);
        let records = [at_release(version, 9000), vec![item("skill", "new", growth)]].concat();
        judge_in(&scratch, &records, "--budget b")
            .exits(1)
            .complains(CHANGED)
            .complains("--budget b --update");
        let updated = judge_in(&scratch, &records, "--budget b --update").exits(status);
        assert!(!updated.stderr.contains(CHANGED), "{}", updated.stderr);
        let text = scratch.read("project/b");
        for kept in ["# Agreed in May.", "revision = 3", "max = 9600 # tight", "max = 500"] {
            assert!(text.contains(kept), "{kept} in {text}");
        }
    }
}

#[test]
fn the_own_load_is_accepted_once_whatever_was_raised_before_the_update() {
    for (raised, ceiling) in [("mine --to 600", "max = 9600"), ("whole --to 9700", "max = 9700")] {
        let (scratch, records) = (Scratch::new(), at_release("2.1.1", 9000));
        scratch.write("project/b", OLD_BUDGET);
        judge_in(&scratch, &records, &format!("--budget b --raise {raised} --why more"));
        judge_in(&scratch, &records, "--budget b --update").exits(0);
        assert!(scratch.read("project/b").contains(ceiling), "{raised}");
    }
}

#[test]
fn an_update_does_not_accept_an_own_load_that_the_repositorys_settings_swelled() {
    let scratch = Scratch::new();
    scratch.write("project/b", OLD_BUDGET.replace("revision = 2", "revision = 3"));
    judge_in(&scratch, &at_release("2.1.1", 9000), "--budget b --update").exits(1);
}

#[test]
fn an_old_budget_or_baseline_holds_what_its_release_did_not_count() {
    let scratch = Scratch::new();
    scratch.write("project/b", "[limit.x]\nmax = 50\n").write("project/base", OLD_BASELINE);
    let style = with(item("injected", "terse", 300), json!({"of": "style", "since_revision": 2}));
    let records = [item("agent", "helper", 50), style];
    for flags in ["--budget b", "--baseline base --max-increase 0"] {
        assert_eq!(judge_in(&scratch, &records[..1], flags).exits(0).stderr, "");
        judge_in(&scratch, &records, flags).exits(1).complains(CHANGED);
    }
    judge_in(&scratch, &records, "--budget b --update").exits(1);
    judge_in(&scratch, &records, "--budget b --raise x --why style").exits(0);
}

#[test]
fn a_file_of_a_later_revision_is_refused() {
    under_budget(&usual(), "revision = 4\n[limit.x]\nmax = 5000").exits(2).complains("upgrade");
    let scratch = Scratch::new();
    scratch
        .write("project/base", OLD_BASELINE.replace("\"format\":1", "\"format\":1,\"revision\":4"));
    judge_in(&scratch, &usual(), "--baseline base").exits(2).complains("upgrade");
    judge_in(&scratch, &usual(), "--save base").exits(2).complains("not replaced");
}

#[test]
fn lowering_the_revision_by_hand_fails() {
    let scratch = Scratch::new();
    judge_in(&scratch, &usual(), "--budget b.toml --init").exits(0);
    scratch
        .write("project/b.toml", scratch.read("project/b.toml").replacen("revision = 3\n", "", 1));
    judge_in(&scratch, &usual(), "--budget b.toml").exits(1).complains("revision = 3");
}

#[test]
fn another_release_of_the_client_does_not_move_the_limit_on_the_whole_request() {
    let scratch = Scratch::new();
    let run =
        |records: &[Value], flags| judge_in(&scratch, records, &format!("--budget b {flags}"));
    run(&at_release("2.1.1", 2000), "--init --headroom 0").exits(0);
    run(&at_release("2.1.1", 2001), "").exits(1).complains("[whole_request]");
    run(&at_release("2.1.2", 9000), "").exits(0).complains("--client-version claude-code=2.1.1");
    let heavier = [at_release("2.1.2", 10), vec![item("skill", "new", 1)]].concat();
    run(&heavier, "").exits(1).complains("[whole_request]");

    run(&at_release("2.1.2", 9000), "--update").exits(0);
    run(&at_release("2.1.2", 9001), "").exits(1);
}
