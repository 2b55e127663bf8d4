//! Turns the lines of one transcript into events.

use std::collections::{HashMap, VecDeque};
use std::path::Path;

use serde_json::Value;
use tare_setup::transcript::*;
use tare_stream::{Cause, InputTokens, Used};

use super::{line, parts};
use crate::claude_code::request::is_headless;

const COMMAND_NAME: &str = "<command-name>";
/// The agent that gets a task for which none is named.
const DEFAULT_AGENT: &str = "general-purpose";
/// The part of the client's prompt about commits and pull requests.
const GIT_PROMPT: &str = "git";
/// How many of a file's shapes are kept, for a request that goes back to an earlier one.
const KEPT_SHAPES: usize = 16;

#[derive(Default)]
struct Events {
    only_uses: bool,
    /// The type of the subagent whose file this is.
    agent: Option<String>,
    /// What each call's result is put down to, and the agent or skill that it named, by its id.
    calls: HashMap<String, (Label, Option<String>)>,
    /// The command that was just typed, whose text follows.
    command: Option<String>,
    /// Whether this release records what it sends for an attachment.
    renders: bool,
    /// The hash and the JSON of the latest shapes.
    shapes: VecDeque<(String, String)>,
    /// The hash of the shape in use.
    shape: Option<String>,
    /// Whether the file has had a line for a request.
    has_requests: bool,
    /// The first part of the latest system prompt, which for a subagent is its own text.
    prompt: Option<String>,
    /// The model of the side request that is waiting for its answer.
    side_model: Option<String>,
}

pub fn reader(path: &Path, depth: Depth) -> Box<dyn Reader> {
    let meta = Some(path.with_extension("meta.json")).filter(|it| it.is_file());
    let meta = meta.and_then(|it| serde_json::from_slice::<Value>(&std::fs::read(it).ok()?).ok());
    let agent = meta.and_then(|it| Some(it["agentType"].as_str()?.to_owned()));
    Box::new(Events { only_uses: depth == Depth::Uses, agent, ..Events::default() })
}

impl Reader for Events {
    fn read(&mut self, mut entry: Json, take: &mut Take) -> Result<(), Damaged> {
        // A blob repeats what other lines hold.
        if entry.text_of("type") == Some("api-request-blob") {
            return Ok(());
        }
        if let Some(source) = entry.text_of("querySource").filter(|it| it.starts_with("agent:")) {
            self.agent.get_or_insert_with(|| source.splitn(3, ':').last().unwrap_or(source).into());
        }
        let mut kind = self.agent.clone();
        let mut agent =
            (!line::is_main(entry)).then(|| entry.text_of("agentId").unwrap_or("sidechain"));
        let mut at = Stamp {
            id: entry.text_of("uuid"),
            parent: entry.text_of("parentUuid"),
            session: entry.text_of("sessionId"),
            agent: None,
            date: entry.text_of("timestamp"),
            version: entry.text_of("version"),
            folder: entry.text_of("cwd"),
            headless: entry.text_of("entrypoint").map(is_headless),
        };
        // Some releases wrap each line of a subagent in a progress line of its parent's.
        while let Some(inner) = entry.get("data").get("message").object() {
            take(&with_agent(at, agent, &kind), Event::Line);
            let call = entry.text_of("parentToolUseID");
            kind = call.and_then(|call| self.calls.get(call)?.1.clone());
            agent = entry.get("data").text_of("agentId").or(call).or(Some("sidechain"));
            let date = inner.text_of("timestamp").or(at.date);
            (entry, at) = (inner, Stamp { id: inner.text_of("uuid"), parent: None, date, ..at });
        }
        let at = with_agent(at, agent, &kind);
        take(&at, Event::Line);
        self.entry(entry, &at, &mut |event| take(&at, event)).ok_or(Damaged)
    }
}

fn with_agent<'a>(at: Stamp<'a>, id: Option<&'a str>, kind: &'a Option<String>) -> Stamp<'a> {
    let kind = kind.as_deref().filter(|it| is_name(it)).unwrap_or("unknown");
    Stamp { agent: id.map(|id| (id, kind)), ..at }
}

