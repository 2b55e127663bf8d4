//! Finds a revision, and writes its files, or those of the working tree, to another folder.
//! Nothing in the repository changes.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, anyhow, ensure};
use tare_cli::Env;
use tare_cli::exit::complain;
use tare_cli::wording::shell_word;

use super::child::{self, output};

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

/// Git LFS would download every large file. The copy has its pointers instead.
const WITHOUT_LFS: [&str; 3] =
    ["filter.lfs.process=", "filter.lfs.smudge=", "filter.lfs.required=false"];

/// The files of one side of a comparison.
#[derive(Clone, Copy)]
pub enum Content<'a> {
    /// The id of a commit, or of a tree.
    Revision(&'a str),
    /// The files that git tracks or would add, with those outside a sparse checkout.
    WorkingTree,
}

/// A file that differs between the two sides, by its paths from the top. They differ if it moved.
pub struct ChangedFile {
    pub before: PathBuf,
    pub now: PathBuf,
}

pub struct Repository<'a> {
    /// The top of its working tree.
    pub root: PathBuf,
    /// The commit that the change is compared with.
    pub base: Option<String>,
    env: &'a Env,
}

impl<'a> Repository<'a> {
    /// The repository that `folder` is in.
    pub fn around(folder: &Path, env: &'a Env) -> anyhow::Result<Self> {
        let inside = Self { root: folder.to_owned(), base: None, env };
        let root = inside.ask(&["rev-parse", "--show-toplevel"]).with_context(|| {
            format!("--against needs git, and {} to be in a git repository", folder.display())
        })?;
        Ok(Self { root: root.into(), base: None, env })
    }

    fn git(&self) -> Command {
        let mut git = child::command("git", &self.root, self.env);
        git.args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
        git
    }

    fn ask(&self, words: &[&str]) -> anyhow::Result<String> {
        output(self.git().args(words))
    }

    fn look_up(&self, revision: &str) -> Option<String> {
        self.ask(&["rev-parse", "--verify", "--quiet", &format!("{revision}^{{commit}}")]).ok()
    }

