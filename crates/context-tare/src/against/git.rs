//! Finds a revision, and writes its files to another folder. Nothing in the repository changes.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, anyhow, ensure};
use tare_cli::Env;
use tare_cli::exit::complain;
use tare_cli::wording::shell_word;

use super::child;

/// Git sets these for a hook. They would send every command to the user's repository and index.
pub const REDIRECTING_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"];

/// No hook or file watcher is started, every file is written, and the index is one file.
const SETTINGS: [&str; 4] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.sparseCheckout=false",
    "core.splitIndex=false",
];

pub struct Repository<'a> {
    /// The top of its working tree.
    pub root: PathBuf,
    env: &'a Env,
}

impl<'a> Repository<'a> {
    /// The repository that `folder` is in.
    pub fn around(folder: &Path, env: &'a Env) -> anyhow::Result<Self> {
        let inside = Self { root: folder.to_owned(), env };
        let root = inside.ask(&["rev-parse", "--show-toplevel"]).with_context(|| {
            format!("--against needs git, and {} to be in a git repository", folder.display())
        })?;
        Ok(Self { root: root.into(), env })
    }

    fn git(&self) -> Command {
        let mut git = child::command("git", &self.root, self.env);
        git.args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
        git
    }

    fn ask(&self, words: &[&str]) -> anyhow::Result<String> {
        Ok(String::from_utf8_lossy(&child::output(self.git().args(words))?).into_owned())
    }

    fn look_up(&self, revision: &str) -> Option<String> {
        self.ask(&["rev-parse", "--verify", "--quiet", &format!("{revision}^{{commit}}")]).ok()
    }

    /// The id of the commit that `revision` names.
    pub fn commit(&self, revision: &str) -> anyhow::Result<String> {
        ensure!(!revision.starts_with('-'), "--against takes a git revision, such as origin/main");
        // As in `git diff`, three dots ask for the commit at which two branches parted.
        if let Some((one, other)) = revision.split_once("...") {
            let [one, other] =
                [one, other].map(|it| self.commit(if it.is_empty() { "HEAD" } else { it }));
            return self.ask(&["merge-base", &one?, &other?]).map_err(|_| {
                anyhow!("git finds no commit where {revision} parted; try: git fetch --unshallow")
            });
        }
        self.look_up(revision).ok_or_else(|| {
            let is_shallow =
                self.ask(&["rev-parse", "--is-shallow-repository"]).is_ok_and(|it| it == "true");
            let remotes = self.ask(&["remote"]).unwrap_or_default();
            match fetch_command(revision, &Vec::from_iter(remotes.lines()), is_shallow) {
                Some(fetch) if is_shallow => anyhow!(
                    "this clone is shallow and does not have {revision}; fetch it with: {fetch}"
                ),
                Some(fetch) => anyhow!(
                    "git knows no revision {revision}; check its spelling, or fetch it with: {fetch}"
                ),
                None => anyhow!("git knows no revision {revision}; check its spelling"),
            }
        })
    }

    /// Whether git tracks this file of the working tree.
    pub fn tracks(&self, file: &Path) -> bool {
        let words = ["--literal-pathspecs", "ls-files", "--error-unmatch", "--"];
        child::output(self.git().args(words).arg(file)).is_ok()
    }

    /// Writes a commit's files into `target`, and those of each submodule that has been fetched.
    /// `index` is a scratch file that takes the place of the repository's own index.
    pub fn write_files(&self, commit: &str, target: &Path, index: &Path) -> anyhow::Result<()> {
        fs::create_dir_all(target)?;
        let git_folder = self.ask(&["rev-parse", "--absolute-git-dir"])?;
        let elsewhere = |words: &[&str]| {
            let mut git = self.git();
            git.current_dir(target).env("GIT_DIR", &git_folder).env("GIT_WORK_TREE", target);
            child::output(git.env("GIT_INDEX_FILE", index).args(words))
        };
        elsewhere(&["read-tree", "--no-recurse-submodules", commit])?;
        elsewhere(&["checkout-index", "--all"])?;
        let entries = elsewhere(&["ls-files", "--stage", "-z"])?;
        // Clients look for `.git` to tell where a project ends.
        child::output(self.git().args(["init", "--quiet", "--template="]).arg(target))?;
        // The index says which personal files are checked in, and each submodule's commit.
        fs::rename(index, target.join(".git/index"))?;

        for entry in String::from_utf8_lossy(&entries).split('\0') {
            let Some((commit, path)) = submodule(entry) else { continue };
            let inner = Self { root: self.root.join(path), env: self.env };
            if !inner.root.join(".git").exists() {
                continue;
            }
            if inner.look_up(commit).is_some() {
                inner.write_files(commit, &target.join(path), index)?;
            } else {
                let folder = shell_word(&inner.root.to_string_lossy());
                let message = format!(
                    "the submodule {path} lacks its commit of that revision; if a check cannot be \
                     judged without it, run: git -C {folder} fetch origin {commit}"
                );
                complain(&message);
            }
        }
        Ok(())
    }
}

/// The commit and the path in a line of `git ls-files --stage`, if it is a submodule's.
fn submodule(entry: &str) -> Option<(&str, &str)> {
    entry.strip_prefix("160000 ")?.split_once(" 0\t")
}

/// The command after which git would know `revision`.
fn fetch_command(revision: &str, remotes: &[&str], is_shallow: bool) -> Option<String> {
    let name = revision.split(['~', '^']).next()?;
    let on_remote =
        remotes.iter().find_map(|it| Some((*it, name.strip_prefix(it)?.strip_prefix('/')?)));
    let usual = remotes.iter().find(|remote| **remote == "origin").or(remotes.first())?;
    let is_commit = name.len() >= 7 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_whole_id = is_commit && name.len() >= 40;
    let (remote, wanted) = match on_remote {
        Some((remote, branch)) => (remote, format!("+{branch}:refs/remotes/{remote}/{branch}")),
        None if is_whole_id => (*usual, name.to_owned()),
        // A server gives nothing for these names, so only more history can bring them.
        None if is_commit || name == "HEAD" || name == "@" || name != revision => {
            return is_shallow.then(|| "git fetch --unshallow".to_owned());
        }
        None => (*usual, format!("{name}:{name}")),
    };
    let depth = match (is_shallow, name == revision) {
        (false, _) => "",
        (true, true) => " --depth=1",
        (true, false) => " --unshallow",
    };
    Some(format!("git fetch{depth} {}", shlex::try_join([remote, &wanted]).ok()?))
}
