//! `--login`, `--logout` and what later runs do, against a mock authority on loopback.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};
use tare_tests::{Outcome, Scratch};

use super::secrets::assert_clean;
use super::{Listening, assert_status, capture, logged};

/// A machine on which the user's server `fig` wants a sign-in, and repeats its requests' headers.
pub fn machine(oauth: Value) -> (Scratch, Listening) {
    let mut scratch = Scratch::new();
    scratch.env("BROWSER", "mock-server --browse");
    let tools = json!([{"name": "a", "description": "{ECHO}", "inputSchema": {"type": "object"}}]);
    let mock =
        Listening::start(&scratch, json!({"tools": tools, "log": "log", "http": {"oauth": oauth}}));
    scratch.write("home/.claude.json", named_fig(&mock.url("/mcp")));
    (scratch, mock)
}

fn named_fig(url: &str) -> Value {
    json!({"mcpServers": {"fig": {"type": "http", "url": url}}})
}

pub fn log_in(scratch: &Scratch, flags: &[&str]) -> Outcome {
    let outcome = scratch.run("mcp-capture", &[&["--login", "fig"], flags].concat(), "");
    assert_eq!(outcome.stdout, "");
    assert_clean(&outcome.stderr);
    outcome
}

#[track_caller]
pub fn fig(scratch: &Scratch, flags: &[&str]) -> Value {
    let outcome = capture(scratch, flags);
    assert_clean(&outcome.stdout);
    assert_eq!(outcome.stderr, "");
    outcome.one("server")
}

pub fn sent_to(scratch: &Scratch, path: &str) -> Vec<Value> {
    let is_for = |request: &Value| request["path"].as_str().unwrap().starts_with(path);
    logged(scratch).into_iter().filter(is_for).collect()
}

#[test]
fn a_run_names_the_command_that_signs_in_and_later_runs_use_its_token() {
    let (scratch, mock) = machine(json!({}));
    let refused = fig(&scratch, &[]);
    assert_status(&refused, "auth-required", "");
    let (_, command) = refused["summary"].as_str().unwrap().split_once("run: ").unwrap();
    assert_eq!(command, "mcp-capture --login fig --client claude-code");
    assert_eq!(sent_to(&scratch, "/consent").len(), 0);
    scratch.run("context-tare", &["--max=99999"], "").exits(2);

    scratch.shell(command).exits(0).complains("signed in to fig");
    assert_status(&fig(&scratch, &[]), "measured", "");
    let [trade] = &sent_to(&scratch, "/token")[..] else { panic!("one token is enough") };
    assert_eq!(trade["body"]["resource"], mock.url("/mcp"));

    scratch.run("mcp-capture", &["--logout=fig"], "").exits(0).complains("revoked");
    assert_eq!(sent_to(&scratch, "/revoke").len(), 1);
    assert_status(&fig(&scratch, &[]), "auth-required", "--login fig");
    scratch.run("mcp-capture", &["--logout=fig"], "").exits(0).complains("not signed in");
}