impl Events {
    /// `None` if the line lacks what its type must have.
    fn entry(&mut self, entry: Json, at: &Stamp, take: &mut dyn FnMut(Event)) -> Option<()> {
        // A wrapped line does not always say whose it is, and only the model's has `usage`.
        let implied = || entry.get("message").get("usage").exists().then_some("assistant");
        match entry.text_of("type").or_else(implied).unwrap_or_default() {
            "assistant" => self.answer(entry, take)?,
            "user" => self.user(entry, take),
            "system" => self.system(entry, take),
            "attachment" => self.attachment(entry, take)?,
            // The whole session runs as this agent.
            _ if let Some(name) = entry.text_of("agentSetting") => {
                take(Event::Used { id: at.session, of: Used::Agent, name })
            }
            _ if self.only_uses => {}
            "api-request-shape" => {
                let (hash, shape) = (entry.text_of("shapeHash")?, entry.get("shape").object()?);
                self.shapes.truncate(KEPT_SHAPES);
                self.shapes.push_front((hash.into(), shape.source().into()));
            }
            "api-request" if line::is_in_conversation(entry) => self.request(entry, take),
            "cost-state" => take(totals(entry)?),
            _ => {}
        }
        Some(())
    }

    fn request(&mut self, entry: Json, take: &mut dyn FnMut(Event)) {
        self.has_requests = true;
        let wanted = entry.text_of("shapeHash").filter(|it| self.shape.as_deref() != Some(it));
        if let Some((hash, json)) = self.shapes.iter().find(|it| Some(&*it.0) == wanted) {
            let is_custom = entry.text_of("querySource").is_some_and(|it| it.contains(":custom"));
            let agent = self.agent.as_deref().zip(self.prompt.as_deref()).filter(|_| is_custom);
            parts::of_shape(Json::parse(json, &mut Vec::new()).unwrap_or_default(), agent, take);
            self.shape = Some(hash.clone());
        }
    }

    fn answer(&mut self, entry: Json, take: &mut dyn FnMut(Event)) -> Option<()> {
        let Some(answer) = line::answer(entry).ok()? else { return Some(()) };
        let (message, id) = (entry.get("message"), answer.id);
        let is_copy = !self.has_requests && entry.text_of("requestRef").is_some();
        take(Event::Answer(Answer { is_copy, ..answer }));
        self.command = None;
        for (number, pass) in line::iterations(message.get("usage"), "advisor_message").enumerate()
        {
            let id = id.map(|id| format!("{id}/advisor-{number}"));
            let (id, rate) = (id.as_deref(), line::rate(pass, message.text_of("model")));
            take(Event::Side { id, name: "advisor", rate, bill: line::bill(pass)? });
        }
        for block in message.get("content").all() {
            match block.text_of("type").unwrap_or_default() {
                "tool_use" => self.call(block, take),
                _ if self.only_uses => {}
                // Encrypted, a token takes several bytes.
                "thinking" | "redacted_thinking" => {
                    let hidden = ["signature", "data"].map(|key| block.get(key).source().len());
                    // It is only a sample of the thinking, so it need not be decoded.
                    let summary = block.get("thinking").source().trim_matches('"');
                    take(Event::Thought { most: (hidden[0] + hidden[1]) as u64 / 2, summary })
                }
                // The provider ran a tool, and keeps its result to itself.
                kind if let Some(tool) = kind.strip_suffix("_tool_result") => {
                    take(Event::Sent(parts::result(tool).sized(Size::at_most(50_000))));
                }
                _ if let Some(text) = block.block_text() => {
                    take(Event::Wrote { text: text.into(), is_call: false })
                }
                _ => {}
            }
        }
        Some(())
    }

