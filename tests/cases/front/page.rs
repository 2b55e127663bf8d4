//! `--format html` says what the table says, and works in a browser.

use serde_json::{Value, json};
use tare_tests::{Outcome, Scratch, checkout, needed};

use super::heavy::{agent, history, skill};

fn run(scratch: &Scratch, flags: &str) -> Outcome {
    scratch.shell(&format!("context-tare --trust {flags}"))
}

/// Two clients, a history, a warning, a server that fails, and changes since a baseline: of the
/// deferred tools of `github`, one has grown, one has shrunk and one is new.
fn changed_set_up() -> Scratch {
    let scratch = Scratch::new();
    let tool = |name: &str, words| json!({"name": name, "description": "word ".repeat(words), "inputSchema": {"type": "object"}});
    let list = |first, second, count| {
        let rest = (2..count).map(|n| tool(&format!("list_things_{n}"), 40 + n));
        let all = [tool("create_pull_request", first), tool("close_issue", second)];
        json!({"tools": Vec::from_iter(all.into_iter().chain(rest))})
    };
    let mut servers =
        json!({"github": {"command": "mock-server", "args": [scratch.path("github.json")]}});
    scratch
        .write("github.json", list(50, 90, 84))
        .write("home/.claude.json", json!({"mcpServers": servers}));
    scratch.write("project/CLAUDE.md", "Always run the linter first.\n".repeat(200));
    scratch.write("project/.cursor/rules/a.mdc", "---\nalwaysApply: true\n---\nBe brief.");
    (0..6).for_each(|n| skill(&scratch, "home/.claude", &format!("skill{n}"), "Work."));
    agent(&scratch, "project/.claude", "spare", "");
    agent(&scratch, "project/.claude", "busy", "");
    history(&scratch, &["Agent busy", "Skill skill1", "mcp__github__close_issue"]);
    run(&scratch, "--save ../baseline").exits(0);

    servers["gone"] = json!({"command": "no-such-program"});
    scratch
        .write("github.json", list(150, 10, 85))
        .write("home/.claude.json", json!({"mcpServers": servers}));
    scratch.write("project/.claude/agents/odd.md", "No front matter.");
    scratch
}

const FLAGS: &str = "--usage --plan plan.json --baseline ../baseline";

fn data(page: &str) -> Value {
    let (_, json) = page.split_once(r#"type="application/json">"#).unwrap();
    serde_json::from_str(json.split_once("</script>").unwrap().0).unwrap()
}

fn letters(text: &str) -> String {
    text.chars().filter(|it| it.is_alphanumeric()).collect()
}

fn strings(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(all) => all.iter().map(strings).collect(),
        Value::Object(all) => {
            all.iter().filter(|it| it.0 != "tone").map(|it| strings(it.1)).collect()
        }
        _ => String::new(),
    }
}

#[test]
fn the_page_has_the_tables_figures_warnings_plan_and_changes() {
    let mut scratch = changed_set_up();
    scratch.env("COLUMNS", "120");
    let show = |format| run(&scratch, &format!("{FLAGS} --format {format}"));
    let (sheets, table) =
        (data(&show("html").stdout)["sheets"].take(), show("table --top 100").stdout);

    // Every block of the table is on the page, but for the lists of items, which the map replaces.
    let page = letters(&strings(&sheets));
    let blocks = table.split("\n\n").map(|it| it.rsplit('─').next().unwrap());
    let is_of_items = |block: &&str| {
        let head = block.trim_start().lines().next().unwrap();
        head.contains("  Per request  ") && !head.starts_with("Changed")
    };
    let blocks = Vec::from_iter(blocks.filter(|it| !is_of_items(it)));
    // The page leaves out why a server failed, since that may quote the server.
    assert!(page.contains(&letters("server gone was not measured")));
    let others = blocks.iter().filter(|block| !block.contains("no-such-program"));
    for line in others.flat_map(|block| block.lines()).filter(|it| !it.contains('…')) {
        assert!(page.contains(&letters(line)), "the page lacks: {line}");
    }
    for heading in ["Saves", "Changed", "Warnings", "Not measured", "Bill", "Advice"] {
        assert!(blocks.iter().any(|it| it.trim_start().starts_with(heading)), "{heading}: {table}");
    }

    // The boxes add up to the totals of the records.
    let totals = show("ndjson").all("total");
    assert_eq!(totals.len(), 2);
    for (sheet, total) in sheets.as_array().unwrap().iter().zip(totals) {
        let entries = sheet["entries"].as_array().unwrap().iter();
        let sum: f64 = entries.map(|entry| entry["sizes"][0].as_f64().unwrap()).sum();
        assert_eq!(Some(sum), total["whole_request"].as_f64().or(total["per_request"].as_f64()));
    }
    assert!(strings(&sheets[1]["lead"]).contains("own prompt and tools are not counted"));
}

