//! Tokens, dollars and whether a saving pays.

use super::*;

fn load_on(model: &str, size: u64) -> Vec<Value> {
    vec![with(posture("loads-upfront"), json!({"model": model})), tool("s/a", size, "upfront")]
}

fn bill(records: &[Value], flags: &str) -> Value {
    judge(records, flags).exits(0).one("bill")
}

#[test]
fn the_net_saving_matches_the_published_vectors() {
    let records = load_on("claude-opus-5", 3400);
    for (flags, tax, net) in [
        ("", 10_536, -536),
        ("--replaces 2400", 3096, 6904),
        ("--replaces 9999", 0, 10_000),
        ("--replaces 2400 --injected 904", 3096, 6000),
        ("--no-cache", 27_200, -17_200),
    ] {
        let bill = bill(&records, &format!("--saved 10000 --turns 8 {flags}"));
        assert_eq!((&bill["tax"], &bill["net"]), (&json!(tax), &json!(net)), "{flags}");
    }
}

#[test]
fn turns_are_never_guessed() {
    let bill = bill(&usual(), "--saved 10000");
    assert_eq!(
        (&bill["gross"], &bill["turns"], &bill["net"]),
        (&json!(true), &json!(null), &json!(10_000))
    );
    assert!(judge(&usual(), "--saved 10000 --format table --verbose").stdout.contains("gross"));
    assert_eq!(judge(&usual(), "").all("bill").len(), 0);
}

#[test]
fn dollars_follow_the_models_row_and_the_flags() {
    // A million tokens in each case.
    for (model, flags, dollars) in [
        ("claude-opus-5", "", 5.0 * 0.3875),
        ("claude-opus-5", "--no-cache", 5.0),
        ("claude-opus-5", "--cache-hit-rate 1", 0.5),
        ("claude-opus-5", "--cache-hit-rate 0 --cache-write 2", 10.0),
        ("claude-opus-5", "--price 8 --cache-read 0.25", 4.0),
        ("claude-opus-5-5", "", 1.4),
        ("claude-opus-9", "--price 2", 0.775),
    ] {
        let bill = bill(&load_on(model, 1000), &format!("--turns 1000 {flags}"));
        assert_eq!(bill["tokens"], 1_000_000);
        assert!(
            (bill["dollars"].as_f64().unwrap() - dollars).abs() < 1e-9,
            "{model} {flags}: {bill}"
        );
    }
}

#[test]
fn without_a_price_for_these_tokens_there_are_no_dollars() {
    for (model, flags) in [("gpt-9-nova", ""), ("claude-opus-5", "--unit o200k")] {
        let bill = bill(&load_on(model, 1000), &format!("--turns 10 {flags}"));
        assert!(
            bill["dollars"].is_null() && bill["note"].to_string().contains("--price"),
            "{bill}"
        );
    }
    judge(&usual(), "--turns 10 --unit utf16").exits(2);
}

#[test]
fn usage_gives_the_turns_and_the_hit_rate_unless_flags_do() {
    let input = json!({"uncached": 10, "cache_read": 900, "cache_write": 90});
    let usage =
        json!({"kind": "usage", "client": CLIENT, "of": "requests", "count": 7, "input": input});
    let records = usual_and([usage]);
    let found = bill(&records, "");
    assert_eq!((&found["turns"], &found["factor"]), (&json!(7), &json!(0.215)));
    assert!(found["tokens"].is_null() && found["note"].to_string().contains("session-split"));
    let told = bill(&records, "--turns 1 --cache-hit-rate 0.75");
    assert_eq!((&told["tokens"], &told["factor"]), (&json!(104), &json!(0.3875)));
}

#[test]
fn a_bill_over_a_floor_says_so() {
    let records = usual_and([server("dead", "failed")]);
    let table = judge(&records, "--turns 10 --saved 5000 --format table --verbose").stdout;
    assert!(table.contains("at least 1,040") && table.contains("at most +4,600"), "{table}");
}

#[test]
fn a_model_without_a_price_is_assumed_to_cost_what_the_nearest_does() {
    let records = load_on("claude-opus-5-6", 1000);
    let bill = bill(&records, "--turns 1000 --no-cache");
    assert_eq!(
        (&bill["dollars"], &bill["price_assumed_from"]),
        (&json!(4.0), &json!("claude-opus-5-5"))
    );
    // 0.75 × $0.20 + 0.25 × $5.00.
    let table = judge(&records, "--format table --verbose").stdout;
    assert!(table.contains("$1.40") && table.contains("assumed"), "{table}");
}

#[test]
fn usage_prices_hour_long_writes_and_fast_mode() {
    let input = json!({"cache_read": 800, "cache_write": 200, "cache_write_1h": 150});
    let by_model = json!([
        {"count": 600, "input": {}},
        {"count": 300, "fast": true, "input": {}},
        {"count": 100, "us_only": true, "input": {}},
    ]);
    let usage = json!({
        "kind": "usage", "client": CLIENT, "of": "requests", "count": 1000, "days": 10,
        "input": input, "by_model": by_model,
    });
    let records = [load_on("claude-opus-5", 1000), vec![usage]].concat();
    let found = bill(&records, "--turns 1000");
    // (800 × 0.1 + 50 × 1.25 + 150 × 2) / 1000, and (600 + 300 × 2 + 100 × 1.1) / 1000.
    assert_eq!((&found["factor"], &found["surcharge"]), (&json!(0.4425), &json!(1.31)));
    assert_eq!(found["dollars"], 2.898375);
    assert_eq!(bill(&records, "--fast --us-only")["surcharge"], 2.2);
}
