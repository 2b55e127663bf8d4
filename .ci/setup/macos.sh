# What builds the program for Apple silicon: Rust's standard library for it, which needs the
# compiler of the same release, and Zig to compile the C in our dependencies.
export MACOS_TOOLS=$TOOLS/macos
if [[ ! -x $MACOS_TOOLS/zig/bin/cargo-zigbuild ]]; then
    rm -rf "$MACOS_TOOLS"
    # Without dependencies, since this machine's C compiler serves.
    micromamba create --quiet --yes --no-deps --prefix "$MACOS_TOOLS/rust" --channel conda-forge \
        {rust,rust-std-aarch64-apple-darwin,"rust-std-$(rustc --print host-tuple)"}=1.96.0
    python3 -m venv "$MACOS_TOOLS/zig"
    "$MACOS_TOOLS/zig/bin/pip" install --quiet --disable-pip-version-check \
        --requirement scripts/packages/zig.txt
fi
