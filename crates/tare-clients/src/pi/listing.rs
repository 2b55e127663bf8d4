//! Pi's instruction files and skills.

use tare_setup::Lists;
use tare_setup::files::{ClientFile, Layer, folder_of, places, strings, without_dots};
use tare_setup::listing::{Listing, xml_escaped};
use tare_stream::ItemKind;

use super::{HOME, Pi};

/// The file that takes the place of the client's prompt.
pub const OWN_PROMPT: &str = "SYSTEM.md";
pub const ADDED_PROMPT: &str = "APPEND_SYSTEM.md";

/// In each folder, only the first that is there is read.
const NAMES: [&str; 5] = ["AGENTS.override.md", "AGENTS.md", "AGENTS.MD", "CLAUDE.md", "CLAUDE.MD"];

impl Lists for Pi {
    fn list(&self, listing: &mut Listing) {
        let (cx, home) = (&self.cx, self.cx.of_user(HOME));
        let why = |first: &str| format!("{first} takes its place");
        for folder in home.iter().chain(&cx.downward("".as_ref(), &[""])) {
            listing.add_first(NAMES.map(|name| folder.join(name)), why);
        }

        // The rest of the project's files are read only once it is trusted.
        let if_trusted = |file: &ClientFile| {
            if !cx.reads_project() && places::is_there(&file.path) {
                cx.warn_of_untrusted(file);
            }
            cx.reads_project()
        };
        let project = cx.in_project(".pi");
        for name in [OWN_PROMPT, ADDED_PROMPT] {
            let own = Some(project.join(name)).filter(if_trusted);
            listing.add_first(own.into_iter().chain(home.iter().map(|it| it.join(name))), why);
        }

        let users_shared = cx.files(&["~/.agents/skills"]);
        let shared = cx.downward(cx.root(), &[".agents/skills"]).into_iter().rev();
        let shared = shared.filter(|it| users_shared.iter().all(|own| own.path != it.path));
        let mut folders = self.named_folders(true);
        folders.extend([project.join("skills")].into_iter().chain(shared).filter(if_trusted));
        folders.extend(self.named_folders(false));
        folders.extend(home.iter().map(|home| home.join("skills")).chain(users_shared.clone()));
        folders.iter().for_each(|folder| add_skills(listing, folder));
        listing.keep_first_of_each_name(ItemKind::Skill);

        for layer in
            self.settings.weakest_first().filter(|it| it.value["packages"].get(0).is_some())
        {
            let file = cx.portable_name(&layer.file.path);
            let message =
                format!("the skills and tools of the `packages` in {file} are not counted");
            cx.warn_to_probe(format!("packages:{}", layer.label), message);
        }
    }
}

impl Pi {
    /// The files and folders in the setting `skills`, of the project's settings or of the others.
    fn named_folders(&self, of_project: bool) -> Vec<ClientFile> {
        let mut found = Vec::new();
        for Layer { file, value, .. } in
            self.settings.strongest_first().filter(|it| it.is_in_repository() == of_project)
        {
            let named = strings(value.get("skills")).filter(|it| !it.starts_with(['!', '-']));
            let place =
                |it: &str| file.naming(&self.cx, folder_of(&file.path), it.trim_start_matches('+'));
            found.extend(named.filter_map(place).map(|it| it.at(without_dots(&it.path))));
        }
        found
    }
}

fn add_skills(listing: &mut Listing, place: &ClientFile) {
    let mut skills = listing.outermost_skills(place);
    if !place.path.ends_with(".agents/skills") {
        // A Markdown file at the top is a skill too, if it has a description.
        let files = place.children(listing.cx).into_iter().chain([place.clone()]);
        let pages = listing.pages(files.filter(|file| file.ends_with(".md")));
        skills.extend(pages.into_iter().filter(|page| !page.description().is_empty()));
    }
    for skill in skills {
        let item = listing.add_tagged_skill(&skill, skill.skill_name(), xml_escaped);
        skill.exclude_unless_yaml(item);
        skill.exclude_if_manual(item);
        let is_blank = skill.description().trim().is_empty();
        item.exclude_if(is_blank, "its front matter needs a `description`");
    }
}
