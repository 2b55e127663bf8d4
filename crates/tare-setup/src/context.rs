//! One client on one machine: the folders, variables and model that its rules are applied to.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use tare_stream::{ClientRecord, Item, ItemKind, Warning};

use crate::files::reach::ConfigCache;
use crate::files::{Trust, slashed};
use crate::{Client, Offered, host_of};

/// All that a client's rules may look at, besides files.
#[derive(Clone)]
pub struct Context {
    /// The client.
    pub client: &'static Client,
    /// Its version, if given or found.
    pub version: Option<String>,
    /// The model that it would use.
    pub model: Option<String>,
    /// That model's window, in tokens.
    pub context_window: Option<u64>,
    /// The folder in which it is started, with links resolved.
    pub project: PathBuf,
    /// The home folder. There is none under `project_only`.
    pub home: Option<PathBuf>,
    /// The folder of managed settings. There is none under `project_only`.
    pub managed_dir: Option<PathBuf>,
    /// Whether only the repository's shared files count.
    pub project_only: bool,
    /// Whether the user vouched for the project with `--trust`.
    pub trust: bool,
    /// What the client has on record about the project, once its settings are read.
    pub recorded_trust: Trust,
    /// What its servers offer, once `agent-listing` has read that from its input.
    pub offered: Offered,
    /// Which doubts about its own load `agent-listing` has found settled by past sessions.
    pub settled: crate::own_load::Settled,
    /// The subagent that is measured in place of the main conversation.
    pub agent: Option<String>,
    /// Whether it runs without a terminal.
    pub headless: bool,
    /// The files of `--try` that are for this client, the weakest first.
    pub try_files: Vec<PathBuf>,
    /// The folders of `--plugin-dir`.
    pub plugin_dirs: Vec<PathBuf>,
    /// Whether any of those files and folders is named only by a stream, which anyone may write.
    pub paths_from_stream: bool,
    /// The variables of `--set`.
    pub set: IndexMap<String, String>,
    /// The variables of our own environment.
    pub shell: BTreeMap<String, String>,
    /// What this run has already read.
    pub cache: ConfigCache,
    /// What the client's rules have had to say, until a filter takes it.
    pub warnings: RefCell<Vec<Warning>>,
    /// What was wrong with the settings when they were read.
    pub settings_faults: Vec<Warning>,
}

impl Context {
    /// The `client` record that tells later filters all this.
    pub fn record(&self) -> ClientRecord {
        let shown = |path: &PathBuf| path.display().to_string();
        let set = self.set.iter().filter(|(name, _)| self.client.obeys(name));
        ClientRecord {
            client: self.client.id.to_owned(),
            version: self.version.clone(),
            newest_on_record: self.client.newest_recording().map(str::to_owned),
            model: self.model.clone(),
            context_window: self.context_window,
            project: Some(shown(&self.project)),
            home: self.home.as_ref().map(shown),
            managed_dir: self.managed_dir.as_ref().map(shown),
            project_only: self.project_only,
            trust: self.trust,
            set: set.map(|(name, value)| (name.clone(), without_secrets(name, value))).collect(),
            agent: self.agent.clone(),
            headless: self.headless,
            try_files: self.try_files.iter().map(shown).collect(),
            plugin_dirs: self.plugin_dirs.iter().map(shown).collect(),
            ..ClientRecord::default()
        }
    }

