//! The files that git ignores. They are in no clone, so `--project-only` leaves them out.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use tare_cli::files::read_found;
use tare_stream::Warning;

use super::git_index::{entries, git_folder, through_links};
use super::{fingerprint, way_down};
use crate::Context;

/// One repository's rules. Git is not run: its configuration can make it start any command.
pub struct Ignored {
    top: PathBuf,
    git_folder: PathBuf,
    /// The rules of this clone, then the user's.
    personal: [Gitignore; 2],
    by_folder: Mutex<HashMap<PathBuf, Gitignore>>,
    tracked: OnceLock<BTreeSet<PathBuf>>,
}

impl Ignored {
    /// `None` outside a repository.
    pub fn of(cx: &Context) -> Option<Self> {
        let (top, git_folder) = (cx.repository()?.to_owned(), git_folder(cx)?);
        // A linked worktree shares this file with its main checkout.
        let shared =
            git_folder.parent().filter(|it| it.ends_with("worktrees")).and_then(Path::parent);
        let exclude = rules_in(&top, &shared.unwrap_or(&git_folder).join("info/exclude"));
        let personal = [exclude, GitignoreBuilder::new(&top).build_global().0];
        let (by_folder, tracked) = Default::default();
        Some(Self { top, git_folder, personal, by_folder, tracked })
    }

    /// Whether a path fits a rule, or lies in a folder that does, and is not tracked all the same.
    /// It need not exist.
    pub fn covers(&self, path: &Path) -> bool {
        let Ok(inside) = path.strip_prefix(&self.top) else { return false };
        let mut places = path.ancestors().take(inside.iter().count());
        places.any(|place| self.fits(place, place != path || path.is_dir()))
            && !self.is_tracked(inside)
    }

    /// The nearest file that has a rule for the path decides.
    fn fits(&self, path: &Path, is_folder: bool) -> bool {
        let mut known = self.by_folder.lock().unwrap_or_else(PoisonError::into_inner);
        let mut folders = path.ancestors().skip(1).take_while(|it| it.starts_with(&self.top));
        let shared = folders.find_map(|folder| {
            let read = || rules_in(folder, &folder.join(".gitignore"));
            ignores(known.entry(folder.to_owned()).or_insert_with(read), path, is_folder)
        });
        let personal = || self.personal.iter().find_map(|rules| ignores(rules, path, is_folder));
        shared.or_else(personal).unwrap_or(false)
    }

    /// Whether the index has this file, one below this folder, or a submodule that holds it.
    fn is_tracked(&self, inside: &Path) -> bool {
        let tracked = self.tracked.get_or_init(|| {
            let index = read_found(&self.git_folder.join("index")).unwrap_or_default();
            entries(&index).into_iter().map(|(path, _)| path.into()).collect()
        });
        tracked.range(inside.to_owned()..).next().is_some_and(|next| next.starts_with(inside))
            || inside.ancestors().any(|above| tracked.contains(above))
    }

    /// The ignored place that a path leads to, by itself or through links.
    pub fn target_of(&self, path: &Path) -> Option<PathBuf> {
        through_links(path).filter(|target| self.covers(target))
    }

    /// The warning for a reference to an ignored place. It makes the total a lower bound.
    pub fn warning(&self, client: &str, target: &Path) -> Warning {
        let name = way_down(&self.top, target);
        let message = format!(
            "{name} is not counted: a file of the repository refers to it, but git ignores it"
        );
        Warning {
            subject: Some(format!("ignored:{name}")),
            settle: Some("commit it".to_owned()),
            fingerprint: Some(fingerprint([name])),
            ..Warning::new(client, message).making_a_floor()
        }
    }
}

/// Whether these rules ignore a path, if any of them is about it.
pub(crate) fn ignores(rules: &Gitignore, path: &Path, is_folder: bool) -> Option<bool> {
    Some(rules.matched(path, is_folder)).filter(|it| !it.is_none()).map(|it| it.is_ignore())
}

fn rules_in(folder: &Path, file: &Path) -> Gitignore {
    rules(folder, &tare_stream::text::decode(&read_found(file).unwrap_or_default()).0)
}

/// The rules that a text in the format of `.gitignore` has for a folder.
pub(crate) fn rules(folder: &Path, text: &str) -> Gitignore {
    let mut builder = GitignoreBuilder::new(folder);
    // Git too passes over a line that is no pattern.
    text.lines().for_each(|line| _ = builder.add_line(None, line));
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

impl Context {
    /// Whether `--project-only` leaves this path out because git ignores it.
    pub fn is_ignored(&self, path: &Path) -> bool {
        self.cache.ignored(self).is_some_and(|ignored| ignored.covers(path))
    }

    /// Call this for a path that a file of the repository refers to. If it is left out because git
    /// ignores it, a warning makes the total a lower bound, whether or not this clone has it.
    pub fn warn_if_ignored(&self, path: &Path) -> bool {
        let Some(ignored) = self.cache.ignored(self) else { return false };
        let Some(target) = ignored.target_of(path) else { return false };
        // A bare word, such as `@build`, is taken for a name.
        if target.extension().is_some() || path.is_symlink() {
            self.warn(ignored.warning(self.client.id, &target));
        }
        true
    }
}
