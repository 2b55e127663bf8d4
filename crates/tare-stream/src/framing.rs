//! Checks `begin` and `end` records, which stand in for the `pipefail` that `make` lacks.

use anyhow::bail;
use serde::{Deserialize, Serialize};

use crate::Record;

/// The version of the stream format.
pub const FORMAT: u64 = 1;

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename = "begin")]
pub(crate) struct Begin {
    pub by: String,
    #[serde(default)]
    pub format: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename = "end")]
pub(crate) struct End {
    pub by: String,
    /// Set by a filter whose own input had no frame, so that its frame vouches for nothing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub partial: bool,
}

/// What has been seen of the frames so far.
#[derive(Default)]
pub(crate) struct Framing {
    open: Vec<String>,
    any_record: bool,
    pub partial: bool,
}

impl Framing {
    pub fn see(&mut self, record: &Record) -> anyhow::Result<()> {
        self.any_record = true;
        match record.kind() {
            "begin" => {
                let Begin { by, format } = record.view()?;
                if format > FORMAT {
                    bail!(
                        "{}: {by} wrote stream format {format}, and this release reads up to \
                         {FORMAT}; upgrade context-tare",
                        record.place()
                    );
                }
                self.open.push(by);
            }
            "end" => {
                let End { by, partial } = record.view()?;
                let Some(index) = self.open.iter().rposition(|open| *open == by) else {
                    bail!(
                        "{}: the `end` of {by} has no `begin`, so the start of the stream is \
                         missing; pass on the whole stream",
                        record.place()
                    );
                };
                self.open.remove(index);
                self.partial |= partial;
            }
            // People write these by hand, and mcp-capture consumes them.
            "launch" => {}
            _ => self.partial |= self.open.is_empty(),
        }
        Ok(())
    }

    /// Judges an input that has ended, and gets ready for the next.
    pub fn close(&mut self, input: &str) -> anyhow::Result<()> {
        if !std::mem::take(&mut self.any_record) {
            bail!("{input} is empty; the stage that should have written it failed, or none ran");
        }
        if let Some(by) = self.open.last() {
            bail!("{input} is cut short: {by} did not finish; see its error, or run it again");
        }
        Ok(())
    }
}