    fn call(&mut self, block: Json, take: &mut dyn FnMut(Event)) {
        let (id, Some(tool)) = (block.text_of("id"), block.text_of("name")) else { return };
        let input = block.get("input");
        if !self.only_uses {
            take(Event::Wrote { text: tool.into(), is_call: false });
            take(Event::Wrote { text: as_written(input).into(), is_call: true });
        }
        let mut used = |of, name: Option<&str>| {
            let name = name.map(command_name)?;
            take(Event::Used { id, of, name });
            Some(name.to_owned())
        };
        let named = match tool {
            "Agent" | "Task" => {
                used(Used::Agent, input.text_of("subagent_type").or(Some(DEFAULT_AGENT)))
            }
            "Skill" | "SlashCommand" => {
                used(Used::Skill, input.text_of("skill").or(input.text_of("command")))
            }
            _ => used(Used::Tool, Some(tool)).and(None),
        };
        let mut detail = None;
        match tool {
            // A saved workflow is listed among the skills.
            "Workflow" => _ = used(Used::Skill, input.text_of("name")),
            "Bash" | "PowerShell" => {
                let runs_git = ["git ", "gh "].iter().any(|it| input.source().contains(it));
                used(Used::Prompt, runs_git.then_some(GIT_PROMPT));
                detail = input.text_of("command").and_then(program);
            }
            "Read" => detail = name(input.text_of("file_path")),
            _ if tool.contains("McpResource") && !tool.starts_with("mcp__") => {
                used(Used::Server, input.text_of("server"));
            }
            _ => {}
        }
        if let Some(id) = id.filter(|_| !self.only_uses || named.is_some()) {
            let label = Label { detail, call: Some(id.to_owned()), ..parts::result(tool) };
            self.calls.insert(id.to_owned(), (label, named));
        }
    }

    fn user(&mut self, entry: Json, take: &mut dyn FnMut(Event)) {
        for block in entry.get("message").get("content").all() {
            let text = block.block_text();
            if let Some(name) = text.and_then(typed_command) {
                take(Event::Used { id: entry.text_of("uuid"), of: Used::Skill, name });
                self.command = Some(name.to_owned());
            }
            match text {
                _ if self.only_uses => {}
                Some(text) => {
                    let called = entry.text_of("sourceToolUseID").and_then(|it| self.calls.get(it));
                    let skill = called.map_or(self.command.as_deref(), |it| it.1.as_deref());
                    // A fork is told its task after the client's own words.
                    let is_fork = text.starts_with("<fork-");
                    let end = is_fork.then(|| text.find("</fork-boilerplate>")).flatten();
                    let (own, task) = text.split_at(end.unwrap_or(text.len()));
                    take(Event::Sent(parts::speaker(entry, own, skill).text(own)));
                    if let Some((words, task)) = task.split_once(": ") {
                        take(Event::Sent(parts::reminder("other").text(words)));
                        take(Event::Sent(Label::of(Cause::Typed).text(task)));
                    }
                }
                None if block.text_of("type") == Some("tool_result") => {
                    let call =
                        block.text_of("tool_use_id").and_then(|id| self.calls.remove_entry(id));
                    let label =
                        call.as_ref().map_or_else(|| parts::result(""), |(_, it)| it.0.clone());
                    parts::of_content(block.get("content"), &label, take);
                    // Only a call that named a skill or an agent is asked for again.
                    self.calls.extend(call.filter(|(_, (_, named))| named.is_some()));
                }
                None => parts::of_content(block, &Label::of(Cause::Typed), take),
            }
        }
    }

    fn system(&mut self, entry: Json, take: &mut dyn FnMut(Event)) {
        let content = entry.text_of("content");
        if let Some(name) = content.and_then(typed_command) {
            take(Event::Used { id: entry.text_of("uuid"), of: Used::Skill, name });
        }
        match entry.text_of("subtype").unwrap_or_default() {
            "compact_boundary" => {
                let details = entry.get("compactMetadata");
                take(Event::Compacted {
                    kept: details.get("preservedMessages").get("uuids").texts().collect(),
                });
                // These stay among the tools, and only the bill shows whether they are paid for.
                for name in details.get("preCompactDiscoveredTools").texts() {
                    take(Event::Sent(parts::loaded("tool", name).sized(Size::at_most(5_000))));
                }
                if !self.renders {
                    let label = parts::loaded("file", "restored after a compaction");
                    take(Event::Sent(label.sized(Size::at_most(50_000))));
                }
            }
            "microcompact_boundary" => {
                let calls = entry.get("microcompactMetadata").get("compactedToolIds");
                take(Event::Cleared { calls: calls.texts().collect() });
            }
            "local_command" => {
                let most = content.map_or(0, str::len) as u64;
                take(Event::Sent(parts::reminder("command").sized(Size::at_most(most))));
            }
            _ => {}
        }
    }

