//! Tells a file that does not exist from one that is in a git submodule that was not fetched.

use std::path::{Component, Path, PathBuf};

use tare_stream::Warning;

use super::fingerprint::fingerprint;
use super::git_index::checked_in_id;
use crate::Context;

/// More links in one path than this are taken for a loop.
const MOST_LINKS: usize = 40;

impl Context {
    /// Whether the repository has any submodule.
    pub fn has_submodules(&self) -> bool {
        self.root().join(".gitmodules").is_file()
    }

    /// The submodule that `path` is, lies in or links into, if it has not been fetched.
    pub fn unfetched_submodule(&self, path: &Path) -> Option<PathBuf> {
        let path = self.has_submodules().then(|| through_links(path))??;
        // A submodule may have submodules of its own.
        let tops = path.ancestors().skip(1).take_while(|top| top.starts_with(self.root()));
        let is_empty = |folder: &PathBuf| self.own_files().children_quietly(folder).is_empty();
        tops.flat_map(|top| self.submodules_of(top))
            .find(|folder| path.starts_with(folder) && is_empty(folder))
    }

    /// Call this for a file or folder that the client would read and that we did not find. If it
    /// is in a submodule that was not fetched, a warning makes the total a lower bound.
    pub fn warn_if_unfetched(&self, path: &Path) -> bool {
        let Some(submodule) = self.unfetched_submodule(path) else { return false };
        let (name, folder) = (self.portable_name(path), self.portable_name(&submodule));
        let warning = self.not_measured(
            format!("import:{name}"),
            format!("{name} is not counted, because the submodule {folder} has not been fetched"),
            "run git submodule update --init --recursive",
        );
        let commit = checked_in_id(self, &submodule);
        self.warn(Warning { fingerprint: commit.map(|id| fingerprint([name, id])), ..warning });
        true
    }

    fn submodules_of(&self, top: &Path) -> Vec<PathBuf> {
        let list = self.own_files().config_text(&top.join(".gitmodules")).quietly();
        let settings = list.iter().flat_map(|list| list.text.lines());
        let paths = settings.filter_map(|line| line.split_once('='));
        paths
            .filter(|(key, _)| key.trim().eq_ignore_ascii_case("path"))
            .map(|(_, path)| top.join(path.trim().trim_matches('"')))
            .collect()
    }
}

/// Resolves the links in a path whose end may not exist.
pub(super) fn through_links(path: &Path) -> Option<PathBuf> {
    let (mut done, mut left, mut links) = (PathBuf::new(), path.to_owned(), 0);
    loop {
        let mut parts = left.components();
        match parts.next() {
            None => return Some(done),
            Some(Component::ParentDir) => _ = done.pop(),
            Some(Component::CurDir) => {}
            Some(part) => done.push(part),
        }
        left = match done.read_link() {
            Ok(_) if links == MOST_LINKS => return None,
            Ok(target) => {
                links += 1;
                done.pop();
                target.join(parts.as_path())
            }
            Err(_) => parts.as_path().to_owned(),
        };
    }
}
