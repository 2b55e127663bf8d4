//! Reads one of Claude Code's JSON files, and knows when the client ignores it.

use serde_json::Value::{self, Null};
use tare_setup::files::{ClientFile, Json, Layer, Loaded, ReadState, fingerprint};
use tare_setup::{Context, Version};
use tare_stream::text::Encoding;
use tare_stream::{Scope, Warning};

use super::settings_checks::{Fault, first_fault};
use crate::claude_code::releases::NEWEST;

/// Which of its files this is, since the client forgives different faults in each.
#[derive(Clone, Copy, PartialEq)]
pub enum FileRole {
    Settings,
    /// `~/.claude.json`. Of the settings, it has only `env` and a few switches.
    State,
}

pub fn read(cx: &Context, role: FileRole, file: ClientFile) -> Layer {
    let is_tried = file.scope == Scope::Given;
    let (mut state, value) = match file.reach.json(&file.path) {
        Loaded::Absent if is_tried => {
            (ReadState::Closed(cx.file_warning(&file.path, "this file no longer exists")), Null)
        }
        Loaded::Absent => (ReadState::Absent, Null),
        Loaded::Unreadable(warning) => (ReadState::Closed(warning), Null),
        Loaded::Broken(mut warning) => {
            warning.message += ", so Claude Code ignores all of it";
            warning.ignored = role == FileRole::Settings;
            (ReadState::Ignored(warning), Null)
        }
        Loaded::Read(json) => judge(cx, role, &file, json),
    };
    // A what-if that was not applied must not look like one that changes nothing.
    if let ReadState::Ignored(warning) | ReadState::Closed(warning) = &mut state {
        warning.floor |= is_tried;
    }
    let layer = Layer { state, ..Layer::new(file, value) };
    if role == FileRole::State { Layer { label: "state", ..layer } } else { layer }
}

fn judge(cx: &Context, role: FileRole, file: &ClientFile, json: Json) -> (ReadState, Value) {
    let forgiven = json.encoding == Encoding::Utf16 && json.liberties.is_empty();
    let quirk = json.quirk().filter(|_| !forgiven);
    let mut value = Value::Object(json.object);
    // A lone name stands for a list of one.
    for key in ["enabledMcpjsonServers", "disabledMcpjsonServers"] {
        if let Some(name) = value.get_mut(key).filter(|it| it.is_string()) {
            *name = Value::Array(vec![name.take()]);
        }
    }
    let ignored = |why: String| (ReadState::Ignored(cx.file_warning(&file.path, &why)), Null);
    let is_checked = role == FileRole::Settings && file.scope != Scope::Managed;
    match (role, quirk, first_fault(&value).filter(|_| is_checked)) {
        (FileRole::State, Some(quirk), _) => {
            let why = format!("this file has {quirk}, and Claude Code does not start with that");
            (ReadState::Refused(cx.file_warning(&file.path, &why)), value)
        }
        (_, Some(quirk), _) => ignored(format!(
            "this file has {quirk}, so Claude Code ignores all of it; save it as plain JSON"
        )),
        (_, _, Some(fault)) if may_be_accepted(cx, &fault) => {
            let why = format!(
                "{} in Claude Code {NEWEST}, which otherwise ignores all of this file. A later release \
                 may accept the value, so the file is counted, and the total is a lower bound",
                fault.words
            );
            let settle = "correct the value, or measure a real request with --probe";
            let warning = Warning {
                subject: Some(format!("settings:{}", cx.portable_name(&file.path))),
                settle: Some(settle.to_owned()),
                fingerprint: Some(fingerprint([fault.words])),
                ..cx.file_warning(&file.path, &why).making_a_floor()
            };
            (ReadState::Refused(warning), value)
        }
        (_, _, Some(Fault { words: fault, .. })) => {
            ignored(format!("{fault}; until it is corrected, Claude Code ignores all of this file"))
        }
        (_, None, None) => (ReadState::Read, value),
    }
}

/// Whether the release may be newer than our checks. Where it is not known, only a new word in a
/// list of choices is that likely.
fn may_be_accepted(cx: &Context, fault: &Fault) -> bool {
    let release = cx.version.as_deref().and_then(Version::parse);
    release.map_or(fault.is_unknown_word, |release| release > NEWEST)
}
