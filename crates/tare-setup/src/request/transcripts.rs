//! Real requests from the record that a client keeps of each session.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::{cmp, io};

use anyhow::{Context as _, bail};
use tare_cli::os;
use tare_request::Recorded;

use crate::{Client, Context, Setup};

/// How one client's transcripts are found and read.
pub struct Transcripts {
    /// Whether a file that starts with this text is one.
    pub recognises: fn(&str) -> bool,
    /// The folders that may hold those of the project.
    pub folders: fn(&Context) -> Vec<PathBuf>,
    pub read: fn(&File, &Path) -> io::Result<TranscriptContent>,
}

/// What a transcript holds.
pub enum TranscriptContent {
    /// This is the request that stands for it best.
    Sent(Box<Recorded>),
    /// Nothing was sent to a model.
    Empty,
    /// No request is left, and the line with this number is the first that cannot be read.
    Damaged(usize),
    /// It is of another project, whose transcripts share the folder.
    Foreign,
}

fn transcripts(client: &Client) -> Option<&'static Transcripts> {
    client.requests?.transcripts.as_ref()
}

/// Whether the client's transcripts can be read.
pub fn are_read(client: &Client) -> bool {
    transcripts(client).is_some()
}

/// Whether the client's transcripts start as this text does.
pub fn start_like(client: &Client, start: &str) -> bool {
    transcripts(client).is_some_and(|it| (it.recognises)(start))
}

/// The request in one transcript, which is in UTF-8. `name` is how messages refer to it.
pub fn read(client: &Client, file: &File, name: &str) -> anyhow::Result<Recorded> {
    let reader = transcripts(client).with_context(|| not_read(client))?;
    match (reader.read)(file, Path::new("")).with_context(|| format!("cannot read {name}"))? {
        TranscriptContent::Sent(recorded) => Ok(found_in(name, *recorded)),
        TranscriptContent::Damaged(line) => bail!(damaged(name, line)),
        TranscriptContent::Empty | TranscriptContent::Foreign => {
            bail!("{name} is a transcript of {}, but holds no request to a model", client.title)
        }
    }
}

/// The request of the project's newest session in which the main conversation sent one.
pub fn newest(setup: &dyn Setup) -> anyhow::Result<Recorded> {
    let cx = setup.context();
    let reader = transcripts(cx.client).with_context(|| not_read(cx.client))?;
    let folders = (reader.folders)(cx);
    let mut paths = Vec::new();
    for folder in folders.iter().filter(|folder| folder.is_dir()) {
        for entry in
            folder.read_dir().with_context(|| format!("cannot read {}", folder.display()))?
        {
            let path = entry?.path();
            if path.extension().is_some_and(|it| it == "jsonl") && path.is_file() {
                paths.push(cmp::Reverse((path.metadata()?.modified()?, path)));
            }
        }
    }
    paths.sort();
    for cmp::Reverse((_, path)) in paths {
        let name = path.display().to_string();
        let session =
            os::open_without_waiting(&path).and_then(|it| (reader.read)(&it, &cx.project));
        match session.with_context(|| format!("cannot read {name}"))? {
            TranscriptContent::Sent(recorded) if !recorded.is_side => {
                return Ok(found_in(&name, *recorded));
            }
            // An older session would pass for the newest.
            TranscriptContent::Damaged(line) => bail!(damaged(&name, line)),
            _ => {}
        }
    }
    let place = folders.first().map(|folder| format!(" in {}", folder.display()));
    bail!(
        "{} has no session of this project with a request{}; send it a message here first, name \
         the project with --project, or use --probe",
        cx.client.title,
        place.unwrap_or_default()
    )
}

fn found_in(name: &str, mut recorded: Recorded) -> Recorded {
    for gap in recorded.gaps.iter_mut().filter(|gap| gap.line.is_some()) {
        gap.message = format!("{name}: {}", gap.message);
        gap.path = Some(name.to_owned());
    }
    Recorded { path: Some(name.to_owned()), ..recorded }
}

fn not_read(client: &Client) -> String {
    format!("the transcripts of {} cannot be read; use --probe, or save a request", client.title)
}

fn damaged(name: &str, line: usize) -> String {
    format!(
        "{name}: line {line} cannot be read, and the other lines hold no whole request; start a \
         new session, name another transcript, or use --probe"
    )
}
