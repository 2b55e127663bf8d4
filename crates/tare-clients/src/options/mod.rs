//! Which client to measure and where, as the flags and the shell say.

mod additions;
mod adopt;
mod cover;
mod flags;
mod own_files;
mod versions;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use anyhow::{Context as _, anyhow, bail};
use indexmap::IndexMap;
use tare_cli::Env;
use tare_cli::files::real_path;
use tare_cli::wording::nearest;
use tare_setup::files::places;
use tare_setup::files::reach::ConfigCache;
use tare_setup::{Client, Context, Setup};
use tare_stream::Warning;

use self::additions::Additions;
pub use self::flags::{CLIENT_FLAGS, ClientFlags};
use self::versions::Versions;
use crate::{CLIENTS, by_id, unknown};

/// What the command line and the shell say.
#[derive(Clone, Default)]
pub struct Options {
    /// The client named with `--client`, if only one is.
    pub client: Option<&'static Client>,
    /// All that are named.
    pub clients: Vec<&'static Client>,
    /// Whether this command line has `--trust`.
    pub trust: bool,
    versions: Versions,
    model: Option<String>,
    project: Option<PathBuf>,
    home: Option<PathBuf>,
    managed_dir: Option<PathBuf>,
    project_only: bool,
    additions: Additions,
    /// The files of `--try` that a client of the stream has too.
    tried_in_stream: Arc<Mutex<Vec<PathBuf>>>,
    set: IndexMap<String, String>,
    shell: BTreeMap<String, String>,
    /// The working folder, unless it has been deleted.
    folder: Option<PathBuf>,
    cache: ConfigCache,
}

impl Options {
    /// The flags, with the variables and the working folder of `env`.
    pub fn new(flags: &ClientFlags, env: &Env) -> anyhow::Result<Self> {
        let lossy = |text: &std::ffi::OsString| text.to_string_lossy().into_owned();
        let shell = env.variables.iter().map(|(name, value)| (lossy(name), lossy(value))).collect();
        let real = |path: PathBuf| real_path(&env.folder.clone().unwrap_or_default().join(path));
        let existing = |flag: &str, path: &Option<PathBuf>| match path.clone() {
            Some(path) if !real(path.clone()).is_dir() => {
                Err(anyhow!("--{flag}: {} is not a folder", path.display()))
            }
            path => Ok(path.map(real)),
        };
        Ok(Self {
            client: flags.clients.first().copied().filter(|_| flags.clients.len() == 1),
            clients: flags.clients.clone(),
            trust: flags.trust,
            versions: flags.versions.clone(),
            model: flags.model.clone(),
            project: existing("project", &flags.project)?,
            home: existing("home", &flags.home)?,
            managed_dir: flags.managed_dir.clone().map(real),
            project_only: flags.project_only,
            additions: Additions::new(flags, real)?,
            tried_in_stream: Arc::default(),
            set: flags.set.clone(),
            shell,
            folder: env.folder.clone(),
            cache: ConfigCache::default(),
        })
    }

