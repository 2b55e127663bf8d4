# What builds the program for Windows, and runs it. Rust's standard library for that target is not
# packaged, so it is built from source with the compiler that macos.sh installs.
apt_install gcc-mingw-w64-x86-64-win32 wine64 wine

if [[ ! -d $MACOS_TOOLS/rust/lib/rustlib/src ]]; then
    micromamba install --quiet --yes --no-deps --prefix "$MACOS_TOOLS/rust" --channel conda-forge \
        rust-src=1.96.0
fi
