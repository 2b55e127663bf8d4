//! Cuts the notes in which Claude Code sends instruction files and facts about the session.

use tare_request::cut::Cutter;
use tare_stream::{ItemKind, Scope};

use super::notes::OwnItem;

const FILE: &str = "\n\nContents of ";
/// The heading of each fact, its item, and whether it is private.
const FACTS: [(&str, &str, bool); 4] = [
    ("\n# userEmail\n", "account", true),
    ("\n# perforceMode\n", "environment", false),
    ("\n# currentDate\nToday's date", "environment", false),
    ("\n# gitStatus\nThis is the git status", "git-status", false),
];
/// Words in the label after a file's path, and the scope that they show. The first match counts.
const SCOPES: [(&str, Scope); 5] = [
    ("auto-memory", Scope::Local),
    ("private project", Scope::Local),
    ("private global", Scope::User),
    ("managed", Scope::Managed),
    ("instructions", Scope::Project),
];

/// The line before a file's text.
struct Heading<'t> {
    path: &'t str,
    label: &'t str,
    /// With the blank lines before and after it.
    length: usize,
}

/// Adds all of the note. Gives the item that its opening words went to.
pub fn take(note: &str, cutter: &mut Cutter) -> OwnItem {
    let Some(start) = next_file(note) else {
        let fact = FACTS.iter().rfind(|(heading, _, private)| !private && note.contains(heading));
        let name = fact.map_or("environment", |(_, name, _)| name);
        take_facts(note, name, cutter);
        return ("prompt", name);
    };
    cutter.frame("instruction-files", &note[..start]);
    let mut rest = &note[start..];
    while let Some(Heading { path, label, length }) = heading(rest) {
        cutter.frame("file-headings", &rest[..length]);
        rest = &rest[length..];
        let can_follow = |after: &str| heading(after).is_some() || starts_fact(after);
        let known = cutter.known.length(ItemKind::Memory, path, rest, can_follow);
        let first_fact = || FACTS.iter().filter_map(|(heading, ..)| rest.find(heading)).min();
        let end = known.or_else(|| next_file(rest)).or_else(first_fact).unwrap_or(rest.len());
        // Older releases keep the line feed that ends a file.
        let text = rest[..end].trim_end_matches('\n');
        let is_auto = label.contains("auto-memory");
        let name = if is_auto { "auto memory".to_owned() } else { cutter.file_name(path) };
        let scope = SCOPES.iter().find(|(words, _)| label.contains(words));
        cutter.file(&name, path, text).item.scope = scope.map(|(_, scope)| *scope);
        rest = &rest[text.len()..];
        let extra = rest.len() - rest.trim_start_matches('\n').len();
        if extra > 2 {
            rest = &rest[extra - 2..];
        }
    }
    take_facts(rest, "environment", cutter);
    ("frame", "instruction-files")
}

fn take_facts(text: &str, first: &'static str, cutter: &mut Cutter) {
    let found = |(heading, name, private): &(&str, &'static str, bool)| {
        Some((text.find(heading)?, *name, *private))
    };
    let mut starts: Vec<_> =
        [(0, first, false)].into_iter().chain(FACTS.iter().filter_map(found)).collect();
    starts.sort_by_key(|(at, ..)| *at);
    let ends = starts.iter().skip(1).map(|(at, ..)| *at).chain([text.len()]);
    for ((start, name, private), end) in starts.iter().zip(ends).filter(|(from, end)| from.0 < *end)
    {
        let piece = cutter.piece(ItemKind::Builtin, "prompt", name);
        piece.append("upfront", &text[*start..end]).hide_if(*private);
    }
}

fn starts_fact(text: &str) -> bool {
    FACTS.iter().any(|(heading, ..)| text.starts_with(heading))
}

fn next_file(text: &str) -> Option<usize> {
    text.match_indices(FILE).map(|(at, _)| at).find(|at| heading(&text[*at..]).is_some())
}

fn heading(text: &str) -> Option<Heading<'_>> {
    let line = text.strip_prefix(FILE)?.split('\n').next()?;
    let (path, label) = line.strip_suffix("):")?.rsplit_once(" (")?;
    let length = FILE.len() + line.len() + "\n\n".len();
    let is_label = SCOPES.iter().any(|(words, _)| label.contains(words));
    let is_whole = text.get(length - 2..length) == Some("\n\n");
    (is_label && is_whole).then_some(Heading { path, label, length })
}
