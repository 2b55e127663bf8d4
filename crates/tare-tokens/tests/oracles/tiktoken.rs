//! o200k and cl100k against tiktoken-rs.

use crate::texts;
use tare_tokens::{O200k, cl100k};
use tiktoken_rs::{cl100k_base_singleton, o200k_base_singleton};

fn assert_o200k_agrees(texts: impl IntoIterator<Item = String>) {
    let mut ours = O200k::default();
    for text in texts {
        let expected = o200k_base_singleton().count_ordinary(&text) as u64;
        assert_eq!(ours.count(&text), expected, "{text:?}");
    }
}

#[test]
fn o200k_agrees_on_random_text() {
    assert_o200k_agrees(texts::random(1, 4000));
}

#[test]
fn o200k_agrees_on_a_sample_of_all_characters() {
    let chars = ('\0'..'\u{32400}').step_by(97);
    assert_o200k_agrees(texts::in_every_frame(chars.chain('\0'..'\u{100}')));
}

#[test]
fn o200k_agrees_at_each_length_where_the_method_changes() {
    let lengths = [1, 2, 7, 8, 14, 15, 16, 17, 62, 63, 64, 65, 127, 128, 129, 300];
    let runs = |unit: &'static str| lengths.map(|len| unit.repeat(len)[..len].to_owned());
    assert_o200k_agrees([" ", "\n", "a", "-", "\0", "qzx"].into_iter().flat_map(runs));
}

/// tiktoken panics on this, so the count is the one on which three other engines agree.
#[test]
fn o200k_counts_a_million_spaces() {
    assert_eq!(O200k::default().count(&" ".repeat(1_000_000)), 7813);
}

#[test]
fn cl100k_agrees_where_long_blanks_are_cut_out() {
    let mut rng = fastrand::Rng::with_seed(2);
    let edges = ["", "a", "!", "1", "\n", "!\n", " \n", "\n \r\n", "'s", "文"];
    for _ in 0..150 {
        let blanks =
            [" ", "\t", "\u{3000}", " \u{A0}"][rng.usize(..4)].repeat(rng.usize(1020..1200));
        let mut edge = || edges[rng.usize(..edges.len())];
        let text = [edge(), edge(), &blanks, edge(), edge()].concat();
        let expected = cl100k_base_singleton().count_ordinary(&text) as u64;
        assert_eq!(cl100k(&text), expected, "{text:?}");
    }
}

#[test]
fn cl100k_counts_a_million_spaces() {
    // `a`, then a million spaces at 128 to a token, then ` b`.
    assert_eq!(cl100k(&texts::long_run(" ")), 1 + 7813 + 1);
}
