//! The files that a hook's command names, and those that its scripts name in turn.
//!
//! No shell is run, so this goes by the words: any word that leads to a file counts.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde_json::Value;
use tare_setup::Context;
use tare_setup::files::git_index::checked_in_id;
use tare_setup::files::places::{file_name, folder_of, without_dots};
use tare_setup::files::reach::Reach;
use tare_setup::files::values::members;
use tare_setup::servers::patterns::fits;
use tare_stream::Scope;

use super::sources::HookTable;
use crate::claude_code::config::ClaudeCode;

/// The search stops at this many files, and at this many words of each.
const MOST_FILES: usize = 500;
const MOST_WORDS: usize = 2000;
const SCRIPT_ENDINGS: [&str; 14] =
    ["sh", "bash", "zsh", "cmd", "ps1", "py", "rb", "js", "mjs", "cjs", "jsx", "ts", "mts", "tsx"];
/// Of the other files that a script names only these count. It may test for many more, such as a
/// lock file, and a change to those should not look like a change to the hook.
const PROSE_ENDINGS: [&str; 5] = ["md", "mdx", "txt", "rst", "xml"];
/// These count too, unless they lie at the top of the project or describe a package.
const DATA_ENDINGS: [&str; 5] = ["json", "yaml", "yml", "toml", "csv"];
const PACKAGE_FILES: [&str; 4] = ["package", "tsconfig", "Cargo", "pyproject"];
const IMPORT_WORDS: [&str; 3] = ["import", "require", "from"];
/// Programs that take their commands from a file of a fixed name.
const TASK_FILES: [(&str, &str); 4] =
    [("make", "Makefile"), ("just", "justfile"), ("just", "Justfile"), ("task", "Taskfile.yml")];
const PACKAGE_MANAGERS: [&str; 4] = ["npm", "pnpm", "yarn", "bun"];
/// What differs between two clones of one commit.
const INSTALLED_FOLDERS: [&str; 4] = ["node_modules", ".venv", "venv", "target"];

pub struct NamedFiles<'a> {
    cx: &'a Context,
    reach: Reach,
    /// The folders from which a relative path may start. No file outside them counts.
    tops: Vec<PathBuf>,
    found: IndexMap<PathBuf, String>,
}

impl<'a> NamedFiles<'a> {
    fn new(setup: &'a ClaudeCode, source: &HookTable) -> Self {
        let cx = &setup.cx;
        let (reach, tops) = match (source.plugin, source.file.scope) {
            (Some(plugin), _) => (plugin.root.reach.clone(), vec![plugin.root.path.clone()]),
            // Trust plays no part, or the fingerprint would differ from one machine to the next.
            (None, Scope::Project | Scope::Local) => {
                (Reach::within(cx, cx.root(), false), vec![cx.project.clone(), cx.root().into()])
            }
            (None, _) => {
                (cx.own_files(), [cx.project.clone()].into_iter().chain(cx.home.clone()).collect())
            }
        };
        Self { cx, reach, tops, found: IndexMap::new() }
    }

    pub fn of_command(setup: &'a ClaudeCode, source: &HookTable, command: &str) -> Self {
        let mut named = Self::new(setup, source);
        named.add_command(command);
        named.follow_scripts()
    }

    pub fn of_script(setup: &'a ClaudeCode, source: &HookTable, script: PathBuf) -> Self {
        let mut named = Self::new(setup, source);
        named.add(script);
        named.follow_scripts()
    }

    pub fn first(&self) -> Option<&Path> {
        self.found.keys().next().map(PathBuf::as_path)
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.found.values().map(String::as_str)
    }

    fn add_command(&mut self, command: &str) {
        // A quoted path may have spaces in it.
        let quoted = command.split(['"', '\'']).filter(|part| part.contains(' '));
        let (mut previous, mut entered) = ("", None);
        for word in words(command).chain(quoted).take(MOST_WORDS) {
            let mut places = self.places(word, entered.as_deref());
            if previous == "-m" {
                places.extend(self.python_module(word, entered.as_deref()));
            }
            // `cd "$DIR"/hooks` leaves two words.
            if previous == "cd" && places.is_empty() {
                continue;
            }
            if previous == "cd" {
                entered = places.iter().find(|place| place.is_dir()).cloned();
            }
            previous = word;
            places.into_iter().for_each(|path| self.add(path));
            for (_, file) in TASK_FILES.iter().filter(|(program, _)| *program == word) {
                self.add(self.cx.project.join(file));
            }
            if PACKAGE_MANAGERS.contains(&word) {
                self.add_package_scripts(command);
            }
        }
    }

    /// Only the scripts that the command names count, not the rest of package.json.
    fn add_package_scripts(&mut self, command: &str) {
        let path = self.cx.project.join("package.json");
        let package = self.reach.json(&path).quietly().map_or(Value::Null, |it| it.object.into());
        let used = members(&package["scripts"]).filter(|(name, _)| command.contains(*name));
        let scripts = Vec::from_iter(used.filter_map(|(_, script)| script.as_str())).join("\n");
        if !scripts.is_empty() && !self.found.contains_key(&path) {
            self.found.insert(path, scripts.clone());
            self.add_command(&scripts);
        }
    }

