//! The report on `turn` and `spend` records, and the bill of a prediction that they give.

use super::*;

fn place(session: &str, agent: Option<&str>) -> Value {
    json!({"client": CLIENT, "project": format!("/{session}"), "session": session, "agent": agent, "agent_id": agent})
}

fn turn(place: &Value, day: u8, billed: u64, dollars: f64) -> Value {
    let date = format!("2026-12-{day:02}T10:00:00Z");
    with(
        place.clone(),
        json!({"kind": "turn", "date": date, "billed": billed, "output": 10, "dollars": dollars}),
    )
}

fn spend(
    place: &Value,
    cause: &str,
    name: &str,
    [tokens, requests]: [i64; 2],
    dollars: f64,
) -> Value {
    let figures = json!({"tokens": tokens, "requests": requests, "carried": tokens * requests, "dollars": dollars});
    let opening = ["client", "added", "fixed"].contains(&cause);
    with(
        with(place.clone(), figures),
        json!({"kind": "spend", "cause": cause, "name": name, "opening": opening}),
    )
}

/// $10 in all, over ten days: $8 in a main conversation, $1.50 in a subagent and $0.50 on the side.
fn history() -> Vec<Value> {
    let (main, explore) = (place("a", None), place("b", Some("Explore")));
    let rewrite =
        json!({"rewritten": 20_000, "rewritten_after": "pause", "rewritten_dollars": 0.75});
    vec![
        turn(&main, 1, 20_000, 3.0),
        with(turn(&main, 2, 50_000, 5.0), rewrite),
        spend(&main, "client", "Bash", [15_000, 2], 2.0),
        spend(&main, "added", "CLAUDE.md", [5_000, 2], 1.0),
        with(spend(&main, "result", "Read", [30_100, 1], 4.1), json!({"detail": "big.log"})),
        spend(&main, "output", "", [0, 2], 1.0),
        spend(&main, "unexplained", "", [-100, 1], -0.1),
        spend(&main, "side", "compact", [1_000, 1], 0.5),
        turn(&explore, 10, 10_000, 1.5),
        spend(&explore, "client", "Bash", [10_000, 1], 1.5),
    ]
}

fn report(records: &[Value], args: &[&str]) -> Outcome {
    Scratch::new().run(
        "verdict",
        args,
        String::from_iter(records.iter().map(|it| format!("{it}\n"))),
    )
}

#[test]
fn one_screen_has_the_bill_its_causes_and_what_to_do() {
    let table = report(&history(), &["--format=table"]).exits(0).stdout;
    let plain = table.split_whitespace().collect::<Vec<_>>().join(" ");
    for words in [
        "2026-12-01 to 2026-12-10 · 2 sessions · 3 requests",
        "$10.00 at list prices, for 81,000 tokens in and 30 out. The fixed load was 45.0% of the dollars.",
        "Tool results 30,100 41.0% $4.10",
        "Not explained -100 -1.0% -$0.10",
        "Read big.log 30,100 × 1 41.0% $4.10",
        "Explore 10,000 × 1 15.0% $1.50",
        "$4.10 Have Read return less: 1 result of 5,000 tokens or more $3.00 Cut the fixed load",
    ] {
        assert!(plain.contains(words), "{words}\n{table}");
    }
    assert!(
        table.lines().count() <= 30 && table.lines().all(|it| it.chars().count() <= 80),
        "{table}"
    );
    assert!(report(&history(), &["--format=table", "--top=4"]).stdout.contains("$0.75  Clear"));

    let long = [history(), vec![turn(&place("a", None), 3, 1, 90.0)]].concat();
    assert!(report(&long, &["--format=markdown"]).stdout.contains("a small part"));
}

