//! Streams, budgets and baselines that earlier releases saved for one repository. It has a hook, an
//! output style and a remote plugin, which the first release did not count. Never write them again.

use tare_tests::{Scratch, checkout};

const MEASURE: &str = "context-tare --project-only --trust";
const GATE: &str = "--budget ../budget.toml --baseline ../baseline.ndjson --max-increase 0";

/// The repository, with the files that are in the folder `saved`.
fn repository(saved: &str) -> Scratch {
    let scratch = Scratch::new();
    let all = checkout().join("tests/format-1");
    let copy = format!("cp -R '{0}/repository/.' .. && cp '{0}/{saved}'/*.* ..", all.display());
    scratch.shell(&copy).exits(0);
    scratch
}

/// The number after the first `key = ` that follows `table` in the budget.
fn figure(scratch: &Scratch, table: &str, key: &str) -> i64 {
    let text = scratch.read("budget.toml");
    let mut lines = text.lines().skip_while(|line| *line != table);
    lines.find_map(|line| line.strip_prefix(key)?.strip_prefix(" = ")).unwrap().parse().unwrap()
}

#[test]
fn each_saved_stream_gives_the_totals_that_it_gave() {
    for (saved, totals) in [("repository", [33, 53]), ("revision-2", [63, 83])] {
        let outcome = repository(saved).shell(&format!("verdict ../stream.ndjson {GATE}")).exits(0);
        let total = outcome.one("total");
        assert_eq!([&total["per_request"], &total["fully_loaded"]], totals);
        assert_eq!(outcome.all("change").len(), 0);
    }
}

#[test]
fn the_first_releases_files_fail_on_what_it_did_not_count_and_say_why() {
    let outcome = repository("repository").shell(&format!("{MEASURE} {GATE}")).exits(1);
    outcome.complains("changed since this budget").complains("changed since this baseline");
}

#[test]
fn an_update_accepts_the_clients_own_load_and_real_growth_still_fails() {
    let scratch = repository("revision-2");
    let room = || {
        figure(&scratch, "[limit.whole_request]", "max")
            - figure(&scratch, "[counted.claude-code]", "builtin")
    };
    let (before, update) = (room(), format!("{MEASURE} --budget ../budget.toml --update"));
    scratch.write("project/CLAUDE.md", "Run the tests before you push.\n".repeat(500));
    let outcome = scratch.shell(&update).exits(1);
    assert_eq!(outcome.named("check", "whole_request")["result"], "fail");
    assert_eq!(room(), before);
    assert!(scratch.read("budget.toml").contains("why = \"first budget\""));

    repository("revision-2").shell(&update).exits(0);
}
