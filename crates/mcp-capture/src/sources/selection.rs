//! `--server` and `--skip`.

use anyhow::bail;
use globset::GlobMatcher;
use tare_stream::Warning;

use super::Group;
use crate::flags::Settings;

/// Leaves out the servers that were not asked for, and says so in the stream.
pub fn apply(settings: &Settings, groups: &mut [Group]) -> anyhow::Result<()> {
    let sources = groups.iter().flat_map(|group| &group.sources);
    let names: Vec<_> = sources.map(|source| &*source.entry.name).collect();
    let is_idle = |glob: &&GlobMatcher| !names.iter().any(|name| glob.is_match(name));
    if let Some(idle) = settings.only.iter().find(is_idle) {
        let known = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
        bail!("--server {} matches no server; the servers are: {known}", idle.glob());
    }
    let idle_skips: Vec<_> = settings.skip.iter().filter(is_idle).collect();
    if let Some(first) = groups.first_mut() {
        let say = |idle: &&GlobMatcher| format!("--skip {} matches no server", idle.glob());
        first.warnings.extend(idle_skips.iter().map(|idle| first.cx.warning(say(idle))));
    }
    let matches = |globs: &[GlobMatcher], name: &str| globs.iter().any(|glob| glob.is_match(name));
    let is_wanted = |name: &str| {
        (settings.only.is_empty() || matches(&settings.only, name))
            && !matches(&settings.skip, name)
    };
    for group in groups {
        let left_out = group.sources.extract_if(.., |source| !is_wanted(&source.entry.name));
        let left_out: Vec<_> = left_out.map(|source| source.entry.name).collect();
        if !left_out.is_empty() {
            group.warnings.retain(|warning| {
                warning.server.as_ref().is_none_or(|server| !left_out.contains(server))
            });
            let names = left_out.join(", ");
            let message = format!("--server or --skip left these out of every total: {names}");
            group.warnings.push(Warning { left_out, ..group.cx.warning(message) });
        }
    }
    Ok(())
}
