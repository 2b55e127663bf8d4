//! Totals, and each way in which `--max` could pass when it should not.

use std::process::Stdio;

use super::*;

#[test]
fn a_deferred_tool_costs_its_name_and_fully_loaded_its_definition_alone() {
    let outcome = judge(&usual()[..4], "").exits(0);
    assert_eq!(totals(&outcome), [54, 950]);
    assert_eq!(outcome.named("cost", "b")["per_request"], 4);
    assert_eq!(outcome.one("total")["unit"], "claude");
}

#[test]
fn the_overhead_is_shown_once_and_is_in_no_total() {
    let tools = ["s/a", "s/b", "s/c", "s/d"].map(|name| tool(name, 20, "upfront"));
    let records = [&[posture("loads-upfront")], &tools[..]].concat();
    let outcome = judge(&records, "");
    assert_eq!(totals(&outcome), [80, 80]);
    assert_eq!(outcome.one("total")["overhead"], json!({"low": 286, "high": 286}));
    assert_eq!(judge(&records, "--format table --verbose").stdout.matches("286").count(), 1);
}

#[test]
fn a_limit_holds_up_to_and_including_its_number() {
    for (flags, code) in [
        ("--max 1000", 0),
        ("--max=999", 1),
        ("--max-per-request 104", 0),
        ("--max-per-request=103", 1),
        ("--max 0.5%", 0),
        ("--max 0.4999%", 1),
        ("--unit o200k --max 500", 0),
        ("--unit o200k --max 499", 1),
    ] {
        judge(&usual(), flags).exits(code);
    }
}

#[test]
fn a_failure_says_what_is_over_by_how_much_and_what_is_heaviest() {
    let outcome = judge(&usual(), "--max 997").exits(1).complains("3 over the limit of 997");
    assert_eq!(outcome.one("check")["over_by"], 3);
    outcome.complains("heaviest: s/b 900, s/a 50, helper 50");
}

#[test]
fn chars4_is_rounded_once_and_its_rows_still_add_up() {
    // 3 UTF-16 units each: 9 in all is 3, and 15 is 4 where rounding each row would give 5.
    let agents = ["a", "b", "c", "d", "e"].map(|name| item("agent", name, 1));
    let outcome = judge(&agents, "--unit chars4 --max 4").exits(0);
    assert_eq!(totals(&outcome), [4, 4]);
    assert_eq!(
        outcome.all("cost").iter().flat_map(|it| it["fully_loaded"].as_u64()).sum::<u64>(),
        4
    );
}

#[test]
fn a_floor_never_passes_and_fails_once_it_is_over() {
    let statuses = ["incomplete", "unapproved", "auth-required", "timeout", "failed"];
    let for_all = json!({"kind": "warning", "message": "unreadable", "floor": true});
    for gap in statuses.map(|it| server("dead", it)).into_iter().chain([broken_file(), for_all]) {
        let records = usual_and([gap]);
        assert_eq!(judge(&records, "").exits(0).one("total")["floor"], true);
        judge(&records, "--max 99999").exits(2);
        judge(&records, "--max 999 --max-per-request 99999").exits(1);
    }
    for status in ["dynamic", "disabled"] {
        judge(&usual_and([server("other", status)]), "--max 1000").exits(0);
    }
    judge(&[server("dead", "failed")], "--max 10").exits(2).complains("server dead");
}

#[test]
fn a_limit_within_an_estimate_is_unknown() {
    let records = [estimated(item("agent", "a", 100), 90, 120)];
    for (max, code) in [(89, 1), (90, 2), (100, 2), (119, 2), (120, 0)] {
        judge(&records, &format!("--max {max}")).exits(code);
    }
}

#[test]
fn an_unknown_load_is_judged_at_both_ends() {
    let records = [posture("setting-unresolved"), tool("s/a", 900, "unknown")];
    for (flags, code) in [("3", 1), ("4", 2), ("899", 2), ("900", 0)] {
        judge(&records, &format!("--max-per-request {flags}")).exits(code);
    }
    assert_eq!(judge(&records, "--max 900").exits(0).one("total")["per_request_range"]["low"], 4);
}

#[test]
fn counts_of_another_tokenizer_are_not_judged() {
    let older = json!({"methods": {"claude": "ctok-1.3.0/claude-3"}});
    let agent = item("agent", "a", 10);
    for records in [
        [with(posture("defers-all"), json!({"stale_counts": true})), agent.clone()],
        [with(posture("defers-all"), json!({"model": "claude-haiku-4-5"})), agent.clone()],
        [with(item("agent", "b", 10), older), agent],
    ] {
        judge(&records, "--max 99999").exits(2);
        judge(&records, "--max 1").exits(2);
        judge(&records, "--unit o200k --max 99999").exits(0);
    }
}

#[test]
fn a_missing_filter_is_named() {
    for (field, filter) in [("tokens", "tok-count"), ("load", "deferral-resolve")] {
        let mut records = usual();
        records[3].as_object_mut().unwrap().remove(field);
        judge(&records, "--max 99999").exits(2).complains(filter);
        assert!(judge(&records, "").exits(0).one("total")["doubts"].to_string().contains(filter));
    }
    judge(&usual(), "--unit bytes --max 99999").exits(2).complains("tok-count --unit bytes");
}

