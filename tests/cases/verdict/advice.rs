//! What to trim.

use super::*;

fn usage(of: &str, name: Option<&str>) -> Value {
    json!({"kind": "usage", "client": CLIENT, "of": of, "name": name, "count": 3})
}

fn advice(records: &[Value]) -> Vec<String> {
    let line = |it: &Value| {
        format!("{} {} {}", it["topic"], it["name"], it["per_request"]).replace('"', "")
    };
    judge(records, "").exits(0).all("advice").iter().map(line).collect()
}

#[test]
fn what_is_never_used_is_ranked_by_what_it_saves() {
    let of_plugin = |item| with(item, json!({"plugin": "kit@market"}));
    let mut records = usual_and([
        server("idle", "measured"),
        tool("idle/x", 5000, "deferred"),
        item("agent", "spare", 70),
        item("skill", "deploy", 20),
        of_plugin(item("agent", "kit:one", 100)),
        of_plugin(item("skill", "kit:two", 100)),
        usage("tool", Some("mcp__s__a")),
        usage("agent", Some("helper")),
        usage("skill", Some("deploy")),
    ]);
    assert_eq!(
        advice(&records),
        [""; 0],
        "without a count of requests nothing is known to be unused"
    );
    for too_little in
        [json!({}), json!({"count": 99, "sessions": 1}), json!({"count": 99, "days": 1})]
    {
        let records = [&records[..], &[with(usage("requests", None), too_little)]].concat();
        assert_eq!(advice(&records), [""; 0]);
    }
    records.push(with(usage("requests", None), json!({"count": 99, "sessions": 9, "days": 9})));
    assert_eq!(
        advice(&records),
        ["unused-plugin kit@market 200", "unused-agent spare 70", "unused-server idle 4"]
    );
    assert!(
        judge(&records, "").named("advice", "spare")["how"].to_string().contains("Agent(spare)")
    );
}

/// The real client obeys each of these. It ignores `deniedMcpServers` with a name as tools have it.
#[test]
fn a_connector_is_denied_by_its_own_name_or_else_by_that_of_its_tools() {
    let of = |server: &str, sent: &str| {
        let names = json!({"scope": "account", "sent_name": format!("mcp__claude_ai_{sent}__a")});
        with(tool(&format!("{server}/a"), 80, "deferred"), names)
    };
    let records = [
        posture("defers-all"),
        of("claude.ai Team Mail", "Team_Mail"),
        of("claude_ai_Drive", "Drive"),
        of("claude.ai Notes", "Notes"),
        usage("tool", Some("mcp__claude_ai_Notes__a")),
        with(usage("requests", None), json!({"count": 99, "sessions": 9, "days": 9})),
    ];
    let all = judge(&records, "").exits(0).all("advice");
    assert_eq!(
        Value::from_iter(all.iter().map(|it| it["settings"].clone())),
        json!([
            {"deniedMcpServers": [{"serverName": "claude.ai Team Mail"}]},
            {"permissions": {"deny": ["mcp__claude_ai_Drive"]}},
        ])
    );
}

#[test]
fn turning_deferral_on_saves_all_but_names_pins_and_the_search_tool() {
    let pinned = with(tool("s/pinned", 700, "upfront"), json!({"pinned": true}));
    let off = with(posture("loads-upfront"), json!({"deferral_cost": 500}));
    let records = [off.clone(), tool("s/a", 2000, "upfront"), pinned];
    assert_eq!(advice(&records), ["deferral-off deferral 1496"]);
    assert!(judge(&records, "").one("advice")["how"].to_string().contains("ENABLE_TOOL_SEARCH"));
    assert_eq!(advice(&[off, tool("s/a", 504, "upfront")]), [""; 0]);
}

#[test]
fn turning_deferral_off_is_advised_only_if_the_clients_own_tools_are_paid_for() {
    let on = |own: u64| {
        let terms = json!({"deferral_cost": 500, "own_deferrable": {"low": own, "high": own}});
        [with(posture("defers-all"), terms), tool("s/a", 100, "deferred")]
    };
    assert_eq!(advice(&on(0)), ["deferral-costs deferral 404"]);
    assert_eq!(advice(&on(9000)), [""; 0]);
}

#[test]
fn a_server_that_is_there_twice_and_a_cut_description_are_named() {
    let listed = |name| with(server(name, "measured"), json!({"sha256": "abc"}));
    let cut = with(tool("t/a", 80, "upfront"), json!({"cut": {"from": 5000, "to": 4096}}));
    let records = [listed("s"), tool("s/a", 80, "upfront"), listed("t"), cut];
    assert_eq!(advice(&records), ["duplicate-server t 80", "cut-description t/a 0"]);
}

#[test]
fn a_schema_is_found_where_it_is_repeated_whole_or_in_part() {
    let large = json!({"description": "x".repeat(1000)});
    let sent = |name: &str, schema: Value| {
        let text = json!({"name": name, "description": "", "input_schema": schema}).to_string();
        with(
            tool(&format!("s/{name}"), text.len() as u64, "upfront"),
            json!({"text": {"upfront": text}}),
        )
    };
    let first = sent("a", json!({"$defs": {"page": large}}));
    let in_part = sent("b", json!({"properties": {"page": large, "own": {}}}));
    // With a token for each byte, the saving is the length of the part: 1,018, less rounding.
    let found = judge(&[first.clone(), in_part], "").one("advice");
    assert!((1017..=1018).contains(&found["per_request"].as_u64().unwrap()), "{found}");
    assert_eq!(advice(&[first]), [""; 0]);
}

#[test]
fn pinned_tools_are_what_deferral_would_still_save() {
    let pinned = with(tool("s/a", 900, "upfront"), json!({"pinned": true}));
    let advice = judge(&[posture("defers-all"), pinned], "").exits(0).one("advice");
    assert_eq!((&advice["topic"], &advice["per_request"]), (&json!("pinned-tools"), &json!(896)));
}
