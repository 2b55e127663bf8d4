//! The cuts that are worth measuring.

use std::cmp::Reverse;

use indexmap::IndexMap;
use tare_cli::wording::counted;
use tare_setup::{Evidence, Merge, Remedy, join_settings};
use tare_stream::{Item, ItemKind, Load, Mode, Needed, Scope};

use super::record::Cut;
use crate::advice::removal::{Removal, Remover};
use crate::advice::uses::{Knowledge, Uses};
use crate::advice::{Topic, unused};
use crate::ledger::account::describe;
use crate::ledger::book::Ledger;
use crate::ledger::rows::{Row, Which};

/// How many of the user's heaviest things are offered, when it is not known what is used.
const HEAVIEST: usize = 3;
const NOT_CALLABLE: &str = "Once cut, such a tool cannot be called.";

/// Things of one kind, each with the settings that cut it.
#[derive(Clone)]
pub struct Proposal {
    pub topic: Topic,
    pub what: What,
    pub gives_up: &'static str,
    /// Never empty.
    pub parts: Vec<CutPart>,
}

#[derive(Clone)]
pub enum What {
    /// The noun for one of the things.
    Several(&'static str),
    One(String),
}

#[derive(Clone)]
pub struct CutPart {
    pub names: Vec<String>,
    pub merge: Merge,
}

/// What a plan may do unasked, and what it can only offer.
#[derive(Default)]
pub struct Proposals {
    pub cuts: Vec<Proposal>,
    pub choices: Vec<Proposal>,
}

impl Proposal {
    /// A cut that is one edit.
    pub fn of(
        ledger: &Ledger,
        topic: Topic,
        remedy: Remedy,
        [name, what]: [&str; 2],
        gives_up: &'static str,
    ) -> Option<Self> {
        let merge = ledger.account.edit(remedy)?.merge()?.clone();
        let parts = vec![CutPart { names: vec![name.to_owned()], merge }];
        Some(Self { topic, what: What::One(what.to_owned()), gives_up, parts })
    }

    pub fn merge(&self) -> Merge {
        let settings = join_settings(self.parts.iter().map(|part| &part.merge.settings));
        Merge { settings, ..self.parts[0].merge.clone() }
    }

    pub fn into_cut(self, ledger: &Ledger, saves: u64, with_others: bool) -> Cut {
        let (mut merge, account) = (self.merge(), ledger.account);
        if self.parts.iter().any(|part| part.merge.file != merge.file) {
            merge.file = account
                .knowledge()
                .file_for(&merge.settings, Scope::Local, &account.situation())
                .unwrap_or(merge.file);
        }
        let names = Vec::from_iter(self.parts.into_iter().flat_map(|part| part.names));
        let what = match self.what {
            What::Several(noun) => counted(names.len() as u64, noun),
            What::One(what) => what,
        };
        Cut { topic: self.topic, what, names, saves, with_others, gives_up: self.gives_up, merge }
    }
}

impl Proposals {
    pub fn of<'a>(ledger: &'a Ledger<'a>, uses: &Uses, remover: &Remover<'a>) -> Self {
        let mut all = Self::default();
        all.deferral(ledger);
        let own = own_removals(ledger, uses, remover, !all.cuts.is_empty());
        if matches!(uses.knowledge, Knowledge::Enough(_)) {
            let unused = unused::removals(ledger, uses, remover).into_iter().chain(own);
            all.cuts.extend(grouped(ledger, unused).into_iter().chain(features(ledger, uses)));
            all.keep_deferring(ledger);
        } else {
            let tools = own.into_iter().filter(|(topic, _)| *topic == Topic::BuiltinTool);
            all.choices.extend(grouped(ledger, tools).into_iter().chain(features(ledger, uses)));
            all.choices.extend(heaviest(ledger, uses, remover).into_iter().filter_map(offer));
        }
        all
    }

    /// With fewer tools the client could fall below its threshold and load the rest in full. So
    /// each cut of tools also makes it go on deferring, as it does now.
    fn keep_deferring(&mut self, ledger: &Ledger) {
        let first = self.cuts.first().filter(|cut| cut.topic == Topic::DeferralOff);
        let Some(deferral) = first.filter(|_| ledger.crosses() == Some(true)) else { return };
        let part = CutPart { names: Vec::new(), merge: deferral.merge() };
        let of_tools = [Topic::UnusedPlugin, Topic::UnusedServer, Topic::UnusedDeferredTool];
        for cut in self.cuts.iter_mut().filter(|cut| of_tools.contains(&cut.topic)) {
            cut.parts.push(part.clone());
        }
    }

    fn deferral(&mut self, ledger: &Ledger) {
        let Some(posture) = &ledger.account.posture else { return };
        if posture.mode == Mode::DefersAll {
            return;
        }
        // Where more than its own setting holds tool search off, a gateway may need it so.
        let (list, gives_up) = match posture.blockers.is_empty() {
            true => (&mut self.cuts, "A tool is looked up before its first use."),
            false => (&mut self.choices, "A gateway may refuse such requests."),
        };
        let names = ["deferral", "tool search on"];
        list.extend(Proposal::of(
            ledger,
            Topic::DeferralOff,
            Remedy::TurnDeferralOn,
            names,
            gives_up,
        ));
    }
}

