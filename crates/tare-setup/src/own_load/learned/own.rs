//! The client's own load: the table's items, corrected by what the recent sessions agree on.

use std::collections::HashSet;

use indexmap::IndexMap;
use tare_stream::amount::Amount;
use tare_stream::{Basis, Item, Load};

use super::fit::Key;
use super::witness::{Witness, chars, is_deferred, is_learned, key};
use super::{Learning, Past, Session};
use crate::own_load::nearest;
use crate::own_load::sizes::{self, widen};
use crate::{Context, Setup};

/// A session may have been given more of a prompt. A change of more than this share of the whole,
/// in percent, beyond what releases differ by, is believed only if a second session has it.
const SLIGHT: u64 = 1;

/// One session that lacks more than this share, in percent, is more likely to have had settings of
/// its own than to be of a release that lacks it.
const LITTLE: u64 = 3;

const ADDED_TO_PROMPT: &str = "a recent session had more text at the end of its prompt, which is \
    not counted until a second session has it, since its command line may have added it";

/// What the sessions show, beside what the table expects of them.
struct Evidence<'a> {
    /// The newest first. There is at least one.
    witnesses: Vec<Witness<'a>>,
    expected: &'a [Item],
    /// Whether they had today's settings files.
    is_current: bool,
    /// Whether there are also several, so that what they agree on is not one session's own.
    is_proven: bool,
    /// How far, in percent, the table may be off for their release.
    drift: u64,
}

impl Past {
    /// Corrects the `items` that the table gives. `open` reads a client's settings.
    pub fn correct(
        &self,
        setup: &dyn Setup,
        open: fn(Context) -> Box<dyn Setup>,
        listed: &[Item],
        items: &mut Vec<Item>,
    ) {
        let cx = setup.context();
        let Some(release) = &self.release else { return };
        // No session had the what-ifs, but for those that say where the client's files are.
        let mut set = cx.set.clone();
        set.retain(|name, _| name.ends_with("_DIR") || name.ends_with("_HOME"));
        let has_what_ifs = set.len() < cx.set.len() || !cx.try_files.is_empty();
        let without = || open(Context { set, try_files: Vec::new(), ..cx.clone() });
        let reopened = has_what_ifs.then(without);
        let usual = reopened.as_deref().unwrap_or(setup);
        let Some(client) = usual.learning() else { return };
        let (table, expected) = (client.recording(), placed(usual, listed));
        let witnesses = self.alike().map(|it| Witness::new(cx, it, client, listed, &expected));
        let witnesses = Vec::from_iter(witnesses.filter(|it| it.has_the_prompt(&expected)));
        let drift = nearest::drift(table.drift, table.release, Some(release));

        // Sessions of another project share its settings, so they count as one.
        let (here, elsewhere): (Vec<_>, Vec<_>) =
            witnesses.iter().map(|it| it.session).partition(|it| it.is_of_project(cx));
        let folders: HashSet<_> = elsewhere.iter().map(|it| &it.request.folder).collect();
        let is_current = self.is_current(usual);
        let is_proven = is_current && here.len() + folders.len() > 1;
        if witnesses.is_empty() {
            return items.iter_mut().for_each(|item| widen(item, drift));
        }
        let evidence = Evidence { witnesses, expected: &expected, is_current, is_proven, drift };
        evidence.resize(cx, items);
        evidence.drop_lacking(cx, client.has_deny_rules(), items);
        evidence.doubt_unseen(items);
        evidence.add_new(self, setup, items);

        if let Some(version) = cx.version.as_ref().filter(|it| *it != release) {
            let margin = nearest::drift(table.drift, release, Some(version));
            items.iter_mut().for_each(|item| widen(item, margin));
            cx.warn(cx.warning(format!(
                "there is no session of {} {version} yet, so its own prompt and tools are those \
                 of your sessions of {release}, give or take {margin}%",
                cx.client.title
            )));
        }
    }
}

