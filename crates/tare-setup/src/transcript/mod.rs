//! The record that a client keeps of each session.
//!
//! A client's [`Transcripts`] says where the files are, and has a [`Reader`] that turns their
//! [`Lines`] into [`Event`]s. `--usage` and `session-split` stand on those events. For `--last`,
//! the client puts one request together again.

mod event;
mod json;
mod lines;

use std::cmp::Reverse;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, bail};
pub use event::*;
pub use json::Json;
pub use lines::{Damage, Line, LineEnd, Lines};
use tare_cli::os;
use tare_request::SentRequest;
use tare_stream::text::{self, Encoding};

use crate::{Client, Context};

/// How much of a file is looked at to tell whose transcript it is.
pub const START_BYTES: u64 = 1 << 20;
/// How much of a transcript [`opening`] reads.
const OPENING_BYTES: u64 = 4 << 20;

/// How one client's transcripts are found and read.
pub trait Transcripts: Sync {
    /// Whether a file that starts with this text is one.
    fn recognises(&self, start: &str) -> bool;

    /// The folders below which they lie, the usual one first.
    fn folders(&self, cx: &Context) -> Vec<PathBuf>;

    /// The folders below which those of the project lie, perhaps among others.
    fn project_folders(&self, cx: &Context) -> Vec<PathBuf> {
        self.folders(cx)
    }

    /// Whether a session in those folders is of the project.
    fn is_of_project(&self, started_in: &Path, project: &Path) -> bool {
        started_in == project
    }

    /// The file of the session that a file is a part of, if it is not a session's own.
    fn part_of(&self, _path: &Path) -> Option<PathBuf> {
        None
    }

    /// How the names of the files end.
    fn endings(&self) -> &[&str] {
        &[".jsonl"]
    }

    /// Makes the reader for one file.
    fn reader(&self, path: &Path, depth: Depth) -> Box<dyn Reader>;

    /// Finds the request that stands best for a transcript's fixed load.
    fn request(&self, lines: &mut Lines) -> io::Result<Option<SentRequest>>;
}

impl dyn Transcripts {
    /// The transcripts at any depth below these folders.
    pub fn below(&self, cx: &Context, folders: &[PathBuf]) -> Vec<PathBuf> {
        let files = folders.iter().flat_map(|folder| cx.own_files().files_below(cx, folder, ""));
        let has_ending = |path: &Path, end| path.to_string_lossy().ends_with(end);
        files.filter(|path| self.endings().iter().any(|end| has_ending(path, *end))).collect()
    }

    /// The sessions' own files below these folders, the one that was written last first.
    fn newest_first(&self, cx: &Context, folders: &[PathBuf]) -> Vec<PathBuf> {
        let (mut paths, _) = cx.catching_warnings(|| self.below(cx, folders));
        paths.retain(|path| self.part_of(path).is_none() && path.is_file());
        let written = |path: &Path| path.metadata().and_then(|it| it.modified()).ok();
        paths.sort_by_cached_key(|path| Reverse((written(path), path.clone())));
        paths
    }

    /// What the first lines of a transcript say of its session.
    pub fn origin(&self, path: &Path) -> Origin {
        let mut origin = Origin::default();
        let mut read = || -> io::Result<()> {
            let (file, mut reader) = (open(path)?, self.reader(path, Depth::Uses));
            let mut lines = Lines::new(&file)?.up_to(OPENING_BYTES);
            while origin.folder.is_none()
                && lines.read(&mut *reader, &mut |at, _| origin = Origin::of(at))?
            {}
            Ok(())
        };
        // A file that cannot be read has no origin, and whoever reads the rest of it says why.
        _ = read();
        origin
    }
}

/// Where and how a session started.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    /// The folder in which the client ran.
    pub folder: Option<PathBuf>,
    /// The client's release.
    pub version: Option<String>,
    /// When the session took place.
    pub date: Option<String>,
    /// Whether it ran without a terminal.
    pub headless: Option<bool>,
    /// Whether it is a subagent's conversation.
    pub is_subagent: bool,
}

impl Origin {
    fn of(at: &Stamp) -> Self {
        let [version, date] = [at.version, at.date].map(|it| it.map(str::to_owned));
        let (folder, is_subagent) = (at.folder.map(PathBuf::from), at.agent.is_some());
        Self { folder, version, date, headless: at.headless, is_subagent }
    }
}

