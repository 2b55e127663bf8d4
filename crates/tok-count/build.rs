//! Links the program at a fixed address, where that was measured to help. Relocating the tables of
//! jq, of the regex engine and of the clients is much of a short run, and most runs use few of them.

use std::env;

#[allow(clippy::print_stdout, reason = "it is how a build script speaks to cargo")]
fn main() {
    let is_static =
        env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|all| all.contains("crt-static"));
    if env::var("TARGET").is_ok_and(|target| target == "x86_64-unknown-linux-gnu") && !is_static {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    println!("cargo::rerun-if-changed=../tok-count/build.rs");
}
