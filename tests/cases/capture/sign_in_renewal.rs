//! A stored sign-in is renewed, and never lost on the way.

use std::process::Stdio;
use std::time::Duration;

use serde_json::json;
use sha2::{Digest, Sha256};

use super::assert_status;
use super::sign_in::{fig, log_in, machine, sent_to};

#[test]
fn a_token_is_renewed_when_it_expires_or_is_refused() {
    // The sign-in itself tries the token in five requests.
    for oauth in [json!({"first_token": {"expires_in": 0}}), json!({"first_token_uses": 5})] {
        let (scratch, _mock) = machine(oauth);
        log_in(&scratch, &[]).exits(0);
        for _ in 0..2 {
            assert_status(&fig(&scratch, &[]), "measured", "");
        }
        assert_eq!(sent_to(&scratch, "/token").len(), 2);
    }
}

#[test]
fn runs_at_once_share_one_renewal() {
    let (scratch, _mock) = machine(json!({"first_token": {"expires_in": 0}, "refresh_ms": 500}));
    log_in(&scratch, &[]).exits(0);
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_status(&fig(&scratch, &[]), "measured", ""));
        }
    });
    assert_status(&fig(&scratch, &[]), "measured", "");
    assert_eq!(sent_to(&scratch, "/token").len(), 2);
}

#[test]
fn a_sign_in_that_cannot_be_renewed_says_so() {
    for oauth in [
        json!({"first_token": {"expires_in": 0, "refresh_token": null}}),
        json!({"first_token": {"expires_in": 0}, "refresh_error": "invalid_grant"}),
    ] {
        let (scratch, _mock) = machine(oauth);
        log_in(&scratch, &[]).exits(0);
        let server = fig(&scratch, &[]);
        assert_status(&server, "auth-required", "its sign-in has expired");
        assert_status(&server, "auth-required", "mcp-capture --login fig");
    }
}

#[test]
fn a_renewal_that_has_begun_outlasts_a_signal() {
    for signal in ["INT", "TERM", "HUP"] {
        let (scratch, _mock) =
            machine(json!({"first_token": {"expires_in": 0}, "refresh_ms": 1500}));
        log_in(&scratch, &[]).exits(0);
        let mut run = scratch.command("mcp-capture").stdout(Stdio::null()).spawn().unwrap();
        while sent_to(&scratch, "/token").len() < 2 {
            assert!(run.try_wait().unwrap().is_none(), "it ended without a renewal");
            std::thread::sleep(Duration::from_millis(10));
        }
        scratch.shell(&format!("kill -{signal} {}", run.id())).exits(0);
        run.wait().unwrap();
        assert_status(&fig(&scratch, &[]), "measured", "");
        assert_eq!(sent_to(&scratch, "/token").len(), 2);
    }
}

#[test]
fn a_renewal_that_has_begun_outlasts_the_timeout() {
    let (scratch, _mock) = machine(json!({"first_token": {"expires_in": 0}, "refresh_ms": 2000}));
    log_in(&scratch, &[]).exits(0);
    assert_status(&fig(&scratch, &["--timeout=1"]), "timeout", "");
    assert_status(&fig(&scratch, &[]), "measured", "");
}

#[test]
fn no_renewal_begins_that_could_not_be_stored() {
    let (scratch, _mock) = machine(json!({"first_token": {"expires_in": 0}}));
    log_in(&scratch, &[]).exits(0);
    let full = scratch.shell("(trap '' XFSZ; ulimit -f 0; mcp-capture) | cat").exits(0);
    assert_status(&full.one("server"), "failed", "cannot keep its sign-in");
    assert_eq!(sent_to(&scratch, "/token").len(), 1);
    assert_status(&fig(&scratch, &[]), "measured", "");
}

#[test]
fn a_sign_in_that_revision_2_stored_is_renewed_and_used() {
    let (scratch, mock) = machine(json!({}));
    // The mock issues its first pair of tokens, which is the pair in the file.
    log_in(&scratch, &[]).exits(0);
    let saved =
        include_str!("../../format-1/sign-in.json").replace("http://127.0.0.1:1", &mock.url(""));
    let name = Sha256::digest(mock.url("/mcp"));
    scratch.write(&format!("home/.local/state/context-tare/logins/{name:x}.json"), saved);
    assert_status(&fig(&scratch, &[]), "measured", "");
    assert_eq!(sent_to(&scratch, "/token")[1]["body"]["client_id"], "registered");
}
