//! Which clients are reported, and where their files are found.

use super::*;

#[test]
fn each_client_that_is_set_up_gets_a_total_of_its_own() {
    let scratch = machine();
    for (client, file, _) in CLIENTS {
        scratch.write(file, config(client, &client.replace('-', "_")));
    }
    let stream = resolved(&scratch, "");
    assert_eq!(column(&stream, "client", "client"), CLIENTS.map(|row| row.0));
    // VS Code reads Copilot CLI's servers too, and Windsurf those of OpenCode and Zed.
    assert_eq!(column(&stream, "server", "status"), ["measured"; 15]);
    let report = scratch.run("verdict", &["--unit", "utf16"], &stream.stdout).exits(0);
    assert_eq!(column(&report, "total", "client"), CLIENTS.map(|row| row.0));
}

#[test]
fn a_clients_own_file_summons_no_other_client() {
    for (client, user, project) in CLIENTS {
        for file in [user].into_iter().chain(project) {
            let scratch = machine();
            scratch.write(file, config(client, "fig"));
            let listed = scratch.run("agent-listing", &[], "").exits(0);
            assert_eq!(column(&listed, "client", "client"), [client], "{file}");
        }
    }
}

#[test]
fn files_that_several_clients_read_mean_claude_code_alone() {
    let scratch = machine();
    scratch.write("project/.mcp.json", config("cursor", "fig"));
    for file in ["AGENTS.md", "GEMINI.md", ".cursorrules", ".github/copilot-instructions.md"] {
        scratch.write(&format!("project/{file}"), "Rules.");
    }
    for editor in ["project/.vscode", "project/.zed", "home/.config/zed", "home/.config/Code/User"]
    {
        scratch.write(&format!("{editor}/settings.json"), r#"{"tab_size": 4}"#);
    }
    assert_eq!(column(&capture(&scratch, &[]), "client", "client"), ["claude-code"]);
    let named = capture(&scratch, &["--config", ".mcp.json"]);
    assert_eq!(column(&named, "client", "client"), ["claude-code"]);
}

#[test]
fn the_layouts_of_macos_and_windows_are_found_under_any_home() {
    let cline = "Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json";
    for (client, file) in [
        ("claude-desktop", "Library/Application Support/Claude/claude_desktop_config.json"),
        ("claude-desktop", "AppData/Roaming/Claude/claude_desktop_config.json"),
        ("vscode", "Library/Application Support/Code/User/mcp.json"),
        ("vscode", "AppData/Roaming/Code/User/mcp.json"),
        ("windsurf", ".config/devin/mcp_config.json"),
        ("windsurf", "AppData/Roaming/devin/mcp_config.json"),
        ("zed", "AppData/Roaming/Zed/settings.json"),
        ("cline", &format!("Library/Application Support/{cline}")),
        ("cline", &format!("AppData/Roaming/{cline}")),
    ] {
        let scratch = machine();
        scratch.write(&format!("Zoë Brun/{file}"), config(client, "fig"));
        let server = capture(&scratch, &["--home", "{ROOT}/Zoë Brun"]).one("server");
        assert_eq!([&server["client"], &server["status"]], [client, "measured"], "{file}");
    }
}

#[test]
fn the_packaged_claude_desktop_wins_and_the_other_file_is_named() {
    let scratch = machine();
    let packaged = "Packages/Claude_x1/LocalCache/Roaming/Claude/claude_desktop_config.json";
    scratch.write(&format!("home/AppData/Local/{packaged}"), config("claude-desktop", "yew"));
    scratch.write(
        "home/AppData/Roaming/Claude/claude_desktop_config.json",
        config("claude-desktop", "fig"),
    );
    let stream = capture(&scratch, &[]);
    assert_eq!(stream.one("server")["name"], "yew");
    assert!(stream.one("server")["path"].as_str().unwrap().ends_with(packaged));
    assert!(stream.warning(packaged)["path"].as_str().unwrap().contains("AppData/Roaming/Claude"));
}

#[test]
fn variables_move_a_clients_files() {
    for (client, variable, value, file) in [
        ("copilot", "COPILOT_HOME", "else", "else/mcp-config.json"),
        ("zed", "XDG_CONFIG_HOME", "else", "else/zed/settings.json"),
        ("vscode", "APPDATA", "else", "else/Code/User/mcp.json"),
        ("cline", "CLINE_DIR", "else", "else/data/settings/cline_mcp_settings.json"),
        ("cline", "CLINE_DATA_DIR", "else", "else/settings/cline_mcp_settings.json"),
        ("cline", "CLINE_MCP_SETTINGS_PATH", "else.json", "else.json"),
    ] {
        let mut scratch = machine();
        scratch.env(variable, &format!("{{ROOT}}/{value}")).write(file, config(client, "fig"));
        assert_eq!(capture(&scratch, &[]).one("server")["client"], client, "{variable}");
    }
}

#[test]
fn the_shells_own_config_folder_does_not_leak_into_another_home() {
    let mut scratch = machine();
    scratch.env("XDG_CONFIG_HOME", "{ROOT}/home/.config");
    scratch.write(user_file("zed"), config("zed", "mine"));
    scratch.write("other/.config/zed/settings.json", config("zed", "theirs"));
    assert_eq!(capture(&scratch, &["--home", "{ROOT}/other"]).one("server")["name"], "theirs");
}

#[test]
fn a_named_file_shows_its_client_and_needs_no_trust() {
    for (client, user, project) in CLIENTS {
        for file in
            [user].into_iter().chain(project).filter(|file| *file != "project/.github/mcp.json")
        {
            let scratch = machine();
            let file = format!("elsewhere/{file}");
            scratch.write(&file, config(client, "fig"));
            let server =
                capture(&scratch, &["--config", &format!("{{ROOT}}/{file}")]).one("server");
            assert_eq!([&server["client"], &server["status"]], [client, "measured"], "{file}");
        }
    }
}

#[test]
fn project_only_gives_the_same_texts_on_any_machine() {
    let texts = |with_home: bool| {
        let scratch = machine();
        for (client, user, project) in CLIENTS {
            project.map(|file| scratch.write(file, config(client, "ours")));
            with_home.then(|| scratch.write(user, config(client, "mine")));
        }
        let skill = "---\nname: kiln\ndescription: Fires clay.\n---\n";
        scratch.write("project/.agents/skills/kiln/SKILL.md", skill);
        scratch.write("project/GEMINI.md", "See @gone.md").write("project/.git/HEAD", "");
        if with_home {
            scratch.write("home/.agents/skills/own/SKILL.md", skill).write("AGENTS.md", "Above.");
        }
        let stream = resolved(&scratch, "--project-only --trust");
        assert_eq!(column(&stream, "server", "name"), ["ours"; 10]);
        assert_eq!(
            column(&stream, "skill", "client"),
            [
                "cursor", "vscode", "windsurf", "codex", "gemini", "opencode", "copilot", "zed",
                "pi", "qwen"
            ]
        );
        Vec::from_iter(
            stream.records().iter().map(|record| record["text"].clone()).filter(Value::is_object),
        )
    };
    assert_eq!(texts(true), texts(false));
}

#[test]
fn the_installed_version_is_read_and_one_not_observed_is_said_so() {
    let scratch = machine();
    scratch.write("npm/package.json", json!({"name": "@google/gemini-cli", "version": "0.99.1"}));
    scratch.write("npm/bundle/gemini.js", "");
    scratch.link("bin/gemini", "{ROOT}/npm/bundle/gemini.js");
    let stream = resolved(&scratch, "--client gemini");
    assert_eq!(stream.one("client")["version"], "0.99.1");
    assert_eq!(stream.one("posture")["basis"], "inferred");
    stream.warning("0.99.1 was not observed");
}
