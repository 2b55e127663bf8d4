//! Takes up a client that an earlier filter resolved, and refuses flags that contradict it.

use std::fmt::Display;
use std::path::PathBuf;
use std::sync::PoisonError;

use anyhow::{bail, ensure};
use serde_json::json;
use tare_cli::files::real_path;
use tare_setup::context::without_secrets;
use tare_setup::{Client, Context, Setup};
use tare_stream::{ClientRecord, Record};

use super::flags::Versions;
use super::{ClientFlags, Options, open_with_tried};
use crate::{by_id, unknown};

/// How the names end of the variables that send a client to another file, folder or address, or
/// make it trust one.
const PLACE_ENDINGS: [&str; 8] =
    ["_CONFIG", "_DIR", "_DIRS", "_HOME", "_MD", "_PATH", "_TRUST_WORKSPACE", "_URL"];

/// The fields of a `client` record that a later filter may add to.
const FILLED_LATER: [&str; 8] =
    ["version", "model", "context_window", "agent", "headless", "try", "plugin_dirs", "set"];

impl Options {
    /// Takes up a client from the stream. A flag may fill a gap in it, and may not contradict it.
    pub fn adopt(&self, record: &ClientRecord) -> anyhow::Result<Box<dyn Setup>> {
        let ours = &self.flags;
        self.check_named(&record.client)?;
        if ours.project_only && !record.project_only {
            bail!("--project-only contradicts the stream; give it to the first filter");
        }
        // A stream from a later release may name a client that this one does not know.
        let client = by_id(&record.client).unwrap_or(unknown());
        let folder = |flag, given: &Option<PathBuf>, said: &Option<String>| {
            let said = said.as_deref().map(|said| real_path(said.as_ref()));
            let shown = |path: &PathBuf| path.display().to_string();
            agree(flag, given.as_ref().map(shown), said.as_ref().map(shown))?;
            anyhow::Ok(said.or(given.clone()))
        };
        let additions = self.additions(client, record)?;
        let version = agree("--client-version", ours.versions.of(client), record.version.clone())?;
        let mut merged = ClientFlags {
            versions: Versions::for_all(version),
            project: folder("--project", &ours.project, &record.project)?,
            home: folder("--home", &ours.home, &record.home)?,
            managed_dir: folder("--managed-dir", &ours.managed_dir, &record.managed_dir)?,
            project_only: record.project_only,
            trust: self.trust || record.trust,
            ..additions
        };
        for (name, said) in record.set.iter().filter(|(name, _)| client.obeys(name)) {
            let given = merged.set.entry(name.clone()).or_insert_with(|| said.clone());
            if without_secrets(name, given) != *said {
                bail!("--set {name} contradicts the stream; give it to the first filter alone");
            }
        }
        let mut cx = self.located_by(&merged, client)?;
        cx.paths_from_stream = has_more(&cx.try_files, &ours.try_files)
            || has_more(&cx.plugin_dirs, &ours.plugin_dirs);
        self.check_tried(&cx)?;
        let mut setup = open_with_tried(cx)?;
        let model = setup.model(ours.model.as_deref().or(record.model.as_deref()));
        let asked = model.id.clone().filter(|_| ours.model.is_some());
        let cx = setup.context_mut();
        cx.model = agree("--model", asked, record.model.clone())?.or(model.id);
        cx.context_window = record.context_window.or(model.context_window);
        self.warn_of_idle_what_ifs(cx);
        self.check_what_ifs(&*setup)?;
        setup.check()?;
        Ok(setup)
    }

    /// [`Self::adopt`] for a `client` record that is passed on: the gaps that were filled, and any
    /// new what-if, are written into it for later filters.
    pub fn adopt_and_complete(&self, record: &mut Record) -> anyhow::Result<Box<dyn Setup>> {
        let said: ClientRecord = record.view()?;
        let setup = self.adopt(&said)?;
        let (now, said) = (json!(setup.context().record()), json!(said));
        for key in
            FILLED_LATER.into_iter().filter(|key| now[key] != said[key] && !now[key].is_null())
        {
            record.set(key, &now[key])?;
        }
        Ok(setup)
    }

    /// Whether the project's own commands may be run: this command line has `--trust`, or the
    /// client has the project on record as trusted. A stream could name a home of its own making,
    /// so only ours can hold that record.
    pub fn trusts(&self, setup: &dyn Setup) -> bool {
        self.trust || self.vouches_for(setup.context()) && setup.has_recorded_trust()
    }

