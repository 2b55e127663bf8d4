//! Change against a baseline.

use super::*;

fn since(before: &[Value], now: &[Value], flags: &str) -> Outcome {
    let scratch = Scratch::new();
    judge_in(&scratch, before, "--save base").exits(0);
    judge_in(&scratch, now, &format!("--baseline base {flags}"))
}

fn changes(outcome: &Outcome) -> Vec<String> {
    let line = |it: &Value| {
        let fields =
            ["name", "change", "per_request", "fully_loaded"].map(|key| it[key].to_string());
        fields.join(" ").replace('"', "")
    };
    outcome.all("change").iter().map(line).collect()
}

#[test]
fn a_baseline_is_sorted_and_holds_no_path() {
    let scratch = Scratch::new();
    let mut records = usual();
    records[4]["path"] = "/home/someone/helper.md".into();
    judge_in(&scratch, &records, "--save one").exits(0);
    records.reverse();
    judge_in(&scratch, &records, "--save two").exits(0);
    let text = scratch.read("project/one");
    assert_eq!(text, scratch.read("project/two"));
    assert!(text.lines().count() == 5 && !text.contains("someone"), "{text}");
}

#[test]
fn each_kind_of_change_is_shown_down_to_the_tool() {
    let now = [
        posture("defers-all"),
        tool("s/a", 60, "upfront"),
        tool("s/b", 800, "deferred"),
        tool("s/c", 30, "deferred"),
    ];
    let outcome = since(&usual(), &now, "").exits(0);
    let expected = ["helper removed -50 -50", "a grown 10 10", "b shrunk 0 -100", "c added 4 30"];
    assert_eq!(changes(&outcome), expected);
    assert_eq!(
        outcome.one("total")["increase"],
        json!({"per_request": -36, "fully_loaded": -110, "on_use": 0})
    );
    assert_eq!(changes(&since(&usual(), &usual(), "--max-increase 0").exits(0)), [""; 0]);
}

#[test]
fn growth_cannot_hide_behind_deferral() {
    let now = usual_and([tool("s/c", 100, "deferred")]);
    for (max, code) in [("100", 0), ("99", 1), ("10%", 0), ("9.9%", 1)] {
        since(&usual(), &now, &format!("--max-increase={max}")).exits(code);
    }
}

#[test]
fn a_servers_instructions_are_an_increase() {
    let instructions = with(item("instructions", "s", 6001), json!({"server": "s"}));
    since(&usual(), &usual_and([instructions]), "--max-increase 0").exits(1).complains("+6,001");
}

#[test]
fn a_flip_of_the_mode_is_a_change_of_its_own() {
    let mut now = usual();
    now[0] = posture("loads-upfront");
    now[3]["load"] = "upfront".into();
    let outcome = since(&usual(), &now, "--max-increase 895").exits(1);
    assert_eq!(changes(&outcome), ["mode flipped null null", "b flipped 896 0"]);
    assert_eq!(outcome.named("change", "mode")["from"], "defers-all");
}

#[test]
fn a_server_that_stopped_answering_is_not_a_saving() {
    for gap in [server("s", "timeout"), broken_file()] {
        let mut now = vec![posture("defers-all"), gap, item("agent", "helper", 50)];
        let outcome = since(&usual(), &now, "--max-increase 0").exits(2);
        assert_eq!(changes(&outcome), ["a unmeasured null null", "b unmeasured null null"]);
        now.push(item("skill", "new", 1));
        since(&usual(), &now, "--max-increase 0").exits(1);
    }
}

#[test]
fn going_to_or_from_an_allowance_is_not_a_saving() {
    let silent = [posture("defers-all"), server("s", "auth-required"), item("agent", "helper", 51)];
    since(&usual(), &silent, "--allow s=10 --max-increase 0").exits(1);
    let scratch = Scratch::new();
    judge_in(&scratch, &silent, "--allow s=5000 --save base").exits(0);
    judge_in(&scratch, &silent, "--allow s=5000 --baseline base --max-increase 0").exits(0);
    let answering = usual_and([item("skill", "new", 2)]);
    judge_in(&scratch, &answering, "--baseline base --max-increase 0").exits(1);
}

