//! Turns the lines of one transcript into events.

use std::collections::{HashMap, VecDeque};
use std::path::Path;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use tare_setup::transcript::loose::{self, Loose};
use tare_setup::transcript::*;
use tare_stream::{Cause, InputTokens, Used};

use super::line::{Block, Entry, Message, Reported};
use super::parts;
use crate::claude_code::request::is_headless;

const COMMAND_NAME: &str = "<command-name>";
const RESOURCE: &str = "\"mcp_resource\"";
/// The agent that gets a task for which none is named.
const DEFAULT_AGENT: &str = "general-purpose";
/// The part of the client's prompt about commits and pull requests.
const GIT_PROMPT: &str = "git";
/// How many of a file's shapes are kept, for a request that goes back to an earlier one.
const KEPT_SHAPES: usize = 16;

/// A line with none of these records no use, and is not parsed. That is most of a transcript,
/// since the quotes in a tool's result are escaped.
static MARKS: LazyLock<[Finder; 5]> = LazyLock::new(|| {
    ["\"assistant\"", "\"usage\"", COMMAND_NAME, RESOURCE, "\"agentSetting\""].map(Finder::new)
});
/// The line with the last mark holds only a name and an id, so longer ones are not searched for it.
const LONGEST_SETTING_LINE: usize = 2048;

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
    /// The id of the latest request.
    request: Option<String>,
    /// The first part of the latest system prompt, which for a subagent is its own text.
    prompt: Option<String>,
    /// The model of the side request that is waiting for its answer.
    side_model: Option<String>,
}

/// The arguments of the client's own tools that name something.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Arguments<'a> {
    #[serde(borrow)]
    subagent_type: Loose<'a>,
    skill: Loose<'a>,
    command: Loose<'a>,
    server: Loose<'a>,
    name: Loose<'a>,
    file_path: Loose<'a>,
}

pub fn reader(path: &Path, depth: Depth) -> Box<dyn Reader> {
    let meta = Some(path.with_extension("meta.json")).filter(|it| it.is_file());
    let meta = meta.and_then(|it| serde_json::from_slice::<Value>(&std::fs::read(it).ok()?).ok());
    let agent = meta.and_then(|it| Some(it["agentType"].as_str()?.to_owned()));
    Box::new(Events { only_uses: depth == Depth::Uses, agent, ..Events::default() })
}