/// The client's own tools, agents and skills that are not wanted. A deferred tool costs only its
/// name, which is not worth the tool.
fn own_removals<'a>(
    ledger: &'a Ledger<'a>,
    uses: &Uses,
    remover: &Remover<'a>,
    will_defer: bool,
) -> Vec<(Topic, Removal<'a>)> {
    let removal = |row: &'a Row<'a>| {
        let item = row.item().filter(|item| !uses.wants(item))?;
        let is_light =
            row.load != Load::Upfront || will_defer && item.tokens.contains_key("deferred");
        let topic = match Evidence::sort_of(item)? {
            Needed::Tool if !is_light => Topic::BuiltinTool,
            Needed::Agent => Topic::UnusedAgent,
            Needed::Skill => Topic::UnusedSkill,
            _ => return None,
        };
        Some((topic, remover.item(row)?))
    };
    ledger.builtin.iter().filter_map(removal).collect()
}

fn features(ledger: &Ledger, uses: &Uses) -> Vec<Proposal> {
    let all = ledger.account.knowledge().levers().into_iter().flat_map(|levers| levers.features);
    let idle = all.filter(|feature| !uses.evidence.wants_feature(feature.name));
    idle.filter_map(|it| {
        Proposal::of(
            ledger,
            Topic::BuiltinPrompt,
            Remedy::SwitchOff(it),
            [it.name, it.title],
            it.gives_up,
        )
    })
    .collect()
}

/// One proposal for each topic, in which the heaviest thing is first.
fn grouped<'a>(
    ledger: &Ledger,
    removals: impl Iterator<Item = (Topic, Removal<'a>)>,
) -> Vec<Proposal> {
    let mut removals = Vec::from_iter(removals);
    removals.sort_by_cached_key(|(_, removal)| Reverse(removal.costs(ledger).per_request.value));
    let mut groups: IndexMap<Topic, Vec<CutPart>> = IndexMap::new();
    for (topic, removal) in removals {
        let Some(merge) = removal.edit.merge().cloned() else { continue };
        let names = match topic {
            Topic::UnusedTool | Topic::UnusedDeferredTool => {
                removal.rows.iter().map(|row| row.label()).collect()
            }
            _ => vec![removal.name.to_owned()],
        };
        groups.entry(topic).or_default().push(CutPart { names, merge });
    }
    let proposal = |(topic, parts)| {
        let (noun, gives_up) = match topic {
            Topic::UnusedPlugin => ("plugin", "Nothing of such a plugin is loaded."),
            Topic::UnusedServer => ("server", "Such a server is not started."),
            Topic::UnusedAgent => ("agent", "Such an agent gets no tasks."),
            Topic::UnusedSkill => ("skill", "Such a skill runs only if you type /NAME."),
            Topic::UnusedDeferredTool => ("deferred tool", NOT_CALLABLE),
            Topic::BuiltinTool => ("built-in tool", NOT_CALLABLE),
            _ => ("server tool", NOT_CALLABLE),
        };
        Proposal { topic, what: What::Several(noun), gives_up, parts }
    };
    groups.into_iter().map(proposal).collect()
}

/// The user's heaviest plugins, servers, agents and skills that could go, each with its name in a
/// sentence.
pub fn heaviest<'a>(
    ledger: &'a Ledger<'a>,
    uses: &Uses,
    remover: &Remover<'a>,
) -> Vec<(String, Removal<'a>)> {
    let plugins = remover.plugins.keys().filter(|id| !uses.wants_plugin(id));
    let plugins = plugins.filter_map(|id| Some((format!("plugin {id}"), remover.plugin(id)?)));
    let servers = ledger.account.servers.iter();
    let servers = servers.filter(|server| server.plugin.is_none() && !uses.wants_server(server));
    let servers =
        servers.filter_map(|it| Some((format!("server {}", it.name), remover.server(it)?)));
    let stands_alone = |item: &&Item| {
        matches!(item.kind, ItemKind::Agent | ItemKind::Skill) && item.plugin.is_none()
    };
    let entries = ledger.rows.iter();
    let entries = entries
        .filter_map(|row| Some((describe(row.item().filter(stands_alone)?), remover.item(row)?)));
    let mut all = Vec::from_iter(plugins.chain(servers).chain(entries));
    all.retain(|(_, it)| !it.rows.iter().filter_map(|row| row.item()).any(|item| uses.wants(item)));
    all.sort_by_cached_key(|(_, it)| {
        Reverse(ledger.sum(it.rows.iter().copied(), Which::PerRequest).value)
    });
    all.truncate(HEAVIEST);
    all
}

fn offer((what, removal): (String, Removal)) -> Option<Proposal> {
    let part =
        CutPart { names: vec![removal.name.to_owned()], merge: removal.edit.merge()?.clone() };
    let is_skill = matches!(removal.rows[..], [row] if row.is(ItemKind::Skill));
    let gives_up =
        if is_skill { "The model no longer sees it." } else { "The model cannot use it." };
    Some(Proposal { topic: Topic::Heavy, what: What::One(what), gives_up, parts: vec![part] })
}
