//! What an account, an organisation or a provider changes. Each value was seen on 2.1.358.

use serde_json::{Value, json};
use tare_tests::{Outcome, Scratch};

fn listed(scratch: &Scratch, flags: &[&str]) -> Outcome {
    scratch.run("agent-listing", &[&["--client", "claude-code"], flags].concat(), "").exits(0)
}

fn sent(outcome: &Outcome, kind: &str) -> Vec<Value> {
    let items = outcome.all(kind).into_iter().filter(|item| item["load"] != "excluded");
    items.map(|item| item["text"]["upfront"].clone()).collect()
}

fn page(name: &str, description: &str) -> String {
    format!("---\nname: {name}\ndescription: {description}\n---\nBody.\n")
}

#[test]
fn the_signed_in_accounts_skills_are_listed_under_its_scope() {
    let scratch = Scratch::new();
    scratch.write(
        "home/.claude.json",
        json!({"oauthAccount": {"organizationUuid": "o", "accountUuid": "a"}}),
    );
    for (folder, name) in [("o_a", "fig"), ("o_a", "pear"), ("x_y", "plum")] {
        scratch.write(
            &format!("home/.claude/skills/synced/{folder}/{name}/SKILL.md"),
            page(name, "Dries <it>."),
        );
    }
    scratch.write("home/.claude/settings.json", json!({"skillOverrides": {"pear": "off"}}));
    scratch.write("project/.claude/settings.json", json!({"syncClaudeAiSkills": false}));
    let outcome = listed(&scratch, &[]);
    assert_eq!(sent(&outcome, "skill"), ["- anthropic-skills:fig: Dries &lt;it&gt;."]);
    assert_eq!(outcome.named("skill", "anthropic-skills:fig")["scope"], "account");
    scratch.write("home/.claude/settings.json", json!({"syncClaudeAiSkills": false}));
    assert!(sent(&listed(&scratch, &[]), "skill").is_empty());
}

#[test]
fn served_settings_take_the_place_of_managed_files_unless_there_is_a_gateway() {
    let scratch = Scratch::new();
    scratch
        .write("home/.claude/remote-settings.json", json!({"model": "sonnet"}))
        .write("managed/managed-settings.json", json!({"claudeMd": "From a file."}));
    let seen = |flags: &[&str]| {
        let outcome = listed(&scratch, flags);
        json!([outcome.one("client")["model"], sent(&outcome, "memory")])
    };
    assert_eq!(seen(&[]), json!(["claude-sonnet-5-6", []]));
    let gateway = ["--set", "ANTHROPIC_BASE_URL=http://localhost:1"];
    assert_eq!(seen(&gateway), json!(["claude-opus-5-6", ["From a file."]]));
}

#[test]
fn a_macos_profile_makes_a_lower_bound() {
    let scratch = Scratch::new();
    scratch.write("Library/Managed Preferences/com.anthropic.claudecode.plist", "");
    // The managed folder is taken by its real path.
    scratch.write("Library/Application Support/ClaudeCode/CLAUDE.md", "");
    std::fs::remove_dir(scratch.path("managed")).unwrap();
    scratch.link("managed", "Library/Application Support/ClaudeCode");
    assert_eq!(listed(&scratch, &[]).warning(".plist")["floor"], true);
}

#[test]
fn each_provider_has_its_own_default_models() {
    for (provider, more, model, window) in [
        ("BEDROCK", "AWS_REGION=us-east-1", "us.anthropic.claude-opus-5-6", 1_000_000),
        ("BEDROCK", "AWS_REGION=eu-west-1", "eu.anthropic.claude-opus-5-5", 1_000_000),
        (
            "BEDROCK",
            "ANTHROPIC_MODEL=haiku",
            "us.anthropic.claude-haiku-4-5-20251001-v1:0",
            200_000,
        ),
        ("VERTEX", "ANTHROPIC_MODEL=haiku", "claude-haiku-4-5@20251001", 200_000),
        ("FOUNDRY", "ANTHROPIC_MODEL=", "claude-sonnet-5-6", 1_000_000),
        ("FOUNDRY", "ANTHROPIC_MODEL=opus", "claude-opus-5-6", 1_000_000),
    ] {
        let switch = format!("CLAUDE_CODE_USE_{provider}=1");
        let client = listed(&Scratch::new(), &["--set", &switch, "--set", more]).one("client");
        assert_eq!(json!([client["model"], client["context_window"]]), json!([model, window]));
    }
}

