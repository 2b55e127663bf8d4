//! Finds the paths that a setting names with a glob.

use globset::GlobBuilder;

use super::Listing;
use crate::files::client_file::ClientFile;
use crate::files::places::{file_name, way_down};

/// The paths below `folder` that fit a glob. Only `**` makes it look further than it must.
pub fn matching(listing: &mut Listing, folder: ClientFile, pattern: &str) -> Vec<ClientFile> {
    let glob =
        |text| Some(GlobBuilder::new(text).literal_separator(true).build().ok()?.compile_matcher());
    let mut found = vec![folder];
    let mut rest = pattern;
    while !rest.is_empty() {
        let (step, after) = rest.split_once('/').unwrap_or((rest, ""));
        let is_deep = step.contains("**");
        let glob =
            glob(if is_deep { rest } else { step }).filter(|_| step.contains(['*', '?', '[', '{']));
        let mut next = Vec::new();
        for folder in found {
            match &glob {
                None if step.is_empty() || step == "." => next.push(folder),
                None => next.push(folder.join(step)),
                Some(glob) if is_deep => {
                    let files = listing.below(&folder, "").into_iter();
                    next.extend(
                        files.filter(|file| glob.is_match(way_down(&folder.path, &file.path))),
                    );
                }
                Some(glob) => {
                    let children = listing.children(&folder).into_iter();
                    next.extend(children.filter(|child| glob.is_match(file_name(&child.path))));
                }
            }
        }
        (found, rest) = (next, if is_deep { "" } else { after });
    }
    found
}
