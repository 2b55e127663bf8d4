//! The table that describes a client.

use std::path::Path;

use tare_request::cut::{Layout, Sender};
use tare_stream::Unit;

use crate::files::{ClientFile, Syntax, file_name};
use crate::own_load::Recordings;
use crate::servers::{Form, fits, server_files};
use crate::transcript::Transcripts;
use crate::{Cap, Context, Handshake, Installation, Levers, ToolKeys};

/// How one kind of file lists servers.
#[derive(Clone, Copy)]
pub struct ServerFormat {
    /// The pointer to the table of servers.
    pub table: &'static str,
    /// Whether a project's file may be that table itself.
    pub may_be_bare: bool,
    /// How strictly the file is read.
    pub syntax: Syntax,
    /// The ways in which its values refer to variables.
    pub forms: &'static [Form],
}

impl ServerFormat {
    /// JSON with a table `mcpServers`, and no variables.
    pub const USUAL: Self =
        Self { table: "/mcpServers", may_be_bare: false, syntax: Syntax::JSON, forms: &[] };
}

/// Where a client looks for a file.
#[derive(Clone, Copy)]
pub enum Location {
    /// The first of these that exists: one file, as different systems and installers place it.
    User(&'static [&'static str]),
    /// This file in the project.
    Project(&'static str),
    /// These files in each folder from the repository's top down to the project.
    Downward(&'static [&'static str]),
    /// This file in the organisation's folder.
    Managed(&'static str),
    /// No file: this variable holds what one would.
    Variable(&'static str),
}

impl Location {
    /// The files that it stands for here.
    pub fn files(self, cx: &Context) -> Vec<ClientFile> {
        match self {
            Self::Variable(_) => Vec::new(),
            Self::User(places) => {
                let mut found = cx.files(places).into_iter();
                let Some(used) = found.next() else { return Vec::new() };
                let why =
                    format!("this file is not counted; {} is used instead", used.path.display());
                let others = found.filter(|other| other.path != used.path);
                cx.warn_all(others.map(|other| cx.file_warning(&other.path, &why)));
                vec![used]
            }
            Self::Managed(name) => Vec::from_iter(cx.managed(name)),
            Self::Project(name) => vec![cx.in_project(name)],
            Self::Downward(names) => cx.downward(cx.root(), names),
        }
    }

    /// Whether any of them exists.
    pub fn is_there(self, cx: &Context) -> bool {
        match self {
            Self::Variable(name) => cx.client_variable(name).is_some(),
            _ => cx.catching_warnings(|| self.files(cx)).0.iter().any(|file| file.is_there(cx)),
        }
    }
}

/// Who reads a file. One that several clients read does not show that any of them is in use.
#[derive(Clone, Copy, PartialEq)]
pub enum Readers {
    /// No other client does.
    ThisClient,
    /// Others do too.
    Several,
}

/// What is known of a client, on any machine. A row states what differs from `NO_RECORD`.
pub struct Client {
    /// Its name in flags and records.
    pub id: &'static str,
    /// Its name in sentences.
    pub title: &'static str,
    /// The unit in which its users pay.
    pub unit: Unit,
    /// Its command, by which the installed release is found.
    pub installation: Option<Installation>,
    /// Where an organisation puts its settings on this operating system.
    pub managed_dir: Option<&'static str>,
    /// The name of its file there that holds only defaults, and gives way to all other settings.
    pub managed_defaults: Option<&'static str>,
    /// The variables that change which items there are, or their text. A name may end in `*`.
    pub variables: &'static [&'static str],
    /// The variables that change only its model, or when items are loaded.
    pub loading_variables: &'static [&'static str],

    /// Its files of servers, the weakest first.
    pub files: &'static [(Location, Readers, ServerFormat)],
    /// Its files of other settings, the weakest first.
    pub settings: &'static [Location],
    /// The format of its settings, if `--try` can lay a file over them.
    pub try_syntax: Option<Syntax>,
    /// Whether the load of one of its subagents can be predicted, as `--agent` asks.
    pub takes_agent: bool,
    /// Whether it can load a plugin from any folder, as `--plugin-dir` asks.
    pub takes_plugin_dirs: bool,
    /// Whether its servers share a file with its settings, so that such a file need list none.
    pub holds_other_settings: bool,
    /// Besides its own files of servers, what shows that it is in use.
    pub signs: &'static [Location],
    /// Its usual files in a project that do not bring it into a report, and get a warning instead.
    pub weak_signs: &'static [&'static str],
    /// Besides `files`, how the paths end that `--config` takes for its own. `*.x` is any such name.
    pub own_configs: &'static [&'static str],

    /// How it asks its servers.
    pub handshake: Handshake,
    /// The keys with which a server's entry rules on its tools.
    pub tool_keys: ToolKeys,
    /// The most tools that it sends.
    pub cap: Option<Cap>,

    /// The recordings of its own prompt and tools.
    pub own_load: Option<Recordings>,
    /// How its real requests are recognised and cut into items.
    pub sender: &'static dyn Sender,
    /// How its past sessions are read, if they can be.
    pub transcripts: Option<&'static dyn Transcripts>,
    /// Costs that its files do not show.
    pub unseen: &'static [&'static str],

    /// Where a plan's settings go, if `--try` can prove them for this client.
    pub levers: Option<Levers>,
}

impl Client {
    /// What is assumed where nothing is on record.
    pub const NO_RECORD: Self = Self {
        id: "",
        title: "",
        unit: Unit::O200k,
        installation: None,
        managed_dir: None,
        managed_defaults: None,
        variables: &[],
        loading_variables: &[],
        files: &[],
        settings: &[],
        try_syntax: None,
        takes_agent: false,
        takes_plugin_dirs: false,
        holds_other_settings: false,
        signs: &[],
        weak_signs: &[],
        own_configs: &[],
        handshake: Handshake::NO_RECORD,
        tool_keys: ToolKeys::NONE,
        cap: None,
        own_load: None,
        sender: &Layout::UNKNOWN,
        transcripts: None,
        unseen: &[],
        levers: None,
    };

    /// Its name in flags and records.
    pub fn id(&self) -> &'static str {
        self.id
    }

    /// The newest release whose own load is on record, which is used when no version is known.
    pub fn newest_recording(&self) -> Option<&'static str> {
        self.own_load?.newest_release()
    }

    /// Whether a variable steers the client itself. Only these pass from `--set` into the stream;
    /// any other may be a secret.
    pub fn obeys(&self, variable: &str) -> bool {
        self.shapes_items(variable) || self.loading_variables.contains(&variable)
    }

    /// Whether a what-if on this variable has to be given to the first filter.
    pub fn shapes_items(&self, variable: &str) -> bool {
        self.variables.iter().any(|pattern| fits(pattern, variable))
    }

    /// Whether a file of `--try` is in the format of its settings, to judge by the name.
    pub fn can_try(&self, file: &Path) -> bool {
        self.try_syntax.is_some_and(|syntax| syntax.toml == file_name(file).ends_with(".toml"))
    }

    /// Whether its files show that it is in use here.
    pub fn is_set_up(&self, cx: &Context) -> bool {
        self.signs.iter().any(|sign| sign.is_there(cx)) || server_files::has_own(cx)
    }

    /// Whether a file named with `--config` is recognisably its own.
    pub fn owns_config(&self, path: &Path) -> bool {
        let ends_as = |ending: &&str| match ending.strip_prefix('*') {
            Some(extension) => file_name(path).ends_with(extension),
            None => path.ends_with(ending),
        };
        server_files::format_of(self, path, &[Readers::ThisClient]).is_some()
            || self.own_configs.iter().any(ends_as)
    }
}