#[test]
fn a_value_that_a_later_release_may_accept_keeps_the_file_and_makes_a_lower_bound() {
    let scratch = Scratch::new();
    scratch.write(
        "home/.claude/settings.json",
        json!({"model": "sonnet", "permissions": {"defaultMode": "laterMode"}}),
    );
    for (flags, is_kept) in [
        (&["--client-version", "2.1.400"][..], true),
        (&[], true),
        (&["--client-version", "2.1.358"], false),
    ] {
        let outcome = listed(&scratch, flags);
        assert_eq!(outcome.one("client")["model"] == "claude-sonnet-5-6", is_kept, "{flags:?}");
        assert_eq!(outcome.warning("defaultMode")["floor"] == true, is_kept, "{flags:?}");
    }
}

#[test]
fn a_count_may_be_written_with_a_fraction_of_zero() {
    let scratch = Scratch::new();
    scratch
        .write("home/.claude/settings.json", r#"{"skillListingMaxDescChars": 4.0}"#)
        .write("home/.claude/skills/fig/SKILL.md", page("fig", "Dries figs."));
    assert_eq!(sent(&listed(&scratch, &[]), "skill"), ["- fig: Dri…"]);
}

#[test]
fn of_two_agents_with_one_name_the_later_path_wins() {
    let scratch = Scratch::new();
    for (file, name) in
        [("a", "t"), ("B", "t"), ("q/x", "v"), ("q-z", "v"), ("q0", "w"), ("q/y", "w")]
    {
        scratch.write(&format!("project/.claude/agents/{file}.md"), page(name, file));
    }
    let expected = ["t: a", "v: q/x", "w: q0"].map(|it| format!("- {it} (Tools: All tools)"));
    assert_eq!(sent(&listed(&scratch, &[]), "agent"), expected);
}

#[test]
fn a_folder_of_plugins_loads_each_that_has_a_manifest() {
    let scratch = Scratch::new();
    let workflow = r#"export const meta = {name: "w", description: "Sorts <b>."}"#;
    scratch
        .write("project/kits/a/.claude-plugin/plugin.json", json!({"name": "pa"}))
        .write("project/kits/a/workflows/w.js", workflow)
        .write("project/kits/a/skills/s/SKILL.md", page("s", "Sorts."))
        .write("project/kits/b/skills/s/SKILL.md", page("s", "Has no manifest."));
    let outcome = listed(&scratch, &["--plugin-dir", "kits"]);
    assert_eq!(sent(&outcome, "skill"), ["- pa:w: Sorts &lt;b&gt;.", "- pa:s: Sorts."]);
    assert_eq!(listed(&scratch, &["--plugin-dir", "."]).warning("no plugin.json")["floor"], true);
}

#[test]
fn in_the_desktop_app_its_servers_are_the_clients_too() {
    let scratch = Scratch::new();
    let servers = json!({"mcpServers": {"fig": {"command": "false"}}});
    scratch.write("home/.config/Claude/claude_desktop_config.json", servers);
    let servers = |entry: &str| {
        let flags =
            ["--client", "claude-code", "--set", &format!("CLAUDE_CODE_ENTRYPOINT={entry}")];
        scratch.run("mcp-capture", &flags, "").all("server").len()
    };
    assert_eq!([servers("cli"), servers("claude-desktop")], [0, 1]);
}
