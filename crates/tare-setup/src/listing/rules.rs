//! Folders of rule files, of which only some are sent with every request.

use tare_stream::Trigger;

use super::{IN_SUBFOLDER, Listing, Page};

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
    for rule in listing.pages_below(&[listing.cx.in_project(name)], ending) {
        let why = "it loads only for matching files, or when named";
        match applies(&rule) {
            Applies::Always => drop(listing.add_memory(&rule.file, &rule.body)),
            Applies::ToFiles => listing.add_later(&rule.file, Trigger::Touch, &rule.body, why),
            Applies::ByName => listing.add_later(&rule.file, Trigger::Call, &rule.body, why),
            Applies::ByDescription => {
                let item = listing.add_memory(&rule.file, rule.description());
                item.set_on_use(Trigger::Call, rule.body);
                item.reason.get_or_insert("only its description is in every request".to_owned());
            }
        }
    }
    listing.cx.reading_for_later(|| {
        let folders = Vec::from_iter(listing.subfolders(&[name]).iter().map(|it| it.join(name)));
        for rule in listing.pages_below(&folders, ending) {
            let trigger = match applies(&rule) {
                Applies::Always | Applies::ToFiles => Trigger::Touch,
                Applies::ByDescription | Applies::ByName => Trigger::Call,
            };
            listing.add_later(&rule.file, trigger, &rule.body, IN_SUBFOLDER);
        }
    });
}
