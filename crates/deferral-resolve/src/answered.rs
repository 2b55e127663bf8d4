//! Lays a client's own answer over the prediction, and reports each disagreement.

use std::collections::{BTreeMap, BTreeSet};

use tare_cli::wording::some_of;
use tare_setup::{Answer, Context, Placement, Setup};
use tare_stream::{Basis, Item, ItemKind, Load, Mode, Posture, Setting, Warning, word};
use tare_tokens::models::tokenizer;

pub(crate) struct Answered {
    answer: Answer,
    /// The predicted posture, as the answer corrects it.
    pub posture: Posture,
    /// The names in the answer, for each kind of item whose names can be matched with ours.
    listed: BTreeMap<ItemKind, BTreeSet<String>>,
    /// The items of the stream, by the name that the answer would give them.
    seen: BTreeSet<(ItemKind, String)>,
    /// How many skills are counted.
    skills: usize,
    /// Those that we count and the client does not have.
    unlisted: Vec<String>,
    /// Tools that the client places otherwise than was predicted.
    moved: Vec<String>,
}

impl Answered {
    pub fn new(setup: &dyn Setup, predicted: &Posture, answer: Answer) -> Self {
        let posture = corrected(setup, predicted, &answer);
        warn_of_differences(setup.context(), predicted, &posture);
        let tools = answer.tools.as_ref().map(|tools| Vec::from_iter(tools.keys().cloned()));
        let lists = [
            (ItemKind::Tool, tools),
            (ItemKind::Agent, answer.agents.clone()),
            (ItemKind::Memory, answer.memory.clone()),
        ];
        let given = lists.into_iter().filter_map(|(kind, names)| Some((kind, names?)));
        let listed = given.map(|(kind, names)| (kind, BTreeSet::from_iter(names))).collect();
        let (seen, skills, unlisted, moved) = Default::default();
        Self { answer, posture, listed, seen, skills, unlisted, moved }
    }

    /// Takes note of an item that the settings keep out of the request. The answer may still list it.
    pub fn note(&mut self, item: &Item) {
        self.seen.insert((item.kind, answer_name(item).to_owned()));
    }

    /// Places one of the user's items that is `predicted` to be sent.
    pub fn place(&mut self, item: &Item, predicted: Placement) -> Placement {
        self.note(item);
        let name = answer_name(item);
        if self.listed.get(&item.kind).is_some_and(|names| !names.contains(name)) {
            self.unlisted.push(name.to_owned());
        }
        if item.kind == ItemKind::Skill {
            self.skills += 1;
            self.seen.extend(item.path.clone().map(|path| (item.kind, path)));
        }
        if item.kind != ItemKind::Tool {
            return predicted;
        }
        let Some(tool) = self.answer.tools.as_ref().and_then(|tools| tools.get(name)) else {
            // A whole server that is missing may only have been slow, so it is still counted.
            let mut tools = self.answer.tools.iter().flatten();
            return match tools.any(|(_, tool)| tool.server == item.server) {
                true => Placement::because(Load::Excluded, "the client does not list it"),
                false => Placement::by_mode(self.posture.mode, item),
            };
        };
        let pinned =
            tool.pinned.filter(|_| self.answer.defers == Some(true)).unwrap_or(item.pinned);
        if pinned != item.pinned && predicted.load != Load::Unknown {
            self.moved.push(name.to_owned());
        }
        Placement::by_mode(self.posture.mode, &Item { pinned, ..item.clone() })
    }

    /// What can be said only once every item is placed.
    pub fn warnings(&self, cx: &Context) -> Vec<Warning> {
        let listed = self.listed.iter().flat_map(|(kind, all)| all.iter().map(|it| (*kind, it)));
        // A skill may be listed under another name than ours, so only a surplus proves anything.
        let skills = self.answer.skills.iter().filter(|all| all.len() > self.skills).flatten();
        let listed = listed.chain(skills.map(|name| (ItemKind::Skill, name)));
        let missing = listed.filter(|(kind, name)| !self.seen.contains(&(*kind, (*name).clone())));
        let missing = Vec::from_iter(missing.map(|(_, name)| name.clone()));

        let warning = |said: &str, names: &[String]| {
            (!names.is_empty()).then(|| cx.warning(format!("{said}: {}", some_of(names))))
        };
        let pins = "the client differs from the prediction on which tools are never deferred";
        let all = [
            warning("the client does not list what was predicted", &self.unlisted),
            warning(pins, &self.moved),
            warning("the client loads what this stream does not count", &missing)
                .map(Warning::making_a_floor),
        ];
        all.into_iter().flatten().collect()
    }
}

fn answer_name(item: &Item) -> &str {
    let own = match item.kind {
        ItemKind::Tool => item.called_as(),
        ItemKind::Memory => item.path.as_ref(),
        _ => None,
    };
    own.unwrap_or(&item.name)
}

fn corrected(setup: &dyn Setup, predicted: &Posture, answer: &Answer) -> Posture {
    let mut posture = Posture {
        asked: true,
        auto_compact_window: answer.auto_compact_window,
        auto_compact_threshold: answer.auto_compact_threshold,
        own_cost: answer.own_cost.clone().or(predicted.own_cost.clone()),
        ..predicted.clone()
    };
    if let Some(model) = answer.model.as_deref().filter(|_| answer.model != posture.model) {
        let counted_for = setup.context().model.as_deref();
        posture.stale_counts = tokenizer(Some(model)) != tokenizer(counted_for);
        posture.context_window = setup.model(Some(model)).context_window;
        posture.model = Some(model.to_owned());
    }
    posture.context_window = posture.context_window.max(posture.auto_compact_window);

    let Some(defers) = answer.defers else { return posture };
    posture.basis = Basis::Observed;
    let mode = if defers { Mode::DefersAll } else { Mode::LoadsUpfront };
    if posture.mode == Mode::Threshold && answer.by_threshold != Some(false) {
        posture.crosses = Some(defers);
    } else if posture.mode != mode {
        posture.mode = mode;
        posture.reason = "the client says so".to_owned();
        posture.setting = Some(Setting { source: Some("client".to_owned()), ..Setting::default() });
        (posture.threshold_share, posture.own_deferrable, posture.pool_discount) =
            (None, None, None);
    }
    posture
}

fn warn_of_differences(cx: &Context, predicted: &Posture, said: &Posture) {
    let claims = |of: &Posture| {
        let size = |tokens: Option<u64>| tokens.map_or("none".to_owned(), |it| it.to_string());
        [
            ("the model", of.model.clone().unwrap_or("none".to_owned())),
            ("the mode", word(&of.mode)),
            ("the auto-compact window", size(of.auto_compact_window)),
            ("the auto-compact threshold", size(of.auto_compact_threshold)),
        ]
    };
    for ((what, ours), (_, theirs)) in claims(predicted).into_iter().zip(claims(said)) {
        let message =
            format!("the client says that {what} is {theirs}, where {ours} was predicted");
        cx.warn_all((ours != theirs).then(|| cx.warning(message)));
    }
    if let Some(model) = said.model.as_ref().filter(|_| said.stale_counts) {
        cx.warn(cx.warning(format!(
            "{model} has another tokenizer, so the Claude counts are stale; run again with --model {model}"
        )));
    }
}
