//! Counts a text or a tool in every unit that is wanted.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::path::PathBuf;

use anyhow::Result;
use tare_cli::Env;
use tare_cli::flags::{Args, Flag};
use tare_stream::amount::Amount;
use tare_stream::{Unit, js, text};

use super::tally::Tally;
use super::tool::{Schema, ShownTool, anthropic, openai};
use super::vocabulary::Vocabulary;
use super::{Ctok, O200k, cl100k, estimate};
use crate::models::{Scale, Tokenizer};

/// The flags of every filter that counts.
pub const FLAGS: &[Flag] = &[
    Flag::value(
        "unit",
        "U",
        "Count in this unit. The default is o200k, claude and utf16, plus openai for an OpenAI \
         model.",
    )
    .one_of(&["o200k", "claude", "openai", "utf16", "cl100k", "bytes"])
    .repeats(),
    Flag::value(
        "vocab",
        "PATH",
        "Read Claude's vocabulary from this copy of the Python package ctok 1.3.0 (a .whl file).",
    ),
];

/// The values of [`FLAGS`].
#[derive(Clone, Default)]
pub struct CountFlags {
    /// Empty for the usual ones.
    pub units: Vec<Unit>,
    /// Where Claude's vocabulary is, if not in the usual place.
    pub vocab: Option<PathBuf>,
}

impl CountFlags {
    /// Looks at no file.
    pub fn read(args: &Args) -> Result<Self> {
        Ok(Self { units: args.all_parsed("unit")?, vocab: args.path("vocab") })
    }

    /// Counts the usual units and these.
    pub fn count_usual_and(&mut self, mut more: Vec<Unit>) {
        more.retain(|unit| !USUAL_UNITS.contains(unit));
        self.units = if more.is_empty() { more } else { [&USUAL_UNITS[..], &more].concat() };
    }
}

const USUAL_UNITS: [Unit; 3] = [Unit::O200k, Unit::Claude, Unit::Utf16];

/// The tokenizers of the units that are wanted. Each is loaded when it is first needed.
pub struct Counter {
    /// Empty if the user named none.
    asked: Vec<Unit>,
    /// `None` if Claude's count is not wanted.
    vocabulary: Option<Vocabulary>,
    o200k: O200k,
    /// By tokenizer.
    ctok: [Option<Ctok>; 2],
    /// The counts of tools, which are the same in most conversations, by a hash of their JSON.
    tools: HashMap<(u64, &'static str, u8), u64>,
}

impl Counter {
    /// The counter that [`FLAGS`] ask for.
    pub fn from_flags(flags: &CountFlags, env: &Env) -> Result<Self> {
        let mut asked = flags.units.clone();
        asked.sort();
        asked.dedup();
        let vocabulary = (asked.is_empty() || asked.contains(&Unit::Claude))
            .then(|| Vocabulary::find(flags.vocab.clone(), env));
        Ok(Self::new(asked, vocabulary.transpose()?))
    }

    fn new(asked: Vec<Unit>, vocabulary: Option<Vocabulary>) -> Self {
        Self {
            asked,
            vocabulary,
            o200k: O200k::default(),
            ctok: [None, None],
            tools: HashMap::new(),
        }
    }

    /// Another that counts in the same way, for another thread.
    pub fn twin(&self) -> Self {
        Self::new(self.asked.clone(), self.vocabulary.clone())
    }

    /// Whether the `claude` unit is among those counted.
    pub fn counts_claude(&self) -> bool {
        self.vocabulary.is_some()
    }

    /// Whether the `claude` unit is counted, and only by estimate.
    pub fn estimates_claude(&self) -> bool {
        matches!(self.vocabulary, Some(Vocabulary::Lacking { .. }))
    }

    /// The units that are counted for a model.
    pub fn units(&self, scale: Scale) -> Vec<Unit> {
        if !self.asked.is_empty() {
            return self.asked.clone();
        }
        let own = (!USUAL_UNITS.contains(&scale.unit)).then_some(scale.unit);
        USUAL_UNITS.into_iter().chain(own).collect()
    }

