# A release of Claude Code that our table must not have: the report has to learn it from a session.
unseen_version=2.1.340
unseen_package=@anthropic-ai/claude-code-linux-$(uname -m | sed 's/x86_64/x64/; s/aarch64/arm64/')

export UNSEEN_CLAUDE_BIN=$TOOLS/claude-$unseen_version/node_modules/$unseen_package/claude
if [[ ! -x $UNSEEN_CLAUDE_BIN ]]; then
    npm install --silent --ignore-scripts --no-audit --no-fund \
        --prefix "$TOOLS/claude-$unseen_version" "$unseen_package@$unseen_version"
fi
