//! The values for which the client ignores a whole settings file. 2.1.358 was asked about each.

use std::process::Command;

use serde_json::{Value, json};
use tare_tests::{Outcome, Scratch, checkout, needed};

use super::{USER_SETTINGS, listing};

/// The listing of a project whose rule is excluded by settings that also hold `more`.
fn listed_with(mut more: Value) -> Outcome {
    let scratch = Scratch::new();
    more["claudeMdExcludes"] = json!(["**/big.md"]);
    scratch.write(USER_SETTINGS, more).write("project/.claude/rules/big.md", "Prune.");
    listing(&scratch, &["--client-version", "2.1.358"])
}

fn hook(event: &str, hook: Value) -> Value {
    json!({"hooks": {event: [{"hooks": [hook]}]}})
}

#[test]
fn a_wrong_value_is_named_and_brings_back_what_the_file_kept_out() {
    for (settings, said) in [
        (json!({"cleanupPeriodDays": 0}), "`cleanupPeriodDays` must be above 0"),
        (json!({"feedbackSurveyRate": 5}), "`feedbackSurveyRate` must be at most 1"),
        (json!({"statusLine": {"command": "x"}}), "`statusLine` must have the key `type`"),
        (json!({"sandbox": {"enabled": "false"}}), "`sandbox.enabled` must be true or false"),
        (json!({"worktree": {"baseRef": "main"}}), "`worktree.baseRef` must be fresh or head"),
        (json!({"skillOverrides": {"fig": false}}), "`skillOverrides.fig` must be text in quotes"),
        (
            hook("PreToolUse", json!({"type": "command", "command": "x", "timeout": "30"})),
            "`hooks.PreToolUse.0.hooks.0.timeout` must be a number",
        ),
    ] {
        let listed = listed_with(settings);
        listed.warning(said);
        assert_ne!(listed.one("memory")["load"], "excluded", "{said}");
    }
}

#[test]
fn what_the_client_forgives_leaves_the_file_in_force() {
    for settings in [
        json!({"effortLevel": "max"}),
        json!({"cleanupPeriodDays": 30.0}),
        json!({"disabledMcpjsonServers": "fig"}),
        json!({"permissions": {"defaultMode": "manual"}}),
        hook("PostToolUse", json!({"type": "command"})),
        hook("PreToolUse", json!({"type": "prompt", "prompt": "Safe?"})),
    ] {
        assert_eq!(listed_with(settings.clone()).one("memory")["load"], "excluded", "{settings}");
    }
}

#[test]
#[ignore = "needs the pinned Claude Code in CLAUDE_BIN"]
fn the_table_of_checks_is_what_the_pinned_client_does() {
    let mut compare = Command::new("python3");
    compare.current_dir(checkout().join("scripts/observe")).env("CLAUDE_BIN", needed("CLAUDE_BIN"));
    compare.args(["-Bc", "from claude_settings import *; print(table() == TABLE.read_text())"]);
    assert_eq!(Outcome::from(compare.output().unwrap()).exits(0).stdout, "True\n");
}
