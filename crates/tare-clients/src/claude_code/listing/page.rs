//! The Markdown files of agents, skills and instructions: where they are, and how they are read.

use std::path::{Path, PathBuf};

use serde_json::Value;
use tare_setup::Context;
use tare_setup::files::front_matter::{self};
use tare_setup::files::{ClientFile, Parsed, string_or_strings};
use tare_setup::listing::Page;
use tare_stream::Warning;
use tare_stream::text::{Encoding, decode};

use crate::claude_code::config::ClaudeCode;
use crate::claude_code::plugins::Plugin;
use crate::claude_code::releases::REPAIRS_CRLF;

/// A `.claude` folder, the user's own folder, or a plugin's.
pub struct ContentFolder<'a> {
    pub folder: ClientFile,
    pub plugin: Option<&'a Plugin>,
}

impl<'a> ContentFolder<'a> {
    pub fn of(folder: ClientFile) -> Self {
        Self { folder, plugin: None }
    }

    pub fn managed(setup: &ClaudeCode) -> Option<Self> {
        setup.cx.managed(".claude").map(Self::of)
    }

    /// The user's, unless the organisation shuts out what its folder `sort` holds.
    pub fn user(setup: &ClaudeCode, sort: &str) -> Option<Self> {
        setup.own_folder().filter(|_| !is_shut_out(setup, sort)).map(Self::of)
    }

    /// The same for the project's. A git worktree that has no folder `sort` uses the main checkout's.
    pub fn project(setup: &ClaudeCode, sort: &str) -> Vec<Self> {
        let mut folders = Self::of_working_tree(setup);
        let has_own = setup.cx.root().join(".claude").join(sort).exists();
        folders.extend(setup.main_checkout().filter(|_| !has_own).map(|main| {
            let origin = format!("the main checkout, since this worktree has no .claude/{sort}");
            Self::of(ClientFile { origin: Some(origin), ..setup.in_project(main, ".claude") })
        }));
        folders.retain(|_| !is_shut_out(setup, sort));
        folders
    }

    /// Nearest first: up to the top of the repository, and never as far as home.
    pub fn of_working_tree(setup: &ClaudeCode) -> Vec<Self> {
        let cx = &setup.cx;
        let top = cx.repository().unwrap_or(Path::new(""));
        let folders = cx
            .folders_upward()
            .take_while(|at| at.starts_with(top) && Some(*at) != cx.home.as_deref());
        folders.map(|at| Self::of(setup.in_project(at, ".claude"))).collect()
    }

    pub fn of_plugin(plugin: &'a Plugin) -> Self {
        Self { folder: plugin.root.clone(), plugin: Some(plugin) }
    }

    /// What comes before the names of its agents, skills and styles.
    pub fn prefix(&self) -> String {
        self.plugin.map(|plugin| format!("{}:", plugin.name)).unwrap_or_default()
    }

    /// Its folder `sort`, or the paths that a plugin's manifest has in its place.
    pub fn paths_of(&self, sort: &str) -> Vec<PathBuf> {
        let key = if sort == "output-styles" { "outputStyles" } else { sort };
        self.plugin.map_or_else(|| vec![self.folder.path.join(sort)], |it| it.paths(key, sort))
    }

    /// [`Self::markdown_files`] for each of [`Self::paths_of`].
    pub fn markdown_files_of(&self, cx: &Context, sort: &str) -> Vec<(PathBuf, Vec<String>)> {
        self.paths_of(sort).iter().flat_map(|path| self.markdown_files(cx, path)).collect()
    }

    /// The Markdown files that `path` is or holds, each with the folders that lead to it.
    pub fn markdown_files(&self, cx: &Context, path: &Path) -> Vec<(PathBuf, Vec<String>)> {
        if path.is_file() {
            return vec![(path.to_owned(), Vec::new())];
        }
        let with_folders = |file: PathBuf| {
            let below = file.parent().and_then(|folder| folder.strip_prefix(path).ok());
            let folders = below.into_iter().flatten().map(|it| it.to_string_lossy().into_owned());
            (file.clone(), folders.collect())
        };
        self.folder.reach.files_below(cx, path, ".md").into_iter().map(with_folders).collect()
    }
}

fn is_shut_out(setup: &ClaudeCode, sort: &str) -> bool {
    let lock = if sort == "commands" { "skills" } else { sort };
    matches!(lock, "agents" | "skills") && setup.takes_only_plugins_for(lock)
}

/// Reads a file as the client does, and warns where that is not as its author meant.
pub fn read_page(setup: &ClaudeCode, file: ClientFile) -> Option<Page> {
    let bytes = file.reach.bytes(&file.path).ok(&setup.cx)?;
    let (text, encoding) = decode(&bytes);
    let is_utf16 = encoding == Encoding::Utf16;
    let text = if is_utf16 { String::from_utf8_lossy(&bytes) } else { text.into() };
    let page = Page { encoding, ..parse_page(setup, file, &text) };
    let note = match page.parsed {
        _ if is_utf16 => {
            "this file is UTF-16, which Claude Code reads as garbage; save it as UTF-8"
        }
        Parsed::Repaired => {
            "its front matter is not YAML as it stands; quote the values that have a colon or the like"
        }
        Parsed::Broken => {
            "its front matter is not YAML, so Claude Code ignores all of the front matter"
        }
        Parsed::OverLimit => {
            "its front matter is over our limit of 100 levels or 1 MiB of aliases, so it is not counted"
        }
        Parsed::Absent | Parsed::Strict => return Some(page),
    };
    let floor = page.parsed == Parsed::OverLimit;
    setup.cx.warn(Warning { floor, ..setup.cx.file_warning(&page.file.path, note) });
    Some(page)
}

pub fn parse_page(setup: &ClaudeCode, file: ClientFile, text: &str) -> Page {
    let mut document = front_matter::parse(text);
    let front = &text[..text.len() - document.body.len()];
    let needs_quotes =
        || front_matter::parse(&front.replace("\n\t", "\n  ")).parsed != Parsed::Strict;
    let gives_up =
        || needs_quotes() && (!setup.rule(&REPAIRS_CRLF) || front.lines().any(has_yaml_meaning));
    if document.parsed == Parsed::Repaired && front.contains("\r\n") && gives_up() {
        (document.fields, document.parsed) = (Value::Null, Parsed::Broken);
    }
    Page::new(file, document, Encoding::Utf8)
}

/// Whether `paths` limits it to the times when certain files are worked on.
pub fn is_conditional(page: &Page) -> bool {
    let lists = string_or_strings(&page.fields["paths"]);
    let mut globs = lists.flat_map(|list| list.split(',')).map(str::trim);
    globs.any(|glob| !["", "**"].contains(&glob.strip_suffix("/**").unwrap_or(glob)))
}

/// With CRLF line endings, the client quotes nothing if that might change what a line means.
fn has_yaml_meaning(line: &str) -> bool {
    line.split_once(": ").is_some_and(|(_, value)| {
        let wrapped = |(open, close)| value.starts_with(open) && value.trim_end().ends_with(close);
        let is_whole = [('[', ']'), ('"', '"'), ('\'', '\'')].into_iter().any(wrapped);
        !is_whole
            && (value.contains(" #")
                || value.starts_with(['[', '"', '\'', '>', '|', '&', '!', '#']))
    })
}
