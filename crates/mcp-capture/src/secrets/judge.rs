//! Tells the values that may be secrets from those that a description could hold anyway.
//!
//! Cutting `stdio` or a package's name out of a list would make its count and hash wrong. In doubt
//! a value is cut, since that is flagged and costs a few tokens, while a leak is for good.

use std::collections::BTreeSet;

use percent_encoding::percent_decode_str;
use url::Url;

use crate::transport::{basic_credentials, program_name};

/// Nothing shorter is looked for at all, since it would be found everywhere.
const LEAST_PRIVATE: usize = 4;
/// The shortest secret under a name such as `API_KEY`, and under any other.
const LEAST_CREDENTIAL: usize = 6;
const LEAST_SECRET: usize = 8;
/// The longest word, and the longest run of words, such as `read-only`, that passes as ordinary.
const MOST_WORD: usize = 16;
const MOST_PHRASE: usize = 13;

/// How the names of credentials end, in lower case and without punctuation.
const CREDENTIAL_ENDINGS: &[&str] = &[
    "auth",
    "authorization",
    "cookie",
    "credential",
    "credentials",
    "key",
    "pass",
    "passphrase",
    "passwd",
    "password",
    "secret",
    "sig",
    "signature",
    "token",
];
/// Words that stand where a credential belongs, and are none.
const PLACEHOLDERS: &[&str] = &[
    "bearer",
    "changeme",
    "default",
    "disabled",
    "elastic",
    "enabled",
    "example",
    "optional",
    "password",
    "placeholder",
    "postgres",
    "required",
    "secret",
    "streamable-http",
];
/// Programs whose first operand is a package or a module.
const LAUNCHERS: &[&str] = &["bunx", "npx", "pipx", "pnpm", "pnpx", "uv", "uvx", "yarn"];
const LAUNCHER_VERBS: &[&str] = &["dlx", "exec", "run", "tool"];
const TIME_ZONE_AREAS: &[&str] =
    &["Africa", "America", "Asia", "Atlantic", "Australia", "Etc", "Europe", "Indian", "Pacific"];

/// How a value reached a server.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// From its entry.
    Configured,
    /// From our own environment, most of which is no secret.
    Inherited,
}

/// The values that one server was given.
#[derive(Default)]
pub struct Given {
    /// Those to cut from any text.
    pub secret: BTreeSet<String>,
    /// Those to cut only from quotations.
    pub private: BTreeSet<String>,
    /// The names of the server, its package and its tools, which arguments often repeat.
    pub names: BTreeSet<String>,
}

impl Given {
    /// Takes a command line, in which a flag names the value that follows it.
    pub fn add_arguments(&mut self, command: &str, args: &[String]) {
        if LAUNCHERS.contains(&program_name(command)) {
            let is_operand =
                |arg: &&String| !arg.starts_with('-') && !LAUNCHER_VERBS.contains(&&***arg);
            self.names.extend(args.iter().find(is_operand).cloned());
        }
        let mut flag = "";
        for arg in args {
            self.add(Origin::Configured, if arg.starts_with("--") { "" } else { flag }, arg);
            flag = if arg.starts_with('-') && !arg.contains('=') { arg } else { "" };
        }
    }

    /// Takes a value and the parts of it that a server might print alone.
    pub fn add(&mut self, origin: Origin, name: &str, value: &str) {
        let value = value.trim();
        if origin == Origin::Inherited && value.starts_with('/') && !names_credential(name) {
            return;
        }
        if self.add_url(origin, name, value) {
            return;
        }
        self.add_whole(origin, name, value);
        // `Bearer X`, `--key=X`, `A=X;B=Y`, `{"key":"X"}` and a shell's command line.
        let mut label = "";
        for word in value.split(|c: char| c.is_whitespace() || "\"',;{}".contains(c)) {
            let inner = match word.split_once('=') {
                Some((key, inner)) if !inner.is_empty() && !key.contains("://") => {
                    label = key;
                    inner
                }
                _ => word,
            };
            let named = if names_credential(name) { name } else { label };
            if inner != value && !self.add_url(origin, named, inner) {
                let is_label = inner.starts_with("--") || inner.ends_with(':');
                let parts = inner.split(['/', ':', '&', '=', '@']);
                if names_credential(named) && !is_label && !value.contains('\n') {
                    self.add_whole(origin, named, inner);
                }
                parts.chain([inner]).for_each(|part| self.add_whole(Origin::Inherited, "", part));
            }
            if inner.contains(char::is_alphanumeric) && !inner.eq_ignore_ascii_case("bearer") {
                label = if inner == word { word } else { "" };
            }
        }
        for part in value.split(['/', ':', '@']).filter(|part| !part.contains(['=', ' ', '"'])) {
            self.add_whole(Origin::Inherited, "", part);
        }
    }

