//! Whether a client that defers only a large pool of tools will defer this one.

use serde::{Serialize, Serializer};
use tare_stream::amount::{Amount, scaled};
use tare_stream::{ItemKind, Load, Mode, Posture, Unit};
use tare_tokens::models;

use crate::units::staleness;
use crate::{Account, count};

/// The arithmetic behind `crosses`.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Threshold {
    /// `claude`, `o200k` or `tools`.
    pub unit: &'static str,
    /// The pool at which the client defers; a record gets the least that it can be.
    #[serde(serialize_with = "least")]
    pub at: Amount,
    /// The pool, with the client's own part.
    pub pool: Amount,
    /// The pool less the threshold, at both ends.
    pub distance: Amount<i64>,
    /// Whether the pool lacks something that could not be counted.
    pub floor: bool,
    #[serde(skip)]
    pub crosses: Option<bool>,
}

fn least<S: Serializer>(amount: &Amount, serializer: S) -> Result<S::Ok, S::Error> {
    amount.low.serialize(serializer)
}

impl Threshold {
    /// `None` when the client has no threshold, or too little is known of it.
    pub fn of(account: &Account) -> Option<Self> {
        let posture = account.posture.as_ref().filter(|posture| posture.mode == Mode::Threshold)?;
        let pooled = || account.sent().filter(|item| item.load == Some(Load::Threshold));
        let mut floor = account.servers.iter().any(|server| !server.status.is_known())
            || account.warnings.iter().any(|warning| warning.floor && !warning.ignored)
            || account.sent().any(|item| matches!(item.load, None | Some(Load::Unknown)));

        let (unit, at, pool) = if let Some(tools) = posture.threshold_tools {
            // A tool that is pinned to load up front counts towards the number too.
            let pool = account.sent().filter(|item| item.kind == ItemKind::Tool).count();
            ("tools", Amount::between(tools), Amount::exact(pool as u64))
        } else {
            let unit = account.own_unit();
            let share = posture.threshold_share.filter(|share| *share >= 0.0)?;
            let at = Amount::exact(scaled(account.context_window()?, share));
            if staleness(account, unit).is_some() {
                return None;
            }
            floor |= pooled().any(|item| count(item, "upfront", unit).is_none());
            let added = pooled().filter_map(|item| count(item, "upfront", unit)).sum();
            (unit.name(), at, with_own_part(added, account, posture, unit))
        };
        let distance = pool.less(at);
        let crosses = match distance {
            _ if posture.crosses.is_some() => posture.crosses,
            Amount { low: 0.., .. } => Some(true),
            Amount { high: ..0, .. } if !floor => Some(false),
            _ => None,
        };
        Some(Self { unit, at, pool, distance, floor, crosses })
    }
}

fn with_own_part(added: Amount, account: &Account, posture: &Posture, unit: Unit) -> Amount {
    let own = posture.own_deferrable.unwrap_or_default();
    let discount = posture.pool_discount.unwrap_or(0);
    let overhead = tool_overhead(account, unit).unwrap_or_default();
    (added + Amount::between(own) + overhead).map(|pool| pool.saturating_sub(discount))
}

/// What the API adds for using tools at all, where the rest of the request is not known.
pub fn tool_overhead(account: &Account, unit: Unit) -> Option<Amount> {
    (unit == Unit::Claude).then(|| Amount::between(models::tool_overhead_range(account.model())))
}
