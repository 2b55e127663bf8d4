//! Finds the installed release of Claude Code from its files, without running it.

use std::path::{Path, PathBuf};

use tare_setup::Context;
use tare_setup::release::{Version, on_path, package_version};

/// Where its installers put the command, below the home folder.
const IN_HOME: [&str; 2] =
    [".local/bin/claude", ".claude/local/node_modules/@anthropic-ai/claude-code/package.json"];
/// Where the native installer keeps its releases.
const RELEASES: &str = ".local/share/claude/versions";

pub fn installed(cx: &Context) -> Option<String> {
    let home = cx.home.as_deref()?;
    let from_path = || of_program(cx, &on_path(cx, "claude")?);
    let in_home = || {
        let kept = || cx.own_files().children_quietly(&home.join(RELEASES));
        let newest_kept = || kept().iter().filter_map(|path| named_for(path)).max();
        IN_HOME.iter().find_map(|place| of_program(cx, &home.join(place))).or_else(newest_kept)
    };
    // PATH says which of several this user runs, and says nothing of another user's home.
    let is_own_home =
        cx.variable("HOME").and_then(|own| PathBuf::from(own).canonicalize().ok()).as_deref()
            == Some(home);
    let found =
        if is_own_home { from_path().or_else(in_home) } else { in_home().or_else(from_path) };
    found.map(|version| version.to_string())
}

/// From the npm package that holds the program, or else from the name of its file or folder.
fn of_program(cx: &Context, program: &Path) -> Option<Version> {
    let real = program.canonicalize().ok()?;
    let in_package = package_version(cx, &real, "@anthropic-ai/claude-code")
        .and_then(|text| Version::parse(&text));
    in_package.or_else(|| real.ancestors().take(2).find_map(named_for))
}

fn named_for(path: &Path) -> Option<Version> {
    Version::parse(path.file_name()?.to_str()?)
}
