//! A client's configuration files, laid over each other, and whether those of the project apply.

use std::collections::HashSet;
use std::path::Path;

use serde_json::Value;
use tare_stream::{Scope, Source, SourceState, Warning};

use super::{ClientFile, Syntax, file_name, merge, strings};
use crate::Context;

/// Whether the user trusts the project.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Trust {
    /// The client does not ask. It reads the project's files, and that approves none of them.
    #[default]
    NotAsked,
    /// The user trusts it.
    Given,
    /// The user said no, so the client ignores its settings.
    Refused,
    /// The client would ask first.
    Undecided,
}

impl Trust {
    /// From the user's answer, if the client has one on record.
    pub fn answered(answer: Option<bool>) -> Self {
        answer.map_or(Self::Undecided, |is_yes| if is_yes { Self::Given } else { Self::Refused })
    }
}

impl Context {
    /// What the client has on record, unless `--trust` overrides it.
    pub fn project_trust(&self) -> Trust {
        if self.trust { Trust::Given } else { self.recorded_trust }
    }

    /// Whether the client reads the files of the project that need trust.
    pub fn reads_project(&self) -> bool {
        matches!(self.project_trust(), Trust::NotAsked | Trust::Given)
    }

    /// Says that a file of the project is left out. Until the user decides, that makes the total a
    /// lower bound.
    pub fn warn_of_untrusted(&self, file: &ClientFile) {
        let message = format!(
            "{} ignores this file unless the folder is trusted; pass --trust to count it",
            self.client.title
        );
        let floor = self.project_trust() == Trust::Undecided;
        self.warn(Warning { floor, ..self.file_warning(&file.path, &message) });
    }
}

/// What came of reading a file of settings. Each warning is ready to be written.
#[derive(Clone)]
pub enum ReadState {
    /// The client takes it.
    Read,
    /// There is no such file.
    Absent,
    /// We cannot open it, so what it holds is unknown.
    Closed(Warning),
    /// The client uses none of it.
    Ignored(Warning),
    /// The client does not start with it, or may not take it. What it holds is counted.
    Refused(Warning),
}

/// A file and what the client takes from it.
#[derive(Clone)]
pub struct Layer {
    /// Where it is, and whose.
    pub file: ClientFile,
    /// What records and messages call it, such as `project`.
    pub label: &'static str,
    /// What came of reading it.
    pub state: ReadState,
    /// Null if the client takes nothing.
    pub value: Value,
}

/// Reads each file once, though it be named twice, as it is when the project is the home folder.
pub fn read_each(
    files: impl IntoIterator<Item = ClientFile>,
    read: impl Fn(ClientFile) -> Option<Layer>,
) -> Vec<Layer> {
    let mut seen = HashSet::new();
    files.into_iter().filter(|file| seen.insert(file.path.clone())).filter_map(read).collect()
}

impl Layer {
    /// A file that was read.
    pub fn new(file: ClientFile, value: Value) -> Self {
        let label = match file.scope {
            Scope::Managed => "managed",
            Scope::Local => "local",
            Scope::Project => "project",
            Scope::Given => "tried",
            Scope::User | Scope::Account | Scope::Plugin => "user",
        };
        Self { file, label, state: ReadState::Read, value }
    }

    /// Whether a cloned repository can bring this file with it.
    pub fn is_in_repository(&self) -> bool {
        matches!(self.file.scope, Scope::Local | Scope::Project)
    }

    /// Whether it is a file of `--try`.
    pub fn is_tried(&self) -> bool {
        self.file.scope == Scope::Given
    }

    /// What is wrong with the file.
    pub fn fault(&self) -> Option<&Warning> {
        match &self.state {
            ReadState::Closed(fault) | ReadState::Ignored(fault) | ReadState::Refused(fault) => {
                Some(fault)
            }
            ReadState::Read | ReadState::Absent => None,
        }
    }

