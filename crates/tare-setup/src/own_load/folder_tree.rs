//! The tree of the project's files that Gemini CLI and Qwen Code put into every request.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use ignore::gitignore::Gitignore;

use crate::Context;
use crate::files::{Reach, file_name, ignored, places};

/// Folders that are named and not entered.
const CLOSED: [&str; 4] = ["node_modules", ".git", "dist", "__pycache__"];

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
    let rules_of = |folder: &Path, name: &str| {
        Some(Rc::new(ignored::rules(folder, &reach.text(&folder.join(name)).quietly()?.text)))
    };
    let gits = |folder: &Path| cx.repository().and_then(|_| rules_of(folder, ".gitignore"));
    let above = places::folders_down(cx, cx.root()).into_iter().filter(|it| *it != cx.project);
    // The last that has a rule for a path decides.
    let rules: Vec<Rc<Gitignore>> =
        above.filter_map(gits).chain(rules_of(&cx.project, ignore_file)).collect();

    let mut lines = vec![TreeLine { text: String::new(), below: Vec::new() }];
    let mut waiting = VecDeque::from([(0, cx.project.clone(), rules)]);
    let mut room = most;
    while let Some((parent, folder, mut rules)) = waiting.pop_front().filter(|_| room > 0) {
        rules.extend(gits(&folder));
        for (is_folder, paths) in [false, true].into_iter().zip(files_and_folders(&reach, &folder))
        {
            for path in paths {
                let name = file_name(&path);
                let ruling =
                    rules.iter().rev().find_map(|it| ignored::ignores(it, &path, is_folder));
                let is_ignored = ruling == Some(true);
                let (at, is_full) = (lines.len(), room == 0);
                let text = match is_folder {
                    _ if is_full => "...".to_owned(),
                    false if is_ignored => continue,
                    false => name.to_owned(),
                    true if is_ignored || CLOSED.contains(&name) => format!("{name}/..."),
                    true => {
                        waiting.push_back((at, path.clone(), rules.clone()));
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
        let is_last = below.last() == Some(at);
        let (branch, trunk) =
            if is_last { ("└───", "    ") } else { ("├───", "│   ") };
        text.extend([indent, branch, &lines[*at].text, "\n"]);
        write(lines, *at, &format!("{indent}{trunk}"), text);
    }
}