#[test]
fn a_client_that_vanished_is_unknown_and_a_new_one_is_growth() {
    let both = usual_and([with(item("memory", "AGENTS.md", 10), json!({"client": "unknown"}))]);
    since(&both, &usual(), "--max-increase 99").exits(2).complains("--client unknown");
    since(&usual(), &both, "--max-increase 4").exits(1);
}

#[test]
fn a_source_that_is_left_out_of_the_pipe_is_not_a_saving() {
    let scratch = Scratch::new();
    judge_in(&scratch, &usual(), "--save base").exits(0);
    for (ran, missing) in [("mcp-capture", "agent-listing"), ("agent-listing", "mcp-capture")] {
        let stream = framed(&usual()[..3]).replace("\"test\"", &format!("\"{ran}\""));
        scratch
            .run("verdict", &["--baseline", "base", "--max-increase", "0"], stream)
            .exits(2)
            .complains(missing);
    }
}

#[test]
fn another_unit_or_method_is_refused_with_the_reason() {
    since(&usual(), &usual(), "--unit o200k").exits(2).complains("give --unit claude");
    let guess = [estimated(item("agent", "helper", 50), 40, 60)];
    since(&usual(), &guess, "--max-increase 99999").exits(2).complains("counted by ctok-1.3.0");
}

#[test]
fn only_the_estimates_that_changed_are_in_doubt() {
    let before = [estimated(item("agent", "a", 1000), 800, 1200)];
    since(&before, &before, "--max-increase 0").exits(0);
    let now = [before[0].clone(), estimated(item("agent", "b", 10), 8, 12)];
    for (max, code) in [(7, 1), (8, 2), (12, 0)] {
        since(&before, &now, &format!("--max-increase {max}")).exits(code);
    }
}

#[test]
fn while_deferral_is_undecided_a_small_change_may_be_a_large_one() {
    let before =
        vec![posture("threshold"), tool("s/a", 9000, "threshold"), tool("s/b", 10, "threshold")];
    since(&before, &before, "--max-increase 0").exits(0);
    since(&before, &before[..2], "--max-increase 100").exits(2);
}

#[test]
fn a_baseline_is_never_replaced_from_less_than_the_truth() {
    let scratch = Scratch::new();
    judge_in(&scratch, &usual(), "--save base").exits(0);
    let saved = scratch.read("project/base");
    let grown = usual_and([item("skill", "new", 1)]);
    judge_in(&scratch, &usual_and([server("dead", "failed")]), "--save base").exits(2);
    judge_in(&scratch, &[posture("defers-all")], "--save base").exits(2);
    scratch.run("verdict", &["--save", "base"], unframed(&grown)).exits(2);
    judge_in(&scratch, &grown, "--baseline base --max-increase 0 --save base").exits(1);
    assert_eq!(scratch.read("project/base"), saved);
}

#[test]
fn a_damaged_baseline_is_refused() {
    let scratch = Scratch::new();
    judge_in(&scratch, &usual(), "--save base").exits(0);
    let saved = scratch.read("project/base");
    for (text, said) in [
        (format!("{saved}{}\n", saved.lines().last().unwrap()), "base:6: this item is there twice"),
        (format!("{saved}<<<<<<< HEAD\n"), "base:6"),
        (saved.replace("\"format\":1", "\"format\":2"), "upgrade"),
        (framed(&usual()), "not a baseline"),
        (String::new(), "not a baseline"),
    ] {
        judge_in(scratch.write("project/base", text), &usual(), "--baseline base")
            .exits(2)
            .complains(said);
    }
}

#[test]
fn save_replaces_nothing_but_a_baseline() {
    let scratch = Scratch::new();
    let later = "{\"kind\":\"baseline\",\"format\":2}\n".to_owned();
    for text in ["# Rules\n".to_owned(), "{\"a\": 1}".to_owned(), framed(&usual()), later] {
        scratch.write("project/file", &text);
        judge_in(&scratch, &usual(), "--save file").exits(2).complains("file");
        assert_eq!(scratch.read("project/file"), text);
    }
    judge_in(&scratch, &usual(), "--save base").exits(0);
    let saved = scratch.read("project/base");
    let in_conflict = format!("<<<<<<< HEAD\n{saved}=======\n");
    for old in [Vec::new(), in_conflict.into_bytes(), tare_tests::utf16(&saved)] {
        judge_in(scratch.write_bytes("project/base", &old), &usual(), "--save base").exits(0);
        assert_eq!(scratch.read("project/base"), saved);
    }
}
