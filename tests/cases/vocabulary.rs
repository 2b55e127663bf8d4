//! How tok-count finds Claude's vocabularies, and what it does without them.

use std::fs;

use serde_json::{Value, json};
use tare_tests::{Scratch, needed};

use crate::counting::{client, memory, stream, tool};

const INSTALLED: &str = "home/.local/share/context-tare/ctok-1.3.0-py3-none-any.whl";
/// ctok counts this as 3 tokens in the older generation and 4 in the newer.
const TEXT: &str = "hello, world";

fn wheel() -> Vec<u8> {
    fs::read(needed("TARE_VOCAB")).unwrap()
}

fn count(scratch: &Scratch, args: &[&str]) -> Value {
    let out = scratch.run("tok-count", &[&["--raw", "--unit=claude"], args].concat(), TEXT);
    out.exits(0).one("file")
}

#[track_caller]
fn assert_exact(record: &Value) {
    assert_eq!(record["tokens"]["upfront"]["claude"], 4);
    assert_eq!(record["methods"]["claude"], "ctok-1.3.0/claude-4.7");
    assert_eq!(record.get("ranges"), None);
}

#[test]
fn without_the_wheel_counts_have_ranges_and_one_line_says_what_to_do() {
    let out = Scratch::new().run("tok-count", &[], stream(&[memory(TEXT), tool()])).exits(0);
    let range = &out.one("memory")["ranges"]["upfront"]["claude"];
    assert!((range["low"].as_u64()..=range["high"].as_u64()).contains(&Some(4)), "{range}");
    assert_eq!(out.one("memory")["methods"], json!({"claude": "estimate-1/claude-4.7"}));
    assert_eq!(out.complains("fetch-vocab").stderr.lines().count(), 1);
}

#[test]
fn a_named_wheel_that_is_missing_or_another_is_refused() {
    let mut scratch = Scratch::new();
    scratch.write("project/other.whl", "PK");
    let named = scratch.run("tok-count", &["--raw", "--vocab=other.whl"], TEXT);
    assert_eq!(named.exits(2).complains("not the wheel of ctok 1.3.0").stdout, "");
    scratch.shell("mkfifo pipe; tok-count --raw --vocab=pipe").exits(2).complains("regular file");
    scratch.env("TARE_VOCAB", "gone.whl");
    scratch.run("tok-count", &["--raw"], TEXT).exits(2).complains("TARE_VOCAB gone.whl");
    scratch.run("tok-count", &["--raw", "--unit=o200k"], TEXT).exits(0);
}

#[test]
fn a_failed_fetch_leaves_nothing_behind() {
    let scratch = Scratch::new();
    // A pip that succeeds, with the wrong file.
    let fake = "#!/bin/sh\nfor arg; do [ -d \"$arg\" ] && : >\"$arg/ctok-1.3.0-py3-none-any.whl\"; done; :";
    scratch.write("bin/python3", fake).shell("chmod +x ../bin/python3").exits(0);
    scratch.run("context-tare", &["--fetch-vocab"], "").exits(2).complains("SHA-256");
    assert!(!scratch.path(INSTALLED).exists());
}

#[test]
#[ignore = "needs TARE_VOCAB"]
fn the_wheel_is_found_where_it_is_fetched_to_or_named() {
    let mut scratch = Scratch::new();
    scratch.write_bytes(INSTALLED, &wheel());
    let fetched = scratch.run("context-tare", &["--fetch-vocab"], "").exits(0).stdout;
    assert_eq!(fetched.trim_end(), scratch.path(INSTALLED).to_str().unwrap());
    assert_exact(&count(&scratch, &[]));
    scratch.env("XDG_DATA_HOME", "{ROOT}/elsewhere");
    assert!(count(&scratch, &[])["ranges"].is_object());
    assert_exact(&count(&scratch, &["--vocab={ROOT}/home/.local/share/context-tare"]));
    assert_exact(&count(scratch.env("TARE_VOCAB", fetched.trim_end()), &[]));
}

#[test]
#[ignore = "needs TARE_VOCAB"]
fn a_changed_wheel_is_not_reported_as_the_pinned_one_even_with_a_warm_cache() {
    let scratch = Scratch::new();
    assert_exact(&count(scratch.write_bytes(INSTALLED, &wheel()), &[]));
    scratch.write_bytes(INSTALLED, &[wheel(), vec![0]].concat());
    let out = scratch.run("tok-count", &["--raw"], TEXT).exits(0).complains("SHA-256 differs");
    assert_eq!(out.one("file")["methods"]["claude"], "estimate-1/claude-4.7");
}

#[test]
#[ignore = "needs TARE_VOCAB"]
fn a_damaged_or_unwritable_cache_changes_no_count() {
    let mut scratch = Scratch::new();
    assert_exact(&count(scratch.write_bytes(INSTALLED, &wheel()), &[]));
    let cache = scratch.path("home/.cache/context-tare");
    let table = fs::read_dir(cache).unwrap().next().unwrap().unwrap().path();
    let good = fs::read(&table).unwrap();
    fs::write(&table, vec![0; good.len()]).unwrap();
    assert_exact(&count(&scratch, &[]));
    assert!(fs::read(&table).unwrap() == good);
    assert_exact(&count(scratch.env("XDG_CACHE_HOME", "/dev/null/cache"), &[]));
}

/// The tool's counts are ctok's of the line that `--explain` shows, and one for its newline.
#[test]
#[ignore = "needs TARE_VOCAB"]
fn the_model_picks_the_vocabulary() {
    for (model, text, line) in [("claude-opus-4-6", 3, 29), ("claude-opus-5", 4, 37)] {
        let input = stream(&[client(Some(model)), memory(TEXT), tool()]);
        let out = Scratch::new().run("tok-count", &["--vocab", &needed("TARE_VOCAB")], input);
        assert_eq!(out.one("memory")["tokens"]["upfront"]["claude"], text);
        assert_eq!(out.one("tool")["tokens"]["upfront"]["claude"], line + 1);
        assert_eq!(out.one("tool")["split"]["description"]["claude"], text);
        assert_eq!(out.exits(0).stderr, "");
    }
}
