//! Claude Code's own load: its prompt, tools, agents and skills, and its words around the user's.
//!
//! `facts` and `connection` read from the settings what changes that load, and the recorded table
//! gives the items for those facts. `entries` then applies the rules for single tools, agents and skills, and
//! `frames` adds what depends on the user's items, with the paths and settings that `quoted` finds.
//! `search` says what tool search makes of them.

pub mod connection;
mod entries;
mod facts;
mod frames;
pub mod quoted;
mod search;

use std::collections::HashSet;
use std::path::PathBuf;

use tare_request::SentRequest;
use tare_stream::Item;

pub use self::entries::{skill_chars, skill_names};
use tare_setup::own_load::{self, Drift, Learning, RecordedRow, Recording, Recordings, sizes};

use self::connection::App;
use self::facts::Facts;
pub use self::search::{deferrable_tokens, place};
use super::config::ClaudeCode;
use super::levers::QUOTES_RULES;

/// Written by `scripts/record-claude VERSION --own-load`.
pub const TABLE: Recordings = Recordings::new(include_str!("table.tsv")).drifting(&[
    Drift("2.1.350", "2.1.358", 1),
    Drift("2.1.330", "2.1.358", 3),
    Drift("2.1.300", "2.1.358", 24),
]);

/// Each of these changes the load in a way that is not on record. Most switch on an experiment.
pub const UNRECORDED: [&str; 12] = [
    "CLAUDE_CODE_BISON_CAIRN",
    "CLAUDE_CODE_BRIEF",
    "CLAUDE_CODE_COORDINATOR_MODE",
    "CLAUDE_CODE_DISABLE_ATTACHMENTS",
    "CLAUDE_CODE_ENABLE_CHAPTERS",
    "CLAUDE_CODE_LARCH_CISTERN",
    "CLAUDE_CODE_PEWTER_OWL_TOOL",
    "CLAUDE_CODE_REMOTE",
    "CLAUDE_CODE_SNAPPY_PELICAN",
    "CLAUDE_CODE_TURN_UPDATES",
    "CLAUDE_CODE_WEB_SEARCH_FAST_ARG",
    "CLAUDE_CODE_WILLOW_TERN",
];
/// Even a quick recording tries these, so a release whose rows lack one is not changed by it.
const ALWAYS_RECORDED: [&str; 4] =
    ["no-account", "no-artifact", "no-extra-traffic", "no-feature-flags"];
const SHORT_PROMPT: &str = "CLAUDE_CODE_SIMPLE_SYSTEM_PROMPT";

pub fn items(setup: &ClaudeCode, listed: &[Item]) -> Vec<Item> {
    let mut recording = recording(setup);
    let facts = Facts::of(setup).with_users_items(listed);
    let mut items = entries::sent(setup, &recording, &facts, listed);
    entries::fit_skills(setup, &recording, &facts, &mut items, listed);
    search::leave_out_if_unused(setup, &mut items);
    frames::complete(setup, &mut items, listed);
    search::size_for_both_outcomes(setup, &mut items);

    if facts::has_unquoted_rules(setup) && !setup.cx.headless {
        let message = format!("kept for good, the tried settings may save less: {QUOTES_RULES}");
        setup.cx.remark(message);
    }

    if let Some(name) = UNRECORDED.into_iter().find(|name| setup.is_on(name)) {
        recording.stands_in_for(format!("a run with {name}"), "a run without it".to_owned());
    }
    if setup.agent_faults.iter().any(|fault| fault.floor) {
        recording.stands_in_for("a built-in main agent".to_owned(), "the usual one".to_owned());
    }
    if let Some(fact) = unrecorded_fact(setup, &recording, &facts) {
        recording.stands_in_for(format!("a set-up with `{fact}`"), "one without it".to_owned());
    }
    recording.finish(&setup.cx, &mut items);
    items
}

/// A fact that holds and changes the newest release's load, and that an older recording lacks.
fn unrecorded_fact(
    setup: &ClaudeCode,
    recording: &Recording,
    facts: &Facts,
) -> Option<&'static str> {
    if TABLE.newest_release() == Some(recording.release) {
        return None;
    }
    let recorded: HashSet<_> = recording.rows.iter().flat_map(RecordedRow::facts).collect();
    let newest = TABLE.nearest(None, setup.cx.model.as_deref(), connection::has_no_terminal(setup));
    newest
        .rows
        .iter()
        .flat_map(RecordedRow::facts)
        .find(|it| !recorded.contains(it) && !ALWAYS_RECORDED.contains(it) && facts.is_set(it))
}

fn recording(setup: &ClaudeCode) -> Recording {
    let (cx, is_headless) = (&setup.cx, connection::has_no_terminal(setup));
    let of_model = |model| TABLE.nearest(cx.version.as_deref(), model, is_headless);
    let recording = of_model(cx.model.as_deref());
    // The variable gives a model the other of the client's two styles of prompt.
    let is_short = recording.rows.iter().any(|row| row.name == "harness");
    let other = match setup.switch(SHORT_PROMPT) {
        Some(true) if !is_short => "claude-opus-4-8",
        Some(false) if is_short => "claude-sonnet-5",
        _ => return recording,
    };
    let mut swapped = recording.with_rows_of(of_model(Some(other)));
    swapped.stands_in_for(format!("a run with {SHORT_PROMPT}"), other.to_owned());
    swapped
}

/// What the search tool adds while tools are deferred, in Claude tokens.
pub fn search_tool_tokens(setup: &ClaudeCode) -> Option<u64> {
    let items = recording(setup).recorded_items(setup.cx.client.id, |it| it == "tool-search");
    items.iter().find(|item| is(item, "tool", "ToolSearch")).map(|it| sizes::upfront(it, "claude"))
}

impl Learning for ClaudeCode {
    fn recording(&self) -> Recording {
        recording(self)
    }

    fn facts<'a>(&'a self, listed: &'a [Item]) -> Box<dyn own_load::Facts + 'a> {
        Box::new(Facts::of(self).with_users_items(listed))
    }

    fn settings_files(&self) -> Vec<PathBuf> {
        let project = self.cx.project.join(".claude");
        let users = self.config_dir.iter().map(|folder| folder.join("settings.json"));
        users.chain(["settings.json", "settings.local.json"].map(|it| project.join(it))).collect()
    }

    fn has_deny_rules(&self) -> bool {
        true
    }

    fn has_account(&self) -> bool {
        connection::is_signed_in(self)
    }

    fn starts_as(&self, entry_point: &str) -> bool {
        App::named(entry_point) == App::of(self)
    }

    fn shown_facts(&self, request: &SentRequest) -> Vec<(&'static str, bool)> {
        let Some(mode) = request.permission_mode.as_deref() else { return Vec::new() };
        let all = ["auto", "plan", "bypassPermissions", "default"].map(facts::of_mode);
        all.map(|fact| (fact, fact == facts::of_mode(mode))).into()
    }

    fn why_left_out(&self, item: &Item) -> Option<String> {
        self.mode.reason().or_else(|| entries::why_learned_is_missing(self, item))
    }
}

fn is(item: &Item, of: &str, name: &str) -> bool {
    is_of(item, of) && item.name == name
}

fn is_of(item: &Item, of: &str) -> bool {
    item.of.as_deref() == Some(of)
}
