//! The table without `--verbose`.

use super::*;

/// The screen, which must fit, with single spaces between its words.
fn screen(records: &[Value], flags: &str) -> String {
    let text = judge(records, &format!("--format table {flags}")).stdout;
    let widest = text.lines().map(|line| line.chars().count()).max().unwrap();
    assert!(text.lines().count() <= 30 && widest <= 80, "{text}");
    Vec::from_iter(text.split_whitespace()).join(" ")
}

fn assert_says(screen: &str, all: &[&str]) {
    for said in all {
        assert!(screen.contains(said), "no {said:?} in: {screen}");
    }
}

#[test]
fn it_leads_with_the_whole_request_and_then_what_can_be_switched() {
    let records = whole_and([
        own("tool", "Artifact", 19_000),
        with(tool("drive/find", 700, "upfront"), json!({"scope": "account"})),
        with(tool("mail/send", 800, "upfront"), json!({"scope": "account"})),
        with(item("skill", "kit:ship", 30), json!({"plugin": "kit@team"})),
        with(tool("k/c", 200, "deferred"), json!({"plugin": "kit@team"})),
    ]);
    let screen = screen(&records, "");
    let order = [
        "Every request carries",
        "Artifact tool the client 19,000",
        "Prompt, skills, agents the client 2,000",
        "2 connectors your account 1,500",
        "2 built-in tools the client 604 896",
        "s server 54 896",
        "kit@team plugin 34 196",
        "More: --verbose",
    ];
    assert_says(&screen, &order);
    assert!(order.map(|said| screen.find(said)).is_sorted(), "{screen}");
}

#[test]
fn a_crowd_fits_and_all_that_makes_a_lower_bound_is_still_named() {
    let many = (0..60).map(|n| tool(&format!("server{n}/t"), 100 + n, "upfront"));
    let why = json!({"reason": "it printed a long complaint. ".repeat(15)});
    let dead = (0..7).map(|n| with(server(&format!("dead{n}"), "failed"), why.clone()));
    let warnings = (0..9)
        .map(|n| json!({"kind": "warning", "client": CLIENT, "message": format!("mind {n}")}));
    let others = ["codex", "cursor", "zed"]
        .map(|id| with(item("memory", "AGENTS.md", 40), json!({"client": id})));
    let more = [server("one", "unapproved"), server("two", "unapproved"), broken_file()];
    let records = whole_and(many.chain(dead).chain(warnings).chain(others).chain(more));
    for flags in ["", "--max 5", "--max 900k --max-per-request 900k --max-whole 900k"] {
        let screen = screen(&records, flags);
        assert_says(
            &screen,
            &["carries at least", "one, two; give --trust", "a.json is broken", "warning"],
        );
        assert_says(&screen, &["dead0", "dead6", "--client cursor yours only 20"]);
    }
}

#[test]
fn it_fits_however_many_things_fail_and_however_long_their_names_are() {
    let long = |n| format!("{}{n}", "a-long-name-".repeat(9));
    for count in [2, 6, 40] {
        let statuses = ["failed", "unapproved", "auth-required"];
        let dead = (0..count * 3).map(|n| server(&long(n), statuses[n % 3]));
        let missing = (0..count).map(
            |n| json!({"kind": "warning", "client": CLIENT, "floor": true, "message": long(n)}),
        );
        let others = ["codex", "cursor", "zed", "gemini", "qwen", "pi", "cline", "vscode"]
            .map(|id| with(item("memory", "AGENTS.md", 40), json!({"client": id})));
        let heavy =
            [own("tool", "Artifact", 19_000), tool(&format!("{}/t", long(999)), 9000, "upfront")];
        let records = whole_and(dead.chain(missing).chain(others).chain(heavy));
        for flags in ["", "--max 5", "--max 900k --max-whole 5"] {
            let failed = format!("{count} servers were not measured (failed)");
            assert_says(&screen(&records, flags), &["carries at least", &failed, "--client codex"]);
        }
    }
}

#[test]
fn one_cause_that_leaves_every_limit_unknown_is_said_once() {
    let records = whole_and([server("dead", "failed")]);
    let screen = screen(&records, "--max 900k --max-per-request 900k --max-whole 900k");
    assert_eq!(screen.matches("server dead was not measured").count(), 1, "{screen}");
}

#[test]
fn it_says_which_session_showed_the_clients_own_load() {
    let seen = with(own("tool", "Artifact", 19_000), json!({"session_date": "2026-12-30"}));
    assert_says(&screen(&whole_and([seen]), ""), &["your files and your session of 2026-12-30"]);
    assert!(!screen(&whole_and([]), "").contains("session"));
}

#[test]
fn a_client_whose_own_load_is_not_known_says_so() {
    let screen = screen(&[with(item("memory", "AGENTS.md", 40), json!({"client": "cursor"}))], "");
    assert_says(&screen, &["comes to 20 o200k tokens", "own prompt and tools are not counted"]);
}

#[test]
fn what_loads_on_use_is_shown_and_is_not_called_unsent() {
    let later = |item: Value, size, more| {
        let mut item = with(item, more);
        item["tokens"]["on_use"] = counts(size);
        item
    };
    let records = usual_and([
        later(item("skill", "ship", 44), 3608, json!({"trigger": "call"})),
        later(item("memory", "api.md", 0), 900, json!({"trigger": "touch", "load": "excluded"})),
    ]);
    assert_says(
        &screen(&records, ""),
        &["1 skill yours 44 3,608", "1 instruction file yours 0 900"],
    );
    let shown = |flags| {
        let text = judge(&records, &format!("--format table {flags}")).exits(0).stdout;
        Vec::from_iter(text.split_whitespace()).join(" ")
    };
    let full = shown("--verbose");
    assert_says(
        &full,
        &["On use 4,508 Claude tokens more", "ship skill 44 3,608", "api.md file 0 900"],
    );
    assert!(!full.contains("Not sent"), "{full}");
    assert_says(&shown("--inspect ship"), &["On use 3,608 Claude tokens more"]);
    assert_says(&shown("--inspect api.md"), &["it is sent only on use", "it loads by itself"]);
}

#[test]
fn a_history_is_given_its_last_day_whatever_the_day_today() {
    for last in ["2020-02-28", "9999-12-31"] {
        let usage = json!({"kind": "usage", "client": CLIENT, "of": "requests", "count": 100});
        let usage = with(usage, json!({"sessions": 10, "days": 30, "last": last}));
        let shown = screen(&whole_and([own("tool", "Artifact", 19_000), usage]), "");
        assert_says(&shown, &[&format!("Unused in 30 days up to {last}, and safe to cut")]);
    }
}
