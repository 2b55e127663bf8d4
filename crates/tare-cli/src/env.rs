//! What a filter knows of its surroundings, so that it can run where no process was started for it.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::Context;

/// The variables and the working folder of one run.
#[derive(Clone, Debug, Default)]
pub struct Env {
    /// Every environment variable, under its [`variable_key`].
    pub variables: BTreeMap<OsString, OsString>,
    /// The working folder; `None` if it has been deleted.
    pub folder: Option<PathBuf>,
    /// Whether the output goes to a terminal.
    pub writes_to_terminal: bool,
}

/// The one spelling of a variable's name. Windows takes `Path` and `PATH` for the same.
pub fn variable_key(name: &OsStr) -> OsString {
    if cfg!(windows) { name.to_ascii_uppercase() } else { name.to_owned() }
}

impl Env {
    /// Those of this process.
    pub fn of_process() -> Self {
        let all = std::env::vars_os().map(|(name, value)| (variable_key(&name), value));
        let mut variables: BTreeMap<_, _> = all.collect();
        if let Some(home) = variables.get(OsStr::new("USERPROFILE")).filter(|_| cfg!(windows)) {
            // It is what the clients take for the home folder, even in a shell that sets HOME.
            variables.insert("HOME".into(), home.clone());
        }
        Self {
            variables,
            folder: std::env::current_dir().ok(),
            writes_to_terminal: io::stdout().is_terminal(),
        }
    }

    /// A variable's value.
    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.variables.get(&variable_key(name.as_ref())).map(OsString::as_os_str)
    }

    /// A variable's value, if it is UTF-8.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.get(name)?.to_str()
    }

    /// Our folder under the XDG base directory that `variable` names, or else under its usual
    /// place in the home folder. As the standard says, a base that is not absolute is ignored.
    pub fn user_folder(&self, variable: &str, below_home: &str) -> Option<PathBuf> {
        let path = |name| self.get(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let base = path(variable).filter(|base| base.is_absolute());
        Some(base.or_else(|| Some(path("HOME")?.join(below_home)))?.join("context-tare"))
    }

    /// A program that the user named, for starting in another folder, where a relative path would
    /// mean another file. A bare name is left to PATH.
    pub fn program(&self, named: &Path) -> anyhow::Result<PathBuf> {
        let is_path = named.components().count() > 1;
        Ok(if is_path { self.working_folder()?.join(named) } else { named.to_owned() })
    }

    /// The working folder, for a caller that cannot do without it.
    pub fn working_folder(&self) -> anyhow::Result<&Path> {
        self.folder.as_deref().context("cannot find this folder")
    }
}
