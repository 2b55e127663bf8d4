//! Finding the installed release behind each way of installing a client.

use super::*;

const PACKAGE: &str = "node_modules/@anthropic-ai/claude-code";

/// The release that is found with `folder` on PATH.
fn release(scratch: Scratch, client: &str, folder: &str) -> Value {
    let folder = scratch.path(folder).display().to_string();
    let listed = scratch.shell(&format!("PATH='{folder}':$PATH agent-listing --client {client}"));
    listed.exits(0).one("client")["version"].clone()
}

fn with_package(folder: &str, version: &str) -> Scratch {
    let scratch = Scratch::new();
    add_package(&scratch, folder, version);
    scratch
}

fn add_package(scratch: &Scratch, folder: &str, version: &str) {
    let manifest = json!({"name": "@anthropic-ai/claude-code", "version": version});
    scratch
        .write(&format!("{folder}/{PACKAGE}/package.json"), manifest)
        .write(&format!("{folder}/{PACKAGE}/cli.js"), "");
}

#[test]
fn a_script_leads_to_the_package_that_it_starts() {
    for (file, script) in [
        (
            "claude",
            format!("#!/bin/sh\nexec node  \"$basedir/global/5/{PACKAGE}/cli.js\" \"$@\"\n"),
        ),
        ("claude", format!("#!/bin/sh\nexec {{ROOT}}/pnpm/global/5/{PACKAGE}/cli.js $*\n")),
        ("claude.cmd", format!("\"%dp0%/global/5/{PACKAGE}/cli.js\" %*\r\n").replace('/', "\\")),
    ] {
        let scratch = with_package("pnpm/global/5", "2.1.240");
        scratch.write(&format!("pnpm/{file}"), &script);
        assert_eq!(release(scratch, "claude-code", "pnpm"), "2.1.240", "{script}");
    }
}

#[test]
fn a_version_managers_shim_counts_only_while_it_has_one_release() {
    for (releases, expected) in
        [(&["2.1.240"][..], json!("2.1.240")), (&["2.1.240", "2.1.300"], Value::Null)]
    {
        let scratch = Scratch::new();
        scratch
            .write("mise/shims/claude", "")
            .write("home/.local/share/claude/versions/2.1.100", "");
        for (node, version) in releases.iter().enumerate() {
            let install = format!("mise/installs/node/22.{node}.0");
            add_package(&scratch, &format!("{install}/lib"), version);
            scratch.link(&format!("{install}/bin/claude"), &format!("../lib/{PACKAGE}/cli.js"));
        }
        assert_eq!(release(scratch, "claude-code", "mise/shims"), expected);
    }
}

#[test]
fn a_folder_named_for_a_release_counts_only_if_it_is_the_clients() {
    for (client, file, expected) in [
        ("codex", "brew/Caskroom/codex/0.150.0/codex", json!("0.150.0")),
        (
            "codex",
            "home/.codex/packages/standalone/releases/0.150.0-x86_64-linux/bin/codex",
            json!("0.150.0"),
        ),
        ("copilot", "brew/Caskroom/copilot-cli/1.0.90/copilot", json!("1.0.90")),
        ("claude-code", "mise/installs/claude/2.1.240/bin/claude", json!("2.1.240")),
        ("claude-code", "mise/installs/node/22.1.0/bin/claude", Value::Null),
    ] {
        let scratch = Scratch::new();
        scratch.write(file, "");
        assert_eq!(release(scratch, client, file.rsplit_once('/').unwrap().0), expected, "{file}");
    }
}

#[test]
fn a_system_package_is_looked_up_in_its_managers_records() {
    for (file, text) in [
        (
            "var/lib/dpkg/status",
            "Package: cat\nVersion: 9.9.9\n\nPackage: claude-code\nVersion: 1:2.1.240-1\n",
        ),
        ("lib/apk/db/installed", "C:Q1\nP:claude-code\nV:2.1.240-r0\n\n"),
        ("var/lib/pacman/local/claude-code-2.1.240-1/desc", ""),
    ] {
        let scratch = Scratch::new();
        scratch.write("os/usr/bin/claude", "").write(&format!("os/{file}"), text);
        assert_eq!(release(scratch, "claude-code", "os/usr/bin"), "2.1.240", "{file}");
    }
}

#[test]
fn an_editors_extension_and_a_newer_cached_build_are_found() {
    let editor = Scratch::new();
    for version in ["2.1.99", "2.1.300"] {
        editor.write(
            &format!("home/.vscode/extensions/anthropic.claude-code-{version}-linux-x64/a"),
            "",
        );
    }
    assert_eq!(release(editor, "claude-code", "none"), "2.1.300");

    let cached = Scratch::new();
    cached.write("copilot/1.0.90/copilot", "").write("home/.copilot/pkg/universal/1.0.102/a", "");
    assert_eq!(release(cached, "copilot", "copilot/1.0.90"), "1.0.102");
}
