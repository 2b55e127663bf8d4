//! Claude Code's real requests: how to recognise one, and how to cut it.
//!
//! The client puts the user's items into `notes` among the messages. `lists` and `files` cut the
//! notes that hold several.

mod files;
pub mod lists;
pub mod notes;

use tare_request::cut::{Cutter, Layout, Sender};
use tare_request::{Block, Role, SentRequest, label};
use tare_stream::Status;

pub use self::notes::unwrapped;
use self::notes::{Notes, Turn, holds_a_list, known_reminder};

/// The first block of the system prompt on the wire. The API reads it, and the model does not.
const BILLING_HEADER: &str = "x-anthropic-billing-header:";
/// It stands among the tools to turn the API's deferral on, and is never shown to the model.
const PLACEHOLDER_TOOL: &str = "DeferredToolPlaceholder";
/// Without tool search, it is added while servers are connecting, and then stays.
const WAITING_TOOL: &str = "WaitForMcpServers";

static LAYOUT: Layout = Layout {
    marks: &[
        BILLING_HEADER,
        "You are Claude Code, Anthropic's official CLI",
        "You are a Claude agent, built on Anthropic's Claude Agent SDK",
    ],
    ..Layout::UNKNOWN
};

pub struct Requests;

impl Sender for Requests {
    fn layout(&self) -> &Layout {
        &LAYOUT
    }

    fn cut(&self, sent: &mut SentRequest, cutter: &mut Cutter) {
        sent.request.tools.retain(|tool| tool.name != PLACEHOLDER_TOOL);
        if sent.lacks_notes {
            return sent.request.system.drain(..).for_each(|text| cutter.prompt(&text));
        }
        let mut notes = Notes::new(cutter);
        let (mut turn, mut has_note_left) = (Turn::First, false);
        for message in &mut sent.request.messages {
            if message.role == Role::Assistant {
                turn = Turn::Later;
                continue;
            }
            // What the user typed comes last in a message, whatever it looks like.
            let has_result =
                message.blocks.iter().any(|block| matches!(block, Block::Result { .. }));
            let is_text = |block: &Block| matches!(block, Block::Text(_));
            let typed = message.blocks.iter().rposition(is_text).filter(|_| !has_result);
            for (index, block) in message.blocks.iter_mut().enumerate() {
                match block {
                    Block::Text(text) if message.role == Role::System => {
                        *text = notes.take_message(text, turn);
                        has_note_left |= turn == Turn::First && holds_a_list(text);
                    }
                    Block::Text(text) if Some(index) != typed => notes.take_reminder(text, turn),
                    Block::Text(text) if turn == Turn::First => {
                        has_note_left |= known_reminder(text).is_some();
                    }
                    Block::Result { blocks, .. } => notes.take_after_result(blocks),
                    _ => {}
                }
            }
        }
        for text in sent.request.system.drain(..).filter(|it| !it.starts_with(BILLING_HEADER)) {
            notes.take_system_prompt(&text);
        }
        if notes.may_have_cut_hook || has_note_left {
            let message = "some text among the first messages may be yours or the client's, and \
                           is counted as conversation";
            let settle = "use --last, since a transcript marks where each part ends";
            sent.note_gap("notes", message, settle);
        }
        let tools = &sent.request.tools;
        let waits = tools.iter().any(|tool| tool.name == WAITING_TOOL);
        let has_servers = tools.iter().any(|tool| tool.name.starts_with("mcp__"));
        if waits && (turn == Turn::First || !has_servers) {
            let message = "the request was sent while MCP servers were still connecting, so their \
                           tools are missing";
            let settle = "send the client another message and run this again, or use --probe";
            sent.note_gap("servers", message, settle);
        } else if waits {
            // Those that have tools in the request are marked as connected afterwards.
            let started: Vec<_> = cutter.known.started_servers().cloned().collect();
            started.iter().for_each(|name| cutter.absent_server(name, Status::Incomplete));
        }
    }

    fn describe(&self, sent: &mut SentRequest) {
        let header = sent.request.system.iter().find_map(|text| text.strip_prefix(BILLING_HEADER));
        let Some(header) = header else { return };
        for (key, value) in header.split(';').filter_map(|field| field.trim().split_once('=')) {
            match key {
                // A fourth number follows the release.
                "cc_version" => {
                    sent.version = label(&value.split('.').take(3).collect::<Vec<_>>().join("."));
                }
                "cc_entrypoint" => sent.headless = Some(is_headless(value)),
                "cc_is_subagent" => sent.is_side = value == "true",
                _ => {}
            }
        }
    }

    fn server_part(&self, server: &str) -> String {
        super::servers::tools::server_part(server)
    }

    fn is_of_account(&self, server: &str) -> bool {
        is_of_account(server)
    }
}

/// Whether a server, by its name or as its tools spell it, is a connector of the user's account.
pub fn is_of_account(server: &str) -> bool {
    ["claude.ai ", "claude_ai_"].iter().any(|start| server.starts_with(start))
        || ["claude-artifacts", "claude-in-chrome"].contains(&server)
}

/// Only the command on a terminal calls itself `cli`. Editors and the SDK run it without one.
pub fn is_headless(entry_point: &str) -> bool {
    entry_point != "cli"
}
