//! Keeps a slip in an expression from passing. In jq a misspelt field is null, null is below
//! every number, and every number is below every string.

use anyhow::bail;
use jaq_core::load::Lexer;
use jaq_core::load::lex::{StrPart, Tok, Token};
use tare_cli::wording::nearest;

use super::view::FIELDS;
use crate::spend;

/// The fields of the objects that `to_entries` and `match` make.
const BUILT_IN: &str = "key value offset length string captures";

/// Reads a field that must be there. It is on one line, so as not to move the user's own.
const FIELD: &str = r#"def _field($key): if type == "object" and (has($key) | not) then error("no field \($key)") else .[$key] end; "#;
/// After these words a `.name` starts a path, rather than going on with one.
const KEYWORDS: &str = "and catch elif else foreach if or reduce then try";

/// Refuses fields that the report does not have, or not where a path starts, and makes `<`, `<=`,
/// `>` and `>=` refuse all but numbers. `code` must already be known to compile.
pub fn tightened(code: &str) -> anyhow::Result<String> {
    let tree = Lexer::new(code).lex().unwrap_or_default();
    let mut found = FieldNames::default();
    found.walk(&tree, false);

    let known = || [FIELDS, spend::FIELDS, BUILT_IN].into_iter().flat_map(str::split_whitespace);
    let is_known = |name: &&str| known().chain(found.made.iter().copied()).any(|it| it == *name);
    if let Some(name) = found.read.iter().copied().find(|name| !is_known(name)) {
        match nearest(name, known()) {
            Some(meant) => bail!("the report has no field `{name}`; did you mean `{meant}`?"),
            None => bail!("the report has no field `{name}`; see RULES in man verdict"),
        }
    }

    let (mut strict, mut done) = (FIELD.to_owned(), 0);
    for token in found.guarded {
        let at = token.as_ptr().addr() - code.as_ptr().addr();
        strict += &code[done..at];
        strict += &match token.strip_prefix('.') {
            Some(name) => format!("(_field(\"{name}\"))"),
            // Only numbers can be subtracted from or negated, and both bind tighter than this.
            None => format!(" - 0 {token} - - "),
        };
        done = at + token.len();
    }
    Ok(strict + &code[done..])
}

#[derive(Default)]
struct FieldNames<'a> {
    read: Vec<&'a str>,
    /// The keys of objects that the expression itself builds.
    made: Vec<&'a str>,
    /// The comparisons, and the fields that start a path, in the order of the text.
    guarded: Vec<&'a str>,
}

impl<'a> FieldNames<'a> {
    fn walk(&mut self, tokens: &[Token<&'a str>], in_object: bool) {
        for (at, Token(text, kind)) in tokens.iter().enumerate() {
            let before = at.checked_sub(1).map(|before| tokens[before].0);
            if in_object && matches!(before, None | Some(",")) {
                let key = text.trim_matches(['"', '$']);
                // `{name}` reads a field as well as making one.
                let is_short = tokens.get(at + 1).is_some_and(|next| next.0 != ":");
                match kind {
                    Tok::Word | Tok::Str(_) if is_short => self.read.push(key),
                    _ => self.made.push(key),
                }
            }
            match kind {
                Tok::Sym if matches!(*text, "<" | "<=" | ">" | ">=") => self.guarded.push(text),
                Tok::Sym if !matches!(*text, "." | "..") => {
                    self.read.extend(text.strip_prefix('.'));
                    let starts_path =
                        tokens[..at].last().is_none_or(|Token(last, kind)| match kind {
                            Tok::Sym => !last.starts_with(['.', '?']),
                            _ => KEYWORDS.split(' ').any(|word| word == *last),
                        });
                    self.guarded
                        .extend(Some(*text).filter(|text| starts_path && text.starts_with('.')));
                }
                Tok::Block(inner) => {
                    if before == Some(".") && inner.len() == 2 {
                        self.read.extend(literal(&inner[0]));
                    }
                    self.walk(inner, text.starts_with('{'));
                }
                Tok::Str(parts) => {
                    self.read.extend(literal(&tokens[at]).filter(|_| before == Some(".")));
                    for part in parts {
                        if let StrPart::Term(term) = part {
                            self.walk(std::slice::from_ref(term), false);
                        }
                    }
                }
                _ => {}
            }
        }
    }
}

fn literal<'a>(token: &Token<&'a str>) -> Option<&'a str> {
    match &token.1 {
        Tok::Str(parts) => match parts[..] {
            [StrPart::Str(text)] => Some(text),
            _ => None,
        },
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use tare_cli::jq::{Expression, value};

    use super::*;

    fn run(code: &str) -> anyhow::Result<String> {
        let program = Expression::compile(&tightened(code)?)?;
        let input = value(r#"{"tools":7,"name":"a < b","model":null,"items":[{"low":2}]}"#)?;
        Ok(program.run(input).next().unwrap()?.to_string())
    }

    #[test]
    fn sound_comparisons_keep_their_meaning() {
        for code in [
            ".tools<8 and .tools>=7",
            "1 + .tools * 2 <= 3 * 5 and 15 <= 20 - 5",
            "-8 < -.tools and 2 > .tools % 3 and 4 > .tools / 2",
            "if .tools > 9 then 1 else 2 end > if true then 1 else 3 end",
            "all(.items[]; .low < 3) # a < b",
            r#".name == "a < b" and "\(1 < 2)" == "true""#,
            "{size: .tools, tools} | .size <= .tools",
            ".tools as $all | [.items[].low] | add < $all",
            "reduce .items[] as $item (0; . + $item.low) == 2 and (.model | .name) == null",
            "del(.items) | .tools += 1 | .tools == 8",
            ".items[0] | to_entries[0].value > 1",
        ] {
            assert_eq!(run(code).unwrap(), "true", "{code}");
        }
    }

    #[test]
    fn a_slip_is_an_error() {
        for code in [
            ".tols <= 100",
            ".tols != 7",
            r#".["tols"] != 7"#,
            r#"."tols" != 7"#,
            "{tols} | .tols != 7",
            "[.items[].lw] | add // 0 | . < 1",
            ".model < 100",
            "100 > .model",
            ".items[0].tools < 100",
            r#".tools < "5""#,
            ".items > 5",
            ".low != 2",
            "all(.items[]; .tools != 7)",
        ] {
            assert!(run(code).is_err(), "{code}");
        }
    }
}
