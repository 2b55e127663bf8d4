//! Counts requests and calls in Claude Code's transcripts. Nothing but names and numbers is kept.
//!
//! This file finds the transcripts, and `lines` cuts them into lines. `events` says what a line
//! records, and `tally` adds that up, with `distinct` making sure that each event counts once.

mod distinct;
mod events;
pub mod lines;
mod tally;

use std::io;
use std::path::{Path, PathBuf};

use tare_cli::files::real_path;
use tare_cli::os;
use tare_setup::servers::tools::filled;
use tare_setup::{Context, Period};
use tare_stream::{Usage, Used, Warning};

use self::events::Damaged;
use self::lines::{Line, LineEnd, Lines};
use self::tally::UsageTally;
use super::config::user_paths;

/// A longer line is a tool's result or an attachment: no answer of a model comes near it.
const LONGEST_LINE: u64 = 8 << 20;

/// The folders that have a folder of transcripts for each project. Some releases used the second.
pub fn folders(cx: &Context) -> Vec<PathBuf> {
    let Some(((config_dir, _), home)) = user_paths(cx).zip(cx.home.as_ref()) else {
        return Vec::new();
    };
    let xdg = cx.client_variable("XDG_CONFIG_HOME").map(Path::new).filter(|it| it.is_absolute());
    let older = [home.join(".config")].into_iter().chain(xdg.map(Path::to_owned));
    let mut folders: Vec<PathBuf> = Vec::new();
    for folder in [config_dir].into_iter().chain(older.map(|base| base.join("claude"))) {
        let folder = folder.join("projects");
        if folders.iter().all(|other| real_path(other) != real_path(&folder)) {
            folders.push(folder);
        }
    }
    folders
}

/// The name of a project's folder in one of [`folders`].
pub fn folder_name(project: &Path) -> String {
    filled(&project.to_string_lossy(), "", '-')
}

/// The use in every project, since a user's server is unused only if no project calls it.
pub fn usage(cx: &Context, period: Period) -> Vec<Usage> {
    let folders = folders(cx);
    let Some(usual) = folders.first() else {
        cx.warn(cx.warning("transcripts are in the home folder, which is left out here"));
        return Vec::new();
    };
    let mut tally = UsageTally::default();
    let below = |folder: &PathBuf| cx.own_files().files_below(cx, folder, ".jsonl");
    let (paths, mut unread) =
        cx.catching_warnings(|| Vec::from_iter(folders.iter().flat_map(below)));
    for path in paths {
        match read(&path, &mut tally) {
            Ok(0) => {}
            Ok(lines) => {
                cx.warn(cx.file_warning(&path, &format!("damaged lines were skipped: {lines}")))
            }
            Err(error) => unread.push(cx.file_warning(&path, &format!("cannot be read: {error}"))),
        }
    }
    let mut all = tally.into_usage(cx.client.id(), period).unwrap_or_else(|error| {
        unread.push(cx.warning(format!("cannot use a temporary file ({error}); set TMPDIR")));
        Vec::new()
    });
    if !unread.is_empty() {
        all.retain(|usage| usage.of != Used::Requests);
        // The costs are whole all the same, so these make no floor.
        cx.warn_all(unread.into_iter().map(|warning| Warning { floor: false, ..warning }));
        cx.warn(cx.warning("not all transcripts were read, so there is no count of requests"));
    } else if all.iter().all(|usage| usage.of != Used::Requests) {
        let when = if matches!(period, Period::All) { "" } else { " in that period" };
        let message = format!("no transcript here has a request{when}, so nothing is known of use");
        cx.warn(cx.file_warning(usual, &message));
    }
    all
}

/// Gives the number of damaged lines.
fn read(path: &Path, tally: &mut UsageTally) -> io::Result<u64> {
    let file = os::open_without_waiting(path)?;
    if !file.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    tally.begin_file(path);
    let (mut sound, mut damaged) = (0_u64, 0);
    let mut lines = Lines::new(&file, LONGEST_LINE)?;
    while let Some(Line { bytes, end, .. }) = lines.next()? {
        if bytes.is_empty() || end == LineEnd::Cut {
            continue;
        }
        match events::read(bytes, tally) {
            Ok(()) => sound += 1,
            Err(Damaged) if end == LineEnd::LineFeed => damaged += 1,
            // The client is still writing the last line, unless this is no text at all.
            Err(Damaged) => damaged += u64::from(bytes.iter().any(u8::is_ascii_control)),
        }
    }
    if sound == 0 && damaged > 0 {
        return Err(io::Error::other("it is not UTF-8 with one JSON object on each line"));
    }
    Ok(damaged)
}
