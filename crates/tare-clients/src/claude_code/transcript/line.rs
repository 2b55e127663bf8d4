//! The fields of one line of a transcript. This is its only parser.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use tare_setup::transcript::loose::Loose;
use tare_setup::transcript::{Answer, Bill, is_name};
use tare_stream::{InputTokens, Rate};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Entry<'a> {
    #[serde(rename = "type", borrow)]
    pub kind: Loose<'a>,
    pub subtype: Loose<'a>,
    pub uuid: Loose<'a>,
    pub parent_uuid: Loose<'a>,
    pub timestamp: Loose<'a>,
    pub session_id: Loose<'a>,
    pub version: Loose<'a>,
    pub cwd: Loose<'a>,
    pub entrypoint: Loose<'a>,
    pub agent_id: Loose<'a>,
    pub is_sidechain: Option<bool>,
    /// The agent that the whole session runs as.
    pub agent_setting: Loose<'a>,

    pub message: Loose<'a, Message<'a>>,
    /// Whether the client wrote a message in the user's name.
    pub is_meta: Option<bool>,
    pub is_compact_summary: Option<bool>,
    #[serde(rename = "sourceToolUseID")]
    pub source_call: Loose<'a>,
    pub content: Loose<'a>,
    /// A progress line may wrap a subagent's line, which is then of the call `parent_call`.
    pub data: Loose<'a, Progress<'a>>,
    #[serde(rename = "parentToolUseID")]
    pub parent_call: Loose<'a>,
    pub attachment: Option<&'a RawValue>,
    /// What was sent for the attachment. Older releases do not record it.
    pub rendered: Loose<'a, Block<'a>>,

    /// A request's id, which its answer has as `request_ref`.
    pub id: Loose<'a>,
    pub request_ref: Loose<'a>,
    pub query_source: Loose<'a>,
    pub tail: Option<IgnoredAny>,
    pub hash: Loose<'a>,
    pub shape_hash: Loose<'a>,
    /// A request's tools and system prompt.
    pub shape: Option<&'a RawValue>,

    #[serde(alias = "microcompactMetadata")]
    pub compact_metadata: Loose<'a, Compaction<'a>>,
    pub start_time: Option<&'a RawValue>,
    pub model_usage: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Progress<'a> {
    #[serde(borrow)]
    pub message: Loose<'a, Entry<'a>>,
    pub agent_id: Loose<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Compaction<'a> {
    #[serde(borrow)]
    pub preserved_messages: Loose<'a, Compaction<'a>>,
    pub uuids: Loose<'a>,
    pub pre_compact_discovered_tools: Loose<'a>,
    pub compacted_tool_ids: Loose<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Message<'a> {
    #[serde(borrow)]
    pub id: Loose<'a>,
    pub model: Loose<'a>,
    pub usage: Option<Reported<'a>>,
    pub stop_reason: Loose<'a>,
    pub content: Loose<'a, Block<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Block<'a> {
    #[serde(rename = "type", borrow)]
    pub kind: Loose<'a>,
    pub text: Loose<'a>,
    /// Encrypted thinking.
    #[serde(alias = "data")]
    pub signature: Option<&'a RawValue>,
    #[serde(alias = "tool_use_id")]
    pub id: Loose<'a>,
    #[serde(alias = "tool_name")]
    pub name: Loose<'a>,
    pub input: Option<&'a RawValue>,
    pub content: Loose<'a, Block<'a>>,
}

/// No request comes near the limit of these numbers, and so no sum of them can overflow.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Reported<'a> {
    input_tokens: Option<u32>,
    cache_read_input_tokens: Option<u32>,
    cache_creation_input_tokens: Option<u32>,
    cache_creation: Option<CacheCreation>,
    output_tokens: Option<u32>,
    #[serde(borrow)]
    speed: Loose<'a>,
    inference_geo: Loose<'a>,
    /// When the model asks the advisor, the figures above are the sum of its own passes in here.
    iterations: Loose<'a, Reported<'a>>,
    #[serde(rename = "type")]
    kind: Loose<'a>,
    model: Loose<'a>,
}

#[derive(Deserialize)]
struct CacheCreation {
    ephemeral_5m_input_tokens: Option<u32>,
    ephemeral_1h_input_tokens: Option<u32>,
}

impl Entry<'_> {
    pub fn is_main(&self) -> bool {
        self.agent_id.text().is_none() && self.is_sidechain != Some(true)
    }

    /// For a request, whether it is a conversation's, and not a side question or a title.
    pub fn is_in_conversation(&self) -> bool {
        let starts = ["repl_main_thread", "agent:"];
        let is_one = |it: &str| it == "sdk" || starts.iter().any(|start| it.starts_with(start));
        self.query_source.text().is_some_and(is_one)
    }
}

impl Message<'_> {
    /// `None` for the client's own notices and errors, which it writes as answers too.
    pub fn answer(&self) -> Option<Answer<'_>> {
        let model = self.model.text();
        let usage = self.usage.as_ref();
        let mut passes = Vec::from_iter(self.iterations("message").map(Reported::bill));
        if passes.len() < 2 {
            passes = Vec::from_iter(usage.map(Reported::bill));
        }
        (model != Some("<synthetic>")).then(|| Answer {
            id: self.id.text(),
            rate: usage.unwrap_or(&Reported::default()).rate(model),
            passes,
            is_final: self.stop_reason.text().is_some(),
            is_copy: false,
        })
    }

    /// The passes of this type that went into the answer.
    pub fn iterations(&self, kind: &str) -> impl Iterator<Item = &Reported<'_>> {
        let all = self.usage.iter().flat_map(|it| it.iterations.all()).filter_map(Loose::one);
        all.filter(move |it| it.kind.text() == Some(kind))
    }
}

impl Reported<'_> {
    pub fn bill(&self) -> Bill {
        let number = |it: Option<u32>| u64::from(it.unwrap_or_default());
        let split = self.cache_creation.as_ref();
        let short = number(split.and_then(|it| it.ephemeral_5m_input_tokens));
        let hour = number(split.and_then(|it| it.ephemeral_1h_input_tokens));
        let written = self.cache_creation_input_tokens.map_or(short + hour, u64::from);
        let input = InputTokens {
            uncached: number(self.input_tokens),
            cache_read: number(self.cache_read_input_tokens),
            cache_write: written,
            cache_write_1h: hour.min(written),
        };
        Bill { input, output: number(self.output_tokens), thinking: 0 }
    }

    pub fn rate(&self, model: Option<&str>) -> Rate {
        Rate {
            model: self.model.text().or(model).filter(|it| is_name(it)).map(str::to_owned),
            fast: self.speed.text() == Some("fast"),
            us_only: self.inference_geo.text() == Some("us"),
        }
    }
}
