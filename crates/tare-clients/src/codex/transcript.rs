//! Codex CLI's rollouts. Their `response_item` lines are the input of each request, as it was sent.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde_json::json;
use tare_request::{Request, SentRequest, label};
use tare_setup::Context;
use tare_setup::files::places;
use tare_setup::request::OwnParts;
use tare_setup::transcript::*;
use tare_stream::{Api, Cause, InputTokens, ItemKind, Rate};

pub struct Rollouts;

impl Transcripts for Rollouts {
    fn recognises(&self, start: &str) -> bool {
        start.lines().any(|line| {
            let mut places = Vec::new();
            let entry = Json::parse(line.trim(), &mut places).unwrap_or_default();
            entry.text_of("type") == Some("session_meta") && entry.get("payload").object().is_some()
        })
    }

    fn folders(&self, cx: &Context) -> Vec<PathBuf> {
        let places = ["$CODEX_HOME/sessions", "$CODEX_HOME/archived_sessions"];
        places.iter().filter_map(|place| places::resolve(cx, place)).collect()
    }

    fn reader(&self, _: &Path, _: Depth) -> Box<dyn Reader> {
        Box::<Events>::default()
    }

    fn request(&self, lines: &mut Lines) -> io::Result<Option<SentRequest>> {
        first_request(lines)
    }
}

/// How the messages start that bring a result in the user's name, and the tool that it is of.
const RESULTS: [(&str, &str); 2] =
    [("<subagent_notification>", "agent_message"), ("<user_shell_command>", "exec_command")];

/// The bytes of a result that a request has room for, where the rollout names no limit.
const USUAL_LIMIT: u64 = 40_000;

static OWN: LazyLock<OwnParts> = LazyLock::new(|| OwnParts::of(&super::CODEX));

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
    /// The limit on a result, in bytes.
    limit: Option<u64>,
    calls: HashMap<String, Label>,
    /// What the script that is running has called.
    in_script: Vec<Label>,
}

impl Reader for Events {
    fn read(&mut self, entry: Json, take: &mut Take) -> Result<(), Damaged> {
        let Some((kind, payload)) = entry.text_of("type").zip(entry.get("payload").object()) else {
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
            date: entry.text_of("timestamp"),
            version: session.version.as_deref(),
            folder: session.folder.as_deref(),
            headless: session.headless,
            ..Stamp::default()
        };
        take(&at, Event::Line);
        self.state.entry(kind, payload, &mut |event| take(&at, event)).ok_or(Damaged)
    }
}

impl Session {
    fn of(meta: Json) -> Self {
        let (owned, source) = (|key| meta.text_of(key).map(str::to_owned), meta.get("source"));
        let subagent = source.get("subagent");
        let spawn = subagent.get("thread_spawn");
        let role =
            name(spawn.text_of("agent_role").or(subagent.text()).or(subagent.text_of("other")));
        let agent = (owned("id").unwrap_or_default(), role.unwrap_or("default".to_owned()));
        Self {
            id: owned("session_id").or(name(spawn.text_of("parent_thread_id"))).or(owned("id")),
            agent: subagent.exists().then_some(agent),
            folder: owned("cwd"),
            version: owned("cli_version"),
            headless: source.text().map(|source| source != "cli"),
        }
    }
}

impl State {
    /// `None` if its figures are no counts of tokens.
    fn entry(&mut self, kind: &str, payload: Json, take: &mut dyn FnMut(Event)) -> Option<()> {
        let has_settings = ["turn_context", "token_usage_record"].contains(&kind);
        if let Some(settings) =
            payload.get("thread_settings").object().or(has_settings.then_some(payload))
        {
            self.rate.model = name(settings.text_of("model")).or(self.rate.model.take());
            let tier = settings.text_of("service_tier");
            if kind == "event_msg" || tier.is_some() {
                self.rate.fast = matches!(tier, Some("priority" | "fast"));
            }
        }
        match kind {
            "session_meta" => {
                self.root = payload
                    .text_of("forked_from_id")
                    .or(payload.text_of("id"))
                    .unwrap_or("")
                    .into();
                let prompt = payload.get("base_instructions").text_of("text");
                self.prompt = self.prompt.take().or(prompt.map(str::to_owned));
            }
            "turn_context" => {
                let policy = payload.get("truncation_policy");
                let bytes_each = if policy.text_of("mode") == Some("tokens") { 4 } else { 1 };
                self.limit =
                    policy.get("limit").tokens().filter(|it| *it > 0).map(|it| it * bytes_each);
            }
            "response_item" => self.item(payload, take),
            "token_usage_record" => {
                self.has_records = true;
                self.bill(payload.text_of("response_id"), payload.get("usage"), take)?;
            }
            "compacted" => {
                take(Event::Compacted { kept: Vec::new() });
                (self.has_begun, self.is_answering) = (false, false);
                let items = payload.get("replacement_history").all().filter_map(Json::object);
                let summary = payload.text_of("message").filter(|it| !it.is_empty());
                let is_summary = |item: &Json| texts(*item).any(|it| Some(it) == summary);
                items.filter(|item| !is_summary(item)).for_each(|item| self.item(item, take));
                summary
                    .into_iter()
                    .for_each(|it| take(Event::Sent(Label::of(Cause::Summary).text(it))));
            }
            "event_msg" => self.event(payload, take)?,
            _ => {}
        }
        Some(())
    }

