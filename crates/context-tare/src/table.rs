//! What is measured for a person who reads the table, and not for a program or a gate.

use tare_cli::temporary::Folder;
use tare_setup::Period;
use verdict::Job;

use crate::Measurement;

/// How much history is read unasked.
const DAYS: u64 = 30;

/// Changes the measurement to suit the table. A folder that this gives must outlive the run.
pub fn suit(job: &mut Job, now: &mut Measurement) -> anyhow::Result<Option<Folder>> {
    job.output().compares_clients = now.client.clients.len() > 1;
    if job.is_gate() || now.capture.reads_stdin {
        return Ok(None);
    }
    let is_of_the_project = !now.capture.names_servers() && now.client.clients.is_empty();
    let project = now
        .env
        .folder
        .clone()
        .unwrap_or_default()
        .join(now.client.project.clone().unwrap_or_default());
    // A plugin's author wants its cost, and under `--project-only` the plugin is measured.
    now.client.project_only |= is_of_the_project
        && job.output().is_table()
        && now.is_only_a_prediction()
        && now.client.plugin_dirs.is_empty()
        && project.join(".claude-plugin").is_dir();
    let is_of_this_machine = !now.capture.names_servers() && !now.client.project_only;
    let usage = &mut now.listing.usage;
    if is_of_this_machine && job.output().is_table_on_terminal() && usage.period.is_none() {
        (usage.period, usage.is_unasked) = (Some(Period::LastDays(DAYS)), true);
    }
    let is_for_any_client = now.capture.names_one_live_server()
        && now.client.clients.is_empty()
        && now.client.agent.is_none()
        && now.client.plugin_dirs.is_empty()
        && now.is_only_a_prediction();
    if !(is_for_any_client && job.output().is_first_screen()) {
        return Ok(None);
    }
    // A server's author wants its cost in each client as that comes, with nothing of their own.
    let folder = Folder::new()?;
    job.output().compares_clients = true;
    now.capture.use_logins |= !now.client.project_only;
    now.client.clients = tare_clients::CLIENTS.to_vec();
    now.client.project = Some(folder.path().to_owned());
    now.client.project_only = true;
    Ok(Some(folder))
}
