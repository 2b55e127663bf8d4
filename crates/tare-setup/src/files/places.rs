//! Where a user's files are, written as `~/…` or `$VARIABLE/…`.
//!
//! The layouts of Linux, macOS and Windows are all tried under the one home folder, so a home that
//! was copied from another system can be measured with `--home`.

use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};

use serde_json::Value;

use super::string_or_strings;
use crate::Context;

/// What each variable stands for when it is not set.
const DEFAULTS: [(&str, &str); 12] = [
    ("XDG_CONFIG_HOME", "~/.config"),
    ("APPDATA", "~/AppData/Roaming"),
    ("LOCALAPPDATA", "~/AppData/Local"),
    ("CLAUDE_CONFIG_DIR", "~/.claude"),
    ("CLINE_DIR", "~/.cline"),
    ("CLINE_DATA_DIR", "$CLINE_DIR/data"),
    ("CLINE_MCP_SETTINGS_PATH", "$CLINE_DATA_DIR/settings/cline_mcp_settings.json"),
    ("CODEX_HOME", "~/.codex"),
    ("COPILOT_HOME", "~/.copilot"),
    ("GEMINI_CLI_HOME", "~"),
    ("PI_CODING_AGENT_DIR", "~/.pi/agent"),
    ("QWEN_HOME", "~/.qwen"),
];

/// Variables that a desktop sets for everyone. They follow `--home` to another folder.
const PART_OF_HOME: [&str; 3] = ["XDG_CONFIG_HOME", "APPDATA", "LOCALAPPDATA"];

/// The path that `place` names. There is none without a home, or for a variable with no value.
pub fn resolve(cx: &Context, place: &str) -> Option<PathBuf> {
    let home = cx.home.as_ref()?;
    let (start, rest) = place.split_once('/').unwrap_or((place, ""));
    let base = match start.strip_prefix('$') {
        None => home.clone(),
        Some(name) => match cx.client_variable(name) {
            Some(value) => {
                match cx.variable("HOME").map(|own| Path::new(value).strip_prefix(own)) {
                    Some(Ok(below)) if PART_OF_HOME.contains(&name) => home.join(below),
                    _ => cx.project.join(value),
                }
            }
            None => resolve(cx, DEFAULTS.iter().find(|row| row.0 == name)?.1)?,
        },
    };
    Some(if rest.is_empty() { base } else { base.join(rest) })
}

/// `place` with the default of the variable that it starts with.
pub fn by_default(place: &str) -> String {
    let default = |(name, value): &(&str, &str)| {
        Some(format!("{value}/{}", place.strip_prefix(&format!("${name}/"))?))
    };
    DEFAULTS.iter().find_map(default).unwrap_or_else(|| place.to_owned())
}

/// Those of `places` that exist, in order. One folder name in each may end in `*`.
pub fn existing(cx: &Context, places: &[&str]) -> Vec<PathBuf> {
    let matches = |place: &&str| match place.split_once("*/") {
        None => Vec::from_iter(resolve(cx, place)),
        Some((start, rest)) => {
            let (folder, prefix) = start.rsplit_once('/').unwrap_or_default();
            let Some(folder) = resolve(cx, folder) else { return Vec::new() };
            let mut children = cx.own_files().children_quietly(&folder);
            children.retain(|child| file_name(child).starts_with(prefix));
            children.iter().map(|child| child.join(rest)).collect()
        }
    };
    places.iter().flat_map(matches).filter(|path| is_there(path)).collect()
}

/// Whether anything has this name, be it a link that leads nowhere.
pub fn is_there(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// The project and the folders above it as far as `top`, farthest first.
pub fn folders_down<'a>(cx: &'a Context, top: &Path) -> Vec<&'a Path> {
    let mut folders: Vec<_> = cx.folders_upward().filter(|at| at.starts_with(top)).collect();
    folders.reverse();
    folders
}

/// The nearest folder that holds one of the `markers` that a setting names, or else the project.
/// Without the setting it is the top of the repository.
pub fn marked_root<'a>(cx: &'a Context, markers: &Value) -> &'a Path {
    let is_marked = |at: &&Path| string_or_strings(markers).any(|name| at.join(name).exists());
    if markers.is_null() {
        cx.root()
    } else {
        cx.folders_upward().find(is_marked).unwrap_or(&cx.project)
    }
}

/// A path from a setting, in which `~/` is the home folder. There is none without a home.
pub fn from_setting(cx: &Context, folder: &Path, path: &str) -> Option<PathBuf> {
    if path.starts_with("~/") { resolve(cx, path) } else { Some(folder.join(path)) }
}

/// The last part of a path; empty if it has none or is not Unicode.
pub fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// The last part of a path, less its extension.
pub fn stem(path: &Path) -> &str {
    path.file_stem().and_then(|name| name.to_str()).unwrap_or_default()
}

/// The folder that holds a file.
pub fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

/// Resolves `.` and `..` by the letter, as Node does.
pub fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => _ = plain.pop(),
            part => plain.push(part),
        }
    }
    plain
}

/// A path with `/` between its parts.
pub fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

/// The way from `folder` down to `path`, [`slashed`].
pub fn way_down(folder: &Path, path: &Path) -> String {
    slashed(path.strip_prefix(folder).unwrap_or(path))
}
