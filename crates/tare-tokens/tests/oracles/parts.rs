//! A text that is counted in parts against the same text counted whole.

use tare_cli::Env;
use tare_cli::flags::{Command, Invocation};
use tare_stream::Unit;
use tare_tokens::models::Scale;
use tare_tokens::{CountFlags, Counter, Tally};

use crate::texts;

fn assert_parts_add_up(flags: &[&str], model: &str) {
    static COMMAND: Command =
        Command { name: "test", summary: "", usage: &[], flags: &[tare_tokens::FLAGS] };
    let Invocation::Run(args) = COMMAND.parse(flags).unwrap() else { panic!("{flags:?}") };
    let mut counter =
        Counter::from_flags(&CountFlags::read(&args).unwrap(), &Env::default()).unwrap();
    let scale = Scale::of(Some(model), Unit::O200k);
    let mut cuts = 0;
    // Each kind of place to cut, between any two neighbours.
    let few = ["a", "B", "1", "文", "ぁ", "가", "ж", "ा", " ", "\n", "'", "s", "!", "。", "\r"];
    let mut rng = fastrand::Rng::with_seed(5);
    let mixed = (0..500).map(|_| (0..30).filter_map(|_| rng.choice(few)).collect());
    for text in texts::random(5, 1500).into_iter().chain(mixed) {
        let mut whole = Tally::default();
        counter.add_text(&mut whole, "upfront", &text, scale);
        let (mut parts, mut before, mut start) = (Tally::default(), None, 0);
        for (end, _) in text.char_indices() {
            if let Some(cut) = counter.last_cut(&text[start..end]) {
                let part = &text[start..start + cut];
                counter.add_next(&mut parts, before, part, scale);
                (before, start, cuts) = (part.chars().next_back(), start + cut, cuts + 1);
            }
        }
        counter.add_next(&mut parts, before, &text[start..], scale);
        assert_eq!(parts.tokens, whole.tokens, "{text:?}");
    }
    assert!(cuts > 500, "{cuts}");
}

#[test]
fn openais_counts_are_the_same_in_parts() {
    assert_parts_add_up(&["--unit=o200k", "--unit=cl100k", "--unit=utf16"], "gpt-5");
}

#[test]
#[ignore = "needs TARE_VOCAB"]
fn claudes_counts_are_the_same_in_parts() {
    let wheel = std::env::var("TARE_VOCAB").expect("TARE_VOCAB names the ctok wheel");
    for model in ["claude-opus-4-5", "claude-opus-5"] {
        assert_parts_add_up(&["--unit=claude", "--unit=o200k", "--vocab", &wheel], model);
    }
}
