//! Finds the items whose text must not be written, because it repeats a prompt or a secret.

use std::collections::HashSet;

use aho_corasick::AhoCorasick;

use super::{Itemised, Piece};
use crate::{Block, Message, Role};

/// A shorter word is too common to show that one text quotes another.
const SHORTEST_WORD: usize = 6;
/// The same for a word with a digit in it, such as a PIN.
const SHORTEST_CODE: usize = 4;

/// A shorter value, such as `true` or `debug`, is a setting and no secret.
const SHORTEST_SECRET: usize = 8;

impl Itemised {
    /// Makes each item private that holds one of the `secrets`, or that may quote the user.
    pub fn hide_private<'a>(&mut self, secrets: impl Iterator<Item = &'a str>) {
        hide_echoes(&self.rest.request.messages, &mut self.pieces);
        let secrets = AhoCorasick::new(secrets.filter(|value| value.len() >= SHORTEST_SECRET));
        let holds = |text: &String| secrets.as_ref().map_or(true, |all| all.is_match(text));
        for piece in &mut self.pieces {
            piece.is_private |= piece.item.text.values().any(holds);
        }
    }
}

/// Makes each item private that may quote the user, and that shares a word with the user's messages.
fn hide_echoes(messages: &[Message], pieces: &mut [Piece]) {
    let mut suspects = pieces.iter_mut().filter(|piece| piece.may_quote).peekable();
    if suspects.peek().is_none() {
        return;
    }
    // Such an item from after the model's first answer is private in any case.
    let opening = messages.iter().take_while(|message| message.role != Role::Assistant);
    let blocks = opening.filter(|message| message.role == Role::User).flat_map(|one| &one.blocks);
    let mut typed = HashSet::new();
    for block in blocks {
        if let Block::Text(text) = block {
            let is_short = !words(text).any(|word| is_telling(&word));
            typed.extend(words(text).filter(|word| is_short || is_telling(word)));
        }
    }
    for suspect in suspects {
        let mut said = suspect.item.text.values().flat_map(|text| words(text));
        suspect.is_private |= said.any(|word| typed.contains(&word));
    }
}

fn is_telling(word: &str) -> bool {
    word.len() >= if word.contains(char::is_numeric) { SHORTEST_CODE } else { SHORTEST_WORD }
}

/// In lower case, since a hook may change that.
fn words(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_lowercase)
}
