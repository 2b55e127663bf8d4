//! Finds each side's own version of the files that the command line names.

use std::path::{Path, PathBuf};

use tare_clients::{ClientFlags, Options};

use super::Sides;
use super::checkout::Checkout;
use crate::Measurement;

impl Sides<'_> {
    /// Makes the flags of each measurement name the files of its side.
    pub(super) fn move_files(
        &self,
        before: &mut Measurement,
        now: &mut Measurement,
    ) -> anyhow::Result<()> {
        let plugins = std::mem::take(&mut now.client.plugin_dirs);
        for (side, copy) in [(&mut *before, &self.before), (&mut *now, &self.now)] {
            let Measurement { capture, client, .. } = side;
            for files in [&mut capture.configs, &mut capture.saved, &mut client.try_files] {
                *files = files.iter().filter_map(|file| self.file_in(copy, file)).collect();
            }
            capture
                .stand_ins
                .retain_mut(|it| self.file_in(copy, &it.file).map(|file| it.file = file).is_some());
            client.plugin_dirs.clear();
        }
        let mut in_both = Vec::new();
        for folder in &plugins {
            let [old, new] = [&self.before, &self.now].map(|copy| self.file_in(copy, folder));
            let new = new.unwrap_or_else(|| folder.clone());
            // The copy of a plugin that was enabled since is on today's side alone.
            if let Some(old) = old
                && (!is_enabled(&new, now)? || is_enabled(&old, before)?)
            {
                in_both.push(old);
            }
            now.client.plugin_dirs.push(new);
        }
        before.client.plugin_dirs = in_both;
        Ok(())
    }

    /// `None` for a file that was added since. A file that git does not track serves both sides.
    fn file_in(&self, copy: &Checkout, file: &Path) -> Option<PathBuf> {
        let file = self.here.join(file);
        let Some(there) = copy.counterpart(&file) else { return Some(file) };
        let is_added =
            || self.now.files.iter().any(|it| self.before.root.join(it).starts_with(&there));
        if there.exists() { Some(there) } else { (!is_added()).then_some(file) }
    }

    /// What to tell a reviewer of each stand-in that git does not track.
    pub(super) fn untracked_stand_ins(&self, given: &Measurement) -> Vec<String> {
        let serves_both = |file| {
            self.file_in(&self.before, file).is_some_and(|it| !it.starts_with(&self.before.root))
        };
        let untracked = given.capture.stand_ins.iter().filter(|it| serves_both(&it.file));
        let notes = untracked.map(|it| {
            format!(
                "git does not track {}, so it stands for {} in both revisions, and no change of that \
                 server can show",
                it.file.display(),
                it.server
            )
        });
        notes.collect()
    }

    /// The earlier version of the budget, if the budget is one of the repository's files.
    pub(super) fn earlier_budget(&self, budget: &Path) -> Option<PathBuf> {
        let budget = self.here.join(budget);
        self.now.counterpart(&budget).filter(|file| file.exists())?;
        self.before.counterpart(&budget)
    }
}

/// Whether the project's settings enable the plugin in this folder.
fn is_enabled(plugin: &Path, side: &Measurement) -> anyhow::Result<bool> {
    let flags = ClientFlags { plugin_dirs: vec![plugin.to_owned()], ..side.client.clone() };
    let setups = Options::new(&flags, &side.env)?.setups();
    // Where no client takes the flag, the measurement itself will say so.
    Ok(setups.iter().flatten().any(|setup| setup.has_plugin_in_place_of_enabled()))
}
