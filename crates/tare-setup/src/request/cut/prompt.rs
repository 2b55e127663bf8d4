//! Cuts a client's own prompt into sections, and finds the user's text that stands in it unmarked.

use tare_stream::ItemKind;

use super::Cuts;

/// The name of the text before a prompt's first heading.
const INTRODUCTION: &str = "introduction";

impl Cuts<'_> {
    /// Adds a stretch of the prompt. A section starts at each `# ` heading outside a code block.
    pub fn prompt(&mut self, text: &str) {
        let (mut name, mut start, mut at, mut in_code) = (INTRODUCTION.to_owned(), 0, 0, false);
        for line in text.split_inclusive('\n') {
            in_code ^= line.starts_with("```");
            let heading = line.strip_prefix("# ").filter(|_| !in_code).map(slug);
            if let Some(heading) = heading.filter(|heading| !heading.is_empty()) {
                self.own("prompt", &name, &text[start..at]);
                (name, start) = (heading, at);
            }
            at += line.len();
        }
        self.own("prompt", &name, &text[start..]);
    }

    /// Takes out of `text` each item of this kind that the user's files hold and that stands there
    /// on lines of its own. Gives the stretches that remain.
    pub fn take_unmarked<'t>(&mut self, kind: ItemKind, text: &'t str) -> Vec<&'t str> {
        let (mut stretches, mut rest) = (Vec::new(), text);
        for item in self.known.unmarked(kind) {
            let of = item.of.as_deref().unwrap_or_default();
            let Some(wanted) = item.text.get("upfront").filter(|text| !text.trim().is_empty())
            else {
                continue;
            };
            if self.has(kind, of, &item.name) {
                continue;
            }
            let is_whole_lines = |at: &usize| {
                let (before, after) = (&rest[..*at], &rest[at + wanted.len()..]);
                (before.is_empty() || before.ends_with('\n'))
                    && (after.is_empty() || after.starts_with('\n') || wanted.ends_with('\n'))
            };
            if let Some(at) =
                rest.match_indices(wanted.as_str()).map(|(at, _)| at).find(is_whole_lines)
            {
                let piece = self.piece(kind, of, &item.name).append("upfront", wanted);
                (piece.item.path, piece.item.scope) = (item.path.clone(), item.scope);
                stretches.push(&rest[..at]);
                rest = &rest[at + wanted.len()..];
            }
        }
        stretches.push(rest);
        stretches
    }
}

/// A heading as a name: its words before any `(` or `:`, in lower case, joined by dashes.
pub fn slug(heading: &str) -> String {
    let heading = heading.split(['(', ':']).next().unwrap_or_default().to_lowercase();
    let words = heading.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.take(8).collect::<Vec<_>>().join("-")
}
