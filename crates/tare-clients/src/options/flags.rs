//! The flags that say which client to measure and where, and their values.

use std::path::PathBuf;

use anyhow::{anyhow, ensure};
use indexmap::IndexMap;
use tare_cli::flags::{Args, Flag, shared};
use tare_setup::Client;

use super::named_client;
use crate::CLIENTS;

/// The flags of every filter that looks at a client's files.
pub const CLIENT_FLAGS: &[Flag] = &shared([
    Flag::value("client", "ID", "Measure this client, or all, instead of each one that is set up.")
        .repeats(),
    Flag::value(
        "client-version",
        "V",
        "Apply the rules of this release, not the installed one. ID=V names it for one client.",
    )
    .repeats(),
    Flag::value("model", "M", "Assume this model, not the one in the client's settings."),
    Flag::value("project", "DIR", "The folder in which the client starts. Default: this one."),
    Flag::value("home", "DIR", "The home folder. Default: $HOME."),
    Flag::value(
        "managed-dir",
        "DIR",
        "The folder of the settings that an organisation manages. Default: where the client looks.",
    ),
    Flag::switch(
        "project-only",
        "Count only what is in the repository, so that every machine gets the same numbers. This \
         leaves out the home folder, managed settings, personal files that are not checked in, \
         folders above the repository, the shell's variables and the installed version.",
    ),
    Flag::switch(
        "trust",
        "Trust the project: start its servers, and read the files that it links to outside itself.",
    ),
    Flag::value(
        "set",
        "NAME=VALUE",
        "Measure as if this environment variable had this value, whatever else sets it.",
    )
    .repeats(),
    Flag::value(
        "agent",
        "NAME",
        "Measure what this subagent of Claude Code is sent, in place of the main conversation.",
    ),
    Flag::switch("headless", "Measure a run without a terminal, such as claude -p."),
    Flag::value(
        "try",
        "FILE",
        "Measure as if the settings in this file were added to yours, as claude --settings adds \
         them. The file cannot approve a server or a hook.",
    )
    .repeats(),
    Flag::value(
        "plugin-dir",
        "DIR",
        "Count the plugin in this folder, in place of any other of its name.",
    )
    .repeats(),
]);

/// The values of [`CLIENT_FLAGS`]. Paths are as they were typed.
#[derive(Clone, Default)]
#[expect(missing_docs, reason = "each field is a flag of the table")]
pub struct ClientFlags {
    pub clients: Vec<&'static Client>,
    pub versions: Versions,
    pub model: Option<String>,
    pub project: Option<PathBuf>,
    pub home: Option<PathBuf>,
    pub managed_dir: Option<PathBuf>,
    pub project_only: bool,
    pub trust: bool,
    pub set: IndexMap<String, String>,
    pub agent: Option<String>,
    pub headless: bool,
    pub try_files: Vec<PathBuf>,
    pub plugin_dirs: Vec<PathBuf>,
}

impl ClientFlags {
    /// Looks at no file.
    pub fn read(args: &Args) -> anyhow::Result<Self> {
        let assignment = |text: String| match text.split_once('=') {
            Some((name, value)) if !name.is_empty() => Ok((name.to_owned(), value.to_owned())),
            _ => Err(anyhow!("--set takes NAME=VALUE, such as ENABLE_TOOL_SEARCH=false")),
        };
        let mut clients = IndexMap::new();
        for id in args.texts("client")? {
            let named = if id == "all" { CLIENTS.to_vec() } else { vec![named_client(&id)?] };
            clients.extend(named.into_iter().map(|client| (client.id, client)));
        }
        Ok(Self {
            clients: clients.into_values().collect(),
            versions: Versions::from_args(args)?,
            model: args.text("model")?,
            project: args.path("project"),
            home: args.path("home"),
            managed_dir: args.path("managed-dir"),
            project_only: args.has("project-only"),
            trust: args.has("trust"),
            set: args.texts("set")?.into_iter().map(assignment).collect::<anyhow::Result<_>>()?,
            agent: args.text("agent")?,
            headless: args.has("headless"),
            try_files: args.paths("try"),
            plugin_dirs: args.paths("plugin-dir"),
        })
    }
}

/// The releases that `--client-version` names: each, and the client that it is for, if only one.
#[derive(Clone, Default)]
pub struct Versions(Vec<(Option<&'static str>, String)>);

impl Versions {
    pub fn from_args(args: &Args) -> anyhow::Result<Self> {
        let mut all = Self::default();
        for text in args.texts("client-version")? {
            match text.split_once('=') {
                Some((id, version)) => all.add(Some(id), version)?,
                None => all.add(None, &text)?,
            }
        }
        Ok(all)
    }

    /// Names the release of the client with this id, or of every client.
    pub fn add(&mut self, id: Option<&str>, version: &str) -> anyhow::Result<()> {
        let client = id.map(named_client).transpose()?.map(|client| client.id);
        ensure!(
            version.starts_with(|first: char| first.is_ascii_digit()),
            "--client-version takes a release number, such as 2.1.358 or claude-code=2.1.358"
        );
        ensure!(
            self.0.iter().all(|(other, earlier)| *other != client || earlier == version),
            "--client-version is given twice with different values; keep one, or write ID=V"
        );
        self.0.push((client, version.to_owned()));
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The release that was named for this client, or else for every client.
    pub fn of(&self, client: &Client) -> Option<String> {
        let named = |id| self.0.iter().find(|(other, _)| *other == id);
        Some(named(Some(client.id)).or(named(None))?.1.clone())
    }

    pub fn for_all(version: Option<String>) -> Self {
        Self(version.into_iter().map(|version| (None, version)).collect())
    }
}
