//! The `@path` imports of Gemini CLI, Qwen Code and Copilot CLI, which are put in where they stand.
//! Claude Code's are in `files::markdown`.

use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use tare_cli::files::{real_path, resolved};

use super::{sent_path, with_its_mark};
use crate::Context;
use crate::files::{ClientFile, folder_of, without_dots};

/// Files that import each other many times over grow as a power of the depth.
const MAX_IMPORTS: usize = 10_000;
const MAX_IMPORTED_BYTES: usize = 16 << 20;

/// How a client puts imports in.
pub struct ImportStyle {
    /// How many imports deep it goes.
    pub depth: usize,
    /// Which files it does not put in again.
    pub refuses: Refuses,
    /// What stands in the place of `@target`, given the target, its whole path and the outcome.
    pub write: fn(&str, &str, ImportOutcome) -> String,
}

/// Which files a client does not put in again.
#[derive(Clone, Copy, PartialEq)]
pub enum Refuses {
    /// Those that were imported on the way to the import at hand.
    Imported,
    /// Those, and the first file.
    OnTheWay,
    /// Every file that it has put in, and the first.
    Any,
}

/// What came of one import.
pub enum ImportOutcome<'a> {
    /// The file's text, with its own imports put in.
    Text(&'a str),
    /// It leads out of the repository, or out of the folder of a file that is in none.
    Outside,
    /// The client does not put the file in again.
    Repeated,
    /// There is no such file.
    Missing,
    /// It names a folder.
    Folder,
}

/// The text of `file` with its imports put in.
pub fn expand(cx: &Context, style: &ImportStyle, file: &ClientFile, text: &str) -> String {
    let folder = folder_of(&file.path);
    let top = real_path(folder.ancestors().find(|at| at.join(".git").exists()).unwrap_or(folder));
    let first = (style.refuses != Refuses::Imported).then(|| file.path.clone());
    let entered = HashSet::from_iter(first);
    let mut importer = Importer { cx, style, file, top, entered, count: 0, bytes: 0 };
    let expanded = importer.expand(text, folder, style.depth);
    if importer.is_spent() {
        let message = format!(
            "its imports pass the limit of {MAX_IMPORTS} files or {} MiB; the rest are not counted",
            MAX_IMPORTED_BYTES >> 20
        );
        cx.warn(cx.file_warning(&file.path, &message).making_a_floor());
    }
    expanded
}

struct Importer<'a> {
    cx: &'a Context,
    style: &'a ImportStyle,
    file: &'a ClientFile,
    /// The client imports nothing from outside this folder.
    top: PathBuf,
    /// The files that may not be put in again.
    entered: HashSet<PathBuf>,
    count: usize,
    bytes: usize,
}

impl Importer<'_> {
    fn is_spent(&self) -> bool {
        self.count > MAX_IMPORTS || self.bytes > MAX_IMPORTED_BYTES
    }

    fn expand(&mut self, text: &str, folder: &Path, levels_left: usize) -> String {
        let (mut done, mut from) = (String::new(), 0);
        for word in mentions_outside_backticks(text) {
            if levels_left == 0 || self.is_spent() {
                break;
            }
            done += &text[from..word.start];
            done += &self.import(&text[word.start + 1..word.end], folder, levels_left - 1);
            from = word.end;
        }
        done + &text[from..]
    }

    fn import(&mut self, target: &str, folder: &Path, levels_left: usize) -> String {
        self.count += 1;
        let path = without_dots(&folder.join(target));
        let shown = sent_path(self.cx, &path);
        let write = |outcome: ImportOutcome| (self.style.write)(target, &shown, outcome);
        let real = resolved(&path);
        if !real.as_ref().unwrap_or(&path).starts_with(&self.top) || target.contains("://") {
            return write(ImportOutcome::Outside);
        } else if self.entered.contains(&path) {
            return write(ImportOutcome::Repeated);
        } else if self.cx.warn_if_ignored(&path) {
            return write(ImportOutcome::Missing);
        } else if real.is_err() {
            self.cx.warn_if_unfetched(&path);
            return write(ImportOutcome::Missing);
        } else if path.is_dir() {
            return write(ImportOutcome::Folder);
        }
        let Some(file) = self.file.reach.text(&path).ok(self.cx) else { return String::new() };
        self.bytes += file.text.len();
        self.entered.insert(path.clone());
        let text = self.expand(&with_its_mark(file), folder_of(&path), levels_left);
        if self.style.refuses != Refuses::Any {
            self.entered.remove(&path);
        }
        write(ImportOutcome::Text(&text))
    }
}

/// An import as Gemini CLI writes it. Its notes of failure are sent too.
pub fn as_comments(target: &str, path: &str, outcome: ImportOutcome) -> String {
    let failed = |why: &str| format!("<!-- Import failed: {target} - {why} -->");
    match outcome {
        ImportOutcome::Text(text) => {
            format!(
                "<!-- Imported from: {target} -->\n{text}\n<!-- End of import from: {target} -->"
            )
        }
        ImportOutcome::Outside => failed("Path traversal attempt"),
        ImportOutcome::Repeated => format!("<!-- File already processed: {target} -->"),
        ImportOutcome::Missing => {
            failed(&format!("ENOENT: no such file or directory, access '{path}'"))
        }
        ImportOutcome::Folder => failed("EISDIR: illegal operation on a directory, read"),
    }
}

/// Where the words of the form `@path` are, outside backticks.
fn mentions_outside_backticks(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut at = 0;
    let is_space = |c: char| matches!(c, ' ' | '\t' | '\r' | '\n');
    while let Some(offset) = text[at..].find(['@', '`']) {
        let (before, rest) = text.split_at(at + offset);
        at = before.len() + 1;
        if rest.starts_with('`') {
            // A longer run than any fence in use could make the search for its end quadratic.
            let run = rest.bytes().take(16).take_while(|byte| *byte == b'`').count();
            let closed = |run| Some(rest[run..].find(&rest[..run])? + 2 * run);
            at = before.len() + (1..=run).rev().find_map(closed).unwrap_or(1);
        } else if before.chars().next_back().is_none_or(is_space)
            && rest[1..].starts_with(|c: char| c.is_ascii_alphabetic() || matches!(c, '.' | '/'))
        {
            at = before.len() + rest.find(is_space).unwrap_or(rest.len());
            found.push(before.len()..at);
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn imports_are_the_words_outside_backticks() {
        let pieces = [
            ("@a/é.md", true),
            ("@./b", true),
            ("`x @c`", false),
            ("```\n`@d` @e\n```", false),
            ("me@f.md", false),
            ("@_g", false),
            ("@", false),
        ];
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..2000 {
            let chosen: Vec<_> = (0..6).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let text = Vec::from_iter(chosen.iter().map(|piece| piece.0)).join(" ");
            let found = Vec::from_iter(
                mentions_outside_backticks(&text).into_iter().map(|word| &text[word]),
            );
            let wanted = chosen.iter().filter(|piece| piece.1).map(|piece| piece.0);
            assert_eq!(found, Vec::from_iter(wanted), "{text}");
        }
    }
}
