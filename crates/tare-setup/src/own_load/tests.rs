use tare_stream::Range;

use super::*;

const TABLE: Recordings = Recordings::new(
    "release\tmodels\tmode\tof\tname\tpart\twhen\to200k\tclaude:m/claude-3\tclaude:m/claude-4.7
1.0.10\tclaude-opus-4-6\theadless\tprompt\trules\tupfront\t-\t40\t50\t60
1.0.90\t*\tany\ttool\tRun\tupfront\t!off\t100\t110\t150
1.0.90\t*\tterminal\ttool\tRun\tupfront\t!off,git|always\t10\t11\t15
1.0.90\tclaude-opus-5,claude-haiku-4-5\tany\tprompt\trules\tupfront\t-\t200\t220\t300
1.0.90\tgpt-5.1\tany\tprompt\trules\tupfront\t-\t400\t440\t600
1.0.90\tother\tany\tprompt\trules\tupfront\t-\t800\t880\t1200
",
);

impl Recording {
    fn finished(&self, client: &str, holds: impl Fn(&str) -> bool) -> Vec<Item> {
        let mut items = self.recorded_items(client, holds);
        items.iter_mut().for_each(|item| sizes::widen(item, self.margin()));
        items
    }
}

fn sizes(recording: &Recording, unit: &str, facts: &[&str]) -> Vec<u64> {
    let items = recording.finished("x", |fact| facts.contains(&fact));
    items.iter().map(|item| item.tokens["upfront"][unit]).collect()
}

#[test]
fn an_item_is_the_sum_of_the_rows_whose_condition_holds() {
    let terminal = TABLE.nearest(None, None, false);
    assert_eq!(sizes(&terminal, "o200k", &[]), [100, 200]);
    assert_eq!(sizes(&terminal, "o200k", &["git"]), [110, 200]);
    assert_eq!(sizes(&terminal, "o200k", &["git", "off"]), [200]);
    assert_eq!(sizes(&terminal, "o200k", &["always", "off"]), [10, 200]);
    assert_eq!(sizes(&TABLE.nearest(None, None, true), "o200k", &["git"]), [100, 200]);
    assert_eq!(terminal.caveat("X"), None);
}

#[test]
fn the_model_picks_the_tokenizer_however_its_id_is_spelt() {
    for (id, size, method) in [
        ("claude-opus-5[1m]", 300, "m/claude-4.7"),
        ("us.anthropic.claude-haiku-4-5-20251001-v1:0", 220, "m/claude-3"),
        ("openai/gpt-5.1", 600, "m/claude-4.7"),
    ] {
        let item = TABLE.nearest(Some("1.0.90"), Some(id), true).finished("x", |_| false).remove(1);
        assert_eq!((item.tokens["upfront"]["claude"], &*item.methods["claude"]), (size, method));
        assert_eq!((item.basis, item.ranges.len()), (Some(Basis::Observed), 0));
    }
}

#[test]
fn what_is_not_on_record_takes_the_nearest_and_says_so() {
    let older = TABLE.nearest(Some("1.0.30"), Some("claude-opus-4-6"), false);
    let item = older.finished("x", |_| false).remove(0);
    assert_eq!(item.basis, Some(Basis::Inferred));
    assert_eq!(item.ranges["upfront"]["o200k"], Range { low: 30, high: 50 });
    let caveat = older.caveat("X").unwrap();
    assert!(caveat.contains("release 1.0.30 and a run on a terminal, so those of 1.0.10 and a h"));

    for (version, model, size) in [
        ("1.0.90", "claude-opus-6", 800),
        ("1.1.0", "claude-opus-6", 200),
        ("1.1.0", "gpt-5.2", 400),
        ("1.1.0", "gemini-3", 800),
        ("nightly", "gpt-5.1", 400),
    ] {
        let recording = TABLE.nearest(Some(version), Some(model), true);
        assert_eq!(sizes(&recording, "o200k", &["off"]), [size], "{model} on {version}");
        assert!(recording.caveat("X").is_some());
    }
}

#[test]
fn a_name_is_known_from_any_release() {
    assert!(TABLE.names().contains(&("tool", "Run")));
    assert!(!TABLE.names().contains(&("skill", "Run")));
}

#[test]
fn a_release_may_be_off_by_the_most_that_was_measured_over_such_a_span() {
    let measured =
        [Drift("1.0.80", "1.0.90", 3), Drift("1.0.70", "1.0.90", 2), Drift("1.0.40", "1.0.90", 40)];
    let drift = |to| nearest::drift(&measured, "1.0.90", to);
    let known = ["1.0.90", "1.0.91", "1.0.110", "1.0.69", "2.0.0"].map(|to| drift(Some(to)));
    assert_eq!((known, drift(None)), ([0, 3, 3, 40, 40], 40));
    assert_eq!(nearest::drift(&measured[..2], "1.0.90", None), 25);
}
