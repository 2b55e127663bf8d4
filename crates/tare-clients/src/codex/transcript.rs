//! Codex CLI's rollouts. Their `response_item` lines are the input of each request, as it was sent.

use std::collections::HashMap;
use std::io;
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tare_request::{Request, SentRequest, label, one_or_many};
use tare_setup::Context;
use tare_setup::files::places;
use tare_setup::request::OwnParts;
use tare_setup::transcript::loose::{self, Loose};
use tare_setup::transcript::*;
use tare_stream::{Api, Cause, InputTokens, ItemKind, Rate, js};

pub const TRANSCRIPTS: Transcripts = Transcripts {
    recognises: |start| {
        let is_meta = |line| {
            js::parse(line)
                .is_ok_and(|it| it["payload"].is_object() && it["type"] == "session_meta")
        };
        start.lines().any(|line| line.contains("session_meta") && is_meta(line))
    },
    folders,
    project_folders: folders,
    is_of_project: |started_in, project| started_in == project,
    part_of: |_| None,
    endings: &[".jsonl"],
    reader: |_, _| Box::<Events>::default(),
    request: first_request,
};

/// How the messages start that bring a result in the user's name, and the tool that it is of.
const RESULTS: [(&str, &str); 2] =
    [("<subagent_notification>", "agent_message"), ("<user_shell_command>", "exec_command")];

static OWN: LazyLock<OwnParts> = LazyLock::new(|| OwnParts::of(&super::CODEX));

fn folders(cx: &Context) -> Vec<std::path::PathBuf> {
    let places = ["$CODEX_HOME/sessions", "$CODEX_HOME/archived_sessions"];
    places.iter().filter_map(|place| places::resolve(cx, place)).collect()
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry<'a> {
    #[serde(rename = "type", borrow)]
    kind: Loose<'a>,
    timestamp: Loose<'a>,
    payload: Loose<'a, Payload<'a>>,
}

/// The fields that we read of a line's payload, and of the objects in it.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload<'a> {
    #[serde(rename = "type", borrow)]
    kind: Loose<'a>,
    id: Loose<'a>,
    session_id: Loose<'a>,
    forked_from_id: Loose<'a>,
    cwd: Loose<'a>,
    cli_version: Loose<'a>,
    source: Option<&'a RawValue>,
    base_instructions: Loose<'a, Self>,
    model: Loose<'a>,
    service_tier: Loose<'a>,
    thread_settings: Loose<'a, Self>,

    role: Loose<'a>,
    #[serde(alias = "output")]
    content: Loose<'a, Self>,
    text: Loose<'a>,
    #[serde(rename = "internal_chat_message_metadata_passthrough")]
    labels: Loose<'a, Self>,
    content_item_kinds: Loose<'a>,
    encrypted_content: Option<&'a RawValue>,
    name: Loose<'a>,
    namespace: Loose<'a>,
    #[serde(alias = "input")]
    arguments: Loose<'a>,
    call_id: Loose<'a>,
    tools: Option<&'a RawValue>,
    replacement_history: Loose<'a, Self>,
    message: Loose<'a>,
    #[serde(alias = "invocation")]
    item: Loose<'a, Self>,
    server: Loose<'a>,
    tool: Loose<'a>,
    command: Loose<'a>,

    response_id: Loose<'a>,
    #[serde(alias = "last_token_usage")]
    usage: Loose<'a, Reported>,
    total_token_usage: Option<&'a RawValue>,
    info: Loose<'a, Self>,
}

/// The input includes what was cached, and the output the reasoning.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Reported {
    input_tokens: u32,
    cached_input_tokens: u32,
    cache_write_input_tokens: u32,
    output_tokens: u32,
    reasoning_output_tokens: u32,
}

#[derive(Default)]
struct Session {
    id: Option<String>,
    /// For a subagent, its id and its role.
    agent: Option<(String, String)>,
    folder: Option<String>,
    version: Option<String>,
    headless: Option<bool>,
}

#[derive(Default)]
struct Events {
    session: Option<Session>,
    state: State,
}

#[derive(Default)]
struct State {
    /// The session that this one was forked from, or else its own. A fork repeats its figures.
    root: String,
    /// The prompt, unless it is among the items.
    prompt: Option<String>,
    rate: Rate,
    /// Whether the conversation has an item yet.
    has_begun: bool,
    /// Whether the model has written something that has no bill yet.
    is_answering: bool,
    /// Whether each request has a record of its own, which older releases lack.
    has_records: bool,
    /// The id of the latest request that is known only from a count.
    counted: Option<String>,
    calls: HashMap<String, Label>,
    /// What the script that is running has called.
    in_script: Vec<Label>,
}

