//! Finds what has changed in a budget: by hand with no record in its history, or since an earlier
//! version of the file.

use indexmap::IndexMap;
use serde_json::json;

use super::Budget;
use super::history::Conditions;
use crate::gate::check::{Check, Outcome};
use crate::gate::limit::Pattern;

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
        let mut sentences = Vec::new();
        for (why, changes) in by_reason {
            let why =
                why.map_or("no reason on record".to_owned(), |why| format!("the reason {why:?}"));
            // A report cuts a longer sentence short.
            let sentence =
                |some: &[String]| format!("the budget was changed with {why}: {}", some.join(", "));
            sentences.extend(changes.chunks(12).map(sentence));
        }
        sentences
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
