//! How Claude Code is started and reaches its model: from which app, with an account or a key,
//! and through whom. Half of an ordinary request depends on that.
//!
//! Of a key or a token we ask only whether one is set. Stored credentials are never read.

use crate::claude_code::config::ClaudeCode;
use crate::claude_code::config::switch::Switch::{self, Variable, VariableOff, VariableSet};
use crate::claude_code::servers::tool_search::NO_BETAS;

const PROVIDERS: [&str; 3] =
    ["CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"];
const ARTIFACT: &str = "CLAUDE_CODE_ARTIFACT";
pub const NO_EXTRA_TRAFFIC: Switch = VariableSet("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC");

/// A program that runs the client without a terminal, and is sent more than `claude -p` is.
#[derive(Clone, Copy, PartialEq)]
pub enum App {
    VsCode,
    Desktop,
    GitHubAction,
}

impl App {
    pub fn of(setup: &ClaudeCode) -> Option<Self> {
        Self::named(&setup.early_variable("CLAUDE_CODE_ENTRYPOINT")?)
    }

    pub fn named(entry_point: &str) -> Option<Self> {
        match entry_point {
            "claude-vscode" => Some(Self::VsCode),
            "claude-desktop" => Some(Self::Desktop),
            "claude-code-github-action" => Some(Self::GitHubAction),
            _ => None,
        }
    }
}

pub fn has_no_terminal(setup: &ClaudeCode) -> bool {
    setup.cx.headless || App::of(setup).is_some()
}

/// The variable that sends requests to Bedrock, Vertex or Foundry, if one does.
pub fn cloud(setup: &ClaudeCode) -> Option<&'static str> {
    PROVIDERS.into_iter().find(|name| setup.is_on(name))
}

/// Whether requests go out under a claude.ai account. A key wins over an account.
pub fn is_signed_in(setup: &ClaudeCode) -> bool {
    let is_set = |name| setup.variable(name).is_some();
    let has_key = is_set("ANTHROPIC_API_KEY") && !has_refused_key(setup)
        || is_set("ANTHROPIC_AUTH_TOKEN")
        || setup.setting("/apiKeyHelper").is_some_and(|helper| helper != "")
        || cloud(setup).is_some();
    // Signing in to the Console, which bills by use, saves an account too, and makes a key.
    let account = &setup.state()["oauthAccount"];
    let is_console = ["prepaid", "usage_based"].iter().any(|it| account["billingType"] == *it)
        && plan(setup).is_none();
    !has_key && (account.is_object() && !is_console || is_set("CLAUDE_CODE_OAUTH_TOKEN"))
}

/// The client asks once whether to use a key that it finds, except under `-p`.
fn has_refused_key(setup: &ClaudeCode) -> bool {
    let answers = &setup.state()["customApiKeyResponses"];
    let has = |answer: &str| answers[answer].as_array().is_some_and(|keys| !keys.is_empty());
    has("rejected") && !has("approved") && !setup.cx.headless
}

fn plan(setup: &ClaudeCode) -> Option<&str> {
    setup.state()["oauthAccount"]["organizationType"].as_str()?.strip_prefix("claude_")
}

/// The plan of the account that is in use: `pro`, `max`, `team` or `enterprise`.
pub fn subscription(setup: &ClaudeCode) -> Option<&str> {
    plan(setup).filter(|_| is_signed_in(setup))
}

/// Why the client goes without the Artifact tool, and the skills and words that come with it.
pub fn why_no_artifact(setup: &ClaudeCode) -> Option<String> {
    // Any file can turn it off, whatever a stronger one says.
    let in_settings = [("enableArtifact", false), ("disableArtifact", true)]
        .into_iter()
        .find(|(key, value)| setup.settings.strongest_first().any(|it| it.value[key] == *value))
        .map(|(key, value)| format!("the setting {key} is {value}"));
    let switches =
        [Variable("CLAUDE_CODE_DISABLE_ARTIFACT"), VariableOff(ARTIFACT), NO_EXTRA_TRAFFIC];
    let is_for_a_program = App::of(setup).map_or(setup.cx.headless, |app| app == App::GitHubAction);
    in_settings
        .or_else(|| setup.first_of(&switches))
        .or_else(|| setup.first_of(&PROVIDERS.map(Variable)))
        .or_else(|| (is_for_a_program && !setup.is_on(ARTIFACT)).then(|| "a headless run".into()))
}

/// Why the client does not ask Anthropic which of its features are switched on.
pub fn why_no_feature_flags(setup: &ClaudeCode) -> Option<String> {
    let switches = [
        NO_EXTRA_TRAFFIC,
        VariableSet("DISABLE_TELEMETRY"),
        Variable("DO_NOT_TRACK"),
        Variable("DISABLE_GROWTHBOOK"),
        Variable("CLAUDE_CODE_DISABLE_FEATURE_FLAGS"),
    ];
    setup.first_of(&switches).or_else(|| setup.first_of(&PROVIDERS.map(Variable)))
}

/// Whether the model is told how to ask an advisor. Anthropic switches that on from afar, and the
/// client keeps the answer in its state file.
pub fn has_advisor(setup: &ClaudeCode) -> bool {
    let flag = &setup.state()["cachedGrowthBookFeatures"]["tengu_sage_compass2"];
    let is_offered = flag["enabled"] == true && why_no_feature_flags(setup).is_none()
        || setup.is_on("CLAUDE_CODE_ENABLE_EXPERIMENTAL_ADVISOR_TOOL");
    let is_off = setup.is_on("CLAUDE_CODE_DISABLE_ADVISOR_TOOL") || setup.is_on(NO_BETAS);
    let is_chosen = setup.setting("/advisorModel").is_some_and(|model| model != "");
    is_chosen && is_offered && !is_off && cloud(setup).is_none()
}