    /// The file as a place that was consulted for those of `keys` that `table` has.
    pub fn source(&self, table: &Value, keys: &[&str]) -> Source {
        let set = keys.iter().filter(|key| table.get(key).is_some());
        Source {
            scope: self.label.to_owned(),
            path: Some(self.file.path.display().to_string()),
            state: match self.state {
                ReadState::Absent => SourceState::Absent,
                ReadState::Read | ReadState::Refused(_) => SourceState::Read,
                ReadState::Closed(_) | ReadState::Ignored(_) => SourceState::Unreadable,
            },
            sets: set.map(|key| (*key).to_owned()).collect(),
        }
    }
}

/// The layers that apply. They are added from the weakest to the strongest.
#[derive(Default)]
pub struct Settings {
    layers: Vec<Layer>,
    /// The project's files that do not apply, because it is not trusted.
    pub ignored: Vec<Layer>,
}

impl Settings {
    /// Those of these layers that apply, and over them the files of `--try`. Only the settings
    /// that an organisation enforces stay on top.
    pub(crate) fn applying(cx: &Context, layers: Vec<Layer>) -> Self {
        let applies = |layer: &Layer| !layer.is_in_repository() || cx.reads_project();
        let (mut layers, ignored): (Vec<_>, Vec<_>) = layers.into_iter().partition(applies);
        ignored.iter().for_each(|layer| cx.warn_of_untrusted(&layer.file));
        let gives_way = |Layer { file, .. }: &Layer| {
            file.scope != Scope::Managed
                || cx.client.managed_defaults == Some(file_name(&file.path))
        };
        let at = layers.iter().rposition(gives_way).map_or(0, |at| at + 1);
        let tried = ClientFile::tried(cx).filter_map(|file| file.load(cx, cx.client.try_syntax?));
        layers.splice(at..at, tried);
        Self { layers, ignored }
    }

    /// Only those in a file that the user named.
    pub fn named(cx: &Context, file: &Path, syntax: Syntax) -> Self {
        Self::from_iter(ClientFile::own(cx, Scope::Given, file.to_owned()).load(cx, syntax))
    }

    /// Lays more layers on top.
    pub fn extend(&mut self, layers: impl IntoIterator<Item = Layer>) {
        self.layers.extend(layers);
    }

    /// The layers, from the one that gives way to all others.
    pub fn weakest_first(&self) -> impl DoubleEndedIterator<Item = &Layer> {
        self.layers.iter()
    }

    /// The layers, from the one that beats all others.
    pub fn strongest_first(&self) -> impl DoubleEndedIterator<Item = &Layer> {
        self.layers.iter().rev()
    }

    /// The strongest value at a JSON pointer, and the layer that has it.
    pub fn find(&self, pointer: &str) -> Option<(&Value, &Layer)> {
        self.strongest_first().find_map(|layer| Some((layer.value.pointer(pointer)?, layer)))
    }

    /// The strongest value at a JSON pointer, or else null.
    pub fn get(&self, pointer: &str) -> &Value {
        self.find(pointer).map_or(&Value::Null, |(value, _)| value)
    }

    /// Whether the strongest value at a JSON pointer is `false`.
    pub fn is_off(&self, pointer: &str) -> bool {
        *self.get(pointer) == false
    }

    /// The value at a JSON pointer once every layer is merged.
    pub fn merged(&self, pointer: &str) -> Value {
        let mut all = Value::Null;
        for value in self.weakest_first().filter_map(|layer| layer.value.pointer(pointer)) {
            merge(&mut all, value);
        }
        all
    }

    /// The strings of a list that adds up over all layers.
    pub fn strings<'a>(&'a self, pointer: &'a str) -> impl Iterator<Item = &'a str> {
        self.weakest_first().flat_map(move |layer| strings(layer.value.pointer(pointer)))
    }

    /// The files that such a list names, from the project or from the home folder.
    pub fn files(&self, cx: &Context, pointer: &str) -> Vec<ClientFile> {
        let of_layer = |layer: &Layer| {
            let paths = strings(layer.value.pointer(pointer));
            Vec::from_iter(paths.filter_map(|path| layer.file.naming(cx, &cx.project, path)))
        };
        self.weakest_first().flat_map(of_layer).collect()
    }
}

impl FromIterator<Layer> for Settings {
    fn from_iter<I: IntoIterator<Item = Layer>>(weakest_first: I) -> Self {
        Self { layers: Vec::from_iter(weakest_first), ignored: Vec::new() }
    }
}
