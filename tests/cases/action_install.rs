//! How the GitHub Action gets its program, from a made-up release in a folder.

use tare_tests::{Outcome, Scratch, checkout};

const RELEASE: &str = "hub/acme/tare/releases/download/v1.2.3";
const PROGRAM: &str = "runner/context-tare/bin/context-tare";

/// The Action's sources, and a release of them with a tarball for each platform.
fn released() -> Scratch {
    let mut scratch = Scratch::new();
    let script = std::fs::read_to_string(checkout().join("scripts/action/install.py")).unwrap();
    scratch.write("action/scripts/action/install.py", script);
    scratch.write("action/Cargo.toml", "[workspace.package]\nversion = \"1.2.3\"\n");
    scratch.write("action/crates/a/lib.rs", "").write("action/scripts/install", "#!/bin/sh\n");
    scratch.env("RUNNER_TEMP", "{ROOT}/runner").env("GITHUB_OUTPUT", "{ROOT}/output");
    scratch.env("GITHUB_SERVER_URL", "file://{ROOT}/hub").env("ACTION_REPOSITORY", "acme/tare");
    let publish = format!(
        "set -e; chmod +x ../action/scripts/install; mkdir -p ../{RELEASE}; cd ../{RELEASE}
        for cpu in x86_64 aarch64; do for system in unknown-linux-gnu apple-darwin; do
            name=context-tare-1.2.3-$cpu-$system
            mkdir -p $name/bin; echo 'echo released' >$name/bin/context-tare; tar -czf $name.tar.gz $name
        done; done
        sha256sum *.tar.gz >SHA256SUMS"
    );
    scratch.shell(&publish).exits(0);
    let key = step(&scratch, "key").exits(0).stdout;
    scratch.write(&format!("{RELEASE}/SOURCES"), key);
    scratch
}

fn step(scratch: &Scratch, name: &str) -> Outcome {
    // The tests' own PATH may have an older Python than a runner, or none.
    let python = std::process::Command::new("python3")
        .args(["-c", "import sys; print(sys.executable)"])
        .output()
        .expect("the tests need python3");
    let python = String::from_utf8(python.stdout).unwrap();
    scratch.shell(&format!("'{}' -IB ../action/scripts/action/install.py {name}", python.trim()))
}

#[test]
fn the_sources_of_a_release_get_its_program() {
    let scratch = released();
    step(&scratch, "download").exits(0);
    assert!(scratch.read("output").contains("downloaded=true"));
    assert_eq!(scratch.shell(&format!("../{PROGRAM}")).exits(0).stdout, "released\n");
}

#[test]
fn no_program_is_taken_from_another_revision_or_a_changed_tarball() {
    for (change, why) in [
        ("echo >>../action/crates/a/lib.rs".to_owned(), "differs from v1.2.3"),
        (format!("for it in ../{RELEASE}/*.tar.gz; do echo >>$it; done"), "SHA-256"),
        ("rm -r ../hub".to_owned(), "No released program"),
    ] {
        let scratch = released();
        scratch.shell(&change).exits(0);
        assert!(step(&scratch, "download").exits(0).stdout.contains(why), "{why}");
        assert!(!scratch.read("output").contains("downloaded") && !scratch.path(PROGRAM).exists());
    }
}

#[test]
fn a_build_without_the_vocabulary_fails_and_so_is_not_cached() {
    let scratch = released();
    step(&scratch, "build").exits(1).complains("vocabulary");
    step(scratch.write("runner/context-tare/share/context-tare/ctok-1.whl", ""), "build").exits(0);
}
