# The linters, and the programs that the manual's examples and the sandboxes use.
apt_install shellcheck mandoc jq make iproute2 openssl zsh fish
command -v npm >/dev/null || apt_install nodejs npm

LINTERS=$TOOLS/linters/bin
if [[ ! -x $LINTERS/mypy ]]; then
    python3 -m venv "$TOOLS/linters"
    "$LINTERS/pip" install --quiet mypy==2.5.0 ruff==0.17.8
fi

export TARE_DUCKDB=$TOOLS/duckdb/bin/duckdb
if [[ ! -x $TARE_DUCKDB ]]; then
    micromamba create --quiet --yes --prefix "$TOOLS/duckdb" --channel conda-forge duckdb-cli=1.5.3
fi
