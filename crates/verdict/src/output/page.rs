//! A report for people, before it is drawn on a terminal, or written as Markdown or HTML.
//!
//! All text in it is plain and may be anybody's. Whoever draws it makes it harmless.

use serde::Serialize;

/// How something should strike the reader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Tone {
    Plain,
    Strong,
    Faint,
    Good,
    Caution,
    Bad,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum PagePart {
    /// Starts the part about one client, or the checks.
    Title(String),
    /// A sentence, which introduces the next part.
    Text(Tone, String),
    /// Sentences, each beside a label, under a heading that may be empty.
    Notes(&'static str, Vec<Note>),
    Table(Table),
    /// Lines of a file, for the reader to copy.
    Verbatim(String),
}

/// The page without the blocks that have nothing in them.
pub fn without_empty(mut page: Vec<PagePart>) -> Vec<PagePart> {
    page.retain(|block| match block {
        PagePart::Title(_) | PagePart::Text(..) | PagePart::Verbatim(_) => true,
        PagePart::Notes(_, notes) => !notes.is_empty(),
        PagePart::Table(table) => !table.lines.is_empty(),
    });
    page
}

#[derive(Clone, Serialize)]
pub struct Note {
    pub label: String,
    pub tone: Tone,
    pub text: String,
}

impl Note {
    pub fn new(label: impl Into<String>, tone: Tone, text: impl Into<String>) -> Self {
        Self::whole(label, tone, clipped(text.into(), 1000))
    }

    /// One that is never cut short.
    pub fn whole(label: impl Into<String>, tone: Tone, text: impl Into<String>) -> Self {
        Self { label: label.into(), tone, text: text.into() }
    }
}

/// The first `most` notes, and a word on the rest.
pub fn shortlist(mut notes: Vec<Note>, most: usize) -> Vec<Note> {
    if notes.len() > most {
        let text = format!("and {} more; --top N shows N of each list", notes.len() - most);
        notes.truncate(most);
        notes.push(Note::new("", Tone::Faint, text));
    }
    notes
}

/// The start of a text, so that one endless name cannot fill a screen or a comment.
pub fn clipped(text: String, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

/// Each line has a name, a word about it and two figures.
#[derive(Clone, Serialize)]
pub struct Table {
    pub heads: [&'static str; 4],
    pub lines: Vec<TableLine>,
}

#[derive(Clone, Serialize)]
pub struct TableLine {
    pub cells: [String; 4],
    pub tone: Tone,
    /// The cost per request and fully loaded, to be drawn as a bar.
    #[serde(skip)]
    pub bar: Option<(u64, u64)>,
}

impl TableLine {
    pub fn new(
        name: impl Into<String>,
        about: impl Into<String>,
        [one, other]: [String; 2],
    ) -> Self {
        let cells = [clipped(name.into(), 200), about.into(), one, other];
        Self { cells, tone: Tone::Plain, bar: None }
    }
}
