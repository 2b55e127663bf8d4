//! What could not be measured, in the baseline and now.

use std::collections::HashSet;

use tare_cli::wording::shell_word;

use super::Untouched;
use super::snapshot::Snapshot;
use crate::ledger::gap::{Gap, Identity, how_to_allow};

/// How the gaps of two snapshots compare.
pub struct Gaps {
    /// The names of what is missing from both, and is known to be as it was.
    unchanged: HashSet<String>,
    /// A gap that only the baseline has.
    closed: Option<Gap>,
}

impl Gaps {
    /// A plugin that has not changed still costs more once its tools are sent in full, so nothing
    /// is as it was unless the client `loads_alike`.
    pub fn between(
        before: &Snapshot,
        now: &Snapshot,
        untouched: &Untouched,
        loads_alike: bool,
    ) -> Self {
        let [were, are]: [HashSet<_>; 2] = [before, now]
            .map(|side| side.gaps.iter().map(|it| (it.name(), &it.unchanging)).collect());
        let mut unchanged = HashSet::from_iter(are.iter().map(|(name, _)| (*name).clone()));
        let closed = before.gaps.iter().find(|gap| !unchanged.contains(gap.name())).cloned();
        for gap @ (name, identity) in &are {
            let is_vouched_for = identity.is_some()
                || untouched.contains(&(now.counted.client.clone(), (*name).clone()));
            if !(loads_alike && is_vouched_for && were.contains(gap)) {
                unchanged.remove(*name);
            }
        }
        Self { unchanged, closed }
    }

    /// Whether one of today's gaps could hide growth.
    pub fn may_have_grown(&self, gap: &Gap) -> bool {
        !self.unchanged.contains(gap.name())
    }

    /// Something that only the baseline lacks, and what to do about it.
    pub fn closed(&self) -> Option<String> {
        let gap = self.closed.as_ref()?;
        Some(match (&gap.server, &gap.unchanging) {
            (Some(server), _) => silent_before(server),
            (_, Some(Identity { subject, .. })) => format!(
                "{subject} was not measured before, and may have been larger; {}, or allow the \
                 increase",
                how_to_allow(subject)
            ),
            _ => {
                format!("the earlier total is only a lower bound ({}); allow the increase", gap.why)
            }
        })
    }
}

/// Only `--against` makes a baseline that lacks a server.
pub fn silent_before(server: &str) -> String {
    let word = shell_word(server);
    format!(
        "server {server} could not be measured in the earlier revision; build it there with \
         --prepare COMMAND, or give the size that it had with --allow {word}=N"
    )
}
