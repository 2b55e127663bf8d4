//! Counts a text that comes in parts, so that it need not be held in memory whole.

use tare_stream::Unit;
use tare_stream::amount::Amount;

use super::tally::Tally;
use super::{Counter, claude};
use crate::models::Scale;

impl Counter {
    /// The last place in `text` at which it can be cut without changing a count, whatever follows.
    pub fn last_cut(&self, text: &str) -> Option<usize> {
        let is_exact_claude = self.counts_claude() && !self.estimates_claude();
        let mut after = None;
        text.char_indices().rev().find_map(|(at, before)| {
            let after = after.replace(before)?;
            // Claude counts the newlines that end a text differently.
            let ends_line = before == '\n' && after.is_alphanumeric() && !is_exact_claude;
            (ends_word(before, after) || ends_line).then(|| at + before.len_utf8())
        })
    }

    /// Adds the counts of the next part of a text, which was cut at a [`Self::last_cut`].
    /// `before` is the last character of the part before, if there was one.
    pub fn add_next(&mut self, tally: &mut Tally, before: Option<char>, part: &str, scale: Scale) {
        for unit in self.units(scale) {
            let is_exact_claude = unit == Unit::Claude && !self.estimates_claude();
            let mut count = |text: &str| self.count(unit, text, scale.tokenizer);
            let count = match before.filter(|_| is_exact_claude) {
                // What follows a word is marked differently from the start of a message.
                Some(last) => {
                    let joined = count(&format!("{last}{part}")).value;
                    Amount::exact(joined - count(&last.to_string()).value)
                }
                None => count(part),
            };
            self.add(tally, "upfront", unit, scale, count);
        }
    }
}

/// Whether every tokenizer ends a word or a number between these two characters.
fn ends_word(before: char, after: char) -> bool {
    // An apostrophe could start a contraction, and Claude drops control characters.
    let is_mark =
        after.is_ascii_punctuation() && after != '\'' || matches!(after, ' ' | '\n' | '、' | '。');
    match before {
        'a'..='z' | 'A'..='Z' => is_mark || after.is_ascii_digit(),
        '0'..='9' => is_mark || after.is_ascii_alphabetic(),
        'ぁ'..='ゖ' | '\u{4E00}'..='\u{9FFF}' | '\u{AC00}'..='\u{D7A3}' => is_mark,
        _ => after == ' ' && claude::is_letter(before),
    }
}
