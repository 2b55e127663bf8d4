//! `--probe`: runs a client once, and takes the request that it sends to a listener of ours.
//!
//! The client's table says how to start it. This file checks that it may be started. `run` is the
//! process, `listener` the server, and `answer` what that replies. `waiting` picks the request.

mod answer;
mod listener;
mod run;
mod waiting;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{anyhow, bail, ensure};
use tare_cli::flags::Args;
use tare_cli::{Env, temporary};
use tare_clients::Options;
use tare_setup::Client;
use tare_setup::request::probe::{self, Start};
use tare_stream::RequestSource;

use self::listener::Listener;
use self::run::Run;
use crate::FoundRequest;
use crate::prediction::PredictedStream;

/// What the flags say of a probe.
#[derive(Clone)]
pub struct Asked {
    /// The words after `--`.
    command: Vec<OsString>,
    bin: Option<PathBuf>,
    timeout: Duration,
}

impl Asked {
    pub fn read(args: &Args) -> anyhow::Result<Self> {
        let (command, bin) = (args.trailing.clone().unwrap_or_default(), args.path("client-bin"));
        ensure!(command.is_empty() || bin.is_none(), "give --client-bin or -- COMMAND, not both");
        Ok(Self { command, bin, timeout: args.timeout()? })
    }
}

pub fn find(
    asked: &Asked,
    env: &Env,
    options: &Options,
    prediction: &PredictedStream,
) -> anyhow::Result<FoundRequest> {
    let command = asked.command.split_first();
    let named = command.map(|(program, _)| PathBuf::from(program)).or(asked.bin.clone());
    let client = client(named.as_deref(), command.is_some(), options, prediction)?;
    let setup = prediction.open(options, client)?;
    let cx = setup.context();
    ensure!(!cx.project_only, "--probe would read the files that --project-only leaves out");
    ensure!(
        options.trusts(&*setup),
        "--probe runs the client here, with this project's hooks and servers, and the client does \
         not have the project on record as trusted; give --trust if you trust it"
    );

    let (listener, folder) = (Listener::open()?, temporary::Folder::new()?);
    let mut start =
        probe::start(&*setup, &probe::Destination { url: &listener.url, folder: folder.path() })?;
    let own_args: Vec<OsString> = match command {
        Some((_, rest)) => {
            start = for_command(start, client)?;
            rest.to_vec()
        }
        None => start.args.iter().map(OsString::from).collect(),
    };
    ensure!(
        start.takes_tried || cx.try_files.is_empty() && cx.plugin_dirs.is_empty(),
        "--try and --plugin-dir cannot be passed on to this program; change its settings instead"
    );
    let program = named.or(probe::program(client).map(PathBuf::from)).unwrap_or_default();
    let mut run = Run::start(&program, &own_args, &start, cx, env)?;
    let recorded = waiting::main_request(asked, &listener, &mut run, &*setup)?;
    drop(run);

    let sender = command.map_or(Some(client), |_| options.client);
    let sender = sender.unwrap_or_else(|| tare_clients::sender_of(&recorded.request));
    let mut found = FoundRequest::new(sender, recorded, RequestSource::Probe);
    if command.is_none() {
        found.recorded.headless = Some(!start.on_terminal);
        if !start.on_terminal && !cx.headless {
            start.notes.push(format!(
                "{} was run without a terminal, and on one it may have a few more tools; give \
                 --headless if that is what you want to measure",
                client.title
            ));
        }
    }
    found.notes.extend(start.notes.into_iter().chain(start.overridden.iter().map(|setting| {
        format!(
            "{setting} would send the request elsewhere, so it was overridden for this run; the \
             request that goes there may differ a little"
        )
    })));
    Ok(found)
}

/// The client to start: the one that was named, the one whose program was, or one that is set up.
fn client(
    program: Option<&Path>,
    is_command: bool,
    options: &Options,
    prediction: &PredictedStream,
) -> anyhow::Result<&'static Client> {
    let name = program.and_then(Path::file_stem).and_then(|name| name.to_str());
    let by_program = can_be_probed().find(|client| probe::program(client) == name);
    if is_command {
        return Ok(by_program.or(options.client).unwrap_or(tare_clients::unknown()));
    }
    let in_stream = || can_be_probed().find(|client| prediction.client(client.id).is_some());
    let candidates = match options.client.or(by_program).or_else(in_stream) {
        Some(client) => vec![client],
        None => options.setups()?.iter().map(|setup| setup.context().client).collect(),
    };
    candidates.iter().copied().find(|client| probe::program(client).is_some()).ok_or_else(|| {
        let ids: Vec<_> = can_be_probed().map(|client| client.id).collect();
        anyhow!(
            "--probe cannot start {}; give --client with one of {}, or -- COMMAND",
            candidates.first().map_or("this client", |client| client.title),
            ids.join(", ")
        )
    })
}

/// The user's own command gets the variables, but none of our arguments.
fn for_command(start: Start, client: &Client) -> anyhow::Result<Start> {
    if let Some(setting) = start.overridden.first() {
        bail!(
            "{setting} would send the request of {} to a real model, and that cannot be overridden \
             in a command of yours; nothing was started. Name the program with --client-bin",
            client.title
        );
    }
    Ok(Start { on_terminal: false, takes_tried: false, ..start })
}

fn can_be_probed() -> impl Iterator<Item = &'static Client> {
    tare_clients::CLIENTS.iter().copied().filter(|client| probe::program(client).is_some())
}
