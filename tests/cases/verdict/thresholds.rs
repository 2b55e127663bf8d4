//! The threshold of deferral, and the room before compaction.

use super::*;

/// 10% of 200,000 is 20,000. The pool is the tool, 10,000 to 11,000 of the client's own and 286 of
/// overhead, less 500: so the tool and 9,786 to 10,786.
fn pool_of(size: u64) -> Vec<Value> {
    let terms = json!({
        "threshold_share": 0.1, "own_deferrable": {"low": 10_000, "high": 11_000},
        "pool_discount": 500,
    });
    let pinned = tool("s/pinned", 5000, "upfront");
    vec![with(posture("threshold"), terms), tool("s/a", size, "threshold"), pinned]
}

fn crosses(records: &[Value], flags: &str) -> Value {
    judge(records, flags).exits(0).one("total")["crosses"].clone()
}

#[test]
fn it_crosses_at_the_threshold_and_is_undecided_while_the_range_straddles_it() {
    for (size, crosses, per_request) in [
        (9213, json!(false), 14_213),
        (9214, json!(null), 14_214),
        (10_213, json!(null), 15_213),
        (10_214, json!(true), 5004),
    ] {
        let total = judge(&pool_of(size), "").one("total");
        assert_eq!((&total["crosses"], &total["per_request"]), (&crosses, &json!(per_request)));
    }
}

#[test]
fn the_distance_is_signed_and_given_at_both_ends() {
    let threshold = &judge(&pool_of(10_000), "").one("total")["threshold"];
    assert_eq!(threshold["at"], 20_000);
    assert_eq!(threshold["pool"], json!({"low": 19_786, "high": 20_786}));
    assert_eq!(threshold["distance"], json!({"low": -214, "high": 786}));
}

#[test]
fn an_undecided_threshold_passes_only_a_limit_that_holds_both_ways() {
    for (max, code) in [(5003, 1), (5004, 2), (14_999, 2), (15_000, 0)] {
        judge(&pool_of(10_000), &format!("--max-per-request {max}")).exits(code);
    }
}

#[test]
fn what_was_not_measured_could_carry_it_over_but_not_back() {
    for gap in [server("dead", "timeout"), broken_file()] {
        assert_eq!(crosses(&[pool_of(100), vec![gap.clone()]].concat(), ""), json!(null));
        assert_eq!(crosses(&[pool_of(20_000), vec![gap]].concat(), ""), true);
    }
}

#[test]
fn it_is_in_the_clients_own_tokens_whatever_the_unit() {
    assert_eq!(crosses(&pool_of(10_214), "--unit o200k"), true);
    assert_eq!(crosses(&pool_of(9213), "--unit utf16"), false);
}

#[test]
fn an_estimate_or_a_stale_count_leaves_it_undecided() {
    let mut records = pool_of(9000);
    records.pop();
    records[1] = estimated(records[1].clone(), 8000, 9500);
    assert_eq!(crosses(&records, ""), json!(null));
    let mut records = pool_of(100);
    records[0]["stale_counts"] = true.into();
    assert_eq!(crosses(&records, "--unit o200k"), json!(null));
}

#[test]
fn a_client_may_count_tools_instead() {
    let by_number = with(posture("threshold"), json!({"threshold_tools": {"low": 2, "high": 3}}));
    for (tools, expected) in [(1, json!(false)), (2, json!(null)), (3, json!(true))] {
        let tools = (0..tools).map(|number| tool(&format!("s/{number}"), 10, "threshold"));
        assert_eq!(crosses(&tools.chain([by_number.clone()]).collect::<Vec<_>>(), ""), expected);
    }
}

#[test]
fn without_a_threshold_nothing_crosses() {
    assert_eq!(crosses(&usual(), ""), json!(null));
}

#[test]
fn the_room_is_what_is_left_after_all_that_is_known_to_be_sent() {
    let mut records = usual();
    let own = json!({"system_prompt": 2000, "tools": 10_000, "source": "a test"});
    records[0] =
        with(posture("defers-all"), json!({"auto_compact_threshold": 167_000, "own_cost": own}));
    // 167,000 less 104, 12,000 and 286.
    for flags in ["", "--unit o200k"] {
        assert_eq!(
            judge(&records, flags).one("total")["room"],
            json!({"low": 154_610, "high": 154_610})
        );
    }
    let off = json!({"mode": "loads-upfront", "own_deferrable": {"low": 600, "high": 610}});
    records[0] = with(records[0].clone(), off);
    assert_eq!(judge(&records, "").one("total")["room"], json!({"low": 154_000, "high": 154_010}));
    assert_eq!(judge(&usual(), "").one("total")["room"], json!(null));
}
