//! The `request` record.

use serde::{Deserialize, Serialize};

/// The format in which a request is sent to a model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Api {
    /// Anthropic's Messages API.
    #[default]
    Anthropic,
    /// OpenAI's Chat Completions API.
    OpenaiChat,
    /// OpenAI's Responses API.
    OpenaiResponses,
    /// Google's Gemini API.
    Gemini,
    /// Amazon Bedrock's Converse API.
    BedrockConverse,
}

/// Where a real request came from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename = "request")]
pub struct RequestRecord {
    /// The client's id.
    #[serde(default = "super::client::unknown_client")]
    pub client: String,
    /// Its format.
    pub api: Api,
    /// The model that it asked for.
    pub model: Option<String>,
    /// The input tokens that the API reported for it.
    pub billed: Option<u64>,
    /// How it was obtained.
    #[serde(default)]
    pub source: RequestSource,
    /// The file that it was read from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The id of its session.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// When it was sent, as its source writes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date: Option<String>,
    /// The release of the client that sent it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// Whether it has a system prompt.
    #[serde(default)]
    pub system: bool,
    /// How the model must choose among tools: `auto`, `any`, `tool` or `none`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_choice: Option<String>,
    /// Anthropic's kind of thinking: `enabled` or `adaptive`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thinking: Option<String>,
}

/// How a real request was obtained.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RequestSource {
    /// From a saved body or a HAR file.
    #[default]
    File,
    /// From the client's record of a session.
    Transcript,
    /// By running the client against our listener.
    Probe,
}
