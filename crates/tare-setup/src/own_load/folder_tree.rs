//! The tree of the project's files that Gemini CLI and Qwen Code put into every request.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::Context;
use crate::files::places::{self, file_name};
use crate::files::reach::Reach;

/// Folders that are named and not entered.
const CLOSED: [&str; 4] = ["node_modules", ".git", "dist", "__pycache__"];

/// The rules of one ignore file, and of those in the folders above it.
struct Ignored {
    rules: Gitignore,
    above: Option<Rc<Ignored>>,
}

/// A line of the tree, and the places in the list of all lines of those that are below it.
struct TreeLine {
    text: String,
    below: Vec<usize>,
}

/// The first `most` entries, level by level, less the files that git or `ignore_file` ignores.
pub fn draw(cx: &Context, most: usize, ignore_file: &str) -> String {
    // The tree moves with every new source file, and would fail a gate that nobody has touched.
    if cx.project_only {
        return String::new();
    }
    let reach = cx.project_files(&cx.project, false);
    let with_git = |ignored, folder: &Path| match cx.repository() {
        Some(_) => Ignored::add(ignored, &reach, folder, ".gitignore"),
        None => ignored,
    };
    let mut above = places::folders_down(cx, cx.root());
    above.pop();
    let ignored =
        Ignored::add(above.into_iter().fold(None, with_git), &reach, &cx.project, ignore_file);

    let mut lines = vec![TreeLine { text: String::new(), below: Vec::new() }];
    let mut waiting = VecDeque::from([(0, cx.project.clone(), ignored)]);
    let mut room = most;
    while let Some((parent, folder, ignored)) = waiting.pop_front().filter(|_| room > 0) {
        let ignored = with_git(ignored, &folder);
        for (is_folder, paths) in [false, true].into_iter().zip(files_and_folders(&reach, &folder))
        {
            for path in paths {
                let name = file_name(&path);
                let is_ignored = ignored.as_ref().is_some_and(|it| it.covers(&path, is_folder));
                let (at, is_full) = (lines.len(), room == 0);
                let text = match is_folder {
                    _ if is_full => "...".to_owned(),
                    false if is_ignored => continue,
                    false => name.to_owned(),
                    true if is_ignored || CLOSED.contains(&name) => format!("{name}/..."),
                    true => {
                        waiting.push_back((at, path.clone(), ignored.clone()));
                        format!("{name}/")
                    }
                };
                lines[parent].below.push(at);
                lines.push(TreeLine { text, below: Vec::new() });
                if is_full {
                    break;
                }
                room -= 1;
            }
        }
    }
    let mut text = String::new();
    write(&lines, 0, "", &mut text);
    text
}

/// Each sorted by name. Links are left out.
fn files_and_folders(reach: &Reach, folder: &Path) -> [Vec<PathBuf>; 2] {
    let mut children = reach.children_quietly(folder);
    children.retain(|child| !child.is_symlink());
    children.sort_by_cached_key(|child| file_name(child).to_lowercase());
    let (folders, files) = children.into_iter().partition(|child| child.is_dir());
    [files, folders]
}

fn write(lines: &[TreeLine], parent: usize, indent: &str, text: &mut String) {
    let below = &lines[parent].below;
    for at in below {
        let (branch, trunk) = if below.last() == Some(at) {
            ("└───", "    ")
        } else {
            ("├───", "│   ")
        };
        text.extend([indent, branch, &lines[*at].text, "\n"]);
        write(lines, *at, &format!("{indent}{trunk}"), text);
    }
}

impl Ignored {
    fn add(above: Option<Rc<Self>>, reach: &Reach, folder: &Path, name: &str) -> Option<Rc<Self>> {
        let Some(file) = reach.text(&folder.join(name)).quietly() else { return above };
        let mut builder = GitignoreBuilder::new(folder);
        // Git too passes over a line that is no pattern.
        file.text.lines().for_each(|line| _ = builder.add_line(None, line));
        Some(Rc::new(Self { rules: builder.build().unwrap_or_else(|_| Gitignore::empty()), above }))
    }

    /// The nearest file that has a rule for the path decides.
    fn covers(&self, path: &Path, is_folder: bool) -> bool {
        match self.rules.matched(path, is_folder) {
            ignore::Match::None => self.above.as_ref().is_some_and(|it| it.covers(path, is_folder)),
            found => found.is_ignore(),
        }
    }
}