    /// What `--set` gave, for passing on to the processes that we start.
    pub fn what_ifs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.set.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// A variable as a server's configuration sees it: `--set`, then the shell.
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.set.get(name).or_else(|| self.in_shell(name)).map(String::as_str)
    }

    fn in_shell(&self, name: &str) -> Option<&String> {
        self.shell.get(tare_cli::variable_key(name.as_ref()).to_str()?)
    }

    /// A variable that steers the client, if it is not empty. `project_only` leaves the shell out.
    pub fn client_variable(&self, name: &str) -> Option<&str> {
        let shell = self.in_shell(name).filter(|_| !self.project_only);
        self.set.get(name).or(shell).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// The top of the repository that holds the project, or the project if there is none.
    pub fn root(&self) -> &Path {
        self.repository().unwrap_or(&self.project)
    }

    /// The top of the repository that holds the project.
    pub fn repository(&self) -> Option<&Path> {
        self.project.ancestors().find(|folder| folder.join(".git").exists())
    }

    /// The project and the folders above it, nearest first. `project_only` stops at the root.
    pub fn folders_upward(&self) -> impl Iterator<Item = &Path> {
        let top = if self.project_only { self.root() } else { Path::new("") };
        self.project.ancestors().take_while(move |folder| folder.starts_with(top))
    }

    /// A path that reads the same on every machine: from the root, from `~`, or else whole.
    pub fn portable_name(&self, path: &Path) -> String {
        let below = |top: Option<&Path>| Some(slashed(path.strip_prefix(top?).ok()?));
        let root = self.root();
        let in_home = below(self.home.as_deref()).map(|rest| format!("~/{rest}"));
        let root_holds_home = self.home.as_ref().is_some_and(|home| home.starts_with(root));
        let above = || {
            let (up, rest) =
                root.ancestors().enumerate().find_map(|(up, top)| Some((up, below(Some(top))?)))?;
            Some(format!("{}{rest}", "../".repeat(up)))
        };
        below(self.managed_dir.as_deref())
            .map(|rest| format!("managed:{rest}"))
            .or_else(|| in_home.clone().filter(|_| root_holds_home))
            .or_else(|| below(Some(root)))
            .or(in_home)
            .or_else(above)
            .unwrap_or_else(|| slashed(path))
    }

    /// Where the user's own servers start. Launchers such as `npx` and `python -m` prefer code in
    /// the working directory, so an untrusted project must not be that directory.
    pub fn safe_working_dir(&self, trusted: bool) -> PathBuf {
        match &self.home {
            _ if trusted || self.trust => self.project.clone(),
            Some(home) if home.is_dir() => home.clone(),
            _ => self.project.ancestors().last().unwrap_or(&self.project).to_owned(),
        }
    }

    /// A new item of this client.
    pub fn item(&self, kind: ItemKind, name: &str) -> Item {
        Item::new(kind, self.client.id, name)
    }

    /// Keeps a warning for the filter to write.
    pub fn warn(&self, warning: Warning) {
        self.warnings.borrow_mut().push(warning);
    }

    /// Keeps a warning about this client, which leaves the total as it is.
    pub fn remark(&self, message: impl Into<String>) {
        self.warn(self.warning(message));
    }

    /// [`Self::warn`] for each of several.
    pub fn warn_all(&self, warnings: impl IntoIterator<Item = Warning>) {
        warnings.into_iter().for_each(|warning| self.warn(warning));
    }

    /// Warns of what is wrong with the settings. Each answer that rests on them calls this.
    pub fn warn_of_settings(&self) {
        self.warn_all(self.settings_faults.iter().cloned());
    }

    /// The warnings since this was last called.
    pub fn take_warnings(&self) -> Vec<Warning> {
        self.warnings.take()
    }

    /// Does some work, and gives its warnings to the caller instead of the filter.
    pub fn catching_warnings<T>(&self, work: impl FnOnce() -> T) -> (T, Vec<Warning>) {
        let earlier = self.warnings.take();
        let outcome = work();
        (outcome, self.warnings.replace(earlier))
    }

    /// A warning about this client.
    pub fn warning(&self, message: impl Into<String>) -> Warning {
        Warning::new(self.client.id, message)
    }

    /// A warning that something is sent and was not counted, so that the total is a lower bound.
    /// An allowance names it by `subject`, and `settle` says how to get it counted.
    pub fn not_measured(&self, subject: String, message: String, settle: &str) -> Warning {
        Warning {
            subject: Some(subject),
            settle: Some(settle.to_owned()),
            ..self.warning(message).making_a_floor()
        }
    }

    /// Keeps such a warning, for something that only a real request can show.
    pub fn warn_to_probe(&self, subject: String, message: String) {
        let id = self.client.id;
        let settle = format!("measure a real request with: context-tare --client {id} --probe");
        self.warn(self.not_measured(subject, message, &settle));
    }

    /// A warning about one of this client's files.
    pub fn file_warning(&self, path: &Path, message: &str) -> Warning {
        Warning::in_file(self.client.id, path, message)
    }

    /// A warning about one of this client's servers. The message starts with its name.
    pub fn server_warning(&self, server: &str, note: &str) -> Warning {
        self.warning(format!("server {server}: {note}")).about_server(server)
    }

    /// A warning about a server's entry in one of this client's files.
    pub fn entry_warning(&self, path: &Path, server: &str, note: &str) -> Warning {
        self.file_warning(path, &format!("server {server}: {note}")).about_server(server)
    }
}

/// A what-if as the stream may carry it: a URL keeps only its host.
pub fn without_secrets(name: &str, value: &str) -> String {
    if name.ends_with("_URL") && !value.is_empty() {
        format!("https://{}", host_of(value).unwrap_or_else(|| "invalid".to_owned()))
    } else {
        value.to_owned()
    }
}