    /// Adds the counts of `text` to those under `key`.
    pub fn add_text(&mut self, tally: &mut Tally, key: &str, text: &str, scale: Scale) {
        for unit in self.units(scale) {
            // Claude is never sent a list as it was served.
            if (key, unit) != ("wire", Unit::Claude) {
                let count = self.count(unit, text, scale.tokenizer);
                self.add(tally, key, unit, scale, count);
            }
        }
    }

    /// Adds the counts of a tool that is sent as `text`, and of its parts.
    pub fn add_tool(&mut self, tally: &mut Tally, text: &str, tool: &ShownTool, scale: Scale) {
        let compact = Schema::as_json(tool, js::stringify, ":");
        for unit in self.units(scale) {
            let mut count = |text: &str| self.count(unit, text, scale.tokenizer);
            let description = count(&tool.description);
            let (whole, schema) = match unit {
                Unit::Claude => {
                    let schema = Schema::as_json(tool, anthropic::spaced_json, ": ");
                    let line = count(&anthropic::line(tool, &schema.whole));
                    (line + Amount::exact(anthropic::SEPARATOR_TOKENS), &{ schema })
                }
                Unit::Openai => (openai::count(tool, &mut self.o200k), &openai::schema(tool)),
                _ => (count(text), &compact),
            };
            self.add(tally, "upfront", unit, scale, whole);
            let mut tokens = |text| self.count(unit, text, scale.tokenizer).value;
            tally.set_split("description", unit, description.value);
            tally.set_split("schema", unit, tokens(&schema.whole));
            for (name, text) in &schema.properties {
                tally.set_property(name, unit, tokens(text));
            }
        }
    }

    /// The tokens of a text in the model's own unit.
    pub fn tokens(&mut self, text: &str, scale: Scale) -> u64 {
        self.count(scale.unit, text, scale.tokenizer).value
    }

    /// The same for a tool, as the model is shown it.
    pub fn tool_tokens(&mut self, json: &str, scale: Scale) -> u64 {
        let key = (self.tools.hasher().hash_one(json), scale.unit.name(), scale.tokenizer as u8);
        if let Some(known) = self.tools.get(&key) {
            return *known;
        }
        let tokens = match (ShownTool::parse(json), scale.unit) {
            (Some(tool), Unit::Claude) => {
                self.tokens(&tool.for_claude(), scale) + anthropic::SEPARATOR_TOKENS
            }
            (Some(tool), Unit::Openai) => openai::count(&tool, &mut self.o200k).value,
            _ => self.tokens(json, scale),
        };
        *self.tools.entry(key).or_insert(tokens)
    }

    /// Adds a count, and names the way in which it was made.
    pub(super) fn add(
        &self,
        tally: &mut Tally,
        key: &str,
        unit: Unit,
        scale: Scale,
        count: Amount,
    ) {
        tally.add(key, unit, count);
        // Saved counts are compared by these names: change one whenever its count can change.
        let method = match unit {
            Unit::Claude if self.estimates_claude() => {
                ["estimate-1", scale.tokenizer.method_suffix()]
            }
            Unit::Claude => ["ctok-1.3.0", scale.tokenizer.method_suffix()],
            Unit::Openai if key != "wire" => ["typescript-1", ""],
            _ => return,
        };
        tally.methods.insert(unit.name().to_owned(), method.concat());
    }

    pub(super) fn count(&mut self, unit: Unit, text: &str, tokenizer: Tokenizer) -> Amount {
        Amount::exact(match unit {
            Unit::O200k | Unit::Openai => self.o200k.count(text),
            Unit::Cl100k => cl100k(text),
            Unit::Utf16 => text::utf16_len(text) as u64,
            Unit::Bytes => text.len() as u64,
            Unit::Chars4 => unreachable!("the flag table does not offer it"),
            Unit::Claude => match self.ctok(tokenizer) {
                Some(ctok) => ctok.count(text),
                None => return estimate(&mut self.o200k, text, tokenizer),
            },
        })
    }

    fn ctok(&mut self, tokenizer: Tokenizer) -> Option<&mut Ctok> {
        let loaded = &mut self.ctok[tokenizer as usize];
        if loaded.is_none() {
            *loaded = self.vocabulary.as_ref()?.load(tokenizer);
        }
        loaded.as_mut()
    }
}
