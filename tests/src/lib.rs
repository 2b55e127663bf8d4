//! Runs the built filters in a scratch folder, cut off from this machine's home and settings.

// Only `mock-server` is built for Windows.
#![cfg(unix)]

mod case;
mod git;
mod outcome;
mod scratch;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

pub use case::{cases, utf16};
pub use outcome::Outcome;
pub use scratch::Scratch;

/// The top of the checkout.
pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("tests/ has a parent")
}

/// The folder of the workspace's binaries. Cargo does not build them for another package's tests,
/// so the first call does.
pub fn binaries() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let test = std::env::current_exe().expect("the test has a path");
        let folder = test.ancestors().nth(2).expect("the test is in target/PROFILE/deps");
        let mut build = Command::new(env!("CARGO"));
        build.current_dir(checkout()).args(["build", "--quiet", "--workspace", "--bins"]);
        build.arg("--target-dir").arg(folder.parent().expect("the profile is in target"));
        if folder.ends_with("release") {
            build.arg("--release");
        }
        // Build scripts watch what cargo sets for a test, and would run again if they saw it.
        for (name, _) in std::env::vars_os() {
            let text = name.to_string_lossy();
            if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
                build.env_remove(name);
            }
        }
        assert!(build.status().expect("cargo runs").success(), "the binaries do not build");
        folder.to_owned()
    });
    &FOLDER
}

/// A variable that an ignored test needs. `.ci/run` sets them all.
pub fn needed(variable: &str) -> String {
    std::env::var(variable).unwrap_or_else(|_| panic!("this test needs {variable}; see .ci/setup"))
}
