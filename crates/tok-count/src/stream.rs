//! Adds counts to the records of a stream.

use std::io::Write;

use anyhow::bail;
use indexmap::IndexMap;
use serde_json::json;
use serde_json::value::RawValue;
use tare_cli::Exit;
use tare_stream::{ItemKind, Reader, Record, Status, Texts, UNKNOWN_CLIENT, Unit, Writer, js};
use tare_tokens::models::Tokenizer;
use tare_tokens::{Counter, ShownTool, Tally};

use crate::COMMAND;
use crate::models::Models;

/// The fields that are worked out from `text`, and so are replaced together.
const DERIVED: [&str; 7] =
    ["tokens", "ranges", "methods", "split", "properties", "unused", "rendered"];

/// The filter proper.
pub struct StreamCounter {
    pub counter: Counter,
    pub models: Models,
    pub keep_text: bool,
    pub explain: bool,
}

impl StreamCounter {
    pub fn run(mut self, mut reader: Reader, out: impl Write) -> anyhow::Result<Exit> {
        let mut out = Writer::begin(COMMAND.name, out)?;
        while let Some(mut record) = reader.next_for(&mut out)? {
            record.refuse_launch()?;
            let mut warning = None;
            match record.kind() {
                "client" => warning = self.models.see(&mut record)?,
                // An earlier count's warning is written again if it still holds.
                "warning" if record.is_by(COMMAND.name)? => continue,
                _ => self.count(&mut record)?,
            }
            if !self.keep_text {
                drop_text(&mut record)?;
            }
            out.write(&record)?;
            warning.map_or(Ok(()), |warning| out.warn(warning))?;
        }
        out.end()?;
        Ok(Exit::Fine)
    }

    fn count(&mut self, record: &mut Record) -> anyhow::Result<()> {
        let is_item = ItemKind::of(record.kind()).is_some();
        let number = |field| if is_item { record.get::<u64>(field) } else { Ok(None) };
        let (unseen, separators) = (number("unseen_chars")?, number("separators")?);
        let is_more_than_text = unseen.or(separators).is_some();
        let mut texts = match texts(record)? {
            Some(texts) if !is_item || !texts.is_empty() => texts,
            _ if is_more_than_text && record.get::<&RawValue>("tokens")?.is_none() => Texts::new(),
            _ if is_item => return self.check_old_counts(record),
            _ => return Ok(()),
        };
        if is_more_than_text {
            texts.entry("upfront".to_owned()).or_default();
        }
        // Servers have only `wire`, which has no `claude` count and needs no model.
        let scale = match texts.keys().all(|key| key == "wire") {
            true => self.models.so_far(&client(record)?),
            false => self.models.of(&client(record)?)?,
        };
        let is_tool = record.kind() == "tool"
            || record.kind() == "builtin" && record.get::<String>("of")?.as_deref() == Some("tool");
        let upfront = texts.get("upfront").filter(|_| is_tool);
        let tool = upfront.and_then(|text| ShownTool::parse(text));

        let mut tally = Tally::default();
        for (key, text) in &texts {
            match tool.as_ref().filter(|_| key == "upfront") {
                Some(tool) => {
                    self.counter.add_tool(&mut tally, text, tool, scale);
                    self.counter.add_unused(&mut tally, text, scale);
                }
                None => self.counter.add_text(&mut tally, key, text, scale),
            }
        }
        separators.into_iter().for_each(|breaks| tally.add_separators(breaks));
        unseen.into_iter().for_each(|chars| tally.allow_for_unseen(chars));

        DERIVED.iter().for_each(|field| record.remove(field));
        let fields = serde_json::to_string(&tally)?;
        for (field, value) in serde_json::from_str::<IndexMap<&str, &RawValue>>(&fields)? {
            record.set(field, &value)?;
        }
        let Some(tool) = tool.filter(|_| self.explain) else { return Ok(()) };
        let mut rendered = json!({"claude": tool.for_claude()});
        if self.counter.units(scale).contains(&Unit::Openai) {
            rendered["openai"] = tool.for_openai().into();
        }
        record.set("rendered", &rendered)
    }

    /// An item without text keeps its counts, unless they are of another tokenizer. Its text was
    /// dropped, or never written, or its counts are from a table.
    fn check_old_counts(&mut self, record: &Record) -> anyhow::Result<()> {
        let methods = record.get::<IndexMap<String, String>>("methods")?.unwrap_or_default();
        let Some(method) = methods.get("claude") else { return Ok(()) };
        if Tokenizer::of_method(method) == Some(self.models.of(&client(record)?)?.tokenizer) {
            return Ok(());
        }
        let is_from_table = record.get::<&RawValue>("basis")?.is_some();
        let remedy = if is_from_table || record.kind() == "message" {
            "it has no text to count again; give --model to the first command of the pipe"
        } else {
            "its text is gone; count a stream that was saved without --drop-text"
        };
        let place = record.place();
        bail!("{place}: this item was counted for another model's tokenizer, and {remedy}")
    }
}

fn client(record: &Record) -> anyhow::Result<String> {
    Ok(record.get("client")?.unwrap_or_else(|| UNKNOWN_CLIENT.to_owned()))
}

/// Takes out a file's or a server's own words. Names stay.
fn drop_text(record: &mut Record) -> anyhow::Result<()> {
    ["text", "definition", "properties", "unused", "rendered"]
        .iter()
        .for_each(|field| record.remove(field));
    if record.kind() == "server" {
        record.remove("instructions");
        // The reason for a failure quotes what the server answered, or wrote to stderr.
        if !matches!(record.get("status")?, Some(Status::Disabled | Status::Unapproved)) {
            record.remove("reason");
        }
    }
    Ok(())
}

/// The strings of `text`. In a kind of record that we do not know, it may be anything else.
fn texts(record: &Record) -> anyhow::Result<Option<Texts>> {
    let Some(raw) = record.get::<&RawValue>("text")? else { return Ok(None) };
    // The second way takes half of a surrogate pair, as JavaScript does.
    let texts = serde_json::from_str(raw.get())
        .or_else(|_| js::parse(raw.get()).and_then(serde_json::from_value));
    if texts.is_err() && (record.kind() == "server" || ItemKind::of(record.kind()).is_some()) {
        bail!(
            "{}: `text` must be an object of strings, such as {{\"upfront\":\"…\"}}",
            record.place()
        );
    }
    Ok(texts.ok())
}
