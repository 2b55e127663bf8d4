//! Files as people save them, and the faults that they have reported elsewhere.

use super::*;

#[test]
fn a_byte_order_mark_is_measured_with_a_warning_and_left_in_place() {
    let (scratch, file) = (machine(), user_file("claude-desktop"));
    scratch.write(file, format!("\u{feff}{}", config("claude-desktop", "fig")));
    let stream = capture(&scratch, &[]);
    assert_eq!(stream.named("server", "fig")["status"], "measured");
    stream.warning("a byte order mark, so Claude Desktop may refuse");
    assert!(scratch.read(file).starts_with('\u{feff}'));
}

#[test]
fn every_way_of_saving_gives_the_same_tools_unless_the_client_was_seen_to_refuse_it() {
    for (client, file, _) in CLIENTS {
        let scratch = machine();
        scratch.write(file, config(client, "fig"));
        let (plain, text) = (capture(&scratch, &[]).all("tool"), scratch.read(file));
        assert_eq!(plain.len(), 2);
        let toml = client == "codex";
        let spaced = format!("\n{}\n\n", text.replace(',', ",\n")).replace('\n', "\r\n");
        let comment = format!("{} a 9\" nail\n{text}", if toml { "#" } else { "//" });
        for (bytes, refused_by) in [
            (spaced.into_bytes(), ""),
            (comment.into_bytes(), "cline pi"),
            (format!("\u{feff}{text}").into_bytes(), "gemini cline"),
            (text.replace("\"]", "\",]").replace("']", "',]").into_bytes(), "gemini cline pi"),
            (utf16(&text), "codex gemini opencode copilot cline pi qwen"),
        ] {
            scratch.write_bytes(file, &bytes);
            let (stream, refused) =
                (capture(&scratch, &[]), refused_by.split(' ').any(|it| it == client));
            let shown = String::from_utf8_lossy(&bytes);
            assert_eq!(
                stream.all("tool"),
                if refused { &[] } else { &plain[..] },
                "{client}: {shown}"
            );
            assert_eq!(has_floor_warning(&stream), refused, "{client}: {shown}");
        }
    }
}

#[test]
fn a_server_that_is_commented_out_is_gone_and_a_url_stays_whole() {
    let scratch = machine();
    let request = entries::first_request(|address| {
        let web = json!({"type": "http", "url": format!("{address}/a//b")});
        let text =
            format!("{{\"servers\":{{\n// \"old\":{{\"command\":\"x\"}},\n\"web\":{web}}}}}");
        scratch.write(user_file("vscode"), text);
        let stream = capture(&scratch, &[]);
        assert_eq!(stream.one("server")["name"], "web");
        assert!(!stream.stdout.contains("may refuse"));
    });
    assert!(request.starts_with("post /a//b "), "{request}");

    scratch.write(user_file("cursor"), format!("// Mine\n{}", config("cursor", "fig")));
    capture(&scratch, &["--client", "cursor"]).warning("a comment, so Cursor may refuse");
}

#[test]
fn a_quote_in_a_comment_does_not_alter_strings() {
    let scratch = machine();
    let text =
        r#"{/* 9" nail */"servers":{"fig":{"command":"sh","args":["{ROOT}/serve.sh","x,]",],},}}"#;
    capture(scratch.write(user_file("vscode"), text), &[]);
    assert_eq!(scratch.read("arguments"), "x,]\n");
}

#[test]
fn a_number_in_env_reaches_the_server_with_a_warning_except_in_vs_code() {
    for (client, table, warned) in [("cursor", "mcpServers", true), ("vscode", "servers", false)] {
        let scratch = machine();
        scratch
            .write(user_file(client), json!({table: {"fig": entry(json!({"env": {"DEPTH": 7}}))}}));
        let stream = capture(&scratch, &[]);
        assert!(has_variable(&scratch, "DEPTH=7"));
        assert_eq!(stream.stdout.contains("`env.DEPTH` is not a string"), warned, "{client}");
    }
}

#[test]
fn spaces_split_neither_a_command_nor_an_argument() {
    let scratch = machine();
    scratch.link("project/my tools/mock", "/bin/sh");
    let fig = json!({"command": "./my tools/mock", "args": ["{ROOT}/serve.sh", "a b"]});
    scratch.write("project/.cursor/mcp.json", json!({"mcpServers": {"fig": fig}}));
    assert_eq!(capture(&scratch, &["--trust"]).one("server")["status"], "measured");
    assert_eq!(scratch.read("arguments"), "a b\n");
}

#[test]
fn opencodes_nested_layout_wins_and_is_not_a_server() {
    let scratch = machine();
    let nested =
        json!({"fig": {"type": "local", "command": ["sh", "{ROOT}/serve.sh"], "disabled": true}});
    let text = json!({"mcp": {"fig": {"type": "local", "command": ["old"]}, "servers": nested}});
    let server = capture(scratch.write(user_file("opencode"), text), &[]).one("server");
    assert_eq!([&server["name"], &server["status"]], ["fig", "disabled"]);
    assert!(!was_started(&scratch));
}

