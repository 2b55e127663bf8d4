//! The request in one value of a saved file: a body, or a log's entry that holds one.

use std::borrow::Cow;

use serde_json::Value;

use crate::body::is_of_a_model;
use crate::{Recorded, Request, billed, parse};

/// The keys under which an entry may hold a body, and how many of them may lead to it.
pub const WRAPPERS: [&str; 2] = ["request", "body"];
const DEEPEST: usize = 2;

/// What one entry of a HAR file, or of any other log, holds.
pub enum LogEntry {
    /// A request to a model.
    Request(Box<Recorded>),
    /// It went to a model, but its body is missing or cannot be read.
    Unreadable,
    /// Any other traffic.
    Other,
}

impl LogEntry {
    /// Reads a value, which may have the `response` beside the request.
    pub fn of(value: &Value) -> Self {
        let (mut level, mut url, mut model) = (Cow::Borrowed(value), String::new(), None);
        for _ in 0..=DEEPEST {
            url = level["url"].as_str().or(level["path"].as_str()).map_or(url, str::to_owned);
            if let Some(mut request) = Request::read(&level, &url) {
                request.model = request.model.or(model);
                let response = &value["response"];
                let billed = billed::in_value(response).or(billed::in_value(&response["body"]));
                let billed = value["billed"].as_u64().or(billed);
                return Self::Request(Box::new(Recorded { billed, ..Recorded::new(request) }));
            }
            model = level["model"].as_str().map(str::to_owned).or(model);
            let inner = match &level {
                Cow::Borrowed(outer) => unwrapped(outer),
                Cow::Owned(outer) => unwrapped(outer).map(|it| Cow::Owned(it.into_owned())),
            };
            let Some(inner) = inner else { break };
            level = inner;
        }
        // A log may have an entry of its own for each answer, with the address again.
        let is_sent = WRAPPERS.iter().any(|key| value.get(key).is_some());
        if is_sent && is_of_a_model(&url) && !is_answer(&level) {
            Self::Unreadable
        } else {
            Self::Other
        }
    }
}

/// The object under one of the [`WRAPPERS`], also if it was saved as a string of JSON.
fn unwrapped(outer: &Value) -> Option<Cow<'_, Value>> {
    WRAPPERS.iter().find_map(|key| match &outer[key] {
        inner @ Value::Object(_) => Some(Cow::Borrowed(inner)),
        Value::String(json) => parse(json).ok().filter(Value::is_object).map(Cow::Owned),
        _ => None,
    })
}

fn is_answer(body: &Value) -> bool {
    ["usage", "usageMetadata", "choices", "error"].iter().any(|key| body.get(key).is_some())
}
