//! After a signal no server, child of a server or temporary file is left.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use tare_tests::Scratch;

/// A server that never answers. It and its child ignore SIGTERM and the end of their input.
const SERVER: &str = "trap '' TERM; sleep 300 & echo $$ $! >../pids; mv ../pids ../ready; wait";

fn comes_true(mut check: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !check() && start.elapsed() < Duration::from_secs(60) {
        std::thread::sleep(Duration::from_millis(20));
    }
    check()
}

fn start(scratch: &Scratch, program: &str, args: &[&str]) -> Child {
    let mut command = scratch.command(program);
    let child = command.args(args).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    assert!(comes_true(|| scratch.path("ready").exists()));
    child
}

/// A process that has died and that nobody has reaped does not count.
fn is_any_left(scratch: &Scratch) -> bool {
    let states =
        scratch.shell("for id in $(cat ../ready); do ps -o stat= -p $id; done; :").exits(0);
    assert_eq!(states.stderr, "");
    states.stdout.split_whitespace().any(|state| !state.starts_with('Z'))
}

fn files_in(scratch: &Scratch, folder: &str) -> usize {
    fs::read_dir(scratch.path(folder)).unwrap().count()
}

#[test]
fn each_signal_ends_the_servers_and_saves_nothing() {
    for (program, flags) in [("context-tare", &["--save=baseline"][..]), ("mcp-capture", &[])] {
        for (name, number) in [("HUP", 1), ("INT", 2), ("QUIT", 3), ("TERM", 15), ("KILL", 9)] {
            let scratch = Scratch::new();
            let args = [flags, &["--timeout=600", "--", "sh", "-c", SERVER]].concat();
            let mut child = start(&scratch, program, &args);
            assert!(is_any_left(&scratch));
            scratch.shell(&format!("kill -{name} {}", child.id())).exits(0);
            assert_eq!(child.wait().unwrap().signal(), Some(number));
            match name {
                "KILL" => assert!(comes_true(|| !is_any_left(&scratch)), "{program}"),
                _ => assert!(!is_any_left(&scratch), "{program} {name}"),
            }
            assert_eq!(files_in(&scratch, "project"), 0);
        }
    }
}

#[test]
fn a_signal_removes_temporary_files() {
    let mut scratch = Scratch::new();
    scratch.env("TMPDIR", "{ROOT}/project");
    let pip = "#!/bin/sh\necho half >wheel; touch {ROOT}/ready; sleep 300";
    scratch.write("bin/python3", pip).shell("chmod +x ../bin/python3").exits(0);
    let mut child = start(&scratch, "context-tare", &["--fetch-vocab"]);
    assert_eq!(files_in(&scratch, "project"), 1);
    scratch.shell(&format!("kill -TERM {}", child.id())).exits(0);
    assert_eq!(child.wait().unwrap().signal(), Some(15));
    assert_eq!(files_in(&scratch, "project"), 0);
}

#[test]
fn a_hang_up_under_nohup_ends_nothing() {
    let scratch = Scratch::new();
    scratch.write("project/tools.json", r#"{"tools": []}"#);
    let server =
        "touch ../ready; until [ -e ../go ]; do sleep 0.02; done; exec mock-server tools.json";
    let script = format!(
        "nohup context-tare -- sh -c '{server}' & until [ -e ../ready ]; do sleep 0.02; done
        kill -HUP $!; sleep 0.3; touch ../go; wait $!"
    );
    assert_eq!(scratch.shell(&script).exits(0).one("server")["status"], "measured");
}