    /// Whether a context's home, and any file, folder or address that a what-if names, come from
    /// this command line or the shell, and not merely from a stream.
    fn vouches_for(&self, cx: &Context) -> bool {
        let is_place = |name: &str| PLACE_ENDINGS.iter().any(|ending| name.ends_with(ending));
        let moved = cx
            .set
            .iter()
            .any(|(name, value)| is_place(name) && self.flags.set.get(name) != Some(value));
        !moved
            && !cx.paths_from_stream
            && self.located(cx.client).is_ok_and(|own| own.home == cx.home)
    }

    /// Resolves a client that a stream's items name, and that has no `client` record there.
    pub fn first_sight(&self, id: &str) -> anyhow::Result<Box<dyn Setup>> {
        self.check_named(id)?;
        self.open(by_id(id).unwrap_or(unknown()))
    }

    /// A client of the stream must be among those of `--client`, if that is given.
    fn check_named(&self, id: &str) -> anyhow::Result<()> {
        let named = self.clients.iter().find(|it| it.id == id).or(self.clients.first());
        agree("--client", named.map(|it| it.id), Some(id)).map(drop)
    }

    /// A file of `--try` must have reached this client, or an earlier one that reads its format.
    fn check_tried(&self, cx: &Context) -> anyhow::Result<()> {
        let mut tried = self.tried_in_stream.lock().unwrap_or_else(PoisonError::into_inner);
        tried.extend(cx.try_files.iter().cloned());
        let is_late = |file: &PathBuf| cx.client.can_try(file) && !tried.contains(file);
        ensure!(!self.flags.try_files.iter().any(is_late), too_late("--try"));
        Ok(())
    }

    /// Our flags, with the record's agent, mode, tried files and plugins. Ours may add to a record
    /// that was written by hand. One that names its project is a filter's, whose items are
    /// already written.
    fn additions(&self, client: &Client, record: &ClientRecord) -> anyhow::Result<ClientFlags> {
        let (mut ours, is_filters) = (self.flags.clone(), record.project.is_some());
        let is_new = |name: &&String| client.shapes_items(name) && !record.set.contains_key(*name);
        let has_new_version = ours.versions.of(client).is_some() && record.version.is_none();
        ensure!(!(is_filters && has_new_version), too_late("--client-version"));
        if let Some(name) = ours.set.keys().find(is_new).filter(|_| is_filters) {
            bail!(too_late(&format!("--set {name}")));
        }
        let [try_files, plugin_dirs] = [&record.try_files, &record.plugin_dirs]
            .map(|paths| Vec::from_iter(paths.iter().map(PathBuf::from)));
        let (agent, headless) = (record.agent.clone(), record.headless);
        if !is_filters
            && agent.is_none()
            && !headless
            && try_files.is_empty()
            && plugin_dirs.is_empty()
        {
            ours.try_files.retain(|file| client.can_try(file));
            return Ok(ours);
        }
        ensure!(ours.agent.is_none() || ours.agent == agent, too_late("--agent"));
        ensure!(!ours.headless || headless, too_late("--headless"));
        let has_new_plugin = client.takes_plugin_dirs && has_more(&ours.plugin_dirs, &plugin_dirs);
        ensure!(!has_new_plugin, too_late("--plugin-dir"));
        Ok(ClientFlags { agent, headless, try_files, plugin_dirs, ..ours })
    }

    /// Earlier stages worked from the stream's model, so a later what-if may not move it.
    fn check_what_ifs(&self, setup: &dyn Setup) -> anyhow::Result<()> {
        let cx = setup.context();
        let model_in = |setup: &dyn Setup| {
            (setup.model(None).id, setup.model(cx.model.as_deref()).context_window)
        };
        let (id, window) = model_in(setup);
        if (&id, window) == (&cx.model, cx.context_window) {
            return Ok(());
        }
        for name in self.flags.set.keys() {
            let mut without = cx.clone();
            without.set.shift_remove(name);
            let (other_id, other_window) = model_in(&*crate::open(without));
            if (id != cx.model && other_id != id)
                || (window != cx.context_window && other_window != window)
            {
                bail!(
                    "--set {name} changes the stream's model or window; give it to the first filter"
                );
            }
        }
        Ok(())
    }
}

fn has_more(paths: &[PathBuf], than: &[PathBuf]) -> bool {
    paths.iter().any(|path| !than.contains(path))
}

/// The error for a flag that would have changed the items that are already in the stream.
fn too_late(flag: &str) -> String {
    format!(
        "{flag} comes too late for this stream, which was made without it; give it to the first filter"
    )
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
