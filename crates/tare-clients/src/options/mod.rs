//! Which client to measure and where, as the flags and the shell say.

mod adopt;
mod cover;
mod flags;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::slice;
use std::sync::{Arc, Mutex};

use anyhow::{Context as _, anyhow, bail, ensure};
use indexmap::IndexSet;
use tare_cli::Env;
use tare_cli::files::real_path;
use tare_cli::wording::nearest;
use tare_setup::files::reach::ConfigCache;
use tare_setup::{Client, Context, Location, Setup, settings_files};
use tare_stream::Warning;

pub(crate) use self::cover::own_plugins;
pub use self::flags::{CLIENT_FLAGS, ClientFlags};
use crate::{CLIENTS, by_id, unknown};

/// The largest file of `--try`. Ten thousand deny rules take a tenth of this.
const MAX_TRY_BYTES: u64 = 4 << 20;

/// What the command line and the shell say.
#[derive(Clone, Default)]
pub struct Options {
    /// The client named with `--client`, if only one is.
    pub client: Option<&'static Client>,
    /// All that are named.
    pub clients: Vec<&'static Client>,
    /// Whether this command line has `--trust`.
    pub trust: bool,
    /// With whole paths, so that later filters find them from any folder.
    flags: ClientFlags,
    /// The files of `--try` that a client of the stream has too.
    tried_in_stream: Arc<Mutex<Vec<PathBuf>>>,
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
        let real = |path: &PathBuf| real_path(&env.folder.clone().unwrap_or_default().join(path));
        let folders = (flags.project.iter().map(|it| ("project", it)))
            .chain(flags.home.iter().map(|it| ("home", it)))
            .chain(flags.plugin_dirs.iter().map(|it| ("plugin-dir", it)));
        for (flag, given) in folders {
            ensure!(real(given).is_dir(), "--{flag}: {} is not a folder", given.display());
        }
        for (file, given) in flags.try_files.iter().map(|it| (real(it), it.display())) {
            ensure!(file.exists(), "--try: there is no file {given}");
            ensure!(
                file.is_file(),
                "--try: {given} is not a regular file; it is read more than once, so save it to a file first"
            );
            ensure!(
                file.metadata().is_ok_and(|found| found.len() <= MAX_TRY_BYTES),
                "--try: {given} is larger than the limit of {} MiB; is it a file of settings?",
                MAX_TRY_BYTES >> 20
            );
        }
        Ok(Self {
            client: flags.clients.first().copied().filter(|_| flags.clients.len() == 1),
            clients: flags.clients.clone(),
            trust: flags.trust,
            flags: ClientFlags {
                project: flags.project.as_ref().map(real),
                home: flags.home.as_ref().map(real),
                managed_dir: flags.managed_dir.as_ref().map(real),
                try_files: flags.try_files.iter().map(real).collect(),
                plugin_dirs: flags.plugin_dirs.iter().map(real).collect(),
                ..flags.clone()
            },
            shell,
            folder: env.folder.clone(),
            ..Self::default()
        })
    }

    /// The clients to measure: those that were named, or else each that is set up.
    pub fn setups(&self) -> anyhow::Result<Vec<Box<dyn Setup>>> {
        let mut measured =
            if self.clients.is_empty() { self.in_use()? } else { self.clients.clone() };
        let is_assumed = measured.is_empty();
        measured.extend(CLIENTS.first().filter(|_| is_assumed));
        self.check_used_by(&measured)?;
        let readers = |file: &Path| Vec::from_iter(measured.iter().filter(|it| it.can_try(file)));
        let open = |client: &&'static Client| {
            let mut cx = self.located(client)?;
            // A file of settings is in one client's terms, so it goes to the first that can read it.
            cx.try_files.retain(|file| readers(file).first().is_some_and(|it| it.id == client.id));
            // A folder of --plugin-dir is the user's own choice, which these are only with --trust.
            let mut plugins = IndexSet::<_>::from_iter(own_plugins(&cx).into_iter().map(|it| it.0));
            plugins.retain(|folder| !cx.plugin_dirs.contains(folder));
            cx.plugin_dirs.extend(plugins.iter().filter(|_| self.trust).cloned());
            let setup = self.resolve(cx)?;
            let (cx, title) = (setup.context(), client.title);
            // The plugins of a catalogue that cannot be read would pass for a saving.
            cover::catalogue(cx).ok(cx);
            cx.warn_all(cover::unrun_code(cx));
            if !plugins.is_empty() && !self.trust {
                let message = "the repository's own plugins are not counted; give --trust";
                cx.warn(cx.warning(message).making_a_floor());
            }
            if is_assumed {
                cx.remark(format!(
                    "no client is set up here, so {title} is assumed; name one with --client"
                ));
            }
            for file in cx.try_files.iter().filter(|file| readers(file).len() > 1) {
                let message =
                    format!("it is tried on {title} alone; name another client with --client");
                cx.warn(cx.file_warning(file, &message));
            }
            Ok(setup)
        };
        let setups = measured.iter().map(open).collect::<anyhow::Result<Vec<_>>>()?;
        if self.clients.is_empty() && !self.flags.project_only {
            warn_of_weak_signs(setups[0].context(), &measured);
        }
        Ok(setups)
    }

    /// Resolves one client, as the first filter does.
    pub fn open(&self, client: &'static Client) -> anyhow::Result<Box<dyn Setup>> {
        self.check_used_by(&[client])?;
        self.resolve(self.located(client)?)
    }

    /// The client that takes settings or servers from this file, or would if it were there.
    pub fn reader_of(&self, path: &Path) -> anyhow::Result<Option<&'static Client>> {
        for client in CLIENTS.iter().copied() {
            // `--project-only` changes what is measured, and not what the client reads.
            let flags = ClientFlags { project_only: false, ..self.flags.clone() };
            let setup = crate::open(self.located_by(&flags, client)?);
            let read = setup.settings().weakest_first().map(|layer| layer.file.path.clone());
            let usual = settings_files(&*setup).into_iter().map(|file| file.path.into());
            let is_managed = setup.context().managed_dir.iter().any(|it| path.starts_with(it));
            let is_own =
                client.levers.is_some_and(|it| it.own_files.iter().any(|end| path.ends_with(end)));
            if is_managed || is_own || read.chain(usual).any(|file| real_path(&file) == path) {
                return Ok(Some(client));
            }
        }
        Ok(None)
    }

    /// Refuses a file, a folder or an agent that the clients would not look at.
    fn check_used_by(&self, measured: &[&Client]) -> anyhow::Result<()> {
        let titles = Vec::from_iter(measured.iter().map(|client| client.title)).join(" or ");
        for file in &self.flags.try_files {
            ensure!(
                measured.iter().any(|client| client.can_try(file)),
                "--try: {} is not in a format in which {titles} keeps its settings; name the \
                 file's client with --client. A name that ends in .toml is read as TOML, and any \
                 other as JSON",
                file.display()
            );
        }
        ensure!(
            self.flags.agent.is_none() || measured.iter().all(|client| client.takes_agent),
            "--agent applies only to Claude Code; give --client claude-code"
        );
        ensure!(
            self.flags.plugin_dirs.is_empty() || measured.iter().any(|it| it.takes_plugin_dirs),
            "--plugin-dir does not apply to {titles}; name the plugin's client with --client"
        );
        Ok(())
    }

    /// Finds the client's release, opens it, and asks it for its model.
    fn resolve(&self, mut cx: Context) -> anyhow::Result<Box<dyn Setup>> {
        if cx.version.is_none() && !cx.project_only {
            let installed = cx.client.installation.and_then(|program| program.release(&cx));
            cx.version = installed.or_else(|| tare_setup::own_load::learned::newest_release(&cx));
        }
        let mut setup = open_with_tried(cx)?;
        let model = setup.model(self.flags.model.as_deref());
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
        for name in self.flags.set.keys().filter(is_idle).filter(|_| cx.client.id != unknown().id) {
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
        self.located_by(&self.flags, client)
    }

    fn located_by(&self, flags: &ClientFlags, client: &'static Client) -> anyhow::Result<Context> {
        let project = flags.project.clone().or(self.folder.clone());
        let project = project.context("cannot find this folder; give --project")?;
        let shell_home = self.shell.get("HOME").filter(|home| !home.is_empty());
        let home = flags.home.clone().or(shell_home.map(|home| real_path(home.as_ref())));
        if home.is_none() && !flags.project_only && client.id != unknown().id {
            bail!("HOME is not set; give --home DIR, or --project-only");
        }
        let managed_dir = flags.managed_dir.clone().or(client.managed_dir.map(PathBuf::from));
        Ok(Context {
            client,
            version: flags.versions.of(client),
            model: None,
            context_window: None,
            project,
            home: home.filter(|_| !flags.project_only),
            managed_dir: managed_dir.filter(|_| !flags.project_only),
            project_only: flags.project_only,
            trust: flags.trust,
            recorded_trust: Default::default(),
            offered: Default::default(),
            settled: Default::default(),
            agent: flags.agent.clone(),
            headless: flags.headless,
            try_files: flags.try_files.clone(),
            plugin_dirs: flags
                .plugin_dirs
                .iter()
                .filter(|_| client.takes_plugin_dirs)
                .cloned()
                .collect(),
            paths_from_stream: false,
            set: flags.set.clone(),
            shell: self.shell.clone(),
            cache: self.cache.clone(),
            warnings: Default::default(),
            settings_faults: Vec::new(),
        })
    }
}

/// Opens a client. A file of `--try` that was not applied would look like one that changes nothing.
fn open_with_tried(cx: Context) -> anyhow::Result<Box<dyn Setup>> {
    let setup = crate::open(cx);
    let cx = setup.context();
    let is_tried = |path: &String| cx.try_files.iter().any(|file| file == path);
    match cx.settings_faults.iter().find(|it| it.floor && it.path.as_ref().is_some_and(is_tried)) {
        Some(fault) => bail!("--try: {}", fault.message),
        None => Ok(setup),
    }
}

fn named_client(id: &str) -> anyhow::Result<&'static Client> {
    by_id(id).ok_or_else(|| {
        let ids: Vec<_> = CLIENTS.iter().map(|client| client.id).collect();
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
        let is_there =
            |file: &&'static &str| Location::Downward(slice::from_ref(file)).is_there(cx);
        if let Some(file) = client.weak_signs.iter().find(is_there) {
            cx.remark(format!(
                "the project has {file}, but nothing else shows that {} is in use, so it is not \
                 measured; if it is, measure it with --client {}",
                client.title, client.id
            ));
        }
    }
}
