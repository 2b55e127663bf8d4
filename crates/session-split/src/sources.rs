//! Finds the transcripts, and gathers the files of each session.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use tare_cli::files::real_path;
use tare_cli::{os, parallel};
use tare_clients::{CLIENTS, Options};
use tare_setup::transcript::{self, Depth, Event, Lines, START_BYTES, Transcripts};
use tare_setup::{Client, Day, Period};
use tare_stream::{Warning, text};

use crate::{Found, Sink};

/// The files of one session.
pub struct Source {
    pub client: &'static Client,
    /// The main conversation's comes first.
    pub files: Vec<PathBuf>,
    pub bytes: u64,
}

impl Source {
    pub fn new(client: &'static Client, files: Vec<PathBuf>) -> Self {
        let bytes = files.iter().filter_map(|file| Some(file.metadata().ok()?.len())).sum();
        Self { client, files, bytes }
    }

    pub fn transcripts(&self) -> &'static dyn Transcripts {
        self.client.transcripts.expect("a source is made only for a client with transcripts")
    }

    /// The day of the newest request in a file, for which only as much of its end is read as needed.
    fn last_day(&self, path: &Path) -> io::Result<Option<Day>> {
        let (file, mut length, mut last) = (transcript::open(path)?, 1 << 14, None);
        let (mut lines, size) = (Lines::new(&file)?, file.metadata()?.len());
        while last.is_none() && length / 16 < size.max(1 << 14) {
            let mut reader = self.transcripts().reader(path, Depth::Uses);
            lines.seek(size.saturating_sub(length))?;
            while lines.read(&mut *reader, &mut |at, event| {
                if let Event::Answer(_) = event {
                    last = last.max(at.date.and_then(Day::of_time));
                }
            })? {}
            length *= 16;
        }
        Ok(last)
    }
}

/// The sessions, the oldest first, so that a request that two of them hold stays with the first.
pub fn find(named: &[PathBuf], options: &Options, sink: &mut Sink) -> anyhow::Result<Vec<Source>> {
    let readable = CLIENTS.iter().copied().filter(|it| it.transcripts.is_some());
    let clients = options.client.map_or_else(|| Vec::from_iter(readable), |one| vec![one]);
    let (mut files, mut warnings) = (Vec::new(), Vec::new());
    for &client in &clients {
        let all = client.transcripts;
        let all =
            all.with_context(|| format!("the transcripts of {} cannot be read", client.title))?;
        let setup = options.open(client)?;
        let cx = setup.context();
        // A fault in the settings changes no past bill.
        cx.take_warnings();
        // A session's own file stands for those of its subagents too.
        let folder =
            |path: &PathBuf| if path.is_dir() { path.clone() } else { path.with_extension("") };
        let folders =
            if named.is_empty() { all.folders(cx) } else { named.iter().map(folder).collect() };
        for (index, folder) in folders.iter().enumerate().filter(|(_, it)| it.is_dir()) {
            let mut below = all.below(cx, std::slice::from_ref(folder));
            below.retain(|it| {
                named
                    .get(index)
                    .is_none_or(|at| at.is_dir() || all.part_of(it).as_ref() == Some(at))
            });
            files.extend(below.into_iter().map(|path| (path, named.is_empty().then_some(client))));
        }
        warnings.extend(cx.take_warnings().into_iter().map(Warning::making_a_floor));
    }
    for path in named.iter().filter(|path| !path.is_dir()) {
        let name = path.display();
        let client = match path.metadata().with_context(|| format!("cannot read {name}"))? {
            // Its start can be read only once, and that is left for its reader.
            pipe if !pipe.is_file() => options.client.with_context(|| format!("{name} is not a file; say whose transcript it is with --client"))?,
            _ => keeper_of(path).with_context(|| format!("cannot read {name}"))?.with_context(|| {
                format!("{name} is not a transcript of Claude Code or Codex CLI, which has one JSON object on each line")
            })?,
        };
        ensure!(
            clients.iter().any(|it| it.id == client.id),
            "{name} is a transcript of {}, which --client leaves out",
            client.title
        );
        files.push((path.clone(), Some(client)));
    }

    // A file may have been found in several ways.
    let files = BTreeMap::from_iter(files.into_iter().map(|it| (real_path(&it.0), it)));
    let mut sessions: BTreeMap<PathBuf, (&Client, Vec<PathBuf>)> = BTreeMap::new();
    for (real, (path, client)) in files {
        let is_file = path.is_file() || named.contains(&path);
        let client = match client {
            _ if !is_file => Err(io::Error::other("it is not a regular file")),
            None => keeper_of(&path),
            known => Ok(known),
        };
        let id = options.client.map(|it| it.id);
        let warning = |message: &str| Warning {
            client: id.map(Into::into),
            ..Warning::in_file("", &path, message)
        };
        match client {
            Ok(Some(client)) if id.is_none_or(|id| id == client.id) => {
                let session = client.transcripts.and_then(|all| all.part_of(&real));
                let files = &mut sessions
                    .entry(session.clone().unwrap_or(real))
                    .or_insert((client, vec![]))
                    .1;
                files.insert(if session.is_some() { files.len() } else { 0 }, path);
            }
            Ok(Some(_)) => {}
            Ok(None) => {
                warnings.push(warning("left out, since it is no transcript that we can read"))
            }
            Err(error) => {
                warnings.push(warning(&format!("cannot be read: {error}")).making_a_floor())
            }
        }
    }
    warnings.into_iter().try_for_each(|warning| sink(Found::Warning(warning)))?;
    let dated = |(client, files): &(&'static Client, Vec<PathBuf>)| {
        let started =
            |path: &Path| Some(client.transcripts?).filter(|_| path.is_file())?.origin(path).date;
        let mut source = Source::new(client, files.clone());
        // A fork is read after the conversation that it starts from.
        source.files[1..].sort_by_cached_key(|path| started(path));
        (started(&files[0]), source)
    };
    let mut sources = parallel::map(&Vec::from_iter(sessions.into_values()), dated)?;
    sources.sort_by(|(a, one), (b, other)| (a, one.bytes).cmp(&(b, other.bytes)));
    Ok(sources.into_iter().map(|(_, source)| source).collect())
}

fn keeper_of(path: &Path) -> io::Result<Option<&'static Client>> {
    let (mut file, mut start) = (os::open_without_waiting(path)?, Vec::new());
    // Nearly every transcript shows what it is in its first lines.
    for more in [1 << 13, 1 << 16, START_BYTES] {
        file.by_ref().take(more).read_to_end(&mut start)?;
        if let Some(client) = tare_clients::keeper_of(&text::decode(&start).0) {
            return Ok(Some(client));
        }
    }
    Ok(None)
}

/// Drops the sessions that ended before the period, and gives its first day.
pub fn keep_period(sources: &mut Vec<Source>, period: Period) -> anyhow::Result<Option<Day>> {
    if matches!(period, Period::All) {
        return Ok(None);
    }
    let last_day = |source: &Source| {
        let files = source.files.iter().filter(|path| path.is_file());
        files.filter_map(|path| source.last_day(path).ok()?).max()
    };
    let last_days = parallel::map(sources, last_day)?;
    let first = period.start(last_days.iter().copied().max().flatten().unwrap_or(Day(1)));
    let mut last_days = last_days.into_iter();
    sources.retain(|_| last_days.next().flatten().is_none_or(|last| Some(last) >= first));
    Ok(first)
}
