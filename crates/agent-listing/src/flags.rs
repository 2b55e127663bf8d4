//! The command line.

use std::time::Duration;

use anyhow::{anyhow, bail};
use tare_cli::flags::{Args, Command, Flag};
use tare_clients::CLIENT_FLAGS;
use tare_stream::{Scope, word};

use crate::usage;

const SCOPES: [Scope; 6] =
    [Scope::Managed, Scope::User, Scope::Project, Scope::Local, Scope::Plugin, Scope::Account];

/// The flags of `agent-listing`.
pub static COMMAND: Command = Command {
    name: "agent-listing",
    summary: "List the agents, skills, instruction files, output style and hooks of each client, \
              with the text that each adds to every request. With -, first copy the records from \
              standard input, and list for the clients that they name.",
    usage: &["[OPTIONS] [-]"],
    flags: &[
        &[
            Flag::switch(
                "usage",
                "Read your past sessions, to find what you never use and what the load costs.",
            ),
            Flag::value("days", "N", "Count only the N days up to the newest request.")
                .needs(&["usage"])
                .excludes(&["since"]),
            Flag::value("since", "DATE", "Count only from this day on, written as 2026-11-30.")
                .needs(&["usage"]),
            Flag::value(
                "keep",
                "NAME",
                "Never propose to cut the plugin, server, tool, agent or skill of this name, in \
                 which * stands for any text.",
            )
            .repeats(),
            Flag::switch(
                "run-hooks",
                "Run the hooks that add text when a session starts or a prompt is sent, and count \
                 what they print. This runs the project's commands, so give --trust too, unless \
                 the client already trusts the project.",
            ),
            Flag::value("timeout", "SECONDS", "How long to wait for each hook. Default: 60."),
            Flag::value(
                "scope",
                "SCOPE",
                "List only what comes from these places, separated by commas: managed, user, \
                 project, local, plugin, account.",
            )
            .repeats(),
        ],
        CLIENT_FLAGS,
    ],
};

/// The values of this filter's own flags.
#[derive(Clone)]
pub struct Flags {
    /// Whether the operand `-` was given.
    pub reads_input: bool,
    /// What is asked about past sessions.
    pub usage: usage::Asked,
    /// How long each hook may take. `None` if none is to be run.
    pub hook_timeout: Option<Duration>,
    pub(crate) scopes: Vec<Scope>,
}

impl Flags {
    /// Looks at no file.
    pub fn read(args: &Args) -> anyhow::Result<Self> {
        let reads_input = match &args.files()[..] {
            [] => false,
            [only] if only.as_os_str() == "-" => true,
            _ => bail!("the only operand is -, for standard input; name a folder with --project"),
        };
        Ok(Self {
            reads_input,
            usage: usage::Asked::from_args(args)?,
            hook_timeout: args.has("run-hooks").then_some(args.timeout()?),
            scopes: scopes(args)?,
        })
    }
}

/// The scopes that were asked for; none means all.
fn scopes(args: &Args) -> anyhow::Result<Vec<Scope>> {
    let named = |name: &str| {
        let known = SCOPES.into_iter().find(|scope| word(scope) == name.trim());
        known.ok_or_else(|| {
            anyhow!("--scope takes: {}", SCOPES.map(|scope| word(&scope)).join(", "))
        })
    };
    args.texts("scope")?.iter().flat_map(|list| list.split(',')).map(named).collect()
}
