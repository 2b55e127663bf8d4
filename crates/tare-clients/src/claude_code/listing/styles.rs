//! The output style: the one that a plugin forces, or else the one that the settings select.

use tare_setup::files::places::stem;
use tare_setup::listing::page::Page;
use tare_stream::{Item, js};

use super::page::{ContentFolder, read_page};
use crate::claude_code::config::{ClaudeCode, is_truthy};

const FOLDER: &str = "output-styles";
/// The style when none is selected. It adds nothing, unless a file takes its name.
const DEFAULT: &str = "default";
pub const BUILT_IN: [&str; 4] = ["Concise", "Explanatory", "Learning", "Proactive"];

pub struct Style {
    pub name: String,
    pub keeps_coding_instructions: bool,
    /// What it adds, unless it is one of the client's own.
    pub item: Option<Item>,
}

impl Style {
    pub fn find(setup: &ClaudeCode) -> Option<Self> {
        let all = from_files(setup);
        let is_forced = |page: &Page| page.file.plugin.is_some() && is_on(page, "force-for-plugin");
        if let Some((name, page)) = all.iter().find(|(_, page)| is_forced(page)) {
            return Some(Self::of(
                setup,
                name,
                page,
                Some("`force-for-plugin` in its file".into()),
            ));
        }
        let setting = setup.settings.find("/outputStyle");
        let wanted = setting.and_then(|(name, _)| name.as_str()).unwrap_or(DEFAULT);
        let origin = setting.map(|(_, layer)| setup.origin("outputStyle", layer));
        if let Some((name, page)) = all.iter().find(|(name, _)| name == wanted) {
            return Some(Self::of(setup, name, page, origin));
        }
        if let Some(name) = BUILT_IN.into_iter().find(|name| name.eq_ignore_ascii_case(wanted)) {
            return Some(Self {
                name: name.to_owned(),
                keeps_coding_instructions: true,
                item: None,
            });
        }
        if !wanted.is_empty() && !wanted.eq_ignore_ascii_case(DEFAULT) {
            setup.cx.remark(format!(
                "{} names the style {wanted}, which was not found, so none is counted; a style \
                 goes by the `name` in its file, in the same capitals",
                origin?
            ));
        }
        None
    }

    fn of(setup: &ClaudeCode, name: &str, page: &Page, origin: Option<String>) -> Self {
        let text = format!("# Output Style: {name}\n{}", js::trim(&page.body));
        Self {
            name: name.to_owned(),
            keeps_coding_instructions: is_on(page, "keep-coding-instructions"),
            item: Some(Item { origin, ..page.file.injected(&setup.cx, "style", name, text) }),
        }
    }
}

fn is_on(page: &Page, key: &str) -> bool {
    page.text(key).is_some_and(|switch| is_truthy(&switch))
}

/// Each style that a file defines, with its name. The strongest is first.
fn from_files(setup: &ClaudeCode) -> Vec<(String, Page)> {
    let places = ContentFolder::managed(setup)
        .into_iter()
        .chain(ContentFolder::project(setup, FOLDER))
        .chain(ContentFolder::user(setup, FOLDER))
        .chain(setup.plugins().iter().map(ContentFolder::of_plugin));
    let mut styles = Vec::new();
    for place in places {
        for (file, _) in place.markdown_files_of(&setup.cx, FOLDER) {
            let Some(page) = read_page(setup, place.folder.at(file)) else { continue };
            let name = page.text("name").unwrap_or_else(|| stem(&page.file.path).to_owned());
            styles.push((place.prefix() + &name, page));
        }
    }
    styles
}
