//! Finds the items whose text must not be written, because it repeats a prompt or a secret.

use std::collections::HashSet;

use aho_corasick::AhoCorasick;
use tare_request::{Block, Message, Role};

use super::Piece;
use crate::{Disposition, Launch, ServerEntry};

/// A shorter word is too common to show that one text quotes another.
const SHORTEST_WORD: usize = 6;
/// The same for a word with a digit in it, such as a PIN.
const SHORTEST_CODE: usize = 4;

/// A shorter value, such as `true` or `debug`, is a setting and no secret.
const SHORTEST_SECRET: usize = 8;

/// Makes each item private that holds a value from a server's variables, headers or address.
pub(super) fn hide_secrets(entries: &[ServerEntry], pieces: &mut [Piece]) {
    let mut values: Vec<&str> = Vec::new();
    for entry in entries {
        values.extend(entry.secrets.iter().map(String::as_str));
        match &entry.plan {
            Disposition::Start(Launch::Stdio(program)) => {
                values.extend(program.env.values().map(String::as_str));
            }
            Disposition::Start(Launch::Remote(remote)) => {
                values.push(&remote.url);
                values.extend(remote.headers.iter().flat_map(|(_, value)| value.split(' ')));
            }
            _ => {}
        }
    }
    let secrets = AhoCorasick::new(values.iter().filter(|value| value.len() >= SHORTEST_SECRET));
    for piece in pieces {
        let holds = |text: &String| secrets.as_ref().map_or(true, |all| all.is_match(text));
        piece.is_private |= piece.item.text.values().any(holds);
    }
}

/// Makes each item private that may quote the user, and that shares a word with the user's messages.
pub(super) fn hide_echoes(messages: &[Message], pieces: &mut [Piece]) {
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
