//! Cuts a request that was really sent into the same items that the other filters predict.
//!
//! A source gives a [`RealRequest`] request: `files` reads saved ones, `last` takes one from the
//! client's transcripts, and `probe` has the client send one. The client's rules, in
//! [`tare_setup::request`], cut it into pieces.
//! `conversation` counts the messages, whose text is never written. `merge` lays the pieces over a
//! `Prediction`, which may be empty, and `output` writes the stream.

mod conversation;
mod files;
mod flags;
mod last;
mod merge;
mod output;
mod prediction;
mod probe;

use std::io::Write;
use std::path::PathBuf;

use anyhow::bail;
pub use flags::COMMAND;
use tare_cli::flags::Args;
use tare_cli::{Env, Exit, Filter};
use tare_clients::Options;
use tare_request::Recorded;
use tare_setup::Client;
use tare_stream::{RequestSource, Stdin};

use crate::output::StreamOutput;
use crate::prediction::PredictedStream;

/// The filter, for its own `main`.
pub static FILTER: Filter = Filter { command: &COMMAND, run };

/// A real request, and who sent it.
#[derive(Clone)]
pub struct RealRequest {
    /// The client, which may be the unknown one.
    pub client: &'static Client,
    /// The request.
    pub recorded: Recorded,
    source: RequestSource,
    /// What the user should know about the choice of it.
    notes: Vec<String>,
}

impl RealRequest {
    fn new(client: &'static Client, mut recorded: Recorded, source: RequestSource) -> Self {
        client.describe(&mut recorded);
        Self { client, recorded, source, notes: Vec::new() }
    }

    /// These arguments, with the request's client, model and release wherever they name none.
    pub fn completing(&self, mut args: Args) -> Args {
        let Recorded { request, version, .. } = &self.recorded;
        let version = version.as_deref().filter(|it| it.starts_with(|c: char| c.is_ascii_digit()));
        let known = [
            ("client", Some(self.client.id())),
            ("model", request.model.as_deref()),
            ("client-version", version),
        ];
        for (flag, value) in known {
            if let Some(value) = value.filter(|_| !args.has(flag)) {
                args = args.with(flag, value);
            }
        }
        if self.recorded.headless == Some(true) { args.with("headless", "") } else { args }
    }
}

fn run(args: &Args, env: &Env, stdin: Stdin, out: &mut dyn Write) -> anyhow::Result<Exit> {
    let output = StreamOutput::new(args, env)?;
    let merges = args.operands.iter().any(|operand| operand == "-");
    let source = RequestOrigin::of(args)?;
    let prediction =
        if merges { PredictedStream::read(stdin)? } else { PredictedStream::default() };
    let found = source.find(args, env, &prediction)?;
    output.write(found, &prediction, out)
}

/// The first half of the filter, for a caller that predicts what the request's client would send:
/// gets a request for each client, as the arguments ask.
pub fn find(args: &Args, env: &Env) -> anyhow::Result<Vec<RealRequest>> {
    RequestOrigin::of(args)?.find(args, env, &PredictedStream::default())
}

/// The second half: writes the requests' items, merged with any predicted stream.
pub fn write(
    found: Vec<RealRequest>,
    args: &Args,
    env: &Env,
    predicted: Option<Stdin>,
    out: &mut dyn Write,
) -> anyhow::Result<Exit> {
    let prediction = predicted.map(PredictedStream::read).transpose()?.unwrap_or_default();
    StreamOutput::new(args, env)?.write(found, &prediction, out)
}

/// Where the request comes from.
enum RequestOrigin {
    Files(Vec<PathBuf>),
    Last,
    Probe,
}

impl RequestOrigin {
    fn of(args: &Args) -> anyhow::Result<Self> {
        let files = args.operands.iter().filter(|operand| *operand != "-");
        let files: Vec<_> = files.map(PathBuf::from).collect();
        let probes = args.has("probe") || args.trailing.is_some();
        let source = match (args.has("last"), probes, files.is_empty()) {
            (false, false, false) => Self::Files(files),
            (true, false, true) => Self::Last,
            (false, true, true) => return Ok(Self::Probe),
            (false, false, true) => bail!(
                "there is no request to read; give --last or --probe, or name a saved request, a \
                 HAR file or a transcript (/dev/stdin reads one from a pipe)"
            ),
            _ => bail!("give only one of --last, --probe and a file"),
        };
        match ["client-bin", "try", "plugin-dir"].into_iter().find(|flag| args.has(flag)) {
            Some(flag) => {
                bail!("--{flag} cannot change a request that was already sent; use --probe")
            }
            None => Ok(source),
        }
    }

    fn find(
        self,
        args: &Args,
        env: &Env,
        prediction: &PredictedStream,
    ) -> anyhow::Result<Vec<RealRequest>> {
        let options = Options::from_args(args, env)?;
        match self {
            Self::Files(paths) => files::read(&paths, options.client, args.parsed("nth")?),
            Self::Probe => Ok(vec![probe::find(args, env, &options, prediction)?]),
            Self::Last => Ok(vec![last::find(&options, prediction)?]),
        }
    }
}
