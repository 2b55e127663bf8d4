//! The record of each change to a budget.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use toml_edit::Datetime;

use crate::gate::check::Level;
use crate::gate::limit::Exceptions;
use crate::ledger::size::Size;

/// One `[[history.NAME]]`.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HistoryEntry {
    #[serde(rename = "from")]
    _from: Option<Size>,
    pub to: Option<Size>,
    #[serde(default)]
    removed: bool,
    #[serde(default)]
    level: Level,
    #[serde(default)]
    except: Exceptions,
    pub date: Datetime,
    pub why: String,
    /// The budget's revision at the time, from 2 on.
    pub revision: Option<u32>,
    pub seal: String,
}

/// All of a limit, rule or allowance that bears on what passes.
#[derive(Clone, Debug, Default)]
pub struct Conditions {
    pub max: Option<Size>,
    pub level: Level,
    pub except: Exceptions,
    /// The rest, of which no change can be told to be for the stricter. Null once it is removed.
    pub shape: Value,
}

impl Conditions {
    /// A checksum. It shows an edit that changed a limit and its record alike, as a search and
    /// replace does. Saved budgets hold it, so what goes into it must never change.
    pub fn seal(&self, name: &str) -> String {
        let max = self.max.map(|max| max.to_string().replace(',', ""));
        let sealed = json!([name, max, self.level == Level::Fail, self.except.0, self.shape]);
        format!("{:x}", Sha256::digest(sealed.to_string()))[..8].to_owned()
    }

    /// How these terms let more through than those on record, if they do.
    pub fn weakening(&self, name: &str, entry: &HistoryEntry) -> Option<String> {
        let (max, level, except) = (entry.to, entry.level, entry.except.clone());
        let shape = if entry.removed { Value::Null } else { self.shape.clone() };
        if self.shape.is_null() && !entry.removed {
            return Some("it was removed".to_owned());
        }
        if (Self { max, level, except, shape }).seal(name) != entry.seal {
            return Some("its terms, or their record, were changed".to_owned());
        }
        if entry.why.trim().is_empty() {
            return Some("its reason was taken out".to_owned());
        }
        if entry.removed {
            return None;
        }
        if let Some((now, was)) = self.max.zip(max).filter(|(now, was)| !now.is_within(*was)) {
            return Some(format!("it was raised from {was} to {now}"));
        }
        if self.level < level {
            return Some("it was made to warn only".to_owned());
        }
        let loosened = loosened(&self.except.0, &entry.except.0, max)?;
        Some(format!("the exception for {loosened} was loosened"))
    }
}

type Ceilings = BTreeMap<String, Option<u64>>;

/// A name whose ceiling is higher `now` than it `was`. One with no exception has `max`.
fn loosened<'a>(now: &'a Ceilings, was: &'a Ceilings, max: Option<Size>) -> Option<&'a String> {
    let ceiling =
        |all: &Ceilings, name: &str| all.get(name).map_or(max, |own| own.map(Size::Fixed));
    now.keys().chain(was.keys()).find(|name| match (ceiling(now, name), ceiling(was, name)) {
        (_, None) => false,
        (None, Some(_)) => true,
        (Some(now), Some(was)) => !now.is_within(was),
    })
}