#[test]
fn every_way_of_adding_up_comes_to_the_bill() {
    for (by, first, dollars) in [
        ("cause", "result", 4.1),
        ("tool", "(no tool)", 5.9),
        ("agent", "(main)", 8.5),
        ("project", "/a", 8.5),
        ("session", "a", 8.5),
        ("day", "2026-12-01", 3.0),
    ] {
        let outcome = report(&history(), &["--by", by]).exits(0);
        let groups = outcome.all("group");
        assert_eq!((&groups[0]["name"], &groups[0]["dollars"]), (&first.into(), &dollars.into()));
        let sum = |field: &str| groups.iter().map(|it| it[field].as_f64().unwrap()).sum::<f64>();
        assert!((sum("dollars") - 10.0).abs() < 1e-9 && sum("carried") == 81_000.0, "{by}");
        assert_eq!(
            (outcome.all("turn").len(), &outcome.one("spent")["billed"]),
            (3, &80_000.into())
        );
    }
    judge(&usual(), "--by cause").exits(2).complains("--spent");
}

#[test]
fn a_spreadsheet_has_no_formula_and_no_zero_for_an_unknown_price() {
    let other = place("c", None);
    let unpriced = |record| with(record, json!({"dollars": null}));
    let mut records = history();
    records.extend(
        [turn(&other, 3, 19_000, 0.0), spend(&other, "result", "=cmd()", [19_000, 1], 0.0)]
            .map(unpriced),
    );
    let sheet = report(&records, &["--format=csv"]).exits(0).stdout;
    assert!(sheet.starts_with("cause,name,server,plugin,agent,carried,dollars,share\n"), "{sheet}");
    assert!(sheet.ends_with("result,'=cmd(),,,,19000,,0.190000\n"), "{sheet}");
    assert!(report(&records, &["--format=table"]).stdout.contains("At least $10.00"));
    report(&records, &["--assert", ".dollars < 50"]).exits(2);
}

#[test]
fn a_rule_passes_only_on_what_is_certain() {
    let under =
        |most: u64| format!("all(.items[] | select(.cause == \"result\"); .tokens < {most})");
    let check = |records: &[Value], rule: &str| report(records, &["--assert", rule]);
    check(&history(), &under(40_000)).exits(0);
    check(&history(), &under(30_000)).exits(1).complains("is false");
    check(&history(), ".dollars <= 10 and .causes.typed.carried == 0").exits(0);
    check(&history(), ".dolars < 11").exits(2).complains("did you mean `dollars`");

    let gap = json!({"kind": "warning", "by": "session-split", "floor": true, "message": "line 9 is damaged"});
    let damaged = [history(), vec![gap]].concat();
    check(&damaged, &under(40_000)).exits(2).complains("line 9 is damaged");
    check(&damaged, &under(30_000)).exits(1);
    check(&damaged, ".requests > 3").exits(2);

    let turns = Vec::from_iter(history().into_iter().filter(|it| it["kind"] == "turn"));
    check(&turns, &under(1)).exits(2).complains("some are missing");
    let once = with(history().remove(0), json!({"id": "msg_1"}));
    report(&[once.clone(), once], &[]).exits(2).complains(":2: this request is in the input twice");

    let estimated =
        Vec::from_iter(history().into_iter().map(|it| with(it, json!({"basis": "estimated"}))));
    check(&estimated, &under(40_000)).exits(2).complains("either way");
    check(&estimated, &under(70_000)).exits(0);

    let nothing = [
        json!({"kind": "begin", "by": "session-split", "format": 1}),
        json!({"kind": "end", "by": "session-split"}),
    ];
    check(&nothing, &under(1)).exits(2).complains("no billed request");
    report(&history(), &["--max", "5"]).exits(2).complains("use --assert");
}

#[test]
fn the_bill_of_the_past_does_not_move_with_todays_load() {
    for today in [usual(), usual_and([tool("s/new", 90_000, "upfront")])] {
        let bill = judge(&[today, history()].concat(), "").exits(0).one("bill");
        let fields = [
            "turns",
            "days",
            "tokens",
            "dollars",
            "whole_request_dollars",
            "whole_request_dollars_per_30_days",
            "share_of_input",
        ];
        assert_eq!(
            json!(fields.map(|it| &bill[it])),
            json!([3, 10, 10_000, 1.0, 4.5, 13.5, 0.625])
        );
    }
    let told = judge(&[usual(), history()].concat(), "--price 100 --no-cache").exits(0).one("bill");
    assert_eq!(told["whole_request_dollars"], 5.0);
}
