//! What an API bills beyond the texts and tools that it is sent: its own instructions for using
//! tools, and the markers around each message.

mod anthropic;
mod openai;

use std::ops::Add;

use tare_stream::amount::Amount;
use tare_stream::{Api, Basis, Range};

use super::Model;
pub use anthropic::tool_overhead_range;

/// Whether a request makes the model call a tool.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ToolChoice {
    /// It need not, or must not.
    #[default]
    Auto,
    /// It must call one.
    Any,
    /// It must call the one that the request names.
    Named,
}

/// The facts of a request that decide its overhead.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shape<'a> {
    /// The model's id.
    pub model: Option<&'a str>,
    /// The request's format. Without one, it is the newest of the model's maker.
    pub api: Option<Api>,
    /// Whether it has a system prompt.
    pub system: bool,
    /// Whether any tool is loaded.
    pub tools: bool,
    /// Whether any tool is deferred.
    pub deferred_tools: bool,
    /// Whether a tool has to be called.
    pub choice: ToolChoice,
    /// Whether it sets a budget for thinking. Adaptive thinking adds nothing.
    pub thinking: bool,
}

/// Tokens that an API adds, in the model's unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Overhead {
    /// The figure, or the best guess at it.
    pub tokens: u64,
    /// The least and the most that it can be, if it is not on record.
    pub range: Option<Range>,
    /// How the least certain part of it is known.
    pub basis: Basis,
}

impl Overhead {
    const NONE: Self = Self::observed(0);

    const fn observed(tokens: u64) -> Self {
        Self { tokens, range: None, basis: Basis::Observed }
    }

    const fn documented(tokens: u64) -> Self {
        Self { tokens, range: None, basis: Basis::Documented }
    }

    const fn between(low: u64, tokens: u64, high: u64) -> Self {
        Self { tokens, range: Some(Range { low, high }), basis: Basis::Inferred }
    }

    /// The least and the most that it can be.
    pub fn ends(self) -> Range {
        self.range.unwrap_or(Range { low: self.tokens, high: self.tokens })
    }

    fn amount(self) -> Amount {
        Amount::within(self.tokens, self.range)
    }

    fn only_if(self, applies: bool) -> Self {
        if applies { self } else { Self::NONE }
    }
}

impl Add for Overhead {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let weakest_first = [Basis::NoRecord, Basis::Inferred, Basis::Documented];
        let basis = weakest_first.into_iter().find(|it| [self.basis, other.basis].contains(it));
        Self {
            tokens: self.tokens + other.tokens,
            range: (self.amount() + other.amount()).range(),
            basis: basis.unwrap_or(Basis::Observed),
        }
    }
}

/// What an API puts around each part of a conversation.
#[derive(Clone, Copy, Debug)]
pub struct Frames {
    /// Around a message.
    pub turn: Overhead,
    /// Around a call of a tool, apart from the tool's name.
    pub call: Overhead,
    /// Around each argument of a call. `None` if the arguments stay one JSON text.
    pub argument: Option<Overhead>,
    /// Around a tool's result.
    pub result: Overhead,
    /// Whether a result repeats the tool's name.
    pub names_results: bool,
}

/// Whose rules a request is billed by. The model decides, since a gateway can change the format.
enum Maker {
    Anthropic,
    Openai,
    Google,
    Unknown,
}

fn maker(model: Option<Model>, api: Option<Api>) -> Maker {
    match (model, api) {
        (Some(Model::Claude(_)), _) | (None, Some(Api::Anthropic)) => Maker::Anthropic,
        (Some(Model::Gpt(_) | Model::OtherOpenai), _) => Maker::Openai,
        (Some(Model::Gemini(_)), _) | (None, Some(Api::Gemini)) => Maker::Google,
        (None, _) => Maker::Unknown,
    }
}

/// Gemini marks each text with one token from 2.5 on, and with none before.
fn gemini_marker(model: Option<Model>) -> Overhead {
    let is_early = matches!(model, Some(Model::Gemini(Some(version))) if version < (2, 5));
    Overhead::observed(1).only_if(!is_early)
}

/// What the API adds once to a request of this shape. The frames of its messages come on top.
pub fn overhead(shape: &Shape) -> Overhead {
    let model = shape.model.and_then(Model::named);
    match maker(model, shape.api) {
        Maker::Anthropic => anthropic::overhead(shape),
        Maker::Openai => openai::overhead(model, shape),
        Maker::Google => gemini_marker(model).only_if(shape.system),
        Maker::Unknown => {
            let most = anthropic::overhead(shape).ends().high;
            Overhead { basis: Basis::NoRecord, ..Overhead::between(0, 0, most) }
        }
    }
}

/// The frames that a conversation with `model` has.
pub fn frames(api: Api, model: Option<&str>) -> Frames {
    let model = model.and_then(Model::named);
    match maker(model, Some(api)) {
        Maker::Anthropic => anthropic::FRAMES,
        Maker::Openai | Maker::Unknown => openai::frames(model),
        Maker::Google => {
            let unrecorded = Overhead::between(0, 5, 15);
            let turn = gemini_marker(model);
            Frames {
                turn,
                call: unrecorded,
                argument: None,
                result: unrecorded,
                names_results: true,
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_tools(model: &str) -> Shape<'_> {
        Shape { model: Some(model), tools: true, ..Shape::default() }
    }

    /// The figures are those of Anthropic's pricing page.
    #[test]
    fn tools_add_the_documented_prompt() {
        for (model, auto, forced) in [("claude-opus-5", 286, 406), ("claude-haiku-4-5", 496, 588)] {
            let shape = with_tools(model);
            let bare = overhead(&Shape { tools: false, choice: ToolChoice::Any, ..shape }).tokens;
            assert_eq!(overhead(&shape).tokens - bare, auto);
            assert_eq!(overhead(&Shape { choice: ToolChoice::Any, ..shape }).tokens - bare, forced);
            assert_eq!(overhead(&shape).range, None);
        }
    }

    #[test]
    fn deferring_any_tool_adds_94_on_opus_5() {
        let shape = with_tools("claude-opus-5");
        let deferring = overhead(&Shape { deferred_tools: true, ..shape });
        assert_eq!((deferring.tokens - overhead(&shape).tokens, deferring.range), (94, None));
    }

    #[test]
    fn a_model_that_is_not_on_record_has_a_range_around_its_guess() {
        for model in ["claude-opus-9", "claude-fable-5-2", "gpt-6", "o3", "team-default"] {
            let Overhead { tokens, range, .. } = overhead(&with_tools(model));
            let Range { low, high } = range.expect(model);
            assert!(low <= tokens && tokens < high, "{model}");
        }
    }
}
