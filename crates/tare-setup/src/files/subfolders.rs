//! Finds the folders below the project that have instructions or settings of their own.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use tare_stream::Warning;

use super::ignored::Ignored;
use super::places::{file_name, folder_of, is_there};
use crate::Context;

/// The most files and folders that are looked at.
const MOST_ENTRIES: usize = 500_000;
/// A folder that is no repository may hold anything, so it is searched only this deep.
const DEPTH_OUTSIDE_REPOSITORY: usize = 3;

/// Each project's search. All clients share it.
pub type Searches = Arc<Mutex<HashMap<PathBuf, BTreeSet<PathBuf>>>>;

impl Context {
    /// The folders below the project that hold one of `names`, sorted. A name is that of a
    /// Markdown file, or a path that starts with a hidden folder. No folder that git ignores is searched.
    pub fn subfolders_with(&self, names: &[&str]) -> BTreeSet<PathBuf> {
        let mut searches = self.cache.searches.lock().unwrap_or_else(PoisonError::into_inner);
        let found = searches.entry(self.project.clone()).or_insert_with(|| self.search());
        let starts_one = |path: &&PathBuf| {
            let starts = |name: &&&str| name.split('/').next() == Some(file_name(path));
            names.iter().filter(starts).any(|name| is_there(&folder_of(path).join(name)))
        };
        let folders = found.iter().filter(starts_one).map(|path| folder_of(path).to_owned());
        folders.filter(|folder| *folder != self.project).collect()
    }

    /// Reads what is no part of the fixed load. A fault in it leaves that load exact, so it makes a
    /// lower bound only under `--project-only`, where a gate holds what loads later too.
    pub fn reading_for_later<T>(&self, work: impl FnOnce() -> T) -> T {
        let (outcome, warnings) = self.catching_warnings(work);
        let eased = |it: Warning| Warning { floor: it.floor && self.project_only, ..it };
        self.warn_all(warnings.into_iter().map(eased));
        outcome
    }

    /// Every Markdown file and hidden name below the project.
    fn search(&self) -> BTreeSet<PathBuf> {
        let holds_home = self.home.as_ref().is_some_and(|home| home.starts_with(&self.project));
        let ignored = Ignored::of(self);
        // Other repositories, such as worktrees, and installed packages are not the project's own.
        let is_own = |folder: &Path| {
            ![".git", "node_modules"].contains(&file_name(folder))
                && !is_there(&folder.join(".git"))
                && ignored.as_ref().is_none_or(|it| !it.covers(folder))
        };
        let depth = if ignored.is_some() { usize::MAX } else { DEPTH_OUTSIDE_REPOSITORY };
        let mut waiting = VecDeque::from_iter((!holds_home).then(|| (self.project.clone(), depth)));
        let (mut found, mut seen) = (BTreeSet::new(), 0);
        while let Some((folder, depth)) = waiting.pop_front() {
            if seen > MOST_ENTRIES {
                let message = format!(
                    "the project has over {MOST_ENTRIES} files, so not all of its subfolders' instructions are counted"
                );
                let settle = "measure a smaller folder with --project";
                self.warn(self.not_measured("subfolders".to_owned(), message, settle));
                break;
            }
            for entry in folder.read_dir().into_iter().flatten().flatten() {
                seen += 1;
                let path = entry.path();
                if depth > 0 && entry.file_type().is_ok_and(|it| it.is_dir()) && is_own(&path) {
                    waiting.push_back((path.clone(), depth - 1));
                }
                if file_name(&path).starts_with('.') || file_name(&path).ends_with(".md") {
                    found.insert(path);
                }
            }
        }
        found
    }
}
