//! Reads a client's files as people save them, and only from where they may lie.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use serde_json::{Map, Value};
use tare_cli::files;
use tare_stream::json::{self, Liberty, SyntaxError};
use tare_stream::text::{Encoding, decode};
use tare_stream::{Warning, js};

use super::ignored::Ignored;
use super::subfolders::Searches;
use super::values::{change_all, drop_zero_fraction};
use super::{fingerprint, way_down};
use crate::Context;

/// What came of reading a file. Each warning is ready to be written.
pub enum Loaded<T> {
    /// There is no such file.
    Absent,
    /// It is there, and we cannot or may not open it.
    Unreadable(Warning),
    /// It does not parse.
    Broken(Warning),
    /// Its content.
    Read(T),
}

impl<T> Loaded<T> {
    /// The content, or else a warning if there should have been some.
    pub fn ok(self, cx: &Context) -> Option<T> {
        if let Self::Unreadable(warning) | Self::Broken(warning) = self {
            cx.warn(warning);
            return None;
        }
        self.quietly()
    }

    /// The content, for a file whose faults do not matter or are told elsewhere.
    pub fn quietly(self) -> Option<T> {
        match self {
            Self::Read(content) => Some(content),
            Self::Absent | Self::Unreadable(_) | Self::Broken(_) => None,
        }
    }

    /// Parses the content.
    pub fn and_then<U>(self, parse: impl FnOnce(T) -> Loaded<U>) -> Loaded<U> {
        match self {
            Self::Absent => Loaded::Absent,
            Self::Unreadable(warning) => Loaded::Unreadable(warning),
            Self::Broken(warning) => Loaded::Broken(warning),
            Self::Read(content) => parse(content),
        }
    }
}

/// A text file, without its byte order mark.
pub struct Text {
    /// What it says.
    pub text: String,
    /// How it was saved.
    pub encoding: Encoding,
}

impl Text {
    fn of(bytes: &[u8]) -> Self {
        let (text, encoding) = decode(bytes);
        Self { text, encoding }
    }
}

/// A JSON file, and how it strays from plain JSON.
pub struct Json {
    /// What it holds.
    pub object: Map<String, Value>,
    /// How it was saved.
    pub encoding: Encoding,
    /// What it has that plain JSON does not allow.
    pub liberties: Vec<Liberty>,
}

impl Json {
    /// What a strict reader would trip on, to follow "this file has". A UTF-8 mark is not counted.
    pub fn quirk(&self) -> Option<&'static str> {
        match (self.encoding, self.liberties.first()) {
            (Encoding::Utf16, _) => Some("UTF-16 encoding"),
            (_, Some(Liberty::Comment)) => Some("a comment"),
            (_, Some(Liberty::TrailingComma)) => Some("a trailing comma"),
            (_, None) => None,
        }
    }
}

/// The configuration files that this run has read. Several clients and rules may want one file,
/// and each must see the same content even while a client is rewriting it.
#[derive(Clone, Default)]
pub struct ConfigCache {
    files: Arc<Mutex<HashMap<PathBuf, Arc<[u8]>>>>,
    ignored: Arc<OnceLock<Option<Arc<Ignored>>>>,
    pub(super) searches: Searches,
}

impl ConfigCache {
    /// What git ignores, if `--project-only` asks to leave that out.
    pub(super) fn ignored(&self, cx: &Context) -> Option<Arc<Ignored>> {
        cx.project_only
            .then(|| self.ignored.get_or_init(|| Ignored::of(cx).map(Arc::new)).clone())?
    }

    fn read(&self, path: &Path) -> io::Result<Arc<[u8]>> {
        let mut files = self.files.lock().unwrap_or_else(PoisonError::into_inner);
        let real = files::real_path(path);
        if let Some(bytes) = files.get(&real) {
            return Ok(bytes.clone());
        }
        let bytes: Arc<[u8]> = files::read_found(path)?.into();
        files.insert(real, bytes.clone());
        Ok(bytes)
    }
}

/// Permission to read files: anywhere, or only inside one folder.
#[derive(Clone)]
pub struct Reach {
    client: &'static str,
    cache: ConfigCache,
    fence: Option<Fence>,
}

#[derive(Clone)]
struct Fence {
    folder: PathBuf,
    /// A trusted project is fenced only by `--project-only`, which asks to leave the rest out.
    trusted: bool,
    /// Set under `--project-only`.
    ignored: Option<Arc<Ignored>>,
}

impl Context {
    /// Reads the user's or the organisation's own files, wherever their links lead.
    pub fn own_files(&self) -> Reach {
        Reach { client: self.client.id, cache: self.cache.clone(), fence: None }
    }

