//! Which model an id names, however a client or a gateway spells it.

use std::fmt;

/// A model's version: `(4, 5)` is 4.5 and `(5, 0)` is 5.
pub type ModelVersion = (u8, u8);

/// A model of a maker whose billing we know something of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Model {
    /// One of Anthropic's.
    Claude(Claude),
    /// One of OpenAI's with a GPT version, such as `gpt-4o` or `gpt-5.2-codex`.
    Gpt(ModelVersion),
    /// Any other of OpenAI's, such as `o3` or `codex-mini-latest`.
    OtherOpenai,
    /// One of Google's. An alias such as `gemini-flash-latest` has no version.
    Gemini(Option<ModelVersion>),
}

impl Model {
    /// The model that `id` names, with or without a provider's prefix.
    pub fn named(id: &str) -> Option<Self> {
        if let Some(claude) = Claude::named(id) {
            return Some(Self::Claude(claude));
        }
        let id = id.to_ascii_lowercase();
        let after = |word: &str| id.split_once(word).map(|(_, rest)| leading_version(rest));
        if let Some(version) = after("gemini-") {
            return Some(Self::Gemini(version));
        }
        if let Some(version) = after("gpt-") {
            return Some(version.map_or(Self::OtherOpenai, Self::Gpt));
        }
        let name = id.rsplit(['/', ':']).next()?;
        let is_openai = matches!(name.split('-').next()?, "o1" | "o3" | "o4" | "codex")
            || name.starts_with("computer-use-preview");
        is_openai.then_some(Self::OtherOpenai)
    }
}

/// The `4.1` of `4.1-mini`, or the `4` of `4o`. Azure writes 3.5 as `35`.
pub(super) fn leading_version(text: &str) -> Option<ModelVersion> {
    let mut numbers = text.split(|c: char| !c.is_ascii_digit() && c != '.').next()?.split('.');
    match numbers.next()?.parse().ok()? {
        35 => Some((3, 5)),
        major => Some((major, numbers.next().and_then(|minor| minor.parse().ok()).unwrap_or(0))),
    }
}

/// A line of Claude models.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Family {
    Haiku,
    Sonnet,
    Opus,
    Fable,
    Mythos,
}

/// A Claude model, whichever way its id is spelt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Claude {
    /// Its line.
    pub family: Family,
    /// Its version.
    pub version: ModelVersion,
}

impl Claude {
    /// Recognises ids such as `claude-opus-5[1m]`, `claude-3-5-haiku-20241022` and
    /// `us.anthropic.claude-sonnet-4-5-20250929-v1:0`.
    pub fn named(id: &str) -> Option<Self> {
        let id = id.to_ascii_lowercase();
        let words: Vec<_> = id.split(|c: char| !c.is_ascii_alphanumeric()).collect();
        let (at, family) = words.iter().enumerate().find_map(|(at, word)| match *word {
            "haiku" => Some((at, Family::Haiku)),
            "sonnet" => Some((at, Family::Sonnet)),
            "opus" => Some((at, Family::Opus)),
            "fable" => Some((at, Family::Fable)),
            "mythos" => Some((at, Family::Mythos)),
            _ => None,
        })?;
        let number = |word: &&str| word.parse::<u8>().ok();
        let mut numbers: Vec<u8> = words[at + 1..].iter().map_while(number).collect();
        if numbers.is_empty() {
            numbers = words[..at].iter().rev().map_while(number).collect();
            numbers.reverse();
        }
        if family == Family::Mythos && words.get(at + 1) == Some(&"preview") {
            numbers.push(5);
        }
        Some(Self { family, version: (*numbers.first()?, numbers.get(1).copied().unwrap_or(0)) })
    }

    /// The row of a table that is about the most similar model: this one, else the newest earlier
    /// one of its family, else the oldest later one.
    pub(super) fn nearest<T>(self, rows: &[(Family, ModelVersion, T)]) -> Option<(Self, &T)> {
        let kin = || rows.iter().filter(|row| row.0 == self.family);
        let earlier = kin().filter(|row| row.1 <= self.version).max_by_key(|row| row.1);
        let (family, version, facts) = earlier.or_else(|| kin().min_by_key(|row| row.1))?;
        Some((Self { family: *family, version: *version }, facts))
    }
}

/// Its id, in the form that Anthropic has used since Claude 4.
impl fmt::Display for Claude {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let family = format!("{:?}", self.family).to_lowercase();
        match self.version {
            (major, 0) => write!(out, "claude-{family}-{major}"),
            (major, minor) => write!(out, "claude-{family}-{major}-{minor}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_an_id_is_recognised() {
        for (id, family, version) in [
            ("claude-opus-5[1m]", Family::Opus, (5, 0)),
            ("claude-opus-4-20250514", Family::Opus, (4, 0)),
            ("claude-3-5-haiku-20241022", Family::Haiku, (3, 5)),
            ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", Family::Sonnet, (4, 5)),
            ("anthropic/claude-opus-4.7", Family::Opus, (4, 7)),
            ("claude-haiku-4-5@20251001", Family::Haiku, (4, 5)),
        ] {
            assert_eq!(Claude::named(id), Some(Claude { family, version }), "{id}");
        }
        assert_eq!(Claude::named("gpt-5"), None);
    }

    #[test]
    fn other_makers_are_told_apart_behind_any_prefix() {
        for (id, model) in [
            ("gpt-4o-2024-08-06", Some(Model::Gpt((4, 0)))),
            ("chatgpt-4o-latest", Some(Model::Gpt((4, 0)))),
            ("github-copilot/GPT-5.2-Codex", Some(Model::Gpt((5, 2)))),
            ("gpt-35-turbo", Some(Model::Gpt((3, 5)))),
            ("openai/o4-mini", Some(Model::OtherOpenai)),
            ("gpt-oss:120b", Some(Model::OtherOpenai)),
            ("models/gemini-2.5-pro-preview-03-25", Some(Model::Gemini(Some((2, 5))))),
            ("gemini-flash-latest", Some(Model::Gemini(None))),
            ("olmo3", None),
            ("opus", None),
        ] {
            assert_eq!(Model::named(id), model, "{id}");
        }
    }
}
