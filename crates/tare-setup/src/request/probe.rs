//! How to start a client so that its first request goes to a listener of ours.
//!
//! Each client gives a [`Start`]. Running it is the caller's business.

use std::path::{Path, PathBuf};

use anyhow::bail;

use crate::files::Layer;
use crate::{Client, Context, Setup};

/// What stands in for every API key.
pub const DUMMY_KEY: &str = "context-tare-dummy-key";
/// What is said to the client.
pub const PROMPT: &str = "hi";

/// How one client is probed.
pub trait Probe {
    /// Adds to a start that already has the usual variables. An error is a refusal.
    fn prepare(&self, _listener: &Destination, _start: &mut Start) -> anyhow::Result<()> {
        Ok(())
    }
}

/// Where the request is to go.
pub struct Destination<'a> {
    /// Its address, with no path.
    pub url: &'a str,
    /// An empty folder, which is removed afterwards.
    pub folder: &'a Path,
}

/// How to start one run.
#[derive(Default)]
pub struct Start {
    /// The program's arguments.
    pub args: Vec<String>,
    /// Variables to change, in order. `None` unsets one.
    pub env: Vec<(String, Option<String>)>,
    /// Files to write first.
    pub files: Vec<(PathBuf, String)>,
    /// Symbolic links to make first, each with its target.
    pub links: Vec<(PathBuf, PathBuf)>,
    /// Whether it is given a terminal.
    pub on_terminal: bool,
    /// Whether `args` pass on the files of `--try`.
    pub takes_tried: bool,
    /// Words that it shows on a terminal when it waits for the user's answer to a question.
    pub asks_with: &'static [&'static str],
    /// What to type on its terminal to begin a new conversation.
    pub starts_over_with: Option<&'static str>,
    /// Each of the user's settings that would send the request elsewhere, and that `args` override.
    pub overridden: Vec<String>,
    /// What else the user should know about the run.
    pub notes: Vec<String>,
}

impl Start {
    /// The variables that the three makers' libraries obey, which serve any program.
    pub fn usual(cx: &Context, listener: &Destination) -> Self {
        let (mut start, url) = (Self::default(), listener.url);
        cx.what_ifs().for_each(|(name, value)| start.set(name, value));
        start.set_all(&["ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL"], url);
        start.set_all(&["GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL"], url);
        start.set_all(&["OPENAI_BASE_URL", "OPENAI_API_BASE"], &format!("{url}/v1"));
        start.set_all(&["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY"], DUMMY_KEY);
        start.unset(&["ANTHROPIC_AUTH_TOKEN", "GOOGLE_API_KEY", "GOOGLE_GENAI_USE_VERTEXAI"]);
        let direct = without_proxy(cx.variable("NO_PROXY").or(cx.variable("no_proxy")));
        start.set_all(&["NO_PROXY", "no_proxy"], &direct);
        start
    }

    /// Gives the client a variable.
    pub fn set(&mut self, name: &str, value: impl Into<String>) {
        self.env.push((name.to_owned(), Some(value.into())));
    }

    /// Gives several variables one value.
    pub fn set_all(&mut self, names: &[&str], value: &str) {
        names.iter().for_each(|name| self.set(name, value));
    }

    /// Keeps variables from the client.
    pub fn unset(&mut self, names: &[&str]) {
        self.env.extend(names.iter().map(|name| ((*name).to_owned(), None)));
    }

    /// Adds to its command line.
    pub fn add_args(&mut self, args: &[&str]) {
        self.args.extend(args.iter().map(|arg| (*arg).to_owned()));
    }

    /// Says that the client has no way to keep the run out of its history.
    pub fn note_session(&mut self, cx: &Context) {
        self.notes.push(format!(
            "{} cannot be told to keep no session, so its history may now have one that says \
             \"{PROMPT}\"",
            cx.client.title
        ));
    }
}

/// A value for `NO_PROXY` that adds the listener to the hosts that the user's own value names.
pub fn without_proxy(users: Option<&str>) -> String {
    match users.filter(|hosts| !hosts.is_empty()) {
        Some("*") => "*".to_owned(),
        Some(hosts) => format!("{hosts},127.0.0.1"),
        None => "127.0.0.1".to_owned(),
    }
}

/// Refuses to start a client that a setting, which no flag overrides, may send elsewhere.
pub fn refuse(layer: &Layer, setting: &str) -> anyhow::Result<()> {
    bail!(
        "{} sets {setting}, which --probe cannot override, so the request might reach a real \
         model; nothing was started. Use --last, or save a request and name its file",
        layer.file.path.display()
    )
}

/// The client's command, if it can be probed.
pub fn program(client: &Client) -> Option<&'static str> {
    client.installation.filter(|_| client.sender.layout().is_known()).map(|it| it.command)
}

/// How to start the set-up's client, or why it must not be started.
pub fn start(setup: &dyn Setup, listener: &Destination) -> anyhow::Result<Start> {
    let mut start = Start::usual(setup.context(), listener);
    setup.prepare(listener, &mut start)?;
    Ok(start)
}
