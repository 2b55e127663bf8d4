//! Claude Code as it is set up here: its folders, its settings in order, and what the user trusts.

pub mod env_lookup;
mod managed;
pub mod model;
pub mod network;
pub mod permissions;
pub mod settings;
pub mod settings_checks;
pub mod startup;
pub mod switch;

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tare_cli::files::resolved;
use tare_setup::files::git_index::git_folder;
use tare_setup::files::{ClientFile, Layer, Settings, fingerprint, slashed, strings};
use tare_setup::{Context, Dated, Version};
use tare_stream::{Scope, Warning, js};

use self::permissions::Denials;
use self::settings::FileRole;
use self::startup::Startup;
use super::listing::main_agent::MainAgent;
use super::listing::styles::Style;
use super::listing::subagent::Subagent;
use super::plugins::{Plugin, search};
use super::releases::{NEWEST, OLDEST};

pub struct ClaudeCode {
    pub cx: Context,
    pub version: Version,
    /// `~/.claude`, or where CLAUDE_CONFIG_DIR moves it.
    pub config_dir: Option<PathBuf>,
    /// The folder under which the state file keeps this project.
    pub project_key: PathBuf,
    pub settings: Settings,
    /// `~/.claude.json`, in which the client keeps servers, trust and more.
    pub state_file: Option<Layer>,
    pub denials: Denials,
    /// The names of the tools of the servers that were presented so far.
    pub tools_sent: HashSet<String>,
    /// Whether the user told the client to trust the project.
    pub recorded_trust: bool,
    pub mode: Startup,
    /// Why some plugins, or the main agent, are not counted. The answers that rest on them warn.
    pub plugin_faults: Vec<Warning>,
    pub agent_faults: Vec<Warning>,
    plugins: Vec<Plugin>,
    main_agent: Option<MainAgent>,
    style: OnceCell<Option<Style>>,
}

/// The user's folder and state file.
pub fn user_paths(cx: &Context) -> Option<(PathBuf, PathBuf)> {
    let home = cx.home.as_ref()?;
    Some(match cx.client_variable("CLAUDE_CONFIG_DIR").map(|moved| cx.project.join(moved)) {
        Some(moved) => (moved.clone(), moved.join(".claude.json")),
        None => (home.join(".claude"), home.join(".claude.json")),
    })
}

impl ClaudeCode {
    pub fn read(cx: Context) -> Self {
        let (config_dir, state_file) = user_paths(&cx).unzip();
        let state_file = state_file.map(|path| ClientFile::own(&cx, Scope::User, path));
        let mut setup = Self {
            version: cx.version.as_deref().and_then(Version::parse).unwrap_or(NEWEST),
            config_dir,
            project_key: main_checkout(&cx).unwrap_or_else(|| cx.root().to_owned()),
            settings: Settings::default(),
            state_file: state_file.map(|file| settings::read(&cx, FileRole::State, file)),
            denials: Denials::default(),
            tools_sent: HashSet::new(),
            recorded_trust: false,
            mode: Startup::Usual,
            plugin_faults: Vec::new(),
            agent_faults: Vec::new(),
            plugins: Vec::new(),
            main_agent: None,
            style: OnceCell::new(),
            cx,
        };
        setup.recorded_trust =
            setup.is_accepted(&setup.project_key) || setup.is_accepted(&setup.cx.project);
        let files = setup.settings_files().into_iter();
        setup.settings =
            files.map(|file| settings::read(&setup.cx, FileRole::Settings, file)).collect();
        managed::lay_on_top(&mut setup);
        setup.denials = Denials::of(&setup.settings);
        setup.warn_of_faults();
        setup.mode = Startup::of(&setup);
        if setup.mode == Startup::Usual {
            (setup.plugins, setup.plugin_faults) =
                setup.cx.catching_warnings(|| search::enabled(&setup));
            (setup.main_agent, setup.agent_faults) =
                setup.cx.catching_warnings(|| MainAgent::find(&setup));
        }
        setup
    }

    /// The plugins that load.
    pub fn plugins(&self) -> &[Plugin] {
        &self.plugins
    }

