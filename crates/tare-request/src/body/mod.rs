//! A request's body in one shape, whichever API it was written for.

pub mod anthropic;
mod converse;
mod gemini;
mod openai;

use serde_json::{Value, json};
use tare_stream::{Api, js};

/// What a request gives the model to read.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Its format.
    pub api: Api,
    /// The model that it asks for.
    pub model: Option<String>,
    /// The texts of the system prompt, with those of any system messages that open the request.
    pub system: Vec<String>,
    /// Its tools.
    pub tools: Vec<Tool>,
    /// Its messages.
    pub messages: Vec<Message>,
    /// How the model must choose among tools: `auto`, `any`, `tool` or `none`.
    pub tool_choice: Option<&'static str>,
    /// Anthropic's kind of thinking: `enabled` or `adaptive`.
    pub thinking: Option<&'static str>,
    /// The schema that the answer must follow, as JSON.
    pub answer_schema: Option<String>,
    /// The field by which it names a prompt, tools or messages that the provider keeps, if any.
    pub stored_prompt: Option<&'static str>,
    /// A field that we do not read, or that is billed in a way that we do not know, if it has one.
    pub uncounted_field: Option<String>,
    /// Whether it asks for one token at most, as a client does to check a key or warm a cache.
    pub is_trial: bool,
}

/// A tool, or the heading of a group of tools.
#[derive(Clone, Debug)]
pub struct Tool {
    /// Its name as sent.
    pub name: String,
    /// The group that it stands in.
    pub namespace: Option<String>,
    /// Its description.
    pub description: String,
    /// What kind of tool it is.
    pub form: ToolForm,
    /// Whether the API is told to keep it from the model until it is searched for.
    pub deferred: bool,
}

/// What kind of thing stands in a request's list of tools.
#[derive(Clone, Debug)]
pub enum ToolForm {
    /// A function, with the schema of its input.
    Function(Value),
    /// The heading of a group.
    Namespace,
    /// One that the provider defines, so that the request does not hold its text.
    Provided,
}

/// Who a message is from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// The client, in the middle of a conversation.
    System,
    /// The user.
    User,
    /// The model.
    Assistant,
    /// A tool that was called.
    Tool,
}

/// One message, or one item of the Responses API.
#[derive(Clone, Debug)]
pub struct Message {
    /// Who it is from.
    pub role: Role,
    /// Whether the API frames it as a turn. A bare call or result has a frame of its own kind.
    pub is_turn: bool,
    /// What it holds.
    pub blocks: Vec<Block>,
}

/// A part of a message.
#[derive(Clone, Debug)]
pub enum Block {
    /// Text.
    Text(String),
    /// The model's reasoning, which the API drops once the user speaks again. `None` if encrypted.
    Thought(Option<String>),
    /// A call of a tool.
    Call {
        /// The tool.
        name: String,
        /// Its input, as JSON.
        arguments: String,
    },
    /// What a call gave.
    Result {
        /// The tool, if the API names it here.
        name: String,
        /// The output.
        blocks: Vec<Block>,
    },
    /// The place where the API shows a deferred tool of this name.
    Loads(String),
    /// Something that has no text to count, such as `image`.
    Opaque(&'static str),
}

impl Request {
    /// The request in a body, if it is one. `url` may be empty.
    pub fn read(body: &Value, url: &str) -> Option<Self> {
        let path = path_of(url);
        // These take a request's body, and no model reads it.
        let others =
            ["/count_tokens", ":countTokens", "/input_tokens", "/embeddings", "/moderations"];
        if others.iter().any(|end| path.ends_with(end)) {
            return None;
        }
        let is_for = |api, by_its_looks: &dyn Fn() -> bool| {
            api_at(url).map_or_else(by_its_looks, |at| at == api)
        };
        let has_messages = body["messages"].as_array().is_some_and(|all| all.iter().all(has_role));
        // Other JSON has `contents` too, such as a resource that an MCP server sent.
        let is_content = |it: &Value| it.get("uri").is_none();
        let contents = &body["contents"];
        let has_contents = (contents.is_array() || contents.is_object())
            && crate::one_or_many(contents).iter().all(is_content);
        let mut request = if has_contents {
            gemini::read(body)
        } else if has_messages
            && is_for(Api::BedrockConverse, &|| has_any(body, &converse::OWN_KEYS))
        {
            converse::read(body)
        } else if has_messages && is_for(Api::Anthropic, &|| anthropic::recognises(body)) {
            anthropic::read(body)
        } else if has_messages {
            openai::read_chat(body)
        } else if gemini::is_interaction(body, path) {
            gemini::read_interaction(body)
        } else if openai::is_for_responses(body) {
            openai::read_responses(body)
        } else {
            return None;
        };
        let model = body["model"].as_str().filter(|model| !model.is_empty());
        request.model = model.map(str::to_owned).or(request.model).or_else(|| model_at(path));
        request.is_trial = body["max_tokens"] == 1 || body["generate"] == false;
        request.take_opening_system_messages();
        Some(request)
    }

