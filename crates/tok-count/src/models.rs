//! Which model each client's items are counted for: that of its `client` record, or `--model`.

use std::collections::HashMap;

use anyhow::bail;
use tare_stream::{ClientRecord, Record, Unit, Warning};
use tare_tokens::models::{Claude, Model, Scale, Tokenizer};

/// What is known so far of each client's model.
pub struct Models {
    flag: Option<String>,
    named: HashMap<String, Scale>,
    /// What was used for clients whose items came with no `client` record before them.
    assumed: HashMap<String, Tokenizer>,
}

impl Models {
    /// `flag` is the value of `--model`.
    pub fn new(flag: Option<String>) -> Self {
        Self { flag, named: HashMap::new(), assumed: HashMap::new() }
    }

    /// The scale for text of which the input names no model.
    pub fn asked(&self) -> anyhow::Result<Scale> {
        if let Some(flag) = self.flag.as_ref().filter(|flag| Model::named(flag).is_none()) {
            bail!(
                "--model {flag} does not tell which tokenizer to use; name a Claude, GPT or Gemini \
                 model with its version, such as claude-opus-5"
            );
        }
        Ok(Scale::of(self.flag.as_deref(), Unit::O200k))
    }

    /// The scale for an item of `client`.
    pub fn of(&mut self, client: &str) -> anyhow::Result<Scale> {
        if let Some(named) = self.named.get(client) {
            return Ok(*named);
        }
        self.assumed.insert(client.to_owned(), self.asked()?.tokenizer);
        Ok(self.so_far(client))
    }

    /// The scale for a text of `client` that gets no `claude` count, and so commits to no model.
    pub fn so_far(&self, client: &str) -> Scale {
        let assumed = || Scale::of(self.flag.as_deref(), usual_unit(client));
        self.named.get(client).copied().unwrap_or_else(assumed)
    }

    /// Takes note of a `client` record, and gives it the flag's model if it has none.
    pub fn see(&mut self, record: &mut Record) -> anyhow::Result<Option<Warning>> {
        let ClientRecord { client, model, .. } = record.view()?;
        let found = match (&model, &self.flag) {
            (Some(model), Some(flag)) if !names_the_same(flag, model) => bail!(
                "{}: --model {flag} contradicts the stream, which was made for {model}; give \
                 --model to the first command of the pipe instead",
                record.place()
            ),
            (None, Some(flag)) => {
                record.set("model", flag)?;
                self.asked()?;
                Scale::of(Some(flag), usual_unit(&client))
            }
            _ => Scale::of(model.as_deref(), usual_unit(&client)),
        };
        if self.assumed.remove(&client).is_some_and(|assumed| assumed != found.tokenizer) {
            bail!(
                "{}: this `client` record comes after its items, which were already counted for \
                 another model; put it before them",
                record.place()
            );
        }
        let doubt =
            model.filter(|model| found.unit == Unit::Claude && Claude::named(model).is_none());
        let warning = doubt.map(|model| {
            let message = format!(
                "the tokenizer of the model {model} is not known, so Claude's newer one is \
                 assumed; if the name stands for a Claude model, give that model with --model"
            );
            Warning::new(&client, message)
        });
        self.named.insert(client, found);
        Ok(warning)
    }
}

/// The unit of a client whose model is not known.
fn usual_unit(client: &str) -> Unit {
    tare_stream::known_client(client).map_or(Unit::O200k, |known| known.unit)
}

/// Whether `flag` is another spelling of the stream's `model`, or an alias such as `opus`.
fn names_the_same(flag: &str, model: &str) -> bool {
    match (Claude::named(flag), Claude::named(model)) {
        (Some(one), Some(other)) => one == other,
        (None, Some(_)) => {
            let alias = flag.split('[').next().unwrap_or(flag);
            model.split('-').any(|word| word.eq_ignore_ascii_case(alias))
        }
        // A client may put its provider's name in front.
        _ => flag.rsplit('/').next() == model.rsplit('/').next(),
    }
}
