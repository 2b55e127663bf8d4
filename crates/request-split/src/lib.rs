//! Cuts a request that was really sent into the same items that the other filters predict.
//!
//! A source gives a [`FoundRequest`]: `files` reads saved ones, `last` takes one from the
//! client's transcripts, and `probe` has the client send one. The client's rules, in
//! [`tare_setup::request`], cut it into pieces.
//! `counting` counts what is never written as text. `merge` lays the pieces over a predicted stream,
//! which may be empty, and `output` writes the result.

mod counting;
mod files;
mod flags;
mod last;
mod merge;
mod output;
mod prediction;
mod probe;

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{bail, ensure};
pub use flags::COMMAND;
use tare_cli::flags::Args;
use tare_cli::{Env, Exit, Filter};
use tare_clients::{ClientFlags, Options};
use tare_request::SentRequest;
use tare_setup::Client;
use tare_stream::{RequestSource, Stdin};
use tare_tokens::{CountFlags, Counter};

use crate::output::StreamOutput;
use crate::prediction::PredictedStream;

/// The filter, for its own `main`.
pub static FILTER: Filter = Filter { command: &COMMAND, run };

/// A real request, and who sent it.
#[derive(Clone)]
pub struct FoundRequest {
    /// The client, which may be the unknown one.
    pub client: &'static Client,
    /// The request.
    pub recorded: SentRequest,
    source: RequestSource,
    /// What the user should know about the choice of it.
    notes: Vec<String>,
}

impl FoundRequest {
    fn new(client: &'static Client, mut recorded: SentRequest, source: RequestSource) -> Self {
        client.sender.describe(&mut recorded);
        Self { client, recorded, source, notes: Vec::new() }
    }

    /// These flags, with the request's client, model and release wherever they name none.
    pub fn completing(&self, mut flags: ClientFlags) -> anyhow::Result<ClientFlags> {
        let SentRequest { request, version, headless, .. } = &self.recorded;
        let version = version.as_deref().filter(|it| it.starts_with(|c: char| c.is_ascii_digit()));
        if let Some(version) = version.filter(|_| flags.versions.is_empty()) {
            flags.versions.add(None, version)?;
        }
        if flags.clients.is_empty() {
            flags.clients.push(self.client);
        }
        flags.model = flags.model.or(request.model.clone());
        flags.headless |= *headless == Some(true);
        Ok(flags)
    }
}

fn run(args: &Args, env: &Env, stdin: Stdin, out: &mut dyn Write) -> anyhow::Result<Exit> {
    let (flags, client) = (Flags::read(args)?, &ClientFlags::read(args)?);
    let counter = Counter::from_flags(&CountFlags::read(args)?, env)?;
    let merges = args.operands.iter().any(|operand| operand == "-");
    let prediction = &PredictedStream::read(merges.then_some(stdin))?;
    let found = flags.0.find(client, env, prediction)?;
    StreamOutput { flags: client, env, counter, prediction }.write(found, out)
}

/// The first half of the filter, for a caller that predicts what the request's client would send:
/// gets a request for each client, as the flags ask.
pub fn find(flags: &Flags, client: &ClientFlags, env: &Env) -> anyhow::Result<Vec<FoundRequest>> {
    flags.0.find(client, env, &PredictedStream::default())
}

/// The second half: writes the requests' items, merged with any predicted stream.
pub fn write(
    found: Vec<FoundRequest>,
    counting: &CountFlags,
    client: &ClientFlags,
    env: &Env,
    predicted: Option<Stdin>,
    out: &mut dyn Write,
) -> anyhow::Result<Exit> {
    let (prediction, counter) =
        (&PredictedStream::read(predicted)?, Counter::from_flags(counting, env)?);
    StreamOutput { flags: client, env, counter, prediction }.write(found, out)
}

/// The values of this filter's own flags.
#[derive(Clone)]
pub struct Flags(RequestOrigin);

/// Where the request comes from.
#[derive(Clone)]
enum RequestOrigin {
    Files { paths: Vec<PathBuf>, nth: Option<NonZeroUsize> },
    Last,
    Probe(probe::Asked),
}

impl Flags {
    /// Looks at no file.
    pub fn read(args: &Args) -> anyhow::Result<Self> {
        let files = args.operands.iter().filter(|operand| *operand != "-");
        let files: Vec<_> = files.map(PathBuf::from).collect();
        let probes = args.has("probe") || args.trailing.is_some();
        let source = match (args.has("last"), probes, files.is_empty()) {
            (false, false, false) => {
                RequestOrigin::Files { paths: files, nth: args.parsed("nth")? }
            }
            (true, false, true) => RequestOrigin::Last,
            (false, true, true) => {
                return Ok(Self(RequestOrigin::Probe(probe::Asked::read(args)?)));
            }
            (false, false, true) => bail!(
                "there is no request to read; give --last or --probe, or name a saved request, a \
                 HAR file or a transcript (/dev/stdin reads one from a pipe)"
            ),
            _ => bail!("give only one of --last, --probe and a file"),
        };
        for flag in ["client-bin", "try", "plugin-dir"] {
            ensure!(
                !args.has(flag),
                "--{flag} cannot change a request that was already sent; use --probe"
            );
        }
        Ok(Self(source))
    }
}

impl RequestOrigin {
    fn find(
        &self,
        client: &ClientFlags,
        env: &Env,
        prediction: &PredictedStream,
    ) -> anyhow::Result<Vec<FoundRequest>> {
        ensure!(client.clients.len() < 2, "a real request is from one client; give one --client");
        let options = Options::new(client, env)?;
        match self {
            Self::Files { paths, nth } => files::read(paths, options.client, *nth),
            Self::Probe(asked) => Ok(vec![probe::find(asked, env, &options, prediction)?]),
            Self::Last => Ok(vec![last::find(&options, prediction)?]),
        }
    }
}
