//! The table that describes a client.

use std::path::Path;

use serde_json::Value;
use tare_stream::{Item, ItemKind, Posture, Range, Unit};

use crate::deferral::Cap;
use crate::files::places::{self, file_name};
use crate::files::settings::Settings;
use crate::files::syntax::Syntax;
use crate::files::trust::Trust;
use crate::listing::Listing;
use crate::own_load::{self, Recordings};
use crate::request::Requests;
use crate::servers::dialect::Form;
use crate::servers::draft::Draft;
use crate::servers::patterns::fits;
use crate::{Context, Handshake, Levers, Remedy, Served, ServerEntry, Setup, ToolPolicy, by_table};

/// How one kind of file lists servers.
#[derive(Clone, Copy)]
pub struct ServerFormat {
    /// The pointer to the table of servers.
    pub table: &'static str,
    /// Whether a project's file may be that table itself.
    pub may_be_bare: bool,
    pub syntax: Syntax,
    pub forms: &'static [Form],
    /// Gives the key of an entry for which the client ignores the whole file, if it has one.
    pub spoiling_key: fn(&Value) -> Option<&'static str>,
}

impl ServerFormat {
    pub const USUAL: Self = Self {
        table: "/mcpServers",
        may_be_bare: false,
        syntax: Syntax::JSON,
        forms: &[],
        spoiling_key: |_| None,
    };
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
}

/// Who reads a file. One that several clients read does not show that any of them is in use.
#[derive(Clone, Copy, PartialEq)]
pub enum Readers {
    ThisClient,
    Several,
}

/// Given a release and a model: the client's own tools that count towards its threshold for
/// deferring, and what it takes off that count.
type PoolTerms = fn(Option<&str>, Option<&str>) -> Option<(Range, u64)>;

/// What is known of a client, on any machine. A row states what differs from `NO_RECORD`.
pub struct Client {
    pub id: &'static str,
    pub title: &'static str,
    pub unit: Unit,
    /// Reads its settings. Only a client with algorithms of its own needs more than the default.
    pub open: fn(Context) -> Box<dyn Setup>,
    /// Finds its release without running anything.
    pub installed_version: fn(&Context) -> Option<String>,
    /// Where an organisation puts its settings on this operating system.
    pub managed_dir: Option<&'static str>,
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
    /// Whether it can load a plugin from any folder, as `--plugin-dir` asks.
    pub takes_plugin_dirs: bool,
    /// Whether `files` hold its other settings too, and so show nothing unless they list servers.
    pub holds_other_settings: bool,
    /// Other things that only this client reads: the user's, and the project's.
    pub signs: (&'static [&'static str], &'static [&'static str]),
    /// Its usual files in a project that do not bring it into a report, and get a warning instead.
    pub weak_signs: &'static [&'static str],
    /// Any further sign that it is in use.
    pub other_sign: fn(&Context) -> bool,
    /// Whether a file that is not in `files` is recognisably its own.
    pub other_config: fn(&Path) -> bool,
    /// Whether it has the project on record as trusted.
    pub trusts: fn(&Context, &Settings) -> bool,
    /// Whether it reads the project's own settings, which some clients do only with trust.
    pub reads_project: fn(&Context, &Settings) -> Trust,

    /// How it asks its servers.
    pub handshake: Handshake,
    /// Brings a server's entry into the usual shape, and rules on it.
    pub adapt: fn(&Context, &Settings, &mut Draft),
    /// Reads what a server's entry says of its tools.
    pub tool_policy: fn(&Value, &mut ToolPolicy),
    /// The name that the model sees, given the server's and the tool's.
    pub sent_name: fn(&str, &str) -> String,
    /// What a server serves, as the client sends it. See [`Setup::present`].
    pub present: fn(&Context, &Settings, &ServerEntry, &Served) -> Vec<Item>,
    pub cap: Option<Cap>,

    /// Adds its instruction files, agents and skills.
    pub list: fn(&mut Listing, &Settings),
    pub model: fn(&Context, &Settings) -> Option<String>,
    pub posture: fn(&Context, &Settings) -> Posture,
    pub pool_terms: PoolTerms,
    /// The recordings of its own prompt and tools.
    pub own_load: Option<Recordings>,
    /// How its settings and the user's items change them.
    pub own_rules: own_load::OwnRules,
    /// How its real requests are recognised, cut into items and obtained.
    pub requests: Option<&'static Requests>,
    /// Costs that its files do not show.
    pub unseen: &'static [&'static str],

    /// How to turn off the server {server}, and its tool {tool}.
    pub turn_off: (Option<&'static str>, Option<&'static str>),
    /// What its settings can change, for a client on which `--try` can prove that.
    pub levers: Option<&'static Levers>,
    /// For another client, how to make any other change.
    pub remedies: fn(Remedy<'_>) -> Option<String>,
}

