//! The flags that say which client to measure and where, and their agreement with the stream.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, anyhow, bail};
use indexmap::IndexMap;
use tare_stream::flags::{Args, Flag};
use tare_stream::text::nearest;
use tare_stream::{ClientRecord, Record, Warning};

use crate::context::without_secrets;
use crate::registry::{CLIENTS, by_id, unknown};
use crate::{Client, Context};

/// The flags of every filter that looks at a client's files.
pub const CLIENT_FLAGS: &[Flag] = &[
    Flag::value("client", "ID", "Measure this client, instead of each one that is set up."),
    Flag::value("client-version", "V", "Apply the rules of this release, not the installed one."),
    Flag::value("model", "M", "Assume this model, not the one in the client's settings."),
    Flag::value("project", "DIR", "The folder in which the client starts. Default: this one."),
    Flag::value("home", "DIR", "The home folder. Default: $HOME."),
    Flag::value("managed-dir", "DIR", "The folder of managed settings. Default: the client's."),
    Flag::switch(
        "project-only",
        "Get the same numbers on every machine: read nothing from home, managed or local files, \
         folders above the repository or the shell's client variables, and detect no version.",
    ),
    Flag::switch("trust", "Vouch for the project: start its servers and follow its links."),
    Flag::value(
        "set",
        "NAME=VALUE",
        "Suppose that a variable has this value, whatever else sets it.",
    )
    .repeats(),
];

/// What the command line and the shell say.
#[derive(Clone, Default)]
pub struct Options {
    /// The client named with `--client`.
    pub client: Option<&'static dyn Client>,
    /// Whether this command line has `--trust`.
    pub trust: bool,
    version: Option<String>,
    model: Option<String>,
    project: Option<PathBuf>,
    home: Option<PathBuf>,
    managed_dir: Option<PathBuf>,
    project_only: bool,
    set: IndexMap<String, String>,
    shell: BTreeMap<String, String>,
}

impl Options {
    /// Reads [`CLIENT_FLAGS`] and this process's environment.
    pub fn from_args(args: &Args) -> anyhow::Result<Self> {
        let lossy = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
        Self::new(
            args,
            std::env::vars_os().map(|(name, value)| (lossy(name), lossy(value))).collect(),
        )
    }

    /// Reads [`CLIENT_FLAGS`], with `shell` as the environment.
    pub fn new(args: &Args, shell: BTreeMap<String, String>) -> anyhow::Result<Self> {
        let assignment = |text: String| match text.split_once('=') {
            Some((name, value)) if !name.is_empty() => Ok((name.to_owned(), value.to_owned())),
            _ => Err(anyhow!("--set takes NAME=VALUE")),
        };
        let existing = |flag: &str| -> anyhow::Result<Option<PathBuf>> {
            match args.path(flag) {
                Some(path) if !path.is_dir() => {
                    bail!("--{flag}: {} is not a folder", path.display())
                }
                path => Ok(path.as_deref().map(resolved)),
            }
        };
        let version = args.text("client-version")?;
        if version
            .as_ref()
            .is_some_and(|version| !version.starts_with(|c: char| c.is_ascii_digit()))
        {
            bail!("--client-version takes a release number, such as 2.1.358");
        }
        Ok(Self {
            client: args.text("client")?.as_deref().map(named_client).transpose()?,
            trust: args.has("trust"),
            version,
            model: args.text("model")?,
            project: existing("project")?,
            home: existing("home")?,
            managed_dir: args.path("managed-dir").as_deref().map(resolved),
            project_only: args.has("project-only"),
            set: args.texts("set")?.into_iter().map(assignment).collect::<anyhow::Result<_>>()?,
            shell,
        })
    }

    /// The clients to measure: the one that was named, or else each that is set up.
    pub fn contexts(&self, warnings: &mut Vec<Warning>) -> anyhow::Result<Vec<Context>> {
        if let Some(client) = self.client {
            return Ok(vec![self.context(client)?]);
        }
        let mut found = Vec::new();
        for client in CLIENTS {
            if client.is_set_up(&self.located(*client)?) {
                found.push(self.context(*client)?);
            }
        }
        if found.is_empty() {
            let assumed = self.context(CLIENTS.first().copied().unwrap_or(unknown()))?;
            warnings.push(assumed.warning(format!(
                "no client is set up here, so {} is assumed; name one with --client",
                assumed.client.title()
            )));
            found.push(assumed);
        }
        Ok(found)
    }

    /// Resolves one client, as the first filter does.
    pub fn context(&self, client: &'static dyn Client) -> anyhow::Result<Context> {
        let mut cx = self.located(client)?;
        if cx.version.is_none() && !cx.project_only {
            cx.version = client.installed_version(&cx);
        }
        let model = client.model(&cx, self.model.as_deref());
        (cx.model, cx.context_window) = (model.id, model.context_window);
        Ok(cx)
    }

    fn located(&self, client: &'static dyn Client) -> anyhow::Result<Context> {
        let project = match &self.project {
            Some(project) => project.clone(),
            None => std::env::current_dir().context("cannot find this folder; give --project")?,
        };
        let shell_home = ["HOME", "USERPROFILE"].iter().find_map(|name| self.shell.get(*name));
        let shell_home =
            shell_home.filter(|home| !home.is_empty()).map(|home| resolved(home.as_ref()));
        let home = self.home.clone().or(shell_home);
        if home.is_none() && !self.project_only && client.id() != unknown().id() {
            bail!("HOME is not set; give --home DIR, or --project-only");
        }
        let managed_dir = self.managed_dir.clone().or(client.managed_dir().map(PathBuf::from));
        Ok(Context {
            client,
            version: self.version.clone(),
            model: None,
            context_window: None,
            project,
            home: home.filter(|_| !self.project_only),
            managed_dir: managed_dir.filter(|_| !self.project_only),
            project_only: self.project_only,
            trust: self.trust,
            set: self.set.clone(),
            shell: self.shell.clone(),
        })
    }

