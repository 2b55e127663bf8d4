//! The cuts that are worth measuring.

use std::cmp::Reverse;

use indexmap::IndexMap;
use tare_ledger::{Costs, Ledger, Row, Which, converted, count};
use tare_stream::amount::scaled;
use tare_stream::text::utf16_len;
use tare_stream::{Evidence, Item, ItemKind, Load, Mode, Need, Needed, Scope, Unit};

use crate::advice::{deferral, unused};
use crate::cut::{Cut, Topic, ranked};
use crate::levers::Change;
use crate::levers::claude_code::{FEATURES, Feature};
use crate::survey::{Survey, has_only_its_name};
use crate::uses::{is_callable, owners};

/// How many of the user's heaviest things are offered, when it is not known what is used.
const HEAVIEST: usize = 3;
/// No tool, agent or server is given up for fewer tokens.
const WORTH_AN_ABILITY: u64 = 20;
/// One of the client's own tools that has so many tokens is a cut by itself.
const STANDS_ALONE: u64 = 10_000;
/// In the skill listing the client measures wide characters twice, and we count them once.
const SLACK_PERCENT: u64 = 2;

/// Cuts of one topic, which settings make and which are measured together. It is never empty.
pub type Group = Vec<Cut>;

/// What a plan may do unasked, in the order in which to try it, and what it can only offer.
pub fn find(survey: &mut Survey) -> [Vec<Group>; 2] {
    let (mut cuts, mut offers) = (Vec::new(), Vec::new());
    let posture = survey.ledger.account.posture.as_ref();
    if let Some(posture) = posture.filter(|posture| posture.mode != Mode::DefersAll) {
        // Where more than its own setting holds tool search off, a gateway may need it so.
        let (list, gives_up) = match posture.blockers.is_empty() {
            true => (&mut cuts, "A tool is looked up before its first use."),
            false => (&mut offers, "A gateway may refuse such requests."),
        };
        let words = ["deferral", "tool search on", gives_up];
        let cut = switch(survey, Topic::DeferralOff, Change::TurnDeferralOn, words);
        let in_all = deferral::turn_on(survey).map(|advice| advice.saves());
        list.extend(cut.map(|cut| vec![Cut { in_all, ..cut }]));
    }
    let deferral =
        cuts.first().map(|group| Cut { names: Vec::new(), in_all: None, ..group[0].clone() });
    survey.will_defer = deferral.is_some();
    let own = own_cuts(survey);
    let features = FEATURES.iter().filter(|it| !survey.uses.evidence.wants_feature(it.name));
    let features = features.filter_map(|feature| Some(vec![switch_off(survey, feature)?]));
    if survey.uses.history.is_none() {
        let tools = own.into_iter().filter(|cut| cut.topic == Topic::BuiltinTool);
        offers.extend(grouped(survey, tools).chain(features));
        let heaviest = heaviest(survey).chain(connectors(survey));
        let listing = smaller_listings(survey, callable(survey.ledger)).into_iter().take(1);
        offers.extend(heaviest.chain(listing).filter(|it| it.merge().is_some()).map(|it| vec![it]));
        return [cuts, offers];
    }
    cuts.extend(grouped(survey, unused::cuts(survey).into_iter().chain(own)).chain(features));
    offers.extend(idle_with_hooks(survey).into_iter().map(|cut| vec![cut]));
    // With fewer tools the client could fall below its threshold and load the rest in full. So each
    // cut of tools also makes it go on deferring, as it does now.
    let of_tools = [Topic::UnusedPlugin, Topic::UnusedServer];
    for group in cuts.iter_mut().filter(|group| of_tools.contains(&group[0].topic)) {
        group.extend(deferral.clone().filter(|_| survey.ledger.crosses() == Some(true)));
    }
    [cuts, offers]
}

/// The least that a cut must save. A hidden skill can still be typed, and a heavy thing is only
/// offered.
pub fn least_saving(survey: &Survey, cut: &Cut) -> u64 {
    match cut.topic {
        Topic::DeferralOff | Topic::UnusedSkill | Topic::SkillListing | Topic::Heavy => 1,
        _ => survey.tokens(WORTH_AN_ABILITY) * cut.names.len() as u64,
    }
}