#[test]
fn a_missing_working_directory_is_named_and_spoils_no_other_server() {
    let scratch = machine();
    let servers = json!({"fig": entry(json!({"cwd": "./gone"})), "yew": entry(json!({}))});
    let stream = capture(scratch.write(user_file("gemini"), json!({"mcpServers": servers})), &[]);
    assert_eq!(column(&stream, "server", "status"), ["failed", "measured"]);
    assert!(column(&stream, "server", "reason")[0].contains("gone"), "{}", stream.stdout);
}

#[test]
fn a_broken_file_is_placed_not_quoted_and_makes_only_its_clients_total_a_floor() {
    for (client, file, _) in CLIENTS {
        let scratch = machine();
        let other = if client == "cursor" { "cline" } else { "cursor" };
        scratch.write(user_file(other), config(other, "fig"));
        let (text, place) = match client {
            "codex" => ("# Mine\nkey = 'a' hunter2\n", [2, 11]),
            _ => ("{\"context_servers\":\n  hunter2", [2, 3]),
        };
        let stream = resolved(scratch.write(file, text), "");
        let warning = stream.warning(file);
        assert_eq!([&warning["line"], &warning["column"]], place, "{client}");
        assert!(!stream.stdout.contains("hunter2"));
        let report = scratch.run("verdict", &["--unit", "utf16"], &stream.stdout).exits(0);
        assert_eq!(report.all("total").len(), 2);
        let table = scratch.run(
            "verdict",
            &["--format=table", "--verbose", "--unit", "utf16"],
            &stream.stdout,
        );
        assert_eq!(table.stdout.matches("column").count(), 1, "{}", table.stdout);
        for total in report.all("total") {
            assert_eq!(total["floor"], total["client"] == client, "{client}: {total}");
        }
        scratch.run("verdict", &["--unit", "utf16", "--max", "9999"], &stream.stdout).exits(2);
    }
}

#[test]
fn servers_under_another_clients_key_are_pointed_out() {
    let scratch = machine();
    scratch.write("project/.vscode/mcp.json", config("cursor", "fig"));
    let said = "VS Code reads `servers` here, and not `mcpServers`";
    capture(&scratch, &[]).warning(said);
    assert_eq!(capture(&scratch, &["--config", ".vscode/mcp.json"]).warning(said)["floor"], true);
}

#[test]
fn values_of_any_kind_in_any_key_end_without_a_panic() {
    let keys = "mcpServers servers context_servers mcp mcp_servers fig command args env type url \
        transport tools permission agent agents skills config instructions context fileName model \
        enabled disabled environment plugins profiles projects includeTools envFile cwd";
    let keys: Vec<_> = keys.split_whitespace().collect();
    fn value(random: &mut fastrand::Rng, keys: &[&str], depth: usize) -> Value {
        match random.usize(..if depth == 0 { 5 } else { 9 }) {
            0 => json!(random.bool()),
            1 => json!(7),
            2 => json!(["", "${", "$é", "{file:", "~", "**/[", "local"][random.usize(..7)]),
            3 => json!([]),
            4 => json!(["", 1]),
            _ => (0..8)
                .map(|_| (keys[random.usize(..keys.len())], value(random, keys, depth - 1)))
                .collect(),
        }
    }
    fn as_toml(value: &Value) -> String {
        let Value::Object(members) = value else { return value.to_string() };
        let pairs = members.iter().map(|(key, member)| format!("{key} = {}", as_toml(member)));
        format!("{{ {} }}", Vec::from_iter(pairs).join(", "))
    }
    let mut random = fastrand::Rng::with_seed(11);
    for _ in 0..15 {
        let scratch = machine();
        for (client, file, _) in CLIENTS {
            let members = keys.iter().map(|key| (*key, value(&mut random, &keys, 2)));
            match client {
                "codex" => scratch.write(
                    file,
                    String::from_iter(
                        members.map(|(key, it)| format!("{key} = {}\n", as_toml(&it))),
                    ),
                ),
                _ => scratch.write(file, Value::from_iter(members)),
            };
        }
        assert_eq!(resolved(&scratch, "").all("posture").len(), CLIENTS.len());
    }
}

#[test]
fn a_broken_file_of_other_settings_is_named_too() {
    for (client, file) in [
        ("vscode", "project/.vscode/settings.json"),
        ("vscode", "home/.config/Code/User/settings.json"),
        ("copilot", "home/.copilot/settings.json"),
        ("copilot", "home/.copilot/config.json"),
    ] {
        let scratch = machine();
        scratch.write(user_file(client), config(client, "fig"));
        let gate = "context-tare --model claude-opus-5 --unit utf16 --max-per-request 9999";
        scratch.write(file, "{\n\"a\": 1}").shell(gate).exits(0);
        // It may be the one that turns deferral off.
        let report = scratch.write(file, "{\n\"a\" 1}").shell(gate).exits(2);
        assert_eq!(report.warning(file)["line"], 2, "{file}");
    }
}

#[test]
fn a_posture_alone_names_the_broken_file_that_could_decide_it() {
    let (scratch, file) = (machine(), user_file("codex"));
    scratch.write(file, "model = gpt-4.1\n");
    assert_eq!(scratch.run("deferral-resolve", &["-n"], "").exits(0).warning(file)["line"], 1);
}
