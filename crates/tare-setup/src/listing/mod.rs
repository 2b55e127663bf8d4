//! Gathers a client's instruction files, skills and agents.

pub mod clashes;
pub mod globs;
pub mod imports;
pub mod own_prompt;
pub mod page;
pub mod rules;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use tare_stream::text::{Encoding, utf16_len};
use tare_stream::{Item, ItemKind, Scope, Trigger};

use self::page::Page;
use crate::Context;
use crate::files::client_file::ClientFile;
use crate::files::front_matter::{self, Parsed};
use crate::files::places::{self, existing, file_name, folder_of, way_down};
use crate::files::reach::Text;
use crate::files::settings::Settings;
use crate::files::values::strings;

/// The reason on a subfolder's items.
pub const IN_SUBFOLDER: &str = "it loads only once a file in its folder is worked on";

/// The items so far. A file is read once, however many paths lead to it.
pub struct Listing<'a> {
    /// The client and its folders.
    pub cx: &'a Context,
    /// What was found, in order.
    pub items: Vec<Item>,
    seen: HashSet<PathBuf>,
}

impl<'a> Listing<'a> {
    /// An empty one.
    pub fn new(cx: &'a Context) -> Self {
        Self { cx, items: Vec::new(), seen: HashSet::new() }
    }

    /// A file or folder in the project.
    pub fn in_project(&self, name: &str) -> ClientFile {
        ClientFile::project(self.cx, &self.cx.project, name, false)
    }

    /// Those of the user's `places` that exist.
    pub fn of_user(&self, places: &[&str]) -> Vec<ClientFile> {
        let paths = existing(self.cx, places).into_iter();
        paths.map(|path| ClientFile::own(self.cx, Scope::User, path)).collect()
    }

    /// A file's text, unless it is absent, a folder, out of reach or already read.
    pub fn read(&mut self, file: &ClientFile) -> Option<Text> {
        let real = file.reach.locate(&file.path).ok(self.cx)?;
        let is_new = !real.is_dir() && self.seen.insert(real);
        is_new.then(|| file.reach.text(&file.path).ok(self.cx))?
    }

    /// [`Self::read`] for a file that may have front matter.
    pub fn page(&mut self, file: ClientFile) -> Option<Page> {
        let text = self.read(&file)?;
        Some(self.parse(file, &text))
    }

    /// Parts a file that was read into front matter and body.
    pub fn parse(&self, file: ClientFile, text: &Text) -> Page {
        let page = Page::new(file, front_matter::parse_by_lines(&text.text), text.encoding);
        if matches!(page.parsed, Parsed::Broken | Parsed::OverLimit) {
            let message = "its front matter cannot be read, so what is sent of it is not known";
            self.cx.warn(self.cx.file_warning(&page.file.path, message).making_a_floor());
        }
        page
    }

    /// The files at any depth below a folder whose names have this ending.
    pub fn below(&mut self, folder: &ClientFile, ending: &str) -> Vec<ClientFile> {
        let paths = folder.reach.files_below(self.cx, &folder.path, ending);
        paths.into_iter().map(|path| folder.at(path)).collect()
    }

    /// What is directly in a folder.
    pub fn children(&mut self, folder: &ClientFile) -> Vec<ClientFile> {
        let paths = folder.reach.children(self.cx, &folder.path);
        paths.into_iter().map(|path| folder.at(path)).collect()
    }

    /// The `SKILL.md` files at any depth below a folder; in hidden folders only if `hidden`.
    pub fn skills_below(&mut self, folder: &ClientFile, hidden: bool) -> Vec<Page> {
        let mut files = self.below(folder, "SKILL.md");
        files.retain(|file| {
            let inside = way_down(&folder.path, &file.path);
            let is_hidden = inside.split('/').any(|part| part.starts_with('.'));
            file_name(&file.path) == "SKILL.md" && (hidden || !is_hidden)
        });
        files.into_iter().filter_map(|file| self.page(file)).collect()
    }

    /// The `SKILL.md` of each folder that is directly in `folder`.
    pub fn skills_in(&mut self, folder: &ClientFile) -> Vec<Page> {
        let folders = self.children(folder).into_iter();
        folders.filter_map(|folder| self.page(folder.join("SKILL.md"))).collect()
    }

    /// The `SKILL.md` files below a folder, for a client that looks no deeper once it has found one.
    pub fn outermost_skills(&mut self, folder: &ClientFile) -> Vec<Page> {
        let mut pages = self.skills_below(folder, false);
        let paths = pages.iter().map(|page| folder_of(&page.file.path).to_owned());
        let folders: HashSet<PathBuf> = paths.collect();
        pages.retain(|page| !page.file.path.ancestors().skip(2).any(|at| folders.contains(at)));
        pages
    }

    /// Adds an item that is sent as `text`.
    pub fn add(&mut self, kind: ItemKind, name: &str, file: &ClientFile, text: &str) -> &mut Item {
        let mut item = file.item(self.cx, kind, name);
        item.set_upfront(text);
        let at = self.items.len();
        self.items.push(item);
        &mut self.items[at]
    }

    /// Adds a skill whose entry in the listing is `text`. Its body loads when it is called.
    pub fn add_skill(&mut self, name: &str, page: &Page, text: &str) -> &mut Item {
        let skill = self.add(ItemKind::Skill, name, &page.file, text);
        skill.set_on_use(Trigger::Call, page.body.trim());
        skill
    }