    fn follow_scripts(mut self) -> Self {
        let mut next = 0;
        while let Some((script, text)) = self.found.get_index(next) {
            next += 1;
            if has_ending(script, &SCRIPT_ENDINGS) || text.starts_with("#!") {
                self.named_in(script, text).into_iter().for_each(|path| self.add(path));
            }
        }
        self
    }

    fn named_in(&self, script: &Path, text: &str) -> Vec<PathBuf> {
        let is_comment = |line: &&str| ["#", "//", "* "].iter().any(|mark| line.starts_with(mark));
        let (mut named, mut seen) = (Vec::new(), HashSet::new());
        for line in text.lines().map(str::trim_start).filter(|line| !is_comment(line)) {
            let is_import = words(line).any(|word| IMPORT_WORDS.contains(&word));
            for word in words(line).filter(|word| is_import || word.contains(['.', '/'])) {
                if seen.len() == MOST_WORDS || !seen.insert(word) {
                    continue;
                }
                named.extend(self.places(word, Some(folder_of(script))));
                // An import leaves the ending out.
                let endings = SCRIPT_ENDINGS.iter().filter(|_| is_import);
                named.extend(endings.map(|it| folder_of(script).join(format!("{word}.{it}"))));
                if is_import && has_ending(script, &["py"]) {
                    named.extend(self.python_module(word, Some(folder_of(script))));
                }
            }
        }
        let is_data = |path: &Path| {
            has_ending(path, &DATA_ENDINGS)
                && !self.is_top(folder_of(&without_dots(path)))
                && !PACKAGE_FILES.iter().any(|start| file_name(path).starts_with(start))
        };
        named.retain(|it| {
            has_ending(it, &SCRIPT_ENDINGS) || has_ending(it, &PROSE_ENDINGS) || is_data(it)
        });
        named
    }

    /// The files that a name such as `tools.context` may stand for in Python.
    fn python_module(&self, name: &str, beside: Option<&Path>) -> Vec<PathBuf> {
        let path = name.replace('.', "/");
        let files = [".py", "/__init__.py", "/__main__.py"].map(|end| format!("{path}{end}"));
        files.iter().flat_map(|file| self.places(file, beside)).collect()
    }

    /// The paths that a word may stand for.
    fn places(&self, word: &str, beside: Option<&Path>) -> Vec<PathBuf> {
        // What a variable holds is not known, so the rest is tried from each folder.
        let after_variables = word
            .rsplit_once(['$', '~'])
            .map_or(Some(word), |(_, rest)| rest.split_once('/').map(|(_, rest)| rest));
        let Some(path) = after_variables else { return Vec::new() };
        let tops = beside.into_iter().chain(self.tops.iter().map(PathBuf::as_path));
        let mut places = Vec::new();
        for top in tops {
            // `$(dirname "$0")/x` leaves the word `/x`.
            for place in [top.join(path), top.join(path.trim_start_matches('/'))] {
                places.extend(self.matches(place));
            }
        }
        places
    }

    /// The files that fit a path whose last part has a `*`, or else that path.
    fn matches(&self, path: PathBuf) -> Vec<PathBuf> {
        let pattern = file_name(&path);
        if !pattern.contains('*')
            || pattern.trim_matches('*').is_empty() && self.is_top(folder_of(&path))
        {
            return vec![path];
        }
        let mut children = self.reach.children_quietly(folder_of(&path));
        children.retain(|child| fits(pattern, file_name(child)));
        children
    }

    fn is_top(&self, folder: &Path) -> bool {
        self.tops.iter().any(|top| top == folder)
    }

    fn add(&mut self, path: PathBuf) {
        let path = without_dots(&path);
        let Some(below) = self.tops.iter().find_map(|top| path.strip_prefix(top).ok()) else {
            return;
        };
        let is_installed = below.iter().any(|part| INSTALLED_FOLDERS.iter().any(|it| part == *it));
        let is_secret = file_name(&path).starts_with(".env");
        if is_installed
            || is_secret
            || self.found.len() == MOST_FILES
            || self.found.contains_key(&path)
        {
            return;
        }
        let text = match path.is_file() {
            true => self.reach.text(&path).quietly().map(|file| file.text),
            false => self.cx.unfetched_submodule(&path).and_then(|it| checked_in_id(self.cx, &it)),
        };
        self.found.extend(text.map(|text| (path, text)));
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let is_gap = |c: char| c.is_whitespace() || "\"'`;|&<>(),=[]".contains(c);
    text.split(is_gap).filter(|word| !word.is_empty())
}

fn has_ending(path: &Path, endings: &[&str]) -> bool {
    path.extension().is_some_and(|ending| endings.iter().any(|known| ending == *known))
}
