# Installs one release of Claude Code, and prints the path of its program.
install_claude() {
    local package
    package=@anthropic-ai/claude-code-linux-$(uname -m | sed 's/x86_64/x64/; s/aarch64/arm64/')
    local program=$TOOLS/claude-$1/node_modules/$package/claude
    [[ -x $program ]] || npm install --silent --ignore-scripts --no-audit --no-fund \
        --prefix "$TOOLS/claude-$1" "$package@$1" >&2 || return
    echo "$program"
}

# The release that tests/observed was last recorded from.
CLAUDE_BIN=$(install_claude 2.1.358)
# One that our table must not have: the report has to learn it from a session.
UNSEEN_CLAUDE_BIN=$(install_claude 2.1.340)
export CLAUDE_BIN UNSEEN_CLAUDE_BIN