impl Reader for Events {
    fn read(&mut self, line: &[u8], take: &mut Take) -> Result<(), Damaged> {
        let mut spare = String::new();
        let entry: Entry = loose::parse(line, &mut spare)?;
        let Some((kind, payload)) = entry.kind.text().zip(entry.payload.one()) else {
            return Ok(());
        };
        if kind == "session_meta" {
            // A fork's file goes on with its parent's lines.
            self.session.get_or_insert_with(|| Session::of(payload));
        }
        let none = Session::default();
        let session = self.session.as_ref().unwrap_or(&none);
        let at = Stamp {
            session: session.id.as_deref(),
            agent: session.agent.as_ref().map(|(id, role)| (&**id, &**role)),
            date: entry.timestamp.text(),
            version: session.version.as_deref(),
            folder: session.folder.as_deref(),
            headless: session.headless,
            ..Stamp::default()
        };
        take(&at, Event::Line);
        self.state.entry(kind, payload, &mut |event| take(&at, event));
        Ok(())
    }
}

impl Session {
    fn of(meta: &Payload) -> Self {
        let owned = |text: &Loose| text.text().map(str::to_owned);
        let source = meta.source.and_then(|it| js::parse(it.get()).ok()).unwrap_or_default();
        let agent = source.get("subagent").map(|agent| {
            let role = agent["thread_spawn"]["agent_role"].as_str().or(agent.as_str());
            let role = role.or(agent["other"].as_str()).filter(|it| is_name(it));
            (owned(&meta.id).unwrap_or_default(), role.unwrap_or("default").to_owned())
        });
        let parent = source["subagent"]["thread_spawn"]["parent_thread_id"].as_str();
        Self {
            id: owned(&meta.session_id).or(parent.map(str::to_owned)).or(owned(&meta.id)),
            agent,
            folder: owned(&meta.cwd),
            version: owned(&meta.cli_version),
            headless: source.as_str().map(|source| source != "cli"),
        }
    }
}

impl State {
    fn entry(&mut self, kind: &str, payload: &Payload, take: &mut dyn FnMut(Event)) {
        let settings = payload.thread_settings.one().unwrap_or(payload);
        if ["turn_context", "token_usage_record"].contains(&kind)
            || payload.thread_settings.one().is_some()
        {
            let model = settings.model.text().filter(|it| is_name(it)).map(str::to_owned);
            self.rate.model = model.or(self.rate.model.take());
            if kind == "event_msg" || settings.service_tier.text().is_some() {
                self.rate.fast = matches!(settings.service_tier.text(), Some("priority" | "fast"));
            }
        }
        match kind {
            "session_meta" => {
                self.root =
                    payload.forked_from_id.text().or(payload.id.text()).unwrap_or("").into();
                let prompt = payload.base_instructions.one().and_then(|it| it.text.text());
                self.prompt = self.prompt.take().or(prompt.map(str::to_owned));
            }
            "response_item" => self.item(payload, take),
            "token_usage_record" => {
                self.has_records = true;
                self.bill(payload.response_id.text(), payload, take);
            }
            "compacted" => {
                take(Event::Compacted { kept: Vec::new() });
                (self.has_begun, self.is_answering) = (false, false);
                let items = payload.replacement_history.all().iter().filter_map(Loose::one);
                let summary = payload.message.text().filter(|it| !it.is_empty());
                let is_summary = |item: &&Payload| item.texts().any(|it| Some(it) == summary);
                items.filter(|item| !is_summary(item)).for_each(|item| self.item(item, take));
                let label = Label::new(Cause::Summary, "", "");
                summary.into_iter().for_each(|it| take(Event::Sent(label.clone().text(it))));
            }
            "event_msg" => self.event(payload, take),
            _ => {}
        }
    }

    fn event(&mut self, event: &Payload, take: &mut dyn FnMut(Event)) {
        let item = event.item.one().unwrap_or(event);
        if let Some(info) = event.info.one().filter(|_| !self.has_records) {
            // The event is repeated, and only the running total tells one request from the next.
            let total = info.total_token_usage.and_then(|it| js::parse(it.get()).ok());
            let id = total
                .map(|it| format!("{}/{}", self.root, it["total_tokens"].as_u64().unwrap_or(0)));
            if id.is_none() || id != self.counted {
                self.bill(id.as_deref(), info, take);
            }
            self.counted = id;
        } else if let Some((server, tool)) = item.server.text().zip(item.tool.text()) {
            self.in_script.push(result(&format!("mcp__{server}__{tool}"), None));
        } else if let Some(command) = item.command.texts().last() {
            self.in_script.push(result("exec", program(command)));
        }
    }

