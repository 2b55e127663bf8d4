# The linters, and the programs that the manual's examples and the sandboxes use.
apt_install shellcheck mandoc jq make iproute2 openssl zsh fish

LINTERS=$TOOLS/linters/bin
if [[ ! -x $LINTERS/mypy ]]; then
    python3 -m venv "$TOOLS/linters"
    "$LINTERS/pip" install --quiet mypy==2.5.0 ruff==0.17.8
fi