impl Evidence<'_> {
    fn is_within(&self, chars: i64, percent: u64) -> bool {
        chars.abs() * 100 <= self.witnesses[0].seen.values().sum::<i64>() * percent as i64
    }

    /// Each item follows the middle session, or of two the one that is closer to the table.
    fn resize(&self, cx: &Context, items: &mut [Item]) {
        for item in items.iter_mut().filter(|it| is_learned(key(it)) && !it.tokens.is_empty()) {
            let named = item.clone();
            let key = key(&named);
            let mut all =
                Vec::from_iter(self.witnesses.iter().filter_map(|it| Some((it.surplus(key)?, it))));
            let Some(&(_, newest)) = all.first() else {
                widen(item, self.drift);
                continue;
            };
            let is_named_only = is_deferred(&newest.pieces[&key]);
            all.retain(|(_, it)| is_deferred(&it.pieces[&key]) == is_named_only);
            all.sort_by_key(|(surplus, _)| surplus.abs());
            let (surplus, witness) = all[(all.len() - 1) / 2];
            let is_repeated = all.iter().filter(|(other, _)| *other == surplus).count() > 1;
            if surplus > 0 && witness.is_at_end_of_prompt(key) && !is_repeated {
                self.doubt_addition(cx, item, surplus);
            } else if key.0 != "prompt"
                || self.is_proven
                || self.is_within(surplus, self.drift + SLIGHT)
            {
                witness.correct(item, key);
            }
            // Today's settings bring text that the session did not have.
            if witness.explained.get(&key).is_some_and(|then| chars(&named, is_named_only) > *then)
            {
                widen(item, self.drift);
            }
            newest.session.sign(item);
        }
    }

    /// Text that one session had at the end of its prompt may have come from its command line. It
    /// is left out, but where the release may have brought it, the range allows for it.
    fn doubt_addition(&self, cx: &Context, item: &mut Item, added: i64) {
        if self.is_within(added, self.drift.min(LITTLE)) {
            let whole = chars(item, false).max(1) as u64;
            sizes::change(item, "upfront", |_, it| Amount {
                high: it.high + it.value * added as u64 / whole,
                ..it
            });
        } else if !self.is_within(added, SLIGHT) {
            cx.remark(ADDED_TO_PROMPT);
        }
    }

    /// One session shows that the release lacks an item only if that is no more than releases differ
    /// by, and is either little or nothing that a setting could have turned off.
    fn drop_lacking(&self, cx: &Context, has_deny_rules: bool, items: &mut [Item]) {
        let is_lacking = |item: &&Item| {
            is_expected(item) && self.witnesses.iter().all(|it| !it.pieces.contains_key(&key(item)))
        };
        let lacking: IndexMap<_, _> =
            self.expected.iter().filter(is_lacking).map(|it| (key(it), it)).collect();
        let newest = self.witnesses[0].session;
        let size = lacking.values().map(|it| chars(it, newest.defers())).sum();
        let may_be_turned_off = |key: &Key| {
            has_deny_rules && key.0 != "prompt" || self.witnesses[0].explained.get(key) <= Some(&0)
        };
        let is_of_release = self.is_current && self.is_within(size, self.drift);
        let (gone, kept): (Vec<Key>, Vec<Key>) = lacking.keys().partition(|key| {
            self.is_proven
                || is_of_release && (self.is_within(size, LITTLE) || !may_be_turned_off(key))
        });
        for item in items.iter_mut().filter(|item| gone.contains(&key(item))) {
            item.exclude("your recent sessions were not sent it");
        }
        if !kept.is_empty() && !self.is_within(size, SLIGHT) {
            let names = Vec::from_iter(kept.iter().map(|(_, name)| *name)).join(", ");
            cx.warn(cx.warning(format!(
                "these are counted although your last session was not sent them, since it may \
                 have had other settings: {names}"
            )));
        }
    }

    /// Text that the table has and no session had may be missing for their settings, or because
    /// their release lacks it. If releases differ by so much, the range allows for either.
    fn doubt_unseen(&self, items: &mut [Item]) {
        let defers = self.witnesses[0].session.defers();
        let may_be_lacking = |it: &Item| key(it).0 != "frame" && !it.is_excluded();
        for item in items.iter_mut().filter(|it| self.drift > 0 && may_be_lacking(it)) {
            let had = self.witnesses.iter().map(|it| it.had(key(item), defers));
            let Some(had) = had.collect::<Option<Vec<_>>>() else { continue };
            let whole = chars(item, defers);
            let unseen = whole - had.into_iter().max().unwrap_or(0);
            if unseen <= 0 || !self.is_within(unseen, self.drift) {
                continue;
            }
            let is_named_only = defers && item.tokens.contains_key("deferred");
            // A deferred tool's name says nothing of how long its definition is.
            let keeps_upfront = is_named_only && unseen < whole;
            for part in ["upfront", "deferred"].into_iter().skip(usize::from(keeps_upfront)) {
                let had = |count: u64| count * (whole - unseen) as u64 / whole as u64;
                sizes::change(item, part, |_, now| Amount { low: had(now.low), ..now });
            }
        }
    }

    fn add_new(&self, past: &Past, setup: &dyn Setup, items: &mut Vec<Item>) {
        let all =
            self.witnesses.iter().flat_map(|it| it.pieces.iter().map(move |piece| (it, piece)));
        for (witness, (new, piece)) in all {
            let having =
                Vec::from_iter(self.witnesses.iter().filter(|it| it.pieces.contains_key(new)));
            let is_known = items.iter().chain(self.expected).any(|item| key(item) == *new);
            // A tool that one session lacks may have been denied, but a prompt cannot be.
            let is_outvoted = new.0 == "prompt" && having.len() * 2 <= self.witnesses.len();
            let is_of_other_facts = having.iter().all(|it| it.explained.get(new) > Some(&0));
            let is_unanimous = self.is_proven && having.len() == self.witnesses.len();
            if is_known || is_outvoted || is_of_other_facts && !is_unanimous {
                continue;
            }
            // A section with a heading of its own is more likely a new release's than an addition.
            let size = witness.seen.get(new).copied().unwrap_or(0);
            let may_be_of_release = self.is_within(size, self.drift.min(LITTLE));
            if witness.is_at_end_of_prompt(*new) && having.len() == 1 && !may_be_of_release {
                let cx = setup.context();
                cx.warn_all((!self.is_within(size, SLIGHT)).then(|| cx.warning(ADDED_TO_PROMPT)));
                continue;
            }
            let item = Item { basis: Some(Basis::Observed), ..piece.item.clone() };
            items.push(past.for_today(setup, witness.session, item, piece.is_private));
        }
    }
}

