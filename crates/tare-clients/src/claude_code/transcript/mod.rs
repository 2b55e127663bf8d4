//! Claude Code's transcripts, whose format is not documented.
//!
//! `events` turns the lines into events, and `parts` names the cause of each text in them. `request`
//! puts one request together again, from an `index` of the lines and their `messages`. Both read
//! bills with `line`, and the user's items with `attachments`.

mod attachments;
mod events;
mod index;
mod line;
mod messages;
mod parts;
mod request;

use std::io;
use std::path::{Path, PathBuf};

use tare_cli::files::real_path;
use tare_request::{SentRequest, log};
use tare_setup::Context;
use tare_setup::servers::tools::filled;
use tare_setup::transcript::{Depth, Json, Lines, Reader, Transcripts};

use super::config::user_paths;

/// The client cuts a longer name of a project's folder here, and adds a hash.
const LONGEST_FOLDER_NAME: usize = 200;

pub struct SessionLogs;

impl Transcripts for SessionLogs {
    fn recognises(&self, start: &str) -> bool {
        let is_entry = |line: &str| {
            let mut places = Vec::new();
            let entry = Json::parse(line.trim(), &mut places).unwrap_or_default();
            let has_any = |keys: &[&str]| entry.members().any(|(key, _)| keys.contains(&key));
            let ids = ["sessionId", "parentUuid", "leafUuid", "requestRef", "shapeHash"];
            entry.text_of("type").is_some() && has_any(&ids) && !has_any(&log::WRAPPERS)
        };
        start.lines().any(|line| line.starts_with(r#"{"parentUuid":"#) || is_entry(line))
    }

    fn folders(&self, cx: &Context) -> Vec<PathBuf> {
        folders(cx)
    }

    fn project_folders(&self, cx: &Context) -> Vec<PathBuf> {
        let name = folder_name(&cx.project);
        let below = |all: PathBuf| match name.get(..LONGEST_FOLDER_NAME) {
            Some(start) if start != name => {
                let mut found = cx.own_files().children_quietly(&all);
                found.retain(|it| {
                    it.file_name().is_some_and(|it| it.to_string_lossy().starts_with(start))
                });
                found
            }
            _ => vec![all.join(&name)],
        };
        folders(cx).into_iter().flat_map(below).collect()
    }

    /// Two projects can share a folder, since its name does not keep a path's punctuation.
    fn is_of_project(&self, started_in: &Path, project: &Path) -> bool {
        let start = |path| folder_name(path).into_bytes().into_iter().take(LONGEST_FOLDER_NAME);
        started_in == project || start(started_in).ne(start(project))
    }

    fn part_of(&self, path: &Path) -> Option<PathBuf> {
        let folder = path.ancestors().take(5).find(|it| it.ends_with("subagents"))?;
        Some(folder.parent()?.with_added_extension("jsonl"))
    }

    /// The second is the record of a session's side requests.
    fn endings(&self) -> &[&str] {
        &[".jsonl", ".jsonl.record"]
    }

    fn reader(&self, path: &Path, depth: Depth) -> Box<dyn Reader> {
        events::reader(path, depth)
    }

    fn request(&self, lines: &mut Lines) -> io::Result<Option<SentRequest>> {
        request::find(lines)
    }
}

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
