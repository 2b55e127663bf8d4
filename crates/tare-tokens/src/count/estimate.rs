//! Claude's count without its vocabulary: a linear fit to what o200k makes of the text.
//!
//! `scripts/fit-estimate` writes the weights. Those of the two ends are fitted to enclose every
//! sample, not most of them, because a range that misses the truth can pass a gate.

use super::{O200k, o200k};
use crate::models::Tokenizer;
use serde::Deserialize;
use std::{collections::HashMap, sync::LazyLock};
use tare_stream::amount::Amount;

/// Sorts of o200k piece that Claude prices differently.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sort {
    /// Among o200k's commonest tokens, which Claude mostly has too.
    CommonPunctuation,
    CommonWord,
    /// One token of o200k, but a rarer one.
    KnownWord,
    /// Led by punctuation, which o200k joins to a word and Claude does not.
    JoinedWord,
    Blank,
    Punctuation,
    Digits,
    Word,
    Capitals,
    /// Longer than words are, or mostly one character repeated.
    Run,
    // A piece of several sorts goes by the one that stands last here.
    Latin,
    Cyrillic,
    OtherTwoBytes,
    Symbol,
    Ideograph,
    OtherThreeBytes,
    Astral,
    /// Holds what Claude drops or reads as a space.
    Invisible,
}

/// The o200k ranks below this are of common tokens.
const COMMON: u32 = 10_000;
const SORTS: usize = Sort::Invisible as usize + 1;

/// For each sort the number of pieces, of their o200k tokens and of their bytes, and a spread.
///
/// The spread is the root of the sum of the squared tokens of each distinct piece. The errors of
/// different pieces mostly cancel, while those of one piece repeated add up.
pub type Features = [[f64; 4]; SORTS];

#[derive(Deserialize)]
struct LinearFit {
    constant: f64,
    weights: Features,
}

#[derive(Deserialize)]
struct Fit {
    low: LinearFit,
    tokens: LinearFit,
    high: LinearFit,
}

/// The older tokenizer's, then the newer one's.
static FITS: LazyLock<[Fit; 2]> =
    LazyLock::new(|| serde_json::from_str(include_str!("estimate.json")).expect("valid weights"));

/// Estimates what [`Ctok::count`](crate::Ctok::count) would give, with the ends between which that is expected.
pub fn estimate(o200k: &mut O200k, text: &str, tokenizer: Tokenizer) -> Amount {
    if text.is_empty() {
        return Amount::default();
    }
    let features = features(o200k, text);
    let value = |line: &LinearFit| {
        let terms = (line.weights.as_flattened().iter()).zip(features.as_flattened());
        line.constant + terms.map(|(weight, n)| weight * n).sum::<f64>()
    };
    let fit = &FITS[usize::from(tokenizer == Tokenizer::Newer)];
    let tokens = value(&fit.tokens).round().max(1.0) as u64;
    Amount {
        low: tokens.min(value(&fit.low).floor() as u64),
        value: tokens,
        high: tokens.max(value(&fit.high).ceil() as u64),
    }
}

/// What the estimate knows of `text`.
pub fn features(o200k: &mut O200k, text: &str) -> Features {
    let mut distinct = HashMap::<_, (u64, u64)>::new();
    o200k.each_piece(text, |piece, tokens| {
        let (times, all_tokens) = distinct.entry(&text[piece]).or_default();
        *times += 1;
        *all_tokens += tokens as u64;
    });
    let mut sums = [[0; 4]; SORTS];
    for (piece, (times, tokens)) in distinct {
        let terms = [times, tokens, times * piece.len() as u64, tokens * tokens];
        for (sum, term) in sums[sort(piece) as usize].iter_mut().zip(terms) {
            *sum += term;
        }
    }
    sums.map(|sums| {
        let [pieces, tokens, bytes, squares] = sums.map(|sum| sum as f64);
        [pieces, tokens, bytes, squares.sqrt()]
    })
}

fn sort(piece: &str) -> Sort {
    let bytes = piece.as_bytes();
    let widest = piece.chars().map(|c| match c {
        ' ' | '\t' | '\n' | '\r' => Sort::Blank,
        'a'..='z' | 'A'..='Z' => Sort::Word,
        '0'..='9' => Sort::Digits,
        '!'..='~' => Sort::Punctuation,
        _ if crate::count::claude::is_invisible(c) => Sort::Invisible,
        '\u{C0}'..='\u{24F}' | '\u{1E00}'..='\u{1EFF}' => Sort::Latin,
        '\u{400}'..='\u{45F}' => Sort::Cyrillic,
        '\u{A1}'..='\u{BF}' | '\u{2000}'..='\u{2BFF}' => Sort::Symbol,
        '\u{3000}'..='\u{30FF}' | '\u{4E00}'..='\u{9FFF}' => Sort::Ideograph,
        '\u{AC00}'..='\u{D7A3}' | '\u{FF00}'..='\u{FF5E}' => Sort::Ideograph,
        ..='\u{7FF}' => Sort::OtherTwoBytes,
        '\u{800}'..='\u{FFFF}' => Sort::OtherThreeBytes,
        _ => Sort::Astral,
    });
    let sort = widest.max().unwrap_or(Sort::Blank);
    let pairs = piece.chars().zip(piece.chars().skip(1));
    let repeats = pairs.filter(|(a, b)| a == b).count();
    let capitals = bytes.iter().filter(|b| b.is_ascii_uppercase()).count();
    match (sort, o200k::rank(bytes)) {
        (Sort::Blank | Sort::Invisible, _) => sort,
        _ if repeats > 3 && repeats * 2 > piece.chars().count() => Sort::Run,
        (Sort::Punctuation | Sort::Word, _) if bytes.len() > 24 => Sort::Run,
        (Sort::Punctuation, ..COMMON) => Sort::CommonPunctuation,
        (Sort::Word, _) if capitals > 1 => Sort::Capitals,
        (Sort::Word, _) if bytes[0].is_ascii_punctuation() => Sort::JoinedWord,
        (Sort::Word, ..COMMON) => Sort::CommonWord,
        (Sort::Word, rank) if rank != o200k::NO_RANK => Sort::KnownWord,
        _ => sort,
    }
}
