//! Keeps the values that a server was given out of what we write.
//!
//! Served text is counted and hashed, so only what may be a secret is cut from it. Text that is
//! merely quoted in a reason loses every configured value, and any long piece of a secret.
//!
//! `given` takes apart what the server was given, with `arguments` and `addresses`, and `standing`
//! judges each part. `spellings` adds each secret's other forms, and `find` looks for them all.

mod addresses;
mod arguments;
mod find;
mod given;
mod spellings;
mod standing;

use std::collections::BTreeSet;
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use anyhow::Context;
use tare_cli::Env;
use tare_setup::{Disposition, Launch, ServerEntry};

use crate::capture::Capture;
use crate::object::Object;
pub use arguments::program_name;
use given::Given;

const MASK: &str = "[secret]";
/// The shortest piece of a secret that is cut from a quotation, in characters.
const PIECE_CHARS: usize = 8;
/// How much of the end of a text is quoted, in bytes.
const EXCERPT_BYTES: usize = 500;

pub struct Secrets {
    in_served: AhoCorasick,
    in_quoted: AhoCorasick,
}

impl Secrets {
    /// All that one server was given: by its entry, by a helper, and by our own environment.
    pub fn of(entry: &ServerEntry, capture: &Capture, env: &Env) -> anyhow::Result<Self> {
        let Disposition::Start(launch) = &entry.plan else {
            return Self::new(&Given::default(), false);
        };
        let definitions = capture.tools.iter().flat_map(|tools| tools.definitions());
        let tool_names = definitions.filter_map(|json| Object::parse(json)?.text("name"));
        let mut given = Given::new(&entry.name, tool_names.collect());
        for (name, value) in &env.variables {
            given.add_inherited(&name.to_string_lossy(), &value.to_string_lossy());
        }
        entry.secrets.iter().for_each(|value| given.add("", value));
        let pairs: Vec<_> = match launch {
            Launch::Stdio(program) => {
                given.add_command(&program.command, &program.args);
                program.env.iter().collect()
            }
            Launch::Remote(remote) => {
                given.add("", &remote.url);
                let headers = remote.headers.iter().chain(&capture.made_secrets);
                let env = remote.headers_helper.iter().flat_map(|helper| &helper.env);
                headers.map(|(name, value)| (name, value)).chain(env).collect()
            }
        };
        pairs.into_iter().for_each(|(name, value)| given.add(name, value));
        Self::new(&given, capture.reason.is_some())
    }

    fn new(given: &Given, will_quote: bool) -> anyhow::Result<Self> {
        let served: BTreeSet<_> = given.secret.iter().flat_map(|it| spellings::of(it)).collect();
        let mut quoted: BTreeSet<&str> = BTreeSet::new();
        if will_quote {
            quoted.extend(served.iter().chain(&given.private).map(String::as_str));
            quoted.extend(given.secret.iter().flat_map(|it| spellings::pieces(it, PIECE_CHARS)));
        }
        let searcher = |needles: BTreeSet<&str>| {
            // The quickest kind to build: texts are short, and each server has its own secrets.
            let built =
                AhoCorasick::builder().kind(Some(AhoCorasickKind::NoncontiguousNFA)).build(needles);
            built.context("a server's configuration is too large to search for")
        };
        Ok(Self {
            in_served: searcher(served.iter().map(String::as_str).collect())?,
            in_quoted: searcher(quoted)?,
        })
    }

    /// Served text without the secrets.
    pub fn scrub(&self, text: &str) -> String {
        masked(text, 0..text.len(), &find::anywhere(&self.in_served, text))
    }

    /// Compact JSON without the secrets. It stays valid, and all else keeps its spelling.
    pub fn scrub_json(&self, json: &str) -> String {
        let mut clean = String::with_capacity(json.len());
        let mut rest = json;
        while let Some(start) = rest.find(|c| matches!(c, '"' | '-' | '0'..='9')) {
            let (token, after) = rest[start..].split_at(token_length(&rest[start..]));
            clean += &rest[..start];
            if let Some(inside) = token.strip_prefix('"').and_then(|text| text.strip_suffix('"')) {
                let found = find::in_json_string(&self.in_served, inside);
                clean.extend(["\"", &masked(inside, 0..inside.len(), &found), "\""]);
            } else if self.in_served.is_match(token) {
                clean.extend(["\"", MASK, "\""]);
            } else {
                clean += token;
            }
            rest = after;
        }
        clean + rest
    }

    /// The end of a text on one line, fit to be quoted. Secrets are looked for before it is cut.
    pub fn excerpt(&self, text: &str, scrubbed: &mut bool) -> String {
        let end = text.trim_end().len();
        let start = text.ceil_char_boundary(end.saturating_sub(EXCERPT_BYTES));
        let clean = masked(text, start..end, &find::anywhere(&self.in_quoted, text));
        *scrubbed |= clean != text[start..end];
        let words: Vec<_> = clean.split_whitespace().collect();
        format!("{}{}", if start > 0 { "…" } else { "" }, words.join(" "))
    }
}

