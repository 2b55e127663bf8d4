//! The part of the client's own load that depends on the user's items, paths and repository.

use tare_setup::own_load::sizes;
use tare_stream::amount::Amount;
use tare_stream::{Item, ItemKind, Scope};

use super::facts::AUTO_MEMORY;
use super::quoted::{NOMINAL_ROOT, paths_and_names};
use super::{is, is_of, search};
use crate::claude_code::config::ClaudeCode;

/// The sandbox's description lists folders and hosts, so it varies by about this many percent.
const SANDBOX_MARGIN: u64 = 25;
/// The characters that git's own output adds to the status: without commits, in a usual repository
/// and at most. The client lists five commits, and cuts the list of files at 2,000 characters.
const GIT_CHARS: [u64; 3] = [20, 300, 3000];

pub fn complete(setup: &ClaudeCode, items: &mut Vec<Item>, listed: &[Item]) {
    let listed: Vec<&Item> = listed.iter().filter(|item| !item.is_excluded()).collect();
    let entries = |kind, of| {
        let own = items.iter().filter(|item| is_of(item, of) && !item.is_excluded()).count();
        own + listed.iter().filter(|item| item.kind == kind).count()
    };
    let offered = &setup.cx.offered;
    let listings = [
        ("agents", entries(ItemKind::Agent, "agent")),
        ("skills", entries(ItemKind::Skill, "skill")),
        ("deferred-tools", search::deferrable(items).count() + offered.deferrable_tools),
        ("server-instructions", offered.instructions),
    ];
    for item in items.iter_mut().filter(|item| !item.is_excluded()) {
        match listings.iter().find(|(name, _)| is(item, "frame", name)) {
            Some((_, 0)) => item.exclude("there is nothing to list"),
            // A line feed follows each entry.
            Some((_, n)) => sizes::change(item, "upfront", |_, it| it + Amount::exact(*n as u64)),
            None if is(item, "frame", "hooks") => repeat_for_each_hook(item, &listed),
            None if is(item, "prompt", "git-status") && only_reads(setup) => {
                item.exclude("the subagents Explore and Plan are not sent it");
            }
            None if is(item, "prompt", "git-status") => add_gits_output(setup, item),
            None if is(item, "prompt", "sandbox") => {
                sizes::change(item, "upfront", |_, it| Amount::about(it.value, SANDBOX_MARGIN));
            }
            None => {}
        }
    }
    let files = listed.iter().filter(|item| item.kind == ItemKind::Memory);
    let headings = Vec::from_iter(files.map(|file| heading(setup, file)));
    // A blank line stands before and after each heading. The text has those between two of them.
    let texts = [
        ("frame", "file-headings", headings.join("\n\n"), headings.len() as u64 + 1),
        ("prompt", "paths-and-names", paths_and_names(setup, items), 0),
    ];
    for (of, name, text, separators) in texts.into_iter().filter(|it| !it.2.is_empty()) {
        let mut item =
            Item { of: Some(of.into()), separators, ..setup.cx.item(ItemKind::Builtin, name) };
        item.set_upfront(text);
        items.push(item);
    }
}

fn only_reads(setup: &ClaudeCode) -> bool {
    setup
        .subagent()
        .is_some_and(|(agent, it)| it.is_built_in && matches!(&*agent.name, "Explore" | "Plan"))
}

/// A hook that was not run may print nothing, and then has no words around it either.
fn repeat_for_each_hook(frame: &mut Item, listed: &[&Item]) {
    let hooks = || listed.iter().filter(|it| it.is_hook());
    let has_text = |hook: &Item| hook.text.get("upfront").is_some_and(|text| !text.is_empty());
    let seen = hooks().filter(|hook| has_text(hook)).count() as u64;
    let most = hooks().filter(|it| has_text(it) || it.unseen_chars.is_some()).count() as u64;
    sizes::change(frame, "upfront", |_, each| Amount {
        high: each.value * most,
        ..each.map(|it| it * seen)
    });
}

/// We do not run git, since a repository's configuration can make it run any command.
fn add_gits_output(setup: &ClaudeCode, status: &mut Item) {
    let git = setup.cx.root().join(".git");
    let has_commits = setup.cx.project_only || git.is_file() || git.join("index").exists();
    let [without_commits, usual, most] = GIT_CHARS;
    let likely = if has_commits { usual } else { without_commits };
    sizes::change(status, "upfront", |unit, fixed| {
        // Paths and hashes take a token for every two or three characters.
        let (usual, dense) = if matches!(unit, "utf16" | "bytes") { (1, 1) } else { (3, 2) };
        fixed + Amount { low: 0, value: likely / usual, high: most / dense }
    });
}

/// The line over an instruction file.
fn heading(setup: &ClaudeCode, file: &Item) -> String {
    let whose = match file.scope {
        _ if file.name == AUTO_MEMORY => "user's auto-memory, persists across conversations",
        Some(Scope::Managed) => "organization-managed policy instructions",
        Some(Scope::User) => "user's private global instructions for all projects",
        Some(Scope::Local) => "user's private project instructions, not checked in",
        _ => "project instructions, checked into the codebase",
    };
    let path = match &file.path {
        Some(path) if !setup.cx.project_only => path.clone(),
        _ => format!("{NOMINAL_ROOT}/{}", file.name),
    };
    format!("Contents of {path} ({whose}):")
}
