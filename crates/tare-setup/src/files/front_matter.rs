//! Splits a Markdown file into its YAML front matter and its body.
//!
//! People often write front matter that is not YAML, such as a description with a colon in it.
//! Claude Code then quotes the doubtful values and tries again, and so does this.

use serde_json::{Map, Value};
use tare_stream::js;

use super::yaml::{self, Refusal};

/// How the front matter was read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parsed {
    /// The file has none.
    Absent,
    /// It is YAML.
    Strict,
    /// It is YAML only after some values were quoted.
    Repaired,
    /// It is not YAML even then.
    Broken,
    /// It is too deep, or its aliases stand for too much.
    OverLimit,
}

/// A text, parted into front matter and body.
#[derive(Debug)]
pub struct Document<'a> {
    /// Always an object; an empty one unless the front matter was read.
    pub fields: Value,
    /// How the front matter was read.
    pub parsed: Parsed,
    /// All that follows it.
    pub body: &'a str,
}

/// Parts a text into front matter and body.
pub fn parse(text: &str) -> Document<'_> {
    read(text, split(text))
}

/// [`parse`] for the other clients, in which only a line that starts with `---` ends front matter.
pub fn parse_by_lines(text: &str) -> Document<'_> {
    let parts = text.split_once('\n').filter(|(first, _)| first.trim_end() == "---");
    let parts = parts.and_then(|(_, rest)| {
        let end = if rest.starts_with("---") { 0 } else { rest.find("\n---")? + 1 };
        Some((&rest[..end], rest[end..].split_once('\n').unwrap_or_default().1))
    });
    read(text, parts)
}

fn read<'a>(text: &'a str, parts: Option<(&str, &'a str)>) -> Document<'a> {
    let (fields, parsed, body) = match parts {
        None => (None, Parsed::Absent, text),
        Some((yaml, body)) => {
            let read = |yaml: &str, parsed| yaml::parse(yaml).map(|fields| (fields, parsed));
            let outcome = match read(yaml, Parsed::Strict) {
                Err(Refusal::NotYaml) => read(&repair(yaml), Parsed::Repaired),
                outcome => outcome,
            };
            match outcome {
                Ok((fields, parsed)) => (Some(fields), parsed, body),
                Err(Refusal::NotYaml) => (None, Parsed::Broken, body),
                Err(Refusal::OverLimit) => (None, Parsed::OverLimit, body),
            }
        }
    };
    let fields = fields.filter(Value::is_object).unwrap_or_else(|| Map::new().into());
    Document { fields, parsed, body }
}

/// The front matter ends at the next `---`, even in the middle of a line.
fn split(text: &str) -> Option<(&str, &str)> {
    let rest = text.strip_prefix("---")?;
    let blank = rest.len() - rest.trim_start_matches(js::is_space).len();
    let (yaml, body) = rest[rest[..blank].rfind('\n')? + 1..].split_once("---")?;
    Some((yaml, body.trim_start_matches(js::is_space)))
}

fn repair(yaml: &str) -> String {
    yaml.lines().map(|line| quote_value(line).unwrap_or_else(|| untab(line)) + "\n").collect()
}

fn quote_value(line: &str) -> Option<String> {
    let (key, rest) = line.split_once(':')?;
    let value = rest.trim_start_matches(js::is_space);
    let is_key =
        !key.is_empty() && key.chars().all(|c| c.is_ascii_alphabetic() || "_-".contains(c));
    let wrapped = |open, close| value.starts_with(open) && value.ends_with(close);
    let is_list = || wrapped('[', ']') && yaml::parse(value).is_ok_and(|list| list.is_array());
    let is_doubtful = value.contains(|c| "{}[]*&#!|>%@`".contains(c))
        || value.contains(": ")
        || value.starts_with(',');
    let is_quoted = wrapped('"', '"') || wrapped('\'', '\'');
    (is_key && value != rest && is_doubtful && !is_quoted && !is_list())
        .then(|| format!("{key}: \"{}\"", value.replace('\\', "\\\\").replace('"', "\\\"")))
}

fn untab(line: &str) -> String {
    let rest = line.trim_start_matches('\t');
    "  ".repeat(line.len() - rest.len()) + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_colon_in_a_description_is_repaired() {
        let document =
            parse("---\nname: pruner\ndescription: Trims trees. Season: winter\n---\nBody");
        assert_eq!(document.fields["description"], "Trims trees. Season: winter");
        assert_eq!((document.parsed, document.body), (Parsed::Repaired, "Body"));
    }

    #[test]
    fn a_folded_block_reads_the_same_with_either_line_ending() {
        let text = "---\nname: kiln\ndescription: >-\n  Fires clay\n  slowly.\n---\nBody";
        for text in [text.to_owned(), text.replace('\n', "\r\n")] {
            let document = parse(&text);
            assert_eq!(document.fields["description"], "Fires clay slowly.");
            assert_eq!((document.parsed, document.body), (Parsed::Strict, "Body"));
        }
    }

    fn random_text(random: &mut fastrand::Rng, pieces: &[&str], most: usize) -> String {
        (0..random.usize(..most)).map(|_| pieces[random.usize(..pieces.len())]).collect()
    }

    #[test]
    fn a_repaired_value_is_exactly_the_rest_of_its_line() {
        let pieces =
            ["a", " ", ": ", "\"", "'", "\\", "#", "[", "}", "*", "&", "é", "😀", "\t", "|"];
        let mut random = fastrand::Rng::with_seed(12);
        for _ in 0..2000 {
            let value = format!("x: y{}", random_text(&mut random, &pieces, 12));
            let text = format!("---\nname: n\ndescription: {value}\n---\n");
            assert_eq!(parse(&text).fields["description"], value);
        }
    }

    #[test]
    fn any_text_gives_an_object_and_a_body_that_ends_the_file() {
        let pieces = [
            "---", "\n", "\r\n", "k", ": ", "- ", "\t", " ", "\"", "[", "&a ", "*a", "|", "é", "? ",
        ];
        let mut random = fastrand::Rng::with_seed(13);
        for _ in 0..5000 {
            let text = format!("---\n{}", random_text(&mut random, &pieces, 16));
            let document = parse(&text);
            assert!(document.fields.is_object() && text.ends_with(document.body), "{text:?}");
        }
    }
}
