# The releases of Codex CLI, Gemini CLI and OpenCode that tests/observed was recorded from.
pinned_clients=(@openai/codex@0.177.3 @google/gemini-cli@0.72.0 opencode-ai@1.19.5)
export TARE_CLIENT_MODULES=$TOOLS/clients/node_modules
if [[ $(cat "$TOOLS/clients/installed" 2>/dev/null) != "${pinned_clients[*]}" ]]; then
    npm install --silent --ignore-scripts --no-audit --no-fund --prefix "$TOOLS/clients" \
        "${pinned_clients[@]}"
    echo "${pinned_clients[*]}" >"$TOOLS/clients/installed"
fi
