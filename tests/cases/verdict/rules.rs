//! Rules in jq.

use super::*;

fn assert_on(records: &[Value], code: &str) -> Outcome {
    Scratch::new().run("verdict", &["--assert", code], framed(records))
}

#[test]
fn a_rule_sees_totals_items_and_servers() {
    for code in [
        ".per_request == 104 and .fully_loaded <= 1000 and .mode == \"defers-all\"",
        "[.items[] | select(.kind == \"tool\") | .fully_loaded] == [50, 900]",
        ".servers | map({name, tools, per_request}) == [{name: \"s\", tools: 2, per_request: 54}]",
    ] {
        assert_on(&usual(), code).exits(0);
    }
    assert_on(&usual(), "all(.items[]; .fully_loaded < 900)").exits(1).complains("is false");
}

#[test]
fn only_exactly_one_true_passes() {
    for (code, said) in [
        ("empty", "no result"),
        ("true, true", "several"),
        ("repeat(true)", "several"),
        ("1", "true or false"),
        ("\"true\"", "true or false"),
        ("null", "true or false"),
        ("halt", "halt"),
        ("true, halt", "halt"),
        ("true, error(\"late\")", "late"),
        ("env | true", "repeatable"),
        (".tools <", "expected"),
        (".per_reqest <= 100", "did you mean `per_request`?"),
        (".room.low <= 100", "needs a number, and got null"),
        ("100 >= .version", "needs a number, and got null"),
        ("all(.changes[]; .fully_loaded < 5)", "--baseline"),
        (".changes | length == 0", "--baseline"),
        ("all(.servers[]; .load != \"upfront\")", "no `load` at that level"),
    ] {
        assert_on(&usual(), code).exits(2).complains(said);
    }
}

#[test]
fn a_rule_that_runs_away_is_stopped() {
    let deep = format!("{}true{}", "(".repeat(30_000), ")".repeat(30_000));
    for code in ["last(repeat(1))", "def f: 1 + f; f", "\"x\" * 4000000000 | length > 0", &deep] {
        assert_on(&usual(), code).exits(2).complains("did not finish");
    }
}

#[test]
fn a_rule_over_a_floor_never_passes_and_fails_only_if_more_would_not_help() {
    let floor = usual_and([server("dead", "failed")]);
    for (code, status) in [
        ("true", 2),
        (".fully_loaded < 5000", 2),
        (".tools > 5", 2),
        (".tools == 6", 2),
        (".fully_loaded < 5", 1),
    ] {
        assert_on(&floor, code).exits(status);
    }
    assert_on(&[posture("defers-all")], "true").exits(2);
}

#[test]
fn a_rule_over_a_range_must_agree_at_both_ends() {
    let guess = [estimated(item("agent", "a", 100), 90, 120)];
    for (max, status) in [(89, 1), (110, 2), (120, 0)] {
        assert_on(&guess, &format!(".fully_loaded <= {max}")).exits(status);
        assert_on(&guess, &format!("all(.items[]; .per_request <= {max})")).exits(status);
    }
    let undecided = [posture("threshold"), tool("s/a", 900, "threshold")];
    assert_on(&undecided, ".crosses != true").exits(2);
    assert_on(&undecided, "all(.items[]; .load != \"upfront\")").exits(2);
}

#[test]
fn a_named_rule_has_its_message_and_level() {
    let budget = "[rule.few]\nassert = '.tools < 2'\nmessage = 'one tool is enough'\n";
    under_budget(&usual(), budget).exits(1).complains("[few] one tool is enough");
    under_budget(&usual(), &format!("{budget}level = 'warn'")).exits(0).complains("warn: [few]");
    under_budget(&usual(), "[rule.x]\nassert = '.tols < 2'\nlevel = 'warn'").exits(2);
}

#[test]
fn every_field_that_a_rule_sees_can_be_named_and_is_in_the_manual() {
    let terms = json!({
        "threshold_share": 0.1, "auto_compact_threshold": 9000, "own_cost": {"source": "a test"},
    });
    let records =
        [with(posture("threshold"), terms), server("s", "measured"), tool("s/a", 9, "threshold")];
    let scratch = Scratch::new();
    judge_in(&scratch, &usual(), "--save base").exits(0);
    let ask = |code: &str| {
        scratch.run("verdict", &["--baseline", "base", "--assert", code], framed(&records))
    };
    // An error's text is cut short, so the names are asked for a few at a time.
    let names = |from| {
        let code = format!(
            "[.. | objects | keys[]] | unique[{from}:{from} + 10] | error(\"<\\(join(\" \"))>\")"
        );
        let stderr = ask(&code).stderr;
        stderr.rsplit(['<', '>']).nth(1).unwrap().to_owned() + " "
    };
    let names: String = (0..80).step_by(10).map(names).collect();
    let manual = std::fs::read_to_string(tare_tests::checkout().join("man/verdict.1")).unwrap();
    let words: Vec<&str> = manual.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
    assert!(names.split_whitespace().count() > 40, "{names}");
    for name in names.split_whitespace() {
        assert!(words.contains(&name), "the manual lacks {name}");
    }
    let all: Vec<String> = names.split_whitespace().map(|name| format!(".{name}?")).collect();
    ask(&format!("[{}] | true", all.join(", "))).exits(0);
}