#[test]
fn the_page_calls_unused_only_what_enough_history_shows_to_be() {
    let scratch = changed_set_up();
    let unused = |flags| {
        let sheets = data(&run(&scratch, &format!("{flags} --format html")).stdout);
        let entries = sheets["sheets"][0]["entries"].as_array().unwrap().iter();
        Vec::from_iter(entries.filter(|it| it["is_unused"] == true).map(|it| strings(&it["name"])))
    };
    let names = unused("--usage");
    let has = |name: &str| names.iter().any(|it| it.split(' ').next() == Some(name));
    assert!(has("spare") && has("skill2") && has("github/create_pull_request"), "{names:?}");
    assert!(
        !["Agent", "Skill", "busy", "skill1", "github/close_issue"].into_iter().any(has),
        "{names:?}"
    );
    assert_eq!(unused("--usage --days 1"), [""; 0]);
}

/// Runs one of the scripts in tests/browser on a page.
pub fn browse(scratch: &Scratch, script: &str, page: &str) {
    scratch.write_bytes("page.html", page.as_bytes());
    let mut node = scratch.isolated("node".as_ref());
    node.env("NODE_PATH", needed("TARE_BROWSER_MODULES"));
    node.envs(std::env::vars().filter(|(name, _)| name == "TARE_SCREENSHOTS"));
    node.arg(checkout().join("tests/browser").join(script)).arg(scratch.path("page.html"));
    Outcome::from(node.output().unwrap()).exits(0);
}

#[test]
#[ignore = "needs Chromium, and playwright-core in TARE_BROWSER_MODULES"]
fn a_reader_finds_their_way_around_the_page() {
    let scratch = changed_set_up();
    let page = run(&scratch, &format!("{FLAGS} --format html --with-text")).stdout;
    browse(&scratch, "reading.cjs", &page);
}

#[test]
#[ignore = "needs Chromium, and playwright-core in TARE_BROWSER_MODULES"]
fn the_page_of_past_sessions_has_a_map_and_a_bar_for_each_day() {
    let mut records = vec![json!({"kind": "begin", "by": "test", "format": 1})];
    for (session, day, scale) in [("a", "01", 1.0), ("b", "04", 3.0)] {
        let date = format!("2026-12-{day}T10:00:00Z");
        records.push(json!({
            "kind": "turn", "client": "claude-code", "session": session, "date": date,
            "billed": 10_000, "dollars": 10.0 * scale,
        }));
        for (cause, name, share) in [
            ("client", "Bash", 2),
            ("result", "Read", 5),
            ("result", "Grep", 4),
            ("unexplained", "", -1),
        ] {
            records.push(json!({
                "kind": "spend", "client": "claude-code", "session": session, "cause": cause,
                "name": Some(name).filter(|it| !it.is_empty()), "tokens": share * 1000, "requests": 1,
                "carried": share * 1000, "dollars": f64::from(share) * scale,
            }));
        }
    }
    records.push(json!({"kind": "end", "by": "test"}));
    let (scratch, stream) =
        (Scratch::new(), String::from_iter(records.iter().map(|it| format!("{it}\n"))));
    browse(
        &scratch,
        "spent.cjs",
        &scratch.run("verdict", &["--format=html"], stream).exits(0).stdout,
    );
}
