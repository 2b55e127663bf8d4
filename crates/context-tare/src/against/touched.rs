//! What a change touches: which start folders, and which of the things that cannot be measured.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tare_cli::wording::shell_word;
use tare_clients::Options;
use tare_setup::files::places::without_dots;
use tare_setup::{Disposition, Launch};
use tare_stream::{Server, Warning};
use verdict::Stream;

use super::Sides;
use crate::Measurement;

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

/// A server's entry as it is written and as it is started, without the path of its side's copy.
type Entry = (Value, Option<Launch>);

impl Sides<'_> {
    /// The paths of the changed files from the top, on either side.
    fn changed(&self) -> impl Iterator<Item = &Path> {
        self.changes.iter().flat_map(|file| [&*file.before, &*file.now])
    }

    /// The folders below the `project` that have a set-up of their own and a changed file.
    /// `measured` is what the project's own clients send.
    pub(super) fn start_folders(&self, project: &Path, measured: &Stream) -> Vec<PathBuf> {
        let items = measured.accounts.values().flat_map(|account| &account.items);
        let items = items.filter(|item| !item.is_excluded() || item.trigger.is_some());
        let sent: HashSet<&Path> =
            items.filter_map(|it| it.path.as_deref().map(Path::new)).collect();
        let is_unread = |file: &&Path| {
            INSTRUCTIONS.iter().any(|name| file.ends_with(name))
                && self.now.root.join(file).is_file()
                && !sent.contains(&*self.now.working_tree.join(file))
        };
        let has_set_up = |folder: &&Path| {
            let has = |root: &Path, name: &str| root.join(folder).join(name).exists();
            let mut names = OWN_SET_UP.into_iter();
            names.any(|name| has(&self.now.root, name) || has(&self.before.root, name))
        };
        let around: BTreeSet<&Path> = self.changed().flat_map(Path::ancestors).collect();
        let unread = self.changed().filter(is_unread).filter_map(Path::parent);
        let all: BTreeSet<&Path> = around.into_iter().filter(has_set_up).chain(unread).collect();
        let is_below = |folder: &&Path| {
            folder.starts_with(project) && *folder != project && self.now.root.join(folder).is_dir()
        };
        all.into_iter().filter(is_below).map(Path::to_owned).collect()
    }

    /// The path that a folder had before the change, which may have moved it.
    pub(super) fn earlier_path(&self, folder: &Path) -> PathBuf {
        let mut votes: HashMap<&Path, usize> = HashMap::new();
        let is_new = !has_files(&self.before.root.join(folder));
        for file in self.changes.iter().filter(|_| is_new) {
            if let Ok(inside) = file.now.strip_prefix(folder)
                && file.before != file.now
                && file.before.ends_with(inside)
                && let Some(from) = file.before.ancestors().nth(inside.iter().count())
            {
                *votes.entry(from).or_default() += 1;
            }
        }
        let gone = votes.into_iter().filter(|(from, _)| !self.now.root.join(from).exists());
        gone.max_by_key(|&(from, votes)| (votes, from)).map_or(folder, |it| it.0).to_owned()
    }

    /// Whether the file at a path from the top, or one below it, has other content than it had.
    fn is_changed(&self, path: &Path) -> bool {
        let content = |root: &Path, file| fs::read(root.join(file)).ok();
        let mut theirs = self
            .changes
            .iter()
            .filter(|it| it.before.starts_with(path) || it.now.starts_with(path));
        theirs.any(|it| {
            it.before == it.now
                || content(&self.before.root, &it.before) != content(&self.now.root, &it.now)
        })
    }

    /// Marks the failed servers and the warnings of `now` that the change has left alone. A server
    /// whose entry has changed while its stand-in has not gets a warning that makes a lower bound.
    pub(super) fn mark_untouched(
        &self,
        measurements: [&Measurement; 2],
        before: &Stream,
        now: &mut Stream,
    ) -> anyhow::Result<()> {
        for (id, account) in &mut now.accounts {
            let is_as_it_was = |warning: &&Warning| match &warning.path {
                Some(path) => Path::new(path)
                    .strip_prefix(&self.now.working_tree)
                    .is_ok_and(|it| !self.is_changed(it)),
                None => !self.changed().any(is_configuration),
            };
            let floors = account.warnings.iter().filter(|it| it.floor).filter(is_as_it_was);
            account.untouched.extend(floors.map(|warning| warning.message.clone()));

            let is_in_doubt = |it: &&Server| it.status.is_failure() || it.stand_in.is_some();
            let in_doubt = Vec::from_iter(account.servers.iter().filter(is_in_doubt));
            let Some(earlier) = before.accounts.get(id).filter(|_| !in_doubt.is_empty()) else {
                continue;
            };
            let was = entries(measurements[0], &self.before.root, id)?;
            let is = entries(measurements[1], &self.now.root, id)?;
            for server in in_doubt {
                let name = &server.name;
                let Some((old, new)) = was.get(name).zip(is.get(name)) else { continue };
                let has_same_list =
                    earlier.servers.iter().any(|it| it.name == *name && it.sha256 == server.sha256);
                if server.stand_in.is_none()
                    && old == new
                    && !self.names_changed_file(new, measurements[1])
                {
                    account.untouched.insert(name.clone());
                } else if server.stand_in.is_some() && old != new && has_same_list {
                    let message =
                        format!("the entry of server {name} has changed, and its stand-in has not");
                    account.warnings.insert(Warning {
                        subject: Some(format!("stand-in:{name}")),
                        settle: Some(format!(
                            "save its list again with mcp-capture --server {}",
                            shell_word(name)
                        )),
                        ..Warning::new(id, message).making_a_floor()
                    });
                }
            }
        }
        Ok(())
    }

    /// Whether a word of a server's command leads to a file that has changed.
    fn names_changed_file(&self, (_, launch): &Entry, side: &Measurement) -> bool {
        let Some(Launch::Stdio(program)) = launch else { return false };
        let project = side.client.project.clone().unwrap_or_default();
        let texts = [&program.command].into_iter().chain(&program.args).chain(program.env.values());
        let words = texts.flat_map(|text| text.split([' ', '=', '"', '\'']).chain([&**text]));
        let folder = project.join(&program.cwd);
        let paths = words.map(|word| {
            without_dots(&folder.join(word.replace(TOP, &self.now.root.to_string_lossy())))
        });
        // A word such as `.` gives a server the whole project to work on, and is not its code.
        paths
            .filter(|path| !project.starts_with(path))
            .any(|path| path.strip_prefix(&self.now.root).is_ok_and(|it| self.is_changed(it)))
    }
}