/// The transcripts of the project's sessions, newest first. Each is opened only when it is next.
pub fn of_project(cx: &Context) -> impl Iterator<Item = PathBuf> {
    cx.client.transcripts.into_iter().flat_map(move |all| {
        all.newest_first(cx, &all.project_folders(cx)).into_iter().filter(move |path| {
            let Origin { folder, is_subagent, .. } = all.origin(path);
            !is_subagent && folder.is_none_or(|it| all.is_of_project(&it, &cx.project))
        })
    })
}

/// The transcripts of all projects' sessions, newest first.
pub fn of_all_projects(cx: &Context) -> Vec<PathBuf> {
    cx.client.transcripts.map_or_else(Vec::new, |all| all.newest_first(cx, &all.folders(cx)))
}

/// Opens a transcript as UTF-8. A pipe or a file in UTF-16 is copied, since it is read in any order.
pub fn open(path: &Path) -> io::Result<File> {
    let (mut file, mut start) = (os::open_without_waiting(path)?, Vec::new());
    file.by_ref().take(2).read_to_end(&mut start)?;
    rewindable(file, start)
}

/// As [`open`], for a file of which `start` has already been read.
pub fn rewindable(file: File, start: Vec<u8>) -> io::Result<File> {
    if text::decode(&start).1 != Encoding::Utf16 && file.metadata()?.is_file() {
        return Ok(file);
    }
    let settle = |error| io::Error::other(format!("no temporary file ({error}); set TMPDIR"));
    // The copy has no name, so nobody else can open it and nothing is left of it.
    let mut copy = tempfile::tempfile().map_err(settle)?;
    io::copy(&mut text::decoding(Cursor::new(start).chain(file)), &mut copy)?;
    Ok(copy)
}

/// A request of the main conversation from the start of a transcript. It may be there only in part.
pub fn opening(client: &Client, path: &Path) -> Option<SentRequest> {
    let file = open(path).ok()?;
    let mut lines = Lines::new(&file).ok()?.up_to(OPENING_BYTES);
    let sent = request_in(client, &mut lines, &path.display().to_string()).ok()??;
    (sent.gaps.is_empty() && !sent.is_side).then_some(sent)
}

/// The request in one transcript, which is in UTF-8. `name` is how messages refer to it.
pub fn request(client: &Client, file: &File, name: &str) -> anyhow::Result<SentRequest> {
    request_in(client, &mut Lines::new(file)?, name)?.with_context(|| {
        format!("{name} is a transcript of {}, but holds no request to a model", client.title)
    })
}

/// The request of the project's newest session in which the main conversation sent one, and the
/// newer sessions that were passed over.
pub fn newest_request(cx: &Context) -> anyhow::Result<(SentRequest, Vec<PathBuf>)> {
    let (all, mut passed) = (cx.client.transcripts.with_context(|| not_read(cx.client))?, vec![]);
    for path in of_project(cx) {
        let name = path.display().to_string();
        let file = open(&path).with_context(|| format!("cannot read {name}"))?;
        match request_in(cx.client, &mut Lines::new(&file)?, &name)? {
            Some(sent) if !sent.is_side => return Ok((sent, passed)),
            _ => passed.push(path),
        }
    }
    let place = all.project_folders(cx).first().map(|it| format!(" in {}", it.display()));
    bail!(
        "{} has no session of this project with a request{}; send it a message here first, name \
         the project with --project, or use --probe",
        cx.client.title,
        place.unwrap_or_default()
    )
}

fn request_in(
    client: &Client,
    lines: &mut Lines,
    name: &str,
) -> anyhow::Result<Option<SentRequest>> {
    let all = client.transcripts.with_context(|| not_read(client))?;
    let sent = all.request(lines).with_context(|| format!("cannot read {name}"))?;
    let mut sent = sent.map(|sent| SentRequest { path: Some(name.to_owned()), ..sent });
    let Some(damage) = lines.damage().in_words() else { return Ok(sent) };
    // An older session must not pass for the newest, so this is an error.
    let Some(damaged) = &mut sent else {
        bail!(
            "{name}: {damage}, and the other lines hold no whole request; start a new session, \
             name another transcript, or use --probe"
        )
    };
    let message = format!("{name}: {damage}, so a part of the request may be missing");
    damaged.note_gap("transcript", &message, ANOTHER_SOURCE);
    if let Some(gap) = damaged.gaps.last_mut() {
        (gap.path, gap.line) = (Some(name.to_owned()), Some(lines.damage().first));
    }
    Ok(sent)
}

/// What settles a gap in a transcript's request.
pub const ANOTHER_SOURCE: &str = "start a new session and run this again, or use --probe";

fn not_read(client: &Client) -> String {
    format!("the transcripts of {} cannot be read; use --probe, or save a request", client.title)
}
