//! A file of JSON settings that is edited in place, so that all else in it keeps its bytes and an
//! edit can be taken back exactly.

use std::io::ErrorKind;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::ser::PrettyFormatter;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};
use tare_cli::files::{self, Existing};
use tare_plan::Setting;
use tare_stream::text::{Encoding, decode};

/// A file whose text is always a JSON object.
pub struct Document {
    pub path: PathBuf,
    /// As it was read. `None` if there was no file.
    original: Option<Vec<u8>>,
    encoding: Encoding,
    text: String,
    /// 1 if the file was made for a setting that is now taken back, and 2 if its folder was too.
    made_for_it: usize,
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
            let (text, encoding) = decode(original.as_deref().unwrap_or_default());
            let mut file = Self { path: path.to_owned(), original, encoding, text, made_for_it: 0 };
            ensure!(file.is_new() || !file.is_changed(), "it is not saved as UTF-8");
            file.text.extend(file.text.trim().is_empty().then_some("{}\n"));
            serde_json::from_str::<Map<_, _>>(&file.text)
                .context("it is not a plain JSON object")?;
            anyhow::Ok(file)
        };
        read().with_context(|| format!("{} cannot be edited", path.display()))
    }

    fn is_new(&self) -> bool {
        self.original.is_none()
    }

    fn is_changed(&self) -> bool {
        self.original != Some(self.bytes())
    }

    fn bytes(&self) -> Vec<u8> {
        let marked = format!("\u{feff}{}", self.text);
        match self.encoding {
            Encoding::Utf16 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Encoding::Utf8Bom => marked.into(),
            Encoding::Utf8 | Encoding::Invalid => self.text.clone().into(),
        }
    }

    fn is_empty(&self, key: &[String]) -> bool {
        self.get(key).is_some_and(|value| value == json!({}) || value == json!([]))
    }

    /// The value at a path of keys.
    pub fn get(&self, key: &[String]) -> Option<Value> {
        let (_, at) = Some(self.find(key)).filter(|(depth, _)| *depth == key.len())?;
        serde_json::from_str(&self.text[at]).ok()
    }

    /// Whether the value at a setting's key is that setting's, or has its entry.
    pub fn has(&self, setting: &Setting) -> bool {
        match (setting.entry(), self.get(&setting.key)) {
            (Some(entry), Some(Value::Array(list))) => list.contains(entry),
            (_, value) => value.as_ref() == Some(&setting.value),
        }
    }

    /// Makes a setting. Says how many of these it had to make too, counted from the last: the
    /// file's folder, the file, and each key that leads to the setting.
    pub fn make(&mut self, setting: &Setting) -> anyhow::Result<usize> {
        let (key, (depth, at)) = (&setting.key, self.find(&setting.key));
        let mut made = key.len() - depth;
        if self.is_new() && self.is_empty(&[]) {
            made += if self.path.parent().is_some_and(Path::exists) { 1 } else { 2 };
        }
        let (kind, opening) = if depth < key.len() { ("an object", '{') } else { ("a list", '[') };
        let fits = self.text[at.clone()].starts_with(opening);
        match (key[depth..].split_first(), setting.entry()) {
            (None, None) => self.text.replace_range(at, &setting.value.to_string()),
            (None, Some(entry)) if fits => self.append(at, None, entry),
            (Some((name, below)), _) if fits => {
                let wrap = |value, name| Value::from_iter([(name, value)]);
                self.append(at, Some(name), &below.iter().rfold(setting.value.clone(), wrap));
            }
            _ => bail!(
                "{} cannot be edited: {} is not {kind}",
                self.path.display(),
                key[..depth].join(".")
            ),
        }
        Ok(made)
    }

    /// Takes out a setting that the file has, or puts back what it `was`. What was `made` for it
    /// goes too, if nothing else is in it.
    pub fn take_back(&mut self, setting: &Setting, was: Option<&Value>, made: usize) {
        let (key, at) = (&setting.key, self.find(&setting.key).1);
        match (setting.entry(), was) {
            (Some(entry), _) => {
                self.remove(at, |_, text| serde_json::from_str(text).ok().as_ref() == Some(entry));
            }
            (None, Some(was)) => self.text.replace_range(at, &was.to_string()),
            (None, None) => self.unset(key),
        }
        for depth in (1..=key.len()).rev().take(made) {
            if self.is_empty(&key[..depth]) {
                self.unset(&key[..depth]);
            }
        }
        self.made_for_it = self.made_for_it.max(made.saturating_sub(key.len()));
    }

    fn unset(&mut self, key: &[String]) {
        let Some((name, above)) = key.split_last() else { return };
        self.remove(self.find(above).1, |member, _| member.key.as_ref() == Some(name));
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
        self.check_writable()?;
        let is_as_read = files::read_found(&self.path).ok() == self.original;
        ensure!(is_as_read, "{shown} has just been changed by another program; try again");
        let folder = self.path.parent().unwrap_or(Path::new("."));
        if self.made_for_it > 0 && self.is_empty(&[]) && !self.path.is_symlink() {
            std::fs::remove_file(&self.path).with_context(|| format!("cannot remove {shown}"))?;
            // This fails, as it should, if anything has been put there since.
            _ = (self.made_for_it > 1).then(|| std::fs::remove_dir(folder));
            return Ok(());
        }
        if self.is_new() {
            std::fs::create_dir_all(folder).with_context(|| format!("cannot write {shown}"))?;
        }
        let existing = if self.is_new() { Existing::Keep } else { Existing::Replace };
        files::write_atomically(&self.path, &self.bytes(), existing)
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
        let line = self.text[..at.start].rsplit('\n').next().unwrap_or_default();
        let end = if self.text.contains("\r\n") { "\r\n" } else { "\n" };
        let new_line = format!("{end}{}", &line[..line.len() - line.trim_start().len()]);
        let first_line = format!("{new_line}{step}");
        let (place, comma, before, after) = match self.members(&at).last() {
            Some(Member { start, value, .. }) => {
                (value.end..value.end, ",", space_before(*start), "")
            }
            None => (at.start + 1..at.end - 1, "", &*first_line, &*new_line),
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
        let text = format!("{comma}{before}{key}{text}{after}");
        self.text.replace_range(place, &text);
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