#[test]
fn a_token_is_in_no_output_or_file_but_the_store_which_is_private() {
    let (scratch, _mock) = machine(json!({"first_token": {"expires_in": 0}}));
    let outcome = scratch.shell(
        "set -e; umask 0; mkdir ../out; exec 2>../out/stderr
        mcp-capture --login fig
        mcp-capture >../out/stream
        context-tare --save ../out/baseline >../out/report
        for format in ndjson csv markdown; do context-tare --format $format >../out/$format; done
        grep -q '\\[secret\\]' ../out/stream
        rm log; cd ..; grep -rl zq7Mk . | while read -r file; do ls -ld $file ${file%/*}; done",
    );
    let outcome = outcome.exits(0);
    let lines: Vec<_> = outcome.stdout.lines().collect();
    assert_eq!(
        lines.iter().map(|line| &line[..10]).collect::<Vec<_>>(),
        ["drwx------", "-rw-------"]
    );
    assert!(lines[0].ends_with("./home/.local/state/context-tare/logins"));
    scratch.shell("chmod 644 ~/.local/state/context-tare/logins/*.json").exits(0);
    assert_status(&fig(&scratch, &[]), "auth-required", "open to other users");
}

#[test]
fn a_sign_in_that_goes_wrong_says_how_and_keeps_nothing() {
    for (consent, said) in [
        (
            json!({"code": null, "error": "access_denied"}),
            "refused: it gave the error access_denied",
        ),
        (json!({"state": "other"}), "wrong `state`"),
        (json!({"state": null}), "wrong `state`"),
        (json!({"iss": "https://other.example"}), "wrong or missing issuer"),
        (json!({"code": null}), "not finished within 3 seconds"),
    ] {
        let (scratch, _mock) = machine(json!({"consent": consent}));
        let patience = if said.contains("finished") { "--timeout=3" } else { "--timeout=60" };
        log_in(&scratch, &[patience]).exits(2).complains(said);
        assert_eq!(sent_to(&scratch, "/token").len(), 0);
        assert_status(&fig(&scratch, &[]), "auth-required", "needs a sign-in");
    }
}

#[test]
fn a_server_that_wants_more_scopes_gets_them_with_the_earlier_ones() {
    let (scratch, _mock) = machine(json!({"hidden_scope": "list"}));
    log_in(&scratch, &[]).exits(0).complains("more permissions");
    let pages = sent_to(&scratch, "/consent");
    assert!(pages[1]["path"].as_str().unwrap().ends_with("&scope=read+list"), "{pages:?}");
    assert_status(&fig(&scratch, &[]), "measured", "");
}

#[test]
fn a_token_goes_to_no_other_address() {
    let (scratch, mock) = machine(json!({}));
    log_in(&scratch, &[]).exits(0);
    let elsewhere = Scratch::new();
    let other = Listening::start(&elsewhere, json!({"log": "log", "http": {"oauth": {}}}));
    for url in [other.url("/mcp"), mock.url("/other"), mock.url("/mcp?tenant=2")] {
        scratch.write("project/log", "").write("project/.mcp.json", named_fig(&url));
        assert_status(&fig(&scratch, &["--trust"]), "auth-required", "--login fig --trust");
        assert_clean(&(scratch.read("project/log") + &elsewhere.read("project/log")));
    }

    let (scratch, _mock) = machine(json!({"moved_to": "/other"}));
    log_in(&scratch, &[]).exits(0);
    assert_status(&fig(&scratch, &[]), "failed", "not issued for");
    assert_eq!(sent_to(&scratch, "/other").len(), 0);
    let (scratch, _mock) = machine(json!({"moved_to": "/mcp/"}));
    log_in(&scratch, &[]).exits(0);
    assert_status(&fig(&scratch, &[]), "measured", "");
}

#[test]
fn project_only_uses_a_sign_in_only_when_told_to() {
    let (scratch, mock) = machine(json!({}));
    scratch.run("context-tare", &["--login", &mock.url("/mcp")], "").exits(0);
    scratch.write("project/.mcp.json", named_fig(&mock.url("/mcp")));
    assert_status(&fig(&scratch, &["--project-only", "--trust"]), "auth-required", "--use-logins");
    assert_status(&fig(&scratch, &["--project-only", "--trust", "--use-logins"]), "measured", "");
}

#[test]
fn only_an_approved_remote_server_can_be_signed_in_to() {
    let (scratch, mock) = machine(json!({}));
    let servers = json!({"local": {"command": "mock-server"}, "keyed": {
        "type": "http", "url": mock.url("/mcp"), "headers": {"Authorization": "Bearer wrong"},
    }});
    scratch.write("home/.claude.json", json!({"mcpServers": servers}));
    scratch.write("project/.mcp.json", named_fig(&mock.url("/mcp")));
    for (name, said) in [
        ("fig", "--trust"),
        ("local", "local program"),
        ("keyed", "Authorization header"),
        ("fog", "no server is called fog"),
    ] {
        scratch.run("mcp-capture", &["--login", name], "").exits(2).complains(said);
    }
    assert!(!scratch.path("project/log").exists());
}

#[test]
fn an_entrys_own_app_is_used_in_place_of_registering() {
    let (scratch, mock) = machine(json!({}));
    let mut config = named_fig(&mock.url("/mcp"));
    config["mcpServers"]["fig"]["oauth"] = json!({"clientId": "ours", "scopes": "all"});
    scratch.write("home/.claude.json", config);
    log_in(&scratch, &[]).exits(0).complains("client_id=ours").complains("scope=all");
    assert_eq!(sent_to(&scratch, "/register").len(), 0);
    scratch.write("home/.claude.json", "{}");
    scratch.run("mcp-capture", &["--logout=fig"], "").exits(0).complains("signed out");
}

#[test]
fn with_no_browser_the_address_is_printed_and_the_answer_can_be_pasted() {
    let (scratch, _mock) = machine(json!({}));
    let mut command = scratch.command("mcp-capture");
    command.args(["--login", "fig"]).env_remove("BROWSER").env("SSH_CONNECTION", "yes");
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut said = BufReader::new(child.stderr.take().unwrap()).lines();
    let first = said.next().unwrap().unwrap();
    let page = url::Url::parse(first.rsplit(' ').next().unwrap()).unwrap();
    let field = |name: &str| page.query_pairs().find(|(key, _)| key == name).unwrap().1;
    let back = format!("{}?code=zq7Mkcode0vx9Rk&state={}", field("redirect_uri"), field("state"));
    writeln!(child.stdin.take().unwrap(), "{back}").unwrap();
    assert!(child.wait().unwrap().success());
    assert_status(&fig(&scratch, &[]), "measured", "");
}

#[test]
fn client_credentials_go_only_to_the_server_that_they_name() {
    let (mut scratch, mock) = machine(json!({}));
    scratch.env("TARE_OAUTH_CLIENT_ID", "ci").env("TARE_OAUTH_CLIENT_SECRET", "zq7Mksecretvx9Rk");
    assert_status(&fig(&scratch, &[]), "auth-required", "TARE_OAUTH_URL");
    assert_eq!(sent_to(&scratch, "/token").len(), 0);
    assert_status(&fig(&scratch, &["--url", &mock.url("/mcp")]), "measured", "");
    scratch.env("TARE_OAUTH_URL", &mock.url("/mcp"));
    assert_status(&fig(&scratch, &[]), "measured", "");
    assert!(!scratch.path("home/.local").exists());
    let inherited = scratch.shell("mcp-capture -- sh -c 'env >inherited' >stream; cat inherited");
    assert!(!inherited.exits(0).stdout.contains("TARE_OAUTH"));

    scratch.env("TARE_OAUTH_CLIENT_SECRET", "zq7Mkwrongvx9Rk");
    assert_status(&fig(&scratch, &[]), "auth-required", "the error invalid_client");
}

#[test]
fn a_list_is_a_lower_bound_if_its_credentials_were_not_used() {
    let mut scratch = Scratch::new();
    let tools = json!([{"name": "a", "inputSchema": {"type": "object"}}]);
    let open = Listening::start(&scratch, json!({"tools": tools, "http": {}}));
    scratch.write("home/.claude.json", named_fig(&open.url("/mcp")));
    scratch.env("TARE_OAUTH_CLIENT_ID", "ci").env("TARE_OAUTH_URL", &open.url("/mcp"));
    for (secret, why) in [("", "no secret or key"), ("zq7Mksecretvx9Rk", "no OAuth metadata")] {
        scratch.env("TARE_OAUTH_CLIENT_SECRET", secret);
        assert_status(&fig(&scratch, &[]), "incomplete", why);
        scratch.run("context-tare", &["--max", "5000"], "").exits(2);
    }
}

#[test]
fn signing_out_tells_of_a_sign_in_that_has_the_name_and_another_address() {
    let (scratch, mock) = machine(json!({}));
    log_in(&scratch, &[]).exits(0);
    scratch.write("home/.claude.json", named_fig(&mock.url("/moved")));
    let said = scratch.run("mcp-capture", &["--logout", "fig"], "").exits(0).stderr;
    assert!(said.contains("another address is also called fig"), "{said}");
    let mistyped = scratch.run("mcp-capture", &["--logout", "a.example/zq7Mkpathvx9Rk"], "");
    assert_clean(&mistyped.exits(2).stderr);
}

#[test]
#[ignore = "needs openssl"]
fn an_rsa_key_signs_what_openssl_verifies() {
    let (scratch, mock) = machine(json!({}));
    let script = format!(
        r#"set -e; openssl genpkey -algorithm RSA -out key
        TARE_OAUTH_CLIENT_ID=ci TARE_OAUTH_PRIVATE_KEY=$(cat key) mcp-capture --url {} >stream
        signed=$(jq -r '.body.client_assertion // empty' log)
        printf '%s==\n' "${{signed##*.}}" | tr _- /+ | openssl base64 -d -A >signature
        printf %s "${{signed%.*}}" | openssl dgst -sha256 -prverify key -signature signature"#,
        mock.url("/mcp")
    );
    assert_eq!(scratch.shell(&script).exits(0).stdout, "Verified OK\n");
}