/// A copy may have empty folders, which were made for a measurement to start in.
fn has_files(folder: &Path) -> bool {
    let mut entries = folder.read_dir().into_iter().flatten().flatten();
    entries.any(|it| !it.file_type().is_ok_and(|it| it.is_dir()) || has_files(&it.path()))
}

/// Stands for the top of a copy.
const TOP: &str = "<top>";

/// One client's servers on one side, by name.
fn entries(side: &Measurement, top: &Path, client: &str) -> anyhow::Result<HashMap<String, Entry>> {
    let Some(client) = tare_clients::by_id(client) else { return Ok(HashMap::new()) };
    let setup = Options::new(&side.client, &side.env)?.open(client)?;
    let project = setup.context().project.to_string_lossy().into_owned();
    let entries = setup.servers().into_iter().map(|entry| {
        let launch = match entry.plan {
            Disposition::Start(launch) => {
                Some(launch.moved(&project, ".").moved(&top.to_string_lossy(), TOP))
            }
            _ => None,
        };
        (entry.name, (entry.settings, launch))
    });
    Ok(entries.collect())
}

/// Whether a client may take settings from this file.
fn is_configuration(file: &Path) -> bool {
    let mut places = file.ancestors();
    places.any(|place| OWN_SET_UP.iter().any(|name| place.ends_with(name)))
}
