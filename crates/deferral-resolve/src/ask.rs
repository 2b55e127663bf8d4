//! Gets a client's own answer, by running it or from saved frames.

use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context as _, bail};
use tare_cli::flags::Args;
use tare_cli::os::process::{Heard, Process};
use tare_cli::{Env, files};
use tare_clients::Options;
use tare_setup::{Answer, Askable, Context, Setup};
use tare_stream::{Values, js, text};

const MAX_FRAME_BYTES: usize = 16 << 20;

/// Where an answer comes from.
#[derive(Clone)]
pub(crate) enum AnswerSource {
    Client { program: Option<PathBuf>, timeout: Duration, env: Env },
    Saved { name: String, frames: String },
}

impl AnswerSource {
    pub fn from_args(args: &Args, env: &Env) -> anyhow::Result<Option<Self>> {
        if args.has("client-bin") && !args.has("ask") {
            bail!("--client-bin is for --ask; add that, or leave it out");
        }
        match (args.has("ask"), args.path("answer")) {
            (true, Some(_)) => bail!("--answer takes the place of --ask; give only one of them"),
            (false, None) => Ok(None),
            (false, Some(path)) => {
                let name = path.display().to_string();
                let bytes =
                    files::read_named(&path).with_context(|| format!("cannot read {name}"))?;
                Ok(Some(Self::Saved { name, frames: text::decode(&bytes).0 }))
            }
            (true, None) => {
                let program = args.path("client-bin").map(|it| env.program(&it)).transpose()?;
                Ok(Some(Self::Client { program, timeout: args.timeout()?, env: env.clone() }))
            }
        }
    }

    /// The answer, or why there is none.
    pub fn answer(&self, setup: &dyn Setup, options: &Options) -> Result<Answer, String> {
        let cx = setup.context();
        let client = setup.askable().ok_or("this client cannot be asked")?;
        match self {
            Self::Saved { name, frames } => {
                in_saved(client, name, frames).ok_or_else(|| format!("{name} holds no successful answer to our request"))
            }
            Self::Client { .. } if cx.project_only => Err("it would read the files that --project-only leaves out".to_owned()),
            Self::Client { .. } if !options.trusts(setup) => {
                Err("it would run the hooks of a project that is not trusted; give deferral-resolve itself --trust".to_owned())
            }
            Self::Client { program, timeout, env } => run(client, cx, env, program.as_deref(), *timeout),
        }
    }
}

fn in_frame(client: &dyn Askable, frame: &str) -> Option<Answer> {
    client.answer(&js::parse(frame).ok()?)
}

/// Frames may stand one to a line among other output, or be pretty-printed.
fn in_saved(client: &dyn Askable, name: &str, frames: &str) -> Option<Answer> {
    let mut values = Values::new(name, Cursor::new(frames.to_owned()));
    let mut laid_out = std::iter::from_fn(|| values.next_value().ok()?);
    let on_a_line = frames.lines().find_map(|line| in_frame(client, line));
    on_a_line.or_else(|| laid_out.find_map(|(frame, _)| in_frame(client, &frame)))
}

fn run(
    client: &dyn Askable,
    cx: &Context,
    env: &Env,
    program: Option<&Path>,
    timeout: Duration,
) -> Result<Answer, String> {
    let usual = cx.client.installation.as_ref().map_or("", |installed| installed.command);
    let program = program.unwrap_or(Path::new(usual));
    let mut command = Command::new(program);
    let question =
        client.question(command.current_dir(&cx.project).env_clear().envs(&env.variables));
    command.envs(cx.home.iter().map(|home| ("HOME", home)));
    let mut process = Process::start(&mut command, MAX_FRAME_BYTES).map_err(|error| {
        format!("{} does not start ({error}); name it with --client-bin", program.display())
    })?;
    process.send(&question);
    // It ends once it has answered, so a refusal does not have to wait for the deadline.
    process.close_input();
    let (deadline, seconds) = (Instant::now() + timeout, timeout.as_secs_f64());
    loop {
        let (frame, is_last) = match process.receive(deadline) {
            Heard::Line(frame) => (frame, false),
            Heard::Closed(frame) => (frame, true),
            Heard::TooLong => {
                return Err(format!("it wrote a line of over {} MiB", MAX_FRAME_BYTES >> 20));
            }
            Heard::Late => {
                return Err(format!("it did not answer in {seconds} s; raise --timeout"));
            }
        };
        if let Some(answer) = in_frame(client, &String::from_utf8_lossy(&frame)) {
            return Ok(answer);
        }
        if is_last {
            // Its stderr is not shown: it has all of the user's secrets, and we cannot know them.
            let status = process.ending().map(|status| format!(" ({status})")).unwrap_or_default();
            return Err(format!("it ended without an answer{status}; start it by hand to see why"));
        }
    }
}