impl Reader for Events {
    fn read(&mut self, line: &[u8], take: &mut Take) -> Result<(), Damaged> {
        let marks = if line.len() > LONGEST_SETTING_LINE { &MARKS[..4] } else { &MARKS[..] };
        // A blob repeats what other lines hold.
        if line.starts_with(br#"{"type":"api-request-blob""#)
            || self.only_uses && marks.iter().all(|mark| mark.find(line).is_none())
        {
            return if line.starts_with(b"{") && line.ends_with(b"}") {
                Ok(())
            } else {
                Err(Damaged)
            };
        }
        let mut spare = String::new();
        let mut entry: &Entry = &loose::parse(line, &mut spare)?;
        if let Some(source) = entry.query_source.text().filter(|it| it.starts_with("agent:")) {
            self.agent.get_or_insert_with(|| source.splitn(3, ':').last().unwrap_or(source).into());
        }
        let mut kind = self.agent.clone();
        let mut agent = (!entry.is_main()).then(|| entry.agent_id.text().unwrap_or("sidechain"));
        let mut at = Stamp {
            id: entry.uuid.text(),
            parent: entry.parent_uuid.text(),
            session: entry.session_id.text(),
            agent: None,
            date: entry.timestamp.text(),
            version: entry.version.text(),
            folder: entry.cwd.text(),
            headless: entry.entrypoint.text().map(is_headless),
        };
        // Some releases wrap each line of a subagent in a progress line of its parent's.
        while let Some((progress, inner)) =
            entry.data.one().and_then(|progress| Some((progress, progress.message.one()?)))
        {
            take(&with_agent(at, agent, &kind), Event::Line);
            let call = entry.parent_call.text();
            kind = call.and_then(|call| self.calls.get(call)?.1.clone());
            (entry, agent) = (inner, progress.agent_id.text().or(call).or(Some("sidechain")));
            at = Stamp { id: entry.uuid.text(), parent: None, ..at };
            at.date = entry.timestamp.text().or(at.date);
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
    fn entry(&mut self, entry: &Entry, at: &Stamp, take: &mut dyn FnMut(Event)) -> Option<()> {
        // A wrapped line does not always say whose it is, and only the model's has `usage`.
        let is_answer = entry.message.one().is_some_and(|it| it.usage.is_some());
        match entry.kind.text().unwrap_or(if is_answer { "assistant" } else { "" }) {
            "assistant" => self.answer(entry, entry.message.one()?, take),
            "user" => self.user(entry, entry.message.one()?, take),
            "system" => self.system(entry, take),
            "attachment" => self.attachment(entry, take)?,
            _ if entry.agent_setting.text().is_some() => take(Event::Used {
                id: at.session,
                of: Used::Agent,
                name: entry.agent_setting.text()?,
            }),
            _ if self.only_uses => {}
            "api-request-shape" => {
                self.shapes.truncate(KEPT_SHAPES);
                self.shapes
                    .push_front((entry.shape_hash.text()?.into(), entry.shape?.get().into()));
            }
            "api-request" if entry.is_in_conversation() => self.request(entry, take),
            "cost-state" => take(totals(entry)?),
            _ => {}
        }
        Some(())
    }

    fn request(&mut self, entry: &Entry, take: &mut dyn FnMut(Event)) {
        self.request = entry.id.text().map(str::to_owned);
        let wanted = entry.shape_hash.text().filter(|it| self.shape.as_deref() != Some(it));
        if let Some((hash, json)) = self.shapes.iter().find(|it| Some(&*it.0) == wanted) {
            let is_custom = entry.query_source.text().is_some_and(|it| it.contains(":custom"));
            let agent = self.agent.as_deref().zip(self.prompt.as_deref()).filter(|_| is_custom);
            parts::of_shape(json, agent, take);
            self.shape = Some(hash.clone());
        }
    }

    fn answer(&mut self, entry: &Entry, message: &Message, take: &mut dyn FnMut(Event)) {
        let Some(answer) = message.answer() else { return };
        let is_copy = entry.request_ref.text().is_some() && self.request.is_none();
        take(Event::Answer(Answer { is_copy, ..answer }));
        self.command = None;
        for (number, pass) in message.iterations("advisor_message").enumerate() {
            let id = message.id.text().map(|id| format!("{id}/advisor-{number}"));
            let (id, rate) = (id.as_deref(), pass.rate(message.model.text()));
            take(Event::Side { id, name: "advisor", rate, bill: pass.bill() });
        }
        for block in message.content.all() {
            let text = block.text().or_else(|| block.one()?.text.text());
            text.into_iter().for_each(|text| take(Event::Wrote { text, is_json: false }));
            let Some(block) = block.one() else { continue };
            match block.kind.text().unwrap_or_default() {
                // Encrypted, a token takes several bytes.
                "thinking" | "redacted_thinking" => {
                    take(Event::Thought(block.signature.map_or(0, |it| it.get().len() as u64 / 2)))
                }
                "tool_use" => self.call(block, take),
                // The provider ran a tool, and keeps its result to itself.
                kind if kind.ends_with("_tool_result") && !self.only_uses => {
                    let label = parts::result(kind.trim_end_matches("_tool_result"));
                    take(Event::Sent(label.sized(Size::at_most(50_000))));
                }
                _ => {}
            }
        }
    }

    fn call(&mut self, block: &Block, take: &mut dyn FnMut(Event)) {
        let (id, Some(tool)) = (block.id.text(), block.name.text()) else { return };
        let input = block.input.map_or("{}", RawValue::get);
        take(Event::Wrote { text: tool, is_json: false });
        take(Event::Wrote { text: input, is_json: true });
        // What these two write is long, and names nothing.
        let naming = if ["Edit", "Write"].contains(&tool) { "{}" } else { input };
        let arguments: Arguments = serde_json::from_str(naming).unwrap_or_default();
        let mut used = |of, name: Option<&str>| {
            let name = name.map(command_name)?;
            take(Event::Used { id, of, name });
            Some(name.to_owned())
        };
        let named = match tool {
            "Agent" | "Task" => {
                used(Used::Agent, arguments.subagent_type.text().or(Some(DEFAULT_AGENT)))
            }
            "Skill" | "SlashCommand" => {
                used(Used::Skill, arguments.skill.text().or(arguments.command.text()))
            }
            _ => used(Used::Tool, Some(tool)).and(None),
        };
        let mut detail = None;
        match tool {
            // A saved workflow is listed among the skills.
            "Workflow" => _ = used(Used::Skill, arguments.name.text()),
            "Bash" | "PowerShell" => {
                let runs_git = ["git ", "gh "].iter().any(|it| input.contains(it));
                used(Used::Prompt, runs_git.then_some(GIT_PROMPT));
                detail = arguments.command.text().and_then(program);
            }
            "Read" => detail = arguments.file_path.text().filter(|it| is_name(it)).map(Into::into),
            _ if tool.contains("McpResource") && !tool.starts_with("mcp__") => {
                used(Used::Server, arguments.server.text());
            }
            _ => {}
        }
        if let Some(id) = id.filter(|_| !self.only_uses || named.is_some()) {
            let label = Label { detail, call: Some(id.to_owned()), ..parts::result(tool) };
            self.calls.insert(id.to_owned(), (label, named));
        }
    }

    fn user(&mut self, entry: &Entry, message: &Message, take: &mut dyn FnMut(Event)) {
        for block in message.content.all() {
            let text = block.text().or_else(|| block.one()?.text.text());
            if let Some(name) = text.and_then(typed_command) {
                take(Event::Used { id: entry.uuid.text(), of: Used::Skill, name });
                self.command = Some(name.to_owned());
            }
            match (text, block.one()) {
                _ if self.only_uses => {}
                (Some(text), _) => {
                    let called = entry.source_call.text().and_then(|it| self.calls.get(it));
                    let skill = called.map_or(self.command.as_deref(), |it| it.1.as_deref());
                    // A fork is told its task after the client's own words.
                    let is_fork = text.starts_with("<fork-");
                    let end = is_fork.then(|| text.find("</fork-boilerplate>")).flatten();
                    let (own, task) = text.split_at(end.unwrap_or(text.len()));
                    take(Event::Sent(parts::speaker(entry, own, skill).text(own)));
                    if let Some((words, task)) = task.split_once(": ") {
                        take(Event::Sent(parts::reminder("other").text(words)));
                        take(Event::Sent(Label::new(Cause::Typed, "", "").text(task)));
                    }
                }
                (_, Some(result)) if result.kind.text() == Some("tool_result") => {
                    let call = result.id.text().and_then(|id| self.calls.get_mut(id));
                    // Only a call that named a skill or an agent is asked for again.
                    let is_done = call.as_ref().is_some_and(|(_, named)| named.is_none());
                    let label = call.map_or_else(|| parts::result(""), |it| it.0.clone());
                    parts::of_content(&result.content, &label, take);
                    result.id.text().filter(|_| is_done).map(|id| self.calls.remove(id));
                }
                _ => parts::of_content(block, &Label::new(Cause::Typed, "", ""), take),
            }
        }
    }

    fn system(&mut self, entry: &Entry, take: &mut dyn FnMut(Event)) {
        let (details, content) = (entry.compact_metadata.one(), entry.content.text());
        if let Some(name) = content.and_then(typed_command) {
            take(Event::Used { id: entry.uuid.text(), of: Used::Skill, name });
        }
        match entry.subtype.text().unwrap_or_default() {
            "compact_boundary" => {
                let kept = details.and_then(|it| it.preserved_messages.one());
                let kept = kept.iter().flat_map(|it| it.uuids.texts()).collect();
                take(Event::Compacted { kept });
                // These stay among the tools, and only the bill shows whether they are paid for.
                for name in details.iter().flat_map(|it| it.pre_compact_discovered_tools.texts()) {
                    take(Event::Sent(parts::loaded("tool", name).sized(Size::at_most(5_000))));
                }
                if !self.renders {
                    let label = parts::loaded("file", "restored after a compaction");
                    take(Event::Sent(label.sized(Size::at_most(50_000))));
                }
            }
            "microcompact_boundary" => {
                let calls = details.iter().flat_map(|it| it.compacted_tool_ids.texts()).collect();
                take(Event::Cleared { calls });
            }
            "local_command" => {
                let most = content.map_or(0, str::len) as u64;
                take(Event::Sent(parts::reminder("command").sized(Size::at_most(most))));
            }
            _ => {}
        }
    }

    fn attachment(&mut self, entry: &Entry, take: &mut dyn FnMut(Event)) -> Option<()> {
        let json = entry.attachment?.get();
        let is_snapshot = json.starts_with(r#"{"type":"prompt_snapshot""#);
        if self.only_uses && !json.contains(RESOURCE) || is_snapshot && self.shape.is_some() {
            return Some(());
        }
        let attachment = tare_request::parse(json).ok()?;
        match attachment["type"].as_str().unwrap_or_default() {
            // The user put a resource into a message with `@`.
            "mcp_resource" if self.only_uses => {
                let name = attachment["server"].as_str().unwrap_or_default();
                take(Event::Used { id: entry.uuid.text(), of: Used::Server, name });
            }
            "prompt_snapshot" => {
                self.prompt = attachment["systemPrompt"][0].as_str().map(str::to_owned);
                parts::of_snapshot(&attachment, take);
            }
            "deferred_tools_record" => {
                for tool in tare_request::one_or_many(&attachment["entries"]) {
                    take(Event::Defined { name: tool["name"].as_str()?, json: &tool.to_string() });
                }
            }
            "model_call" => match attachment["came"].get("usage") {
                None => self.side_model = attachment["sent"]["model"].as_str().map(str::to_owned),
                Some(usage) => {
                    let usage = Option::<Reported>::deserialize(usage).ok()?.unwrap_or_default();
                    let source = attachment["source"].as_str().unwrap_or_default();
                    take(Event::Side {
                        id: attachment["came"]["requestId"].as_str().or(entry.uuid.text()),
                        name: if source == "compact" { "compaction" } else { source },
                        rate: usage.rate(self.side_model.as_deref()),
                        bill: usage.bill(),
                    });
                }
            },
            _ => {
                self.renders |= !entry.rendered.all().is_empty();
                parts::of_attachment(&attachment, self.renders.then_some(&entry.rendered), take);
            }
        }
        Some(())
    }
}

fn totals<'a>(entry: &Entry) -> Option<Event<'a>> {
    let models: serde_json::Map<_, _> = serde_json::from_str(entry.model_usage?.get()).ok()?;
    let bill = |(model, sums): (String, Value)| {
        // A larger sum is no real one, and could overflow ours.
        let sum = |key: &str| sums[key].as_u64().unwrap_or_default().min(1 << 40);
        let input = InputTokens {
            uncached: sum("inputTokens"),
            cache_read: sum("cacheReadInputTokens"),
            cache_write: sum("cacheCreationInputTokens"),
            cache_write_1h: sum("cacheCreationEphemeral1hInputTokens"),
        };
        is_name(&model).then(|| (model, Bill { input, output: sum("outputTokens"), thinking: 0 }))
    };
    let since = entry.start_time.and_then(|it| it.get().parse().ok()).unwrap_or_default();
    Some(Event::Totals { since, by_model: models.into_iter().filter_map(bill).collect() })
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
