//! Gathers a client's instruction files, skills and agents.

pub mod imports;
pub mod own_prompt;
pub mod page;
pub mod rules;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use tare_stream::text::{Encoding, utf16_len};
use tare_stream::{Item, ItemKind, Trigger};

pub use self::imports::{ImportOutcome, ImportStyle, Refuses};
pub use self::page::Page;
pub use self::rules::Applies;
use crate::Context;
use crate::files::{
    ClientFile, Parsed, Settings, Text, file_name, folder_of, front_matter, way_down, without_dots,
};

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

    /// [`Self::page`] for each of several files.
    pub fn pages(&mut self, files: impl IntoIterator<Item = ClientFile>) -> Vec<Page> {
        files.into_iter().filter_map(|file| self.page(file)).collect()
    }

    /// The pages with this ending that are directly in these folders.
    pub fn pages_in(&mut self, folders: &[ClientFile], ending: &str) -> Vec<Page> {
        let files = folders.iter().flat_map(|folder| folder.children(self.cx));
        self.pages(files.filter(|file| file.ends_with(ending)))
    }

    /// The pages with this ending at any depth below these folders.
    pub fn pages_below(&mut self, folders: &[ClientFile], ending: &str) -> Vec<Page> {
        self.pages(folders.iter().flat_map(|folder| folder.below(self.cx, ending)))
    }

    /// The `SKILL.md` of each folder that is directly in these.
    pub fn skills_in(&mut self, folders: &[ClientFile]) -> Vec<Page> {
        let inner = folders.iter().flat_map(|folder| folder.children(self.cx));
        self.pages(inner.map(|folder| folder.join("SKILL.md")))
    }

    /// The `SKILL.md` files at any depth below a folder; in hidden folders only if `hidden`.
    pub fn skills_below(&mut self, folder: &ClientFile, hidden: bool) -> Vec<Page> {
        self.pages(folder.below(self.cx, "SKILL.md").into_iter().filter(|file| {
            let inside = way_down(&folder.path, &file.path);
            let is_hidden = inside.split('/').any(|part| part.starts_with('.'));
            file_name(&file.path) == "SKILL.md" && (hidden || !is_hidden)
        }))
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
        self.items.push(item);
        self.items.last_mut().expect("it was just added")
    }

    /// Adds a skill whose entry in the listing is `text`. Its body loads when it is called.
    pub fn add_skill(&mut self, name: &str, page: &Page, text: &str) -> &mut Item {
        let skill = self.add(ItemKind::Skill, name, &page.file, text);
        skill.set_on_use(Trigger::Call, page.body.trim());
        skill
    }

    /// Adds an agent whose entry in the listing is `text`. Its prompt is sent when it runs.
    pub fn add_agent(
        &mut self,
        name: &str,
        page: &Page,
        description: &str,
        text: &str,
    ) -> &mut Item {
        let agent = self.add(ItemKind::Agent, name, &page.file, text);
        agent.description_chars = Some(utf16_len(description));
        agent.set_on_use(Trigger::Call, page.body.trim());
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
        let top = self.cx.in_project("");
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
        item.exclude_if(text.is_empty(), "it is empty");
        item
    }

    /// Adds instruction files that are sent as they are.
    pub fn add_whole(&mut self, files: impl IntoIterator<Item = ClientFile>) {
        for file in files {
            if let Some(read) = self.read(&file) {
                self.add_memory(&file, &read.text);
            }
        }
    }

    /// Adds the first of these files that exists. `why` says, given its name, why no other is sent.
    pub fn add_first(
        &mut self,
        files: impl IntoIterator<Item = ClientFile>,
        why: fn(&str) -> String,
    ) {
        let mut found = files.into_iter().filter(|file| file.path.is_file());
        let Some(first) = found.next() else { return };
        self.add_whole([first.clone()]);
        // Where a disk ignores case, AGENTS.MD is AGENTS.md again.
        for other in found.filter(|it| !it.path.as_os_str().eq_ignore_ascii_case(&first.path)) {
            self.skip(&other, &why(&self.cx.portable_name(&first.path)));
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

    /// The items of this kind that are sent.
    pub fn sent(&mut self, kind: ItemKind) -> impl DoubleEndedIterator<Item = &mut Item> {
        self.items.iter_mut().filter(move |item| item.kind == kind && !item.is_excluded())
    }

    /// Excludes every item of this kind, if the condition holds.
    pub fn exclude_all_if(&mut self, holds: bool, kind: ItemKind, why: &str) {
        self.items.iter_mut().for_each(|item| item.exclude_if(holds && item.kind == kind, why));
    }

    /// Adds a skill as a `<skill>` element, as several clients list it.
    pub fn add_tagged_skill(
        &mut self,
        page: &Page,
        name: &str,
        escape: fn(&str) -> String,
    ) -> &mut Item {
        let path = sent_path(self.cx, &page.file.path);
        let [name, description, path] = [name, page.description(), &path].map(escape);
        let text = format!(
            "  <skill>\n    <name>{name}</name>\n    <description>{description}</description>\n    \
             <location>{path}</location>\n  </skill>"
        );
        self.add_skill(page.skill_name(), page, &text)
    }

    /// The same with nothing escaped, for a client that needs a skill to have a name of its own.
    pub fn add_named_skill(&mut self, page: &Page) -> &mut Item {
        let item =
            self.add_tagged_skill(page, page.field("name").unwrap_or_default(), str::to_owned);
        page.exclude_unless_described(item);
        item
    }
}

/// Of several agents or skills with one name, a client lists one. This has the file that holds each
/// name so far. Items are offered from the strongest to the weakest.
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
    let folders = settings.files(cx, "/context/includeDirectories");
    folders.iter().map(|folder| folder.at(without_dots(&folder.path))).collect()
}
