//! A file of JSON settings that is edited in place, so that all else in it keeps its bytes and an
//! edit can be taken back exactly.

use std::io::ErrorKind;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::ser::PrettyFormatter;
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use tare_cli::files::{self, Existing};

const BOM: char = '\u{feff}';
const UTF16_BOM: &[u8] = &[0xff, 0xfe];

/// A file whose text is always a JSON object.
pub struct Document {
    pub path: PathBuf,
    /// As it was read. `None` if there was no file.
    original: Option<Vec<u8>>,
    text: String,
}

/// A member of an object, or an entry of a list, by its place in the text.
struct Member {
    key: Option<String>,
    start: usize,
    value: Range<usize>,
}

impl Document {
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let read = || {
            let original = match files::read_found(path) {
                Err(error) if error.kind() == ErrorKind::NotFound => {
                    ensure!(!path.is_symlink(), "it is a link to a file that does not exist");
                    None
                }
                found => Some(found?),
            };
            // Decoding must lose nothing, since the text is written back.
            let bytes = original.as_deref().unwrap_or_default();
            let text = match (bytes.starts_with(UTF16_BOM), bytes.as_chunks()) {
                (true, (pairs, [])) => String::from_utf16(&Vec::from_iter(
                    pairs.iter().map(|it| u16::from_le_bytes(*it)),
                ))?,
                _ => str::from_utf8(bytes).context("it is not saved as UTF-8")?.to_owned(),
            };
            let json = text.trim_start_matches(BOM);
            if json.trim().is_empty() {
                return Ok(Self { path: path.to_owned(), original, text: format!("{text}{{}}\n") });
            }
            serde_json::from_str::<Map<String, Value>>(json)
                .context("it is not a plain JSON object")?;
            anyhow::Ok(Self { path: path.to_owned(), original, text })
        };
        read().with_context(|| format!("{} cannot be edited", path.display()))
    }

    pub fn is_new(&self) -> bool {
        self.original.is_none()
    }

    /// The value at a path of keys.
    pub fn get(&self, key: &[String]) -> Option<Value> {
        let (_, at) = Some(self.find(key)).filter(|(depth, _)| *depth == key.len())?;
        serde_json::from_str(&self.text[at]).ok()
    }

    /// How many of the keys in a path are there.
    pub fn depth(&self, key: &[String]) -> usize {
        self.find(key).0
    }

    /// Gives a key a value, and makes the objects on the way to it.
    pub fn set(&mut self, key: &[String], value: &Value) -> anyhow::Result<()> {
        let (depth, at) = self.find(key);
        let Some((name, below)) = key[depth..].split_first() else {
            self.text.replace_range(at, &value.to_string());
            return Ok(());
        };
        self.expect('{', &at, &key[..depth])?;
        let nested = below.iter().rfold(value.clone(), |it, name| Value::from_iter([(name, it)]));
        self.append(at, Some(name), &nested);
        Ok(())
    }

    /// Adds an entry to a list, which it makes if need be.
    pub fn push(&mut self, key: &[String], entry: &Value) -> anyhow::Result<()> {
        let (depth, at) = self.find(key);
        if depth < key.len() {
            return self.set(key, &Value::Array(vec![entry.clone()]));
        }
        self.expect('[', &at, key)?;
        self.append(at, None, entry);
        Ok(())
    }

    /// Takes out a key, which must be there.
    pub fn unset(&mut self, key: &[String]) {
        let Some((name, above)) = key.split_last() else { return };
        self.remove(self.find(above).1, |member, _| member.key.as_ref() == Some(name));
    }

    /// Takes an entry out of a list, which must be there.
    pub fn pull(&mut self, key: &[String], entry: &Value) {
        let is_it = |text: &str| serde_json::from_str::<Value>(text).is_ok_and(|it| it == *entry);
        self.remove(self.find(key).1, |_, text| is_it(text));
    }

    /// Fails unless the edits can be saved, as far as that shows beforehand.
    pub fn check_writable(&self) -> anyhow::Result<()> {
        let is_locked = self.path.metadata().is_ok_and(|it| it.permissions().readonly());
        ensure!(!is_locked, "{} is read-only; make it writable first", self.path.display());
        Ok(())
    }

    /// Replaces the file at one stroke, unless another program has changed it since it was read.
    pub fn save(&self) -> anyhow::Result<()> {
        let shown = self.path.display();
        let bytes = match &self.original {
            Some(old) if old.starts_with(UTF16_BOM) => {
                self.text.encode_utf16().flat_map(u16::to_le_bytes).collect()
            }
            _ => self.text.clone().into_bytes(),
        };
        let is_as_read = files::read_found(&self.path).ok() == self.original;
        ensure!(is_as_read, "{shown} has just been changed by another program; try again");
        if let Some(folder) = self.path.parent().filter(|_| self.is_new()) {
            std::fs::create_dir_all(folder).with_context(|| format!("cannot write {shown}"))?;
        }
        let existing = if self.is_new() { Existing::Keep } else { Existing::Replace };
        files::write_atomically(&self.path, &bytes, existing)
    }

    fn expect(&self, opening: char, at: &Range<usize>, key: &[String]) -> anyhow::Result<()> {
        if !self.text[at.clone()].starts_with(opening) {
            let kind = if opening == '{' { "an object" } else { "a list" };
            bail!("{} cannot be edited: {} is not {kind}", self.path.display(), key.join("."));
        }
        Ok(())
    }

    /// How many keys of a path are there, and the value of the last of those. Of two members with
    /// one key the later counts, as it does for the client.
    fn find(&self, key: &[String]) -> (usize, Range<usize>) {
        let mut at = self.text.find('{').unwrap_or_default()..self.text.trim_end().len();
        for (depth, name) in key.iter().enumerate() {
            match self.members(&at).into_iter().rfind(|it| it.key.as_ref() == Some(name)) {
                Some(member) => at = member.value,
                None => return (depth, at),
            }
        }
        (key.len(), at)
    }

    /// Those of the object or list at `at`. Any other value has none.
    fn members(&self, at: &Range<usize>) -> Vec<Member> {
        let opening = self.text.as_bytes()[at.start];
        let mut next = at.start + 1;
        let values = std::iter::from_fn(|| {
            let rest =
                self.text[next..at.end].trim_start_matches([' ', '\t', '\r', '\n', ',', ':']);
            let raw =
                <&RawValue>::deserialize(&mut serde_json::Deserializer::from_str(rest)).ok()?;
            let start = at.end - rest.len();
            next = start + raw.get().len();
            Some(start..next)
        });
        let member = |key, parts: &[Range<usize>]| Member {
            key,
            start: parts[0].start,
            value: parts[parts.len() - 1].clone(),
        };
        match opening {
            b'[' => values.map(|value| member(None, &[value])).collect(),
            b'{' => {
                let key = |at: &Range<usize>| serde_json::from_str(&self.text[at.clone()]).ok();
                Vec::from_iter(values).chunks(2).map(|it| member(key(&it[0]), it)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Adds a last member, laid out like the one before it.
    fn append(&mut self, at: Range<usize>, key: Option<&str>, value: &Value) {
        let space_before = |at: usize| &self.text[self.text[..at].trim_end().len()..at];
        let first_key = self.members(&self.find(&[]).1).first().map(|it| space_before(it.start));
        let step = first_key.and_then(|it| it.rsplit_once('\n')).map_or("  ", |(_, step)| step);
        let (place, comma, before, after) = match self.members(&at).last() {
            Some(last) => (
                last.value.end..last.value.end,
                ",",
                space_before(last.start).to_owned(),
                String::new(),
            ),
            None => {
                let line = self.text[..at.start].rsplit('\n').next().unwrap_or_default();
                let indent = &line[..line.len() - line.trim_start().len()];
                let end = if self.text.contains("\r\n") { "\r\n" } else { "\n" };
                (
                    at.start + 1..at.end - 1,
                    "",
                    format!("{end}{indent}{step}"),
                    format!("{end}{indent}"),
                )
            }
        };
        let mut text = value.to_string();
        if before.contains('\n') {
            let (mut lines, layout) = (Vec::new(), PrettyFormatter::with_indent(step.as_bytes()));
            // Writing to memory cannot fail.
            _ = value.serialize(&mut serde_json::Serializer::with_formatter(&mut lines, layout));
            let line_start = before.rfind("\r\n").or(before.rfind('\n')).unwrap_or_default();
            text = String::from_utf8_lossy(&lines).replace('\n', &before[line_start..]);
        }
        let key = key.map(|key| format!("{}: ", Value::from(key))).unwrap_or_default();
        self.text.replace_range(place, &format!("{comma}{before}{key}{text}{after}"));
    }

    /// Takes out the last member that is meant, given it and its value's text, with its comma.
    fn remove(&mut self, at: Range<usize>, is_meant: impl Fn(&Member, &str) -> bool) {
        let all = self.members(&at);
        let place = match all.iter().rposition(|it| is_meant(it, &self.text[it.value.clone()])) {
            None => return,
            Some(0) if all.len() == 1 => at.start + 1..at.end - 1,
            Some(0) => all[0].start..all[1].start,
            Some(index) => all[index - 1].value.end..all[index].value.end,
        };
        self.text.replace_range(place, "");
    }
}
