//! The subagent that `--agent` names. It is measured as a main agent is, with the differences here.

use anyhow::bail;
use serde_json::{Value, json};
use tare_cli::wording::nearest;
use tare_setup::files::front_matter::Document;
use tare_setup::files::{ClientFile, Parsed, fingerprint, members, one_or_many, string_or_strings};
use tare_setup::listing::Page;
use tare_stream::text::Encoding;
use tare_stream::{Item, ItemKind, Scope, Warning};

use super::main_agent::{BUILT_IN, MainAgent, is_short_for, loaded_agents, take_agent};
use super::skill_files;
use crate::claude_code::config::ClaudeCode;
use crate::claude_code::own::quoted::absolute;
use crate::claude_code::texts::identifier;

/// An agent that runs in the background goes without these. On a terminal every subagent does, and
/// the table has that.
const NOT_IN_BACKGROUND: [&str; 6] =
    ["CronCreate", "CronDelete", "CronList", "ListAgents", "RemoteTrigger", "ReportFindings"];
/// In auto mode a subagent hands in its report through this tool, whatever its `tools` say.
const HANDBACK: &str = "SubagentHandback";

pub struct Subagent {
    pub is_built_in: bool,
    /// Whether its `tools` is an empty list. For a main agent that means every tool.
    pub has_no_tools: bool,
    in_background: bool,
    /// The starts of the names of the tools of the servers that its file defines.
    own_servers: Vec<String>,
    /// The `model` of the main agent, if there is one.
    pub parents_model: Option<String>,
}

impl Subagent {
    /// Whether it has a tool, where that does not go by its lists of tools.
    pub fn has(&self, tool: &str) -> Option<bool> {
        if tool == HANDBACK || self.own_servers.iter().any(|start| tool.starts_with(start)) {
            return Some(true);
        }
        let is_withheld = self.in_background && NOT_IN_BACKGROUND.contains(&tool);
        (is_withheld || self.has_no_tools).then_some(false)
    }
}

pub fn find(setup: &ClaudeCode, wanted: &str, parent: Option<MainAgent>) -> Option<MainAgent> {
    let own = take_agent(setup, wanted);
    let is_built_in = own.is_none();
    let (name, mut page) = own.or_else(|| Some((wanted.to_owned(), built_in(setup, wanted)?)))?;
    // A plan that advises a list of tools is measured with that list.
    let mut tried = setup.settings.strongest_first().filter(|layer| layer.is_tried());
    if let Some(tools) = tried.find_map(|it| it.value["contextTarePlan"]["agentTools"].get(&name)) {
        page.fields["tools"] = tools.clone();
    }
    let mut agent = MainAgent::new(setup, name, page);
    let servers = one_or_many(agent.addition(setup, "mcpServers")).iter().flat_map(members);
    agent.subagent = Some(Subagent {
        is_built_in,
        has_no_tools: agent.page.fields["tools"] == json!([]) && !agent.has_memory,
        in_background: is_true(&agent.page.fields["background"]),
        own_servers: servers.map(|(name, _)| format!("mcp__{}__", identifier(name, '_'))).collect(),
        parents_model: parent.and_then(|parent| parent.own_model()),
    });
    Some(agent)
}

/// The front matter that one of the client's own agents would have. Its prompt is in the table.
fn built_in(setup: &ClaudeCode, name: &str) -> Option<Page> {
    let fields = match name {
        "general-purpose" | "claude" => json!({}),
        "Explore" | "Plan" => json!({
            "disallowedTools": "Agent, Artifact, Edit, ExitPlanMode, NotebookEdit, Write",
            "omitClaudeMd": true,
            "model": "inherit",
        }),
        "claude-code-guide" => {
            json!({"tools": "Bash, Read, WebFetch, WebSearch", "model": "haiku"})
        }
        "statusline-setup" => json!({"tools": "Read, Edit", "model": "sonnet"}),
        _ => return None,
    };
    let file = ClientFile::own(&setup.cx, Scope::User, name.into());
    Some(Page::new(file, Document { fields, parsed: Parsed::Absent, body: "" }, Encoding::Utf8))
}

fn is_true(field: &Value) -> bool {
    *field == true || field == "true"
}

