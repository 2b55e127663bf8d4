//! The record of each change to a budget. It shows what was changed by hand with no record, and
//! what has changed since an earlier version of the file.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tare_ledger::Size;
use toml_edit::Datetime;

use crate::gate::limit::Pattern;
use crate::gate::{Budget, Check, Exceptions, Level, Outcome};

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
    date: Datetime,
    why: String,
    /// The budget's revision at the time, from 2 on.
    revision: Option<u32>,
    seal: String,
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
    fn weakening(&self, name: &str, entry: &HistoryEntry) -> Option<String> {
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

impl Budget {
    /// The terms of all that is in the file, by the name that its history has.
    pub(super) fn guarded(&self) -> IndexMap<String, Conditions> {
        let limits = self.limit.iter().map(|(name, it)| {
            let [server, item] =
                [&it.server, &it.item].map(|name| name.as_ref().map(Pattern::text));
            let shape = json!([it.measure, it.unit, it.client, it.kind, server, item, it.each]);
            let terms =
                Conditions { max: Some(it.max), level: it.level, except: it.except.clone(), shape };
            (name.clone(), terms)
        });
        let rules = self.rule.iter().map(|(name, it)| {
            // An editor may change the line ends within a rule of several lines.
            let shape = json!([it.assert.replace('\r', ""), it.unit, it.client]);
            (format!("rule.{name}"), Conditions { level: it.level, shape, ..Conditions::default() })
        });
        let allowances = self.allowance.iter().map(|(name, it)| {
            let sizes = [Some(it.fully_loaded), it.per_request, it.tools].map(|it| Some(it?.0));
            let shape = json!([sizes, it.unit, it.client]);
            (format!("allowance.{name}"), Conditions { shape, ..Conditions::default() })
        });
        limits.chain(rules).chain(allowances).collect()
    }

    /// Every difference from an `earlier` version of the file, in one sentence for each reason.
    pub fn changes_since(&self, earlier: Option<&Self>) -> Vec<String> {
        let (was, is) = (earlier.map(Self::guarded).unwrap_or_default(), self.guarded());
        let mut by_reason: IndexMap<Option<&str>, Vec<String>> = IndexMap::new();
        for name in is.keys().chain(was.keys().filter(|name| !is.contains_key(*name))) {
            let what = match (was.get(name), is.get(name)) {
                (Some(old), Some(new)) if old.seal(name) == new.seal(name) => continue,
                (Some(old), Some(new)) => {
                    match old.max.zip(new.max).filter(|(from, to)| from != to) {
                        Some((from, to)) => format!("{name} from {from} to {to}"),
                        None => format!("{name} has other terms"),
                    }
                }
                (_, None) => format!("{name} is removed"),
                (None, Some(Conditions { max: Some(max), .. })) => {
                    format!("{name} is new at {max}")
                }
                (None, _) => format!("{name} is new"),
            };
            let said = |budget: &Self| budget.last_entry(name).map(|it| it.seal.clone());
            let entry = self.last_entry(name).filter(|_| earlier.and_then(said) != said(self));
            by_reason.entry(entry.map(|it| &*it.why)).or_default().push(what);
        }
        let recounted =
            earlier.filter(|old| old.counted != self.counted || old.headroom != self.headroom);
        if recounted.is_some() && by_reason.is_empty() {
            by_reason.entry(None).or_default().push("its headroom or [counted] differs".to_owned());
        }
        let sentences = by_reason.iter().flat_map(|(why, changes)| {
            let why = why.map_or("no reason on record".into(), |why| format!("the reason {why:?}"));
            // A report cuts a longer sentence short.
            changes
                .chunks(12)
                .map(move |it| format!("the budget was changed with {why}: {}", it.join(", ")))
        });
        sentences.collect()
    }

    /// A failure for each thing on record that has since been weakened by hand.
    pub(super) fn tampering(&self) -> Vec<Check> {
        let guarded = self.guarded();
        let check = |name: &String| {
            let entry = self.last_entry(name)?;
            // Without its allowance a server is measured, or else the gate is unknown.
            if name.starts_with("allowance.") && !guarded.contains_key(name) {
                return None;
            }
            let what = guarded.get(name).cloned().unwrap_or_default().weakening(name, entry)?;
            let message = format!(
                "{what} by hand since {}; undo that, or record it with --raise {name} --why TEXT",
                entry.date
            );
            Some(Check::new(name, None, Outcome::Fail, message))
        };
        let recorded = self.history.values().flatten().filter_map(|entry| entry.revision).max();
        let lowered = recorded.filter(|recorded| *recorded > self.revision()).map(|recorded| {
            let message = format!("it was lowered by hand; put `revision = {recorded}` back");
            Check::new("revision", None, Outcome::Fail, message)
        });
        self.history.keys().filter_map(check).chain(lowered).collect()
    }
}
