//! The requests to a model in a HAR file. Headers and cookies are never even parsed.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::body::is_of_a_model;
use crate::log::{Around, Unreadable, search};
use crate::{LogEntry, billed, label, limits, one_or_many};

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
struct Exchange<'a> {
    started_date_time: Option<String>,
    request: HarRequest,
    #[serde(borrow)]
    response: Option<&'a RawValue>,
    #[serde(rename = "_webSocketMessages")]
    frames: Option<Vec<Frame>>,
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

/// One message on a WebSocket.
#[derive(Deserialize)]
struct Frame {
    /// `send` or `receive`.
    r#type: String,
    data: Option<String>,
}

impl Content {
    fn decoded(self) -> Option<Vec<u8>> {
        match self.encoding.as_deref() {
            Some("base64") => STANDARD.decode(self.text?).ok(),
            _ => self.text.map(String::into_bytes),
        }
    }
}

/// Gives `found` the requests in order. Says whether this is a HAR file.
pub(crate) fn read(json: &str, found: &mut dyn FnMut(LogEntry)) -> bool {
    let is_likely = json.starts_with('{') && !limits::has_more_values(json, MOST_VALUES);
    let Some(File { log }) = is_likely.then(|| serde_json::from_str(json).ok()).flatten() else {
        return false;
    };
    for entry in log.entries {
        match serde_json::from_str(entry.get()) {
            Ok(exchange) => read_exchange(exchange, found),
            Err(_) => found(Err(Unreadable::Format)),
        }
    }
    true
}

fn read_exchange(exchange: Exchange, found: &mut dyn FnMut(LogEntry)) {
    let Exchange { started_date_time, request: sent, response, frames } = exchange;
    let url = &sent.url.unwrap_or_default();
    let mut dated = |mut entry: LogEntry| {
        if let Ok(sent) = &mut entry {
            sent.date = started_date_time.as_deref().and_then(label);
        }
        found(entry);
    };
    if let Some(frames) = frames.filter(|frames| !frames.is_empty()) {
        return read_socket(&frames, url, &mut dated);
    }
    if sent.method.is_some_and(|method| method != "POST") {
        return;
    }
    let answer = response.and_then(|raw| serde_json::from_str::<HarResponse>(raw.get()).ok());
    let billed = answer.and_then(|answer| billed::in_answer(&answer.content.decoded()?));
    let body = sent.post_data.and_then(Content::decoded).unwrap_or_default();
    let body = String::from_utf8_lossy(&body);
    let around = Around { url, billed, ..Around::default() };
    if !limits::parse(&body).is_ok_and(|it| search(&it, &around, &mut dated)) && is_of_a_model(url)
    {
        dated(Err(Unreadable::of(&body)));
    }
}

/// On a socket, a request may hold only what is new since the answer before it. It is then read
/// with the input and the output of that answer before its own.
fn read_socket(frames: &[Frame], url: &str, found: &mut dyn FnMut(LogEntry)) {
    fn text(frame: &Frame) -> &str {
        frame.data.as_deref().unwrap_or_default()
    }
    let (mut last_id, mut so_far) = (Value::Null, Vec::new());
    for round in frames.chunk_by(|_, next| next.r#type != "send") {
        let [sent, received @ ..] = round else { continue };
        let Ok(Value::Object(mut body)) = limits::parse(text(sent)) else {
            if is_of_a_model(url) && sent.r#type == "send" {
                found(Err(Unreadable::of(text(sent))));
            }
            continue;
        };
        let events = Vec::from_iter(received.iter().filter_map(|it| limits::parse(text(it)).ok()));
        if last_id.is_string() && body.get("previous_response_id") == Some(&last_id) {
            body.shift_remove("previous_response_id");
            so_far.extend_from_slice(body.get("input").map_or(&[], one_or_many));
            body.insert("input".to_owned(), json!(std::mem::take(&mut so_far)));
        }
        let body = Value::Object(body);
        let billed = events.iter().find_map(billed::in_value);
        search(&body, &Around { url, billed, ..Around::default() }, found);

        let is_whole = body["previous_response_id"].is_null();
        let id = events.iter().map(|event| &event["response"]["id"]).find(|id| id.is_string());
        last_id = id.filter(|_| is_whole).cloned().unwrap_or_default();
        let output = events.iter().filter(|event| event["type"] == "response.output_item.done");
        let items = one_or_many(&body["input"]).iter().chain(output.map(|event| &event["item"]));
        so_far = items.cloned().collect();
    }
}
