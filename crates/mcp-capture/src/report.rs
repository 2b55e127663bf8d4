//! Writes each server's record, items and warnings.

use std::io::Write;

use serde::Serialize;
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};
use tare_clients::{Entry, Plan, Served, ServedTool};
use tare_stream::{Counts, Item, ItemKind, Server, Status, Texts, Writer, js, json};

use crate::capture::{Capture, Terms};
use crate::failure::Failure;
use crate::pool::Pool;
use crate::secrets::Secrets;
use crate::sources::{Group, Source};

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
    group: &Group,
    pool: &mut Pool,
    out: &mut Writer<impl Write>,
) -> anyhow::Result<()> {
    let cx = &group.cx;
    if !group.in_stream {
        out.write(&cx.record())?;
    }
    group.warnings.iter().try_for_each(|warning| out.warn(warning.clone()))?;
    let mut presenter = cx.client.presenter(cx);
    for source in &group.sources {
        let entry = &source.entry;
        out.flush()?;
        let mut capture = capture_of(source, pool)?;
        let secrets = Secrets::of(entry, &capture)?;
        let list = List::read(&mut capture, &secrets);
        let mut warnings = Vec::new();
        let items = match &list {
            Some(list) => list.mark(presenter.present(entry, &list.served, &mut warnings)),
            None => Vec::new(),
        };
        out.write(&server_record(cx.client.id(), entry, &capture, list, &secrets))?;
        items.iter().try_for_each(|item| out.write(item))?;
        let notes = capture.notes.iter().map(|note| {
            cx.warning(format!("server {}: {note}", entry.name)).about_server(&entry.name)
        });
        notes.chain(warnings).try_for_each(|warning| out.warn(warning))?;
    }
    Ok(())
}

fn capture_of(source: &Source, pool: &mut Pool) -> anyhow::Result<Capture> {
    Ok(match (&source.saved, &source.entry.plan) {
        (Some(saved), _) => saved.clone(),
        (None, Plan::Start(launch)) => pool.take(launch, &source.entry.name)?,
        (None, Plan::Disabled(reason)) => Capture::unasked(Status::Disabled, reason),
        (None, Plan::Unapproved(reason)) => Capture::unasked(Status::Unapproved, reason),
        (None, Plan::Unusable(reason)) => Capture::unasked(Status::Failed, reason),
    })
}

fn server_record(
    client: &str,
    entry: &Entry,
    capture: &Capture,
    list: Option<List>,
    secrets: &Secrets,
) -> ServerRecord {
    let (reason, scrubbed) = capture.reason.as_ref().map(|reason| reason.shown(secrets)).unzip();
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
            text: Texts::new(),
            tokens: Counts::new(),
        },
        terms: capture.terms.clone(),
        tool_count: None,
        instructions: None,
        scrubbed: capture.scrubbed || scrubbed == Some(true),
    };
    if let Some(list) = list {
        record.server.sha256 = Some(format!("{:x}", Sha256::digest(&list.wire)));
        record.server.text.insert("wire".to_owned(), list.wire);
        record.tool_count = Some(list.count);
        record.instructions = list.served.instructions;
    }
    record
}

/// A server's list, with secrets taken out.
#[derive(Default)]
struct List {
    wire: String,
    count: usize,
    served: Served,
    /// The items that lost a secret.
    scrubbed: Vec<(ItemKind, String)>,
}

impl List {
    /// Takes the list out of `capture`, and leaves there whatever is wrong with it.
    fn read(capture: &mut Capture, secrets: &Secrets) -> Option<Self> {
        let tools = capture.tools.take()?;
        let read = Self::scrub(tools.definitions(), capture, secrets);
        let list = read.map_err(|error| {
            let reason = format!("its list cannot be read: {}", json::describe(&error));
            capture.fail(Failure::other(reason));
        });
        list.ok().inspect(|list| list.check(capture))
    }

    fn scrub(
        definitions: &[String],
        capture: &mut Capture,
        secrets: &Secrets,
    ) -> serde_json::Result<Self> {
        let mut list = Self { count: definitions.len(), ..Self::default() };
        let mut kept = Vec::new();
        for definition in definitions {
            let clean = secrets.scrub_json(definition);
            let changed = clean != *definition;
            capture.scrubbed |= changed;
            let value = js::parse(&clean)?;
            if let Some(name) = value["name"].as_str().filter(|name| !name.is_empty()) {
                list.scrubbed.extend(changed.then(|| (ItemKind::Tool, name.to_owned())));
                let definition = RawValue::from_string(clean.clone())?;
                list.served.tools.push(ServedTool { name: name.to_owned(), definition, value });
            }
            kept.push(clean);
        }
        list.wire = js::restringify(&format!("[{}]", kept.join(",")))?;
        list.served.instructions = capture.instructions.as_deref().map(|text| secrets.scrub(text));
        if list.served.instructions != capture.instructions {
            capture.scrubbed = true;
            list.scrubbed.push((ItemKind::Instructions, String::new()));
        }
        Ok(list)
    }

    /// A tool that cannot be counted must not look as if it cost nothing.
    fn check(&self, capture: &mut Capture) {
        let schemaless: Vec<_> =
            self.served.tools.iter().filter(|tool| !tool.schema().is_object()).collect();
        let is_foreign = |tool: &&ServedTool| {
            ["input_schema", "parameters"].iter().any(|key| tool.value[key].is_object())
        };
        let nameless = self.count - self.served.tools.len();
        let fault = if nameless > 0 {
            Some(format!("{nameless} of its {} tools cannot be counted: no `name`", self.count))
        } else if schemaless.iter().any(is_foreign) {
            Some("its schemas are not under `inputSchema`, and so are not counted".to_owned())
        } else {
            None
        };
        if let Some(fault) = fault.filter(|_| capture.status.is_known()) {
            capture.status = Status::Incomplete;
            capture.reason = Some(fault.into());
        }
        if let Some(first) = schemaless.first() {
            capture.notes.insert(format!(
                "{} of its tools lack an `inputSchema` object, first {}; a client may refuse the \
                 whole list",
                schemaless.len(),
                first.name
            ));
        }
        if capture.scrubbed {
            let note = "a value that it was given is cut out of its text, so its counts are a \
                        little off";
            capture.notes.insert(note.to_owned());
        }
    }

    fn mark(&self, mut items: Vec<Item>) -> Vec<Item> {
        for item in &mut items {
            item.scrubbed = self.scrubbed.iter().any(|(kind, name)| {
                *kind == item.kind && (*kind == ItemKind::Instructions || *name == item.name)
            });
        }
        items
    }
}