    /// Reads the files of `folder`, which is the project or above it. Unless it is `trusted` by
    /// the client or by `--trust`, nothing that they link to or import may lie outside it.
    pub fn project_files(&self, folder: &Path, trusted: bool) -> Reach {
        let root = self.root();
        // A repository of dotfiles in the home folder is not the project's own.
        let holds_home = self.home.as_ref().is_some_and(|home| home.starts_with(root));
        let top = if folder.starts_with(root) && !holds_home { root } else { folder };
        let trusted = trusted || self.trust;
        if trusted && !self.project_only {
            self.own_files()
        } else {
            Reach::within(self, top, trusted)
        }
    }
}

impl Reach {
    /// Only inside `folder`.
    pub fn within(cx: &Context, folder: &Path, trusted: bool) -> Self {
        let fence = Fence { folder: folder.to_owned(), trusted, ignored: cx.cache.ignored(cx) };
        Self { fence: Some(fence), ..cx.own_files() }
    }

    fn ignored(&self) -> Option<&Ignored> {
        self.fence.as_ref()?.ignored.as_deref()
    }

    /// Where `path` really is, if it exists and may be read.
    pub fn locate(&self, path: &Path) -> Loaded<PathBuf> {
        if let Some(ignored) = self.ignored() {
            if ignored.covers(path) {
                return Loaded::Absent;
            } else if let Some(target) = ignored.target_of(path) {
                return Loaded::Unreadable(ignored.warning(self.client, &target));
            }
        }
        self.loaded(path, files::resolved(path)).and_then(|real| match &self.fence {
            Some(fence) if fence.trusted && !real.starts_with(&fence.folder) => {
                let why = "leads outside the repository, so --project-only leaves it out";
                Loaded::Unreadable(Warning::in_file(self.client, path, why))
            }
            Some(fence) if !real.starts_with(&fence.folder) => {
                let why = "leads outside a project that is not trusted; pass --trust to count it";
                Loaded::Unreadable(self.floor(path, why))
            }
            Some(fence) if !fence.trusted && may_hold_secrets(&real, &fence.folder) => {
                let why =
                    "may hold secrets, and the project is not trusted; pass --trust to count it";
                Loaded::Unreadable(self.floor(path, why))
            }
            _ => Loaded::Read(real),
        })
    }

    /// A file's text, in whichever encoding it was saved.
    pub fn text(&self, path: &Path) -> Loaded<Text> {
        self.bytes(path).and_then(|bytes| Loaded::Read(Text::of(&bytes)))
    }

    /// A file's bytes. A Git LFS pointer counts as unreadable.
    pub fn bytes(&self, path: &Path) -> Loaded<Vec<u8>> {
        self.read(path, files::read_found).and_then(|bytes| match is_lfs_pointer(&bytes) {
            true => Loaded::Unreadable(self.not_fetched(path, &bytes)),
            false => Loaded::Read(bytes),
        })
    }

    fn not_fetched(&self, path: &Path, pointer: &[u8]) -> Warning {
        let top = self.fence.as_ref().map_or(Path::new(""), |fence| &fence.folder);
        Warning {
            subject: Some(format!("lfs:{}", way_down(top, path))),
            settle: Some("run git lfs pull, or keep the file in git itself".to_owned()),
            fingerprint: Some(fingerprint([String::from_utf8_lossy(pointer)])),
            ..self.floor(path, "this is a Git LFS pointer, so the file's own text is not counted")
        }
    }

    /// [`Self::text`] for a configuration file, which is opened only once in a run.
    pub fn config_text(&self, path: &Path) -> Loaded<Text> {
        self.read(path, |real| Ok(Text::of(&self.cache.read(real)?)))
    }

    fn read<T>(&self, path: &Path, read: impl FnOnce(&Path) -> io::Result<T>) -> Loaded<T> {
        // Resolving links costs a system call for each folder on the way; only a fence needs it.
        let place =
            if self.fence.is_some() { self.locate(path) } else { Loaded::Read(path.to_owned()) };
        place.and_then(|real| self.loaded(path, read(&real)))
    }

    /// A JSON object. An empty file is an empty object.
    pub fn json(&self, path: &Path) -> Loaded<Json> {
        self.config_text(path).and_then(|text| self.parse_json(path, &text))
    }

    /// A file that the user named. It may be a pipe, and it must be there.
    pub fn named_text(&self, path: &Path) -> Loaded<Text> {
        match self.loaded(path, files::read_named(path).map(|bytes| Text::of(&bytes))) {
            Loaded::Absent => Loaded::Unreadable(self.floor(path, "there is no such file")),
            loaded => loaded,
        }
    }

