//! Folders of rule files, of which only some are sent with every request.

use super::Listing;
use super::page::Page;
use crate::files::client_file::ClientFile;

/// How much of a rule is in every request.
pub enum Sent {
    Body,
    /// The model asks for the rest when it wants it.
    Description,
    Nothing,
}

/// Adds the rules at any depth below `folder`.
pub fn add(listing: &mut Listing, folder: &ClientFile, ending: &str, sent: fn(&Page) -> Sent) {
    for file in listing.below(folder, ending) {
        let Some(rule) = listing.page(file) else { continue };
        match sent(&rule) {
            Sent::Body => drop(listing.add_memory(&rule.file, &rule.body)),
            Sent::Description => {
                let item =
                    listing.add_memory(&rule.file, rule.field("description").unwrap_or_default());
                item.reason.get_or_insert("only its description is in every request".to_owned());
            }
            Sent::Nothing => {
                listing.skip(&rule.file, "it loads only for matching files, or when named")
            }
        }
    }
}