    /// Of a URL, the host may be shown. Says whether `value` is one.
    fn add_url(&mut self, origin: Origin, name: &str, value: &str) -> bool {
        let url = Url::parse(value).ok().filter(|url| url.has_host() && !value.contains(' '));
        let Some(url) = url else { return false };
        let decoded = |part| percent_decode_str(part).decode_utf8_lossy().into_owned();
        if names_credential(name) {
            self.add_whole(origin, name, value);
        }
        let user_is = if url.password().is_none() { "token" } else { "" };
        let mut parts = vec![(user_is.to_owned(), decoded(url.username()))];
        parts.extend(url.password().map(|password| ("password".into(), decoded(password))));
        parts.extend(basic_credentials(&url).map(|token| ("token".into(), token)));
        let plain = url.path().split('/').chain(url.fragment());
        parts.extend(plain.map(|part| (String::new(), decoded(part))));
        for (key, value) in url.query_pairs() {
            let (key, value) = if value.is_empty() { (value, key) } else { (key, value) };
            parts.push((key.into(), value.into()));
        }
        for (name, part) in &parts {
            if origin == Origin::Configured || self.is_secret(Origin::Configured, name, part) {
                self.add_whole(Origin::Configured, name, part);
            }
        }
        let tail = &url[url::Position::BeforePath..];
        if origin == Origin::Configured && tail.len() >= LEAST_PRIVATE {
            self.private.insert(tail.to_owned());
        }
        true
    }

    fn add_whole(&mut self, origin: Origin, name: &str, value: &str) {
        if self.is_secret(origin, name, value) {
            // A form encodes a space as a plus, and a server may read a plus as a space.
            self.secret.extend([value.into(), value.replace(' ', "+"), value.replace('+', " ")]);
        } else if (origin == Origin::Configured || names_credential(name))
            && value.len() >= LEAST_PRIVATE
            && !["true", "false"].contains(&value)
        {
            self.private.insert(value.to_owned());
        }
    }

    fn is_secret(&self, origin: Origin, name: &str, value: &str) -> bool {
        if PLACEHOLDERS.contains(&&*value.to_lowercase()) {
            return false;
        }
        if names_credential(name) {
            return value.len() >= LEAST_CREDENTIAL;
        }
        if value.len() < LEAST_SECRET {
            return false;
        }
        let words: Vec<_> = value.split(|c: char| !c.is_alphanumeric()).collect();
        if !words.iter().all(|word| is_plain(word)) {
            return true;
        }
        origin == Origin::Configured && !self.is_ordinary(value, &words)
    }

    /// Whether a value made of plain words is more likely a setting than a passphrase.
    fn is_ordinary(&self, value: &str, words: &[&str]) -> bool {
        let is_flag = value.starts_with('-') && !value.contains(['=', ' ']);
        let is_package = !value.contains(char::is_uppercase)
            && !value.starts_with(['/', '.', '~'])
            && (value.starts_with('@') || words.contains(&"mcp"));
        let is_zone =
            value.split_once('/').is_some_and(|(area, _)| TIME_ZONE_AREAS.contains(&area));
        let is_short = words.len() == 1 || value.len() <= MOST_PHRASE;
        let shouts = words.len() > 1 && words.iter().any(|word| word.len() > 4 && is_upper(word));
        is_flag || is_package || is_zone || (is_short && !shouts) || self.names.contains(value)
    }
}

