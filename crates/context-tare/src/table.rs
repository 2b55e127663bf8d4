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
    let is_of_this_machine = !now.capture.names_servers() && !now.client.project_only;
    if is_of_this_machine && job.output().is_table_on_terminal() {
        now.listing.usage.period.get_or_insert(Period::LastDays(DAYS));
    }
    let is_for_any_client = now.capture.names_one_live_server() && now.client.clients.is_empty();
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