    /// The clients to measure: those that were named, or else each that is set up.
    pub fn setups(&self) -> anyhow::Result<Vec<Box<dyn Setup>>> {
        let mut measured =
            if self.clients.is_empty() { self.in_use()? } else { self.clients.clone() };
        let is_assumed = measured.is_empty();
        measured.extend(CLIENTS.first().filter(|_| is_assumed));
        self.additions.check_used_by(&measured)?;
        let open = |client: &&'static Client| {
            let mut additions = self.additions.for_client(client, &measured);
            // A folder of --plugin-dir is the user's own choice, which these are only with --trust.
            let mut plugins = cover::own_plugins(&self.located(client)?);
            plugins.retain(|folder| !additions.plugin_dirs.contains(folder));
            additions.plugin_dirs.extend(plugins.iter().filter(|_| self.trust).cloned());
            let setup = Self { additions, ..self.clone() }.open(client)?;
            let (cx, title) = (setup.context(), client.title);
            // The plugins of a catalogue that cannot be read would pass for a saving.
            cover::catalogue(cx).ok(cx);
            if !plugins.is_empty() && !self.trust {
                let message = "the repository's own plugins are not counted; give --trust";
                cx.warn(cx.warning(message).making_a_floor());
            }
            if is_assumed {
                let message = format!(
                    "no client is set up here, so {title} is assumed; name one with --client"
                );
                cx.warn(cx.warning(message));
            }
            let is_shared =
                |file: &&PathBuf| measured.iter().filter(|it| it.can_try(file)).count() > 1;
            for file in cx.try_files.iter().filter(is_shared) {
                let message =
                    format!("it is tried on {title} alone; name another client with --client");
                cx.warn(cx.file_warning(file, &message));
            }
            Ok(setup)
        };
        let setups = measured.iter().map(open).collect::<anyhow::Result<Vec<_>>>()?;
        if let Some(first) =
            setups.first().filter(|_| self.clients.is_empty() && !self.project_only)
        {
            warn_of_weak_signs(first.context(), &measured);
        }
        Ok(setups)
    }

    /// Resolves one client, as the first filter does.
    pub fn open(&self, client: &'static Client) -> anyhow::Result<Box<dyn Setup>> {
        self.additions.check_used_by(&[client])?;
        let mut cx = self.located(client)?;
        if cx.version.is_none() && !cx.project_only {
            let installed = client.installation.and_then(|program| program.release(&cx));
            cx.version = installed.or_else(|| tare_setup::own_load::learned::newest_release(&cx));
        }
        let mut setup = crate::open(cx);
        additions::check_applied(setup.context())?;
        let model = setup.model(self.model.as_deref());
        let cx = setup.context_mut();
        (cx.model, cx.context_window) = (model.id, model.context_window);
        self.warn_of_idle_what_ifs(cx);
        setup.check()?;
        Ok(setup)
    }

    /// A misspelt variable, or a setting that was taken for one, would seem to save nothing.
    fn warn_of_idle_what_ifs(&self, cx: &Context) {
        let clients = if self.clients.is_empty() { CLIENTS } else { &self.clients };
        let is_idle = |name: &&String| !clients.iter().any(|client| client.obeys(name));
        for name in self.set.keys().filter(is_idle).filter(|_| cx.client.id != unknown().id) {
            let known =
                clients.iter().flat_map(|it| it.variables.iter().chain(it.loading_variables));
            let guess =
                nearest(name, known.copied()).map(|name| format!(" (did you mean {name}?)"));
            let message = format!(
                "--set {name}: the client is not known to read this variable{}, so only servers \
                 and hooks get it. To change a setting, put it in a file \
                 and give --try FILE",
                guess.unwrap_or_default()
            );
            cx.warn(Warning { message, ..Warning::default() });
        }
    }

    fn located(&self, client: &'static Client) -> anyhow::Result<Context> {
        let project = match &self.project {
            Some(project) => project.clone(),
            None => self.folder.clone().context("cannot find this folder; give --project")?,
        };
        let shell_home = self.shell.get("HOME");
        let shell_home =
            shell_home.filter(|home| !home.is_empty()).map(|home| real_path(home.as_ref()));
        let home = self.home.clone().or(shell_home);
        if home.is_none() && !self.project_only && client.id() != unknown().id() {
            bail!("HOME is not set; give --home DIR, or --project-only");
        }
        let managed_dir = self.managed_dir.clone().or(client.managed_dir.map(PathBuf::from));
        Ok(Context {
            client,
            version: self.versions.of(client),
            model: None,
            context_window: None,
            project,
            home: home.filter(|_| !self.project_only),
            managed_dir: managed_dir.filter(|_| !self.project_only),
            project_only: self.project_only,
            trust: self.trust,
            offered: Default::default(),
            settled: Default::default(),
            agent: self.additions.agent.clone(),
            headless: self.additions.headless,
            try_files: self.additions.try_files.clone(),
            plugin_dirs: self.additions.plugin_dirs.clone(),
            paths_from_stream: false,
            set: self.set.clone(),
            shell: self.shell.clone(),
            cache: self.cache.clone(),
            warnings: Default::default(),
            settings_faults: Vec::new(),
        })
    }
}

fn named_client(id: &str) -> anyhow::Result<&'static Client> {
    by_id(id).ok_or_else(|| {
        let ids: Vec<_> = CLIENTS.iter().map(|client| client.id()).collect();
        let guess = nearest(id, ids.iter().copied()).map(|id| format!("did you mean {id}? "));
        anyhow!(
            "unknown client {id}; {}The clients are {}",
            guess.unwrap_or_default(),
            ids.join(", ")
        )
    })
}

/// Names each client that the project has instructions for, and that is not measured.
fn warn_of_weak_signs(cx: &Context, measured: &[&Client]) {
    for client in CLIENTS.iter().filter(|it| measured.iter().all(|other| other.id != it.id)) {
        if let Some(file) = client.weak_signs.iter().find(|file| places::any_sign(cx, &[], &[file]))
        {
            cx.warn(cx.warning(format!(
                "the project has {file}, but nothing else shows that {} is in use, so it is not \
                 measured; if it is, measure it with --client {}",
                client.title, client.id
            )));
        }
    }
}
