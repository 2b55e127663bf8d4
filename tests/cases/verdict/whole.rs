//! The whole request: the client's own load, the API's overhead, and a real request's bill.

use super::*;

fn real(billed: Value) -> Vec<Value> {
    let request = json!({"kind": "request", "client": CLIENT, "api": "anthropic", "system": true});
    let question = with(item("message", "1", 30), json!({"of": "user"}));
    whole_and([with(request, json!({"billed": billed})), question])
}

#[test]
fn the_whole_request_is_the_sum_of_its_three_parts() {
    let outcome = judge(&whole_and([]), "").exits(0);
    let total = outcome.one("total");
    assert_eq!(totals(&outcome), [104, 1000], "these hold only what the user added");
    assert_eq!(total["builtin"], 2000 + 600 + 4);
    let overhead = total["overhead"]["low"].as_u64().unwrap();
    assert!(overhead >= 286 + 94, "for tools, and for deferred tools: {overhead}");
    assert_eq!(total["whole_request"], 104 + 2604 + overhead);
    assert_eq!([&total["conversation"], &total["billed"]], [&Value::Null; 2]);
}

#[test]
fn the_whole_request_is_held_up_to_and_including_its_number() {
    // In UTF-16 units, to which no API adds: 3 * (104 + 2604).
    for (max, code) in [(8124, 0), (8123, 1)] {
        judge(&whole_and([]), &format!("--unit utf16 --max-whole {max}")).exits(code);
        let budget = format!("[limit.x]\nmeasure = 'whole_request'\nunit = 'utf16'\nmax = {max}");
        under_budget(&whole_and([]), &budget).exits(code);
    }
    judge(&whole_and([]), "--max 1000 --max-per-request 104").exits(0);
}

#[test]
fn without_the_clients_own_load_the_whole_request_is_not_known() {
    assert_eq!(judge(&usual(), "").one("total")["whole_request"], Value::Null);
    judge(&usual(), "--max-whole 99999").exits(2);
    judge(&usual(), "--max-whole 103").exits(1);
    let for_another_model = json!({"methods": {"claude": "ctok-1.3.0/claude-3"}});
    let records = usual_and([with(own("prompt", "main", 10), for_another_model)]);
    judge(&records, "--max-whole 99999").exits(2).complains("another tokenizer");
    judge(&records, "--max 1000").exits(0);
}

#[test]
fn a_client_with_nothing_set_up_still_has_a_whole_request() {
    let bare = [posture("defers-all"), own("prompt", "main", 2000)];
    judge(&bare, "--unit utf16 --max-whole 6000").exits(0);
    judge(&bare, "--max 6000").exits(2).complains("no items");
}

#[test]
fn the_clients_items_are_listed_only_on_request() {
    let scratch = Scratch::new();
    for (flag, items) in [("", 3), ("--builtin", 6)] {
        let run = |flags: &str| judge_in(&scratch, &whole_and([]), &format!("{flag} {flags}"));
        assert_eq!(run("").all("cost").len(), items);
        assert_eq!(run("--format csv").stdout.lines().count(), 1 + items);
        run(&format!("--assert=(.items|length)=={items}")).exits(0);
        run("--unit utf16 --save base").exits(0);
        assert_eq!(scratch.read("project/base").matches("\"item\"").count(), items);
    }
}

#[test]
fn a_baseline_holds_the_whole_request_only_if_it_was_saved_with_it() {
    let swollen = whole_and([own("prompt", "workflow-guide", 4376)]);
    for (flag, code) in [("", 0), ("--builtin", 1)] {
        let scratch = Scratch::new();
        judge_in(&scratch, &whole_and([]), &format!("--save base {flag}")).exits(0);
        judge_in(&scratch, &whole_and([]), "--baseline base --max-increase 0").exits(0);
        judge_in(&scratch, &swollen, "--baseline base --max-increase 4376").exits(0);
        judge_in(&scratch, &swollen, "--baseline base --max-increase 4375").exits(code);
    }
}

#[test]
fn what_is_not_known_of_the_apis_overhead_is_the_same_on_both_sides() {
    let unrecorded = with(posture("defers-all"), json!({"model": "claude-opus-9"}));
    let records = |load| [unrecorded.clone(), own("tool", "Read", 600), tool("s/a", 4, load)];
    let scratch = Scratch::new();
    judge_in(&scratch, &records("upfront"), "--save base --builtin").exits(0);
    // The first deferred tool adds up to 94, whatever the API adds for using tools at all.
    for (max, code) in [(94, 0), (93, 2)] {
        let flags = format!("--baseline base --max-increase {max}");
        judge_in(&scratch, &records("deferred"), &flags).exits(code);
    }
}