    /// The id of the commit that `revision` names.
    fn commit(&self, revision: &str) -> anyhow::Result<String> {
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

    /// The same, but before the first commit HEAD stands for the empty tree.
    pub fn side(&self, revision: &str) -> anyhow::Result<String> {
        if matches!(revision, "HEAD" | "@") && self.look_up("HEAD").is_none() {
            return self.ask(&["hash-object", "-t", "tree", "--stdin"]);
        }
        self.commit(revision)
    }

    /// Whether the working tree lacks files that git tracks.
    pub fn is_sparse(&self) -> bool {
        let words = ["config", "--type=bool", "core.sparseCheckout"];
        output(child::command("git", &self.root, self.env).args(words)).is_ok_and(|it| it == "true")
    }

    /// A file or folder of git's own, such as the index.
    fn own_path(&self, name: &str) -> anyhow::Result<PathBuf> {
        Ok(self.root.join(self.ask(&["rev-parse", "--git-path", name])?))
    }

    /// Git with this repository's configuration, but with the index of `copy`. If it `writes`
    /// objects, they go to the copy too.
    fn git_for(&self, copy: &Path, writes: bool) -> Command {
        let mut git = self.git();
        git.env("GIT_INDEX_FILE", copy.join(".git/index"));
        if writes {
            git.env("GIT_OBJECT_DIRECTORY", copy.join(".git/objects"));
        }
        git
    }

    /// Makes `copy` a repository with these files, and those of each submodule that has been
    /// fetched. Gives the id of their tree, and the paths of those that are tracked.
    pub fn write_files(
        &self,
        content: Content,
        copy: &Path,
    ) -> anyhow::Result<(String, Vec<PathBuf>)> {
        self.start_copy(copy)?;
        let writes = matches!(content, Content::WorkingTree);
        let git = |words: &[&str]| output(self.git_for(copy, writes).args(words));
        let [tracked, all] = match content {
            Content::Revision(id) => {
                let tree = self.ask(&["rev-parse", &format!("{id}^{{tree}}")])?;
                [tree.clone(), tree]
            }
            Content::WorkingTree => self.trees_of_working_tree(copy)?,
        };
        git(&["read-tree", "--no-recurse-submodules", &all])?;
        let mut checkout = self.git_for(copy, writes);
        checkout.args(WITHOUT_LFS.iter().flat_map(|setting| ["-c", setting]));
        checkout.args(["-c", "checkout.workers=4"]);
        checkout.env("GIT_DIR", self.ask(&["rev-parse", "--absolute-git-dir"])?);
        checkout.current_dir(copy).env("GIT_WORK_TREE", copy);
        output(checkout.args(["checkout-index", "--all"]))?;
        // The index says which personal files are checked in, and each submodule's commit.
        git(&["read-tree", "--no-recurse-submodules", &tracked])?;
        self.lend_history(copy, &tracked)?;

        let index = git(&LIST)?;
        for (commit, path) in submodules(&index) {
            if !writes {
                self.write_submodule(path, commit, &copy.join(path))?;
            } else if let Some(inner) = self.fetched(path) {
                inner.write_files(content, &copy.join(path))?;
            }
        }
        let paths = index.split('\0').filter_map(|entry| Some(entry.split_once('\t')?.1.into()));
        Ok((all, paths.collect()))
    }

    /// The submodule at this path, if it has been fetched.
    fn fetched(&self, path: &str) -> Option<Self> {
        Some(Self { root: self.root.join(path), base: None, env: self.env })
            .filter(|it| it.root.join(".git").exists())
    }

    /// Writes an earlier commit of a submodule, which may have been moved since.
    fn write_submodule(&self, path: &str, commit: &str, copy: &Path) -> anyhow::Result<()> {
        let index = if self.root.join(path).exists() { String::new() } else { self.ask(&LIST)? };
        let places = [path].into_iter().chain(submodules(&index).map(|(_, path)| path));
        if let Some(inner) =
            places.filter_map(|it| self.fetched(it)).find(|it| it.look_up(commit).is_some())
        {
            inner.write_files(Content::Revision(commit), copy)?;
        } else if let Some(inner) = self.fetched(path) {
            let folder = shell_word(&inner.root.to_string_lossy());
            complain(&format!(
                "the submodule {path} lacks its commit of that revision; if a check cannot be \
                 judged without it, run: git -C {folder} fetch origin {commit}"
            ));
        }
        Ok(())
    }

    /// Makes an empty repository that can read this one's objects, and ignores the same files.
    fn start_copy(&self, copy: &Path) -> anyhow::Result<()> {
        let format =
            format!("--object-format={}", self.ask(&["rev-parse", "--show-object-format"])?);
        let mut init = self.git();
        init.env("GIT_DEFAULT_REF_FORMAT", "files");
        output(init.args(["init", "--quiet", "--template=", &format]).arg(copy))?;
        let own = copy.join(".git");
        let objects = self.own_path("objects")?;
        fs::write(own.join("objects/info/alternates"), objects.as_os_str().as_encoded_bytes())?;
        fs::create_dir_all(own.join("info"))?;
        for name in ["shallow", "info/exclude"] {
            let file = self.own_path(name)?;
            if file.is_file() {
                fs::copy(file, own.join(name))?;
            }
        }
        Ok(())
    }

    /// The ids of two trees: the tracked files as they now are, and those with the new files.
    fn trees_of_working_tree(&self, copy: &Path) -> anyhow::Result<[String; 2]> {
        let (index, scratch) = (self.own_path("index")?, copy.join(".git/index"));
        if index.is_file() {
            fs::copy(&index, &scratch)?;
            // Git looks again at each file that is as new as the index.
            let file = fs::File::options().write(true).open(scratch)?;
            file.set_modified(index.metadata()?.modified()?)?;
        }
        let settings = ["-c", "core.compression=0", "-c", "core.safecrlf=false"];
        let git = |words: &[&str]| output(self.git_for(copy, true).args(settings).args(words));
        git(&["add", "--update"])?;
        let tracked = git(&["write-tree", "--missing-ok"])?;
        // This adds what it can. A new file that git cannot add would be in no commit either.
        _ = git(&["add", "--all", "--ignore-errors"]);
        Ok([tracked, git(&["write-tree", "--missing-ok"])?])
    }

    /// Gives the copy our branches and our HEAD, but with `tree` as the files of that commit and of
    /// the base. A hook that prints `git log`, `git status` or `git diff main` then prints the same
    /// on both sides.
    fn lend_history(&self, copy: &Path, tree: &str) -> anyhow::Result<()> {
        let (own, Some(head)) = (copy.join(".git"), self.look_up("HEAD")) else { return Ok(()) };
        let inside = Self { root: copy.to_owned(), base: None, env: self.env };
        let format = "--format=%(objectname) %(refname)";
        let refs =
            self.ask(&["for-each-ref", format, "refs/heads", "refs/remotes", "refs/tags"])?;
        let mut lines = String::from_iter(refs.lines().map(|line| format!("{line}\n")));
        for id in BTreeSet::from_iter(self.base.iter().chain([&head])) {
            let commit = self.ask(&["cat-file", "commit", id])?;
            let rest = commit.split_once('\n').map_or("", |(_, rest)| rest);
            fs::write(own.join("COMMIT"), format!("tree {tree}\n{rest}\n"))?;
            let ours =
                inside.ask(&["hash-object", "-w", "--literally", "-t", "commit", ".git/COMMIT"])?;
            lines.extend((ours != *id).then(|| format!("{ours} refs/replace/{id}\n")));
        }
        fs::write(own.join("packed-refs"), lines)?;
        let branch = self.ask(&["symbolic-ref", "--quiet", "HEAD"]);
        fs::write(own.join("HEAD"), branch.map_or(head, |name| format!("ref: {name}")) + "\n")?;
        inside.ask(&["config", "status.showUntrackedFiles", "no"]).map(drop)
    }

    /// The files that differ between two trees that `copy` has.
    pub fn changes(
        &self,
        copy: &Path,
        [before, now]: [&str; 2],
    ) -> anyhow::Result<Vec<ChangedFile>> {
        let words = ["diff-tree", "-r", "-z", "--name-status", "--find-renames", before, now];
        let listed = output(self.git_for(copy, true).args(words))?;
        let (mut fields, mut changes) = (listed.split('\0'), Vec::new());
        while let Some((status, before)) = fields.next().zip(fields.next()) {
            let now = if status.starts_with('R') { fields.next() } else { None };
            changes.push(ChangedFile { before: before.into(), now: now.unwrap_or(before).into() });
        }
        Ok(changes)
    }
}

/// Lists the index.
const LIST: [&str; 3] = ["ls-files", "--stage", "-z"];

/// The commit and the path of each submodule in that list.
fn submodules(index: &str) -> impl Iterator<Item = (&str, &str)> {
    index.split('\0').filter_map(|entry| entry.strip_prefix("160000 ")?.split_once(" 0\t"))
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