/// A cut that is one setting, with its name, its words in a sentence and what it gives up.
fn switch(
    survey: &Survey,
    topic: Topic,
    change: Change,
    [name, what, gives_up]: [&'static str; 3],
) -> Option<Cut> {
    let cut = Cut { gives_up, ..Cut::new(topic, name, Costs::default(), survey.edit(change)?) };
    cut.merge().is_some().then(|| cut.saying(what))
}

fn switch_off(survey: &Survey, feature: &Feature) -> Option<Cut> {
    let words = [feature.name, feature.title, feature.gives_up];
    let cut = switch(survey, Topic::BuiltinPrompt, Change::SwitchOff(feature), words)?;
    let is_its = |item: &Item| {
        Evidence::sort_of(item) == Some(Needed::Prompt) && feature.sections.contains(&&*item.name)
    };
    let rows = survey.ledger.builtin.iter().filter(|row| row.item().is_some_and(is_its));
    Some(Cut { costs: survey.ledger.costs(rows), at_least: feature.is_in_a_tool, ..cut })
}

/// The client's own tools, agents and skills that are not wanted. A deferred tool costs only its
/// name, which is not worth the tool.
fn own_cuts(survey: &Survey) -> Vec<Cut> {
    let cut = |row: &Row| {
        let item = row.item().filter(|item| !survey.uses.wants(item))?;
        let is_light = row.load != Load::Upfront || survey.is_deferred(row);
        let topic = match Evidence::sort_of(item)? {
            Needed::Tool if !is_light => Topic::BuiltinTool,
            Needed::Agent => Topic::UnusedAgent,
            Needed::Skill => Topic::UnusedSkill,
            _ => return None,
        };
        survey.cut_item(topic, row)
    };
    survey.ledger.builtin.iter().filter_map(cut).collect()
}

/// One group for each topic. The client's own tools come first, since they take skills with them.
/// Otherwise the heaviest group is first, and so is the heaviest thing in each.
fn grouped(survey: &Survey, cuts: impl Iterator<Item = Cut>) -> impl Iterator<Item = Group> {
    let is_worth = |cut: &Cut| cut.merge().is_some() && cut.saves() >= least_saving(survey, cut);
    let mut groups: IndexMap<(Topic, Option<String>), Group> = IndexMap::new();
    for cut in ranked(cuts.filter(is_worth)) {
        let is_apart =
            cut.topic == Topic::BuiltinTool && cut.saves() >= survey.tokens(STANDS_ALONE);
        groups.entry((cut.topic, is_apart.then(|| cut.name.clone()))).or_default().push(cut);
    }
    groups.sort_by_cached_key(|(topic, _), group| {
        Reverse((*topic == Topic::BuiltinTool, group.iter().map(Cut::saves).sum::<u64>()))
    });
    groups.into_values()
}

/// The plugins that add text by a hook, and stay only for that: nothing calls on them or names them.
fn idle_with_hooks(survey: &Survey) -> Vec<Cut> {
    let account = survey.ledger.account;
    let idle = survey.plugins.iter().filter(|(id, rows)| {
        let items = || rows.iter().flat_map(|row| row.item());
        let own = Vec::from_iter(items().flat_map(owners));
        // A need of a plugin that is nobody's says only that it works unasked.
        let is_of_another = |need: &&Need| {
            need.by.as_ref().map_or(need.of != Needed::Plugin, |by| !own.contains(by))
        };
        let mut evidence = Evidence::new(account.usage.values(), []);
        account.needs.iter().filter(is_of_another).for_each(|it| _ = evidence.add(it.of, &it.name));
        items().any(|item| item.kind == ItemKind::Injected)
            && !items().any(|item| evidence.wants(item))
            && !evidence.wants_plugin(id)
    });
    let cuts = idle.filter_map(|(id, _)| survey.cut_plugin(Topic::Heavy, id));
    let gives_up = "Nothing of it was called, but its hooks no longer run.";
    cuts.filter(|cut| cut.merge().is_some()).map(|cut| Cut { gives_up, ..cut }).collect()
}

/// All the servers that come with the user's account, if none of them is wanted.
fn connectors(survey: &Survey) -> Option<Cut> {
    let all = survey.records.iter().filter(|it| it.scope == Some(Scope::Account));
    let mut all = all.filter(|server| server.name.starts_with("claude"));
    let rows = Vec::from_iter(all.clone().flat_map(|server| survey.rows_of(server)).copied());
    let cut = survey.cut_whole(
        Topic::Heavy,
        "connectors",
        &rows,
        survey.edit(Change::DisableConnectors)?,
    );
    let cut = Cut { gives_up: "The model cannot use them.", ..cut };
    let is_idle = !rows.is_empty() && !all.any(|server| survey.wants_server(server));
    is_idle.then(|| cut.saying("all the connectors of your account"))
}

/// The user's heaviest plugins, servers, agents and skills that could go.
pub fn heaviest(survey: &Survey) -> impl Iterator<Item = Cut> {
    let offer = |cut: Cut| {
        let gives_up = match cut.topic {
            Topic::UnusedTool => return None,
            Topic::UnusedSkill => "The model no longer sees it.",
            _ => "The model cannot use it.",
        };
        Some(Cut { topic: Topic::Heavy, gives_up, ..cut })
    };
    ranked(unused::cuts(survey).into_iter().filter_map(offer)).into_iter().take(HEAVIEST)
}

/// Lower budgets for the listing of what is `left`, which are the only way to cut one skill of a
/// plugin. Each may leave the wanted skills their descriptions, and the smallest is first. There
/// are none if all described skills are wanted.
pub fn smaller_listings<'a>(survey: &Survey, left: impl Iterator<Item = &'a Item>) -> Vec<Cut> {
    let skills = left.filter(|item| Evidence::sort_of(item) == Some(Needed::Skill));
    let (mut characters, mut tokens) = (0, 0);
    let (mut least, mut spare, mut spare_before_wanted) = (0, 0, 0);
    for skill in skills {
        let line = count(skill, "upfront", Unit::Utf16).map_or(0, |length| length.high) + 1;
        if survey.uses.wants(skill) || skill.kind == ItemKind::Builtin || has_only_its_name(skill) {
            least += line;
            // Unless it knows better, the client gives out descriptions in this order.
            if skill.kind != ItemKind::Builtin && !has_only_its_name(skill) {
                spare_before_wanted = spare;
            }
        } else {
            let name = (utf16_len(&format!("- {}\n", skill.name)) as u64).min(line);
            (least, spare) = (least + name, spare + line - name);
            characters += line;
            tokens += count(skill, "upfront", survey.ledger.unit).map_or(0, |size| size.value);
        }
    }
    let mut extras = vec![0, spare_before_wanted, spare_before_wanted.midpoint(spare)];
    extras.dedup();
    let gives_up = match survey.uses.history {
        Some(_) => "Unused skills of plugins are listed by name only.",
        None => "Skills are listed by name only.",
    };
    let smaller = |extra: u64| {
        let change = Change::LimitSkillListing((least + extra) * (100 + SLACK_PERCENT) / 100);
        let words = ["skill listing", "a smaller skill listing", gives_up];
        let in_all = Some(converted(
            scaled(tokens, (spare - extra) as f64 / characters as f64),
            survey.ledger.unit,
        ));
        Some(Cut { in_all, ..switch(survey, Topic::SkillListing, change, words)? })
    };
    extras.into_iter().filter(|extra| *extra < spare).filter_map(smaller).collect()
}

/// The tools, agents and skills that are sent, the client's own too.
pub fn callable<'l, 'a>(ledger: &'l Ledger<'a>) -> impl Iterator<Item = &'a Item> + use<'l, 'a> {
    ledger.rows_in(Which::WholeRequest).filter_map(Row::item).filter(|item| is_callable(item))
}
