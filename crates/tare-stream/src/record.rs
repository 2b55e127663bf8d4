//! One record of the stream, with every field kept as it was written.

use std::fmt;
use std::sync::Arc;

use anyhow::{anyhow, ensure};
use indexmap::IndexMap;
use serde::de::value::MapDeserializer;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use crate::json;

/// Where a record was read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The file's name, or `<stdin>`.
    pub input: Arc<str>,
    /// The line on which the record starts, from 1.
    pub line: usize,
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}", self.input, self.line)
    }
}

/// A record of any kind. Fields that nobody sets pass through untouched and in their order.
#[derive(Clone, Debug)]
pub struct Record {
    kind: String,
    fields: IndexMap<String, Box<RawValue>>,
    place: Place,
}

impl Record {
    /// Reads one compact JSON value as a record.
    pub fn from_json(json: &str, place: Place) -> anyhow::Result<Self> {
        let Ok(fields) = serde_json::from_str::<IndexMap<String, Box<RawValue>>>(json) else {
            let hint =
                if json.starts_with('[') { "; unpack an array with jq -c '.[]'" } else { "" };
            return Err(anyhow!("{place}: a record is a JSON object with a `kind`{hint}"));
        };
        match fields.get("kind").map(|kind| serde_json::from_str(kind.get())) {
            Some(Ok(kind)) => Ok(Self { kind, fields, place }),
            _ => Err(anyhow!("{place}: the record has no `kind`, or it is not a string")),
        }
    }

    /// The record's `kind`.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// Where it was read.
    pub fn place(&self) -> &Place {
        &self.place
    }

    /// Fails on a `launch` record. Passing one on would leak its secrets, and dropping it would
    /// hide a server.
    pub fn refuse_launch(&self) -> anyhow::Result<()> {
        let place = &self.place;
        ensure!(
            self.kind != "launch",
            "{place}: a `launch` record has to go through `mcp-capture -` first"
        );
        Ok(())
    }

    /// A typed view of the whole record, such as [`crate::Item`].
    pub fn view<'a, T: Deserialize<'a>>(&'a self) -> anyhow::Result<T> {
        let mut last_key = "";
        let fields = self.fields.iter().map(|(key, value)| {
            last_key = key;
            (key.as_str(), &**value)
        });
        T::deserialize(MapDeserializer::new(fields)).map_err(|error: serde_json::Error| {
            if error.to_string().starts_with("missing field") && error.line() == 0 {
                anyhow!("{}: bad `{}` record: {error}", self.place, self.kind)
            } else {
                self.bad_field(last_key, &error)
            }
        })
    }

    /// One field; `None` when it is absent or null.
    pub fn get<'a, T: Deserialize<'a>>(&'a self, key: &str) -> anyhow::Result<Option<T>> {
        let Some(raw) = self.fields.get(key) else { return Ok(None) };
        serde_json::from_str(raw.get()).map_err(|error| self.bad_field(key, &error))
    }

    /// Whether its `by` field names this filter.
    pub fn is_by(&self, filter: &str) -> anyhow::Result<bool> {
        Ok(self.get::<String>("by")?.as_deref() == Some(filter))
    }

    /// Adds a field at the end, or replaces it where it stands.
    pub fn set(&mut self, key: &str, value: &impl Serialize) -> anyhow::Result<()> {
        self.fields.insert(key.to_owned(), to_raw_value(value)?);
        Ok(())
    }

    /// Takes a field out, if it is there.
    pub fn remove(&mut self, key: &str) {
        self.fields.shift_remove(key);
    }

    fn bad_field(&self, key: &str, error: &serde_json::Error) -> anyhow::Error {
        anyhow!(
            "{}: bad `{key}` in a `{}` record: {}",
            self.place,
            self.kind,
            json::describe(error)
        )
    }
}

impl Serialize for Record {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.fields.serialize(serializer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Item;

    fn record(json: &str) -> anyhow::Result<Record> {
        Record::from_json(json, Place { input: "in".into(), line: 3 })
    }

    #[test]
    fn unknown_fields_keep_their_order_and_spelling() {
        let mut record = record(r#"{"z":1.0,"kind":"new","a":{"b":"\ud800","b":1e999}}"#).unwrap();
        record.set("load", &"upfront").unwrap();
        assert_eq!(
            serde_json::to_string(&record).unwrap(),
            r#"{"z":1.0,"kind":"new","a":{"b":"\ud800","b":1e999},"load":"upfront"}"#
        );
    }

    #[test]
    fn a_bad_field_is_named_with_its_line() {
        let bad =
            record(r#"{"kind":"tool","client":"c","name":"n","tokens":"many","x":1}"#).unwrap();
        let error = bad.view::<Item>().unwrap_err().to_string();
        assert_eq!(error, "in:3: bad `tokens` in a `tool` record: expected a map");
        let bare = record(r#"{"kind":"tool","client":"c"}"#).unwrap();
        let error = bare.view::<Item>().unwrap_err().to_string();
        assert_eq!(error, "in:3: bad `tool` record: missing field `name`");
    }

    #[test]
    fn a_value_without_a_kind_is_not_a_record() {
        for json in ["[]", "{}", r#"{"kind":1}"#, "7"] {
            assert!(record(json).unwrap_err().to_string().starts_with("in:3: "));
        }
    }
}
