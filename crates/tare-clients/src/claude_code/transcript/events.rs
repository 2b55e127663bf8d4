//! What one line of a transcript records: a request to the model, and uses of things.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde::de::value::MapAccessDeserializer;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use tare_stream::{InputTokens, Rate, Used};

use super::tally::{Occasion, UsageTally};

/// A subagent's line may be wrapped in a progress line, and that in one of its parent's.
const DEEPEST_WRAPPING: usize = 8;
const COMMAND_NAME: &str = "<command-name>";
const RESOURCE: &str = "\"mcp_resource\"";
/// The agent that gets a task for which none is named.
pub const DEFAULT_AGENT: &str = "general-purpose";
/// The part of the client's prompt about commits and pull requests.
pub const GIT_PROMPT: &str = "git";

/// A line with none of these records nothing, and is not parsed. That is most of a transcript,
/// since the quotes in a tool's result are escaped.
static MARKS: LazyLock<[Finder; 5]> = LazyLock::new(|| {
    ["\"assistant\"", "\"usage\"", COMMAND_NAME, RESOURCE, "\"agentSetting\""].map(Finder::new)
});
/// The line with the last mark holds only a name and an id, so longer ones are not searched for it.
const LONGEST_SETTING_LINE: usize = 2048;

/// A line that is not the JSON that the client writes.
pub struct Damaged;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LoggedLine<'a> {
    #[serde(rename = "type")]
    kind: Option<String>,
    uuid: Option<String>,
    #[serde(borrow)]
    timestamp: Option<&'a RawValue>,
    #[serde(borrow)]
    session_id: Option<&'a RawValue>,
    #[serde(borrow, default, deserialize_with = "message_unless_text")]
    message: Option<LoggedMessage<'a>>,
    #[serde(borrow)]
    data: Option<&'a RawValue>,
    #[serde(borrow)]
    attachment: Option<&'a RawValue>,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
    /// The agent that the whole session runs as.
    agent_setting: Option<String>,
}

#[derive(Deserialize)]
struct Progress<'a> {
    #[serde(borrow)]
    message: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct LoggedMessage<'a> {
    id: Option<String>,
    model: Option<String>,
    usage: Option<Reported>,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
struct Reported {
    input_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    cache_creation: Option<CacheCreation>,
    speed: Option<String>,
    inference_geo: Option<String>,
}

#[derive(Deserialize)]
struct CacheCreation {
    ephemeral_5m_input_tokens: Option<u64>,
    ephemeral_1h_input_tokens: Option<u64>,
}

#[derive(Deserialize)]
struct LoggedBlock<'a> {
    #[serde(rename = "type")]
    kind: String,
    id: Option<String>,
    name: Option<String>,
    #[serde(borrow)]
    input: Option<&'a RawValue>,
    #[serde(borrow)]
    text: Option<&'a RawValue>,
}

/// The arguments of the client's own tools, and the fields of attachments, that name something.
#[derive(Default, Deserialize)]
struct NamingFields {
    subagent_type: Option<String>,
    #[serde(alias = "command")]
    skill: Option<String>,
    server: Option<String>,
    name: Option<String>,
}

/// Adds a line's events to the tally.
pub fn read(line: &[u8], tally: &mut UsageTally) -> Result<(), Damaged> {
    if !line.starts_with(b"{") || !line.ends_with(b"}") {
        return Err(Damaged);
    }
    let marks = if line.len() > LONGEST_SETTING_LINE { &MARKS[..4] } else { &MARKS[..] };
    if marks.iter().any(|mark| mark.find(line).is_some()) {
        parse(line, tally).map_err(|_| Damaged)?;
    }
    Ok(())
}

fn parse(json: &[u8], tally: &mut UsageTally) -> serde_json::Result<()> {
    let mut line: LoggedLine = serde_json::from_slice(json)?;
    let mut at = Occasion::default();
    for _ in 0..DEEPEST_WRAPPING {
        let day = line.timestamp.and_then(|time| time.get().get(1..11)?.parse().ok());
        at = Occasion {
            day: day.or(at.day),
            session: at.session.or(line.session_id.map(RawValue::get)),
        };
        let data = line.data.filter(|_| line.kind.as_deref() == Some("progress"));
        let wrapped = object::<Progress>(data)?.and_then(|progress| progress.message);
        let Some(inner) = object::<LoggedLine>(wrapped)? else { break };
        // A wrapped line does not always say whose it is, and only the model's has `usage`.
        let has_usage = inner.message.as_ref().is_some_and(|message| message.usage.is_some());
        let kind = inner.kind.clone().or_else(|| has_usage.then(|| "assistant".to_owned()));
        line = LoggedLine { kind, ..inner };
    }
    let id = line.uuid.as_deref();
    match (line.kind.as_deref(), line.message) {
        (Some("assistant"), Some(message)) => answer(message, at, tally)?,
        (Some("user"), Some(message)) => {
            let blocks = blocks_if_any_has(COMMAND_NAME, message.content)?;
            let texts = blocks.into_iter().filter_map(|block| block.text);
            let command = texts.chain(message.content).find_map(|text| typed_command(text.get()));
            tally.call(id, at, Used::Skill, command);
        }
        (Some("system"), _) => {
            tally.call(id, at, Used::Skill, line.content.and_then(|it| typed_command(it.get())));
        }
        (Some("attachment"), _) => {
            // The user put a resource into a message with `@`.
            let resource = line.attachment.filter(|it| it.get().contains(RESOURCE));
            let server = object::<NamingFields>(resource)?.and_then(|resource| resource.server);
            tally.call(id, at, Used::Server, server.as_deref());
        }
        _ => tally.call(at.session, at, Used::Agent, line.agent_setting.as_deref()),
    }
    Ok(())
}

