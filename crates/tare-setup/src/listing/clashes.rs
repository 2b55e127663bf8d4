//! Of several agents or skills with one name, a client lists one.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use tare_stream::{Item, ItemKind};

use super::Listing;
use crate::Context;

/// The file that holds each name so far. Items are offered from the strongest to the weakest.
#[derive(Default)]
pub struct Names(HashMap<String, PathBuf>);

impl Names {
    /// Gives the item its name, or returns the file of the stronger item that has it.
    pub fn claim(&mut self, item: &Item) -> Result<(), &Path> {
        if self.0.contains_key(&item.name) {
            return Err(&self.0[&item.name]);
        }
        self.0.insert(item.name.clone(), item.path.clone().unwrap_or_default().into());
        Ok(())
    }

    /// [`Self::claim`], and excludes the item if it lost. True when it won.
    pub fn admit(&mut self, cx: &Context, item: &mut Item) -> bool {
        let outcome = self.claim(item).map_err(|winner| cx.portable_name(winner));
        outcome.map_err(|winner| item.exclude(format!("{winner} has the same name"))).is_ok()
    }
}

impl Listing<'_> {
    /// Of several items of this kind with one name, keeps the last.
    pub fn keep_last_of_each_name(&mut self, kind: ItemKind) {
        let mut names = Names::default();
        for item in self.sent(kind).rev() {
            item.exclude_if(names.claim(item).is_err(), "another of the same name takes its place");
        }
    }

    /// Of several items of this kind with one name, keeps the first.
    pub fn keep_first_of_each_name(&mut self, kind: ItemKind) {
        let (cx, mut names) = (self.cx, Names::default());
        self.sent(kind).for_each(|item| _ = names.admit(cx, item));
    }
}
