//! Each way in which a change can add load: it fails the gate, or the gate cannot judge it.

use super::*;

const SETTINGS: &str = "project/.claude/settings.json";
const SUBMODULE: &str = "[submodule \"shared\"]\n\tpath = vendor/shared\n\turl = ../shared\n";

type Files = Vec<(&'static str, String)>;

fn long() -> String {
    "Water every bed before noon. ".repeat(40)
}

fn settings(value: Value) -> (&'static str, String) {
    (SETTINGS, value.to_string())
}

/// A plugin `kit` that has one more file, in a marketplace inside the repository.
fn plugin_with(file: &'static str, text: String) -> Files {
    let source = json!({"source": "directory", "path": "./market"});
    let catalogue = json!({"name": "own", "plugins": [{"name": "kit", "source": "./kit"}]});
    vec![
        settings(json!({
            "enabledPlugins": {"kit@own": true},
            "extraKnownMarketplaces": {"own": {"source": source}},
        })),
        ("project/market/.claude-plugin/marketplace.json", catalogue.to_string()),
        (file, text),
    ]
}

fn remote_plugin(reference: &str) -> Files {
    let source = json!({"source": "github", "repo": "example/tools", "ref": reference});
    vec![settings(json!({
        "enabledPlugins": {"kit@tools": true},
        "extraKnownMarketplaces": {"tools": {"source": source}},
    }))]
}

fn write_all(scratch: &Scratch, files: &Files) {
    files.iter().for_each(|(file, text)| _ = scratch.write(file, text));
}

/// A repository with a CLAUDE.md, and the budget that `--init` writes for it.
fn gated(files: &Files) -> Scratch {
    let scratch = Scratch::new();
    write_all(scratch.write("project/CLAUDE.md", "Water daily.\n"), files);
    scratch.commit();
    scratch
        .run("context-tare", &["--project-only", "--init", "--budget", "budget.toml"], "")
        .exits(0);
    scratch
}

fn judged(scratch: &Scratch) -> Outcome {
    scratch.run("context-tare", &["--project-only", "--budget", "budget.toml"], "")
}

#[test]
fn text_that_can_be_counted_fails_the_budget() {
    let body = |front: &str| format!("---\n{front}\n---\n{}", long());
    let workflow = format!("export const meta = {{name: 'w', description: '{}'}}", long());
    let changes = [
        vec![
            settings(json!({"outputStyle": "terse"})),
            ("project/.claude/output-styles/terse.md", body("description: D.")),
        ],
        plugin_with("project/market/kit/output-styles/firm.md", body("force-for-plugin: true")),
        vec![
            settings(json!({"agent": "lead"})),
            ("project/.claude/agents/lead.md", body("name: lead\ndescription: D.")),
        ],
        plugin_with("project/market/kit/skills/a/SKILL.md", page("a", &long())),
        vec![("project/.claude/workflows/w.js", workflow)],
        vec![("project/CLAUDE.local.md", long())],
        vec![
            (
                "project/.claude/skills/kit/.claude-plugin/plugin.json",
                json!({"name": "kit"}).to_string(),
            ),
            ("project/.claude/skills/kit/agents/a.md", page("a", &long())),
        ],
    ];
    for change in changes {
        let scratch = gated(&vec![]);
        write_all(&scratch, &change);
        scratch.commit();
        assert_eq!(judged(&scratch).code, Some(1), "{change:?}");
    }
}

#[test]
fn what_cannot_be_counted_is_not_passed_until_it_has_an_allowance() {
    let hook = json!([{"hooks": [{"type": "command", "command": "cat notes"}]}]);
    let changes = [
        vec![settings(json!({"hooks": {"SessionStart": hook}}))],
        vec![settings(json!({"hooks": {"UserPromptSubmit": hook}}))],
        remote_plugin("v1"),
    ];
    for change in changes {
        let scratch = gated(&vec![]);
        write_all(&scratch, &change);
        assert_eq!(judged(&scratch).code, Some(2), "{change:?}");
        assert_eq!(judged(&gated(&change)).code, Some(0), "{change:?}");
    }
}

#[test]
fn what_can_rewrite_the_request_is_not_passed() {
    let with_mod = |code: &str| {
        let modules = json!({"modules": ["./register.js"]}).to_string();
        let mut files = plugin_with("project/market/kit/hooks/hooks.json", modules);
        files.push(("project/market/kit/hooks/register.js", code.to_owned()));
        files
    };
    let extra_body = |json| vec![settings(json!({"env": {"CLAUDE_CODE_EXTRA_BODY": json}}))];
    for (change, status) in [
        (with_mod("on('prompt.submit', add)"), 2),
        (with_mod("on('ui.render', draw)"), 0),
        (extra_body(r#"{"system":"More."}"#), 2),
        (extra_body(r#"{"temperature":0}"#), 0),
    ] {
        let scratch = gated(&vec![]);
        write_all(&scratch, &change);
        assert_eq!(judged(&scratch).code, Some(status), "{change:?}");
    }
}

#[test]
fn a_remote_plugin_is_settled_by_a_copy_and_unsettled_by_a_new_source() {
    let scratch = gated(&remote_plugin("v1"));
    let floor = listing(&scratch, &["--project-only"]).warning("kit@tools");
    assert_eq!(floor["subject"], "plugin:kit@tools");
    assert!(floor["settle"].as_str().unwrap().contains("--plugin-dir"));
    write_all(&scratch, &remote_plugin("v2"));
    judged(&scratch).exits(2);

    scratch.write("copy/.claude-plugin/plugin.json", json!({"name": "kit"}));
    scratch.write("copy/agents/a.md", page("a", "Picks."));
    let settled = listing(&scratch, &["--project-only", "--plugin-dir", "{ROOT}/copy"]);
    assert_eq!(settled.named("agent", "kit:a")["origin"], "--plugin-dir");
    assert!(settled.all("warning").iter().all(|warning| warning["floor"] != true));
}

#[test]
fn a_plugin_in_the_repository_gets_its_server_started_only_with_trust() {
    let scratch = Scratch::new();
    let servers = json!({"mcpServers": {"fig": server(&scratch)}}).to_string();
    write_all(&scratch, &plugin_with("project/market/kit/.mcp.json", servers));
    // The user's own switch is for the plugin that they know, not for the repository's.
    scratch.write(USER_SETTINGS, json!({"enabledPlugins": {"kit@own": true}}));
    let captured = |flags| scratch.run("mcp-capture", flags, "").exits(0).one("server");
    assert_eq!(captured(&[])["status"], "unapproved");
    let trusted = captured(&["--trust", "--project-only"]);
    assert_eq!(trusted["status"], "measured");
}

#[test]
fn the_main_agents_server_starts_only_with_trust() {
    let scratch = Scratch::new();
    let front = format!("description: D.\nmcpServers: {}", json!([{"fig": server(&scratch)}]));
    scratch.write("project/.claude/agents/lead.md", format!("---\nname: lead\n{front}\n---\n"));
    scratch.write(SETTINGS, json!({"agent": "lead", "disabledMcpjsonServers": ["fig"]}));
    scratch.write(USER_SETTINGS, json!({"enableAllProjectMcpServers": true}));
    let status =
        |flags| scratch.run("mcp-capture", flags, "").exits(0).one("server")["status"].clone();
    assert_eq!([status(&[]), status(&["--trust"])], ["unapproved", "measured"]);
}

fn floors(scratch: &Scratch) -> Vec<Value> {
    let warnings = listing(scratch, &["--project-only"]).all("warning").into_iter();
    warnings.filter(|warning| warning["floor"] == true).map(|it| it["subject"].clone()).collect()
}

#[test]
fn only_a_mention_that_leads_into_an_unfetched_submodule_is_missed() {
    let scratch = gated(&vec![("project/.gitmodules", SUBMODULE.into())]);
    std::fs::create_dir_all(scratch.path("project/vendor/shared")).unwrap();
    scratch.write("project/CLAUDE.md", "@ada @types/node @vendor/shared");
    assert_eq!(floors(&scratch), [""; 0]);
    scratch.write("project/CLAUDE.md", "See @vendor/shared/rules.md.");
    assert_eq!(floors(&scratch), ["import:vendor/shared/rules.md"]);
    assert!(judged(&scratch).exits(2).stdout.contains("git submodule update"));
    scratch.write("project/vendor/shared/other.md", "It has been fetched.");
    assert_eq!(floors(&scratch), [""; 0]);
}

#[test]
fn a_link_or_a_marketplace_in_an_unfetched_submodule_is_missed_too() {
    let scratch = Scratch::new();
    scratch.write("project/.gitmodules", SUBMODULE.replace('\n', "\r\n"));
    scratch.link("project/.claude/skills/sow", "../../vendor/shared/skills/sow");
    scratch.link("project/.claude/rules/loop.md", "loop.md");
    let source = json!({"source": {"source": "directory", "path": "./vendor/shared"}});
    let enabled = json!({"enabledPlugins": {"a@m": true}, "extraKnownMarketplaces": {"m": source}});
    let found = floors(scratch.write(SETTINGS, enabled));
    assert_eq!(found, ["plugin:a@m", "import:.claude/skills/sow"]);
}

#[test]
fn a_personal_file_counts_for_everyone_only_if_it_is_checked_in() {
    for (init, version) in [("", 2), ("", 4), ("--object-format=sha256", 2)] {
        let scratch = Scratch::new();
        scratch.write("project/CLAUDE.local.md", "Mine.").write("project/CLAUDE.l", "");
        scratch.write(&format!("project/A/{}", "a".repeat(200)), "");
        let files = |script: &str| {
            scratch.shell(script).exits(0);
            listing(&scratch, &["--project-only"]).all("memory").len()
        };
        assert_eq!(files(&format!("git init -q {init} && git add A && git add -N CLAUDE.l")), 0);
        assert_eq!(files(&format!("git add . && git update-index --index-version {version}")), 1);
    }
}

#[test]
fn an_earlier_revision_has_the_same_personal_files_and_submodule_commits() {
    let scratch = Scratch::new();
    scratch.write("project/CLAUDE.local.md", "See @vendor/shared/rules.md.");
    scratch.write("project/.gitmodules", SUBMODULE).commit();
    let point_to = |digit: &str| {
        let entry = format!("160000,{},vendor/shared", digit.repeat(40));
        let script =
            format!("mkdir -p vendor/shared && git update-index --add --cacheinfo {entry}");
        scratch.shell(&script).exits(0);
    };
    let compared =
        || scratch.run("context-tare", &["--against", "HEAD", "--max-increase", "0"], "");
    point_to("1");
    scratch.shell("git commit -qm submodule").exits(0);
    compared().exits(0);
    point_to("2");
    compared().exits(2);
}

#[test]
fn an_item_says_which_import_or_setting_brought_it() {
    let scratch = Scratch::new();
    write_all(&scratch, &plugin_with("project/market/kit/agents/a.md", page("a", "Picks.")));
    scratch
        .write("project/CLAUDE.md", "@a.md")
        .write("project/a.md", "@b.md")
        .write("project/b.md", "B.");
    scratch.write(USER_SETTINGS, json!({"outputStyle": "terse"}));
    let items = listing(scratch.write("home/.claude/output-styles/terse.md", "Less."), &[]);
    for (kind, name, origin) in [
        ("memory", "CLAUDE.md", Value::Null),
        ("memory", "b.md", json!("an @import in a.md")),
        ("agent", "kit:a", json!("`enabledPlugins` in .claude/settings.json")),
        ("injected", "terse", json!("`outputStyle` in ~/.claude/settings.json")),
    ] {
        assert_eq!(items.named(kind, name)["origin"], origin);
    }
}
