//! Lays a client's own answer over the prediction, and reports each disagreement.

use std::collections::{BTreeSet, HashSet};
use std::fmt::Display;

use tare_cli::wording::some_of;
use tare_setup::{Answer, Context, Placement};
use tare_stream::{Basis, Item, ItemKind, Load, Mode, Posture, Setting, Warning, word};
use tare_tokens::models;

use crate::prediction::{Loading, Prediction};

/// The kinds whose names in an answer can be matched with ours.
const NAMED_KINDS: [ItemKind; 3] = [ItemKind::Tool, ItemKind::Agent, ItemKind::Memory];

pub(crate) struct Answered {
    prediction: Prediction,
    answer: Answer,
    posture: Posture,
    /// The items of the stream, by the name that the answer would give them.
    seen: BTreeSet<(ItemKind, String)>,
    /// The tools, agents and instruction files in the answer, by the same names.
    listed: BTreeSet<(ItemKind, String)>,
    /// The servers that have a tool in the answer.
    servers: HashSet<Option<String>>,
    /// How many skills are counted.
    skills: usize,
    /// Those that we count and the client does not have.
    unlisted: Vec<String>,
    /// Tools that the client places otherwise than was predicted.
    moved: Vec<String>,
}

impl Answered {
    pub fn new(prediction: Prediction, answer: Answer) -> Self {
        let (cx, predicted) = (prediction.context(), prediction.posture());
        let mut posture = Posture {
            asked: true,
            auto_compact_window: answer.auto_compact_window,
            auto_compact_threshold: answer.auto_compact_threshold,
            own_cost: answer.own_cost.clone().or(predicted.own_cost.clone()),
            ..predicted.clone()
        };
        if let Some(model) = answer.model.as_deref().filter(|_| answer.model != posture.model) {
            posture.stale_counts =
                models::tokenizer(Some(model)) != models::tokenizer(cx.model.as_deref());
            posture.context_window = prediction.setup.model(Some(model)).context_window;
            posture.model = Some(model.to_owned());
        }
        posture.context_window = posture.context_window.max(posture.auto_compact_window);
        settle_mode(&mut posture, &answer);

        let differences = [
            differs("the model", &predicted.model, &posture.model),
            differs("the mode", &Some(word(&predicted.mode)), &Some(word(&posture.mode))),
            differs(
                "the auto-compact window",
                &predicted.auto_compact_window,
                &posture.auto_compact_window,
            ),
            differs(
                "the auto-compact threshold",
                &predicted.auto_compact_threshold,
                &posture.auto_compact_threshold,
            ),
        ];
        let stale = posture.model.as_ref().filter(|_| posture.stale_counts).map(|model| {
            format!("{model} has another tokenizer, so the Claude counts are stale; run again with --model {model}")
        });
        cx.warn_all(
            differences.into_iter().flatten().chain(stale).map(|message| cx.warning(message)),
        );
        let of_kind =
            |kind| names(&answer, kind).into_iter().flatten().map(move |it| (kind, it.clone()));
        Self {
            listed: NAMED_KINDS.into_iter().flat_map(of_kind).collect(),
            servers: answer.tools.iter().flatten().map(|(_, tool)| tool.server.clone()).collect(),
            prediction,
            answer,
            posture,
            seen: BTreeSet::new(),
            skills: 0,
            unlisted: Vec::new(),
            moved: Vec::new(),
        }
    }

    fn place_tool(&mut self, item: &Item, name: &str, predicted: Placement) -> Placement {
        let Some(tool) = self.answer.tools.as_ref().and_then(|tools| tools.get(name)) else {
            // A whole server that is missing may only have been slow, so it is still counted.
            return match self.servers.contains(&item.server) {
                true => Placement::because(Load::Excluded, "the client does not list it"),
                false => Placement::by_mode(self.posture.mode, item),
            };
        };
        let pinned =
            tool.pinned.filter(|_| self.answer.defers == Some(true)).unwrap_or(item.pinned);
        if pinned != item.pinned && predicted.load != Load::Unknown {
            self.moved.push(name.to_owned());
        }
        Placement::by_mode(
            self.posture.mode,
            &Item { pinned, ..Item::new(item.kind, &item.client, name) },
        )
    }
}

impl Loading for Answered {
    fn context(&self) -> &Context {
        self.prediction.context()
    }

    fn posture(&self) -> &Posture {
        &self.posture
    }

    fn place(&mut self, item: &Item) -> Placement {
        // The answer does not list the client's own items, but its mode holds for them too.
        if item.kind == ItemKind::Builtin {
            return self.prediction.setup.place(&self.posture, item);
        }
        let name = answer_name(item);
        self.seen.insert((item.kind, name.to_owned()));
        let predicted = self.prediction.place(item);
        // The client's answer also lists agents that a deny rule keeps out of the request.
        if predicted.load == Load::Excluded {
            return predicted;
        }
        let is_listed = names(&self.answer, item.kind).is_none()
            || self.listed.contains(&(item.kind, name.to_owned()));
        if item.kind == ItemKind::Skill {
            self.skills += 1;
            self.seen.extend(item.path.clone().map(|path| (item.kind, path)));
        }
        if !is_listed {
            self.unlisted.push(name.to_owned());
        }
        if item.kind == ItemKind::Tool { self.place_tool(item, name, predicted) } else { predicted }
    }

    fn note_excluded(&mut self, item: &Item) {
        // Anything else that we leave out and the client lists is missing from the total.
        if self.prediction.place(item).load == Load::Excluded {
            self.seen.insert((item.kind, answer_name(item).to_owned()));
        }
    }

    fn close(&mut self) {
        self.prediction.close();
        let cx = self.context();
        let mut missing =
            Vec::from_iter(self.listed.difference(&self.seen).map(|(_, name)| name.clone()));
        // A skill may be listed under another name than ours, so only a surplus proves anything.
        let skills = self.answer.skills.iter().filter(|all| all.len() > self.skills).flatten();
        missing.extend(
            skills.filter(|key| !self.seen.contains(&(ItemKind::Skill, (*key).clone()))).cloned(),
        );
        let warn = |said: &str, names: &[String]| {
            (!names.is_empty()).then(|| cx.warning(format!("{said}: {}", some_of(names))))
        };

        cx.warn_all(warn("the client does not list what was predicted", &self.unlisted));
        cx.warn_all(warn(
            "the client differs from the prediction on which tools are never deferred",
            &self.moved,
        ));
        cx.warn_all(
            warn("the client loads what this stream does not count", &missing)
                .map(Warning::making_a_floor),
        );
    }
}

/// The answer's names for the items of one kind, if it has them.
fn names(answer: &Answer, kind: ItemKind) -> Option<Box<dyn Iterator<Item = &String> + '_>> {
    match kind {
        ItemKind::Tool => Some(Box::new(answer.tools.as_ref()?.keys())),
        ItemKind::Agent => Some(Box::new(answer.agents.as_ref()?.iter())),
        ItemKind::Memory => Some(Box::new(answer.memory.as_ref()?.iter())),
        _ => None,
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

fn settle_mode(posture: &mut Posture, answer: &Answer) {
    let Some(defers) = answer.defers else { return };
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
}

fn differs<T: PartialEq + Display>(
    what: &str,
    predicted: &Option<T>,
    said: &Option<T>,
) -> Option<String> {
    let shown = |value: &Option<T>| value.as_ref().map_or("none".to_owned(), T::to_string);
    (predicted != said).then(|| {
        format!(
            "the client says that {what} is {}, where {} was predicted",
            shown(said),
            shown(predicted)
        )
    })
}
