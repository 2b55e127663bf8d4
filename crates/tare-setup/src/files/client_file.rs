//! A file or folder that a client reads, with whose it is and what it may make us do.

use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use serde_json::{Map, Value};
use tare_stream::json::{Liberty, SyntaxError};
use tare_stream::text::{Encoding, position};
use tare_stream::{Item, ItemKind, Scope};

use super::git_index::checked_in_id;
use super::{Json, Layer, Loaded, Reach, Stance, Syntax, Text, Trust, file_name, places, way_down};
use crate::Context;

/// Whose a file is, and what it may make us do.
#[derive(Clone)]
pub struct ClientFile {
    /// Where it is.
    pub path: PathBuf,
    /// Whose it is.
    pub scope: Scope,
    /// The plugin or extension that brings it.
    pub plugin: Option<String>,
    /// Whether its commands may be run.
    pub approved: bool,
    /// Where it, and the files that it names, may lie.
    pub reach: Reach,
    /// The import or setting that makes the client read it, where its place does not.
    pub origin: Option<String>,
}

impl Context {
    /// `name` in the project or in a folder above it, with the trust that the client has on record.
    pub fn in_folder(&self, folder: &Path, name: &str) -> ClientFile {
        ClientFile::project(self, folder, name, self.recorded_trust == Trust::Given)
    }

    /// A file or folder in the project.
    pub fn in_project(&self, name: &str) -> ClientFile {
        self.in_folder(&self.project, name)
    }

    /// `names` in each folder from `top` down to the project.
    pub fn downward(&self, top: &Path, names: &[&str]) -> Vec<ClientFile> {
        let in_folder = |folder| names.iter().map(move |name| self.in_folder(folder, name));
        places::folders_down(self, top).into_iter().flat_map(in_folder).collect()
    }

    /// One of the user's [`places`], which need not exist.
    pub fn of_user(&self, place: &str) -> Option<ClientFile> {
        Some(ClientFile::own(self, Scope::User, places::resolve(self, place)?))
    }

    /// A file or folder of the organisation's.
    pub fn managed(&self, name: &str) -> Option<ClientFile> {
        Some(ClientFile::own(self, Scope::Managed, self.managed_dir.as_ref()?.join(name)))
    }

    /// Each name in the project or, if it starts with `~` or `$`, the user's place if that exists.
    pub fn files(&self, names: &[&str]) -> Vec<ClientFile> {
        let own = |path| ClientFile::own(self, Scope::User, path);
        let files = |name: &&str| match name.starts_with(['~', '$']) {
            true => places::existing(self, &[name]).into_iter().map(own).collect(),
            false => vec![self.in_project(name)],
        };
        names.iter().flat_map(files).collect()
    }
}

impl ClientFile {
    /// A file of the user's or the organisation's, or one that the user named.
    pub fn own(cx: &Context, scope: Scope, path: PathBuf) -> Self {
        let reach = cx.own_files();
        Self { path, scope, plugin: None, approved: true, reach, origin: None }
    }

    /// A file of a plugin that the user installed.
    pub fn plugin(cx: &Context, plugin: &str, path: PathBuf) -> Self {
        Self { plugin: Some(plugin.to_owned()), ..Self::own(cx, Scope::Plugin, path) }
    }

    /// `name` in a folder of the project, which the client may have on record as `trusted`.
    pub fn project(cx: &Context, folder: &Path, name: &str, trusted: bool) -> Self {
        Self {
            approved: trusted || cx.trust,
            reach: cx.project_files(folder, trusted),
            ..Self::own(cx, Scope::Project, folder.join(name))
        }
    }

    /// The files of `--try`, the weakest first. No command in one runs without `--trust`.
    pub fn tried(cx: &Context) -> impl Iterator<Item = Self> {
        let file = |path: &PathBuf| Self {
            approved: cx.trust,
            ..Self::own(cx, Scope::Given, path.clone())
        };
        cx.try_files.iter().map(file)
    }

    /// This file as one that is meant for one user. Under `--project-only` it counts only if it is
    /// checked in, since everyone then has it.
    pub fn personal(self, cx: &Context) -> Option<Self> {
        let file = Self { scope: Scope::Local, ..self };
        if !cx.project_only {
            return Some(file);
        }
        let is_shared = file.path.exists() && checked_in_id(cx, &file.path).is_some();
        is_shared.then_some(file)
    }

    /// Another file with the same owner.
    pub fn at(&self, path: PathBuf) -> Self {
        Self { path, ..self.clone() }
    }

    /// A file in this folder.
    pub fn join(&self, name: &str) -> Self {
        self.at(self.path.join(name))
    }

    /// The file that a setting in this one names, from `folder` or from the home folder.
    pub fn naming(&self, cx: &Context, folder: &Path, path: &str) -> Option<Self> {
        Some(self.at(places::from_setting(cx, folder, path)?))
    }

    /// Whether it exists, and `--project-only` does not leave it out.
    pub fn is_there(&self, cx: &Context) -> bool {
        places::is_there(&self.path) && !cx.is_ignored(&self.path)
    }