#[test]
fn an_excluded_item_needs_no_count_and_costs_nothing() {
    let dropped = json!({"kind": "agent", "client": CLIENT, "name": "x", "load": "excluded"});
    let outcome = judge(&usual_and([dropped, tool("s/denied", 700, "excluded")]), "--max 1000");
    assert_eq!(outcome.exits(0).named("cost", "denied")["fully_loaded"], 0);
}

#[test]
fn a_stream_that_is_empty_cut_or_without_items_does_not_pass() {
    let scratch = Scratch::new();
    let whole = framed(&usual());
    let cut = &whole[..whole.trim_end().rfind('\n').unwrap()];
    for input in ["", cut, &framed(&[]), &framed(&usual()[..2])] {
        scratch.run("verdict", &["--max", "99999", "--partial"], input).exits(2);
    }
}

#[test]
fn a_stream_without_frames_is_reported_but_judged_only_on_request() {
    let (scratch, input) = (Scratch::new(), unframed(&usual()));
    assert_eq!(scratch.run("verdict", &[], &input).exits(0).one("total")["partial"], true);
    scratch.run("verdict", &["--max", "99999"], &input).exits(2).complains("--partial");
    scratch.run("verdict", &["--max", "1000", "--partial"], &input).exits(0);
}

#[test]
fn clients_are_never_added_together() {
    let other = with(tool("s/a", 1800, "upfront"), json!({"client": "unknown"}));
    let outcome = judge(&usual_and([other]), "--max 1000").exits(0);
    let second = &outcome.all("total")[1];
    assert_eq!((&second["unit"], &second["fully_loaded"]), (&json!("o200k"), &json!(900)));
}

#[test]
fn joined_streams_of_one_client_must_agree_and_not_overlap() {
    let scratch = Scratch::new();
    let joined = |second: &[Value]| scratch.run("verdict", &[], framed(&usual()) + &framed(second));
    joined(&usual()).exits(2).complains("in two streams");
    joined(&[posture("loads-upfront")]).exits(2).complains("contradicts");
    let outcome = joined(&[posture("defers-all"), item("skill", "x", 7)]).exits(0);
    assert_eq!(totals(&outcome), [111, 1007]);
}

#[test]
fn two_items_of_one_name_both_count() {
    judge(&usual_and([tool("s/a", 50, "upfront")]), "--max 1049").exits(1);
}

#[test]
fn a_count_that_is_no_count_is_refused_with_its_line() {
    for count in [json!(u64::MAX), json!(-1), json!(1.5), json!("9"), json!(null)] {
        let odd = with(item("agent", "x", 1), json!({"tokens": {"upfront": {"claude": count}}}));
        judge(&usual_and([odd]), "--max 99999").exits(2).complains("<stdin>:7");
    }
}

#[test]
fn no_flag_is_silently_ignored() {
    for flags in [
        "--max",
        "--max=-1",
        "--max NaN",
        "--max inf%",
        "--max 1e9",
        "--max 18446744073709551616",
        "--budget",
        "--budget=3000",
        "--max-increase 5",
        "--baseline=missing --max-increase=5",
        "--init",
        "--raise x --budget b",
        "--why x",
        "--budget b --init --save b",
        "--replaces 5",
        "--price 5",
        "--turns 5 --price NaN",
        "--turns=-5",
        "--turns 5 --cache-hit-rate 75",
        "--turns 5 --cache-hit-rate 0.5 --no-cache",
        "--allow nobody=5",
    ] {
        judge(&usual(), flags).exits(2).complains("verdict: ");
    }
}

#[test]
fn the_status_is_kept_when_the_reader_has_gone() {
    let scratch = Scratch::new();
    scratch.write("project/s", framed(&usual()));
    for format in ["ndjson", "table", "csv", "markdown", "badge"] {
        for (max, code) in [("1", 1), ("1000", 0)] {
            let (reader, writer) = std::io::pipe().unwrap();
            drop(reader);
            let mut command = scratch.command("verdict");
            command
                .args(["s", "--max", max, "--format", format])
                .stdout(writer)
                .stderr(Stdio::null());
            assert_eq!(command.status().unwrap().code(), Some(code), "{format}");
        }
    }
}

#[test]
fn records_of_other_kinds_are_passed_on() {
    let note = json!({"kind": "note", "anything": [1]});
    assert_eq!(judge(&usual_and([note.clone()]), "").one("note"), note);
}

#[test]
fn a_kind_that_is_not_known_is_no_zero() {
    let novel = item("connector", "mail", 9999);
    for lacking in [None, Some("load"), Some("tokens"), Some("client")] {
        let mut novel = novel.clone();
        novel.as_object_mut().unwrap().retain(|field, _| Some(field.as_str()) != lacking);
        judge(&usual_and([novel]), "--max 5000").exits(2).complains("`connector`");
    }
    judge(&usual_and([with(novel, json!({"load": "excluded"}))]), "--max 1000").exits(0);
}
