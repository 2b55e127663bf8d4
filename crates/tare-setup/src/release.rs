//! Releases of a client: which is installed, and what is claimed of each.

use std::path::{Path, PathBuf};

use tare_stream::Basis;

use crate::Context;

/// A release number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u32, pub u32, pub u32);

impl Version {
    pub fn parse(text: &str) -> Option<Self> {
        let [major, minor, patch, ..] = numbers(text)[..] else { return None };
        Some(Self(major, minor, patch))
    }
}

impl std::fmt::Display for Version {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}.{}.{}", self.0, self.1, self.2)
    }
}

/// One claim: from this release on, the value is this. It is `Inferred` where the value, or the
/// release in which it began, is only approximate.
pub struct Claim<T>(pub Version, pub T, pub Basis);

/// The history of one claim about a client, oldest first.
pub struct Dated<T: 'static>(pub &'static [Claim<T>]);

impl<T> Dated<T> {
    /// The newest row that is not newer than `version`, or else the oldest.
    pub fn row(&self, version: Version) -> &'static Claim<T> {
        self.0.iter().rfind(|row| row.0 <= version).unwrap_or(&self.0[0])
    }

    /// The value in a release.
    pub fn at(&self, version: Version) -> &'static T {
        &self.row(version).1
    }

    /// The row for the context's release; the newest if that is not known.
    fn row_for(&self, cx: &Context) -> &'static Claim<T> {
        self.row(cx.version.as_deref().and_then(Version::parse).unwrap_or(Version(u32::MAX, 0, 0)))
    }

    /// The value in the context's release.
    pub fn here(&self, cx: &Context) -> &'static T {
        &self.row_for(cx).1
    }

    /// For a table with a row for each release that was observed: the row's basis if it is of this
    /// very release. For another it is `inferred`, and a warning says so.
    pub fn basis_here(&self, cx: &Context) -> Basis {
        let Claim(observed, _, basis) = self.row_for(cx);
        let Some(version) = cx.version.as_ref().filter(|it| **it != observed.to_string()) else {
            return *basis;
        };
        cx.warn(cx.warning(format!(
            "{} {version} was not observed, so the rules of {observed} are used",
            cx.client.title()
        )));
        Basis::Inferred
    }
}

/// The leading numbers of a version.
pub fn numbers(version: &str) -> Vec<u32> {
    version.split(['.', '-', '+', ' ']).map_while(|part| part.parse().ok()).collect()
}

/// How a client is installed.
#[derive(Clone, Copy)]
pub struct Program {
    /// Its name on PATH.
    pub command: &'static str,
    /// Its npm package.
    pub package: &'static str,
    /// Where its own installers put it, below the home folder.
    pub in_home: &'static [&'static str],
    /// The folder in which they keep its releases, each under its number.
    pub releases: Option<&'static str>,
}

impl Program {
    /// One that comes from npm.
    pub const fn npm(command: &'static str, package: &'static str) -> Self {
        Self { command, package, in_home: &[], releases: None }
    }

    /// The installed release, found without running anything.
    pub fn release(&self, cx: &Context) -> Option<String> {
        let home = cx.home.as_deref()?;
        let from_path = || self.release_of(cx, &on_path(cx, self.command)?);
        let newest_kept = || {
            let kept = cx.own_files().children_quietly(&home.join(self.releases?));
            Some(kept.iter().filter_map(|path| named_for(path)).max()?.to_string())
        };
        let in_home = || {
            self.in_home
                .iter()
                .find_map(|place| self.release_of(cx, &home.join(place)))
                .or_else(newest_kept)
        };
        // PATH says which of several this user runs, and says nothing of another user's home.
        let own_home = cx.variable("HOME").and_then(|own| Path::new(own).canonicalize().ok());
        if own_home.as_deref() == Some(home) {
            from_path().or_else(in_home)
        } else {
            in_home().or_else(from_path)
        }
    }

    /// From the npm package that holds a file, or else from the name of the file or its folder.
    fn release_of(&self, cx: &Context, file: &Path) -> Option<String> {
        let real = file.canonicalize().ok()?;
        let by_name = || Some(real.ancestors().take(2).find_map(named_for)?.to_string());
        package_version(cx, &real, self.package).or_else(by_name)
    }
}

fn named_for(path: &Path) -> Option<Version> {
    Version::parse(path.file_name()?.to_str()?)
}

/// The real file behind a command.
pub fn on_path(cx: &Context, command: &str) -> Option<PathBuf> {
    let folders = std::env::split_paths(cx.variable("PATH")?).filter(|folder| folder.is_absolute());
    folders
        .filter_map(|folder| folder.join(command).canonicalize().ok())
        .find(|real| real.is_file())
}

/// The version of the npm package that holds a file, if its name starts with `package`: a build
/// for one platform has a longer name.
fn package_version(cx: &Context, file: &Path, package: &str) -> Option<String> {
    file.ancestors().skip(1).take(3).find_map(|folder| {
        let manifest = cx.own_files().json(&folder.join("package.json")).quietly()?;
        let version = manifest.object.get("version")?.as_str()?;
        manifest.object.get("name")?.as_str()?.starts_with(package).then(|| version.to_owned())
    })
}
