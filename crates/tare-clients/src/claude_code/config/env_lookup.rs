//! Where a variable gets its value, or why that cannot be told.

use std::path::Path;

use serde_json::Value;
use tare_setup::files::settings::ReadState;
use tare_setup::host_of;
use tare_stream::{Doubt, Setting, Source, SourceState, js};

use super::ClaudeCode;

/// What one variable comes to.
pub enum Resolved {
    Unset,
    /// Its value, and how that may be shown.
    Set(String, Setting),
    Unknown(Setting),
}

/// With `strict`, whatever the documentation does not plainly settle is unknown.
pub fn look_up(setup: &ClaudeCode, name: &str, strict: bool) -> Resolved {
    let source = |source: &str| Setting { source: Some(source.to_owned()), ..named(name) };
    if let Some(value) = setup.cx.set.get(name) {
        return found(value, source("set"));
    }
    let shell = setup.cx.client_variable(name);
    for layer in setup.env_layers() {
        let here = || place(name, layer.label, &layer.file.path);
        let doubt = |doubt| Resolved::Unknown(Setting { unresolved: Some(doubt), ..here() });
        let value = match &layer.state {
            ReadState::Closed(_) => return doubt(Doubt::SourceUnreadable),
            ReadState::Ignored(_) | ReadState::Refused(..) if strict => {
                return doubt(Doubt::SourceUnreadable);
            }
            _ => layer.value["env"].get(name),
        };
        return match value {
            None => continue,
            Some(Value::String(text)) if strict && shell.is_some_and(|shell| shell != text) => {
                doubt(Doubt::SourcesDisagree)
            }
            Some(value) if strict && !value.is_string() => doubt(Doubt::ValueUnreadable),
            Some(value) => found(&js::to_string(value), here()),
        };
    }
    shell.map_or(Resolved::Unset, |value| found(value, source("shell")))
}

pub fn named(name: &str) -> Setting {
    Setting { variable: Some(name.to_owned()), ..Setting::default() }
}

/// A setting that was, or would have been, read in this file.
pub fn place(name: &str, label: &str, path: &Path) -> Setting {
    Setting {
        source: Some(label.to_owned()),
        path: Some(path.display().to_string()),
        ..named(name)
    }
}

fn found(value: &str, setting: Setting) -> Resolved {
    if value.is_empty() {
        return Resolved::Unset;
    }
    let is_url = setting.variable.as_ref().is_some_and(|name| name.ends_with("_URL"));
    let shown = if is_url { host_of(value) } else { Some(value.to_owned()) };
    Resolved::Set(value.to_owned(), Setting { value: shown, ..setting })
}

/// Every place that is consulted for these variables, the strongest first.
pub fn sources(setup: &ClaudeCode, names: &[&str]) -> Vec<Source> {
    let cx = &setup.cx;
    let source = |scope: &str, sets: &dyn Fn(&str) -> bool| Source {
        scope: scope.to_owned(),
        path: None,
        state: SourceState::Read,
        sets: names.iter().filter(|name| sets(name)).map(|name| (*name).to_owned()).collect(),
    };
    let what_ifs =
        Some(source("set", &|name| cx.set.contains_key(name))).filter(|set| !set.sets.is_empty());
    let files = setup.env_layers().map(|layer| layer.source(&layer.value["env"], names));
    let shell = (!cx.project_only).then(|| source("shell", &|name| cx.shell.contains_key(name)));
    what_ifs.into_iter().chain(files).chain(shell).collect()
}
