//! Files of format 1, which every later release must read. Never write them again.

use std::fs;

use super::*;

const FILES: [&str; 3] = ["stream.ndjson", "budget.toml", "baseline.ndjson"];

/// Judges the frozen stream by the frozen budget and baseline, each saved in some way.
fn judge_frozen(save: impl Fn(String) -> Vec<u8>) -> Outcome {
    let scratch = Scratch::new();
    for name in FILES {
        let text = fs::read_to_string(tare_tests::checkout().join("tests/format-1").join(name));
        scratch.write_bytes(&format!("project/my fïles/{name}"), &save(text.unwrap()));
    }
    let [stream, budget, baseline] = FILES.map(|name| format!("my fïles/{name}"));
    let args = [&stream, "--budget", &budget, "--baseline", &baseline, "--max-increase", "0"];
    scratch.run("verdict", &args, "")
}

#[test]
fn a_stream_a_budget_and_a_baseline_of_format_1_open() {
    let outcome = judge_frozen(String::into_bytes).exits(0);
    assert_eq!(outcome.stderr, "");
    assert_eq!(totals(&outcome), [101 + 400, 160 + 400], "the items and the allowance");
    assert_eq!((outcome.all("change").len(), outcome.all("check").len()), (0, 7));
}

#[test]
fn the_files_read_the_same_however_they_are_saved() {
    let expected = judge_frozen(String::into_bytes).stdout;
    let ways: [fn(String) -> Vec<u8>; 5] = [
        |text| format!("\u{feff}{text}").into_bytes(),
        |text| text.replace('\n', "\r\n").into_bytes(),
        |text| format!("\n\n{}", text.replace("}\n", "}\n\n").trim_end()).into_bytes(),
        |text| tare_tests::utf16(&text),
        |text| text.replace("{\"kind\"", "{\n  \"kind\"").into_bytes(),
    ];
    for way in ways {
        assert_eq!(judge_frozen(way).exits(0).stdout, expected);
    }
}
