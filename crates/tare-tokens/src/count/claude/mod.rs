//! Claude's count, reconstructed by the method and from the vocabularies of Sander Land's ctok:
//! normalise the text, cut it into runs, mark words and their case, and take the cheapest tiling.

mod cache;
mod kind;
mod mark;
mod normalize;
mod pieces;
mod runs;
mod wheel;

pub use wheel::Wheel;

use super::{chars::CharTable, memo::Memo};
use crate::models::Tokenizer;
use foldhash::HashMap;
use pieces::Pieces;
use runs::Runs;
use std::path::Path;

static CHARS: CharTable = CharTable::new(include_bytes!(concat!(env!("OUT_DIR"), "/claude.chars")));

/// Text is counted in parts of about this many bytes, which stay in the processor's cache.
const PART: usize = 4096;
/// The lengths of the runs that `long_runs` keeps, and how many it keeps.
const LONG_RUNS: std::ops::Range<usize> = super::memo::LONGEST + 1..100;
const MOST_LONG_RUNS: usize = 14_000;

/// Counts Claude's tokens with one of its tokenizers.
pub struct Ctok {
    tokenizer: Tokenizer,
    pieces: Pieces,
    memo: Memo,
    /// The counts of runs that are too long for `memo`, such as names in code and deep indents.
    long_runs: HashMap<Box<str>, usize>,
    runs: Runs,
    marked: Vec<u8>,
}

impl Ctok {
    /// Takes the vocabulary from `wheel`, by way of a compiled copy in the `cache` folder.
    pub fn load(wheel: &Wheel, tokenizer: Tokenizer, cache: Option<&Path>) -> Self {
        let compile = || wheel.compile(tokenizer).expect("the wheel is the pinned one");
        let name = format!("ctok-{}-{tokenizer:?}", &Wheel::SHA256[..16]).to_lowercase();
        let pieces = match cache {
            Some(folder) => cache::load(folder, &name, compile),
            None => compile(),
        };
        let (memo, (long_runs, runs, marked)) = (Memo::small(), Default::default());
        Self { tokenizer, pieces, memo, long_runs, runs, marked }
    }

    /// What `text` costs as a message, less the frame that every message has.
    pub fn count(&mut self, text: &str) -> u64 {
        if text.is_empty() {
            return 0;
        }
        let normal = normalize::normalize(text, self.tokenizer);
        let mut body = normal.trim_end_matches('\n');
        // The frame goes on with two newlines, which share their token with those of the text.
        let newlines = normal.len() - body.len() + 2;
        // The older frame ends in a space, which a single one in the text merges with.
        if self.tokenizer == Tokenizer::Older && text.starts_with(' ') && !body.starts_with("  ") {
            body = &body[1..];
        }
        let Self { tokenizer, pieces, memo, long_runs, runs, marked } = self;
        marked.clear();
        marked.resize(newlines, b'\n');
        let mut total = memo.get(marked, newlines, |it| pieces.tile(it)) - 1;
        let mut count_run = |run: &str| {
            let is_kept = LONG_RUNS.contains(&run.len());
            if let Some(known) = is_kept.then(|| long_runs.get(run)).flatten() {
                return *known;
            }
            mark::mark(run, *tokenizer, marked);
            let tokens = pieces.tile(marked);
            if is_kept {
                if long_runs.len() == MOST_LONG_RUNS {
                    long_runs.clear();
                }
                long_runs.insert(run.into(), tokens);
            }
            tokens
        };
        // The older frame ends in a word's opening, which is paid for even when no word follows.
        let mut is_opened = *tokenizer == Tokenizer::Older;
        while is_opened || !body.is_empty() {
            let (part, rest) = body.split_at(part_end(body.as_bytes()));
            total += runs.count(part, is_opened, memo, &mut count_run);
            (body, is_opened) = (rest, false);
        }
        total as u64
    }
}

/// The first place after [`PART`] bytes where what comes before has no effect on what follows.
fn part_end(text: &[u8]) -> usize {
    let is_cut = |&[before, after]: &[u8; 2]| {
        before == b'\n' && after != b'\n'
            || before.is_ascii_alphabetic() && after.is_ascii_punctuation()
    };
    let found = text.get(PART..).and_then(|rest| rest.array_windows().position(is_cut));
    found.map_or(text.len(), |at| PART + at + 1)
}

/// Whether the tokenizer never sees `c` itself, but a space or nothing.
pub(crate) fn is_invisible(c: char) -> bool {
    CHARS.of(c) & (kind::SPACE | kind::DROPPED) != 0
}

/// Whether `c` is part of a word, which the tokenizer marks.
pub(crate) fn is_letter(c: char) -> bool {
    matches!(CHARS.of(c), kind::LETTER | kind::CAPITAL)
}