    /// The plugin that brings a file, if one does.
    pub fn plugin_of(&self, file: &ClientFile) -> Option<&Plugin> {
        self.plugins
            .iter()
            .find(|it| it.root.plugin == file.plugin && file.path.starts_with(&it.root.path))
    }

    pub fn main_agent(&self) -> Option<&MainAgent> {
        self.main_agent.as_ref()
    }

    /// The agent that `--agent` names.
    pub fn subagent(&self) -> Option<(&MainAgent, &Subagent)> {
        self.main_agent().and_then(|agent| Some((agent, agent.subagent.as_ref()?)))
    }

    pub fn output_style(&self) -> Option<&Style> {
        let applies = self.mode == Startup::Usual && self.cx.agent.is_none();
        let find = || applies.then(|| Style::find(self))?;
        self.style.get_or_init(find).as_ref()
    }

    /// In a linked git worktree, the checkout that it belongs to. `--project-only` leaves it out.
    pub fn main_checkout(&self) -> Option<&Path> {
        Some(&*self.project_key).filter(|main| *main != self.cx.root() && !self.cx.project_only)
    }

    /// All but the organisation's, the weakest first.
    fn settings_files(&self) -> Vec<ClientFile> {
        let cx = &self.cx;
        let mut files = Vec::from_iter(self.own_folder().map(|it| it.join("settings.json")));
        files.push(self.in_project(&cx.project, ".claude/settings.json"));
        let folders = [&cx.project, self.main_checkout().unwrap_or(cx.root())];
        let local = folders.map(|folder| self.in_project(folder, ".claude/settings.local.json"));
        files.extend(local.into_iter().filter_map(|file| file.personal(cx)));
        files.dedup_by(|a, b| a.path == b.path);
        files.extend(ClientFile::tried(cx));
        files
    }

    /// The value of a rule in this release.
    pub fn rule<T: Copy>(&self, rule: &Dated<T>) -> T {
        *rule.at(self.version)
    }

    pub fn is_trusted(&self) -> bool {
        self.recorded_trust || self.cx.trust
    }

    /// Whether the client trusts the project once it runs. On a terminal it does not start until
    /// the user agrees, and `--project-only` speaks for all who work on the project. This decides
    /// what is counted, never what we run.
    pub fn is_trusted_when_running(&self) -> bool {
        self.recorded_trust || self.cx.project_only || !self.cx.headless
    }

    fn is_accepted(&self, folder: &Path) -> bool {
        self.state_of(folder)["hasTrustDialogAccepted"] == true
    }

    /// Whether the user trusted this folder or one above it. That is too loose to run anything on.
    pub fn is_below_accepted(&self, folder: &Path) -> bool {
        folder.ancestors().any(|folder| self.is_accepted(folder))
    }

    /// The user's folder, `config_dir`.
    pub fn own_folder(&self) -> Option<ClientFile> {
        Some(ClientFile::own(&self.cx, Scope::User, self.config_dir.clone()?))
    }

    /// `name` in a folder that is the project or above it.
    pub fn in_project(&self, folder: &Path, name: &str) -> ClientFile {
        ClientFile::project(&self.cx, folder, name, self.recorded_trust)
    }

    /// The whole state file.
    pub fn state(&self) -> &Value {
        self.state_file.as_ref().map_or(&Value::Null, |layer| &layer.value)
    }

    /// What the state file holds about this project.
    pub fn project_state(&self) -> &Value {
        self.state_of(&self.project_key)
    }

    fn state_of(&self, folder: &Path) -> &Value {
        &self.state()["projects"][slashed(folder)]
    }

    /// The settings and then the state file, which can all set variables. The strongest is first.
    pub fn env_layers(&self) -> impl DoubleEndedIterator<Item = &Layer> {
        self.settings.strongest_first().chain(&self.state_file)
    }

    /// The strongest value at a JSON pointer in the settings.
    pub fn setting(&self, pointer: &str) -> Option<&Value> {
        self.settings.find(pointer).map(|(value, _)| value)
    }

    /// A setting that only the organisation can make.
    pub fn managed_setting(&self, key: &str) -> &Value {
        let mut managed =
            self.settings.strongest_first().filter(|it| it.file.scope == Scope::Managed);
        managed.find_map(|layer| layer.value.get(key)).unwrap_or(&Value::Null)
    }

