//! Any transcript must be read without a panic, and neither CRLF nor a second copy of each line
//! may change what was used.
#![no_main]

use std::collections::BTreeSet;

use tare_cli::Env;
use tare_cli::flags::{Command, Invocation};
use tare_clients::{CLIENT_FLAGS, ClientFlags, Options};
use tare_setup::Period;

static COMMAND: Command = Command { name: "fuzz", summary: "", usage: &[], flags: &[CLIENT_FLAGS] };

/// The kind and the name of each `usage` record.
fn used(transcript: &[u8]) -> BTreeSet<String> {
    let home = tempfile::tempdir().unwrap();
    let folder = home.path().join(".claude/projects/p");
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join("s.jsonl"), transcript).unwrap();
    let places =
        ["home", "project", "managed-dir"].map(|it| format!("--{it}={}", home.path().display()));
    let words = places.into_iter().chain(["--client=claude-code".to_owned()]);
    let Ok(Invocation::Run(args)) = COMMAND.parse(words) else { panic!("the flags are right") };
    let setups = Options::new(&ClientFlags::read(&args).unwrap(), &Env::default())
        .unwrap()
        .setups()
        .unwrap();
    let usage = setups[0].usage(Period::LastDays(30));
    usage.iter().map(|usage| format!("{:?} {:?}", usage.of, usage.name)).collect()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let lines = || bytes.split(|byte| *byte == b'\n');
    let doubled = Vec::from_iter(lines().flat_map(|line| [line, b"\r\n"].concat().repeat(2)));
    assert_eq!(used(&[bytes, b"\n"].concat()), used(&doubled));
});
