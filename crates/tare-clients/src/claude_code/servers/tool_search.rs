//! Decides whether Claude Code defers tools, and names the setting that decides it.

use tare_setup::files::settings::ReadState;
use tare_stream::{Basis, Doubt, Mode, Setting};

use crate::claude_code::config::env_lookup::{Resolved, look_up, named, place};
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
    fn new(mode: Mode, setting: Setting, reason: String) -> Self {
        Self {
            mode,
            setting,
            reason,
            basis: Basis::Observed,
            threshold_share: None,
            surprise: None,
        }
    }

    fn by(mode: Mode, setting: &Setting) -> Self {
        Self::new(mode, setting.clone(), describe(setting))
    }
}

pub fn decide(setup: &ClaudeCode, strict: bool) -> Decision {
    let [search, no_betas, base_url] = VARIABLES.map(|name| look_up(setup, name, strict));
    let mut stated = match &search {
        Resolved::Set(value, setting) => Some(interpret(value, setting, strict)),
        Resolved::Unset | Resolved::Unknown(_) => None,
    };
    let is_forced = matches!(&search, Resolved::Set(value, setting)
        if value == "force" && setting.source.as_deref() == Some("managed"));

    // Any one cause of loading up front is enough, so each is tried before any doubt.
    if let Resolved::Set(value, setting) = &no_betas
        && is_truthy(value)
        && !is_forced
    {
        return Decision::by(Mode::LoadsUpfront, setting);
    }
    if let Some(stated) = stated.take_if(|stated| stated.mode == Mode::LoadsUpfront) {
        return stated;
    }
    let gateway = match &base_url {
        Resolved::Set(url, setting) if is_gateway(url) => Some(setting),
        _ => None,
    };
    let gateway_matters = stated.is_none() && !setup.rule(&DEFERS_BEHIND_GATEWAY);
    let basis = releases::basis(&DEFERS_BEHIND_GATEWAY, setup.version);
    let by_gateway = gateway.filter(|_| gateway_matters && matches!(search, Resolved::Unset));
    let could_decide = [&search, &no_betas].into_iter().chain(gateway_matters.then_some(&base_url));
    without_search_tool(setup)
        .or(by_gateway.map(|it| Decision { basis, ..Decision::by(Mode::LoadsUpfront, it) }))
        .or_else(|| unresolved(setup, could_decide))
        .or(stated)
        .unwrap_or_else(|| by_default(gateway.is_some()))
}

fn interpret(value: &str, setting: &Setting, strict: bool) -> Decision {
    let number = value.strip_prefix("auto:");
    let is_percent =
        |text: &str| text.parse::<u8>().is_ok_and(|n| n <= 100 && n.to_string() == text);
    let is_plain = ["true", "false", "auto"].contains(&value) || number.is_some_and(is_percent);
    if strict && !is_plain {
        let reason =
            format!("{}, which is not true, false, auto or auto:0 to auto:100", describe(setting));
        return Decision::new(Mode::SettingUnrecognized, setting.clone(), reason);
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
    if let Some(denial) = setup.denials.tool("ToolSearch") {
        let rule = place("permissions.deny", denial.label, &denial.path);
        return Some(Decision::by(
            Mode::LoadsUpfront,
            &Setting { value: Some(denial.rule.clone()), ..rule },
        ));
    }
    let (setting, reason) = match (setup.why_removed("ToolSearch"), setup.main_agent()) {
        (Some(reason), Some(agent)) => {
            let path = Some(agent.page.file.path.display().to_string());
            (Setting { value: Some(agent.name.clone()), path, ..named("agent") }, reason)
        }
        (Some(reason), None) => (named(SIMPLE), reason),
        (None, _) => {
            let model = setup.cx.model.clone().filter(|_| !supports_tool_search(setup))?;
            let reason = format!("the model {model} has no tool search");
            (Setting { value: Some(model), ..named("model") }, reason)
        }
    };
    Some(Decision::new(Mode::LoadsUpfront, setting, reason))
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
    let decision = Decision::new(Mode::SettingUnresolved, setting, reason);
    Some(Decision { basis: Basis::NoRecord, ..decision })
}

fn by_default(is_behind_gateway: bool) -> Decision {
    let setting = Setting { source: Some("default".to_owned()), ..Setting::default() };
    let remark = if is_behind_gateway { ", which this release keeps behind a gateway" } else { "" };
    let reason = format!("{SEARCH} is not set, so the default stands{remark}");
    Decision::new(Mode::DefersAll, setting, reason)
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