/// Fails if `--agent` names no agent.
pub fn check(setup: &ClaudeCode) -> anyhow::Result<()> {
    let Some(wanted) = setup.cx.agent.as_ref().filter(|_| setup.main_agent().is_none()) else {
        return Ok(());
    };
    if let Some(why) = setup.mode.reason() {
        bail!("--agent: a subagent cannot be measured while {why}");
    }
    if wanted == "fork" {
        bail!("--agent: a fork carries the main conversation's load, so leave --agent out");
    }
    let own = loaded_agents(setup);
    let names = Vec::from_iter(own.iter().map(|(item, _)| item.name.as_str()).chain(BUILT_IN));
    let guess = nearest(wanted, names.iter().copied()).map(|name| format!("did you mean {name}? "));
    bail!(
        "--agent: no agent named {wanted} loads here; {}The agents are {}",
        guess.unwrap_or_default(),
        names.join(", ")
    )
}

/// The subagent's model, unless it is the main conversation's.
pub fn model(setup: &ClaudeCode) -> Option<String> {
    let (agent, _) = setup.subagent()?;
    let for_all = setup.variable("CLAUDE_CODE_SUBAGENT_MODEL");
    let forced = for_all.clone().filter(|_| setup.is_on("CLAUDE_CODE_SUBAGENT_MODEL_FORCE"));
    let chosen = forced.or(agent.page.scalar("model")).or(for_all);
    chosen.filter(|model| !model.eq_ignore_ascii_case("inherit"))
}

/// Leaves out the instruction files, for a subagent that goes without them.
pub fn withhold_files(setup: &ClaudeCode, items: &mut [Item]) {
    if let Some((agent, _)) =
        setup.subagent().filter(|it| is_true(&it.0.page.fields["omitClaudeMd"]))
    {
        for file in items.iter_mut().filter(|it| it.kind == ItemKind::Memory && !it.is_excluded()) {
            file.exclude(format!("{} is sent no instruction files", agent.title()));
        }
    }
}

/// The whole body of each skill that its `skills` names. A name that is no skill's adds nothing.
pub fn preloaded_skills(setup: &ClaudeCode, agent: &MainAgent) -> Vec<Item> {
    let cx = &setup.cx;
    let lists = agent.page.fields.get("skills").into_iter().flat_map(string_or_strings);
    let names = Vec::from_iter(lists.flat_map(|list| list.split([',', ' '])));
    if names.is_empty() {
        return Vec::new();
    }
    // The listing warns of what is wrong with the skills' files.
    let (skills, _) = cx.catching_warnings(|| skill_files::find(setup));
    let preload = |name: &str| {
        let items = || skills.iter().map(|skill| &skill.item);
        let exact = items().find(|it| it.name == name);
        let Some(skill) = exact.or_else(|| items().find(|it| is_short_for(name, it))) else {
            warn_if_built_in(setup, agent, name);
            return None;
        };
        let (body, path) = (skill.text.get("on_use")?, skill.path.as_deref()?);
        let folder = path.strip_suffix("/SKILL.md").map(|folder| {
            let folder = absolute(setup, &cx.portable_name(folder.as_ref()));
            format!("Base directory for this skill: {folder}\n\n")
        });
        let text = format!(
            "<command-message>{name}</command-message>\n<command-name>{name}</command-name>\n\
             <skill-format>true</skill-format>{}{}\n",
            folder.unwrap_or_default(),
            body.replace("$ARGUMENTS", "")
        );
        Some(agent.page.file.injected(cx, "agent-skill", &skill.name, text))
    };
    names.into_iter().filter(|name| !name.is_empty()).filter_map(preload).collect()
}

fn warn_if_built_in(setup: &ClaudeCode, agent: &MainAgent, skill: &str) {
    if crate::claude_code::own::skill_names(setup).any(|name| name == skill) {
        let agent = agent.title();
        let warning = setup.cx.not_measured(
            format!("agent-skill:{skill}"),
            format!("{agent} loads the built-in skill {skill}, whose size is not on record"),
            "give one of its requests, saved by a proxy, to request-split",
        );
        setup.cx.warn(Warning { fingerprint: Some(fingerprint([skill])), ..warning });
    }
}
