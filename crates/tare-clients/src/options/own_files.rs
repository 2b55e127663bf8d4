//! Tells whether a path is one of a client's own files.

use std::path::Path;

use tare_cli::files::real_path;
use tare_setup::{Client, settings_files};

use super::Options;
use crate::CLIENTS;

impl Options {
    /// The client that takes settings or servers from this file, or would if it were there.
    pub fn reader_of(&self, path: &Path) -> anyhow::Result<Option<&'static Client>> {
        for client in CLIENTS.iter().copied() {
            // `--project-only` changes what is measured, and not what the client reads.
            let setup = crate::open(Self { project_only: false, ..self.clone() }.located(client)?);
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
}
