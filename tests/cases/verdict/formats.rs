//! The table, CSV, Markdown and the badge.

use super::*;

const HOSTILE: &str = "=1+1|<img src=x>[a](b)@all\u{1b}[2J\n\u{202e}";

fn crowded() -> Vec<Value> {
    let many = (0..300)
        .map(|number| tool(&format!("server{}/t{number}", number % 30), 100 + number, "deferred"));
    let odd = [
        tool(&format!("検索サーバー/{}", "長い名前".repeat(30)), 90_000, "upfront"),
        tool(&format!("{HOSTILE}/{}", "x".repeat(5000)), 80_000, "deferred"),
        with(tool("s/denied", 5, "excluded"), json!({"reason": "a rule denies it"})),
        with(server("dead", "failed"), json!({"reason": HOSTILE})),
        with(item("memory", "AGENTS.md", 10), json!({"client": "unknown"})),
    ];
    usual_and(many.chain(odd))
}

#[test]
fn a_crowded_table_fits_the_terminal_and_obeys_nobody() {
    for columns in [60, 80, 120] {
        let mut scratch = Scratch::new();
        scratch.env("COLUMNS", &columns.to_string());
        let outcome = judge_in(&scratch, &crowded(), "--format table --verbose --max 5").exits(1);
        let width = |line: &str| line.chars().map(|c| if c >= '\u{3000}' { 2 } else { 1 }).sum();
        assert_eq!(outcome.stdout.lines().map(width).max(), Some(columns), "{}", outcome.stdout);
        assert!(outcome.stdout.lines().count() < 120);
        assert!(!(outcome.stdout + &outcome.stderr).contains(['\u{1b}', '\u{202e}']));
    }
}

#[test]
fn the_table_says_what_the_totals_leave_out() {
    let mut records = crowded();
    let own = json!({"system_prompt": 2348, "source": "its own estimate"});
    let more =
        json!({"reason": "it is the default", "own_cost": own, "unseen": ["what hooks inject"]});
    records[0] = with(posture("defers-all"), more);
    records.push(json!({"kind": "warning", "client": CLIENT, "message": "mind the comma"}));
    let table = judge(&records, "--format table --verbose").stdout;
    for said in [
        "Claude Code · claude-opus-5",
        "(it is the default)",
        "at least 91,308 Claude tokens",
        "system prompt 2,348",
        "what hooks inject",
        "mind the comma",
        "tool s/denied: a rule denies it",
        "server dead was not measured",
        "reconstructed",
        "An unknown client",
    ] {
        assert!(table.contains(said), "no {said:?} in:\n{table}");
    }
    assert!(
        judge(&[estimated(item("agent", "a", 9), 8, 11)], "--format table --verbose")
            .stdout
            .contains("estimated")
    );
}

#[test]
#[cfg(target_os = "linux")] // The `script` of macOS takes other arguments.
fn colour_follows_the_terminal_and_no_color() {
    let scratch = Scratch::new();
    scratch.write("project/s", framed(&usual()));
    let on_terminal = |variables| {
        scratch
            .shell(&format!("{variables} script -qec 'verdict --verbose s' /dev/null"))
            .exits(0)
            .stdout
    };
    assert!(on_terminal("").contains("\u{1b}[1mPer request"));
    let plain = on_terminal("NO_COLOR=1");
    assert!(plain.contains("Per request") && !plain.contains('\u{1b}'));
}

#[test]
fn a_cell_that_begins_like_a_formula_stays_text() {
    let names =
        ["=1+1", "+1", "-1", "@a", " =a", "\t=a", "a,\"b\""].map(|name| item("agent", name, 7));
    let csv = judge(&[&names[..], &[server("dead", "failed")]].concat(), "--format csv").stdout;
    let cells = ["'=1+1", "'+1", "'-1", "'@a", "' =a", "\\t=a", "\"a,\"\"b\"\"\""];
    let rows = cells.map(|cell| format!("claude-code,agent,,{cell},upfront,claude,7,7,7,7,7,7,,"));
    assert_eq!(csv.lines().skip(1).take(7).collect::<Vec<_>>(), rows);
    assert!(csv.contains("claude-code,unmeasured,dead,dead,unknown,claude,,,"), "{csv}");
}

#[test]
fn markdown_leads_with_the_checks_and_keeps_names_as_text() {
    let text = judge(&crowded(), "--format markdown --max 5").exits(1).stdout;
    assert!(text.starts_with("### Checks: 1 failed"), "{text}");
    for live in ["<img", "[a](b)", "@all", "\u{1b}"] {
        assert!(!text.contains(live), "{live}");
    }
    let mut rows = text.lines().filter(|line| line.starts_with('|'));
    assert!(rows.all(|row| row.replace("\\|", "").matches('|').count() == 5));
    assert!(text.len() < 65_536);
}

#[test]
fn a_badge_is_green_only_on_a_pass() {
    let floor = usual_and([server("dead", "failed")]);
    for (records, flags, message, colour) in [
        (usual(), "", "104 Claude tokens, 1,000 loaded", "blue"),
        (usual(), "--max 1000", "104 Claude tokens, 1,000 loaded", "brightgreen"),
        (usual(), "--max 999", "104 Claude tokens, 1,000 loaded", "red"),
        (floor, "--max 1000", "≥104 Claude tokens, ≥1,000 loaded", "lightgrey"),
        (vec![], "", "unknown", "lightgrey"),
    ] {
        let badge = &judge(&records, &format!("--format badge {flags}")).records()[0];
        let label = json!({"schemaVersion": 1, "label": "context tare"});
        assert_eq!(*badge, with(label, json!({"message": message, "color": colour})));
    }
}
