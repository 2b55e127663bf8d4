//! Any bytes are read as a transcript of each client without a panic, and the books close.
#![no_main]

use session_split::{Flags, Found};
use tare_cli::Env;
use tare_clients::ClientFlags;
use tare_stream::Cause;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let home = tempfile::tempdir().unwrap();
    for folder in [".claude/projects/p", ".codex/sessions"].map(|it| home.path().join(it)) {
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(folder.join("s.jsonl"), bytes).unwrap();
    }
    let [home, project, managed_dir] = [(); 3].map(|()| Some(home.path().to_owned()));
    let client = ClientFlags { home, project, managed_dir, ..ClientFlags::default() };
    let mut left = 0;
    let mut sink = |found| {
        match found {
            Found::Turn(turn) => left += turn.billed as i64,
            Found::Spend(spend) if spend.cause != Cause::Side => left -= spend.carried,
            _ => {}
        }
        Ok(())
    };
    session_split::split(&Flags::default(), &client, &Env::default(), &mut sink).unwrap();
    assert_eq!(left, 0);
});
