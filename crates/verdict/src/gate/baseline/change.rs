//! The `change` record.

use serde::Serialize;
use tare_stream::amount::difference;
use tare_stream::{Load, Unit, word};

use super::snapshot::{BaselineKey, Counted};
use crate::ledger::rows::{Costs, Which, label};
use crate::ledger::units::converted;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Way {
    Added,
    Removed,
    Grown,
    Shrunk,
    /// It is missing for want of a measurement, which is no saving.
    Unmeasured,
    /// The mode, or an item's load, is another.
    Flipped,
}

/// One difference from the baseline.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", rename = "change")]
pub struct Change {
    pub client: String,
    /// An item's kind, `allowance`, `overhead`, `mode` or `client`.
    pub of: String,
    pub part: Option<String>,
    pub server: Option<String>,
    pub name: String,
    pub change: Way,
    pub unit: Option<Unit>,
    /// The differences, where they are known.
    pub per_request: Option<i64>,
    pub fully_loaded: Option<i64>,
    /// The mode or the load, before and after.
    pub from: Option<String>,
    pub to: Option<String>,
}

impl Change {
    pub(super) fn of_whole(client: &str, of: &str, change: Way) -> Self {
        Self {
            client: client.to_owned(),
            of: of.to_owned(),
            part: None,
            server: None,
            name: if of == "client" { client } else { of }.to_owned(),
            change,
            unit: None,
            per_request: None,
            fully_loaded: None,
            from: None,
            to: None,
        }
    }

    /// A client of the baseline that the stream does not speak of.
    pub fn vanished(client: &str, is_gone: bool) -> Self {
        Self::of_whole(client, "client", if is_gone { Way::Removed } else { Way::Unmeasured })
    }

    pub fn get(&self, which: Which) -> Option<i64> {
        match which {
            Which::FullyLoaded => self.fully_loaded,
            _ => self.per_request,
        }
    }

    pub fn label(&self) -> String {
        label(&self.of, self.part.as_deref(), self.server.as_deref(), &self.name)
    }
}

/// An item in the baseline, or now.
pub(super) type Side = Option<(Load, Costs)>;

pub(super) fn of_item(
    counted: &Counted,
    key: &BaselineKey,
    was: Side,
    is: Side,
    is_unmeasured: bool,
) -> Change {
    let [per_request, fully_loaded] = Which::BOTH.map(|which| {
        let size = |side: Side| side.map_or(0, |it| converted(it.1.get(which).value, counted.unit));
        difference(size(is), size(was))
    });
    let [from, to] = [was, is].map(|side| side.map(|(load, _)| word(&load)));
    let way = match (was, is) {
        _ if is_unmeasured => Way::Unmeasured,
        (None, _) => Way::Added,
        (_, None) => Way::Removed,
        (Some((_, old)), Some((_, new))) => {
            let sizes =
                |it: Costs| (it.fully_loaded.value, it.per_request.value, it.fully_loaded.high);
            if from != to && old.fully_loaded == new.fully_loaded {
                Way::Flipped
            } else if sizes(new) > sizes(old) {
                Way::Grown
            } else {
                Way::Shrunk
            }
        }
    };
    Change {
        part: key.part.clone(),
        server: key.server.clone(),
        name: key.name.clone(),
        unit: Some(counted.unit),
        per_request: (!is_unmeasured).then_some(per_request),
        fully_loaded: (!is_unmeasured).then_some(fully_loaded),
        from,
        to,
        ..Change::of_whole(&counted.client, &key.of, way)
    }
}