    fn bill(&mut self, id: Option<&str>, holder: &Payload, take: &mut dyn FnMut(Event)) {
        let Some(usage) = holder.usage.one().filter(|it| it.input_tokens > 0) else { return };
        let read = usage.cached_input_tokens.min(usage.input_tokens);
        let written = usage.cache_write_input_tokens.min(usage.input_tokens - read);
        let input = InputTokens {
            uncached: (usage.input_tokens - read - written).into(),
            cache_read: read.into(),
            cache_write: written.into(),
            cache_write_1h: 0,
        };
        let [output, thinking] =
            [usage.output_tokens, usage.reasoning_output_tokens].map(u64::from);
        take(self.answer(id, vec![Bill { input, output, thinking: thinking.min(output) }]));
        self.is_answering = false;
    }

    fn answer<'a>(&self, id: Option<&'a str>, passes: Vec<Bill>) -> Event<'a> {
        Event::Answer(Answer {
            id,
            rate: self.rate.clone(),
            passes,
            is_final: true,
            is_copy: false,
        })
    }

    fn item(&mut self, item: &Payload, take: &mut dyn FnMut(Event)) {
        let kind = item.kind.text().unwrap_or("message");
        if !std::mem::replace(&mut self.has_begun, true) {
            if kind == "additional_tools" {
                return take(Event::Head { parts: tools(item).collect(), is_late: false });
            }
            self.prompt.iter().flat_map(|it| own_text(it)).for_each(|it| take(Event::Sent(it)));
        }
        let is_call = kind.ends_with("_call");
        if is_call || kind == "reasoning" || item.role.text() == Some("assistant") {
            if !std::mem::replace(&mut self.is_answering, true) {
                take(self.answer(None, Vec::new()));
            }
            let texts = item.texts().chain(item.name.text()).chain(item.arguments.text());
            texts.for_each(|text| take(Event::Wrote { text, is_json: false }));
            if let Some(hidden) = item.encrypted_content {
                take(Event::Thought(hidden.get().len() as u64 / 2));
            }
            return self.call(item);
        }
        let mut send = |part| take(Event::Sent(part));
        match kind {
            "additional_tools" | "tool_search_output" => tools(item).for_each(|part| {
                send(Label { cause: Cause::Loaded, ..part.label }.sized(part.size));
            }),
            "compaction" | "compaction_summary" => {
                send(Label::new(Cause::Summary, "", "").sized(Size::at_most(200_000)));
            }
            "message" => {
                self.is_answering = false;
                message(item).into_iter().for_each(send);
            }
            _ => {
                let call = item.call_id.text();
                let called = call.and_then(|it| self.calls.remove(it));
                let mut label = called.unwrap_or_else(|| result(kind, None));
                // A script's result is that of the one thing that it called, if there is only one.
                self.in_script.dedup();
                if let ([only], Some("exec")) = (&self.in_script[..], label.name.as_deref()) {
                    label = only.clone();
                }
                self.in_script.clear();
                label.call = call.map(str::to_owned);
                item.content.all().iter().for_each(|it| send(label.clone().sized(size(it))));
            }
        }
    }

    fn call(&mut self, item: &Payload) {
        let Some((id, name)) = item.call_id.text().zip(item.name.text()) else { return };
        let name = match item.namespace.text().filter(|it| it.starts_with("mcp__")) {
            Some(server) => format!("{}__{name}", server.trim_end_matches('_')),
            None => name.to_owned(),
        };
        let arguments = item.arguments.text().and_then(|it| js::parse(it).ok()).unwrap_or_default();
        let command = one_or_many(arguments.get("cmd").unwrap_or(&arguments["command"]));
        // In a list, the shell comes first and its script last.
        let is_script = command.len() == 3
            && command[1].as_str().is_some_and(|it| it.starts_with('-') && it.ends_with('c'));
        let command = command.get(if is_script { 2 } else { 0 }).and_then(Value::as_str);
        self.calls.insert(id.to_owned(), result(&name, command.and_then(program)));
    }
}

impl Payload<'_> {
    fn texts(&self) -> impl Iterator<Item = &str> {
        self.content.all().iter().filter_map(|it| it.text().or_else(|| it.one()?.text.text()))
    }
}

fn size(block: &Loose<Payload>) -> Size {
    let hidden = block.one().and_then(|it| it.encrypted_content);
    match block.text().or_else(|| block.one()?.text.text()) {
        Some(text) => Size::Text(text.to_owned()),
        None => hidden.map_or(Size::IMAGE, |it| Size::at_most(it.get().len() as u64)),
    }
}

fn result(tool: &str, detail: Option<String>) -> Label {
    let server = tool.strip_prefix("mcp__").and_then(|it| Some(it.split_once("__")?.0.to_owned()));
    Label { detail, server, ..Label::new(Cause::Result, "", tool) }
}

