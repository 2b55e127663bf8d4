//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, anyhow, bail, ensure};
use globset::{Glob, GlobMatcher};
use tare_cli::Env;
use tare_cli::flags::{Args, Command, Flag};
use tare_clients::{CLIENT_FLAGS, ClientFlags, Options};
use tare_setup::{Remote, Transport};

use crate::address::parse_address;
use crate::auth::{Check, Keyring};
use crate::mcp::Asking;
use crate::revision::Era;
use crate::sources::stand_in::StandIn;

const DEFAULT_JOBS: usize = 8;
/// Each job holds three pipes. A process may commonly open 1,024 files, but only 256 on macOS.
const MAX_JOBS: usize = if cfg!(target_os = "macos") { 64 } else { 256 };
/// How long the user has to finish a sign-in, unless `--timeout` says.
const LOGIN_PATIENCE: Duration = Duration::from_secs(300);

/// The flags of `mcp-capture`.
pub static COMMAND: Command = Command {
    name: "mcp-capture",
    summary: "Asks MCP servers for their tools and instructions, and writes each as its client \
              would send it. With no server named, it takes those that the clients configure.",
    usage: &["[OPTIONS] [-]", "[OPTIONS] -- COMMAND [ARG...]", "[OPTIONS] --login SERVER"],
    flags: &[FLAGS, CLIENT_FLAGS],
};

const FLAGS: &[Flag] = &[
    Flag::value(
        "config",
        "FILE",
        "Measure the servers in this configuration file. Naming it allows them to be started.",
    )
    .repeats(),
    Flag::value(
        "from",
        "FILE",
        "Measure a saved tool list, or the servers of a saved stream; - is standard input.",
    )
    .repeats(),
    Flag::value(
        "stand-in",
        "SERVER=FILE",
        "Do not ask this server; count the tool list saved in FILE in its place.",
    )
    .repeats(),
    Flag::value("url", "URL", "Measure the server at this address."),
    Flag::value("header", "HEADER", "Send this header to --url, written as 'Name: value'.")
        .short('H')
        .repeats(),
    Flag::value("transport", "T", "Use only this transport for --url.").one_of(&["http", "sse"]),
    Flag::value("name", "NAME", "What to call the one server of --url, --from or COMMAND."),
    Flag::value("server", "GLOB", "Measure only the servers whose names match.").repeats(),
    Flag::value("skip", "GLOB", "Leave out the servers whose names match.").repeats(),
    Flag::value("timeout", "SECONDS", "How long one server may take in all. Default: 60."),
    Flag::value("jobs", "N", "How many servers to ask at once. Default: 8.").short('j'),
    Flag::switch(
        "twice",
        "Ask each server twice. If the lists differ, count the larger and mark it dynamic.",
    ),
    Flag::value(
        "era",
        "ERA",
        "Speak only MCP revision 2026-07-28 (modern), or only the revisions before it (legacy).",
    )
    .one_of(&["legacy", "modern"]),
    Flag::value(
        "login",
        "SERVER",
        "Sign in to a remote server in a browser, keep its token for later runs, and stop. SERVER \
         is its name or its address.",
    )
    .excludes(&["logout", "from", "stand-in"]),
    Flag::value(
        "waive",
        "CHECK",
        "With --login, accept a sign-in server that names another issuer, or that does not list \
         PKCE. It holds for this one sign-in.",
    )
    .one_of(&["issuer", "pkce"])
    .needs(&["login"])
    .repeats(),
    Flag::value("logout", "SERVER", "Forget the token that --login kept for a server, and stop."),
    Flag::switch(
        "use-logins",
        "Use the tokens that --login kept, even with --project-only or --against.",
    ),
];

/// The values of this filter's own flags.
#[derive(Clone)]
pub struct Flags {
    /// Whether the operand `-` was given.
    pub reads_stdin: bool,
    /// The files of `--config`.
    pub configs: Vec<PathBuf>,
    /// The files of `--from`.
    pub saved: Vec<PathBuf>,
    /// The values of `--stand-in`.
    pub stand_ins: Vec<StandIn>,
    pub(crate) remote: Option<Remote>,
    /// A program and its arguments.
    pub(crate) command: Option<(String, Vec<String>)>,
    pub(crate) name: Option<String>,
    pub(crate) only: Vec<GlobMatcher>,
    pub(crate) skip: Vec<GlobMatcher>,
    pub(crate) jobs: usize,
    pub(crate) sign_in: Option<SignInTask>,
    timeout: Duration,
    era: Option<Era>,
    twice: bool,
    /// Whether kept sign-ins are used even with `--project-only`.
    pub use_logins: bool,
}

/// The flags, with what the surroundings add to them.
pub struct CommandLine<'a> {
    pub flags: &'a Flags,
    pub options: Options,
    pub asking: Asking,
}

impl<'a> CommandLine<'a> {
    pub fn new(flags: &'a Flags, client: &ClientFlags, env: &Env) -> anyhow::Result<Self> {
        let &Flags { timeout, era, twice, use_logins, .. } = flags;
        let typed = flags.remote.as_ref().and_then(|remote| parse_address(&remote.url).ok());
        let keyring = Keyring::new(client, use_logins, env, typed);
        let asking = Asking { env: Keyring::withheld_from(env), timeout, era, twice, keyring };
        Ok(Self { flags, options: Options::new(client, env)?, asking })
    }
}

