//! Folders of rule files, of which only some are sent with every request.

use tare_stream::Trigger;

use super::page::Page;
use super::{IN_SUBFOLDER, Listing};
use crate::files::client_file::ClientFile;

/// When the body of a rule is sent.
#[derive(Clone, Copy)]
pub enum Applies {
    /// With every request.
    Always,
    /// Once a file that fits its patterns is worked on.
    ToFiles,
    /// When the model asks for it. Its description is in every request.
    ByDescription,
    /// When the user names it.
    ByName,
}

/// Adds the rules with this `ending` in the project's folder `name`, and in each subfolder's.
pub fn add(listing: &mut Listing, name: &str, ending: &str, applies: fn(&Page) -> Applies) {
    for file in listing.below(&listing.in_project(name), ending) {
        let Some(rule) = listing.page(file) else { continue };
        let why = "it loads only for matching files, or when named";
        match applies(&rule) {
            Applies::Always => drop(listing.add_memory(&rule.file, &rule.body)),
            Applies::ToFiles => listing.add_later(&rule.file, Trigger::Touch, &rule.body, why),
            Applies::ByName => listing.add_later(&rule.file, Trigger::Call, &rule.body, why),
            Applies::ByDescription => {
                let item =
                    listing.add_memory(&rule.file, rule.field("description").unwrap_or_default());
                item.set_on_use(Trigger::Call, rule.body);
                item.reason.get_or_insert("only its description is in every request".to_owned());
            }
        }
    }
    listing.cx.reading_for_later(|| {
        let folders = listing.subfolders(&[name]).into_iter();
        let files: Vec<ClientFile> =
            folders.flat_map(|folder| listing.below(&folder.join(name), ending)).collect();
        for rule in Vec::from_iter(files.into_iter().filter_map(|file| listing.page(file))) {
            let trigger = match applies(&rule) {
                Applies::Always | Applies::ToFiles => Trigger::Touch,
                Applies::ByDescription | Applies::ByName => Trigger::Call,
            };
            listing.add_later(&rule.file, trigger, &rule.body, IN_SUBFOLDER);
        }
    });
}
