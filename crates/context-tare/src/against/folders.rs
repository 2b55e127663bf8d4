//! The sub-projects that a change touches, and where each of them was before.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::bail;
use tare_cli::files::read_found;
use tare_stream::text;
use verdict::Stream;

use super::Sides;

/// What a client reads only when it is started in the folder that holds it.
const OWN_SET_UP: [&str; 25] = [
    ".agents",
    ".claude",
    ".claude-plugin",
    ".cline",
    ".clinerules",
    ".codex",
    ".cursor",
    ".cursorrules",
    ".devin",
    ".gemini",
    ".github/copilot-instructions.md",
    ".github/instructions",
    ".github/mcp.json",
    ".github/skills",
    ".mcp.json",
    ".opencode",
    ".pi",
    ".qwen",
    ".rules",
    ".vscode/mcp.json",
    ".windsurf",
    ".windsurfrules",
    ".zed",
    "opencode.json",
    "opencode.jsonc",
];

/// Instruction files. One that the project's clients do not load is sent to a client started there.
const INSTRUCTIONS: [&str; 5] =
    ["AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "GEMINI.md", "QWEN.md"];

impl Sides<'_> {
    /// The folders below the `project` that have a set-up of their own, and a changed file or a
    /// set-up that leads out of the folder. `measured` is what the project's own clients send.
    pub(super) fn start_folders(
        &self,
        project: &Path,
        measured: &Stream,
    ) -> anyhow::Result<BTreeSet<PathBuf>> {
        let items = measured.accounts.values().flat_map(|account| &account.items);
        let items = items.filter(|item| !item.is_excluded() || item.trigger.is_some());
        let sent: HashSet<&Path> =
            items.filter_map(|it| Some(it.path.as_ref()?.as_ref())).collect();
        let around: HashSet<&Path> = self.changed().flat_map(Path::ancestors).collect();
        let mut folders = BTreeSet::new();
        for file in self.now.files.iter().map(PathBuf::as_path).chain(self.changed()) {
            let is_unread =
                || is_instruction_file(file) && !sent.contains(&*self.now.working_tree.join(file));
            let folder = set_up_folder(file).or(file.parent().filter(|_| is_unread()));
            folders.extend(
                folder.filter(|it| around.contains(it) || leads_out(&self.now.root.join(file))),
            );
        }
        folders.extend(self.changed().filter(|path| self.is_submodule_with_set_up(path)));
        folders.retain(|folder| folder.starts_with(project) && *folder != project);
        if let Some(odd) = folders.iter().find(|it| it.to_string_lossy().contains('\u{fffd}')) {
            bail!(
                "the name of {} is not UTF-8, so it cannot be measured; rename it",
                odd.display()
            );
        }
        folders.retain(|folder| self.now.root.join(folder).is_dir());
        Ok(folders.into_iter().map(Path::to_owned).collect())
    }

    /// One whose earlier commit has not been fetched is left out, as one that is not there at all is.
    fn is_submodule_with_set_up(&self, path: &Path) -> bool {
        let [was, is] = [&self.before, &self.now].map(|copy| copy.root.join(path));
        is.join(".git").exists() && (was.join(".git").exists() || !was.exists()) && has_set_up(&is)
    }

    /// The path that a folder had before the change, which may have moved it or its set-up.
    pub(super) fn earlier_path(&self, folder: &Path) -> PathBuf {
        let mut votes: HashMap<&Path, usize> = HashMap::new();
        let is_new = !has_files(&self.before.root.join(folder));
        for file in self.changes.iter().filter(|it| is_new && it.before != it.now) {
            if let Ok(inside) = file.now.strip_prefix(folder)
                && file.before.ends_with(inside)
                && let Some(from) = file.before.ancestors().nth(inside.iter().count())
                && let left = self.now.root.join(from)
                && (!left.exists() || (is_set_up_file(inside) && !has_set_up(&left)))
            {
                *votes.entry(from).or_default() += 1;
            }
        }
        let most = votes.into_iter().max_by_key(|&(from, votes)| (votes, from));
        most.map_or(folder, |(from, _)| from).to_owned()
    }
}

/// The outermost folder to whose set-up a file belongs.
fn set_up_folder(file: &Path) -> Option<&Path> {
    let folders = file.ancestors().filter_map(|place| {
        let name = OWN_SET_UP.iter().find(|name| place.ends_with(name))?;
        place.ancestors().nth(name.split('/').count())
    });
    folders.last()
}

pub fn is_set_up_file(file: &Path) -> bool {
    set_up_folder(file).is_some()
}

pub fn is_instruction_file(file: &Path) -> bool {
    INSTRUCTIONS.iter().any(|name| file.ends_with(name))
}

fn has_set_up(folder: &Path) -> bool {
    OWN_SET_UP.iter().chain(&INSTRUCTIONS).any(|name| folder.join(name).exists())
}

/// Whether a file of a set-up may bring in one from elsewhere in the repository: by a link, an
/// import, or a path in the command of a server or a hook.
fn leads_out(file: &Path) -> bool {
    let is_page = file.extension().is_some_and(|it| it == "md");
    let signs = if is_page { &["@../"][..] } else { &["../", "--show-toplevel"] };
    let text = text::decode(&read_found(file).unwrap_or_default()).0;
    file.is_symlink() || signs.iter().any(|sign| text.contains(sign))
}

/// A copy may have empty folders, which were made for a measurement to start in.
fn has_files(folder: &Path) -> bool {
    let mut entries = folder.read_dir().into_iter().flatten().flatten();
    entries.any(|it| !it.file_type().is_ok_and(|it| it.is_dir()) || has_files(&it.path()))
}
