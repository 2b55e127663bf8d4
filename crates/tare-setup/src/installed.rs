//! Finds the installed release of a client from its files, without running it.
//!
//! A wrong release is worse than none, since an unknown one widens the range. So where a command
//! leads to several releases, or to none that can be told, the answer is none.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use tare_cli::files::resolved;

use crate::files::{file_name, folder_of};
use crate::{Context, Version};

/// The largest file that is read as a script that starts the real program.
const SCRIPT_BYTES: u64 = 16 << 10;
/// The endings under which a command may stand in a folder of PATH.
const ENDINGS: [&str; 3] = ["", ".exe", ".cmd"];

/// How a client is installed.
#[derive(Clone, Copy)]
pub struct Installation {
    /// Its name on PATH.
    pub command: &'static str,
    /// Its npm package. A system package is named as its last part, or as the command.
    pub package: &'static str,
    /// Where its own installers put the command, below the home folder.
    pub in_home: &'static [&'static str],
    /// How the paths start, below the home folder, that go on with a release's number. The newest
    /// counts where there is no command.
    pub kept: &'static [&'static str],
    /// Whether the command starts the newest of those, if that is newer than itself.
    pub prefers_kept: bool,
}

impl Installation {
    /// One that comes from npm.
    pub const fn npm(command: &'static str, package: &'static str) -> Self {
        Self { command, package, in_home: &[], kept: &[], prefers_kept: false }
    }

    /// The installed release.
    pub fn release(&self, cx: &Context) -> Option<String> {
        let home = cx.home.as_deref()?;
        let folders = std::env::split_paths(cx.variable("PATH").unwrap_or_default());
        let on_path = folders
            .filter(|folder| folder.is_absolute())
            .find_map(|folder| self.command_in(&folder));
        let in_home = self.in_home.iter().map(|place| home.join(place)).find(|it| it.is_file());
        let kept = self.newest_kept(cx, home);
        // PATH says which of several this user runs, and says little of another user's home.
        let is_own_home =
            cx.variable("HOME").and_then(|own| resolved(Path::new(own)).ok()).as_deref()
                == Some(home);
        let is_elsewhere = !is_own_home && (in_home.is_some() || kept.is_some());
        let Some(command) = on_path.filter(|_| !is_elsewhere).or(in_home) else {
            return kept.map(|release| release.to_string());
        };
        let release = self.behind(cx, &command);
        let own = release.as_deref().and_then(Version::parse);
        let newer = kept.filter(|kept| self.prefers_kept && Some(*kept) > own);
        newer.map(|release| release.to_string()).or(release)
    }

    fn command_in(&self, folder: &Path) -> Option<PathBuf> {
        ENDINGS
            .iter()
            .map(|ending| folder.join(format!("{}{ending}", self.command)))
            .find(|it| it.is_file())
    }

    fn newest_kept(&self, cx: &Context, home: &Path) -> Option<Version> {
        let newest = |start: &&str| {
            let (folder, prefix) = start.rsplit_once('/')?;
            let children = cx.own_files().children_quietly(&home.join(folder));
            children
                .iter()
                .filter_map(|it| Version::parse(file_name(it).strip_prefix(prefix)?))
                .max()
        };
        self.kept.iter().filter_map(newest).max()
    }

    fn behind(&self, cx: &Context, command: &Path) -> Option<String> {
        self.of_file(cx, command)
            .or_else(|| self.of_script(cx, command))
            .or_else(|| self.of_version_manager(cx, command))
            .or_else(|| self.of_system_package(cx, command))
    }