    fn event(&mut self, event: Json, take: &mut dyn FnMut(Event)) -> Option<()> {
        let item = event.get("item").object().or(event.get("invocation").object()).unwrap_or(event);
        if let Some(info) = event.get("info").object().filter(|_| !self.has_records) {
            // The event is repeated, and only the running total tells one request from the next.
            let total = info.get("total_token_usage").get("total_tokens").number();
            let id = total.map(|total| format!("{}/{total}", self.root));
            if id.is_none() || id != self.counted {
                self.bill(id.as_deref(), info.get("last_token_usage"), take)?;
            }
            self.counted = id;
        } else if let Some((server, tool)) = item.text_of("server").zip(item.text_of("tool")) {
            self.in_script.push(result(&format!("mcp__{server}__{tool}"), None));
        } else if let Some(command) = item.get("command").texts().last() {
            self.in_script.push(result("exec", program(command)));
        }
        Some(())
    }

    /// The input includes what was cached, and the output the reasoning.
    fn bill(&mut self, id: Option<&str>, usage: Json, take: &mut dyn FnMut(Event)) -> Option<()> {
        let tokens = |key| usage.get(key).tokens();
        let (all, output) = (tokens("input_tokens")?, tokens("output_tokens")?);
        let cache_read = tokens("cached_input_tokens")?.min(all);
        let cache_write = tokens("cache_write_input_tokens")?.min(all - cache_read);
        let uncached = all - cache_read - cache_write;
        let input = InputTokens { uncached, cache_read, cache_write, cache_write_1h: 0 };
        let thinking = tokens("reasoning_output_tokens")?.min(output);
        if all > 0 {
            take(self.answer(id, vec![Bill { input, output, thinking }]));
            self.is_answering = false;
        }
        Some(())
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

    fn item(&mut self, item: Json, take: &mut dyn FnMut(Event)) {
        let kind = item.text_of("type").unwrap_or("message");
        if !std::mem::replace(&mut self.has_begun, true) {
            if kind == "additional_tools" {
                return take(Event::Head { parts: tools(item).collect(), is_late: false });
            }
            self.prompt.iter().flat_map(|it| own_text(it)).for_each(|it| take(Event::Sent(it)));
        }
        let is_call = kind.ends_with("_call");
        if is_call || kind == "reasoning" || item.text_of("role") == Some("assistant") {
            if !std::mem::replace(&mut self.is_answering, true) {
                take(self.answer(None, Vec::new()));
            }
            let call =
                ["name", "arguments", "input"].into_iter().filter_map(|key| item.text_of(key));
            texts(item)
                .chain(call)
                .for_each(|it| take(Event::Wrote { text: it.into(), is_call: false }));
            if let Some(hidden) = hidden_bytes(item) {
                take(Event::Thought { most: hidden / 2, summary: "" });
            }
            return self.call(item);
        }
        let mut send = |part| take(Event::Sent(part));
        match kind {
            "additional_tools" | "tool_search_output" => tools(item).for_each(|part| {
                send(Label { cause: Cause::Loaded, ..part.label }.sized(part.size));
            }),
            "compaction" | "compaction_summary" => {
                send(Label::of(Cause::Summary).sized(Size::at_most(200_000)));
            }
            "message" => {
                self.is_answering = false;
                message(item).into_iter().for_each(send);
            }
            _ => {
                let call = item.text_of("call_id");
                let called = call.and_then(|it| self.calls.remove(it));
                let mut label = called.unwrap_or_else(|| result(kind, None));
                // A script's result is that of the one thing that it called, if there is only one.
                self.in_script.dedup();
                if let ([only], Some("exec")) = (&self.in_script[..], label.name.as_deref()) {
                    label = only.clone();
                }
                self.in_script.clear();
                label.call = call.map(str::to_owned);
                // The rollout has all of a result, but a request only the two ends of one that is
                // more than a fifth over the limit. A token has about four bytes, and seldom under two.
                let bytes = texts(item).map(str::len).sum::<usize>() as u64;
                let room = self.limit.unwrap_or(USUAL_LIMIT) * 6 / 5;
                if bytes > room {
                    return send(label.sized(Size::Unknown { likely: room / 4, most: bytes / 2 }));
                }
                blocks(item).for_each(|it| send(label.clone().sized(size(it))));
            }
        }
    }

    fn call(&mut self, item: Json) {
        let Some((id, name)) = item.text_of("call_id").zip(item.text_of("name")) else { return };
        let name = match item.text_of("namespace").filter(|it| it.starts_with("mcp__")) {
            Some(server) => format!("{}__{name}", server.trim_end_matches('_')),
            None => name.to_owned(),
        };
        let (arguments, mut places) = (item.text_of("arguments").unwrap_or_default(), Vec::new());
        let arguments = Json::parse(arguments.trim(), &mut places).unwrap_or_default();
        let words = Vec::from_iter(
            ["cmd", "command"].into_iter().flat_map(|key| arguments.get(key).texts()),
        );
        let command = match words[..] {
            [_shell, flags, script] if flags.starts_with('-') && flags.ends_with('c') => {
                Some(script)
            }
            _ => words.first().copied(),
        };
        self.calls.insert(id.to_owned(), result(&name, command.and_then(program)));
    }
}

/// The blocks of a message or of a result.
fn blocks(item: Json<'_>) -> impl Iterator<Item = Json<'_>> {
    item.get("content").all().chain(item.get("output").all())
}

fn texts(item: Json<'_>) -> impl Iterator<Item = &str> {
    blocks(item).filter_map(Json::block_text)
}

fn hidden_bytes(item: Json) -> Option<u64> {
    let hidden = item.get("encrypted_content");
    hidden.exists().then(|| hidden.source().len() as u64)
}

fn size(block: Json) -> Size {
    match block.block_text() {
        Some(text) => Size::Text(text.to_owned()),
        None => hidden_bytes(block).map_or(Size::IMAGE, Size::at_most),
    }
}

fn result(tool: &str, detail: Option<String>) -> Label {
    let server = tool.strip_prefix("mcp__").and_then(|it| Some(it.split_once("__")?.0.to_owned()));
    Label { detail, server, ..Label::new(Cause::Result, "", tool) }
}

fn tools(item: Json) -> impl Iterator<Item = Part> {
    let tools = item.get("tools").value();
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
fn message(item: Json) -> Vec<Part> {
    let labels = item.get("internal_chat_message_metadata_passthrough");
    let mut kinds = labels.get("content_item_kinds").texts();
    let mut parts = Vec::new();
    for block in blocks(item) {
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
            item.text_of("role") != Some("user") || starts.iter().any(|it| text.starts_with(it));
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
            parts.push(Label::of(Cause::Typed).sized(size));
        }
    }
    parts
}

/// The session's first request. A later one may follow a compaction, whose text is encrypted.
fn first_request(lines: &mut Lines) -> io::Result<Option<SentRequest>> {
    let (mut events, mut input, mut is_sent) = (Events::default(), Vec::new(), false);
    let (mut billed, mut date) = (None, None);
    while let (None, Some(Line { bytes, json, .. })) = (billed, lines.next_line()?) {
        let entry = json.unwrap_or_default();
        let read = events.read(entry, &mut |at, event| {
            if let Event::Answer(answer) = event {
                (is_sent, billed) = (true, answer.passes.first().map(Bill::billed));
                date = date.take().or(at.date.and_then(label));
            }
        });
        if read.is_err() || json.is_none() && !bytes.is_empty() {
            lines.note_damage();
        } else if !is_sent && entry.text_of("type") == Some("response_item") {
            input.push(entry.get("payload").value());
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
