//! Writes a run as the vocabulary spells it, with markers for the edges and the case of words.

use super::kind::CAPITAL;
use super::{CHARS, Tokenizer, is_letter};

// Control characters are dropped from the text, which leaves their bytes free.
pub(super) const OPEN: u8 = 1;
pub(super) const CLOSE: u8 = 2;
pub(super) const SHIFT: u8 = 3;
pub(super) const CAPS: u8 = 4;

/// The older tokenizer has a marker for words in capitals from this length on.
const SHORTEST_IN_CAPS: usize = 4;

/// Fills `out`. In `run`, a space at either end of some symbols stands for the marker there.
pub(super) fn mark(run: &str, tokenizer: Tokenizer, out: &mut Vec<u8>) {
    out.clear();
    if run.starts_with(is_letter) {
        let case = case_marker(run, tokenizer);
        out.extend(case.into_iter().chain([OPEN]));
        match case {
            None => out.extend(run.as_bytes()),
            Some(_) if run.is_ascii() => out.extend(run.bytes().map(|b| b.to_ascii_lowercase())),
            Some(_) => out.extend(String::from_iter(run.chars().map(lower)).bytes()),
        }
        return out.push(CLOSE);
    }
    out.extend(run.as_bytes());
    if run.ends_with(is_letter) {
        // A contraction.
        out.push(CLOSE);
    } else if !run.starts_with("  ") && run != " " {
        for (at, marker) in [(0, OPEN), (run.len() - 1, CLOSE)] {
            if out[at] == b' ' {
                out[at] = marker;
            }
        }
    }
}

/// The marker that stands for the capitals of `word`. Mixed case is spelt out.
fn case_marker(word: &str, tokenizer: Tokenizer) -> Option<u8> {
    let is_capital = |c| c != 'İ' && CHARS.of(c) == CAPITAL;
    let mut tail = word.chars();
    if !tail.next().is_some_and(is_capital) || word.contains('ẞ') {
        None
    } else if !tail.clone().any(is_capital) {
        Some(SHIFT)
    } else {
        let is_long = word.chars().count() >= SHORTEST_IN_CAPS;
        let in_caps = tail.all(|c| is_capital(c) || c.is_numeric() && !c.is_lowercase());
        (tokenizer == Tokenizer::Older && is_long && in_caps).then_some(CAPS)
    }
}

fn lower(c: char) -> char {
    match c {
        'İ' | 'ϴ' => c,
        _ => c.to_lowercase().next().unwrap_or(c),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::count::claude::normalize::normalize;
    use crate::count::claude::runs::Runs;
    use crate::count::memo::Memo;

    /// The marked runs, but for those of one plain byte. No text here has one run twice.
    fn shown(text: &str, tokenizer: Tokenizer) -> String {
        let (mut all, mut one) = (Vec::new(), Vec::new());
        Runs::default().count(&normalize(text, tokenizer), false, &mut Memo::default(), |run| {
            mark(run, tokenizer, &mut one);
            all.append(&mut one);
            1
        });
        let markers = [(OPEN, "<"), (CLOSE, ">"), (SHIFT, "^"), (CAPS, "¡")];
        let marked = String::from_utf8(all).unwrap();
        (markers.iter()).fold(marked, |text, (byte, sign)| text.replace(*byte as char, sign))
    }

    /// The expected forms are those that ctok 1.3.0 shows.
    #[test]
    fn marks_words_case_and_seams_as_ctok_does() {
        for (text, marked) in [
            ("Hello, world", "^<hello>,><world>"),
            ("NASA WiFi AB", "<NASA><WiFi><AB>"),
            ("a!  ! ", "<a>  <!>"),
            ("1's", "'s>"),
            ("a 'b", "<a><b>"),
            ("½'s", "½'<s>"),
            ("“a’s”", "“<a>’<s>”"),
            ("a\u{A0}b\r\n文 c", "<a><b>文<c>"),
            ("e\u{301}\u{1}t", "<ét>"),
            ("Aİ Aẞ Θϴ", "^<aİ><Aẞ>^<θϴ>"),
            ("ⓐ's AAAᛮ", "<ⓐ><s><AAAᛮ>"),
            ("½० <", "½०<<"),
        ] {
            assert_eq!(shown(text, Tokenizer::Newer), marked, "{text:?}");
        }
        assert_eq!(shown("NASA WiFi AB", Tokenizer::Older), "¡<nasa><WiFi><AB>");
        assert_eq!(shown("a’s”", Tokenizer::Older), "<a>'s>");
    }
}