/// `--login` or `--logout`.
#[derive(Clone)]
pub struct SignInTask {
    /// A server's name, or `None` for the server at the address that was given.
    pub server: Option<String>,
    /// For `--login`, how long the user has to finish.
    pub login_patience: Option<Duration>,
    pub waived: Vec<Check>,
}

impl Flags {
    /// Looks at no file.
    pub fn read(args: &Args) -> anyhow::Result<Self> {
        // An operand is not quoted: it may be a URL or an argument that holds a secret.
        ensure!(
            args.operands.iter().all(|operand| operand == "-"),
            "the only operand is -; name a server with --url, --config or --from, or put its \
             command after --"
        );
        let reads_stdin = !args.operands.is_empty();
        let saved = distinct(args.paths("from"));
        ensure!(
            !(reads_stdin && saved.contains(&"-".into())),
            "- and --from - cannot both read standard input"
        );
        let jobs = args.parsed("jobs")?.unwrap_or(DEFAULT_JOBS);
        ensure!(jobs > 0, "--jobs must be at least 1");
        let era = args.text("era")?.map(|era| match &*era {
            "modern" => Era::Modern,
            _ => Era::Legacy,
        });
        let (sign_in, address) = sign_in(args)?;
        Ok(Self {
            reads_stdin,
            configs: distinct(args.paths("config")),
            saved,
            remote: remote(args, address)?,
            command: command(args)?,
            name: args.text("name")?,
            only: globs(args, "server")?,
            skip: globs(args, "skip")?,
            timeout: args.timeout()?,
            era,
            twice: args.has("twice"),
            use_logins: args.has("use-logins"),
            jobs: jobs.min(MAX_JOBS),
            stand_ins: args.all_parsed("stand-in")?,
            sign_in,
        })
    }

    /// Whether all that it names is a command or an address.
    pub fn names_one_live_server(&self) -> bool {
        self.configs.is_empty() && self.saved.is_empty() && self.names_servers()
    }

    /// Whether the command line says which servers to measure.
    pub fn names_servers(&self) -> bool {
        !(self.configs.is_empty() && self.saved.is_empty())
            || self.remote.is_some()
            || self.command.is_some()
    }
}

fn distinct(paths: Vec<PathBuf>) -> Vec<PathBuf> {
    paths.into_iter().collect::<indexmap::IndexSet<_>>().into_iter().collect()
}

/// The task, if there is one, and the address that `--url` or the task's own flag gives.
fn sign_in(args: &Args) -> anyhow::Result<(Option<SignInTask>, Option<String>)> {
    let url = args.text("url")?;
    let Some(server) = args.text("login")?.or(args.text("logout")?) else { return Ok((None, url)) };
    let patience = if args.has("timeout") { args.timeout()? } else { LOGIN_PATIENCE };
    let (server, url) = match url {
        None if server.contains("://") => (None, Some(server)),
        None => (Some(server), None),
        url => (None, url),
    };
    let check = |name: &String| if name == "pkce" { Check::Pkce } else { Check::Issuer };
    let waived = args.texts("waive")?.iter().map(check).collect();
    let login_patience = args.has("login").then_some(patience);
    Ok((Some(SignInTask { server, login_patience, waived }), url))
}

fn remote(args: &Args, url: Option<String>) -> anyhow::Result<Option<Remote>> {
    let Some(url) = url else {
        ensure!(
            !args.has("header") && !args.has("transport"),
            "--header and --transport go with --url"
        );
        return Ok(None);
    };
    let flag = ["url", "login", "logout"].into_iter().find(|flag| args.has(flag)).unwrap_or("url");
    ensure!(parse_address(&url).is_ok(), "--{flag} takes an http:// or https:// address");
    let header = |text: &String| {
        let (name, value) = text.split_once(':').context("--header takes 'Name: value'")?;
        Ok((name.trim().to_owned(), value.trim().to_owned()))
    };
    let headers = args.texts("header")?.iter().map(header).collect::<anyhow::Result<_>>()?;
    let transport = match args.text("transport")?.as_deref() {
        Some("sse") => Transport::Sse,
        Some(_) => Transport::Http,
        None => Transport::Either,
    };
    Ok(Some(Remote { url, headers, transport, headers_helper: None, oauth: Box::default() }))
}

fn command(args: &Args) -> anyhow::Result<Option<(String, Vec<String>)>> {
    let Some(words) = &args.trailing else { return Ok(None) };
    let words: Option<Vec<_>> = words.iter().map(|word| Some(word.to_str()?.to_owned())).collect();
    match words.context("the command after -- is not UTF-8")?.split_first() {
        Some((program, rest)) if !program.is_empty() => Ok(Some((program.clone(), rest.to_vec()))),
        _ => bail!("-- must be followed by the server's command"),
    }
}

fn globs(args: &Args, flag: &str) -> anyhow::Result<Vec<GlobMatcher>> {
    let compile = |text: &String| match Glob::new(text) {
        Ok(glob) => Ok(glob.compile_matcher()),
        Err(error) => Err(anyhow!("bad value for --{flag}: {error}")),
    };
    args.texts(flag)?.iter().map(compile).collect()
}
