//! Claude Code's instruction files: CLAUDE.md in each scope, rules, AGENTS.md and their imports.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet};
use indexmap::IndexMap;
use tare_cli::files::resolved;
use tare_setup::files::{ClientFile, markdown, without_dots};
use tare_setup::listing::IN_SUBFOLDER;
use tare_stream::{Item, ItemKind, Scope, Trigger, js};

use super::page::{is_conditional, read_page};
use super::read_rules::ReadRules;
use crate::claude_code::config::ClaudeCode;
use crate::claude_code::releases::{IMPORTS_BEFORE_PUNCTUATION, READS_AGENTS_MD};

/// A file and the imports below it make at most this many levels.
const MOST_LEVELS: usize = 5;
/// The endings that can be imported, besides none at all.
const TEXT_ENDINGS: &str = "adoc asciidoc astro bash bat c cc cfg cjs clj cljc cljs cmake cmd conf config cpp cs css \
    csv cts cxx dart diff edn ejs elm env erb erl ex exs f f90 f95 fish for go gql gradle graphql h hbs hpp hrl hs htm \
    html hxx ini jade java js json jsx kt kts latex less lhs lock log lua make makefile md mjs ml mli mts org patch php \
    pl pm properties proto ps1 pug py pyi pyw r rake rb rs rst sass sbt scala scss sh sql svelte swift tex text toml ts \
    tsx txt vue xml yaml yml zsh";

const NO_AGENTS_MD: &str = "this release does not read AGENTS.md; import it with @AGENTS.md";
const BESIDE_CLAUDE_MD: &str =
    "AGENTS.md is read only where there is no CLAUDE.md; import it with @AGENTS.md";
const LINKED_OUT: &str = "it is a link that leads out of the project, and that is not approved";
const IMPORTED_FROM_OUTSIDE: &str =
    "it is imported from outside the project, and that is not approved in Claude Code";

/// How a file came to be loaded. Its imports inherit this.
#[derive(Clone)]
struct Route {
    /// Any file of the same owner.
    owner: ClientFile,
    is_rule: bool,
}

struct Loader<'a> {
    setup: &'a ClaudeCode,
    excludes: GlobSet,
    read_rules: ReadRules,
    seen: HashSet<PathBuf>,
    items: IndexMap<PathBuf, Item>,
    /// Whether the files at hand are a subfolder's, and so load later.
    is_below: bool,
}

pub fn list(setup: &ClaudeCode) -> Vec<Item> {
    let cx = &setup.cx;
    let glob = |glob| GlobBuilder::new(glob).literal_separator(true).build().ok();
    let globs = setup.settings.strings("/claudeMdExcludes").filter_map(glob);
    let (excludes, read_rules) = (GlobSet::new(globs).unwrap_or_default(), ReadRules::of(setup));
    let (seen, items) = Default::default();
    let mut loader = Loader { setup, excludes, read_rules, seen, items, is_below: false };
    loader.managed_text();
    for (owner, rules) in [(cx.managed(""), ".claude/rules"), (setup.own_folder(), "rules")] {
        let Some(route) = owner.map(|owner| Route { owner, is_rule: false }) else { continue };
        loader.load(&route.owner.path.join("CLAUDE.md"), &route, 0);
        loader.rules(&route.owner.path.join(rules), route);
    }
    loader.project();
    let mut items = Vec::from_iter(loader.items.into_values());
    if setup.is_on("CLAUDE_CODE_DISABLE_CLAUDE_MDS") {
        items.iter_mut().for_each(|item| item.exclude("CLAUDE_CODE_DISABLE_CLAUDE_MDS is set"));
    }
    items
}