    /// Takes up a client from the stream. A flag may fill a gap in it, and may not contradict it.
    pub fn adopt(&self, record: &ClientRecord) -> anyhow::Result<Context> {
        agree("--client", self.client.map(Client::id), Some(&*record.client))?;
        if self.project_only && !record.project_only {
            bail!("--project-only contradicts the stream; give it to the first filter");
        }
        let folder = |flag, given: &Option<PathBuf>, said: &Option<String>| {
            let said = said.as_deref().map(|said| resolved(said.as_ref()));
            let shown = |path: &PathBuf| path.display().to_string();
            agree(flag, given.as_ref().map(shown), said.as_ref().map(shown))?;
            anyhow::Ok(said.or(given.clone()))
        };
        let mut merged = Self {
            version: agree("--client-version", self.version.clone(), record.version.clone())?,
            project: folder("--project", &self.project, &record.project)?,
            home: folder("--home", &self.home, &record.home)?,
            managed_dir: folder("--managed-dir", &self.managed_dir, &record.managed_dir)?,
            project_only: record.project_only,
            trust: self.trust || record.trust,
            ..self.clone()
        };
        // A stream from a later release may name a client that this one does not know.
        let client = by_id(&record.client).unwrap_or(unknown());
        for (name, said) in record.set.iter().filter(|(name, _)| client.obeys(name)) {
            let given = merged.set.entry(name.clone()).or_insert_with(|| said.clone());
            if without_secrets(name, given) != *said {
                bail!("--set {name} contradicts the stream; give it to the first filter alone");
            }
        }
        let mut cx = merged.located(client)?;
        let model = client.model(&cx, self.model.as_deref().or(record.model.as_deref()));
        cx.model =
            agree("--model", model.id.filter(|_| self.model.is_some()), record.model.clone())?;
        if cx.model.is_none() {
            cx.model = client.model(&cx, None).id;
        }
        cx.context_window = record.context_window.or(model.context_window);
        self.check_what_ifs(&cx)?;
        Ok(cx)
    }

    /// [`Self::adopt`] for a `client` record that is passed on: the gaps that were filled, and any
    /// new what-if, are written into it for later filters.
    pub fn adopt_and_complete(&self, record: &mut Record) -> anyhow::Result<Context> {
        let said: ClientRecord = record.view()?;
        let cx = self.adopt(&said)?;
        let now = cx.record();
        if (&now.version, &now.model, now.context_window)
            != (&said.version, &said.model, said.context_window)
        {
            record.set("version", &now.version)?;
            record.set("model", &now.model)?;
            record.set("context_window", &now.context_window)?;
        }
        if !now.set.is_empty() {
            record.set("set", &now.set)?;
        }
        Ok(cx)
    }

    /// Whether a context's home, and any folder or address that a what-if moves, come from this
    /// command line or the shell, and not merely from a stream.
    pub fn vouches_for(&self, cx: &Context) -> bool {
        let is_place = |name: &str| name.ends_with("_DIR") || name.ends_with("_URL");
        let moved =
            cx.set.iter().any(|(name, value)| is_place(name) && self.set.get(name) != Some(value));
        !moved && self.located(cx.client).is_ok_and(|own| own.home == cx.home)
    }

    /// Resolves a client that a stream's items name, and that has no `client` record there.
    pub fn first_sight(&self, id: &str) -> anyhow::Result<Context> {
        agree("--client", self.client.map(Client::id), Some(id))?;
        self.context(by_id(id).unwrap_or(unknown()))
    }

    /// Earlier stages worked from the stream's model, so a later what-if may not move it.
    fn check_what_ifs(&self, cx: &Context) -> anyhow::Result<()> {
        for name in self.set.keys() {
            let mut without = cx.clone();
            without.set.shift_remove(name);
            let (before, after) = (cx.client.model(&without, None), cx.client.model(cx, None));
            let other_model = before.id != after.id && after.id != cx.model;
            let window = |at: &Context| cx.client.model(at, cx.model.as_deref()).context_window;
            if other_model || (window(&without) != window(cx) && window(cx) != cx.context_window) {
                bail!(
                    "--set {name} changes the stream's model or window; give it to the first filter"
                );
            }
        }
        Ok(())
    }
}

fn agree<T: PartialEq + Display>(
    flag: &str,
    given: Option<T>,
    said: Option<T>,
) -> anyhow::Result<Option<T>> {
    match (given, said) {
        (Some(given), Some(said)) if given != said => {
            bail!(
                "{flag} {given} contradicts the stream, which has {said}; give it to the first filter"
            )
        }
        (given, said) => Ok(said.or(given)),
    }
}

fn named_client(id: &str) -> anyhow::Result<&'static dyn Client> {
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

fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_else(|_| path.to_owned())
}

/// The host name of a URL, which is all of it that may be shown.
pub fn host_of(url: &str) -> Option<String> {
    Some(url::Url::parse(url.trim()).ok()?.host_str()?.to_owned())
}