    /// Adds an agent whose entry in the listing is `text`. Its `prompt` is sent when it runs.
    pub fn add_agent(
        &mut self,
        name: &str,
        file: &ClientFile,
        description: &str,
        prompt: &str,
        text: &str,
    ) -> &mut Item {
        let agent = self.add(ItemKind::Agent, name, file, text);
        agent.description_chars = Some(utf16_len(description));
        agent.set_on_use(Trigger::Call, prompt.trim());
        agent
    }

    /// Adds an instruction file of which nothing is sent at first, for the reason `why`.
    pub fn add_later(&mut self, file: &ClientFile, trigger: Trigger, text: &str, why: &str) {
        let mut item = file.item(self.cx, ItemKind::Memory, &self.cx.portable_name(&file.path));
        item.set_on_use(trigger, text);
        item.exclude_until_used(why);
        self.items.push(item);
    }

    /// The folders below the project that hold one of `names`.
    pub fn subfolders(&self, names: &[&str]) -> Vec<ClientFile> {
        let top = self.in_project("");
        self.cx.subfolders_with(names).into_iter().map(|folder| top.at(folder)).collect()
    }

    /// Adds the first of `names` in each subfolder. `sent` gives its text as the client sends it.
    pub fn add_nested(&mut self, names: &[&str], sent: impl Fn(&ClientFile, String) -> String) {
        self.cx.reading_for_later(|| {
            for folder in self.subfolders(names) {
                let mut files = names.iter().map(|name| folder.join(name));
                let Some(file) = files.find(|file| file.path.is_file()) else { continue };
                if let Some(read) = self.read(&file) {
                    self.add_later(&file, Trigger::Touch, &sent(&file, read.text), IN_SUBFOLDER);
                }
            }
        });
    }

    /// Adds an instruction file that is sent as `text`. With none, it is excluded.
    pub fn add_memory(&mut self, file: &ClientFile, text: &str) -> &mut Item {
        let item = self.add(ItemKind::Memory, &self.cx.portable_name(&file.path), file, text);
        if text.is_empty() {
            item.exclude("it is empty");
        }
        item
    }

    /// Adds an instruction file that is sent as it is.
    pub fn memory(&mut self, file: &ClientFile) -> Option<&mut Item> {
        let text = self.read(file)?.text;
        Some(self.add_memory(file, &text))
    }

    /// Adds files that are sent whole: the user's `places`, then the project's `names`.
    pub fn add_whole(&mut self, places: &[&str], names: &[&str]) {
        let mut files = self.of_user(places);
        files.extend(names.iter().map(|name| self.in_project(name)));
        for file in files {
            self.memory(&file);
        }
    }

    /// Lists a file that the client skips, if it is there. Its text is left out.
    pub fn skip(&mut self, file: &ClientFile, why: &str) {
        if file.path.is_file() {
            let name = self.cx.portable_name(&file.path);
            let item = self.add(ItemKind::Memory, &name, file, "");
            item.text.clear();
            item.exclude(why);
        }
    }

    /// Excludes every item of this kind.
    pub fn exclude_all(&mut self, kind: ItemKind, why: &str) {
        self.items.iter_mut().filter(|item| item.kind == kind).for_each(|item| item.exclude(why));
    }

    /// Adds a skill as Gemini CLI and OpenCode list it.
    pub fn add_tagged_skill(&mut self, page: &Page) -> &mut Item {
        let (name, description) = (page.field("name"), page.field("description"));
        let text = format!(
            "  <skill>\n    <name>{}</name>\n    <description>{}</description>\n    \
             <location>{}</location>\n  </skill>",
            name.unwrap_or_default(),
            description.unwrap_or_default(),
            sent_path(self.cx, &page.file.path)
        );
        let item = self.add_skill(name.unwrap_or(page.folder_name()), page, &text);
        if name.and(description).is_none() {
            item.exclude("its front matter needs a `name` and a `description`");
        }
        item
    }
}

/// A file's text for a client that leaves a byte order mark in.
pub fn with_its_mark(file: Text) -> String {
    if file.encoding == Encoding::Utf8Bom { format!("\u{feff}{}", file.text) } else { file.text }
}

/// Text as it stands between XML tags.
pub fn xml_escaped(text: &str) -> String {
    let entities =
        [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&apos;")];
    entities.iter().fold(text.to_owned(), |text, (plain, entity)| text.replace(*plain, entity))
}

/// A path that is part of what is sent. `--project-only` makes it the same on every machine.
pub fn sent_path(cx: &Context, path: &Path) -> String {
    if cx.project_only { cx.portable_name(path) } else { path.display().to_string() }
}

/// The folders that Gemini CLI or Qwen Code is told to work in besides the project.
pub fn included_folders(cx: &Context, settings: &Settings) -> Vec<ClientFile> {
    let mut folders = Vec::new();
    for layer in settings.weakest_first() {
        let named = strings(layer.value.pointer("/context/includeDirectories"));
        let paths = named.filter_map(|path| places::from_setting(cx, &cx.project, path));
        folders.extend(paths.map(|path| layer.file.at(places::without_dots(&path))));
    }
    folders
}
