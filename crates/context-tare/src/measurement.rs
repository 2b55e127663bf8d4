//! The filters that measure, and the values of their flags.

use std::sync::Arc;

use anyhow::{Context, ensure};
use mcp_capture::Answers;
use tare_cli::Env;
use tare_cli::files::read_whole;
use tare_cli::flags::Args;
use tare_clients::ClientFlags;
use tare_stream::{Reader, Stdin, UNKNOWN_CLIENT, Values};
use verdict::{Job, KeepText, Stream};

use crate::chain::Flow;
use crate::flags;
use crate::renaming::Renaming;

/// One way to run the measuring filters. Clone it and change its fields to measure again with
/// other flags, or in another folder.
#[derive(Clone)]
pub struct Measurement {
    /// Which client, and where. The filters share these.
    pub client: ClientFlags,
    pub capture: mcp_capture::Flags,
    pub listing: agent_listing::Flags,
    counting: tok_count::Flags,
    subject: Subject,
    pub env: Env,
    /// What `-` reads.
    stdin: Stdin,
    /// All of that, if it is needed more than once.
    saved_stdin: Option<Arc<[u8]>>,
    /// The items whose text the report will show.
    keep_text: KeepText,
    /// What servers have answered, for runs that must start each server only once.
    pub answers: Option<Answers>,
    /// Set when the folder is a copy, whose paths are to be counted as the original's.
    pub renaming: Option<Renaming>,
}

/// What is measured.
#[derive(Clone)]
enum Subject {
    Prediction(deferral_resolve::Flags),
    Request(request_split::Flags),
}

impl Measurement {
    /// What this command line asks to be measured, counted in the units that `job` will judge.
    pub fn for_job(job: &Job, args: &Args, env: &Env, stdin: Stdin) -> anyhow::Result<Self> {
        let mut for_capture = args.for_command(&mcp_capture::COMMAND);
        for_capture.operands.clone_from(&args.operands);
        for_capture.trailing.clone_from(&args.trailing);
        let subject = if flags::real_request(args).is_some() {
            let mut for_split = args.for_command(&request_split::COMMAND);
            for_split.operands.extend(args.path("request").map(Into::into));
            for_split.trailing = for_capture.trailing.take_if(|_| args.has("probe"));
            Subject::Request(request_split::Flags::read(&for_split)?)
        } else {
            let args = args.for_command(&deferral_resolve::COMMAND);
            Subject::Prediction(deferral_resolve::Flags::read(&args, env)?)
        };
        let capture = mcp_capture::Flags::read(&for_capture)?;

        // A budget's limit on the whole request is for the release of the client that it records.
        // That one is measured, unless the flags, a stream or the client itself will say which it is.
        let mut client = ClientFlags::read(args)?;
        let is_told =
            matches!(subject, Subject::Request(_)) || capture.reads_stdin || args.has("ask");
        if !is_told && client.versions.is_empty() {
            for (id, release) in job.client_versions() {
                client.versions.add(Some(&id), &release)?;
            }
        }
        let mut listing = agent_listing::Flags::read(&args.for_command(&agent_listing::COMMAND))?;
        listing.reads_input = true;
        let mut counting = tok_count::Flags::read(&args.for_command(&tok_count::COMMAND))?;
        counting.counting.count_usual_and(job.units());
        // The stream names the model.
        counting.model = None;
        Ok(Self {
            client,
            capture,
            listing,
            counting,
            subject,
            env: env.clone(),
            stdin,
            saved_stdin: None,
            keep_text: job.keep_text().clone(),
            answers: None,
            renaming: None,
        })
    }

    /// The same for several runs, which start each server and read standard input only once.
    pub fn repeatable(mut self) -> anyhow::Result<Self> {
        let named = self.capture.saved.iter().chain(&self.capture.configs);
        let (dashes, files): (Vec<_>, Vec<_>) = named.partition(|path| *path == "-");
        for file in files {
            ensure!(
                file.is_file() || file.is_dir() || !file.exists(),
                "{} is read more than once, so it cannot be a pipe; save it to a file first",
                file.display()
            );
        }
        if !dashes.is_empty() || self.capture.reads_stdin {
            let input = read_whole(self.stdin.clone(), 0).context("cannot read standard input")?;
            self.saved_stdin = Some(input.into());
        }
        Ok(Self { answers: Some(Answers::default()), ..self })
    }

    /// Whether neither a real request nor past sessions are asked about.
    pub fn is_only_a_prediction(&self) -> bool {
        let is_asked = self.listing.usage.period.is_some() && !self.listing.usage.is_unasked;
        matches!(self.subject, Subject::Prediction(_)) && !is_asked
    }

    /// The same for a later run, which need not read the transcripts again.
    pub fn again(&self) -> Self {
        let mut again = self.clone();
        again.listing.usage = Default::default();
        again
    }

    /// Runs the filters, and gives what they measured as `verdict` holds it: without its text.
    pub fn stream(&self) -> anyhow::Result<Stream> {
        let flow = match self.subject.clone() {
            Subject::Request(flags) => self.count(self.split(&flags)?)?,
            Subject::Prediction(flags) => {
                let Self { client, env, .. } = self.clone();
                self.count(self.predict()?)?.through(move |input, out| {
                    deferral_resolve::run(&flags, &client, &env, input, out)
                })?
            }
        };
        let flow = match self.renaming.clone() {
            Some(renaming) => flow.through(move |input, out| renaming.run(true, input, out))?,
            None => flow,
        };
        flow.into_filter(|input| {
            Stream::read(Reader::of(Values::new("<stdin>", input)), &self.keep_text)
        })
    }

    /// Starts the filters that find the items.
    fn predict(&self) -> anyhow::Result<Flow> {
        let Self { client, capture, env, answers, stdin, saved_stdin, .. } = self.clone();
        let flow =
            Flow::of(saved_stdin.map_or(stdin, Stdin::of_bytes)).through(move |input, out| {
                mcp_capture::run(&capture, &client, &env, input, out, answers.as_ref())
            })?;
        let Self { client, listing, env, renaming, .. } = self.clone();
        let flow = flow
            .through(move |input, out| agent_listing::run(&listing, &client, &env, input, out))?;
        match renaming {
            Some(renaming) => flow.through(move |input, out| renaming.run(false, input, out)),
            None => Ok(flow),
        }
    }

    /// Gets a real request, and starts the filters that cut it.
    ///
    /// The request says which client, model and release to predict, so no other client's servers
    /// are started. The prediction then adds what the request does not show.
    fn split(&self, flags: &request_split::Flags) -> anyhow::Result<Flow> {
        let Self { client, counting, env, .. } = self.clone();
        let found = request_split::find(flags, &client, &env)?;
        let known = found.first().filter(|it| it.client.id != UNKNOWN_CLIENT);
        let is_predicted = known.is_some();
        let flow = match known {
            Some(it) => {
                Self { client: it.completing(client.clone())?, ..self.clone() }.predict()?
            }
            None => Flow::of(Stdin::of_bytes("")),
        };
        flow.through(move |input, out| {
            let predicted = is_predicted.then_some(input);
            request_split::write(found, &counting.counting, &client, &env, predicted, out)
        })
    }

    fn count(&self, flow: Flow) -> anyhow::Result<Flow> {
        let Self { counting, env, .. } = self.clone();
        flow.through(move |input, out| tok_count::run(&counting, &env, input, out))
    }
}