    /// What is directly in this folder.
    pub fn children(&self, cx: &Context) -> Vec<Self> {
        self.reach.children(cx, &self.path).into_iter().map(|path| self.at(path)).collect()
    }

    /// The files at any depth below this folder whose names have this ending.
    pub fn below(&self, cx: &Context, ending: &str) -> Vec<Self> {
        self.reach.files_below(cx, &self.path, ending).into_iter().map(|it| self.at(it)).collect()
    }

    /// The paths that fit a glob in this file's settings. A relative one is tried in each of
    /// `folders`. Only `**` makes it look further than it must.
    pub fn globbed(&self, cx: &Context, pattern: &str, folders: Vec<Self>) -> Vec<Self> {
        let (mut found, mut rest) = match pattern.strip_prefix("~/") {
            Some(rest) => (Vec::from_iter(cx.home.clone().map(|home| self.at(home))), rest),
            None if Path::new(pattern).is_absolute() => (vec![self.at("/".into())], pattern),
            None => (folders, pattern),
        };
        while !rest.is_empty() {
            let (step, after) = rest.split_once('/').unwrap_or((rest, ""));
            let is_deep = step.contains("**");
            let glob =
                GlobBuilder::new(if is_deep { rest } else { step }).literal_separator(true).build();
            let glob = glob.ok().filter(|_| step.contains(['*', '?', '[', '{']));
            let glob = glob.map(|glob| glob.compile_matcher());
            let next = |folder: Self| match &glob {
                None if step.is_empty() || step == "." => vec![folder],
                None => vec![folder.join(step)],
                Some(glob) => {
                    let mut all = if is_deep { folder.below(cx, "") } else { folder.children(cx) };
                    all.retain(|file| glob.is_match(way_down(&folder.path, &file.path)));
                    all
                }
            };
            found = found.into_iter().flat_map(next).collect();
            rest = if is_deep { "" } else { after };
        }
        found
    }

    /// Whether its name has this ending.
    pub fn ends_with(&self, ending: &str) -> bool {
        file_name(&self.path).ends_with(ending)
    }

    /// An item that comes from this file.
    pub fn item(&self, cx: &Context, kind: ItemKind, name: &str) -> Item {
        Item {
            scope: Some(self.scope),
            plugin: self.plugin.clone(),
            path: Some(self.path.display().to_string()),
            origin: self.origin.clone(),
            ..cx.item(kind, name)
        }
    }

    /// An `injected` item that comes from this file.
    pub fn injected(&self, cx: &Context, of: &str, name: &str, text: String) -> Item {
        let mut item = self.item(cx, ItemKind::Injected, name);
        item.set_upfront(text);
        Item { of: Some(of.into()), ..item }
    }

    /// What it holds as JSON, however it was saved, or else null.
    pub fn json(&self, cx: &Context) -> Value {
        self.reach.json(&self.path).ok(cx).map_or(Value::Null, |json| json.object.into())
    }

    /// Reads the file, if it is there and the client would take it.
    pub fn load(self, cx: &Context, syntax: Syntax) -> Option<Layer> {
        let text = match self.scope {
            Scope::Given => self.reach.named_text(&self.path),
            _ => self.reach.config_text(&self.path),
        };
        self.parse(cx, &text.ok(cx)?, syntax)
    }

    /// [`Self::load`] for text that is at hand.
    pub fn parse(self, cx: &Context, text: &Text, syntax: Syntax) -> Option<Layer> {
        let file = if syntax.toml {
            self.parse_toml(text)
        } else {
            self.reach.parse_json(&self.path, text)
        };
        let file = file.ok(cx)?;
        let has = |liberty| file.liberties.contains(&liberty);
        let title = cx.client.title;
        for (found, stance, what) in [
            (file.encoding == Encoding::Utf8Bom, syntax.byte_order_mark, "a byte order mark"),
            (file.encoding == Encoding::Utf16, syntax.utf16, "UTF-16 encoding"),
            (has(Liberty::Comment), syntax.comments, "a comment"),
            (has(Liberty::TrailingComma), syntax.trailing_commas, "a trailing comma"),
        ] {
            if found && stance == Stance::Refuses {
                let message = format!(
                    "this file has {what}, so {title} refuses it; save it without, and \
                     measure again"
                );
                cx.warn(cx.file_warning(&self.path, &message).making_a_floor());
                return None;
            } else if found && stance == Stance::MayRefuse {
                let message = format!("this file has {what}, so {title} may refuse all of it");
                cx.warn(cx.file_warning(&self.path, &message));
            }
        }
        Some(Layer::new(self, file.object.into()))
    }

    fn parse_toml(&self, file: &Text) -> Loaded<Json> {
        match toml_edit::de::from_str::<Map<String, Value>>(&file.text) {
            Ok(object) => {
                Loaded::Read(Json { object, encoding: file.encoding, liberties: Vec::new() })
            }
            Err(error) => {
                let (line, column) =
                    position(&file.text, error.span().map_or(0, |span| span.start));
                // The bare message names what was expected, and quotes no value.
                let message = error.message().replace('\n', "; ");
                self.reach.broken(&self.path, &SyntaxError { message, line, column })
            }
        }
    }
}