/// Whether a session had each item that the table gives for the settings and no other, at its size.
pub(super) fn is_as_expected(setup: &dyn Setup, client: &dyn Learning, session: &Session) -> bool {
    let expected = placed(setup, &[]);
    let witness = Witness::new(setup.context(), session, client, &[], &expected);
    let sent = expected.iter().filter(|it| is_expected(it)).map(key);
    let off: i64 = witness.seen.keys().filter_map(|it| witness.surplus(*it)).map(i64::abs).sum();
    HashSet::<Key>::from_iter(sent) == witness.pieces.keys().copied().collect()
        && off * 100 <= witness.seen.values().sum::<i64>() * SLIGHT as i64
}

/// Whether one of the table's items is sent, and of a sort that sessions can speak of.
fn is_expected(item: &Item) -> bool {
    matches!(item.load, Some(Load::Upfront | Load::Deferred))
        && is_learned(key(item))
        && !item.tokens.is_empty()
}

/// The table's items for a set-up, each with its `load`.
fn placed(setup: &dyn Setup, listed: &[Item]) -> Vec<Item> {
    let quietly = || (setup.own_items(listed), setup.posture(false));
    let ((mut items, posture), _) = setup.context().catching_warnings(quietly);
    for item in items.iter_mut().filter(|item| !item.is_excluded()) {
        item.load = Some(setup.place(&posture, item).load);
    }
    items
}
