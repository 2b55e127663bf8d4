//! Writes each server's record, items and warnings.

mod header_marks;
mod list;
mod reading;
mod root;

use std::io::Write;

use serde::Serialize;
use sha2::{Digest, Sha256};
use tare_cli::Env;
use tare_setup::{Disposition, Setup};
use tare_stream::{Counts, Server, Status, Texts, Writer};

use crate::capture::{Capture, Terms};
use crate::failure::Reason;
use crate::inquiry::Inquiry;
use crate::login;
use crate::secrets::Secrets;
use crate::sources::{ClientServers, Target};
use crate::workers::Workers;
use list::ScrubbedList;

#[derive(Serialize)]
struct ServerRecord {
    #[serde(flatten)]
    server: Server,
    #[serde(flatten)]
    terms: Terms,
    tool_count: Option<usize>,
    /// As served, so that a saved stream can be presented as another client would send it.
    #[serde(skip_serializing_if = "Option::is_none")]
    instructions: Option<String>,
    scrubbed: bool,
}

/// Writes one client's records, waiting for each of its servers in turn.
pub fn write_group(
    group: &mut ClientServers,
    workers: &mut Workers,
    env: &Env,
    out: &mut Writer<impl Write>,
) -> anyhow::Result<()> {
    let setup = &mut group.setup;
    if !group.in_stream {
        out.write(&setup.context().record())?;
    }
    group.warnings.iter().try_for_each(|warning| out.warn(warning.clone()))?;

    for target in &group.targets {
        let entry = &target.entry;
        out.flush()?;
        let cx = setup.context();
        let mut capture = capture_of(target, &**setup, workers)?;
        reading::keep_to_pages(&mut capture, cx.client);
        reading::note_other_terms(&mut capture, cx.client);
        if capture.knows_root && cx.project_only {
            root::make_portable(&mut capture, &cx.project);
        }
        if capture.needs_login {
            let advice = format!("; to sign in, run: {}", login::command_for(entry, cx));
            capture.reason = capture.reason.map(|reason| reason.then(advice));
        }
        let secrets = Secrets::of(entry, &capture, env)?;
        let list = ScrubbedList::read(&mut capture, &secrets);

        let mut items = list.as_ref().map_or(Vec::new(), |it| setup.present(entry, &it.served));
        let cx = setup.context();
        list::mark_cuts(&mut items, &capture);
        reading::exclude_unread(&mut items, &mut capture, cx.client);
        reading::exclude_refused(&mut items, &mut capture, cx.client);
        out.write(&server_record(cx.client.id, target, &capture, list, &secrets))?;
        items.iter().try_for_each(|item| out.write(item))?;
        let notes = capture.notes.iter().map(|note| cx.server_warning(&entry.name, note));
        notes.chain(cx.take_warnings()).try_for_each(|warning| out.warn(warning))?;
    }
    Ok(())
}

fn capture_of(
    target: &Target,
    setup: &dyn Setup,
    workers: &mut Workers,
) -> anyhow::Result<Capture> {
    let Target { entry, saved, .. } = target;
    Ok(match (saved, &entry.plan) {
        (Some(saved), _) => saved.clone(),
        (None, Disposition::Start(launch)) => {
            workers.take(&Inquiry::new(setup, &entry.name, launch), &entry.name)?
        }
        (None, Disposition::Disabled(reason)) => Capture::unasked(Status::Disabled, reason),
        (None, Disposition::Unapproved(reason)) => Capture::unasked(Status::Unapproved, reason),
        (None, Disposition::Unusable(reason)) => Capture::unasked(Status::Failed, reason),
    })
}

fn server_record(
    client: &str,
    Target { entry, stand_in, .. }: &Target,
    capture: &Capture,
    list: Option<ScrubbedList>,
    secrets: &Secrets,
) -> ServerRecord {
    let mut scrubbed = capture.scrubbed;
    let quote = |text: &str| secrets.excerpt(text, &mut scrubbed);
    let reason = capture.reason.as_ref().map(|reason| reason.shown(quote));
    let mut record = ServerRecord {
        server: Server {
            client: client.to_owned(),
            name: entry.name.clone(),
            status: capture.status,
            reason,
            scope: Some(entry.scope),
            plugin: entry.plugin.clone(),
            path: entry.path.as_ref().map(|path| path.display().to_string()),
            sha256: None,
            summary: capture
                .reason
                .as_ref()
                .filter(|_| capture.status.is_failure())
                .map(Reason::summary),
            pinned: entry.policy.pinned == Some(true),
            stand_in: stand_in.as_ref().map(|file| file.display().to_string()),
            offers: capture.offers.clone(),
            text: Texts::new(),
            tokens: Counts::new(),
        },
        terms: capture.terms.clone(),
        tool_count: None,
        instructions: None,
        scrubbed,
    };
    if let Some(list) = list {
        record.server.sha256 = Some(format!("{:x}", Sha256::digest(&list.wire)));
        record.server.text.insert("wire".to_owned(), list.wire);
        record.tool_count = Some(list.count);
        record.instructions = list.served.instructions;
    }
    record
}