impl Client {
    /// What is assumed where nothing is on record.
    pub const NO_RECORD: Self = Self {
        id: "",
        title: "",
        unit: Unit::O200k,
        open: |cx| Box::new(by_table::TableSetup::read(cx)),
        installed_version: |_| None,
        managed_dir: None,
        variables: &[],
        loading_variables: &[],
        files: &[],
        settings: &[],
        try_syntax: None,
        takes_plugin_dirs: false,
        holds_other_settings: false,
        signs: (&[], &[]),
        weak_signs: &[],
        other_sign: |_| false,
        other_config: |_| false,
        trusts: |_, _| false,
        reads_project: |_, _| Trust::Given,
        handshake: Handshake::NO_RECORD,
        adapt: |_, _, _| {},
        tool_policy: |_, _| {},
        sent_name: |_, tool| tool.to_owned(),
        present: |cx, _, entry, served| by_table::present(cx, entry, served),
        cap: None,
        list: |_, _| {},
        model: |_, _| None,
        posture: |cx, _| crate::deferral::none_on_record(cx),
        pool_terms: |_, _| None,
        own_load: None,
        own_rules: own_load::OwnRules::NONE,
        requests: None,
        unseen: &[],
        turn_off: (None, None),
        levers: None,
        remedies: |_| None,
    };

    /// Its name in flags and records.
    pub fn id(&self) -> &'static str {
        self.id
    }

    /// Its name in sentences.
    pub fn title(&self) -> &'static str {
        self.title
    }

    /// The unit in which its users pay.
    pub fn default_unit(&self) -> Unit {
        self.unit
    }

    /// How it asks its servers.
    pub fn handshake(&self) -> &Handshake {
        &self.handshake
    }

    /// Its own tools in a threshold's pool, and what it takes off the pool's count.
    pub fn pool_terms(&self, version: Option<&str>, model: Option<&str>) -> Option<(Range, u64)> {
        (self.pool_terms)(version, model)
    }

    /// The newest release whose own load is on record, which is used when no version is known.
    pub fn newest_recording(&self) -> Option<&'static str> {
        self.own_load?.newest_release()
    }

    /// The exact setting that makes a change, as an instruction: "add … to …".
    pub fn how_to(&self, remedy: Remedy<'_>) -> Option<String> {
        match (remedy, self.turn_off) {
            (Remedy::DisableServer { name, .. }, (Some(how), _)) => {
                Some(how.replace("{server}", name))
            }
            (Remedy::Drop(item), (_, Some(how))) if item.kind == ItemKind::Tool => {
                Some(how.replace("{server}", item.server.as_deref()?).replace("{tool}", &item.name))
            }
            _ => (self.remedies)(remedy),
        }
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
        by_table::has_own_server_file(cx)
            || places::any_sign(cx, self.signs.0, self.signs.1)
            || (self.other_sign)(cx)
    }

    /// Whether a file named with `--config` is recognisably its own.
    pub fn owns_config(&self, path: &Path) -> bool {
        by_table::format_of(self, path, &[Readers::ThisClient]).is_some()
            || (self.other_config)(path)
    }
}
