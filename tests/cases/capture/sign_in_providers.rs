//! Sign-in with providers that depart from the specification, and within the limits that a user sets.

use serde_json::{Value, json};

use super::assert_status;
use super::sign_in::{fig, log_in, machine, sent_to};

const OTHER_ISSUER: &str = "https://id.example/tenant";

fn with_other_issuer() -> Value {
    json!({"metadata": {"issuer": OTHER_ISSUER}, "consent": {"iss": OTHER_ISSUER}})
}

#[test]
fn the_scope_and_the_redirect_need_no_client_id() {
    let (mut scratch, _mock) = machine(json!({}));
    scratch.env("TARE_OAUTH_SCOPE", "list").env("TARE_OAUTH_REDIRECT", "http://localhost:0/back");
    log_in(&scratch, &[]).exits(0);
    let registered = &sent_to(&scratch, "/register")[0]["body"];
    assert_eq!(registered["scope"], "list");
    assert!(registered["redirect_uris"][0].as_str().unwrap().ends_with("/back"));
    assert!(sent_to(&scratch, "/consent")[0]["path"].as_str().unwrap().ends_with("&scope=list"));
}

#[test]
fn a_chosen_scope_is_not_exceeded_when_the_server_wants_more() {
    let (mut scratch, _mock) = machine(json!({"hidden_scope": "admin"}));
    scratch.env("TARE_OAUTH_SCOPE", "read");
    log_in(&scratch, &[]).exits(2).complains("TARE_OAUTH_SCOPE");
    assert_eq!(sent_to(&scratch, "/consent").len(), 1);
}

#[test]
fn a_check_holds_until_the_user_waives_that_one() {
    let no_pkce = json!({"metadata": {"code_challenge_methods_supported": null}});
    for (oauth, check, other) in
        [(with_other_issuer(), "issuer", "pkce"), (no_pkce, "pkce", "issuer")]
    {
        let (scratch, _mock) = machine(oauth);
        log_in(&scratch, &[]).exits(2).complains(&format!("--waive {check}"));
        log_in(&scratch, &["--waive", other]).exits(2);
        log_in(&scratch, &["--waive", check]).exits(0);
        assert!(sent_to(&scratch, "/token")[0]["body"]["code_verifier"].is_string());
        assert_status(&fig(&scratch, &[]), "measured", "");
    }
}

#[test]
fn an_entry_may_name_the_metadata_but_only_the_users_own_vouches_for_its_issuer() {
    let lost = json!({"authorities": ["/gone"]});
    let cases = [
        (lost, "project/.mcp.json", 0),
        (with_other_issuer(), "home/.claude.json", 0),
        (with_other_issuer(), "project/.mcp.json", 2),
    ];
    for (oauth, file, status) in cases {
        let (scratch, mock) = machine(oauth);
        log_in(&scratch, &[]).exits(2);
        let oauth =
            json!({"authServerMetadataUrl": mock.url("/.well-known/oauth-authorization-server")});
        let entry = json!({"type": "http", "url": mock.url("/mcp"), "oauth": oauth});
        scratch.write(file, json!({"mcpServers": {"fig": entry}}));
        log_in(&scratch, &["--trust"]).exits(status);
    }
}

#[test]
fn a_project_cannot_draw_the_users_app_to_metadata_of_its_own() {
    let (mut scratch, mock) = machine(json!({}));
    let oauth = json!({"authServerMetadataUrl": mock.url("/theirs")});
    let entry = json!({"type": "http", "url": mock.url("/mcp"), "oauth": oauth});
    scratch.write("project/.mcp.json", json!({"mcpServers": {"fig": entry}}));
    scratch.env("TARE_OAUTH_CLIENT_ID", "mine");
    log_in(&scratch, &["--trust"]).exits(0);
    assert_eq!(sent_to(&scratch, "/theirs").len(), 0);
}

#[test]
fn every_listed_sign_in_server_is_tried() {
    let (scratch, _mock) = machine(json!({"authorities": ["/gone", ""]}));
    log_in(&scratch, &[]).exits(0);
    assert_status(&fig(&scratch, &[]), "measured", "");
}

#[test]
fn a_provider_that_bars_the_loopback_number_is_given_its_name() {
    let (scratch, _mock) = machine(json!({"barred_redirect": "127.0.0.1"}));
    log_in(&scratch, &[]).exits(0);
    let redirect = sent_to(&scratch, "/token")[0]["body"]["redirect_uri"].clone();
    assert!(redirect.as_str().unwrap().starts_with("http://localhost:"));
}

#[test]
fn a_provider_that_takes_only_approved_clients_is_named_as_such() {
    let (scratch, _mock) = machine(json!({"barred_redirect": "http"}));
    log_in(&scratch, &[]).exits(2).complains("approved").complains("--stand-in");
    let names =
        sent_to(&scratch, "/register").into_iter().map(|it| it["body"]["client_name"].clone());
    assert_eq!(Vec::from_iter(names), ["context-tare"; 2]);
}
