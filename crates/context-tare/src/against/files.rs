//! Finds the revision's own version of each file that the command line names.

use std::path::{Path, PathBuf};

use tare_cli::exit::complain;
use tare_clients::{ClientFlags, Options};

use super::checkout::Checkout;
use super::git::Repository;
use crate::Measurement;

pub struct Files<'a> {
    pub here: &'a Path,
    pub repository: &'a Repository<'a>,
    pub checkout: &'a Checkout,
}

impl Files<'_> {
    /// Makes the flags of `before` name the revision's files.
    pub fn move_back(&self, now: &Measurement, before: &mut Measurement) -> anyhow::Result<()> {
        let Measurement { capture, client, .. } = before;
        for files in [&mut capture.configs, &mut capture.saved, &mut client.try_files] {
            *files = files.iter().filter_map(|file| self.as_it_was(file)).collect();
        }
        capture.stand_ins.retain_mut(|stand_in| {
            let Some(old) = self.as_it_was(&stand_in.file) else { return false };
            if !old.starts_with(&self.checkout.root) {
                complain(&format!(
                    "git does not track {}, so it stands for {} in both revisions, and no change \
                     of that server can show",
                    stand_in.file.display(),
                    stand_in.server
                ));
            }
            stand_in.file = old;
            true
        });
        client.plugin_dirs.clear();
        for folder in &now.client.plugin_dirs {
            let Some(old) = self.as_it_was(folder) else { continue };
            // The copy of a plugin that was enabled since is on today's side alone.
            if !is_enabled(folder, now)? || is_enabled(&old, before)? {
                before.client.plugin_dirs.push(old);
            }
        }
        Ok(())
    }

    /// `None` for a file that was added since. A file that git does not track serves both sides.
    fn as_it_was(&self, file: &Path) -> Option<PathBuf> {
        let file = self.here.join(file);
        match self.checkout.counterpart(&file) {
            Some(old) if old.exists() => Some(old),
            Some(_) if self.repository.tracks(&file) => None,
            _ => Some(file),
        }
    }
}

/// Whether the project's settings enable the plugin in this folder.
fn is_enabled(plugin: &Path, side: &Measurement) -> anyhow::Result<bool> {
    let flags = ClientFlags { plugin_dirs: vec![plugin.to_owned()], ..side.client.clone() };
    let setups = Options::new(&flags, &side.env)?.setups();
    // Where no client takes the flag, the measurement itself will say so.
    Ok(setups.iter().flatten().any(|setup| setup.has_plugin_in_place_of_enabled()))
}