fn tools(item: &Payload) -> impl Iterator<Item = Part> {
    let tools = item.tools.and_then(|it| tare_request::parse(it.get()).ok());
    let request = Request::read(&json!({"model": "", "input": [], "tools": tools}), "");
    let items = request.into_iter().flat_map(|it| OWN.cut(it));
    items.map(|mut item| {
        // A tool that is here in full is no longer deferred.
        item.text.shift_remove("deferred");
        Part::of_item(item)
    })
}

fn own_text(text: &str) -> impl Iterator<Item = Part> {
    let request = Request { system: vec![text.to_owned()], ..Request::empty(Api::OpenaiResponses) };
    OWN.cut(request).into_iter().map(|mut item| {
        // The client joins all these files into one text.
        if item.kind == ItemKind::Memory {
            "AGENTS.md".clone_into(&mut item.name);
        }
        Part::of_item(item)
    })
}

/// The parts of a message from the user or the client.
fn message(item: &Payload) -> Vec<Part> {
    let mut kinds = item.labels.one().into_iter().flat_map(|it| it.content_item_kinds.texts());
    let mut parts = Vec::new();
    for block in item.content.all() {
        let (kind, size) = (kinds.next().unwrap_or_default(), size(block));
        let text = if let Size::Text(text) = &size { &**text } else { "" };
        let skill = text.strip_prefix("<skill>\n<name>").and_then(|it| it.split_once('<'));
        // Older releases do not label what they write in the user's name.
        let starts = [
            "# AGENTS.md instructions",
            "<environment_context>",
            "<turn_aborted>",
            "<user_instructions>",
        ];
        let is_own =
            item.role.text() != Some("user") || starts.iter().any(|it| text.starts_with(it));
        if let Some((name, _)) = skill {
            parts.push(Label::new(Cause::Loaded, "skill", name).sized(size));
        } else if let Some((_, tool)) = RESULTS.iter().find(|(start, _)| text.starts_with(start)) {
            parts.push(result(tool, None).sized(size));
        } else if kind.starts_with("hook") || kind.ends_with("developer_instructions") {
            let of = if kind.starts_with("hook") { "hook" } else { "prompt" };
            parts.push(Label::new(Cause::Added, of, kind).sized(size));
        } else if !text.is_empty() && (is_own || kind.contains('.') && !kind.starts_with("user.")) {
            // Cutting names each part by its tag or heading, which in any other text may be anything.
            match text.starts_with(['<', '#']) || kind.starts_with("model.") {
                true => parts.extend(own_text(text)),
                false => parts.push(Label::new(Cause::Client, "reminder", kind).sized(size)),
            }
        } else {
            parts.push(Label::new(Cause::Typed, "", "").sized(size));
        }
    }
    parts
}

/// The session's first request. A later one may follow a compaction, whose text is encrypted.
fn first_request(lines: &mut Lines) -> io::Result<Option<SentRequest>> {
    let (mut events, mut input, mut is_sent) = (Events::default(), Vec::new(), false);
    let (mut billed, mut date) = (None, None);
    while let (None, Some(Line { bytes, end, .. })) = (billed, lines.next_line()?) {
        let read = events.read(bytes, &mut |at, event| {
            if let Event::Answer(answer) = event {
                (is_sent, billed) = (true, answer.passes.first().map(Bill::billed));
                date = date.take().or(at.date.and_then(label));
            }
        });
        if read.is_err() && !bytes.is_empty() {
            lines.note_damage();
        } else if !is_sent && end != LineEnd::Cut {
            let mut entry =
                tare_request::parse(&String::from_utf8_lossy(bytes)).unwrap_or_default();
            let is_item = entry["type"] == "response_item";
            input.extend(entry.get_mut("payload").filter(|_| is_item).map(Value::take));
        }
    }
    // The items are written just before the request is sent, even if no answer comes.
    let has_prompt =
        input.iter().any(|item| item["role"] == "user") && events.state.rate.model.is_some();
    let Some(session) = events.session.filter(|_| has_prompt) else { return Ok(None) };
    let has_tools = input.first().is_some_and(|item| item["type"] == "additional_tools");
    let prompt = events.state.prompt.filter(|_| !has_tools);
    let body = json!({"model": events.state.rate.model, "instructions": prompt, "input": input});
    Ok(Request::read(&body, "").map(|request| SentRequest {
        billed,
        date,
        session: session.id.as_deref().and_then(label),
        version: session.version.as_deref().and_then(label),
        headless: session.headless,
        folder: session.folder.map(Into::into),
        is_side: session.agent.is_some(),
        is_partial: !has_tools,
        ..SentRequest::new(request)
    }))
}
