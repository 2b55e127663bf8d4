//! A temporary copy of one side, and how paths of the working tree are turned into its own.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use ignore::{WalkBuilder, WalkState};
use tare_cli::Env;
use tare_cli::files::real_path;
use tare_cli::temporary::Folder;

use super::child;
use super::git::{Content, Repository};

/// It is removed on drop, and after a signal.
pub struct Checkout {
    /// The top of the copy.
    pub root: PathBuf,
    /// The top of the working tree.
    pub working_tree: PathBuf,
    /// Git's id of its files.
    pub tree: String,
    /// The paths of its tracked files, from the top.
    pub files: Vec<PathBuf>,
    _folder: Folder,
}

impl Checkout {
    pub fn of(repository: &Repository, content: Content) -> anyhow::Result<Self> {
        let folder = Folder::new()?;
        let scratch = real_path(folder.path());
        // Some programs take a project's name from its folder.
        let name = repository.root.file_name().unwrap_or("project".as_ref());
        let root = scratch.join("files").join(name);
        let (tree, files) = repository.write_files(content, &root)?;
        Ok(Self { root, working_tree: real_path(&repository.root), tree, files, _folder: folder })
    }

    /// The same place in the copy, for a path that is in the working tree.
    pub fn counterpart(&self, path: &Path) -> Option<PathBuf> {
        let inside = real_path(path).strip_prefix(&self.working_tree).ok()?.to_owned();
        Some(self.root.iter().chain(&inside).collect())
    }

    /// The same for a folder to work in. The revision may not have it yet, and then it is empty.
    pub fn folder_for(&self, folder: &Path) -> anyhow::Result<PathBuf> {
        let Some(there) = self.counterpart(folder) else { return Ok(folder.to_owned()) };
        fs::create_dir_all(&there).with_context(|| format!("cannot make {}", there.display()))?;
        Ok(there)
    }

    /// The surroundings in which to measure the copy. Variables that point into the working tree,
    /// as PATH does in a virtual environment, would start the new servers in place of the old.
    pub fn surroundings(&self, env: &Env) -> anyhow::Result<Env> {
        let moved = |value: &OsString| {
            let parts = std::env::split_paths(value).map(|part| {
                part.is_absolute().then(|| self.counterpart(&part)).flatten().unwrap_or(part)
            });
            std::env::join_paths(parts).unwrap_or_else(|_| value.clone())
        };
        let mut there = env.clone();
        for (name, value) in &mut there.variables {
            // These are the user's and our own, wherever they lie.
            let text = name.to_string_lossy();
            if text != "HOME" && !text.starts_with("XDG_") && !text.starts_with("TARE_") {
                *value = moved(value);
            }
        }
        there.folder = Some(self.folder_for(env.working_folder()?)?);
        Ok(there)
    }
}

impl Drop for Checkout {
    /// Some disks take milliseconds to free each file, which is minutes for a large repository.
    /// They do many at once as quickly as one. What is left goes with the folder.
    fn drop(&mut self) {
        let walk =
            WalkBuilder::new(&self.root).standard_filters(false).threads(16).build_parallel();
        walk.run(|| {
            Box::new(|entry| {
                _ = entry.map(|it| fs::remove_file(it.path()));
                WalkState::Continue
            })
        });
    }
}

/// Runs one command of `--prepare`. Quotes group its words, and no shell reads it.
pub fn prepare(line: &str, folder: &Path, env: &Env) -> anyhow::Result<()> {
    let words = shlex::split(line).unwrap_or_default();
    let (program, arguments) =
        words.split_first().context("--prepare takes a command, with its quotes closed")?;
    child::output(child::command(program, folder, env).args(arguments))
        .with_context(|| format!("--prepare: {program} failed in the copy of the revision"))?;
    Ok(())
}
