//! Claude's count and its estimate against ctok 1.3.0.

use crate::texts;
use std::process::Command;
use std::{env, io::Write};
use tare_tokens::{Ctok, O200k, Wheel, estimate, models::Tokenizer};

/// Each tokenizer, with ctok's name for it and the tokens of its message frame.
const TOKENIZERS: [(Tokenizer, &str, u64); 2] =
    [(Tokenizer::Older, "4.5", 7), (Tokenizer::Newer, "5.0", 6)];

const ORACLE: &str = "import ctok, json, sys
print([ctok.token_count(text, sys.argv[1]) for text in json.load(open(sys.argv[2], 'rb'))])";

fn ctok(version: &str, texts: &[String]) -> Vec<u64> {
    let mut input = tempfile::NamedTempFile::new().unwrap();
    input.write_all(&serde_json::to_vec(texts).unwrap()).unwrap();
    let python =
        env::var_os("TARE_CTOK_PYTHON").expect("TARE_CTOK_PYTHON names a Python with ctok");
    let mut oracle = Command::new(python);
    oracle.args(["-c", ORACLE, version]).arg(input.path());
    let output = oracle.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn claude(tokenizer: Tokenizer) -> Ctok {
    let path = env::var_os("TARE_VOCAB").expect("TARE_VOCAB names the ctok wheel");
    Ctok::load(&Wheel::open(path.as_ref()).unwrap(), tokenizer, None)
}

fn assert_agrees(texts: &[String]) {
    for (tokenizer, version, frame) in TOKENIZERS {
        let mut ours = claude(tokenizer);
        let expected = ctok(version, texts);
        assert_eq!(expected.len(), texts.len());
        let wrong: Vec<_> = (texts.iter().zip(expected))
            .filter(|(text, expected)| ours.count(text) + frame != *expected)
            .collect();
        assert!(wrong.is_empty(), "{tokenizer:?}, {} texts: {:?}", wrong.len(), wrong[0]);
    }
}

#[test]
#[ignore = "needs TARE_VOCAB and TARE_CTOK_PYTHON"]
fn both_tokenizers_agree_on_random_text() {
    assert_agrees(&texts::random(3, 10_000));
}

#[test]
#[ignore = "needs TARE_VOCAB and TARE_CTOK_PYTHON"]
fn both_tokenizers_agree_on_a_sample_of_all_characters() {
    let chars = ('\0'..='\u{FFFF}').step_by(11).chain('\0'..'\u{500}');
    // What ctok makes of these, which Unicode 15 lacks, depends on its Python and its `regex`.
    let is_newer = |c: &char| {
        matches!(*c as u32, 0x5C8 | 0x5C9 | 0x897 | 0x1C89 | 0x1C8A | 0xA7CB)
            || matches!(*c as u32, 0xFA6E | 0xFA6F | 0xFADA..=0xFAFF)
    };
    assert_agrees(&texts::in_every_frame(chars.filter(|c| !is_newer(c))));
}

#[test]
#[ignore = "needs TARE_VOCAB and TARE_CTOK_PYTHON"]
fn both_tokenizers_agree_at_the_edges_of_a_message() {
    let edges = ["", " ", "  ", "\u{1}", "\u{A0}", "\n", "'", "s", "A", "1", "!", "½"];
    let pairs = edges.iter().flat_map(|a| edges.map(|b| [a, b].concat()));
    let triples = pairs.flat_map(|pair| edges.map(|c| pair.clone() + c));
    let newlines = (0..140).map(|count| format!("a{}", "\n".repeat(count)));
    let texts: Vec<_> = triples.chain(newlines).filter(|text| !text.is_empty()).collect();
    assert_agrees(&texts);
}

#[test]
#[ignore = "needs TARE_VOCAB"]
fn the_estimate_encloses_long_runs_and_nearly_all_random_text() {
    let mut o200k = O200k::default();
    let runs = ["a", " ", "!", "\n"].map(texts::long_run);
    let random = texts::random(4, 5000);
    for (tokenizer, ..) in TOKENIZERS {
        let mut exact = claude(tokenizer);
        let mut is_missed = |text: &&String| {
            let range = estimate(&mut o200k, text, tokenizer);
            !(range.low..=range.high).contains(&exact.count(text))
        };
        assert_eq!(runs.iter().filter(&mut is_missed).count(), 0);
        let missed: Vec<_> = random.iter().filter(is_missed).collect();
        assert!(missed.len() <= 10, "{}: {missed:?}", missed.len());
    }
}
