//! The requests to a model in a HAR file. Headers and cookies are never even parsed.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::body::is_of_a_model;
use crate::{LogEntry, Recorded, Request, billed, label, limits};

/// An entry has about a hundred values, since its bodies are strings.
const MOST_VALUES: usize = 20_000_000;

#[derive(Deserialize)]
struct File<'a> {
    #[serde(borrow)]
    log: Log<'a>,
}

#[derive(Deserialize)]
struct Log<'a> {
    #[serde(borrow)]
    entries: Vec<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct HarExchange<'a> {
    started_date_time: Option<String>,
    request: HarRequest,
    #[serde(borrow)]
    response: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct HarRequest {
    method: Option<String>,
    url: Option<String>,
    post_data: Option<Content>,
}

#[derive(Deserialize)]
struct HarResponse {
    content: Content,
}

#[derive(Deserialize)]
struct Content {
    text: Option<String>,
    encoding: Option<String>,
}

impl Content {
    fn decoded(self) -> Option<String> {
        match self.encoding.as_deref() {
            Some("base64") => String::from_utf8(STANDARD.decode(self.text?).ok()?).ok(),
            _ => self.text,
        }
    }
}

/// The entries in order, each read only when it is asked for. `None` if this is no HAR file.
pub fn entries(json: &str) -> Option<impl Iterator<Item = LogEntry>> {
    let is_likely = json.starts_with('{') && !limits::has_more_values(json, MOST_VALUES);
    let file: File = serde_json::from_str(is_likely.then_some(json)?).ok()?;
    Some(file.log.entries.into_iter().map(read))
}

fn read(entry: &RawValue) -> LogEntry {
    let Ok(HarExchange { started_date_time, request: sent, response }) =
        serde_json::from_str(entry.get())
    else {
        return LogEntry::Unreadable;
    };
    let url = sent.url.unwrap_or_default();
    let body = sent.post_data.and_then(Content::decoded);
    let body = body.and_then(|text| limits::parse(&text).ok());
    let Some(recorded) = body.and_then(|body| Request::read_wrapped(&body, &url)) else {
        let is_post = sent.method.is_none_or(|method| method == "POST");
        return if is_post && is_of_a_model(&url) { LogEntry::Unreadable } else { LogEntry::Other };
    };
    let answer = response.and_then(|raw| serde_json::from_str::<HarResponse>(raw.get()).ok());
    let answer = answer.and_then(|answer| answer.content.decoded());
    LogEntry::Request(Box::new(Recorded {
        billed: answer.as_deref().and_then(billed::in_answer),
        date: started_date_time.as_deref().and_then(label),
        ..Recorded::new(recorded)
    }))
}
