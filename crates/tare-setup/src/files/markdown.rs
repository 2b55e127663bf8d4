//! The two things that clients do with the Markdown of an instruction file: follow its `@`
//! imports, and leave out its comments.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use tare_stream::js;

/// What follows each `@` that starts a word, outside code and HTML. `\ ` stands for a space.
pub fn imports(text: &str) -> Vec<String> {
    if !text.contains('@') {
        return Vec::new();
    }
    // Runs of plain text, as written. The parser cuts them at any character that might be markup.
    let mut runs: Vec<Range<usize>> = Vec::new();
    let mut in_code = false;
    for (event, range) in Parser::new_ext(text, Options::empty()).into_offset_iter() {
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_code = true,
            Event::End(TagEnd::CodeBlock) => in_code = false,
            Event::Text(_) if !in_code => match runs.last_mut() {
                Some(last) if last.end == range.start => last.end = range.end,
                _ if text[..range.start].ends_with('\\') => runs.push(range.start - 1..range.end),
                _ => runs.push(range),
            },
            _ => {}
        }
    }
    runs.into_iter().flat_map(|run| mentions(&text[run])).collect()
}

fn mentions(run: &str) -> Vec<String> {
    // No path holds a NUL, so it can stand in for an escaped space while the words are split.
    let run = run.replace("\\ ", "\0");
    let words = run.split(js::is_space).filter_map(|word| word.strip_prefix('@'));
    words.filter_map(|word| word.split('\\').next()).map(|path| path.replace('\0', " ")).collect()
}

/// Takes out each HTML comment that is a block of its own, with the blank lines after it.
pub fn without_comments(text: &str) -> String {
    if !text.contains("<!--") {
        return text.to_owned();
    }
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let (mut kept, mut from, mut depth) = (String::new(), 0, 0);
    for (event, range) in Parser::new_ext(&text, Options::empty()).into_offset_iter() {
        match event {
            Event::Start(tag) => {
                let block = &text[range.clone()];
                let is_comment = block.trim_start().starts_with("<!--") && block.contains("-->");
                if depth == 0 && tag == Tag::HtmlBlock && is_comment {
                    let start = text[..range.start].trim_end_matches(' ').len().max(from);
                    let end = text.len() - text[range.end..].trim_start_matches('\n').len();
                    let rest = cut_comments(&text[start..end]);
                    kept.extend([
                        &text[from..start],
                        if js::trim(&rest).is_empty() { "" } else { &rest },
                    ]);
                    from = end;
                }
                depth += 1;
            }
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    kept + &text[from..]
}

/// Takes out each HTML comment, wherever it stands.
pub fn cut_comments(mut block: &str) -> String {
    let mut kept = String::new();
    while let Some((before, rest)) = block.split_once("<!--") {
        let Some((_, after)) = rest.split_once("-->") else { break };
        kept.push_str(before);
        block = after;
    }
    kept + block
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn imports_are_words_outside_code() {
        let text = "x@a `@b` @my_file_c.md **@d** @e\\ f \\@g\n\n```\n@h\n```\n\n    @i\n";
        assert_eq!(imports(text), ["my_file_c.md", "d", "e f"]);
    }

    #[test]
    fn only_comments_that_are_blocks_are_left_out() {
        let text = "a\n<!-- b -->\n\nc <!-- d -->\n\n```\n<!-- e -->\n```\n";
        assert_eq!(without_comments(text), "a\nc <!-- d -->\n\n```\n<!-- e -->\n```\n");
    }
}
