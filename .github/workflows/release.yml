# Builds the packages for every platform. On a version's tag it also publishes them: on GitHub, on
# npm (with the secret NPM_TOKEN) and on PyPI (which must trust this workflow).
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - if: runner.os == 'Linux'
        run: cargo test --locked --workspace
      - run: python scripts/package --target ${{ matrix.target }}
      - run: .ci/check-package target/packages
      # The launcher is the same everywhere, so one job hands it on.
      - if: matrix.target != 'x86_64-unknown-linux-gnu'
        run: rm target/packages/context-tare-[0-9]*.tgz
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: target/packages/*

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
      id-token: write
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          path: packages
          merge-multiple: true
      - name: The tag names the version that was built
        run: test -f "packages/context-tare-${GITHUB_REF_NAME#v}.tgz"
      - name: GitHub
        env:
          GH_TOKEN: ${{ github.token }}
        working-directory: packages
        run: |
          sha256sum -- *.tar.gz >SHA256SUMS
          python3 -I ../scripts/action/install.py key >SOURCES
          gh release create "$GITHUB_REF_NAME" --notes-file ../CHANGELOG.md -- *.tar.gz SHA256SUMS SOURCES
      - name: npm, with the launcher after the programs that it names
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          npm config set "$(npm config get registry | sed 's/^https://'):_authToken" "$NPM_TOKEN"
          for package in ./packages/context-tare-[a-z]*.tgz ./packages/context-tare-[0-9]*.tgz; do
            npm publish --access public --provenance "$package"
          done
      - run: mkdir dist && mv packages/*.whl dist
      - uses: pypa/gh-action-pypi-publish@release/v1