    /// As [`Self::read`], also where the body stands under `request`, as Google's services have it.
    pub fn read_wrapped(body: &Value, url: &str) -> Option<Self> {
        Self::read(body, url).or_else(|| {
            let inner = Self::read(&body["request"], url)?;
            Some(Self { model: body["model"].as_str().map(str::to_owned).or(inner.model), ..inner })
        })
    }

    /// A request with nothing in it.
    pub fn empty(api: Api) -> Self {
        Self { api, ..Self::default() }
    }

    /// The system prompt has one frame, so each further opening message keeps its own.
    fn take_opening_system_messages(&mut self) {
        self.system.retain(|text| !text.is_empty());
        for message in self.messages.iter_mut().take_while(|message| message.role == Role::System) {
            message.is_turn &= !self.system.is_empty();
            if message.blocks.iter().any(|block| matches!(block, Block::Opaque(_))) {
                self.uncounted_field = Some("system".to_owned());
            }
            let texts = message.blocks.extract_if(.., |block| matches!(block, Block::Text(_)));
            self.system.extend(texts.filter_map(|block| match block {
                Block::Text(text) if !text.is_empty() => Some(text),
                _ => None,
            }));
        }
    }
}

impl Tool {
    fn new(definition: &Value, form: ToolForm) -> Self {
        let name = definition["name"].as_str().or(definition["type"].as_str());
        Self {
            name: name.unwrap_or("unnamed").to_owned(),
            namespace: None,
            description: text(&definition["description"]),
            form,
            deferred: definition["defer_loading"] == true,
        }
    }

    /// The tool as the stream writes one. `None` if the request does not hold its text.
    pub fn json(&self) -> Option<String> {
        let mut tool = json!({"name": self.name, "description": self.description});
        match &self.form {
            ToolForm::Function(Value::Null) => tool["input_schema"] = json!({}),
            ToolForm::Function(schema) => tool["input_schema"] = schema.clone(),
            ToolForm::Namespace => {}
            ToolForm::Provided => return None,
        }
        Some(js::stringify(&tool))
    }
}

impl Block {
    /// Its text, or those of a result.
    pub fn texts(&self) -> Vec<&str> {
        match self {
            Self::Text(text) => vec![text],
            Self::Result { blocks, .. } => blocks.iter().flat_map(Self::texts).collect(),
            _ => Vec::new(),
        }
    }
}

impl Message {
    /// A message that the API frames as a turn.
    pub fn turn(role: Role, blocks: Vec<Block>) -> Self {
        Self { role, is_turn: true, blocks }
    }
}

impl Role {
    /// Its name in records.
    pub fn name(self) -> &'static str {
        match self {
            Self::System => "system",
            Self::User => "user",
            Self::Assistant => "assistant",
            Self::Tool => "tool",
        }
    }

    fn of(message: &Value) -> Self {
        match message["role"].as_str() {
            Some("system" | "developer") => Self::System,
            Some("assistant" | "model") => Self::Assistant,
            Some("tool" | "function") => Self::Tool,
            _ => Self::User,
        }
    }
}

