//! Keeps the servers of another revision from running the working tree's code.

use std::io::Read;
use std::path::{Path, PathBuf, is_separator};

use tare_cli::files::real_path;
use tare_cli::files::resolved;
use tare_cli::{Env, os};
use tare_setup::Program;
use url::Url;

/// A working tree, and the copy of another revision that is measured in its place.
#[derive(Clone)]
pub struct OffLimits {
    /// As it was given, and with links resolved.
    tree: [PathBuf; 2],
    copy: PathBuf,
}

impl OffLimits {
    pub fn new(tree: &Path, copy: &Path) -> Self {
        Self { tree: [tree.to_owned(), real_path(tree)], copy: real_path(copy) }
    }

    /// Whether the program, its folder, or anything that it is given lies in the working tree.
    pub fn is_used_by(&self, program: &Program, env: &Env) -> bool {
        let path = program.env.get("PATH").map(AsRef::as_ref).or(env.get("PATH"));
        let on_path = std::env::split_paths(path.unwrap_or_default())
            .map(|folder| program.cwd.join(folder).join(&program.command))
            .find(|file| !program.command.contains(is_separator) && file.is_file());
        let mut texts =
            [&program.command].into_iter().chain(&program.args).chain(program.env.values());
        self.holds(&program.cwd)
            || on_path.as_ref().is_some_and(|file| self.holds(file))
            || self.leads_into_tree(&on_path.unwrap_or(program.cwd.join(&program.command)))
            || texts.any(|text| self.is_named_in(text, &program.cwd))
    }

    /// Whether a program is a script that names the working tree, or runs a Python package that
    /// was installed from there, as by `pip install -e .`.
    fn leads_into_tree(&self, file: &Path) -> bool {
        let names_tree = |file: &Path| {
            let text = start_of(file);
            let as_url = |tree: &PathBuf| Url::from_file_path(tree).map(String::from).ok();
            let spellings =
                self.tree.iter().flat_map(|it| [it.to_str().map(Into::into), as_url(it)]);
            let mut rests = spellings
                .flatten()
                .flat_map(|tree: String| Vec::from_iter(text.split(&tree).skip(1)));
            rests.any(|rest| !rest.starts_with(|c: char| c.is_alphanumeric() || "-_.".contains(c)))
        };
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let is_python = name.starts_with("python");
        let is_from_tree = |entry: &PathBuf| match entry.extension().and_then(|it| it.to_str()) {
            Some("pth") => is_python && names_tree(entry),
            Some("dist-info") => {
                let brings_it =
                    || start_of(&entry.join("RECORD")).contains(&format!("/bin/{name},"));
                names_tree(&entry.join("direct_url.json")) && (is_python || brings_it())
            }
            _ => false,
        };
        let libraries = file.ancestors().nth(2).map(|prefix| children(&prefix.join("lib")));
        let installed = libraries.into_iter().flatten().map(|it| it.join("site-packages"));
        start_of(file).starts_with("#!") && names_tree(file)
            || installed.flat_map(|folder| children(&folder)).any(|entry| is_from_tree(&entry))
    }

    /// `text` may be a path, a flag with a path, a list of paths or a line for a shell.
    fn is_named_in(&self, text: &str, cwd: &Path) -> bool {
        let words = text.split(|c: char| c.is_whitespace() || "=:,;\"'".contains(c));
        let starts = self.tree.iter().filter_map(|tree| text.find(tree.to_str()?));
        let mut paths = words.chain([text]).chain(starts.map(|start| &text[start..]));
        paths.any(|path| self.holds(&cwd.join(path)))
    }

    /// A link in the working tree counts too: a virtual environment's `python` is one.
    fn holds(&self, path: &Path) -> bool {
        let mut real = path.ancestors().take(2).filter_map(|path| resolved(path).ok());
        real.any(|path| {
            path.starts_with(&self.tree[1])
                && !path.starts_with(&self.copy)
                && !self.is_above(&path)
        })
    }

    /// Whether a folder of the working tree merely holds the copy.
    fn is_above(&self, folder: &Path) -> bool {
        self.copy.parent() == Some(folder) && folder != self.tree[1]
    }
}

/// The first part of a file as text, which is empty if it cannot be read.
fn start_of(file: &Path) -> String {
    let mut bytes = Vec::new();
    let _ = os::open_without_waiting(file).and_then(|it| it.take(64 << 10).read_to_end(&mut bytes));
    String::from_utf8_lossy(&bytes).into_owned()
}

fn children(folder: &Path) -> Vec<PathBuf> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn every_way_into_the_working_tree_is_seen() {
        let top = tempfile::tempdir().unwrap();
        let at = |name: &str| top.path().join(name);
        for folder in ["my tree", "my tree-2", "copy", "bin"] {
            fs::create_dir(at(folder)).unwrap();
            fs::write(at(folder).join("server"), "").unwrap();
        }
        std::os::unix::fs::symlink(at("my tree/server"), at("bin/linked")).unwrap();
        let tree = at("my tree").display().to_string();
        let url = Url::from_file_path(&tree).unwrap();
        let package = "lib/python3.12/site-packages/elm-1.dist-info";
        fs::create_dir_all(at(package)).unwrap();
        for (file, text) in [
            ("bin/wrapper", format!("#!/bin/sh\nexec '{tree}/server'")),
            ("bin/other-wrapper", format!("#!/bin/sh\nexec '{tree}-2/server'")),
            ("bin/python3", String::new()),
            ("bin/elm", String::new()),
            (&format!("{package}/RECORD"), "../../../bin/elm,sha256=x,1".to_owned()),
            (&format!("{package}/direct_url.json"), format!(r#"{{"url": "{url}"}}"#)),
        ] {
            fs::write(at(file), text).unwrap();
        }
        let limits = OffLimits::new(&at("my tree"), &at("copy"));
        let env = Env { variables: [("PATH".into(), at("bin").into())].into(), ..Env::default() };
        for (command, arg, expected) in [
            ("server", "server", false),
            ("./server", "TOP/my tree-2/server", false),
            ("linked", "", true),
            ("wrapper", "", true),
            ("other-wrapper", "", false),
            ("python3", "-m", true),
            ("elm", "", true),
            ("../my tree/server", "", true),
            ("server", "--root=TOP/my tree", true),
            ("server", "TOP/my tree/not-built-yet", true),
        ] {
            let program = Program {
                command: command.to_owned(),
                args: vec![arg.replace("TOP", top.path().to_str().unwrap())],
                env: Default::default(),
                inherits: None,
                cwd: at("copy"),
            };
            assert_eq!(limits.is_used_by(&program, &env), expected, "{command} {arg}");
        }
    }
}
