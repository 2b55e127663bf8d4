//! `--plan FILE`: writes the settings that cut the load, and reports what they save.
//!
//! `tare-plan` chooses the cuts. This module measures each set of settings that it asks about, with
//! the servers' answers of the first run, and `file` writes the result. `apply` merges that into
//! the client's files, each a `document`, and takes it out again.

pub mod apply;
mod document;
mod file;

use std::io::Write;

use anyhow::Context;
use tare_cli::flags::{Args, Flag};
use tare_cli::temporary::Folder;
use tare_cli::{Env, Exit};
use tare_plan::Merge;
use tare_stream::Stdin;
use verdict::{Job, Stream};

use self::apply::open_client;
use self::file::{PlanFile, Saved, Targets};
use crate::Measurement;

pub const FLAGS: &[Flag] = &[Flag::value(
    "plan",
    "FILE",
    "Write settings that cut the load to this file, and report what they save. With --usage they \
     cut what you do not use. See man context-tare-plan.",
)
.excludes(&["try", "against", "ask", "run-hooks"])];

pub fn run(args: &Args, env: &Env, stdin: Stdin, out: &mut dyn Write) -> anyhow::Result<Exit> {
    let mut job = Job::new(&args.for_command(&verdict::COMMAND), env)?;
    let path = args.path("plan").unwrap_or_default();
    let now = Measurement::for_job(&job, args, env, stdin)?.repeatable()?;
    let file = PlanFile::at(&path, &now.client, env)?;
    file.room_for_new_plan()?;
    let stream = now.stream()?;
    job.spending = crate::spent::on_record(&now, &stream, args)?;

    for plan in job.plan(&stream, &measuring(&now))? {
        if plan.is_for_a_file {
            let targets = Targets::of(&*open_client(&now.client, env)?);
            // Looked at again, since measuring takes a while.
            file.write(&Saved::new(&plan.settings, targets), file.room_for_new_plan()?)?;
            plan.file = Some(path.display().to_string());
        }
    }
    job.judge(stream, None, out)
}

/// Measures `now` again with more settings, as `tare-plan` asks.
pub fn measuring(
    now: &Measurement,
) -> impl Fn(&str, Option<&str>, &Merge) -> anyhow::Result<Stream> {
    move |client, agent, merge| {
        let folder = Folder::new()?;
        let tried = folder.path().join(if merge.is_toml() { "cuts.toml" } else { "cuts.json" });
        std::fs::write(&tried, merge.text()).context("cannot write a temporary file")?;
        let mut trial = now.again();
        trial.client.clients = Vec::from_iter(tare_clients::by_id(client));
        trial.client.agent = agent.map(str::to_owned).or(trial.client.agent);
        trial.client.try_files.push(tried);
        trial.stream()
    }
}
