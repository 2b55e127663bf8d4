//! The report, which is what the command does unless a flag asks for another job.

use std::io::Write;

use tare_cli::flags::Args;
use tare_cli::temporary::Folder;
use tare_cli::{Env, Exit};
use tare_clients::Options;
use tare_setup::Period;
use tare_stream::Stdin;
use verdict::Job;

use crate::{Measurement, flags, plan, spent};

/// How much history is read unasked.
const DAYS: u64 = 30;

pub fn run(args: &Args, env: &Env, stdin: Stdin, out: &mut dyn Write) -> anyhow::Result<Exit> {
    let has_any = |flags: &[&str]| flags.iter().any(|flag| args.has(flag));
    // A baseline is the other side of `--try`. A stream and a saved request have only one side.
    if args.has("try") && !has_any(&["baseline", "last", "request"]) && args.operands.is_empty() {
        return with_and_without(args, env, stdin, out);
    }
    // First, so that a mistake in a limit or a budget starts no server.
    let mut job = Job::new(&args.for_command(&verdict::COMMAND), env)?;
    let mut now = Measurement::for_job(&job, args, env, stdin)?;
    let _empty_project = suit_the_table(&mut job, &mut now)?;
    // Advice on agents' tools takes further runs. Those must not start a hook or the client again,
    // or read a pipe twice.
    let only_once = ["from", "config", "run-hooks", "ask", "last", "probe", "request"];
    let advises_agents = args.has("usage") && !has_any(&only_once) && !now.capture.reads_stdin;
    let now = if advises_agents { now.repeatable()? } else { now };
    let stream = now.stream()?;
    if advises_agents {
        job.advise_agents(&stream, &plan::measuring(&now));
    }
    job.output().measured_with = flags::to_repeat(args, &stream);
    job.spending = spent::on_record(&now, &stream, args)?;
    job.judge(stream, None, out)
}

/// `--try FILE`: reports the difference that the file makes.
fn with_and_without(
    args: &Args,
    env: &Env,
    stdin: Stdin,
    out: &mut dyn Write,
) -> anyhow::Result<Exit> {
    let job = Job::without_baseline_file(&args.for_command(&verdict::COMMAND), env)?;
    let with = Measurement::for_job(&job, args, env, stdin)?.repeatable()?;
    let mut without = with.again();
    without.client.try_files.clear();
    // This side first, so that a mistake in the file is found at once.
    let after = with.stream()?;
    job.judge(after, Some(without.stream()?), out)
}

/// Changes what is measured for a person who reads the table, and not for a program or a gate.
/// A folder that this gives must outlive the run.
fn suit_the_table(job: &mut Job, now: &mut Measurement) -> anyhow::Result<Option<Folder>> {
    job.output().compares_clients = now.client.clients.len() > 1;
    if job.is_gate() || now.capture.reads_stdin {
        return Ok(None);
    }
    let client = &now.client;
    let is_unspecified =
        client.clients.is_empty() && client.plugin_dirs.is_empty() && now.is_only_a_prediction();
    let folder = now.env.folder.clone().unwrap_or_default();
    let project = folder.join(client.project.clone().unwrap_or_default());
    let is_a_plugin = project.join(".claude-plugin").is_dir() && !now.capture.names_servers();
    // A plugin's author wants its cost, and under `--project-only` the plugin is measured.
    if is_a_plugin && is_unspecified && job.output().is_table() {
        now.client.project_only = true;
        // In its own folder, the client takes the plugin's servers for the project's.
        if project.join(".mcp.json").exists() && project.join(".claude-plugin/plugin.json").exists()
        {
            let setups = Options::new(&now.client, &now.env)?.setups()?;
            let mut all = setups.iter().map(|setup| setup.context());
            if let Some(cx) = all.find(|cx| !cx.plugin_dirs.is_empty()) {
                (now.client.clients, now.client.plugin_dirs) =
                    (vec![cx.client], cx.plugin_dirs.clone());
                return in_empty_project(now).map(Some);
            }
        }
    }
    let is_of_this_machine = !now.capture.names_servers() && !now.client.project_only;
    let is_read = job.output().is_table() && now.env.writes_to_terminal;
    let usage = &mut now.listing.usage;
    if is_of_this_machine && is_read && usage.period.is_none() {
        (usage.period, usage.is_unasked) = (Some(Period::LastDays(DAYS)), true);
    }
    let is_for_any_client =
        is_unspecified && now.capture.names_one_live_server() && now.client.agent.is_none();
    if !(is_for_any_client && job.output().is_first_screen()) {
        return Ok(None);
    }
    // A server's author wants its cost in each client as that comes, with nothing of their own.
    job.output().compares_clients = true;
    now.capture.use_logins |= !now.client.project_only;
    now.client.clients = tare_clients::CLIENTS.to_vec();
    in_empty_project(now).map(Some)
}

fn in_empty_project(now: &mut Measurement) -> anyhow::Result<Folder> {
    let folder = Folder::new()?;
    (now.client.project, now.client.project_only) = (Some(folder.path().to_owned()), true);
    Ok(folder)
}
