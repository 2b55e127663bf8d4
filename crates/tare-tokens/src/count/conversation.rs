//! Counts the messages of a real request, with the markers that its API puts around them.

use serde_json::Value;
use tare_stream::amount::Amount;
use tare_stream::{Api, Unit, js};

use super::tally::Tally;
use super::{Counter, tool::anthropic};
use crate::models::{self, Overhead, Scale};

/// A part of a conversation.
#[derive(Clone, Copy, Debug)]
pub enum Part<'a> {
    /// The start of a message. The system prompt has none: see [`models::Shape::system`].
    Turn,
    /// Text, in a message or in a tool's result.
    Text(&'a str),
    /// A call of a tool.
    Call {
        /// The tool's name.
        name: &'a str,
        /// The arguments, as JSON.
        arguments: &'a str,
    },
    /// The start of a tool's result.
    Result {
        /// The tool's name, or nothing if the request does not repeat it.
        name: &'a str,
    },
}

impl Counter {
    /// Adds the counts of `part` to those under `upfront`.
    pub fn add_part(&mut self, tally: &mut Tally, api: Api, model: Option<&str>, part: Part) {
        let fallback = if api == Api::Anthropic { Unit::Claude } else { Unit::O200k };
        let scale = Scale::of(model, fallback);
        let frames = models::frames(api, model);
        let mut add_text = |text: &str| self.add_text(tally, "upfront", text, scale);
        let frame = match part {
            Part::Text(text) => return add_text(text),
            Part::Turn => frames.turn,
            Part::Result { name } => {
                add_text(if frames.names_results { name } else { "" });
                frames.result
            }
            Part::Call { name, arguments } => {
                add_text(name);
                let mut frame = frames.call;
                match frames.argument.map(|each| (each, js::parse(arguments))) {
                    Some((each, Ok(Value::Object(arguments)))) => {
                        for (name, value) in arguments {
                            add_text(&name);
                            match value {
                                Value::String(text) => add_text(&text),
                                other => add_text(&anthropic::spaced_json(&other)),
                            }
                            frame = frame + each;
                        }
                    }
                    _ => add_text(arguments),
                }
                frame
            }
        };
        let Overhead { tokens, range, .. } = frame;
        for unit in self.units(scale) {
            // The markers are tokens, and have no length as text.
            let is_text = matches!(unit, Unit::Utf16 | Unit::Bytes);
            let count = if is_text { Amount::default() } else { Amount::within(tokens, range) };
            self.add(tally, "upfront", unit, scale, count);
        }
    }
}
