# The release of Claude Code that tests/observed was last recorded from.
claude_version=2.1.358
claude_package=@anthropic-ai/claude-code-linux-$(uname -m | sed 's/x86_64/x64/; s/aarch64/arm64/')

export CLAUDE_BIN=$TOOLS/claude-$claude_version/node_modules/$claude_package/claude
if [[ ! -x $CLAUDE_BIN ]]; then
    npm install --silent --ignore-scripts --no-audit --no-fund \
        --prefix "$TOOLS/claude-$claude_version" "$claude_package@$claude_version"
fi