/// The length of the string or number with which this JSON starts.
fn token_length(json: &str) -> usize {
    if !json.starts_with('"') {
        return json.find([',', ']', '}']).unwrap_or(json.len());
    }
    let mut escaped = false;
    let end = json.bytes().skip(1).position(|byte| {
        let ends = !escaped && byte == b'"';
        escaped = !escaped && byte == b'\\';
        ends
    });
    end.map_or(json.len(), |end| end + 2)
}

/// The `window` of `text`, with one mask for each run of what was `found`, which is sorted.
fn masked(text: &str, window: Range<usize>, found: &[Range<usize>]) -> String {
    let mut clean = String::new();
    let mut at = window.start;
    for range in found.iter().filter(|range| range.end > window.start && range.start < window.end) {
        if range.start > at || clean.is_empty() {
            clean += &text[at..range.start.max(at)];
            clean += MASK;
        }
        at = at.max(range.end).min(window.end);
    }
    clean + &text[at..window.end]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn secrets(value: &str) -> Secrets {
        let mut given = Given::default();
        given.add("API_KEY", value);
        Secrets::new(&given, true).unwrap()
    }

    #[test]
    fn a_secret_is_found_however_it_is_escaped() {
        let secrets = secrets("k\"é/9 😀x");
        for spelt in [
            "k\"é/9 😀x",
            r#"k\"\u00E9\/9 \ud83d\ude00x"#,
            r#"k\\\"\\u00e9/9 😀x"#,
            "k%22%c3%a9%2F9%20%F0%9F%98%80x",
            "k%22%C3%A9/9+%F0%9F%98%80x",
            "k%2522é%252F9%2520😀x",
            "k\u{200b}\"e\u{301}/\u{ff19}\u{a0}😀\u{fe0f}x",
            "k\"é\u{1b}[1;31m/9 \n😀x",
            r#"k\u200d\"é/9 😀x"#,
        ] {
            assert_eq!(secrets.scrub(&format!("<{spelt}>")), "<[secret]>");
        }
    }

    #[test]
    fn a_secret_is_found_in_base64_in_hexadecimal_and_by_its_start() {
        // What `base64` and `xxd -p` give for me:swordfish, ada:swordfish, user:swordfish.
        for (spelt, clean) in [
            ("bWU6c3dvcmRmaXNo", "bWU6[secret]"),
            ("YWRhOnN3b3JkZmlzaA==", "YWRhOn[secret]A=="),
            ("dXNlcjpzd29yZGZpc2g=", "dXNlcjp[secret]g="),
            ("6d653a73776f726466697368", "6d653a[secret]"),
        ] {
            assert_eq!(secrets("swordfish").scrub(spelt), clean);
        }
        let key = secrets("sk-f81d4fae7dec11d0a76500a0c91e6bf6");
        assert_eq!(key.scrub("key sk-f81d4fae7dec11..."), "key sk-[secret]...");
    }

    #[test]
    fn a_long_text_is_found_when_it_is_shortened() {
        let text = "Weigh every crate before it is shipped, and note its weight on the label.";
        assert_eq!(secrets(text).scrub(&text[..50]), format!("[secret]{}", &text[48..50]));
        assert_eq!(secrets(text).scrub("Weigh every crate."), "Weigh every crate.");
    }

    #[test]
    fn json_stays_valid_and_keeps_its_other_spellings() {
        let json = r#"{"n0pe123":1.0,"a":"\n0pe123 \u006e0pe123\/"}"#;
        let clean = r#"{"[secret]":1.0,"a":"\n0pe123 [secret]\/"}"#;
        assert_eq!(secrets("n0pe123").scrub_json(json), clean);
        assert_eq!(secrets("73019482").scrub_json("[73019482,7]"), r#"["[secret]",7]"#);
    }

    #[test]
    fn no_cut_leaves_a_piece_of_a_secret() {
        let secret = "QZ7-XW9-KJ4-VB2-HG6";
        let secrets = secrets(secret);
        for padding in EXCERPT_BYTES - 30..EXCERPT_BYTES + 5 {
            let text = format!("start {secret}{}", ".".repeat(padding));
            let shown = secrets.excerpt(&text, &mut false);
            assert!(!shown.contains(|c: char| c.is_uppercase() || c.is_numeric()), "{shown}");
        }
        assert_eq!(secrets.excerpt("key QZ7-XW9-KJ... bad", &mut false), "key [secret]... bad");
    }

    #[test]
    fn random_json_stays_valid_and_loses_the_secret() {
        let mut random = fastrand::Rng::with_seed(5);
        let pieces = ["\\", "\"", "%", "%5C", "%C3", "u00", "é", "😀", "\n", "n", "7", "Q"];
        let mut text = |least, most| -> String {
            (0..random.usize(least..most)).filter_map(|_| random.choice(pieces)).collect()
        };
        for _ in 0..2000 {
            let secret = format!("{}Z9{}Z", text(2, 4), text(2, 4));
            let json = serde_json::to_string(&[text(0, 6) + &secret + &text(0, 6)]).unwrap();
            let secrets = secrets(&secret);
            let [clean]: [String; 1] = serde_json::from_str(&secrets.scrub_json(&json)).unwrap();
            assert!(!clean.contains(secret.trim()), "{json}");
            assert!(!secrets.excerpt(&json, &mut false).contains("Z9"), "{json}");
        }
    }
}
