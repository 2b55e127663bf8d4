# Runs our own Action on the sample project, as a user's repository would.
name: sample

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read
  pull-requests: write

jobs:
  context-tare:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 2
      # The sample's servers are this program.
      - run: cargo install --locked --path tests --bin mock-server
      - uses: ./.github/actions/gate
        with:
          working-directory: tests/sample/project
          max-increase: "0"
          only-install: ${{ github.event_name == 'push' }}
