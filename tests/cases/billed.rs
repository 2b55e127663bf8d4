//! Real requests against the input tokens that their APIs billed.
//!
//! `TARE_BILLED` is a file with a line for each: `api`, `model`, `billed` and the `request`. They
//! are from the recorded tests of pydantic/pydantic-ai at 4fda389.

use serde_json::Value;
use tare_tests::{Scratch, needed};

/// Our figures for one request.
#[derive(Debug)]
struct Counted {
    /// Its line in the file.
    line: usize,
    billed: u64,
    tokens: u64,
    low: u64,
    high: u64,
}

impl Counted {
    fn is_close(&self) -> bool {
        self.tokens.abs_diff(self.billed) <= (self.billed / 50).max(5)
    }
}

/// Each request to an API whose name starts with `maker`, through the real programs.
fn count(maker: &str) -> Vec<Counted> {
    let mut scratch = Scratch::new();
    scratch.env("TARE_VOCAB", &needed("TARE_VOCAB"));
    let file = std::fs::read_to_string(needed("TARE_BILLED")).unwrap();
    let rows = file.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).zip(1..);
    let rows = rows.filter(|(row, _)| row["api"].as_str().unwrap().starts_with(maker));
    let counted = rows.map(|(row, line)| {
        scratch.write("project/request.json", &row["request"]);
        // Gemini takes the model from the address, and not from the body.
        let args = ["--model", row["model"].as_str().unwrap(), "request.json"];
        let split = scratch.run("request-split", &args, "").exits(0);
        let counted = scratch.run("tok-count", &[], split.stdout).exits(0);
        let total = scratch.run("verdict", &["--format=ndjson"], counted.stdout).one("total");
        let sum = |end: &str| {
            let figure = |name: &str| {
                let ends = total.get(format!("{name}_range"));
                ends.and_then(|ends| ends.get(end)).unwrap_or(&total[name]).as_u64().unwrap()
            };
            figure("whole_request") + figure("conversation")
        };
        let billed = row["billed"].as_u64().unwrap();
        // A bill above this is taken to show that a part of the request is missing.
        assert!(billed <= sum("high") + sum("high") / 4 + 500, "line {line}: {total}");
        Counted { line, billed, tokens: sum(""), low: sum("low"), high: sum("high") }
    });
    counted.collect()
}

/// Demands the figure that the manual claims: a rounded percentage of so many requests.
fn assert_share(counted: &[Counted], percent: usize, of: usize, holds: impl Fn(&Counted) -> bool) {
    let misses = counted.iter().filter(|it| !holds(it));
    let misses: Vec<_> = misses.map(|it| (it.line, it.billed, it.tokens)).collect();
    assert_eq!(counted.len(), of);
    let held = ((of - misses.len()) * 100 + of / 2) / of;
    assert!(held >= percent, "{held}%; (line, billed, ours): {misses:?}");
}

#[test]
#[ignore = "needs TARE_BILLED and TARE_VOCAB"]
fn most_requests_to_anthropic_are_within_5_tokens_or_2_percent_of_the_bill() {
    assert_share(&count("anthropic"), 92, 37, Counted::is_close);
}

#[test]
#[ignore = "needs TARE_BILLED and TARE_VOCAB"]
fn most_requests_to_openai_are_within_5_tokens_or_2_percent_of_the_bill() {
    assert_share(&count("openai"), 98, 65, Counted::is_close);
}

#[test]
#[ignore = "needs TARE_BILLED and TARE_VOCAB"]
fn most_of_geminis_bills_are_within_our_range() {
    assert_share(&count("gemini"), 97, 38, |it| (it.low..=it.high).contains(&it.billed));
}