/// The API that a URL belongs to, where its path says.
fn api_at(url: &str) -> Option<Api> {
    let ends = [
        ("/v1/messages", Api::Anthropic),
        ("/chat/completions", Api::OpenaiChat),
        ("/responses", Api::OpenaiResponses),
        ("/converse", Api::BedrockConverse),
        ("/converse-stream", Api::BedrockConverse),
        ("/interactions", Api::Gemini),
        (":generateContent", Api::Gemini),
        (":streamGenerateContent", Api::Gemini),
    ];
    ends.into_iter().find(|(end, _)| path_of(url).ends_with(end)).map(|(_, api)| api)
}

/// Whether a URL is that of a model, in a format that we read or not.
pub(super) fn is_of_a_model(url: &str) -> bool {
    let others = ["/invoke", "/invoke-with-response-stream"];
    let on_amazon = url.contains("/model/") && others.iter().any(|it| path_of(url).ends_with(it));
    on_amazon || api_at(url).is_some()
}

fn path_of(url: &str) -> &str {
    url.split(['?', '#']).next().unwrap_or_default()
}

/// Google and Amazon name the model in the path. An Amazon resource name holds an account's number.
fn model_at(path: &str) -> Option<String> {
    let on_google = || path.rsplit_once("/models/")?.1.split(':').next();
    let on_amazon = || Some(path.rsplit_once("/model/")?.1.split_once('/')?.0);
    let model = percent_encoding::percent_decode_str(on_google().or_else(on_amazon)?);
    crate::label(model.decode_utf8().ok()?.rsplit('/').next()?.replace('@', "-").as_str())
}

fn has_any(body: &Value, keys: &[&str]) -> bool {
    keys.iter().any(|key| body.get(key).is_some())
}

/// The first field that `has` something which we cannot count, or else the first large one that we
/// do not read, among the body's own and those of its `tools`.
fn uncounted<'a>(
    has: &[(&str, bool)],
    (body, read): (&Value, &[&str]),
    mut tools: impl Iterator<Item = &'a Value>,
) -> Option<String> {
    const OF_A_TOOL: [&str; 10] = [
        "name",
        "description",
        "input_schema",
        "parameters",
        "parametersJsonSchema",
        "format",
        "function",
        "custom",
        "tools",
        "cache_control",
    ];
    (has.iter().find_map(|(field, has)| has.then(|| field.to_string())))
        .or_else(|| first_unread(body, read))
        .or_else(|| tools.find_map(|tool| first_unread(tool, &OF_A_TOOL)))
}

/// A field of more bytes than this is too large to be a setting.
const LARGEST_SETTING: usize = 200;

/// Fields that can be large and that no model reads, in lower case and without underscores.
const NOT_FOR_THE_MODEL: &str = "\
    anthropicbeta betas contextmanagement include labels logitbias provider safetysettings stop \
    stopsequences user safetyidentifier promptcachekey fallbacks fallbackcredittoken headers response";

/// The name of the first large field of `object` that is not among those that are `read`. APIs
/// gain fields all the time, and a large one is likely to be text for the model.
fn first_unread(object: &Value, read: &[&str]) -> Option<String> {
    let plain = |key: &str| key.replace('_', "").to_ascii_lowercase();
    let is_known = |key: &str| {
        key.ends_with("metadata")
            || read.iter().any(|it| plain(it) == key)
            || NOT_FOR_THE_MODEL.split(' ').any(|it| it == key)
    };
    let mut unknown = object
        .as_object()?
        .iter()
        .filter(|(key, _)| !read.contains(&key.as_str()) && !is_known(&plain(key)));
    let (key, _) =
        unknown.find(|(key, value)| key.len() + value.to_string().len() > LARGEST_SETTING)?;
    Some(crate::label(key).unwrap_or_else(|| "unnamed".to_owned()))
}

/// A block that stands for the large fields of a message that we do not read, if it has any.
fn unread_part(message: &Value) -> Option<Block> {
    let read = ["content", "tool_calls", "function_call", "tool_call_id"];
    first_unread(message, &read).map(|_| Block::Opaque("other"))
}

fn has_role(message: &Value) -> bool {
    message["role"].is_string()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// Whether a part of a system prompt is something other than text.
fn is_not_text(part: &Value) -> bool {
    !part.get("text").unwrap_or(part).is_string()
}

fn schema_json(schema: &Value) -> Option<String> {
    schema.is_object().then(|| js::stringify(schema))
}