    /// Whether the organisation allows `skills`, `agents`, `hooks` or `mcp` only from plugins.
    pub fn takes_only_plugins_for(&self, sort: &str) -> bool {
        let lock = self.managed_setting("strictPluginOnlyCustomization");
        lock == true || strings(Some(lock)).any(|locked| locked == sort)
    }

    /// Names a setting and its file, as an item's `origin`.
    pub fn origin(&self, key: &str, layer: &Layer) -> String {
        format!("`{key}` in {}", self.cx.portable_name(&layer.file.path))
    }

    /// A variable as the client sees it, unless it is empty: `--set`, the files, then the shell.
    pub fn variable(&self, name: &str) -> Option<String> {
        self.variable_among(name, self.env_layers())
    }

    /// A variable that the client reads before a repository's settings, which so cannot set it.
    pub fn early_variable(&self, name: &str) -> Option<String> {
        self.variable_among(name, self.env_layers().filter(|layer| !layer.is_in_repository()))
    }

    fn variable_among<'a>(
        &self,
        name: &str,
        mut layers: impl Iterator<Item = &'a Layer>,
    ) -> Option<String> {
        let what_if = self.cx.set.get(name).cloned();
        let from_files =
            || layers.find_map(|layer| layer.value["env"].get(name)).map(js::to_string);
        let shell = || self.cx.client_variable(name).map(str::to_owned);
        what_if.or_else(from_files).or_else(shell).filter(|value| !value.is_empty())
    }

    pub fn is_on(&self, variable: &str) -> bool {
        self.variable(variable).is_some_and(|value| is_truthy(&value))
    }

    pub fn is_on_early(&self, variable: &str) -> bool {
        self.early_variable(variable).is_some_and(|value| is_truthy(&value))
    }

    /// Whether a variable is switched on or off, if it is either.
    pub fn switch(&self, variable: &str) -> Option<bool> {
        let value = self.variable(variable)?;
        (is_truthy(&value) || is_falsy(&value)).then(|| is_truthy(&value))
    }

    /// Warns of text that only a real request can show. `source` is what decides that text, so that
    /// a comparison can tell whether it has changed.
    pub fn warn_uncounted(&self, subject: String, message: String, source: &[impl AsRef<str>]) {
        let warning = self.cx.not_measured(subject, message, "measure a real request with --probe");
        self.cx.warn(Warning { fingerprint: Some(fingerprint(source)), ..warning });
    }

    /// What any filter should say about the files and the release. `verdict` shows each once.
    fn warn_of_faults(&self) {
        self.cx.warn_all(self.env_layers().filter_map(Layer::fault).cloned());
        let Some(version) = &self.cx.version else { return };
        let nearest = self.version.clamp(OLDEST, NEWEST);
        if Version::parse(version) != Some(nearest) {
            self.cx.remark(format!(
                "Claude Code {version} is outside the releases that were observed, so the rules of \
                 {nearest} are used; deferral-resolve --ask checks them"
            ));
        }
    }
}

pub fn is_truthy(value: &str) -> bool {
    ["1", "true", "yes", "on"].iter().any(|word| js::trim(value).eq_ignore_ascii_case(word))
}

pub fn is_falsy(value: &str) -> bool {
    ["0", "false", "no", "off"].iter().any(|word| js::trim(value).eq_ignore_ascii_case(word))
}

/// For a linked git worktree, the checkout that it belongs to. That checkout must link back, or
/// any folder could claim the trust of another.
fn main_checkout(cx: &Context) -> Option<PathBuf> {
    let text = |path: &Path| cx.own_files().config_text(path).quietly().map(|file| file.text);
    let marker = cx.repository()?.join(".git");
    let own = git_folder(cx)?;
    let back = resolved(own.join(text(&own.join("gitdir"))?.trim())).ok()?;
    let common = own.parent().filter(|folder| folder.ends_with("worktrees"))?.parent()?;
    (back == marker && common.ends_with(".git")).then(|| common.parent().map(Path::to_owned))?
}