    /// From the npm package that holds a file, or else from a folder that is named for a release.
    fn of_file(&self, cx: &Context, file: &Path) -> Option<String> {
        let real = resolved(file).ok()?;
        let in_package = |folder: &Path| {
            let manifest = cx.own_files().json(&folder.join("package.json")).quietly()?.object;
            // A build for one platform has a longer name.
            let is_it = manifest.get("name")?.as_str()?.starts_with(self.package);
            manifest.get("version")?.as_str().filter(|_| is_it).map(str::to_owned)
        };
        // The number must be this client's, and not that of Node or of a version manager.
        let by_name = |path: &Path| {
            let is_it =
                path.ancestors().skip(1).take(4).any(|it| file_name(it).contains(self.command));
            Some(Version::parse(file_name(path)).filter(|_| is_it)?.to_string())
        };
        let above = || real.ancestors().take(4);
        above().skip(1).find_map(in_package).or_else(|| above().find_map(by_name))
    }

    /// pnpm, npm on Windows and people themselves write a script that names the real program.
    fn of_script(&self, cx: &Context, command: &Path) -> Option<String> {
        let script = resolved(command).ok()?;
        script.metadata().ok().filter(|found| found.len() <= SCRIPT_BYTES)?;
        let text = cx.own_files().text(&script).quietly()?.text.replace('\\', "/");
        let target = |word: &str| match word.split_once('/')? {
            ("$basedir" | "%dp0%" | "%~dp0", rest) => Some(folder_of(&script).join(rest)),
            ("$HOME" | "${HOME}" | "~", rest) => Some(cx.home.as_ref()?.join(rest)),
            _ => Some(PathBuf::from(word)).filter(|path| path.is_absolute()),
        };
        let words = text.split(['"', '\'']).chain(text.split_whitespace());
        let files = words.filter_map(target).filter(|path| path.is_file());
        the_only(files.filter_map(|file| self.of_file(cx, &file)))
    }

    /// mise, asdf and Volta put a stand-in on PATH, and keep what it starts beside its folder.
    fn of_version_manager(&self, cx: &Context, command: &Path) -> Option<String> {
        let top = folder_of(folder_of(command));
        let children = |folder: PathBuf| cx.own_files().children_quietly(&folder);
        let mut installs = vec![top.join("tools/image/packages").join(self.package)];
        if folder_of(command).ends_with("shims") {
            installs.extend(children(top.join("installs")).into_iter().flat_map(children));
        }
        let folders = installs.into_iter().flat_map(|install| [install.join("bin"), install]);
        the_only(folders.filter_map(|folder| self.of_file(cx, &self.command_in(&folder)?)))
    }

    /// From the records of dpkg, apk or pacman, for a command in `/usr/bin`.
    fn of_system_package(&self, cx: &Context, command: &Path) -> Option<String> {
        let real = resolved(folder_of(command)).ok().filter(|it| it.ends_with("usr/bin"))?;
        let root = folder_of(folder_of(&real));
        let names = [file_name(self.package.as_ref()), self.command];
        let in_list = |(file, name_key, version_key): (&str, &str, &str)| {
            let list = cx.own_files().text(&root.join(file)).quietly()?.text;
            let is_it =
                |line: &str| line.strip_prefix(name_key).is_some_and(|it| names.contains(&it));
            let entry = list.split("\n\n").find(|entry| entry.lines().any(is_it))?;
            let version = entry.lines().find_map(|line| line.strip_prefix(version_key))?;
            Version::parse(version.rsplit(':').next()?)
        };
        let in_pacman = || {
            let entries = cx.own_files().children_quietly(&root.join("var/lib/pacman/local"));
            let of = |entry: &PathBuf, name: &str| {
                Version::parse(file_name(entry).strip_prefix(name)?.strip_prefix('-')?)
            };
            entries.iter().find_map(|entry| names.iter().find_map(|name| of(entry, name)))
        };
        let lists = [
            ("var/lib/dpkg/status", "Package: ", "Version: "),
            ("lib/apk/db/installed", "P:", "V:"),
        ];
        Some(lists.into_iter().find_map(in_list).or_else(in_pacman)?.to_string())
    }
}

fn the_only(releases: impl Iterator<Item = String>) -> Option<String> {
    let mut releases = BTreeSet::from_iter(releases);
    releases.pop_first().filter(|_| releases.is_empty())
}