fn answer(message: LoggedMessage, at: Occasion, tally: &mut UsageTally) -> serde_json::Result<()> {
    // The client writes its own notices and errors as answers from this model.
    if message.model.as_deref() == Some("<synthetic>") {
        return Ok(());
    }
    let reported = message.usage.unwrap_or_default();
    let rate = Rate {
        model: message.model,
        fast: reported.speed.as_deref() == Some("fast"),
        us_only: reported.inference_geo.as_deref() == Some("us"),
    };
    tally.request(message.id.as_deref(), at, rate, reported.into());
    for block in blocks_if_any_has("\"tool_use\"", message.content)? {
        let Some(tool) = block.name.filter(|_| block.kind == "tool_use") else { continue };
        let target = || object::<NamingFields>(block.input).ok().flatten().unwrap_or_default();
        let mut call = |of, name: Option<&str>| tally.call(block.id.as_deref(), at, of, name);
        match tool.as_str() {
            "Agent" | "Task" => {
                call(Used::Agent, target().subagent_type.as_deref().or(Some(DEFAULT_AGENT)));
            }
            "Skill" | "SlashCommand" => call(Used::Skill, target().skill.as_deref()),
            _ => call(Used::Tool, Some(&tool)),
        }
        // A saved workflow is listed among the skills.
        if tool == "Workflow" {
            call(Used::Skill, target().name.as_deref());
        }
        let runs_git = |input: &RawValue| ["git ", "gh "].iter().any(|it| input.get().contains(it));
        if ["Bash", "PowerShell"].contains(&&*tool) && block.input.is_some_and(runs_git) {
            call(Used::Prompt, Some(GIT_PROMPT));
        }
        if tool.contains("McpResource") && !tool.starts_with("mcp__") {
            call(Used::Server, target().server.as_deref());
        }
    }
    Ok(())
}

impl From<Reported> for InputTokens {
    fn from(reported: Reported) -> Self {
        let [short, hour] = reported
            .cache_creation
            .map_or([None; 2], |it| [it.ephemeral_5m_input_tokens, it.ephemeral_1h_input_tokens])
            .map(Option::unwrap_or_default);
        let written = reported.cache_creation_input_tokens.unwrap_or(short.saturating_add(hour));
        Self {
            uncached: reported.input_tokens.unwrap_or_default(),
            cache_read: reported.cache_read_input_tokens.unwrap_or_default(),
            cache_write: written,
            cache_write_1h: hour.min(written),
        }
    }
}

/// Reads a field that may be missing, or something other than an object.
fn object<'a, T: Deserialize<'a>>(field: Option<&'a RawValue>) -> serde_json::Result<Option<T>> {
    field
        .map(RawValue::get)
        .filter(|json| json.starts_with('{'))
        .map(serde_json::from_str)
        .transpose()
}

/// Reads a message in the same pass as its line. Some sorts of line have a text under that key.
fn message_unless_text<'a, D: Deserializer<'a>>(
    json: D,
) -> Result<Option<LoggedMessage<'a>>, D::Error> {
    struct MessageOrText;
    impl<'a> Visitor<'a> for MessageOrText {
        type Value = Option<LoggedMessage<'a>>;

        fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
            out.write_str("a message")
        }

        fn visit_map<M: MapAccess<'a>>(self, map: M) -> Result<Self::Value, M::Error> {
            LoggedMessage::deserialize(MapAccessDeserializer::new(map)).map(Some)
        }

        fn visit_str<E>(self, _: &str) -> Result<Self::Value, E> {
            Ok(None)
        }

        fn visit_unit<E>(self) -> Result<Self::Value, E> {
            Ok(None)
        }
    }
    json.deserialize_any(MessageOrText)
}

/// A message's content is a list of blocks, or one string. Searching it is faster than parsing it.
fn blocks_if_any_has<'a>(
    mark: &str,
    content: Option<&'a RawValue>,
) -> serde_json::Result<Vec<LoggedBlock<'a>>> {
    let list =
        content.map(RawValue::get).filter(|json| json.starts_with('[') && json.contains(mark));
    list.map_or(Ok(Vec::new()), serde_json::from_str)
}

/// The name in a JSON string that records a typed command, and does not merely quote one.
fn typed_command(json: &str) -> Option<&str> {
    let (_, rest) = json
        .strip_prefix('"')
        .filter(|text| text.starts_with("<command-"))?
        .split_once(COMMAND_NAME)?;
    Some(rest.split_once('<')?.0)
}
