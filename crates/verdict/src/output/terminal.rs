//! Draws a page on a terminal.

use std::io;

use tare_cli::Env;
use tare_stream::text::printable;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::page::{Note, PagePart, Table, Tone};

const INDENT: &str = "  ";
const GUTTER: usize = 2;
const SHORTEST_BAR: usize = 10;
const LONGEST_BAR: usize = 40;

pub struct Screen {
    pub is_terminal: bool,
    width: usize,
    colour: bool,
}

impl Screen {
    pub fn of(env: &Env) -> Self {
        let is_terminal = env.writes_to_terminal;
        let told = env.text("COLUMNS").and_then(|columns| columns.parse().ok());
        let found = || terminal_size::terminal_size_of(io::stdout()).filter(|_| is_terminal);
        let width = told.or_else(|| Some(found()?.0.0.into())).unwrap_or(80_usize).clamp(50, 120);
        let colour = is_terminal
            && env.get("NO_COLOR").is_none_or(|value| value.is_empty())
            && env.get("TERM").is_none_or(|term| term != "dumb");
        Self { is_terminal, width, colour }
    }

    pub fn draw(&self, page: &[PagePart]) -> String {
        // One layout for all tables, so that their columns and bars line up.
        let tables = || {
            page.iter().filter_map(|block| match block {
                PagePart::Table(table) => Some(table),
                _ => None,
            })
        };
        let widths = self.columns(tables());
        let mut lines: Vec<String> = Vec::new();
        let mut is_introduced = true;
        for block in page {
            if !is_introduced || matches!(block, PagePart::Title(_)) && !lines.is_empty() {
                lines.push(String::new());
            }
            is_introduced = matches!(block, PagePart::Title(_) | PagePart::Text(..));
            match block {
                PagePart::Title(title) => {
                    let title = shortened(&printable(title), self.width);
                    lines.push(self.paint(&title, Tone::Strong));
                    lines.push(self.paint(&"─".repeat(self.width), Tone::Faint));
                }
                PagePart::Text(tone, text) => {
                    let text = printable(text);
                    let wrapped = textwrap::wrap(&text, layout(self.width));
                    lines.extend(wrapped.iter().map(|line| self.paint(line, *tone)));
                }
                PagePart::Notes(heading, notes) => self.notes(heading, notes, &mut lines),
                PagePart::Verbatim(text) => {
                    lines.extend(
                        text.lines().map(|it| format!("{INDENT}{INDENT}{}", printable(it))),
                    );
                }
                PagePart::Table(table) => self.table(table, widths, &mut lines),
            }
        }
        lines.iter().flat_map(|line| [line.trim_end(), "\n"]).collect()
    }

    fn notes(&self, heading: &str, notes: &[Note], lines: &mut Vec<String>) {
        if !heading.is_empty() {
            lines.push(format!("{INDENT}{}", self.paint(heading, Tone::Strong)));
        }
        let labels = notes.iter().map(|note| printable(&note.label).width());
        let label_width = labels.max().unwrap_or(0).min(self.width / 4);
        let layout = layout(self.width - INDENT.len() - label_width - GUTTER);
        for note in notes {
            let mut label = shortened(&printable(&note.label), label_width);
            for line in textwrap::wrap(&printable(&note.text), &layout) {
                let padding = " ".repeat(label_width + GUTTER - label.width());
                lines.push(format!("{INDENT}{}{padding}{line}", self.paint(&label, note.tone)));
                label.clear();
            }
        }
    }

    /// The widths of the four cells, then of the bar.
    fn columns<'a>(&self, tables: impl Iterator<Item = &'a Table>) -> [usize; 5] {
        let mut widths = [0; 5];
        for table in tables {
            for (at, head) in table.heads.iter().enumerate() {
                let cells = table.lines.iter().map(|line| printable(&line.cells[at]).width());
                widths[at] = cells.fold(widths[at].max(head.len()), usize::max);
            }
        }
        let fixed = INDENT.len() + widths[1..4].iter().map(|width| width + GUTTER).sum::<usize>();
        let free = self.width.saturating_sub(fixed);
        let for_bar = if free >= 3 * SHORTEST_BAR { SHORTEST_BAR + GUTTER } else { 0 };
        widths[0] = widths[0].min(free - for_bar).max(4);
        if for_bar > 0 {
            widths[4] = (free - widths[0] - GUTTER).min(LONGEST_BAR);
        }
        widths
    }

    fn table(&self, table: &Table, widths: [usize; 5], lines: &mut Vec<String>) {
        let row = |cells: [&str; 4]| {
            let mut text = String::new();
            for (at, cell) in cells.iter().enumerate() {
                let cell = shortened(&printable(cell), widths[at]);
                let padding = " ".repeat(widths[at] - cell.width());
                text += INDENT;
                text += &if at < 2 { cell + &padding } else { padding + &cell };
            }
            text
        };
        if table.heads != [""; 4] {
            lines.push(self.paint(row(table.heads).trim_end(), Tone::Strong));
        }
        let sizes = table.lines.iter().filter_map(|line| line.bar);
        let largest = sizes.map(|(paid, whole)| paid.max(whole)).max().unwrap_or(0).max(1);
        let length = |size: u64| (size as f64 / largest as f64 * widths[4] as f64).round() as usize;
        for line in &table.lines {
            let mut text = self.paint(&row(line.cells.each_ref().map(String::as_str)), line.tone);
            if let Some((paid, whole)) = line.bar.filter(|bar| widths[4] > 0 && bar.1 > 0) {
                let all = length(whole).max(1);
                let paid = if paid >= whole { all } else { length(paid) };
                text += INDENT;
                text += &self.paint(&"█".repeat(paid), Tone::Caution);
                text += &self.paint(&"░".repeat(all - paid), Tone::Faint);
            }
            lines.push(text);
        }
    }

    fn paint(&self, text: &str, tone: Tone) -> String {
        let code = match tone {
            _ if !self.colour || text.is_empty() => return text.to_owned(),
            Tone::Plain => return text.to_owned(),
            Tone::Strong => "1",
            Tone::Faint => "2",
            Tone::Good => "32",
            Tone::Caution => "33",
            Tone::Bad => "1;31",
        };
        format!("\x1b[{code}m{text}\x1b[0m")
    }
}

/// Lines break only at spaces, so that a flag or a path can be copied whole.
fn layout(width: usize) -> textwrap::Options<'static> {
    textwrap::Options::new(width)
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
}

/// Cuts the middle out of a long text: names that are alike differ at their ends.
pub fn shortened(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let fitting = |characters: &mut dyn Iterator<Item = char>, mut room: usize| {
        let fits = |character: &char| {
            let left = room.checked_sub(character.width().unwrap_or(0).max(1));
            left.map(|left| room = left).is_some()
        };
        characters.take_while(fits).collect::<Vec<char>>()
    };
    let room = width.saturating_sub(1);
    let start = fitting(&mut text.chars(), room / 2);
    let end = fitting(&mut text.chars().rev(), room - room / 2);
    start.iter().chain(&['…']).chain(end.iter().rev()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shortened_name_keeps_both_ends_and_fits() {
        assert_eq!(shortened("github/create_pull_request", 16), "github/…_request");
        for text in
            ["検索ツールの長い名前です", "☀\u{fe0f}☀\u{fe0f}☀\u{fe0f}☀\u{fe0f}☀\u{fe0f}☀\u{fe0f}"]
        {
            assert!((1..20).all(|width| shortened(text, width).width() <= width));
        }
    }
}
