//! Decides whether Claude Code defers tools, and names the setting that decides it.

use tare_setup::files::settings::ReadState;
use tare_stream::{Basis, Doubt, Mode, Setting};

use crate::claude_code::config::env_lookup::{Resolved, look_up, place};
use crate::claude_code::config::model::{is_gateway, leading_integer, supports_tool_search};
use crate::claude_code::config::startup::SIMPLE;
use crate::claude_code::config::{ClaudeCode, is_falsy, is_truthy};
use crate::claude_code::releases::{self, DEFERS_BEHIND_GATEWAY};

pub const SEARCH: &str = "ENABLE_TOOL_SEARCH";
pub const NO_BETAS: &str = "CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS";
pub const BASE_URL: &str = "ANTHROPIC_BASE_URL";
/// The variables that can decide.
pub const VARIABLES: [&str; 3] = [SEARCH, NO_BETAS, BASE_URL];

/// The share of the window at which plain `auto` defers, in percent.
const DEFAULT_PERCENT: i64 = 10;

pub struct Decision {
    pub mode: Mode,
    pub threshold_share: Option<f64>,
    pub setting: Setting,
    pub reason: String,
    pub basis: Basis,
    /// Set when the outcome is not what the setting's value suggests.
    pub surprise: Option<String>,
}

impl Decision {
    fn new(mode: Mode, setting: &Setting, reason: String) -> Self {
        let setting = setting.clone();
        Self {
            mode,
            threshold_share: None,
            setting,
            reason,
            basis: Basis::Observed,
            surprise: None,
        }
    }

    fn by(mode: Mode, setting: &Setting) -> Self {
        Self::new(mode, setting, describe(setting))
    }
}

pub fn decide(setup: &ClaudeCode, strict: bool) -> Decision {
    let [search, no_betas, base_url] = VARIABLES.map(|name| look_up(setup, name, strict));
    let stated = match &search {
        Resolved::Set(value, setting) => Some(interpret(value, setting, strict)),
        Resolved::Unset | Resolved::Unknown(_) => None,
    };
    let is_forced = matches!(&search, Resolved::Set(value, setting)
        if value == "force" && setting.source.as_deref() == Some("managed"));

    // Any one cause of loading up front is enough, so each is tried before any doubt.
    match (&no_betas, stated) {
        (Resolved::Set(value, setting), _) if is_truthy(value) && !is_forced => {
            Decision::by(Mode::LoadsUpfront, setting)
        }
        (_, Some(stated)) if stated.mode == Mode::LoadsUpfront => stated,
        (_, stated) => {
            let gateway_matters = stated.is_none() && !setup.rule(&DEFERS_BEHIND_GATEWAY);
            let by_gateway = match (&search, &base_url) {
                (Resolved::Unset, Resolved::Set(url, setting))
                    if gateway_matters && is_gateway(url) =>
                {
                    let basis = releases::basis(&DEFERS_BEHIND_GATEWAY, setup.version);
                    Some(Decision { basis, ..Decision::by(Mode::LoadsUpfront, setting) })
                }
                _ => None,
            };
            let could_decide =
                [Some(&search), Some(&no_betas), gateway_matters.then_some(&base_url)];
            without_search_tool(setup)
                .or(by_gateway)
                .or_else(|| unresolved(setup, could_decide.into_iter().flatten()))
                .or(stated)
                .unwrap_or_else(|| by_default(&base_url))
        }
    }
}

fn interpret(value: &str, setting: &Setting, strict: bool) -> Decision {
    let number = value.strip_prefix("auto:");
    let is_percent =
        |text: &str| text.parse::<u8>().is_ok_and(|n| n <= 100 && n.to_string() == text);
    let is_plain = ["true", "false", "auto"].contains(&value) || number.is_some_and(is_percent);
    if strict && !is_plain {
        let reason =
            format!("{}, which is not true, false, auto or auto:0 to auto:100", describe(setting));
        return Decision::new(Mode::SettingUnrecognized, setting, reason);
    }
    let is_off = is_falsy(value);
    let percent = match number {
        Some(text) => whole_number(text).unwrap_or(DEFAULT_PERCENT),
        None if value == "auto" => DEFAULT_PERCENT,
        None if is_off => 100,
        None => 0,
    };
    let (mode, effect) = match percent {
        ..=0 => (Mode::DefersAll, "always defer".to_owned()),
        100.. => (Mode::LoadsUpfront, "never defer".to_owned()),
        _ => (Mode::Threshold, format!("defer from {percent}% of the window")),
    };
    let is_clear = is_plain || is_off || is_truthy(value) || value == "force";
    Decision {
        threshold_share: (mode == Mode::Threshold).then_some(percent as f64 / 100.0),
        surprise: (!is_clear)
            .then(|| format!("{}, which Claude Code takes to mean: {effect}", describe(setting))),
        ..Decision::by(mode, setting)
    }
}