    fn attachment(&mut self, entry: Json, take: &mut dyn FnMut(Event)) -> Option<()> {
        let attachment = entry.get("attachment");
        match attachment.text_of("type").unwrap_or_default() {
            // The user put a resource into a message with `@`.
            "mcp_resource" if self.only_uses => {
                let name = attachment.text_of("server").unwrap_or_default();
                take(Event::Used { id: entry.text_of("uuid"), of: Used::Server, name });
            }
            _ if self.only_uses => {}
            "prompt_snapshot" if self.shape.is_some() => {}
            "prompt_snapshot" => {
                self.prompt = attachment.get("systemPrompt").texts().next().map(str::to_owned);
                parts::of_snapshot(attachment, take);
            }
            "deferred_tools_record" => {
                for tool in attachment.get("entries").all() {
                    take(Event::Defined { name: tool.text_of("name")?, json: tool.source() });
                }
            }
            "model_call" => match attachment.get("came").get("usage").object() {
                None => {
                    self.side_model =
                        name(attachment.get("sent").text_of("model")).or(self.side_model.take())
                }
                Some(usage) => {
                    let source = attachment.text_of("source").unwrap_or_default();
                    take(Event::Side {
                        id: attachment.get("came").text_of("requestId").or(entry.text_of("uuid")),
                        name: if source == "compact" { "compaction" } else { source },
                        rate: line::rate(usage, self.side_model.as_deref()),
                        bill: line::bill(usage)?,
                    });
                }
            },
            _ => {
                // What was sent for the attachment. Older releases do not record it.
                let rendered = entry.get("rendered");
                self.renders |= rendered.all().next().is_some();
                parts::of_attachment(attachment, self.renders.then_some(rendered), take);
            }
        }
        Some(())
    }
}

/// The model writes each argument of a call as plain text, without JSON's escapes.
fn as_written(input: Json) -> String {
    let mut text = String::with_capacity(input.source().len());
    for (name, value) in input.members() {
        text.extend([name, " ", value.text().unwrap_or(value.source()), "\n"]);
    }
    text
}

fn totals(entry: Json<'_>) -> Option<Event<'_>> {
    let bill = |(model, sums): (&str, Json)| {
        // A larger sum is no real one, and could overflow ours.
        let sum = |key: &str| sums.get(key).number().unwrap_or_default().min(1 << 40);
        let input = InputTokens {
            uncached: sum("inputTokens"),
            cache_read: sum("cacheReadInputTokens"),
            cache_write: sum("cacheCreationInputTokens"),
            cache_write_1h: sum("cacheCreationEphemeral1hInputTokens"),
        };
        Some((name(Some(model))?, Bill { input, output: sum("outputTokens"), thinking: 0 }))
    };
    let by_model = entry.get("modelUsage").object()?.members().filter_map(bill).collect();
    Some(Event::Totals { since: entry.get("startTime").number().unwrap_or_default(), by_model })
}

/// A command may have a slash in front and its arguments behind.
fn command_name(name: &str) -> &str {
    name.strip_prefix('/').map_or(name, |it| it.split_whitespace().next().unwrap_or_default())
}

/// The name in a text that records a typed command, and does not merely quote one.
fn typed_command(text: &str) -> Option<&str> {
    let (_, rest) =
        Some(text).filter(|it| it.starts_with("<command-"))?.split_once(COMMAND_NAME)?;
    Some(command_name(rest.split_once('<')?.0))
}
