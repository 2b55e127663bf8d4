//! A client's configuration files, laid over each other.

use serde_json::Value;
use tare_stream::{Scope, Source, SourceState, Warning};

use super::client_file::ClientFile;
use super::values::{merge, strings};
use crate::Context;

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
pub struct Settings(Vec<Layer>);

impl Settings {
    /// Lays more layers on top.
    pub fn extend(&mut self, layers: impl IntoIterator<Item = Layer>) {
        self.0.extend(layers);
    }

    /// Puts a layer below the `stronger` topmost ones.
    pub fn insert_below(&mut self, stronger: usize, layer: Layer) {
        self.0.insert(self.0.len().saturating_sub(stronger), layer);
    }

    /// Lays the files of `--try` over all but any managed settings that are on top. Call it once
    /// trust is settled, since such a file approves nothing.
    pub fn lay_tried(&mut self, cx: &Context) {
        let Some(syntax) = cx.client.try_syntax else { return };
        let managed =
            self.strongest_first().take_while(|it| it.file.scope == Scope::Managed).count();
        for layer in ClientFile::tried(cx).filter_map(|file| file.load(cx, syntax)) {
            self.insert_below(managed, layer);
        }
    }

    /// The layers, from the one that gives way to all others.
    pub fn weakest_first(&self) -> impl DoubleEndedIterator<Item = &Layer> {
        self.0.iter()
    }

    /// The layers, from the one that beats all others.
    pub fn strongest_first(&self) -> impl DoubleEndedIterator<Item = &Layer> {
        self.0.iter().rev()
    }

    /// The strongest value at a JSON pointer, and the layer that has it.
    pub fn find(&self, pointer: &str) -> Option<(&Value, &Layer)> {
        self.strongest_first().find_map(|layer| Some((layer.value.pointer(pointer)?, layer)))
    }

    /// The strongest value at a JSON pointer, or else null.
    pub fn get(&self, pointer: &str) -> &Value {
        self.find(pointer).map_or(&Value::Null, |(value, _)| value)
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
}

impl FromIterator<Layer> for Settings {
    fn from_iter<I: IntoIterator<Item = Layer>>(weakest_first: I) -> Self {
        Self(Vec::from_iter(weakest_first))
    }
}
