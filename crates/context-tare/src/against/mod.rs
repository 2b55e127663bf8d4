//! `--against REV`: measures a git revision and the working tree, and judges the difference.
//!
//! `git` writes the revision's files into a temporary `checkout`, and the filters measure that with
//! the same flags as the working tree, but for the `files` that those name. The first stream then
//! serves `verdict` as the baseline.

mod checkout;
mod child;
mod files;
mod git;

use std::ffi::OsStr;
use std::io::Write;

use anyhow::{Context, ensure};
use mcp_capture::Answers;
use tare_cli::flags::{Args, Flag};
use tare_cli::{Env, Exit};
use tare_stream::Stdin;
use verdict::{Job, Stream};

use crate::Measurement;
use crate::renaming::Renaming;
use checkout::Checkout;
use files::Files;
use git::Repository;

pub const FLAGS: &[Flag] = &[AGAINST, PREPARE];

const AGAINST: Flag = Flag::value(
    "against",
    "REV",
    "Measure this git revision too, and report what changed since; main... is the commit at which \
     this branch left main. Only the repository's shared \
     files count, as with --project-only. Set a limit with --max-increase.",
)
.excludes(&["baseline", "ask"]);

const PREPARE: Flag = Flag::value(
    "prepare",
    "COMMAND",
    "With --against, run this in the copy of the revision first, to build its servers. No shell \
     reads it.",
)
.repeats()
.needs(&["against", "trust"]);

pub fn run(args: &Args, env: &Env, stdin: Stdin, out: &mut dyn Write) -> anyhow::Result<Exit> {
    let (revision, prepare) = (args.text("against")?.unwrap_or_default(), args.texts("prepare")?);
    let job = Job::without_baseline_file(&args.for_command(&verdict::COMMAND), env)?;
    let mut now = Measurement::for_job(&job, args, env, stdin)?;
    let reads_stdin = now.capture.reads_stdin || now.capture.saved.contains(&"-".into());
    ensure!(!reads_stdin, "--against measures twice, so it cannot read standard input");

    // A user's own settings are kept by the project's path, so the copy would not get them.
    now.client.project_only = true;
    // This marks it as one run of several, in which a stand-in may outlive its server.
    now.answers = Some(Answers::default());
    let before = measure_revision(&revision, &prepare, &now)?;
    job.judge(now.stream()?, Some(before), out)
}

fn measure_revision(
    revision: &str,
    prepare: &[String],
    now: &Measurement,
) -> anyhow::Result<Stream> {
    let mut env = now.env.clone();
    for name in git::REDIRECTING_VARIABLES {
        env.variables.remove(OsStr::new(name));
    }
    let here = env.working_folder()?;
    let project = here.join(now.client.project.clone().unwrap_or_default());
    let repository = Repository::around(&project, &env)?;
    let checkout = Checkout::of(&repository, revision)?;

    let project = checkout.folder_for(&project)?;
    let surroundings = checkout.surroundings(&env)?;
    for line in prepare {
        checkout::prepare(line, &project, &surroundings)?;
    }
    let Checkout { root, working_tree, .. } = &checkout;
    let mut before = now.clone();
    before.client.project = Some(project);
    before.env = surroundings;
    before.answers = Some(Answers::default().outside(working_tree, root));
    before.renaming = Some(Renaming::new(root, working_tree));
    Files { here, repository: &repository, checkout: &checkout }.move_back(now, &mut before)?;
    before.stream().with_context(|| format!("cannot measure {revision}"))
}
