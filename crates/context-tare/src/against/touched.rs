//! Which of the things that cannot be measured a change touches. The rest are the same on both
//! sides, and cancel.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tare_cli::files::{read_found, real_path};
use tare_cli::wording::shell_word;
use tare_clients::Options;
use tare_setup::files::{file_name, strings, without_dots};
use tare_setup::{Disposition, Launch};
use tare_stream::{Server, Warning, text};
use verdict::Stream;

use super::Sides;
use super::folders::{is_instruction_file, is_set_up_file};
use crate::Measurement;

/// Each of these makes its folder a program's own, and not a folder of data for it to work on.
const PROGRAM_FILES: [&str; 6] =
    ["package.json", "pyproject.toml", "Cargo.toml", "go.mod", "main.go", "__main__.py"];

/// A server's entry as it is written and as it is started, without the path of its side's copy.
type Entry = (Value, Option<Launch>);

impl Sides<'_> {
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
                None => !self.changed().any(is_set_up_file),
            };
            let floors = account.warnings.iter().filter(|it| it.floor).filter(is_as_it_was);
            account.untouched.extend(floors.map(|warning| warning.message.clone()));

            let is_in_doubt = |it: &&Server| it.status.is_failure() || it.stand_in.is_some();
            let in_doubt = Vec::from_iter(account.servers.iter().filter(is_in_doubt));
            let Some(earlier) = before.accounts.get(id).filter(|_| !in_doubt.is_empty()) else {
                continue;
            };
            let [was, is] = self.entries(measurements, id)?;
            let denies_less = lifts_a_denial(measurements, id);
            for server in in_doubt {
                let name = &server.name;
                let Some((old, new)) = was.get(name).zip(is.get(name)) else { continue };
                let has_same_list =
                    earlier.servers.iter().any(|it| it.name == *name && it.sha256 == server.sha256);
                if server.stand_in.is_none()
                    && old == new
                    && !denies_less
                    && !self.named_by(new, measurements[1]).iter().any(|it| self.is_changed(it))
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

    /// The servers that answer today and not in the copy of the revision, which lacks what git
    /// ignores. There are none unless the change leaves alone every server that failed there.
    pub(super) fn unbuilt_and_untouched(
        &self,
        measurements: [&Measurement; 2],
        [before, now]: [&Stream; 2],
    ) -> anyhow::Result<BTreeSet<String>> {
        let mut found = BTreeSet::new();
        for (id, account) in &before.accounts {
            let failed = Vec::from_iter(account.servers.iter().filter(|it| it.status.is_failure()));
            let Some(today) = now.accounts.get(id).filter(|_| !failed.is_empty()) else { continue };
            let [was, is] = self.entries(measurements, id)?;
            for Server { name, .. } in failed {
                let entry = is.get(name).filter(|it| was.get(name) == Some(it));
                if entry.is_none_or(|it| self.may_change_code(&self.named_by(it, measurements[1])))
                {
                    return Ok(BTreeSet::new());
                }
                let answers =
                    today.servers.iter().any(|it| it.name == *name && it.status.is_known());
                found.extend(answers.then(|| name.clone()));
            }
        }
        Ok(found)
    }

    /// Whether the change may alter a server whose command has `named` these paths. A build can take
    /// in any file but the documents, and a package changes only with the list of dependencies.
    fn may_change_code(&self, named: &[PathBuf]) -> bool {
        let tree = &self.now.working_tree;
        // A workspace's own packages are linked into that folder.
        let is_package =
            |it: &PathBuf| real_path(&tree.join(it)).iter().any(|it| it == "node_modules");
        let is_installed = !named.is_empty() && named.iter().all(is_package);
        let may_be_code = |file: &Path| {
            let name = file_name(file);
            if is_installed {
                return name == "package.json" || name.contains("lock") || name.ends_with(".patch");
            }
            let is_page = name.ends_with(".md") || name.ends_with(".mdc");
            let is_document = is_page && (file == name || file.starts_with("docs"));
            let is_for_clients = is_page || name == "settings.json" || name.ends_with("mcp.json");
            !(is_document || is_instruction_file(file) || (is_for_clients && is_set_up_file(file)))
        };
        named.iter().any(|it| self.is_changed(it)) || self.changed().any(may_be_code)
    }

    /// The files that the words of a server's command lead to, and the folders that hold a program,
    /// by their paths from the top. A word such as `.` or `src` only gives it files to work on.
    fn named_by(&self, (_, launch): &Entry, side: &Measurement) -> Vec<PathBuf> {
        let Some(Launch::Stdio(program)) = launch else { return Vec::new() };
        let (project, top) = (side.client.project.clone().unwrap_or_default(), &self.now.root);
        let texts = [&program.command].into_iter().chain(&program.args).chain(program.env.values());
        let words = texts.flat_map(|text| text.split([' ', '=', '"', '\'']).chain([&**text]));
        let in_copy = |from: &Path, word: &str| {
            without_dots(&from.join(word.replace(TOP, &top.to_string_lossy())))
        };
        let start = in_copy(&project, &program.cwd.to_string_lossy());
        let paths = words.map(|word| in_copy(&start, word)).filter(|it| !project.starts_with(it));
        let is_program = |path: &PathBuf| {
            [&self.before.root, top, &self.now.working_tree].into_iter().any(|root| {
                let path = root.join(path);
                path.is_file() || PROGRAM_FILES.iter().any(|name| path.join(name).is_file())
            })
        };
        let paths = paths.filter_map(|path| Some(path.strip_prefix(top).ok()?.to_owned()));
        paths.filter(is_program).collect()
    }

    /// One client's servers on each side, by name.
    fn entries(
        &self,
        [before, now]: [&Measurement; 2],
        id: &str,
    ) -> anyhow::Result<[HashMap<String, Entry>; 2]> {
        Ok([entries(before, &self.before.root, id)?, entries(now, &self.now.root, id)?])
    }
}

/// Whether Claude Code's settings have lost a rule that kept some server's tools out.
fn lifts_a_denial(sides: [&Measurement; 2], id: &str) -> bool {
    let [was, is] = sides.map(|side| {
        let file = side.client.project.clone().unwrap_or_default().join(".claude/settings.json");
        let settings =
            serde_json::from_str(&text::decode(&read_found(&file).unwrap_or_default()).0);
        let settings: Value = settings.unwrap_or_default();
        Vec::from_iter(strings(settings.pointer("/permissions/deny")).map(str::to_owned))
    });
    id == "claude-code" && was.iter().any(|rule| rule.starts_with("mcp__") && !is.contains(rule))
}

/// Stands for the top of a copy.
const TOP: &str = "<top>";

fn entries(side: &Measurement, top: &Path, id: &str) -> anyhow::Result<HashMap<String, Entry>> {
    let setups = Options::new(&side.client, &side.env)?.setups()?;
    let Some(setup) = setups.iter().find(|it| it.context().client.id == id) else {
        return Ok(HashMap::new());
    };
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
