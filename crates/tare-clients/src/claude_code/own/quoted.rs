//! The paths, names and rules that the client quotes in its prompt from the machine and settings.

use std::path::Path;

use indexmap::IndexSet;
use serde_json::Value;
use tare_setup::files::{slashed, strings, without_dots};
use tare_stream::Item;
use tare_stream::text::utf16_len;

use super::facts::{auto_mode_rules, language};
use super::is;
use crate::claude_code::config::ClaudeCode;
use crate::claude_code::config::permissions::parts;
use crate::claude_code::listing::auto_memory;

/// Under `--project-only` these stand for the real folders, so that every machine counts the same.
const NOMINAL_HOME: &str = "/home/name";
pub const NOMINAL_ROOT: &str = "/home/name/project";
const NOMINAL_MEMORY: &str = "/home/name/.claude/projects/-home-name-project/memory";
/// The client quotes rules until they come to this many characters.
const MOST_RULE_CHARS: usize = 10_400;

/// All of it, as often as the client quotes it.
pub fn paths_and_names(setup: &ClaudeCode, items: &[Item]) -> String {
    let sends = |of, name| items.iter().any(|item| is(item, of, name) && !item.is_excluded());
    let memory = match setup.cx.project_only {
        true => Some(NOMINAL_MEMORY.to_owned()),
        false => auto_memory::folder(setup).map(|folder| folder.display().to_string()),
    };
    let mut lines = vec![absolute(setup, ".")];
    // The section has another heading in the long prompt of the older models.
    lines.extend(memory.filter(|_| sends("prompt", "memory") || sends("prompt", "auto-memory")));
    lines.extend(further_folders(setup).map(|folder| format!("  - {folder}")));
    if let Some(language) = language(setup).filter(|_| sends("prompt", "language")) {
        lines.push([language; 3].join(" "));
    }
    if let Some(style) = setup.output_style().filter(|_| sends("frame", "output-style")) {
        lines.push(style.name.clone());
    }
    if setup.stated_mode() == Some("plan") {
        lines.extend(
            setup.settings.get("/plansDirectory").as_str().map(|folder| absolute(setup, folder)),
        );
    }
    if sends("prompt", "attribution") {
        let stated = ["/attribution/commit", "/attribution/pr"].map(|line| setup.setting(line));
        lines.extend(stated.into_iter().flatten().filter_map(Value::as_str).map(str::to_owned));
    }
    if sends("prompt", "sandbox") {
        lines.extend(sandbox_lists(setup).into_iter().filter(|list| !list.is_empty()));
    }
    if sends("prompt", "auto-mode-rules") {
        let rules: IndexSet<&str> = auto_mode_rules(setup).collect();
        let mut chars = 0;
        lines.extend(rules.iter().map(|rule| format!("- {rule}")).take_while(|line| {
            chars += utf16_len(line) + "\n".len();
            chars <= MOST_RULE_CHARS
        }));
    }
    lines.join("\n")
}

pub fn absolute(setup: &ClaudeCode, path: &str) -> String {
    let cx = &setup.cx;
    let project = if cx.project_only { Path::new(NOMINAL_ROOT) } else { &cx.project };
    let home = cx.home.as_deref().unwrap_or(Path::new(NOMINAL_HOME));
    let whole = path.strip_prefix("~/").map_or_else(|| project.join(path), |rest| home.join(rest));
    slashed(&without_dots(&whole))
}

/// The folders besides the project in which it may work. A repository needs trust to add any.
fn further_folders(setup: &ClaudeCode) -> impl Iterator<Item = String> {
    let applies = setup.is_trusted_when_running();
    let layers = setup.settings.weakest_first().filter(move |it| applies || !it.is_in_repository());
    let named =
        layers.flat_map(|it| strings(it.value.pointer("/permissions/additionalDirectories")));
    named.map(|folder| absolute(setup, folder))
}

/// What the settings add to the sandbox's lists of paths and hosts. The client shows 50 entries of
/// each, its own first. Its own fill the list of what may not be written, and it shows no allowed
/// hosts.
fn sandbox_lists(setup: &ClaudeCode) -> [String; 4] {
    let paths = |list| setup.settings.strings(list).map(|path| absolute(setup, path));
    let subjects = |list, tool: &'static str| {
        let rules = setup.settings.strings(list).map(parts).filter(move |rule| rule.0 == tool);
        let subjects = rules.filter_map(|(_, subject)| subject);
        subjects.map(|it| it.trim_start_matches("domain:").trim_end_matches("/**").to_owned())
    };
    let hosts = setup.settings.strings("/sandbox/network/deniedDomains").map(str::to_owned);
    let unreadable =
        subjects("/permissions/deny", "Read").chain(paths("/sandbox/filesystem/denyRead"));
    let writable =
        subjects("/permissions/allow", "Edit").chain(paths("/sandbox/filesystem/allowWrite"));
    let hosts = subjects("/permissions/deny", "WebFetch").chain(hosts);
    [
        list(unreadable, 42),
        list(paths("/sandbox/filesystem/allowRead"), 50),
        list(writable, 38),
        list(hosts, 50),
    ]
}

fn list(entries: impl Iterator<Item = String>, room: usize) -> String {
    entries.take(room).map(|entry| format!("\"{entry}\",")).collect()
}
