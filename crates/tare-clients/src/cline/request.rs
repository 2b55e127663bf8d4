//! Where Cline puts the user's items in a request.

use tare_request::SentRequest;
use tare_request::cut::{Cutter, Layout, List, Sender};
use tare_stream::ItemKind;

static LAYOUT: Layout = Layout {
    marks: &["You are Cline"],
    around_server: ("", "__"),
    lists: &[
        List { whole: r"(?ms)^# Rules\n(?<entries>.*)", ..List::FILES },
        List {
            whole: r"Available skills: (?<entries>.*)\.\z",
            entry: r"(?<name>[^, ][^,]*)",
            ..List::SKILLS
        },
    ],
    ..Layout::UNKNOWN
};

/// Each of the user's agents is a tool, whose name starts with this.
const AGENT: &str = "subagent_";
/// Without a terminal, it tells the model in a message of its own how to end the run.
const REMINDER: &str = "[SYSTEM] This run is not complete";

pub struct Requests;

impl Sender for Requests {
    fn layout(&self) -> &Layout {
        &LAYOUT
    }

    fn cut(&self, sent: &mut SentRequest, cutter: &mut Cutter) {
        for tool in sent.request.tools.extract_if(.., |tool| tool.name.starts_with(AGENT)) {
            let text = tool.json().unwrap_or_default();
            cutter.listed(ItemKind::Agent, &tool.name[AGENT.len()..], &text);
        }
        LAYOUT.take_lists(&mut sent.request, cutter);
        for text in sent.request.take_after_first(REMINDER) {
            cutter.own("prompt", "completion-reminder", &text);
        }
    }
}
