//! The ways in which clients let an entry refer to variables, folders and files.

use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};

use tare_stream::Scope;

use super::variables::{Expansion, substitute};
use crate::files::{ClientFile, Loaded, Stance, Trust, places};
use crate::{Context, ServerFormat};

/// Why one of the user's own servers needs the project to be trusted.
pub(super) const POINTS_INTO_PROJECT: &str = "its entry points into the project, which could then choose what runs; pass --trust to start it";

/// One way of referring to something. Text in a form that a client lacks is kept as it is.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// `${NAME}` and `${NAME:-default}`.
    Braced,
    /// `$NAME`.
    Bare,
    /// With this, the default of a braced variable also stands in for an empty value.
    EmptyIsUnset,
    /// `${env:NAME}`.
    Env,
    /// `${userHome}`, `${workspaceFolder}` and the like.
    Folders,
    /// `${file:PATH}`.
    File,
    /// `{env:NAME}`, which is empty when unset, and `{file:PATH}`.
    NoDollar,
    /// The entry's `envFile`.
    EnvFile,
    /// With this, the other forms apply only to the values of `env` and `headers`.
    OnlyInEnvAndHeaders,
}

/// Gives the value of a variable.
pub type Lookup<'a> = &'a dyn Fn(&str) -> Option<String>;

/// How a client reads an entry.
pub struct Dialect<'a> {
    /// The ways in which a value refers to a variable.
    pub forms: &'a [Form],
    /// Its stance on a number or a boolean where a string belongs.
    pub numbers: Stance,
    /// Whether the client has the project on record as trusted.
    pub trusted: bool,
    /// Where it finds variables, if not in `--set` and the shell alone.
    pub lookup: Option<Lookup<'a>>,
}

impl Dialect<'_> {
    /// That of one kind of file.
    pub fn of(cx: &Context, format: ServerFormat) -> Self {
        let trusted = cx.recorded_trust == Trust::Given;
        Self { forms: format.forms, numbers: format.syntax.numbers, trusted, lookup: None }
    }

    /// A variable's value, as this client looks it up.
    pub fn variable(&self, cx: &Context, name: &str) -> Option<String> {
        self.lookup.map_or_else(|| cx.variable(name).map(str::to_owned), |lookup| lookup(name))
    }
}

/// Expands the strings of one entry.
pub(super) struct Variables<'a> {
    cx: &'a Context,
    dialect: &'a Dialect<'a>,
    file: &'a ClientFile,
    /// What was put in, and what was missing.
    pub expansion: Expansion,
    /// Whether the entry would let an untrusted project choose what runs.
    pub points_into_project: bool,
}

impl<'a> Variables<'a> {
    /// For the entries of one file.
    pub fn new(cx: &'a Context, dialect: &'a Dialect<'a>, file: &'a ClientFile) -> Self {
        Self { cx, dialect, file, expansion: Expansion::default(), points_into_project: false }
    }

    fn is_trusted(&self) -> bool {
        self.dialect.trusted || self.cx.trust || self.file.scope == Scope::Given
    }

    /// Where the server starts, and where relative paths are taken from.
    pub fn working_dir(&self) -> PathBuf {
        self.cx.safe_working_dir(self.is_trusted())
    }

    /// One string with its references replaced, or why the server cannot be started.
    pub fn expand(&mut self, text: &str) -> Result<String, String> {
        if text.contains("${input:") {
            return Err(
                "one of its values is asked for at a prompt (`${input:…}`); to measure it, \
                        take that value from a variable instead"
                    .to_owned(),
            );
        }
        if self.has(Form::NoDollar) {
            let text = substitute(text, "{env:", |name| {
                Ok::<_, String>(self.variable(name).or(Some(String::new())))
            })?;
            return substitute(&text, "{file:", |path| self.file_content(path).map(Some));
        }
        // A bare name that has no value may be part of a password, so no warning names it.
        let text = brace_bare_names(text, |name| {
            self.has(Form::Bare) && self.dialect.variable(self.cx, name).is_some()
        });
        substitute(&text, "${", |inside| self.replacement(inside))
    }