#[test]
fn a_range_that_is_the_same_on_both_sides_is_no_change() {
    let range = json!({"ranges": {"upfront": {"claude": {"low": 50, "high": 900}}}});
    let records = whole_and([with(own("prompt", "git-status", 100), range)]);
    let scratch = Scratch::new();
    judge_in(&scratch, &records, "--save base --builtin").exits(0);
    judge_in(&scratch, &records, "--baseline base --max-increase 0").exits(0);
    judge_in(&scratch, &whole_and([]), "--baseline base --max-increase 0").exits(0);
}

#[test]
fn a_new_client_grows_by_its_own_load_too() {
    let scratch = Scratch::new();
    judge_in(&scratch, &whole_and([]), "--unit utf16 --save base --builtin").exits(0);
    let both = whole_and([with(own("prompt", "main", 100), json!({"client": "codex"}))]);
    for (max, code) in [(299, 1), (300, 0)] {
        let flags = format!("--unit utf16 --baseline base --max-increase {max}");
        judge_in(&scratch, &both, &flags).exits(code);
    }
}

#[test]
fn the_room_is_what_the_whole_request_leaves() {
    let mut records = whole_and([]);
    let estimate = json!({"system_prompt": 7777, "source": "its own estimate"});
    let more = json!({"auto_compact_threshold": 100_000, "own_cost": estimate});
    records[0] = with(posture("defers-all"), more);
    let total = judge(&records, "").one("total");
    assert_eq!(total["room"]["high"], 100_000 - total["whole_request"].as_u64().unwrap());
    assert_eq!(total["own_cost"]["system_prompt"], 7777);
}

#[test]
fn a_real_request_is_set_beside_its_bill() {
    let total = judge(&real(Value::Null), "").one("total");
    assert_eq!([&total["conversation"], &total["per_request"]], [30, 104]);
    let ours = total["whole_request"].as_u64().unwrap() + 30;
    for (billed, said) in [(ours, "the same"), (ours + 7, "7 less"), (ours - 9, "9 more")] {
        assert_eq!(judge(&real(billed.into()), "").one("total")["billed"], billed);
        let table = judge(&real(billed.into()), "--format table --verbose").stdout;
        assert!(table.contains(&format!("which is {said}")), "{table}");
    }
}

#[test]
fn what_a_real_request_does_not_show_spoils_only_its_own_figure() {
    let image = json!({"kind": "message", "client": CLIENT, "name": "2", "uncounted": true});
    let name_only = with(tool("s/c", 0, "deferred"), json!({"tokens": {"deferred": counts(4)}}));
    let records = [real(Value::Null), vec![image, name_only]].concat();
    let total = judge(&records, "").one("total");
    assert_eq!(total["floors"], json!(["fully_loaded", "conversation"]));
    judge(&records, "--max-per-request 108 --max-whole 9999").exits(0);
    judge(&records, "--max 9999").exits(2).complains("only the name of 1 deferred tool");
}

#[test]
fn the_table_leads_with_the_whole_request_and_ranks_by_what_is_paid() {
    let table = judge(&whole_and([]), "--format table --verbose").stdout;
    let at = |text| table.find(text).unwrap_or_else(|| panic!("no {text:?} in:\n{table}"));
    let order = [
        "Whole request",
        "What the client adds",
        "Bash",
        "WebFetch",
        "What you added",
        "s/a",
        "s/b",
    ];
    assert!(order.map(at).is_sorted(), "{table}");
}

#[test]
fn the_model_picks_the_unit_and_a_saved_gate_keeps_its_own() {
    let client =
        json!({"kind": "client", "client": "opencode", "model": "anthropic/claude-opus-5"});
    let records = [client, with(item("memory", "AGENTS.md", 100), json!({"client": "opencode"}))];
    assert_eq!(judge(&records, "--max 99").exits(1).one("total")["unit"], "claude");
    under_budget(&records, "[limit.x]\nmax = 50").exits(0);
    under_budget(&records, "revision = 2\n[limit.x]\nmax = 99").exits(1);
    let scratch = Scratch::new();
    judge_in(&scratch, &records, "--unit o200k --save base").exits(0);
    let outcome = judge_in(&scratch, &records, "--baseline base --max-increase 0").exits(0);
    assert_eq!(outcome.one("total")["unit"], "o200k");
}
