//! Writes a page as Markdown.

use tare_stream::text::printable;

use super::page::{PagePart, Tone, clipped};

pub fn text(page: &[PagePart]) -> String {
    let block = |block: &PagePart| match block {
        PagePart::Title(title) => format!("### {}\n", escaped(&clipped(title.clone(), 500))),
        PagePart::Text(_, text) => format!("{}\n", escaped(text)),
        PagePart::Notes(heading, notes) => {
            let mut text =
                if heading.is_empty() { String::new() } else { format!("**{heading}**\n\n") };
            for note in notes {
                // A label of one sign is a terminal's bullet.
                let label = match note.label.chars().any(char::is_alphanumeric) {
                    true => format!("**{}:** ", escaped(&note.label)),
                    false => String::new(),
                };
                text += &format!("- {label}{}\n", escaped(&note.text));
            }
            text
        }
        // Unlike a fence, an indent cannot be closed by the text. The comment ends a list above.
        PagePart::Verbatim(text) => text
            .lines()
            .fold("<!-- -->\n\n".to_owned(), |all, line| all + "    " + &printable(line) + "\n"),
        PagePart::Table(table) => {
            let mut text = format!("| {} |\n|:--|:--|--:|--:|\n", table.heads.join(" | "));
            for line in &table.lines {
                let cells = line.cells.each_ref().map(|cell| match escaped(cell) {
                    cell if line.tone == Tone::Strong && !cell.is_empty() => format!("**{cell}**"),
                    cell => cell,
                });
                text += &format!("| {} |\n", cells.join(" | "));
            }
            text
        }
    };
    page.iter().map(block).collect::<Vec<_>>().join("\n")
}

/// Text that stays text. A backslash does not keep a host from turning `@name`, `#1`, `:word:` or
/// an address into a mention, an emoji or a link; an invisible word joiner does.
fn escaped(text: &str) -> String {
    const JOINER: &str = "&#8288;";
    let text = printable(text.trim());
    let mut safe = String::new();
    for (at, character) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + character.len_utf8()..]);
        let opens_list = matches!(character, '-' | '+' | '.' | ')')
            && before.chars().all(|digit| digit.is_ascii_digit())
            && !after.starts_with(|next: char| next.is_alphanumeric());
        match character {
            '<' => safe += "&lt;",
            '>' => safe += "&gt;",
            '&' => safe += "&amp;",
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' => {
                safe.extend(['\\', character])
            }
            _ if opens_list => safe.extend(['\\', character]),
            _ => safe.push(character),
        }
        let would_link = match character {
            '@' | '#' => true,
            ':' => !after.is_empty() && !after.starts_with(' '),
            '.' => before.to_ascii_lowercase().ends_with("www"),
            _ => false,
        };
        if would_link {
            safe += JOINER;
        }
    }
    safe
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_mentions_and_links_stay_text() {
        assert_eq!(escaped("a|b\n<img> [x](y) `z`"), r"a\|b\\n&lt;img&gt; \[x\](y) \`z\`");
        assert_eq!(
            escaped("@all #1 http://www.x"),
            "@&#8288;all \\#&#8288;1 http:&#8288;//www.&#8288;x"
        );
        assert_eq!(["1. a", "- a", "-12", "1.5"].map(escaped), ["1\\. a", "\\- a", "-12", "1.5"]);
    }
}
