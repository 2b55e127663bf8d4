//! The servers that are to be measured, grouped by client.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use indexmap::IndexSet;
use tare_setup::{Disposition, Launch, ServerEntry, Setup, host_of};
use tare_stream::Warning;

use crate::capture::Capture;
use crate::inquiry::Inquiry;
use crate::secrets::program_name;

/// One client and its servers.
pub struct ClientServers {
    pub setup: Box<dyn Setup>,
    /// Whether its `client` record came from an earlier stage.
    pub in_stream: bool,
    pub warnings: Vec<Warning>,
    pub targets: Vec<Target>,
    /// The names of its servers, those that an earlier stage has written too.
    pub(super) names: HashSet<String>,
}

/// One server to measure.
pub struct Target {
    pub entry: ServerEntry,
    /// What was saved of it, which is used in place of the entry's plan.
    pub saved: Option<Capture>,
    /// The file of `--stand-in`, if that is where `saved` comes from.
    pub stand_in: Option<PathBuf>,
}

impl From<ServerEntry> for Target {
    fn from(entry: ServerEntry) -> Self {
        Self { entry, saved: None, stand_in: None }
    }
}

impl Target {
    pub(super) fn saved(name: &str, capture: Capture) -> Self {
        let plan = Disposition::Unusable("it was read from a file".to_owned());
        Self { saved: Some(capture), ..ServerEntry::given(name, plan).into() }
    }

    /// How the client of `setup` would ask it, if it is to be asked.
    pub fn inquiry(&self, setup: &dyn Setup) -> Option<Inquiry> {
        match (&self.saved, &self.entry.plan) {
            (None, Disposition::Start(launch)) => {
                Some(Inquiry::new(setup, &self.entry.name, launch))
            }
            _ => None,
        }
    }
}

impl ClientServers {
    pub(super) fn new(setup: Box<dyn Setup>) -> Self {
        let warnings = setup.context().take_warnings();
        Self { setup, in_stream: false, warnings, targets: vec![], names: HashSet::new() }
    }

    /// What must be asked, once for each entry.
    pub fn inquiries(&self) -> impl Iterator<Item = Inquiry> {
        self.targets.iter().filter_map(|target| target.inquiry(&*self.setup))
    }

    /// Adds the servers that the client was asked for, after what it had to say of them.
    pub(super) fn add_entries(&mut self, entries: Vec<ServerEntry>) {
        self.warnings.extend(self.setup.context().take_warnings());
        entries.into_iter().for_each(|entry| self.add(entry));
    }

    pub(super) fn add(&mut self, target: impl Into<Target>) {
        let mut target = target.into();
        let entry = &mut target.entry;
        if let Disposition::Start(launch) = &mut entry.plan
            && let Some(env) = environment(launch)
        {
            env.extend(
                self.setup.context().what_ifs().map(|(name, value)| (name.into(), value.into())),
            );
        }
        // Later filters tell a client's servers apart by name.
        let (wanted, mut count) = (entry.name.clone(), 1);
        while !self.names.insert(entry.name.clone()) {
            count += 1;
            entry.name = format!("{wanted}-{count}");
        }
        if count > 1 {
            let message = format!("two servers are called {wanted}, so one is {}", entry.name);
            self.warnings.push(self.setup.context().warning(message).about_server(&entry.name));
        }
        self.targets.push(target);
    }
}

fn environment(launch: &mut Launch) -> Option<&mut BTreeMap<String, String>> {
    match launch {
        Launch::Stdio(program) => Some(&mut program.env),
        Launch::Remote(remote) => remote.headers_helper.as_mut().map(|helper| &mut helper.env),
    }
}

/// An entry named after its host or program. A path, query or argument may be a secret.
pub(super) fn unnamed(launch: Launch) -> ServerEntry {
    let name = match &launch {
        Launch::Stdio(program) => Some(program_name(&program.command).to_owned()),
        Launch::Remote(remote) => host_of(&remote.url),
    };
    let name = name.filter(|name| !name.is_empty());
    ServerEntry::given(name.as_deref().unwrap_or("server"), Disposition::Start(launch))
}

/// Lists the servers' names, for the end of a message about a name that is not among them.
pub fn the_servers(groups: &[ClientServers]) -> String {
    let targets = groups.iter().flat_map(|group| &group.targets);
    let names = Vec::from_iter(targets.map(|it| &*it.entry.name).collect::<IndexSet<_>>());
    let names = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
    format!("the servers are: {names}")
}
