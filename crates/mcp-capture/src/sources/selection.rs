//! `--server` and `--skip`.

use std::collections::HashSet;

use anyhow::bail;
use globset::GlobMatcher;
use tare_stream::Warning;

use super::group::{ClientServers, the_servers};
use crate::flags::Flags;

/// Leaves out the servers that were not asked for, and says so in the stream.
pub fn apply(flags: &Flags, groups: &mut [ClientServers]) -> anyhow::Result<()> {
    let targets = groups.iter().flat_map(|group| &group.targets);
    let names: Vec<_> = targets.map(|target| &*target.entry.name).collect();
    let is_idle = |glob: &&GlobMatcher| !names.iter().any(|name| glob.is_match(name));
    if let Some(idle) = flags.only.iter().find(is_idle) {
        bail!("--server {} matches no server; {}", idle.glob(), the_servers(groups));
    }
    let idle_skips: Vec<_> = flags.skip.iter().filter(is_idle).collect();
    if let Some(first) = groups.first_mut() {
        let say = |idle: &&GlobMatcher| format!("--skip {} matches no server", idle.glob());
        first
            .warnings
            .extend(idle_skips.iter().map(|idle| first.setup.context().warning(say(idle))));
    }
    let matches = |globs: &[GlobMatcher], name: &str| globs.iter().any(|glob| glob.is_match(name));
    let is_wanted = |name: &str| {
        (flags.only.is_empty() || matches(&flags.only, name)) && !matches(&flags.skip, name)
    };
    for group in groups {
        let left_out = group.targets.extract_if(.., |target| !is_wanted(&target.entry.name));
        let left_out: Vec<_> = left_out.map(|target| target.entry.name).collect();
        if !left_out.is_empty() {
            let is_left_out: HashSet<_> = left_out.iter().collect();
            group.warnings.retain(|warning| {
                warning.server.as_ref().is_none_or(|server| !is_left_out.contains(server))
            });
            let names = left_out.join(", ");
            let message = format!("--server or --skip left these out of every total: {names}");
            group.warnings.push(Warning { left_out, ..group.setup.context().warning(message) });
        }
    }
    Ok(())
}