    /// [`Self::json`] for a file that the user named.
    pub fn named_json(&self, path: &Path) -> Loaded<Json> {
        self.named_text(path).and_then(|text| self.parse_json(path, &text))
    }

    /// [`Self::json`] for text that is at hand.
    pub fn parse_json(&self, path: &Path, file: &Text) -> Loaded<Json> {
        let text = if file.text.trim().is_empty() { "{}" } else { &file.text };
        let parsed = json::relax(text)
            .and_then(|relaxed| Ok((js::parse(&relaxed.json)?, relaxed.liberties)));
        match parsed {
            Ok((Value::Object(mut object), liberties)) => {
                object.values_mut().for_each(|value| change_all(value, &drop_zero_fraction));
                Loaded::Read(Json { object, encoding: file.encoding, liberties })
            }
            Ok(_) => {
                let message = "expected an object".to_owned();
                self.broken(path, &SyntaxError { message, line: 1, column: 1 })
            }
            Err(error) => self.broken(path, &error),
        }
    }

    /// Names the place where a file stops parsing.
    pub fn broken<T>(&self, path: &Path, error: &SyntaxError) -> Loaded<T> {
        let warning = self.floor(path, &error.to_string());
        Loaded::Broken(Warning { line: Some(error.line), column: Some(error.column), ..warning })
    }

    /// What is in a folder, sorted by name.
    pub fn children(&self, cx: &Context, folder: &Path) -> Vec<PathBuf> {
        let mut children = self.list(folder).ok(cx).unwrap_or_default();
        children.retain(|child| !(child.is_symlink() && cx.warn_if_ignored(child)));
        children
    }

    /// [`Self::children`] with no warning if the folder cannot be read.
    pub fn children_quietly(&self, folder: &Path) -> Vec<PathBuf> {
        self.list(folder).quietly().unwrap_or_default()
    }

    fn list(&self, folder: &Path) -> Loaded<Vec<PathBuf>> {
        let list = |real: PathBuf| -> io::Result<Vec<PathBuf>> {
            let paths = fs::read_dir(real)?.map(|entry| Ok(folder.join(entry?.file_name())));
            let mut children = paths.collect::<io::Result<Vec<_>>>()?;
            children.retain(|child| self.ignored().is_none_or(|it| !it.covers(child)));
            children.sort();
            Ok(children)
        };
        self.locate(folder).and_then(|real| self.loaded(folder, list(real)))
    }

    /// The files at any depth below a folder whose names have this ending, sorted. Links are
    /// followed, and each real folder is entered once, so a loop ends.
    pub fn files_below(&self, cx: &Context, folder: &Path, ending: &str) -> Vec<PathBuf> {
        let (mut found, mut entered) = (Vec::new(), HashSet::new());
        let mut waiting = vec![folder.to_owned()];
        while let Some(folder) = waiting.pop() {
            if files::resolved(&folder).is_ok_and(|real| !entered.insert(real)) {
                continue;
            }
            for child in self.children(cx, &folder).into_iter().rev() {
                if child.is_dir() {
                    waiting.push(child);
                } else if child.as_os_str().as_encoded_bytes().ends_with(ending.as_bytes()) {
                    found.push(child);
                }
            }
        }
        found.sort();
        found
    }

    fn loaded<T>(&self, path: &Path, outcome: io::Result<T>) -> Loaded<T> {
        const ABSENT: [ErrorKind; 3] =
            [ErrorKind::NotFound, ErrorKind::NotADirectory, ErrorKind::InvalidFilename];
        match outcome {
            Ok(content) => Loaded::Read(content),
            Err(error) if ABSENT.contains(&error.kind()) => Loaded::Absent,
            Err(error) => Loaded::Unreadable(self.floor(path, &format!("cannot be read: {error}"))),
        }
    }

    fn floor(&self, path: &Path, message: &str) -> Warning {
        Warning::in_file(self.client, path, message).making_a_floor()
    }
}

fn is_lfs_pointer(bytes: &[u8]) -> bool {
    bytes.len() < 1024 && bytes.starts_with(b"version https://git-lfs.github.com/spec/")
}

/// What lies inside a clone without having come with it: git's own files, and the user's `.env`.
fn may_hold_secrets(real: &Path, top: &Path) -> bool {
    let mut parts =
        real.strip_prefix(top).unwrap_or(real).iter().map(|part| part.to_string_lossy());
    parts.any(|part| part == ".git" || part == ".env" || part.starts_with(".env."))
}