fn whole_number(text: &str) -> Option<i64> {
    let exact = text.trim().parse::<f64>().ok().filter(|number| number.fract() == 0.0);
    exact.map(|number| number as i64).or_else(|| leading_integer(text))
}

/// Deferred tools are found through the ToolSearch tool, so without it nothing is deferred.
pub fn without_search_tool(setup: &ClaudeCode) -> Option<Decision> {
    let setting = match setup.denials.tool("ToolSearch") {
        Some(denial) => Setting {
            value: Some(denial.rule.to_owned()),
            ..place("permissions.deny", denial.label, &denial.path)
        },
        None if let Some(reason) = setup.why_removed("ToolSearch") => {
            let agent = setup.main_agent();
            let setting = Setting {
                variable: Some(agent.map_or(SIMPLE, |_| "agent").to_owned()),
                value: agent.map(|agent| agent.name.clone()),
                path: agent.map(|agent| agent.page.file.path.display().to_string()),
                ..Setting::default()
            };
            return Some(Decision::new(Mode::LoadsUpfront, &setting, reason));
        }
        None if supports_tool_search(setup) => return None,
        None => {
            let setting = Setting {
                variable: Some("model".to_owned()),
                value: setup.cx.model.clone(),
                ..Setting::default()
            };
            let reason = format!("the model {} has no tool search", setting.value.as_deref()?);
            return Some(Decision::new(Mode::LoadsUpfront, &setting, reason));
        }
    };
    Some(Decision::by(Mode::LoadsUpfront, &setting))
}

fn unresolved<'l>(
    setup: &ClaudeCode,
    mut could_decide: impl Iterator<Item = &'l Resolved>,
) -> Option<Decision> {
    let unknown = could_decide.find_map(|lookup| match lookup {
        Resolved::Unknown(setting) => Some(setting.clone()),
        Resolved::Unset | Resolved::Set(..) => None,
    });
    // Deny rules add up over all the files, so a closed one may hold the rule however weak it is.
    let closed =
        setup.settings.strongest_first().find(|layer| matches!(layer.state, ReadState::Closed(_)));
    let may_deny = closed.map(|layer| Setting {
        unresolved: Some(Doubt::SourceUnreadable),
        ..place("permissions.deny", layer.label, &layer.file.path)
    });
    let setting = unknown.or(may_deny)?;
    let (name, file) = (setting.variable.as_deref()?, setting.path.as_deref()?);
    let reason = match setting.unresolved? {
        Doubt::SourcesDisagree => format!("the shell and {file} disagree on {name}"),
        Doubt::SourceUnreadable => format!("{file} cannot be read, and may set {name}"),
        Doubt::ValueUnreadable => format!("{name} in {file} is not a string"),
    };
    Some(Decision {
        basis: Basis::NoRecord,
        ..Decision::new(Mode::SettingUnresolved, &setting, reason)
    })
}

fn by_default(base_url: &Resolved) -> Decision {
    let setting = Setting { source: Some("default".to_owned()), ..Setting::default() };
    let mut reason = format!("{SEARCH} is not set, so the default stands");
    if base_url.value().is_some_and(is_gateway) {
        reason += ", which this release keeps behind a gateway";
    }
    Decision::new(Mode::DefersAll, &setting, reason)
}

fn describe(setting: &Setting) -> String {
    let place = match setting.source.as_deref().unwrap_or_default() {
        "set" => "by --set".to_owned(),
        "shell" => "in the shell".to_owned(),
        "state" => "in the state file".to_owned(),
        level => format!("in the {level} settings"),
    };
    let name = setting.variable.as_deref().unwrap_or_default();
    match setting.value.as_deref() {
        Some(rule) if name == "permissions.deny" => {
            format!("the rule {rule} denies ToolSearch {place}")
        }
        Some(host) if name == BASE_URL => format!("{name} leads to {host} {place}"),
        Some(value) => format!("{name} is {value:?} {place}"),
        None => format!("{name} is set {place}"),
    }
}
