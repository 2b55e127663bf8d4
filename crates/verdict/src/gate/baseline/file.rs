//! The baseline file: sorted NDJSON with a line for each item, and no total to conflict over.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Cursor};
use std::path::Path;

use anyhow::{Context, bail};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tare_cli::files;
use tare_ledger::{Costs, Gap, Identity};
use tare_stream::amount::{Amount, LARGEST};
use tare_stream::{Load, Range, Record, Values, Writer};

use super::snapshot::{BaselineKey, Counted, Snapshot};
use crate::gate::{Baseline, FORMAT, refuse_later_file};

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename = "baseline")]
struct Header {
    format: u64,
    revision: Option<u32>,
}

impl Header {
    /// The revision, if this release can read the file.
    fn accepted(self, name: &str) -> anyhow::Result<u32> {
        let revision = self.revision.unwrap_or(1);
        refuse_later_file(name, self.format, revision).map(|()| revision)
    }
}

/// One item. Under `chars4` its figures are UTF-16 units, which are rounded only once added.
#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename = "item")]
struct SavedItem {
    client: String,
    #[serde(flatten, skip_deserializing)]
    key: BaselineKey,
    load: Load,
    per_request: u64,
    fully_loaded: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    per_request_range: Option<Range>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fully_loaded_range: Option<Range>,
}

impl Baseline {
    pub fn save(&self, path: &Path) -> anyhow::Result<()> {
        refuse_other_file(path)?;
        let mut bytes = Vec::new();
        let mut out = Writer::unframed(env!("CARGO_PKG_NAME"), &mut bytes);
        out.write(&Header { format: FORMAT, revision: Some(self.revision) })?;
        for (client, snapshot) in &self.clients {
            out.write(&snapshot.counted)?;
            for (key, (load, Costs { per_request, fully_loaded })) in &snapshot.items {
                out.write(&SavedItem {
                    client: client.clone(),
                    key: key.clone(),
                    load: *load,
                    per_request: per_request.value,
                    fully_loaded: fully_loaded.value,
                    per_request_range: per_request.range(),
                    fully_loaded_range: fully_loaded.range(),
                })?;
            }
            let gaps = snapshot.gaps.iter().filter_map(|gap| gap.unchanging.clone());
            for Identity { subject, fingerprint } in BTreeSet::from_iter(gaps) {
                out.write(&json!({
                    "kind": "unmeasured", "client": client, "subject": subject, "fingerprint": fingerprint,
                }))?;
            }
        }
        out.flush()?;
        drop(out);
        files::write_atomically(path, &bytes, files::Existing::Replace)
    }

    pub fn load(path: &Path) -> anyhow::Result<Self> {
        let name = path.display().to_string();
        let bytes = files::read_named(path)
            .with_context(|| format!("cannot read the baseline {name} (--save writes one)"))?;
        let records: Vec<Record> = records(&name, bytes).collect::<Result<_, _>>()?;
        let of_kind = |kind| records.iter().filter(move |record| record.kind() == kind);
        let Some(header) = of_kind("baseline").next() else {
            bail!("{name} is not a baseline; write one with verdict --save");
        };
        let revision = header.view::<Header>()?.accepted(&name)?;

        // Reading on after a bad merge would raise the baseline, and let growth through.
        let damaged = |record: &Record, what: &str| {
            anyhow::anyhow!("{}: {what}; mend the baseline, or --save it again", record.place())
        };
        let mut clients = BTreeMap::new();
        for record in of_kind("counted") {
            let counted: Counted = record.view()?;
            if clients.insert(counted.client.clone(), Snapshot::empty(counted)).is_some() {
                return Err(damaged(record, "this client is there twice"));
            }
        }
        for record in of_kind("item").chain(of_kind("unmeasured")) {
            let client: Option<String> = record.get("client")?;
            let snapshot = client.and_then(|client| clients.get_mut(&client));
            let snapshot = snapshot.ok_or_else(|| damaged(record, "its client has no line"))?;
            if record.kind() == "unmeasured" {
                let identity: Identity = record.view()?;
                let gap = Gap::said(format!("{} was not measured", identity.subject));
                snapshot.gaps.push(Gap { unchanging: Some(identity), ..gap });
                continue;
            }
            let line: SavedItem = record.view()?;
            let per_request = Amount::within(line.per_request, line.per_request_range);
            let fully_loaded = Amount::within(line.fully_loaded, line.fully_loaded_range);
            if per_request.high.max(fully_loaded.high) > LARGEST {
                return Err(damaged(record, "a count is above a trillion"));
            }
            let costs = Costs { per_request, fully_loaded };
            if snapshot.items.insert(record.view()?, (line.load, costs)).is_some() {
                return Err(damaged(record, "this item is there twice"));
            }
        }
        let builtin = clients.values().any(|snapshot| snapshot.counted.builtin);
        Ok(Self { revision, builtin, clients })
    }
}

fn records(name: &str, bytes: Vec<u8>) -> impl Iterator<Item = anyhow::Result<Record>> {
    let mut values = Values::new(name, Cursor::new(bytes));
    let values = std::iter::from_fn(move || values.next_value().transpose());
    values.map(|value| value.and_then(|(json, place)| Record::from_json(&json, place)))
}

/// Fails unless `path` is free, is empty, or is a baseline that this release could have written.
/// One that a merge has damaged may be replaced too, since that is how it is mended.
fn refuse_other_file(path: &Path) -> anyhow::Result<()> {
    let name = path.display().to_string();
    let bytes = match files::read_found(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        read => read.with_context(|| format!("{name} was not written"))?,
    };
    if bytes.trim_ascii().is_empty() {
        return Ok(());
    }
    let text = tare_stream::text::decode(&bytes).0;
    let text = match text.split_once('\n') {
        Some((marker, rest)) if marker.starts_with("<<<<<<<") => rest.to_owned(),
        _ => text,
    };
    let mut records = records(&name, text.into()).map_while(Result::ok);
    let header = records.find(|record| !matches!(record.kind(), "counted" | "item" | "unmeasured"));
    match header.filter(|it| it.kind() == "baseline").and_then(|it| it.view::<Header>().ok()) {
        Some(header) => header.accepted(&name).map(drop).context("it was not replaced"),
        None => bail!("{name} is not a baseline, so --save leaves it alone; name another file"),
    }
}
