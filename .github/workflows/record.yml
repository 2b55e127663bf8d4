# Records each client's newest release, and fails if it sends something that we do not predict.
# The new table is kept with the run, for a maintainer to review and commit.
name: record

on:
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  record:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        include:
          - { client: claude-code, package: "@anthropic-ai/claude-code" }
          - { client: codex, package: "@openai/codex" }
          - { client: gemini, package: "@google/gemini-cli" }
          - { client: opencode, package: opencode-ai }
          - { client: copilot, package: "@github/copilot" }
          - { client: cline, package: cline }
          - { client: pi, package: "@earendil-works/pi-coding-agent" }
          - { client: qwen, package: "@qwen-code/qwen-code" }
    env:
      CLIENT: ${{ matrix.client }}
      PACKAGE: ${{ matrix.package }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 22
      - name: Build the filters, and get Claude's vocabulary
        run: |
          cargo build --locked --workspace
          XDG_DATA_HOME=$RUNNER_TEMP target/debug/context-tare --fetch-vocab
          echo "TARE_VOCAB=$(find "$RUNNER_TEMP/context-tare" -name '*.whl')" >>"$GITHUB_ENV"
      # A client runs in a network namespace that has only loopback.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Record Claude Code
        if: matrix.client == 'claude-code'
        run: |
          version=$(npm view "$PACKAGE" version)
          scripts/record-claude "$version" --own-load --bin-dir target/debug
          scripts/record-claude "$version" --check
      - name: Record another client
        if: matrix.client != 'claude-code'
        run: |
          npm install --ignore-scripts --no-audit --no-fund --prefix "$RUNNER_TEMP" "$PACKAGE"
          scripts/record-clients "$CLIENT" "$RUNNER_TEMP/node_modules" --own-load target/debug
          scripts/record-clients "$CLIENT" "$RUNNER_TEMP/node_modules" --check
      - if: ${{ !cancelled() }}
        run: git diff --output="$CLIENT.patch"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.client }}
          path: ${{ matrix.client }}.patch
