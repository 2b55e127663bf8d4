//! The requests in one value of a saved file, wherever a proxy has nested them.

use serde_json::Value;

use crate::body::is_of_a_model;
use crate::limits::{self, is_over_limit};
use crate::{Request, SentRequest, billed, har};

/// Keys that show a line to be a log's entry, and not a transcript's.
pub const WRAPPERS: [&str; 4] = ["request", "body", "requestBody", "raw"];
/// How many objects, lists and strings of JSON may lie around a request.
const DEEPEST: usize = 8;

/// A request to a model, or why it cannot be read.
pub type LogEntry = Result<Box<SentRequest>, Unreadable>;

/// What is wrong with the body of a request that went to a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unreadable {
    /// It was not saved.
    Missing,
    /// It is not JSON.
    NotJson,
    /// It is larger than any API takes.
    TooLarge,
    /// It is JSON, in none of the formats that we read.
    Format,
}

impl Unreadable {
    /// Why this body, which holds no request, cannot be read.
    pub(crate) fn of(body: &str) -> Self {
        match limits::parse(body) {
            Ok(_) => Self::Format,
            Err(_) if body.is_empty() => Self::Missing,
            Err(_) if is_over_limit(body) => Self::TooLarge,
            Err(_) => Self::NotJson,
        }
    }

    /// The end of a sentence that starts "the body is", with what to do about it.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Missing => "missing; save the file with the requests' content",
            Self::NotJson => "compressed, cut short or not JSON; save it whole and decompressed",
            Self::TooLarge => "over the limit of 64 MiB or 2 million values",
            Self::Format => "in a format that is not known",
        }
    }
}

/// Gives `found` each request in one JSON value: a HAR file, a body, or anything that holds bodies.
/// Fails, without quoting it, if the text is not JSON.
pub fn read(json: &str, found: &mut dyn FnMut(LogEntry)) -> Result<(), String> {
    if !har::read(json, found) {
        search(&limits::parse(json)?, &Around::default(), found);
    }
    Ok(())
}

/// What the objects around a body say about it. The nearest one wins.
#[derive(Clone, Copy, Default)]
pub(crate) struct Around<'a> {
    pub url: &'a str,
    pub model: Option<&'a str>,
    pub billed: Option<u64>,
    pub depth: usize,
}

/// Says whether the value had anything for `found`.
pub(crate) fn search(value: &Value, outer: &Around, found: &mut dyn FnMut(LogEntry)) -> bool {
    let mut around = Around { depth: outer.depth + 1, ..*outer };
    let members = match value {
        _ if outer.depth > DEEPEST => return false,
        Value::Object(members) => members,
        // A bill beside a list is not that of any one member.
        Value::Array(list) => {
            let around = Around { billed: None, ..around };
            return list.iter().filter(|it| search(it, &around, found)).count() > 0;
        }
        Value::String(json) if json.trim_start().starts_with('{') => {
            return limits::parse(json).is_ok_and(|inner| search(&inner, &around, found));
        }
        _ => return false,
    };
    let is_answer = |key: &str| key.to_ascii_lowercase().contains("response");
    let bill = members.iter().filter(|it| is_answer(it.0)).find_map(|it| billed::in_value(it.1));
    let own_url = value["url"].as_str().or(value["path"].as_str());
    around.url = own_url.unwrap_or(outer.url);
    around.billed = value["billed"].as_u64().or(bill).or(outer.billed);
    // Deep in other data, an empty list of messages shows nothing.
    let is_meant = |it: &Request| {
        let is_empty = it.messages.is_empty() && it.system.is_empty() && it.tools.is_empty();
        outer.depth == 0 || !is_empty || it.stored_prompt.is_some()
    };
    if let Some(mut request) = Request::read(value, around.url).filter(is_meant) {
        request.model = value["model"]
            .as_str()
            .or(outer.model)
            .map(str::to_owned)
            .filter(|it| !it.is_empty())
            .or(request.model);
        found(Ok(Box::new(SentRequest { billed: around.billed, ..SentRequest::new(request) })));
        return true;
    }
    around.model = value["model"].as_str().or(outer.model);
    let inner =
        members.iter().filter(|(key, inner)| !is_answer(key) && search(inner, &around, found));
    if inner.count() > 0 {
        return true;
    }
    let body = members.iter().find(|(key, _)| {
        *key == "request" || key.to_ascii_lowercase().contains("body") && !is_answer(key)
    });
    let why = match body.map(|it| it.1) {
        _ if !own_url.is_some_and(is_of_a_model) => return false,
        // A log may have an entry of its own for each answer, with the address again.
        Some(body) if has_answer(body) => return false,
        None if outer.depth == 0 || value["method"] != "POST" => return false,
        None | Some(Value::Null) => Unreadable::Missing,
        Some(Value::String(text)) => Unreadable::of(text),
        Some(_) => Unreadable::Format,
    };
    found(Err(why));
    true
}

fn has_answer(body: &Value) -> bool {
    billed::in_value(body).is_some()
        || ["choices", "error"].iter().any(|key| body.get(key).is_some())
}