impl Loader<'_> {
    /// The instructions that stand in the managed settings themselves.
    fn managed_text(&mut self) {
        let found = self.setup.settings.find("/claudeMd");
        let Some((text, layer)) = found.filter(|(_, it)| it.file.scope == Scope::Managed) else {
            return;
        };
        let mut item = layer.file.item(&self.setup.cx, ItemKind::Memory, "managed:claudeMd");
        item.set_upfront(js::trim(text.as_str().unwrap_or_default()));
        item.origin = Some(self.setup.origin("claudeMd", layer));
        // The client heads it with this in place of a path.
        item.path = Some("<managed-settings>".to_owned());
        self.items.insert(layer.file.path.clone(), item);
    }

    fn project(&mut self) {
        let setup = self.setup;
        // Whoever approved imports from outside has said that files from there may be read.
        let trusted = setup.recorded_trust || self.may_import_from_outside();
        let route = |folder| Route {
            owner: ClientFile::project(&setup.cx, folder, "", trusted),
            is_rule: false,
        };
        // The top of the file system is not looked at.
        let mut folders: Vec<_> =
            setup.cx.folders_upward().filter(|folder| folder.parent().is_some()).collect();
        folders.reverse();
        // A worktree inside its main checkout has its own copy of the files that are checked in.
        let is_duplicate = |folder: &Path| {
            setup.main_checkout().is_some_and(|main| folder.starts_with(main))
                && !folder.starts_with(setup.cx.root())
        };
        let mut has_claude_md = false;
        for folder in &folders {
            if !is_duplicate(folder) {
                for name in ["CLAUDE.md", ".claude/CLAUDE.md"] {
                    has_claude_md |= self.load(&folder.join(name), &route(folder), 0);
                }
                self.rules(&folder.join(".claude/rules"), route(folder));
            }
            if let Some(owner) = route(folder).owner.join("CLAUDE.local.md").personal(&setup.cx) {
                has_claude_md |=
                    self.load(&owner.path.clone(), &Route { owner, is_rule: false }, 0);
            }
        }
        let why_not = self.why_no_agents_md(has_claude_md);
        for folder in folders.iter().filter(|folder| !is_duplicate(folder)) {
            for path in ["AGENTS.md", ".claude/AGENTS.md"].map(|name| folder.join(name)) {
                match why_not {
                    Some(why) => self.skip(&path, &route(folder), why),
                    None => _ = self.load(&path, &route(folder), 0),
                }
            }
        }
        setup.cx.reading_for_later(|| self.subfolders(&route(&setup.cx.project), has_claude_md));
    }

    fn why_no_agents_md(&self, has_claude_md: bool) -> Option<&'static str> {
        // The user can ask for both files. A repository cannot.
        let mut own = self.setup.settings.strongest_first().filter(|it| !it.is_in_repository());
        let pointer = "/pluginConfigs/agents-md@builtin/options/instructionFiles";
        let choice = own.find_map(|layer| layer.value.pointer(pointer));
        let gives_way = has_claude_md && choice.is_none_or(|it| it != "claude-md-and-agents-md");
        if self.setup.rule(&READS_AGENTS_MD) {
            gives_way.then_some(BESIDE_CLAUDE_MD)
        } else {
            Some(NO_AGENTS_MD)
        }
    }

    fn subfolders(&mut self, route: &Route, has_claude_md_above: bool) {
        self.is_below = true;
        let names =
            ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", ".claude/rules", "AGENTS.md"];
        for folder in self.setup.cx.subfolders_with(&names) {
            let mut has_claude_md = has_claude_md_above;
            for name in &names[..3] {
                has_claude_md |= self.load(&folder.join(name), route, 0);
            }
            self.rules(&folder.join(".claude/rules"), route.clone());
            if self.why_no_agents_md(has_claude_md).is_none() {
                self.load(&folder.join("AGENTS.md"), route, 0);
            }
        }
    }

    fn rules(&mut self, folder: &Path, route: Route) {
        let route = Route { is_rule: true, ..route };
        let real_folder = resolved(folder).unwrap_or_default();
        for file in route.owner.reach.files_below(&self.setup.cx, folder, ".md") {
            let Ok(real) = resolved(&file) else { continue };
            let is_linked = real_folder.join(file.strip_prefix(folder).unwrap_or(&file)) != real;
            if is_linked && !self.may_reach(&real, &route) {
                self.skip(&file, &route, LINKED_OUT);
            } else {
                self.load(if is_linked { &real } else { &file }, &route, 0);
            }
        }
    }

    /// Loads a file and then its imports. Says whether the file itself is sent, now or later.
    fn load(&mut self, path: &Path, route: &Route, level: usize) -> bool {
        let real = route.owner.reach.locate(path).ok(&self.setup.cx);
        let Some(real) = real.filter(|real| !real.is_dir()) else { return false };
        let is_excluded = route.owner.scope != Scope::Managed && self.excludes.is_match(path);
        let is_projects = matches!(route.owner.scope, Scope::Project | Scope::Local);
        let denied = self.read_rules.why_hidden(path).filter(|_| is_projects);
        if let Some(why) =
            is_excluded.then_some("it matches claudeMdExcludes").or(denied.as_deref())
        {
            self.skip(path, route, why);
            return false;
        }
        let read = || read_page(self.setup, route.owner.at(path.to_owned()));
        let Some(page) = self.seen.insert(real.clone()).then(read).flatten() else { return false };
        let text = markdown::without_comments(&page.body);
        let mut item = self.item(path, route);
        if !self.is_below {
            item.set_upfront(js::trim(&text));
        }
        if js::trim(&text).is_empty() {
            item.exclude("it is empty");
        } else if self.is_below || route.is_rule && is_conditional(&page) {
            item.set_on_use(Trigger::Touch, js::trim(&text));
            item.exclude_until_used(match self.is_below {
                true => IN_SUBFOLDER,
                false => "it has `paths`, so it is loaded only once such a file is touched",
            });
        }
        let is_sent = !item.is_excluded() || item.trigger.is_some();
        // A file that was too deep by one route may be near enough by another.
        self.items.insert(path.to_owned(), item);
        let mut onward = route.clone();
        onward.owner.origin = Some(format!("an @import in {}", self.setup.cx.portable_name(path)));
        for mention in markdown::imports(&text) {
            let targets = self.targets(&mention, &real);
            if targets.last().is_some_and(|path| self.setup.cx.warn_if_ignored(path)) {
                continue;
            }
            match targets.iter().find(|path| path.is_file()) {
                Some(target) => self.import(target, &onward, level + 1),
                None => self.warn_if_unfetched(&targets, level + 1),
            }
        }
        is_sent
    }

    fn import(&mut self, path: &Path, route: &Route, level: usize) {
        let Ok(real) = resolved(path) else { return };
        if level >= MOST_LEVELS {
            self.skip(path, route, "imports stop at five levels");
        } else if !is_text(path) {
            self.skip(path, route, "only text files are imported");
        } else if !self.may_reach(&real, route) {
            self.skip(path, route, IMPORTED_FROM_OUTSIDE);
        } else {
            self.load(path, route, level);
        }
    }

    /// The paths that an `@` mention may stand for, if it looks like a path.
    fn targets(&self, mention: &str, importer: &Path) -> Vec<PathBuf> {
        let mention = mention.split('#').next().unwrap_or_default();
        let starts_path = |c: char| c.is_ascii_alphanumeric() || "._-/".contains(c);
        let resolve = |mention: &str| match mention.strip_prefix("~/") {
            Some(rest) => Some(self.setup.cx.home.as_ref()?.join(rest)),
            None => {
                Some(importer.parent()?.join(mention)).filter(|_| mention.starts_with(starts_path))
            }
        };
        let bare = mention.trim_end_matches(['.', ',', ';', ':', '!', '?', ')']);
        let bare = Some(bare).filter(|_| self.setup.rule(&IMPORTS_BEFORE_PUNCTUATION));
        [mention]
            .into_iter()
            .chain(bare)
            .filter_map(resolve)
            .map(|path| without_dots(&path))
            .collect()
    }

    /// A mention that leads to no file is a name such as `@ada`, unless it leads into a submodule.
    fn warn_if_unfetched(&self, targets: &[PathBuf], level: usize) {
        let cx = &self.setup.cx;
        let Some(path) = targets.last().filter(|path| level < MOST_LEVELS && is_text(path)) else {
            return;
        };
        // The submodule's own folder is no file, fetched or not.
        if !self.excludes.is_match(path)
            && cx.unfetched_submodule(path).is_some_and(|it| it != *path)
        {
            cx.warn_if_unfetched(path);
        }
    }

    fn may_import_from_outside(&self) -> bool {
        self.setup.project_state()["hasClaudeMdExternalIncludesApproved"] == true
    }

    fn may_reach(&self, real: &Path, route: &Route) -> bool {
        route.owner.scope == Scope::User
            || real.starts_with(&self.setup.cx.project)
            || self.may_import_from_outside()
    }

    /// Lists a file that exists and is not sent, without reading it.
    fn skip(&mut self, path: &Path, route: &Route, why: &str) {
        let mut item = self.item(path, route);
        let is_new = resolved(path).is_ok_and(|real| !self.seen.contains(&real));
        if is_new && !self.items.contains_key(path) {
            item.exclude(why);
            self.items.insert(path.to_owned(), item);
        }
    }

    fn item(&self, path: &Path, route: &Route) -> Item {
        let cx = &self.setup.cx;
        route.owner.at(path.to_owned()).item(cx, ItemKind::Memory, &cx.portable_name(path))
    }
}

fn is_text(path: &Path) -> bool {
    let is_known = |ending: &std::ffi::OsStr| {
        TEXT_ENDINGS.split(' ').any(|known| ending.eq_ignore_ascii_case(known))
    };
    path.extension().is_none_or(is_known)
}