    pub fn has(&self, form: Form) -> bool {
        self.dialect.forms.contains(&form)
    }

    fn replacement(&mut self, inside: &str) -> Result<Option<String>, String> {
        let folder = |path: &Path| Ok(Some(path.display().to_string()));
        match (inside.split_once(':'), inside) {
            (Some(("env", name)), _) if self.has(Form::Env) => Ok(self.variable(name)),
            (Some(("file", path)), _) if self.has(Form::File) => self.file_content(path).map(Some),
            (Some(("command" | "config", _)), _) if self.has(Form::Folders) => {
                Err("one of its values is worked out by the running editor".to_owned())
            }
            _ if self.has(Form::Braced) => {
                let lookup = |name: &str| self.dialect.variable(self.cx, name);
                Ok(self.expansion.braced(inside, self.has(Form::EmptyIsUnset), lookup))
            }
            _ if !self.has(Form::Folders) => Ok(None),
            (_, "/" | "pathSeparator") => Ok(Some(MAIN_SEPARATOR_STR.to_owned())),
            (_, "userHome") => match &self.cx.home {
                Some(home) => folder(home),
                None => Ok(self.variable("HOME")),
            },
            (_, "workspaceFolderBasename") => Ok(Some(places::file_name(&self.cx.project).into())),
            (Some(("workspaceFolder", _)), _)
            | (_, "workspaceFolder" | "workspaceRoot" | "cwd") => {
                if !self.is_trusted() {
                    self.points_into_project = true;
                    return Err(POINTS_INTO_PROJECT.to_owned());
                }
                folder(&self.cx.project)
            }
            _ => Ok(None),
        }
    }

    fn variable(&mut self, name: &str) -> Option<String> {
        self.expansion.put(name, self.dialect.variable(self.cx, name))
    }

    fn file_content(&mut self, path: &str) -> Result<String, String> {
        let folder = places::folder_of(&self.file.path);
        let content = self.read(folder, path, "a file that its entry refers to")?.trim().to_owned();
        self.expansion.secrets.push(content.clone());
        Ok(content)
    }

    /// The path may hold a variable's value, so `what` stands for it in a reason.
    pub fn read(&self, folder: &Path, path: &str, what: &str) -> Result<String, String> {
        let path = places::from_setting(self.cx, folder, path);
        match path.map(|path| self.file.reach.text(&path)) {
            Some(Loaded::Read(file)) => Ok(file.text),
            Some(Loaded::Absent) => Err(format!("{what} is not there")),
            _ => Err(format!("{what} cannot be read, or lies outside the repository")),
        }
    }
}

/// Writes each `$NAME` that is `wanted` as `${NAME}`.
pub fn brace_bare_names(text: &str, wanted: impl Fn(&str) -> bool) -> String {
    let mut pieces = text.split('$');
    let mut braced = pieces.next().unwrap_or_default().to_owned();
    let mut in_braces = false;
    for piece in pieces {
        let end = piece.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let (name, rest) = piece.split_at(end.unwrap_or(piece.len()));
        if !in_braces && wanted(name) {
            braced.extend(["${", name, "}", rest]);
        } else {
            braced.extend(["$", piece]);
        }
        in_braces = (in_braces || piece.starts_with('{')) && !piece.contains('}');
    }
    braced
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_wanted_names_outside_braces_are_braced() {
        let pieces = [
            ("$A/", "${A}/"),
            ("$AB ", "$AB "),
            ("${B:-$A}", "${B:-$A}"),
            ("$é", "$é"),
            ("}", "}"),
        ];
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..2000 {
            let (given, wanted): (String, String) =
                (0..random.usize(..8)).map(|_| pieces[random.usize(..pieces.len())]).unzip();
            assert_eq!(brace_bare_names(&given, |name| name == "A"), wanted);
        }
    }
}
