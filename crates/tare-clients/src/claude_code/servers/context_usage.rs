//! Claude Code's `get_context_usage` request, and its answer.

use std::process::Command;

use serde_json::{Map, Value, json};
use tare_setup::{Answer, AnsweredTool, Askable};
use tare_stream::OwnCost;
use tare_stream::json::add_up;

use crate::claude_code::config::{ClaudeCode, model};

/// Marks our request among the frames of a saved session.
const REQUEST_PREFIX: &str = "context-tare-";
const ARGS: &str =
    "-p --verbose --input-format stream-json --output-format stream-json --no-session-persistence";

impl Askable for ClaudeCode {
    fn question(&self, command: &mut Command) -> String {
        command.args(ARGS.split(' ')).args(steering_args(self, json!({})));
        // Without this it answers before its servers have connected.
        command.envs(self.cx.what_ifs()).env("MCP_CONNECTION_NONBLOCKING", "0");
        let request = json!({"subtype": "get_context_usage", "detail": "summary"});
        let id = format!("{REQUEST_PREFIX}1");
        json!({"type": "control_request", "request_id": id, "request": request}).to_string()
    }

    fn answer(&self, frame: &Value) -> Option<Answer> {
        let response = &frame["response"];
        let is_ours = response["request_id"].as_str()?.starts_with(REQUEST_PREFIX);
        if frame["type"] != "control_response" || response["subtype"] != "success" || !is_ours {
            return None;
        }
        let usage = &response["response"];
        let compacts = usage["isAutoCompactEnabled"].as_bool()?;
        let texts = |list: &str, key: &str| {
            Some(usage[list].as_array()?.iter().filter_map(|item| text(&item[key])).collect())
        };
        let tool = |tool: &Value| {
            let (server, pinned) = (text(&tool["serverName"]), tool["isLoaded"].as_bool());
            Some((text(&tool["name"])?, AnsweredTool { server, pinned }))
        };
        let (search, tools) = (&usage["toolSearch"], usage["mcpTools"].as_array());
        Some(Answer {
            model: text(&usage["model"]),
            auto_compact_window: count(&usage["maxTokens"]),
            auto_compact_threshold: count(&usage["autoCompactThreshold"]).filter(|_| compacts),
            defers: search["enabled"].as_bool().or_else(|| defers_by_categories(usage)),
            by_threshold: search["mode"].as_str().map(|mode| mode == "tst-auto"),
            own_cost: own_cost(usage),
            tools: tools.map(|tools| tools.iter().filter_map(tool).collect()),
            agents: texts("agents", "agentType"),
            skills: usage["skills"]["skillFrontmatter"].as_array().map(|skills| {
                let own = skills.iter().filter(|skill| !is_built_in(skill));
                own.filter_map(|skill| text(&skill["path"]).or(text(&skill["name"]))).collect()
            }),
            memory: texts("memoryFiles", "path"),
        })
    }
}

/// The client's flags for what our own flags asked for, and for any `more` settings.
pub fn steering_args(setup: &ClaudeCode, more: Value) -> Vec<String> {
    let cx = &setup.cx;
    // Naming the model that was predicted would hide a wrong prediction.
    let model = cx.model.as_ref().filter(|_| cx.model != model::resolve(setup, None).id);
    let mut args = Vec::from_iter(model.map(|model| format!("--model={model}")));
    // In the environment alone, a what-if would lose to the settings files.
    let steering = cx.what_ifs().filter(|(name, _)| cx.client.obeys(name));
    let env: Map<_, _> = steering.map(|(name, value)| (name.to_owned(), value.into())).collect();
    let mut ours = if env.is_empty() { json!({}) } else { json!({"env": env}) };
    add_up(&mut ours, &more);
    args.extend(settings_flag(setup, &ours));
    args.extend(cx.plugin_dirs.iter().map(|folder| format!("--plugin-dir={}", folder.display())));
    args
}

/// The files of `--try` and these settings as the client's `--settings`, which it takes once.
fn settings_flag(setup: &ClaudeCode, ours: &Value) -> Option<String> {
    match (&setup.cx.try_files[..], *ours == json!({})) {
        ([], true) => None,
        ([only], true) => Some(format!("--settings={}", only.display())),
        _ => {
            let mut all = json!({});
            let tried = setup.settings.weakest_first().filter(|layer| layer.is_tried());
            tried.map(|layer| &layer.value).chain([ours]).for_each(|over| add_up(&mut all, over));
            Some(format!("--settings={all}"))
        }
    }
}

fn text(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}

fn count(value: &Value) -> Option<u64> {
    let number =
        value.as_f64().filter(|number| number.fract() == 0.0 && (1.0..=1e8).contains(number))?;
    Some(number as u64)
}

fn category(usage: &Value, name: &str) -> Option<u64> {
    count(&usage["categories"].as_array()?.iter().find(|it| it["name"] == name)?["tokens"])
}

/// Older releases do not say. They leave out a category that they could not count.
fn defers_by_categories(usage: &Value) -> Option<bool> {
    let deferred =
        category(usage, "MCP tools (deferred)").or(category(usage, "System tools (deferred)"));
    deferred.map(|_| true).or(category(usage, "System tools").map(|_| false))
}

fn is_built_in(skill: &Value) -> bool {
    skill["source"] == "built-in" || skill["source"] == "bundled"
}

fn own_cost(usage: &Value) -> Option<OwnCost> {
    let skills = usage["skills"]["skillFrontmatter"].as_array().into_iter().flatten();
    let built_in = skills.filter(|skill| is_built_in(skill));
    let cost = OwnCost {
        system_prompt: category(usage, "System prompt"),
        tools: category(usage, "System tools"),
        skills: built_in.filter_map(|skill| count(&skill["tokens"])).reduce(u64::saturating_add),
        source: "its own estimate, when asked".to_owned(),
    };
    cost.system_prompt.or(cost.tools).or(cost.skills).map(|_| cost)
}
