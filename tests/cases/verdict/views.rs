//! `--by`, `--inspect` and `--format html`.

use super::*;

/// The usual items, and a plugin with a skill of 30 and a deferred tool of 200.
fn with_plugin() -> Vec<Value> {
    let from_kit = |item| with(item, json!({"plugin": "kit@team", "scope": "plugin"}));
    let own = with(item("builtin", "Bash", 700), json!({"of": "tool"}));
    usual_and([
        from_kit(item("skill", "kit:ship", 30)),
        from_kit(tool("k/c", 200, "deferred")),
        own,
    ])
}

fn groups(records: &[Value], flags: &str) -> Value {
    let all = judge(records, flags).exits(0).all("group");
    all.iter().map(|it| json!([it["name"], it["per_request"], it["fully_loaded"]])).collect()
}

#[test]
fn groups_add_up_and_rank_by_what_each_request_pays() {
    for (flags, expected) in [
        ("--by plugin", json!([["(no plugin)", 104, 1000], ["kit@team", 34, 230]])),
        ("--by scope", json!([["(no scope)", 104, 1000], ["plugin", 34, 230]])),
        ("--by server", json!([["(no server)", 80, 80], ["s", 54, 950], ["k", 4, 200]])),
        ("--by kind", json!([["tool", 58, 1150], ["agent", 50, 50], ["skill", 30, 30]])),
    ] {
        assert_eq!(groups(&with_plugin(), flags), expected, "{flags}");
    }
    assert_eq!(
        groups(&with_plugin(), "--by plugin --builtin")[0],
        json!(["(the client)", 700, 700])
    );
}

#[test]
fn groups_are_in_the_table_the_sheet_and_the_markdown() {
    for (format, line) in [
        ("table", "kit@team 2 items 34 230"),
        ("csv", "claude-code,plugin,,kit@team,,claude,34,230,34,34,230,230,kit@team,"),
        ("markdown", "| kit@&#8288;team | 2 items | 34 | 230 |"),
    ] {
        let text = judge(&with_plugin(), &format!("--by plugin --format {format}")).exits(0).stdout;
        assert!(Vec::from_iter(text.split_whitespace()).join(" ").contains(line), "{text}");
    }
}

#[test]
fn a_plugin_whose_server_failed_is_not_said_to_cost_nothing() {
    let dead = with(server("dead", "failed"), json!({"plugin": "gone@team"}));
    let outcome = judge(&usual_and([dead]), "--by plugin");
    assert_eq!(outcome.named("group", "gone@team")["floor"], true);
    assert_eq!(outcome.named("group", "(no plugin)")["floor"], false);
}

#[test]
fn inspect_gives_a_tools_text_its_parts_and_the_file_that_brought_it() {
    let scratch = Scratch::with_sample();
    let properties = json!({"tree": {"type": "string"}, "n": {}});
    let schema = json!({"type": "object", "properties": properties});
    let tools =
        json!({"tools": [{"name": "prune", "description": "Prunes.", "inputSchema": schema}]});
    scratch.write("project/servers/tickets.json", tools);
    for name in ["tickets/prune", "prune", "mcp__tickets__prune"] {
        let found =
            scratch.run("context-tare", &["--trust", "--unit=utf16", "--inspect", name], "");
        let found = found.exits(0).one("inspect");
        assert_eq!(found["split"]["description"], "Prunes.".len());
        let sizes = json!({"tree": r#""tree":{"type":"string"}"#.len(), "n": r#""n":{}"#.len()});
        assert_eq!(found["properties"], sizes);
        assert!(found["text"]["upfront"].as_str().unwrap().contains(r#""description":"Prunes.""#));
        assert!(found["why"].to_string().contains("project/.mcp.json"), "{found}");
    }
}

#[test]
fn inspect_names_the_import_that_brought_a_file() {
    let scratch = Scratch::new();
    scratch.write("project/CLAUDE.md", "@more.md").write("project/more.md", "One\n\x1b[2Jtwo");
    let shown = scratch.shell("context-tare --inspect more.md --format table").exits(0).stdout;
    assert!(
        shown.contains("CLAUDE.md") && shown.contains("    One\n    \\u{1b}[2Jtwo\n"),
        "{shown}"
    );
}

#[test]
fn inspect_helps_with_a_wrong_name_and_leaves_the_gate_alone() {
    let records = usual_and([tool("t/a", 5, "upfront")]);
    judge(&records, "--inspect helpr").exits(2).complains("did you mean helper?");
    judge(&records, "--inspect a").exits(2).complains("choose from s/a, t/a");
    judge(&records, "--inspect s").exits(2).complains("brings: s/a, s/b");
    judge(&records, "--inspect s/a --format csv").exits(2).complains("--format table");
    judge(&records, "--inspect s/a --max 1").exits(1).one("inspect");
}

#[test]
fn the_page_holds_text_only_when_asked_and_never_what_was_typed_or_a_servers_error() {
    let said = |item, text| with(item, json!({"text": {"upfront": text}}));
    let dead = with(server("dead", "failed"), json!({"reason": "stderr: swordfish"}));
    let items = [said(item("skill", "x", 9), "quince"), said(item("message", "user", 9), "medlar")];
    let records = usual_and(items.into_iter().chain([dead]));
    for (flags, has_text) in [("--format html", false), ("--format html --with-text", true)] {
        let page = judge(&records, flags).exits(0).stdout;
        assert_eq!(page.contains("quince"), has_text);
        assert!(!page.contains("medlar") && !page.contains("swordfish") && page.contains("dead"));
    }
}

/// 5,000 items, of which the heaviest has markup in its name, with uses and a baseline.
#[test]
#[ignore = "needs Chromium, and playwright-core in TARE_BROWSER_MODULES"]
fn the_page_works_in_chromium() {
    const MARKUP: &str = "</script><img src=x onerror=alert(1)><!--";
    let many = (0..4997).map(|n| tool(&format!("s{}/t{n}", n % 40), 10 + n * n % 97, "deferred"));
    let mut records = vec![posture("defers-all"), item("agent", "helper", 50)];
    records.extend(many.chain([item("skill", "old", 70)]));
    let scratch = Scratch::new();
    judge_in(&scratch, &records, "--save baseline").exits(0);

    let used =
        |of, name| json!({"kind": "usage", "client": CLIENT, "of": of, "name": name, "count": 7});
    records.pop();
    records.extend([item("skill", MARKUP, 9000), item("skill", "new", 3000)]);
    records.extend([used("requests", None), used("agent", Some("helper"))]);
    let page = judge_in(&scratch, &records, "--format html --baseline baseline").exits(0).stdout;
    crate::front::page::browse(&scratch, "treemap.cjs", &page);
}