fn names_credential(name: &str) -> bool {
    let letters: String = name.chars().filter(char::is_ascii_alphabetic).collect();
    let letters = letters.to_lowercase();
    CREDENTIAL_ENDINGS.iter().any(|ending| letters.ends_with(ending))
}

/// Whether a run of letters and digits reads as a word or a small number, like `Paris` or `neo4j`.
fn is_plain(word: &str) -> bool {
    let digits = word.chars().filter(char::is_ascii_digit).count();
    let length = word.chars().count();
    let is_lower = !word.chars().skip(1).any(char::is_uppercase);
    match digits {
        _ if length <= 3 => true,
        0 if is_lower => length <= MOST_WORD,
        0 => is_upper(word) && length <= LEAST_SECRET,
        _ if digits == length => length <= 5,
        _ => is_lower && digits == 1 && length <= 7,
    }
}

fn is_upper(word: &str) -> bool {
    word.chars().all(char::is_uppercase)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn secrets_of(line: &str) -> BTreeSet<String> {
        let mut words = line.split('|').map(String::from);
        let mut given = Given { names: ["create_pull_request".into()].into(), ..Given::default() };
        given.add_arguments(&words.next().unwrap(), &words.collect::<Vec<_>>());
        given.secret
    }

    #[test]
    fn ordinary_values_are_not_secrets() {
        for line in [
            "npx|-y|@modelcontextprotocol/server-everything@2026.8.31|stdio",
            "uvx|mcp-server-time|--local-timezone|America/New_York",
            "uvx|some-long-package-name|--transport|streamable-http|--port=8080",
            "docker|run|-i|--rm|mcp/neo4j-cypher|--password|password|--no-auth|--read-only",
            "x|1|true|production|us-east-1|WARNING|/workspace|127.0.0.1|--max-tokens|100000",
            "x|--tool|create_pull_request|https://gitlab.example.com/api/v4|documentation",
        ] {
            assert_eq!(secrets_of(line), BTreeSet::new(), "{line}");
        }
    }

    #[test]
    fn a_secret_is_known_by_its_name_or_its_looks() {
        for (line, secret) in [
            ("x|--api-key|swordfish", "swordfish"),
            ("x|--token=hunter2", "hunter2"),
            ("x|--header|Authorization: Bearer swordfish", "swordfish"),
            ("x|{\"apiKey\":\"swordfish\"}", "swordfish"),
            ("sh|-c|run --password swordfish --quiet", "swordfish"),
            ("x|Server=db;Password=swordfish;", "swordfish"),
            ("x|postgres://me:sword%40fish@db/app", "sword@fish"),
            ("x|https://host/mcp?key=swordfish", "swordfish"),
            ("x|https://host/f81d4fae7dec/mcp", "f81d4fae7dec"),
            ("x|--id=f81d4fae7dec", "f81d4fae7dec"),
            ("x|/srv/f81d4fae7dec/data", "f81d4fae7dec"),
            ("x|--phrase=correct-horse-battery", "correct-horse-battery"),
            ("x|correct-horse-battery", "correct-horse-battery"),
            ("x|PLANTEDMARKER", "PLANTEDMARKER"),
            ("x|MARKER-1", "MARKER-1"),
        ] {
            assert!(secrets_of(line).contains(secret), "{line}");
        }
    }

    #[test]
    fn of_our_own_environment_only_credentials_are_secrets() {
        let mut given = Given::default();
        for (name, value) in [
            ("HOME", "/home/f81d4fae7dec"),
            ("GITHUB_REPOSITORY", "some-owner/some-long-repository"),
            ("LANG", "en_US.UTF-8"),
            ("GITHUB_TOKEN", "swordfish"),
            ("ANTHROPIC_BASE_URL", "https://gateway.example/f81d4fae"),
        ] {
            given.add(Origin::Inherited, name, value);
        }
        assert_eq!(given.secret, ["f81d4fae".into(), "swordfish".into()].into());
    }
}
