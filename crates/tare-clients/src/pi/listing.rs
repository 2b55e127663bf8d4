//! Pi's instruction files and skills.

use tare_setup::files::client_file::ClientFile;
use tare_setup::files::places::{self, file_name, folder_of};
use tare_setup::files::settings::{Layer, Settings};
use tare_setup::files::trust::Trust;
use tare_setup::files::values::strings;
use tare_setup::listing::page::Page;
use tare_setup::listing::{Listing, sent_path, xml_escaped};
use tare_stream::{ItemKind, Scope};

use super::{HOME, trust};

/// The file that takes the place of the client's prompt.
pub const OWN_PROMPT: &str = "SYSTEM.md";
pub const ADDED_PROMPT: &str = "APPEND_SYSTEM.md";

/// In each folder, only the first that is there is read.
const NAMES: [&str; 5] = ["AGENTS.override.md", "AGENTS.md", "AGENTS.MD", "CLAUDE.md", "CLAUDE.MD"];

pub fn list(listing: &mut Listing, settings: &Settings) {
    let (cx, trust) = (listing.cx, trust(listing.cx, settings));
    let in_project = |folder, name| ClientFile::project(cx, folder, name, trust == Trust::Given);
    let home = places::resolve(cx, HOME).map(|home| ClientFile::own(cx, Scope::User, home));
    let folders = cx.folders_upward().map(|folder| in_project(folder, ""));
    for folder in home.iter().cloned().chain(Vec::from_iter(folders).into_iter().rev()) {
        add_first(listing, NAMES.map(|name| folder.join(name)));
    }

    // The rest of the project's files are read only once it is trusted.
    let if_trusted = |file: &ClientFile| {
        if trust != Trust::Given && places::is_there(&file.path) {
            trust.warn_of(cx, &[Layer::new(file.clone(), Default::default())]);
        }
        trust == Trust::Given
    };
    let project = in_project(&cx.project, ".pi");
    for name in [OWN_PROMPT, ADDED_PROMPT] {
        let own = Some(project.join(name)).filter(if_trusted);
        add_first(listing, own.into_iter().chain(home.iter().map(|home| home.join(name))));
    }

    let shared = places::folders_down(cx, cx.root()).into_iter().rev();
    let users_shared = listing.of_user(&["~/.agents/skills"]);
    let shared = shared.map(|folder| in_project(folder, ".agents/skills"));
    let shared = shared.filter(|it| users_shared.iter().all(|own| own.path != it.path));
    let mut folders = named_folders(listing, settings, true);
    folders.extend([project.join("skills")].into_iter().chain(shared).filter(if_trusted));
    folders.extend(named_folders(listing, settings, false));
    folders.extend(home.iter().map(|home| home.join("skills")).chain(users_shared.clone()));
    folders.iter().for_each(|folder| add_skills(listing, folder));
    listing.keep_first_of_each_name(ItemKind::Skill);
    warn_of_packages(listing, settings);
}

fn add_first(listing: &mut Listing, files: impl IntoIterator<Item = ClientFile>) {
    let mut found = files.into_iter().filter(|file| file.path.is_file());
    let Some(first) = found.next() else { return };
    listing.memory(&first);
    // Where a disk ignores case, AGENTS.MD is AGENTS.md again.
    let is_other = |file: &ClientFile| !file.path.as_os_str().eq_ignore_ascii_case(&first.path);
    let why = format!("{} takes its place", listing.cx.portable_name(&first.path));
    found.filter(is_other).for_each(|other| listing.skip(&other, &why));
}

/// The files and folders in the setting `skills`, of the project's settings or of the others.
fn named_folders(listing: &Listing, settings: &Settings, of_project: bool) -> Vec<ClientFile> {
    let mut found = Vec::new();
    for layer in settings.strongest_first().filter(|it| it.is_in_repository() == of_project) {
        let named = strings(layer.value.get("skills")).filter(|it| !it.starts_with(['!', '-']));
        let path = |named: &str| {
            places::from_setting(
                listing.cx,
                folder_of(&layer.file.path),
                named.trim_start_matches('+'),
            )
        };
        found.extend(named.filter_map(path).map(|path| layer.file.at(places::without_dots(&path))));
    }
    found
}

fn add_skills(listing: &mut Listing, place: &ClientFile) {
    let mut skills = listing.outermost_skills(place);
    if !place.path.ends_with(".agents/skills") {
        // A Markdown file at the top is a skill too, if it has a description.
        let mut files = listing.children(place);
        files.push(place.clone());
        files.retain(|file| file_name(&file.path).ends_with(".md"));
        let pages = files.into_iter().filter_map(|file| listing.page(file));
        skills.extend(pages.filter(|page| page.field("description").is_some()));
    }
    skills.iter().for_each(|skill| add_skill(listing, skill));
}

fn add_skill(listing: &mut Listing, skill: &Page) {
    let name = skill.field("name").unwrap_or(skill.folder_name());
    let description = skill.field("description").unwrap_or_default();
    let path = sent_path(listing.cx, &skill.file.path);
    let [shown, described, location] = [name, description, &path].map(xml_escaped);
    let text = format!(
        "  <skill>\n    <name>{shown}</name>\n    <description>{described}</description>\n    \
         <location>{location}</location>\n  </skill>"
    );
    let item = listing.add_skill(name, skill, &text);
    skill.exclude_unless_yaml(item);
    skill.exclude_if_manual(item);
    if description.trim().is_empty() {
        item.exclude("its front matter needs a `description`");
    }
}

fn warn_of_packages(listing: &Listing, settings: &Settings) {
    let has_packages = |layer: &&Layer| layer.value["packages"].get(0).is_some();
    for layer in settings.weakest_first().filter(has_packages) {
        let (cx, file) = (listing.cx, listing.cx.portable_name(&layer.file.path));
        cx.warn(cx.not_measured(
            format!("packages:{}", layer.label),
            format!("the skills and tools of the `packages` in {file} are not counted"),
            "measure a real request with: context-tare --client pi --probe",
        ));
    }
}
