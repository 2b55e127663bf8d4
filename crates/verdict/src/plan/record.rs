//! The `plan` record.

use serde::Serialize;
use serde_json::Value;
use tare_setup::Merge;
use tare_stream::Unit;

use crate::advice::{Advice, Topic};
use crate::ledger::rows::Which;

/// The cuts that are proposed for one client, and what they were measured to save.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", rename = "plan")]
#[allow(missing_docs, reason = "man/context-tare-plan.7 specifies the fields")]
pub struct Plan {
    pub client: String,
    pub unit: Unit,
    /// The total that the figures are of: the whole request, where that is known.
    pub(crate) measure: Which,
    pub before: u64,
    pub after: u64,
    pub saves: u64,
    pub estimated: bool,
    /// What `before` and `saves` come to, at the pace of the transcripts.
    pub dollars_per_30_days: Option<f64>,
    pub saves_dollars_per_30_days: Option<f64>,
    pub price_assumed_from: Option<String>,
    /// Whether something was not measured, so that `before` and `after` are lower bounds.
    pub floor: bool,
    /// The transcripts by which things were found unused. `None` if nothing was cut for that.
    pub(crate) history: Option<PlanEvidence>,
    /// All the cuts together.
    pub settings: Value,
    /// The file that the settings were written to.
    pub file: Option<String>,
    /// The command that runs the client with that file.
    pub command: Option<String>,
    /// The client's file in which they take effect for good.
    pub merge_into: Option<String>,
    /// What saves most is first.
    pub(crate) cuts: Vec<Cut>,
    /// Cuts that were not made, since only the user can say whether they are wanted.
    pub(crate) choices: Vec<Cut>,
    /// What would still help once the cuts are made, and no setting can do.
    pub(crate) by_hand: Vec<Advice>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct PlanEvidence {
    pub requests: u64,
    pub sessions: Option<u64>,
    pub days: Option<u64>,
    pub first: Option<String>,
    pub last: Option<String>,
}

/// Things of one kind that are cut together.
#[derive(Clone, Debug, Serialize)]
pub struct Cut {
    pub topic: Topic,
    /// What is cut, in a few words.
    pub what: String,
    pub names: Vec<String>,
    pub saves: u64,
    /// Whether `saves` is what it adds to the other cuts. If not, it was measured alone.
    pub with_others: bool,
    pub gives_up: &'static str,
    #[serde(flatten, serialize_with = "settings_and_file")]
    pub merge: Merge,
}

fn settings_and_file<S: serde::Serializer>(merge: &Merge, out: S) -> Result<S::Ok, S::Error> {
    serde_json::json!({"settings": merge.settings, "file": merge.file}).serialize(out)
}
